//! What translation needs to know about the users of a value, which it has not yet reached.

use extant_ir::{Detail, Inst, IntPredicate, Opcode, View};
use extant_mir::SecondaryMap;

use super::Lowering;

/// How one IR value is used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub uses: u32,
    /// How many of the uses only ask whether it is zero.
    pub zero_tests: u32,
    /// Whether its block hands it to a phi that is then returned.
    pub reaches_returned_phi: bool,
}

/// Fills `usage` for each instruction of `ir`.
pub(super) fn count(ir: View, usage: &mut SecondaryMap<Inst, Usage>) {
    usage.clear();
    usage.resize(ir.inst_count());
    for inst in ir.all_insts() {
        let (data, operands) = (&ir.body[inst], ir.operands(inst));
        for used in operands.iter().filter_map(|operand| operand.as_inst()) {
            usage[used].uses += 1;
        }
        let Some(first) = operands.first().and_then(|operand| operand.as_inst()) else { continue };
        if matches!(data.detail, Detail::ICmp(IntPredicate::Eq | IntPredicate::Ne)) && operands[1].is_zero() {
            usage[first].zero_tests += 1;
        } else if data.opcode == Opcode::Ret && is_phi_beside(ir, first, inst) {
            for (value, from) in ir.incoming(first) {
                if let Some(input) = value.as_inst().filter(|&input| ir.block_of(input) == Some(from)) {
                    usage[input].reaches_returned_phi = true;
                }
            }
        }
    }
}

/// Whether `value` is a phi in the block of `inst`.
pub(super) fn is_phi_beside(ir: View, value: Inst, inst: Inst) -> bool {
    ir.body[value].opcode == Opcode::Phi && ir.block_of(value) == ir.block_of(inst)
}

impl Lowering<'_> {
    pub(super) fn usage(&self, inst: Inst) -> Usage {
        self.tables.usage[inst]
    }
}
