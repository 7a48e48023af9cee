//! Which types are legal, and what has become of each register.

use extant_mir::{Forwarding, Function, Leaf, Reg, SecondaryMap, Ty};
use smallvec::SmallVec;

use super::Walk;
use crate::known_bits::Recorded;
use crate::{FloatStorage, Legality};

/// The legal registers that hold one value, lowest first.
pub(super) type Words = SmallVec<[Reg; 4]>;

/// A target's scalar types.
#[derive(Clone, Copy)]
pub(super) struct Types {
    pub word: Ty,
    /// Indexed by the width in units of 16 bits.
    floats: [FloatStorage; 9],
}

impl Types {
    pub fn of(target: &dyn Legality, word: Ty) -> Types {
        let mut floats = [FloatStorage::Missing; 9];
        for ty in [Ty::F16, Ty::F32, Ty::F64, Ty::F80, Ty::F128] {
            floats[ty.bits() as usize / 16] = target.float_storage(ty);
        }
        Types { word, floats }
    }

    #[inline]
    fn is_stored_in(&self, ty: Ty, storage: FloatStorage) -> bool {
        ty.is_float() && self.floats[ty.bits() as usize / 16] == storage
    }

    #[inline]
    pub fn is_legal(&self, ty: Ty) -> bool {
        ty == self.word || ty == Ty::I32 || ty.is_vector() || self.is_stored_in(ty, FloatStorage::Register)
    }

    pub fn is_missing(&self, ty: Ty) -> bool {
        self.is_stored_in(ty, FloatStorage::Missing)
    }

    /// The type of each of the words of a `ty`.
    pub fn container(&self, ty: Ty) -> Ty {
        if ty.bits() <= 32 { Ty::I32 } else { self.word }
    }

    pub fn word_count(&self, ty: Ty) -> usize {
        ty.bits().div_ceil(self.word.bits()) as usize
    }

    /// The integer that fills all the words of a `ty`.
    pub fn rounded_up(&self, ty: Ty) -> Ty {
        Ty::int(ty.bits().next_multiple_of(self.container(ty).bits()))
    }

    /// How many bits of its last word a `ty` uses.
    pub fn top_bits(&self, ty: Ty) -> u32 {
        (ty.bits() - 1) % self.word.bits() + 1
    }
}

#[derive(Debug, Default)]
pub(super) struct Values {
    /// The registers that another of the same type has replaced.
    pub forwarding: Forwarding,
    /// For a register of an illegal type, where its words start in `words`.
    first_words: SecondaryMap<Reg, Option<u32>>,
    words: Vec<Reg>,
    pub recorded: Recorded,
}

impl Values {
    pub fn clear(&mut self, function: &Function) {
        self.forwarding.reset(function);
        self.first_words.clear();
        self.first_words.resize(function.reg_count());
        self.words.clear();
        self.recorded.clear();
        self.recorded.shrink_to(64);
    }

    pub fn replacement(&self, reg: Reg, low: u32, word_bits: u32) -> Option<(Reg, u32)> {
        let split = |start: u32| (self.words[(start + low / word_bits) as usize], low % word_bits);
        self.forwarding.get(reg).map(|new| (new, low)).or_else(|| self.first_words[reg].map(split))
    }

    pub fn set_words(&mut self, reg: Reg, words: &[Reg]) {
        self.first_words[reg] = Some(self.words.len() as u32);
        self.words.extend_from_slice(words);
    }
}

impl Walk<'_> {
    /// One word of `reg`, whose definition has been visited. A legal register is its own only word.
    pub(super) fn word(&mut self, reg: Reg, index: usize) -> Reg {
        let values = &self.tables.values;
        let reg = values.forwarding.resolve(reg);
        if self.is_legal(reg) {
            return reg;
        }
        let (ty, container) = (self.emit.ty(reg), self.types.container(self.emit.ty(reg)));
        match (values.first_words[reg], self.emit.constant(reg)) {
            (Some(start), _) => values.forwarding.resolve(values.words[start as usize + index]),
            (_, Some(value)) if ty == Ty::I1 => self.emit.add_constant(container, value & 1),
            (_, Some(value)) => self.emit.add_constant(container, value >> (index as u32 * container.bits()).min(63)),
            _ => self.emit.add_leaf(container, Leaf::Undefined),
        }
    }

    pub(super) fn words(&mut self, reg: Reg) -> Words {
        (0..self.types.word_count(self.emit.ty(reg))).map(|index| self.word(reg, index)).collect()
    }
}
