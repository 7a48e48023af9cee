//! The instructions that do the work of two: pairs, accesses that update their base, and arithmetic that sets flags.

use extant_asm::forms::fits_signed;
use extant_codegen::peephole::{Indexing, Peepholes, Transfer};
use extant_mir::{Access, Builder, Function, Inst, Operand, Reg, Shape};
use extant_neon::nzcv::rely_on_sign_and_zero;

use crate::Aarch64;
use crate::fields::is_pair_offset;
use crate::modifiers::Update;
use crate::table::*;

impl Peepholes for Aarch64 {
    fn joins_accesses(&self) -> bool {
        true
    }

    fn transfer(&self, function: &Function, inst: Inst) -> Option<Transfer> {
        let count = match function[inst].opcode() {
            LDR | LDRS_W | LDRS_X | STR | FLDR | FSTR => 1,
            FLDP | FSTP => 2,
            _ => return None,
        };
        let bytes = count * function[inst].shape.bits() / 8;
        match function.operands(inst)[count as usize..] {
            [Operand::Slot(slot, start), Operand::Imm(offset), _] => {
                Some(Transfer { base: Operand::Slot(slot, 0), offset: start.wrapping_add(offset), bytes })
            }
            [base, Operand::Imm(offset), _] => Some(Transfer { base, offset, bytes }),
            _ => None,
        }
    }

    fn increment(&self, function: &Function, inst: Inst) -> Option<(Reg, i64)> {
        let sign = match function[inst].opcode() {
            ADD_IMM => 1,
            SUB_IMM => -1,
            _ => return None,
        };
        Some((function.inputs(inst)[0].as_reg()?, sign * function.inputs(inst)[1].imm()))
    }

    fn join_pair(&self, builder: &mut Builder, low: Inst, high: Inst) -> bool {
        let Some(Transfer { base, offset, bytes }) = self.transfer(builder, low) else { return false };
        if bytes < 4 || matches!(builder[low].opcode(), FLDP | FSTP) || !is_pair_offset(offset, bytes) {
            return false;
        }
        let (shape, [a, b]) = (builder[low].shape, [low, high].map(|inst| builder.operands(inst)[0]));
        let address = (base, offset, Update::None);
        let pair = match builder[low].opcode() {
            LDR => builder.emit_shaped(LDP, shape, (a, b), address),
            LDRS_X => builder.emit_shaped(LDPSW, shape, (a, b), address),
            FLDR => builder.emit_shaped(FLDP, shape, (a, b), address),
            store => builder.emit_shaped(
                if store == STR { STP } else { FSTP },
                shape,
                (),
                (a, b, base, offset, Update::None),
            ),
        };
        builder[pair].access = Access::plain(2 * bytes, builder[low].access.align_log2);
        true
    }

    fn join_increment(&self, builder: &mut Builder, transfer: Inst, increment: Inst, indexing: Indexing) -> bool {
        let Some((old, step)) = self.increment(builder, increment) else { return false };
        let (new, shape) = (builder.result(increment), builder[transfer].shape);
        let (value, second) = (builder.operands(transfer)[0], builder.operands(transfer)[1]);
        let is_pair = matches!(builder[transfer].opcode(), FLDP | FSTP);
        let fits = if is_pair { is_pair_offset(step, shape.bits() / 8) } else { fits_signed(step, 9) };
        if builder[increment].shape != Shape::S64 || !fits {
            return false;
        }
        let update = if indexing == Indexing::Pre { Update::Pre } else { Update::Post };
        let joined = match builder[transfer].opcode() {
            STR => builder.emit_shaped(STR_UPDATE, shape, new, (old, step, update, value)),
            FSTR => builder.emit_shaped(FSTR_UPDATE, shape, new, (old, step, update, value)),
            FSTP => builder.emit_shaped(FSTP_UPDATE, shape, new, (old, step, update, value, second)),
            FLDP => builder.emit_shaped(FLDP_UPDATE, shape, (new, value, second), (old, step, update)),
            LDR => builder.emit_shaped(LDR_UPDATE, shape, (new, value), (old, step, update)),
            LDRS_W => builder.emit_shaped(LDRS_W_UPDATE, shape, (new, value), (old, step, update)),
            LDRS_X => builder.emit_shaped(LDRS_X_UPDATE, shape, (new, value), (old, step, update)),
            _ => builder.emit_shaped(FLDR_UPDATE, shape, (new, value), (old, step, update)),
        };
        builder[joined].access = builder[transfer].access;
        true
    }

    fn set_flags_early(&self, function: &mut Function, earlier: Inst, compare: Inst) -> bool {
        let (flag_setting, same_comparison) = match function[earlier].opcode() {
            ADD | ADDS => (ADDS, CMN),
            ADD_IMM | ADDS_IMM => (ADDS_IMM, CMN_IMM),
            SUB | SUBS => (SUBS, CMP),
            SUB_IMM | SUBS_IMM => (SUBS_IMM, CMP_IMM),
            SUB_EXT | SUBS_EXT => (SUBS_EXT, CMP_EXT),
            AND => (ANDS, TST),
            AND_IMM => (ANDS_IMM, TST_IMM),
            _ => return false,
        };
        if function[earlier].shape != function[compare].shape || function.inputs(earlier)[0].as_reg().is_none() {
            return false;
        }
        let (opcode, inputs) = (function[compare].opcode(), function.inputs(compare));
        let is_repeat = opcode == flag_setting || opcode == same_comparison;
        let can_drop = if is_repeat {
            inputs == function.inputs(earlier)
        } else {
            let tests_result = |result: Reg| inputs == [result.into(), Operand::Imm(0)];
            opcode == CMP_IMM
                && function.result_regs(earlier).all(tests_result)
                && rely_on_sign_and_zero(function, compare, test_input)
        };
        if can_drop {
            function.set_opcode(earlier, flag_setting);
        }
        can_drop
    }
}

fn test_input(function: &Function, reader: Inst) -> Option<usize> {
    match function[reader].opcode() {
        B_COND | CSET | CSETM => Some(0),
        CSEL | CSINC | CSINV | CSNEG | FCSEL => Some(2),
        _ => None,
    }
}
