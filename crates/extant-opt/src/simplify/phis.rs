//! Phis: those with only one value, those of aggregates, and what is known of a loop's counters.

use extant_bits::{Facts, Orders, Predicate};
use extant_edit::bits::comparison;
use extant_edit::build::Build;
use extant_edit::editor::phi_operands;
use extant_ir::{Block, Detail, Flags, Inst, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use super::Rewriter;

/// How many phis that pass one value around are looked through.
const MAX_WEB: usize = 8;
/// A phi of an aggregate with more members than this stays whole.
const MAX_MEMBERS: u64 = 4;

impl Rewriter<'_, '_> {
    fn live_inputs(&self, phi: Inst) -> impl Iterator<Item = (Value, Block)> {
        let block = self.editor.block_of(phi);
        let inputs = self.editor.body.incoming(phi).filter(move |&(_, from)| self.is_live_edge(from, block));
        inputs.map(|(value, from)| (self.editor.resolve(value), from))
    }

    pub(super) fn simplify_phi(&mut self, phi: Inst) -> Option<Value> {
        for operand in self.editor.body.operands_mut(phi) {
            *operand = self.editor.forward.resolve(*operand);
        }
        let value = self.only_value(phi).or_else(|| self.split_phi(phi));
        if value.is_none() && self.editor.graph.is_header(self.block) {
            self.bound_counter(phi);
        }
        value
    }

    /// The one value that `phi` takes, through any phis that come back to it.
    fn only_value(&self, phi: Inst) -> Option<Value> {
        let mut web: SmallVec<[Inst; MAX_WEB]> = smallvec![phi];
        let (mut only, mut undefined, mut next) = (None, None, 0);
        while let Some(&member) = web.get(next) {
            next += 1;
            for (value, _) in self.live_inputs(member) {
                let is_later = |&inner: &Inst| self.tables.flow.is_ahead(self.editor.block_of(inner));
                match self.editor.producer(value, Opcode::Phi) {
                    Some(inner) if web.contains(&inner) => {}
                    Some(inner)
                        if web.len() < MAX_WEB
                            && self.editor.body.operands(inner).len() <= 8 * MAX_WEB
                            && is_later(&inner) =>
                    {
                        web.push(inner)
                    }
                    _ if value.is_undefined() => undefined = Some(undefined.map_or(value, |other| value.min(other))),
                    _ if *only.get_or_insert(value) == value => {}
                    _ => return None,
                }
            }
        }
        match (only, undefined) {
            (Some(value), Some(undefined)) => {
                (self.is_defined_above(value) && self.can_stand_for(value, undefined)).then_some(value)
            }
            _ => only.or(undefined),
        }
    }

    /// A phi for each member, so that what was put in on each edge can be seen.
    fn split_phi(&mut self, phi: Inst) -> Option<Value> {
        let (view, ty) = (self.view(), self.editor.body[phi].ty);
        (!ty.is_scalar() && view.is_aggregate(ty) && view.member_count(ty) <= MAX_MEMBERS).then_some(())?;
        let inputs: Vec<(Value, Block)> = self.live_inputs(phi).collect();
        let is_built = |&(value, _): &(Value, Block)| {
            value.is_const() || self.editor.producer(value, Opcode::InsertValue).is_some()
        };
        let comes_too_late = |&(value, from): &(Value, Block)| value == self.editor.terminator(from).into();
        (inputs.iter().any(is_built) && !inputs.iter().any(comes_too_late)).then_some(())?;
        let mut members = SmallVec::<[Value; 4]>::new();
        for index in 0..view.member_count(ty) {
            let mut parts = inputs.clone();
            for (value, from) in &mut parts {
                let end = self.editor.terminator(*from);
                *value =
                    self.member_put_in(*value, index).unwrap_or_else(|| self.editor.before(end).extract(*value, index));
            }
            let member = self.editor.add_phi(self.block, self.type_of(parts[0].0), &phi_operands(parts));
            self.editor.body.copy_origin(phi, member);
            self.count_new();
            members.push(self.visit(member));
        }
        // The members are put together after all phis, where the walk is yet to come.
        let start = self.editor.start_of(self.block);
        let whole = self.editor.before(start).aggregate(ty, &members);
        self.count_new();
        Some(whole)
    }

    fn member_put_in(&self, mut whole: Value, index: u64) -> Option<Value> {
        for _ in 0..2 * MAX_MEMBERS {
            let Some(insert) = self.editor.producer(whole, Opcode::InsertValue) else { break };
            let &[rest, member, position] = &self.editor.operands(insert)[..] else { return None };
            if self.view().as_u64(position) == Some(index) {
                return Some(member);
            }
            whole = rest;
        }
        self.view().member(whole, index)
    }

    /// The flags of `value` and its constant step, if it is `phi` plus that.
    fn step_of(&self, phi: Inst, value: Value) -> Option<(Flags, i64)> {
        let sum = self.editor.producer(value, Opcode::Add).filter(|&sum| self.editor.operand(sum, 0) == phi.into())?;
        Some((self.editor.body[sum].flags, self.view().as_i64(self.editor.operand(sum, 1))?))
    }

    pub(super) fn phi_facts(&self, phi: Inst, width: u32) -> Facts {
        let (mut facts, mut keeps_sign, mut zeros) = (None::<Facts>, true, width);
        for (value, _) in self.live_inputs(phi).filter(|&(value, _)| value != phi.into()) {
            match self.step_of(phi, value) {
                Some((flags, step)) => {
                    keeps_sign &= flags.contains(Flags::NSW) && step >= 0;
                    zeros = zeros.min(step.trailing_zeros()).min(width - 1);
                }
                None => {
                    let own = self.facts_ahead(value, width);
                    facts = Some(facts.map_or(own, |facts| facts.meet(own)));
                }
            }
        }
        let facts = facts.unwrap_or(Facts::unknown(width));
        if zeros == width {
            return facts;
        }
        let sign = extant_bits::high_bits(width, u32::from(keeps_sign));
        Facts::new(width, facts.zeros() & (sign | extant_bits::low_bits(zeros.min(facts.trailing_zeros()))), 0, 1)
    }

    /// The facts of `value`, which the walk may not have reached.
    fn facts_ahead(&self, value: Value, width: u32) -> Facts {
        match value
            .as_inst()
            .filter(|&inst| !self.tables.entries[inst].is_visited && self.editor.body[inst].opcode != Opcode::Phi)
        {
            Some(inst) => extant_edit::bits::transfer(self.view(), inst, |_, width| Some(Facts::unknown(width)))
                .unwrap_or(Facts::unknown(width)),
            None => self.facts(value),
        }
    }

    /// Notes what holds of a phi in a loop's header on entry, and again each time that the latch comes back.
    fn bound_counter(&mut self, phi: Inst) -> Option<()> {
        use Predicate::*;
        let inputs: SmallVec<[_; 3]> = self.live_inputs(phi).take(3).collect();
        let is_back = |from| self.editor.graph.dominators.dominates(self.block, from);
        let (start, (next, latch)) = match inputs[..] {
            [entry, back] if !is_back(entry.1) && is_back(back.1) => (entry.0, back),
            _ => return None,
        };
        let step = self.step_of(phi, next);
        if let Some((flags, step)) = step {
            let signed = flags.contains(Flags::NSW).then_some(if step >= 0 { Sge } else { Sle });
            let orders = signed.into_iter().chain(flags.contains(Flags::NUW).then_some(Uge)).map(Orders::of);
            orders.reduce(|a, b| a & b).inspect(|&orders| self.relate(phi.into(), orders, start));
        }
        let (condition, targets) = self.editor.branch(latch).filter(|(_, [yes, no])| yes != no)?;
        let test = condition.as_inst()?;
        let (Detail::ICmp(predicate), &[a, b]) = (self.editor.body[test].detail, &self.editor.operands(test)[..])
        else {
            return None;
        };
        let predicate = if targets[0] == self.block { comparison(predicate) } else { comparison(predicate).negated() };
        let (predicate, bound) =
            if a == next { (predicate, b) } else { (b == next).then_some((predicate.swapped(), a))? };
        self.is_defined_above(bound).then_some(())?;
        let at_start = self.orders(start, bound);
        // Steps of one cannot pass the bound without meeting it.
        let kept = match (predicate, step) {
            (Ne, Some((_, 1))) => [Ult, Slt, Ne],
            (Ne, Some((_, -1))) => [Ugt, Sgt, Ne],
            _ => [predicate; 3],
        };
        let orders = kept.into_iter().filter(|&kept| at_start.implies(kept)).map(Orders::of).reduce(|a, b| a & b)?;
        self.relate(phi.into(), orders, bound);
        Some(())
    }
}
