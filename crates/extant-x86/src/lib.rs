//! Internal to extant: the x86-64 target.
//!
//! Selection works on registers alone. Loads and stores are folded into their neighbours afterwards, and the
//! shortest encodings are picked once registers are known.

mod abi;
mod address;
mod architecture;
mod assembler;
mod avx;
mod cond;
mod costs;
mod emit;
mod expand;
mod facts;
mod features;
mod fold;
mod form;
mod frame;
mod fused;
mod intrinsics;
mod legality;
mod operands;
mod peepholes;
mod protection;
mod registers;
pub mod relocations;
mod select;
mod table;
#[cfg(test)]
mod tests;
mod translation;
mod vector_costs;

use std::sync::LazyLock;

use extant_mir::Machine;
use extant_target::Target;

pub use crate::architecture::ARCHITECTURE;
use crate::features::Features;

/// The registers and the instructions.
pub static MACHINE: LazyLock<Machine> = LazyLock::new(|| registers::machine(table::descriptions()));

/// x86-64 with some features.
#[derive(Clone, Copy, Debug)]
struct X86 {
    features: Features,
}

impl X86 {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }
}

impl Target for X86 {
    fn machine(&self) -> &'static Machine {
        &MACHINE
    }

    fn required_features(&self) -> Vec<&'static str> {
        features::NAMED.names_of(self.features - Features::AVX512)
    }
}
