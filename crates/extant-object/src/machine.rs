//! What the file writers need to know about a processor.

use crate::abi::{self, RelocationType};

/// A little-endian processor, as ELF and the assemblers see it.
#[derive(Debug)]
pub struct Machine {
    /// The `e_machine` of the ELF header.
    pub elf_machine: abi::Machine,
    /// In bytes. It also picks ELF32 or ELF64.
    pub pointer_size: u8,
    /// Whether relocations carry their addend (RELA), or leave it in the field (REL).
    pub explicit_addends: bool,
    /// The relocations for data.
    pub data: DataRelocations,
    /// The mapping symbol that marks the start of code, such as `$x`, if the ABI asks for one.
    pub code_marker: Option<&'static str>,
    /// Fills a gap between instructions with ones that do nothing, as the assemblers do.
    pub fill_with_nops: fn(&mut [u8]),
    /// What introduces `function` or `progbits` in a directive: `@`, or `%` where `@` opens a comment.
    pub type_sigil: char,
    /// How `.eh_frame` describes this machine's frames.
    pub frames: DwarfFrames,
}

impl Machine {
    /// Whether its unwind tables are those of Arm's exception-handling ABI, and not `.eh_frame`.
    pub fn uses_ehabi(&self) -> bool {
        self.elf_machine == abi::EM_ARM
    }

    /// How far a call moves the stack pointer.
    pub fn bytes_pushed_by_call(&self) -> i32 {
        if self.frames.call_pushes_return_address { self.pointer_size.into() } else { 0 }
    }
}

/// The relocations for an address, or a distance from the field itself, in a word of data.
#[derive(Debug)]
pub struct DataRelocations {
    /// `S + A` in four bytes.
    pub absolute32: RelocationType,
    /// `S + A` in eight bytes.
    pub absolute64: Option<RelocationType>,
    /// `S + A - P` in four bytes.
    pub relative32: RelocationType,
    /// `S + A - P` in eight bytes.
    pub relative64: Option<RelocationType>,
}

impl DataRelocations {
    pub(crate) fn choose(&self, size: u8, relative: bool) -> Option<RelocationType> {
        match (size, relative) {
            (4, false) => Some(self.absolute32),
            (4, true) => Some(self.relative32),
            (8, false) => self.absolute64,
            (8, true) => self.relative64,
            _ => None,
        }
    }
}

/// The constants of a machine's DWARF call frame information. Registers have their DWARF numbers.
#[derive(Debug)]
pub struct DwarfFrames {
    /// The stack pointer.
    pub stack_pointer: u16,
    /// The column of the return address.
    pub return_address: u16,
    /// Whether a call leaves the return address on the stack, and not in a register.
    pub call_pushes_return_address: bool,
    /// A number that divides the length of every instruction.
    pub code_alignment: u8,
    /// A negative number that divides the offset of every saved register.
    pub data_alignment: i8,
}
