//! Fixups and relocations. Addends are stored in the fields themselves.

use extant_asm::forms::{fits_signed, patch_word, place};
use extant_object::abi::{self, RelocationType};
use extant_object::{FixupKind, Formula};

/// How far ahead of an instruction the program counter reads.
pub const PC_AHEAD: i64 = 8;

/// A fixup, and how assembly asks for it.
#[derive(Debug)]
pub struct Relocation {
    /// What stands after the symbol's name.
    pub suffix: &'static str,
    /// How the field is filled.
    pub kind: FixupKind,
}

const fn branch(relocation: RelocationType) -> Relocation {
    Relocation {
        suffix: "",
        kind: FixupKind { relocation, formula: Formula::Relative, patch: patch_branch, growth: 0 },
    }
}

const fn word(suffix: &'static str, relocation: RelocationType, formula: Formula) -> Relocation {
    Relocation { suffix, kind: FixupKind { relocation, formula, patch: patch_literal, growth: 0 } }
}

fn patch_branch(bytes: &mut [u8], distance: i64) -> bool {
    let words = (distance - PC_AHEAD) >> 2;
    patch_word(bytes, place(-1, 0, 24), place(words, 0, 24));
    fits_signed(words, 24)
}

const fn half(relocation: RelocationType) -> Relocation {
    Relocation { suffix: "", kind: FixupKind { relocation, formula: Formula::Absolute, patch: patch_half, growth: 0 } }
}

/// Only ever stores an addend, which is the same for both halves.
fn patch_half(bytes: &mut [u8], addend: i64) -> bool {
    let bits = |value: i64| place(value >> 12, 16, 4) | place(value, 0, 12);
    patch_word(bytes, bits(-1), bits(addend));
    fits_signed(addend, 16)
}

fn patch_literal(bytes: &mut [u8], value: i64) -> bool {
    patch_word(bytes, u32::MAX, value as u32);
    true
}

/// The destination of `b`.
pub static JUMP: Relocation = branch(abi::R_ARM_JUMP24);
/// The destination of `bl`, which the linker turns into `blx` for Thumb code.
pub static CALL: Relocation = branch(abi::R_ARM_CALL);
/// A symbol's address.
pub static ABSOLUTE: Relocation = word("", abi::R_ARM_ABS32, Formula::Absolute);
/// Its low half, for `movw`.
pub static LOW_HALF: Relocation = half(abi::R_ARM_MOVW_ABS_NC);
/// Its high half, for `movt`.
pub static HIGH_HALF: Relocation = half(abi::R_ARM_MOVT_ABS);
/// The distance to a symbol.
pub static RELATIVE: Relocation = word("", abi::R_ARM_REL32, Formula::Relative);
/// The distance to a symbol's GOT slot.
pub static GOT: Relocation = word("(GOT_PREL)", abi::R_ARM_GOT_PREL, Formula::Symbolic);
/// The distance to the argument of `__tls_get_addr` for a variable.
pub static TLS_INDEX: Relocation = word("(TLSGD)", abi::R_ARM_TLS_GD32, Formula::Symbolic);
/// The distance to the GOT slot that holds a variable's offset from the thread pointer.
pub static GOT_TP: Relocation = word("(GOTTPOFF)", abi::R_ARM_TLS_IE32, Formula::Symbolic);
/// That offset itself.
pub static TP: Relocation = word("(TPOFF)", abi::R_ARM_TLS_LE32, Formula::Symbolic);
