//! All that linking into memory knows of x86-64.

use crate::{Atom, Fixup, FixupKind, Formula, Target, abi};

pub const PAGE_BYTES: usize = 4096;

/// What a fixup needs besides its target's address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    /// The distance to something that behaves as the target when called.
    Call,
    /// The distance to a word that holds the target's address.
    Slot,
    /// The distance to the index of a thread-local variable.
    VariableIndex,
    /// The distance to the index of the start of the object's thread-local variables.
    ObjectIndex,
    /// The offset of a thread-local variable from that start.
    ThreadOffset,
}

/// None for a kind that code in memory cannot have.
pub fn need(kind: &FixupKind) -> Option<Need> {
    Some(match kind.relocation {
        abi::R_X86_64_PLT32 => Need::Call,
        abi::R_X86_64_GOTPCREL | abi::R_X86_64_GOTPCRELX | abi::R_X86_64_REX_GOTPCRELX => Need::Slot,
        abi::R_X86_64_TLSGD => Need::VariableIndex,
        abi::R_X86_64_TLSLD => Need::ObjectIndex,
        abi::R_X86_64_DTPOFF32 => Need::ThreadOffset,
        _ if matches!(kind.formula, Formula::Absolute | Formula::Relative) => Need::Nothing,
        _ => return None,
    })
}

/// What a fixup that needs a distance becomes.
pub static DISTANCE: FixupKind =
    FixupKind { relocation: abi::R_X86_64_PC32, formula: Formula::Relative, patch: patch_32_bits, growth: 0 };

/// What a fixup that needs an offset becomes.
pub static OFFSET: FixupKind =
    FixupKind { relocation: abi::R_X86_64_32S, formula: Formula::Absolute, patch: patch_32_bits, growth: 0 };

fn patch_32_bits(field: &mut [u8], value: i64) -> bool {
    i32::try_from(value).map(|value| field[..4].copy_from_slice(&value.to_le_bytes())).is_ok()
}

/// The numbers of `rdi`, `rsi`, `rdx` and `rcx`.
const ARGUMENT_REGISTERS: [u8; 4] = [7, 6, 2, 1];

/// Appends code that passes the address of `target`, or else null, as the argument at `position`.
pub fn set_argument(code: &mut Atom, position: usize, target: Option<Target>) {
    let register = ARGUMENT_REGISTERS[position];
    match target {
        // lea target(%rip), %register
        Some(target) => push_with_distance(code, &[0x48, 0x8d, register << 3 | 0b101], target),
        // xor %register, %register
        None => code.bytes.extend([0x31, 0xc0 | register << 3 | register]),
    }
}

/// Appends `jmp *slot(%rip)`.
pub fn jump_through(code: &mut Atom, slot: Target) {
    push_with_distance(code, &[0xff, 0x25], slot);
}

fn push_with_distance(code: &mut Atom, opcode: &[u8], target: Target) {
    code.bytes.extend(opcode);
    code.fixups.push(Fixup { offset: code.bytes.len() as u32, kind: &DISTANCE, target, addend: -4 });
    code.bytes.extend([0; 4]);
}
