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
pub mod relocations;
mod select;
pub mod table;
mod translation;

use std::sync::LazyLock;

use extant_mir::{Machine, op};
use extant_target::Target;

pub use crate::architecture::ARCHITECTURE;
use crate::features::Features;

/// The registers and the instructions.
pub static MACHINE: LazyLock<Machine> =
    LazyLock::new(|| registers::machine(&[op::DESCRIPTIONS, table::DESCRIPTIONS, neon::table::DESCRIPTIONS]));

/// AArch64 with some features.
#[derive(Clone, Copy, Debug)]
struct Aarch64 {
    features: Features,
}

impl Target for Aarch64 {
    fn machine(&self) -> &'static Machine {
        &MACHINE
    }

    fn required_features(&self) -> Vec<&'static str> {
        features::NAMED.names_of(self.features - Features::RESERVE_X18 - Features::FIX_835769)
    }
}
