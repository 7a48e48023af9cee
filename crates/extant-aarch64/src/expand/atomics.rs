//! Load-exclusive loops. They are expanded after allocation, since a spill inside one could make it fail for ever.

use extant_mir::{AtomicOp, Builder, Inst, Operand, Shape};

use crate::modifiers::{Cond, Extend};
use crate::registers::SCRATCH;
use crate::table::*;

/// The shape of the registers that hold the value of `inst`.
fn register_shape(b: &Builder, inst: Inst) -> Shape {
    if b[inst].shape == Shape::S64 { Shape::S64 } else { Shape::S32 }
}

fn load(b: &mut Builder, inst: Inst, old: Operand, address: Operand) -> Inst {
    b.emit_shaped(if b[inst].access.ordering.acquires() { LDAXR } else { LDXR }, b[inst].shape, old, address)
}

/// Stores `new`, and goes back to `start` if that fails.
fn store_or_retry(b: &mut Builder, inst: Inst, new: Operand, address: Operand, start: Inst) {
    let opcode = if b[inst].access.ordering.releases() { STLXR } else { STXR };
    b.emit_shaped(opcode, b[inst].shape, SCRATCH, (new, address));
    let length = b.span(start, inst).count();
    b.emit_shaped(CBNZ, Shape::S32, (), (SCRATCH, -4 * length as i64));
}

/// Compares `old`, which is extended already, with the bits of `value` that the access has.
fn compare(b: &mut Builder, inst: Inst, old: Operand, value: Operand, is_signed: bool) {
    let shape = register_shape(b, inst);
    match Extend::from_bits(b[inst].shape.bits(), is_signed).filter(|extend| extend.bits() < 32) {
        Some(extend) => b.emit_shaped(CMP_EXT, shape, (), (old, value, extend.by(0))),
        None => b.emit_shaped(CMP, shape, (), (old, value, 0)),
    };
}

pub fn read_modify_write(b: &mut Builder, inst: Inst) {
    let [old, new, address, value, operation] = [0, 1, 2, 3, 4].map(|index| b.operands(inst)[index]);
    let (shape, bits) = (register_shape(b, inst), b[inst].shape.bits());
    let start = load(b, inst, old, address);
    let plain = |b: &mut Builder, opcode| _ = b.emit_shaped(opcode, shape, new, (old, value, 0));
    let extremum = |b: &mut Builder, is_signed: bool, keeps_old: Cond| {
        if is_signed && bits < 32 {
            b.emit_shaped(SBFX, shape, old, (old, 0, i64::from(bits)));
        }
        compare(b, inst, old, value, is_signed);
        b.emit_shaped(CSEL, shape, new, (old, value, keeps_old));
    };
    match AtomicOp::from_immediate(operation.imm()) {
        AtomicOp::Exchange => return store_or_retry(b, inst, value, address, start),
        AtomicOp::Add => plain(b, ADD),
        AtomicOp::Sub => plain(b, SUB),
        AtomicOp::And => plain(b, AND),
        AtomicOp::Or => plain(b, ORR),
        AtomicOp::Xor => plain(b, EOR),
        AtomicOp::Nand => {
            plain(b, AND);
            b.emit_shaped(MVN, shape, new, (new, 0));
        }
        AtomicOp::SMax => extremum(b, true, Cond::GT),
        AtomicOp::SMin => extremum(b, true, Cond::LT),
        AtomicOp::UMax => extremum(b, false, Cond::HI),
        AtomicOp::UMin => extremum(b, false, Cond::LO),
    }
    store_or_retry(b, inst, new, address, start);
}

pub fn compare_exchange(b: &mut Builder, inst: Inst) {
    let [old, address, expected, new] = [0, 1, 2, 3].map(|index| b.operands(inst)[index]);
    let start = load(b, inst, old, address);
    compare(b, inst, old, expected, false);
    b.emit(B_COND, (), (Cond::NE, 12));
    store_or_retry(b, inst, new, address, start);
}
