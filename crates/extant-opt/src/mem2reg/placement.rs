//! Where each variable needs a phi.
//!
//! A short-lived variable gets phis only where it is live. Finding where a long-lived one is live would take time in
//! proportion to the function, for each of them, so such a variable gets a phi wherever two of its values meet.
//!
//! Phis can have as many inputs as there are variables times edges, as in an interpreter. So each variable may have
//! some for each of its accesses, and the rest come from a budget that goes to the most used variables first.

use std::cmp::Reverse;

use extant_graph::{Cfg, Lists};
use extant_ir::{Block, Body, EntityRef};

use super::NONE;
use crate::{Graph, refill};

/// A variable counts as long-lived if it is live into more blocks than this for each of its accesses.
const LIVE_BLOCKS_PER_ACCESS: usize = 16;

/// How many inputs a variable's phis may always have, for each of its accesses.
const INPUTS_PER_ACCESS: usize = 16;

/// How many more all variables share: for each instruction, and for any function.
const SHARED_INPUTS: (usize, usize) = (8, 1 << 17);

/// How large all frontiers together may be: for each block, and for any function. Deep nests of loops exceed it.
const FRONTIER_BUDGET: (usize, usize) = (64, 1 << 20);

/// For one block, the last variable of which each statement was true.
#[derive(Clone, Copy)]
struct Marks {
    assigned: u32,
    live_in: u32,
    has_phi: u32,
}

#[derive(Default)]
pub(super) struct Placer {
    frontier_pairs: Vec<(u32, Block)>,
    frontiers: Lists<Block>,
    /// Whether the frontiers were too large, so that only variables without phis can be promoted.
    lacks_frontiers: bool,
    last_join: Vec<u32>,
    access_pairs: Vec<(u32, (Block, bool))>,
    accesses: Lists<(Block, bool)>,
    /// The variables, the most accessed first.
    order: Vec<u32>,
    phis: Vec<(u32, Block)>,
    marks: Vec<Marks>,
    live: Vec<Block>,
    assigning: Vec<Block>,
}

impl Placer {
    pub fn compute_frontiers(&mut self, Graph { cfg, dominators, .. }: &Graph) {
        self.frontier_pairs.clear();
        refill(&mut self.last_join, cfg.block_count(), NONE);
        let budget = FRONTIER_BUDGET.0 * cfg.block_count() + FRONTIER_BUDGET.1;
        self.lacks_frontiers = false;
        for &join in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
            if self.frontier_pairs.len() > budget {
                self.lacks_frontiers = true;
                break;
            }
            for &predecessor in cfg.predecessors(join).iter().filter(|&&block| cfg.is_reachable(block)) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner
                    && runner != dominators.parent(join)
                    && std::mem::replace(&mut self.last_join[block.index()], join.as_u32()) != join.as_u32()
                {
                    self.frontier_pairs.push((block.as_u32(), join));
                    runner = dominators.parent(block);
                }
            }
        }
        self.frontiers.group(cfg.block_count(), &self.frontier_pairs);
    }

    /// Takes the accesses, in program order. Each gives a variable, a block and whether it assigns.
    pub fn group_accesses(&mut self, variable_count: usize, accesses: impl Iterator<Item = (u32, (Block, bool))>) {
        self.access_pairs.clear();
        self.access_pairs.extend(accesses);
        self.accesses.group(variable_count, &self.access_pairs);
        self.order.clear();
        self.order.extend(0..variable_count as u32);
        self.order.sort_by_key(|&variable| Reverse(self.accesses.get(variable as usize).len()));
    }

    /// Finds the [phis](Self::phis), and calls `give_up` with each variable that cannot afford its own. `edges` says
    /// how many edges lead to each block.
    pub fn place(&mut self, cfg: &Cfg, edges: &[u32], body: &Body, mut give_up: impl FnMut(u32)) {
        self.phis.clear();
        refill(&mut self.marks, cfg.block_count(), Marks { assigned: NONE, live_in: NONE, has_phi: NONE });
        // The optimiser promotes several times, and each must not spend the budget anew.
        let spent: usize = body.blocks().map(|block| body.phis(block).count() * edges[block.index()] as usize).sum();
        let mut shared = (SHARED_INPUTS.0 * body.inst_count() + SHARED_INPUTS.1).saturating_sub(spent);
        for position in 0..self.order.len() {
            let (variable, first) = (self.order[position], self.phis.len());
            let own = INPUTS_PER_ACCESS * self.accesses.get(variable as usize).len();
            let left = self.place_variable(cfg, edges, variable, shared + own);
            shared = shared.min(left.unwrap_or(0));
            if left.is_none() {
                self.phis.truncate(first);
                give_up(variable);
            }
        }
        self.phis.sort_by_key(|&(variable, _)| variable);
    }

    /// Each variable and block that need a phi.
    pub fn phis(&self) -> &[(u32, Block)] {
        &self.phis
    }

    /// Adds the phis of `variable`, and gives what is left of `budget`.
    fn place_variable(&mut self, cfg: &Cfg, edges: &[u32], variable: u32, mut budget: usize) -> Option<usize> {
        self.scan_accesses(variable);
        if self.live.is_empty() {
            return Some(budget);
        }
        let liveness_is_known = self.spread_liveness(cfg, variable);
        while let Some(block) = self.assigning.pop() {
            if self.lacks_frontiers && block != Block::ENTRY {
                return None;
            }
            let frontier = self.frontiers.get(block.index());
            budget = budget.checked_sub(frontier.len())?;
            for &join in frontier {
                let marks = &mut self.marks[join.index()];
                if marks.has_phi != variable && (marks.live_in == variable || !liveness_is_known) {
                    budget = budget.checked_sub(edges[join.index()] as usize)?;
                    marks.has_phi = variable;
                    self.phis.push((variable, join));
                    self.assigning.push(join);
                }
            }
        }
        Some(budget)
    }

    /// Lists the blocks that assign `variable`, and those that read it first.
    fn scan_accesses(&mut self, variable: u32) {
        self.live.clear();
        self.assigning.clear();
        for &(block, assigns) in self.accesses.get(variable as usize) {
            let marks = &mut self.marks[block.index()];
            if marks.assigned == variable {
                continue;
            }
            if assigns {
                marks.assigned = variable;
                self.assigning.push(block);
            } else if std::mem::replace(&mut marks.live_in, variable) != variable {
                self.live.push(block);
            }
        }
    }

    /// Marks the blocks that `variable` is live into, unless it turns out to be long-lived.
    fn spread_liveness(&mut self, cfg: &Cfg, variable: u32) -> bool {
        let mut budget = LIVE_BLOCKS_PER_ACCESS * self.accesses.get(variable as usize).len();
        while let Some(block) = self.live.pop() {
            let Some(rest) = budget.checked_sub(cfg.predecessors(block).len()) else { return false };
            budget = rest;
            for &predecessor in cfg.predecessors(block) {
                let marks = &mut self.marks[predecessor.index()];
                if marks.assigned != variable && std::mem::replace(&mut marks.live_in, variable) != variable {
                    self.live.push(predecessor);
                }
            }
        }
        true
    }
}
