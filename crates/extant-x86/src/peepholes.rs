//! Removes a comparison if the arithmetic before it has set the same flags, and sets conditions in cleared registers.

use extant_codegen::peephole::Peepholes;
use extant_mir::{Block, Function, Inst, Operand, Reg, retest_readers};

use crate::cond::Cond;
use crate::table::*;
use crate::{X86, fold};

impl Peepholes for X86 {
    fn increment(&self, function: &Function, inst: Inst) -> Option<(Reg, i64)> {
        (function[inst].opcode() == ADD_IMM).then(|| (function.input(inst, 0), function.inputs(inst)[1].imm()))
    }

    fn set_flags_early(&self, function: &mut Function, earlier: Inst, compare: Inst) -> bool {
        if function[earlier].shape != function[compare].shape {
            return false;
        }
        let inputs = function.inputs(compare);
        let tests_result = function.results(earlier).first().is_some_and(|result| {
            function[compare].opcode() == CMP_IMM
                && inputs[0].as_reg() == result.as_reg()
                && inputs[1] == Operand::Imm(0)
        });
        match (function[earlier].opcode(), function[compare].opcode()) {
            (SUB, CMP) | (SUB_IMM, CMP_IMM) if inputs == function.inputs(earlier) => true,
            (AND | AND_IMM | OR | OR_IMM | XOR | XOR_IMM | ANDN, _) => tests_result,
            (ADD | ADD_IMM | SUB | SUB_IMM | NEG | SHL_IMM | SHR_IMM | SAR_IMM | BLSR | BLSI | BZHI, _) => {
                tests_result && rely_on_sign_and_zero(function, compare)
            }
            _ => false,
        }
    }

    /// Clearing a register before `setcc` takes an extension off the path from the flags to the user.
    fn absorb(&self, function: &mut Function, inst: Inst) {
        if function[inst].opcode() == MOVZX8
            && let Some(byte) = function.inputs(inst)[0].as_reg().filter(|&byte| function.use_count(byte) == 1)
            && let Some(set) = function.produced_by(byte, SET)
        {
            let (result, test) = (function.result(inst), function.inputs(set)[0]);
            let zero = function.add_reg_like(result);
            function.erase(inst);
            function.before(set).emit(CONSTANT, zero, 0);
            function.before(set).emit(SET_INTO, result, (zero, test));
            function.erase(set);
        }
    }

    fn fold_accesses(&self, function: &mut Function, block: Block) {
        fold::accesses(function, block);
    }
}

/// Makes the readers of a comparison with zero rely on the sign and zero flags alone, if all of them can.
fn rely_on_sign_and_zero(function: &mut Function, compare: Inst) -> bool {
    retest_readers(function, compare, |function, reader| match crate::table::tested_by(function, reader)? {
        (Cond::L, index) => Some((index, Cond::S.into())),
        (Cond::GE, index) => Some((index, Cond::NS.into())),
        (cond @ (Cond::E | Cond::NE | Cond::S | Cond::NS), index) => Some((index, cond.into())),
        _ => None,
    })
}
