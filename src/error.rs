//! The library's one error.

use std::fmt;
use std::panic::Location;

/// Why a module could not be read, built, compiled, written or loaded.
///
/// It displays as a compiler's message: with the file, line and column, the line itself and a caret, if it has a place.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    line_and_column: Option<(usize, usize)>,
    rendered: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        let message = message.into();
        Error { rendered: format!("error: {message}"), message, line_and_column: None }
    }

    pub(crate) fn in_source(error: &extant_ir::Error, name: &str, source: &[u8]) -> Error {
        Error {
            message: error.message().to_owned(),
            line_and_column: error.line_and_column(source),
            rendered: error.render(name, source),
        }
    }

    pub(crate) fn in_call(message: &str, caller: &Location<'_>) -> Error {
        Error {
            message: message.to_owned(),
            line_and_column: Some((caller.line() as usize, caller.column() as usize)),
            rendered: format!("error: {message}\n --> {caller}"),
        }
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where the fault is: in the text, or in the Rust source that called a builder. Both count from 1.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.line_and_column
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl std::error::Error for Error {}
