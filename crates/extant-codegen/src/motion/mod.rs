//! Code motion and common subexpression elimination on selected instructions.
//!
//! Each pass needs selected MIR in SSA form with frequencies, and leaves the edges as they are. Anything that
//! reads or feeds the condition flags stays where it is.

mod hoist;
mod share;
mod sink;

use extant_mir::{Constraint, Function, Inst, Operand};

pub use self::hoist::{Hoist, add_preheaders};
pub use self::share::Share;
pub use self::sink::Sink;

/// Whether `inst` has results, and they may be in any virtual register.
fn has_free_results(function: &Function, inst: Inst) -> bool {
    let is_free =
        |result: &Operand| matches!(result, Operand::Reg(_, constraint) if !matches!(constraint, Constraint::Fixed(_)));
    let results = function.results(inst);
    !results.is_empty() && results.iter().all(is_free)
}
