//! The passes over one function, and the order in which they run.

use std::time::Instant;

use extant_edit::alias::Aliases;
use extant_edit::editor::Editor;
use extant_edit::effects::Effects;
use extant_edit::loops::{has_any, outline};
use extant_ir::{Attr, AttrSetId, Block, Error, Intrinsic, Opcode, Result, Verifier};
use extant_vectorize::{Change, Request};

use crate::cfg::tables::Table;
use crate::duplicate::Duplicator;
use crate::inline::{Budget, Inliner, Inlining};
use crate::mem2reg::Promoter;
use crate::observer::{self, Observer};
use crate::options::{Goal, LoopRemark, Options, Pass, Report};
use crate::simplify::{Phase, Reach, Scope, Simplifier};
use crate::sroa::Splitter;
use crate::tidy::Tidier;
use crate::{Statistics, TargetCosts, Targets, cfg, debug, dse, infer, loops, sroa, thread};

/// How often inlining may be tried again on what it has brought to light: by choice, and where it is required.
const INLINING_ROUNDS: [u32; 2] = [3, 16];
const THREADING_ROUNDS: u32 = 4;
/// Threading is followed by another walk if it has copied a block for at least every so many instructions.
const INSTS_PER_COPY: u64 = 200;
/// How often the passes over loops may run: for the levels of a nest that unrolls, and for what widening leaves to hoist.
const LOOP_ROUNDS: u32 = 4;

/// All that a thread reuses from one function to the next.
pub(crate) struct Pipeline<'a> {
    pub editor: Editor<'a>,
    pub aliases: Aliases,
    pub inliner: Inliner,
    pub tables: Vec<Table>,
    pub report: Report,
    pub verifier: Verifier,
    /// Whether the function has changed since the last walk, in a way that another would gain from.
    pub is_stale: bool,
    /// Whether it must be tidied before anything but `sroa` or a walk.
    is_untidy: bool,
    /// Who is shown the function after each pass.
    pub observer: Option<Observer<'a>>,
    options: &'a Options,
    targets: Targets<'a>,
    /// The last target that was asked for, and the attributes that it is for.
    target: Option<(AttrSetId, Option<Box<dyn TargetCosts>>)>,
    tidier: Tidier,
    promoter: Promoter,
    splitter: Splitter,
    simplifier: Simplifier,
    duplicator: Duplicator,
}

impl<'a> Pipeline<'a> {
    pub fn new(editor: Editor<'a>, options: &'a Options, targets: Targets<'a>, observer: Option<Observer<'a>>) -> Self {
        let (aliases, inliner, tables, report, verifier, tidier, promoter, splitter, simplifier, duplicator) =
            Default::default();
        Pipeline {
            editor,
            aliases,
            inliner,
            tables,
            report,
            verifier,
            is_stale: false,
            is_untidy: false,
            observer,
            options,
            targets,
            target: None,
            tidier,
            promoter,
            splitter,
            simplifier,
            duplicator,
        }
    }

    /// Does `work` as a part of `pass`, and gives the number of changes that it reports.
    pub fn step(&mut self, pass: Pass, work: impl FnOnce(&mut Self) -> u64) -> u64 {
        let start = self.options.time.then(Instant::now);
        let changes = work(self);
        self.report.add(pass, start, changes);
        if self.observer.is_some() && (changes != 0 || matches!(pass, Pass::Simplify | Pass::Tidy)) {
            self.show(pass, Effects::default());
        }
        changes
    }

    /// Shows the function to the observer, with what `pass` has `inferred` of it.
    pub fn show(&self, pass: Pass, inferred: Effects) {
        // A call that has no callee yet is shown at the next step.
        let Some(observer) = self.observer.filter(|_| self.editor.undeclared.is_empty()) else { return };
        let inlined = if pass == Pass::Inline { &self.inliner.inlined[..] } else { &[] };
        observer::show(observer, pass.names()[0], &self.editor, self.may_optimize(), inlined, &self.tables, inferred);
    }

    /// Whether the function at hand may be changed, beyond the inlining that is required.
    pub fn may_optimize(&self) -> bool {
        let attributes = self.editor.view().function_attrs();
        self.options.goal != Goal::Only(Pass::AlwaysInline)
            && !attributes.has(Attr::OptNone)
            && !attributes.has(Attr::Naked)
    }

    /// Makes the function valid again after `pass`.
    pub fn tidy(&mut self, pass: Pass) -> Result<()> {
        self.step(Pass::Tidy, |this| {
            let optimizes = this.may_optimize();
            this.tidier.run(&mut this.editor, optimizes);
            this.is_untidy = false;
            0
        });
        self.verify(pass)
    }

    fn verify(&mut self, pass: Pass) -> Result<()> {
        if !self.options.verify_each {
            return Ok(());
        }
        let blame = |error: Error| {
            Error::new(error.pos(), format!("internal error: after {}, {}", pass.names()[0], error.message()))
        };
        self.verifier.verify(self.editor.view()).map_err(blame)
    }

    /// Runs a pass, and tidies if it has changed anything.
    fn pass(&mut self, pass: Pass, work: impl FnOnce(&mut Self) -> u64) -> Result<bool> {
        let is_changed = self.step(pass, work) != 0;
        self.is_stale |= is_changed;
        is_changed.then(|| self.tidy(pass)).transpose().map(|_| is_changed)
    }

    fn promote(&mut self) -> Result<bool> {
        let promoted = self.step(Pass::Sroa, |Pipeline { editor, promoter, .. }| {
            let mut statistics = Statistics::default();
            if !editor.limits.calls_setjmp {
                promoter.run(editor.module, &mut editor.body, &mut editor.graph, true, &mut statistics);
            }
            statistics.promoted
        });
        if self.options.verify_each && promoted != 0 {
            self.verify_tidied(Pass::Sroa)?;
        }
        Ok(promoted != 0)
    }

    /// Cuts stack objects and promotes them. It changes no edge, so it needs no tidying.
    fn sroa(&mut self) -> Result<bool> {
        let has_objects =
            |editor: &Editor| editor.body.insts(Block::ENTRY).any(|inst| editor.body[inst].opcode == Opcode::Alloca);
        let mut is_changed = has_objects(&self.editor) && self.promote()?;
        if self.step(Pass::Sroa, |this| this.splitter.run(&mut this.editor)) != 0 {
            self.editor.apply_replacements();
            self.promote()?;
            is_changed = true;
        }
        self.is_stale |= is_changed;
        self.is_untidy |= is_changed;
        Ok(is_changed)
    }

    /// Makes the graph true after blocks were added, and no more. That is enough for `sroa` and for a walk.
    fn reconnect(&mut self, pass: Pass) -> Result<()> {
        self.is_stale = true;
        if self.options.verify_each {
            self.verify_tidied(pass)?;
        }
        self.step(Pass::Tidy, |Pipeline { editor, is_untidy, .. }| {
            editor.apply_replacements();
            editor.graph.compute_dominators(&editor.body);
            *is_untidy = true;
            0
        });
        Ok(())
    }

    /// Verifies a tidied copy, since tidying the function itself would change what later passes make of it.
    fn verify_tidied(&mut self, pass: Pass) -> Result<()> {
        self.editor.apply_replacements();
        let (body, is_untidy) = (self.editor.body.clone(), self.is_untidy);
        self.tidy(pass)?;
        self.editor.graph.compute_dominators(&body);
        (self.editor.body, self.is_untidy) = (body, is_untidy);
        Ok(())
    }

    /// Ends a pass that has copied blocks.
    fn finish_copies(&mut self, pass: Pass) -> Result<()> {
        self.reconnect(pass)?;
        self.promote()?;
        debug::describe_joins(&mut self.editor);
        Ok(())
    }

    /// One walk, and with `threads` jump threading. Gives the number of blocks that this has copied.
    fn walk(&mut self, phase: Phase, reach: Reach, threads: bool) -> Result<u64> {
        // The last round changes little of a large function, and the rest has been simplified.
        let scope = if self.options.is_full() && phase == Phase::Final { Scope::Changed } else { Scope::All };
        let changes = self.step(Pass::Simplify, |Pipeline { editor, aliases, simplifier, .. }| {
            simplifier.run(editor, aliases, phase, reach, scope)
        });
        self.editor.body.settle();
        self.report.rules.extend(self.simplifier.rules.iter().filter(|_| self.options.time));
        let may_thread = threads && !self.simplifier.threads.is_empty() && !self.editor.limits.calls_setjmp;
        let thread =
            |this: &mut Self| thread::run(&mut this.editor, &mut this.simplifier.threads, &mut this.duplicator);
        let copies = if may_thread { self.step(Pass::JumpThreading, thread) } else { 0 };
        (self.is_stale, self.is_untidy) = (copies != 0, self.is_untidy || changes != 0 || copies != 0);
        self.make_tidy(if copies != 0 { Pass::JumpThreading } else { Pass::Simplify })?;
        if copies != 0 && self.promote()? {
            debug::describe_joins(&mut self.editor);
        }
        Ok(copies)
    }

    fn make_tidy(&mut self, pass: Pass) -> Result<()> {
        if self.is_untidy { self.tidy(pass) } else { Ok(()) }
    }

    /// Simplifies what has changed since the last walk, and again while threading opens enough.
    fn simplify(&mut self, phase: Phase, mut reach: Reach) -> Result<()> {
        for _ in 0..THREADING_ROUNDS {
            if !self.is_stale || self.walk(phase, reach, true)? * INSTS_PER_COPY < self.editor.body.inst_count() as u64
            {
                break;
            }
            reach = Reach::ToJoins;
        }
        Ok(())
    }

    /// What needs nothing of other functions. It shows which of them are still called.
    pub fn prepare(&mut self) -> Result<()> {
        debug::lower_assignments(&mut self.editor);
        self.sroa()?;
        self.step(Pass::LowerExpect, |this| cfg::expect::run(&mut this.editor));
        self.is_untidy = true;
        self.walk(Phase::Open, Reach::PastJoins, true).map(drop)
    }

    /// The first round, where only `pass` is wanted.
    pub fn prepare_for(&mut self, pass: Pass) -> Result<()> {
        debug::lower_assignments(&mut self.editor);
        self.tidy(Pass::Read)?;
        // A table cannot be added to the module before the last round.
        if pass == Pass::LookupTables { Ok(()) } else { self.run(pass).and_then(|_| self.tidy(pass)) }
    }

    /// Inlines, and with `cleans` simplifies what that gives.
    pub fn inline(&mut self, inlining: Inlining, cleans: bool) -> Result<()> {
        let mut budget = Budget::new(&self.editor);
        for round in 0..INLINING_ROUNDS[1] {
            let inlining = if round < INLINING_ROUNDS[0] { inlining } else { Inlining::Required };
            if self.step(Pass::Inline, |this| this.inliner.run(&mut this.editor, inlining, &mut budget)) == 0 {
                break;
            } else if !cleans {
                self.tidy(Pass::Inline)?;
                continue;
            }
            self.reconnect(Pass::Inline)?;
            self.sroa()?;
            self.simplify(Phase::Open, Reach::PastJoins)?;
            // Forwarding a pointer may have stopped an object from escaping.
            if self.sroa()? {
                self.simplify(Phase::Open, Reach::ToJoins)?;
            }
        }
        Ok(())
    }

    /// The second round, once the callees are done.
    pub fn optimize(&mut self) -> Result<()> {
        self.inline(Inlining::Profitable, true)?;
        // Where threading has left little to do, the next walk is a caller's or the last round's.
        if self.inliner.effort == 0 { self.simplify(Phase::Open, Reach::PastJoins) } else { Ok(()) }
    }

    fn simplify_cfg(&mut self) -> Result<bool> {
        let has_switches = self.pass(Pass::SimplifyCfg, |this| cfg::switches::run(&mut this.editor))?;
        Ok(self.pass(Pass::SimplifyCfg, |this| cfg::selects::run(&mut this.editor))? || has_switches)
    }

    /// Runs some of the passes that need outlined loops, and says whether they have done more than move code.
    fn over_loops(&mut self, passes: &[Pass]) -> Result<bool> {
        if !has_any(&self.editor) {
            return Ok(false);
        }
        let (mut outlines, mut changes) = (Vec::new(), 0);
        self.step(passes[0], |this| {
            outlines = outline(&mut this.editor);
            this.aliases.objects.compute(&this.editor);
            0
        });
        let mut needs_walk = false;
        for &pass in passes {
            let count = self.step(pass, |Pipeline { editor, aliases, duplicator, .. }| match pass {
                Pass::LoopUnroll => loops::unroll::run(editor, &outlines, duplicator),
                Pass::Licm => loops::licm::run(editor, aliases, &outlines),
                Pass::IndVars => outlines.iter().map(|outline| loops::widen::run(editor, outline)).sum(),
                Pass::LoopIdiom => {
                    outlines.iter().filter_map(|outline| loops::idioms::run(editor, aliases, outline)).count() as u64
                }
                _ => loops::deletion::run(editor, &outlines),
            });
            (changes, needs_walk) = (changes + count, needs_walk || count != 0 && pass != Pass::Licm);
            // Unrolling leaves the outlines untrue.
            if pass == Pass::LoopUnroll && count != 0 {
                break;
            }
        }
        if changes != 0 {
            self.tidy(passes[0])?;
        }
        if changes != 0 && self.promote()? {
            debug::describe_joins(&mut self.editor);
            needs_walk = true;
        }
        self.is_stale |= needs_walk;
        Ok(needs_walk)
    }

    /// The last round. It is only for the functions that are left, and what it does would stand in the way after inlining.
    pub fn finish(&mut self) -> Result<()> {
        let view = self.editor.view();
        let is_open = |inst| {
            matches!(view.intrinsic(inst), Some(Intrinsic::IsConstant | Intrinsic::ObjectSize | Intrinsic::Assume))
        };
        let open: Vec<Block> = view.blocks().filter(|&block| view.insts(block).any(is_open)).collect();
        self.is_stale |= !open.is_empty();
        open.into_iter().for_each(|block| self.editor.body.unsettle(block));
        self.pass(Pass::Sroa, |this| sroa::constants::run(&mut this.editor))?;
        self.simplify_cfg()?;
        let is_rotated = self.run(Pass::LoopRotate)?;
        if is_rotated {
            let Editor { body, graph, .. } = &mut self.editor;
            graph.compute_loops();
            let is_inner = |&block: &Block| graph.loops.innermost(block).is_some_and(|id| graph.loops.is_leaf(id));
            body.blocks().filter(is_inner).for_each(|block| body.unsettle(block));
        }
        self.simplify(Phase::Final, if is_rotated { Reach::PastJoins } else { Reach::ToJoins })?;
        for _ in 0..LOOP_ROUNDS {
            let is_moved =
                self.over_loops(&[Pass::LoopUnroll, Pass::Licm, Pass::IndVars, Pass::LoopIdiom, Pass::LoopDeletion])?;
            self.simplify(Phase::Final, Reach::ToJoins)?;
            if !(self.sroa()? | is_moved) {
                break;
            }
        }
        if self.is_stale | self.simplify_cfg()? | self.run(Pass::LookupTables)? {
            self.walk(Phase::Final, Reach::ToJoins, false)?;
        }
        // An object whose stores are gone has only its lifetime markers left.
        if self.run(Pass::Dse)? && self.promote()? {
            self.tidy(Pass::Dse)?;
        }
        self.run(Pass::TailCalls).map(drop)
    }

    /// Vectorises and unrolls, and says whether that has changed anything. The function then waits for
    /// [`Pipeline::resume`].
    pub fn vectorize(&mut self) -> Result<bool> {
        let (options, attributes) = (self.options, self.editor.view().function().attributes.function);
        let passes = [Pass::Vectorize, Pass::PartialUnroll];
        let Some(pass) = passes.into_iter().find(|&pass| options.has(pass) && has_any(&self.editor)) else {
            return Ok(false);
        };
        if self.target.as_ref().is_none_or(|known| known.0 != attributes) {
            self.target = Some((attributes, (self.targets)(self.editor.view())));
        }
        let (blocks, may_change) = (self.editor.body.block_count(), self.may_optimize());
        let count = self.step(pass, |Pipeline { editor, aliases, target, report, .. }| {
            let target = target.as_ref().and_then(|known| known.1.as_deref()).filter(|_| pass == Pass::Vectorize);
            let request = Request {
                target: target.map(|target| target as _),
                unrolls: options.has(Pass::PartialUnroll),
                may_change,
            };
            let mut count = 0;
            for Change { branch, outcome, bypass } in extant_vectorize::run(editor, aliases, request) {
                if options.explain {
                    let (view, function) = (editor.view(), editor.body.id());
                    report.loops.push(LoopRemark {
                        function,
                        pos: view.pos(branch),
                        source: view.source_line(view.location(branch)),
                        outcome,
                    });
                }
                let Some((blocks, entry)) = bypass else { continue };
                blocks.into_iter().for_each(|block| debug::forget_block(editor, block, entry));
                count += 1;
            }
            count
        });
        if count == 0 && self.editor.body.block_count() != blocks {
            self.tidy(pass)?;
        }
        Ok(count != 0)
    }

    /// Cleans up after [`Pipeline::vectorize`], once the new calls have their callees.
    pub fn resume(&mut self) -> Result<()> {
        self.show(Pass::Vectorize, Effects::default());
        self.tidy(Pass::Vectorize)?;
        self.promote()?;
        debug::describe_joins(&mut self.editor);
        self.is_untidy = true;
        self.walk(Phase::Final, Reach::ToJoins, false).map(drop)
    }

    /// Runs one pass that needs nothing of other functions, and says whether it has changed anything.
    pub fn run(&mut self, pass: Pass) -> Result<bool> {
        match pass {
            Pass::Sroa => Ok(self.pass(pass, |this| sroa::constants::run(&mut this.editor))? | self.sroa()?),
            Pass::LowerExpect => self.pass(pass, |this| cfg::expect::run(&mut this.editor)),
            Pass::Simplify | Pass::JumpThreading => {
                self.walk(Phase::Open, Reach::PastJoins, pass == Pass::JumpThreading).map(|_| true)
            }
            Pass::LowerConstantIntrinsics => self.walk(Phase::Final, Reach::ToJoins, false).map(|_| true),
            Pass::SimplifyCfg => self.simplify_cfg(),
            Pass::LoopRotate => {
                let is_rotated = has_any(&self.editor)
                    && self.step(pass, |this| loops::rotate::run(&mut this.editor, &mut this.duplicator)) != 0;
                is_rotated.then(|| self.finish_copies(pass)).transpose().map(|_| is_rotated)
            }
            Pass::Licm | Pass::IndVars | Pass::LoopUnroll | Pass::LoopIdiom | Pass::LoopDeletion => {
                self.over_loops(&[pass])
            }
            Pass::Dse => self.pass(pass, |this| dse::run(&mut this.editor, &mut this.aliases)),
            Pass::LookupTables => self.pass(pass, |this| cfg::tables::run(&mut this.editor, &mut this.tables)),
            Pass::TailCalls => {
                Ok(self.step(pass, |this| infer::mark_tail_calls(&mut this.editor, &mut this.aliases)) != 0)
            }
            Pass::Read
            | Pass::Tidy
            | Pass::AlwaysInline
            | Pass::Inline
            | Pass::FunctionAttrs
            | Pass::GlobalOpt
            | Pass::Vectorize
            | Pass::PartialUnroll
            | Pass::Signatures
            | Pass::GlobalDce => Ok(false),
        }
    }
}
