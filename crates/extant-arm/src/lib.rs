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
mod relocations;
mod select;
mod table;
mod translation;

use extant_mir::Machine;
use extant_target::Target;

pub use crate::architecture::ARCHITECTURE;
use crate::features::Features;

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
        &registers::MACHINE
    }
}
