//! The forest of natural loops. A cycle with two entries is not a loop here.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::{Block, Cfg, Dominators};

/// A natural loop. An inner loop has a smaller number than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Copy, Debug)]
struct LoopData {
    header: Block,
    parent: PackedOption<Loop>,
    /// Union-find link towards the outermost loop found so far.
    outer: Loop,
    depth: u32,
    /// Position in the forest's preorder, and the number of loops in the subtree.
    first: u32,
    size: u32,
}

/// Which loops there are, and how they nest.
#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<PackedOption<Loop>>,
    stack: Vec<Block>,
}

impl Loops {
    /// Finds the loops of `cfg`.
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        self.loops.clear();
        self.innermost.clear();
        self.innermost.resize(cfg.block_count(), None.into());
        for &header in cfg.order().iter().rev() {
            self.stack.extend(cfg.predecessors(header).iter().filter(|&&p| dominators.dominates(header, p)));
            if !self.stack.is_empty() {
                self.collect_body(header, cfg);
            }
        }
        self.number();
    }

    /// Walks back from the latches on the stack, stepping over the loops already found.
    fn collect_body(&mut self, header: Block, cfg: &Cfg) {
        let new = self.loops.next_key();
        self.loops.push(LoopData { header, parent: None.into(), outer: new, depth: 1, first: 0, size: 1 });
        self.innermost[header.index()] = new.into();
        while let Some(block) = self.stack.pop() {
            let entry = match self.innermost(block).map(|inner| self.outermost(inner)) {
                Some(inner) if inner == new => continue,
                Some(inner) => {
                    self.loops[inner].parent = new.into();
                    self.loops[inner].outer = new;
                    self.loops[new].size += self.loops[inner].size;
                    self.loops[inner].header
                }
                None => {
                    self.innermost[block.index()] = new.into();
                    block
                }
            };
            self.stack.extend(cfg.predecessors(entry).iter().filter(|&&p| cfg.is_reachable(p)));
        }
    }

    fn outermost(&mut self, mut inner: Loop) -> Loop {
        while self.loops[inner].outer != inner {
            let next = self.loops[self.loops[inner].outer].outer;
            self.loops[inner].outer = next;
            inner = next;
        }
        inner
    }

    fn number(&mut self) {
        let mut next_root = 0;
        let mut next_child = vec![0; self.loops.len()];
        for id in self.loops.keys().rev() {
            let parent = self.parent(id);
            let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent.index()]);
            self.loops[id].first = *next;
            *next += self.loops[id].size;
            next_child[id.index()] = self.loops[id].first + 1;
            self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
        }
    }

    /// All loops, inner ones first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The smallest loop that holds `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()].expand()
    }

    /// The only block of the loop that is entered from outside it.
    #[inline]
    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    /// Whether `block` is the header of a loop.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|id| self.header(id) == block)
    }

    /// The loop directly around this one.
    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent.expand()
    }

    /// Whether no loop lies inside this one.
    pub fn is_leaf(&self, id: Loop) -> bool {
        self.loops[id].size == 1
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    /// Whether `block` lies in the loop, or in one inside it.
    #[inline]
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        let outer = &self.loops[id];
        self.innermost(block).is_some_and(|inner| self.loops[inner].first.wrapping_sub(outer.first) < outer.size)
    }
}
