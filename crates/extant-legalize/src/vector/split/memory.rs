//! Loads and stores. They touch the bytes of the vector and no others.

use extant_mir::{Access, Inst, Operand, Reg, Ty, op};
use smallvec::SmallVec;

use super::super::lanes::{FULL, HALF, Lane, VectorBuilder, filling, half_of};
use super::{Pieces, Splitter, Value};

/// Some bytes of memory.
#[derive(Clone, Copy)]
pub struct Span {
    pub address: Reg,
    pub access: Access,
}

/// The offsets and sizes of the powers of two that make up `bytes`, largest first.
fn powers_of_two(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    [8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0).map(move |size| (bytes & !(2 * size - 1), size))
}

impl Splitter<'_> {
    fn span_of(&self, inst: Inst) -> Span {
        let address = self.builder.input(inst, self.builder.inputs(inst).len() - 1);
        Span { address, access: self.builder[inst].access }
    }

    /// At most `bytes` of `span`, from `offset`.
    fn within(&mut self, span: Span, offset: u32, bytes: u32) -> Span {
        let address = self.builder.offset(span.address, offset.into());
        Span { address, access: span.access.piece(offset, bytes.min(span.access.bytes - offset)) }
    }

    pub(super) fn split_load(&mut self, inst: Inst) {
        let (span, ty) = (self.span_of(inst), self.result_type(inst));
        let extend = match self.builder[inst].opcode() {
            op::G_ZEXTLOAD => op::G_ZEXT,
            op::G_SEXTLOAD => op::G_SEXT,
            _ => {
                let value = self.load(ty, span);
                return self.define(inst, value);
            }
        };
        let narrow = self.load(ty.with_bits(span.access.bytes * 8 / ty.lanes()), span);
        let value = if self.piece_type(ty).is_vector() {
            self.resize(extend, narrow, ty)
        } else {
            self.make(ty, |splitter, piece, index| {
                let scalar = splitter.scalar(narrow, index);
                splitter.builder.value(extend, piece, scalar)
            })
        };
        self.define(inst, value);
    }

    pub(super) fn load(&mut self, ty: Ty, span: Span) -> Value {
        let piece = self.piece_type(ty);
        if piece.is_vector() && piece.bits() == ty.bits() {
            self.make(ty, |splitter, piece, index| {
                let span = splitter.within(span, index * piece.bytes(), piece.bytes());
                splitter.load_piece(piece, span)
            })
        } else if ty.bits().is_multiple_of(8) {
            let element = ty.element();
            let load = |index| {
                let span = self.within(span, index * element.bytes(), element.bytes());
                self.builder.load(op::G_LOAD, element, span.address, span.access)
            };
            let scalars: Pieces = (0..ty.lanes()).map(load).collect();
            self.collect(ty, &scalars)
        } else {
            let packed = Ty::int(ty.total_bits());
            let bits = self.builder.load(op::G_LOAD, packed, span.address, span.access);
            let bits = self.join(packed, &[bits]);
            self.bitcast(bits, ty)
        }
    }

    fn load_piece(&mut self, ty: Ty, span: Span) -> Reg {
        let bytes = span.access.bytes;
        if bytes == ty.bytes() {
            return self.builder.load(op::G_LOAD, ty, span.address, span.access);
        }
        if ty.total_bits() > FULL {
            let [low, high] = [0, FULL / 8].map(|offset| match offset < bytes {
                true => {
                    let span = self.within(span, offset, FULL / 8);
                    self.load_piece(half_of(ty), span)
                }
                false => self.builder.undefined(half_of(ty)),
            });
            return self.builder.concat(low, high);
        }
        // Lanes of 64 bits have no half vector, so work on bytes.
        let half = filling(HALF, if ty.bits() < HALF { ty } else { Ty::I8 });
        let first = self.within(span, 0, 1 << bytes.ilog2());
        let mut vector = self.builder.load(op::G_LOAD, half, first.address, first.access);
        if ty.total_bits() == FULL {
            vector = self.builder.padded(vector);
        }
        for (offset, size) in powers_of_two(bytes).skip(1) {
            let (part, unit) = (self.within(span, offset, size), unit_of(ty, size));
            let scalar = self.builder.load(op::G_LOAD, unit, part.address, part.access);
            let units = self.builder.recast(unit, vector);
            vector = self.builder.insert(units, offset / size, Lane::Scalar(scalar));
        }
        self.builder.recast(ty, vector)
    }

    pub(super) fn split_store(&mut self, inst: Inst) {
        let value = self.input(inst, 0);
        self.store(value, self.span_of(inst));
    }

    pub(super) fn store(&mut self, value: Value, span: Span) {
        if value.is_natural() {
            for index in 0..value.piece_count() {
                let span = self.within(span, index * value.piece.bytes(), value.piece.bytes());
                self.store_piece(self.piece(value, index), span);
            }
        } else if value.ty.bits().is_multiple_of(8) {
            let bytes = value.ty.element().bytes();
            for index in 0..value.ty.lanes() {
                let (scalar, span) = (self.scalar(value, index), self.within(span, index * bytes, bytes));
                self.builder.store(scalar, span.address, span.access);
            }
        } else {
            let bits = self.bitcast(value, Ty::int(value.ty.total_bits()));
            self.builder.store(self.piece(bits, 0), span.address, span.access);
        }
    }

    fn store_piece(&mut self, vector: Reg, span: Span) {
        let (ty, bytes) = (self.builder.ty(vector), span.access.bytes);
        if bytes == ty.bytes() {
            return self.builder.store(vector, span.address, span.access);
        }
        if ty.total_bits() > FULL {
            for offset in (0..bytes).step_by(FULL as usize / 8) {
                let half = self.builder.slice(vector, 8 * offset / ty.bits(), ty.lanes() / 2);
                let span = self.within(span, offset, FULL / 8);
                self.store_piece(half, span);
            }
            return;
        }
        let lanes = if ty.bits() < HALF { vector } else { self.builder.recast(Ty::I8, vector) };
        let half = self.builder.slice(lanes, 0, HALF / self.builder.ty(lanes).bits());
        let first = self.within(span, 0, 1 << bytes.ilog2());
        self.builder.store(half, first.address, first.access);
        for (offset, size) in powers_of_two(bytes).skip(1) {
            let (part, unit) = (self.within(span, offset, size), unit_of(ty, size));
            let units = self.builder.recast(unit, vector);
            let scalar = self.builder.scalar(unit, Lane::Of(units, offset / size));
            self.builder.store(scalar, part.address, part.access);
        }
    }

    /// The value fills its pieces exactly.
    pub(super) fn split_masked(&mut self, inst: Inst) {
        let (opcode, count) = (self.builder[inst].opcode(), self.builder.inputs(inst).len());
        let (mask, address) = (self.input(inst, count - 2), self.builder.input(inst, count - 1));
        let stored = (opcode == op::G_MASKED_STORE).then(|| self.input(inst, 0));
        let ty = stored.map_or_else(|| self.result_type(inst), |value| value.ty);
        let (mask, piece) = (self.resize_mask(mask, ty.bits()), self.piece_type(ty));
        let mut loaded = Pieces::new();
        for index in 0..mask.piece_count() {
            let (mask, address) =
                (self.piece(mask, index), self.builder.offset(address, (index * piece.bytes()).into()));
            match stored {
                Some(value) => _ = self.builder.emit(opcode, (), (self.piece(value, index), mask, address)),
                None => loaded.push(self.builder.value(opcode, piece, (mask, address))),
            }
        }
        if stored.is_none() {
            let value = self.join(ty, &loaded);
            self.define(inst, value);
        }
    }

    /// The fields fill their pieces exactly.
    pub(super) fn split_load_fields(&mut self, inst: Inst) {
        let (span, ty) = (self.span_of(inst), self.result_type(inst));
        let fields: SmallVec<[Reg; 4]> = self.builder.result_regs(inst).collect();
        let values: SmallVec<[Value; 4]> =
            fields.iter().map(|_| self.make(ty, |splitter, piece, _| splitter.builder.add_reg(piece))).collect();
        self.access_fields(span, &values, |splitter, pieces, address| {
            splitter.builder.emit(op::G_LOAD_FIELDS, &pieces[..], address)
        });
        for (&field, &value) in fields.iter().zip(&values) {
            self.define_reg(field, value);
        }
    }

    pub(super) fn split_store_fields(&mut self, inst: Inst) {
        let count = self.builder.inputs(inst).len() - 1;
        let values: SmallVec<[Value; 4]> = (0..count).map(|index| self.input(inst, index)).collect();
        self.access_fields(self.span_of(inst), &values, |splitter, mut inputs, address| {
            inputs.push(address.into());
            splitter.builder.emit(op::G_STORE_FIELDS, (), &inputs[..])
        });
    }

    fn access_fields(
        &mut self,
        span: Span,
        fields: &[Value],
        emit: impl Fn(&mut Self, SmallVec<[Operand; 5]>, Reg) -> Inst,
    ) {
        let bytes = fields.len() as u32 * fields[0].piece.bytes();
        for index in 0..fields[0].piece_count() {
            let span = self.within(span, index * bytes, bytes);
            let pieces = fields.iter().map(|&field| self.piece(field, index).into()).collect();
            let access = emit(self, pieces, span.address);
            self.builder[access].access = span.access;
        }
    }
}

/// The lane type for moving `bytes` of a `ty`: its own if that fits, so that floats stay in their registers.
fn unit_of(ty: Ty, bytes: u32) -> Ty {
    if ty.bits() == 8 * bytes { ty.element() } else { Ty::int(8 * bytes) }
}
