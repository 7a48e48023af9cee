//! Extensions, truncations and bit casts: the places where values change their words.

use extant_mir::{Access, Inst, Leaf, Opcode, Reg, Ty, op};
use smallvec::smallvec;

use super::values::Words;
use super::{Visit, Walk};

impl Walk<'_> {
    pub(super) fn extend(&mut self, inst: Inst) -> Visit {
        let to = self.emit.ty(self.emit.result(inst));
        let words = self.extended_words(self.emit.input(inst, 0), self.emit[inst].opcode(), to);
        self.replace_by_words(inst, &words)
    }

    /// The words of `value` as a `to`, which is no narrower.
    pub(super) fn extended_words(&mut self, value: Reg, extension: Opcode, to: Ty) -> Words {
        let (mut words, bits) = (self.words(value), self.emit.ty(value).bits());
        self.extend_within(&mut words, bits, extension, to);
        words
    }

    /// Makes `words` those of a `to` that is the extension of their low `bits`.
    pub(super) fn extend_within(&mut self, words: &mut Words, bits: u32, extension: Opcode, to: Ty) {
        let (narrow, container) = (Ty::int(bits), self.types.container(to));
        let top = self.types.word_count(narrow) - 1;
        words.truncate(top + 1);
        words[top] = self.fill(words[top], self.types.top_bits(narrow), extension, container);
        if self.types.word_count(to) > words.len() {
            let filler = match extension {
                op::G_ZEXT => self.emit.add_constant(container, 0),
                op::G_SEXT => self.emit.sign_of(words[top]),
                _ => self.emit.add_leaf(container, Leaf::Undefined),
            };
            words.resize(self.types.word_count(to), filler);
        }
    }

    pub(super) fn truncate(&mut self, inst: Inst) -> Visit {
        let (source, to) = (self.emit.input(inst, 0), self.emit.ty(self.emit.result(inst)));
        let mut words: Words = (0..self.types.word_count(to)).map(|index| self.word(source, index)).collect();
        words[0] = self.emit.trunc(self.types.container(to), words[0]);
        self.replace_by_words(inst, &words)
    }

    pub(super) fn merge(&mut self, inst: Inst) -> Visit {
        let ty = self.emit.ty(self.emit.result(inst));
        let container = self.types.container(ty);
        let (width, piece_bits) = (container.bits(), self.emit.ty(self.emit.input(inst, 0)).bits());
        let mut words: Words = smallvec![self.emit.add_constant(container, 0); self.types.word_count(ty)];
        for (index, start) in (0..ty.bits()).step_by(piece_bits as usize).enumerate() {
            let (piece, end) = (self.emit.input(inst, index), start + piece_bits);
            let extension = if end < ty.bits() { op::G_ZEXT } else { op::G_ANYEXT };
            let piece_words = self.extended_words(piece, extension, Ty::int(piece_bits.max(width)));
            for (offset, word) in (start..ty.bits()).step_by(width as usize).zip(piece_words) {
                let (place, shift) = ((offset / width) as usize, offset % width);
                let word = self.emit.trunc(container, word);
                let low = self.emit.shl(word, shift);
                words[place] = self.emit.or(words[place], low);
                if shift != 0 && end.min(ty.bits()) > offset - shift + width {
                    words[place + 1] = self.emit.lshr(word, width - shift);
                }
            }
        }
        self.replace_by_words(inst, &words)
    }

    /// A bit cast with at least one side in words. The other may be a float in a register.
    pub(super) fn bitcast(&mut self, inst: Inst) -> Visit {
        let (source, result) = (self.emit.input(inst, 0), self.emit.result(inst));
        let (from, to) = (self.emit.ty(source), self.emit.ty(result));
        let words = if from.is_float() && self.is_legal(source) { self.unpack(source) } else { self.words(source) };
        if to.is_float() && self.is_legal(result) {
            let packed = self.pack(to, &words);
            return self.replace(inst, &[packed]);
        }
        self.replace_by_words(inst, &words)
    }

    fn unpack(&mut self, float: Reg) -> Words {
        let ty = self.emit.ty(float);
        if self.emit.leaf(float).is_some() {
            let bits = self.emit.bits_of(float);
            self.words(bits)
        } else if self.types.word_count(ty) == 1 {
            smallvec![self.emit.value(op::G_BITCAST, self.types.container(ty), float)]
        } else {
            Words::from_slice(&self.target.unpack_float(&mut self.emit, float))
        }
    }

    fn pack(&mut self, ty: Ty, words: &[Reg]) -> Reg {
        let width = self.types.container(ty);
        let join = |bits: u128, &word: &Reg| {
            Some(bits << width.bits() | u128::from(width.unsigned(self.emit.constant(word)?)))
        };
        match words.iter().rev().try_fold(0, join) {
            Some(bits) if ty.bits() <= 64 || bits == 0 => self.emit.add_constant(ty, bits as i64),
            Some(bits) => {
                let (symbol, word) = (self.emit.pool_constant(&bits.to_le_bytes()), self.types.word);
                let address = self.emit.add_leaf(word, Leaf::Symbol(symbol, 0));
                self.emit.load(op::G_LOAD, ty, address, Access { is_invariant: true, ..Access::plain(ty.bytes(), 4) })
            }
            None if words.len() == 1 => self.emit.value(op::G_BITCAST, ty, words[0]),
            None => self.target.pack_float(&mut self.emit, ty, words),
        }
    }

    /// Words above the stated width become known. The word that it ends in keeps the assertion if that is
    /// true of the whole register.
    pub(super) fn assert(&mut self, inst: Inst) -> Visit {
        let (opcode, source) = (self.emit[inst].opcode(), self.emit.input(inst, 0));
        let (ty, narrow) = (self.emit.ty(source), Ty::int(self.emit.inputs(inst)[1].imm() as u32));
        let extension = if opcode == op::G_ASSERT_SEXT { op::G_SEXT } else { op::G_ZEXT };
        let (top, bits) = (self.types.word_count(narrow) - 1, self.types.top_bits(narrow));
        let mut words = self.words(source);
        let container = self.emit.ty(words[top]);
        let frozen = self.emit.produced_by(words[top], op::G_FREEZE).map(|freeze| self.emit.input(freeze, 0));
        let is_whole = top + 1 < words.len() || self.types.rounded_up(ty) == ty;
        if bits < container.bits() && (is_whole || frozen.is_some_and(|value| self.is_extended(value, bits, extension)))
        {
            words[top] = self.emit.value(opcode, container, (words[top], i64::from(bits)));
        }
        if top + 1 < words.len() {
            self.extend_within(&mut words, narrow.bits(), extension, ty);
        }
        self.replace_by_words(inst, &words)
    }
}
