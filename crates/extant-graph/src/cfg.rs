//! Successors, predecessors and reverse postorder.

use cranelift_entity::EntityRef;

use crate::{Block, Lists};

const UNREACHED: u32 = u32::MAX;

/// A snapshot of a function's edges. Several edges between the same two blocks count as one.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    successors: Lists<Block>,
    predecessors: Lists<Block>,
    order: Vec<Block>,
    position: Vec<u32>,
    edges: Vec<(u32, Block)>,
    stack: Vec<(Block, u32)>,
}

impl Cfg {
    /// Reads the edges of `count` blocks.
    pub fn compute<I: IntoIterator<Item = Block>>(&mut self, count: usize, mut successors: impl FnMut(Block) -> I) {
        self.successors.clear();
        self.edges.clear();
        let last_predecessor = &mut self.position;
        last_predecessor.clear();
        last_predecessor.resize(count, UNREACHED);
        for from in (0..count).map(Block::new) {
            for to in successors(from) {
                if std::mem::replace(&mut last_predecessor[to.index()], from.as_u32()) != from.as_u32() {
                    self.successors.push(to);
                    self.edges.push((to.as_u32(), from));
                }
            }
            self.successors.end_list();
        }
        self.predecessors.group(count, &self.edges);
        self.compute_order();
    }

    fn compute_order(&mut self) {
        self.order.clear();
        self.position.fill(UNREACHED);
        if self.position.is_empty() {
            return;
        }
        self.position[0] = 0;
        let (mut block, mut rest) = (Block::ENTRY, self.successors.get(0));
        loop {
            // Last successor first, so that the reversed order follows the source.
            if let Some((&next, earlier)) = rest.split_last() {
                rest = earlier;
                if std::mem::replace(&mut self.position[next.index()], 0) == UNREACHED {
                    self.stack.push((block, rest.len() as u32));
                    (block, rest) = (next, self.successors.get(next.index()));
                }
                continue;
            }
            self.order.push(block);
            let Some((parent, left)) = self.stack.pop() else { break };
            (block, rest) = (parent, &self.successors.get(parent.index())[..left as usize]);
        }
        self.order.reverse();
        for (position, block) in self.order.iter().enumerate() {
            self.position[block.index()] = position as u32;
        }
    }

    /// How many blocks there are, reachable or not.
    pub fn block_count(&self) -> usize {
        self.position.len()
    }

    /// The distinct successors of `block`.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.get(block.index())
    }

    /// The distinct predecessors of `block`, unreachable ones included, in ascending order.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.index())
    }

    /// The reachable blocks in reverse postorder: each comes after its dominators.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where `block` stands in [`Cfg::order`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.position[block.index()]
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != UNREACHED
    }
}
