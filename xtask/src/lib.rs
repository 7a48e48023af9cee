//! What the tests and `cargo xtask` share.

pub mod fuzz;
pub mod tools;
