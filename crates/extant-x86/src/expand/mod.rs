//! Expands pseudo-instructions after register allocation.

mod calls;
mod shorten;

use extant_asm::forms::fits_signed;
use extant_mir::{Builder, FrameLayout, Inst, Operand, PhysReg, Shape, flags_are_live_after, op};

use crate::address::{Address, MemoryBuilder, Reference};
use crate::cond::Cond;
use crate::registers::{RAX, RDX, is_general, number};
use crate::table::*;

/// See [`Frames::expand`](extant_codegen::frame::Frames::expand).
pub fn expand(b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
    let operand = |b: &Builder, index: usize| b.operands(inst)[index];
    let shape = b[inst].shape;
    match b[inst].opcode() {
        op::COPY if is_general(operand(b, 0).phys()) => {
            _ = b.emit_shaped(MOV, Shape::S64, operand(b, 0), operand(b, 1))
        }
        op::COPY => _ = b.emit(MOVAPS, operand(b, 0), operand(b, 1)),
        op::SPILL | op::RELOAD => spill_or_reload(b, inst, layout),
        op::JUMP => _ = b.emit(JMP, (), operand(b, 0)),
        op::RETURN => calls::leave(b, inst),
        op::CALL | op::TAIL_CALL => calls::call(b, inst),
        BARRIER => {}
        THREAD_LOCAL_CALL => calls::thread_local(b, operand(b, 1)),
        THREAD_DESCRIPTOR_CALL => calls::thread_descriptor(b, operand(b, 1)),
        CONSTANT => constant(b, inst, operand(b, 0).phys(), operand(b, 1).imm()),
        GOT_ADDRESS => {
            _ = b.emit_at(LOAD, Shape::S64, operand(b, 0), (), Address::of_symbol(operand(b, 1), Reference::Got))
        }
        POOL_CONSTANT => {
            _ = b.emit_at(FLOAD, shape, operand(b, 0), (), Address::of_symbol(operand(b, 1), Reference::Direct))
        }
        FZERO => clear_xmm(b, operand(b, 0)),
        FONES => _ = b.emit_shaped(PCMPEQ, LONGS, operand(b, 0), (operand(b, 0), operand(b, 0))),
        PTEST_SET => {
            b.emit(PTEST, (), (operand(b, 1), operand(b, 2)));
            b.emit(SET, operand(b, 0), operand(b, 3));
        }
        FSELECT => {
            let [to, from] = [0, 2].map(|index| operand(b, index).phys());
            let move_bytes = 3 + i64::from(number(to).max(number(from)) >= 8);
            b.emit(JCC, (), (Cond::from_operand(operand(b, 3)).inverse(), move_bytes));
            b.emit(MOVAPS, to, from);
        }
        JCC if Cond::from_operand(operand(b, 0)).takes_two() => {
            let (taken, other) = (operand(b, 1), operand(b, 2));
            let is_equality = Cond::from_operand(operand(b, 0)) == Cond::E_AND_NP;
            b.emit(JCC, (), (Cond::NE, if is_equality { other } else { taken }));
            b.emit(JCC, (), (if is_equality { Cond::NP } else { Cond::P }, taken));
        }
        _ => {
            resolve_slot(b, inst, layout);
            prepare(b, inst);
            return shorten::shorten(b, inst);
        }
    }
    false
}

fn clear_xmm(b: &mut Builder, register: Operand) {
    b.emit(FXOR, register, (register, register));
}

/// Adds what must come just before a real instruction.
fn prepare(b: &mut Builder, inst: Inst) {
    const KEEP_OTHER_LANES: [extant_mir::Opcode; 5] = [CVTSI2SS, CVTSI2SD, CVT_FLOAT, FSQRT, FROUND];
    let (opcode, shape) = (b[inst].opcode(), b[inst].shape);
    if matches!(opcode, IDIV | IDIV_MEMORY) {
        b.emit_shaped(SPREAD_SIGN, shape, RDX, RAX);
    } else if KEEP_OTHER_LANES.contains(&in_registers(opcode)) && shape.lanes() == 1 {
        // These would wait for whatever last wrote the register.
        let result = b.results(inst)[0];
        if !b.inputs(inst).contains(&result) {
            clear_xmm(b, result);
        }
    }
}

fn constant(b: &mut Builder, inst: Inst, result: PhysReg, value: i64) {
    match value {
        0 if !flags_are_live_after(b, inst) => b.emit_shaped(XOR, Shape::S32, result, (result, result)),
        0..=0xffff_ffff => b.emit_shaped(MOV_IMM, Shape::S32, result, i64::from(value as i32)),
        _ => b.emit_shaped(if fits_signed(value, 32) { MOV_NEGATIVE } else { MOVABS }, Shape::S64, result, value),
    };
}

fn resolve_slot(b: &mut Builder, inst: Inst, layout: &FrameLayout) {
    if let Some((index, (base, offset))) = layout.slot_input(b, inst) {
        let address = Address { base: Some(base.into()), ..Address::read(&b.inputs(inst)[index..]) }.plus(offset);
        (index..).zip(address.operands()).for_each(|(index, operand)| b.set_input(inst, index, operand));
    }
}

fn spill_or_reload(b: &mut Builder, inst: Inst, layout: &FrameLayout) {
    let (_, (base, offset)) = layout.slot_input(b, inst).expect("a spill names a slot");
    let register = b.operands(inst)[0].phys();
    let (store, load, shape) =
        if is_general(register) { (STORE, LOAD, Shape::S64) } else { (FSTORE, FLOAD, Shape::S128) };
    match b[inst].opcode() {
        op::SPILL => b.emit_at(store, shape, (), register, Address::at(base, offset)),
        _ => b.emit_at(load, shape, register, (), Address::at(base, offset)),
    };
}
