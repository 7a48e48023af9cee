//! Inline assembly: operands as text, text as operands, and the instructions that only people write.

use extant_codegen::asm::{Argument, Assembler, Line, Parsed, find_word};
use extant_codegen::emit::CodeBuffer;
use extant_codegen::forms::{Form, SHAPELESS, fits_signed, float_to_byte};
use extant_codegen::nzcv::Cond;
use extant_codegen::select::Shift;
use extant_mir::{Operand, Shape};
use smallvec::smallvec;

use crate::fields::Field::{self, *};
use crate::fields::{Reach, mode, number};
use crate::registers::{MACHINE, d, q, r, s};
use crate::relocations::PC_AHEAD;
use crate::{Arm, immediates, neon, table};

const ALWAYS: u32 = 0xe;
const PRODUCT: &[Field] = &[R(16), R(0), R(8)];
const ACCUMULATION: &[Field] = &[R(16), R(0), R(8), R(12)];
const SATURATING: &[Field] = &[R(12), R(0), R(16)];

const fn form(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    Form { template, bits, variants: SHAPELESS, fields }
}

/// What selection never makes.
static HANDWRITTEN: &[Form<Field>] = &[
    form("adcs {0}, {1}, {2}", 0xe0b0_0000, &[R(12), R(16), Flexible]),
    form("mvns {0}, {1}", 0xe1f0_0000, &[R(12), Flexible]),
    form("teq {0}, {1}", 0xe130_0000, &[R(16), Flexible]),
    form("rev16 {0}, {1}", 0xe6bf_0fb0, &[R(12), R(0)]),
    form("qadd {0}, {1}, {2}", 0xe100_0050, SATURATING),
    form("qsub {0}, {1}, {2}", 0xe120_0050, SATURATING),
    form("smulw{3} {0}, {1}, {2}", 0xe120_00a0, &[R(16), R(0), R(8), Half(6)]),
    form("smlaw{4} {0}, {1}, {2}, {3}", 0xe120_0080, &[R(16), R(0), R(8), R(12), Half(6)]),
    form("smmla {0}, {1}, {2}, {3}", 0xe750_0010, ACCUMULATION),
    form("smlad {0}, {1}, {2}, {3}", 0xe700_0010, ACCUMULATION),
    form("smuad {0}, {1}, {2}", 0xe700_f010, PRODUCT),
    form("umaal {0}, {1}, {2}, {3}", 0xe040_0090, &[R(12), R(16), R(0), R(8)]),
    form("vmrs {0}, fpscr", 0xeef1_0a10, &[R(12)]),
    form("vmsr fpscr, {0}", 0xeee1_0a10, &[R(12)]),
    form("svc #0", 0xef00_0000, &[]),
    form("nop", 0xe320_f000, &[]),
    form("yield", 0xe320_f001, &[]),
    form("clrex", 0xf57f_f01f, &[]),
    form("dmb", 0xf57f_f05f, &[]),
    form("dmb sy", 0xf57f_f05f, &[]),
    form("dmb ishst", 0xf57f_f05a, &[]),
    form("dsb", 0xf57f_f04f, &[]),
    form("isb", 0xf57f_f06f, &[]),
];

impl Assembler for Arm {
    fn comment(&self) -> &'static str {
        "@"
    }

    fn instruction_align(&self) -> usize {
        4
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, _: bool) -> Option<String> {
        let name = |register| MACHINE.register(register).name.clone();
        Some(match (argument, modifier) {
            (Argument::Number(value), None) => format!("#{value}"),
            (Argument::Memory(base), None) => format!("[{}]", name(base)),
            (Argument::Register(register, _), None | Some('P' | 'q')) => name(register),
            (Argument::Pair(register, _), None | Some('Q')) | (Argument::Pair(_, register), Some('R' | 'H')) => {
                name(register)
            }
            _ => return None,
        })
    }

    fn assemble(&self, line: Line, _: bool, code: &mut CodeBuffer) -> Option<()> {
        code.put_u32(with_aliases(line).or_else(|| conditional(line))?);
        Some(())
    }
}

fn in_tables(line: Line) -> Option<u32> {
    find_word(table::ROWS, line, read)
        .or_else(|| find_word(neon::table::ROWS, line, read_vector))
        .or_else(|| find_word(HANDWRITTEN, line, read))
}

/// A shift is a `mov`, and data processing may leave out a first input that is the result.
fn with_aliases(line: Line) -> Option<u32> {
    in_tables(line).or_else(|| {
        let (mnemonic, operands) = line.split();
        let (stem, flags) = mnemonic.split_at_checked(3).filter(|(_, flags)| matches!(*flags, "" | "s"))?;
        let (result, rest) = operands.split_once(',')?;
        let (first, second) = rest.split_once(',').unwrap_or((result, rest));
        in_tables(line.with(&match stem {
            "lsl" | "lsr" | "asr" | "ror" => format!("mov{flags} {result}, {first}, {stem} {second}"),
            "add" | "adc" | "sub" | "sbc" | "and" | "orr" | "eor" | "bic" => {
                format!("{mnemonic} {result}, {first}, {second}")
            }
            _ => return None,
        }))
    })
}

/// Any instruction that would always run can have a test at the end of its name, before any `.type`.
fn conditional(line: Line) -> Option<u32> {
    let name = line.split().0.split('.').next()?;
    let (stem, test) = name.split_at_checked(name.len().checked_sub(2)?)?;
    let test = Cond::read(&mut line.with(test))?;
    let word =
        with_aliases(line.with(&[stem, &line.rest[name.len()..]].concat())).filter(|word| word >> 28 == ALWAYS)?;
    Some(word & !(15 << 28) | u32::from(test.0) << 28)
}

fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let single: Operand = match field {
        R(_) => general(line)?,
        Pair(_) => {
            let first = general(line).filter(|&first| number(first).is_multiple_of(2) && line.eat(","))?;
            general(line).filter(|&second| number(second) == number(first) + 1).and(Some(first))?
        }
        F(_) if shape == Shape::S64 => d(line.numbered("d", 32)?).into(),
        F(_) | S(_) => s(line.numbered("s", 32)?).into(),
        D(_) => d(line.numbered("d", 32)?).into(),
        Test => Cond::read(line)?.into(),
        Wide => line.immediate(0..=0xffff)?.into(),
        Field::Float => i64::from(float_to_byte(line.float()?.to_bits() as i64, 64)?).into(),
        Rotation => match line.attempt(Shift::read) {
            Some(shift) => line.immediate(0..=24).filter(|amount| shift == Shift::Ror && amount % 8 == 0)?.into(),
            None => 0.into(),
        },
        Half(_) => (line.choose(["b", "t"])? as i64).into(),
        Saturation(least) => line.immediate(least..=least + 31)?.into(),
        List => list(line)?.into(),
        Destination(_) => {
            line.destination().filter(|&to| to % 4 == 0 && fits_signed(to.saturating_sub(PC_AHEAD), 26))?.into()
        }
        Extract | Insert => {
            let lowest = line.immediate(0..=31).filter(|_| line.eat(","))?;
            return Some(smallvec![lowest.into(), line.immediate(1..=32 - lowest)?.into()]);
        }
        Flexible => return flexible(line),
        Address(reach) => return address(reach, false, line),
        UpdatedAddress(reach) => return address(reach, true, line),
        _ => return None,
    };
    Some(smallvec![single])
}

/// Reads whole vectors and shift amounts, but no lanes or lists.
fn read_vector(field: neon::fields::Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    use neon::fields::Field as Vector;
    let bits = i64::from(shape.bits());
    let single: Operand = match field {
        Vector::V(_) if shape.total_bits() == 64 => d(line.numbered("d", 32)?).into(),
        Vector::V(_) | Vector::Wide(_) => q(line.numbered("q", 16)?).into(),
        Vector::General => general(line)?,
        Vector::Start => line.immediate(0..=i64::from(shape.total_bits() / 8) - 1)?.into(),
        Vector::Left(least) => line.immediate(least..=bits - 1)?.into(),
        Vector::Right => line.immediate(1..=bits)?.into(),
        _ => return None,
    };
    Some(smallvec![single])
}

fn general(line: &mut Line) -> Option<Operand> {
    let by_role = |name| ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|&role| role == name);
    Some(r(line.numbered("r", 16).or_else(|| Some(9 + by_role(line.word())? as u16))?).into())
}

fn list(line: &mut Line) -> Option<i64> {
    line.expect("{")?;
    let mut mask = 0;
    while mask == 0 || line.eat(",") {
        let first = number(general(line)?);
        let last = if line.eat("-") { number(general(line)?) } else { first };
        mask |= (first <= last).then(|| (2 << last) - (1 << first))?;
    }
    line.eat("}").then_some(mask)
}

/// The immediate for an optional shift by a number.
fn fixed_shift(line: &mut Line) -> i64 {
    let shift = line.attempt(|line| {
        let shift = Shift::read(line)?;
        Some(shift.by(line.immediate(i64::from(shift != Shift::Lsl)..=31)? as u32))
    });
    shift.unwrap_or(0)
}

fn flexible(line: &mut Line) -> Option<Parsed> {
    let Some(register) = line.attempt(general) else {
        return Some(smallvec![line.bits(32).filter(|&value| immediates::fits(value))?.into(), 0.into(), 0.into()]);
    };
    Some(match line.attempt(|line| Some((Shift::read(line)?, general(line)?))) {
        Some((shift, amount)) => smallvec![register, shift.by(0).into(), amount],
        None => smallvec![register, fixed_shift(line).into(), 0.into()],
    })
}

fn address(reach: Reach, is_updated: bool, line: &mut Line) -> Option<Parsed> {
    line.expect("[")?;
    let base = general(line)?;
    let is_closed = line.eat("]");
    let has_offset = line.eat(",");
    let (offset, modifier) = if has_offset { offset(reach, line)? } else { (0.into(), 0) };
    let update = if is_closed {
        i64::from(has_offset) * mode::POST
    } else {
        line.expect("]")?;
        i64::from(line.eat("!")) * mode::PRE
    };
    (is_updated == (update != 0)).then(|| smallvec![base, offset, (modifier | update).into()])
}

fn offset(reach: Reach, line: &mut Line) -> Option<(Operand, i64)> {
    if let Some(value) = line.attempt(|line| line.bits(32)) {
        return reach.fits(value).then(|| (value.into(), 0));
    }
    let sign = i64::from(line.eat("-")) * mode::MINUS;
    let index = general(line).filter(|_| reach != Reach::Float)?;
    Some((index, sign | if reach == Reach::Word { fixed_shift(line) } else { 0 }))
}
