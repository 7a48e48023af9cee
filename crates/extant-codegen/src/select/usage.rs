//! How values, symbols and slots were used before selection began.

use extant_mir::{EntityRef, FrameLayout, Function, Inst, Leaf, Reg, SecondaryMap, Slot, Symbol, op};

use super::Selector;

#[derive(Clone, Copy, Debug, Default)]
struct Roles {
    is_data: bool,
    feeds_phi: bool,
    /// Whether it is more than an address, even after a constant is added.
    is_more_than_a_base: bool,
}

/// The tables, which are reused between functions.
#[derive(Debug, Default)]
pub(super) struct Usage {
    roles: SecondaryMap<Reg, Roles>,
    /// The additions of a constant.
    offset_sums: Vec<Inst>,
    /// For each symbol, at how many different offsets it is used.
    offsets: SecondaryMap<Symbol, u32>,
    /// The frame as it would be without spills.
    frame: FrameLayout,
}

impl Usage {
    pub(super) fn compute(&mut self, function: &Function) {
        self.roles.clear();
        self.roles.resize(function.reg_count());
        self.offset_sums.clear();
        function.all_insts().for_each(|inst| {
            let inputs = function.inputs(inst);
            let opcode = function[inst].opcode();
            let data = match opcode {
                op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_PREFETCH => &[],
                op::G_STORE | op::G_MASKED_LOAD | op::G_MASKED_STORE => &inputs[..inputs.len() - 1],
                _ => inputs,
            };
            let adds_constant = opcode == op::G_ADD && function.constant(inputs[1].reg()).is_some();
            if adds_constant {
                self.offset_sums.push(inst);
            }
            for reg in data.iter().filter_map(|input| input.as_reg()) {
                let roles = &mut self.roles[reg];
                roles.is_data = true;
                roles.feeds_phi |= opcode == op::PHI;
                roles.is_more_than_a_base |= !adds_constant;
            }
        });
        for &sum in &self.offset_sums {
            let is_data = self.roles[function.result(sum)].is_data;
            self.roles[function.input(sum, 0)].is_more_than_a_base |= is_data;
        }
        self.frame.place_locals(&function.frame, false);
        self.offsets.clear();
        for reg in (0..function.reg_count()).map(Reg::new).filter(|&reg| function.use_count(reg) > 0) {
            if let Some(Leaf::Symbol(symbol, _)) = function.leaf(reg) {
                self.offsets[symbol] += 1;
            }
        }
    }
}

impl Selector<'_> {
    /// Whether every use of `reg` is as the address of a load or a store.
    pub fn is_only_an_address(&self, reg: Reg) -> bool {
        self.usage.roles.get(reg).is_some_and(|roles| !roles.is_data)
    }

    /// Whether every use of `reg` is as such an address, alone or plus a constant.
    pub fn is_only_a_base(&self, reg: Reg) -> bool {
        self.usage.roles.get(reg).is_some_and(|roles| !roles.is_more_than_a_base)
    }

    /// Whether a phi reads `reg`. Looking through such a value keeps the old one alive beside it, at the cost of a copy.
    pub fn feeds_phi(&self, reg: Reg) -> bool {
        self.usage.roles.get(reg).is_some_and(|roles| roles.feeds_phi)
    }

    /// Whether the function uses `symbol` at several offsets, which one base register could serve.
    pub fn has_several_offsets(&self, symbol: Symbol) -> bool {
        self.usage.offsets[symbol] > 1
    }

    /// About how far `slot` will be from the stack pointer, spills aside.
    pub fn slot_distance(&self, slot: Slot) -> i64 {
        self.usage.frame.estimate(&self.frame, slot)
    }
}
