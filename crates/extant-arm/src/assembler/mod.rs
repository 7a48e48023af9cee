//! Inline assembly: operands as text, and the instructions that the compiler never selects.

mod scalar;
mod vector;

use extant_asm::forms::{Form, shapeless as form};
use extant_asm::{Argument, Assembler, CodeBuffer, Dialect, Line, Mode, Setting, find_word};
use extant_codegen::select::Shift;
use extant_mir::{Operand, PhysReg, Units};
use extant_neon::nzcv::Cond;

use crate::fields::Field::*;
use crate::fields::{Field, Reach, number};
use crate::registers::{d, r};
use crate::relocations::{HIGH_HALF, JUMP, LOW_HALF, PC_AHEAD};
use crate::{Arm, MACHINE, table};

const ALWAYS: u32 = 0xe;
const PRODUCT: &[Field] = &[R(16), R(0), R(8)];
const ACCUMULATION: &[Field] = &[R(16), R(0), R(8), R(12)];
const TRANSFER: &[Field] = &[R(16), List];
const FLOAT_TRANSFER: &[Field] = &[R(16), FloatList];

/// What selection never makes.
static HANDWRITTEN: &[Form<Field>] = &[
    form("adcs {0}, {1}, {2}", 0xe0b0_0000, &[R(12), R(16), Flexible]),
    form("mvns {0}, {1}", 0xe1f0_0000, &[R(12), Flexible]),
    form("muls {0}, {1}, {2}", 0xe010_0090, PRODUCT),
    form("neg {0}, {1}", 0xe260_0000, &[R(12), R(16)]),
    form("negs {0}, {1}", 0xe270_0000, &[R(12), R(16)]),
    form("rrx {0}, {1}", 0xe1a0_0060, &[R(12), R(0)]),
    form("rrxs {0}, {1}", 0xe1b0_0060, &[R(12), R(0)]),
    form("sel {0}, {1}, {2}", 0xe680_0fb0, &[R(12), R(16), R(0)]),
    form("teq {0}, {1}", 0xe130_0000, &[R(16), Flexible]),
    form("smulw{3} {0}, {1}, {2}", 0xe120_00a0, &[R(16), R(0), R(8), Half(6)]),
    form("smlaw{4} {0}, {1}, {2}, {3}", 0xe120_0080, &[R(16), R(0), R(8), R(12), Half(6)]),
    form("smlad {0}, {1}, {2}, {3}", 0xe700_0010, ACCUMULATION),
    form("smuad {0}, {1}, {2}", 0xe700_f010, PRODUCT),
    form("umaal {0}, {1}, {2}, {3}", 0xe040_0090, &[R(12), R(16), R(0), R(8)]),
    form("vmrs {0}, fpscr", 0xeef1_0a10, &[R(12)]),
    form("vmsr fpscr, {0}", 0xeee1_0a10, &[R(12)]),
    form("ldrd {0}, {1}", 0xe000_00d0, &[Pair(12), UpdatedAddress(Reach::Half)]),
    form("strd {0}, {1}", 0xe000_00f0, &[Pair(12), UpdatedAddress(Reach::Half)]),
    form("ldm {0}!, {1}", 0xe8b0_0000, TRANSFER),
    form("stm {0}!, {1}", 0xe8a0_0000, TRANSFER),
    form("ldmib {0}!, {1}", 0xe9b0_0000, TRANSFER),
    form("stmib {0}!, {1}", 0xe9a0_0000, TRANSFER),
    form("ldmda {0}, {1}", 0xe810_0000, TRANSFER),
    form("ldmda {0}!, {1}", 0xe830_0000, TRANSFER),
    form("stmda {0}, {1}", 0xe800_0000, TRANSFER),
    form("stmda {0}!, {1}", 0xe820_0000, TRANSFER),
    form("vldmdb {0}!, {1}", 0xed30_0b00, FLOAT_TRANSFER),
    form("vstmdb {0}!, {1}", 0xed20_0b00, FLOAT_TRANSFER),
    form("ldmdb {0}, {1}", 0xe910_0000, TRANSFER),
    form("ldmdb {0}!, {1}", 0xe930_0000, TRANSFER),
    form("stmdb {0}, {1}", 0xe900_0000, TRANSFER),
    form("stmdb {0}!, {1}", 0xe920_0000, TRANSFER),
    form("vldm {0}, {1}", 0xec90_0b00, FLOAT_TRANSFER),
    form("vldm {0}!, {1}", 0xecb0_0b00, FLOAT_TRANSFER),
    form("vstm {0}, {1}", 0xec80_0b00, FLOAT_TRANSFER),
    form("vstm {0}!, {1}", 0xeca0_0b00, FLOAT_TRANSFER),
    form("movw {0}, #:lower16:{1}", 0xe300_0000, &[R(12), Relocated(&LOW_HALF)]),
    form("movt {0}, #:upper16:{1}", 0xe340_0000, &[R(12), Relocated(&HIGH_HALF)]),
    // A linker cannot turn this one into `blx`.
    form("bl{0} {1}", 0x0b00_0000, &[Test, Destination(&JUMP)]),
    form("svc #0", 0xef00_0000, &[]),
    form("nop", 0xe320_f000, &[]),
    form("clrex", 0xf57f_f01f, &[]),
    form("yield", 0xe320_f001, &[]),
    form("wfe", 0xe320_f002, &[]),
    form("wfi", 0xe320_f003, &[]),
    form("sev", 0xe320_f004, &[]),
    form("udf #0", 0xe7f0_00f0, &[]),
    form("swi #0", 0xef00_0000, &[]),
    form("mrs {0}, apsr", 0xe10f_0000, &[R(12)]),
    form("mrs {0}, cpsr", 0xe10f_0000, &[R(12)]),
    form("dmb", 0xf57f_f05f, &[]),
    form("dmb sy", 0xf57f_f05f, &[]),
    form("dmb ishst", 0xf57f_f05a, &[]),
    form("dsb", 0xf57f_f04f, &[]),
    form("dsb sy", 0xf57f_f04f, &[]),
    form("dsb ish", 0xf57f_f04b, &[]),
    form("isb", 0xf57f_f06f, &[]),
    form("isb sy", 0xf57f_f06f, &[]),
];

impl Assembler for Arm {
    fn dialect(&self) -> Dialect {
        Dialect { comment: "@", word_bytes: 4, aligns_by_power: true, instruction_align: 4, jump: "b" }
    }

    fn setting(&self, directive: &str, arguments: &str) -> Option<Setting> {
        let is_inert = matches!(directive, ".arch" | ".arch_extension" | ".cpu" | ".fpu" | ".arm" | ".ltorg")
            || matches!((directive, arguments), (".syntax", "unified") | (".code", "32"));
        is_inert.then_some(Setting::Inert)
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, _: bool) -> Option<String> {
        let name = |register| MACHINE.register(register).name.clone();
        Some(match (argument, modifier) {
            (Argument::Number(value), None) => format!("#{value}"),
            (Argument::Address(address), None) => address.to_owned(),
            (Argument::Register(register, 128), Some(half @ ('e' | 'f'))) => {
                name(*MACHINE.register(register).parts.get(usize::from(half == 'f'))?)
            }
            (Argument::Memory(base), None) => format!("[{}]", name(base)),
            (Argument::Register(register, _), None | Some('P' | 'q')) => name(register),
            (Argument::Pair(register, _), None | Some('Q')) | (Argument::Pair(_, register), Some('R' | 'H')) => {
                name(register)
            }
            _ => return None,
        })
    }

    fn assemble(&self, line: Line, _: Mode, code: &mut CodeBuffer) -> Option<()> {
        // `it` is for Thumb, where the tests of the instructions that follow it are not encoded.
        let mnemonic = line.split().0;
        if !(mnemonic.len() <= 5
            && mnemonic.strip_prefix("it").is_some_and(|rest| rest.trim_matches(['t', 'e']).is_empty()))
        {
            let word = with_aliases(line, code).or_else(|| conditional(line, code))?;
            code.put_u32(word);
        }
        Some(())
    }

    fn dwarf_register(&self, line: &mut Line) -> Option<u16> {
        let register = line.attempt(scalar::general).or_else(|| Some(d(line.numbered("d", 32)?).into()))?;
        Some(MACHINE.register(register.phys()).dwarf)
    }

    fn other_clobber(&self, name: &str) -> Option<Units> {
        matches!(name, "sp" | "r13" | "fpscr").then_some(0)
    }

    fn adjacent_pairs(&self, template: &str) -> &'static [[PhysReg; 2]] {
        const PAIRS: &[[PhysReg; 2]] = &[[r(0), r(1)], [r(2), r(3)], [r(4), r(5)], [r(6), r(7)]];
        if ["ldrd", "strd", "rexd"].iter().any(|mnemonic| template.to_lowercase().contains(mnemonic)) {
            PAIRS
        } else {
            &[]
        }
    }

    fn read_out(&self, name: &str, operand: usize) -> Option<String> {
        Some(format!("mov ${operand}, #0\nmov{} ${operand}, #1", name.strip_prefix("@cc")?))
    }

    fn set_number(&self, operand: usize, number: usize) -> String {
        format!("mov ${operand}, #{number}")
    }
}

fn in_tables(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    find_word(table::ROWS, line, scalar::read, code)
        .or_else(|| find_word(HANDWRITTEN, line, scalar::read, code))
        .or_else(|| line.rest.starts_with('v').then(|| vector::assemble(line))?)
}

fn with_aliases(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    in_tables(line, code)
        .or_else(|| spellings(line).into_iter().find_map(|text| in_tables(line.with(&text), code)))
        .or_else(|| shifted_saturation(line, code))
        .or_else(|| on_lanes(line, code))
        .or_else(|| signalling_comparison(line, code))
}

/// Other ways to write an instruction, of which the tables may have one.
fn spellings(line: Line) -> Vec<String> {
    let (mnemonic, operands) = line.split();
    let Some((result, rest)) = operands.split_once(',') else {
        return Vec::from_iter((mnemonic == "nop" && operands == "{0}").then(|| mnemonic.to_owned()));
    };
    let (stem, flags) =
        mnemonic.split_at_checked(3).filter(|(_, flags)| matches!(*flags, "" | "s")).unwrap_or((mnemonic, ""));
    // Data processing may leave out a first input that is the result.
    let (first, second) = rest.split_once(',').unwrap_or((result, rest));
    // An immediate that does not fit may fit the opposite instruction, once it is negated or inverted.
    let changed = |text: &str, sign: char| {
        line.whole(text, |line| line.bits(32)).map(|value| if sign == '-' { -value } else { !value })
    };
    let with_opposite = |name: &str, sign: char| {
        let opposite = changed(second, sign).map(|value| format!("{name}{flags} {result}, {first}, #{value}"));
        [format!("{mnemonic} {result}, {first}, {second}")].into_iter().chain(opposite).collect()
    };
    let opposite =
        |name: &str, sign: char| changed(rest, sign).map(|value| format!("{name}{flags} {result}, #{value}"));
    match (stem, distance_from_pc(line, rest)) {
        ("adr", Some(distance @ 0..)) => vec![format!("add {result}, pc, #{distance}")],
        ("adr", Some(distance)) => vec![format!("sub {result}, pc, #-({distance})")],
        ("ldr" | "ldrb" | "ldrh" | "ldrsb" | "ldrsh" | "vldr", Some(distance)) => {
            vec![format!("{mnemonic} {result}, [pc, #{distance}]")]
        }
        ("ldr", _) if let Some(value) = rest.trim().strip_prefix('=') => {
            let plain = format!("mov {result}, #{value}");
            [spellings(line.with(&plain)), vec![plain]].into_iter().rev().flatten().collect()
        }
        ("ldrd" | "strd", _) if let Some(first) = line.whole(result, scalar::general) => {
            vec![format!("{mnemonic} {result}, r{}, {rest}", number(first) + 1)]
        }
        ("vcmp.f32" | "vcmp.f64", _) if rest.trim() == "#0.0" => vec![format!("{mnemonic} {result}, #0")],
        ("asl", _) => vec![format!("mov{flags} {result}, {first}, lsl {second}")],
        ("cpy", _) => vec![format!("mov {operands}")],
        ("mul", _) => vec![format!("{mnemonic} {result}, {second}, {first}")],
        ("bic", _) => with_opposite("and", '~'),
        ("adc", _) => with_opposite("sbc", '~'),
        ("sbc", _) => with_opposite("adc", '~'),
        ("cmn", _) => Vec::from_iter(opposite("cmp", '-')),
        ("mvn", _) => Vec::from_iter(opposite("mov", '~')),
        ("lsl" | "lsr" | "asr" | "ror", _) => vec![format!("mov{flags} {result}, {first}, {stem} {second}")],
        ("add", _) => with_opposite("sub", '-'),
        ("sub", _) => with_opposite("add", '-'),
        ("and", _) => with_opposite("bic", '~'),
        ("orr" | "eor" | "rsb" | "rsc", _) => vec![format!("{mnemonic} {result}, {first}, {second}")],
        ("cmp", _) => Vec::from_iter(opposite("cmn", '-')),
        ("mov", _) if flags.is_empty() => {
            opposite("mvn", '~').into_iter().chain([format!("movw {operands}")]).collect()
        }
        ("ldmia" | "ldmfd" | "stmia" | "stmea" | "vldmia" | "vstmia", _) => {
            vec![format!("{} {operands}", &stem[..stem.len() - 2])]
        }
        ("stmfd" | "ldmea", _) => vec![format!("{}db {operands}", &stem[..3])],
        ("stmfa" | "ldmed", _) => vec![format!("{}ib {operands}", &stem[..3])],
        ("stmed" | "ldmfa", _) => vec![format!("{}da {operands}", &stem[..3])],
        _ => Vec::new(),
    }
}

/// How far a label of the same section is from where the program counter reads.
fn distance_from_pc(line: Line, label: &str) -> Option<i64> {
    let Operand::Imm(distance) = line.whole(label, |line| line.destination())? else { return None };
    distance.checked_sub(PC_AHEAD)
}

/// `ssat` and `usat` can first shift their input to the left, or to the right with its sign.
fn shifted_saturation(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    let comma = line.rest.rfind(',').filter(|_| matches!(line.split().0, "ssat" | "usat"))?;
    let mut rest = line.with(&line.rest[comma..]);
    let (shift, amount) = Shift::split(scalar::fixed_shift(&mut rest));
    let is_right = [Shift::Lsl, Shift::Asr].iter().position(|&known| known == shift).filter(|_| rest.is_done())?;
    Some(in_tables(line.with(&line.rest[..comma]), code)? | amount << 7 | (is_right as u32) << 6)
}

/// The additions and subtractions of the halves or the bytes of a general register, which have the operands of `sel`.
fn on_lanes(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    const REGISTERS: u32 = 0xf_f00f;
    let (mnemonic, operands) = line.split();
    let operations = [("add16", 0), ("asx", 1), ("sax", 2), ("sub16", 3), ("add8", 4), ("sub8", 7)];
    let (prefix, operation) =
        operations.into_iter().find_map(|(name, bits)| Some((mnemonic.strip_suffix(name)?, bits)))?;
    let (_, kind) =
        [("s", 1), ("q", 2), ("sh", 3), ("u", 5), ("uq", 6), ("uh", 7)].into_iter().find(|own| own.0 == prefix)?;
    Some(
        in_tables(line.with(&format!("sel {operands}")), code)? & REGISTERS | 0xe600_0f10 | kind << 20 | operation << 5,
    )
}

/// `vcmpe` is the `vcmp` for which any NaN is invalid.
fn signalling_comparison(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    Some(with_aliases(line.with(&format!("vcmp.{}", line.rest.strip_prefix("vcmpe.")?)), code)? | 1 << 7)
}

/// Any instruction that would always run can have a test at the end of its name, before any `.type`.
fn conditional(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    let name = line.split().0.split('.').next()?;
    let (stem, test) = name.split_at_checked(name.len().checked_sub(2)?)?;
    let test = Cond::read(&mut line.with(test))?;
    let word = with_aliases(line.with(&[stem, &line.rest[name.len()..]].concat()), code)
        .filter(|word| word >> 28 == ALWAYS)?;
    Some(word & !(15 << 28) | u32::from(test.0) << 28)
}
