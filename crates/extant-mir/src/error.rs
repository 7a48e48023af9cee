//! The one way in which code generation fails.

use crate::Origin;

/// The input holds something that cannot be compiled.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Unsupported {
    /// The IR instruction, or [`Origin::NONE`] for the function as a whole.
    pub origin: Origin,
    /// A sentence that names the construct.
    pub message: String,
}

impl Unsupported {
    /// An error at `origin`.
    pub fn new(origin: Origin, message: impl Into<String>) -> Unsupported {
        Unsupported { origin, message: message.into() }
    }
}
