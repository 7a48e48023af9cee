//! What a target's selection works with: a builder, and questions about the producers of inputs.

use std::ops::{Deref, DerefMut};

use extant_mir::{Block, Builder, Inst, Opcode, Operand, Pred, Reg, Settings, Unsupported, op};
use smallvec::SmallVec;

use super::usage::Usage;

/// A builder that stands before the instruction being selected.
#[derive(Debug)]
pub struct Selector<'f> {
    pub(super) builder: Builder<'f>,
    pub(super) usage: &'f Usage,
    pub(super) block: Block,
    /// The choices for this function.
    pub settings: &'f Settings,
}

impl Selector<'_> {
    /// Whether the current block runs at most slightly more often than that of `producer`.
    pub fn is_not_hotter(&self, producer: Inst) -> bool {
        let there = self.block_of(producer);
        there == self.block || self[self.block].frequency <= self[there].frequency * 1.25
    }

    /// Whether the instruction being selected runs several times for each call, so that its constants will be hoisted.
    pub fn is_in_hot_code(&self) -> bool {
        self[self.block].frequency > 2.0
    }

    /// The producer of `reg`, if `reg` has one use, and folding it here would not move its work into hotter code.
    pub fn sole(&self, reg: Reg) -> Option<Inst> {
        self.producer(reg).filter(|&inst| self.use_count(reg) == 1 && self.is_not_hotter(inst))
    }

    /// [`Selector::sole`], if it has `opcode`.
    pub fn foldable(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.sole(reg).filter(|&inst| self[inst].opcode() == opcode)
    }

    /// The known bits of `reg`, or of each of its lanes, from a few producers up. Those must not be selected yet.
    pub fn facts(&self, reg: Reg) -> extant_bits::Facts {
        const DEPTH: u32 = 5;
        extant_mir::facts::facts_near(self, reg, DEPTH)
    }

    /// Whether any operand of `inst` is a vector.
    pub fn touches_vectors(&self, inst: Inst) -> bool {
        self.operands(inst).iter().filter_map(|operand| operand.as_reg()).any(|reg| self.ty(reg).is_vector())
    }

    /// The error for a generic instruction that the target has no pattern for.
    pub fn unselectable(&self, inst: Inst) -> Unsupported {
        Unsupported::new(
            self.origin,
            format!("no {} instruction does `{}`", self.machine.name, self.display_inst(inst)),
        )
    }

    /// The inputs of `inst`, to be used while adding instructions.
    pub fn copied_inputs(&self, inst: Inst) -> SmallVec<[Operand; 4]> {
        SmallVec::from_slice(self.inputs(inst))
    }

    /// The same comparison as `pred` against `bound`, with the neighbouring constant if only that one `fits`.
    pub fn comparable_constant(&mut self, pred: Pred, bound: Reg, fits: impl Fn(i64) -> bool) -> (Pred, Reg) {
        let ty = self.ty(bound);
        let Some(value) = self.constant(bound).filter(|&value| !fits(value)) else { return (pred, bound) };
        let (other, step) = match pred {
            Pred::Slt => (Pred::Sle, -1),
            Pred::Sle => (Pred::Slt, 1),
            Pred::Sgt => (Pred::Sge, 1),
            Pred::Sge => (Pred::Sgt, -1),
            Pred::Ult => (Pred::Ule, -1),
            Pred::Ule => (Pred::Ult, 1),
            Pred::Ugt => (Pred::Uge, 1),
            Pred::Uge => (Pred::Ugt, -1),
            _ => return (pred, bound),
        };
        let neighbour = ty.signed(value.wrapping_add(step));
        let is_above = if pred.is_signed() { neighbour > value } else { neighbour as u64 > value as u64 };
        if is_above == (step > 0) && fits(neighbour) {
            (other, self.add_constant(ty, neighbour))
        } else {
            (pred, bound)
        }
    }

    /// The first two inputs of `inst`.
    pub fn pair(&self, inst: Inst) -> (Reg, Reg) {
        (self.input(inst, 0), self.input(inst, 1))
    }

    /// Both orders of those inputs.
    pub fn both_ways(&self, inst: Inst) -> [(Reg, Reg); 2] {
        let (a, b) = self.pair(inst);
        [(a, b), (b, a)]
    }

    /// If `reg` is `opcode a, constant`: `a` and the constant.
    pub fn with_constant(&self, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
        let inst = self.produced_by(reg, opcode)?;
        Some((self.input(inst, 0), self.constant(self.input(inst, 1))?))
    }

    /// If `reg` is a shift or rotation with this opcode by a constant under its width: the value and the amount.
    pub fn shifted_by_constant(&self, reg: Reg, opcode: Opcode) -> Option<(Reg, u32)> {
        let (value, amount) = self.with_constant(reg, opcode)?;
        (0..i64::from(self.ty(reg).bits())).contains(&amount).then_some((value, amount as u32))
    }

    /// What the conversion `inst` to an integer reads, and the one of these `roundings` that it may do on the way.
    pub fn rounded_input<T: Copy>(&self, inst: Inst, roundings: &[(Opcode, T)]) -> Option<(Reg, T)> {
        let rounding = self.sole(self.input(inst, 0))?;
        let &(_, mode) = roundings.iter().find(|row| row.0 == self[rounding].opcode())?;
        Some((self.input(rounding, 0), mode))
    }

    /// If `reg` is `!a`: `a`.
    pub fn complemented(&self, reg: Reg) -> Option<Reg> {
        self.with_constant(reg, op::G_XOR).filter(|&(_, constant)| constant == -1).map(|(value, _)| value)
    }

    /// If `reg` is `0 - a`: `a`.
    pub fn negated(&self, reg: Reg) -> Option<Reg> {
        let (zero, value) = self.pair(self.produced_by(reg, op::G_SUB)?);
        (self.constant(zero) == Some(0)).then_some(value)
    }

    /// A register whose low `bits` are those of `reg`, from before any masks and changes of width that keep them.
    pub fn low_bits_of(&self, mut reg: Reg, bits: u32) -> Reg {
        const MOST_STEPS: usize = 4;
        for _ in 0..MOST_STEPS {
            let Some(inst) = self.producer(reg) else { break };
            let keeps_them = match self[inst].opcode() {
                op::G_ZEXT | op::G_SEXT | op::G_ANYEXT | op::G_TRUNC => self.ty(self.input(inst, 0)).bits() >= bits,
                op::G_AND => self.constant(self.input(inst, 1)).is_some_and(|mask| mask.trailing_ones() >= bits),
                op::G_SEXT_INREG => self.inputs(inst)[1].imm() >= i64::from(bits),
                _ => false,
            };
            if !keeps_them || self.use_count(reg) > 1 {
                break;
            }
            reg = self.input(inst, 0);
        }
        reg
    }

    /// An instruction just before `inst` that has `opcode` and the same inputs, such as the other half of a product.
    pub fn sibling(&self, inst: Inst, opcode: Opcode) -> Option<Inst> {
        const NEAR: usize = 6;
        let is_sibling =
            |&other: &Inst| self[other].opcode() == opcode && self.both_ways(inst).contains(&self.pair(other));
        self.preceding(inst).take(NEAR).find(is_sibling)
    }

    /// `address` as a base and a constant offset that `fits`. A slot comes back as a leaf, with its offset.
    pub fn base_and_offset(&self, address: Reg, fits: impl Fn(i64) -> bool) -> (Reg, i64) {
        let parts = self.with_constant(address, op::G_ADD);
        parts.filter(|&(_, offset)| fits(offset) && !self.feeds_phi(address)).unwrap_or((address, 0))
    }

    /// The two terms of `address`, if it is a sum that is better folded into its accesses than kept in a register.
    pub fn address_terms(&self, address: Reg) -> Option<Inst> {
        let sum = self.produced_by(address, op::G_ADD)?;
        (self.is_only_an_address(address) && self.is_not_hotter(sum)).then_some(sum)
    }
}

impl<'f> Deref for Selector<'f> {
    type Target = Builder<'f>;

    #[inline]
    fn deref(&self) -> &Builder<'f> {
        &self.builder
    }
}

impl DerefMut for Selector<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
