//! Comparisons, and selects by their masks.

use extant_mir::op::*;
use extant_mir::{Inst, Operand, Pred, Reg};

use super::Sse;
use crate::Features;
use crate::registers::xmm;
use crate::select::float;
use crate::table::*;

impl Sse<'_, '_> {
    pub(super) fn compare(&mut self, inst: Inst) -> Reg {
        match self.mask_or_inverse(inst) {
            (mask, false) => mask,
            (inverse, true) => self.with_repeated(PXOR, 8, inverse, -1),
        }
    }

    /// The mask of the comparison `inst`, or else its inverse and true.
    fn mask_or_inverse(&mut self, inst: Inst) -> (Reg, bool) {
        let (pred, a, b) = (self.inputs(inst)[0].pred(), self.input(inst, 1), self.input(inst, 2));
        let bits = self.ty(a).bits();
        let are_small = || [a, b].iter().all(|&side| self.facts(side).unsigned_width() < bits);
        let pred = if pred.is_unsigned() && are_small() { pred.with_other_sign() } else { pred };
        let (pred, a, b) = if matches!(pred, Pred::Slt | Pred::Sge | Pred::Ult | Pred::Uge) {
            (pred.swapped(), b, a)
        } else {
            (pred, a, b)
        };
        match pred {
            Pred::Eq | Pred::Ne => (self.equal(bits, a, b), pred == Pred::Ne),
            Pred::Sgt | Pred::Sle if bits == 64 && self.constant(a) == Some(0) => {
                (self.signs(64, b), pred == Pred::Sle)
            }
            Pred::Sgt | Pred::Sle if bits == 64 && self.constant(b) == Some(-1) => {
                (self.signs(64, a), pred == Pred::Sgt)
            }
            Pred::Sgt | Pred::Sle => (self.greater(bits, a, b, true), pred == Pred::Sle),
            Pred::Ugt | Pred::Ule if bits < 32 => {
                let excess = self.by_lane(PSUBUS, bits, (a, b));
                (self.with_repeated(PCMPEQ, bits, excess, 0), pred == Pred::Ugt)
            }
            Pred::Ugt | Pred::Ule if bits == 32 && self.has(Features::AVX) => {
                let least = self.by_lane(PMINU, bits, (a, b));
                (self.by_lane(PCMPEQ, bits, (least, a)), pred == Pred::Ugt)
            }
            Pred::Ugt | Pred::Ule => (self.greater(bits, a, b, false), pred == Pred::Ule),
            _ => (float::compare_to_mask(self.s, pred, a, b, self.features), false),
        }
    }

    fn equal(&mut self, bits: u32, a: Reg, b: Reg) -> Reg {
        if bits < 64 || self.has(Features::SSE41) {
            return self.by_lane(PCMPEQ, bits, (a, b));
        }
        let halves = self.by_lane(PCMPEQ, 32, (a, b));
        let swapped = self.pshufd(halves, [1, 0, 3, 2]);
        self.whole(PAND, (swapped, halves))
    }

    /// Flipping the sign bits turns an unsigned order into a signed one.
    fn greater(&mut self, bits: u32, a: Reg, b: Reg, is_signed: bool) -> Reg {
        let is_in_halves = bits == 64 && !self.has(Features::SSE42);
        let flipped = i64::from(!is_signed) << (bits - 1) | i64::from(is_in_halves) << 31;
        let [a, b] = [a, b].map(|side| match self.constant(side) {
            _ if flipped == 0 => side,
            Some(constant) => self.repeated(bits, constant ^ flipped),
            None => self.with_repeated(PXOR, bits, side, flipped),
        });
        if !is_in_halves {
            return self.by_lane(PCMPGT, bits, (a, b));
        }
        let [greater, equal] = [PCMPGT, PCMPEQ].map(|opcode| self.by_lane(opcode, 32, (a, b)));
        let low_is_greater = self.pshufd(greater, [0, 0, 2, 2]);
        let by_low = self.whole(PAND, (equal, low_is_greater));
        let in_high = self.whole(POR, (by_low, greater));
        self.pshufd(in_high, [1, 1, 3, 3])
    }

    pub(super) fn select(&mut self, inst: Inst) -> Reg {
        let [condition, a, b] = [0, 1, 2].map(|index| self.input(inst, index));
        let ty = self.ty(a);
        let result = self.add_reg(ty);
        if self
            .produced_by(condition, G_FCMP)
            .is_some_and(|comparison| float::select_extremum(self.s, result, comparison, a, b))
        {
            return result;
        }
        match self.foldable(condition, G_ICMP).map_or((condition, false), |comparison| self.mask_or_inverse(comparison))
        {
            (mask, false) => self.blend(ty.bits(), mask, a, b),
            (inverse, true) => self.blend(ty.bits(), inverse, b, a),
        }
    }

    /// `a` in the lanes of `bits` where `mask` has ones, and else `b`.
    pub(super) fn blend(&mut self, bits: u32, mask: Reg, a: Reg, b: Reg) -> Reg {
        match (self.constant(a), self.constant(b)) {
            (_, Some(0)) => self.whole(PAND, (mask, a)),
            (Some(0), _) => self.whole(PANDN, (mask, b)),
            (Some(-1), _) => self.whole(POR, (mask, b)),
            _ if self.has(Features::AVX) => self.by_lane(VBLENDV, if bits < 32 { 8 } else { bits }, (b, a, mask)),
            _ if self.has(Features::SSE41) => self.by_lane(BLENDV, 8, (b, a, Operand::fixed(mask, xmm(0)))),
            _ => {
                let parts = (self.whole(PAND, (a, mask)), self.whole(PANDN, (mask, b)));
                self.whole(POR, parts)
            }
        }
    }
}
