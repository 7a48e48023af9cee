//! Encodes and prints instructions, and describes the ELF format of the target.

use extant_asm::forms::{AnyForm, Dice};
use extant_asm::{Assembler, CodeBuffer, Encoding, Printer};
use extant_codegen::branches::Branches;
use extant_codegen::emit::Emission;
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use extant_object::{DataRelocations, DwarfFrames, Machine as ObjectMachine, abi};

use crate::{Aarch64, neon, table};

static OBJECT_MACHINE: ObjectMachine = ObjectMachine {
    elf_machine: abi::EM_AARCH64,
    pointer_size: 8,
    explicit_addends: true,
    data: DataRelocations {
        absolute32: abi::R_AARCH64_ABS32,
        absolute64: Some(abi::R_AARCH64_ABS64),
        relative32: abi::R_AARCH64_PREL32,
        relative64: Some(abi::R_AARCH64_PREL64),
    },
    code_marker: Some("$x"),
    fill_with_nops,
    type_sigil: '@',
    frames: DwarfFrames {
        stack_pointer: 31,
        return_address: 30,
        call_pushes_return_address: false,
        code_alignment: 4,
        data_alignment: -8,
    },
};

fn fill_with_nops(gap: &mut [u8]) {
    for word in gap.rchunks_exact_mut(4) {
        word.copy_from_slice(&table::ROWS[table::NOP.row()].bits.to_le_bytes());
    }
}

fn form(opcode: Opcode) -> &'static dyn AnyForm {
    match opcode.table() {
        1 => &table::ROWS[opcode.row()],
        2 => &neon::table::ROWS[opcode.row()],
        _ => unreachable!("{opcode:?} is expanded before emission"),
    }
}

impl Encoding for Aarch64 {
    fn object_machine(&self) -> &'static ObjectMachine {
        &OBJECT_MACHINE
    }

    fn assembler(&self) -> Option<&dyn Assembler> {
        Some(self)
    }
}

impl Emission for Aarch64 {
    fn directives(&self) -> String {
        format!("\t.arch\t{}\n", self.features.architecture())
    }

    fn function_align_log2(&self, _prefer_size: bool) -> u8 {
        2
    }

    fn encode(&self, function: &Function, inst: Inst, code: &mut CodeBuffer) {
        form(function[inst].opcode()).encode(function[inst].shape, function.operands(inst), code);
    }

    fn print(&self, function: &Function, inst: Inst, text: &mut Printer<'_>) {
        form(function[inst].opcode()).print(function[inst].shape, function.operands(inst), text);
    }

    fn sample(&self, opcode: Opcode, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)> {
        form(opcode).sample(dice)
    }

    fn relax(&self, function: &mut Function, branch: Inst) -> bool {
        let Some(index) = function.inputs(branch).iter().position(|input| input.as_edge().is_some()) else {
            return false;
        };
        let edge = function.inputs(branch)[index];
        if !self.invert(function, branch) {
            return false;
        }
        function.set_input(branch, index, 8);
        function.at(function.after(branch), function[branch].origin).emit(table::B, (), edge);
        true
    }
}

impl Branches for Aarch64 {
    fn invert(&self, function: &mut Function, branch: Inst) -> bool {
        match function[branch].opcode() {
            table::B_COND => function.set_input(branch, 0, function.inputs(branch)[0].imm() ^ 1),
            table::CBZ => function.set_opcode(branch, table::CBNZ),
            table::CBNZ => function.set_opcode(branch, table::CBZ),
            table::TBZ => function.set_opcode(branch, table::TBNZ),
            table::TBNZ => function.set_opcode(branch, table::TBZ),
            _ => return false,
        }
        true
    }

    fn is_indirect(&self, function: &Function, branch: Inst) -> bool {
        function[branch].opcode() == table::BR
    }
}
