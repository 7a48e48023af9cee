//! Which blocks and edges are still live during the walk, and the dominator tree of those.

use cranelift_entity::SecondaryMap;
use extant_ir::{Block, Opcode, Value};

use super::Rewriter;

/// The most steps that are spent on finding a better dominator than the one that a block had before the walk.
const MAX_STEPS: u32 = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Ahead,
    Dead,
    Live {
        parent: Block,
        depth: u32,
    },
}

#[derive(Default)]
pub(super) struct Flow {
    states: SecondaryMap<Block, State>,
    /// The dominators of the current block, by depth.
    chain: Vec<Block>,
    /// For the target of a `switch`: the block that the `switch` ends, and the case, if only one leads there.
    pub cases: SecondaryMap<Block, Option<(Block, Option<Value>)>>,
}

impl Flow {
    pub fn reset(&mut self, blocks: usize) {
        self.states.clear();
        self.states.resize(blocks);
        self.chain.clear();
        self.cases.clear();
    }

    #[inline]
    pub fn dominates_current(&self, block: Block) -> bool {
        matches!(self.states[block], State::Live { depth, .. } if self.chain.get(depth as usize) == Some(&block))
    }

    /// Whether the walk has not reached `block` yet.
    pub fn is_ahead(&self, block: Block) -> bool {
        self.states[block] == State::Ahead
    }

    fn place(&self, block: Block) -> (Block, u32) {
        let State::Live { parent, depth } = self.states[block] else {
            unreachable!("a live block's dominators are live")
        };
        (parent, depth)
    }

    fn common_dominator(&self, mut a: Block, mut b: Block, steps: &mut u32) -> Option<Block> {
        while a != b {
            *steps = steps.checked_sub(1)?;
            let deeper = if self.place(a).1 >= self.place(b).1 { &mut a } else { &mut b };
            *deeper = self.place(*deeper).0;
        }
        Some(a)
    }

    fn make_current(&mut self, mut block: Block, parent: Block) {
        let depth = if block == parent { 0 } else { self.place(parent).1 + 1 };
        self.states[block] = State::Live { parent, depth };
        self.chain.resize(depth as usize + 1, Block::ENTRY);
        loop {
            let (parent, depth) = self.place(block);
            if std::mem::replace(&mut self.chain[depth as usize], block) == block {
                break;
            }
            block = parent;
        }
    }
}

impl Rewriter<'_, '_> {
    /// Makes `block` the current one, unless nothing leads to it any more.
    pub(super) fn enter(&mut self, block: Block) -> bool {
        let (graph, flow) = (&self.editor.graph, &self.tables.flow);
        let old_parent = graph.dominators.parent(block).unwrap_or(block);
        let (mut parent, mut entries, mut steps) = (None, 0, MAX_STEPS);
        for from in self.live_predecessors(block).filter(|&from| !graph.dominators.dominates(block, from)) {
            entries += 1;
            parent = match parent {
                // The edge enters a cycle from the side, and whether it is live is not known yet.
                _ if flow.is_ahead(from) => {
                    (steps, entries) = (0, entries + 1);
                    Some(old_parent)
                }
                None => Some(from),
                Some(parent) if steps > 0 => flow.common_dominator(parent, from, &mut steps).or(Some(old_parent)),
                Some(_) => Some(old_parent),
            };
            if flow.states[old_parent] == State::Dead {
                parent = None;
                break;
            }
        }
        let Some(parent) = parent.or((block == Block::ENTRY).then_some(block)) else {
            self.tables.flow.states[block] = State::Dead;
            return false;
        };
        self.tables.flow.make_current(block, parent);
        self.block = block;
        if entries == 1 {
            self.assume_edge(parent, block);
        }
        true
    }

    /// Whether the edge may still be taken. One from a block that is ahead counts as live.
    pub(super) fn is_live_edge(&self, from: Block, to: Block) -> bool {
        let (body, last) = (&self.editor.body, self.editor.terminator(from));
        match (self.tables.flow.states[from], body[last].opcode) {
            (State::Dead, _) | (_, Opcode::Unreachable) => false,
            (State::Ahead, _) => self.editor.graph.cfg.is_reachable(from),
            (_, Opcode::Br) => body.operands(last).contains(&to.into()),
            _ => true,
        }
    }

    pub(super) fn live_predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.editor.graph.cfg.predecessors(block).iter().copied().filter(move |&from| self.is_live_edge(from, block))
    }

    /// Whether `value` is defined before the current block starts.
    pub(super) fn is_defined_above(&self, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| {
            let is_above = |block| block != self.block && self.tables.flow.dominates_current(block);
            match self.editor.body[inst].opcode {
                Opcode::Param => true,
                // Its result is not there on all its edges.
                Opcode::Invoke | Opcode::CallBr => false,
                _ => self.editor.body.block_of(inst).is_some_and(is_above),
            }
        })
    }
}
