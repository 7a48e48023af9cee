//! Internal to extant: the AArch64 target.

mod abi;
pub mod registers;
pub mod table;

use extant_codegen::select::Selection;
use extant_codegen::{Settings, Target, Unsupported};
use extant_mir::{Builder, Inst, Leaf, Machine, Reg};

bitflags::bitflags! {
    /// The optional parts of the architecture that change the code.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Features: u32 {
        /// Advanced SIMD.
        const NEON = 1;
        /// Atomic read-modify-write instructions.
        const LSE = 1 << 1;
        /// CRC-32.
        const CRC = 1 << 2;
        /// AES and 64-bit polynomial multiplication.
        const AES = 1 << 3;
        /// SHA-1 and SHA-256.
        const SHA2 = 1 << 4;
        /// SHA-3's three-way logic.
        const SHA3 = 1 << 5;
        /// Dot products of bytes.
        const DOTPROD = 1 << 6;
        /// Rounding doubling multiply-accumulate.
        const RDM = 1 << 7;
        /// `x18` belongs to the platform.
        const RESERVE_X18 = 1 << 8;
    }
}

/// AArch64 with some features.
#[derive(Clone, Copy, Debug)]
pub struct Aarch64 {
    /// What the CPU has.
    pub features: Features,
}

impl Target for Aarch64 {
    fn machine(&self) -> &'static Machine {
        &registers::MACHINE
    }
}

impl Selection for Aarch64 {
    fn select(&self, builder: &mut Builder, _: Inst, _: &Settings) -> Result<(), Unsupported> {
        Err(Unsupported::new(builder.origin, "no instruction does this"))
    }

    fn materialize(&self, _: &mut Builder, _: Reg, _: Leaf, _: &Settings) {}
}
