//! The instructions that do the work of two: accesses that update their base, and arithmetic that sets flags.

use extant_codegen::peephole::{Indexing, Peepholes, Transfer};
use extant_mir::{Builder, Function, Inst, Opcode, Operand, Properties, Reg, Shape, Slot};
use extant_neon::nzcv::rely_on_sign_and_zero;

use crate::fields::{Reach, mode};
use crate::select::vector::peepholes as vectors;
use crate::table::*;
use crate::{Arm, Features};

/// The form of an access that updates its base, and its reach.
fn updating(opcode: Opcode) -> Option<(Opcode, Reach)> {
    Some(match opcode {
        LDR => (LDR_UPDATE, Reach::Word),
        LDRB => (LDRB_UPDATE, Reach::Word),
        LDRH => (LDRH_UPDATE, Reach::Half),
        LDRSB => (LDRSB_UPDATE, Reach::Half),
        LDRSH => (LDRSH_UPDATE, Reach::Half),
        STR => (STR_UPDATE, Reach::Word),
        STRB => (STRB_UPDATE, Reach::Word),
        STRH => (STRH_UPDATE, Reach::Half),
        _ => return None,
    })
}

/// Whether `inst` loads or stores an S register.
fn is_single(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].opcode(), VLDR | VSTR) && function[inst].shape == Shape::S32
}

impl Peepholes for Arm {
    fn joins_accesses(&self) -> bool {
        true
    }

    fn transfer(&self, function: &Function, inst: Inst) -> Option<Transfer> {
        let can_update = updating(function[inst].opcode()).is_some() || is_single(function, inst);
        match (can_update, function.operands(inst)) {
            (true, &[_, base @ Operand::Reg(..), Operand::Imm(offset), _]) => {
                Some(Transfer { base, offset, bytes: function[inst].access.bytes })
            }
            _ => vectors::quad_transfer(function, inst, |sum| self.increment(function, sum)),
        }
    }

    fn increment(&self, function: &Function, inst: Inst) -> Option<(Reg, i64)> {
        match (function[inst].opcode(), function.inputs(inst)) {
            (ADD, &[Operand::Reg(base, _), Operand::Imm(step), ..]) => Some((base, step)),
            (SUB, &[Operand::Reg(base, _), Operand::Imm(step), ..]) => Some((base, -step)),
            _ => None,
        }
    }

    fn join_increment(&self, builder: &mut Builder, transfer: Inst, increment: Inst, indexing: Indexing) -> bool {
        let Some((old, step)) = self.increment(builder, increment) else { return false };
        let (new, value) = (builder.result(increment), builder.operands(transfer)[0]);
        let mode = if indexing == Indexing::Pre { mode::PRE } else { mode::POST };
        let steps_past = is_single(builder, transfer) && (mode, step) == (mode::POST, 4);
        let form = updating(builder[transfer].opcode()).filter(|(_, reach)| reach.fits(step));
        let joined = match (form, builder[transfer].has(Properties::STORES)) {
            (Some((opcode, _)), true) => builder.emit(opcode, new, (old, step, mode, value)),
            (Some((opcode, _)), false) => builder.emit(opcode, (new, value), (old, step, mode)),
            (None, true) if steps_past => builder.emit(VSTR_NEXT, new, (old, value)),
            (None, false) if steps_past => builder.emit(VLDR_NEXT, (new, value), old),
            _ => return false,
        };
        builder[joined].access = builder[transfer].access;
        true
    }

    fn join_pair(&self, builder: &mut Builder, low: Inst, high: Inst) -> bool {
        vectors::join_quads(builder, low, high)
    }

    fn steppable_address(&self, function: &Function, inst: Inst) -> Option<Reg> {
        vectors::steppable_address(function, inst).filter(|_| self.has(Features::NEON))
    }

    fn register_sum(&self, function: &Function, inst: Inst) -> Option<[Reg; 2]> {
        match (function[inst].opcode(), function.inputs(inst)) {
            (ADD, &[Operand::Reg(a, _), Operand::Reg(b, _), Operand::Imm(0), Operand::Imm(_)]) => Some([a, b]),
            _ => None,
        }
    }

    fn slot_address(&self, function: &Function, inst: Inst) -> Option<(Slot, i64)> {
        match (function[inst].opcode(), function.inputs(inst)) {
            (ADD, &[Operand::Slot(slot, offset), Operand::Imm(0), ..]) => Some((slot, offset)),
            _ => None,
        }
    }

    fn join_step(&self, builder: &mut Builder, access: Inst, next: Reg, stride: Option<Reg>) {
        vectors::join_step(builder, access, next, stride);
    }

    fn set_flags_early(&self, function: &mut Function, earlier: Inst, compare: Inst) -> bool {
        let (flag_setting, same_comparison) = match function[earlier].opcode() {
            ADD | ADDS => (ADDS, Some(CMN)),
            SUB | SUBS => (SUBS, Some(CMP)),
            AND => (ANDS, Some(TST)),
            RSB => (RSBS, None),
            EOR => (EORS, None),
            ORR => (ORRS, None),
            BIC => (BICS, None),
            MOV => (MOVS, None),
            _ => return false,
        };
        let (opcode, inputs) = (function[compare].opcode(), function.inputs(compare));
        let Some(result) =
            function.results(earlier)[0].as_reg().filter(|_| function.inputs(earlier)[0].as_reg().is_some())
        else {
            return false;
        };
        let can_drop = (Some(opcode) == same_comparison && inputs == function.inputs(earlier))
            || (opcode == CMP
                && inputs[..2] == [result.into(), Operand::Imm(0)]
                && rely_on_sign_and_zero(function, compare, test_input));
        if can_drop {
            function.set_opcode(earlier, flag_setting);
        }
        can_drop
    }
}

fn test_input(function: &Function, reader: Inst) -> Option<usize> {
    match function[reader].opcode() {
        B_COND => Some(0),
        _ => function[reader].has(Properties::TIED).then(|| function.inputs(reader).len() - 1),
    }
}
