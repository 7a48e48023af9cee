//! Encodes and prints instructions, and describes the ELF format of the target.

use extant_asm::forms::Dice;
use extant_asm::{Assembler, CodeBuffer, Encoding, Printer};
use extant_codegen::branches::Branches;
use extant_codegen::emit::Emission;
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use extant_object::{DataRelocations, DwarfFrames, Machine as ObjectMachine, abi};

use crate::X86;
use crate::cond::Cond;
use crate::table::*;

static OBJECT_MACHINE: ObjectMachine = ObjectMachine {
    elf_machine: abi::EM_X86_64,
    pointer_size: 8,
    explicit_addends: true,
    data: DataRelocations {
        absolute32: abi::R_X86_64_32,
        absolute64: Some(abi::R_X86_64_64),
        relative32: abi::R_X86_64_PC32,
        relative64: Some(abi::R_X86_64_PC64),
    },
    code_marker: None,
    fill_with_nops,
    type_sigil: '@',
    frames: DwarfFrames {
        stack_pointer: 7,
        return_address: 16,
        call_pushes_return_address: true,
        code_alignment: 1,
        data_alignment: -8,
    },
};

/// The recommended instruction of each length that does nothing.
const NOPS: [&[u8]; 10] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// Up to five more prefixes make the longest one longer.
fn fill_with_nops(gap: &mut [u8]) {
    for piece in gap.chunks_mut(NOPS.len() + 5) {
        let (prefixes, rest) = piece.split_at_mut(piece.len().saturating_sub(NOPS.len()));
        prefixes.fill(0x66);
        rest.copy_from_slice(NOPS[rest.len() - 1]);
    }
}

impl Encoding for X86 {
    fn object_machine(&self) -> &'static ObjectMachine {
        &OBJECT_MACHINE
    }

    fn assembler(&self) -> Option<&dyn Assembler> {
        Some(self)
    }
}

impl Emission for X86 {
    fn directives(&self) -> String {
        String::new()
    }

    fn function_align_log2(&self, prefer_size: bool) -> u8 {
        if prefer_size { 0 } else { 4 }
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
        match function[branch].opcode() {
            JCC => function.set_opcode(branch, JCC_FAR),
            JMP => function.set_opcode(branch, JMP_FAR),
            _ => return false,
        }
        true
    }
}

impl Branches for X86 {
    fn invert(&self, function: &mut Function, branch: Inst) -> bool {
        function.set_input(branch, 0, Cond::from_operand(function.inputs(branch)[0]).inverse());
        true
    }

    fn is_indirect(&self, function: &Function, branch: Inst) -> bool {
        matches!(function[branch].opcode(), JMP_INDIRECT | JMP_MEMORY)
    }

    fn loop_align_log2(&self) -> u8 {
        4
    }
}
