//! Internal to extant: proofs with the SMT solver Z3.
//!
//! [`Terms`] builds bit-vector formulas and [`search`] solves them. [`semantics`] gives each integer operation its
//! meaning as such a formula. [`check_refinement`] puts these together for two versions of a function.

mod function;
mod refinement;
pub mod rules;
pub mod semantics;
mod solver;
mod term;

pub use refinement::{Counterexample, Verdict, check_refinement};
pub use solver::{Search, search};
pub use term::{Term, Terms};
