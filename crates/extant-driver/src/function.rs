//! Takes one function from the input to its atoms.

use std::cell::Cell;
use std::ptr;
use std::time::Instant;

use extant_asm::Names;
use extant_codegen::emit::{Emitter, Placement};
use extant_dwarf::Recorder;
use extant_ir::{Attr, Body, EntityRef, Error, GlobalId, Inst, Pos, Result, Verifier};
use extant_mir::{Key, Origin, Settings, Stage, Unsupported};
use extant_opt::Optimizer;
use extant_read::{Bodies, ReadContext};
use extant_target::Target;
use extant_translate::Translator;

use super::address::symbol_of;
use super::plan::Plan;
use super::targets::Subtarget;
use super::{Piece, Report, StackUsage, tracing, warnings};
use crate::explain::Explainer;
use crate::pipeline::{Context, PASSES, Pass};

/// One thing that is done to each function.
#[derive(Clone, Copy)]
enum Step {
    Read,
    Verify,
    Mem2Reg,
    Bdce,
    SinkOperands,
    Translate,
    Machine(Pass),
    Emit,
}

fn steps() -> impl Iterator<Item = Step> {
    let on_ir = [Step::Read, Step::Verify, Step::Mem2Reg, Step::Bdce, Step::SinkOperands, Step::Translate];
    on_ir.into_iter().chain(PASSES.iter().copied().map(Step::Machine)).chain([Step::Emit])
}

/// The names of the steps, in order.
pub fn step_names() -> impl Iterator<Item = &'static str> {
    steps().map(Step::name)
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Step::Read => "read",
            Step::Verify => "verify",
            Step::Mem2Reg => "mem2reg",
            Step::Bdce => "bdce",
            Step::SinkOperands => "sink-operands",
            Step::Translate => "translate",
            Step::Machine(pass) => pass.name(),
            Step::Emit => "emit",
        }
    }

    fn is_optional(self) -> bool {
        match self {
            Step::Mem2Reg | Step::Bdce | Step::SinkOperands => true,
            Step::Machine(pass) => pass.is_optional(),
            Step::Read | Step::Verify | Step::Translate | Step::Emit => false,
        }
    }

    /// The stage at which the verifier can check the MIR after this step.
    fn leaves(self) -> Option<Stage> {
        match self {
            Step::Translate => Some(Stage::Generic),
            Step::Machine(pass) => Some(pass.leaves()),
            _ => None,
        }
    }

    /// Whether the function is MIR after this step, and not IR.
    fn leaves_mir(self) -> bool {
        matches!(self, Step::Translate | Step::Machine(_) | Step::Emit)
    }
}

/// What all functions are compiled with.
pub(super) struct Shared<'a> {
    pub plan: &'a Plan<'a>,
    pub bodies: &'a Bodies<'a>,
    /// Whether those come from the optimiser, which has verified them.
    pub is_verified: bool,
    /// Whether each function's listing must say which features it uses.
    pub repeats_directives: bool,
}

/// One function, and the choices that hold for it.
struct Job<'a> {
    shared: &'a Shared<'a>,
    id: GlobalId,
    subtarget: &'a Subtarget,
    settings: Settings,
}

/// All that a thread reuses from one function to the next.
pub(super) struct Worker {
    body: Body,
    reader: ReadContext,
    verifier: Verifier,
    optimizer: Optimizer,
    translator: Translator,
    context: Context,
    emitter: Emitter,
    /// Present while a function's extensions are being followed.
    explainer: Option<Explainer>,
    /// Present from translation on, if the function has debug information.
    recorder: Option<Recorder>,
    pub report: Report,
}

thread_local! {
    /// The buffers of the last small module. A JIT would otherwise spend much of its time growing new ones.
    static SPARE: Cell<Option<Box<Context>>> = const { Cell::new(None) };
}

impl Worker {
    pub fn new(target: &dyn Target) -> Worker {
        Worker {
            body: Body::default(),
            reader: ReadContext::default(),
            verifier: Verifier::default(),
            optimizer: Optimizer::default(),
            translator: Translator::default(),
            context: SPARE
                .take()
                .filter(|spare| ptr::eq(spare.function.machine, target.machine()))
                .map_or_else(|| Context::new(target), |spare| *spare),
            emitter: Emitter::default(),
            explainer: None,
            recorder: None,
            report: Report::new(step_names()),
        }
    }

    /// Leaves its buffers to the next worker on this thread.
    pub fn retire(mut self) {
        self.context.journal = Default::default();
        SPARE.set(Some(Box::new(self.context)));
    }

    pub fn compile(&mut self, shared: &Shared<'_>, id: GlobalId, subtarget: &Subtarget) -> Result<Piece> {
        let (plan, inspection) = (shared.plan, &shared.plan.options.inspection);
        let job = Job { shared, id, subtarget, settings: settings(plan, id) };
        let mut piece = Piece::default();
        self.recorder = None;
        // A body that is only there to be inlined is checked, and then dropped.
        let wanted = steps().take_while(|step| plan.defines(id) || !step.leaves_mir());
        for (index, step) in wanted.enumerate() {
            if job.settings.optimize || !step.is_optional() {
                let start = inspection.time.then(Instant::now);
                self.run(step, &job, &mut piece).map_err(|error| error.in_function(&plan.module[id].name))?;
                self.observe(index, step, start, &job);
                if let Some(stage) = step.leaves()
                    && (job.settings.verify || cfg!(debug_assertions))
                {
                    self.context
                        .verify_after(step.name(), stage, &*subtarget.target)
                        .map_err(|error| self.locate(error, plan.module[id].pos))?;
                }
                if inspection.explain && plan.defines(id) {
                    self.explain(step, &job, &mut piece);
                }
            }
            if inspection.stop_after.as_deref() == Some(step.name()) {
                piece.text = self.text(step, &job);
                break;
            }
        }
        Ok(piece)
    }

    fn run(&mut self, step: Step, job: &Job<'_>, piece: &mut Piece) -> Result<()> {
        let (module, target) = (job.shared.plan.module, &*job.subtarget.target);
        let outcome = match step {
            Step::Read => return job.shared.bodies.read(module, job.id, &mut self.body, &mut self.reader),
            Step::Verify if job.shared.is_verified => return Ok(()),
            Step::Mem2Reg if job.settings.follows_optimizer => return Ok(()),
            Step::Verify => return self.verifier.verify(self.body.view(module)),
            Step::Mem2Reg | Step::Bdce | Step::SinkOperands => return self.optimize(step, job),
            Step::Translate => self.translate(job, piece),
            Step::Machine(pass) => self.run_pass(pass, target, &job.settings),
            Step::Emit => self.emit(job, piece),
        };
        outcome.map_err(|error| self.locate(error, module[job.id].pos))
    }

    fn translate(&mut self, job: &Job<'_>, piece: &mut Piece) -> Result<(), Unsupported> {
        let (view, context) = (self.body.view(job.shared.plan.module), &mut self.context);
        self.translator.run(view, &mut context.function, &*job.subtarget.target, &job.settings)?;
        context.flow.compute(&context.function);
        context.function.number = job.id.as_u32();
        context.function.assembly_prelude.clone_from(&job.shared.plan.assembly_prelude);
        if job.shared.plan.discourages_calls {
            piece.warnings = warnings::discouraged_calls(view.module, job.id, &context.function);
        }
        self.recorder = Recorder::start(view, &job.shared.plan.debug_units, &context.function, |inst| {
            self.translator.register_of(inst)
        });
        context.journal.intact_bits = self.recorder.is_some().then(Vec::new);
        Ok(())
    }

    fn run_pass(&mut self, pass: Pass, target: &dyn Target, settings: &Settings) -> Result<(), Unsupported> {
        let context = &mut self.context;
        let Some(recorder) = &mut self.recorder else { return context.run(pass, target, settings) };
        match pass {
            Pass::Hoist | Pass::Sink => recorder.before_motion(&context.function),
            Pass::Allocate => recorder.before_allocation(&context.function),
            Pass::Schedule => recorder.before_scheduling(&context.function),
            Pass::Frame => recorder.before_frame(&mut context.function),
            _ => {}
        }
        context.run(pass, target, settings)?;
        match pass {
            Pass::Hoist | Pass::Sink => recorder.after_motion(&context.function),
            Pass::Schedule => recorder.after_scheduling(&context.function),
            Pass::Allocate => recorder.after_allocation(&context.function, &context.allocator),
            _ => {}
        }
        let changes = context.journal.intact_bits.replace(Vec::new()).unwrap_or_default();
        recorder.after_pass(&context.function, &changes, (pass == Pass::Legalize).then_some(&context.passes.scalars));
        Ok(())
    }

    fn emit(&mut self, job: &Job<'_>, piece: &mut Piece) -> Result<(), Unsupported> {
        let (plan, target, placement) = (job.shared.plan, &*job.subtarget.target, job.placement(&self.body));
        self.emitter.prepare_to_describe(self.recorder.is_some());
        self.emitter.emit(&mut self.context.function, target, &placement, &mut piece.atoms)?;
        let site =
            tracing::patch_site(plan.function_attributes(job.id), job.settings.hardening, &piece.atoms[0], target);
        piece.prefix = super::special::type_signature(self.body.view(plan.module), &piece.atoms[0]);
        if let Some([nops, entry]) = site.map_err(|message| Unsupported::new(Origin::NONE, message))? {
            if nops.size() != 0 && piece.prefix.replace(nops).is_some() {
                return Err(Unsupported::new(
                    Origin::NONE,
                    "`nop`s before a function with `!func_sanitize` are not supported",
                ));
            }
            piece.atoms.push(entry);
        }
        if plan.options.lists_stack_usage {
            let (frame, layout) = (&self.context.function.frame, self.context.passes.frame.layout());
            piece.stack_usage = Some(StackUsage::new(self.body.view(plan.module), frame, layout));
        }
        piece.statements = self.emitter.take_statements(&self.context.function, placement.names);
        piece.warnings.extend(warnings::large_frame(plan, job.id, self.context.passes.frame.layout()));
        if let Some(recorder) = self.recorder.take() {
            let code = self.emitter.describe(&self.context.function, target, &placement)?;
            piece.debug = Some(Box::new(recorder.finish(
                self.body.view(plan.module),
                &self.context.function,
                self.context.passes.frame.layout(),
                &plan.symbols,
                code,
            )));
        } else if placement.forces_debug_frame {
            let code = self.emitter.describe(&self.context.function, target, &placement)?;
            piece.frame = code.frame.map(|frame| (code.symbol, code.size, frame));
        }
        Ok(())
    }

    fn optimize(&mut self, step: Step, job: &Job<'_>) -> Result<()> {
        let plan = job.shared.plan;
        let costs = &*job.subtarget.target;
        match step {
            Step::Mem2Reg => self.optimizer.mem2reg(plan.module, &mut self.body),
            // The combiner sees the same demand, so this pass pays only where it is likely to convert something.
            Step::Bdce if !extant_opt::has_partly_read_sext(self.body.view(plan.module)) => {}
            Step::Bdce => self.optimizer.bdce(plan.module, &mut self.body, Some(costs)),
            _ => self.optimizer.sink_operands(plan.module, &mut self.body, costs),
        }
        if plan.options.inspection.verify_each { self.verifier.verify(self.body.view(plan.module)) } else { Ok(()) }
    }

    /// Points an error at its instruction, or else at the function.
    fn locate(&self, Unsupported { origin, message }: Unsupported, function: Pos) -> Error {
        let origin = self.recorder.as_ref().map_or(origin, |recorder| recorder.true_origin(origin));
        let own = (origin != Origin::NONE).then(|| self.body.pos(Inst::new(origin.0 as usize)));
        Error::new(own.filter(|&pos| pos != Pos::NONE).unwrap_or(function), message)
    }

    fn observe(&mut self, index: usize, step: Step, start: Option<Instant>, job: &Job<'_>) {
        let inspection = &job.shared.plan.options.inspection;
        if let Some(start) = start {
            self.report.row(index).time += start.elapsed();
        }
        if inspection.count && step.leaves_mir() {
            self.report.row(index).counts.add_function(&self.context.function);
        }
        if inspection.print_after.iter().any(|name| name == step.name()) {
            eprint!("; after {}\n{}", step.name(), self.text(step, job));
        }
    }

    /// Follows the function's extensions through `step`, up to register allocation.
    fn explain(&mut self, step: Step, job: &Job<'_>, piece: &mut Piece) {
        let ir = self.body.view(job.shared.plan.module);
        let events = self.optimizer.log.replace(Vec::new()).unwrap_or_default();
        let entries = self.context.journal.entries.replace(Vec::new()).unwrap_or_default();
        match (step, &mut self.explainer) {
            (Step::Verify, explainer) => *explainer = Some(Explainer::new(ir)),
            (_, None) => {}
            (Step::Machine(Pass::Allocate), explainer) => {
                piece.explanations = explainer.take().map_or(Vec::new(), Explainer::finish)
            }
            (Step::Translate, Some(explainer)) => explainer.after_pass(None, ir, &self.context.function, entries),
            (Step::Machine(pass), Some(explainer)) => {
                explainer.after_pass(Some(pass), ir, &self.context.function, entries)
            }
            (_, Some(explainer)) => explainer.after_ir_pass(step.name(), ir, events),
        }
    }

    fn text(&self, step: Step, job: &Job<'_>) -> String {
        let module = job.shared.plan.module;
        if !step.leaves_mir() {
            return extant_ir::print_function(self.body.view(module)) + "\n";
        }
        let name = |index: u32| job.shared.plan.symbols[extant_object::SymbolId(index)].name.to_vec();
        format!("{}\n", self.context.function.display_in(&name(job.id.index() as u32), &name))
    }
}

fn settings(plan: &Plan<'_>, id: GlobalId) -> Settings {
    let attributes = plan.function_attributes(id);
    Settings {
        optimize: plan.options.optimize && !attributes.has(Attr::OptNone),
        follows_optimizer: plan.options.optimize && plan.options.optimize_ir,
        prefer_size: attributes.has(Attr::OptSize) || attributes.has(Attr::MinSize),
        position_independent: plan.options.position_independent,
        binds_runtime_eagerly: plan.binds_runtime_eagerly,
        loop_align_log2: plan.options.loop_align_log2,
        tls_descriptors: plan.options.tls_descriptors,
        verify: plan.options.inspection.verify_each,
        hardening: super::hardening::requested(plan.module, attributes),
        probe_function: attributes.string("probe-stack").filter(|&name| name != b"inline-asm").map(Into::into),
        entry_nops: tracing::entry_nops(attributes),
        entry_hook: tracing::entry_hook(attributes),
        large_data_threshold: plan.large_data_threshold,
    }
}

impl<'a> Job<'a> {
    fn placement(&self, body: &'a Body) -> Placement<'a> {
        let (plan, id) = (self.shared.plan, self.id);
        let (global, attributes) = (&plan.module[id], plan.function_attributes(id));
        let has_personality = global.as_function().is_some_and(|function| function.personality.is_some());
        let usual_align = 1 << self.subtarget.target.function_align_log2(self.settings.prefer_size);
        Placement {
            names: Names { owner: symbol_of(id), symbols: &plan.symbols, local_aliases: &plan.local_aliases },
            section: plan.function_section(id),
            align: global.align.map_or(1, |align| align.bytes()).max(usual_align),
            stands_alone: plan.stands_alone(id),
            addressed_blocks: body.labels(),
            needs_unwind_table: attributes.has(Attr::UwTable) || !attributes.has(Attr::NoUnwind) || has_personality,
            forces_debug_frame: plan.options.force_debug_frame,
            uses_b_key: self.settings.hardening.key == Key::B,
            needs_listing: plan.options.needs_listing,
            directives: if self.shared.repeats_directives { &self.subtarget.directives } else { "" },
        }
    }
}
