//! From Intel's syntax to AT&T's.

use extant_asm::number_after;

use crate::registers::NAMES;

/// The sizes of operands, as Intel's syntax and as AT&T's spell them.
const SIZES: [(&str, &str); 6] =
    [("byte", "b"), ("word", "w"), ("dword", "l"), ("qword", "q"), ("xmmword", "x"), ("ymmword", "y")];

/// The same operands in AT&T's syntax, and the suffix for a size that they state.
pub fn operands(mnemonic: &str, operands: &str) -> Option<(String, Option<&'static str>)> {
    // The two syntaxes disagree on the sizes and the order of x87 operands.
    if mnemonic.starts_with('f') && !mnemonic.ends_with("cw") {
        return None;
    }
    let (mut converted, mut size) = (Vec::new(), None);
    for mut operand in operands.rsplit(',').map(str::trim).filter(|operand| !operand.is_empty()) {
        if is_ambiguous(operand) {
            return None;
        }
        let sized = operand.split_once(" ptr").filter(|(_, rest)| rest.starts_with([' ', '[']));
        if let Some((stated, rest)) = sized {
            (size, operand) = (Some(SIZES.iter().find(|(name, _)| *name == stated.trim())?.1), rest.trim());
        }
        let (segment, operand) = operand.strip_prefix("fs:").map_or(("", operand), |rest| ("%fs:", rest));
        let indirection = if matches!(mnemonic, "call" | "jmp") { "*" } else { "" };
        converted.push(match operand.split_once('[') {
            Some((before, inside)) => {
                format!("{indirection}{segment}{}", address(&format!("{before}+{}", inside.strip_suffix(']')?))?)
            }
            None if sized.is_some() || !segment.is_empty() => format!("{indirection}{segment}{operand}"),
            None if is_register(operand) => format!("{indirection}%{operand}"),
            None => format!("${operand}"),
        });
    }
    Some((converted.join(", "), size))
}

/// In this syntax, GNU `as` and `llvm-mc` rank the operators on bits differently among the others.
fn is_ambiguous(operand: &str) -> bool {
    let operators = || operand.chars().filter(|&letter| "+-*/&|^<>".contains(letter));
    operators().find(|&first| "&|^<>".contains(first)).is_some_and(|first| operators().any(|other| other != first))
}

fn is_register(name: &str) -> bool {
    matches!(name, "rip" | "ah" | "bh" | "ch" | "dh")
        || NAMES.as_flattened().contains(&name)
        || ["xmm", "ymm"].iter().any(|prefix| number_after(prefix, name).is_some())
}

fn address(sum: &str) -> Option<String> {
    let (mut displacement, mut base, mut index) = (String::new(), None, None);
    for term in sum.replace(' ', "").replace('-', "+-").split('+').filter(|term| !term.is_empty()) {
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
