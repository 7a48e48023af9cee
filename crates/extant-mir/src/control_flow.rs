//! Analyses and edits of the edges between blocks.

use cranelift_entity::EntityRef;
use extant_graph::{Cfg, Dominators, Loops};
use rustc_hash::FxHashMap;

use crate::{Block, Function, Operand, Position, Weight, op};

/// A function's edges, dominators and loops. A pass that changes an edge computes it again.
#[derive(Debug, Default)]
pub struct ControlFlow {
    /// The edges.
    pub cfg: Cfg,
    /// The dominator tree.
    pub dominators: Dominators,
    /// The loops.
    pub loops: Loops,
}

impl ControlFlow {
    /// Analyses `function`.
    pub fn compute(&mut self, function: &Function) {
        self.cfg.compute(function.block_count(), |block| function.successors(block));
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.dominators);
    }
}

/// Puts new blocks on edges, in time linear in the function.
#[derive(Debug, Default)]
pub struct EdgeSplitter {
    middles: FxHashMap<(Block, Block), Block>,
    is_touched: Vec<bool>,
}

impl EdgeSplitter {
    /// Splits each edge that `wanted(from, to)` picks, and says whether there was one.
    pub fn split(&mut self, function: &mut Function, mut wanted: impl FnMut(Block, Block) -> bool) -> bool {
        self.middles.clear();
        self.is_touched.clear();
        self.is_touched.resize(function.block_count(), false);
        for index in 0..function.layout.len() {
            let from = function.layout[index];
            let branch = function.terminator(from);
            let mut total_weight = None;
            for input in 0..function.inputs(branch).len() {
                let Operand::Edge(to, weight) = function.inputs(branch)[input] else { continue };
                if !wanted(from, to) {
                    continue;
                }
                let total = *total_weight.get_or_insert_with(|| function.total_weight(from));
                let middle = *self.middles.entry((from, to)).or_insert_with(|| {
                    let middle = function.add_block();
                    function[middle].frequency = 0.0;
                    function.at(Position::End(middle), function[branch].origin).emit(op::JUMP, (), Operand::edge(to));
                    middle
                });
                function[middle].frequency += function[from].frequency * weight.share_of(total);
                function.set_input(branch, input, Operand::Edge(middle, weight));
                self.is_touched[to.index()] = true;
            }
        }
        for to in (0..self.is_touched.len()).filter(|&index| self.is_touched[index]).map(Block::new) {
            function.rename_predecessors(to, |from| self.middles.get(&(from, to)).copied().unwrap_or(from));
        }
        self.middles.shrink_to(self.middles.len());
        !self.middles.is_empty()
    }

    /// The block that the last [`EdgeSplitter::split`] put on this edge.
    pub fn middle(&self, from: Block, to: Block) -> Block {
        self.middles[&(from, to)]
    }
}

impl Weight {
    /// The probability of an edge with this weight, given [`Function::total_weight`].
    pub fn share_of(self, total: f32) -> f32 {
        self.0.max(1) as f32 / total
    }
}

impl Function {
    /// The sum of the weights of the edges out of `block`, an unknown one counting as 1.
    pub fn total_weight(&self, block: Block) -> f32 {
        let weight =
            |operand: &Operand| if let Operand::Edge(_, weight) = operand { weight.0.max(1) as f32 } else { 0.0 };
        self.inputs(self.terminator(block)).iter().map(weight).sum()
    }

    /// Each edge out of `block`, with the probability that it is taken.
    pub fn edge_probabilities(&self, block: Block) -> impl Iterator<Item = (Block, f32)> {
        let total = self.total_weight(block);
        self.inputs(self.terminator(block)).iter().filter_map(move |input| match *input {
            Operand::Edge(to, weight) => Some((to, weight.share_of(total))),
            _ => None,
        })
    }

    /// Makes the phis of `block` name `rename(old)` for each predecessor `old`.
    pub fn rename_predecessors(&mut self, block: Block, mut rename: impl FnMut(Block) -> Block) {
        let mut next = self.first(block);
        while let Some(phi) = next.filter(|&inst| self[inst].opcode() == op::PHI) {
            for operand in self.operands_mut(phi) {
                if let Operand::Block(from) = operand {
                    *from = rename(*from);
                }
            }
            next = self.next(phi);
        }
    }
}
