//! Folds branches on constant or negated conditions, and removes the blocks that become unreachable.

use extant_mir::{ControlFlow, Function, Inst, Operand, Reg, SecondaryMap, op};

use super::rewriter::Rewriter;

impl Rewriter<'_> {
    pub(super) fn simplify_branch(&mut self, branch: Inst) -> Option<()> {
        let &[Operand::Reg(condition, _), taken, other] = self.function.inputs(branch) else { return None };
        if let Some(value) = self.function.constant(condition) {
            let to = if value != 0 { taken } else { other };
            self.function.rewrite(branch, op::JUMP, &[Operand::edge(to.block())]);
            self.has_lost_edges = true;
        } else {
            let opposite = self.negated(condition)?;
            self.function.set_inputs(branch, &[opposite.into(), other, taken]);
            self.function.erase_if_unused(condition);
        }
        Some(())
    }
}

/// Brings `flow`, the layout and the phis up to date after edges have been removed.
pub fn remove_unreachable_code(function: &mut Function, flow: &mut ControlFlow) {
    flow.compute(function);
    let mut released: Vec<Reg> = Vec::new();
    let mut leads_to = SecondaryMap::<_, Option<_>>::new();
    for block in function.layout.clone() {
        if !flow.cfg.is_reachable(block) {
            while let Some(inst) = function.last(block) {
                released.extend(function.input_regs(inst));
                function.erase(inst);
            }
            continue;
        }
        for &from in flow.cfg.predecessors(block).iter().filter(|&&from| flow.cfg.is_reachable(from)) {
            leads_to[from] = Some(block);
        }
        for phi in function.phis(block).collect::<Vec<_>>() {
            let pairs = function.inputs(phi).chunks_exact(2);
            let kept: Vec<Operand> =
                pairs.filter(|pair| leads_to[pair[1].block()] == Some(block)).flatten().copied().collect();
            released.extend(function.input_regs(phi));
            function.set_inputs(phi, &kept);
        }
    }
    function.layout.retain(|&block| flow.cfg.is_reachable(block));
    released.into_iter().for_each(|reg| function.erase_if_unused(reg));
    flow.compute(function);
}
