//! The prefixes, the instructions without operands, and the other ways to write what the tables have.

/// The instructions that are always the same bytes.
pub const FIXED: &[(&str, &[u8])] = &[
    ("cbtw", &[0x66, 0x98]),
    ("cbw", &[0x66, 0x98]),
    ("cdq", &[0x99]),
    ("cdqe", &[0x48, 0x98]),
    ("clc", &[0xf8]),
    ("cld", &[0xfc]),
    ("cltq", &[0x48, 0x98]),
    ("cmc", &[0xf5]),
    ("cmpsb", &[0xa6]),
    ("cmpsl", &[0xa7]),
    ("cmpsq", &[0x48, 0xa7]),
    ("cmpsw", &[0x66, 0xa7]),
    ("cpuid", &[0x0f, 0xa2]),
    ("cqo", &[0x48, 0x99]),
    ("cwd", &[0x66, 0x99]),
    ("cwde", &[0x98]),
    ("cwtd", &[0x66, 0x99]),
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
    ("fprem1", &[0xd9, 0xf5]),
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
    ("int $3", &[0xcc]),
    ("lahf", &[0x9f]),
    ("leave", &[0xc9]),
    ("leaveq", &[0xc9]),
    ("lodsb", &[0xac]),
    ("lodsd", &[0xad]),
    ("lodsl", &[0xad]),
    ("lodsq", &[0x48, 0xad]),
    ("lodsw", &[0x66, 0xad]),
    ("movsb", &[0xa4]),
    ("movsd", &[0xa5]),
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
    ("scasl", &[0xaf]),
    ("scasq", &[0x48, 0xaf]),
    ("scasw", &[0x66, 0xaf]),
    ("stc", &[0xf9]),
    ("std", &[0xfd]),
    ("stosb", &[0xaa]),
    ("stosd", &[0xab]),
    ("stosl", &[0xab]),
    ("stosq", &[0x48, 0xab]),
    ("stosw", &[0x66, 0xab]),
    ("syscall", &[0x0f, 0x05]),
    ("ud2a", &[0x0f, 0x0b]),
    ("vzeroall", &[0xc5, 0xfc, 0x77]),
    ("wait", &[0x9b]),
    ("xgetbv", &[0x0f, 0x01, 0xd0]),
];

pub const PREFIXES: &[(&str, u8)] = &[
    ("lock", 0xf0),
    ("rep", 0xf3),
    ("repe", 0xf3),
    ("repz", 0xf3),
    ("repne", 0xf2),
    ("repnz", 0xf2),
    ("cs", 0x2e),
    ("ds", 0x3e),
    ("notrack", 0x3e),
    ("data16", 0x66),
    ("addr32", 0x67),
    ("rex64", 0x48),
];

/// The segments that an address may name, other than that of the thread.
pub const SEGMENTS: [(&str, u8); 2] = [("%cs:", 0x2e), ("%gs:", 0x65)];

/// The second bytes of the first four registers. Without a REX prefix, they have the numbers of these others.
pub const HIGH_BYTES: [(&str, &str); 4] = [("%ah", "%spl"), ("%ch", "%bpl"), ("%dh", "%sil"), ("%bh", "%dil")];

/// The name of a string instruction that spells out the operands that it always has.
pub fn bare_string_instruction(mnemonic: &str, operands: &str, size: Option<&str>) -> Option<String> {
    let (stem, suffix) = mnemonic.split_at_checked(4)?;
    let operands =
        ["%es:", "%ds:", " ", "+"].into_iter().fold(operands.to_owned(), |text, mark| text.replace(mark, ""));
    let fits = |&(own, accumulator): &(&str, &str)| {
        let expected = match stem {
            "movs" => "(%rsi),(%rdi)".to_owned(),
            "cmps" => "(%rdi),(%rsi)".to_owned(),
            "stos" => format!("{accumulator},(%rdi)"),
            "lods" => format!("(%rsi),{accumulator}"),
            "scas" => format!("(%rdi),{accumulator}"),
            _ => return false,
        };
        operands == expected && (suffix.is_empty() || suffix == own) && size.is_none_or(|size| size == own)
    };
    let mut sizes = [("b", "%al"), ("w", "%ax"), ("l", "%eax"), ("q", "%rax")].into_iter().filter(fits);
    sizes.next().filter(|_| sizes.next().is_none()).map(|(suffix, _)| format!("{stem}{suffix}"))
}

/// The usual spelling of an instruction that may be written in a shorter way.
pub fn respell(mnemonic: &str, operands: String) -> (String, String) {
    let count = operands.split('(').next().map_or(0, |start| start.matches(',').count()) + 1;
    let operands = match mnemonic.trim_end_matches(['w', 'q']) {
        "imul" | "imull" if count == 2 && operands.starts_with('$') => {
            format!("{operands}, {}", operands.rsplit(',').next().unwrap_or_default())
        }
        "shld" | "shldl" | "shrd" | "shrdl" if count == 2 => format!("%cl, {operands}"),
        _ => operands,
    };
    respell_comparison(mnemonic, &operands).unwrap_or_else(|| respell_shift(mnemonic, operands))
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
