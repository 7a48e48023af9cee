//! Atomic operations on bytes and halves, as operations on the aligned `i32` around them.

use extant_mir::{Access, AtomicOp, Inst, Opcode, Operands, Ordering, Pred, Reg, Ty, op};

use super::{Visit, Walk};
use crate::Emitter;

impl Walk<'_> {
    /// For a compare-exchange, and the bitwise operations. The others can be loops around the former.
    pub(super) fn widen_atomic(&mut self, inst: Inst) -> Visit {
        let (opcode, narrow, place) = (self.emit[inst].opcode(), self.emit[inst].access, self.emit.input(inst, 0));
        let operation = (opcode == op::G_ATOMIC_RMW).then(|| AtomicOp::from_immediate(self.emit.inputs(inst)[2].imm()));
        let is_bitwise = matches!(operation, Some(AtomicOp::And | AtomicOp::Or | AtomicOp::Xor));
        if narrow.bytes >= 4 || !(is_bitwise || opcode == op::G_CMPXCHG) {
            return None;
        }
        let emit = &mut self.emit;
        let (address, access) = (emit.binary_with(op::G_AND, place, -4), Access { bytes: 4, align_log2: 2, ..narrow });
        let low_address = emit.trunc(Ty::I32, place);
        let byte = emit.binary_with(op::G_AND, low_address, 3);
        let (shift, ones) = (emit.shl(byte, 3), emit.low_bits(Ty::I32, narrow.bytes * 8));
        let own_bits = emit.binary(op::G_SHL, ones, shift);
        let other_bits = emit.not(own_bits);
        let in_place = |emit: &mut Emitter, index| {
            let value = emit.input(inst, index);
            let value = emit.trunc(Ty::I32, value);
            let value = emit.and(value, ones);
            emit.binary(op::G_SHL, value, shift)
        };

        let value = in_place(emit, 1);
        let mut old = value;
        if let Some(operation) = operation {
            let value = if operation == AtomicOp::And { emit.or(value, other_bits) } else { value };
            old = atomic(emit, opcode, (address, value, operation as i64), access);
        } else {
            let (new, guess) = (in_place(emit, 2), Access { ordering: Ordering::Relaxed, ..access });
            let guess = emit.load(op::G_LOAD, Ty::I32, address, guess);
            let neighbours = emit.and(guess, other_bits);
            // Retry if the exchange may have failed only because neighbouring bytes changed.
            self.repeat_while(inst, 1, &[neighbours], |emit, state| {
                let (expected, new) = (emit.or(state[0], value), emit.or(state[0], new));
                old = atomic(emit, opcode, (address, expected, new), access);
                let seen = emit.and(old, other_bits);
                (vec![seen], emit.icmp(Pred::Ne, seen, state[0]))
            });
        }
        let (old, ty) = (self.emit.binary(op::G_LSHR, old, shift), self.emit.ty(self.emit.result(inst)));
        let old = self.emit.resize(op::G_ANYEXT, ty, old);
        self.replace(inst, &[old])
    }
}

fn atomic(emit: &mut Emitter, opcode: Opcode, inputs: impl Operands, access: Access) -> Reg {
    let old = emit.add_reg(Ty::I32);
    let inst = emit.emit(opcode, old, inputs);
    emit[inst].access = access;
    old
}
