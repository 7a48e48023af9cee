//! Sums, products and extrema of integers.

use extant_codegen::select::Selector;
use extant_mir::{Inst, Opcode, Reg, Ty, op};

use super::{conditions, define, is_repeated, same_inputs, sign_extended, value};
use crate::constants::{is_immediate, two_immediates};
use crate::table::*;

pub fn add(s: &mut Selector, inst: Inst) {
    let (a, b) = s.pair(inst);
    let Some(constant) = s.constant(b) else { return define(s, inst, ADD, (a, b)) };
    match two_immediates(constant) {
        _ if is_immediate(constant) => define(s, inst, ADDI, (a, constant)),
        Some((first, second)) if !is_repeated(s, inst) => {
            let ty = s.ty(a);
            let partial = value(s, ADDI, ty, (a, first));
            define(s, inst, ADDI, (partial, second));
        }
        _ => define(s, inst, ADD, (a, b)),
    }
}

pub fn subtract(s: &mut Selector, inst: Inst) {
    match s.negated(s.result(inst)) {
        Some(negated) if conditions::negated_value(s, inst, negated) => {}
        Some(negated) => define(s, inst, NEG, negated),
        None => same_inputs(s, inst, SUB),
    }
}

/// Selects the product `inst`, if both factors are zero-extended words: raising each is half of extending it.
pub fn multiply_words(s: &mut Selector, inst: Inst) -> bool {
    let word = |reg: Reg| {
        let field = s.bit_field(s.sole(reg)?, |field| {
            (field.from, field.width, field.to, field.is_signed) == (0, 32, 0, false)
        })?;
        // Others may well be extended already, or be loaded so.
        s.produced_by(field.source, op::G_ASSERT_SEXT)
            .or(s.produced_by(field.source, op::ARGUMENTS))
            .map(|_| field.source)
    };
    let (a, b) = s.pair(inst);
    let (Some(a), Some(b), Ty::I64) = (word(a), word(b), s.ty(a)) else { return false };
    let raised = [a, b].map(|factor| value(s, SLLI, Ty::I64, (factor, 32)));
    define(s, inst, MULHU, &raised[..]);
    true
}

/// For words, raising one factor drops its undefined bits, and moves the wanted half of the product to the top.
pub fn unsigned_high_product(s: &mut Selector, inst: Inst) {
    let (a, b) = s.pair(inst);
    if s.ty(a) == Ty::I64 {
        return define(s, inst, MULHU, (a, b));
    }
    let raised = value(s, SLLI, Ty::I64, (a, 32));
    let factor = match s.constant(b) {
        Some(constant) => s.add_constant(Ty::I64, constant << 32),
        None => value(s, SLLI, Ty::I64, (b, 32)),
    };
    let product = value(s, MULHU, Ty::I64, (raised, factor));
    let result = s.result(inst);
    s.emit_shaped(SRLI, shape_for(SRLI, 64), result, (product, 32));
}

pub fn extremum(s: &mut Selector, inst: Inst, opcode: Opcode) {
    let (a, b) = s.pair(inst);
    let inputs = (sign_extended(s, a), sign_extended(s, b));
    define(s, inst, opcode, inputs);
}
