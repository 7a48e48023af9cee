//! Loads and stores of illegal types and of odd sizes. Memory is little-endian.

use extant_mir::{Access, Inst, Opcode, Ordering, Reg, Ty, op};

use super::values::Words;
use super::{Outcome, Visit, Walk};

impl Walk<'_> {
    pub(super) fn load(&mut self, inst: Inst) -> Visit {
        let (opcode, access) = (self.emit[inst].opcode(), self.emit[inst].access);
        let (ty, address) = (self.emit.ty(self.emit.result(inst)), self.emit.input(inst, 0));
        if self.types.word_count(ty) == 1 {
            self.promote_result(inst, 0);
            return Some(Outcome::Revisit);
        }
        if self.is_atomic_pair(access) {
            return self.ask_target_about_pair(inst);
        }
        let word = self.types.word;
        let pieces = word_pieces(access, word);
        let mut words: Words =
            pieces.map(|(offset, piece)| self.load_piece(opcode, word, address, offset, piece)).collect();
        let extension = match opcode {
            op::G_ZEXTLOAD => op::G_ZEXT,
            op::G_SEXTLOAD => op::G_SEXT,
            _ => op::G_ANYEXT,
        };
        let loaded_bits = words.len() as u32 * word.bits();
        self.extend_within(&mut words, loaded_bits, extension, ty);
        self.replace_by_words(inst, &words)
    }

    /// A value that does not fill its last byte is stored with zeros there, as LLVM's code expects.
    pub(super) fn store(&mut self, inst: Inst) -> Visit {
        let (value, address, access) = (self.emit.input(inst, 0), self.emit.input(inst, 1), self.emit[inst].access);
        if self.is_atomic_pair(access) {
            return self.ask_target_about_pair(inst);
        }
        let ty = self.emit.ty(value);
        let extension = if ty.bits() < access.bytes * 8 { op::G_ZEXT } else { op::G_ANYEXT };
        let words = self.extended_words(value, extension, ty);
        if let [word] = words[..] {
            self.emit.set_input_reg(inst, 0, word);
            return Some(Outcome::Revisit);
        }
        for ((offset, piece), word) in word_pieces(access, self.types.word).zip(words) {
            let address = self.emit.offset(address, offset.into());
            self.emit.store(word, address, piece);
        }
        self.replace(inst, &[])
    }

    fn is_atomic_pair(&self, access: Access) -> bool {
        access.ordering != Ordering::Plain && access.bytes > self.types.word.bytes()
    }

    fn load_piece(&mut self, opcode: Opcode, ty: Ty, address: Reg, offset: u32, piece: Access) -> Reg {
        let address = self.emit.offset(address, offset.into());
        self.emit.load(if piece.bytes == ty.bytes() { op::G_LOAD } else { opcode }, ty, address, piece)
    }

    /// Whether `inst` moves an integer in a number of bytes that no instruction does.
    #[inline]
    pub(super) fn is_odd_access(&self, inst: Inst) -> bool {
        !self.emit[inst].access.bytes.is_power_of_two()
            && self.emit.ty(self.emit.operands(inst)[0].reg()).is_scalar_int()
    }

    /// The low `bits` of `value` and the rest, if it was put together from those, as by a load in pieces.
    fn halves(&self, value: Reg, bits: u32) -> Option<(Reg, Reg)> {
        let whole = self.emit.produced_by(value, op::G_OR)?;
        let (low, shift) = (self.emit.input(whole, 0), self.emit.produced_by(self.emit.input(whole, 1), op::G_SHL)?);
        let is_split_there = self.emit.constant(self.emit.input(shift, 1)) == Some(bits.into());
        (is_split_there && self.is_extended(low, bits, op::G_ZEXT)).then(|| (low, self.emit.input(shift, 0)))
    }

    /// Moves a float as an integer, and an integer in two pieces.
    pub(super) fn lower_access(&mut self, inst: Inst) -> Visit {
        let (opcode, access) = (self.emit[inst].opcode(), self.emit[inst].access);
        let (value, address) = (self.emit.operands(inst)[0].reg(), self.emit.operands(inst)[1].reg());
        let ty = self.emit.ty(value);
        if ty.is_float() && opcode == op::G_STORE {
            let bits = self.emit.bits_of(value);
            self.emit.set_input_reg(inst, 0, bits);
            return Some(Outcome::Revisit);
        }
        if ty.is_float() {
            let bits = self.emit.load(opcode, ty.as_int(), address, access);
            let float = self.emit.bitcast(ty, bits);
            return self.replace(inst, &[float]);
        }
        if access.ordering != Ordering::Plain || access.bytes == 1 {
            return None;
        }
        let middle = access.bytes.next_power_of_two() / 2;
        let (low_piece, high_piece) = (access.piece(0, middle), access.piece(middle, access.bytes - middle));
        if opcode == op::G_STORE {
            let (low, high) =
                self.halves(value, middle * 8).unwrap_or_else(|| (value, self.emit.lshr(value, middle * 8)));
            self.emit.store(low, address, low_piece);
            let address = self.emit.offset(address, middle.into());
            self.emit.store(high, address, high_piece);
            return self.replace(inst, &[]);
        }
        let low = self.load_piece(op::G_ZEXTLOAD, ty, address, 0, low_piece);
        let high = self.load_piece(opcode, ty, address, middle, high_piece);
        let high = self.emit.shl(high, middle * 8);
        let whole = self.emit.or(low, high);
        self.replace(inst, &[whole])
    }
}

/// `access` a word at a time, with the offset of each piece. The last may be smaller.
fn word_pieces(access: Access, word: Ty) -> impl Iterator<Item = (u32, Access)> {
    let offsets = (0..access.bytes).step_by(word.bytes() as usize);
    offsets.map(move |offset| (offset, access.piece(offset, word.bytes().min(access.bytes - offset))))
}
