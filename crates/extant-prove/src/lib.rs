//! Proofs with an SMT solver.

pub mod semantics;
mod solver;
mod term;

pub use solver::{Search, search};
pub use term::{Term, Terms};
