//! The statements of assembly text.

use crate::Mode;
use crate::words::is_in_word;

/// One statement, without comments.
#[derive(Debug)]
pub(super) enum Statement {
    Label(String),
    Directive {
        name: String,
        arguments: String,
    },
    /// A directive that only changes the [`Mode`], or nothing that matters here.
    Setting(String),
    Instruction {
        text: String,
        mode: Mode,
    },
}

/// The statements as text for another assembler.
pub(super) fn listing(statements: &[Statement]) -> String {
    let line = |statement: &Statement| match statement {
        Statement::Label(name) if name.chars().all(is_in_word) => format!("{name}:\n"),
        Statement::Label(name) => format!("\"{name}\":\n"),
        Statement::Directive { name, arguments } => format!("\t{name}\t{arguments}\n"),
        Statement::Setting(text) | Statement::Instruction { text, .. } => format!("\t{text}\n"),
    };
    statements.iter().map(line).collect()
}
