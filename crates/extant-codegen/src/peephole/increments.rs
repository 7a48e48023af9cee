//! Pre- and post-indexing: folds a pointer's increment into an access through it. Failing that, it moves the increment
//! past the old value's last use.

use extant_mir::{
    Block, ControlFlow, Flags, Function, Inst, Operand, Properties, Reg, SecondaryMap, flags_are_live_after, op,
};
use rustc_hash::FxHashMap;

use super::steps::Addend;
use super::{Indexing, Peepholes};

/// The first and the last use of a register in the block that one scan went through.
#[derive(Clone, Copy, Debug)]
pub(super) struct Uses {
    scan: u32,
    first: Inst,
    last: Inst,
    /// The last use that is not an increment.
    pub(super) last_other: Option<Inst>,
}

#[derive(Debug, Default)]
pub(super) struct Increments {
    pub(super) feeds_phi: SecondaryMap<Reg, bool>,
    uses: SecondaryMap<Reg, Option<Uses>>,
    scans: u32,
    pub(super) position: SecondaryMap<Inst, u32>,
    pub(super) candidates: Vec<Inst>,
    /// The additions of the block in which steps are being joined.
    pub(super) sums: FxHashMap<(Operand, Addend), Inst>,
}

impl Increments {
    pub(super) fn start(&mut self, function: &Function, flow: &ControlFlow) {
        self.uses.clear();
        self.scans = 0;
        self.feeds_phi.clear();
        self.feeds_phi.resize(function.reg_count());
        for phi in flow.cfg.order().iter().flat_map(|&block| function.phis(block)) {
            function.input_regs(phi).for_each(|reg| self.feeds_phi[reg] = true);
        }
    }

    pub(super) fn join(&mut self, function: &mut Function, block: Block, target: &dyn Peepholes) {
        self.candidates.clear();
        self.candidates.extend(function.insts(block).filter(|&inst| target.increment(function, inst).is_some()));
        let may_move = |&increment: &Inst| target.joins_accesses() || self.feeds_phi[function.result(increment)];
        if !self.candidates.iter().any(may_move) {
            return;
        }
        self.scan(function, block);
        for index in (0..self.candidates.len()).rev() {
            let increment = self.candidates[index];
            if !self.fold(function, increment, target) && self.feeds_phi[function.result(increment)] {
                self.delay(function, increment, target);
            }
        }
    }

    pub(super) fn scan(&mut self, function: &Function, block: Block) {
        self.position.resize(function.inst_count());
        self.uses.resize(function.reg_count());
        self.scans += 1;
        let mut candidates = self.candidates.iter().peekable();
        for (position, inst) in function.insts(block).enumerate() {
            self.position[inst] = position as u32;
            let is_other = candidates.next_if_eq(&&inst).is_none();
            for reg in function.input_regs(inst).filter(|_| function[inst].opcode() != op::PHI) {
                let fresh = Uses { scan: self.scans, first: inst, last: inst, last_other: None };
                let uses = self.uses_of(reg).unwrap_or(fresh);
                self.uses[reg] =
                    Some(Uses { last: inst, last_other: if is_other { Some(inst) } else { uses.last_other }, ..uses });
            }
        }
    }

    pub(super) fn uses_of(&self, reg: Reg) -> Option<Uses> {
        self.uses[reg].filter(|uses| uses.scan == self.scans)
    }

    /// Whether the result of `increment` is not needed in its block before `inst`.
    pub(super) fn can_wait_for(&self, function: &Function, increment: Inst, inst: Inst) -> bool {
        let first_use = self.uses_of(function.result(increment)).map(|uses| uses.first);
        first_use.is_none_or(|first| self.position[first] >= self.position[inst])
    }

    fn fold(&self, function: &mut Function, increment: Inst, target: &dyn Peepholes) -> bool {
        let Some((old, step)) = target.increment(function, increment) else { return false };
        let new = function.result(increment);
        let old_uses = self.uses_of(old).expect("the increment uses it");
        let is_before = |a: Inst, b: Inst| self.position[a] <= self.position[b];
        let through_old =
            old_uses.last_other.filter(|&last| is_before(old_uses.last, last) || old_uses.last == increment);
        let through_new = self.uses_of(new).map(|uses| uses.first).filter(|&first| is_before(old_uses.last, first));
        for (access, base) in [(through_old, old), (through_new, new)] {
            let Some(access) =
                access.filter(|&access| function.is_placed(access) && function[access].access.is_simple())
            else {
                continue;
            };
            let Some(transfer) = target.transfer(function, access).filter(|transfer| transfer.base == base.into())
            else {
                continue;
            };
            let indexing = match transfer.offset {
                0 if base == new => Indexing::Pre,
                0 => Indexing::Post,
                offset if offset == step && base == old => Indexing::Pre,
                _ => continue,
            };
            let stores_pointer = function.input_regs(access).filter(|&reg| reg == old || reg == new).count() > 1;
            let is_in_order = self.can_wait_for(function, increment, access);
            if !stores_pointer
                && is_in_order
                && target.join_increment(&mut function.before(access), access, increment, indexing)
            {
                function.erase(access);
                function.erase(increment);
                return true;
            }
        }
        false
    }

    fn delay(&self, function: &mut Function, increment: Inst, target: &dyn Peepholes) {
        let Some((old, _)) = target.increment(function, increment) else { return };
        let last = self.uses_of(old).expect("the increment uses it").last;
        if last == increment || !function.is_placed(last) || function[last].has(Properties::TERMINATOR) {
            return;
        }
        let is_unread =
            self.uses_of(function.result(increment)).is_none_or(|uses| self.position[uses.first] > self.position[last]);
        let may_spoil_flags = function[increment].has(Properties::WRITES_FLAGS) && flags_are_live_after(function, last);
        if is_unread && !may_spoil_flags && !function[increment].flags.contains(Flags::FEEDS_FLAGS) {
            function.move_to(increment, function.after(last));
        }
    }
}
