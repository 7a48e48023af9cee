//! Inline assembly: operands as text, Intel's syntax, and the instructions that only people write.

use extant_codegen::asm::{Argument, Assembler, Line};
use extant_codegen::emit::CodeBuffer;
use extant_codegen::forms::{SHAPELESS, Variant, variant};
use extant_mir::Shape;

use crate::X86;
use crate::form::Field::*;
use crate::form::Kind::{Int, IntOf};
use crate::form::*;
use crate::registers::{MACHINE, NAMES, is_general, number};
use crate::table::{self, ANY_SIZE, WIDE, row};

/// The sizes of operands, as Intel's syntax and as AT&T's spell them.
const SIZES: [(&str, &str); 5] = [("byte", "b"), ("word", "w"), ("dword", "l"), ("qword", "q"), ("xmmword", "")];

/// The instructions that are always the same bytes.
const FIXED: &[(&str, &[u8])] = &[
    ("cld", &[0xfc]),
    ("cpuid", &[0x0f, 0xa2]),
    ("f2xm1", &[0xd9, 0xf0]),
    ("fcos", &[0xd9, 0xff]),
    ("fpatan", &[0xd9, 0xf3]),
    ("fprem", &[0xd9, 0xf8]),
    ("frndint", &[0xd9, 0xfc]),
    ("fscale", &[0xd9, 0xfd]),
    ("fsin", &[0xd9, 0xfe]),
    ("fsincos", &[0xd9, 0xfb]),
    ("fsqrt", &[0xd9, 0xfa]),
    ("fyl2x", &[0xd9, 0xf1]),
    ("hlt", &[0xf4]),
    ("lfence", &[0x0f, 0xae, 0xe8]),
    ("movsb", &[0xa4]),
    ("movsq", &[0x48, 0xa5]),
    ("nop", &[0x90]),
    ("pause", &[0xf3, 0x90]),
    ("popfq", &[0x9d]),
    ("pushfq", &[0x9c]),
    ("rdtsc", &[0x0f, 0x31]),
    ("rdtscp", &[0x0f, 0x01, 0xf9]),
    ("sfence", &[0x0f, 0xae, 0xf8]),
    ("stosb", &[0xaa]),
    ("stosq", &[0x48, 0xab]),
    ("syscall", &[0x0f, 0x05]),
    ("xgetbv", &[0x0f, 0x01, 0xd0]),
];

const PREFIXES: [(&str, u8); 2] = [("lock", 0xf0), ("rep", 0xf3)];

const NARROW: &[Variant] = ANY_SIZE.split_at(2).1;

/// What selection never makes.
static HANDWRITTEN: &[Row] = &[
    row("mov{s} {1}, {0}", 0x8b, NARROW, &[Reg(Int), Memory]),
    row(
        "mov{s} {1}, {0}",
        0xb8,
        &[
            variant(Shape::S8, 0u32.wrapping_sub(8), "b"),
            variant(Shape::S16, WORD_SIZE, "w"),
            variant(Shape::S64, REX_W, "q"),
        ],
        &[InOpcode(Int), FullImm],
    ),
    row("xchg{s} {0}, {1}", 0x87, ANY_SIZE, &[Reg(Int), Direct(Int)]),
    row("xchg{s} {1}, {0}", 0x87, ANY_SIZE, &[Reg(Int), Memory]),
    row("xadd{s} {1}, {0}", X0F + 0xc1, ANY_SIZE, &[Dest(Int), Reg(Int)]),
    row("cmpxchg{s} {1}, {0}", X0F + 0xb1, ANY_SIZE, &[Dest(Int), Reg(Int)]),
    row("adc{s} {1}, {0}", 0x13, ANY_SIZE, &[Reg(Int), Memory]),
    row("sbb{s} {1}, {0}", 0x1b, ANY_SIZE, &[Reg(Int), Memory]),
    row("bsf{s} {1}, {0}", X0F + 0xbc, WIDE, &[Reg(Int), Rm(Int)]),
    row("mulx{s} {2}, {1}, {0}", VEX + PF2 + X0F38 + 0xf6, WIDE, &[Reg(Int), InVex(Int), Rm(Int)]),
    row("rdrand {0}", X0F + 0xc7 + digit(6), WIDE, &[Direct(Int)]),
    row("crc32b {1}, {0}", PF2 + X0F38 + 0xf0, SHAPELESS, &[Reg(IntOf(4)), Rm(IntOf(1))]),
    row("crc32{s} {1}, {0}", PF2 + X0F38 + 0xf1, WIDE, &[Reg(Int), Rm(Int)]),
    row("ldmxcsr {0}", X0F + 0xae + digit(2), SHAPELESS, &[Memory]),
    row("stmxcsr {0}", X0F + 0xae + digit(3), SHAPELESS, &[Memory]),
];

impl Assembler for X86 {
    fn comment(&self) -> &'static str {
        "#"
    }

    fn word_bytes(&self) -> usize {
        2
    }

    fn instruction_align(&self) -> usize {
        1
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, is_intel: bool) -> Option<String> {
        let (register_mark, number_mark) = if is_intel { ("", "") } else { ("%", "$") };
        Some(match (argument, modifier) {
            (Argument::Number(value), None | Some('b' | 'w' | 'k' | 'q')) => format!("{number_mark}{value}"),
            (Argument::Number(value), Some('P')) => value.to_string(),
            (Argument::Memory(base), None | Some('b' | 'w' | 'k' | 'q')) => {
                let name = &MACHINE.register(base).name;
                if is_intel { format!("[{name}]") } else { format!("(%{name})") }
            }
            (Argument::Register(register, bits), _) if is_general(register) => {
                let usual = bits.next_power_of_two().clamp(8, 64).ilog2() as usize - 3;
                let size = modifier.map_or(Some(usual), |letter| "bwkq".find(letter))?;
                format!("{register_mark}{}", NAMES[size][usize::from(number(register))])
            }
            (Argument::Register(register, _), None | Some('x')) => format!("{register_mark}xmm{}", number(register)),
            _ => return None,
        })
    }

    fn assemble(&self, mut line: Line, is_intel: bool, code: &mut CodeBuffer) -> Option<()> {
        if !is_intel && let Some(bytes) = in_tables(line) {
            code.put(&bytes);
            return Some(());
        }
        while let Some(&(_, prefix)) = PREFIXES.iter().find(|(name, _)| *name == line.split().0) {
            code.put(&[prefix]);
            line.rest = line.split().1;
        }
        let (mnemonic, operands) = line.split();
        let fixed = FIXED.iter().find(|(name, _)| *name == line.rest).map(|(_, bytes)| bytes.to_vec());
        code.put(&match fixed.or_else(|| branch(line)) {
            Some(bytes) => bytes,
            None if line.is_done() => Vec::new(),
            // The two syntaxes disagree on the sizes and the order of x87 operands.
            None if is_intel && mnemonic.starts_with('f') => return None,
            None if is_intel => {
                from_intel(operands).and_then(|(operands, size)| with_any_suffix(line, mnemonic, &operands, size))?
            }
            None => with_any_suffix(line, mnemonic, operands, None)?,
        });
        Some(())
    }
}

fn in_tables(line: Line) -> Option<Vec<u8>> {
    // Nothing aligns the stack for a call that the frame does not know of.
    let opcodes = MACHINE.opcodes().filter(|&opcode| table::in_registers(opcode) != table::CALL_INDIRECT);
    let handwritten = HANDWRITTEN.iter().flat_map(|row| [false, true].map(|is_in_memory| Form { row, is_in_memory }));
    opcodes.map(table::form).chain(handwritten).find_map(|form| {
        let ((shape, operands), mut code) = (form.parse(line)?, CodeBuffer::default());
        form.encode(shape, &operands, &mut code);
        Some(code.bytes().to_vec())
    })
}

/// A mnemonic may lack the suffix for its size if only one fits. `size` is that of the operand in memory, if known.
fn with_any_suffix(line: Line, mnemonic: &str, operands: &str, size: Option<&str>) -> Option<Vec<u8>> {
    let suffixes = |size: Option<&str>| {
        ["b", "w", "l", "q"].map(|suffix| size.is_none_or(|size| size == suffix).then_some(suffix))
    };
    let named = |name: String| in_tables(line.with(&format!("{name} {operands}")));
    let candidates: Vec<String> = match mnemonic {
        "movzx" | "movsx" | "movsxd" => {
            let sources = suffixes(size).into_iter().flatten();
            sources.flat_map(|from| ["l", "q"].map(|to| format!("{}{from}{to}", &mnemonic[..4]))).collect()
        }
        _ => suffixes(size).into_iter().flatten().map(|suffix| format!("{mnemonic}{suffix}")).collect(),
    };
    named(mnemonic.to_owned()).or_else(|| {
        let mut fitting = candidates.into_iter().filter_map(named);
        fitting.next().filter(|_| fitting.next().is_none())
    })
}

/// A jump to a label, in the shorter form that reaches.
fn branch(mut line: Line) -> Option<Vec<u8>> {
    let (mnemonic, destination) = line.split();
    let (short, long) = if mnemonic == "jmp" {
        (0xeb, vec![0xe9])
    } else {
        line.rest = mnemonic.strip_prefix('j')?;
        let test = read_test(&mut line).filter(|_| line.is_done())?.0;
        (0x70 + test, vec![0x0f, 0x80 + test])
    };
    line.rest = destination;
    let distance = line.destination().filter(|_| line.is_done())?;
    match i8::try_from(distance.saturating_sub(2)) {
        Ok(skipped) => Some(vec![short, skipped as u8]),
        Err(_) => Some(
            [&long[..], &i32::try_from(distance.saturating_sub(long.len() as i64 + 4)).ok()?.to_le_bytes()].concat(),
        ),
    }
}

/// The same operands in AT&T's syntax, and the suffix for a size that they state.
fn from_intel(operands: &str) -> Option<(String, Option<&'static str>)> {
    let (mut converted, mut size) = (Vec::new(), None);
    for mut operand in operands.rsplit(',').map(str::trim).filter(|operand| !operand.is_empty()) {
        if let Some((stated, rest)) = operand.split_once(" ptr") {
            (size, operand) = (Some(SIZES.iter().find(|(name, _)| *name == stated.trim())?.1), rest.trim());
        }
        converted.push(match operand.strip_prefix('[') {
            Some(inside) => intel_address(inside.strip_suffix(']')?)?,
            None if operand.starts_with(char::is_alphabetic) => format!("%{operand}"),
            None => format!("${operand}"),
        });
    }
    Some((converted.join(", "), size))
}

fn intel_address(sum: &str) -> Option<String> {
    let (mut displacement, mut base, mut index) = (String::from("0"), None, None);
    for term in sum.replace(' ', "").replace('-', "+-").split('+').filter(|term| !term.is_empty()) {
        let is_register = |text: &str| text.starts_with(char::is_alphabetic);
        let repeated = match term.split_once('*') {
            Some((register, scale)) | Some((scale, register)) if is_register(register) => {
                index.replace(format!(",%{register},{scale}"))
            }
            None if is_register(term) && base.is_none() => base.replace(format!("%{term}")),
            None if is_register(term) => index.replace(format!(",%{term}")),
            _ => {
                displacement += &format!("+{term}");
                None
            }
        };
        if repeated.is_some() {
            return None;
        }
    }
    Some(format!("{displacement}({}{})", base.unwrap_or_default(), index.unwrap_or_default()))
}
