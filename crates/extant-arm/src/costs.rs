//! The cost model of the shared passes.

use extant_bits::Extension;
use extant_codegen::allocate::Allocation;
use extant_codegen::combine::Costs;
use extant_codegen::induction::Addressing;
use extant_codegen::schedule::{Latencies, SLOW};
use extant_mir::{Opcode, Ty, op};
use extant_target::{Operation, TargetCosts, VectorCosts};

use crate::fields::Reach;
use crate::immediates::fits;
use crate::{Arm, Features};

impl TargetCosts for Arm {
    fn extension_cost(&self, _: Extension, _: u32) -> u32 {
        1
    }

    fn abi_extends(&self) -> bool {
        true
    }

    fn has_widening_vectors(&self) -> bool {
        self.has(Features::NEON)
    }
}

impl VectorCosts for Arm {
    fn vector_bits(&self) -> u32 {
        if self.has(Features::NEON) { 128 } else { 0 }
    }

    fn vector_cost(&self, operation: Operation, lane: extant_ir::Type) -> Option<u32> {
        extant_neon::vector_cost(operation, lane)
    }

    fn flushes_subnormals(&self) -> bool {
        true
    }
}

impl Costs for Arm {
    fn has_extended_operands(&self) -> bool {
        true
    }

    fn has_sext_inreg(&self, _: Ty, _: u32) -> bool {
        true
    }

    fn condition_cost(&self) -> u32 {
        3
    }

    fn multiply_cost(&self) -> u32 {
        2
    }

    fn shifted_add_cost(&self, _: u32) -> u32 {
        1
    }

    fn is_logic_immediate(&self, opcode: Opcode, _: Ty, value: i64) -> bool {
        let is_mask = value & value.wrapping_add(1) == 0;
        fits(value) || value == -1 || (opcode == op::G_AND && (is_mask || fits(!value)))
    }

    fn is_offset(&self, offset: i64) -> bool {
        Reach::Word.fits(offset)
    }

    fn has_fast_misaligned_access(&self) -> bool {
        !self.has(Features::STRICT_ALIGN)
    }
}

impl Addressing for Arm {
    fn indexing_cost(&self, ty: Ty, bytes: u32, scale: i64, has_offset: bool) -> u32 {
        let size = scale.unsigned_abs();
        let is_folded = ty.is_scalar_int() && !has_offset && (bytes != 2 || size == 1);
        if size.is_power_of_two() { u32::from(!is_folded) } else { 2 }
    }

    fn increments_for_free(&self, ty: Ty, bytes: u32, step: i64) -> bool {
        if ty.is_vector() {
            return step > 0 && step % i64::from(bytes) == 0;
        }
        ty.is_scalar_int() && if bytes == 2 { Reach::Half } else { Reach::Word }.fits(step)
    }
}

impl Allocation for Arm {
    /// One instruction saves any number of registers, but each takes its time.
    fn save_cost(&self) -> f32 {
        0.75
    }
}

impl Latencies for Arm {
    fn unusual_latency(&self, opcode: Opcode) -> Option<u32> {
        use crate::table::*;
        matches!(opcode, MUL | MLA | MLS | SMMUL | SMMLA | UMULL | UMLAL | SMULL | SMLAL | SDIV | UDIV).then_some(SLOW)
    }
}
