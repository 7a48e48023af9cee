//! `remove-extensions`: redundant extension elimination, by known and demanded bits of selected instructions.
//!
//! Needs target MIR in SSA form. Leaves each removed extension as a `COPY`, and no `KNOWN_ZEXT` or `KNOWN_SEXT`. From
//! here on the whole of a register may matter, whatever its type.
//!
//! No two removals depend on each other, because each step starts from a fresh analysis of the code as it then is:
//!
//! 1. Extensions that change nothing, by the known bits of their inputs, are removed.
//! 2. A producer that prevents that becomes a [`Variant`], if nothing reads the bits in which they differ.
//!    Likewise, an extension of a phi moves to its colder incoming edges. Step 1 is then repeated.
//! 3. Extensions whose changed bits are not demanded are removed, and producers likewise become cheaper variants.

mod demanded;
mod known;
mod producers;

use extant_bits::{Facts, low_bits};
use extant_mir::{ControlFlow, Function, Inst, Reg, op};

use crate::journal::{Change, Journal, describe_bits, describe_operand};
use crate::semantics::{BitFacts, Semantics, Variant};

/// An instruction that only extends or masks `source`.
#[derive(Clone, Copy)]
struct Candidate {
    inst: Inst,
    source: Reg,
}

/// The pass, with its buffers.
#[derive(Default)]
pub struct ExtensionRemover {
    extensions: Vec<Candidate>,
    /// Producers, and their better variants.
    changes: Vec<(Inst, Variant)>,
    steps: Vec<producers::Step>,
    /// The steps that each serve one extension.
    plans: Vec<std::ops::Range<usize>>,
    assertions: Vec<Inst>,
    semantics: Semantics,
    known: known::Known,
    demanded: demanded::Demanded,
}

/// The general register that is the first result of `inst`.
fn general_result(function: &Function, inst: Inst) -> Option<Reg> {
    function.results(inst).first()?.as_reg().filter(|&reg| function.ty(reg).is_scalar_int())
}

/// Whether `inst` passes on one of its register inputs as it is.
fn is_move(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].opcode(), op::COPY | op::PHI) && function.input_regs(inst).next().is_some()
}

impl ExtensionRemover {
    /// Removes the needless extensions of `function`.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow, target: &dyn BitFacts, journal: &mut Journal) {
        self.collect(function, flow, target);
        self.remove_redundant(function, flow, target, journal);
        if self.change_producers(function, target, journal) {
            self.remove_redundant(function, flow, target, journal);
        }
        self.remove_unread(function, flow, target, journal);
        for assertion in self.assertions.drain(..) {
            function.rewrite(assertion, op::COPY, &[function.inputs(assertion)[0]]);
        }
    }

    fn collect(&mut self, function: &Function, flow: &ControlFlow, target: &dyn BitFacts) {
        self.extensions.clear();
        for inst in flow.cfg.order().iter().flat_map(|&block| function.insts(block)) {
            let opcode = function[inst].opcode();
            if matches!(opcode, op::KNOWN_ZEXT | op::KNOWN_SEXT) {
                self.assertions.push(inst);
            } else if target.may_only_extend(opcode) && function[inst].is_pure() {
                self.semantics.read(target, function, inst);
                let source = self.semantics.extended_input().and_then(|index| function.inputs(inst)[index].as_reg());
                let source = source.filter(|_| general_result(function, inst).is_some());
                self.extensions.extend(source.map(|source| Candidate { inst, source }));
            }
        }
    }

    fn remove_redundant(
        &mut self,
        function: &mut Function,
        flow: &ControlFlow,
        target: &dyn BitFacts,
        journal: &mut Journal,
    ) {
        let all = low_bits(function.machine.word.bits());
        let (semantics, known) = (&mut self.semantics, &mut self.known);
        let mut remove =
            |function: &mut Function, semantics: &mut Semantics, extension: Candidate, facts: Facts, place| {
                semantics.read(target, function, extension.inst);
                let is_redundant = semantics.unchanged_bits(facts) == all;
                if is_redundant {
                    journal.note(function[extension.inst].origin, Change::Removed, || {
                        let fact = describe_operand(facts).unwrap_or_else(|| "it changes no bit".to_owned());
                        format!("{fact}{place}")
                    });
                    function.rewrite(extension.inst, op::COPY, &[extension.source.into()]);
                }
                is_redundant
            };
        // The producer alone decides most cases, which avoids solving for all its inputs.
        self.extensions.retain(|&extension| {
            let facts = known::by_producer_alone(function, target, semantics, extension.source);
            !remove(function, semantics, extension, facts, ", as the instruction selected for it leaves it")
        });
        known.solve(function, target, semantics, self.extensions.iter().map(|extension| extension.source));
        self.extensions.retain(|&extension| {
            let facts = known.facts(function, extension.source);
            let guarded = known::under_branches(function, flow, target, semantics, extension, facts);
            !remove(function, semantics, extension, facts, ", on every path, as the selected instructions leave it")
                && (guarded == facts || !remove(function, semantics, extension, guarded, ", past a dominating branch"))
        });
    }

    fn remove_unread(
        &mut self,
        function: &mut Function,
        flow: &ControlFlow,
        target: &dyn BitFacts,
        journal: &mut Journal,
    ) {
        self.changes.clear();
        if target.has_better_variants() {
            let insts = flow.cfg.order().iter().flat_map(|&block| function.insts(block));
            insts.filter(|&inst| general_result(function, inst).is_some()).for_each(|inst| {
                if let Some(&variant) = target.variants(function, inst).iter().find(|variant| variant.is_better) {
                    self.changes.push((inst, variant));
                }
            });
        }
        let subjects =
            self.extensions.iter().map(|extension| extension.inst).chain(self.changes.iter().map(|change| change.0));
        self.demanded.solve(function, target, &mut self.semantics, subjects.map(|inst| function.result(inst)));
        for &(inst, variant) in &self.changes {
            if self.demanded.bits(function.result(inst)) & !low_bits(variant.same_bits) == 0 {
                self.demanded.report_change(function, function.result(inst), low_bits(variant.same_bits), journal);
                producers::vary(function, inst, variant, journal);
            }
        }
        let unknown = Facts::unknown(function.machine.word.bits());
        for &Candidate { inst, source } in &self.extensions {
            let (result, origin) = (function.result(inst), function[inst].origin);
            self.semantics.read(target, function, inst);
            if self.semantics.extended_input().is_none() {
                continue;
            }
            let read = self.demanded.bits(result);
            let needed = read & !self.semantics.unchanged_bits(unknown);
            if needed == 0 {
                self.demanded.report_change(function, result, self.semantics.unchanged_bits(unknown), journal);
                journal
                    .note(origin, Change::Removed, || format!("the selected users read only {}", describe_bits(read)));
                function.rewrite(inst, op::COPY, &[source.into()]);
            } else if journal.is_kept()
                && let Some((user, bits)) = self.demanded.reader(function, target, &mut self.semantics, result, needed)
            {
                journal.note(origin, Change::KeptFor(function[user].origin), || {
                    format!("that user reads {}", describe_bits(bits))
                });
            }
        }
    }
}

impl Variant {
    fn apply(self, function: &mut Function, inst: Inst) {
        function.set_opcode(inst, self.opcode);
        function[inst].shape = self.shape;
    }
}
