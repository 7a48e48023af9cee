//! A sparse set, after Briggs and Torczon.

use cranelift_entity::SecondaryMap;

use crate::Reg;

/// A set of registers that is cleared in constant time, and numbers its members in the order of insertion.
#[derive(Debug, Default)]
pub struct SparseSet {
    dense: Vec<Reg>,
    /// An entry counts only if `dense` agrees.
    sparse: SecondaryMap<Reg, u32>,
}

impl SparseSet {
    /// Removes every member.
    pub fn clear(&mut self) {
        self.dense.clear();
    }

    /// The members, each at the index that is its number.
    pub fn regs(&self) -> &[Reg] {
        &self.dense
    }

    /// The number of `reg`, if it is a member.
    #[inline]
    pub fn number(&self, reg: Reg) -> Option<u32> {
        Some(self.sparse[reg]).filter(|&number| self.dense.get(number as usize) == Some(&reg))
    }

    /// Adds `reg`, unless it is a member.
    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        if self.number(reg).is_none() {
            self.sparse[reg] = self.dense.len() as u32;
            self.dense.push(reg);
        }
    }
}
