//! Expands pseudo-instructions after register allocation.

mod calls;
mod scalars;
mod shorten;

use extant_asm::forms::fits_signed;
use extant_mir::{Builder, FrameLayout, Inst, Opcode, PhysReg, Shape, flags_are_live_after, op};

use crate::Features;
use crate::address::{Address, MemoryBuilder, Reference};
use crate::cond::Cond;
use crate::registers::{RAX, RDX, is_general, is_wide, number};
use crate::table::*;

/// See [`Frames::expand`](extant_codegen::frame::Frames::expand).
pub fn expand(b: &mut Builder, inst: Inst, layout: &FrameLayout, features: Features) -> bool {
    let operand = |b: &Builder, index: usize| b.operands(inst)[index];
    // The form of an opcode for the register in one of the operands.
    let like = |b: &Builder, index: usize, opcode: Opcode| sized(opcode, is_wide(operand(b, index).phys()));
    let shape = b[inst].shape;
    match b[inst].opcode() {
        op::COPY if is_general(operand(b, 0).phys()) => {
            b.set_opcode(inst, MOV);
            b[inst].shape = Shape::S64;
            return true;
        }
        op::COPY => _ = b.emit(like(b, 0, MOVAPS), operand(b, 0), operand(b, 1)),
        op::SPILL | op::RELOAD => spill_or_reload(b, inst, layout),
        op::JUMP => {
            b.set_opcode(inst, JMP);
            return true;
        }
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
            _ = b.emit_at(
                like(b, 0, FLOAD),
                shape,
                operand(b, 0),
                (),
                Address::of_symbol(operand(b, 1), Reference::Direct),
            )
        }
        FZERO => scalars::clear(b, operand(b, 0).phys()),
        FONES => ones(b, operand(b, 0).phys(), features),
        PTEST_SET => {
            let test = like(b, 1, if shape == Shape::NONE { PTEST } else { VTEST });
            b.emit_shaped(test, shape, (), (operand(b, 1), operand(b, 2)));
            b.emit(SET, operand(b, 0), operand(b, 3));
        }
        FSELECT => {
            let [to, from] = [0, 2].map(|index| operand(b, index).phys());
            let [lower, higher] = [u8::min, u8::max].map(|pick| i64::from(pick(number(to), number(from)) >= 8));
            let move_bytes = if features.contains(Features::AVX) { 4 + lower } else { 3 + higher };
            b.emit(JCC, (), (Cond::from_operand(operand(b, 3)).inverse(), move_bytes));
            b.emit(like(b, 0, MOVAPS), to, from);
        }
        JCC if Cond::from_operand(operand(b, 0)).takes_two() => {
            let (taken, other) = (operand(b, 1), operand(b, 2));
            let is_equality = Cond::from_operand(operand(b, 0)) == Cond::E_AND_NP;
            b.emit(JCC, (), (Cond::NE, if is_equality { other } else { taken }));
            b.emit(JCC, (), (if is_equality { Cond::NP } else { Cond::P }, taken));
        }
        _ => {
            resolve_slot(b, inst, layout);
            if matches!(b[inst].opcode(), IDIV | IDIV_MEMORY) {
                b.emit_shaped(SPREAD_SIGN, shape, RDX, RAX);
            } else if is_for_vectors(b[inst].opcode()) {
                scalars::break_dependence(b, inst, features);
            }
            return shorten::shorten(b, inst);
        }
    }
    false
}

fn ones(b: &mut Builder, result: PhysReg, features: Features) {
    const ALWAYS: i64 = 15;
    if is_wide(result) && !features.contains(Features::AVX2) {
        scalars::clear(b, result);
        b.emit_shaped(wide(FCMP), LONGS, result, (result, result, ALWAYS));
    } else {
        b.emit_shaped(sized(PCMPEQ, is_wide(result)), LONGS, result, (result, result));
    }
}

fn constant(b: &mut Builder, inst: Inst, result: PhysReg, value: i64) {
    match value {
        0 if !flags_are_live_after(b, inst) => b.emit_shaped(XOR, Shape::S32, result, (result, result)),
        0 if let Some(compare) = comparison_without(b, inst, result) => {
            b.before(compare).emit_shaped(XOR, Shape::S32, result, (result, result))
        }
        0..=0xffff_ffff => b.emit_shaped(MOV_IMM, Shape::S32, result, i64::from(value as i32)),
        _ => b.emit_shaped(if fits_signed(value, 32) { MOV_NEGATIVE } else { MOVABS }, Shape::S64, result, value),
    };
}

/// The comparison just before `inst`, if it does not read `register`.
fn comparison_without(b: &Builder, inst: Inst, register: PhysReg) -> Option<Inst> {
    b.previous(inst).filter(|&compare| {
        matches!(in_registers(b[compare].opcode()), CMP | CMP_IMM | TEST | TEST_IMM)
            && !b.inputs(compare).contains(&register.into())
    })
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
    let ([store, load], shape) = match is_general(register) {
        true => ([STORE, LOAD], Shape::S64),
        false => ([FSTORE, FLOAD].map(|opcode| sized(opcode, is_wide(register))), Shape::S128),
    };
    match b[inst].opcode() {
        op::SPILL => b.emit_at(store, shape, (), register, Address::at(base, offset)),
        _ => b.emit_at(load, shape, register, (), Address::at(base, offset)),
    };
}
