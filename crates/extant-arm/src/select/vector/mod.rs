//! Advanced SIMD: which vector operations exist, and the selection that is particular to the 32-bit instruction set.
//!
//! A Q register is two D registers, so halves and concatenations are left to the register allocator.

mod constants;
mod dialect;
mod intrinsics;
mod lanes;
mod memory;
pub mod peepholes;
mod shuffle;

use extant_codegen::select::Selector;
use extant_legalize::vector::VectorLegality;
use extant_mir::op::*;
use extant_mir::{Builder, Function, Inst, Opcode, Operands, Reg, Shape, Ty, VectorMatch};
use extant_neon::{Neon, shape_of};

pub use self::lanes::{extend_lane, store_lane};
use crate::neon::table::*;
use crate::registers::group_class;
use crate::select::test;
use crate::table::VMOV_IF;
use crate::{Arm, Features};

impl VectorLegality for Arm {
    /// Lanes of `double` are only moved about; their arithmetic is scalar, on the halves of the register.
    fn has_lanes(&self, element: Ty) -> bool {
        self.has(Features::NEON) && element != Ty::F16
    }

    fn has_vector(&self, opcode: Opcode, ty: Ty) -> bool {
        match opcode {
            G_SELECT | G_SHUFFLE | G_SPLAT_LANE => true,
            G_LOAD_FIELDS | G_STORE_FIELDS => ty.bits() == 8 || (ty.bits() < 64 && !self.has(Features::STRICT_ALIGN)),
            G_SITOFP | G_UITOFP | G_FMUL | G_FCOPYSIGN => ty.bits() == 32,
            G_FMA => ty.bits() == 32 && self.has(Features::VFP4),
            _ if ty.is_float() => ty.bits() == 32 && extant_neon::one_to_one(opcode).is_some(),
            G_ADD | G_SUB | G_AND | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR | G_ICMP | G_BSWAP => true,
            G_SADDSAT | G_UADDSAT | G_SSUBSAT | G_USUBSAT => true,
            G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT => true,
            G_CTPOP => ty.bits() == 8,
            G_MUL | G_SMULL | G_UMULL => ty.bits() < 64,
            _ => ty.bits() < 64 && extant_neon::one_to_one(opcode).is_some(),
        }
    }

    fn widest_comparison(&self) -> u32 {
        32
    }

    fn is_legal_vector(&self, function: &Function, inst: Inst, ty: Ty) -> bool {
        match function[inst].opcode() {
            G_REDUCE => ty.total_bits() == 64 && pairwise(function, inst).is_some(),
            // It takes subnormals for zero, so no lowering may be built on it.
            G_FCMP => ty.bits() == 32,
            opcode => self.has_vector(opcode, ty),
        }
    }
}

impl Arm {
    /// Selects a legal instruction on vectors; none if it is not one.
    pub(crate) fn select_vector(&self, s: &mut Selector, inst: Inst) -> Option<()> {
        match s[inst].opcode() {
            G_LOAD => self.load_vector(s, inst),
            G_STORE => self.store_vector(s, inst),
            G_LOAD_FIELDS | G_STORE_FIELDS => memory::fields(s, inst),
            G_BITCAST => define(s, s.result(inst), COPY, s.input(inst, 0)),
            G_SELECT if !s.ty(s.input(inst, 0)).is_vector() => self.choose_whole(s, inst),
            G_FMA => fused(s, inst),
            G_SPLAT | G_SPLAT_LANE => self.splat(s, inst),
            G_BUILD_VECTOR => self.build(s, inst),
            G_INSERT_LANE => self.insert(s, inst),
            G_EXTRACT_LANE => lanes::extract(s, inst),
            G_SHUFFLE => self.shuffle(s, inst),
            opcode @ (G_LOW_HALF | G_HIGH_HALF) => {
                define(s, s.result(inst), EXTRACT_PART, (s.input(inst, 0), i64::from(opcode == G_HIGH_HALF)))
            }
            G_CONCAT => define(s, s.result(inst), GROUP, s.pair(inst)),
            G_BSWAP => shuffle::swap_bytes(s, inst),
            G_REDUCE => reduce(s, inst)?,
            _ => Neon::new(s, self).select(inst)?,
        }
        Some(())
    }

    /// A select by one condition. If that is tested less often than the select runs, a mask can stay outside the loop.
    fn choose_whole(&self, s: &mut Selector, inst: Inst) {
        let ([condition, a, b], result) = ([0, 1, 2].map(|index| s.input(inst, index)), s.result(inst));
        let ty = s.ty(result);
        if s.producer(condition).is_some_and(|producer| !s.is_not_hotter(producer)) {
            let words = filling(ty, Ty::I32);
            let splat = compute(s, words, VDUP, condition);
            let mask = compute(s, words, VCMTST, (splat, splat));
            let (kept, other, opcode) = if s.sole(a).is_some() { (a, b, VBIF) } else { (b, a, VBIT) };
            return define(s, result, opcode, (kept, other, mask));
        }
        let cond = test(s, condition);
        let (opcode, shape) = if ty.total_bits() == 128 { (VMOV_Q_IF, Shape::NONE) } else { (VMOV_IF, Shape::S64) };
        s.emit_shaped(opcode, shape, result, (b, a, cond));
    }
}

fn fused(s: &mut Selector, inst: Inst) {
    let (result, sum) = (s.result(inst), s.input(inst, 2));
    match s.both_ways(inst).into_iter().find_map(|(a, b)| Some((s.through(a, G_FNEG)?, b))) {
        Some((a, b)) => define(s, result, VFMS, (sum, a, b)),
        None => define(s, result, VFMA, (sum, s.input(inst, 0), s.input(inst, 1))),
    }
}

/// The instruction that combines neighbours as the reduction `inst` does.
fn pairwise(function: &Function, inst: Inst) -> Option<Opcode> {
    Some(match Opcode::new(0, function.inputs(inst)[1].imm() as usize) {
        G_ADD => VADDP,
        G_SMAX => VSMAXP,
        G_SMIN => VSMINP,
        G_UMAX => VUMAXP,
        G_UMIN => VUMINP,
        _ => return None,
    })
}

fn reduce(s: &mut Selector, inst: Inst) -> Option<()> {
    let (vector, opcode) = (s.input(inst, 0), pairwise(s, inst)?);
    let ty = s.ty(vector);
    let reduced = (0..ty.lanes().ilog2()).fold(vector, |vector, _| compute(s, ty, opcode, (vector, vector)));
    lanes::move_out(s, s.result(inst), reduced, 0);
    Some(())
}

/// The vector as big as `model` with lanes of `element`.
fn filling(model: Ty, element: Ty) -> Ty {
    element.with_lanes(model.total_bits() / element.bits())
}

/// Defines `result` by an instruction of its shape, or by one that all targets share.
fn define(s: &mut Selector, result: Reg, opcode: Opcode, inputs: impl Operands) {
    let shape = if opcode.table() == 0 { Shape::NONE } else { shape_of(s, result) };
    s.emit_shaped(opcode, shape, result, inputs);
}

/// [`define`], for a new register.
fn compute(s: &mut Selector, ty: Ty, opcode: Opcode, inputs: impl Operands) -> Reg {
    let result = s.add_reg(ty);
    define(s, result, opcode, inputs);
    result
}

/// The low (0) or the high (1) half of the Q register `whole`.
fn half(s: &mut Selector, whole: Reg, index: u32) -> Reg {
    match (s.leaf(whole), s.both(whole, G_CONCAT)) {
        (Some(leaf), _) => {
            let ty = s.ty(whole);
            let ty = if ty.bits() == 64 { Ty::F64 } else { ty.with_lanes(ty.lanes() / 2) };
            s.add_leaf(ty, leaf)
        }
        (_, Some(halves)) => halves[index as usize],
        _ => s.value(EXTRACT_PART, Ty::F64, (whole, i64::from(index))),
    }
}

/// A new register for `count` consecutive vectors of `ty`. Only its class says how many.
fn add_group(builder: &mut Builder, ty: Ty, count: usize) -> Reg {
    let group = builder.add_reg(ty);
    builder.set_class(group, group_class(ty, count));
    group
}

/// `vectors` in consecutive registers.
fn group(builder: &mut Builder, vectors: &[Reg]) -> Reg {
    if let [single] = *vectors {
        return single;
    }
    let group = add_group(builder, builder.ty(vectors[0]), vectors.len());
    builder.emit(GROUP, group, vectors);
    group
}
