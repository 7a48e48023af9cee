//! Moving scalars into and out of lanes.

use extant_mir::{Inst, Leaf, Reg, Shape, Ty, VectorMatch, op};
use smallvec::SmallVec;

use super::Sse;
use crate::Features;
use crate::registers::is_wide_type;
use crate::table::*;

impl Sse<'_, '_> {
    /// A register with `scalar` in its first lane of `bits`.
    fn in_first_lane(&mut self, bits: u32, scalar: Reg) -> Reg {
        if self.ty(scalar).is_float() {
            return scalar;
        }
        // A load into the register itself is quicker than a move from a general one.
        if let Some(loaded) = self.reloaded(scalar, bits) {
            return loaded;
        }
        self.at_width(false, |v| v.compute(MOVD_IN, Shape::new(1, bits.max(32)), scalar))
    }

    /// A general register with the bits of `scalar`, which is a narrow integer or a `half`.
    fn in_general(&mut self, scalar: Reg) -> Reg {
        if self.ty(scalar).is_float() { self.value_shaped(MOVD_OUT, Shape::S32, Ty::I32, scalar) } else { scalar }
    }

    /// Turns the load of `scalar`, if nothing else needs it, into that of a float, and gives that.
    fn reloaded(&mut self, scalar: Reg, bits: u32) -> Option<Reg> {
        let is_fit = |&load: &Inst| bits >= 32 && self[load].access.is_simple() && self[load].access.bytes * 8 == bits;
        let load = self.produced_by(scalar, op::G_LOAD).filter(|_| self.use_count(scalar) == 1).filter(is_fit)?;
        let float = self.add_reg(Ty::float(bits));
        self.set_result(load, 0, float);
        Some(float)
    }

    pub(super) fn splat(&mut self, inst: Inst) -> Reg {
        let (ty, source) = (self.ty(self.result(inst)), self.input(inst, 0));
        let from_memory = (in_memory(sized(VPBROADCAST, self.is_wide)), super::lanes_of(ty.bits()));
        if self.has(Features::AVX2)
            && ty.bits() < 32
            && self[inst].opcode() == op::G_SPLAT
            && let Some(loaded) = self.load_part(from_memory, source, 0, ty.element().bytes())
        {
            return loaded;
        }
        let (vector, lane) = match self.inputs(inst).get(1) {
            Some(lane) => self.half_with(source, ty.bits(), lane.imm() as u32),
            None => (self.in_first_lane(ty.bits(), source), 0),
        };
        if self.has(Features::AVX2) && lane == 0 {
            return self.at_width(is_wide_type(ty), |v| v.broadcast(ty, vector));
        }
        let half = self.at_width(false, |v| v.repeat_lane(ty, vector, lane));
        if is_wide_type(ty) { self.join(half, half) } else { half }
    }

    /// The first lane of `vector` in every lane of a `ty`. It needs AVX2.
    pub(super) fn broadcast(&mut self, ty: Ty, vector: Reg) -> Reg {
        match ty.element() {
            Ty::F32 => self.whole(VBROADCASTSS, vector),
            Ty::F64 => self.whole(if self.is_wide { VBROADCASTSD } else { MOVDDUP }, vector),
            _ => self.by_lane(VPBROADCAST, ty.bits(), vector),
        }
    }

    pub(super) fn build(&mut self, inst: Inst) -> Reg {
        let (result, scalars): (_, SmallVec<[Reg; 16]>) = (self.result(inst), self.input_regs(inst).collect());
        let ty = self.ty(result);
        if let Some(lanes) = self.constant_lanes(result) {
            return self.constant_of(ty.bits(), lanes);
        }
        if !self.is_wide {
            return self.build_of(ty, &scalars);
        }
        let (low, high) = scalars.split_at(scalars.len() / 2);
        let build_half = |v: &mut Self, scalars: &[Reg]| v.at_width(false, |v| v.build_of(ty, scalars));
        let first = build_half(self, low);
        if high.iter().all(|&scalar| self.leaf(scalar) == Some(Leaf::Undefined)) {
            return first;
        }
        let second = if high == low { first } else { build_half(self, high) };
        self.join(first, second)
    }

    /// An XMM register that starts with `scalars`, in lanes like those of `ty`.
    fn build_of(&mut self, ty: Ty, scalars: &[Reg]) -> Reg {
        let constants: SmallVec<[i64; 16]> = scalars.iter().map(|&scalar| self.constant(scalar).unwrap_or(0)).collect();
        let are_zeros = constants.iter().all(|&constant| constant == 0);
        let variables = || {
            (0..)
                .zip(scalars)
                .filter(|&(_, &scalar)| !matches!(self.leaf(scalar), Some(Leaf::Constant(_) | Leaf::Undefined)))
                .map(|(index, &scalar)| (index, scalar))
        };
        let variables: SmallVec<[(u32, Reg); 16]> = variables().collect();
        let are_all_free = scalars.iter().all(|&scalar| self.constant(scalar).is_none());
        match (ty.bits(), &variables[..]) {
            (_, []) => self.constant_of(ty.bits(), constants),
            (_, &[(0, only)]) if are_all_free || (are_zeros && ty.bits() >= 32 && !ty.is_float()) => {
                self.in_first_lane(ty.bits(), only)
            }
            (bits @ (32 | 64), &[(0, first), ref others @ ..])
                if are_all_free && self.has(Features::AVX) && !ty.is_float() =>
            {
                let start = self.in_first_lane(bits, first);
                others.iter().fold(start, |vector, &(index, scalar)| self.insert_into(ty, vector, scalar, index))
            }
            (32 | 64, _) => self.interleave(ty.bits(), scalars).expect("some lane is defined"),
            (8, _) if !self.has(Features::SSE41) => self.build_bytes(scalars),
            (bits, _) => {
                let start = self.constant_of(bits, constants);
                let insert = if bits == 8 { PINSRB } else { PINSRW };
                variables.iter().fold(start, |vector, &(index, scalar)| {
                    let scalar = self.in_general(scalar);
                    self.whole(insert, (vector, scalar, i64::from(index)))
                })
            }
        }
    }

    /// A register that starts with `scalars`, each of `bits`; none if all are undefined.
    fn interleave(&mut self, bits: u32, scalars: &[Reg]) -> Option<Reg> {
        if let [only] = *scalars {
            return (self.leaf(only) != Some(Leaf::Undefined)).then(|| self.in_first_lane(bits, only));
        }
        let (low, high) = scalars.split_at(scalars.len() / 2);
        match (self.interleave(bits, low), self.interleave(bits, high)) {
            (low, None) => low,
            (first, Some(second)) => {
                Some(self.by_lane(PUNPCKL, bits * low.len() as u32, (first.unwrap_or(second), second)))
            }
        }
    }

    /// The zero extension of `half`, if its bytes are put there one by one. They are joined in general registers, since
    /// `pinsrw` takes the port for shuffles twice.
    pub(super) fn build_extended(&mut self, half: Reg) -> Option<Reg> {
        let is_high = self.through(half, op::G_HIGH_HALF).is_some();
        let whole = self.through(half, if is_high { op::G_HIGH_HALF } else { op::G_LOW_HALF }).unwrap_or(half);
        let build = self.produced_by(whole, op::G_BUILD_VECTOR).filter(|&build| self.is_not_hotter(build))?;
        let bytes: SmallVec<[Reg; 8]> = self.input_regs(build).skip(8 * usize::from(is_high)).take(8).collect();
        let is_only_for_this = self.use_count(half) == 1 && self.use_count(whole) <= self.ty(whole).lanes() / 8;
        let are_variables = bytes.iter().all(|&byte| self.leaf(byte).is_none());
        (self.ty(half).bits() == 8 && !self.has(Features::SSE41) && is_only_for_this && are_variables).then_some(())?;
        let quads = [&bytes[..4], &bytes[4..]].map(|four| {
            let last = self.value_shaped(MOVZX8, Shape::S32, Ty::I32, four[3]);
            let joined = four[..3].iter().rev().fold(last, |higher, &byte| {
                let shifted = self.value_shaped(SHL_IMM, Shape::S64, Ty::I64, (higher, 16));
                self.value_shaped(MOV_LOW, Shape::S8, Ty::I64, (shifted, byte))
            });
            self.compute(MOVD_IN, Shape::S64, joined)
        });
        Some(self.by_lane(PUNPCKL, 64, (quads[0], quads[1])))
    }

    /// Pairs of bytes are joined in general registers.
    fn build_bytes(&mut self, scalars: &[Reg]) -> Reg {
        let mut vector = self.bits(0);
        for (index, pair) in (0i64..).zip(scalars.chunks(2)) {
            let word = match [0, 1].map(|byte| self.leaf(pair[byte]) == Some(Leaf::Undefined)) {
                [true, true] => continue,
                [false, true] => pair[0],
                _ => self.join_bytes(pair[0], pair[1]),
            };
            vector = self.whole(PINSRW, (vector, word, index));
        }
        vector
    }

    fn join_bytes(&mut self, low: Reg, high: Reg) -> Reg {
        let low = self.value_shaped(MOVZX8, Shape::S32, Ty::I32, low);
        let high = self.value_shaped(SHL_IMM, Shape::S32, Ty::I32, (high, 8));
        self.value_shaped(OR, Shape::S32, Ty::I32, (low, high))
    }

    fn lane_index(&self, inst: Inst, input: usize) -> u32 {
        self.constant(self.input(inst, input)).expect("a legal lane index is a constant") as u32
    }

    pub(super) fn insert(&mut self, inst: Inst) -> Reg {
        let ((vector, scalar), index) = (self.pair(inst), self.lane_index(inst, 2));
        let ty = self.ty(vector);
        if !self.is_wide || (index == 0 && self.leaf(vector) == Some(Leaf::Undefined)) {
            return self.at_width(false, |v| v.insert_into(ty, vector, scalar, index));
        }
        let (half, within) = self.half_with(vector, ty.bits(), index);
        let new = self.at_width(false, |v| v.insert_into(ty, half, scalar, within));
        if within == index {
            self.by_lane(BLEND, 32, (vector, new, 0x0f))
        } else {
            self.whole(VINSERT, (vector, new, 1))
        }
    }

    /// The low 128 bits of `vector`, whose lanes are like those of `ty`, with one of them replaced.
    fn insert_into(&mut self, ty: Ty, vector: Reg, scalar: Reg, index: u32) -> Reg {
        let (place, has_sse41) = (i64::from(index), self.has(Features::SSE41));
        match ty.bits() {
            bits if index == 0 && self.leaf(vector) == Some(Leaf::Undefined) => self.in_first_lane(bits, scalar),
            16 => {
                let word = self.in_general(scalar);
                self.whole(PINSRW, (vector, word, place))
            }
            8 if has_sse41 => self.whole(PINSRB, (vector, scalar, place)),
            8 => {
                let other = self.extract(Ty::I8, vector, index ^ 1);
                let word = if index.is_multiple_of(2) {
                    self.join_bytes(scalar, other)
                } else {
                    self.join_bytes(other, scalar)
                };
                self.whole(PINSRW, (vector, word, place / 2))
            }
            bits if has_sse41 && !ty.is_float() => self.compute(PINSR, Shape::new(1, bits), (vector, scalar, place)),
            bits => {
                let (other, count) = (self.in_first_lane(bits, scalar), 128 / bits);
                let pick = |lane| if lane == index { Some(count) } else { (lane < ty.lanes()).then_some(lane) };
                self.permute(bits, [vector, other], &(0..count).map(pick).collect::<SmallVec<[_; 4]>>())
            }
        }
    }

    pub(super) fn extract_lane(&mut self, inst: Inst) -> Reg {
        let vector = self.input(inst, 0);
        let element = self.ty(vector).element();
        let (half, index) = self.half_with(vector, element.bits(), self.lane_index(inst, 1));
        self.at_width(false, |v| v.extract(element, half, index))
    }

    pub(super) fn extract(&mut self, element: Ty, vector: Reg, index: u32) -> Reg {
        let (bits, vector, place) = (element.bits(), self.register(vector, false), i64::from(index));
        let carrier = Ty::int(bits.max(32));
        let size = Shape::of(carrier);
        match bits {
            _ if index == 0 && element.is_float() => vector,
            _ if index == 0 => self.value_shaped(MOVD_OUT, size, carrier, vector),
            16 if element.is_float() => self.whole(PSRLDQ, (vector, 2 * place)),
            16 => self.value(PEXTRW, carrier, (vector, place)),
            8 if self.has(Features::SSE41) => self.value(PEXTRB, carrier, (vector, place)),
            8 => {
                let word = self.extract(Ty::I16, vector, index / 2);
                if index.is_multiple_of(2) { word } else { self.value_shaped(SHR_IMM, size, carrier, (word, 8)) }
            }
            _ if self.has(Features::SSE41) && !element.is_float() => {
                self.value_shaped(PEXTR, size, carrier, (vector, place))
            }
            _ => {
                let first = self.pshufd(vector, if bits == 64 { [2, 3, 2, 3] } else { [index; 4] });
                self.extract(element, first, 0)
            }
        }
    }

    pub(super) fn mask_bits(&mut self, mask: Reg) -> Reg {
        let ty = self.ty(mask);
        let is_wide = self.is_wide && ty.bits() != 16;
        let bytes = if ty.bits() == 16 {
            let high = if self.is_wide { self.high_half(mask) } else { mask };
            self.at_width(false, |v| v.by_lane(PACKSS, 16, (mask, high)))
        } else {
            self.register(mask, is_wide)
        };
        let bits = match ty.bits() {
            8 | 16 => self.value(sized(PMOVMSKB, is_wide), Ty::I32, bytes),
            bits => self.value_shaped(sized(MOVMSK, is_wide), super::lanes_of(bits), Ty::I32, bytes),
        };
        if self.is_wide || (ty.total_bits() == 128 && ty.bits() != 16) {
            return bits;
        }
        self.value_shaped(AND_IMM, Shape::S32, Ty::I32, (bits, (1 << ty.lanes()) - 1))
    }
}
