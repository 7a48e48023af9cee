//! Replaces the operations on legal vectors that the target lacks: by the same on each half, by other vector
//! operations, or else lane by lane.

use extant_mir::{Block, Builder, Function, Inst, Opcode, Operand, Reg, Ty, op};
use smallvec::SmallVec;

use super::halves::{by_halves, is_wide};
use super::lanes::{FULL, HALF, Lane, Lanes, VectorBuilder, carrier, filling, half_of, takes_two_words};
use super::{LiveLanes, VectorLegality, vector_type};
use crate::{Emitter, Operations, lower};

/// Legalizes every vector operation of `blocks`.
pub fn run(function: &mut Function, blocks: &[Block], target: &dyn VectorLegality, live_lanes: &LiveLanes) {
    for &block in blocks {
        let mut cursor = function.first(block);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let Some(ty) = vector_type(function, inst) else { continue };
            if is_always_legal(function[inst].opcode()) || target.is_legal_vector(function, inst, ty) {
                continue;
            }
            let previous = function.previous(inst);
            let value = lower_as_vector(&mut function.before(inst), inst, ty, target)
                .or_else(|| lower_like_scalar(function, inst, ty, target))
                .unwrap_or_else(|| by_lane(&mut function.before(inst), inst, live_lanes.get(&inst).copied()));
            function.rewrite(inst, op::COPY, &[value.into()]);
            // The replacement may need legalizing itself.
            cursor = previous.map_or(function.first(block), |previous| function.next(previous));
        }
    }
}

pub(super) fn is_always_legal(opcode: Opcode) -> bool {
    !opcode.is_generic()
        || matches!(opcode, op::G_LOAD | op::G_STORE | op::G_FREEZE | op::G_BITCAST | op::G_ASSERT_ZEXT)
        || matches!(opcode, op::G_ASSERT_SEXT | op::G_LOW_HALF | op::G_HIGH_HALF | op::G_CONCAT | op::G_SPLAT)
        || matches!(opcode, op::G_BUILD_VECTOR | op::G_INSERT_LANE | op::G_EXTRACT_LANE)
}

struct VectorOperations<'a>(&'a dyn VectorLegality);

impl Operations for VectorOperations<'_> {
    fn has(&self, opcode: Opcode, ty: Ty) -> bool {
        ty.is_vector() && self.0.has_vector(opcode, ty)
    }

    fn condition(&self, ty: Ty) -> Ty {
        if ty.is_vector() { ty.as_int() } else { Ty::I1 }
    }
}

/// Uses the lowerings that scalars have, unless they would end up lane by lane anyway.
fn lower_like_scalar(function: &mut Function, inst: Inst, ty: Ty, target: &dyn VectorLegality) -> Option<Reg> {
    let needs = match function[inst].opcode() {
        op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX => op::G_ICMP,
        op::G_SMULH => op::G_UMULH,
        op::G_UMULH => op::G_MUL,
        op::G_FNEG | op::G_FABS | op::G_FCOPYSIGN | op::G_SELECT => op::G_XOR,
        op::G_FMINNUM | op::G_FMAXNUM | op::G_FMINIMUM | op::G_FMAXIMUM => op::G_FCMP,
        op::G_SITOFP | op::G_UITOFP => return None,
        _ if ty.is_float() => return None,
        _ => op::G_XOR,
    };
    if !target.has_vector(needs, if needs == op::G_FCMP { ty } else { ty.as_int() }) {
        return None;
    }
    Some(lower::lower(&mut Emitter::new(function.before(inst), &VectorOperations(target)), inst)?[0])
}

/// The lowerings that only vectors have.
fn lower_as_vector(builder: &mut Builder, inst: Inst, ty: Ty, target: &dyn VectorLegality) -> Option<Reg> {
    let (opcode, a) = (builder[inst].opcode(), builder.input_regs(inst).next()?);
    let has_halves = |opcode| ty.bits() < HALF && target.has_vector(opcode, filling(HALF, ty));
    let bytes = filling(ty.total_bits(), Ty::I8);
    // Another lowering beats two halves only if it can stay in the wide registers.
    let is_halved = || {
        matches!(opcode, op::G_REDUCE | op::G_MASK_BITS | op::G_SHUFFLE)
            || target.has_vector(opcode, half_of(ty))
            || !target.has_vector(op::G_ADD, filling(target.register_bits(), Ty::I32))
    };
    Some(match opcode {
        _ if is_wide(builder, inst) && is_halved() => by_halves(builder, inst),
        op::G_SMULH if has_halves(op::G_SMULL) => high_product(builder, op::G_SMULL, a, builder.input(inst, 1)),
        op::G_UMULH if has_halves(op::G_UMULL) => high_product(builder, op::G_UMULL, a, builder.input(inst, 1)),
        op::G_MUL
            if takes_two_words(builder, ty) && target.has_vector(op::G_UADD_NEIGHBOURS, filling(FULL, Ty::I32)) =>
        {
            product_by_words(builder, a, builder.input(inst, 1))
        }
        op::G_CTPOP if target.has_vector(op::G_CTPOP, bytes) && target.has_vector(op::G_UADD_NEIGHBOURS, bytes) => {
            let in_bytes = builder.recast(Ty::I8, a);
            let counts = builder.unary(op::G_CTPOP, in_bytes);
            if ty.bits() == 64 && target.has_vector(op::G_ADD_DISTANCES, bytes) {
                let zero = builder.add_constant(bytes, 0);
                return Some(builder.value(op::G_ADD_DISTANCES, ty, (counts, zero)));
            }
            (4..=ty.bits().ilog2()).fold(counts, |counts, width_log2| {
                builder.value(op::G_UADD_NEIGHBOURS, filling(ty.total_bits(), Ty::int(1 << width_log2)), counts)
            })
        }
        op::G_SPLAT_LANE => {
            let (count, lane) = (builder.ty(builder.result(inst)).lanes(), builder.inputs(inst)[1].imm());
            let full = builder.padded(a);
            let splat =
                builder.shuffle(full, full, std::iter::repeat_n(Some(lane as u32), (FULL / ty.bits()) as usize));
            builder.slice(splat, 0, count)
        }
        op::G_SHUFFLE => shuffle_by_lane(builder, inst, ty),
        op::G_MASK_BITS => mask_bits(builder, a),
        op::G_REDUCE => reduce_by_halving(builder, inst, target),
        _ => return None,
    })
}

fn high_product(builder: &mut Builder, multiply: Opcode, a: Reg, b: Reg) -> Reg {
    let ty = builder.ty(a);
    let half = if ty.total_bits() == HALF { ty } else { half_of(ty) };
    let mut high_part = |start| {
        let (a, b) = (builder.slice(a, start, half.lanes()), builder.slice(b, start, half.lanes()));
        let product = builder.value(multiply, half.with_bits(2 * ty.bits()), (a, b));
        let shifted = builder.binary_with(op::G_LSHR, product, ty.bits().into());
        builder.value(op::G_TRUNC, half, shifted)
    };
    let low = high_part(0);
    if ty == half {
        return low;
    }
    let high = high_part(half.lanes());
    builder.concat(low, high)
}

/// The product of lanes of 64 bits: that of the low words, plus the two mixed products in the high word.
fn product_by_words(builder: &mut Builder, a: Reg, b: Reg) -> Reg {
    let (ty, [a_words, b_words]) = (builder.ty(a), [a, b].map(|factor| builder.recast(Ty::I32, factor)));
    let swapped = builder.shuffle(b_words, b_words, [1, 0, 3, 2].map(Some));
    let mixed = builder.binary(op::G_MUL, a_words, swapped);
    let sums = builder.value(op::G_UADD_NEIGHBOURS, ty, mixed);
    let high = builder.binary_with(op::G_SHL, sums, 32);
    let lows = [a, b].map(|factor| builder.value(op::G_TRUNC, ty.with_bits(32), factor));
    let low = builder.value(op::G_UMULL, ty, &lows[..]);
    builder.binary(op::G_ADD, high, low)
}

/// Each lane keeps its own bit, and the lanes are summed. Bytes have only eight bits, so they are paired up first.
fn mask_bits(builder: &mut Builder, mask: Reg) -> Reg {
    let ty = builder.ty(mask);
    let weights: Lanes = (0..ty.lanes()).map(|lane| Lane::Constant(ty.signed(1 << (lane % 8)))).collect();
    let weights = builder.build(ty, &weights);
    let mut bits = builder.binary(op::G_AND, mask, weights);
    if ty.lanes() == 16 {
        let high = builder.slice(bits, 8, 8);
        let high = builder.padded(high);
        let paired = builder.shuffle(bits, high, (0..16).map(|lane| Some(lane / 2 + lane % 2 * 16)));
        bits = builder.recast(Ty::I16, paired);
    } else if ty.bits() == HALF {
        bits = builder.value(op::G_TRUNC, ty.with_bits(32), bits);
    }
    let sum = builder.value(op::G_REDUCE, Ty::I32, (bits, op::G_ADD.row() as i64));
    builder.binary_with(op::G_AND, sum, (1 << ty.lanes()) - 1)
}

/// Combines the halves, and leaves the reduction of the result to a later visit.
fn reduce_by_halving(builder: &mut Builder, inst: Inst, target: &dyn VectorLegality) -> Reg {
    let (mut vector, row) = (builder.input(inst, 0), builder.inputs(inst)[1]);
    let (ty, opcode) = (builder.ty(vector), Opcode::new(0, row.imm() as usize));
    let mut count = ty.lanes();
    let is_extremum = matches!(opcode, op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX);
    if count > 2 && (target.has_vector(opcode, ty) || (is_extremum && count > 4)) {
        if ty.total_bits() == FULL {
            let (low, high) = (builder.slice(vector, 0, count / 2), builder.slice(vector, count / 2, count / 2));
            let half = builder.binary(opcode, low, high);
            return builder.value(op::G_REDUCE, carrier(ty), (half, row));
        }
        while count > 2 || (count == 2 && ty.bits() < 32) {
            count /= 2;
            let rotated =
                builder.shuffle(vector, vector, (0..ty.lanes()).map(|lane| Some((lane + count) % ty.lanes())));
            vector = builder.binary(opcode, vector, rotated);
        }
    }
    let first = builder.scalar(ty.element(), Lane::Of(vector, 0));
    let result = (1..count).fold(first, |result, lane| {
        let next = builder.scalar(ty.element(), Lane::Of(vector, lane));
        builder.binary(opcode, result, next)
    });
    builder.resize(op::G_ANYEXT, carrier(ty), result)
}

fn shuffle_by_lane(builder: &mut Builder, inst: Inst, ty: Ty) -> Reg {
    let pick = |index: usize| match u32::try_from(builder.inputs(inst)[index + 2].imm()) {
        Ok(pick) => {
            let lane = Lane::Of(builder.input(inst, (pick / ty.lanes()) as usize), pick % ty.lanes());
            let scalar = builder.scalar(ty.element(), lane);
            Lane::holding(builder, scalar)
        }
        Err(_) => Lane::Undefined,
    };
    let lanes: Lanes = (0..ty.lanes() as usize).map(pick).collect();
    builder.build(ty, &lanes)
}

fn by_lane(builder: &mut Builder, inst: Inst, live_lanes: Option<u32>) -> Reg {
    let (data, ty) = (builder[inst], builder.ty(builder.result(inst)));
    let is_compare = matches!(data.opcode(), op::G_ICMP | op::G_FCMP);
    let count = builder.inputs(inst).len();
    let mut lanes = Lanes::from_elem(Lane::Undefined, ty.lanes() as usize);
    for lane in 0..live_lanes.unwrap_or(ty.lanes()) {
        let operand = |index| match builder.inputs(inst)[index] {
            Operand::Reg(reg, _) if builder.ty(reg).is_vector() => {
                let is_condition = data.opcode() == op::G_SELECT && index == 0;
                let element = if is_condition { Ty::I1 } else { builder.ty(reg).element() };
                builder.scalar(element, Lane::Of(reg, lane)).into()
            }
            other => other,
        };
        let inputs: SmallVec<[Operand; 4]> = (0..count).map(operand).collect();
        let mut scalar = builder.add_reg(if is_compare { Ty::I1 } else { ty.element() });
        let step = builder.emit(data.opcode(), scalar, &inputs[..]);
        builder[step].flags = data.flags;
        if is_compare {
            scalar = builder.value(op::G_SEXT, carrier(ty), scalar);
        }
        lanes[lane as usize] = Lane::Scalar(scalar);
    }
    builder.build(ty, &lanes)
}
