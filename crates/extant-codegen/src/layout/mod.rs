//! `layout`: block placement, with jump threading, tail merging, tail duplication and shrink-wrapping.
//!
//! Needs allocated MIR. Leaves the blocks in their final order, with fall-through implicit: a block may end in no
//! terminator, or in a conditional branch and then a jump. The last edge of a conditional branch is no longer taken.

mod chains;
mod duplicate;
mod merge;
mod shortcuts;
mod wrap;

use extant_mir::{Block, ControlFlow, Flags, Function, Inst, Operand, Position, Settings, Signing, op};

use self::chains::Chains;
use self::merge::Tails;
use self::shortcuts::Shortcuts;
use crate::branches::Branches;

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Layout {
    shortcuts: Shortcuts,
    tails: Tails,
    chains: Chains,
}

impl Layout {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &mut ControlFlow, target: &dyn Branches, settings: &Settings) {
        self.shortcuts.take(function);
        if settings.optimize {
            if self.tails.merge(function) {
                self.shortcuts.take(function);
            }
            flow.compute(function);
            let may_shrink = !settings.prefer_size
                && !settings.hardening.marks_targets
                && settings.hardening.signing == Signing::Never
                && settings.hardening.zeroing.is_none();
            let root = may_shrink.then(|| wrap::shrink(function, flow, target)).flatten();
            if root.is_some() {
                flow.compute(function);
            }
            self.chains.order(function, flow, target);
            root.into_iter().for_each(|root| wrap::put_root_first(function, root));
        } else {
            flow.cfg.compute(function.block_count(), |block| function.successors(block));
            function.layout.clear();
            function.layout.extend_from_slice(flow.cfg.order());
        }
        if settings.optimize && !settings.prefer_size {
            duplicate::small_tails(function, target);
            match settings.loop_align_log2 {
                Some(align_log2) => align_all_loops(function, flow, align_log2),
                None => align_loops(function, flow, target.loop_align_log2()),
            }
        }
        for position in 0..function.layout.len() {
            let (block, next) = (function.layout[position], function.layout.get(position + 1).copied());
            fall_through(function, block, next, target);
        }
    }
}

/// Aligns the first block of each hot innermost loop.
fn align_loops(function: &mut Function, flow: &ControlFlow, align_log2: u8) {
    const HOT: f32 = 4.0;
    for position in 1..function.layout.len() {
        let (before, block) = (function.layout[position - 1], function.layout[position]);
        let Some(around) = flow.loops.innermost(block).filter(|&around| flow.loops.is_leaf(around)) else { continue };
        let frequency = function[block].frequency;
        let is_top =
            !flow.loops.contains(around, before) && frequency * 2.0 >= function[flow.loops.header(around)].frequency;
        if is_top && frequency >= HOT {
            function[block].align_log2 = align_log2;
        }
    }
}

/// Aligns each block with which the layout enters a loop, unless it is cold.
fn align_all_loops(function: &mut Function, flow: &ControlFlow, align_log2: u8) {
    const COLD: f32 = 0.2;
    for position in 1..function.layout.len() {
        let (before, block) = (function.layout[position - 1], function.layout[position]);
        let is_top = flow.loops.innermost(block).is_some_and(|around| !flow.loops.contains(around, before));
        if is_top && function[block].frequency >= COLD {
            function[block].align_log2 = align_log2;
        }
    }
}

/// The two edges of a conditional branch, which are its last operands.
fn two_edges(function: &Function, branch: Inst, target: &dyn Branches) -> Option<[Operand; 2]> {
    let edges = *function.inputs(branch).last_chunk::<2>()?;
    let is_conditional = function[branch].opcode() != op::INVOKE && !target.is_indirect(function, branch);
    (is_conditional && edges.iter().all(|edge| edge.as_edge().is_some())).then_some(edges)
}

fn fall_through(function: &mut Function, block: Block, next: Option<Block>, target: &dyn Branches) {
    let branch = function.terminator(block);
    let origin = function[branch].origin;
    let otherwise = match function[branch].opcode() {
        op::JUMP if function[branch].flags.contains(Flags::NO_MERGE) => return,
        op::JUMP if Some(function.inputs(branch)[0].block()) != next => return,
        op::JUMP => return function.erase(branch),
        op::INVOKE => {
            let inputs = function.inputs(branch).to_vec();
            let (call, &[normal, pad]) = inputs.split_last_chunk().expect("an invoke has two edges");
            function.set_inputs(branch, call);
            function.set_opcode(branch, op::CALL);
            function.at(Position::End(block), origin).emit(op::UNWINDS_TO, (), Operand::Block(pad.block()));
            normal
        }
        _ => {
            let Some([taken, other]) = two_edges(function, branch, target) else { return };
            let is_likelier = matches!((other, taken), (Operand::Edge(_, a), Operand::Edge(_, b)) if a > b);
            let should_swap = Some(taken.block()) == next || (Some(other.block()) != next && is_likelier);
            if should_swap && target.invert(function, branch) {
                *function.operands_mut(branch).last_chunk_mut().expect("it has two edges") = [other, taken];
                taken
            } else {
                other
            }
        }
    };
    if Some(otherwise.block()) != next {
        function.at(Position::End(block), origin).emit(op::JUMP, (), otherwise);
    }
}
