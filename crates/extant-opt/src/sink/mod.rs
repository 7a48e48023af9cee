//! Sinks extensions and shuffles to the instructions that can perform them.
//!
//! An operand from another block is copied to just before its user, and an original that is left without users is
//! erased. [`patterns`] says which operands fold. Two rules limit the copying:
//!
//! - Nothing goes into a block that may run more often, unless it costs nothing there.
//! - Some operands move only if all their users take a copy, so that the original goes away.

mod patterns;

use extant_ir::{Block, Body, EntityRef, Inst, Module, View};

use crate::report::Report;
use crate::target::extension_of;
use crate::{Graph, Outcome, TargetCosts, debug, refill};
use patterns::{Fold, Gain, Matcher};

#[derive(Default)]
pub(crate) struct Sinker {
    folds: Vec<Fold>,
    /// By fold: the instruction that stands in the user's block for the operand, if one does.
    placed: Vec<Option<Inst>>,
    /// By instruction: how many uses it has.
    uses: Vec<u32>,
    /// By instruction: how many of its uses can fold it without running it more often.
    folding_uses: Vec<u32>,
    copied: Vec<Inst>,
    has_irreducible_cycle: bool,
}

impl Sinker {
    pub fn run(
        &mut self,
        module: &Module,
        body: &mut Body,
        costs: &dyn TargetCosts,
        graph: &mut Graph,
        report: &mut Report,
    ) {
        if body.block_count() == 1 || !(costs.has_widening_vectors() || costs.has_extended_registers()) {
            return;
        }
        let view = body.view(module);
        self.folds.clear();
        let mut matcher = Matcher { view, costs, folds: &mut self.folds };
        view.all_insts().for_each(|user| matcher.find(user));
        if self.folds.iter().all(|fold| view.block_of(fold.operand) == view.block_of(fold.root)) {
            return;
        }
        self.analyze(view, graph);
        self.copy_operands(body, graph, report);
        self.erase_unused(module, body);
    }

    fn analyze(&mut self, view: View, graph: &mut Graph) {
        graph.compute_dominators(view.body);
        let Graph { cfg, dominators, loops, .. } = graph;
        loops.compute(cfg, dominators);
        self.has_irreducible_cycle = cfg.order().iter().any(|&from| {
            cfg.successors(from)
                .iter()
                .any(|&to| cfg.position(to) <= cfg.position(from) && !dominators.dominates(to, from))
        });
        refill(&mut self.uses, view.inst_count(), 0);
        for operand in view.all_insts().flat_map(|inst| view.operands(inst)).filter_map(|value| value.as_inst()) {
            self.uses[operand.index()] += 1;
        }
        refill(&mut self.folding_uses, view.inst_count(), 0);
        for fold in &self.folds {
            let is_only_route = fold.parent.is_none_or(|parent| self.uses[self.folds[parent].operand.index()] == 1);
            if is_only_route && !self.may_be_hotter(view.body, graph, fold) {
                self.folding_uses[fold.operand.index()] += 1;
            }
        }
    }

    /// A definition dominates its users, so a user runs more often only in a cycle that leaves the definition out.
    fn may_be_hotter(&self, body: &Body, graph: &Graph, fold: &Fold) -> bool {
        let block = |inst| body.block_of(inst).unwrap_or(Block::ENTRY);
        let (from, to) = (block(fold.operand), block(fold.root));
        let enters_loop = graph.loops.innermost(to).is_some_and(|id| !graph.loops.contains(id, from));
        from != to && (enters_loop || self.has_irreducible_cycle)
    }

    fn copy_operands(&mut self, body: &mut Body, graph: &Graph, report: &mut Report) {
        self.placed.clear();
        self.copied.clear();
        for index in 0..self.folds.len() {
            let fold = self.folds[index];
            let user = fold.parent.map_or(Some(fold.root), |parent| self.placed[parent]);
            let placed = user.and_then(|user| self.place(body, graph, &fold, user, report));
            self.placed.push(placed);
        }
    }

    /// Brings the operand of `fold` into the block of `user`, if the rules allow it.
    fn place(&mut self, body: &mut Body, graph: &Graph, fold: &Fold, user: Inst, report: &mut Report) -> Option<Inst> {
        // An earlier fold may have put a copy here already.
        let current = body.operands(user)[fold.position].as_inst()?;
        if body.block_of(current) == body.block_of(user) {
            return Some(current);
        }
        let original = fold.operand;
        let is_extension = extension_of(body[original].opcode).is_some();
        if fold.gain != Gain::Free && self.may_be_hotter(body, graph, fold) {
            is_extension.then(|| report.note(original, Outcome::NotSunk { user: fold.root }));
            return None;
        }
        let leaves_original = self.folding_uses[original.index()] != self.uses[original.index()];
        if (fold.gain == Gain::IfMoved && leaves_original) || !graph.cfg.is_reachable(body.block_of(user)?) {
            return None;
        }
        let copy = body.duplicate(original);
        body.insert_before(user, copy);
        body.operands_mut(user)[fold.position] = copy.into();
        self.copied.push(original);
        report.statistics.sunk += 1;
        is_extension.then(|| report.note(original, Outcome::Sunk { copy, user: fold.root }));
        Some(copy)
    }

    fn erase_unused(&mut self, module: &Module, body: &mut Body) {
        refill(&mut self.uses, body.inst_count(), 0);
        for operand in body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|value| value.as_inst()) {
            self.uses[operand.index()] += 1;
        }
        while let Some(inst) = self.copied.pop() {
            if self.uses[inst.index()] == 0 && body.block_of(inst).is_some() {
                body.erase(inst);
                for operand in body.operands(inst).iter().filter_map(|value| value.as_inst()) {
                    self.uses[operand.index()] -= 1;
                    self.copied.extend(patterns::may_sink(body[operand].opcode).then_some(operand));
                }
            }
        }
        if body.has_records() {
            let erased: Vec<bool> = (0..body.inst_count()).map(|i| body.block_of(Inst::new(i)).is_none()).collect();
            debug::repair(module, body, |_, inst| erased[inst.index()]);
        }
    }
}
