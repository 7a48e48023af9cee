//! Removal of extensions after selection, from what the selected instructions state about their bits.
//!
//! Needs target MIR in SSA form. Leaves each removed extension as a `COPY`, and no `KNOWN_ZEXT` or `KNOWN_SEXT`. From
//! here on the whole of a register may matter, whatever its type.
//!
//! No two removals lean on each other, because each step starts from a fresh analysis of the code as it then is:
//!
//! 1. Extensions that change nothing, by the facts of their inputs, go.
//! 2. A producer that stands in the way of that becomes a [`Variant`], if nothing reads the bits in which they differ.
//!    On the same terms, an extension of a phi moves to rarer edges into it. Step 1 is then repeated.
//! 3. Extensions whose changes nobody reads go, and producers become better variants on the same terms.

mod known;
mod producers;
mod read;

use extant_bits::{Facts, low_bits};
use extant_mir::{ControlFlow, Function, Inst, Reg, op};

use crate::journal::{Change, Journal, describe_bits, describe_operand};
use crate::semantics::{BitFacts, Statement, Variant};

/// An instruction that only extends or masks `source`.
#[derive(Clone, Copy)]
struct Extension {
    inst: Inst,
    source: Reg,
}

/// The pass, with its buffers.
#[derive(Default)]
pub struct ExtensionRemover {
    extensions: Vec<Extension>,
    /// Producers, and their better variants.
    changes: Vec<(Inst, Variant)>,
    steps: Vec<producers::Step>,
    /// The steps that each serve one extension.
    plans: Vec<std::ops::Range<usize>>,
    promises: Vec<Inst>,
    statement: Statement,
    known: known::Known,
    read: read::Read,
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
        for promise in self.promises.drain(..) {
            function.rewrite(promise, op::COPY, &[function.inputs(promise)[0]]);
        }
    }

    fn collect(&mut self, function: &Function, flow: &ControlFlow, target: &dyn BitFacts) {
        self.extensions.clear();
        for inst in flow.cfg.order().iter().flat_map(|&block| function.insts(block)) {
            let opcode = function[inst].opcode();
            if matches!(opcode, op::KNOWN_ZEXT | op::KNOWN_SEXT) {
                self.promises.push(inst);
            } else if target.may_only_extend(opcode) && function[inst].is_pure() {
                self.statement.read(target, function, inst);
                let source = self.statement.extended_input().and_then(|index| function.inputs(inst)[index].as_reg());
                let source = source.filter(|_| general_result(function, inst).is_some());
                self.extensions.extend(source.map(|source| Extension { inst, source }));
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
        let (statement, known) = (&mut self.statement, &mut self.known);
        let mut remove =
            |function: &mut Function, statement: &mut Statement, extension: Extension, facts: Facts, place| {
                statement.read(target, function, extension.inst);
                let is_redundant = statement.unchanged_bits(facts) == all;
                if is_redundant {
                    journal.note(function[extension.inst].origin, Change::Removed, || {
                        let fact = describe_operand(facts).unwrap_or_else(|| "it changes no bit".to_owned());
                        format!("{fact}{place}")
                    });
                    function.rewrite(extension.inst, op::COPY, &[extension.source.into()]);
                }
                is_redundant
            };
        // Most are settled by the producer alone, which saves solving all that lies behind it.
        self.extensions.retain(|&extension| {
            let facts = known::by_producer_alone(function, target, statement, extension.source);
            !remove(function, statement, extension, facts, ", as the instruction selected for it leaves it")
        });
        known.solve(function, target, statement, self.extensions.iter().map(|extension| extension.source));
        self.extensions.retain(|&extension| {
            let facts = known.facts(function, extension.source);
            let guarded = known::under_branches(function, flow, target, statement, extension, facts);
            !remove(function, statement, extension, facts, ", on every path, as the selected instructions leave it")
                && (guarded == facts || !remove(function, statement, extension, guarded, ", past a dominating branch"))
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
            for inst in flow.cfg.order().iter().flat_map(|&block| function.insts(block)) {
                let variants = general_result(function, inst).into_iter().flat_map(|_| target.variants(function, inst));
                self.changes
                    .extend(variants.filter(|variant| variant.is_better).take(1).map(|variant| (inst, variant)));
            }
        }
        let subjects =
            self.extensions.iter().map(|extension| extension.inst).chain(self.changes.iter().map(|change| change.0));
        self.read.solve(function, target, &mut self.statement, subjects.map(|inst| function.result(inst)));
        for &(inst, variant) in &self.changes {
            if self.read.bits(function.result(inst)) & !low_bits(variant.same_bits) == 0 {
                self.read.report_change(function, function.result(inst), low_bits(variant.same_bits), journal);
                producers::vary(function, inst, variant, journal);
            }
        }
        let unknown = Facts::unknown(function.machine.word.bits());
        for &Extension { inst, source } in &self.extensions {
            let (result, origin) = (function.result(inst), function[inst].origin);
            self.statement.read(target, function, inst);
            if self.statement.extended_input().is_none() {
                continue;
            }
            let read = self.read.bits(result);
            let needed = read & !self.statement.unchanged_bits(unknown);
            if needed == 0 {
                self.read.report_change(function, result, self.statement.unchanged_bits(unknown), journal);
                journal
                    .note(origin, Change::Removed, || format!("the selected users read only {}", describe_bits(read)));
                function.rewrite(inst, op::COPY, &[source.into()]);
            } else if journal.is_kept()
                && let Some((user, bits)) = self.read.reader(function, target, &mut self.statement, result, needed)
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
