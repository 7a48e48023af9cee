//! What a function with AVX needs as a whole: a VEX prefix on every instruction of SSE, and `vzeroupper`.

use extant_mir::{Block, Constraint, Function, Inst, Operand, Properties, SecondaryMap, op};

use crate::registers::{HIGH_HALVES, number};
use crate::table::*;

/// Gives each instruction its form with a VEX prefix, if it has one. That frees its result from its first input.
///
/// Selection and expansion write the opcodes of SSE for 128 bits, and this follows each of them.
pub fn use_vex(function: &mut Function) {
    for position in 0..function.layout.len() {
        let mut cursor = function.first(function.layout[position]);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let (opcode, shape) = (function[inst].opcode(), function[inst].shape);
            if !is_for_vectors(opcode) {
                continue;
            }
            if opcode == as_written(opcode) && form(with_vex(opcode)).has_shape(shape) {
                function.set_opcode(inst, with_vex(opcode));
                if let Some(Operand::Reg(_, tie @ Constraint::Tied(_))) = function.operands_mut(inst).first_mut() {
                    *tie = Constraint::Any;
                }
            }
            prefer_short_prefix(function, inst);
        }
    }
}

/// The prefix of two bytes reaches the high eight registers only as the first input.
fn prefer_short_prefix(function: &mut Function, inst: Inst) {
    // The predicates for equality and for order, and their negations, are symmetric.
    let is_symmetric = |rest: &[Operand]| match *rest {
        [Operand::Imm(predicate)] if as_written(function[inst].opcode()) == FCMP => {
            function[inst].shape.lanes() > 1 && matches!(predicate & 3, 0 | 3)
        }
        _ => function[inst].has(Properties::COMMUTES),
    };
    if let &[Operand::Phys(first), Operand::Phys(second), ref rest @ ..] = function.inputs(inst)
        && is_symmetric(rest)
        && number(first) < 8
        && number(second) >= 8
    {
        function.commute(inst);
    }
}

/// Adds `vzeroupper` before each call and return that a use of a YMM register may lead to, unless it passes one. Code
/// without AVX is slow while the high halves are in use.
///
/// Needs allocated MIR. No value is in a high half at those places, since calls preserve none.
pub fn clear_high_halves(function: &mut Function) {
    if function.frame.written & HIGH_HALVES == 0 {
        return;
    }
    let mut starts_in_use = SecondaryMap::<Block, bool>::new();
    let mut waiting = function.layout.clone();
    while let Some(block) = waiting.pop() {
        if function.insts(block).fold(starts_in_use[block], |are_in_use, inst| step(function, inst, are_in_use).after) {
            waiting
                .extend(function.successors(block).filter(|&next| !std::mem::replace(&mut starts_in_use[next], true)));
        }
    }
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let (mut cursor, mut are_in_use) = (function.first(block), starts_in_use[block]);
        while let Some(inst) = cursor {
            let step = step(function, inst, are_in_use);
            if step.clears_first {
                function.before(inst).emit(VZEROUPPER, (), ());
                function.frame.written |= HIGH_HALVES;
            }
            (cursor, are_in_use) = (function.next(inst), step.after);
        }
    }
}

/// What one instruction means for the high halves.
struct Step {
    clears_first: bool,
    /// Whether they are then in use.
    after: bool,
}

fn step(function: &Function, inst: Inst, are_in_use: bool) -> Step {
    let touches = |operands: &[Operand]| operands.iter().any(|&operand| function.units_of(operand) & HIGH_HALVES != 0);
    let leaves = function[inst].has(Properties::CALL) || matches!(function[inst].opcode(), op::RETURN | op::TAIL_CALL);
    let clears_first = are_in_use && leaves && !touches(function.inputs(inst));
    Step { clears_first, after: (are_in_use && !clears_first) || touches(function.operands(inst)) }
}
