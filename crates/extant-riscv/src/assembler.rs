//! Inline assembly: operands as text, text as operands, and the instructions that the compiler never selects.

use extant_asm::forms::{Form, shapeless as form};
use extant_asm::{Argument, Assembler, CodeBuffer, Dialect, Line, Mode, Parsed, Setting, number_after};
use extant_mir::{Operand, PhysReg, Shape, Units};
use extant_object::FixupKind;
use smallvec::smallvec;

use crate::compress::compress;
use crate::emit::start_pair;
use crate::fields::Field::{self, Float, General, Immediate, Source, Target, Upper};
use crate::fields::{BRANCH_REACH, JUMP_REACH};
use crate::registers::{FP, f, x};
use crate::relocations::{TO_DATA, TO_GOT, TO_STORED_DATA};
use crate::table::ROWS;
use crate::{Features, MACHINE, RiscV, constants};

const NOP: u32 = 0x13;
const SHORT_NOP: u16 = 1;
const RESULT: &[Field] = &[General(7)];
const ON_FLOATS: &[Field] = &[Float(7), Float(15), Float(20)];
const TESTED: &[Field] = &[General(15), Target(&BRANCH_REACH)];
const SWAPPED: &[Field] = &[General(20), General(15), Target(&BRANCH_REACH)];

/// What selection never makes.
static HANDWRITTEN: &[Form<Field>] = &[
    form("nop", NOP, &[]),
    form("not {0}, {1}", 0xfff0_4013, &[General(7), General(15)]),
    form("mulhsu {0}, {1}, {2}", 0x0200_2033, &[General(7), General(15), General(20)]),
    form("sgt {0}, {1}, {2}", 0x0000_2033, &[General(7), General(20), General(15)]),
    form("sgtu {0}, {1}, {2}", 0x0000_3033, &[General(7), General(20), General(15)]),
    form("sltz {0}, {1}", 0x0000_2033, &[General(7), General(15)]),
    form("sgtz {0}, {1}", 0x0000_2033, &[General(7), General(20)]),
    form("zext.b {0}, {1}", 0x0ff0_7013, &[General(7), General(15)]),
    form("fclass.s {0}, {1}", 0xe000_1053, &[General(7), Float(15)]),
    form("fclass.d {0}, {1}", 0xe200_1053, &[General(7), Float(15)]),
    form("fsgnjn.s {0}, {1}, {2}", 0x2000_1053, ON_FLOATS),
    form("fsgnjn.d {0}, {1}, {2}", 0x2200_1053, ON_FLOATS),
    form("fsgnjx.s {0}, {1}, {2}", 0x2000_2053, ON_FLOATS),
    form("fsgnjx.d {0}, {1}, {2}", 0x2200_2053, ON_FLOATS),
    form("beqz {0}, {1}", 0x0000_0063, TESTED),
    form("bnez {0}, {1}", 0x0000_1063, TESTED),
    form("bltz {0}, {1}", 0x0000_4063, TESTED),
    form("bgez {0}, {1}", 0x0000_5063, TESTED),
    form("blez {0}, {1}", 0x0000_5063, &[General(20), Target(&BRANCH_REACH)]),
    form("bgtz {0}, {1}", 0x0000_4063, &[General(20), Target(&BRANCH_REACH)]),
    form("bgt {0}, {1}, {2}", 0x0000_4063, SWAPPED),
    form("ble {0}, {1}, {2}", 0x0000_5063, SWAPPED),
    form("bgtu {0}, {1}, {2}", 0x0000_6063, SWAPPED),
    form("bleu {0}, {1}, {2}", 0x0000_7063, SWAPPED),
    form("jal {0}, {1}", 0x0000_006f, &[General(7), Target(&JUMP_REACH)]),
    form("jal {0}", 0x0000_00ef, &[Target(&JUMP_REACH)]),
    form("jalr {0}, {1}", 0x0000_0067, &[General(7), Source]),
    form("jalr {0}, {1}, {2}", 0x0000_0067, &[General(7), General(15), Immediate]),
    form("auipc {0}, {1}", 0x0000_0017, &[General(7), Upper]),
    form("ecall", 0x0000_0073, &[]),
    form("fence", 0x0ff0_000f, &[]),
    form("fence iorw, iorw", 0x0ff0_000f, &[]),
    form("fence.tso", 0x8330_000f, &[]),
    form("fence.i", 0x0000_100f, &[]),
    form("pause", 0x0100_000f, &[]),
    form("rdcycle {0}", 0xc000_2073, RESULT),
    form("rdtime {0}", 0xc010_2073, RESULT),
    form("rdinstret {0}", 0xc020_2073, RESULT),
    form("frflags {0}", 0x0010_2073, RESULT),
    form("frrm {0}", 0x0020_2073, RESULT),
    form("frcsr {0}", 0x0030_2073, RESULT),
];

/// Those that a program can reach.
const CONTROL_REGISTERS: [(&str, u32); 7] =
    [("fflags", 1), ("frm", 2), ("fcsr", 3), ("cycle", 0xc00), ("time", 0xc01), ("instret", 0xc02), ("vlenb", 0xc22)];

impl Assembler for RiscV {
    fn dialect(&self) -> Dialect {
        let instruction_align = if self.has(Features::C) { 2 } else { 4 };
        Dialect { comment: "#", word_bytes: 4, aligns_by_power: true, instruction_align, jump: "j" }
    }

    fn setting(&self, directive: &str, arguments: &str) -> Option<Setting> {
        let adds_extensions =
            |list: &str| list.split(',').map(str::trim).all(|name| name.starts_with('+') && name != "+c");
        Some(match Some(arguments).filter(|_| directive == ".option")? {
            "push" => Setting::Push,
            "pop" => Setting::Pop,
            "rvc" => Setting::Compression(true),
            "norvc" => Setting::Compression(false),
            "pic" | "relax" | "norelax" => Setting::Inert,
            other => other.strip_prefix("arch,").filter(|list| adds_extensions(list)).map(|_| Setting::Inert)?,
        })
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, _: bool) -> Option<String> {
        Some(match (argument, modifier) {
            (Argument::Number(0), Some('z')) => "zero".into(),
            (Argument::Number(_), Some('i')) => "i".into(),
            (Argument::Register(..), Some('i')) => String::new(),
            (Argument::Number(value), None | Some('z')) => value.to_string(),
            (Argument::Register(register, _), None | Some('z')) => MACHINE.register(register).name.clone(),
            (Argument::Address(address), None) => address.to_owned(),
            (Argument::Memory(base), None) => format!("0({})", MACHINE.register(base).name),
            _ => return None,
        })
    }

    fn assemble(&self, line: Line, mode: Mode, code: &mut CodeBuffer) -> Option<()> {
        let may_shrink = self.has(Features::C) && !mode.is_uncompressed;
        if let Some((before, after)) = line.rest.split_once('%') {
            return with_part_of_address(line, before, after, code);
        }
        // Atomic accesses have no offset, but may be written with one of zero.
        let plain = line.rest.replace(" 0(", " (").replace(",0(", ",(");
        in_tables(line.with(&plain), may_shrink, code)
            .or_else(|| load_immediate(line, may_shrink, code))
            .or_else(|| in_tables(line.with(&respelled(line)?), may_shrink, code))
            .or_else(|| with_rounding_mode(line, code))
            .or_else(|| control_access(line).map(|word| code.put_u32(word)))
    }

    fn dwarf_register(&self, line: &mut Line) -> Option<u16> {
        let found = line.attempt(|line| register(line, "x", x)).or_else(|| register(line, "f", f))?;
        Some(MACHINE.register(found.phys()).dwarf)
    }

    fn other_clobber(&self, name: &str) -> Option<Units> {
        match name {
            "x8" | "s0" | "fp" => Some(MACHINE.register(FP).units),
            "x6" | "t1" | "x2" | "sp" | "vl" | "vtype" | "vxrm" | "vxsat" | "fflags" | "frm" => Some(0),
            _ => number_after("v", name).map(|_| 0),
        }
    }

    fn read_out(&self, name: &str, operand: usize) -> Option<String> {
        matches!(name, "x6" | "t1").then(|| format!("mv ${operand}, t1"))
    }

    fn set_number(&self, operand: usize, number: usize) -> String {
        format!("li ${operand}, {number}")
    }
}

fn in_tables(line: Line, mut may_shrink: bool, code: &mut CodeBuffer) -> Option<()> {
    let (row, (shape, operands)) =
        ROWS.iter().chain(HANDWRITTEN).find_map(|row| Some((row, row.parse(line, read)?)))?;
    let (word, mut branch) = (row.word(shape, &operands, code), None);
    match row.split(&operands).last() {
        Some((Target(reach), &[Operand::Imm(distance)])) => {
            may_shrink &= (-reach.limits[0]..reach.limits[0]).contains(&distance);
            branch = Some((reach, distance));
        }
        Some((Target(reach), &[symbol])) => {
            may_shrink = false;
            code.fixup(reach.full, symbol);
        }
        Some((Field::Far(pair), &[symbol])) => {
            may_shrink = false;
            start_pair(pair, symbol, word, code);
        }
        _ => {}
    }
    let half = compress(word).or((word == NOP).then_some(SHORT_NOP)).filter(|_| may_shrink);
    let bytes = &mut half.map_or(word, u32::from).to_le_bytes()[..if half.is_some() { 2 } else { 4 }];
    if let Some((reach, distance)) = branch {
        (if half.is_some() { reach.short } else { reach.full }.patch)(bytes, distance).then_some(())?;
    }
    code.put(bytes);
    Some(())
}

/// An instruction whose immediate is `%NAME(SYMBOL)`, given the text before and after the `%`.
fn with_part_of_address(line: Line, before: &str, after: &str, code: &mut CodeBuffer) -> Option<()> {
    let (mnemonic, mut rest) = (line.split().0, line.with(after));
    let kind: &FixupKind = match (rest.word(), mnemonic) {
        ("pcrel_hi", "auipc") => &TO_DATA.high,
        ("got_pcrel_hi", "auipc") => &TO_GOT.high,
        ("pcrel_lo", "sb" | "sh" | "sw" | "sd" | "fsw" | "fsd") => TO_STORED_DATA.low.as_ref()?,
        ("pcrel_lo", "addi" | "lb" | "lbu" | "lh" | "lhu" | "lw" | "lwu" | "ld" | "flw" | "fld" | "jalr") => {
            TO_DATA.low.as_ref()?
        }
        _ => return None,
    };
    rest.expect("(")?;
    code.fixup(kind, rest.symbol().filter(|_| rest.eat(")"))?);
    in_tables(line.with(&format!("{before}0{}", rest.rest)), false, code)
}

/// The tables' spelling. The name of an operation on registers can also stand for the one that takes an immediate.
fn respelled(line: Line) -> Option<String> {
    let (name, operands) = line.split();
    Some(match (name, &operands.split(',').collect::<Vec<_>>()[..]) {
        ("add" | "and" | "or" | "xor" | "sll" | "srl" | "sra" | "slt" | "ror", _) => format!("{name}i {operands}"),
        ("addw" | "sllw" | "srlw" | "sraw" | "rorw", _) => format!("{}iw {operands}", &name[..3]),
        ("sltu", _) => format!("sltiu {operands}"),
        ("move", _) => format!("mv {operands}"),
        ("jr", [_]) => format!("jalr zero, {operands}"),
        ("jalr", [_]) => format!("jalr ra, {operands}"),
        ("jalr", [link, target]) => format!("jalr {link}, {target}, 0"),
        ("fmv.x.s" | "fmv.s.x", _) => format!("{} {operands}", name.replace('s', "w")),
        ("fgt.s" | "fgt.d" | "fge.s" | "fge.d", [result, a, b]) => {
            format!("{} {result}, {b}, {a}", name.replace('g', "l"))
        }
        (_, [_, _]) if name.starts_with("fcvt.") => format!("{name} {operands}, dyn"),
        _ => return None,
    })
}

fn rounding_mode(line: &mut Line) -> Option<i64> {
    Some([0, 1, 2, 3, 4, 7][line.choose(["rne", "rtz", "rdn", "rup", "rmm", "dyn"])?])
}

/// An operation on floats that rounds in another way than its row.
fn with_rounding_mode(line: Line, code: &mut CodeBuffer) -> Option<()> {
    const ROUNDING: [&str; 10] =
        ["fadd", "fsub", "fmul", "fdiv", "fsqrt", "fmadd", "fmsub", "fnmadd", "fnmsub", "fcvt"];
    let (plain, mode) =
        line.rest.rsplit_once(',').filter(|_| ROUNDING.iter().any(|name| line.rest.starts_with(name)))?;
    let (mode, start) = (line.whole(mode, rounding_mode)? as u8, code.bytes.len());
    in_tables(line.with(plain), false, code).map(|()| code.bytes[start + 1] = code.bytes[start + 1] & 0x8f | mode << 4)
}

/// `csrrw`, `csrrs` and `csrrc`, and the short forms that only read or only write.
fn control_access(line: Line) -> Option<u32> {
    let (mnemonic, operands) = line.split();
    let operands: Vec<&str> = operands.split(',').map(str::trim).collect();
    let (stem, immediate) = mnemonic.strip_suffix('i').map_or((mnemonic, ""), |stem| (stem, "i"));
    if let Some((_, control)) =
        [("fsflags", "fflags"), ("fsrm", "frm"), ("fscsr", "fcsr")].iter().find(|own| own.0 == stem)
    {
        let (input, result) = operands.split_last()?;
        let result = if result.is_empty() { "zero".into() } else { result.join(",") };
        return control_access(line.with(&format!("csrrw{immediate} {result}, {control}, {input}")));
    }
    let (operation, result, control, input) = match (mnemonic.strip_prefix("csr")?, &operands[..]) {
        ("r", &[result, control]) => ("s", result, control, "zero"),
        (operation, &[control, input]) => (operation, "zero", control, input),
        (operation, &[result, control, input]) => (operation.strip_prefix('r')?, result, control, input),
        _ => return None,
    };
    let function = ["", "w", "s", "c", "", "wi", "si", "ci"]
        .iter()
        .position(|name| !name.is_empty() && *name == operation)? as u32;
    let general =
        |text| Some(u32::from(MACHINE.register(line.whole(text, |line| register(line, "x", x))?.phys()).encoding));
    let number = |text, most| Some(line.whole(text, |line| line.immediate(0..=most))? as u32);
    let named = CONTROL_REGISTERS.iter().find(|(name, _)| *name == control).map(|&(_, number)| number);
    let input = if operation.ends_with('i') { number(input, 31) } else { general(input) }?;
    Some(named.or_else(|| number(control, 0xfff))? << 20 | input << 15 | function << 12 | general(result)? << 7 | 0x73)
}

/// `li` of any number.
fn load_immediate(line: Line, may_shrink: bool, code: &mut CodeBuffer) -> Option<()> {
    let (result, value) = line.split().1.split_once(',').filter(|_| line.split().0 == "li")?;
    let steps = constants::steps(line.whole(value, |line| line.number())?);
    steps.into_iter().enumerate().try_for_each(|(index, (opcode, shape, immediate))| {
        let form = &ROWS[opcode.row()];
        let mnemonic = form.template.split(' ').next()?.replace("{s}", form.variant(shape).text);
        let input = if index == 0 { String::new() } else { format!("{result}, ") };
        in_tables(line.with(&format!("{mnemonic} {result}, {input}{immediate}")), may_shrink, code)
    })
}

fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let single: Operand = match field {
        General(_) | Field::OrZero(_) | Field::ResultAndBase => register(line, "x", x)?,
        Float(_) | Field::FloatTwice => register(line, "f", f)?,
        Field::Immediate => line.immediate(-2048..=2047)?.into(),
        Field::Amount => line.immediate(0..=i64::from(shape.bits()) - 1)?.into(),
        Field::Upper => line.immediate(0..=0xf_ffff)?.into(),
        Field::Rounding => rounding_mode(line)?.into(),
        Field::Order => (line.choose(["", ".rl", ".aq", ".aqrl"])? as i64).into(),
        Field::Accesses(_) => (1 + line.choose(["w", "r", "rw"])? as i64).into(),
        Target(_) => line.destination_if(|distance| distance % 2 == 0)?,
        Field::Far(_) => line.symbol().inspect(|_| _ = line.eat("@plt"))?,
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
