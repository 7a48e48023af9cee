//! Errors, which panics become too.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a function failed.
pub struct ExtantError {
    message: CString,
    line_and_column: (usize, usize),
}

pub type Failure = Box<ExtantError>;

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\00")).expect("no zero is left")
}

impl From<extant::Error> for Failure {
    fn from(error: extant::Error) -> Failure {
        let line_and_column = error.line_and_column().unwrap_or_default();
        Box::new(ExtantError { message: c_string(&error.to_string()), line_and_column })
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Failure {
        Box::new(ExtantError { message: c_string(&format!("error: {message}")), line_and_column: (0, 0) })
    }
}

/// Does the work of a function, and gives its error.
pub fn guard(work: impl FnOnce() -> Result<(), Failure>) -> Option<Failure> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("internal error: {}", message.unwrap_or("a panic")).as_str().into())
    });
    outcome.err()
}

/// The same for a function that makes something. `out` is set to null first.
pub fn make<T>(
    out: Option<&mut MaybeUninit<Option<Box<T>>>>,
    work: impl FnOnce() -> Result<T, Failure>,
) -> Option<Failure> {
    guard(|| {
        let out = crate::given(out)?.write(None);
        work().map(|made| *out = Some(Box::new(made)))
    })
}

/// The message, with the file, the line and a caret if it has a place. It lasts as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn extant_error_message(error: &ExtantError) -> *const c_char {
    error.message.as_ptr()
}

/// The line of the text at fault, from 1; or 0.
#[unsafe(no_mangle)]
pub extern "C" fn extant_error_line(error: &ExtantError) -> usize {
    error.line_and_column.0
}

/// Its column, from 1; or 0.
#[unsafe(no_mangle)]
pub extern "C" fn extant_error_column(error: &ExtantError) -> usize {
    error.line_and_column.1
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn extant_error_free(error: Option<Box<ExtantError>>) {
    drop(error);
}

#[test]
fn a_panic_becomes_an_error() {
    let error = guard(|| panic!("out of {}", "range".to_owned())).expect("it fails");
    assert_eq!(error.message, c"error: internal error: out of range");
}
