//! Fixups and relocations.

use extant_asm::forms::fits_signed;
use extant_object::{FixupKind, Formula, abi};

fn patch<const BYTES: usize>(field: &mut [u8], value: i64) -> bool {
    let fits = fits_signed(value, 8 * BYTES as u32);
    if fits {
        field[..BYTES].copy_from_slice(&value.to_le_bytes()[..BYTES]);
    }
    fits
}

macro_rules! relocations {
    ($($(#[$doc:meta])* $name:ident = $number:ident $formula:ident, $bytes:literal bytes, grows $growth:literal;)*) => {$(
        $(#[$doc])*
        pub static $name: FixupKind =
            FixupKind { relocation: abi::$number, formula: Formula::$formula, patch: patch::<$bytes>, growth: $growth };
    )*};
}

relocations! {
    /// The destination of a short jump.
    SHORT_JUMP = R_X86_64_PC8 Relative, 1 bytes, grows 3;
    /// The destination of a short conditional branch.
    SHORT_BRANCH = R_X86_64_PC8 Relative, 1 bytes, grows 4;
    /// The destination of any other branch, or of a call.
    BRANCH = R_X86_64_PLT32 Relative, 4 bytes, grows 0;
    /// The distance to a symbol.
    RELATIVE = R_X86_64_PC32 Relative, 4 bytes, grows 0;
    /// The distance to a symbol's GOT slot, in a call or a jump, which the linker may make direct.
    GOT_BRANCH = R_X86_64_GOTPCRELX Symbolic, 4 bytes, grows 0;
    /// The same in a load.
    GOT_LOAD = R_X86_64_REX_GOTPCRELX Symbolic, 4 bytes, grows 0;
    /// A variable's offset from the thread pointer.
    THREAD_OFFSET = R_X86_64_TPOFF32 Symbolic, 4 bytes, grows 0;
    /// The distance to the GOT slot that holds that offset.
    GOT_THREAD_OFFSET = R_X86_64_GOTTPOFF Symbolic, 4 bytes, grows 0;
    /// The distance to the two GOT slots that `__tls_get_addr` takes.
    THREAD_INDEX = R_X86_64_TLSGD Symbolic, 4 bytes, grows 0;
    /// The distance to a variable's descriptor.
    THREAD_DESCRIPTOR = R_X86_64_GOTPC32_TLSDESC Symbolic, 4 bytes, grows 0;
}

/// Marks the call through a descriptor, and changes no bytes.
pub static THREAD_CALL: FixupKind =
    FixupKind { relocation: abi::R_X86_64_TLSDESC_CALL, formula: Formula::Symbolic, patch: |_, _| true, growth: 0 };
