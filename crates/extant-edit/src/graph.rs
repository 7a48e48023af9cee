//! The control flow of a function.

use cranelift_entity::SecondaryMap;
use extant_graph::{Cfg, Dominators, Loops};
use extant_ir::{Block, Body};

/// The control-flow analyses, which a pass computes once it has found work.
#[derive(Default)]
pub struct Graph {
    /// The edges and the order of the blocks.
    pub cfg: Cfg,
    /// The dominator tree.
    pub dominators: Dominators,
    /// True only after [`Graph::compute_loops`].
    pub loops: Loops,
    is_header: SecondaryMap<Block, bool>,
}

impl Graph {
    /// Finds the edges and the headers.
    pub fn compute_cfg(&mut self, body: &Body) {
        body.compute_cfg(&mut self.cfg);
        self.is_header.clear();
        self.is_header.resize(body.block_count());
        for (position, &block) in (0..).zip(self.cfg.order()) {
            let earlier = self.cfg.successors(block).iter().filter(|&&next| self.cfg.position(next) <= position);
            earlier.for_each(|&header| self.is_header[header] = true);
        }
    }

    /// Whether an edge comes back to `block`: it is the header of a loop, or an entry of a cycle that has several.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.is_header[block]
    }

    /// Finds the loops. The dominators must be true.
    pub fn compute_loops(&mut self) {
        self.loops.compute(&self.cfg, &self.dominators);
    }

    /// Finds the edges, the headers and the dominators.
    pub fn compute_dominators(&mut self, body: &Body) {
        self.compute_cfg(body);
        self.dominators.compute(&self.cfg);
    }
}
