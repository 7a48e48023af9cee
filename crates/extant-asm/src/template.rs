//! The two steps from the IR's template to assembly text.
//!
//! [`bind`] replaces each reference to an operand by `${KIND NUMBER BITS MODIFIER}`, which needs the IR no more. The
//! kind is `r`, `p` or `m`, with the index of a MIR operand; `i` with an immediate; or `a` with an offset from an
//! address, whose index stands for the bits. `fill` spells those out.

use extant_mir::Operand;

use super::{Argument, Assembler};

const INTEL: &str = ".intel_syntax\n";
/// With an index after it, this stands for an operand's symbol, which has no name in MIR.
const PLACEHOLDER: &str = ".Lextant.operand.";

/// What the template may refer to by one number. Indices count a MIR instruction's results, and then its inputs.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// An index, and the width of the value.
    Register(usize, u32),
    /// The index of the first of two registers.
    Pair(usize),
    /// The index of an address.
    Memory(usize),
    /// An immediate.
    Number(i64),
    /// Which of the statement's symbols it is, and the offset from that.
    Address(usize, i64),
    /// One of the statement's own labels.
    Label(usize),
    /// Something that can be an operand, but that the assembler cannot name.
    Unnameable(&'static str),
}

/// `unique` differs from that of every other statement in the module.
pub fn bind(template: &str, bindings: &[Binding], is_intel: bool, unique: &str) -> Result<String, String> {
    let mut bound = String::from(if is_intel { INTEL } else { "" });
    // Within `$(AT&T$|Intel$)`, which alternative this is.
    let (mut alternative, mut rest) = (None, template);
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            [b'$', b'{', ..] => rest.find('}').ok_or("an unclosed `${`")? + 1,
            [b'$', b'$' | b'(' | b'|' | b')', ..] => 2,
            [b'$', digits @ ..] => 1 + digits.iter().take_while(|digit| digit.is_ascii_digit()).count(),
            _ => rest.find('$').unwrap_or(rest.len()),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        match piece {
            "$(" => alternative = Some(0),
            "$|" if alternative.is_some() => alternative = alternative.map(|number| number + 1),
            "$|" => bound.push('|'),
            "$)" => alternative = None,
            _ if alternative.is_some_and(|number| number != usize::from(is_intel)) => {}
            "$$" if is_intel => {}
            "${:uid}" => bound += unique,
            "${:private}" => bound += ".L",
            _ if piece == "$$" || !piece.starts_with('$') => bound += piece,
            _ => bind_operand(piece, bindings, unique, &mut bound)?,
        }
    }
    Ok(bound)
}

fn bind_operand(reference: &str, bindings: &[Binding], unique: &str, bound: &mut String) -> Result<(), String> {
    let inside = reference.trim_matches(['$', '{', '}']);
    let (number, modifier) = inside.split_once(':').unwrap_or((inside, ""));
    let binding = number.parse().ok().filter(|_| modifier.len() < 2).and_then(|number: usize| bindings.get(number));
    let (kind, number, bits) = match *binding.ok_or_else(|| format!("the reference `{reference}`"))? {
        Binding::Register(index, bits) => ('r', index as i64, bits),
        Binding::Pair(index) => ('p', index as i64, 0),
        Binding::Memory(index) => ('m', index as i64, 0),
        Binding::Number(value) => ('i', value, 0),
        Binding::Address(index, offset) => ('a', offset, index as u32),
        Binding::Label(index) => {
            *bound += &format!(".Lgoto{unique}_{index}");
            return Ok(());
        }
        Binding::Unnameable(what) => return Err(what.into()),
    };
    *bound += &format!("${{{kind} {number} {bits} {modifier}}}");
    Ok(())
}

/// Spells out a template that has been bound.
pub(super) fn fill(mut template: &str, operands: &[Operand], assembler: &dyn Assembler) -> Result<String, String> {
    let is_intel = template.starts_with(INTEL);
    let mut text = String::new();
    while let Some((literal, rest)) = template.split_once('$') {
        text += literal;
        if let Some(rest) = rest.strip_prefix('$') {
            text.push('$');
            template = rest;
            continue;
        }
        let (reference, rest) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or_default();
        let mut address = String::new();
        let (argument, modifier) =
            argument(reference, operands, &mut address).ok_or("an operand of the assembly has no place")?;
        let spelled = match (argument, modifier) {
            (Argument::Number(value), Some('c')) => Some(value.to_string()),
            (Argument::Number(value), Some('n')) => Some(value.wrapping_neg().to_string()),
            (Argument::Address(address), Some('c')) => Some(address.to_owned()),
            (Argument::Register(register, _), Some('a')) => assembler.spell(Argument::Memory(register), None, is_intel),
            _ => assembler.spell(argument, modifier, is_intel),
        };
        text += &spelled.ok_or_else(|| match modifier {
            Some(letter) => format!("the modifier `{letter}` on this operand of assembly is not supported"),
            None => "this kind of operand of assembly is not supported".to_owned(),
        })?;
        template = rest;
    }
    Ok(text + template)
}

fn argument<'a>(
    reference: &str,
    operands: &[Operand],
    address: &'a mut String,
) -> Option<(Argument<'a>, Option<char>)> {
    let mut words = reference.splitn(4, ' ');
    let (kind, number, bits) = (words.next()?, words.next()?.parse::<i64>().ok()?, words.next()?.parse().ok()?);
    let register = |step: usize| match operands.get(usize::try_from(number).ok()? + step) {
        Some(&Operand::Phys(register)) => Some(register),
        _ => None,
    };
    let argument = match kind {
        "r" => Argument::Register(register(0)?, bits),
        "p" => Argument::Pair(register(0)?, register(1)?),
        "m" => Argument::Memory(register(0)?),
        "a" => {
            *address =
                format!("{PLACEHOLDER}{bits}{}", if number == 0 { String::new() } else { format!("{number:+}") });
            Argument::Address(address)
        }
        _ => Argument::Number(number),
    };
    Some((argument, words.next()?.chars().next()))
}

pub(super) fn placeholder_index(name: &str) -> Option<usize> {
    name.strip_prefix(PLACEHOLDER)?.parse().ok()
}

/// `text`, with each placeholder for which there is one of `names` replaced by that.
pub fn replace_placeholders(text: &str, names: &[String]) -> String {
    let mut pieces = text.split(PLACEHOLDER);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| {
        let (digits, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        match digits.parse().ok().and_then(|index: usize| names.get(index)) {
            Some(name) => all + name + rest,
            None => all + PLACEHOLDER + piece,
        }
    })
}
