//! Changes of lane width and conversions, in steps that double or halve the lanes.

use extant_mir::{Flags, Opcode, Ty, VectorMatch, op};

use super::super::lanes::{Lane, Lanes, VectorBuilder};
use super::lanewise::Input;
use super::{Splitter, Value};

impl Splitter<'_> {
    /// `value` as the integers of `ty`: truncated, or extended by the opcode `extend`.
    pub(super) fn resize(&mut self, extend: Opcode, value: Value, ty: Ty) -> Value {
        if ty.bits() == 1 {
            return self.extend_in_place(op::G_SEXT, value.held(), 1).seen_as(ty);
        }
        let is_growing = ty.bits() > value.ty.bits();
        let bits = self.piece_type(ty).bits();
        if value.is_mask() {
            if extend != op::G_ZEXT {
                return self.resize_mask(value, bits).seen_as(ty);
            }
            // The fewer registers it takes, the fewer need masking.
            let is_spreading = value.piece.bits() < bits && ty.total_bits() > self.target.register_bits();
            let mask = if is_spreading { value.held() } else { self.resize_mask(value, bits) };
            let ones = self.apply_with(op::G_AND, mask, 1);
            return self.step_to(extend, ones, bits).seen_as(ty);
        }
        let held = if is_growing { self.extend_in_place(extend, value.held(), value.ty.bits()) } else { value.held() };
        self.step_to(extend, held, bits).seen_as(ty)
    }

    /// The natural vector with lanes of `bits` that holds `mask`.
    pub(super) fn resize_mask(&mut self, mask: Value, bits: u32) -> Value {
        let first = self.piece(mask, 0);
        let is_repeated = (1..mask.piece_count()).all(|index| self.piece(mask, index) == first);
        let Some(scalar) = self.builder.through(first, op::G_SPLAT).filter(|_| is_repeated) else {
            return self.step_to(op::G_SEXT, mask.held(), bits);
        };
        // Every bit is the same, so the lanes can have any width.
        let ty = mask.ty.with_bits(bits);
        let (scalar, piece) = (self.builder.resize(op::G_SEXT, Ty::I32, scalar), self.piece_type(ty));
        let bytes = self.builder.value(op::G_SPLAT, Ty::I8.with_lanes(piece.bytes()), scalar);
        let resized = self.builder.recast(piece, bytes);
        self.make(ty, |_, _, _| resized)
    }

    fn extend_in_place(&mut self, extend: Opcode, value: Value, from: u32) -> Value {
        match extend {
            _ if from == value.ty.bits() => value,
            op::G_ZEXT => self.apply_with(op::G_AND, value, Ty::int(from).unsigned(-1) as i64),
            op::G_SEXT => {
                let inputs = [Input::Lanes(value), Input::Shared(i64::from(from).into())];
                self.apply(op::G_SEXT_INREG, Flags::empty(), value.ty, &inputs)
            }
            _ => value,
        }
    }

    fn step_to(&mut self, extend: Opcode, mut value: Value, bits: u32) -> Value {
        if value.ty.bits() != bits && self.is_constant(value) {
            return self.resize_constant(extend, value, value.ty.with_bits(bits));
        }
        while value.ty.bits() != bits {
            let from = value.ty.bits();
            let (opcode, to) = if from < bits { (extend, from * 2) } else { (op::G_TRUNC, from / 2) };
            value = self.step(opcode, value, value.ty.with_bits(to));
        }
        value
    }

    fn step(&mut self, opcode: Opcode, value: Value, ty: Ty) -> Value {
        self.apply(opcode, Flags::empty(), ty, &[Input::Lanes(value)])
    }

    pub(super) fn is_constant(&self, value: Value) -> bool {
        (0..value.ty.lanes())
            .all(|index| matches!(self.lane(value, index).traced(&self.builder), Lane::Constant(_) | Lane::Undefined))
    }

    fn resize_constant(&mut self, extend: Opcode, value: Value, ty: Ty) -> Value {
        let resized = |index| match self.lane(value, index).traced(&self.builder) {
            Lane::Constant(bits) if extend == op::G_ZEXT => Lane::Constant(ty.signed(value.ty.unsigned(bits) as i64)),
            Lane::Constant(bits) => Lane::Constant(ty.signed(value.ty.signed(bits))),
            _ => Lane::Constant(0),
        };
        let lanes: Lanes = (0..ty.lanes()).map(resized).collect();
        self.arrange(ty, &lanes, |builder, piece, lanes| builder.build(piece, lanes))
    }

    /// A conversion to or from floats, unless its steps would round or saturate twice.
    pub(super) fn convert(&mut self, opcode: Opcode, value: Value, ty: Ty) -> Option<Value> {
        let (from, to) = (value.ty.bits(), ty.bits());
        let is_signed = matches!(opcode, op::G_SITOFP | op::G_FPTOSI);
        let extend = if is_signed { op::G_SEXT } else { op::G_ZEXT };
        // Narrower integers of either sign fit signed ones of 32 bits.
        let goes_by_words = |bits: u32, float: u32| {
            (bits < 32 || (bits == 32 && is_signed)) && float >= 32 && self.target.converts_by_words()
        };
        match opcode {
            op::G_SITOFP | op::G_UITOFP if to == 64 && goes_by_words(from, to) => {
                let words = self.resize(extend, value, ty.with_bits(32));
                Some(self.step(op::G_SITOFP, words, ty))
            }
            op::G_UITOFP if (from, to) == (32, 64) && self.target.converts_by_words() => {
                const BIAS: u32 = 1 << 31;
                let centred = self.apply_with(op::G_XOR, value, BIAS.into());
                let floats = self.step(op::G_SITOFP, centred, ty);
                Some(self.apply_with(op::G_FADD, floats, f64::from(BIAS).to_bits() as i64))
            }
            op::G_FPTOSI | op::G_FPTOUI if goes_by_words(to, from) => {
                let words = self.step(op::G_FPTOSI, value, ty.with_bits(32));
                Some(self.resize(op::G_TRUNC, words, ty))
            }
            op::G_FPEXT => Some(self.widen_floats(value, to)),
            op::G_FPTRUNC => (from == 2 * to).then(|| self.step(opcode, value, ty)),
            op::G_SITOFP | op::G_UITOFP if from <= to => {
                let integers = self.resize(extend, value, ty.as_int());
                Some(self.step(opcode, integers, ty))
            }
            op::G_FPTOSI | op::G_FPTOUI => {
                let floats = self.widen_floats(value, self.piece_type(ty).bits());
                let integers = self.step(opcode, floats, floats.ty.as_int());
                Some(self.resize(op::G_TRUNC, integers, ty))
            }
            op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => (from == to).then(|| self.step(opcode, value, ty)),
            _ => None,
        }
    }

    pub(super) fn widen_floats(&mut self, mut value: Value, bits: u32) -> Value {
        while value.ty.bits() < bits {
            value = self.step(op::G_FPEXT, value, value.ty.with_element(Ty::float(value.ty.bits() * 2)));
        }
        value
    }
}
