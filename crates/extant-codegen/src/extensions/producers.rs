//! Changes what feeds an extension through phis and copies, so that the extension becomes redundant.
//!
//! A producer may become a [`Variant`]. An input of a phi may be extended on its edge, if that runs less often than the
//! extension does. Either changes only bits that nothing reads, and a plan is followed only if that holds for all of it.

use extant_bits::{Facts, low_bits};
use extant_mir::{Function, Inst, Position, Properties, Reg, op};
use smallvec::SmallVec;

use super::known::{self, Known};
use super::{Candidate, ExtensionRemover, general_result, is_move};
use crate::journal::{Change, Journal};
use crate::semantics::{BitFacts, Semantics, Variant};

/// How many phis may feed one extension, if their inputs are to be changed.
const LARGEST_WEB: usize = 24;
/// An edge that runs this much less often than the extension gets its own, whatever lies behind it.
const RARE: f32 = 1.0 / 32.0;

/// One step of a plan.
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// The producer becomes the variant.
    Vary(Inst, Variant),
    /// The input of `phi` at `index`, which is `value`, gets an extension like `model`.
    Extend { phi: Inst, index: usize, value: Reg, model: Candidate, same_bits: u32 },
}

impl Step {
    /// The instruction whose result changes, and how many of its low bits do not.
    fn effect(self) -> (Inst, u32) {
        match self {
            Step::Vary(inst, variant) => (inst, variant.same_bits),
            Step::Extend { phi, same_bits, .. } => (phi, same_bits),
        }
    }
}

/// Plans for one extension.
struct Planner<'a> {
    function: &'a mut Function,
    target: &'a dyn BitFacts,
    semantics: &'a mut Semantics,
    known: &'a Known,
    extension: Candidate,
}

impl Planner<'_> {
    fn suffices(&mut self, facts: Facts) -> bool {
        self.semantics.read(self.target, self.function, self.extension.inst);
        self.semantics.unchanged_bits(facts) == low_bits(facts.width())
    }

    fn frequency(&self, inst: Inst) -> f32 {
        self.function[self.function.block_of(inst)].frequency
    }

    /// The instruction behind any copies that gives `reg`.
    fn origin(&self, reg: Reg) -> Option<Inst> {
        let reg = known::past_copies(self.function, reg);
        self.function.producer(reg).filter(|&inst| general_result(self.function, inst) == Some(reg))
    }

    fn variation(&mut self, producer: Inst) -> Option<Step> {
        if is_move(self.function, producer) {
            return None;
        }
        let (original, reg) = (self.function[producer], self.function.result(producer));
        let variant = self.target.variants(self.function, producer).into_iter().find(|variant| {
            variant.apply(self.function, producer);
            let facts = known::by_producer_alone(self.function, self.target, self.semantics, reg);
            self.function.set_opcode(producer, original.opcode());
            self.function[producer].shape = original.shape;
            self.suffices(facts)
        })?;
        Some(Step::Vary(producer, variant))
    }

    /// The step that extends an input of `phi` on its edge, and how often that runs.
    fn extension_on_edge(&mut self, phi: Inst, index: usize) -> Option<(Step, f32)> {
        let (function, model) = (&*self.function, self.extension);
        let (value, branch) =
            (function.input(phi, index), function.terminator(function.inputs(phi)[index + 1].block()));
        let keeps_flags = |inst: Inst| !function[inst].has(Properties::WRITES_FLAGS);
        let is_repeatable =
            |inst: Inst| function[inst].is_pure() && keeps_flags(inst) && function.input_regs(inst).next().is_none();
        let mut others = function.input_regs(model.inst).filter(|&reg| reg != model.source);
        let is_movable = keeps_flags(model.inst) && others.all(|reg| function.producer(reg).is_some_and(is_repeatable));
        if !is_movable || function.producer(value) == Some(branch) {
            return None;
        }
        self.semantics.read(self.target, function, model.inst);
        let same_bits = self.semantics.unchanged_bits(Facts::unknown(function.machine.word.bits())).trailing_ones();
        Some((Step::Extend { phi, index, value, model, same_bits }, self.frequency(branch)))
    }

    /// Adds to `steps` what it takes to make the extension redundant, if that pays.
    fn plan(&mut self, steps: &mut Vec<Step>) -> Option<()> {
        let root = self.origin(self.extension.source)?;
        if self.function[root].opcode() != op::PHI {
            steps.push(self.variation(root)?);
            return Some(());
        }
        // An extension that runs more often than its input changes will be hoisted.
        let gain = self.frequency(self.extension.inst).min(self.frequency(root));
        let (mut web, mut next, mut cost) = (SmallVec::<[Inst; LARGEST_WEB]>::from_slice(&[root]), 0, 0.0);
        while let Some(&phi) = web.get(next) {
            next += 1;
            for index in (0..self.function.inputs(phi).len()).step_by(2) {
                let input = self.function.input(phi, index);
                let origin = self.origin(input);
                if origin.is_some_and(|inst| web.contains(&inst))
                    || self.suffices(self.known.facts(self.function, input))
                {
                    continue;
                }
                if let Some(step) = origin.and_then(|inst| self.variation(inst)) {
                    steps.push(step);
                    continue;
                }
                let on_edge = self.extension_on_edge(phi, index);
                let is_rare = on_edge.is_some_and(|(_, frequency)| frequency < gain * RARE);
                match origin.filter(|&inst| self.function[inst].opcode() == op::PHI) {
                    Some(inner) if !is_rare && web.len() < LARGEST_WEB => web.push(inner),
                    _ => {
                        let (step, frequency) = on_edge?;
                        cost += frequency;
                        (cost < 0.75 * gain).then(|| steps.push(step))?;
                    }
                }
            }
        }
        Some(())
    }
}

impl ExtensionRemover {
    /// Makes the changes that would let an extension go, and says whether there was one.
    pub(super) fn change_producers(
        &mut self,
        function: &mut Function,
        target: &dyn BitFacts,
        journal: &mut Journal,
    ) -> bool {
        self.steps.clear();
        self.plans.clear();
        for &extension in &self.extensions {
            let start = self.steps.len();
            let mut planner =
                Planner { function, target, semantics: &mut self.semantics, known: &self.known, extension };
            match planner.plan(&mut self.steps) {
                Some(()) => self.plans.push(start..self.steps.len()),
                None => self.steps.truncate(start),
            }
        }
        let changed = |step: &Step| function.result(step.effect().0);
        self.demanded.solve(function, target, &mut self.semantics, self.steps.iter().map(changed));
        let is_unnoticed = |step: &Step| self.demanded.bits(changed(step)) & !low_bits(step.effect().1) == 0;
        self.plans.retain(|plan| !plan.is_empty() && self.steps[plan.clone()].iter().all(is_unnoticed));
        for &step in self.plans.iter().flat_map(|plan| &self.steps[plan.clone()]) {
            let (changed, same_bits) = step.effect();
            self.demanded.report_change(function, function.result(changed), low_bits(same_bits), journal);
            match step {
                Step::Vary(inst, variant) => vary(function, inst, variant, journal),
                Step::Extend { phi, index, value, model, .. } if function.input(phi, index) == value => {
                    self.extensions.push(extend_on_edge(function, phi, index, model));
                    let reason = || "it moved to the inputs of a phi, which run less often".to_owned();
                    journal.note(function[model.inst].origin, Change::Converted, reason);
                }
                // An earlier plan has done it.
                Step::Extend { .. } => {}
            }
        }
        !self.plans.is_empty()
    }
}

/// Turns `inst` into a variant whose differences nothing reads.
pub(super) fn vary(function: &mut Function, inst: Inst, variant: Variant, journal: &mut Journal) {
    variant.apply(function, inst);
    let name = function.machine.describe(variant.opcode).name;
    let reason = || format!("nothing reads beyond its low {} bits, so it became {name}", variant.same_bits);
    journal.note(function[inst].origin, Change::Converted, reason);
}

fn extend_on_edge(function: &mut Function, phi: Inst, index: usize, model: Candidate) -> Candidate {
    let source = function.input(phi, index);
    let position = Position::Before(function.terminator(function.inputs(phi)[index + 1].block()));
    let repeat = |function: &mut Function, inst: Inst, like: Reg, position| {
        let (result, inputs) = (function.add_reg_like(like), SmallVec::<[_; 4]>::from_slice(function.inputs(inst)));
        let copy = function.create_like(inst, &[result.into()], &inputs);
        function.place(copy, position);
        copy
    };
    let inst = repeat(function, model.inst, source, position);
    for place in 0..function.inputs(inst).len() {
        let Some(old) = function.inputs(inst)[place].as_reg() else { continue };
        let constant = function.producer(old).filter(|_| old != model.source);
        let new = constant.map(|constant| repeat(function, constant, old, Position::Before(inst)));
        function.set_input_reg(inst, place, new.map_or(source, |new| function.result(new)));
    }
    function.set_input_reg(phi, index, function.result(inst));
    Candidate { inst, source }
}
