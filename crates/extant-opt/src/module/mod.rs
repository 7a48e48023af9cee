//! Optimises a whole module, in three rounds over its functions. Each round is parallel, and the module's own tables
//! change only between them.
//!
//! 1. The functions that can be reached are read and simplified on their own. That gives the call graph.
//! 2. From callees to callers, each is optimised with inlining, and is then frozen for its callers to copy.
//! 3. The functions that can still be reached get their last passes, and the rest go. One that is vectorised
//!    waits until the intrinsics that it now calls are declared.

mod globals;
mod order;
mod references;
mod refusals;
mod signatures;

use std::sync::{Mutex, OnceLock};

use cranelift_entity::SecondaryMap;
use extant_edit::editor::Editor;
use extant_edit::effects::Effects;
use extant_edit::program::{Finished, Program, Shape};
use extant_ir::{Attr, Body, EntityRef, GlobalId, Linkage, Module, Result, Verifier};
use extant_read::{Bodies, ReadContext};
use rustc_hash::{FxHashMap, FxHashSet};

use self::references::{Names, Reach, References, is_discardable};
use crate::inline::{Inlining, inherit_attributes, is_always_inlined};
use crate::observer::{Observer, Step};
use crate::options::{Goal, Options, Pass, Report};
use crate::pipeline::Pipeline;
use crate::{Targets, infer, parallel};

/// How many instructions make it worth starting a thread, and about how many bytes of text one takes.
const INSTS_PER_THREAD: usize = 400;
const BYTES_PER_INST: usize = 40;
/// A function of at most this cost can be inlined before its own turn, as it was after the first round.
const MAX_DRAFT_COST: u32 = 40;

/// Whether [`optimize`] has anything to do at level 0: to inline, or to refuse the module.
pub fn is_always_needed(module: &Module) -> bool {
    module.mentions_attribute(Attr::AlwaysInline) || refusals::check(module).is_err()
}

/// A function after the first round.
struct Prepared {
    body: Mutex<Body>,
    references: References,
    shape: Shape,
    is_stale: bool,
    /// Whether the other rounds would leave it as it is.
    is_final: bool,
}

/// What the first round finds.
struct CallGraph {
    /// By global: the functions that can be reached.
    functions: Vec<Option<Box<Prepared>>>,
    /// Whether anything but an instruction names a global.
    is_in_data: SecondaryMap<GlobalId, bool>,
}

impl CallGraph {
    fn get(&self, id: GlobalId) -> Option<&Prepared> {
        self.functions[id.index()].as_deref()
    }

    fn iter(&self) -> impl Iterator<Item = (GlobalId, &Prepared)> {
        (0..self.functions.len()).map(GlobalId::new).filter_map(|id| Some((id, self.get(id)?)))
    }
}

/// Optimises `module`, which has been verified. Gives the bodies of the functions that are left, verified and in order.
pub fn optimize(
    module: &mut Module,
    bodies: &Bodies,
    options: &Options,
    targets: Targets,
) -> Result<(Vec<Body>, Report)> {
    optimize_observed(module, bodies, options, targets, None)
}

/// The same as [`optimize`], but shows each function to `observer`: as it is read, and after each pass.
pub fn optimize_observed(
    module: &mut Module,
    bodies: &Bodies,
    options: &Options,
    targets: Targets,
    observer: Option<Observer>,
) -> Result<(Vec<Body>, Report)> {
    if options.is_full() || options.goal == Goal::Only(Pass::AlwaysInline) {
        refusals::check(module)?;
    }
    let original = module.globals.len();
    let program = Program::new(module, options.goal == Goal::Size);
    let is_root = |(id, global): (GlobalId, &extant_ir::Global)| match options.goal {
        _ if id.index() >= original || global.is_removed => false,
        _ if options.keeps_linkonce && matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr) => true,
        _ if options.has(Pass::GlobalDce) => !is_discardable(global),
        Goal::Only(Pass::AlwaysInline) => {
            !is_discardable(global) || global.is_declaration() || !is_always_inlined(module.view(), global)
        }
        _ => true,
    };
    let roots = module.globals.iter().map(is_root).collect();
    let (names, final_references, report) = Default::default();
    let mut driver = Driver { options, targets, observer, program, roots, names, final_references, report };
    let graph = driver.prepare(module, bodies).map_err(|error| first_fault(module, bodies).err().unwrap_or(error))?;
    let lacked_personality: Vec<bool> =
        module.globals.values().map(|global| global.as_function().is_some_and(|f| f.personality.is_none())).collect();
    let order = driver.plan(module, &graph);
    driver.optimize(module, graph, &order)?;
    let bodies = driver.finish(module)?;
    bodies
        .iter()
        .filter(|body| lacked_personality[body.id().index()])
        .for_each(|body| globals::drop_personality(module, body));
    Ok((bodies, driver.report))
}

/// The error in the first function that has one, whether or not that can be reached.
fn first_fault(module: &Module, bodies: &Bodies) -> Result<()> {
    let (mut body, mut context, mut verifier) = (Body::default(), ReadContext::default(), Verifier::default());
    module.defined_functions().try_for_each(|id| {
        bodies.read(module, id, &mut body, &mut context).map_err(|error| error.in_function(&module[id].name))?;
        verifier.verify(body.view(module))
    })
}

struct Driver<'o> {
    options: &'o Options,
    targets: Targets<'o>,
    observer: Option<Observer<'o>>,
    program: Program,
    /// By global: whether it stays in any case.
    roots: Vec<bool>,
    names: Names,
    /// Of the functions that are done after the first round.
    final_references: FxHashMap<GlobalId, References>,
    report: Report,
}

/// The threads' buffers, which last for one round.
struct Workers<'a> {
    module: &'a Module,
    program: &'a Program,
    options: &'a Options,
    targets: Targets<'a>,
    observer: Option<Observer<'a>>,
    idle: Mutex<Vec<Box<(Pipeline<'a>, ReadContext)>>>,
}

impl<'a> Workers<'a> {
    fn new(
        module: &'a Module,
        program: &'a Program,
        options: &'a Options,
        targets: Targets<'a>,
        observer: Option<Observer<'a>>,
    ) -> Self {
        Workers { module, program, options, targets, observer, idle: Mutex::default() }
    }

    /// Does `job` for each of `functions`, of which `size` gives the number of instructions. With one size for all, they
    /// start in order.
    fn run<T: Send>(
        &self,
        functions: &[GlobalId],
        size: impl Fn(GlobalId) -> usize,
        job: impl Fn(&mut Pipeline<'a>, &mut ReadContext, GlobalId) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let sizes: Vec<usize> = functions.iter().map(|&id| size(id)).collect();
        let threads = self.options.threads.min(1 + sizes.iter().sum::<usize>() / INSTS_PER_THREAD);
        let new = || {
            Box::new((
                Pipeline::new(Editor::new(self.module, self.program), self.options, self.targets, self.observer),
                ReadContext::default(),
            ))
        };
        let take = || self.idle.lock().expect("no thread panics with it").pop().unwrap_or_else(new);
        let (results, workers) =
            parallel::run(&sizes, threads, take, |worker, index| job(&mut worker.0, &mut worker.1, functions[index]))?;
        self.idle.lock().expect("no thread panics with it").extend(workers);
        Ok(results)
    }

    fn add_to(self, report: &mut Report) {
        self.idle
            .into_inner()
            .expect("no thread panics with it")
            .iter()
            .for_each(|worker| report.merge(&worker.0.report));
    }
}

/// Lets the threads that wait for a function go on, however its job ends.
struct Release<'a>(&'a OnceLock<Option<Finished>>);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.get_or_init(|| None);
    }
}

impl Driver<'_> {
    fn inlining(&self) -> Inlining {
        match self.options.goal {
            Goal::Only(Pass::AlwaysInline) => Inlining::Required,
            _ if self.options.has(Pass::Inline) => Inlining::Profitable,
            _ => Inlining::None,
        }
    }

    fn prepare(&mut self, module: &Module, bodies: &Bodies) -> Result<CallGraph> {
        let (options, names) = (self.options, &self.names);
        let workers = Workers::new(module, &self.program, options, self.targets, self.observer);
        let mut reach = Reach::new(module, names, true, |id| self.roots[id.index()]);
        let mut functions: Vec<_> = module.globals.keys().map(|_| None).collect();
        let job = |pipeline: &mut Pipeline, context: &mut ReadContext, id: GlobalId| {
            let mut outcome = Ok(());
            pipeline.step(Pass::Read, |Pipeline { editor, verifier, .. }| {
                outcome =
                    bodies.read(module, id, &mut editor.body, context).and_then(|()| verifier.verify(editor.view()));
                0
            });
            outcome?;
            if let Some(observer) = pipeline.observer {
                observer(&Step::of(None, pipeline.editor.view(), &|_| Effects::default()));
            }
            pipeline.editor.open();
            match options.goal {
                _ if !pipeline.may_optimize() => pipeline.tidy(Pass::Read)?,
                Goal::Only(pass) => pipeline.prepare_for(pass)?,
                _ => pipeline.prepare()?,
            }
            let is_stale = std::mem::take(&mut pipeline.is_stale);
            let Pipeline { editor, aliases, .. } = pipeline;
            let mut references = References::of(editor, names);
            if references.others.iter().any(|&id| {
                module[id].linkage.is_local() && module[id].as_variable().is_some_and(|variable| !variable.constant)
            }) {
                aliases.objects.compute_all(editor);
                references.changed.extend(&aliases.objects.changed_globals);
            }
            let view = editor.view();
            let must_inline = |inst| view.call(inst).is_some_and(|call| view.call_has(call, Attr::AlwaysInline));
            let is_final = options.goal == Goal::Only(Pass::AlwaysInline) && !view.all_insts().any(must_inline);
            let (body, shape) = (Mutex::new(editor.body.clone()), Shape::of(editor, 0));
            Ok(Prepared { body, references, shape, is_stale, is_final })
        };
        while let wave @ [_, ..] = &reach.next_functions(module)[..] {
            for (id, mut prepared) in wave.iter().zip(workers.run(wave, |id| bodies.size(id) / BYTES_PER_INST, job)?) {
                self.final_references.extend(prepared.is_final.then(|| (*id, prepared.references.clone())));
                let References { calls, others, .. } = &mut prepared.references;
                calls.iter().chain(&*others).for_each(|&named| reach.add(named));
                calls.retain(|&callee| !module[callee].is_declaration());
                functions[id.index()] = Some(Box::new(prepared));
            }
        }
        workers.add_to(&mut self.report);
        Ok(CallGraph { functions, is_in_data: reach.is_in_data })
    }

    /// Draws what follows from the call graph, and gives the order of the second round.
    fn plan(&mut self, module: &mut Module, graph: &CallGraph) -> Vec<GlobalId> {
        let (mut is_changed, mut is_addressed, mut calls) =
            (graph.is_in_data.clone(), graph.is_in_data.clone(), SecondaryMap::<GlobalId, u32>::new());
        for (_, Prepared { references, .. }) in graph.iter() {
            references.changed.iter().for_each(|&id| is_changed[id] = true);
            references.others.iter().for_each(|&id| is_addressed[id] = true);
            references.calls.iter().for_each(|&id| calls[id] += 1);
        }
        if self.options.has(Pass::GlobalOpt) {
            let constants = globals::find_constants(module, |id| !is_changed[id]);
            self.report.add(Pass::GlobalOpt, None, constants.len() as u64);
            constants.into_iter().for_each(|id| self.program.is_new_constant[id] = true);
        }
        let callees = |id| graph.get(id).map_or(&[][..], |prepared| &prepared.references.calls);
        let (order, is_recursive) = order::bottom_up(&graph.iter().map(|(id, _)| id).collect::<Vec<_>>(), callees);
        let (inlining, program) = (self.inlining(), &mut self.program);
        for (&id, rank) in
            order.iter().zip(1..).filter(|_| inlining != Inlining::None || self.options.has(Pass::FunctionAttrs))
        {
            program.rank[id] = rank;
        }
        for (id, prepared) in
            order.iter().filter(|_| inlining != Inlining::None).filter_map(|&id| Some((id, graph.get(id)?)))
        {
            callees(id).iter().for_each(|&callee| inherit_attributes(module, id, callee));
            program.has_one_call[id] = module[id].linkage.is_local() && calls[id] == 1 && !is_addressed[id];
            let is_wanted = prepared.shape.cost <= MAX_DRAFT_COST || is_always_inlined(module.view(), &module[id]);
            if is_wanted && (is_recursive[id] || is_addressed[id]) {
                let body = prepared.body.lock().expect("no thread runs").clone();
                program.drafts[id] = Some(Box::new(Finished {
                    body,
                    effects: Effects::default(),
                    shape: prepared.shape,
                    is_stale: true,
                }));
            }
        }
        program.is_recursive = is_recursive;
        program.finished = module.globals.keys().map(|_| OnceLock::new()).collect();
        order
    }

    fn optimize(&mut self, module: &Module, graph: CallGraph, order: &[GlobalId]) -> Result<()> {
        let (options, program, inlining) = (self.options, &self.program, self.inlining());
        let job = |pipeline: &mut Pipeline, id: GlobalId| {
            let slot = Release(&program.finished[id.index()]);
            let prepared = graph.get(id).expect("the function is reached");
            let body = std::mem::take(&mut *prepared.body.lock().expect("one thread takes it"));
            if prepared.is_final {
                let (effects, shape) = (Effects::default(), prepared.shape);
                slot.0.get_or_init(|| Some(Finished { body, effects, shape, is_stale: false }));
                return Ok(());
            }
            pipeline.editor.body.copy_from(&body);
            pipeline.editor.open();
            pipeline.inliner.effort = 0;
            let says_more = |&callee: &GlobalId| {
                program.finished(id, callee).is_some_and(|callee| {
                    callee.effects.helps_callers() || prepared.shape.has_landing_pad && !callee.effects.may_unwind
                })
            };
            let References { calls, others, .. } = &prepared.references;
            pipeline.is_stale = prepared.is_stale
                || calls.iter().any(says_more)
                || others.iter().any(|&named| program.is_new_constant[named]);
            match pipeline.may_optimize() {
                true if options.is_full() => pipeline.optimize()?,
                may_optimize if inlining != Inlining::None => {
                    pipeline.inline(if may_optimize { inlining } else { Inlining::Required }, false)?;
                }
                _ => {}
            }
            let mut effects = Effects::default();
            if options.has(Pass::FunctionAttrs) && pipeline.may_optimize() && program.is_exact(&module[id]) {
                pipeline.step(Pass::FunctionAttrs, |Pipeline { editor, aliases, .. }| {
                    effects = infer::effects(editor, aliases);
                    (effects != Effects::default()).into()
                });
                pipeline.show(Pass::FunctionAttrs, effects);
            }
            let shape = Shape::of(&pipeline.editor, pipeline.inliner.effort);
            slot.0.get_or_init(|| {
                Some(Finished { body: pipeline.editor.body.clone(), effects, shape, is_stale: pipeline.is_stale })
            });
            Ok(())
        };
        let size =
            graph.iter().map(|(_, prepared)| prepared.shape.cost as usize).sum::<usize>().div_ceil(order.len().max(1));
        let workers = Workers::new(module, program, options, self.targets, self.observer);
        // No job may be skipped, since another may wait for it.
        let outcomes = workers.run(order, |_| size, |pipeline, _, id| Ok(job(pipeline, id)))?;
        workers.add_to(&mut self.report);
        outcomes.into_iter().collect()
    }

    fn finish(&mut self, module: &mut Module) -> Result<Vec<Body>> {
        let (options, names) = (self.options, &self.names);
        self.program.drafts.clear();
        let take_body = |slot: &mut OnceLock<Option<Finished>>| {
            slot.get_mut().and_then(Option::as_mut).map(|finished| std::mem::take(&mut finished.body))
        };
        let sources: Vec<Mutex<Option<Body>>> =
            self.program.finished.iter_mut().map(take_body).map(Mutex::new).collect();
        let mut reach = Reach::new(module, names, !options.is_full(), |id| self.roots[id.index()]);
        let (mut finished, mut tables, mut waiting) = (Vec::new(), FxHashMap::default(), Vec::new());
        let mut is_addressed = SecondaryMap::<GlobalId, bool>::new();
        loop {
            let program = &self.program;
            let workers = Workers::new(module, program, options, self.targets, self.observer);
            let job = |pipeline: &mut Pipeline, id: GlobalId, resumes: bool| {
                let source = sources[id.index()].lock().expect("one thread takes it").take();
                let source = source.expect("what is reached now was reached before");
                if let Some(references) = self.final_references.get(&id) {
                    return Ok((source, references.clone(), Vec::new(), Default::default()));
                }
                pipeline.editor.body.copy_from(&source);
                pipeline.editor.open();
                pipeline.is_stale = program.summary(id).is_some_and(|finished| finished.is_stale);
                match options.goal {
                    _ if resumes || !pipeline.may_optimize() => {}
                    Goal::Only(Pass::LookupTables) => _ = pipeline.run(Pass::LookupTables)?,
                    Goal::Only(_) => {}
                    _ => pipeline.finish()?,
                }
                if resumes || pipeline.vectorize()? && pipeline.editor.undeclared.is_empty() {
                    pipeline.resume()?;
                }
                let Pipeline { editor, tables, .. } = pipeline;
                Ok((
                    editor.body.clone(),
                    References::of(editor, names),
                    std::mem::take(tables),
                    std::mem::take(&mut editor.undeclared),
                ))
            };
            let size = |id: GlobalId| program.summary(id).map_or(0, |finished| finished.shape.cost as usize);
            let (mut resumes, mut incomplete) = (!waiting.is_empty(), Vec::new());
            while let wave @ [_, ..] =
                &(if resumes { std::mem::take(&mut waiting) } else { reach.next_functions(module) })[..]
            {
                let outcomes = workers.run(wave, size, |pipeline, _, id| job(pipeline, id, resumes))?;
                for (body, References { calls, others, .. }, own, undeclared) in outcomes {
                    calls.into_iter().for_each(|callee| reach.add(callee));
                    for named in others.into_iter().chain(own.iter().flat_map(|table| table.globals())) {
                        reach.add(named);
                        is_addressed[named] = true;
                    }
                    if !own.is_empty() {
                        tables.insert(body.id(), own);
                    }
                    if undeclared.is_empty() { finished.push(body) } else { incomplete.push((body, undeclared)) }
                }
                resumes = false;
            }
            workers.add_to(&mut self.report);
            if incomplete.is_empty() {
                break;
            }
            for (mut body, undeclared) in incomplete {
                let id = body.id();
                self.program.complete(module, &mut body, &undeclared);
                *sources[id.index()].lock().expect("no thread runs") = Some(body);
                waiting.push(id);
            }
        }
        let mut is_reached = reach.is_reached;
        finished.sort_unstable_by_key(|body| body.id());
        let names = module.globals.values().map(|global| &global.name);
        let taken: FxHashSet<Box<[u8]>> = names.filter(|name| name.starts_with(b"switch.table.")).cloned().collect();
        let mut bodies = Vec::new();
        for mut body in finished {
            let tables = tables.remove(&body.id()).unwrap_or_default();
            let addresses: FxHashMap<_, _> = tables.into_iter().map(|table| table.add_to(module, &taken)).collect();
            addresses.values().filter_map(|address| address.as_global()).for_each(|table| is_reached[table] = true);
            if !addresses.is_empty() {
                body.replace_values(|value| addresses.get(&value).copied().unwrap_or(value));
            }
            let effects = self.program.summary(body.id()).map(|finished| finished.effects);
            effects
                .filter(|&effects| options.annotates && effects != Effects::default())
                .inspect(|&effects| globals::annotate(module, body.id(), effects));
            bodies.push(body);
        }
        if options.has(Pass::Signatures) {
            let start = options.time.then(std::time::Instant::now);
            let count = signatures::run(module, &mut bodies, |id| !is_addressed[id] && !reach.is_in_data[id]);
            self.report.add(Pass::Signatures, start, count);
            if options.verify_each {
                bodies.iter().try_for_each(|body| Verifier::default().verify(body.view(module)))?;
            }
        }
        self.report.add(
            Pass::GlobalDce,
            None,
            globals::remove_dead(module, &mut bodies, &is_reached, options.is_full()),
        );
        Ok(bodies)
    }
}
