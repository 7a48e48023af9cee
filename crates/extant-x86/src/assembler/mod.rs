//! Inline assembly: operands as text, and the instructions that the compiler never selects.

mod handwritten;
mod intel;
mod spellings;

use extant_asm::{Argument, Assembler, CodeBuffer, Dialect, Encoding, Line, Mode, Parsed, Setting, number_after};
use extant_mir::{Opcode, Operand, PhysReg, Shape, Units};

use self::spellings::{FIXED, HIGH_BYTES, PREFIXES, SEGMENTS};
use crate::address::{Address, Reference};
use crate::form::{Form, read_test};
use crate::registers::{NAMES, RBP, is_general, is_wide, number, ymm};
use crate::relocations::BRANCH;
use crate::{MACHINE, X86, table};

impl Assembler for X86 {
    fn dialect(&self) -> Dialect {
        Dialect { comment: "#", word_bytes: 2, aligns_by_power: false, instruction_align: 1, jump: "jmp" }
    }

    fn setting(&self, directive: &str, arguments: &str) -> Option<Setting> {
        match (directive, arguments) {
            (".intel_syntax", "" | "noprefix") => Some(Setting::Intel(true)),
            (".att_syntax", "" | "prefix") => Some(Setting::Intel(false)),
            (".code64", "") => Some(Setting::Inert),
            _ => None,
        }
    }

    fn spell(&self, argument: Argument, modifier: Option<char>, is_intel: bool) -> Option<String> {
        let (register_mark, number_mark) = if is_intel { ("", "") } else { ("%", "$") };
        Some(match (argument, modifier) {
            (Argument::Number(value), None | Some('b' | 'w' | 'k' | 'q')) => format!("{number_mark}{value}"),
            (Argument::Number(value), Some('P')) => value.to_string(),
            (Argument::Address(address), Some('P')) => address.to_owned(),
            (Argument::Address(address), Some('a')) if is_intel => format!("[rip + {address}]"),
            (Argument::Address(address), Some('a')) => format!("{address}(%rip)"),
            (Argument::Address(address), None) => format!("{number_mark}{address}"),
            (Argument::Memory(base), None | Some('b' | 'w' | 'k' | 'q')) => {
                let name = &MACHINE.register(base).name;
                if is_intel { format!("[{name}]") } else { format!("(%{name})") }
            }
            (Argument::Register(register, _), Some('h')) if is_general(register) => {
                format!("{register_mark}{}", &HIGH_BYTES.get(usize::from(number(register)))?.0[1..])
            }
            (Argument::Register(register, bits), _) if is_general(register) => {
                let usual = bits.next_power_of_two().clamp(8, 64).ilog2() as usize - 3;
                let size = modifier.map_or(Some(usual), |letter| "bwkq".find(letter))?;
                format!("{register_mark}{}", NAMES[size][usize::from(number(register))])
            }
            (Argument::Register(register, _), None | Some('x' | 't')) => {
                let is_ymm = modifier.map_or(is_wide(register), |letter| letter == 't');
                format!("{register_mark}{}mm{}", if is_ymm { 'y' } else { 'x' }, number(register))
            }
            _ => return None,
        })
    }

    fn assemble(&self, mut line: Line, mode: Mode, code: &mut CodeBuffer) -> Option<()> {
        if fixed(line.rest, code).is_some() {
            return Some(());
        }
        // Some rows have their prefix in them.
        if !mode.is_intel
            && let Some(found) = in_tables(line)
        {
            return encode(found, code);
        }
        while let Some(&(_, prefix)) = PREFIXES.iter().find(|(name, _)| *name == line.split().0) {
            code.put(&[prefix]);
            line.rest = line.split().1;
        }
        if line.is_done() || fixed(line.rest, code).is_some() {
            return Some(());
        }
        let (mnemonic, operands) = line.split();
        let (mut operands, size) =
            if mode.is_intel { intel::operands(mnemonic, operands)? } else { (operands.into(), None) };
        if let Some(bare) = spellings::bare_string_instruction(mnemonic, &operands, size) {
            return fixed(&bare, code);
        }
        if let Some(&(name, prefix)) = SEGMENTS.iter().find(|(name, _)| operands.contains(name)) {
            code.put(&[prefix]);
            operands = operands.replacen(name, "", 1);
        }
        let (mnemonic, operands) = spellings::respell(mnemonic, operands);
        if HIGH_BYTES.iter().any(|(high, _)| operands.contains(high)) {
            return with_high_byte(line, &mnemonic, operands, size, code);
        }
        branch(&mnemonic, line.with(&operands), code)
            .or_else(|| encode(with_any_suffix(line, &mnemonic, &operands, size)?, code))
    }

    fn dwarf_register(&self, line: &mut Line) -> Option<u16> {
        line.eat("%");
        match line.word() {
            "rip" => Some(self.object_machine().frames.return_address),
            name => Some(MACHINE.register(PhysReg(NAMES[3].iter().position(|&known| known == name)? as u16)).dwarf),
        }
    }

    fn other_clobber(&self, name: &str) -> Option<Units> {
        let vector = ["xmm", "ymm", "zmm"].into_iter().find_map(|prefix| number_after(prefix, name));
        match (name, vector) {
            ("rbp" | "ebp" | "bp", _) => Some(MACHINE.register(RBP).units),
            ("rsp" | "esp" | "sp" | "fpcw" | "mxcsr", _) | (_, Some(16..)) => Some(0),
            (_, Some(number)) => Some(MACHINE.register(ymm(number)).units),
            _ => ["k", "mm", "tmm"].into_iter().find_map(|prefix| number_after(prefix, name)).map(|_| 0),
        }
    }

    fn read_out(&self, name: &str, operand: usize) -> Option<String> {
        let (test, byte, whole) = (name.strip_prefix("@cc")?, format!("${{{operand}:b}}"), format!("${{{operand}:k}}"));
        Some(format!("set{test} {byte}\n$(movzbl {byte}, {whole}$|movzx {whole}, {byte}$)"))
    }

    fn set_number(&self, operand: usize, number: usize) -> String {
        format!("$(movl $${number}, ${{{operand}:k}}$|mov ${{{operand}:k}}, {number}$)")
    }
}

fn fixed(text: &str, code: &mut CodeBuffer) -> Option<()> {
    FIXED.iter().find(|(name, _)| name.split(' ').eq(text.split_whitespace())).map(|(_, bytes)| code.put(bytes))
}

/// An instruction with `ah` or its like, which is that with `spl` or its like, less an empty REX prefix.
fn with_high_byte(
    line: Line,
    mnemonic: &str,
    operands: String,
    size: Option<&str>,
    code: &mut CodeBuffer,
) -> Option<()> {
    const EMPTY_REX: u8 = 0x40;
    HIGH_BYTES.iter().all(|(_, low)| !operands.contains(low)).then_some(())?;
    let operands = HIGH_BYTES.into_iter().fold(operands, |text, (high, low)| text.replace(high, low));
    let (found, mut own) = (with_any_suffix(line, mnemonic, &operands, size)?, CodeBuffer::default());
    found.2.iter().all(|operand| !matches!(operand, Operand::Symbol(..))).then_some(())?;
    encode(found, &mut own)?;
    let rex = own.bytes.iter().position(|&byte| byte & 0xf0 == EMPTY_REX)?;
    (own.bytes.remove(rex) == EMPTY_REX).then(|| code.put(&own.bytes))
}

/// An instruction's form, shape and operands.
type Found = (Form, Shape, Parsed);

fn in_tables(line: Line) -> Option<Found> {
    let is_of_avx = line.rest.starts_with('v');
    let opcodes = MACHINE.opcodes().filter(|&opcode| is_of_avx || opcode == table::as_written(opcode));
    let handwritten =
        handwritten::rows(is_of_avx).flat_map(|row| [false, true].map(|is_in_memory| Form { row, is_in_memory }));
    let mut forms = opcodes.map(table::form).chain(handwritten).filter(|form| form.exists());
    forms.find_map(|form| form.parse(line).map(|(shape, operands)| (form, shape, operands)))
}

fn encode((form, shape, operands): Found, code: &mut CodeBuffer) -> Option<()> {
    // A linker rewrites the instructions that refer to the GOT, and knows only some.
    let address =
        operands.last_chunk::<{ Address::OPERANDS }>().filter(|address| matches!(address[2], Operand::Symbol(..)));
    let is_one_of = |opcodes: &[Opcode]| opcodes.iter().any(|&opcode| std::ptr::eq(table::form(opcode).row, form.row));
    let is_known = match address.map(|address| Address::read(address).reference) {
        Some(Reference::Got) if is_one_of(&[table::CALL_INDIRECT, table::JMP_INDIRECT]) => true,
        Some(Reference::Got) => shape == Shape::S64 && is_one_of(&[table::LOAD]),
        Some(Reference::GotThreadOffset) => shape == Shape::S64 && is_one_of(&[table::LOAD, table::ADD_FROM]),
        _ => true,
    };
    is_known.then(|| form.encode(shape, &operands, code))
}

/// A mnemonic may lack the suffix for its size if only one fits. `size` is that of the operand in memory, if known.
fn with_any_suffix(line: Line, mnemonic: &str, operands: &str, size: Option<&str>) -> Option<Found> {
    let suffixes = ["b", "w", "l", "q", "x", "y"].into_iter().filter(|&suffix| size.is_none_or(|size| size == suffix));
    let named = |name: String| in_tables(line.with(&format!("{name} {operands}")));
    let candidates: Vec<String> = match mnemonic {
        "movzx" | "movsx" | "movsxd" => {
            suffixes.flat_map(|from| ["w", "l", "q"].map(|to| format!("{}{from}{to}", &mnemonic[..4]))).collect()
        }
        // The x87's suffixes mean other sizes, and `fildl` is not short for `fildll`.
        _ if mnemonic.starts_with('f') => Vec::new(),
        _ => suffixes.map(|suffix| format!("{mnemonic}{suffix}")).collect(),
    };
    named(mnemonic.to_owned()).or_else(|| {
        let mut fitting = candidates.into_iter().filter_map(named);
        fitting.next().filter(|_| fitting.next().is_none())
    })
}

/// A direct jump or call, in the shorter form that reaches.
fn branch(mnemonic: &str, mut operand: Line, code: &mut CodeBuffer) -> Option<()> {
    let (short, long) = match mnemonic {
        "jmp" => (Some(0xeb), vec![0xe9]),
        "call" | "callq" => (None, vec![0xe8]),
        _ => {
            let test = operand.whole(mnemonic.strip_prefix('j')?, read_test)?.0;
            (Some(0x70 + test), vec![0x0f, 0x80 + test])
        }
    };
    // Intel's syntax has given it the mark of an immediate.
    operand.eat("$");
    let destination = operand.destination()?;
    operand.eat("@plt");
    match (Some(destination).filter(|_| operand.is_done())?, short) {
        (Operand::Imm(distance), Some(short)) if let Ok(skipped) = i8::try_from(distance.saturating_sub(2)) => {
            code.put(&[short, skipped as u8]);
        }
        (Operand::Imm(distance), _) => {
            let skipped = i32::try_from(distance.saturating_sub(long.len() as i64 + 4)).ok()?;
            code.put(&long);
            code.put_u32(skipped as u32);
        }
        (symbol, _) => {
            code.put(&long);
            code.fixup_plus(&BRANCH, symbol, -4);
            code.put_u32(0);
        }
    }
    Some(())
}
