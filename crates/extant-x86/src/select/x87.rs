//! Operations on `x86_fp80`. Values live in XMM registers, and visit the x87 stack for one operation at a time.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Access, Inst, Reg, Shape, Ty};

use super::compute;
use super::float::zero_extended;
use crate::address::{Address, MemoryBuilder};
use crate::table::*;

const VALUE: Address = Address::scratch(0);
const OLD_CONTROL: Address = Address::scratch(16);
const NEW_CONTROL: Address = Address::scratch(18);

/// The bits of the control word that round towards zero.
const TRUNCATE: i64 = 0xc00;

/// It keeps its place among the instructions that use the scratch memory.
fn in_order(bytes: u32) -> Access {
    Access { is_volatile: true, ..Access::plain(bytes, 0) }
}

fn push(s: &mut Selector, value: Reg) {
    let shape = Shape::of(s.ty(value));
    s.access_at((FSTORE, Shape::S128), (), value, VALUE, in_order(16));
    s.emit_at(X87_LOAD, shape, (), (), VALUE);
}

fn pop(s: &mut Selector, result: Reg) {
    let ty = s.ty(result);
    s.emit_at(X87_STORE, Shape::of(ty), (), (), VALUE);
    if ty == Ty::F80 {
        // A load gets its value quickly only from one store that covers it.
        let significand = s.add_reg(Ty::F64);
        s.access_at((FLOAD, Shape::S64), significand, (), VALUE, in_order(8));
        s.access_at((in_memory(PINSRW), Shape::NONE), result, (significand, 4), VALUE.plus(8), in_order(2));
    } else {
        s.access_at((FLOAD, Shape::of(ty)), result, (), VALUE, in_order(ty.bytes()));
    }
}

fn pop_integer(s: &mut Selector, result: Reg) {
    let control = s.add_reg(Ty::I32);
    s.emit_at(X87_STORE_CONTROL, Shape::NONE, (), (), OLD_CONTROL);
    s.access_at((LOAD_ZX16, Shape::S32), control, (), OLD_CONTROL, in_order(2));
    let truncating = compute(s, OR_IMM, Ty::I32, (control, TRUNCATE));
    s.access_at((STORE, Shape::S16), (), truncating, NEW_CONTROL, in_order(2));
    for (opcode, at) in [(X87_LOAD_CONTROL, NEW_CONTROL), (X87_STORE_INTEGER, VALUE), (X87_LOAD_CONTROL, OLD_CONTROL)] {
        s.emit_at(opcode, Shape::NONE, (), (), at);
    }
    let ty = s.ty(result);
    s.access_at((LOAD, Shape::of(ty)), result, (), VALUE, in_order(ty.bytes()));
}

fn push_integer(s: &mut Selector, value: Reg, is_signed: bool) {
    let wide = match s.ty(value) {
        Ty::I64 => value,
        _ if is_signed => compute(s, MOVSX32, Ty::I64, value),
        _ => zero_extended(s, value),
    };
    s.access_at((STORE, Shape::S64), (), wide, VALUE, in_order(8));
    s.emit_at(X87_LOAD_INTEGER, Shape::NONE, (), (), VALUE);
}

pub fn select(s: &mut Selector, inst: Inst) -> Option<()> {
    let (opcode, result) = (s[inst].opcode(), s.result(inst));
    let operation = match opcode {
        G_FADD => Some(X87_ADD),
        G_FSUB => Some(X87_SUB),
        G_FMUL => Some(X87_MUL),
        G_FDIV => Some(X87_DIV),
        G_FSQRT => Some(X87_SQRT),
        G_FPEXT | G_FPTRUNC | G_SITOFP | G_UITOFP | G_FPTOSI | G_FPTOUI => None,
        _ => return None,
    };
    for input in s.copied_inputs(inst).into_iter().rev().map(|input| input.reg()) {
        if s.ty(input).is_float() { push(s, input) } else { push_integer(s, input, opcode == G_SITOFP) }
    }
    if let Some(operation) = operation {
        s.emit(operation, (), ());
    }
    if s.ty(result).is_float() {
        pop(s, result)
    } else {
        pop_integer(s, result)
    }
    Some(())
}

/// Sets the flags as `ucomisd` does.
pub fn compare(s: &mut Selector, a: Reg, b: Reg) {
    push(s, b);
    push(s, a);
    s.emit(X87_COMPARE, (), ());
    s.emit(X87_POP, (), ());
}
