//! The code that follows a template, so that the rest of the compiler sees a statement with one exit and plain results.
//!
//! Each label of `asm goto` is a stub that puts its number into one more result, on which the function then branches.
//! Outputs in the flags, or in a register that is never allocated, are copied to an ordinary one.

use extant_asm::Assembler;
use extant_asm::template::Binding;
use extant_ir::{self as ir, Opcode as Ir};
use extant_mir::{Operand, Pred, Reg, Ty};

use super::{AsmCall, Side};
use crate::Lowering;
use crate::control::{Destination, UNKNOWN};

impl Lowering<'_> {
    /// Appends to `source` the stubs for `count` labels. Gives the result that is 0, or the number of a label from 1 on.
    pub(super) fn add_labels(
        &mut self,
        statement: &mut AsmCall,
        count: usize,
        assembler: &dyn Assembler,
        source: &mut String,
    ) -> Reg {
        let (first, exit) = (statement.bindings.len(), self.builder.add_reg(self.word));
        let (end, result) = (first + count, first + count + 1);
        statement.bindings.extend((0..=count).map(|index| (Binding::Label(index), Side::Result)));
        statement.bindings.push((Binding::Register(statement.results.len(), self.word.bits()), Side::Result));
        statement.results.push(Operand::from(exit));
        for number in 0..count {
            let (set, jump, label) = (assembler.set_number(result, number), assembler.dialect().jump, first + number);
            *source += &format!("\n{set}\n{jump} ${end}\n${label}:");
        }
        *source += &format!("\n{}\n${end}:", assembler.set_number(result, count));
        exit
    }

    /// Leaves for the label of `inst` that `exit` names. If it names none, the current block goes on.
    pub(super) fn branch_to_labels(&mut self, inst: ir::Inst, exit: Reg) {
        debug_assert_eq!(self.ir.body[inst].opcode, Ir::CallBr);
        for (number, label) in self.ir.body.successors(self.source).enumerate().skip(1) {
            let (number, otherwise) = (self.word_constant(number as i64), self.new_block());
            let is_taken = self.builder.compare(Ty::I1, Pred::Eq, exit, number);
            self.branch(is_taken, [Destination::Ir(label), Destination::Inner(otherwise)], UNKNOWN);
            self.enter(otherwise);
        }
    }
}

impl AsmCall {
    /// Appends to `source` the copies of the outputs that are [read out](Assembler::read_out).
    pub(super) fn add_copies(&mut self, assembler: &dyn Assembler, source: &mut String) {
        for (name, binding) in std::mem::take(&mut self.read_out) {
            source.push('\n');
            source.extend(assembler.read_out(&name, self.bindings.len()));
            self.bindings.push((binding, Side::Result));
        }
    }
}
