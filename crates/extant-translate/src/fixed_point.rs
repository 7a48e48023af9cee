//! Multiplication and division of fixed-point numbers, in a type that is twice as wide. Results round down.

use extant_ir::{Intrinsic, Intrinsic::*};
use extant_mir::{Pred, Reg, op};

use super::Lowering;

impl Lowering<'_> {
    /// `llvm.{s,u}{mul,div}.fix` and their saturating forms. None if the scale does not suit the type.
    pub(super) fn fixed_point(&mut self, intrinsic: Intrinsic, args: &[Reg]) -> Option<Reg> {
        let is_signed = matches!(intrinsic, SMulFix | SMulFixSat | SDivFix | SDivFixSat);
        let (ty, scale) = (self.builder.ty(args[0]), self.builder.constant(args[2])?);
        let magnitude_bits = ty.bits() - u32::from(is_signed);
        if !(0..=magnitude_bits.into()).contains(&scale) {
            return None;
        }
        let (wide, extend) = (ty.with_bits(2 * ty.bits()), if is_signed { op::G_SEXT } else { op::G_ZEXT });
        let [a, b] = [args[0], args[1]].map(|arg| self.resize(extend, wide, arg));
        let mut exact = if matches!(intrinsic, SMulFix | UMulFix | SMulFixSat | UMulFixSat) {
            let product = self.builder.binary(op::G_MUL, a, b);
            self.builder.binary_with(if is_signed { op::G_ASHR } else { op::G_LSHR }, product, scale)
        } else {
            let dividend = self.builder.binary_with(op::G_SHL, a, scale);
            if is_signed { self.floor_quotient(dividend, b) } else { self.builder.binary(op::G_UDIV, dividend, b) }
        };
        if matches!(intrinsic, SMulFixSat | UMulFixSat | SDivFixSat | UDivFixSat) {
            exact = self.clamp(exact, magnitude_bits, is_signed);
        }
        Some(self.builder.value(op::G_TRUNC, ty, exact))
    }

    fn floor_quotient(&mut self, a: Reg, b: Reg) -> Reg {
        let ty = self.builder.ty(a);
        let quotient = self.builder.binary(op::G_SDIV, a, b);
        let (product, signs) = (self.builder.binary(op::G_MUL, quotient, b), self.builder.binary(op::G_XOR, a, b));
        let (is_inexact, is_negative) = (self.compare(Pred::Ne, product, a), self.compare_with(Pred::Slt, signs, 0));
        let is_too_high = self.builder.binary(op::G_AND, is_inexact, is_negative);
        let correction = self.resize(op::G_SEXT, ty, is_too_high);
        self.builder.binary(op::G_ADD, quotient, correction)
    }

    /// The nearest number to `value` that takes no more than `bits`, besides any sign.
    fn clamp(&mut self, value: Reg, bits: u32, is_signed: bool) -> Reg {
        let ty = self.builder.ty(value);
        let ones = self.builder.add_constant(ty, -1);
        let least = self.builder.binary_with(op::G_SHL, ones, bits.into());
        let most = self.builder.binary(op::G_XOR, least, ones);
        let capped = self.builder.binary(if is_signed { op::G_SMIN } else { op::G_UMIN }, value, most);
        if is_signed { self.builder.binary(op::G_SMAX, capped, least) } else { capped }
    }
}
