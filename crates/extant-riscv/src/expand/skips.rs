//! Expands the pseudo-instructions that contain branches: selects, and `lr`/`sc` loops.
//!
//! They are made after allocation, so that a select splits no block, and no spill can make a loop fail for ever.

use extant_mir::{Builder, Inst, Operand, Ordering};

use super::copy;
use crate::RiscV;
use crate::registers::{SCRATCH, ZERO};
use crate::select::branch_for;
use crate::table::*;

impl RiscV {
    /// The bytes from the start of `first` to that of `end`.
    fn distance(&self, b: &Builder, first: Inst, end: Inst) -> i64 {
        b.span(first, end).map(|inst| self.length(b, inst)).sum()
    }

    pub(super) fn expand_select(&self, b: &mut Builder, inst: Inst) {
        let [result, _, other, pred, left, right] = [0, 1, 2, 3, 4, 5].map(|index| b.operands(inst)[index]);
        let (opcode, left, right) = branch_for(pred.pred(), left, right);
        let skip = b.emit(opcode, (), (left, right, 0));
        copy(b, result.phys(), other);
        let distance = self.distance(b, skip, inst);
        b.set_input(skip, 2, distance);
    }

    pub(super) fn expand_compare_exchange(&self, b: &mut Builder, inst: Inst) {
        let [old, address, expected, new] = [0, 1, 2, 3].map(|index| b.operands(inst)[index]);
        let (shape, ordering, is_masked) =
            (b[inst].shape, b[inst].access.ordering, b[inst].opcode() == MASKED_CAS_LOOP);
        let order = 2 * i64::from(ordering.acquires()) + i64::from(ordering == Ordering::Sequential);
        let start = b.emit_shaped(LR, shape, old, (address, order));
        let in_scratch = |b: &mut Builder, opcode, other: Operand| {
            b.emit(opcode, SCRATCH, (old, other));
            Operand::from(SCRATCH)
        };
        let seen = if is_masked { in_scratch(b, AND, b.operands(inst)[4]) } else { old };
        let exit = b.emit(BNE, (), (seen, expected, 0));
        let stored = if is_masked { in_scratch(b, XOR, new) } else { new };
        b.emit_shaped(SC, shape, SCRATCH, (stored, address, i64::from(ordering.releases())));
        let back = -self.distance(b, start, inst);
        b.emit(BNE, (), (SCRATCH, ZERO, back));
        let out = self.distance(b, exit, inst);
        b.set_input(exit, 2, out);
    }
}
