//! Internal to extant: the 32-bit Arm target, in the A32 instruction set with the hard-float ABI.

mod abi;
mod architecture;
mod assembler;
mod attributes;
mod costs;
mod emit;
mod expand;
mod facts;
mod features;
mod fields;
mod frame;
mod immediates;
mod legality;
mod literals;
mod neon;
mod operands;
mod peepholes;
mod protection;
mod registers;
pub mod relocations;
mod select;
mod table;
mod translation;

use std::sync::LazyLock;

use extant_mir::{Machine, op};
use extant_target::Target;

pub use crate::architecture::ARCHITECTURE;
use crate::features::Features;

/// The registers and the instructions.
pub static MACHINE: LazyLock<Machine> =
    LazyLock::new(|| registers::machine(&[op::DESCRIPTIONS, table::DESCRIPTIONS, neon::table::DESCRIPTIONS]));

/// Arm with some features.
#[derive(Clone, Copy, Debug)]
struct Arm {
    features: Features,
}

impl Arm {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }
}

impl Target for Arm {
    fn machine(&self) -> &'static Machine {
        &MACHINE
    }

    fn required_features(&self) -> Vec<&'static str> {
        features::NAMED
            .names_of(self.features - Features::STRICT_ALIGN - Features::RESERVE_R9 - Features::THREAD_REGISTER)
    }
}
