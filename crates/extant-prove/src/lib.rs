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
mod verdict;
mod version;

pub use passes::{Finding, PassChecker};
pub use refinement::check_refinement;
use refinement::check_versions;
pub use solver::{Program, Search, Solver, search};
pub use term::{Term, Terms};
pub use verdict::{Counterexample, Limits, Verdict};
use version::Version;
