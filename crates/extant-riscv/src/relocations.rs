//! Fixups and relocations.
//!
//! None comes with `R_RISCV_RELAX`, and no padding with `R_RISCV_ALIGN`. A linker therefore never moves code within a
//! section of this object, and the distances that are filled in here stay right while it relaxes other objects.

use extant_asm::forms::{fits_signed, patch_word, place};
use extant_object::abi::{self, RelocationType};
use extant_object::{FixupKind, Formula};

/// Where an instruction keeps an immediate: for each run of its bits, the lowest, how many, and where they go.
pub type Scatter = &'static [(u32, u32, u32)];

/// The bits of `value`, each in its place.
pub fn scatter(value: i64, runs: Scatter) -> u32 {
    runs.iter().map(|&(lowest, count, position)| place(value >> lowest, position, count)).sum()
}

/// The immediate of most instructions.
pub const I_TYPE: Scatter = &[(0, 12, 20)];
/// The offset of a store.
pub const S_TYPE: Scatter = &[(0, 5, 7), (5, 7, 25)];
const B_TYPE: Scatter = &[(11, 1, 7), (1, 4, 8), (5, 6, 25), (12, 1, 31)];
const J_TYPE: Scatter = &[(12, 8, 12), (11, 1, 20), (1, 10, 21), (20, 1, 31)];
const CB_TYPE: Scatter = &[(5, 1, 2), (1, 2, 3), (6, 2, 5), (3, 2, 10), (8, 1, 12)];
const CJ_TYPE: Scatter = &[(5, 1, 2), (1, 3, 3), (7, 1, 6), (6, 1, 7), (10, 1, 8), (8, 2, 9), (4, 1, 11), (11, 1, 12)];

fn patch(bytes: &mut [u8], runs: Scatter, value: i64) -> bool {
    let [mask, bits] = [-1, value].map(|value| scatter(value, runs).to_le_bytes());
    for (byte, (mask, bits)) in bytes.iter_mut().zip(mask.into_iter().zip(bits)) {
        *byte = *byte & !mask | bits;
    }
    true
}

fn patch_high(bytes: &mut [u8], value: i64) -> bool {
    let (high, _) = split(value);
    patch_word(bytes, !0xfff, high as u32);
    fits_signed(high, 32)
}

fn patch_call(bytes: &mut [u8], distance: i64) -> bool {
    patch_high(bytes, distance) && patch(&mut bytes[4..], I_TYPE, distance)
}

const fn branch(relocation: RelocationType, growth: u8, patch: fn(&mut [u8], i64) -> bool) -> FixupKind {
    FixupKind { relocation, formula: Formula::Relative, patch, growth }
}

/// A field that only a linker fills.
const fn symbolic(relocation: RelocationType, patch: fn(&mut [u8], i64) -> bool) -> FixupKind {
    FixupKind { relocation, formula: Formula::Symbolic, patch, growth: 0 }
}

/// The destination of `c.beqz`.
pub static SHORT_BRANCH: FixupKind =
    branch(abi::R_RISCV_RVC_BRANCH, 2, |bytes, to| fits_signed(to, 9) && patch(bytes, CB_TYPE, to));
/// The destination of `beq`.
pub static BRANCH: FixupKind =
    branch(abi::R_RISCV_BRANCH, 4, |bytes, to| fits_signed(to, 13) && patch(bytes, B_TYPE, to));
/// The destination of `c.j`.
pub static SHORT_JUMP: FixupKind =
    branch(abi::R_RISCV_RVC_JUMP, 2, |bytes, to| fits_signed(to, 12) && patch(bytes, CJ_TYPE, to));
/// The destination of `jal`.
pub static JUMP: FixupKind = branch(abi::R_RISCV_JAL, 4, |bytes, to| fits_signed(to, 21) && patch(bytes, J_TYPE, to));
/// The high part of a variable's offset from the thread pointer.
pub static THREAD_HIGH: FixupKind = symbolic(abi::R_RISCV_TPREL_HI20, patch_high);
/// The low part of that offset.
pub static THREAD_LOW: FixupKind = symbolic(abi::R_RISCV_TPREL_LO12_I, |bytes, value| patch(bytes, I_TYPE, value));

/// The fixups of an `auipc`, and of the instruction after it.
#[derive(Debug)]
pub struct Pair {
    /// It names the symbol.
    pub high: FixupKind,
    /// It names the `auipc`; there is none if the other fills both instructions.
    pub low: Option<FixupKind>,
}

const fn pair(high: RelocationType) -> Pair {
    let low = symbolic(abi::R_RISCV_PCREL_LO12_I, |bytes, value| patch(bytes, I_TYPE, value));
    Pair { high: symbolic(high, patch_high), low: Some(low) }
}

/// A function, or a block.
pub static TO_CODE: Pair = Pair { high: branch(abi::R_RISCV_CALL_PLT, 0, patch_call), low: None };
/// A symbol's address, for an addition or a load.
pub static TO_DATA: Pair = pair(abi::R_RISCV_PCREL_HI20);
/// A symbol's address, for a store.
pub static TO_STORED_DATA: Pair = Pair {
    high: symbolic(abi::R_RISCV_PCREL_HI20, patch_high),
    low: Some(symbolic(abi::R_RISCV_PCREL_LO12_S, |bytes, value| patch(bytes, S_TYPE, value))),
};
/// The GOT slot of a symbol's address.
pub static TO_GOT: Pair = pair(abi::R_RISCV_GOT_HI20);
/// The GOT slot of a variable's offset from the thread pointer.
pub static TO_THREAD_OFFSET: Pair = pair(abi::R_RISCV_TLS_GOT_HI20);
/// The argument of `__tls_get_addr` for a variable.
pub static TO_THREAD_INDEX: Pair = pair(abi::R_RISCV_TLS_GD_HI20);

/// `value` as the sum of a multiple of 4096 and an immediate.
pub fn split(value: i64) -> (i64, i64) {
    let low = value << 52 >> 52;
    (value.wrapping_sub(low), low)
}
