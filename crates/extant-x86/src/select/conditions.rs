//! The users of conditions: branches, selects, and conditions as values.

use extant_codegen::select::Selector;
use extant_mir::{Inst, Operand, Reg, Shape, Ty, op};

use super::{compare, compute, define, float, keep_for_flags};
use crate::Features;
use crate::cond::Cond;
use crate::table::*;

/// A register whose low byte is 1 if `cond` passes, and else 0.
fn low_byte(s: &mut Selector, cond: Cond) -> Reg {
    let (tests, join) = match cond {
        Cond::E_AND_NP => ([Cond::E, Cond::NP], AND),
        Cond::NE_OR_P => ([Cond::NE, Cond::P], OR),
        _ => return s.value(SET, Ty::I32, Operand::from(cond)),
    };
    let bytes = tests.map(|test| low_byte(s, test));
    compute(s, join, Ty::I32, &bytes[..])
}

/// Defines `result` as 1 if `cond` passes, and else as 0.
pub fn materialize(s: &mut Selector, result: Reg, cond: Cond) {
    let byte = low_byte(s, cond);
    s.emit_shaped(MOVZX8, Shape::S32, result, byte);
}

pub fn value(s: &mut Selector, inst: Inst) {
    let cond = compare::test_producer(s, inst);
    materialize(s, s.result(inst), cond);
}

/// Whether `inst` is logic on comparisons that are made for it alone.
pub fn is_logic(s: &Selector, inst: Inst) -> bool {
    is_logic_within(s, inst, 4)
}

fn is_logic_within(s: &Selector, inst: Inst, depth: u32) -> bool {
    s.input_regs(inst).all(|input| {
        s.sole(input).filter(|&producer| s.block_of(producer) == s.block_of(inst)).is_some_and(|producer| {
            match s[producer].opcode() {
                op::G_ICMP | op::G_FCMP => true,
                op::G_AND | op::G_OR | op::G_XOR => depth > 0 && is_logic_within(s, producer, depth - 1),
                _ => false,
            }
        })
    })
}

/// Selects [such logic](is_logic) on bytes, so that only its result is extended.
pub fn logic(s: &mut Selector, inst: Inst) {
    let byte = logic_byte(s, inst);
    let result = s.result(inst);
    s.emit_shaped(MOVZX8, Shape::S32, result, byte);
}

fn logic_byte(s: &mut Selector, inst: Inst) -> Reg {
    let join = match s[inst].opcode() {
        op::G_AND => AND,
        op::G_OR => OR,
        op::G_XOR => XOR,
        _ => {
            let cond = compare::test_producer(s, inst);
            return low_byte(s, cond);
        }
    };
    let bytes = [0, 1].map(|index| {
        let producer = s.producer(s.input(inst, index)).expect("this is logic on comparisons");
        logic_byte(s, producer)
    });
    compute(s, join, Ty::I32, &bytes[..])
}

pub fn branch(s: &mut Selector, inst: Inst) {
    let (taken, other) = (s.inputs(inst)[1], s.inputs(inst)[2]);
    let cond = compare::test(s, s.input(inst, 0));
    s.emit(JCC, (), (cond, taken, other));
}

/// Sets the flags so that one instruction can test `condition`.
fn single_test(s: &mut Selector, condition: Reg) -> Cond {
    let cond = compare::test(s, condition);
    if !cond.takes_two() {
        return cond;
    }
    let byte = low_byte(s, cond);
    s.emit_shaped(CMP_IMM, Shape::S8, (), (byte, 0));
    Cond::NE
}

pub fn select(s: &mut Selector, inst: Inst, features: Features) {
    let ([condition, a, b], result) = ([0, 1, 2].map(|index| s.input(inst, index)), s.result(inst));
    if s.ty(result).is_scalar_int() {
        let cond = single_test(s, condition);
        choose(s, inst, cond, a, b);
    } else if !float::select_by_comparison(s, result, condition, a, b, features) {
        let cond = single_test(s, condition);
        s.emit(FSELECT, result, (b, a, cond));
    }
}

/// Defines the result of `inst` as `a` if `cond` passes, and else as `b`.
fn choose(s: &mut Selector, inst: Inst, cond: Cond, a: Reg, b: Reg) {
    let result = s.result(inst);
    match (s.constant(a), s.constant(b), cond) {
        (Some(1), Some(0), _) => materialize(s, result, cond),
        (Some(0), Some(1), _) => materialize(s, result, cond.inverse()),
        (Some(one), Some(other), Cond::B | Cond::AE) if one.abs_diff(other) == 1 => {
            let (if_set, if_clear, start) = if cond == Cond::B { (one, other, b) } else { (other, one, a) };
            define(s, inst, if if_set > if_clear { ADC_IMM } else { SBB_IMM }, (start, 0));
        }
        _ => define(s, inst, CMOV, (b, a, cond)),
    }
}

pub fn extremum(s: &mut Selector, inst: Inst) {
    let a = s.input(inst, 0);
    if let Some(pred) = s.extremum_order(inst) {
        let b = s.input(inst, 1);
        // With equal inputs either will do, and a test of the carry alone is the quickest.
        let pred = if pred == extant_mir::Pred::Ugt { extant_mir::Pred::Uge } else { pred };
        let cond = compare::integers(s, pred, a, b);
        return choose(s, inst, cond, a, b);
    }
    let negated = s.add_reg_like(a);
    let shape = Shape::of(s.ty(a));
    let negation = s.emit_shaped(NEG, shape, negated, a);
    keep_for_flags(s, negation);
    define(s, inst, CMOV, (negated, a, Cond::S));
}
