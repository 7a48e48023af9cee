//! Conversions between floats and integers, in terms of signed or narrower ones. Each rounds once.

use extant_mir::{FloatFormat, Opcode, Pred, Reg, Ty, op};

use super::float::{power_of_two, two_to_the};
use crate::Emitter;

pub(super) fn to_unsigned_through_signed(emit: &mut Emitter, ty: Ty, a: Reg) -> Reg {
    let half_range = power_of_two(emit, emit.ty(a), i64::from(ty.bits()) - 1);
    let small = emit.value(op::G_FPTOSI, ty, a);
    let excess = emit.binary(op::G_FSUB, a, half_range);
    let (excess, top_bit) = (emit.value(op::G_FPTOSI, ty, excess), emit.bit(ty, ty.bits() - 1));
    let large = emit.xor(excess, top_bit);
    let is_small = emit.fcmp(Pred::FOlt, a, half_range);
    emit.select(is_small, small, large)
}

/// Shifts the significand by the exponent. This serves integers of any width.
pub(super) fn to_integer_by_fields(emit: &mut Emitter, opcode: Opcode, ty: Ty, a: Reg) -> Reg {
    let (float, format) = (emit.ty(a), FloatFormat::of(emit.ty(a)));
    let (wide, point) = (ty.with_bits(ty.bits().max(float.bits())), format.precision - 1);
    let bits = emit.bits_of(a);
    let unsigned = emit.shl(bits, 1);
    let stored = emit.lshr(unsigned, format.exponent_at + 1);
    let (mask, leading_one) = (emit.low_bits(float.as_int(), point), emit.bit(float.as_int(), point));
    let fraction = emit.and(bits, mask);
    let significand = emit.or(fraction, leading_one);
    let significand = emit.zext(wide, significand);

    let left = emit.binary_with(op::G_SUB, stored, format.bias + i64::from(point));
    let (has_fraction, right) = (emit.icmp_with(Pred::Slt, left, 0), emit.neg(left));
    let [raised, lowered] = [(op::G_SHL, left), (op::G_LSHR, right)].map(|(shift, amount)| {
        let amount = emit.zext(wide, amount);
        emit.binary(shift, significand, amount)
    });
    let shifted = emit.select(has_fraction, lowered, raised);
    let (is_under_one, zero) = (emit.icmp_with(Pred::Ult, stored, format.bias), emit.add_constant(wide, 0));
    let magnitude = emit.select(is_under_one, zero, shifted);
    let magnitude = emit.trunc(ty, magnitude);
    if opcode == op::G_FPTOUI {
        return magnitude;
    }
    let (is_negative, negated) = (emit.icmp_with(Pred::Slt, bits, 0), emit.neg(magnitude));
    emit.select(is_negative, negated, magnitude)
}

pub(super) fn to_integer_saturating(emit: &mut Emitter, opcode: Opcode, ty: Ty, a: Reg) -> Reg {
    let (float, is_signed) = (emit.ty(a), opcode == op::G_FPTOSI_SAT);
    let value_bits = ty.bits() - u32::from(is_signed);
    let converted = emit.value(if is_signed { op::G_FPTOSI } else { op::G_FPTOUI }, ty, a);
    let (limit, maximum) = (power_of_two(emit, float, value_bits.into()), emit.low_bits(ty, value_bits));
    let is_too_large = emit.fcmp(Pred::FOge, a, limit);
    let mut result = emit.select(is_too_large, maximum, converted);
    let is_in_range = if is_signed {
        let (lower_limit, minimum) = (emit.unary(op::G_FNEG, limit), emit.not(maximum));
        let is_too_small = emit.fcmp(Pred::FOle, a, lower_limit);
        result = emit.select(is_too_small, minimum, result);
        emit.fcmp(Pred::FOeq, a, a)
    } else {
        let zero = emit.add_constant(float, 0);
        emit.fcmp(Pred::FOgt, a, zero)
    };
    let zero = emit.add_constant(ty, 0);
    emit.select(is_in_range, result, zero)
}

/// The narrowest usual integer that holds the precision of `float` and two bits to round by.
fn rounding_width(float: Ty) -> u32 {
    (FloatFormat::of(float).precision + 2).next_power_of_two().max(32)
}

pub(super) fn from_unsigned(emit: &mut Emitter, float: Ty, a: Reg) -> Reg {
    let ty = emit.ty(a);
    if ty.bits() > rounding_width(float) && !emit.has(op::G_SITOFP, ty) {
        return from_top_bits(emit, float, a);
    }
    let is_large = emit.icmp_with(Pred::Slt, a, 0);
    if FloatFormat::of(float).precision + 3 > ty.bits() {
        // Either signed reading is exact, so only the sum rounds.
        let (signed, range) = (emit.value(op::G_SITOFP, float, a), power_of_two(emit, float, ty.bits().into()));
        let zero = emit.add_constant(float, 0);
        let correction = emit.select(is_large, range, zero);
        return emit.binary(op::G_FADD, signed, correction);
    }
    // Halving keeps the lost bit in the lowest, where it still decides ties.
    let (half, lost) = (emit.lshr(a, 1), emit.binary_with(op::G_AND, a, 1));
    let half = emit.or(half, lost);
    let in_range = emit.select(is_large, half, a);
    let converted = emit.value(op::G_SITOFP, float, in_range);
    let doubled = emit.binary(op::G_FADD, converted, converted);
    emit.select(is_large, doubled, converted)
}

/// Converts the highest significant bits, with the lowest set if any below them is, and scales the result.
fn from_top_bits(emit: &mut Emitter, float: Ty, a: Reg) -> Reg {
    let ty = emit.ty(a);
    let (narrow, count) = (ty.with_bits(rounding_width(float)), ty.with_bits(32));
    let leading = emit.unary(op::G_CTLZ, a);
    let (leading, most) = (emit.trunc(count, leading), emit.add_constant(count, (ty.bits() - narrow.bits()).into()));
    let dropped = emit.binary(op::G_USUBSAT, most, leading);
    let amount = emit.zext(ty, dropped);
    let top = emit.binary(op::G_LSHR, a, amount);
    let kept = emit.binary(op::G_SHL, top, amount);
    let (is_inexact, top) = (emit.icmp(Pred::Ne, kept, a), emit.trunc(narrow, top));
    let sticky = emit.binary_with(op::G_OR, top, 1);
    let top = emit.select(is_inexact, sticky, top);
    let converted = emit.value(op::G_UITOFP, float, top);
    let exponent = emit.binary_with(op::G_UMIN, dropped, FloatFormat::of(float).bias + 1);
    let exponent = emit.zext(float.as_int(), exponent);
    let scale = two_to_the(emit, float, exponent);
    emit.binary(op::G_FMUL, converted, scale)
}

/// Only for integers that [`from_unsigned`] narrows; it turns the others into signed conversions.
pub(super) fn from_signed(emit: &mut Emitter, float: Ty, a: Reg) -> Option<Reg> {
    if emit.ty(a).bits() <= rounding_width(float) {
        return None;
    }
    let magnitude = emit.unary(op::G_ABS, a);
    let converted = from_top_bits(emit, float, magnitude);
    let (is_negative, negated) = (emit.icmp_with(Pred::Slt, a, 0), emit.unary(op::G_FNEG, converted));
    Some(emit.select(is_negative, negated, converted))
}
