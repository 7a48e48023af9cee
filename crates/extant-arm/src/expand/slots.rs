//! Replaces slots by offsets from the stack pointer or the frame pointer.
//!
//! No register is reserved for slots that are out of reach. A load forms the address in its own result; anything else
//! borrows a register, by pushing it.

use extant_mir::{Access, Builder, FrameLayout, Inst, Operand, PhysReg, Properties, RegDesc, Shape, op};

use super::add_constant;
use crate::fields::{Field, Reach, mode};
use crate::registers::{GPR, SP, SPR, d, r};
use crate::table::*;

/// Replaces the slot in `inst`, if it has one, and says whether the instruction is to stay.
pub fn resolve(b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
    let Some((index, (base, start))) = layout.slot_input(b, inst) else { return true };
    let offset = i64::from(start.wrapping_add(b.inputs(inst)[index + 1].imm()) as i32);
    let opcode = b[inst].opcode();
    let Some(&Field::Address(reach)) = ROWS[opcode.row()].fields.last() else {
        add_constant(b, b.results(inst)[0].phys(), base, offset);
        return false;
    };
    let (base, offset) = if reach.fits(offset) { (base, offset) } else { reach_far(b, inst, reach, base, offset) };
    b.set_input(inst, index, base);
    b.set_input(inst, index + 1, offset);
    true
}

fn reach_far(b: &mut Builder, inst: Inst, reach: Reach, base: PhysReg, mut offset: i64) -> (PhysReg, i64) {
    let data = b.operands(inst)[0];
    let holder = if b[inst].has(Properties::LOADS) && reach != Reach::Float {
        data.phys()
    } else {
        let borrowed = r(u16::from(data == r(0).into()));
        b.emit(STR_UPDATE, SP, (SP, -8, mode::PRE, borrowed));
        let (after, origin) = (b.after(inst), b.origin);
        b.at(after, origin).emit(LDR_UPDATE, (SP, borrowed), (SP, 8, mode::POST));
        offset += if base == SP { 8 } else { 0 };
        borrowed
    };
    let low = (offset.unsigned_abs() & reach.mask()) as i64 * offset.signum();
    add_constant(b, holder, base, offset - low);
    (holder, low)
}

pub fn spill_or_reload(b: &mut Builder, inst: Inst, layout: &FrameLayout) {
    let &[Operand::Phys(register), Operand::Slot(slot, offset)] = b.operands(inst) else {
        unreachable!("a spill names a register and a slot")
    };
    let machine = b.machine;
    let RegDesc { class, encoding, .. } = *machine.register(register);
    let (load, store, shape) = match class {
        GPR => (LDR, STR, Shape::NONE),
        SPR => (VLDR, VSTR, Shape::S32),
        _ => (VLDR, VSTR, Shape::S64),
    };
    for index in 0..machine.class(class).bytes.div_ceil(8) as u16 {
        let member = if shape == Shape::S64 { d(u16::from(encoding) + index) } else { register };
        let offset = offset + 8 * i64::from(index);
        let slot = Operand::Slot(slot, offset);
        let access = match b[inst].opcode() {
            op::SPILL => b.emit_shaped(store, shape, (), (member, slot, 0, 0)),
            _ => b.emit_shaped(load, shape, member, (slot, 0, 0)),
        };
        b[access].access = Access::plain(shape.bits().max(32) / 8, 2);
        resolve(&mut b.before(access), access, layout);
    }
}
