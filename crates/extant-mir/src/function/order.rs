//! The order of the instructions in each block.

use super::Function;
use crate::{Block, Inst, Properties, op};

/// A place between instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    /// Just before this instruction.
    Before(Inst),
    /// After everything in this block.
    End(Block),
}

impl Function {
    /// Every instruction, in the order of the layout.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self.insts(block))
    }

    /// Whether `inst` stands in a block.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self[inst].block.is_some()
    }

    /// The block that `inst` stands in.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn block_of(&self, inst: Inst) -> Block {
        self[inst].block.unwrap()
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Inst> {
        self[block].first.expand()
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Inst> {
        self[block].last.expand()
    }

    /// The last instruction of a finished block.
    #[inline]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn terminator(&self, block: Block) -> Inst {
        self[block].last.unwrap()
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self[inst].next.expand()
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self[inst].previous.expand()
    }

    /// The instructions of `block`, first to last.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first(block), |&inst| self.next(inst))
    }

    /// The instructions of `block`, last to first.
    #[inline]
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.last(block), |&inst| self.previous(inst))
    }

    /// The instructions after `inst` in its block.
    #[inline]
    pub fn following(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.next(inst), |&inst| self.next(inst))
    }

    /// The instructions before `inst` in its block, the nearest first.
    #[inline]
    pub fn preceding(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.previous(inst), |&inst| self.previous(inst))
    }

    /// `first` and the instructions after it, up to but without `end`.
    pub fn span(&self, first: Inst, end: Inst) -> impl Iterator<Item = Inst> {
        std::iter::once(first).chain(self.following(first)).take_while(move |&inst| inst != end)
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self[inst].opcode == op::PHI)
    }

    /// The blocks that the terminator of `block` names, with repeats.
    #[inline]
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.last(block).map_or(&[][..], |inst| self.inputs(inst)).iter().filter_map(|operand| operand.as_edge())
    }

    /// The first place in `block` where ordinary code can go.
    pub fn start_of(&self, block: Block) -> Position {
        let is_ordinary = |&inst: &Inst| self[inst].opcode != op::PHI && !self[inst].has(Properties::ENTRY);
        self.insts(block).find(is_ordinary).map_or(Position::End(block), Position::Before)
    }

    /// The place right after `inst`.
    pub fn after(&self, inst: Inst) -> Position {
        self.next(inst).map_or(Position::End(self.block_of(inst)), Position::Before)
    }

    /// Puts an instruction that stands nowhere at `position`.
    #[inline(always)]
    pub fn place(&mut self, inst: Inst, position: Position) {
        let (block, previous, next) = match position {
            Position::Before(next) => {
                let data = &mut self.insts[next];
                (data.block.unwrap(), std::mem::replace(&mut data.previous, inst.into()), next.into())
            }
            Position::End(block) => (block, std::mem::replace(&mut self.blocks[block].last, inst.into()), None.into()),
        };
        let data = &mut self.insts[inst];
        (data.block, data.previous, data.next) = (block.into(), previous, next);
        match previous.expand() {
            Some(previous) => self.insts[previous].next = inst.into(),
            None => self.blocks[block].first = inst.into(),
        }
    }

    #[inline]
    pub(super) fn unlink(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        let (block, previous, next) = (data.block.take().expect("it stands in a block"), data.previous, data.next);
        match previous.expand() {
            Some(previous) => self.insts[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next.expand() {
            Some(next) => self.insts[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Moves `inst` to `position`, which must not be given by `inst` itself.
    pub fn move_to(&mut self, inst: Inst, position: Position) {
        self.unlink(inst);
        self.place(inst, position);
    }
}
