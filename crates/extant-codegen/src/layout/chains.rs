//! Orders blocks by joining them into chains, the most valuable fall-through first (after Pettis and Hansen).

use extant_mir::{Block, ControlFlow, EntityRef, Function, op};

use super::{Branches, two_edges};

/// What taking a branch costs, as a fraction of an instruction.
const TAKEN: f32 = 0.25;
/// A chain that runs less often than this for each call goes to the end of the function.
const COLD: f32 = 1.0 / 128.0;

#[derive(Clone, Copy, Debug)]
struct Link {
    next: Option<Block>,
    is_first: bool,
    /// For either end of a chain, the other end.
    other_end: Block,
}

#[derive(Debug, Default)]
pub(super) struct Chains {
    /// What falling through would save, as bits that sort like the number; then the edge.
    candidates: Vec<(std::cmp::Reverse<u32>, u32, Block, Block)>,
    links: Vec<Link>,
}

impl Chains {
    pub(super) fn order(&mut self, function: &mut Function, flow: &ControlFlow, target: &dyn Branches) {
        self.list_candidates(function, flow, target);
        self.links.clear();
        let alone = |index| Link { next: None, is_first: true, other_end: Block::new(index) };
        self.links.extend((0..function.block_count()).map(alone));
        for &(_, _, from, to) in &self.candidates {
            let (tail, head) = (self.links[from.index()], self.links[to.index()]);
            if tail.next.is_none() && head.is_first && tail.other_end != to {
                self.links[from.index()].next = Some(to);
                self.links[to.index()].is_first = false;
                self.links[tail.other_end.index()].other_end = head.other_end;
                self.links[head.other_end.index()].other_end = tail.other_end;
            }
        }
        let mut layout = std::mem::take(&mut function.layout);
        layout.clear();
        for wants_cold in [false, true] {
            for &first in flow.cfg.order().iter().filter(|first| self.links[first.index()].is_first) {
                let chain = std::iter::successors(Some(first), |block| self.links[block.index()].next);
                if chain.clone().all(|block| function[block].frequency < COLD && block != Block::ENTRY) == wants_cold {
                    layout.extend(chain);
                }
            }
        }
        function.layout = layout;
    }

    fn list_candidates(&mut self, function: &Function, flow: &ControlFlow, target: &dyn Branches) {
        self.candidates.clear();
        for &from in flow.cfg.order() {
            let branch = function.terminator(from);
            let mut propose = |to: Block, saving: f32| {
                let saving = std::cmp::Reverse((saving * function[from].frequency).to_bits());
                self.candidates.push((saving, self.candidates.len() as u32, from, to));
            };
            if matches!(function[branch].opcode(), op::JUMP | op::INVOKE) {
                function.successors(from).take(1).for_each(|to| propose(to, 1.0 + TAKEN));
            } else if two_edges(function, branch, target).is_some() {
                // If neither successor comes next, the less likely one needs an extra jump.
                let jump = function.edge_probabilities(from).fold(1.0, |least, (_, chance)| chance.min(least));
                for (to, chance) in function.edge_probabilities(from) {
                    // Every loop needs a taken back edge, and a conditional latch provides it without an extra jump.
                    let goes_back = flow.dominators.dominates(to, from);
                    // In a tie, a join is left for its other predecessors to fall into.
                    let share = if flow.cfg.predecessors(to).len() > 1 { 0.999 } else { 1.0 };
                    // A block that is merely skipped can always come next.
                    let is_skipped =
                        |other: Block| flow.cfg.predecessors(other).len() == 1 && flow.cfg.successors(other) == [to];
                    let jump_saved = if function.successors(from).any(is_skipped) { 0.0 } else { jump };
                    propose(to, if goes_back { jump / 2.0 } else { (jump_saved + chance * TAKEN) * share });
                }
            }
        }
        self.candidates.sort_unstable();
    }
}
