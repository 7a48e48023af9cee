//! Taking vectors apart into halves, and joining those. Where a half is in memory, it is loaded by itself.

use extant_mir::op::*;
use extant_mir::{Inst, Leaf, Opcode, Position, Properties, Reg, Shape, VectorMatch};

use super::{Sse, register_type};
use crate::address::MemoryBuilder;
use crate::registers::is_wide_type;
use crate::select::addressing::address;
use crate::table::*;

/// How many instructions a load may be repeated after.
const WINDOW: usize = 64;

/// One half of a YMM register. A low half may be in an XMM register instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Half {
    pub vector: Reg,
    pub is_high: bool,
}

impl Sse<'_, '_> {
    /// The load that gives the low bytes of `value`, if the memory is still the same here.
    fn repeatable_load(&self, value: Reg) -> Option<Inst> {
        let load = self.produced_by(value, G_LOAD).or(self.produced_by(value, G_ZEXTLOAD));
        let load = load.filter(|&load| self[load].access.is_simple())?;
        let may_write =
            |inst: Inst| self[inst].has(Properties::STORES | Properties::EFFECTS) || !self[inst].access.is_simple();
        let is_here = |inst: Inst| self.position == Position::Before(inst);
        self.following(load)
            .take(WINDOW)
            .find(|&inst| is_here(inst) || may_write(inst))
            .is_some_and(is_here)
            .then_some(load)
    }

    /// Gives `instruction` the `bytes` of `vector` from `offset` on straight from memory, if they are there.
    pub(super) fn load_part(
        &mut self,
        instruction: (Opcode, Shape),
        vector: Reg,
        offset: u32,
        bytes: u32,
    ) -> Option<Reg> {
        let load = self.repeatable_load(vector).filter(|&load| offset + bytes <= self[load].access.bytes)?;
        let (pointer, access) = (self.input(load, 0), self[load].access.piece(offset, bytes));
        let (at, result) = (address(self.s, pointer), self.add_reg(register_type(is_wide_form(instruction.0))));
        self.access_at(instruction, result, (), at.plus(offset.into()), access);
        Some(result)
    }

    pub(super) fn high_half(&mut self, vector: Reg) -> Reg {
        if !is_wide_type(self.ty(vector)) {
            return self.at_width(false, |v| v.pshufd(vector, [2, 3, 2, 3]));
        }
        self.load_part((FLOAD, Shape::S128), self.holder(vector), 16, 16)
            .unwrap_or_else(|| self.at_width(true, |v| v.whole(VEXTRACT, (vector, 1))))
    }

    /// A register with the lane at `index` of `vector` in its low 128 bits, and the index there.
    pub(super) fn half_with(&mut self, vector: Reg, bits: u32, index: u32) -> (Reg, u32) {
        let count = 128 / bits;
        (if index < count { vector } else { self.high_half(vector) }, index % count)
    }

    /// A YMM register of these halves.
    pub(super) fn join_halves(&mut self, low: Half, high: Half) -> Reg {
        self.at_width(true, |v| match (low.is_high, high.is_high) {
            (false, false) => v.whole(VINSERT, (low.vector, high.vector, 1)),
            (false, true) if low.vector == high.vector => low.vector,
            (false, true) => v.by_lane(BLEND, 32, (low.vector, high.vector, 0xf0)),
            (true, is_high) => v.whole(VPERM2, (low.vector, high.vector, 0x21 | i64::from(is_high) << 4)),
        })
    }

    /// A YMM register of two XMM registers.
    pub(super) fn join(&mut self, low: Reg, high: Reg) -> Reg {
        let [low, high] = [low, high].map(|half| match self.through(half, G_HIGH_HALF) {
            Some(vector) => Half { vector, is_high: true },
            None => Half { vector: self.holder(half), is_high: false },
        });
        self.join_halves(low, high)
    }

    pub(super) fn concat(&mut self, inst: Inst) -> Reg {
        let (low, high) = self.pair(inst);
        match (self.narrowing(low), self.narrowing(high)) {
            _ if self.leaf(high) == Some(Leaf::Undefined) => low,
            (Some(first), Some(second)) if self[first].opcode() == self[second].opcode() => {
                self.narrow(first, Some(second))
            }
            _ if self.is_wide => self.join(low, high),
            _ if self.constant(high) == Some(0)
                && let Some(padded) = self.load_part((FLOAD, Shape::S64), low, 0, 8) =>
            {
                padded
            }
            _ => {
                let (interleave, low, high) = self.same_halves(low, high);
                self.by_lane(interleave, 64, (low, high))
            }
        }
    }
}
