//! Shorter encodings that depend on the allocated registers, and on whether the flags are live.

use extant_mir::{Builder, Function, Inst, Operand, Properties, Shape, flag_readers, flags_are_live_after};

use crate::address::{Address, MemoryBuilder};
use crate::cond::Cond;
use crate::registers::RSP;
use crate::table::*;

/// Improves the real instruction `inst` in place, or adds another before it. Returns whether it is to stay.
pub fn shorten(b: &mut Builder, inst: Inst) -> bool {
    if b[inst].has(Properties::TIED) && absorb_copy(b, inst) {
        return false;
    }
    let opcode = b[inst].opcode();
    match (opcode, b.inputs(inst)) {
        (CMP_IMM, &[value, Operand::Imm(0)]) => b.rewrite(inst, TEST, &[value, value]),
        (SHL_IMM, &[value, Operand::Imm(1)]) => b.rewrite(inst, ADD, &[value, value]),
        _ if in_registers(opcode) == ADD_IMM => count_by_one(b, inst),
        _ => {}
    }
    true
}

/// `inc` and `dec` set all flags as an addition does, but for the carry.
fn count_by_one(function: &mut Function, inst: Inst) {
    let is_in_memory = function[inst].opcode() != ADD_IMM;
    let index = usize::from(!is_in_memory);
    let opcode = match function.inputs(inst)[index].imm() {
        1 => INC,
        -1 => DEC,
        _ => return,
    };
    let ignores_carry = |reader| {
        matches!(crate::table::tested_by(function, reader), Some((Cond::E | Cond::NE | Cond::S | Cond::NS, _)))
    };
    if flag_readers(function, inst).all(ignores_carry) {
        let mut inputs = smallvec::SmallVec::<[Operand; 5]>::from_slice(function.inputs(inst));
        inputs.remove(index);
        function.set_inputs(inst, &inputs);
        function.set_opcode(inst, if is_in_memory { in_memory(opcode) } else { opcode });
    }
}

/// The move that puts the tied input of `inst` in place, if nothing has touched either register since.
fn copy_before(function: &Function, inst: Inst) -> Option<Inst> {
    const NEAR: usize = 4;
    let tied = function.inputs(inst)[0];
    let earlier = || function.preceding(inst).take(NEAR);
    let copy = earlier().find(|&at| function[at].has(Properties::EFFECTS) || function.operands(at).contains(&tied))?;
    let is_copy =
        (function[copy].opcode(), function[copy].shape) == (MOV, Shape::S64) && function.results(copy) == [tied];
    let changes_source = |at: Inst| function.results(at).contains(&function.inputs(copy)[0]);
    (is_copy && !earlier().take_while(|&at| at != copy).any(changes_source)).then_some(copy)
}

/// Joins `inst` and the copy before it into a `lea`, and says whether it did; or else makes the copy shorter.
fn absorb_copy(b: &mut Builder, inst: Inst) -> bool {
    let (opcode, shape) = (b[inst].opcode(), b[inst].shape);
    let Some(copy) = copy_before(b, inst).filter(|_| matches!(shape, Shape::S32 | Shape::S64)) else { return false };
    let (result, source) = (b.results(inst)[0], b.inputs(copy)[0]);
    let sum = match (opcode, b.inputs(inst)) {
        (ADD, &[_, other]) => Some(Address::indexed(source, if other == result { source } else { other }, 0)),
        (ADD_IMM, &[_, Operand::Imm(offset)]) => Some(Address::at(source, offset)),
        (SHL_IMM, &[_, Operand::Imm(1)]) => Some(Address::indexed(source, source, 0)),
        (SHL_IMM, &[_, Operand::Imm(amount @ (2 | 3))]) => {
            Some(Address { index: Some(source), scale_log2: amount as u8, ..Address::ZERO })
        }
        _ => None,
    };
    if let Some(sum) = sum.filter(|sum| sum.index != Some(RSP.into()) && !flags_are_live_after(b, inst)) {
        b.erase(copy);
        b.emit_at(LEA, shape, result, (), sum);
        return true;
    }
    let may_keep_high_half = matches!(in_registers(opcode), BSF | BSR);
    if shape == Shape::S32
        && !may_keep_high_half
        && (!b[inst].has(Properties::LOADS) || !b.inputs(inst)[1..].contains(&result))
    {
        b[copy].shape = Shape::S32;
    }
    false
}
