//! Bitwise logic, comparisons and selects.

use extant_codegen::select::Selector;
use extant_mir::facts::facts_near;
use extant_mir::op::*;
use extant_mir::{Inst, Pred, Reg, VectorMatch};

use super::Op::*;
use super::{Neon, Op, compute, define, put};

pub fn logic(s: &mut Neon, inst: Inst) {
    let (result, opcode, (a, b)) = (s.result(inst), s[inst].opcode(), s.pair(inst));
    if opcode == G_XOR {
        if s.both_ways(inst).into_iter().any(|(a, b)| merge_by_difference(s, result, a, b).is_some()) {
            return;
        }
        return if s.constant(b) == Some(-1) { define(s, result, VMVN, a) } else { define(s, result, VEOR, (a, b)) };
    }
    let (plain, inverting, immediate) = if opcode == G_AND { (VAND, VBIC, VBIC_IMM) } else { (VORR, VORN, VORR_IMM) };
    for (a, b) in s.both_ways(inst) {
        if opcode == G_OR && (merge_by_mask(s, result, a, b).is_some() || merge_shifted(s, result, a, b).is_some()) {
            return;
        }
        if let Some(b) = s.complemented(b) {
            return define(s, result, inverting, (a, b));
        }
    }
    // The forms with an immediate overwrite their input.
    let changed =
        s.constant_bits(b).filter(|_| s.sole(a).is_some()).map(|bits| if opcode == G_AND { !bits } else { bits });
    match changed.and_then(|bits| super::constants::shifted_byte(s.ty(result), bits)) {
        Some((shape, byte, shift)) => put(s, result, immediate, shape, (a, byte, shift)),
        None => define(s, result, plain, (a, b)),
    }
}

/// `mask & x | !mask & y`.
fn merge_by_mask(s: &mut Neon, result: Reg, a: Reg, b: Reg) -> Option<()> {
    let (first, second) = (s.both_ways(s.foldable(a, G_AND)?), s.both_ways(s.foldable(b, G_AND)?));
    let are_opposite = |mask: Reg, inverse: Reg| {
        let all = u128::MAX >> (128 - s.ty(mask).total_bits());
        s.complemented(inverse) == Some(mask)
            || s.constant_bits(mask).zip(s.constant_bits(inverse)).is_some_and(|(a, b)| a ^ b == all)
    };
    let (mask, if_set, if_clear) = first.into_iter().find_map(|(mask, if_set)| {
        second
            .into_iter()
            .find(|&(inverse, _)| are_opposite(mask, inverse))
            .map(|(_, if_clear)| (mask, if_set, if_clear))
    })?;
    blend(s, result, mask, if_set, if_clear);
    Some(())
}

/// `(x ^ y) & mask ^ y`.
fn merge_by_difference(s: &mut Neon, result: Reg, change: Reg, if_clear: Reg) -> Option<()> {
    let (mask, if_set) = s.both_ways(s.foldable(change, G_AND)?).into_iter().find_map(|(mask, difference)| {
        let (if_set, _) = s.both_ways(s.foldable(difference, G_XOR)?).into_iter().find(|terms| terms.1 == if_clear)?;
        Some((mask, if_set))
    })?;
    blend(s, result, mask, if_set, if_clear);
    Some(())
}

/// A shifted vector, and in the bits that the shift leaves, those of another.
fn merge_shifted(s: &mut Neon, result: Reg, kept: Reg, inserted: Reg) -> Option<()> {
    let (ty, shift) = (s.ty(result), s.sole(inserted)?);
    let insert = [(G_SHL, VSLI), (G_LSHR, VSRI)].into_iter().find(|pair| pair.0 == s[shift].opcode())?.1;
    let (value, amount) = s.constant_shift(shift)?;
    let filled = if insert == VSLI { ty.unsigned(-1 << amount) } else { ty.unsigned(-1) >> amount };
    let base = match s.with_constant(kept, G_AND) {
        Some((base, mask)) if ty.unsigned(!mask) == filled => base,
        _ => s.sole(kept).filter(|_| facts_near(s, kept, 2).zeros() as u64 & filled == filled).map(|_| kept)?,
    };
    define(s, result, insert, (base, value, amount));
    Some(())
}

/// Each of the three instructions overwrites another input; this takes one that is needed no longer.
pub fn blend(s: &mut Neon, result: Reg, mask: Reg, if_set: Reg, if_clear: Reg) {
    match (s.constant(if_set), s.constant(if_clear)) {
        (_, Some(0)) => return define(s, result, VAND, (if_set, mask)),
        (Some(0), _) => return define(s, result, VBIC, (if_clear, mask)),
        (Some(-1), _) => return define(s, result, VORR, (if_clear, mask)),
        (_, Some(-1)) => return define(s, result, VORN, (if_set, mask)),
        _ => {}
    }
    let dies = |reg| s.use_count(reg) == 0 || (s.sole(reg).is_some() && s.sole(s.holder(reg)).is_some());
    let is_carried = |reg| s.produced_by(reg, PHI).is_some() && s.feeds_phi(result);
    if is_carried(if_clear) || (!is_carried(if_set) && !dies(mask) && dies(if_clear)) {
        define(s, result, VBIT, (if_clear, if_set, mask));
    } else if is_carried(if_set) || (!dies(mask) && dies(if_set)) {
        define(s, result, VBIF, (if_set, if_clear, mask));
    } else {
        define(s, result, VBSL, (mask, if_set, if_clear));
    }
}

pub fn select(s: &mut Neon, inst: Inst) {
    let [mask, if_set, if_clear] = [0, 1, 2].map(|index| s.input(inst, index));
    let compare = s.foldable(mask, G_ICMP).or(s.foldable(mask, G_FCMP)).filter(|&compare| is_inverted(s, compare));
    match compare.map(|compare| opposite(s, compare)).or(s.complemented(mask)) {
        Some(mask) => blend(s, s.result(inst), mask, if_clear, if_set),
        None => blend(s, s.result(inst), mask, if_set, if_clear),
    }
}

pub fn copy_sign(s: &mut Neon, inst: Inst) {
    let (result, (magnitude, sign)) = (s.result(inst), s.pair(inst));
    let ty = s.ty(result).as_int();
    let sign_bit = s.add_constant(ty, 1 << (ty.bits() - 1));
    define(s, result, VBIT, (magnitude, sign, sign_bit));
}

fn parts(s: &Selector, compare: Inst) -> (Pred, Reg, Reg) {
    (s.inputs(compare)[0].pred(), s.input(compare, 1), s.input(compare, 2))
}

/// Whether only the opposite of `compare` is an instruction.
fn is_inverted(s: &Selector, compare: Inst) -> bool {
    use Pred::*;
    match parts(s, compare) {
        (Ne, _, b) => s.constant(b) != Some(0),
        (pred, ..) => matches!(pred, FUne | FUeq | FUlt | FUle | FUgt | FUge | FUno),
    }
}

fn opposite(s: &mut Neon, compare: Inst) -> Reg {
    let (pred, a, b) = parts(s, compare);
    let model = s.result(compare);
    let mask = s.add_reg_like(model);
    test(s, mask, pred.inverse(), a, b);
    mask
}

pub fn mask(s: &mut Neon, inst: Inst) {
    let (result, (pred, a, b)) = (s.result(inst), parts(s, inst));
    if is_inverted(s, inst) {
        let mask = opposite(s, inst);
        define(s, result, VMVN, mask);
    } else {
        test(s, result, pred, a, b);
    }
}

fn against_zero(pred: Pred) -> Option<Op> {
    Some(match pred {
        Pred::Eq => VCMEQ_ZERO,
        Pred::Sgt => VCMGT_ZERO,
        Pred::Sge => VCMGE_ZERO,
        Pred::Slt => VCMLT_ZERO,
        Pred::Sle => VCMLE_ZERO,
        Pred::FOeq => VFCMEQ_ZERO,
        Pred::FOgt => VFCMGT_ZERO,
        Pred::FOge => VFCMGE_ZERO,
        Pred::FOlt => VFCMLT_ZERO,
        Pred::FOle => VFCMLE_ZERO,
        _ => return None,
    })
}

/// A comparison that is not [inverted](is_inverted).
fn test(s: &mut Neon, result: Reg, pred: Pred, a: Reg, b: Reg) {
    let with_zero = match (pred, s.constant(b)) {
        (_, Some(0)) => against_zero(pred),
        (Pred::Sgt, Some(-1)) => Some(VCMGE_ZERO),
        (Pred::Slt, Some(1)) => Some(VCMLE_ZERO),
        _ => None,
    };
    if let Some(opcode) = with_zero {
        return define(s, result, opcode, a);
    }
    let opcode = match pred {
        Pred::Eq => VCMEQ,
        Pred::Sgt => VCMGT,
        Pred::Sge => VCMGE,
        Pred::Ugt => VCMHI,
        Pred::Uge => VCMHS,
        Pred::FOeq => VFCMEQ,
        Pred::FOgt => VFCMGT,
        Pred::FOge => VFCMGE,
        Pred::Ne => {
            let [a, b] = s.both(a, G_AND).unwrap_or([a, a]);
            return define(s, result, VCMTST, (a, b));
        }
        Pred::FOne | Pred::FOrd => {
            let ty = s.ty(result);
            let above = compute(s, ty, if pred == Pred::FOne { VFCMGT } else { VFCMGE }, (a, b));
            let below = compute(s, ty, VFCMGT, (b, a));
            return define(s, result, VORR, (above, below));
        }
        _ => return test(s, result, pred.swapped(), b, a),
    };
    define(s, result, opcode, (a, b));
}
