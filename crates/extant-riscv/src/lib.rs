//! Internal to extant: the 64-bit RISC-V target.
//!
//! An `i32` has undefined high bits here as everywhere. Selection extends each one that is compared, and computes each
//! with a `W` instruction; from `facts` the shared passes learn which of those extensions and `W`s are needless.

mod abi;
mod architecture;
mod assembler;
mod compress;
mod constants;
mod costs;
mod emit;
mod expand;
mod facts;
mod features;
mod fields;
mod frame;
mod legality;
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
pub static MACHINE: LazyLock<Machine> = LazyLock::new(|| registers::machine(&[op::DESCRIPTIONS, table::DESCRIPTIONS]));

/// RV64G with some more features.
#[derive(Clone, Copy, Debug)]
struct RiscV {
    features: Features,
}

impl RiscV {
    fn has(&self, feature: Features) -> bool {
        self.features.contains(feature)
    }
}

impl Target for RiscV {
    fn machine(&self) -> &'static Machine {
        &MACHINE
    }

    fn required_features(&self) -> Vec<&'static str> {
        features::NAMED.names_of(self.features - Features::B - Features::UNALIGNED)
    }
}
