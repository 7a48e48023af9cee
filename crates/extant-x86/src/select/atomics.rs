//! Atomic read-modify-write operations, and fences. Only a store followed by a load can be reordered.

use extant_codegen::select::Selector;
use extant_mir::{AtomicOp, Inst, Operand, Ordering, Shape, op};

use super::addressing::address;
use super::compute;
use crate::address::MemoryBuilder;
use crate::registers::RAX;
use crate::table::*;

pub fn select(s: &mut Selector, inst: Inst) {
    let access = s[inst].access;
    if s[inst].opcode() == op::G_FENCE {
        s.emit(if access.ordering == Ordering::Sequential { MFENCE } else { BARRIER }, (), ());
        return;
    }
    let (old, (pointer, value), size) = (s.result(inst), s.pair(inst), Shape::new(1, access.bytes * 8));
    let at = address(s, pointer);
    if s[inst].opcode() == op::G_CMPXCHG {
        let inputs = (Operand::fixed(value, RAX), s.input(inst, 2));
        return s.access_at((CMPXCHG, size), Operand::fixed(old, RAX), inputs, at, access);
    }
    let ty = s.ty(value);
    let (opcode, value) = match (AtomicOp::from_immediate(s.inputs(inst)[2].imm()), s.constant(value)) {
        (AtomicOp::Exchange, _) => (XCHG, value),
        (AtomicOp::Sub, Some(constant)) => (XADD, s.add_constant(ty, constant.wrapping_neg())),
        (AtomicOp::Sub, None) => (XADD, compute(s, NEG, ty, value)),
        _ => (XADD, value),
    };
    s.access_at((opcode, size), old, value, at, access);
}
