//! Comparisons, and the branches and selects that make them by themselves. All compare whole registers.

use extant_bits::run_of_ones;
use extant_codegen::select::{BitField, Selector};
use extant_mir::{Inst, Opcode, Operand, Pred, Reg, Ty, op};

use super::{define, emit, is_repeated, or_zero, sign_extended};
use crate::constants::is_immediate;
use crate::registers::ZERO;
use crate::table::*;

/// The branch that is taken if `pred` holds of `a` and `b`, and its operands.
pub fn branch_for(pred: Pred, a: Operand, b: Operand) -> (Opcode, Operand, Operand) {
    match pred {
        Pred::Eq => (BEQ, a, b),
        Pred::Ne => (BNE, a, b),
        Pred::Slt => (BLT, a, b),
        Pred::Sge => (BGE, a, b),
        Pred::Ult => (BLTU, a, b),
        Pred::Uge => (BGEU, a, b),
        _ => branch_for(pred.swapped(), b, a),
    }
}

/// A comparison that a branch can make.
struct Test {
    pred: Pred,
    /// The two sides, as whole registers.
    sides: [Operand; 2],
    /// The values that those are the extensions of.
    sources: [Option<Reg>; 2],
}

/// The test that passes if `condition` is not zero.
fn test(s: &mut Selector, condition: Reg) -> Test {
    if let Some(compare) = s.produced_by(condition, op::G_ICMP) {
        let (pred, a, b) = (s.inputs(compare)[0].pred(), s.input(compare, 1), s.input(compare, 2));
        // Either way one instruction tests it, but the sides of an invariant one would take two registers.
        if s.is_not_hotter(compare) || s.constant(b) == Some(0) {
            return comparison(s, pred, a, b);
        }
    }
    let zero = s.add_constant(Ty::I32, 0);
    comparison(s, Pred::Ne, condition, zero)
}

fn comparison(s: &mut Selector, pred: Pred, a: Reg, b: Reg) -> Test {
    let (pred, b) = s.comparable_constant(pred, b, |bound| bound == 0);
    if s.constant(b) == Some(0) && pred.is_equality() {
        if let Some((flag, 1)) =
            s.with_constant(a, op::G_XOR).filter(|&(flag, _)| s.produced_by(flag, op::G_FCMP).is_some())
        {
            return comparison(s, pred.inverse(), flag, b);
        }
        if let Some((pred, shifted)) = shifted_for_test(s, pred, a) {
            return Test { pred, sides: [shifted.into(), ZERO.into()], sources: [None; 2] };
        }
    }
    // Raised to the top, a signed field compares with zero as it would extended.
    let is_narrow_and_signed =
        |field: BitField| field.is_signed && (field.from, field.to) == (0, 0) && field.width < 32;
    if let Some(field) = s.field_in(a, is_narrow_and_signed).filter(|_| s.constant(b) == Some(0) && s.sole(a).is_some())
    {
        let raised = super::value(s, SLLI, Ty::I64, (field.source, i64::from(64 - field.width)));
        return Test { pred, sides: [raised.into(), ZERO.into()], sources: [None; 2] };
    }
    if let (Some(a), Some(b), false) = (loaded_with_zeros(s, a), loaded_with_zeros(s, b), pred.is_signed()) {
        return Test { pred, sides: [or_zero(s, a), or_zero(s, b)], sources: [None; 2] };
    }
    let sides = [a, b].map(|side| {
        let whole = sign_extended(s, side);
        or_zero(s, whole)
    });
    Test { pred, sides, sources: [Some(a), Some(b)] }
}

/// The zero extension of the word `reg`, if it is a small constant or the low half of an `lwu`.
fn loaded_with_zeros(s: &Selector, reg: Reg) -> Option<Reg> {
    let Some(trunc) = s.produced_by(reg, op::G_TRUNC) else {
        return s.constant(reg).is_some_and(|constant| constant >= 0).then_some(reg);
    };
    Some(s.input(trunc, 0))
        .filter(|&whole| s.produced_by(whole, op::G_ZEXTLOAD).is_some_and(|load| s[load].access.bytes == 4))
}

/// If `masked` is a value under a mask too wide for `andi`: a shift of it that can be compared with zero instead.
fn shifted_for_test(s: &mut Selector, pred: Pred, masked: Reg) -> Option<(Pred, Reg)> {
    let (source, mask) =
        s.with_constant(masked, op::G_AND).filter(|&(_, mask)| !is_immediate(mask) && s.sole(masked).is_some())?;
    let ty = s.ty(masked);
    let (lowest, count) = run_of_ones(ty.unsigned(mask))?;
    let (pred, opcode, ty, amount) = match () {
        () if count == 1 => (if pred == Pred::Eq { Pred::Sge } else { Pred::Slt }, SLLI, Ty::I64, 63 - lowest),
        () if lowest == 0 => (pred, SLLI, Ty::I64, 64 - count),
        () if lowest + count == ty.bits() => (pred, SRLI, ty, lowest),
        () => return None,
    };
    Some((pred, super::value(s, opcode, ty, (source, i64::from(amount)))))
}

pub fn branch(s: &mut Selector, inst: Inst) {
    let Test { pred, sides: [a, b], .. } = test(s, s.input(inst, 0));
    let ((opcode, a, b), taken, other) = (branch_for(pred, a, b), s.inputs(inst)[1], s.inputs(inst)[2]);
    s.emit(opcode, (), (a, b, taken, other));
}

pub fn select(s: &mut Selector, inst: Inst) {
    if let Some((value, signed, true)) = s.masked_by_sign(inst).filter(|&(value, ..)| s.ty(value).is_scalar_int()) {
        let ty = s.ty(signed);
        let mask = super::value(s, SRAI, ty, (signed, i64::from(ty.bits() - 1)));
        return match s.constant(value).filter(|&constant| is_immediate(constant)) {
            Some(constant) => define(s, inst, ANDI, (mask, constant)),
            None => define(s, inst, AND, (mask, value)),
        };
    }
    let [condition, a, b] = [0, 1, 2].map(|index| s.input(inst, index));
    if choose_by_arithmetic(s, inst) {
        return;
    }
    let Test { pred, sides, sources } = test(s, condition);
    let small = |reg: Reg| s.constant(reg).filter(|&constant| is_immediate(constant) && s.ty(reg).is_scalar_int());
    // The result overwrites the value that it keeps, which costs a copy if that lives on.
    let cost_of_keeping = |reg: Reg| match s.producer(reg) {
        _ if small(reg).is_some() => 4,
        Some(producer) if s.block_of(producer) == s.block_of(inst) || !is_repeated(s, inst) => {
            let other_uses = s.use_count(reg).saturating_sub(1 + u32::from(sources.contains(&Some(reg))));
            if s[producer].opcode() == op::PHI && s.feeds_phi(s.result(inst)) { 0 } else { 1 + other_uses.min(1) }
        }
        Some(producer) if s[producer].opcode() == op::PHI => 1,
        _ => 3,
    };
    let (pred, kept, other) =
        if cost_of_keeping(b) < cost_of_keeping(a) { (pred.inverse(), b, a) } else { (pred, a, b) };
    // Choosing among the extended sides, as a minimum does, keeps the result extended.
    let whole = |reg: Reg| {
        let side =
            sides.into_iter().zip(sources).find(|&(side, source)| source == Some(reg) && side.as_reg().is_some());
        side.map_or(reg.into(), |(side, _)| side)
    };
    let inputs = (whole(kept), small(other).map_or(whole(other), Operand::Imm), pred, sides[0], sides[1]);
    define(s, inst, SELECT, inputs);
}

/// Selects a choice between two constants as one step from the value of its comparison, if that takes one instruction.
fn choose_by_arithmetic(s: &mut Selector, select: Inst) -> bool {
    let [condition, a, b] = [0, 1, 2].map(|index| s.input(select, index));
    let (Some(a), Some(b), Some(compare), true) =
        (s.constant(a), s.constant(b), s.foldable(condition, op::G_ICMP), s.ty(a).is_scalar_int())
    else {
        return false;
    };
    let (pred, left, right) = (s.inputs(compare)[0].pred(), s.input(compare, 1), s.input(compare, 2));
    let is_zero_test = pred.is_equality() && s.constant(right) == Some(0);
    let step = |a: i64, b: i64| match a.wrapping_sub(b) {
        1 if is_immediate(b) => Some((ADDI, b)),
        power if b == 0 && power > 0 && power.count_ones() == 1 => Some((SLLI, i64::from(power.ilog2()))),
        _ => None,
    };
    let orders = [(pred, a, b), (pred.inverse(), b, a)].into_iter().filter(|order| is_zero_test || is_strict(order.0));
    let Some((pred, (opcode, immediate))) = { orders }.find_map(|(pred, a, b)| Some((pred, step(a, b)?))) else {
        return false;
    };
    let flag = s.add_reg(Ty::I64);
    if is_zero_test {
        let whole = sign_extended(s, left);
        emit(s, if pred == Pred::Eq { SEQZ } else { SNEZ }, flag, whole);
    } else {
        strict_order(s, flag, pred, left, right);
    }
    define(s, select, opcode, (flag, immediate));
    true
}

/// Selects `inst`, which negates `flag`, as the opposite comparison less one, if that is the shorter one.
pub fn negated_value(s: &mut Selector, inst: Inst, flag: Reg) -> bool {
    let flag = s.foldable(flag, op::G_ZEXT).map_or(flag, |extension| s.input(extension, 0));
    let Some(compare) = s.foldable(flag, op::G_ICMP) else { return false };
    let (pred, a, b) = (s.inputs(compare)[0].pred(), s.input(compare, 1), s.input(compare, 2));
    let bound = s.constant(b);
    let (pred, b) = match pred {
        // Only the greater side can be an immediate.
        Pred::Sgt | Pred::Ugt => s.comparable_constant(pred, b, |other| Some(other) != bound && is_immediate(other)),
        _ => (pred, b),
    };
    if !is_strict(pred.inverse()) {
        return false;
    }
    let opposite = s.add_reg(Ty::I64);
    strict_order(s, opposite, pred.inverse(), a, b);
    define(s, inst, ADDI, (opposite, -1));
    true
}

fn is_strict(pred: Pred) -> bool {
    matches!(pred, Pred::Slt | Pred::Ult | Pred::Sgt | Pred::Ugt)
}

/// A comparison of integers, as 0 or 1.
pub fn value(s: &mut Selector, inst: Inst) {
    let (pred, a, b) = (s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2));
    if pred.is_equality() {
        let difference = difference(s, a, b);
        return define(s, inst, if pred == Pred::Eq { SEQZ } else { SNEZ }, difference);
    }

    let bound = s.constant(b);
    let (pred, b) = s.comparable_constant(pred, b, |other| is_strict(pred) || Some(other) != bound);
    let result = s.result(inst);
    if is_strict(pred) {
        return strict_order(s, result, pred, a, b);
    }
    let opposite = s.add_reg(Ty::I32);
    strict_order(s, opposite, pred.inverse(), a, b);
    emit(s, XORI, result, (opposite, 1));
}

fn strict_order(s: &mut Selector, result: Reg, pred: Pred, a: Reg, b: Reg) {
    let (less, greater) = if matches!(pred, Pred::Slt | Pred::Ult) { (a, b) } else { (b, a) };
    let (less, greater) = (sign_extended(s, less), sign_extended(s, greater));
    let (of_registers, of_immediate) = if pred.is_signed() { (SLT, SLTI) } else { (SLTU, SLTIU) };
    match s.constant(greater).filter(|&bound| is_immediate(bound)) {
        Some(bound) => emit(s, of_immediate, result, (less, bound)),
        None => {
            let less = or_zero(s, less);
            emit(s, of_registers, result, (less, greater));
        }
    }
}

/// A whole register that is zero exactly if `a` equals `b`.
fn difference(s: &mut Selector, a: Reg, b: Reg) -> Reg {
    let ty = s.ty(a);
    match s.constant(b).map(i64::wrapping_neg) {
        Some(0) => sign_extended(s, a),
        Some(negated) if is_immediate(negated) => super::value(s, ADDI, ty, (a, negated)),
        _ => super::value(s, SUB, ty, (a, b)),
    }
}
