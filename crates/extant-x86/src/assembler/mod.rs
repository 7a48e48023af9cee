//! Inline assembly: operands as text, and the instructions that the compiler never selects.

mod handwritten;
mod intel;

use extant_asm::{Argument, Assembler, CodeBuffer, Dialect, Encoding, Line, Mode, Parsed, Setting, number_after};
use extant_mir::{Opcode, Operand, PhysReg, Shape, Units};

use crate::address::{Address, Reference};
use crate::form::{Form, read_test};
use crate::registers::{NAMES, RBP, is_general, is_wide, number, ymm};
use crate::relocations::BRANCH;
use crate::{MACHINE, X86, table};

/// The instructions that are always the same bytes.
const FIXED: &[(&str, &[u8])] = &[
    ("cdq", &[0x99]),
    ("cdqe", &[0x48, 0x98]),
    ("clc", &[0xf8]),
    ("cld", &[0xfc]),
    ("cltq", &[0x48, 0x98]),
    ("cmc", &[0xf5]),
    ("cmpsb", &[0xa6]),
    ("cpuid", &[0x0f, 0xa2]),
    ("cqo", &[0x48, 0x99]),
    ("cwtl", &[0x98]),
    ("emms", &[0x0f, 0x77]),
    ("f2xm1", &[0xd9, 0xf0]),
    ("fabs", &[0xd9, 0xe1]),
    ("fchs", &[0xd9, 0xe0]),
    ("fcos", &[0xd9, 0xff]),
    ("fld1", &[0xd9, 0xe8]),
    ("fldz", &[0xd9, 0xee]),
    ("fnclex", &[0xdb, 0xe2]),
    ("fninit", &[0xdb, 0xe3]),
    ("fnstsw %ax", &[0xdf, 0xe0]),
    ("fpatan", &[0xd9, 0xf3]),
    ("fprem", &[0xd9, 0xf8]),
    ("frndint", &[0xd9, 0xfc]),
    ("fscale", &[0xd9, 0xfd]),
    ("fsin", &[0xd9, 0xfe]),
    ("fsincos", &[0xd9, 0xfb]),
    ("fsqrt", &[0xd9, 0xfa]),
    ("fwait", &[0x9b]),
    ("fxam", &[0xd9, 0xe5]),
    ("fxch", &[0xd9, 0xc9]),
    ("fyl2x", &[0xd9, 0xf1]),
    ("hlt", &[0xf4]),
    ("int $0x80", &[0xcd, 0x80]),
    ("int $3", &[0xcc]),
    ("lahf", &[0x9f]),
    ("leave", &[0xc9]),
    ("leaveq", &[0xc9]),
    ("lodsb", &[0xac]),
    ("movsb", &[0xa4]),
    ("movsl", &[0xa5]),
    ("movsq", &[0x48, 0xa5]),
    ("movsw", &[0x66, 0xa5]),
    ("nop", &[0x90]),
    ("popf", &[0x9d]),
    ("popfq", &[0x9d]),
    ("pushf", &[0x9c]),
    ("pushfq", &[0x9c]),
    ("rdpmc", &[0x0f, 0x33]),
    ("rdtsc", &[0x0f, 0x31]),
    ("rdtscp", &[0x0f, 0x01, 0xf9]),
    ("sahf", &[0x9e]),
    ("scasb", &[0xae]),
    ("stc", &[0xf9]),
    ("std", &[0xfd]),
    ("stosb", &[0xaa]),
    ("stosl", &[0xab]),
    ("stosq", &[0x48, 0xab]),
    ("stosw", &[0x66, 0xab]),
    ("syscall", &[0x0f, 0x05]),
    ("vzeroall", &[0xc5, 0xfc, 0x77]),
    ("xgetbv", &[0x0f, 0x01, 0xd0]),
];

const PREFIXES: &[(&str, u8)] =
    &[("lock", 0xf0), ("rep", 0xf3), ("repe", 0xf3), ("repz", 0xf3), ("repne", 0xf2), ("repnz", 0xf2)];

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
        // Some rows have their prefix in them.
        if let Some(found) = in_tables(line).filter(|_| !mode.is_intel) {
            return encode(found, code);
        }
        while let Some(&(_, prefix)) = PREFIXES.iter().find(|(name, _)| *name == line.split().0) {
            code.put(&[prefix]);
            line.rest = line.split().1;
        }
        if let Some((_, bytes)) = FIXED.iter().find(|(name, _)| name.split(' ').eq(line.rest.split_whitespace())) {
            code.put(bytes);
            return Some(());
        }
        if line.is_done() {
            return Some(());
        }
        let (mnemonic, operands) = line.split();
        let (operands, size) =
            if mode.is_intel { intel::operands(mnemonic, operands)? } else { (operands.into(), None) };
        let (mnemonic, operands) =
            respell_comparison(mnemonic, &operands).unwrap_or_else(|| respell_shift(mnemonic, operands));
        let mnemonic = mnemonic.as_str();
        branch(mnemonic, line.with(&operands), code)
            .or_else(|| encode(with_any_suffix(line, mnemonic, &operands, size)?, code))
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

/// `sal` is `shl`, and the amount of a shift or a rotation may be left out if it is 1.
fn respell_shift(mnemonic: &str, operands: String) -> (String, String) {
    let mnemonic = mnemonic.strip_prefix("sal").map_or(mnemonic.to_owned(), |suffix| format!("shl{suffix}"));
    let is_shift = matches!(
        mnemonic.split_at_checked(3),
        Some(("shl" | "shr" | "sar" | "rol" | "ror" | "rcl" | "rcr", "" | "b" | "w" | "l" | "q"))
    );
    let lacks_amount = is_shift && !operands.split('(').next().is_some_and(|start| start.contains(','));
    (mnemonic, if lacks_amount { format!("$1, {operands}") } else { operands })
}

/// A comparison of floats may have its predicate in its name.
fn respell_comparison(mnemonic: &str, operands: &str) -> Option<(String, String)> {
    const PREDICATES: &str = "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true \
        eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us";
    let (prefix, rest) = mnemonic.split_once("cmp").filter(|(prefix, _)| matches!(*prefix, "" | "v"))?;
    let (predicate, shape) = rest.split_at_checked(rest.len().checked_sub(2)?)?;
    let number = PREDICATES.split(' ').take(if prefix == "v" { 32 } else { 8 }).position(|name| name == predicate)?;
    Some((format!("{prefix}cmp{shape}"), format!("${number}, {operands}")))
}

/// A mnemonic may lack the suffix for its size if only one fits. `size` is that of the operand in memory, if known.
fn with_any_suffix(line: Line, mnemonic: &str, operands: &str, size: Option<&str>) -> Option<Found> {
    let suffixes = ["b", "w", "l", "q", "x", "y"].into_iter().filter(|&suffix| size.is_none_or(|size| size == suffix));
    let named = |name: String| in_tables(line.with(&format!("{name} {operands}")));
    let candidates: Vec<String> = match mnemonic {
        "movzx" | "movsx" | "movsxd" => {
            suffixes.flat_map(|from| ["l", "q"].map(|to| format!("{}{from}{to}", &mnemonic[..4]))).collect()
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
