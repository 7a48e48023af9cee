//! Who reads each register.

use cranelift_entity::EntityRef;
use extant_graph::Lists;

use crate::{Function, Inst, Reg};

/// A snapshot of the instructions that read each register. Later edits do not show in it.
#[derive(Debug, Default)]
pub struct Users {
    lists: Lists<Inst>,
    pairs: Vec<(u32, Inst)>,
}

impl Users {
    /// Takes the snapshot.
    pub fn compute(&mut self, function: &Function) {
        self.pairs.clear();
        for inst in function.layout.iter().flat_map(|&block| function.insts(block)) {
            self.pairs.extend(function.input_regs(inst).map(|reg| (reg.as_u32(), inst)));
        }
        self.lists.group(function.reg_count(), &self.pairs);
    }

    /// The readers of `reg` in layout order, once for each operand; none for a newer register.
    #[inline]
    pub fn of(&self, reg: Reg) -> &[Inst] {
        if reg.index() < self.lists.count() { self.lists.get(reg.index()) } else { &[] }
    }
}
