//! Which operations on vectors exist.

use extant_legalize::vector::VectorLegality;
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Ty};

use super::{arithmetic, reduced_by};
use crate::registers::is_wide_type;
use crate::{Features, X86};

impl VectorLegality for X86 {
    fn register_bits(&self) -> u32 {
        if self.has(Features::AVX) { 256 } else { 128 }
    }

    fn has_lanes(&self, element: Ty) -> bool {
        element != Ty::F16 || self.has(Features::F16C)
    }

    fn has_vector(&self, opcode: Opcode, ty: Ty) -> bool {
        self.has_operation(opcode, ty) && (!is_wide_type(ty) || self.has_wide(opcode, ty))
    }

    fn permutes_bytes(&self) -> bool {
        self.has(Features::SSSE3)
    }

    fn converts_by_words(&self) -> bool {
        true
    }

    fn is_legal_vector(&self, function: &Function, inst: Inst, ty: Ty) -> bool {
        let widens = || function.result_regs(inst).any(|result| is_wide_type(function.ty(result)));
        match function[inst].opcode() {
            G_REDUCE => {
                !is_wide_type(ty)
                    && ty.element() != Ty::F16
                    && arithmetic::instruction(reduced_by(function, inst), ty, self.features).is_some()
            }
            G_FPTOSI if ty.bits() == 64 && widens() => false,
            opcode => self.has_vector(opcode, ty) && (!widens() || self.has_wide(opcode, ty)),
        }
    }
}

impl X86 {
    /// Whether selection takes `opcode` on up to 128 bits of the lanes of `ty`.
    fn has_operation(&self, opcode: Opcode, ty: Ty) -> bool {
        let bits = ty.bits();
        match opcode {
            G_SELECT | G_SHUFFLE | G_SPLAT_LANE | G_MASK_BITS | G_FPEXT | G_FPTRUNC => true,
            _ if ty.element() == Ty::F16 => false,
            G_SITOFP | G_FPTOSI => bits >= 32,
            G_FADD | G_FSUB | G_FMUL | G_FDIV | G_FSQRT | G_FNEG | G_FABS | G_FCOPYSIGN | G_FCMP => true,
            G_FFLOOR | G_FCEIL | G_FTRUNC | G_FROUND | G_FROUNDEVEN | G_FRINT | G_FNEARBYINT => {
                self.has(Features::SSE41)
            }
            G_FMA => self.has(Features::FMA),
            G_MASKED_LOAD | G_MASKED_STORE => bits >= 32 && self.has(Features::AVX),
            G_UITOFP | G_FPTOUI => bits == 32,
            G_CTPOP => bits == 8 && self.has(Features::SSSE3),
            G_SHL | G_LSHR | G_ASHR | G_ICMP | G_BSWAP | G_MUL | G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC => true,
            G_UMULL | G_UADD_NEIGHBOURS => bits < 64,
            G_SMULL => bits < 32 || (bits == 32 && self.has(Features::SSE41)),
            G_SMULH | G_UMULH if bits == 32 => self.has(Features::AVX),
            G_UABD | G_SADD_NEIGHBOURS => bits < 32,
            G_SABD | G_TRUNC_USAT => bits == 16,
            G_TRUNC_SSAT | G_TRUNC_SUSAT => bits == 16 || bits == 32,
            G_ABS => bits < 64 && self.has(Features::SSSE3),
            _ => arithmetic::instruction(opcode, ty, self.features).is_some(),
        }
    }

    /// Whether it then takes it where some operand has 256 bits. AVX alone has only floats and logic there.
    fn has_wide(&self, opcode: Opcode, ty: Ty) -> bool {
        let has_avx2 = self.has(Features::AVX2);
        match opcode {
            // These go lane by lane.
            G_SITOFP if ty.bits() == 64 => false,
            G_FPTOUI => has_avx2,
            G_AND | G_OR | G_XOR | G_SPLAT_LANE | G_SITOFP | G_MASKED_LOAD | G_MASKED_STORE => true,
            G_SELECT | G_SHUFFLE | G_MASK_BITS => has_avx2 || ty.bits() >= 32,
            _ => has_avx2 || ty.is_float(),
        }
    }
}
