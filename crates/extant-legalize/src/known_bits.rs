//! Known bits and sign bits, from the few instructions that lead to a value.
//!
//! This only keeps legalization from adding extensions that are plainly needless. The combiner does the full analysis.

use extant_bits::Facts;
use extant_mir::facts::{of_leaf, transfer};
use extant_mir::{Function, Inst, Reg, op};
use rustc_hash::FxHashMap;

/// How many producers deep to look.
const DEPTH: u32 = 5;

/// Facts that legal code no longer shows: those of what it was lowered from, and of the flags of narrow operations.
pub(crate) type Recorded = FxHashMap<Reg, Facts>;

/// What is known of `reg`.
pub(crate) fn facts(function: &Function, reg: Reg, recorded: &Recorded) -> Facts {
    within(DEPTH, function, reg, recorded)
}

fn within(depth: u32, function: &Function, reg: Reg, recorded: &Recorded) -> Facts {
    // Arithmetic seldom leaves a value extended, and following it would take most of the time.
    let is_followed =
        |&inst: &Inst| depth > 0 && !matches!(function[inst].opcode(), op::PHI | op::G_ADD | op::G_SUB | op::G_MUL);
    let input = |input| Some(within(depth - 1, function, input, recorded));
    let found = function.producer(reg).filter(is_followed).and_then(|inst| transfer(function, inst, reg, input));
    let found = found.unwrap_or_else(|| of_leaf(function, reg));
    recorded.get(&reg).map_or(found, |&known| found.refine(known))
}
