//! Replaces undefined values that reach a freeze by zero, so that the freeze can be selected as a copy.
//!
//! The allocator moves and stores nothing for an undefined value, so its register and its spill slot may differ, and
//! so may those of a phi that takes it. Whatever reaches a freeze by moves alone is therefore given a value.

use extant_mir::{Function, Inst, op};
use rustc_hash::FxHashSet;

#[derive(Debug, Default)]
pub(super) struct Frozen {
    visited: FxHashSet<Inst>,
    pending: Vec<Inst>,
}

/// Whether `inst` may need no code but moves.
fn only_moves(function: &Function, inst: Inst) -> bool {
    let opcode = function[inst].opcode();
    matches!(opcode, op::PHI | op::COPY | op::GROUP | op::EXTRACT_PART | op::G_TRUNC | op::G_ANYEXT | op::G_BITCAST)
        || matches!(opcode, op::G_CONCAT | op::G_LOW_HALF | op::G_HIGH_HALF | op::G_EXTRACT_LANE)
}

impl Frozen {
    pub(super) fn clear(&mut self) {
        if !self.visited.is_empty() {
            self.visited = FxHashSet::default();
        }
    }

    /// Puts zero for each undefined leaf that `freeze` might copy.
    pub(super) fn define_sources(&mut self, function: &mut Function, freeze: Inst) {
        self.pending.push(freeze);
        while let Some(inst) = self.pending.pop() {
            function.zero_undefined_inputs(inst);
            let producers = function.input_regs(inst).filter_map(|reg| function.producer(reg));
            self.pending.extend(producers.filter(|&mover| only_moves(function, mover) && self.visited.insert(mover)));
        }
    }
}
