//! Internal to extant: the AArch64 target.

mod abi;
mod emit;
mod features;
mod fields;
mod immediates;
mod modifiers;
pub mod registers;
mod relocations;
pub mod table;

use extant_codegen::allocate::Allocation;
use extant_codegen::select::Selection;
use extant_codegen::{Settings, Target, Unsupported};
use extant_mir::{Builder, Inst, Leaf, Machine, Reg};

pub use crate::features::Features;

/// AArch64 with some features.
#[derive(Clone, Copy, Debug)]
pub struct Aarch64 {
    /// What the CPU has.
    pub features: Features,
}

impl Allocation for Aarch64 {
    /// Registers are saved and restored in pairs.
    fn save_cost(&self) -> f32 {
        1.0
    }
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
