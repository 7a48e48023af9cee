//! Who reads each register.

use cranelift_entity::EntityRef;
use extant_graph::Lists;

use crate::{Block, Function, Inst, Reg};

/// A snapshot of the instructions that read each register. Later edits do not show in it.
#[derive(Debug, Default)]
pub struct Users {
    lists: Lists<Inst>,
    pairs: Vec<(u32, Inst)>,
}

impl Users {
    /// Takes a snapshot of the readers in `blocks`.
    pub fn compute(&mut self, function: &Function, blocks: &[Block]) {
        self.pairs.clear();
        for &block in blocks {
            for inst in function.insts(block) {
                function.input_regs(inst).for_each(|reg| self.pairs.push((reg.as_u32(), inst)));
            }
        }
        self.lists.group(function.reg_count(), &self.pairs);
    }

    /// The readers of `reg` in the order of the blocks, once for each operand; none for a newer register.
    #[inline]
    pub fn of(&self, reg: Reg) -> &[Inst] {
        if reg.index() < self.lists.count() { self.lists.get(reg.index()) } else { &[] }
    }
}
