//! From assembly text to bytes: comments, statements, local labels and data.

use rustc_hash::FxHashMap;

use super::line::is_in_word;
use super::{Assembler, Line};
use crate::emit::CodeBuffer;

/// Lengthening one branch can push others out of reach, but not for ever.
const MOST_ROUNDS: usize = 32;
const LARGEST_GAP: i64 = 1 << 20;

/// One statement, without comments.
#[derive(Debug)]
pub(crate) enum Statement {
    Label(String),
    Directive { name: String, arguments: String },
    Instruction { text: String, is_intel: bool },
}

/// Takes `text` apart.
pub(crate) fn split(text: &str, assembler: &dyn Assembler) -> Vec<Statement> {
    let (mut statements, mut is_intel) = (Vec::new(), false);
    for piece in pieces(text, assembler.comment()) {
        let mut rest = piece.trim();
        while let Some((label, after)) = rest.split_once(':').filter(|(label, _)| is_name(label.trim_end())) {
            statements.push(Statement::Label(label.trim_end().to_owned()));
            rest = after.trim_start();
        }
        let (name, arguments) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
        match (name, arguments.trim()) {
            ("", "") => {}
            (".intel_syntax", "" | "noprefix") => is_intel = true,
            (".att_syntax", "" | "prefix") => is_intel = false,
            (_, arguments) if name.starts_with('.') => {
                statements.push(Statement::Directive { name: name.to_lowercase(), arguments: arguments.to_owned() });
            }
            _ => statements.push(Statement::Instruction { text: rest.to_owned(), is_intel }),
        }
    }
    statements
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_in_word)
}

/// What lies between line breaks and semicolons.
fn pieces(mut rest: &str, comment: &str) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        // On Arm, the mark of a version is also that of a comment.
        let is_comment = rest.starts_with(comment) && !(letter == '@' && piece.trim_start().starts_with(".symver"));
        if rest.starts_with("/*") {
            length = rest.find("*/").map_or(rest.len(), |end| end + 2);
            piece.push(' ');
        } else if is_comment || rest.starts_with("//") || (letter == '#' && piece.trim().is_empty()) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if matches!(letter, '\n' | ';') {
            pieces.push(std::mem::take(&mut piece));
        } else {
            if letter == '"' {
                length = string(rest).map_or(1, |(_, after)| rest.len() - after.len());
            }
            piece += &rest[..length];
        }
        rest = &rest[length..];
    }
    pieces.push(piece);
    pieces
}

/// The bytes of the string that `text` starts with, and what follows it.
pub(crate) fn string(text: &str) -> Option<(Vec<u8>, &str)> {
    let (mut bytes, mut rest) = (Vec::new(), text.strip_prefix('"')?.as_bytes());
    loop {
        match *rest.split_off_first()? {
            b'"' => return Some((bytes, &text[text.len() - rest.len()..])),
            b'\\' if rest.first().is_some_and(|digit| matches!(digit, b'0'..=b'7')) => {
                let length = rest.iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                bytes.push(rest.split_off(..length)?.iter().fold(0, |value: u8, digit| value << 3 | (digit - b'0')));
            }
            b'\\' => bytes.push(match *rest.split_off_first()? {
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                same @ (b'\\' | b'"') => same,
                _ => return None,
            }),
            byte => bytes.push(byte),
        }
    }
}

/// The statements as text for another assembler.
pub(crate) fn listing(statements: &[Statement]) -> String {
    let line = |statement: &Statement| match statement {
        Statement::Label(name) => format!("{name}:\n"),
        Statement::Directive { name, arguments } => format!("\t{name}\t{arguments}\n"),
        Statement::Instruction { text, is_intel: false } => format!("\t{text}\n"),
        Statement::Instruction { text, is_intel: true } => {
            format!("\t.intel_syntax noprefix\n\t{text}\n\t.att_syntax\n")
        }
    };
    statements.iter().map(line).collect()
}

/// For each label, in lower case, the statements that define it. Only a number may have several.
struct Labels(FxHashMap<String, Vec<usize>>);

impl Labels {
    fn new(statements: &[Statement]) -> Result<Labels, String> {
        let mut labels = Labels(FxHashMap::default());
        for (index, statement) in statements.iter().enumerate() {
            let Statement::Label(name) = statement else { continue };
            let places = labels.0.entry(name.to_lowercase()).or_default();
            if !places.is_empty() && name.parse::<u32>().is_err() {
                return Err(format!("the label `{name}` is defined twice"));
            }
            places.push(index);
        }
        Ok(labels)
    }

    /// The statement that `name` means in the statement `from`.
    fn find(&self, name: &str, from: usize) -> Option<usize> {
        if !name.starts_with(|first: char| first.is_ascii_digit()) {
            return Some(self.0.get(name)?[0]);
        }
        let places = self.0.get(name.strip_suffix(['b', 'f'])?)?;
        let (before, after) = places.split_at(places.partition_point(|&place| place < from));
        if name.ends_with('b') { before.last().copied() } else { after.first().copied() }
    }
}

/// Assembles with the offsets of the round before, from all zeros, until they stay the same.
pub(crate) fn assemble(statements: &[Statement], assembler: &dyn Assembler) -> Result<Vec<u8>, String> {
    let labels = Labels::new(statements)?;
    let mut offsets = vec![0; statements.len()];
    for _ in 0..MOST_ROUNDS {
        let (mut code, mut new_offsets) = (CodeBuffer::default(), Vec::new());
        for (index, statement) in statements.iter().enumerate() {
            new_offsets.push(i64::from(code.offset()));
            let distance_to = |name: &str| labels.find(name, index).map(|label| offsets[label] - offsets[index]);
            match statement {
                Statement::Label(_) => {}
                Statement::Directive { name, arguments } => put_data(name, arguments, assembler, &mut code)
                    .ok_or_else(|| {
                        format!(
                            "the directive `{}` is not supported",
                            [name.as_str(), " ", arguments.as_str()].concat().trim()
                        )
                    })?,
                Statement::Instruction { text, .. }
                    if !code.bytes().len().is_multiple_of(assembler.instruction_align()) =>
                {
                    return Err(format!("the instruction `{text}` is misaligned"));
                }
                Statement::Instruction { text, is_intel } => assembler
                    .assemble(Line { rest: &text.to_lowercase(), distance_to: &distance_to }, *is_intel, &mut code)
                    .ok_or_else(|| {
                        format!(
                            "the instruction `{}` is unknown, or not supported with these operands",
                            text.replace('\t', " ")
                        )
                    })?,
            }
        }
        if labels.0.is_empty() || new_offsets == offsets {
            return Ok(code.bytes().to_vec());
        }
        offsets = new_offsets;
    }
    Err("the lengths of the branches in the assembly do not settle".into())
}

fn put_data(name: &str, arguments: &str, assembler: &dyn Assembler, code: &mut CodeBuffer) -> Option<()> {
    let mut line = Line { rest: &arguments.to_lowercase(), distance_to: &|_| None };
    let size = match name {
        ".byte" => 1,
        ".short" | ".hword" | ".half" | ".2byte" => 2,
        ".long" | ".int" | ".inst" | ".4byte" => 4,
        ".quad" | ".xword" | ".dword" | ".8byte" => 8,
        ".word" => assembler.word_bytes(),
        ".zero" | ".space" | ".skip" => {
            code.put(&vec![0; line.immediate(0..=LARGEST_GAP)? as usize]);
            return line.is_done().then_some(());
        }
        ".ascii" | ".asciz" | ".string" => {
            let (mut bytes, rest) = string(arguments)?;
            bytes.extend((name != ".ascii").then_some(0));
            code.put(&bytes);
            return rest.is_empty().then_some(());
        }
        _ => return None,
    };
    loop {
        code.put(&line.bits(8 * size as u32)?.to_le_bytes()[..size]);
        if line.is_done() {
            return Some(());
        }
        line.expect(",")?;
    }
}
