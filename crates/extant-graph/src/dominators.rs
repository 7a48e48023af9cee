//! The dominator tree, by one round of the algorithm of Cooper, Harvey and Kennedy. An irreducible graph could take as
//! many rounds as it has blocks, so where one is not enough, the tree comes from semidominators (Semi-NCA).
//!
//! Each node also has a skew-binary jump pointer (Myers), which makes a common ancestor cost
//! O(log n) where the plain algorithm walks the whole depth of the tree.

use cranelift_entity::EntityRef;

use crate::{Block, Cfg, semidominators};

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    jump: Block,
    depth: u32,
    /// Position in the tree's preorder, and the number of nodes in the subtree.
    first: u32,
    size: u32,
}

const UNVISITED: Node = Node { parent: Block::ENTRY, jump: Block::ENTRY, depth: u32::MAX, first: u32::MAX, size: 0 };

/// The dominator tree of the reachable blocks.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    /// Builds the tree for `cfg`.
    pub fn compute(&mut self, cfg: &Cfg) {
        self.nodes.clear();
        self.nodes.resize(cfg.block_count(), UNVISITED);
        self.preorder.clear();
        if cfg.order().is_empty() {
            return;
        }
        self.nodes[0].depth = 0;
        // Forward edges alone give the right tree unless some loop has a second entry.
        self.attach_by_forward_edges(cfg);
        self.number(cfg);
        if !self.fits_retreating_edges(cfg) {
            self.attach_by_semidominators(cfg);
            self.number(cfg);
        }
    }

    fn attach_by_forward_edges(&mut self, cfg: &Cfg) {
        for &block in &cfg.order()[1..] {
            if let [only] = *cfg.predecessors(block) {
                self.attach(block, only);
                continue;
            }
            let earlier = cfg.predecessors(block).iter().copied().filter(|&p| cfg.position(p) < cfg.position(block));
            self.attach(block, earlier.reduce(|a, b| self.common(a, b)).unwrap_or(Block::ENTRY));
        }
    }

    /// Whether the parent of each block dominates all the block's predecessors.
    fn fits_retreating_edges(&self, cfg: &Cfg) -> bool {
        cfg.order()[1..].iter().all(|&block| {
            let parent = self.node(block).parent;
            let is_later = |&&p: &&Block| cfg.is_reachable(p) && cfg.position(p) >= cfg.position(block);
            cfg.predecessors(block).iter().filter(is_later).all(|&p| self.dominates(parent, p))
        })
    }

    fn attach_by_semidominators(&mut self, cfg: &Cfg) {
        let vertices = semidominators::compute(cfg);
        for vertex in &vertices[1..] {
            let parent = self.common(vertices[vertex.parent].block, vertices[vertex.semidominator].block);
            self.attach(vertex.block, parent);
        }
    }

    #[inline]
    fn attach(&mut self, block: Block, parent: Block) {
        let above = self.node(parent);
        let jump = self.node(above.jump);
        let doubles = above.depth - jump.depth == jump.depth - self.node(jump.jump).depth;
        let jump = if doubles { jump.jump } else { parent };
        self.nodes[block.index()] = Node { parent, jump, depth: above.depth + 1, ..UNVISITED };
    }

    fn number(&mut self, cfg: &Cfg) {
        let order = cfg.order();
        self.nodes[0].size = 0;
        // Children come last to first, and each notes how much of its parent's subtree lies from it on.
        for &block in order[1..].iter().rev() {
            let (parent, size) = (self.node(block).parent, self.node(block).size + 1);
            self.nodes[parent.index()].size += size;
            let first = self.node(parent).size;
            let node = &mut self.nodes[block.index()];
            (node.first, node.size) = (first, size);
        }
        self.nodes[0] = Node { first: 0, size: order.len() as u32, ..self.nodes[0] };
        self.preorder.resize(order.len(), Block::ENTRY);
        for &block in &order[1..] {
            let (node, parent) = (self.node(block), self.node(self.node(block).parent));
            let first = parent.first + parent.size - node.first;
            self.nodes[block.index()].first = first;
            self.preorder[first as usize] = block;
        }
    }

    #[inline]
    fn node(&self, block: Block) -> &Node {
        &self.nodes[block.index()]
    }

    /// The immediate dominator; none for the entry and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        let node = self.node(block);
        (block != Block::ENTRY && node.size != 0).then_some(node.parent)
    }

    /// The reachable blocks, each followed by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// How many blocks strictly dominate the reachable `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.node(block).depth
    }

    /// Whether every path to `b` passes `a`. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.node(a), self.node(b));
        b.first.wrapping_sub(a.first) < a.size
    }

    /// The deepest block that dominates the reachable blocks `a` and `b`.
    #[inline]
    pub fn common(&self, a: Block, b: Block) -> Block {
        if a == b { a } else { self.climb(a, b) }
    }

    fn climb(&self, a: Block, b: Block) -> Block {
        let (mut a, mut b) = if self.depth(a) >= self.depth(b) { (a, b) } else { (b, a) };
        let depth = self.depth(b);
        while self.depth(a) > depth {
            let node = self.node(a);
            a = if self.depth(node.jump) >= depth { node.jump } else { node.parent };
        }
        while a != b {
            let (x, y) = (self.node(a), self.node(b));
            (a, b) = if x.jump == y.jump { (x.parent, y.parent) } else { (x.jump, y.jump) };
        }
        a
    }
}
