//! Advanced SIMD: which vector operations exist, and their selection.

mod arithmetic;
mod compare;
mod constants;
mod fields;
pub mod intrinsics;
mod lanes;
mod narrow;
mod reduce;
mod shapes;
mod shuffle;
pub mod table;

use extant_codegen::legalize::vector::VectorLegality;
use extant_codegen::select::{Selector, VectorMatch};
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Operand, Operands, Properties, Reg, Shape, Ty};
use smallvec::SmallVec;

pub use self::constants::materialize;
pub use self::lanes::extract_signed;
use self::table::*;
use crate::Aarch64;

impl VectorLegality for Aarch64 {
    fn has_lanes(&self, _: Ty) -> bool {
        true
    }

    fn has_vector(&self, opcode: Opcode, ty: Ty) -> bool {
        match opcode {
            G_SELECT | G_SHUFFLE | G_SPLAT_LANE | G_LOAD_FIELDS | G_STORE_FIELDS | G_FPEXT | G_FPTRUNC => true,
            G_SITOFP | G_UITOFP => ty.bits() >= 32,
            G_FCMP | G_FMUL | G_FMA | G_FCOPYSIGN => ty.bits() >= 32,
            _ if ty.is_float() => ty.bits() >= 32 && one_to_one(opcode).is_some(),
            G_SUB | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ICMP | G_BSWAP | G_BITREVERSE => true,
            G_ADD | G_ABS | G_SADDSAT | G_UADDSAT | G_SSUBSAT | G_USUBSAT => true,
            G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT => true,
            G_CTPOP => ty.bits() == 8,
            G_MUL | G_SMULL | G_UMULL => ty.bits() < 64,
            _ => ty.bits() < 64 && one_to_one(opcode).is_some(),
        }
    }

    fn is_legal_vector(&self, function: &Function, inst: Inst, ty: Ty) -> bool {
        match function[inst].opcode() {
            G_REDUCE => reduce::instruction(function, inst).is_some(),
            opcode => self.has_vector(opcode, ty),
        }
    }
}

/// The instruction that does `opcode` on the same operands, with nothing to fold in.
fn one_to_one(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        G_SMIN => VSMIN,
        G_SMAX => VSMAX,
        G_UMIN => VUMIN,
        G_UMAX => VUMAX,
        G_ABS => VABS,
        G_CTLZ => VCLZ,
        G_CTPOP => VCNT,
        G_SADDSAT => VSQADD,
        G_UADDSAT => VUQADD,
        G_SSUBSAT => VSQSUB,
        G_USUBSAT => VUQSUB,
        G_SABD => VSABD,
        G_UABD => VUABD,
        G_SAVG_FLOOR => VSHADD,
        G_UAVG_FLOOR => VUHADD,
        G_SAVG_CEIL => VSRHADD,
        G_UAVG_CEIL => VURHADD,
        G_SADD_NEIGHBOURS => VSADDLP,
        G_UADD_NEIGHBOURS => VUADDLP,
        G_FADD => VFADD,
        G_FSUB => VFSUB,
        G_FDIV => VFDIV,
        G_FNEG => VFNEG,
        G_FABS => VFABS,
        G_FSQRT => VFSQRT,
        G_FMINNUM => VFMINNM,
        G_FMAXNUM => VFMAXNM,
        G_FMINIMUM => VFMIN,
        G_FMAXIMUM => VFMAX,
        G_FFLOOR => VFRINTM,
        G_FCEIL => VFRINTP,
        G_FTRUNC => VFRINTZ,
        G_FROUND => VFRINTA,
        G_FROUNDEVEN => VFRINTN,
        G_FRINT => VFRINTX,
        G_FNEARBYINT => VFRINTI,
        G_FPTOSI | G_FPTOSI_SAT => VFCVTZS,
        G_FPTOUI | G_FPTOUI_SAT => VFCVTZU,
        G_SITOFP => VSCVTF,
        G_UITOFP => VUCVTF,
        _ => return None,
    })
}

/// Selects a legal instruction on vectors; none if it is not one.
pub fn select(s: &mut Selector, inst: Inst) -> Option<()> {
    match s[inst].opcode() {
        G_ADD => arithmetic::add(s, inst),
        G_SUB => arithmetic::subtract(s, inst),
        G_MUL | G_FMUL | G_SMULL | G_UMULL => arithmetic::multiply(s, inst),
        G_FMA => arithmetic::fused(s, inst),
        G_FADD | G_FSUB => arithmetic::float_sum(s, inst),
        G_SHL | G_LSHR | G_ASHR => arithmetic::shift(s, inst),
        G_ZEXT | G_SEXT | G_ANYEXT | G_FPEXT => arithmetic::extend(s, inst),
        G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT | G_FPTRUNC => narrow::select(s, inst)?,
        G_AND | G_OR | G_XOR => compare::logic(s, inst),
        G_ICMP | G_FCMP => compare::mask(s, inst),
        G_SELECT => compare::select(s, inst),
        G_FCOPYSIGN => compare::copy_sign(s, inst),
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
        opcode => {
            let inputs: SmallVec<[Reg; 2]> = s.input_regs(inst).collect();
            put(s, s.result(inst), one_to_one(opcode)?, shape_of(s, inputs[0]), &inputs[..]);
        }
    }
    Some(())
}

fn shape_of(function: &Function, reg: Reg) -> Shape {
    Shape::of(function.ty(reg))
}

/// The arrangement of `total_bits` in lanes of `bits`.
fn arrangement(total_bits: u32, bits: u32) -> Shape {
    Shape::new(total_bits / bits, bits)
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

/// [`define`], for a new register.
fn compute(s: &mut Selector, ty: Ty, opcode: Opcode, inputs: impl Operands) -> Reg {
    let result = s.add_reg(ty);
    define(s, result, opcode, inputs);
    result
}

/// The inputs of a widening instruction, and its shape: whole registers if it can take all their high halves.
fn halves<const N: usize>(s: &mut Selector, narrow: [Reg; N]) -> ([Reg; N], Shape) {
    let ty = s.ty(narrow[0]);
    let full = ty.with_lanes(2 * ty.lanes());
    let is_high = |reg| s.through(reg, G_HIGH_HALF).is_some();
    let whole_splat = |s: &Selector, reg| s.through(reg, G_LOW_HALF).filter(|&all| s.through(all, G_SPLAT).is_some());
    let is_either = |reg| s.constant(reg).is_some() || whole_splat(s, reg).is_some();
    if !narrow.into_iter().any(is_high) || !narrow.into_iter().all(|reg| is_high(reg) || is_either(reg)) {
        return (narrow, Shape::of(ty));
    }
    let whole = narrow.map(|reg| match s.constant(reg) {
        Some(value) => s.add_constant(full, value),
        None => s.through(reg, G_HIGH_HALF).or(whole_splat(s, reg)).unwrap_or(reg),
    });
    (whole, Shape::of(full))
}
