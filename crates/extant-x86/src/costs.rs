//! The cost model of the shared passes.

use extant_asm::forms::fits_signed;
use extant_bits::Extension;
use extant_codegen::combine::Costs;
use extant_codegen::induction::Addressing;
use extant_codegen::schedule::Latencies;
use extant_mir::{Opcode, Ty, op};
use extant_target::TargetCosts;

use crate::X86;

impl TargetCosts for X86 {
    fn extension_cost(&self, extension: Extension, from: u32) -> u32 {
        match (extension, from) {
            (Extension::Zero, 32) => 0,
            (Extension::Zero, _) | (_, 8 | 16 | 32) => 1,
            _ => 2,
        }
    }
}

impl Costs for X86 {
    fn has_extended_operands(&self) -> bool {
        false
    }

    fn has_sext_inreg(&self, _: Ty, from: u32) -> bool {
        matches!(from, 8 | 16 | 32)
    }

    /// `imul` takes three cycles, but needs no copy, and can read memory.
    fn condition_cost(&self) -> u32 {
        3
    }

    fn multiply_cost(&self) -> u32 {
        3
    }

    /// `lea` does the short shifts. The others take a copy as well.
    fn shifted_add_cost(&self, amount: u32) -> u32 {
        if amount <= 3 { 1 } else { 3 }
    }

    fn is_logic_immediate(&self, opcode: Opcode, _: Ty, value: i64) -> bool {
        fits_signed(value, 32) || (opcode == op::G_AND && value >> 32 == 0)
    }

    fn is_offset(&self, offset: i64) -> bool {
        fits_signed(offset, 32)
    }

    fn has_fast_misaligned_access(&self) -> bool {
        true
    }
}

impl Addressing for X86 {
    fn indexing_cost(&self, _: Ty, _: u32, scale: i64, _: bool) -> u32 {
        if matches!(scale, 1 | 2 | 4 | 8) { 0 } else { 2 }
    }

    fn increments_for_free(&self, _: Ty, _: u32, _: i64) -> bool {
        false
    }
}

impl Latencies for X86 {
    fn is_scheduled(&self) -> bool {
        false
    }
}
