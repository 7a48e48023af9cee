//! Replaces slots by offsets from the stack pointer or the frame pointer.

use extant_mir::{Builder, FrameLayout, Inst, Operand, PhysReg, Shape, op};

use super::add_constant;
use crate::fields::{is_offset, is_pair_offset};
use crate::modifiers::Update;
use crate::registers::{FPR64, FPR128, GPR, SCRATCH};
use crate::table::*;

/// A base and an offset that `fits`, for the same address; the base is the scratch register if need be.
fn reach(b: &mut Builder, (base, offset): (PhysReg, i64), fits: impl Fn(i64) -> bool) -> (PhysReg, i64) {
    if fits(offset) {
        return (base, offset);
    }
    let low = if fits(offset & 0xfff) { offset & 0xfff } else { 0 };
    add_constant(b, SCRATCH, base, offset.wrapping_sub(low));
    (SCRATCH, low)
}

/// Replaces the slot in `inst`, if it has one, and says whether the instruction is to stay.
pub fn resolve(b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
    let Some((index, (base, start))) = layout.slot_input(b, inst) else { return true };
    let address = (base, start.wrapping_add(b.inputs(inst)[index + 1].imm()));
    let bytes = b[inst].shape.bits() / 8;
    let (base, offset) = match b[inst].opcode() {
        ADD_IMM => {
            add_constant(b, b.results(inst)[0].phys(), address.0, address.1);
            return false;
        }
        LDP | LDPSW | STP | FLDP | FSTP => reach(b, address, |offset| is_pair_offset(offset, bytes)),
        _ => reach(b, address, |offset| is_offset(offset, bytes)),
    };
    b.set_input(inst, index, base);
    b.set_input(inst, index + 1, offset);
    true
}

pub fn spill_or_reload(b: &mut Builder, inst: Inst, layout: &FrameLayout) {
    let (_, (base, offset)) = layout.slot_input(b, inst).expect("a spill names a slot");
    let (is_spill, register) = (b[inst].opcode() == op::SPILL, b.operands(inst)[0].phys());
    let machine = b.machine;
    let members = match machine.register(register).class {
        GPR | FPR64 | FPR128 => &[register][..],
        _ => &machine.register(register).parts,
    };
    for (index, &member) in members.iter().enumerate() {
        let class = machine.register(member).class;
        let bytes = machine.class(class).bytes;
        let (base, offset) =
            reach(b, (base, offset + index as i64 * i64::from(bytes)), |offset| is_offset(offset, bytes));
        let shape = Shape::new(1, bytes * 8);
        let access = match is_spill {
            true => b.emit_shaped(if class == GPR { STR } else { FSTR }, shape, (), (member, base, offset, 0)),
            false => b.emit_shaped(if class == GPR { LDR } else { FLDR }, shape, member, (base, offset, 0)),
        };
        join_with_previous(b, access);
    }
}

/// Makes a pair of the spill or reload `second` and the one before it, if their slots are neighbours.
fn join_with_previous(b: &mut Builder, second: Inst) {
    let (opcode, shape) = (b[second].opcode(), b[second].shape);
    let is_alike =
        |&first: &Inst| b[first].opcode() == opcode && b[first].shape == shape && b[first].access.is_simple();
    let Some(first) = b.previous(second).filter(is_alike) else { return };
    let (&[one, base, Operand::Imm(at), _], &[other, same_base, Operand::Imm(other_at), _]) =
        (b.operands(first), b.operands(second))
    else {
        return;
    };
    let (low, high, offset) = if at < other_at { (one, other, at) } else { (other, one, other_at) };
    let bytes = shape.bits() / 8;
    let are_neighbours = base == same_base && base != SCRATCH.into() && at.abs_diff(other_at) == u64::from(bytes);
    if !are_neighbours || one == other || !is_pair_offset(offset, bytes) {
        return;
    }
    match opcode {
        LDR | FLDR => {
            b.emit_shaped(if opcode == LDR { LDP } else { FLDP }, shape, (low, high), (base, offset, Update::None))
        }
        _ => b.emit_shaped(if opcode == STR { STP } else { FSTP }, shape, (), (low, high, base, offset, Update::None)),
    };
    b.erase(first);
    b.erase(second);
}
