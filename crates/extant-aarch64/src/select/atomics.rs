//! Atomic read-modify-write operations, and fences.

use extant_codegen::select::Selector;
use extant_mir::{Access, AtomicOp, Inst, Ordering, Shape, op};

use crate::table::*;

pub fn select(s: &mut Selector, inst: Inst, has_lse: bool) {
    let access = s[inst].access;
    let size = Shape::new(1, access.bytes * 8);
    let selected = match s[inst].opcode() {
        op::G_FENCE => s.emit(if access.ordering == Ordering::Acquire { DMB_ISHLD } else { DMB_ISH }, (), ()),
        op::G_CMPXCHG => {
            let (old, [address, expected, new]) = (s.result(inst), [0, 1, 2].map(|index| s.input(inst, index)));
            if has_lse {
                s.emit_shaped(CAS, size, old, (expected, order(access), new, address))
            } else {
                s.emit_shaped(CAS_LOOP, size, old, (address, expected, new))
            }
        }
        _ => read_modify_write(s, inst, size, has_lse),
    };
    s[selected].access = access;
}

/// The immediate of [`Field::Order`](crate::fields::Field::Order).
fn order(access: Access) -> i64 {
    2 * i64::from(access.ordering.acquires()) + i64::from(access.ordering.releases())
}

fn read_modify_write(s: &mut Selector, inst: Inst, size: Shape, has_lse: bool) -> Inst {
    use AtomicOp::*;
    let (old, (address, value), operation) = (s.result(inst), s.pair(inst), s.inputs(inst)[2].imm());
    let ty = s.ty(old);
    let (number, adjustment) = match AtomicOp::from_immediate(operation) {
        found if found == Nand || !has_lse => {
            let new = s.add_reg(ty);
            return s.emit_shaped(ATOMIC_LOOP, size, (old, new), (address, value, operation));
        }
        Add => (0, None),
        Sub => (0, Some(NEG)),
        And => (1, Some(MVN)),
        Xor => (2, None),
        Or => (3, None),
        SMax => (4, None),
        SMin => (5, None),
        UMax => (6, None),
        UMin => (7, None),
        Exchange | Nand => (8, None),
    };
    let value = adjustment.map_or(value, |opcode| s.value_shaped(opcode, Shape::of(ty), ty, (value, 0)));
    let order = order(s[inst].access);
    s.emit_shaped(LSE, size, old, (number, order, value, address))
}
