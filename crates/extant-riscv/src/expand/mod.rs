//! Expands pseudo-instructions after register allocation.

mod skips;
mod slots;

use extant_mir::{Builder, FrameLayout, Inst, Operand, PhysReg, Shape, op};

pub use self::slots::{add_constant, transfer};
use crate::RiscV;
use crate::constants::{shift_for_mask, steps};
use crate::registers::{OTHER_LINK, RA, SCRATCH, SP, is_general};
use crate::table::*;

impl RiscV {
    /// See [`Frames::expand`](extant_codegen::frame::Frames::expand).
    pub(crate) fn expand_instruction(&self, b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
        let operand = |b: &Builder, index: usize| b.operands(inst)[index];
        match b[inst].opcode() {
            op::COPY => _ = copy(b, operand(b, 0).phys(), operand(b, 1)),
            op::SPILL | op::RELOAD => slots::spill_or_reload(b, inst, layout),
            op::JUMP => _ = b.emit(J, (), operand(b, 0)),
            op::RETURN => _ = b.emit(RET, (), ()),
            opcode @ (op::CALL | op::TAIL_CALL) => {
                let (direct, indirect) = if opcode == op::CALL { (CALL_SYMBOL, JALR) } else { (TAIL, JR) };
                let callee = unhinted(b, b.inputs(inst)[0]);
                b.emit(if matches!(callee, Operand::Symbol(..)) { direct } else { indirect }, (), callee);
            }
            JR => {
                let address = unhinted(b, operand(b, 0));
                b.set_input(inst, 0, address);
                return true;
            }
            GET_SP => _ = b.emit(MV, operand(b, 0), SP),
            SET_SP => _ = b.emit(MV, SP, operand(b, 0)),
            CONSTANT if mask_by_shifts(b, inst).is_some() => {}
            CONSTANT | LONG_CONSTANT => constant(b, operand(b, 0).phys(), operand(b, 1).imm()),
            FLOAT_CONSTANT => {
                constant(b, SCRATCH, operand(b, 1).imm());
                b.emit_shaped(FMV_FROM_X, b[inst].shape, operand(b, 0), SCRATCH);
            }
            POOL_CONSTANT => {
                let opcode = if is_general(operand(b, 0).phys()) { LOAD_GLOBAL } else { FLOAD_GLOBAL };
                b.emit_shaped(opcode, b[inst].shape, operand(b, 0), operand(b, 1));
            }
            opcode @ (SHIFTS | SIGNED_SHIFTS) => {
                let [result, source, left, right] = [0, 1, 2, 3].map(|index| operand(b, index));
                b.emit_shaped(SLLI, Shape::S64, result, (source, left));
                b.emit_shaped(if opcode == SHIFTS { SRLI } else { SRAI }, Shape::S64, result, (result, right));
            }
            SELECT => self.expand_select(b, inst),
            CAS_LOOP | MASKED_CAS_LOOP => self.expand_compare_exchange(b, inst),
            _ => return slots::resolve(b, inst, layout),
        }
        false
    }
}

/// The same destination, in a register that does not make a jump look like a return to branch predictors.
fn unhinted(b: &mut Builder, destination: Operand) -> Operand {
    if !matches!(destination, Operand::Phys(RA | OTHER_LINK)) {
        return destination;
    }
    b.emit(MV, SCRATCH, destination);
    SCRATCH.into()
}

/// Where the allocator makes a mask afresh for one `and`, turns that into shifts, which need no mask.
fn mask_by_shifts(b: &mut Builder, constant: Inst) -> Option<()> {
    const NEAR: usize = 12;
    let (mask, amount) = (b.results(constant)[0], shift_for_mask(b.inputs(constant)[0].imm())?);
    let mut mentions = b.following(constant).take(NEAR).filter(|&inst| b.operands(inst).contains(&mask));
    let and = mentions.next().filter(|&inst| b[inst].opcode() == AND && b.inputs(inst)[1] == mask)?;
    let source = Some(b.inputs(and)[0]).filter(|&source| source != mask)?;
    let is_overwritten =
        b.results(and)[0] == mask || mentions.next().is_some_and(|inst| !b.inputs(inst).contains(&mask));
    drop(mentions);
    is_overwritten.then(|| b.rewrite(and, SHIFTS, &[source, amount.into(), amount.into()]))
}

/// Copies a register or a small constant.
fn copy(b: &mut Builder, to: PhysReg, from: Operand) -> Inst {
    match from {
        Operand::Imm(_) => b.emit(LI, to, from),
        _ if is_general(to) => b.emit(MV, to, from),
        _ => b.emit_shaped(FMV, Shape::S64, to, from),
    }
}

fn constant(b: &mut Builder, result: PhysReg, value: i64) {
    for (opcode, shape, immediate) in steps(value) {
        match opcode {
            LI | LUI => b.emit(opcode, result, immediate),
            _ => b.emit_shaped(opcode, shape, result, (result, immediate)),
        };
    }
}
