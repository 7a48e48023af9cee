//! Where each variable needs a phi.
//!
//! A short-lived variable gets phis only where it is live. Finding where a long-lived one is live would take time in
//! proportion to the function, for each of them, so such a variable gets a phi wherever two of its values meet.

use extant_graph::{Cfg, Lists};
use extant_ir::{Block, EntityRef};

use super::NONE;
use crate::{Graph, refill};

/// A variable counts as long-lived if it is live into more blocks than this for each of its accesses.
const LIVE_BLOCKS_PER_ACCESS: usize = 16;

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
    last_join: Vec<u32>,
    access_pairs: Vec<(u32, (Block, bool))>,
    accesses: Lists<(Block, bool)>,
    marks: Vec<Marks>,
    live: Vec<Block>,
    assigning: Vec<Block>,
}

impl Placer {
    pub fn compute_frontiers(&mut self, Graph { cfg, dominators, .. }: &Graph) {
        self.frontier_pairs.clear();
        refill(&mut self.last_join, cfg.block_count(), NONE);
        for &join in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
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

    /// Calls `add_phi` with each variable and block that need one. `accesses` are in program order, and give a
    /// variable, a block and whether the access assigns.
    pub fn place(
        &mut self,
        cfg: &Cfg,
        variable_count: usize,
        accesses: impl Iterator<Item = (u32, (Block, bool))>,
        mut add_phi: impl FnMut(u32, Block),
    ) {
        self.access_pairs.clear();
        self.access_pairs.extend(accesses);
        self.accesses.group(variable_count, &self.access_pairs);
        refill(&mut self.marks, cfg.block_count(), Marks { assigned: NONE, live_in: NONE, has_phi: NONE });
        for variable in 0..variable_count as u32 {
            self.scan_accesses(variable);
            if self.live.is_empty() {
                continue;
            }
            let liveness_is_known = self.spread_liveness(cfg, variable);
            while let Some(block) = self.assigning.pop() {
                for &join in self.frontiers.get(block.index()) {
                    let marks = &mut self.marks[join.index()];
                    if marks.has_phi != variable && (marks.live_in == variable || !liveness_is_known) {
                        marks.has_phi = variable;
                        add_phi(variable, join);
                        self.assigning.push(join);
                    }
                }
            }
        }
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
