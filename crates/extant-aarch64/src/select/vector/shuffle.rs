//! Permutations of lanes, halves and bytes.

use extant_codegen::select::{Pattern, Permutation, Selector};
use extant_mir::op::*;
use extant_mir::{Inst, Leaf, Opcode, Reg, Shape, Ty, VectorMatch};

use super::lanes::{group, move_low_bits};
use super::{arrangement, constants, copy, define, narrow, put};
use crate::neon::table::*;

const DOUBLES: Shape = Shape::new(2, 64);

/// The instruction that reverses the lanes within each group of `bits`.
fn reversal(bits: u32) -> Opcode {
    [VREV16, VREV32, VREV64][bits.ilog2() as usize - 4]
}

pub fn select(s: &mut Selector, inst: Inst) {
    let (result, permutation) = (s.result(inst), Permutation::of(s, inst));
    let is_one_instruction = |&(pattern, shape, _): &(Pattern, Shape, _)| match pattern {
        Pattern::Reverse(count) => count * shape.bits() <= 64,
        _ => true,
    };
    let Some((pattern, shape, [a, b])) =
        permutation.patterns().find(is_one_instruction).or_else(|| permutation.patterns().next())
    else {
        return irregular(s, result, &permutation);
    };
    match pattern {
        Pattern::Copy => copy(s, result, a),
        Pattern::Splat(lane) => put(s, result, VDUP_LANE, shape, (a, i64::from(lane))),
        Pattern::Zip(half) => put(s, result, [VZIP1, VZIP2][half as usize], shape, (a, b)),
        Pattern::Unzip(odd) => put(s, result, [VUZP1, VUZP2][odd as usize], shape, (a, b)),
        Pattern::Transpose(odd) => put(s, result, [VTRN1, VTRN2][odd as usize], shape, (a, b)),
        Pattern::Slide(start) => put(s, result, VEXT, shape, (a, b, i64::from(start * shape.bits() / 8))),
        Pattern::Reverse(count) if count * shape.bits() > 64 => {
            let (ty, bytes) = (s.ty(result), Shape::new(16, 8));
            let halves = s.add_reg(ty);
            put(s, halves, VREV64, shape, a);
            put(s, result, VEXT, bytes, (halves, halves, 8));
        }
        Pattern::Reverse(count) => put(s, result, reversal(count * shape.bits()), shape, a),
        Pattern::Insert { to, from } => insert(s, result, shape, a, (to, b, from)),
    }
}

fn insert(s: &mut Selector, result: Reg, shape: Shape, vector: Reg, (to, source, from): (u32, Reg, u32)) {
    put(s, result, VINS_LANE, Shape::new(1, shape.bits()), (vector, i64::from(to), source, i64::from(from)));
}

/// Two insertions, or else a table look-up.
fn irregular(s: &mut Selector, result: Reg, permutation: &Permutation) {
    let (ty, widest, [a, b]) = (s.ty(result), permutation.widest(), permutation.sources);
    for (into_second, base) in [(false, a), (true, b)] {
        if let [first, second] = widest.insertions(into_second)[..]
            && a != b
        {
            let halfway = s.add_reg(ty);
            insert(s, halfway, widest.shape, base, first);
            return insert(s, result, widest.shape, halfway, second);
        }
    }
    let picks = (0..).step_by(8).zip(permutation.byte_picks()).map(|(at, pick): (u32, _)| u128::from(pick) << at).sum();
    let picks = constants::vector(s, Ty::I8.with_lanes(ty.bytes()), picks);
    let (opcode, table) = if a == b {
        (VTBL1, a)
    } else if ty.total_bits() == 128 {
        (VTBL2, group(s, &[a, b]))
    } else {
        let both = s.add_reg(Ty::I8.with_lanes(16));
        put(s, both, VZIP1, DOUBLES, (a, b));
        (VTBL1, both)
    };
    define(s, result, opcode, (table, picks));
}

pub fn half(s: &mut Selector, inst: Inst) {
    let (result, whole) = (s.result(inst), s.input(inst, 0));
    let is_splat = s.through(whole, G_SPLAT).or(s.through(whole, G_SPLAT_LANE)).is_some();
    if s[inst].opcode() == G_LOW_HALF || is_splat {
        move_low_bits(s, result, s.holder(whole));
    } else {
        put(s, result, VDUP_SCALAR, Shape::S64, (whole, 1));
    }
}

pub fn concat(s: &mut Selector, inst: Inst) {
    let (result, (low, high)) = (s.result(inst), s.pair(inst));
    if s.leaf(high) == Some(Leaf::Undefined) {
        return match s.through(low, G_HIGH_HALF) {
            Some(whole) => put(s, result, VDUP_LANE, DOUBLES, (whole, 1)),
            None => move_low_bits(s, result, s.holder(low)),
        };
    }
    if narrow::into_high_half(s, result, low, high).is_some() {
        return;
    }
    match (s.through(low, G_HIGH_HALF), s.through(high, G_HIGH_HALF)) {
        (None, None) => put(s, result, VZIP1, DOUBLES, (low, high)),
        (Some(low), Some(high)) => put(s, result, VZIP2, DOUBLES, (low, high)),
        (Some(low), None) => put(s, result, VEXT, DOUBLES, (low, high, 8)),
        (None, Some(high)) => insert(s, result, DOUBLES, high, (0, low, 0)),
    }
}

pub fn reverse(s: &mut Selector, inst: Inst) {
    let (result, value) = (s.result(inst), s.input(inst, 0));
    let ty = s.ty(result);
    let bytes = arrangement(ty.total_bits(), 8);
    match (s[inst].opcode(), ty.bits()) {
        (G_BSWAP, 8) => copy(s, result, value),
        (G_BSWAP, bits) => put(s, result, reversal(bits), bytes, value),
        (_, 8) => put(s, result, VRBIT, bytes, value),
        (_, bits) => {
            let swapped = s.add_reg(ty);
            put(s, swapped, reversal(bits), bytes, value);
            put(s, result, VRBIT, bytes, swapped);
        }
    }
}
