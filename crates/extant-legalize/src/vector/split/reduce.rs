//! Reductions: the pieces are combined in a tree, and then the lanes of the one that is left.

use extant_mir::{Builder, Flags, Inst, Opcode, Reg, Ty, op};

use super::super::lanes::{Lane, VectorBuilder, carrier, takes_two_words};
use super::lanewise::promotion;
use super::{Pieces, Splitter, Value};

impl Splitter<'_> {
    pub(super) fn split_reduce(&mut self, inst: Inst) {
        let mut value = self.input(inst, 0);
        let mut opcode = Opcode::new(0, self.builder.inputs(inst)[1].imm() as usize);
        let flags = self.builder[inst].flags & Flags::NNAN;
        if value.is_mask() {
            opcode = on_masks(opcode);
            value = value.held();
        } else if !value.is_in_scalars() && !value.is_natural() {
            value = self.resize(promotion(opcode, 0).unwrap_or(op::G_ANYEXT), value, value.held().ty);
        }
        let pieces: Pieces = (0..value.piece_count()).map(|index| self.without_padding(opcode, value, index)).collect();
        let last = combine(&mut self.builder, opcode, flags, pieces);
        let scalar = if value.is_in_scalars() {
            last
        } else if takes_two_words(&self.builder, value.piece) && self.target.has_vector(opcode, value.piece) {
            let high = self.builder.shuffle(last, last, [Some(1), None]);
            let both = self.builder.binary(opcode, last, high);
            self.builder.scalar(Ty::I64, Lane::Of(both, 0))
        } else if takes_two_words(&self.builder, value.piece) {
            let lanes = (0..2).map(|lane| self.builder.scalar(Ty::I64, Lane::Of(last, lane))).collect();
            combine(&mut self.builder, opcode, flags, lanes)
        } else {
            let scalar = self.builder.add_reg(carrier(value.piece));
            let reduce = self.builder.emit(op::G_REDUCE, scalar, (last, opcode.row() as i64));
            self.builder[reduce].flags = flags;
            scalar
        };
        self.define_scalar(inst, scalar);
    }

    /// The piece at `index`, with lanes that leave the result alone in the place of padding.
    fn without_padding(&mut self, opcode: Opcode, value: Value, index: u32) -> Reg {
        let (piece, live, count) = (self.piece(value, index), value.live_lanes(index), value.piece.lanes());
        if live == count {
            return piece;
        }
        match identity(opcode, value.piece) {
            Some(0) if !value.piece.is_float() => {
                let keep: Vec<Lane> = (0..count).map(|lane| Lane::Constant(-i64::from(lane < live))).collect();
                let keep = self.builder.build(value.piece, &keep);
                self.builder.binary(op::G_AND, piece, keep)
            }
            Some(identity) => {
                let identity = self.builder.add_constant(value.piece, identity);
                let picks = (0..count).map(|lane| Some(if lane < live { lane } else { count + lane }));
                self.builder.shuffle(piece, identity, picks)
            }
            None => self.builder.shuffle(piece, piece, (0..count).map(|lane| Some(lane % live))),
        }
    }
}

/// The opcode that does to lanes of all ones or all zeros what `opcode` does to single bits.
fn on_masks(opcode: Opcode) -> Opcode {
    match opcode {
        op::G_OR | op::G_UMAX | op::G_SMIN => op::G_UMAX,
        op::G_XOR | op::G_ADD => op::G_ADD,
        _ => op::G_UMIN,
    }
}

/// The bits of the value that `opcode` ignores; none if it ignores a repeated input instead.
fn identity(opcode: Opcode, ty: Ty) -> Option<i64> {
    match (opcode, ty.bits()) {
        (op::G_ADD | op::G_XOR, _) => Some(0),
        (op::G_MUL, _) => Some(1),
        (op::G_FADD, bits) => Some(1 << (bits - 1)),
        (op::G_FMUL, 16) => Some(0x3c00),
        (op::G_FMUL, 32) => Some(1f32.to_bits().into()),
        (op::G_FMUL, _) => Some(1f64.to_bits() as i64),
        _ => None,
    }
}

fn combine(builder: &mut Builder, opcode: Opcode, flags: Flags, mut values: Pieces) -> Reg {
    while values.len() > 1 {
        let step = |pair: &[Reg]| {
            let &[a, b] = pair else { return pair[0] };
            let result = builder.add_reg_like(a);
            let inst = builder.emit(opcode, result, (a, b));
            builder[inst].flags = flags;
            result
        };
        values = values.chunks(2).map(step).collect();
    }
    values[0]
}
