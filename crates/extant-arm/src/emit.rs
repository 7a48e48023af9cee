//! Encodes and prints instructions, and describes the ELF format of the target.

use extant_asm::forms::{AnyForm, Dice};
use extant_asm::{Assembler, CodeBuffer, Encoding, Printer};
use extant_codegen::branches::Branches;
use extant_codegen::emit::{Emission, TypeSizes};
use extant_mir::{Function, Inst, Opcode, Operand, Shape};
use extant_neon::nzcv::Cond;
use extant_object::{Attribute, Attributes, DataRelocations, DwarfFrames, Machine as ObjectMachine, abi};

use crate::expand::predicate::added_condition;
use crate::{Arm, attributes, literals, table};

static OBJECT_MACHINE: ObjectMachine = ObjectMachine {
    elf_machine: abi::EM_ARM,
    pointer_size: 4,
    explicit_addends: false,
    data: DataRelocations {
        absolute32: abi::R_ARM_ABS32,
        absolute64: None,
        relative32: abi::R_ARM_REL32,
        relative64: None,
    },
    code_marker: Some("$a"),
    fill_with_nops,
    type_sigil: '%',
    frames: DwarfFrames {
        stack_pointer: 13,
        return_address: 14,
        call_pushes_return_address: false,
        code_alignment: 4,
        data_alignment: -4,
    },
};

fn fill_with_nops(gap: &mut [u8]) {
    const MOV_R0_R0: u32 = 0xe1a0_0000;
    gap.rchunks_exact_mut(4).for_each(|word| word.copy_from_slice(&MOV_R0_R0.to_le_bytes()));
}

fn form(opcode: Opcode) -> &'static dyn AnyForm {
    match opcode.table() {
        1 => &table::ROWS[opcode.row()],
        2 => &crate::neon::table::ROWS[opcode.row()],
        _ => unreachable!("{opcode:?} is expanded before emission"),
    }
}

impl Encoding for Arm {
    fn object_machine(&self) -> &'static ObjectMachine {
        &OBJECT_MACHINE
    }

    fn assembler(&self) -> Option<&dyn Assembler> {
        Some(self)
    }
}

impl Emission for Arm {
    fn elf_flags(&self) -> u32 {
        const EABI_VERSION_5: u32 = 5 << 24;
        EABI_VERSION_5
    }

    fn attributes(&self, sizes: TypeSizes) -> Option<Attributes> {
        let entries = attributes::of_cpu(self.features).into_iter().chain(attributes::of_abi(sizes));
        let entries = entries.filter(|&(_, value)| value != 0);
        let mut entries: Vec<_> = entries.map(|(tag, value)| (tag, Attribute::Number(value))).collect();
        entries.sort_by_key(|&(tag, _)| tag);
        Some(Attributes { section: b".ARM.attributes", vendor: "aeabi", entries })
    }

    fn file_directives(&self, sizes: TypeSizes) -> String {
        let stated = attributes::of_abi(sizes).into_iter().filter(|&(_, value)| value != 0);
        stated.map(|(tag, value)| format!("\t.eabi_attribute\t{tag}, {value}\n")).collect()
    }

    fn directives(&self) -> String {
        let (architecture, fpu) = self.features.architecture();
        let division = if self.has(crate::Features::DIVIDE) { "\t.arch_extension\tidiv\n" } else { "" };
        format!("\t.syntax\tunified\n\t.arch\t{architecture}\n{division}\t.fpu\t{fpu}\n\t.arm\n")
    }

    fn function_align_log2(&self, _prefer_size: bool) -> u8 {
        2
    }

    fn encode(&self, function: &Function, inst: Inst, code: &mut CodeBuffer) {
        if literals::is_word(function[inst].opcode()) {
            code.mark_literal(4);
        }
        let (opcode, shape, operands) = (function[inst].opcode(), function[inst].shape, function.operands(inst));
        match added_condition(function, inst) {
            Some(cond) => {
                let word = table::ROWS[opcode.row()].word(shape, operands, code);
                code.put_u32(word & 0x0fff_ffff | u32::from(cond.0) << 28);
            }
            None => form(opcode).encode(shape, operands, code),
        }
    }

    fn print(&self, function: &Function, inst: Inst, text: &mut Printer<'_>) {
        let (opcode, shape, operands) = (function[inst].opcode(), function[inst].shape, function.operands(inst));
        match added_condition(function, inst) {
            Some(cond) => table::ROWS[opcode.row()].print_with(cond.name(), shape, operands, text),
            None => form(opcode).print(shape, operands, text),
        }
    }

    fn sample(&self, opcode: Opcode, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)> {
        form(opcode).sample(dice)
    }

    /// Every branch already reaches 32 MiB.
    fn relax(&self, _: &mut Function, _: Inst) -> bool {
        false
    }
}

impl Branches for Arm {
    fn invert(&self, function: &mut Function, branch: Inst) -> bool {
        function.set_input(branch, 0, Cond::from_operand(function.inputs(branch)[0]).inverse());
        true
    }

    fn is_indirect(&self, function: &Function, branch: Inst) -> bool {
        matches!(function[branch].opcode(), table::BX | table::ADD_PC)
    }
}
