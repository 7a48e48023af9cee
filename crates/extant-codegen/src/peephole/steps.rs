//! Post-increment chains for accesses that take no offset, such as NEON's `vld1`: each computes the next address, in
//! place of an addition to their common base.

use extant_mir::{Block, Function, Inst, Operand, Reg, op};

use super::Peepholes;
use super::increments::Increments;

/// What is added to a base.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Addend {
    Constant(i64),
    Register,
}

/// The register or the slot, and the constant, if `inst` adds the two.
fn constant_sum(function: &Function, inst: Inst, target: &dyn Peepholes) -> Option<(Operand, i64)> {
    let in_frame = || target.slot_address(function, inst).map(|(slot, offset)| (Operand::Slot(slot, 0), offset));
    target.increment(function, inst).map(|(base, step)| (base.into(), step)).or_else(in_frame)
}

impl Increments {
    /// Joins what it can in `block`. Later accesses choose first, since a loop's pointer should advance last.
    pub(super) fn join_steps(&mut self, function: &mut Function, block: Block, target: &dyn Peepholes) {
        if !function.insts(block).any(|inst| target.steppable_address(function, inst).is_some()) {
            return;
        }
        self.candidates.clear();
        self.sums.clear();
        self.sums.shrink_to(64);
        for inst in function.insts(block) {
            if let Some((base, step)) = constant_sum(function, inst, target) {
                self.sums.insert((base, Addend::Constant(step)), inst);
            } else if let Some(terms) = target.register_sum(function, inst) {
                self.sums.extend(terms.map(|base| ((base.into(), Addend::Register), inst)));
            } else {
                continue;
            }
            self.candidates.push(inst);
        }
        // An addition that gives a later access its address keeps the base alive, like any other user.
        self.candidates.retain(|&sum| self.feeds_phi[function.result(sum)]);
        self.scan(function, block);
        let mut cursor = function.last(block);
        while let Some(access) = cursor {
            if let Some((sum, stride)) = self.step_for(function, block, access, target) {
                let next = function.result(sum);
                function.erase(sum);
                cursor = function.previous(access);
                target.join_step(&mut function.before(access), access, next, stride);
                function.erase(access);
            } else {
                cursor = function.previous(access);
            }
        }
    }

    /// An addition that `access` could do, and the register that it adds unless that is the size of the access.
    fn step_for(
        &self,
        function: &Function,
        block: Block,
        access: Inst,
        target: &dyn Peepholes,
    ) -> Option<(Inst, Option<Reg>)> {
        let address = target.steppable_address(function, access)?;
        let (size, position) = (i64::from(function[access].access.bytes), |inst: Inst| self.position[inst]);
        let (base, offset) = function
            .producer(address)
            .and_then(|sum| constant_sum(function, sum, target))
            .unwrap_or((address.into(), 0));
        let is_finished = |reg| {
            self.uses_of(reg).and_then(|uses| uses.last_other).is_none_or(|last| position(last) <= position(access))
        };
        let is_ready = |reg| {
            let is_earlier = |producer: Inst| {
                function.block_of(producer) != block
                    || function[producer].opcode() == op::PHI
                    || self.position.get(producer).is_some_and(|&at| at < position(access))
            };
            function.producer(reg).is_some_and(is_earlier)
        };
        let keys = [
            (base, Addend::Constant(offset + size)),
            (address.into(), Addend::Constant(size)),
            (address.into(), Addend::Register),
        ];
        keys.into_iter().find_map(|key| {
            let sum = *self.sums.get(&key).filter(|&&sum| function.is_placed(sum))?;
            let next = function.result(sum);
            // A loop's pointer that advanced while the old one is still needed would take two copies.
            let is_cheap = !self.feeds_phi[next] || (base.as_reg().is_some_and(is_finished) && is_finished(address));
            let can_wait =
                self.can_wait_for(function, sum, access) && function.input_regs(access).all(|reg| reg != next);
            let stride = match key.1 {
                Addend::Register => Some(function.input_regs(sum).find(|&term| term != address && is_ready(term))?),
                Addend::Constant(_) => None,
            };
            (is_cheap && can_wait).then_some((sum, stride))
        })
    }
}
