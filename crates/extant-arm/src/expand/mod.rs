//! Expands pseudo-instructions after register allocation, and makes loads of literals.

mod atomics;
pub mod predicate;
mod slots;
mod transfers;

use extant_mir::{Builder, FrameLayout, Inst, Operand, PhysReg, Shape, op};
use extant_neon::nzcv::Cond;

pub use self::transfers::join_transfers;
use crate::neon::table::{VMOV_Q_IF, VORR};
use crate::registers::{DPR, GPR, LR, PC, QPR, SPR, r};
use crate::select::vector::peepholes::without_step_result;
use crate::table::*;
use crate::{Arm, Features, immediates};

impl Arm {
    /// See [`Frames::expand`](extant_codegen::frame::Frames::expand).
    pub(crate) fn expand_inst(&self, b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
        let operand = |b: &Builder, index: usize| b.operands(inst)[index];
        match b[inst].opcode() {
            op::COPY => copy(b, operand(b, 0).phys(), operand(b, 1).phys()),
            op::SPILL | op::RELOAD => slots::spill_or_reload(b, inst, layout),
            op::JUMP => _ = b.emit(B, (), operand(b, 0)),
            op::RETURN => {
                match b.previous(inst).filter(|&pop| b[pop].opcode() == POP && b.inputs(pop)[0].imm() & 1 << LR.0 != 0)
                {
                    Some(pop) => {
                        let mask = b.inputs(pop)[0].imm() ^ (1 << LR.0 | 1 << PC.0);
                        b.set_input(pop, 0, mask);
                    }
                    None => _ = b.emit(BX, (), LR),
                }
            }
            op::CALL | op::TAIL_CALL => {
                let callee = b.inputs(inst)[0];
                let (direct, indirect) = if b[inst].opcode() == op::CALL { (BL, BLX) } else { (B, BX) };
                b.emit(if matches!(callee, Operand::Symbol(..)) { direct } else { indirect }, (), callee);
            }
            CONSTANT => self.constant(b, operand(b, 0), operand(b, 1).imm()),
            opcode @ (PC_RELATIVE | PC_INDIRECT) => {
                let result = operand(b, 0);
                b.emit(LITERAL, result, (operand(b, 1), operand(b, 2)));
                if opcode == PC_RELATIVE {
                    b.emit(ADD, result, (PC, result, 0, 0))
                } else {
                    b.emit(LDR, result, (PC, result, 0))
                };
            }
            QUAD_LITERAL => {
                let halves = &b.function.machine.register(operand(b, 0).phys()).parts;
                for (&half, bits) in halves.iter().zip([operand(b, 1), operand(b, 2)]) {
                    b.emit_shaped(FLOAT_LITERAL, Shape::S64, half, bits);
                }
            }
            FCMP => compare_floats(b, inst),
            ATOMIC_LOOP | CAS_LOOP | CAS_PAIR_LOOP => self.atomic_loop(b, inst),
            LOAD_PAIR => atomics::load_pair(b, inst),
            STORE_PAIR => _ = b.emit(STRD, (), (operand(b, 0), operand(b, 2), 0, 0)),
            VMOV_Q_IF => {
                let halves = |index| &b.function.machine.register(operand(b, index).phys()).parts;
                let (moves, cond) = (halves(0).iter().zip(halves(2)), operand(b, 3));
                moves.for_each(|(&to, &from)| _ = b.emit_shaped(VMOV_IF, Shape::S64, to, (to, from, cond)));
            }
            opcode if opcode.table() == 2 => return !without_step_result(b, inst),
            _ => return slots::resolve(b, inst, layout),
        }
        false
    }

    fn constant(&self, b: &mut Builder, result: Operand, value: i64) {
        if self.has(Features::V7) {
            b.emit(MOVW, result, value & 0xffff);
            b.emit(MOVT, result, (result, value >> 16 & 0xffff));
        } else {
            b.emit(LITERAL, result, (value, WORD.row() as i64));
        }
    }
}

fn copy(b: &mut Builder, to: PhysReg, from: PhysReg) {
    match b.machine.register(to).class {
        GPR => _ = b.emit(MOV, to, (from, 0, 0)),
        SPR => _ = b.emit_shaped(VMOV, Shape::S32, to, from),
        DPR => _ = b.emit_shaped(VMOV, Shape::S64, to, from),
        QPR => _ = b.emit_shaped(VORR, Shape::new(16, 8), to, (from, from)),
        _ => b.machine.part_copies(to, from).into_iter().for_each(|(to, from)| copy(b, to, from)),
    }
}

fn compare_floats(b: &mut Builder, inst: Inst) {
    let ([first, second, merges], shape) = ([0, 1, 2].map(|index| b.inputs(inst)[index]), b[inst].shape);
    match second {
        Operand::Imm(_) => b.emit_shaped(VCMP_ZERO, shape, (), first),
        _ => b.emit_shaped(VCMP, shape, (), (first, second)),
    };
    b.emit(VMRS, (), ());
    if merges.imm() != 0 {
        b.emit(CMP_IF, (), (r(0), r(0), 0, 0, Cond::VS));
    }
}

/// `result = base + value`, for any value and with no other register.
pub fn add_constant(b: &mut Builder, result: PhysReg, mut base: PhysReg, value: i64) {
    let value = i64::from(value as i32);
    if value == 0 {
        b.emit(MOV, result, (base, 0, 0));
    }
    for chunk in immediates::chunks(value.abs()) {
        b.emit(if value < 0 { SUB } else { ADD }, result, (base, chunk, 0, 0));
        base = result;
    }
}
