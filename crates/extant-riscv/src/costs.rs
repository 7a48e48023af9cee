//! The cost model of the shared passes.

use extant_bits::Extension;
use extant_codegen::allocate::Allocation;
use extant_codegen::combine::Costs;
use extant_codegen::induction::Addressing;
use extant_codegen::schedule::{Latencies, SLOW};
use extant_mir::{Opcode, Ty};
use extant_target::{TargetCosts, VectorCosts};

use crate::constants::is_immediate;
use crate::{Features, RiscV};

impl VectorCosts for RiscV {}

impl TargetCosts for RiscV {
    fn extension_cost(&self, extension: Extension, from: u32) -> u32 {
        let is_one_instruction = match (extension, from) {
            (Extension::Sign, 32) => return 0,
            (Extension::Sign, _) => self.extends_sign_of(from),
            (Extension::Zero, 16) => self.has(Features::ZBB),
            (Extension::Zero, 32) => self.has(Features::ZBA),
            (Extension::Zero, _) => from < 12,
        };
        if is_one_instruction { 1 } else { 2 }
    }

    fn abi_extends(&self) -> bool {
        true
    }
}

impl Costs for RiscV {
    fn has_extended_operands(&self) -> bool {
        false
    }

    fn has_sext_inreg(&self, _: Ty, from: u32) -> bool {
        self.extends_sign_of(from)
    }

    fn has_bit_test(&self) -> bool {
        false
    }

    fn condition_cost(&self) -> u32 {
        1
    }

    fn multiply_cost(&self) -> u32 {
        3
    }

    fn shifted_add_cost(&self, amount: u32) -> u32 {
        if amount == 0 || (amount <= 3 && self.has(Features::ZBA)) { 1 } else { 2 }
    }

    fn is_logic_immediate(&self, _: Opcode, _: Ty, value: i64) -> bool {
        is_immediate(value)
    }

    fn is_offset(&self, offset: i64) -> bool {
        is_immediate(offset)
    }

    fn has_fast_misaligned_access(&self) -> bool {
        self.has(Features::UNALIGNED)
    }
}

impl Addressing for RiscV {
    fn indexing_cost(&self, _: Ty, _: u32, scale: i64, _: bool) -> u32 {
        if scale.count_ones() == 1 { self.shifted_add_cost(scale.trailing_zeros()) } else { 2 - u32::from(scale == -1) }
    }

    fn increments_for_free(&self, _: Ty, _: u32, _: i64) -> bool {
        false
    }

    fn branches_on_comparisons(&self) -> bool {
        true
    }
}

impl Allocation for RiscV {}

impl Latencies for RiscV {
    fn unusual_latency(&self, opcode: Opcode) -> Option<u32> {
        use crate::table::*;
        matches!(opcode, MUL | MULH | MULHU | DIV | DIVU | REM | REMU).then_some(SLOW)
    }
}
