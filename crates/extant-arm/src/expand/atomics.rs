//! Load-exclusive loops. They are expanded after allocation, since a spill inside one could make it fail for ever.

use extant_mir::{AtomicOp, Builder, Inst, Operand, Ordering};
use extant_neon::nzcv::Cond;

use crate::Arm;
use crate::registers::r;
use crate::table::*;

impl Arm {
    pub(super) fn atomic_loop(&self, b: &mut Builder, inst: Inst) {
        let (opcode, access) = (b[inst].opcode(), b[inst].access);
        let (load, store) =
            [(LDREXB, STREXB), (LDREXH, STREXH), (LDREX, STREX), (LDREXD, STREXD)][access.bytes.ilog2() as usize];
        let (old, address) = (b.results(inst)[0], b.inputs(inst)[0]);
        let status = *b.results(inst).last().expect("each loop has a status register");
        let input = |b: &Builder, index: usize| b.inputs(inst)[index];
        // The loops of one word get their barriers in selection, where ARMv6 can be given its register.
        let has_barriers = opcode == CAS_PAIR_LOOP;
        if has_barriers && access.ordering.releases() {
            b.emit(DMB, (), ());
        }
        let start = b.emit(load, old, address);
        let new = match opcode {
            ATOMIC_LOOP => modify(b, AtomicOp::from_immediate(input(b, 2).imm()), b.results(inst)[1], old, input(b, 1)),
            _ => {
                b.emit(CMP, (), (old, input(b, 1), 0, 0));
                if opcode == CAS_PAIR_LOOP {
                    b.emit(CMP_IF, (), (r(5), r(1), 0, 0, Cond::EQ));
                }
                b.emit(B_COND, (), (Cond::NE, 16));
                input(b, if opcode == CAS_PAIR_LOOP { 3 } else { 2 })
            }
        };
        b.emit(store, status, (new, address));
        b.emit(CMP, (), (status, 0, 0, 0));
        let length = b.span(start, inst).count();
        b.emit(B_COND, (), (Cond::NE, -4 * length as i64));
        if has_barriers && access.ordering.acquires() {
            b.emit(DMB, (), ());
        }
    }
}

/// Without the large physical address extension, only `ldrexd` reads two words atomically.
pub(super) fn load_pair(b: &mut Builder, inst: Inst) {
    let (first, address, ordering) = (b.results(inst)[0], b.inputs(inst)[0], b[inst].access.ordering);
    if ordering == Ordering::Plain {
        b.emit(LDRD, (), (first, address, 0, 0));
        return;
    }
    b.emit(LDREXD, first, address);
    b.emit(CLREX, (), ());
    if ordering.acquires() {
        b.emit(DMB, (), ());
    }
}

/// Computes what is to be stored, and gives its register.
fn modify(b: &mut Builder, operation: AtomicOp, new: Operand, old: Operand, value: Operand) -> Operand {
    let opcode = match operation {
        AtomicOp::Exchange => return value,
        AtomicOp::Add => ADD,
        AtomicOp::Sub => SUB,
        AtomicOp::And => AND,
        AtomicOp::Or => ORR,
        AtomicOp::Xor => EOR,
        _ => unreachable!("translation makes a compare-exchange loop of {operation:?}"),
    };
    b.emit(opcode, new, (old, value, 0, 0));
    new
}
