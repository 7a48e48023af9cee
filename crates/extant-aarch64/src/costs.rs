//! What the combiner weighs.

use extant_codegen::combine::{Costs, Extension};
use extant_mir::{Opcode, Ty, op};

use crate::Aarch64;
use crate::immediates;

impl Costs for Aarch64 {
    fn extension_cost(&self, extension: Extension, from: u32) -> u32 {
        u32::from((extension, from) != (Extension::Zero, 32))
    }

    fn has_extended_operands(&self) -> bool {
        true
    }

    fn has_sext_inreg(&self, _: Ty, _: u32) -> bool {
        true
    }

    /// A multiplication can take an addition and extensions with it, and its constant leaves loops.
    fn multiply_cost(&self) -> u32 {
        2
    }

    fn shifted_add_cost(&self, _: u32) -> u32 {
        1
    }

    fn is_logic_immediate(&self, opcode: Opcode, ty: Ty, value: i64) -> bool {
        let is_word_mask = opcode == op::G_AND && value >> 32 == 0 && immediates::logical(value, 32).is_some();
        value == -1 || is_word_mask || immediates::logical(value, ty.bits()).is_some()
    }

    fn is_offset(&self, offset: i64) -> bool {
        (-256..4096).contains(&offset)
    }

    fn has_fast_misaligned_access(&self) -> bool {
        true
    }
}
