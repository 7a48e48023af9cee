//! Moving scalars into and out of lanes, and records into and out of fields.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Builder, Inst, Leaf, Reg, Shape, Ty, VectorMatch, pack};
use extant_neon::{lane_load, movable_load};
use smallvec::SmallVec;

use super::{constants, copy, define, put, reduce, shape_of};
use crate::neon::table::*;
use crate::registers::{FPR64, FPR128, ZR, group_class};
use crate::select::memory;
use crate::table::{FMOV_TO_FLOAT, FSTR};

/// The vector register and the lane that hold `scalar`, which is to go into a lane of `ty`.
fn in_vector_register(s: &Selector, ty: Ty, scalar: Reg) -> Option<(Reg, i64)> {
    let extracted = s.both(scalar, G_EXTRACT_LANE).filter(|&[vector, _]| s.ty(vector).bits() >= ty.bits());
    match extracted {
        Some([vector, index]) => Some((vector, s.constant(index)? * i64::from(s.ty(vector).bits() / ty.bits()))),
        None => s.ty(scalar).is_float().then_some((scalar, 0)),
    }
}

pub fn splat(s: &mut Selector, inst: Inst) {
    let (result, source) = (s.result(inst), s.input(inst, 0));
    let ty = s.ty(result);
    if s[inst].opcode() == G_SPLAT_LANE {
        define(s, result, VDUP_LANE, (source, s.inputs(inst)[1]));
    } else if let Some(load) = movable_load(s, ty, source, inst) {
        let address = s.input(load, 0);
        let splat = s.emit_shaped(VLD1R, Shape::of(ty), result, address);
        s[splat].access = s[load].access;
    } else {
        duplicate(s, result, source);
    }
}

fn duplicate(s: &mut Selector, result: Reg, scalar: Reg) {
    let ty = s.ty(result);
    match (s.constant(scalar), in_vector_register(s, ty, scalar)) {
        (Some(value), _) => constants::materialize(s, result, value),
        (_, Some(lane)) => define(s, result, VDUP_LANE, lane),
        _ => define(s, result, VDUP, s.low_bits_of(scalar, ty.bits())),
    }
}

pub fn insert(s: &mut Selector, inst: Inst) {
    let (vector, scalar) = s.pair(inst);
    let index = s.constant(s.input(inst, 2)).expect("a legal lane index is constant");
    replace_lane(s, inst, s.result(inst), vector, index, scalar);
}

fn replace_lane(s: &mut Selector, user: Inst, result: Reg, vector: Reg, index: i64, scalar: Reg) {
    let ty = s.ty(result);
    let shape = Shape::of(ty.element());
    if s.constant(scalar) == Some(0) {
        put(s, result, VINS, shape, (vector, index, ZR));
    } else if let Some(load) = movable_load(s, ty, scalar, user) {
        let address = s.input(load, 0);
        let insert = s.emit_shaped(VLD1_LANE, shape, result, (vector, index, address));
        s[insert].access = s[load].access;
    } else if let Some((source, lane)) = in_vector_register(s, ty, scalar) {
        put(s, result, VINS_LANE, shape, (vector, index, source, lane));
    } else {
        put(s, result, VINS, shape, (vector, index, s.low_bits_of(scalar, ty.bits())));
    }
}

/// Starts from whatever one instruction gives the most lanes, and inserts the rest.
pub fn build(s: &mut Selector, inst: Inst) {
    let result = s.result(inst);
    if let Some(bits) = s.constant_bits(result) {
        return constants::define(s, result, bits);
    }
    let ty = s.ty(result);
    let mut missing: SmallVec<[(i64, Reg); 16]> =
        (0..).zip(s.input_regs(inst)).filter(|&(_, scalar)| s.leaf(scalar) != Some(Leaf::Undefined)).collect();
    let mut vector = s.add_reg(ty);
    start_build(s, vector, &mut missing);
    for (index, scalar) in missing {
        let next = s.add_reg(ty);
        replace_lane(s, inst, next, vector, index, scalar);
        vector = next;
    }
    if let Some(last) = s.producer(vector) {
        s.set_result(last, 0, result);
        // This restores the tie that the opcode implies.
        let opcode = s[last].opcode();
        s.set_opcode(last, opcode);
    }
}

/// Defines `vector` with some of the `missing` lanes, and removes those.
fn start_build(s: &mut Selector, vector: Reg, missing: &mut SmallVec<[(i64, Reg); 16]>) {
    let ty = s.ty(vector);
    let count = |scalar: Reg| missing.iter().filter(|lane| lane.1 == scalar).count();
    let Some(&(_, commonest)) = missing.iter().rev().max_by_key(|lane| count(lane.1)) else {
        s.emit(UNDEFINED, vector, ());
        return;
    };
    let constants = missing.iter().filter_map(|lane| s.constant(lane.1));
    let (first_index, first) = missing[0];
    let is_zero_filling = first_index == 0
        && s.leaf(first).is_none()
        && constants.clone().all(|value| value == 0)
        && (lane_load(s, ty, first).is_some() || (!ty.is_float() && ty.bits() >= 32));
    if count(commonest) > 1 && s.constant(commonest).is_none() {
        duplicate(s, vector, commonest);
        missing.retain(|lane| lane.1 != commonest);
    } else if constants.clone().count() > 0 && !(is_zero_filling && lane_load(s, ty, first).is_none()) {
        let lane = |index| missing.iter().find(|lane| lane.0 == index).and_then(|lane| s.constant(lane.1));
        let filler = constants.clone().next().unwrap_or(0);
        let bits = pack(ty, (0..).map(|index| lane(index).unwrap_or(filler)));
        constants::define(s, vector, bits);
        missing.retain(|lane| s.constant(lane.1).is_none());
    } else if first_index == 0 {
        first_lane(s, vector, first, constants.clone().count() > 0);
        missing.retain(|lane| lane.0 != 0 && s.constant(lane.1).is_none());
    } else {
        duplicate(s, vector, first);
        missing.remove(0);
    }
}

/// Puts `scalar` in lane 0. With `zero_rest`, it is an integer of at least 32 bits, and the other lanes become zero.
fn first_lane(s: &mut Selector, vector: Reg, scalar: Reg, zero_rest: bool) {
    let ty = s.ty(vector);
    let low = match in_vector_register(s, ty, scalar).filter(|_| !zero_rest) {
        Some((source, 0)) => s.holder(source),
        Some(lane) => return define(s, vector, VDUP_LANE, lane),
        None => match lane_load(s, ty, scalar) {
            Some(load) => {
                // The load is still to be selected, and can as well go to a vector register.
                let loaded = s.add_reg(Ty::I8.with_lanes(8));
                s.set_opcode(load, G_LOAD);
                s.set_result(load, 0, loaded);
                loaded
            }
            None => return put(s, vector, FMOV_TO_FLOAT, Shape::new(1, ty.bits().max(32)), scalar),
        },
    };
    move_low_bits(s, vector, low);
}

/// Copies between vector or float registers of any size.
pub fn move_low_bits(s: &mut Selector, result: Reg, value: Reg) {
    match [result, value].map(|reg| s.ty(reg).total_bits() == 128) {
        [true, false] => _ = s.emit(GROUP, result, value),
        [false, true] => _ = s.emit(EXTRACT_PART, result, (value, 0)),
        _ => copy(s, result, value),
    }
}

pub fn extract(s: &mut Selector, inst: Inst) {
    let (result, (vector, index)) = (s.result(inst), s.pair(inst));
    let index = s.constant(index).expect("a legal lane index is constant");
    let shape = Shape::of(s.ty(vector).element());
    match s.ty(result).is_float() {
        true if index == 0 => move_low_bits(s, result, s.holder(vector)),
        true => put(s, result, VDUP_SCALAR, shape, (vector, index)),
        false => put(s, result, VUMOV, shape, (vector, index)),
    }
}

/// Selects the scalar sign extension `inst`, if it extends a lane that comes out of a vector for it alone.
pub fn extract_signed(s: &mut Selector, inst: Inst) -> Option<()> {
    let (result, source) = (s.result(inst), s.input(inst, 0));
    let bits = match s[inst].opcode() {
        G_SEXT => s.ty(source).bits(),
        G_SEXT_INREG => s.inputs(inst)[1].imm() as u32,
        _ => return None,
    };
    let lane = s.through(source, G_ANYEXT).filter(|_| s.use_count(source) == 1).unwrap_or(source);
    let (vector, index) = s.pair(s.foldable(lane, G_EXTRACT_LANE)?);
    let index = s.constant(index).filter(|_| s.ty(vector).bits() == bits && bits < s.ty(result).bits())?;
    put(s, result, if s.ty(result) == Ty::I64 { VSMOV_X } else { VSMOV_W }, Shape::new(1, bits), (vector, index));
    Some(())
}

/// Selects the store `inst`, if its value comes out of a vector register for it alone.
pub fn store_lane(s: &mut Selector, inst: Inst) -> Option<()> {
    let ((value, pointer), access) = (s.pair(inst), s[inst].access);
    let producer = s.sole(value).filter(|_| access.is_simple())?;
    let is_wide_enough = |s: &Selector| s.ty(s.input(producer, 0)).bits() >= access.bytes * 8;
    let (vector, lane) = match s[producer].opcode() {
        G_EXTRACT_LANE if is_wide_enough(s) => (s.input(producer, 0), s.constant(s.input(producer, 1))?),
        G_REDUCE if is_wide_enough(s) && s.ty(value).is_scalar_int() => {
            let reduced = s.add_reg(Ty::F64);
            reduce::into_first_lane(s, producer, reduced)?;
            (reduced, 0)
        }
        _ => return None,
    };
    let (holder, size) = (s.holder(vector), Shape::new(1, access.bytes * 8));
    let store = if lane == 0 {
        let [base, offset, extend] = memory::address(s, pointer, access.bytes);
        s.emit_shaped(FSTR, size, (), (holder, base, offset, extend))
    } else if s.leaf(pointer).is_none()
        && s.address_terms(pointer).is_none()
        && s.with_constant(pointer, G_ADD).is_none()
    {
        let index = lane * i64::from(s.ty(vector).bits() / size.bits());
        s.emit_shaped(VST1_LANE, size, (), (holder, index, pointer))
    } else {
        return None;
    };
    s[store].access = access;
    Some(())
}

/// A new register for `count` consecutive vectors of `ty`. Only its class says how many.
pub fn add_group(builder: &mut Builder, ty: Ty, count: usize) -> Reg {
    let group = builder.add_reg(ty);
    builder.set_class(group, group_class(if ty.total_bits() == 128 { FPR128 } else { FPR64 }, count as u8));
    group
}

/// `vectors` in consecutive registers.
pub fn group(builder: &mut Builder, vectors: &[Reg]) -> Reg {
    if let [single] = *vectors {
        return single;
    }
    let group = add_group(builder, builder.ty(vectors[0]), vectors.len());
    builder.emit(GROUP, group, vectors);
    group
}

/// Defines `vectors` as the members of `group`.
pub fn ungroup(builder: &mut Builder, vectors: &[Reg], group: Reg) {
    builder.emit(EXTRACT_PART, vectors, (group, 0));
}

pub fn fields(s: &mut Selector, inst: Inst) {
    let mut fields: SmallVec<[Reg; 5]> = s.result_regs(inst).chain(s.input_regs(inst)).collect();
    let address = fields.pop().expect("the address comes last");
    let (ty, shape) = (s.ty(fields[0]), shape_of(s, fields[0]));
    let access = if s[inst].opcode() == G_LOAD_FIELDS {
        let group = add_group(s, ty, fields.len());
        let load = s.emit_shaped([VLD2, VLD3, VLD4][fields.len() - 2], shape, group, address);
        ungroup(s, &fields, group);
        load
    } else {
        let group = group(s, &fields);
        s.emit_shaped([VST2, VST3, VST4][fields.len() - 2], shape, (), (group, address))
    };
    s[access].access = s[inst].access;
}
