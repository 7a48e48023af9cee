//! Atomic read-modify-write operations, and fences. Bytes and halves are worked on within their aligned word.

use extant_codegen::select::Selector;
use extant_mir::{AtomicOp, Inst, Opcode, Operands, Ordering, Reg, Shape, Ty};

use super::{define, or_zero, sign_extended, value};
use crate::table::*;

/// The operands of a fence.
pub const WRITES: i64 = 1;
pub const READS: i64 = 2;
pub const READS_AND_WRITES: i64 = 3;

pub fn fence(s: &mut Selector, ordering: Ordering) {
    match ordering {
        Ordering::Acquire => s.emit(FENCE, (), (READS, READS_AND_WRITES)),
        Ordering::Release => s.emit(FENCE, (), (READS_AND_WRITES, WRITES)),
        Ordering::AcquireRelease => s.emit(FENCE_TSO, (), ()),
        _ => s.emit(FENCE, (), (READS_AND_WRITES, READS_AND_WRITES)),
    };
}

/// Where a byte or a half lies.
struct Part {
    /// The address of its word.
    word: Reg,
    /// Its lowest bit there, modulo 32.
    position: Reg,
    /// Its bits there.
    mask: Reg,
}

impl Part {
    fn accessed_by(s: &mut Selector, inst: Inst) -> Part {
        let (address, bits) = (s.input(inst, 0), 8 * s[inst].access.bytes);
        let (word, position) = (value(s, ANDI, Ty::I64, (address, -4)), value(s, SLLI, Ty::I64, (address, 3)));
        let ones = s.add_constant(Ty::I32, (1 << bits) - 1);
        Part { word, position, mask: value(s, SLL, Ty::I32, (ones, position)) }
    }

    /// The low bits of `reg` in this part, and zeros in the rest of the word.
    fn placed(&self, s: &mut Selector, reg: Reg) -> Reg {
        let shifted = value(s, SLL, Ty::I32, (reg, self.position));
        value(s, AND, Ty::I32, (shifted, self.mask))
    }

    /// Defines the result of `inst` as this part of what `opcode` finds in the word.
    fn access(&self, s: &mut Selector, inst: Inst, opcode: Opcode, inputs: impl Operands) {
        let old = s.add_reg(Ty::I32);
        access(s, inst, opcode, old, inputs);
        define(s, inst, SRL, (old, self.position));
    }
}

fn access(s: &mut Selector, inst: Inst, opcode: Opcode, old: Reg, inputs: impl Operands) {
    let access = s[inst].access;
    let atomic = s.emit_shaped(opcode, Shape::new(1, 8 * access.bytes.max(4)), old, inputs);
    s[atomic].access = access;
}

pub fn read_modify_write(s: &mut Selector, inst: Inst) {
    let ((address, operand), old, ordering) = (s.pair(inst), s.result(inst), s[inst].access.ordering);
    let order = 2 * i64::from(ordering.acquires()) + i64::from(ordering.releases());
    let ty = s.ty(operand);
    let (opcode, operand) = match AtomicOp::from_immediate(s.inputs(inst)[2].imm()) {
        AtomicOp::Exchange => (AMOSWAP, operand),
        AtomicOp::Add => (AMOADD, operand),
        AtomicOp::Sub => (AMOADD, value(s, NEG, ty, operand)),
        AtomicOp::And => (AMOAND, operand),
        AtomicOp::Or => (AMOOR, operand),
        AtomicOp::Xor => (AMOXOR, operand),
        AtomicOp::SMax => (AMOMAX, operand),
        AtomicOp::SMin => (AMOMIN, operand),
        AtomicOp::UMax => (AMOMAXU, operand),
        AtomicOp::UMin => (AMOMINU, operand),
        AtomicOp::Nand => unreachable!("translation makes a loop of it"),
    };
    if s[inst].access.bytes >= 4 {
        let operand = or_zero(s, operand);
        return access(s, inst, opcode, old, (operand, address, order));
    }
    let part = Part::accessed_by(s, inst);
    let mut placed = part.placed(s, operand);
    if opcode == AMOAND {
        let rest = value(s, XORI, Ty::I32, (part.mask, -1));
        placed = value(s, OR, Ty::I32, (placed, rest));
    }
    part.access(s, inst, opcode, (placed, part.word, order));
}

pub fn compare_exchange(s: &mut Selector, inst: Inst) {
    let ([address, expected, new], old) = ([0, 1, 2].map(|index| s.input(inst, index)), s.result(inst));
    if s[inst].access.bytes >= 4 {
        let expected = sign_extended(s, expected);
        let inputs = (address, or_zero(s, expected), or_zero(s, new));
        return access(s, inst, CAS_LOOP, old, inputs);
    }
    let part = Part::accessed_by(s, inst);
    let change = value(s, XOR, Ty::I32, (expected, new));
    let (expected, change) = (part.placed(s, expected), part.placed(s, change));
    part.access(s, inst, MASKED_CAS_LOOP, (part.word, expected, change, part.mask));
}
