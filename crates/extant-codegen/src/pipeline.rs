//! The passes over one function's MIR, in order.

use extant_mir::{ControlFlow, EdgeSplitter, Fault, Function, Origin, Stage, Verifier};
use extant_regalloc::Allocator;

use crate::combine::{Combiner, Phase};
use crate::extensions::ExtensionRemover;
use crate::journal::Journal;
use crate::legalize::divide;
use crate::legalize::scalar::Legalizer;
use crate::legalize::vector::{VectorIdioms, VectorLegalizer};
use crate::{
    Settings, Target, Unsupported, allocate, copies, frame, frequency, induction, layout, motion, peephole, select,
};

/// What the passes work on and with. One serves all the functions that a thread compiles.
#[derive(Debug)]
pub struct Context {
    /// The function being compiled.
    pub function: Function,
    /// Its control flow: true before and after each pass that works on SSA form.
    pub flow: ControlFlow,
    /// What the passes did to extensions, if anyone wants to know.
    pub journal: Journal,
    allocator: Allocator,
    verifier: Verifier,
    passes: Passes,
}

/// The buffers of each pass.
#[derive(Debug, Default)]
struct Passes {
    frequencies: frequency::Frequencies,
    combiner: Combiner,
    vector_idioms: VectorIdioms,
    vectors: VectorLegalizer,
    scalars: Legalizer,
    select: select::Select,
    extensions: ExtensionRemover,
    splitter: EdgeSplitter,
    induction: induction::Induction,
    hoist: motion::Hoist,
    share: motion::Share,
    sink: motion::Sink,
    peephole: peephole::Peephole,
    copies: copies::Copies,
    layout: layout::Layout,
    frame: frame::Finish,
}

impl Context {
    /// A context for functions of `target`'s architecture.
    pub fn new(target: &dyn Target) -> Context {
        Context {
            function: Function::new(target.machine()),
            flow: ControlFlow::default(),
            journal: Journal::default(),
            allocator: Allocator::new(target.machine()),
            verifier: Verifier::default(),
            passes: Passes::default(),
        }
    }

    pub(crate) fn legalizer(&self) -> &Legalizer {
        &self.passes.scalars
    }

    pub(crate) fn allocator(&self) -> &Allocator {
        &self.allocator
    }

    pub(crate) fn frame_layout(&self) -> &frame::FrameLayout {
        self.passes.frame.layout()
    }

    /// Checks that the function is well-formed for `stage`.
    pub fn verify(&mut self, stage: Stage, target: &dyn Target) -> Result<(), Unsupported> {
        self.verifier.verify(&self.function, stage, target).map_err(|Fault { inst, message }| {
            Unsupported::new(inst.map_or(Origin::NONE, |inst| self.function[inst].origin), message)
        })
    }

    /// Checks the work of the step `name`: one of [`PASSES`], or a step before them all.
    pub fn verify_after(&mut self, name: &str, target: &dyn Target) -> Result<(), Unsupported> {
        let stage = stage_after(PASSES.iter().position(|pass| pass.name == name).map_or(0, |index| index + 1));
        let (origin, problem) = match self.verifier.verify(&self.function, stage, target) {
            Ok(()) if stage >= Stage::Allocated || self.verifier.is_current(&self.flow) => return Ok(()),
            Ok(()) => (Origin::NONE, "the control-flow graph is out of date".into()),
            Err(Fault { inst: None, message }) => (Origin::NONE, message),
            Err(Fault { inst: Some(inst), message }) => {
                (self.function[inst].origin, format!("{message}, in `{}`", self.function.display_inst(inst)))
            }
        };
        Err(Unsupported::new(origin, format!("internal error: after {name}, {problem}")))
    }
}

/// One step of the pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// Its name on the command line.
    pub name: &'static str,
    /// Whether it is left out when not optimising.
    pub is_optional: bool,
    /// Runs it.
    pub run: Run,
}

impl Pass {
    /// The stage that its input must have reached.
    pub fn needs(&self) -> Stage {
        stage_after(PASSES.iter().take_while(|pass| pass.name != self.name).count())
    }
}

/// The stage that the first `count` passes reach.
fn stage_after(count: usize) -> Stage {
    let reached = |pass: &Pass| match pass.name {
        "legalize" => Stage::Legal,
        "select" => Stage::Selected,
        "allocate" => Stage::Allocated,
        "layout" => Stage::LaidOut,
        "frame" => Stage::Expanded,
        _ => Stage::Generic,
    };
    PASSES[..count].iter().map(reached).max().unwrap_or(Stage::Generic)
}

type Run = fn(&mut Context, &dyn Target, &Settings) -> Result<(), Unsupported>;

const fn required(name: &'static str, run: Run) -> Pass {
    Pass { name, is_optional: false, run }
}

const fn optional(name: &'static str, run: Run) -> Pass {
    Pass { name, is_optional: true, run }
}

/// Runs a pass that cannot fail.
fn done(pass: impl FnOnce()) -> Result<(), Unsupported> {
    pass();
    Ok(())
}

fn combine(c: &mut Context, target: &dyn Target, phase: Phase) -> Result<(), Unsupported> {
    done(|| c.passes.combiner.run(&mut c.function, &mut c.flow, target, phase, &mut c.journal))
}

/// From generic MIR, as translated from IR, to one machine instruction for each MIR instruction.
pub const PASSES: &[Pass] = &[
    // Generic MIR, of any type.
    required("frequencies", |c, _, _| done(|| c.passes.frequencies.run(&mut c.function, &c.flow))),
    optional("combine", |c, target, _| combine(c, target, Phase::BeforeLegalization)),
    optional("divide-by-constants", |c, _, settings| done(|| divide::run(&mut c.function, settings))),
    optional("vector-idioms", |c, target, _| done(|| c.passes.vector_idioms.run(&mut c.function, &c.flow, target))),
    required("legalize-vectors", |c, target, _| c.passes.vectors.run(&mut c.function, &c.flow, target)),
    required("legalize", |c, target, _| c.passes.scalars.run(&mut c.function, &mut c.flow, target)),
    // Generic MIR, of legal types.
    optional("combine-legal", |c, target, _| combine(c, target, Phase::AfterLegalization)),
    optional("preheaders", |c, _, _| {
        done(|| motion::add_preheaders(&mut c.function, &mut c.flow, &mut c.passes.splitter))
    }),
    optional("induction", |c, target, _| done(|| c.passes.induction.run(&mut c.function, &c.flow, target))),
    required("select", |c, target, settings| c.passes.select.run(&mut c.function, &c.flow, target, settings)),
    // Target MIR, in SSA form.
    optional("remove-extensions", |c, target, _| {
        done(|| c.passes.extensions.run(&mut c.function, &c.flow, target, &mut c.journal))
    }),
    optional("hoist", |c, _, _| done(|| c.passes.hoist.run(&mut c.function, &c.flow))),
    optional("share", |c, _, _| done(|| c.passes.share.run(&mut c.function, &c.flow))),
    optional("sink", |c, _, _| done(|| c.passes.sink.run(&mut c.function, &c.flow))),
    optional("peephole", |c, target, _| done(|| c.passes.peephole.run(&mut c.function, &c.flow, target))),
    required("allocate", |c, target, settings| {
        frame::reserve(&mut c.function, target);
        allocate::run(&mut c.allocator, &mut c.function, &c.flow, target, settings)
    }),
    // Physical registers.
    optional("erase-copies", |c, _, _| done(|| c.passes.copies.run(&mut c.function))),
    required("layout", |c, target, settings| {
        done(|| c.passes.layout.run(&mut c.function, &mut c.flow, target, settings))
    }),
    required("frame", |c, target, settings| c.passes.frame.run(&mut c.function, target, settings)),
];
