//! Advanced SIMD: which vector operations exist, and their selection.

mod constants;
pub mod intrinsics;
mod lanes;
mod narrow;
mod reduce;
mod shuffle;

use extant_codegen::select::Selector;
use extant_legalize::vector::VectorLegality;
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Operand, Operands, Properties, Reg, Shape, Ty, VectorMatch};
use extant_neon::{Dialect, Neon, Op, arrangement, shape_of};
use smallvec::SmallVec;

pub use self::constants::materialize;
pub use self::lanes::{extract_signed, store_lane};
use crate::Aarch64;
use crate::neon::table::*;
use crate::registers::{FPR64_LOW, FPR128_LOW};

impl VectorLegality for Aarch64 {
    fn has_lanes(&self, _: Ty) -> bool {
        true
    }

    fn has_vector(&self, opcode: Opcode, ty: Ty) -> bool {
        match opcode {
            G_SELECT | G_SHUFFLE | G_SPLAT_LANE | G_LOAD_FIELDS | G_STORE_FIELDS | G_FPEXT | G_FPTRUNC => true,
            G_SITOFP | G_UITOFP => ty.bits() >= 32,
            G_FCMP | G_FMUL | G_FMA | G_FCOPYSIGN => ty.bits() >= 32,
            _ if ty.is_float() => {
                ty.bits() >= 32 && (extant_neon::one_to_one(opcode).is_some() || on_floats(opcode).is_some())
            }
            G_SUB | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ICMP | G_BSWAP | G_BITREVERSE => true,
            G_ADD | G_ABS | G_SADDSAT | G_UADDSAT | G_SSUBSAT | G_USUBSAT => true,
            G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT => true,
            G_CTPOP => ty.bits() == 8,
            G_MUL | G_SMULL | G_UMULL => ty.bits() < 64,
            _ => ty.bits() < 64 && extant_neon::one_to_one(opcode).is_some(),
        }
    }

    fn is_legal_vector(&self, function: &Function, inst: Inst, ty: Ty) -> bool {
        match function[inst].opcode() {
            G_REDUCE => reduce::instruction(function, inst).is_some(),
            opcode => self.has_vector(opcode, ty),
        }
    }
}

/// The instruction for an operation on floats that the 32-bit instruction set lacks.
fn on_floats(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        G_FDIV => VFDIV,
        G_FSQRT => VFSQRT,
        G_FMINNUM => VFMINNM,
        G_FMAXNUM => VFMAXNM,
        G_FFLOOR => VFRINTM,
        G_FCEIL => VFRINTP,
        G_FTRUNC => VFRINTZ,
        G_FROUND => VFRINTA,
        G_FROUNDEVEN => VFRINTN,
        G_FRINT => VFRINTX,
        G_FNEARBYINT => VFRINTI,
        _ => return None,
    })
}

extant_neon::neon_opcodes!(opcode_of);

/// The 64-bit instruction set.
struct A64;

impl Dialect for A64 {
    fn emit(&self, s: &mut Selector, result: Reg, op: Op, shape: Shape, inputs: &[Operand]) {
        put(s, result, opcode_of(op), shape, inputs);
    }

    fn factor(&self, s: &mut Selector, vector: Reg, lane: i64, bits: u32) -> (Reg, i64) {
        let holder = s.holder(vector);
        (if bits == 16 { in_low_register(s, holder) } else { holder }, lane)
    }

    fn constant(&self, s: &mut Selector, result: Reg, bits: u128) {
        constants::define(s, result, bits);
    }

    fn reads_high_halves(&self) -> bool {
        true
    }

    fn fuses_products(&self) -> bool {
        true
    }
}

/// `vector`, confined to the registers whose 16-bit lanes can be multiplied by.
fn in_low_register(s: &mut Selector, vector: Reg) -> Reg {
    let ty = s.ty(vector);
    let confined = if s.leaf(vector).is_some() { s.value(COPY, ty, vector) } else { vector };
    s.set_class(confined, if ty.total_bits() == 128 { FPR128_LOW } else { FPR64_LOW });
    confined
}

/// Selects a legal instruction on vectors; none if it is not one.
pub fn select(s: &mut Selector, inst: Inst) -> Option<()> {
    match s[inst].opcode() {
        G_SPLAT | G_SPLAT_LANE => lanes::splat(s, inst),
        G_BUILD_VECTOR => lanes::build(s, inst),
        G_INSERT_LANE => lanes::insert(s, inst),
        G_EXTRACT_LANE => lanes::extract(s, inst),
        G_LOAD_FIELDS | G_STORE_FIELDS => lanes::fields(s, inst),
        G_SHUFFLE => shuffle::select(s, inst),
        G_LOW_HALF | G_HIGH_HALF => shuffle::half(s, inst),
        G_CONCAT => shuffle::concat(s, inst),
        G_BSWAP | G_BITREVERSE => shuffle::reverse(s, inst),
        G_REDUCE => reduce::select(s, inst)?,
        G_ADD | G_FADD | G_SMAX | G_SMIN | G_UMAX | G_UMIN if reduce::in_pairs(s, inst).is_some() => {}
        opcode => match on_floats(opcode) {
            Some(opcode) => define(s, s.result(inst), opcode, &s.copied_inputs(inst)[..]),
            None => Neon::new(s, &A64).select(inst)?,
        },
    }
    Some(())
}

fn copy(s: &mut Selector, result: Reg, value: Reg) {
    s.emit(COPY, result, value);
}

/// Defines `result`. Each vector input that is not tied is read from wherever its bits already are.
fn put(s: &mut Selector, result: impl Into<Operand>, opcode: Opcode, shape: Shape, inputs: impl Operands) {
    let tied = usize::from(s.machine.describe(opcode).properties.contains(Properties::TIED));
    let mut inputs: SmallVec<[Operand; 6]> = inputs.with(|inputs| inputs.into());
    for input in &mut inputs[tied..] {
        *input = input.as_reg().map_or(*input, |reg| s.holder(reg).into());
    }
    s.emit_shaped(opcode, shape, result.into(), &inputs[..]);
}

/// [`put`], in the shape of `result`.
fn define(s: &mut Selector, result: Reg, opcode: Opcode, inputs: impl Operands) {
    put(s, result, opcode, shape_of(s, result), inputs);
}
