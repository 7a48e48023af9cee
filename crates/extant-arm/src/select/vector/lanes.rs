//! Moving scalars into and out of lanes. A float lane is a register of its own, which the allocator finds.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Inst, Leaf, Reg, RegClass, Shape, Ty, VectorMatch, pack};
use extant_neon::{Dialect, movable_load, shape_of};
use smallvec::SmallVec;

use super::memory::transfer;
use super::{compute, define, half};
use crate::Arm;
use crate::neon::table::*;
use crate::registers::{DPR_SINGLES, QPR_SINGLES};
use crate::table::{VMOV_FROM_D, VMOV_TO_D};

/// The register that already holds the lane of `vector` at `index`, and its place there among lanes of `bits`.
pub fn lane_of(s: &Selector, vector: Reg, index: i64, bits: u32) -> (Reg, i64) {
    let holder = s.holder(vector);
    // A lane beyond the holder is padding, for which any other will do.
    (holder, index % i64::from(s.ty(holder).total_bits() / bits))
}

/// `vector`, in the one of a D class and a Q class that suits it. An S register lies within both.
pub fn confined(s: &mut Selector, vector: Reg, [double, quad]: [RegClass; 2]) -> Reg {
    let ty = s.ty(vector);
    if ty == Ty::F32 {
        return vector;
    }
    let copy = s.value(COPY, ty, vector);
    s.set_class(copy, if ty.total_bits() == 128 { quad } else { double });
    copy
}

fn index_of(s: &Selector, index: Reg) -> i64 {
    s.constant(index).expect("a legal lane index is constant")
}

/// Defines `result` as the lane of `source` at `index`, everywhere.
pub fn repeat_lane(s: &mut Selector, result: Reg, shape: Shape, source: Reg, index: i64) {
    if shape.bits() == 64 {
        let lane = half(s, source, index as u32);
        return define(s, result, GROUP, (lane, lane));
    }
    let lane = lane_of(s, source, index, shape.bits());
    s.emit_shaped(VDUP_LANE, shape, result, lane);
}

/// Defines `result` as `vector`, with its word at `index` replaced by an S register or by the word of another vector.
pub fn replace_single(s: &mut Selector, result: Reg, vector: Reg, index: i64, (source, lane): (Reg, i64)) {
    let classes = [DPR_SINGLES, QPR_SINGLES];
    let (source, ty) = (confined(s, source, classes), s.ty(result));
    let replaced = s.value_shaped(VINS_SINGLE, Shape::S32, ty, (vector, index, source, lane));
    s.set_class(replaced, classes[usize::from(ty.total_bits() == 128)]);
    define(s, result, COPY, replaced);
}

impl Arm {
    /// A load of `scalar` that can go straight into a lane of `ty`.
    fn lane_load(&self, s: &Selector, ty: Ty, scalar: Reg, user: Inst) -> Option<Inst> {
        movable_load(s, ty, scalar, user).filter(|&load| ty.bits() < 64 && self.is_aligned_enough(s[load].access))
    }

    pub(super) fn splat(&self, s: &mut Selector, inst: Inst) {
        let (result, source) = (s.result(inst), s.input(inst, 0));
        if s[inst].opcode() == G_SPLAT_LANE {
            repeat_lane(s, result, shape_of(s, result), source, s.inputs(inst)[1].imm());
        } else {
            self.duplicate(s, inst, result, source);
        }
    }

    fn duplicate(&self, s: &mut Selector, user: Inst, result: Reg, scalar: Reg) {
        let ty = s.ty(result);
        let extracted = s.both(scalar, G_EXTRACT_LANE).filter(|&[vector, _]| s.ty(vector).bits() == ty.bits());
        if let Some(value) = s.constant(scalar) {
            self.constant_vector(s, result, pack(ty, std::iter::repeat(value)));
        } else if let Some(load) = self.lane_load(s, ty, scalar, user) {
            let (address, access) = (s.input(load, 0), s[load].access);
            transfer(s, VLD1R, Shape::of(ty), result, (), address, access);
        } else if let Some([vector, index]) = extracted {
            repeat_lane(s, result, Shape::of(ty), vector, index_of(s, index));
        } else {
            match ty.element() {
                Ty::F64 => define(s, result, GROUP, (scalar, scalar)),
                Ty::F32 => define(s, result, VDUP_LANE, (scalar, 0)),
                _ => define(s, result, VDUP, s.low_bits_of(scalar, ty.bits())),
            }
        }
    }

    pub(super) fn constant_vector(&self, s: &mut Selector, result: Reg, bits: u128) {
        Dialect::constant(self, s, result, bits);
    }

    pub(super) fn insert(&self, s: &mut Selector, inst: Inst) {
        let (vector, scalar) = s.pair(inst);
        self.replace_lane(s, inst, s.result(inst), vector, (index_of(s, s.input(inst, 2)), scalar));
    }

    fn replace_lane(&self, s: &mut Selector, user: Inst, result: Reg, vector: Reg, (index, scalar): (i64, Reg)) {
        let ty = s.ty(result);
        let shape = Shape::of(ty.element());
        if let Some(load) = self.lane_load(s, ty, scalar, user) {
            let (address, access) = (s.input(load, 0), s[load].access);
            transfer(s, VLD1_LANE, shape, result, (vector, index), address, access);
        } else if ty.element() == Ty::F64 {
            let kept = half(s, vector, 1 - index as u32);
            define(s, result, GROUP, if index == 0 { (scalar, kept) } else { (kept, scalar) });
        } else if ty.is_float() {
            replace_single(s, result, vector, index, (scalar, 0));
        } else {
            let scalar = s.low_bits_of(scalar, ty.bits());
            s.emit_shaped(VINS, shape, result, (vector, index, scalar));
        }
    }

    pub(super) fn build(&self, s: &mut Selector, inst: Inst) {
        let (result, scalars) = (s.result(inst), s.input_regs(inst).collect::<SmallVec<[Reg; 16]>>());
        let ty = s.ty(result);
        let is_from_memory =
            !ty.is_float() && scalars.iter().any(|&scalar| self.lane_load(s, ty, scalar, inst).is_some());
        match s.constant_bits(result) {
            Some(bits) => self.constant_vector(s, result, bits),
            None if ty.bits() == 64 => define(s, result, GROUP, &scalars[..]),
            None if ty.bits() == 32 && !is_from_memory => build_by_pairs(s, result, &scalars),
            None => self.build_by_lanes(s, inst, &scalars),
        }
    }

    /// Starts from all the constants, or from the commonest scalar if that gives more lanes, and inserts the rest.
    fn build_by_lanes(&self, s: &mut Selector, inst: Inst, scalars: &[Reg]) {
        let (result, ty) = (s.result(inst), s.ty(s.result(inst)));
        let mut missing: SmallVec<[(i64, Reg); 16]> =
            (0..).zip(scalars.iter().copied()).filter(|&(_, scalar)| s.leaf(scalar) != Some(Leaf::Undefined)).collect();
        let constants: SmallVec<[i64; 16]> = scalars.iter().filter_map(|&scalar| s.constant(scalar)).collect();
        let count = |scalar: &Reg| scalars.iter().filter(|&other| other == scalar).count();
        let commonest =
            missing.iter().rev().map(|lane| lane.1).filter(|&scalar| s.constant(scalar).is_none()).max_by_key(count);
        let mut vector = s.add_reg(ty);
        if let Some(scalar) = commonest.filter(|scalar| count(scalar) >= constants.len()) {
            self.duplicate(s, inst, vector, scalar);
            missing.retain(|lane| lane.1 != scalar);
        } else {
            let filler = constants.first().copied().unwrap_or(0);
            let bits = pack(ty, scalars.iter().map(|&scalar| s.constant(scalar).unwrap_or(filler)));
            self.constant_vector(s, vector, bits);
            missing.retain(|lane| s.constant(lane.1).is_none());
        }
        for lane in missing {
            let next = s.add_reg(ty);
            self.replace_lane(s, inst, next, vector, lane);
            vector = next;
        }
        define(s, result, COPY, vector);
    }
}

/// Two words make a D register at once.
fn build_by_pairs(s: &mut Selector, result: Reg, scalars: &[Reg]) {
    let opcode = if s.ty(result).is_float() { GROUP } else { VMOV_TO_D };
    let join = |pair: &[Reg]| match pair.iter().all(|&scalar| s.leaf(scalar) == Some(Leaf::Undefined)) {
        true => s.add_leaf(Ty::F64, Leaf::Undefined),
        false => s.value(opcode, Ty::F64, pair),
    };
    let halves: SmallVec<[Reg; 2]> = scalars.chunks(2).map(join).collect();
    define(s, result, if halves.len() == 1 { COPY } else { GROUP }, &halves[..]);
}

pub fn extract(s: &mut Selector, inst: Inst) {
    let (result, (vector, index)) = (s.result(inst), s.pair(inst));
    let (ty, index) = (s.ty(result), index_of(s, index));
    if !ty.is_float() && s.ty(vector).bits() == 32 && s.use_count(vector) > 1 {
        // The neighbour comes out for nothing. If it is wanted too, it gets the same instruction, which is shared later.
        let pair = if s.ty(vector).lanes() == 2 { vector } else { half(s, vector, index as u32 / 2) };
        let other = s.add_reg(ty);
        s.emit(VMOV_FROM_D, if index % 2 == 0 { (result, other) } else { (other, result) }, pair);
        return;
    } else if !ty.is_float() {
        return move_out(s, result, vector, index);
    }
    let (mut holder, mut index) = lane_of(s, vector, index, ty.bits());
    if s.ty(holder).total_bits() == 4 * ty.bits() {
        (holder, index) = (compute(s, Ty::F64, EXTRACT_PART, (holder, index / 2)), index % 2);
    }
    if s.ty(holder).total_bits() == ty.bits() {
        define(s, result, COPY, holder);
    } else {
        define(s, result, EXTRACT_PART, (holder, index));
    }
}

/// Defines the general register `result` as a lane, extended with zeros.
pub fn move_out(s: &mut Selector, result: Reg, vector: Reg, index: i64) {
    let bits = s.ty(vector).bits();
    let lane = lane_of(s, vector, index, bits);
    s.emit_shaped(if bits == 32 { VMOV_WORD } else { VUMOV }, Shape::new(1, bits), result, lane);
}

/// Selects the scalar `inst`, if it extends a lane that comes out of a vector for it alone.
pub fn extend_lane(s: &mut Selector, inst: Inst) -> Option<()> {
    let (vector, index) = s.pair(s.foldable(s.input(inst, 0), G_EXTRACT_LANE)?);
    let (result, bits) = (s.result(inst), s.ty(vector).bits());
    let opcode = match s[inst].opcode() {
        G_SEXT_INREG if s.inputs(inst)[1].imm() == bits.into() => VSMOV,
        G_AND if bits < 32 && s.constant(s.input(inst, 1)) == Some((1 << bits) - 1) => VUMOV,
        _ => return None,
    };
    let lane = lane_of(s, vector, index_of(s, index), bits);
    s.emit_shaped(opcode, Shape::new(1, bits), result, lane);
    Some(())
}

/// Selects the scalar store `inst`, if it stores a lane that comes out of a vector for it alone.
pub fn store_lane(arm: &Arm, s: &mut Selector, inst: Inst) -> Option<()> {
    let ((value, address), access) = (s.pair(inst), s[inst].access);
    let (vector, index) = s.pair(s.foldable(value, G_EXTRACT_LANE)?);
    let ty = s.ty(vector);
    if ty.is_float() || access.bytes * 8 != ty.bits() || !access.is_simple() || !arm.is_aligned_enough(access) {
        return None;
    }
    let lane = lane_of(s, vector, index_of(s, index), ty.bits());
    transfer(s, VST1_LANE, Shape::of(ty.element()), (), lane, address, access);
    Some(())
}
