//! Inline assembly: operands as text, text as operands, and the instructions that only people write.

use extant_codegen::asm::{Argument, Assembler, Line, Parsed};
use extant_codegen::emit::CodeBuffer;
use extant_codegen::forms::{Form, SHAPELESS};
use extant_mir::{Operand, PhysReg, Shape};
use smallvec::smallvec;

use crate::compress::compress;
use crate::fields::BRANCH_REACH;
use crate::fields::Field::{self, General, Target};
use crate::registers::{FP, MACHINE, f, x};
use crate::table::ROWS;
use crate::{Features, RiscV};

const NOP: u32 = 0x13;
const SHORT_NOP: u16 = 1;
const RESULT: &[Field] = &[General(7)];
const TESTED: &[Field] = &[General(15), Target(&BRANCH_REACH)];

const fn form(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    Form { template, bits, variants: SHAPELESS, fields }
}

/// What selection never makes.
static HANDWRITTEN: &[Form<Field>] = &[
    form("nop", NOP, &[]),
    form("not {0}, {1}", 0xfff0_4013, &[General(7), General(15)]),
    form("mulhsu {0}, {1}, {2}", 0x0200_2033, &[General(7), General(15), General(20)]),
    form("beqz {0}, {1}", 0x0000_0063, TESTED),
    form("bnez {0}, {1}", 0x0000_1063, TESTED),
    form("bltz {0}, {1}", 0x0000_4063, TESTED),
    form("bgez {0}, {1}", 0x0000_5063, TESTED),
    form("ecall", 0x0000_0073, &[]),
    form("fence", 0x0ff0_000f, &[]),
    form("fence.i", 0x0000_100f, &[]),
    form("pause", 0x0100_000f, &[]),
    form("rdcycle {0}", 0xc000_2073, RESULT),
    form("rdtime {0}", 0xc010_2073, RESULT),
    form("rdinstret {0}", 0xc020_2073, RESULT),
    form("frflags {0}", 0x0010_2073, RESULT),
    form("frrm {0}", 0x0020_2073, RESULT),
    form("frcsr {0}", 0x0030_2073, RESULT),
    form("fsflags {0}", 0x0010_1073, &[General(15)]),
    form("fsrm {0}", 0x0020_1073, &[General(15)]),
    form("fscsr {0}", 0x0030_1073, &[General(15)]),
];

impl Assembler for RiscV {
    fn comment(&self) -> &'static str {
        "#"
    }

    fn instruction_align(&self) -> usize {
        if self.has(Features::C) { 2 } else { 4 }
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, _: bool) -> Option<String> {
        Some(match (argument, modifier) {
            (Argument::Number(0), Some('z')) => "zero".into(),
            (Argument::Number(_), Some('i')) => "i".into(),
            (Argument::Register(..), Some('i')) => String::new(),
            (Argument::Number(value), None | Some('z')) => value.to_string(),
            (Argument::Register(register, _), None | Some('z')) => MACHINE.register(register).name.clone(),
            (Argument::Memory(base), None) => format!("0({})", MACHINE.register(base).name),
            _ => return None,
        })
    }

    fn assemble(&self, line: Line, _: bool, code: &mut CodeBuffer) -> Option<()> {
        // Atomic accesses have no offset, but may be written with one of zero.
        let plain = line.rest.replace(" 0(", " (").replace(",0(", ",(");
        let mut rows = ROWS.iter().chain(HANDWRITTEN);
        let (row, (shape, operands)) = rows.find_map(|row| Some((row, row.parse(line.with(&plain), read)?)))?;
        let word = row.word(shape, &operands, code);
        let branch = match (row.fields.last(), operands.last()) {
            (Some(Target(reach)), Some(&Operand::Imm(distance))) => Some((reach, distance)),
            _ => None,
        };
        let is_near = branch.is_none_or(|(reach, distance)| (-reach.limits[0]..reach.limits[0]).contains(&distance));
        let half = compress(word).or((word == NOP).then_some(SHORT_NOP)).filter(|_| is_near && self.has(Features::C));
        let bytes = &mut half.map_or(word, u32::from).to_le_bytes()[..if half.is_some() { 2 } else { 4 }];
        if let Some((reach, distance)) = branch {
            let kind = if half.is_some() { reach.short } else { reach.full };
            (kind.patch)(bytes, distance).then_some(())?;
        }
        code.put(bytes);
        Some(())
    }
}

fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let single: Operand = match field {
        General(_) | Field::OrZero(_) => register(line, "x", x)?,
        Field::Float(_) | Field::FloatTwice => register(line, "f", f)?,
        Field::Immediate => line.immediate(-2048..=2047)?.into(),
        Field::Amount => line.immediate(0..=i64::from(shape.bits()) - 1)?.into(),
        Field::Upper => line.immediate(0..=0xf_ffff)?.into(),
        Field::Rounding => [0, 1, 2, 3, 4, 7][line.choose(["rne", "rtz", "rdn", "rup", "rmm", "dyn"])?].into(),
        Field::Order => (line.choose(["", ".rl", ".aq", ".aqrl"])? as i64).into(),
        Field::Accesses(_) => (1 + line.choose(["w", "r", "rw"])? as i64).into(),
        Target(_) => line.destination().filter(|distance| distance % 2 == 0)?.into(),
        Field::Source | Field::Destination => {
            let offset = line.attempt(|line| line.immediate(-2048..=2047)).unwrap_or(0);
            line.expect("(")?;
            return Some(smallvec![register(line, "x", x).filter(|_| line.eat(")"))?, offset.into()]);
        }
        _ => return None,
    };
    Some(smallvec![single])
}

/// A register of `bank`, by its number or by its role.
fn register(line: &mut Line, prefix: &str, bank: fn(u16) -> PhysReg) -> Option<Operand> {
    if let Some(number) = line.numbered(prefix, 32) {
        return Some(bank(number).into());
    }
    let name = line.word();
    let has_name = |&register: &PhysReg| MACHINE.register(register).name == name || (name == "fp" && register == FP);
    (0..32).map(bank).find(has_name).map(Into::into)
}
