//! Internal to extant: the AArch64 target.

mod abi;
mod architecture;
mod assembler;
mod costs;
mod emit;
mod expand;
mod facts;
mod features;
mod fields;
mod frame;
mod immediates;
mod legality;
mod modifiers;
mod neon;
mod operands;
mod peepholes;
mod protection;
pub mod registers;
mod relocations;
mod select;
pub mod table;
mod translation;

use extant_codegen::Target;
use extant_codegen::allocate::Allocation;
use extant_mir::Machine;

pub use crate::architecture::ARCHITECTURE;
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
