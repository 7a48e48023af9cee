//! Inline assembly: operands as text, and the instructions that the compiler never selects.

mod scalar;
mod vector;

use extant_asm::forms::{Form, Variant, variant};
use extant_asm::{Argument, Assembler, CodeBuffer, Dialect, Line, Mode, Setting, find_word, number_after};
use extant_mir::{Shape, Units};

use crate::fields::Field::*;
use crate::fields::{Field, number};
use crate::modifiers::Cond;
use crate::registers::{FP, GPR, SP, ZR};
use crate::relocations::{LITERAL, NEARBY};
use crate::{Aarch64, MACHINE, neon, table};

const WX: &[Variant] = &[variant(Shape::S32, 0, ""), variant(Shape::S64, 1 << 31, "")];
const BARRIER: Field = Named(
    8,
    &[
        "#0", "oshld", "oshst", "osh", "#4", "nshld", "nshst", "nsh", "#8", "ishld", "ishst", "ish", "#12", "ld", "st",
        "sy",
    ],
);
const CACHE_LEVEL: Field = Named(1, &["l1", "l2", "l3"]);

const fn sized(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    Form { template, bits, variants: WX, fields }
}

const fn wide(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    Form { template, bits, variants: const { &[variant(Shape::S64, 0, "")] }, fields }
}

const fn bit_field(template: &'static str, bits: u32) -> Form<Field> {
    let variants = const { &[variant(Shape::S32, 0, ""), variant(Shape::S64, 1 << 31 | 1 << 22, "")] };
    Form { template, bits, variants, fields: &[R(0), R(5), Bit(16), Bit(10)] }
}

const fn on_floats(template: &'static str, bits: u32) -> Form<Field> {
    let variants = const { &[variant(Shape::S32, 0, ""), variant(Shape::S64, 1 << 22, "")] };
    Form { template, bits, variants, fields: &[F(0), F(5)] }
}

/// What selection never makes.
static HANDWRITTEN: &[Form<Field>] = &[
    sized("adcs {0}, {1}, {2}", 0x3a00_0000, &[R(0), R(5), R(16)]),
    sized("negs {0}, {1}", 0x6b00_03e0, &[R(0), Shifted]),
    sized("bics {0}, {1}, {2}", 0x6a20_0000, &[R(0), R(5), Rotated]),
    sized("mov {0}, {1}", 0x1100_0000, &[Rsp(0), Rsp(5)]),
    sized("ngc {0}, {1}", 0x5a00_03e0, &[R(0), R(16)]),
    sized("ngcs {0}, {1}", 0x7a00_03e0, &[R(0), R(16)]),
    sized("mneg {0}, {1}, {2}", 0x1b00_fc00, &[R(0), R(5), R(16)]),
    sized("cls {0}, {1}", 0x5ac0_1400, &[R(0), R(5)]),
    bit_field("sbfm {0}, {1}, {2}, {3}", 0x1300_0000),
    bit_field("bfm {0}, {1}, {2}, {3}", 0x3300_0000),
    bit_field("ubfm {0}, {1}, {2}, {3}", 0x5300_0000),
    on_floats("fcvtzs {0}, {1}", 0x5ea1_b800),
    on_floats("fcvtzu {0}, {1}", 0x7ea1_b800),
    on_floats("scvtf {0}, {1}", 0x5e21_d800),
    on_floats("ucvtf {0}, {1}", 0x7e21_d800),
    wide("movi {0}, #0", 0x2f00_e400, &[F(0)]),
    wide("smnegl {0}, {1}, {2}", 0x9b20_fc00, &[X(0), W(5), W(16)]),
    wide("umnegl {0}, {1}, {2}", 0x9ba0_fc00, &[X(0), W(5), W(16)]),
    wide("uxtw {0}, {1}", 0xd340_7c00, &[X(0), W(5)]),
    wide("rev32 {0}, {1}", 0xdac0_0800, &[X(0), X(5)]),
    wide("uxtb {0}, {1}", 0x5300_1c00, &[W(0), W(5)]),
    wide("uxth {0}, {1}", 0x5300_3c00, &[W(0), W(5)]),
    wide("sxtb {0}, {1}", 0x1300_1c00, &[W(0), W(5)]),
    wide("sxth {0}, {1}", 0x1300_3c00, &[W(0), W(5)]),
    wide("sxtb {0}, {1}", 0x9340_1c00, &[X(0), W(5)]),
    wide("sxth {0}, {1}", 0x9340_3c00, &[X(0), W(5)]),
    wide("sxtw {0}, {1}", 0x9340_7c00, &[X(0), W(5)]),
    wide(
        "prfm {0}{1}{2}, {3}",
        0xf880_0000,
        &[Named(3, &["pld", "pli", "pst"]), CACHE_LEVEL, Named(0, &["keep", "strm"]), Address],
    ),
    wide("adr {0}, {1}", 0x1000_0000, &[X(0), Relocated(&NEARBY)]),
    wide("ldr {0}, {1}", 0x5800_0000, &[X(0), Destination(&LITERAL, 5, 19)]),
    wide("ldr {0}, {1}", 0x1800_0000, &[W(0), Destination(&LITERAL, 5, 19)]),
    wide("ret {0}", 0xd65f_0000, &[X(5)]),
    wide("bti jc", 0xd503_24df, &[]),
    wide("svc {0}", 0xd400_0001, &[Unsigned(5, 16)]),
    wide("hlt {0}", 0xd440_0000, &[Unsigned(5, 16)]),
    wide("csdb", 0xd503_229f, &[]),
    wide("sb", 0xd503_30ff, &[]),
    wide("udf {0}", 0, &[Unsigned(0, 16)]),
    wide("hint {0}", 0xd503_201f, &[Unsigned(5, 7)]),
    wide("{0}", 0xd503_201f, &[Named(5, &["nop", "yield", "wfe", "wfi", "sev", "sevl"])]),
    wide("dmb {0}", 0xd503_30bf, &[BARRIER]),
    wide("dsb {0}", 0xd503_309f, &[BARRIER]),
    wide("isb", 0xd503_3fdf, &[]),
    wide("isb sy", 0xd503_3fdf, &[]),
    wide("clrex", 0xd503_3f5f, &[]),
    wide("dc zva, {0}", 0xd50b_7420, &[X(0)]),
    wide("dc cvac, {0}", 0xd50b_7a20, &[X(0)]),
    wide("dc cvau, {0}", 0xd50b_7b20, &[X(0)]),
    wide("dc civac, {0}", 0xd50b_7e20, &[X(0)]),
    wide("ic ivau, {0}", 0xd50b_7520, &[X(0)]),
];

/// The system registers that a program can reach, as the bits of `msr`.
const SYSTEM_REGISTERS: &[(&str, u32)] = &[
    ("midr_el1", 0xd518_0000),
    ("id_aa64pfr0_el1", 0xd518_0400),
    ("id_aa64isar0_el1", 0xd518_0600),
    ("id_aa64isar1_el1", 0xd518_0620),
    ("ctr_el0", 0xd51b_0020),
    ("dczid_el0", 0xd51b_00e0),
    ("nzcv", 0xd51b_4200),
    ("fpcr", 0xd51b_4400),
    ("fpsr", 0xd51b_4420),
    ("tpidr_el0", 0xd51b_d040),
    ("tpidrro_el0", 0xd51b_d060),
    ("dit", 0xd51b_42a0),
    ("rndr", 0xd51b_2400),
    ("pmccntr_el0", 0xd51b_9d00),
    ("cntpct_el0", 0xd51b_e020),
    ("cntfrq_el0", 0xd51b_e000),
    ("cntvct_el0", 0xd51b_e040),
];

impl Assembler for Aarch64 {
    fn dialect(&self) -> Dialect {
        Dialect { comment: "//", word_bytes: 4, aligns_by_power: true, instruction_align: 4, jump: "b" }
    }

    fn setting(&self, directive: &str, _: &str) -> Option<Setting> {
        matches!(directive, ".arch" | ".arch_extension" | ".cpu").then_some(Setting::Inert)
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, _: bool) -> Option<String> {
        Some(match (argument, modifier) {
            (Argument::Number(0), Some(letter @ ('w' | 'x'))) => format!("{letter}zr"),
            (Argument::Number(value), None | Some('w' | 'x')) => value.to_string(),
            (Argument::Address(address), None) => address.to_owned(),
            (Argument::Memory(base), None | Some('a')) => format!("[{}]", MACHINE.register(base).name),
            (Argument::Register(register, _), _) => {
                let register = MACHINE.register(register);
                let (usual, letters) = if register.class == GPR { ('x', "wx") } else { ('v', "bhsdq") };
                let letter = modifier.map_or(Some(usual), |letter| letters.contains(letter).then_some(letter))?;
                format!("{letter}{}", register.encoding)
            }
            _ => return None,
        })
    }

    fn assemble(&self, line: Line, _: Mode, code: &mut CodeBuffer) -> Option<()> {
        let word = in_tables(line, code).or_else(|| system_move(line)).or_else(|| with_aliases(line, code))?;
        code.put_u32(word);
        Some(())
    }

    fn dwarf_register(&self, line: &mut Line) -> Option<u16> {
        let general = [64, 32].into_iter().find_map(|bits| line.attempt(|line| scalar::general(line, bits, SP)));
        Some(MACHINE.register(general.or_else(|| scalar::float(line, 64))?.phys()).dwarf)
    }

    fn other_clobber(&self, name: &str) -> Option<Units> {
        let register = match name {
            "fp" | "x29" | "w29" => FP,
            "x17" | "w17" | "sp" | "ffr" | "fpcr" | "za" | "zt0" => return Some(0),
            _ if number_after("p", name).is_some() => return Some(0),
            _ => crate::registers::q(number_after("z", name).filter(|&number| number < 32)?),
        };
        Some(MACHINE.register(register).units)
    }

    fn read_out(&self, name: &str, operand: usize) -> Option<String> {
        match name.strip_prefix("@cc") {
            Some(test) => Some(format!("cset ${{{operand}:w}}, {test}")),
            None => matches!(name, "x17" | "w17").then(|| format!("mov ${{{operand}:x}}, x17")),
        }
    }

    fn set_number(&self, operand: usize, number: usize) -> String {
        format!("mov ${operand}, #{number}")
    }
}

fn in_tables(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    find_word(table::ROWS, line, scalar::read, code)
        .or_else(|| find_word(neon::table::ROWS, line, vector::read, code))
        .or_else(|| find_word(HANDWRITTEN, line, scalar::read, code))
        .or_else(|| find_word(vector::HANDWRITTEN, line, vector::read, code))
}

/// The other spellings of what is in the tables.
fn with_aliases(line: Line, code: &mut CodeBuffer) -> Option<u32> {
    let (mnemonic, operands) = line.split();
    let opposite = [("add", "sub"), ("adds", "subs"), ("cmp", "cmn")].into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    if let Some((_, opposite)) = opposite.into_iter().find(|&(name, _)| name == mnemonic) {
        let (registers, last) = operands.rsplit_once(',')?;
        let negated = -line.whole(last, |line| line.immediate(-0xff_f000..=-1))?;
        return in_tables(line.with(&format!("{opposite} {registers}, {negated}")), code);
    }
    let respelled = |text: String| in_tables(line.with(&text), &mut CodeBuffer::default());
    match (mnemonic, &operands.split(',').collect::<Vec<_>>()[..]) {
        ("ror", [result, input, amount]) => respelled(format!("extr {result}, {input}, {input}, {amount}")),
        ("lslv" | "lsrv" | "asrv" | "rorv", _) => respelled(format!("{} {operands}", &mnemonic[..3])),
        ("cinc" | "cinv" | "cneg", [result, input, test]) => {
            let test = line.whole(test, Cond::read)?.inverse().name();
            respelled(format!("cs{} {result}, {input}, {input}, {test}", &mnemonic[1..]))
        }
        ("bfc", [result, lowest, width]) => {
            respelled(format!("bfi {result}, {}zr, {lowest}, {width}", result.get(..1)?))
        }
        ("sxtl" | "uxtl" | "sxtl2" | "uxtl2", _) => {
            respelled(format!("{}shll{} {operands}, 0", &mnemonic[..1], &mnemonic[4..]))
        }
        ("not", _) => respelled(format!("mvn {operands}")),
        ("dup", [result, _]) if !result.contains('.') => respelled(format!("mov {operands}")),
        ("scvtf" | "ucvtf" | "fcvtzs" | "fcvtzu", [result, input, fraction]) => {
            const INTEGER_FORM: u32 = 1 << 21;
            let word = respelled(format!("{mnemonic} {result}, {input}")).filter(|word| word >> 24 & 0x7f == 0x1e)?;
            let fraction = line.whole(fraction, |line| line.immediate(1..=32 << (word >> 31)))?;
            Some(word & !INTEGER_FORM | (64 - fraction as u32) << 10)
        }
        _ if matches!(mnemonic.get(..4), Some("ldur" | "stur")) || mnemonic == "prfum" => unscaled(line),
        ("mov", [result, lane]) if lane.contains(".s[") || lane.contains(".d[") => {
            respelled(format!("umov {result}, {lane}"))
        }
        ("mov", _) => immediate_move(line),
        ("ins", [lane, _]) if lane.contains('[') => respelled(format!("mov {operands}")),
        _ if matches!(mnemonic.as_bytes(), [b'l', b'd', b'1'..=b'4', ..] | [b's', b't', b'1'..=b'4']) => {
            with_step(line)
        }
        _ => in_tables(line.with(&format!("b.{} {operands}", mnemonic.strip_prefix('b')?)), code),
    }
}

/// An access whose offset counts bytes even where it could count units.
fn unscaled(line: Line) -> Option<u32> {
    const OFFSET: u32 = 0x1ff << 12;
    let (start, address) = line.rest.strip_suffix(']')?.split_once('[')?;
    let (base, offset) = address.split_once(',').unwrap_or((address, "0"));
    let offset = line.whole(offset, |line| line.immediate(-256..=255))? as u32;
    let word =
        in_tables(line.with(&format!("{}[{base}, -1]", start.replacen('u', "", 1))), &mut CodeBuffer::default())?;
    Some(word & !OFFSET | offset << 12 & OFFSET)
}

/// A load or a store of a list of vectors, which then adds a register or its own size to its base.
fn with_step(line: Line) -> Option<u32> {
    const STEPS: u32 = 1 << 23;
    let (access, step) = line.rest.rsplit_once(',')?;
    let word = in_tables(line.with(access), &mut CodeBuffer::default())?;
    let field = |low: u32, width: u32| (word >> low & ((1 << width) - 1)) as usize;
    let bytes = if field(24, 1) == 0 {
        [4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2].get(field(12, 4))? * (8 << field(30, 1))
    } else {
        (1 + 2 * field(13, 1) + field(21, 1)) << [0, 1, 2 + field(10, 1), field(10, 2)][field(14, 2)]
    } as i64;
    let by_size = line.whole(step, |line| line.immediate(bytes..=bytes)).map(|_| 31);
    let register = line.whole(step, |line| line.numbered("x", 31)).or(by_size)?;
    Some(word | STEPS | u32::from(register) << 16)
}

fn system_move(line: Line) -> Option<u32> {
    let (mnemonic, operands) = line.split();
    let (system, general, direction) = match (mnemonic, operands.split_once(',')?) {
        ("mrs", (general, system)) => (system, general, 1 << 21),
        ("msr", (system, general)) => (system, general, 0),
        _ => return None,
    };
    let (_, bits) = SYSTEM_REGISTERS.iter().find(|(name, _)| *name == system.trim())?;
    Some(bits | direction | number(line.whole(general, |line| scalar::general(line, 64, ZR))?))
}

/// `mov` of an immediate is the first of `movz`, `movn` and `orr` that can do it.
fn immediate_move(line: Line) -> Option<u32> {
    let (register, value) = line.split().1.split_once(',')?;
    let code = &mut CodeBuffer::default();
    let (bits, zero) = if register.starts_with('w') { (32, "wzr") } else { (64, "xzr") };
    let value = line.whole(value, |line| line.bits(bits))? as u64;
    let shifted = [("movz", value), ("movn", !value)].into_iter().find_map(|(mnemonic, wanted)| {
        let wanted = wanted & u64::MAX >> (64 - bits);
        let shift = wanted.trailing_zeros() & 48;
        in_tables(line.with(&format!("{mnemonic} {register}, {}, lsl {shift}", wanted >> shift)), code)
    });
    shifted.or_else(|| in_tables(line.with(&format!("orr {register}, {zero}, {}", value as i64)), code))
}
