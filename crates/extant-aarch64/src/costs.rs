//! The cost model of the shared passes.

use extant_asm::forms::fits_signed;
use extant_bits::Extension;
use extant_codegen::allocate::Allocation;
use extant_codegen::combine::Costs;
use extant_codegen::induction::Addressing;
use extant_codegen::schedule::{Latencies, SLOW};
use extant_ir::{Intrinsic, Type};
use extant_mir::{Opcode, Ty, op};
use extant_target::{Operation, TargetCosts, VectorCosts};

use crate::{Aarch64, Features, immediates};

impl TargetCosts for Aarch64 {
    fn extension_cost(&self, extension: Extension, from: u32) -> u32 {
        u32::from((extension, from) != (Extension::Zero, 32))
    }

    fn has_widening_vectors(&self) -> bool {
        self.features.contains(Features::NEON)
    }

    fn has_shuffled_operands(&self) -> bool {
        self.features.contains(Features::NEON)
    }

    fn has_extended_registers(&self) -> bool {
        self.features.contains(Features::NEON)
    }
}

impl VectorCosts for Aarch64 {
    fn vector_bits(&self) -> u32 {
        if self.features.contains(Features::NEON) { 128 } else { 0 }
    }

    fn vector_registers(&self) -> u32 {
        32
    }

    fn vector_cost(&self, operation: Operation, lane: Type) -> Option<u32> {
        use Intrinsic::*;
        use extant_ir::Opcode::*;
        extant_neon::vector_cost(operation, lane).or(match operation {
            Operation::Plain(FAdd | FSub | FMul | FNeg | FCmp | FpExt | FpTrunc | ICmp) => Some(1),
            Operation::Plain(SiToFp | UiToFp | FpToSi | FpToUi) => Some(1),
            Operation::Plain(FDiv) | Operation::Call(Sqrt) => Some(4),
            Operation::Plain(Mul) => Some(7),
            Operation::Call(FAbs | CopySign | FMulAdd | Fma | MinNum | MaxNum | Minimum | Maximum | Abs) => Some(1),
            Operation::Call(Floor | Ceil | Intrinsic::Trunc | Rint | NearbyInt | Round | RoundEven) => Some(1),
            Operation::Call(SMin | SMax | UMin | UMax | BitReverse) => Some(2),
            Operation::Interleave(..=4) => Some(0),
            _ => None,
        })
    }

    fn pairs_vectors(&self) -> bool {
        true
    }
}

impl Costs for Aarch64 {
    fn has_extended_operands(&self) -> bool {
        true
    }

    fn has_sext_inreg(&self, _: Ty, _: u32) -> bool {
        true
    }

    /// A multiplication can take an addition and extensions with it, and its constant leaves loops.
    fn condition_cost(&self) -> u32 {
        2
    }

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

impl Addressing for Aarch64 {
    fn indexing_cost(&self, _: Ty, bytes: u32, scale: i64, has_offset: bool) -> u32 {
        match scale.unsigned_abs() {
            _ if (scale == 1 || scale == i64::from(bytes)) && !has_offset => 0,
            size if size.is_power_of_two() => 1,
            _ => 2,
        }
    }

    fn increments_for_free(&self, _: Ty, _: u32, step: i64) -> bool {
        fits_signed(step, 9)
    }
}

impl Allocation for Aarch64 {
    /// Registers are saved and restored in pairs.
    fn save_cost(&self) -> f32 {
        1.0
    }
}

impl Latencies for Aarch64 {
    fn unusual_latency(&self, opcode: Opcode) -> Option<u32> {
        use crate::neon::table::{VAESD, VAESE};
        use crate::table::*;
        match opcode {
            MUL | MADD | MSUB | SMULL | SMADDL | SMSUBL | UMULL | UMADDL | UMSUBL | SMULH | UMULH | SDIV | UDIV => {
                Some(SLOW)
            }
            // Processors fuse each with the instruction that takes its result, if that comes next.
            VAESE | VAESD => Some(0),
            _ => None,
        }
    }
}
