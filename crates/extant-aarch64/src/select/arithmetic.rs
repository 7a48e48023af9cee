//! Addition, subtraction and multiplication.

use extant_codegen::select::Selector;
use extant_mir::{Inst, Leaf, Opcode, Operand, Reg, Shape, Ty, op};

use super::operands::{ADDITION, SUBTRACTION, or_zero};
use super::{conditions, define};
use crate::immediates;
use crate::modifiers::Cond;
use crate::registers::ZR;
use crate::table::*;

pub fn add(s: &mut Selector, inst: Inst) {
    for (addend, other) in s.both_ways(inst) {
        if let Some(product) = s.foldable(other, op::G_MUL).filter(|_| !is_immediate(s, addend)) {
            let (opcode, a, b) = factors(s, product, [MADD, SMADDL, UMADDL]);
            return define(s, inst, opcode, (a, b, addend));
        }
        if let Some(condition) = conditions::counted(s, other).filter(|_| s.constant(addend).is_none()) {
            let cond = conditions::test(s, condition);
            return define(s, inst, CSINC, (addend, addend, cond.inverse()));
        }
    }
    let (a, b) = s.pair(inst);
    if let Some(value) = s.constant(b).filter(|&value| takes_two_immediates(value)) {
        let (opcode, size) = if value < 0 { (SUB_IMM, -value) } else { (ADD_IMM, value) };
        let ty = s.ty(a);
        let high = s.value_shaped(opcode, Shape::of(ty), ty, (a, size & !0xfff));
        return define(s, inst, opcode, (high, size & 0xfff));
    }
    for (addend, other) in s.both_ways(inst).into_iter().filter(|_| s.constant(b).is_none()) {
        // Bits of a wide value can be added as a wide value: what that leaves above a word does not matter.
        let wide = s.foldable(other, op::G_TRUNC).map(|trunc| s.input(trunc, 0));
        if let Some((value, shift @ 1..)) = wide.map(|wide| s.shifted(wide, false)) {
            let result = s.result(inst);
            s.emit_shaped(ADD, Shape::S64, result, (addend, value, shift));
            return;
        }
    }
    let (straight, swapped) = (ADDITION.best_for(s, b), ADDITION.best_for(s, a));
    let (first, form) = if swapped.gain > straight.gain { (b, swapped) } else { (a, straight) };
    match (s.leaf(first), form.inputs(first)[1]) {
        (Some(Leaf::Slot(slot, offset)), Operand::Imm(more)) if form.opcode == ADD_IMM => {
            define(s, inst, ADD_IMM, (Operand::Slot(slot, offset), more));
        }
        _ => define(s, inst, form.opcode, &form.inputs(first)[..]),
    }
}

fn is_immediate(s: &Selector, reg: Reg) -> bool {
    s.constant(reg).is_some_and(|value| immediates::is_arithmetic(value.wrapping_abs()))
}

/// Whether two additions are shorter than building `value` and adding it.
fn takes_two_immediates(value: i64) -> bool {
    let size = value.wrapping_abs();
    size >> 24 == 0 && !immediates::is_arithmetic(size) && immediates::steps(value).1.len() > 1
}

pub fn subtract(s: &mut Selector, inst: Inst) {
    let (a, b) = s.pair(inst);
    if let Some(product) = s.foldable(b, op::G_MUL) {
        let (opcode, x, y) = factors(s, product, [MSUB, SMSUBL, UMSUBL]);
        return define(s, inst, opcode, (x, y, or_zero(s, a)));
    }
    if s.constant(a) != Some(0) {
        let form = SUBTRACTION.best_for(s, b);
        return define(s, inst, form.opcode, &form.inputs(a)[..]);
    }
    match conditions::counted(s, b) {
        Some(condition) => {
            let cond = conditions::test(s, condition);
            define(s, inst, CSETM, Operand::from(cond));
        }
        None => define(s, inst, NEG, s.shifted(b, false)),
    }
}

pub fn multiply(s: &mut Selector, inst: Inst) {
    let (opcode, a, b) = factors(s, inst, [MUL, SMULL, UMULL]);
    define(s, inst, opcode, (a, b));
}

/// Which of the full, signed-word and unsigned-word `opcodes` computes `product`, and from which registers.
fn factors(s: &mut Selector, product: Inst, opcodes: [Opcode; 3]) -> (Opcode, Reg, Reg) {
    let (a, b) = s.pair(product);
    if s.ty(a) == Ty::I64 {
        for (is_signed, opcode) in [(true, opcodes[1]), (false, opcodes[2])] {
            if let (Some(a), Some(b)) = (as_word(s, a, is_signed), as_word(s, b, is_signed)) {
                return (opcode, a, b);
            }
        }
    }
    (opcodes[0], a, b)
}

/// A register whose low word, extended, is `reg`.
fn as_word(s: &mut Selector, reg: Reg, is_signed: bool) -> Option<Reg> {
    if let Some(value) = s.constant(reg) {
        let fits = if is_signed { i32::try_from(value).is_ok() } else { u32::try_from(value).is_ok() };
        return fits.then(|| s.add_constant(Ty::I32, value));
    }
    if let Some(field) = s.field_in(reg, |f| (f.from, f.width, f.to, f.is_signed) == (0, 32, 0, is_signed)) {
        return Some(field.source);
    }
    let producer = s.producer(reg)?;
    let fits = match s[producer].opcode() {
        op::G_SEXTLOAD => is_signed,
        op::G_ZEXTLOAD => !is_signed || s[producer].access.bytes < 4,
        _ => s
            .field_in(reg, |f| if f.is_signed == is_signed { f.end() <= 32 } else { is_signed && f.end() < 32 })
            .is_some(),
    };
    fits.then_some(reg)
}

/// Adds or subtracts, and sets the flags.
fn with_flags(s: &mut Selector, is_sum: bool, result: Operand, a: Reg, b: Reg) {
    let shape = Shape::of(s.ty(a));
    match s.constant(b).filter(|&value| immediates::is_arithmetic(value)) {
        Some(value) => s.emit_shaped(if is_sum { ADDS_IMM } else { SUBS_IMM }, shape, result, (a, value)),
        None => {
            let inputs = (or_zero(s, a), b, 0);
            s.emit_shaped(if is_sum { ADDS } else { SUBS }, shape, result, inputs)
        }
    };
}

pub fn pair(s: &mut Selector, inst: Inst) {
    let is_sum = s[inst].opcode() == op::G_ADD_PAIR;
    let [low, high] = [0, 1].map(|index| s.results(inst)[index]);
    let [a_low, a_high, b_low, b_high] = [0, 1, 2, 3].map(|index| s.input(inst, index));
    with_flags(s, is_sum, low, a_low, b_low);
    let inputs = (or_zero(s, a_high), or_zero(s, b_high));
    s.emit_shaped(if is_sum { ADC } else { SBC }, Shape::S64, high, inputs);
}

/// Sets the flags as the checked operation `inst` does, and gives the test for its overflow.
pub fn overflow(s: &mut Selector, inst: Inst, result: Option<Reg>) -> Cond {
    let (is_sum, cond) = (matches!(s[inst].opcode(), op::G_SADDO | op::G_UADDO), Cond::overflow_of(s[inst].opcode()));
    let (a, b) = s.pair(inst);
    with_flags(s, is_sum, result.map_or(ZR.into(), Operand::from), a, b);
    cond
}

pub fn checked(s: &mut Selector, inst: Inst) {
    let [value, overflowed] = [0, 1].map(|index| s.results(inst)[index]);
    let cond = overflow(s, inst, Some(value.reg()));
    if s.use_count(overflowed.reg()) > 0 {
        s.emit_shaped(CSET, Shape::S32, overflowed, Operand::from(cond));
    }
}
