//! Rotations, counts and permutations of bits, in terms of shifts and masks.

use extant_mir::{Access, Leaf, Opcode, Pred, Reg, Ty, op};

use crate::Emitter;
use crate::known_bits::{Recorded, facts};

/// Whether masks made of repeated bytes serve `ty`.
pub(super) fn is_machine_width(ty: Ty) -> bool {
    matches!(ty.bits(), 8 | 16 | 32 | 64)
}

/// `amount` modulo its width.
fn reduce(emit: &mut Emitter, amount: Reg) -> Reg {
    match i64::from(emit.ty(amount).bits()) {
        width if width.count_ones() == 1 => emit.binary_with(op::G_AND, amount, width - 1),
        width => emit.binary_with(op::G_UREM, amount, width),
    }
}

pub(super) fn rotate(emit: &mut Emitter, opcode: Opcode, a: Reg, amount: Reg) -> Reg {
    let (ty, is_left) = (emit.ty(a), opcode == op::G_ROTL);
    let funnel = if is_left { op::G_FSHL } else { op::G_FSHR };
    if !ty.bits().is_power_of_two() {
        return funnel_shift(emit, funnel, a, a, amount);
    }
    let opposite = if is_left { op::G_ROTR } else { op::G_ROTL };
    if emit.has(opposite, ty) {
        let back = emit.neg(amount);
        let back = if emit.constant(back).is_some() { reduce(emit, back) } else { back };
        return emit.binary(opposite, a, back);
    }
    if emit.constant(amount).is_some() || ty.bits() > 64 {
        return funnel_shift(emit, funnel, a, a, amount);
    }
    let back = emit.neg(amount);
    let (forward, back) = (reduce(emit, amount), reduce(emit, back));
    let (left, right) = if is_left { (forward, back) } else { (back, forward) };
    let (high, low) = (emit.binary(op::G_SHL, a, left), emit.binary(op::G_LSHR, a, right));
    emit.or(high, low)
}

/// A funnel shift, as the best instructions that the machine has for it.
pub(crate) fn funnel_shift(emit: &mut Emitter, opcode: Opcode, high: Reg, low: Reg, amount: Reg) -> Reg {
    let (ty, is_left) = (emit.ty(high), opcode == op::G_FSHL);
    let unshifted = if is_left { high } else { low };
    if ty.bits() == 1 {
        return unshifted;
    }
    if high == low && (emit.has(op::G_ROTL, ty) || emit.has(op::G_ROTR, ty)) {
        return emit.binary(if is_left { op::G_ROTL } else { op::G_ROTR }, high, amount);
    }
    if emit.constant(amount).is_none() && emit.has(opcode, ty) {
        return emit.funnel(opcode, high, low, amount);
    }
    let amount = reduce(emit, amount);
    match emit.constant(amount).map(|amount| amount as u32) {
        Some(0) => return unshifted,
        Some(amount) => return funnel_right_by(emit, high, low, if is_left { ty.bits() - amount } else { amount }),
        None => {}
    }
    // The other half moves by `width - amount`, in two steps because that may be the whole width.
    let last = emit.add_constant(ty, i64::from(ty.bits()) - 1);
    let rest = if ty.bits().is_power_of_two() { emit.xor(amount, last) } else { emit.sub(last, amount) };
    let (high, low) = if is_left { (high, emit.lshr(low, 1)) } else { (emit.shl(high, 1), low) };
    let (left, right) = if is_left { (amount, rest) } else { (rest, amount) };
    let (high, low) = (emit.binary(op::G_SHL, high, left), emit.binary(op::G_LSHR, low, right));
    emit.or(high, low)
}

/// `right` is above zero and under the width.
fn funnel_right_by(emit: &mut Emitter, high: Reg, low: Reg, right: u32) -> Reg {
    let ty = emit.ty(high);
    let left = ty.bits() - right;
    if emit.constant(high).is_none() && emit.constant(low).is_none() {
        for (opcode, amount) in [(op::G_FSHR, right), (op::G_FSHL, left)] {
            if emit.operations.has_with(opcode, ty, amount.into()) {
                let amount = emit.add_constant(ty, amount.into());
                return emit.funnel(opcode, high, low, amount);
            }
        }
    }
    let (high, low) = (emit.shl(high, left), emit.lshr(low, right));
    emit.or(high, low)
}

/// `a` with its highest set bit copied into all below it.
fn smear(emit: &mut Emitter, a: Reg) -> Reg {
    let steps = emit.ty(a).bits().next_power_of_two().ilog2();
    (0..steps).fold(a, |a, step| {
        let shifted = emit.lshr(a, 1 << step);
        emit.or(a, shifted)
    })
}

/// Whether the machine can multiply a `ty`, but count none of its bits.
pub(super) fn counts_by_table(emit: &Emitter, ty: Ty) -> bool {
    let counts = [op::G_CTLZ, op::G_CTTZ, op::G_CTPOP].into_iter().any(|opcode| emit.has(opcode, ty));
    matches!(ty, Ty::I32 | Ty::I64) && emit.has(op::G_MUL, ty) && !counts
}

/// `G_CTLZ` or `G_CTTZ`. Multiplying by a de Bruijn sequence gives each possible run of ones its own top bits.
pub(super) fn zeros_by_table(emit: &mut Emitter, opcode: Opcode, a: Reg, may_be_zero: bool) -> Reg {
    let (ty, word) = (emit.ty(a), emit.machine.word);
    let (width, is_leading) = (ty.bits(), opcode == op::G_CTLZ);
    let sequence: u64 = if width == 32 { 0x07c4_acdd } else { 0x03f7_9d71_b4cb_0a89 };
    let dropped = width - width.ilog2();
    let mut table = vec![0; width as usize];
    for bit in 0..width {
        let product = ty.unsigned((u64::MAX >> (63 - bit)).wrapping_mul(sequence) as i64);
        table[(product >> dropped) as usize] = (if is_leading { width - 1 - bit } else { bit }) as u8;
    }
    let run = if is_leading {
        smear(emit, a)
    } else {
        let less = emit.binary_with(op::G_ADD, a, -1);
        emit.xor(a, less)
    };
    let product = emit.binary_with(op::G_MUL, run, sequence as i64);
    let (index, symbol) = (emit.lshr(product, dropped), emit.pool_constant(&table));
    let (start, index) = (emit.add_leaf(word, Leaf::Symbol(symbol, 0)), emit.zext(word, index));
    let address = emit.add(index, start);
    let count = emit.load(op::G_ZEXTLOAD, ty, address, Access::plain(1, 0));
    if !may_be_zero {
        return count;
    }
    // Zero finds the entry of `width - 1`, either way.
    let is_zero = emit.icmp_with(Pred::Eq, a, 0);
    let one_more = emit.zext(ty, is_zero);
    emit.add(count, one_more)
}

pub(super) fn leading_zeros(emit: &mut Emitter, a: Reg) -> Reg {
    let smeared = smear(emit, a);
    let zeros = emit.not(smeared);
    emit.unary(op::G_CTPOP, zeros)
}

pub(super) fn trailing_zeros(emit: &mut Emitter, a: Reg) -> Reg {
    let ty = emit.ty(a);
    let counts_leading = emit.has(op::G_CTLZ, ty);
    if counts_leading && emit.has(op::G_BITREVERSE, ty) {
        let reversed = emit.unary(op::G_BITREVERSE, a);
        return emit.unary(op::G_CTLZ, reversed);
    }
    let (inverse, less) = (emit.not(a), emit.binary_with(op::G_ADD, a, -1));
    let trailing = emit.and(inverse, less);
    if counts_leading && !emit.has(op::G_CTPOP, ty) {
        let (width, leading) = (emit.add_constant(ty, ty.bits().into()), emit.unary(op::G_CTLZ, trailing));
        return emit.sub(width, leading);
    }
    emit.unary(op::G_CTPOP, trailing)
}

/// Ones in every other field of `width` among the low `bits`, starting with the lowest.
fn alternate_fields(width: u32, bits: u32) -> i64 {
    ((u64::MAX >> (64 - bits)) / ((1 << width) + 1)) as i64
}

/// The even fields of `width` among the low `bits`, and the odd ones moved down onto them.
fn split_fields(emit: &mut Emitter, a: Reg, width: u32, bits: u32) -> (Reg, Reg) {
    let (mask, odd) = (emit.constant_like(a, alternate_fields(width, bits)), emit.lshr(a, width));
    (emit.and(a, mask), emit.and(odd, mask))
}

pub(super) fn population(emit: &mut Emitter, a: Reg) -> Reg {
    let ty = emit.ty(a);
    let used = facts(emit, a, &Recorded::default()).unsigned_width();
    let bits = if used <= 16 { used.next_power_of_two().max(8) } else { ty.bits() };
    let odd = emit.lshr(a, 1);
    let odd = emit.binary_with(op::G_AND, odd, alternate_fields(1, bits));
    let in_pairs = emit.sub(a, odd);
    let (even, odd) = split_fields(emit, in_pairs, 2, bits);
    let in_nibbles = emit.add(even, odd);
    let odd = emit.lshr(in_nibbles, 4);
    let sums = emit.add(in_nibbles, odd);
    let in_bytes = emit.binary_with(op::G_AND, sums, alternate_fields(4, bits));
    let in_top_byte = match bits {
        8 => return in_bytes,
        16 if bits < ty.bits() => {
            let high = emit.lshr(in_bytes, 8);
            let total = emit.add(in_bytes, high);
            return emit.binary_with(op::G_AND, total, 0x1f);
        }
        _ if emit.has(op::G_MUL, ty) && !(ty.is_vector() && bits == 64) => {
            emit.binary_with(op::G_MUL, in_bytes, 0x0101_0101_0101_0101)
        }
        _ => (3..bits.ilog2()).fold(in_bytes, |sums, step| {
            let shifted = emit.shl(sums, 1 << step);
            emit.add(sums, shifted)
        }),
    };
    emit.lshr(in_top_byte, bits - 8)
}

/// Exchanges neighbouring fields of `width` among the low `bits`, and clears any bits above those.
fn swap_fields(emit: &mut Emitter, a: Reg, width: u32, bits: u32) -> Reg {
    let (even, odd) =
        if 2 * width == emit.ty(a).bits() { (a, emit.lshr(a, width)) } else { split_fields(emit, a, width, bits) };
    let raised = emit.shl(even, width);
    // The two are disjoint, and more machines can shift as they add.
    if emit.ty(a).is_vector() { emit.or(raised, odd) } else { emit.add(raised, odd) }
}

/// The low `bits` of `a`, with their fields of `unit` bits in reverse.
pub(crate) fn reverse_low_bits(emit: &mut Emitter, a: Reg, bits: u32, unit: u32) -> Reg {
    (unit.ilog2()..bits.ilog2()).fold(a, |a, step| swap_fields(emit, a, 1 << step, bits))
}

pub(super) fn reverse(emit: &mut Emitter, a: Reg) -> Reg {
    let bits = emit.ty(a).bits();
    let bytes = if bits == 8 { a } else { emit.unary(op::G_BSWAP, a) };
    [4, 2, 1].into_iter().fold(bytes, |a, width| swap_fields(emit, a, width, bits))
}

/// A select by masks. The input that is not chosen may be poison, so both are frozen.
pub(super) fn blend(emit: &mut Emitter, condition: Reg, a: Reg, b: Reg) -> Reg {
    let ty = emit.ty(a);
    let mask = if emit.ty(condition).is_vector() {
        emit.resize(op::G_SEXT, ty.as_int(), condition)
    } else {
        let is_set = if emit.produced_by(condition, op::G_ICMP).is_some() {
            condition
        } else {
            emit.icmp_with(Pred::Ne, condition, 0)
        };
        let lane_bits = if ty.is_vector() { ty.bits().max(32) } else { ty.bits() };
        let bit = emit.zext(Ty::int(lane_bits), is_set);
        let mask = emit.neg(bit);
        if ty.is_vector() { emit.value(op::G_SPLAT, ty.as_int(), mask) } else { mask }
    };
    let [a, b] = [a, b].map(|input| match emit.bits_of(input) {
        bits if emit.constant(bits).is_some() => bits,
        bits => emit.unary(op::G_FREEZE, bits),
    });
    let difference = emit.xor(a, b);
    let change = emit.and(difference, mask);
    let blended = emit.xor(b, change);
    emit.bitcast(ty, blended)
}
