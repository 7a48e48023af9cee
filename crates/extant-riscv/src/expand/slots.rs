//! Replaces slots by offsets from the stack pointer or the frame pointer.

use extant_mir::{Builder, FrameLayout, Inst, PhysReg, Shape, op};

use super::constant;
use crate::constants::{is_immediate, two_immediates};
use crate::registers::{SCRATCH, is_general};
use crate::relocations::split;
use crate::table::*;

/// A base register and an offset.
type Address = (PhysReg, i64);

/// `result = base + value`, for any value. The base is not the scratch register, which this may overwrite.
pub fn add_constant(b: &mut Builder, result: PhysReg, base: PhysReg, value: i64) {
    if is_immediate(value) {
        b.emit_shaped(ADDI, Shape::S64, result, (base, value));
    } else if let Some((first, second)) = two_immediates(value) {
        b.emit_shaped(ADDI, Shape::S64, SCRATCH, (base, first));
        b.emit_shaped(ADDI, Shape::S64, result, (SCRATCH, second));
    } else {
        constant(b, SCRATCH, value);
        b.emit_shaped(ADD, Shape::S64, result, (base, SCRATCH));
    }
}

/// The same address with an offset that fits; the base is the scratch register if need be.
fn reach(b: &mut Builder, (base, offset): Address) -> Address {
    if is_immediate(offset) {
        return (base, offset);
    }
    let (high, low) = two_immediates(offset).unwrap_or(split(offset));
    add_constant(b, SCRATCH, base, high);
    (SCRATCH, low)
}

/// Stores or loads a whole register.
pub fn transfer(b: &mut Builder, is_store: bool, register: PhysReg, address: Address) {
    let (base, offset) = reach(b, address);
    let (store, load) = if is_general(register) { (STORE, LOAD) } else { (FSTORE, FLOAD) };
    match is_store {
        true => b.emit_shaped(store, Shape::S64, (), (register, base, offset)),
        false => b.emit_shaped(load, Shape::S64, register, (base, offset)),
    };
}

pub fn spill_or_reload(b: &mut Builder, inst: Inst, layout: &FrameLayout) {
    let (_, address) = layout.slot_input(b, inst).expect("a spill names a slot");
    transfer(b, b[inst].opcode() == op::SPILL, b.operands(inst)[0].phys(), address);
}

/// Replaces the slot in `inst`, if it has one, and says whether the instruction is to stay.
pub fn resolve(b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
    let Some((index, (base, start))) = layout.slot_input(b, inst) else { return true };
    let offset = start.wrapping_add(b.inputs(inst)[index + 1].imm());
    if b[inst].opcode() == ADDI {
        add_constant(b, b.results(inst)[0].phys(), base, offset);
        return false;
    }
    let (base, offset) = reach(b, (base, offset));
    b.set_input(inst, index, base);
    b.set_input(inst, index + 1, offset);
    true
}
