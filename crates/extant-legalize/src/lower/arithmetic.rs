//! Integer arithmetic in terms of sums, products, comparisons and selects.

use extant_mir::{Opcode, Pred, Reg, op};

use crate::Emitter;

pub(super) fn remainder(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> Reg {
    let quotient = emit.binary(if opcode == op::G_SREM { op::G_SDIV } else { op::G_UDIV }, a, b);
    let whole = emit.mul(quotient, b);
    emit.sub(a, whole)
}

/// Read as unsigned, a negative factor is too large by `2^width`, which adds the other to the high half.
pub(super) fn signed_high_product(emit: &mut Emitter, a: Reg, b: Reg) -> Reg {
    let unsigned = emit.binary(op::G_UMULH, a, b);
    [(a, b), (b, a)].into_iter().fold(unsigned, |high, (factor, other)| {
        let sign = emit.sign_of(factor);
        let excess = emit.and(sign, other);
        emit.sub(high, excess)
    })
}

/// Long multiplication of halves. No sum here can overflow.
pub(super) fn unsigned_high_product(emit: &mut Emitter, a: Reg, b: Reg) -> Reg {
    let ty = emit.ty(a);
    let half = ty.bits() / 2;
    let mask = emit.low_bits(ty, half);
    let (a_low, a_high) = (emit.and(a, mask), emit.lshr(a, half));
    let (b_low, b_high) = (emit.and(b, mask), emit.lshr(b, half));
    let multiply_add = |emit: &mut Emitter, a, b, addend| {
        let product = emit.mul(a, b);
        emit.add(product, addend)
    };
    let lowest = emit.mul(a_low, b_low);
    let carry = emit.lshr(lowest, half);
    let first = multiply_add(emit, a_high, b_low, carry);
    let (first_low, first_high) = (emit.and(first, mask), emit.lshr(first, half));
    let second = multiply_add(emit, a_low, b_high, first_low);
    let second_high = emit.lshr(second, half);
    let highest = multiply_add(emit, a_high, b_high, first_high);
    emit.add(highest, second_high)
}

pub(super) fn extremum(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> Reg {
    let pred = match opcode {
        op::G_SMIN => Pred::Slt,
        op::G_SMAX => Pred::Sgt,
        op::G_UMIN => Pred::Ult,
        _ => Pred::Ugt,
    };
    let ty = emit.ty(a);
    if pred.is_unsigned() && emit.has(op::G_USUBSAT, ty) {
        let excess = emit.binary(op::G_USUBSAT, a, b);
        return if opcode == op::G_UMIN { emit.sub(a, excess) } else { emit.add(b, excess) };
    }
    let is_a = emit.icmp(pred, a, b);
    emit.select(is_a, a, b)
}

pub(super) fn absolute(emit: &mut Emitter, a: Reg) -> Reg {
    let ty = emit.ty(a);
    if let Some(choose) = [op::G_SMAX, op::G_UMIN].into_iter().find(|&opcode| emit.has(opcode, ty)) {
        let negated = emit.neg(a);
        return emit.binary(choose, a, negated);
    }
    let sign = emit.sign_of(a);
    let flipped = emit.xor(a, sign);
    emit.sub(flipped, sign)
}

pub(super) fn with_overflow(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
    let result = match opcode {
        op::G_SADDO | op::G_UADDO => emit.add(a, b),
        op::G_SSUBO | op::G_USUBO => emit.sub(a, b),
        _ => emit.mul(a, b),
    };
    let overflow = match opcode {
        op::G_UADDO => emit.icmp(Pred::Ult, result, a),
        op::G_USUBO => emit.icmp(Pred::Ult, a, b),
        op::G_SADDO | op::G_SSUBO if emit.ty(a).is_scalar_int() && emit.ty(a).bits() <= emit.machine.word.bits() => {
            let has_fallen = emit.icmp(Pred::Slt, result, a);
            let should_fall = emit.icmp_with(if opcode == op::G_SADDO { Pred::Slt } else { Pred::Sgt }, b, 0);
            emit.icmp(Pred::Ne, has_fallen, should_fall)
        }
        op::G_SADDO | op::G_SSUBO => {
            // It overflows if the result's sign differs from that of `a`, although `b` moved it away from zero.
            let changed = emit.xor(result, a);
            let unexpected = if opcode == op::G_SADDO { emit.xor(result, b) } else { emit.xor(a, b) };
            let both = emit.and(changed, unexpected);
            emit.icmp_with(Pred::Slt, both, 0)
        }
        op::G_UMULO => {
            let high = emit.binary(op::G_UMULH, a, b);
            emit.icmp_with(Pred::Ne, high, 0)
        }
        _ => {
            let (high, sign) = (emit.binary(op::G_SMULH, a, b), emit.sign_of(result));
            emit.icmp(Pred::Ne, high, sign)
        }
    };
    (result, overflow)
}

/// The overflow instruction if there is one, and otherwise its lowering.
fn checked(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
    if emit.has(opcode, emit.ty(a)) { emit.with_overflow(opcode, a, b) } else { with_overflow(emit, opcode, a, b) }
}

pub(super) fn unsigned_saturating(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> Reg {
    let (ty, adds) = (emit.ty(a), opcode == op::G_UADDSAT);
    let (checking, limit) = if adds { (op::G_UADDO, -1) } else { (op::G_USUBO, 0) };
    if !emit.has(checking, ty) && emit.has(op::G_UMIN, ty) {
        let room = if adds { emit.not(a) } else { a };
        let step = emit.binary(op::G_UMIN, b, room);
        return if adds { emit.add(a, step) } else { emit.sub(a, step) };
    }
    let (result, overflow) = checked(emit, checking, a, b);
    let limit = emit.add_constant(ty, limit);
    emit.select(overflow, limit, result)
}

pub(super) fn signed_saturating(emit: &mut Emitter, opcode: Opcode, a: Reg, b: Reg) -> Reg {
    let ty = emit.ty(a);
    let (result, overflow) = checked(emit, if opcode == op::G_SADDSAT { op::G_SADDO } else { op::G_SSUBO }, a, b);
    // A result that overflowed has the wrong sign.
    let (sign, minimum) = (emit.sign_of(result), emit.bit(ty, ty.bits() - 1));
    let limit = emit.xor(sign, minimum);
    emit.select(overflow, limit, result)
}
