//! Comparisons, and the branches and conditional instructions that test them.
//!
//! Each consumer of a condition sets the flags again for itself, so that they never have to be kept.

use extant_codegen::select::{Selector, Shift};
use extant_mir::{Inst, Operand, Pred, Reg, Shape, Ty, op};
use extant_neon::nzcv::Cond;

use super::operands::{Flexible, Operation};
use super::{arithmetic, define};
use crate::immediates::fits;
use crate::table::*;

/// Sets the flags, and gives the test that passes if `condition` is not zero.
pub fn test(s: &mut Selector, condition: Reg) -> Cond {
    match s.repeatable_test(condition, fits) {
        Some(producer) => test_producer(s, producer),
        None => {
            let zero = s.add_constant(Ty::I32, 0);
            compare(s, Pred::Ne, condition, zero)
        }
    }
}

fn test_producer(s: &mut Selector, inst: Inst) -> Cond {
    match s[inst].opcode() {
        op::G_ICMP => compare(s, s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2)),
        op::G_FCMP => compare_floats(s, inst),
        op::G_ICMP_PAIR => compare_pairs(s, inst),
        _ => {
            let value = s.take_checked_value(inst);
            arithmetic::overflow(s, inst, value)
        }
    }
}

fn compare(s: &mut Selector, pred: Pred, a: Reg, b: Reg) -> Cond {
    let (pred, b) = s.comparable_constant(pred, b, |value| fits(value) || fits(-value));
    let (pred, b) = s.subtracted_constant(pred, a, b);
    let conjunction = s.foldable(a, op::G_AND).filter(|_| s.constant(b) == Some(0) && pred.is_equality());
    let bits = conjunction.and_then(|and| Operation::binary(s, op::G_AND, s.input(and, 0), s.input(and, 1)));
    let (operation, is_swapped) = match (bits, s.constant(b).filter(|&value| !fits(value) && fits(-value))) {
        (Some(operation), _)
            if operation.opcode == AND
                && (operation.folds() || s.constant(operation.last.operands[0].reg()).is_none()) =>
        {
            (Operation { opcode: TST, ..operation }, false)
        }
        (_, Some(value)) => (Operation::new(CMN, a, Flexible::immediate(-value)), false),
        _ => Operation::either_way(s, [CMP, CMP], a, b),
    };
    s.emit(operation.opcode, (), &operation.inputs()[..]);
    Cond::of_integers(if is_swapped { pred.swapped() } else { pred })
}

fn compare_floats(s: &mut Selector, inst: Inst) -> Cond {
    let (pred, a, b) = (s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2));
    let (shape, cond) = (Shape::of(s.ty(a)), Cond::of(pred));
    let second = if s.constant(b) == Some(0) { Operand::Imm(0) } else { b.into() };
    s.emit_shaped(FCMP, shape, (), (a, second, i64::from(cond.is_none())));
    cond.unwrap_or(if pred == Pred::FUeq { Cond::EQ } else { Cond::NE })
}

fn compare_pairs(s: &mut Selector, inst: Inst) -> Cond {
    let (pred, a, b) = s.compared_pairs(inst);
    if !pred.is_equality() && s.constant(b[0]) == Some(0) {
        // Nothing is borrowed from the high words.
        return compare(s, pred, a[1], b[1]);
    }
    let unused = s.add_reg(Ty::I32);
    if pred.is_equality() && b.iter().all(|&word| s.constant(word) == Some(0)) {
        Operation::either_way(s, [ORRS, ORRS], a[0], a[1]).0.emit(s, unused);
    } else if pred.is_equality() {
        compare(s, Pred::Eq, a[0], b[0]);
        let high = match s.constant(b[1]).filter(|&value| !fits(value) && fits(-value)) {
            Some(value) => Operation::new(CMN_IF, a[1], Flexible::immediate(-value)),
            None => Operation::either_way(s, [CMP_IF, CMP_IF], a[1], b[1]).0,
        };
        let mut inputs = high.inputs();
        inputs.push(Cond::EQ.into());
        s.emit(high.opcode, (), &inputs[..]);
    } else {
        let low = s.add_reg(Ty::I32);
        match Operation::either_way(s, [CMP, RSBS], a[0], b[0]) {
            (operation, true) => operation.emit(s, low),
            (operation, false) => _ = s.emit(CMP, (), &operation.inputs()[..]),
        }
        Operation::either_way(s, [SBCS, RSCS], a[1], b[1]).0.emit(s, unused);
    }
    Cond::of_integers(pred)
}

/// Defines `result` as 1 if `cond` passes, and else as 0.
pub fn set_if(s: &mut Selector, result: Reg, cond: Cond) {
    let zero = s.add_constant(Ty::I32, 0);
    Operation { opcode: MOV, first: None, last: Flexible::immediate(1) }.emit_if(s, result, cond, zero);
}

pub fn value(s: &mut Selector, inst: Inst) {
    let (pred, a, result) = (s.inputs(inst)[0].pred(), s.input(inst, 1), s.result(inst));
    match (s[inst].opcode(), pred, s.constant(s.input(inst, 2))) {
        (op::G_ICMP, Pred::Slt, Some(0)) => define(s, inst, MOV, (a, Shift::Lsr.by(31), 0)),
        (op::G_ICMP, Pred::Eq, Some(0)) => {
            let zeros = s.value(CLZ, Ty::I32, a);
            define(s, inst, MOV, (zeros, Shift::Lsr.by(5), 0));
        }
        (op::G_ICMP, Pred::Ne, _) if s.produced_by(a, op::G_AND).is_none() => {
            // The difference is the zero that is needed otherwise.
            let difference = s.add_reg(Ty::I32);
            Operation::either_way(s, [SUBS, RSBS], a, s.input(inst, 2)).0.emit(s, difference);
            Operation { opcode: MOV, first: None, last: Flexible::immediate(1) }.emit_if(
                s,
                result,
                Cond::NE,
                difference,
            );
        }
        _ => {
            let cond = test_producer(s, inst);
            set_if(s, result, cond);
        }
    }
}

/// Selects arithmetic or logic on the value of a comparison as an instruction that runs only if that holds.
pub fn apply_conditionally(s: &mut Selector, inst: Inst) -> bool {
    let (opcode, result) = (s[inst].opcode(), s.result(inst));
    let is_comparison = |reg: Reg| {
        s.producer(reg).is_some_and(|inst| matches!(s[inst].opcode(), op::G_ICMP | op::G_FCMP | op::G_ICMP_PAIR))
    };
    let orders = &s.both_ways(inst)[..if opcode == op::G_SUB { 1 } else { 2 }];
    let applies = |&&(base, flag): &&(Reg, Reg)| {
        ((is_comparison(flag) && s.sole(flag).is_some()) || s.is_sole_overflow(flag))
            && (opcode != op::G_AND || is_comparison(base))
    };
    let Some(&(base, flag)) = orders.iter().find(applies) else { return false };
    let cond = test(s, flag);
    let one = s.add_constant(Ty::I32, 1);
    match (opcode, s.constant(base)) {
        (op::G_AND, _) => Operation { opcode: MOV, first: None, last: Flexible::immediate(0) }.emit_if(
            s,
            result,
            cond.inverse(),
            base,
        ),
        (op::G_XOR, Some(1)) => set_if(s, result, cond.inverse()),
        (op::G_SUB, Some(0)) => {
            Operation { opcode: MVN, first: None, last: Flexible::immediate(0) }.emit_if(s, result, cond, base)
        }
        _ => Operation::binary(s, opcode, base, one).expect("one instruction does this").emit_if(s, result, cond, base),
    }
    true
}

/// The one instruction that computes `reg` for a select, and how much that saves over having it in a register.
fn arm_of_select(s: &Selector, reg: Reg) -> (Operation, u32) {
    let is_simple = |inst: &Inst| matches!(s[*inst].opcode(), op::G_ADD | op::G_SUB | op::G_AND | op::G_OR | op::G_XOR);
    let binary = s
        .sole(reg)
        .filter(is_simple)
        .and_then(|inst| Operation::binary(s, s[inst].opcode(), s.input(inst, 0), s.input(inst, 1)));
    let needs_constant =
        |operation: &Operation| operation.last.operands[0].as_reg().is_some_and(|reg| s.constant(reg).is_some());
    match binary.filter(|operation| !needs_constant(operation)) {
        Some(operation) => (operation, 3),
        None => {
            let operation = Operation::moving(s, reg);
            // The other arm is overwritten, so it had better not be needed afterwards.
            (operation, if operation.folds() { 2 } else { u32::from(s.use_count(reg) > 1) })
        }
    }
}

/// Defines `result` as `a` if `cond` passes, and else as `b`.
fn choose(s: &mut Selector, result: Reg, cond: Cond, a: Reg, b: Reg) {
    match (arm_of_select(s, a), arm_of_select(s, b)) {
        ((_, first), (operation, second)) if second > first => operation.emit_if(s, result, cond.inverse(), a),
        ((operation, _), _) => operation.emit_if(s, result, cond, b),
    }
}

pub fn select(s: &mut Selector, inst: Inst) {
    let condition = s.input(inst, 0);
    if let Some((value, signed, if_negative)) =
        s.masked_by_sign(inst).filter(|&(value, ..)| s.constant(value).is_none())
    {
        return define(s, inst, if if_negative { AND } else { BIC }, (value, signed, Shift::Asr.by(31), 0));
    }
    // The halves of a wide select stand together, and share one test.
    let shares_test = |&other: &Inst| {
        s[other].opcode() == op::G_SELECT && s.input(other, 0) == condition && !s.touches_vectors(other)
    };
    let twin = s.previous(inst).filter(shares_test).filter(|&twin| s.use_count(s.result(twin)) > 0);
    let cond = test(s, condition);
    if let Some(twin) = twin {
        move_if(s, twin, cond);
        s.erase(twin);
    }
    move_if(s, inst, cond);
}

/// Does the select `inst`, whose condition holds if `cond` passes.
fn move_if(s: &mut Selector, inst: Inst, cond: Cond) {
    let (result, a, b) = (s.result(inst), s.input(inst, 1), s.input(inst, 2));
    let ty = s.ty(a);
    if ty.is_float() {
        s.emit_shaped(VMOV_IF, Shape::of(ty), result, (b, a, cond));
    } else {
        choose(s, result, cond, a, b);
    }
}

/// Selects a minimum of a signed maximum, or the reverse, if their bounds are those of some width.
fn saturate(s: &mut Selector, inst: Inst) -> Option<()> {
    let (inner, outer_bound) = (s.input(inst, 0), s.constant(s.input(inst, 1))?);
    let is_minimum = s[inst].opcode() != op::G_SMAX;
    let (value, inner_bound) = s.with_constant(inner, if is_minimum { op::G_SMAX } else { op::G_SMIN })?;
    let (low, high) = if is_minimum { (inner_bound, outer_bound) } else { (outer_bound, inner_bound) };
    let bits = i64::from(high.trailing_ones());
    let (opcode, width) = if low == 0 { (USAT, bits) } else { (SSAT, bits + 1) };
    (high >= 0 && high >> bits == 0 && (low == 0 || (low == !high && s[inst].opcode() != op::G_UMIN)))
        .then(|| define(s, inst, opcode, (width, value)))
}

pub fn extremum(s: &mut Selector, inst: Inst) {
    let (a, result) = (s.input(inst, 0), s.result(inst));
    let Some(pred) = s.extremum_order(inst) else {
        s.emit(CMP, (), (a, 0, 0, 0));
        return Operation::new(RSB, a, Flexible::immediate(0)).emit_if(s, result, Cond::MI, a);
    };
    let b = s.input(inst, 1);
    if s[inst].opcode() != op::G_UMAX && saturate(s, inst).is_some() {
        return;
    }
    if s.constant(b) == Some(0) && pred.is_signed() {
        return define(s, inst, if pred == Pred::Slt { AND } else { BIC }, (a, a, Shift::Asr.by(31), 0));
    }
    if let Some(bound) = s.constant(b).filter(|&bound| pred == Pred::Ult && bound > 0 && (bound + 1).count_ones() == 1)
        && s.facts(a).unsigned_width() < 32
    {
        return define(s, inst, USAT, (i64::from(bound.count_ones()), a));
    }
    let cond = compare(s, pred, a, b);
    choose(s, result, cond, a, b);
}

pub fn branch(s: &mut Selector, inst: Inst) {
    let (condition, taken, other) = (s.input(inst, 0), s.inputs(inst)[1], s.inputs(inst)[2]);
    let cond = test(s, condition);
    s.emit(B_COND, (), (cond, taken, other));
}
