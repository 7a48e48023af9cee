//! Bit casts. Those that are not between natural vectors go through a row of scalar words, lowest first.

use extant_mir::{Builder, Flags, Inst, Pred, Reg, Ty, op};

use super::super::lanes::{HALF, Lane, Lanes, VectorBuilder, filling};
use super::lanewise::Input;
use super::{Pieces, Splitter, Value};

impl Splitter<'_> {
    pub(super) fn split_bitcast(&mut self, inst: Inst) {
        let (input, ty) = (self.builder.input(inst, 0), self.result_type(inst));
        let from = self.builder.ty(input);
        let value = if from.is_vector() { self.value(input) } else { self.join(from, &[input]) };
        let result = self.bitcast(value, ty);
        if ty.is_vector() { self.define(inst, result) } else { self.define_scalar(inst, self.piece(result, 0)) }
    }

    /// The bits of `value` as a `ty`. Here a scalar is a value of one piece.
    pub(super) fn bitcast(&mut self, value: Value, ty: Ty) -> Value {
        let shape = Value { ty, piece: self.piece_type(ty), start: 0 };
        if value.is_natural() && shape.is_natural() {
            return self
                .make(ty, |splitter, piece, index| splitter.builder.recast(piece, splitter.piece(value, index)));
        }
        if value.is_in_scalars() && shape.is_in_scalars() && value.ty.lanes() == ty.lanes() {
            return self
                .make(ty, |splitter, piece, index| splitter.builder.bitcast(piece, splitter.piece(value, index)));
        }
        let is_float_lane = |scalar: Ty, vector: Value| matches!(scalar, Ty::F32 | Ty::F64) && vector.is_natural();
        let word = match ty.total_bits() {
            _ if ty.lanes() == 1 && is_float_lane(ty.element(), value) => ty.element(),
            _ if value.ty.lanes() == 1 && is_float_lane(value.piece, shape) => value.piece,
            ..=32 => Ty::I32,
            _ => self.builder.machine.word,
        };
        let words = self.take_words(value, word);
        if shape.is_natural() {
            self.natural_of_words(ty, &words)
        } else if shape.is_mask() {
            self.mask_of_words(ty, &words)
        } else {
            let scalars = repack(&mut self.builder, &words, ty.element(), ty.lanes());
            self.collect(ty, &scalars)
        }
    }

    fn take_words(&mut self, value: Value, word: Ty) -> Pieces {
        let count = value.ty.total_bits().div_ceil(word.bits());
        if value.is_natural() {
            let per_piece = value.piece.total_bits() / word.bits();
            let take = |index| {
                let piece = self.piece(value, index / per_piece);
                let piece = if word.bits() == HALF { self.builder.padded(piece) } else { piece };
                let words = self.builder.recast(word, piece);
                self.builder.scalar(word, Lane::Of(words, index % per_piece))
            };
            return (0..count).map(take).collect();
        }
        let units: Pieces = if value.is_mask() {
            let mask = if value.piece_count() > 1 { self.resize_mask(value, 8) } else { value };
            let take = |index| {
                let bits = self.builder.value(op::G_MASK_BITS, Ty::I32, self.piece(mask, index));
                self.builder.resize(op::G_ANYEXT, Ty::int(mask.piece.lanes()), bits)
            };
            (0..mask.piece_count()).map(take).collect()
        } else {
            (0..value.ty.lanes()).map(|index| self.scalar(value, index)).collect()
        };
        repack(&mut self.builder, &units, word, count)
    }

    fn natural_of_words(&mut self, ty: Ty, words: &[Reg]) -> Value {
        let word = self.builder.ty(words[0]);
        self.make(ty, |splitter, piece, index| {
            let builder = &mut splitter.builder;
            let per_piece = piece.total_bits() / word.bits();
            let in_words = word.with_lanes(per_piece.max(2));
            let lane = |place| words.get(place as usize).map_or(Lane::Undefined, |&word| Lane::holding(builder, word));
            let lanes: Lanes = (index * per_piece..).take(in_words.lanes() as usize).map(lane).collect();
            let built = builder.build(in_words, &lanes);
            let built = builder.recast(piece, built);
            builder.slice(built, 0, piece.lanes())
        })
    }

    /// Each lane tests its own bit of a splat.
    fn mask_of_words(&mut self, ty: Ty, words: &[Reg]) -> Value {
        let held = ty.with_bits(16);
        let per_piece = self.piece_type(held).lanes();
        let groups = repack(&mut self.builder, words, Ty::int(per_piece), ty.lanes().div_ceil(per_piece));
        let weights: Lanes = (0..per_piece).map(|index| Lane::Constant(1 << index)).collect();
        let weights = self.builder.build(filling(16 * per_piece, Ty::I16), &weights);
        let tested = self.make(held, |splitter, piece, index| {
            let group = splitter.builder.resize(op::G_ANYEXT, Ty::I32, groups[index as usize]);
            let splat = splitter.builder.value(op::G_SPLAT, piece, group);
            splitter.builder.binary(op::G_AND, splat, weights)
        });
        let zero = self.builder.add_constant(held, 0);
        let inputs = [Input::Shared(Pred::Ne.into()), Input::Lanes(tested), Input::Lanes(self.value(zero))];
        self.apply(op::G_ICMP, Flags::empty(), held, &inputs)
    }
}

/// Cuts the bits of a row of scalars of one type into `count` of `ty`. Bits past the end are undefined.
fn repack(builder: &mut Builder, units: &[Reg], ty: Ty, count: u32) -> Pieces {
    let from = builder.ty(units[0]);
    if from == ty {
        return units[..count as usize].into();
    }
    let units: Pieces = units.iter().map(|&unit| builder.bitcast(from.as_int(), unit)).collect();
    let cut = |index: u32| {
        let (start, end) = (index * ty.bits(), (index + 1) * ty.bits());
        let (first, last) = (start / from.bits(), end.div_ceil(from.bits()).min(units.len() as u32));
        let overlapped = &units[first as usize..last as usize];
        let joined = if start.is_multiple_of(from.bits()) && from == builder.machine.word && overlapped.len() > 1 {
            builder.value(op::G_MERGE, ty.as_int(), overlapped)
        } else {
            join_shifted(builder, overlapped, start % from.bits(), ty.as_int())
        };
        builder.bitcast(ty, joined)
    };
    (0..count).map(cut).collect()
}

/// The bits of `units` from `skipped` on, as a `ty`.
fn join_shifted(builder: &mut Builder, units: &[Reg], skipped: u32, ty: Ty) -> Reg {
    let bits = builder.ty(units[0]).bits();
    let first = if skipped == 0 { units[0] } else { builder.binary_with(op::G_LSHR, units[0], skipped.into()) };
    let mut joined = builder.resize(if units.len() == 1 { op::G_ANYEXT } else { op::G_ZEXT }, ty, first);
    for (index, &unit) in (1..).zip(&units[1..]) {
        let unit = builder.resize(op::G_ZEXT, ty, unit);
        let unit = builder.binary_with(op::G_SHL, unit, (index * bits - skipped).into());
        joined = builder.binary(op::G_OR, joined, unit);
    }
    joined
}
