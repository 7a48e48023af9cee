//! Internal to extant: proofs with the SMT solver Z3.
//!
//! [`Terms`] builds bit-vector formulas and [`search`] solves them. [`semantics`] gives each integer operation its
//! meaning as such a formula. [`check_refinement`] puts these together for two versions of a function, and
//! [`PassChecker`] does that for each pass of the optimiser.

mod encoder;
mod merged;
mod passes;
mod paths;
mod refinement;
pub mod rules;
pub mod semantics;
mod solver;
mod term;
mod version;

pub use passes::{Finding, PassChecker};
use refinement::check_versions;
pub use refinement::{Counterexample, Limits, Verdict, check_refinement};
pub use solver::{Search, Solver, search};
pub use term::{Term, Terms};
use version::Version;
