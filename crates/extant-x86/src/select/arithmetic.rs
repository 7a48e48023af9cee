//! Sums, products and quotients.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Inst, Leaf, Opcode, Operand, Position, Reg, Shape};

use super::addressing::lea_for;
use super::{binary, compare, conditions, define, keep_for_flags};
use crate::Features;
use crate::address::{Address, MemoryBuilder};
use crate::cond::Cond;
use crate::registers::{RAX, RDX};
use crate::table::*;

pub fn add(s: &mut Selector, inst: Inst) {
    if !s.both_ways(inst).into_iter().any(|(a, b)| add_carry(s, inst, a, b, false)) && !add_by_lea(s, inst) {
        binary(s, [ADD, ADD_IMM], s.result(inst), s.pair(inst));
    }
}

/// Selects a sum as a `lea`, if that saves an instruction.
pub fn add_by_lea(s: &mut Selector, inst: Inst) -> bool {
    let result = s.result(inst);
    let shape = Shape::of(s.ty(result));
    lea_for(s, inst).map(|sum| s.emit_at(LEA, shape, result, (), sum)).is_some()
}

/// Adds or subtracts `count`, if that is a comparison that the carry can hold.
fn add_carry(s: &mut Selector, inst: Inst, value: Reg, count: Reg, subtracts: bool) -> bool {
    let condition = s.foldable(count, G_ZEXT).map_or(count, |extension| s.input(extension, 0));
    let carry = match s.sole(condition).map(|producer| (s[producer].opcode(), producer)) {
        Some((G_ICMP, comparison)) => compare::into_carry(s, comparison),
        Some((G_UADDO | G_USUBO, checked)) if s.is_sole_overflow(condition) => Some(overflow(s, checked)),
        _ => None,
    };
    let Some(carry) = carry else { return false };
    let is_set = carry == Cond::B;
    define(s, inst, if is_set != subtracts { ADC_IMM } else { SBB_IMM }, (value, if is_set { 0 } else { -1 }));
    true
}

pub fn subtract(s: &mut Selector, inst: Inst) {
    let (a, b) = s.pair(inst);
    if add_carry(s, inst, a, b, true) {
        return;
    }
    if s.constant(a) == Some(0) {
        define(s, inst, NEG, b);
    } else {
        binary(s, [SUB, SUB_IMM], s.result(inst), (a, b));
    }
}

pub fn multiply(s: &mut Selector, inst: Inst, features: Features) {
    let (result, (a, b)) = (s.result(inst), s.pair(inst));
    let shape = Shape::of(s.ty(result));
    if let Some(high) = [G_UMULH, G_SMULH].into_iter().find_map(|opcode| s.sibling(inst, opcode)) {
        let (opcode, results) = (s[high].opcode(), [result, s.result(high)]);
        in_place_of(s, high, |s| wide_product(s, opcode, results, (a, b), features));
    } else if let Some(factor @ (3 | 5 | 9)) = s.constant(b) {
        s.emit_at(LEA, shape, result, (), Address::indexed(a, a, factor.ilog2() as u8));
    } else {
        binary(s, [IMUL, IMUL_IMM], result, (a, b));
    }
}

/// Adds code where the `earlier` instruction stands, and erases that.
fn in_place_of(s: &mut Selector, earlier: Inst, emit: impl FnOnce(&mut Selector) -> Inst) {
    s.position = Position::Before(earlier);
    emit(s);
    s.erase(earlier);
}

fn wide_product(
    s: &mut Selector,
    opcode: Opcode,
    [low, high]: [Reg; 2],
    (a, b): (Reg, Reg),
    features: Features,
) -> Inst {
    // The input in the fixed register may have to move there, and `mul` overwrites it.
    let (a, b) = if s.leaf(b).is_some() || s.use_count(b) < s.use_count(a) { (b, a) } else { (a, b) };
    if opcode == G_UMULH && features.contains(Features::BMI2) {
        let shape = Shape::of(s.ty(a));
        return s.emit_shaped(MULX, shape, (high, low), (Operand::fixed(a, RDX), b));
    }
    let (results, shape) = ((Operand::fixed(low, RAX), Operand::fixed(high, RDX)), Shape::of(s.ty(a)));
    s.emit_shaped(if opcode == G_SMULH { IMUL_WIDE } else { MUL_WIDE }, shape, results, (Operand::fixed(a, RAX), b))
}

pub fn high_product(s: &mut Selector, inst: Inst, features: Features) {
    let (opcode, high, factors) = (s[inst].opcode(), s.result(inst), s.pair(inst));
    if let Some(product) = s.sibling(inst, G_MUL) {
        let low = s.result(product);
        in_place_of(s, product, |s| wide_product(s, opcode, [low, high], factors, features));
    } else {
        let low = s.add_reg_like(high);
        wide_product(s, opcode, [low, high], factors, features);
    }
}

/// One instruction gives the quotient and the remainder.
pub fn divide(s: &mut Selector, inst: Inst) {
    let (opcode, result, (a, b)) = (s[inst].opcode(), s.result(inst), s.pair(inst));
    let ty = s.ty(result);
    let (division, high, [quotient, remainder]) = match opcode {
        G_SDIV | G_SREM => (IDIV, Leaf::Undefined, [G_SDIV, G_SREM]),
        _ => (DIV, Leaf::Constant(0), [G_UDIV, G_UREM]),
    };
    let sibling =
        s.sibling(inst, if opcode == quotient { remainder } else { quotient }).filter(|&other| s.pair(other) == (a, b));
    let other = sibling.map(|other| s.result(other)).unwrap_or_else(|| s.add_reg(ty));
    let (in_rax, in_rdx) = if opcode == quotient { (result, other) } else { (other, result) };
    let inputs = (Operand::fixed(a, RAX), Operand::fixed(s.add_leaf(ty, high), RDX), b);
    let emit = |s: &mut Selector| {
        s.emit_shaped(division, Shape::of(ty), (Operand::fixed(in_rax, RAX), Operand::fixed(in_rdx, RDX)), inputs)
    };
    match sibling {
        Some(earlier) => in_place_of(s, earlier, emit),
        None => _ = emit(s),
    }
}

pub fn pair(s: &mut Selector, inst: Inst) {
    let [low, high] = [0, 1].map(|index| s.results(inst)[index].reg());
    let [a_low, a_high, b_low, b_high] = [0, 1, 2, 3].map(|index| s.input(inst, index));
    let adds = s[inst].opcode() == G_ADD_PAIR;
    let ordered = |s: &Selector, a: Reg, b: Reg| if adds && s.constant(a).is_some() { (b, a) } else { (a, b) };
    let first = binary(s, if adds { [ADD, ADD_IMM] } else { [SUB, SUB_IMM] }, low, ordered(s, a_low, b_low));
    keep_for_flags(s, first);
    binary(s, if adds { [ADC, ADC_IMM] } else { [SBB, SBB_IMM] }, high, ordered(s, a_high, b_high));
}

/// Does the checked operation `inst` into `result`, and gives the test for overflow.
fn with_flags(s: &mut Selector, inst: Inst, result: Reg) -> Cond {
    let (opcode, inputs) = (s[inst].opcode(), s.pair(inst));
    let operation = match opcode {
        G_SADDO | G_UADDO => binary(s, [ADD, ADD_IMM], result, inputs),
        G_SSUBO | G_USUBO => binary(s, [SUB, SUB_IMM], result, inputs),
        G_SMULO => binary(s, [IMUL, IMUL_IMM], result, inputs),
        _ => {
            // `mulx` would set no flag.
            let high = s.add_reg_like(result);
            wide_product(s, G_UMULH, [result, high], inputs, Features::BASE)
        }
    };
    keep_for_flags(s, operation);
    if matches!(opcode, G_UADDO | G_USUBO) { Cond::B } else { Cond::O }
}

pub fn checked(s: &mut Selector, inst: Inst) {
    let [result, overflow] = [0, 1].map(|index| s.results(inst)[index].reg());
    let cond = with_flags(s, inst, result);
    if s.use_count(overflow) > 0 {
        conditions::materialize(s, overflow, cond);
    }
}

/// Sets the flags for a test of whether `inst` overflowed. If nothing has needed its value yet, it moves here.
pub fn overflow(s: &mut Selector, inst: Inst) -> Cond {
    let value = s.result(inst);
    let result = s.take_checked_value(inst).unwrap_or_else(|| s.add_reg_like(value));
    with_flags(s, inst, result)
}
