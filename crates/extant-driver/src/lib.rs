//! Internal to extant: the driver, which compiles a whole module through the [`pipeline`].
//!
//! First a `Plan` fixes every symbol. After that, functions and variables do not depend on each other: each is a job
//! that one thread takes from text to atoms while it is in cache. The atoms join the object in the order of the input,
//! so the output is the same for any number of threads.

mod address;
mod data;
pub mod explain;
mod function;
mod hardening;
mod listing;
pub mod pipeline;
mod plan;
mod preconditions;
mod report;
mod sections;
mod special;
mod stack_usage;
mod targets;
mod tracing;
mod warnings;

use extant_asm::{Inlined, Linker};
use extant_codegen::emit::TypeSizes;
use extant_ir::{DataLayout, Error, GlobalId, Module, Pos, Result};
use extant_object::{Atom, Compression, Frame, Object, SymbolId};
use extant_opt::{Goal, parallel};
use extant_read::Bodies;
use extant_target::{Architecture, Target, TargetRequest};

pub use self::function::step_names;
use self::function::{Shared, Worker};
pub use self::listing::run_passes;
use self::plan::Plan;
pub use self::report::Report;
pub use self::stack_usage::StackUsage;
pub use self::targets::IrTargets;
use self::targets::Subtargets;
pub use self::warnings::WarningKind;
use crate::explain::Explanation;

/// How many globals one job looks through for variables.
const GLOBALS_PER_JOB: usize = 512;

/// How many bytes of IR text make it worth starting a thread.
const BYTES_PER_THREAD: usize = 4096;

/// The most IR text after which a thread keeps its buffers.
const SMALL_MODULE_BYTES: usize = 1 << 16;

/// How to compile a module.
#[derive(Clone, Debug)]
pub struct Options {
    /// What to compile for.
    pub architecture: &'static Architecture,
    /// The whole triple.
    pub triple: String,
    /// The CPU of functions that name none.
    pub cpu: String,
    /// Features that override those of every function.
    pub features: String,
    /// The features of functions that name none, and of the module as a whole.
    pub default_features: String,
    /// The ABI, if it is not the module's or the triple's.
    pub abi: String,
    /// Whether the optional passes run.
    pub optimize: bool,
    /// Whether the optimiser runs first. Without `optimize`, it only inlines what must be.
    pub optimize_ir: bool,
    /// Whether the optimiser keeps the `linkonce` definitions that the module does not use.
    pub keeps_linkonce: bool,
    /// Whether the code must run at any address.
    pub position_independent: bool,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable does.
    pub data_sections: bool,
    /// Whether such a section's name ends in that of its symbol.
    pub unique_section_names: bool,
    /// The power of two that loops are aligned to, if not the target's choice.
    pub loop_align_log2: Option<u8>,
    /// Whether thread-local variables are reached through descriptors, where the target has a choice.
    pub tls_descriptors: bool,
    /// Whether the linker may rewrite x86-64's loads from the global offset table.
    pub relaxes_got: bool,
    /// Whether every function gets an entry in `.debug_frame`.
    pub force_debug_frame: bool,
    /// How an ELF file's debug sections are compressed.
    pub debug_compression: Option<Compression>,
    /// Whether to find the features that the code needs.
    pub lists_features: bool,
    /// Whether to report the size of each frame.
    pub lists_stack_usage: bool,
    /// Whether the object will be written as assembly text.
    pub needs_listing: bool,
    /// The most threads to use.
    pub threads: usize,
    /// What to show of the work.
    pub inspection: Inspection,
}

/// Ways to look into the pipeline. Steps have the names that [`step_names`] gives.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    /// The steps after which each function is printed on standard error.
    pub print_after: Vec<String>,
    /// The step after which the functions' text becomes the output.
    pub stop_after: Option<String>,
    /// Whether to check the code after each step.
    pub verify_each: bool,
    /// Whether to time each step.
    pub time: bool,
    /// Whether to count instructions after each step.
    pub count: bool,
    /// Whether to find out what becomes of each extension.
    pub explain: bool,
}

/// What compiling makes.
pub enum Output {
    /// The module's code and data.
    Object(Box<Object>),
    /// Its functions as they are after [`Inspection::stop_after`].
    Text(String),
}

/// A module that has been compiled.
pub struct Compiled {
    /// The result.
    pub output: Output,
    /// The features that a processor needs to run it, if [`Options::lists_features`] is set.
    pub features: Vec<&'static str>,
    /// The frame of each function, if [`Options::lists_stack_usage`] is set.
    pub stack_usage: Vec<StackUsage>,
    /// What was ignored, or is doubtful.
    pub warnings: Vec<String>,
    /// What each of those is about.
    pub warning_kinds: Vec<WarningKind>,
    /// What [`Inspection`] asked to be measured.
    pub report: Report,
    /// What became of each extension, if that was asked.
    pub explanations: Vec<Explanation>,
    /// And of each innermost loop, if the optimiser has run.
    pub loops: Vec<extant_opt::LoopRemark>,
}

/// What one job makes.
#[derive(Default)]
struct Piece {
    /// Data that goes right before a function's code.
    prefix: Option<Atom>,
    /// Of a function, the code comes first.
    atoms: Vec<Atom>,
    statements: Vec<Inlined>,
    text: String,
    debug: Option<Box<extant_dwarf::Summary>>,
    /// An entry for `.debug_frame` that `debug` does not hold: the function, its size and its rules.
    frame: Option<(SymbolId, u32, Frame)>,
    stack_usage: Option<StackUsage>,
    explanations: Vec<Explanation>,
    warnings: Vec<(WarningKind, String)>,
}

/// Verifies and compiles a module, whose data layout it first replaces with the target's.
pub fn compile(module: &mut Module, bodies: &Bodies<'_>, options: &Options) -> Result<Compiled> {
    check_step_names(&options.inspection)?;
    let (optimized, optimizer_report) = optimize(module, bodies, options)?.unzip();
    let (module, bodies) = (&*module, optimized.as_ref().unwrap_or(bodies));
    let mut plan = Plan::new(module, options)?;
    let functions: Vec<GlobalId> = module.defined_functions().collect();
    let mut warnings = Vec::new();
    let subtargets = Subtargets::new(&plan, &functions, &mut warnings)?;
    if !module.asm.is_empty() {
        let prelude = extant_asm::prelude(&module.asm, &*subtargets.main().target);
        plan.assembly_prelude = prelude.map_err(|message| Error::new(module.asm_pos, message))?.map(Into::into);
    }
    let shared =
        Shared { plan: &plan, bodies, is_verified: optimized.is_some(), repeats_directives: subtargets.differ() };
    let (mut pieces, mut report) = run_jobs(&shared, &functions, &subtargets)?;
    report.optimizer = optimizer_report.unwrap_or_default();
    let unknown_names = warnings.into_iter().map(|message| (WarningKind::UnknownName, message));
    let (warning_kinds, warnings) =
        unknown_names.chain(pieces.iter_mut().flat_map(|piece| piece.warnings.drain(..))).unzip();
    let explanations = pieces.iter_mut().flat_map(|piece| piece.explanations.drain(..)).collect();
    let stack_usage = pieces.iter_mut().filter_map(|piece| piece.stack_usage.take()).collect();
    let output = match options.inspection.stop_after {
        Some(_) => Output::Text(pieces.into_iter().map(|piece| piece.text).collect()),
        None => Output::Object(Box::new(gather(plan, &subtargets, pieces)?)),
    };
    let loops = std::mem::take(&mut report.optimizer.loops);
    let features = if options.lists_features { subtargets.required_features() } else { Vec::new() };
    Ok(Compiled { output, features, stack_usage, warnings, warning_kinds, report, explanations, loops })
}

/// Gives the module the target's data layout and verifies it. Then runs the optimiser, if that is asked for and has
/// anything to do.
pub fn optimize(
    module: &mut Module,
    bodies: &Bodies<'_>,
    options: &Options,
) -> Result<Option<(Bodies<'static>, extant_opt::Report)>> {
    module.set_layout(DataLayout::parse(options.architecture.data_layout).expect("a target's data layout is valid"));
    extant_ir::verify_module(module)?;
    extant_translate::check_module(module).map_err(|error| Error::new(Pos::NONE, error.message))?;
    if !options.optimize_ir || !options.optimize && !extant_opt::is_always_needed(module) {
        return Ok(None);
    }
    let request = TargetRequest { triple: &options.triple, cpu: &options.cpu, features: &options.features, abi: "" };
    let targets =
        IrTargets { architecture: options.architecture, request, default_features: &options.default_features };
    let options = extant_opt::Options {
        goal: if options.optimize { Goal::Speed } else { Goal::Only(extant_opt::Pass::AlwaysInline) },
        threads: options.threads,
        keeps_linkonce: options.keeps_linkonce,
        annotates: false,
        verify_each: options.inspection.verify_each || cfg!(debug_assertions),
        time: options.inspection.time,
        explain: options.inspection.explain,
    };
    extant_opt::optimize(module, bodies, &options, &|view| Some(targets.of(view)))
        .map(|(bodies, report)| Some((Bodies::built(bodies), report)))
}

fn check_step_names(inspection: &Inspection) -> Result<()> {
    let mut named = inspection.print_after.iter().chain(&inspection.stop_after);
    let Some(unknown) = named.find(|name| !step_names().any(|known| known == *name)) else { return Ok(()) };
    let known = step_names().collect::<Vec<_>>().join(", ");
    Err(Error::new(Pos::NONE, format!("there is no pass `{unknown}`; the passes are {known}")))
}

/// Compiles the variables and then the functions.
fn run_jobs(shared: &Shared<'_>, functions: &[GlobalId], subtargets: &Subtargets) -> Result<(Vec<Piece>, Report)> {
    let Shared { plan, bodies, .. } = *shared;
    let globals: Vec<GlobalId> = plan.module.globals.keys().collect();
    let batches: Vec<&[GlobalId]> = globals.chunks(GLOBALS_PER_JOB).collect();
    let threads = if plan.options.inspection.print_after.is_empty() { plan.options.threads } else { 1 };
    let sizes: Vec<usize> = functions.iter().map(|&function| bodies.size(function)).collect();
    let total: usize = sizes.iter().sum();
    let threads = threads.min(1 + total / BYTES_PER_THREAD + globals.len() / GLOBALS_PER_JOB);
    let costs: Vec<usize> = batches.iter().map(|_| usize::MAX).chain(sizes).collect();
    let new_worker = || Worker::new(&*subtargets.main().target);
    let (mut pieces, workers) =
        parallel::run(&costs, threads, new_worker, |worker, job| match job.checked_sub(batches.len()) {
            Some(position) => worker.compile(shared, functions[position], subtargets.of(position)),
            None => compile_variables(plan, batches[job]),
        })?;
    // Readers of assembly text look for the code first.
    pieces.rotate_left(batches.len());
    let mut report = Report::new(step_names());
    workers.iter().for_each(|worker| report.merge(&worker.report));
    if let Some(worker) = workers.into_iter().next().filter(|_| total <= SMALL_MODULE_BYTES) {
        worker.retire();
    }
    Ok((pieces, report))
}

fn compile_variables(plan: &Plan<'_>, globals: &[GlobalId]) -> Result<Piece> {
    let mut piece = Piece::default();
    for &id in globals.iter().filter(|&&id| plan.defines(id)) {
        if let Some(initializer) = plan.module[id].as_variable().and_then(|variable| variable.initializer) {
            data::add_variable(plan, id, initializer, &mut piece.atoms)?;
        }
    }
    Ok(piece)
}

fn gather(plan: Plan<'_>, subtargets: &Subtargets, mut pieces: Vec<Piece>) -> Result<Object> {
    let (module, main) = (plan.module, subtargets.main());
    let mut object = Object::new(main.target.object_machine(), plan.symbols);
    let sizes = TypeSizes { wchar: module.int_flag("wchar_size"), least_enum: module.int_flag("min_enum_size") };
    object.flags = subtargets.elf_flags();
    object.attributes = main.target.attributes(sizes);
    object.directives = main.target.file_directives(sizes) + &main.directives;
    // A linker might turn the load of a far address into an instruction that cannot reach it.
    object.relaxes_got = plan.options.relaxes_got && plan.large_data_threshold.is_none();
    object.debug_compression = plan.options.debug_compression;
    let source_name = module.source_filename.as_deref().unwrap_or_default();
    object.source_name = source_name.rsplit(|&byte| byte == b'/' || byte == 0).next().unwrap_or_default().to_vec();
    special::add_groups(module, &mut object)?;
    let summaries = pieces.iter_mut().filter_map(|piece| Some(*piece.debug.take()?)).collect();
    let frames: Vec<_> = pieces.iter_mut().filter_map(|piece| piece.frame.take()).collect();
    add_atoms(module, &*main.target, pieces, plan.options.needs_listing, &mut object)?;
    special::add_constructors(module, &mut object)?;
    hardening::add_note(module, &*main.target, &mut object)?;
    special::add_notes(module, &mut object)?;
    if !plan.debug_units.is_empty() || !frames.is_empty() {
        extant_dwarf::add_to(&mut object, module, &plan.debug_units, summaries, &frames)?;
    }
    Ok(object)
}

/// Adds the module's `asm`, and then the atoms of the pieces, with whatever their statements of assembly define.
fn add_atoms(
    module: &Module,
    target: &dyn Target,
    pieces: Vec<Piece>,
    needs_listing: bool,
    object: &mut Object,
) -> Result<()> {
    let (mut linker, in_module_asm) = (Linker::default(), |message| Error::new(module.asm_pos, message));
    if !module.asm.trim_ascii().is_empty() {
        let (unit, listing) = extant_asm::assemble_module(&module.asm, target).map_err(in_module_asm)?;
        object.directives += &listing;
        linker.add_module(unit, object).map_err(in_module_asm)?;
    }
    for Piece { prefix, mut atoms, statements, .. } in pieces {
        for statement in statements {
            let pos = atoms[0].symbol.map_or(Pos::NONE, |function| position_of(module, function));
            let others = linker.add_statement(statement, &mut atoms[0], object);
            atoms.extend(others.map_err(|message| Error::new(pos, message))?);
        }
        prefix.into_iter().chain(atoms).for_each(|atom| object.add_atom(atom));
    }
    linker.finish(needs_listing, object).map_err(in_module_asm)
}

/// The place in `module` of the function or variable that has `symbol`.
pub fn position_of(module: &Module, symbol: extant_object::SymbolId) -> Pos {
    module.globals.get(address::global_of(symbol)).map_or(Pos::NONE, |global| global.pos)
}
