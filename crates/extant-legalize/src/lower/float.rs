//! Floating-point operations in terms of integer logic, sums, comparisons and selects.

use extant_mir::{FloatFormat, Opcode, Pred, Reg, Ty, op};

use crate::Emitter;

/// The float `2^exponent`, where the integer `exponent` is as wide as it, and at most one past the largest.
pub(super) fn two_to_the(emit: &mut Emitter, ty: Ty, exponent: Reg) -> Reg {
    let format = FloatFormat::of(ty);
    let stored = emit.binary_with(op::G_ADD, exponent, format.bias);
    let mut bits = emit.shl(stored, format.exponent_at);
    if format.precision == format.exponent_at {
        let leading_one = emit.bit(ty.as_int(), format.precision - 1);
        bits = emit.or(bits, leading_one);
    }
    emit.bitcast(ty, bits)
}

/// The float `2^exponent`, or infinity if that is too large.
pub(super) fn power_of_two(emit: &mut Emitter, ty: Ty, exponent: i64) -> Reg {
    let exponent = emit.add_constant(ty.as_int(), exponent.min(FloatFormat::of(ty).bias + 1));
    two_to_the(emit, ty, exponent)
}

pub(super) fn change_sign(emit: &mut Emitter, opcode: Opcode, a: Reg, sign_source: Reg) -> Reg {
    let ty = emit.ty(a);
    let (bits, sign_bit) = (emit.bits_of(a), emit.bit(ty.as_int(), ty.bits() - 1));
    let changed = if opcode == op::G_FNEG {
        emit.xor(bits, sign_bit)
    } else {
        let rest = emit.not(sign_bit);
        let magnitude = emit.and(bits, rest);
        if opcode == op::G_FABS {
            magnitude
        } else {
            let source = emit.bits_of(sign_source);
            let sign = emit.and(source, sign_bit);
            emit.or(magnitude, sign)
        }
    };
    emit.bitcast(ty, changed)
}

pub(super) fn number_extremum(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> Reg {
    let is_b = emit.fcmp(if opcode == op::G_FMINNUM { Pred::FOlt } else { Pred::FOgt }, b, a);
    let chosen = emit.select(is_b, b, a);
    let is_number = emit.fcmp(Pred::FOeq, a, a);
    emit.select(is_number, chosen, b)
}

pub(super) fn strict_extremum(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> Reg {
    let ty = emit.ty(a);
    let (pred, merge) = if opcode == op::G_FMINIMUM { (Pred::FOlt, op::G_OR) } else { (Pred::FOgt, op::G_AND) };
    let is_a = emit.fcmp(pred, a, b);
    let chosen = emit.select(is_a, a, b);
    // Equal numbers differ at most in the sign of zero.
    let (a_bits, b_bits) = (emit.bits_of(a), emit.bits_of(b));
    let merged = emit.binary(merge, a_bits, b_bits);
    let (merged, are_equal) = (emit.bitcast(ty, merged), emit.fcmp(Pred::FOeq, a, b));
    let chosen = emit.select(are_equal, merged, chosen);
    let (nan, is_nan) = (emit.binary(op::G_FADD, a, b), emit.fcmp(Pred::FUno, a, b));
    emit.select(is_nan, nan, chosen)
}

/// Adding a number so large that it has no fraction, and taking it away again, rounds to even.
pub(super) fn round_to_even(emit: &mut Emitter, a: Reg) -> Reg {
    let ty = emit.ty(a);
    let large = power_of_two(emit, ty, i64::from(FloatFormat::of(ty).precision) - 1);
    let magnitude = emit.unary(op::G_FABS, a);
    let raised = emit.binary(op::G_FADD, magnitude, large);
    let rounded = emit.binary(op::G_FSUB, raised, large);
    let signed = emit.binary(op::G_FCOPYSIGN, rounded, a);
    let has_fraction = emit.fcmp(Pred::FOlt, magnitude, large);
    emit.select(has_fraction, signed, a)
}

/// `G_FFLOOR`, `G_FCEIL`, `G_FTRUNC` or `G_FROUND`. Each keeps the sign, even when the result is zero.
pub(super) fn round(emit: &mut Emitter, opcode: Opcode, a: Reg) -> Reg {
    let ty = emit.ty(a);
    let rounded = match opcode {
        op::G_FFLOOR | op::G_FCEIL => {
            let (too_far, back) =
                if opcode == op::G_FFLOOR { (Pred::FOgt, op::G_FSUB) } else { (Pred::FOlt, op::G_FADD) };
            let nearest = round_to_even(emit, a);
            let is_too_far = emit.fcmp(too_far, nearest, a);
            step_if(emit, is_too_far, back, nearest)
        }
        op::G_FTRUNC => {
            let magnitude = emit.unary(op::G_FABS, a);
            emit.unary(op::G_FFLOOR, magnitude)
        }
        _ => {
            let magnitude = emit.unary(op::G_FABS, a);
            let whole = emit.unary(op::G_FFLOOR, magnitude);
            let (fraction, half) = (emit.binary(op::G_FSUB, magnitude, whole), power_of_two(emit, ty, -1));
            let rounds_up = emit.fcmp(Pred::FOge, fraction, half);
            step_if(emit, rounds_up, op::G_FADD, whole)
        }
    };
    emit.binary(op::G_FCOPYSIGN, rounded, a)
}

/// `a`, with 1.0 added or subtracted if `condition` holds.
fn step_if(emit: &mut Emitter, condition: Reg, opcode: Opcode, a: Reg) -> Reg {
    let one = power_of_two(emit, emit.ty(a), 0);
    let stepped = emit.binary(opcode, a, one);
    emit.select(condition, stepped, a)
}

/// Any comparison in terms of `oeq`, `olt` and `ole`.
pub(super) fn compare(emit: &mut Emitter, pred: Pred, a: Reg, b: Reg) -> Option<Reg> {
    Some(match pred {
        Pred::FOeq | Pred::FOlt | Pred::FOle => return None,
        Pred::FOgt | Pred::FOge => emit.fcmp(pred.swapped(), b, a),
        Pred::FOne => {
            let (is_less, is_greater) = (emit.fcmp(Pred::FOlt, a, b), emit.fcmp(Pred::FOlt, b, a));
            emit.or(is_less, is_greater)
        }
        Pred::FOrd if a == b || emit.constant(b) == Some(0) => emit.fcmp(Pred::FOeq, a, a),
        Pred::FOrd => {
            let (a_is_number, b_is_number) = (emit.fcmp(Pred::FOeq, a, a), emit.fcmp(Pred::FOeq, b, b));
            emit.and(a_is_number, b_is_number)
        }
        _ => {
            let opposite = emit.fcmp(pred.inverse(), a, b);
            emit.invert(opposite)
        }
    })
}
