//! Removal of extensions after selection.

mod evaluate;
mod statement;

pub use statement::{Above, BitFacts, Computes, Statement, Term, Variant};
