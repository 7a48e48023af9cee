//! Takes assembly text apart into statements.

use super::{Assembler, Mode, Setting};
use crate::macros::Expander;
use crate::statement::Statement;
use crate::words::leading_name;

/// How many bytes each argument takes, if `directive` is a list of numbers and addresses.
pub(super) fn data_size(directive: &str, assembler: &dyn Assembler) -> Option<u8> {
    Some(match directive {
        ".byte" => 1,
        ".short" | ".hword" | ".half" | ".value" | ".2byte" => 2,
        ".long" | ".int" | ".inst" | ".4byte" => 4,
        ".quad" | ".xword" | ".dword" | ".8byte" => 8,
        ".word" => assembler.dialect().word_bytes,
        _ => return None,
    })
}

/// What comes before some text.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    /// Definitions of macros and numbers.
    pub prelude: &'a str,
    /// Where `\@` starts counting.
    pub first_invocation: u64,
}

/// What the macros, repetitions and conditions of `text` come to.
pub(super) fn expand(context: Context, text: &str, assembler: &dyn Assembler) -> Result<Expander, String> {
    let [prelude, text] = [context.prelude, text].map(|text| pieces(text, assembler.dialect().comment));
    let mut expander = Expander::default();
    expander.invocations = context.first_invocation;
    expander.expand(&prelude, 0)?;
    expander.keep_numbers_for(&text);
    expander.expand(&text, 0)?;
    Ok(expander)
}

/// The statements of `text`. They leave the syntax as they found it.
pub(super) fn split(context: Context, text: &str, assembler: &dyn Assembler) -> Result<Vec<Statement>, String> {
    let (mut statements, mut mode, mut saved_modes) = (Vec::new(), Mode::default(), Vec::new());
    for piece in expand(context, text, assembler)?.output {
        let mut rest = piece.trim();
        while let Some((label, after)) =
            leading_name(rest).and_then(|(name, after)| Some((name, after.strip_prefix(':')?)))
        {
            statements.push(Statement::Label(label.to_owned()));
            rest = after.trim_start();
        }
        let (word, arguments) = leading_name(rest).unwrap_or(("", rest));
        let name = word.to_lowercase();
        let directive =
            |name: &str, arguments: &str| Statement::Directive { name: name.into(), arguments: arguments.into() };
        if let Some(value) = arguments.strip_prefix('=') {
            statements
                .push(directive(".set", &format!("{}, {value}", rest[..rest.len() - arguments.len()].trim_end())));
        } else if !name.starts_with('.') {
            statements.extend((!rest.is_empty()).then(|| Statement::Instruction { text: rest.to_owned(), mode }));
        } else if let Some(setting) = assembler.setting(&name, arguments) {
            match setting {
                Setting::Inert => {}
                Setting::Intel(is_on) => mode.is_intel = is_on,
                Setting::Compression(is_on) => mode.is_uncompressed = !is_on,
                Setting::Push => saved_modes.push(mode),
                Setting::Pop => mode = saved_modes.pop().unwrap_or_default(),
            }
            // Without this word, GNU `as` wants a `%` before each register.
            let arguments = if setting == Setting::Intel(true) { "noprefix" } else { arguments };
            statements.push(Statement::Setting(format!("{name}\t{arguments}")));
        } else if data_size(&name, assembler).is_some() && !arguments.contains('"') {
            // Each word has a `.` of its own.
            statements.extend(arguments.split(',').map(|word| directive(&name, word.trim())));
        } else {
            statements.push(directive(&name, arguments));
        }
    }
    statements.extend(mode.is_intel.then(|| Statement::Setting(".att_syntax".into())));
    Ok(statements)
}

/// What lies between line breaks and semicolons.
fn pieces(mut rest: &str, comment: &str) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    // It is an error, so there is no need to search for the end of any other.
    let mut has_bad_string = false;
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        // On Arm, the mark of a comment is also that of a version, and of a macro's counter.
        let is_other_mark = letter == '@' && (piece.trim_start().starts_with(".symver") || piece.ends_with('\\'));
        let is_comment = rest.starts_with(comment) && !is_other_mark;
        if let Some(inside) = rest.strip_prefix("/*") {
            length = inside.find("*/").map_or(rest.len(), |end| end + 4);
            piece.push(' ');
        } else if is_comment || rest.starts_with("//") || (letter == '#' && piece.trim().is_empty()) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if matches!(letter, '\n' | ';') {
            pieces.push(std::mem::take(&mut piece));
        } else {
            if letter == '"' && !has_bad_string {
                length = quoted_length(rest).unwrap_or(1);
                has_bad_string = length == 1;
            }
            piece += &rest[..length];
        }
        rest = &rest[length..];
    }
    pieces.push(piece);
    pieces
}

/// The length of the string that `text` starts with, whose escapes may yet be the parameters of a macro.
fn quoted_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    let is_end = |byte: u8| {
        let was_escaped = is_escaped;
        is_escaped = !was_escaped && byte == b'\\';
        byte == b'"' && !was_escaped
    };
    Some(text[1..].bytes().position(is_end)? + 2)
}
