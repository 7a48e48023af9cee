//! The passes over one function's MIR, in order.

use extant_mir::{ControlFlow, Function};
use extant_regalloc::Allocator;

use crate::legalize::vector::VectorLegalizer;
use crate::{Settings, Target, Unsupported, allocate, frame, frequency, layout, select};

/// What the passes work on and with. One serves all the functions that a thread compiles.
#[derive(Debug)]
pub struct Context {
    /// The function being compiled.
    pub function: Function,
    /// Its control flow: true before and after each pass that works on SSA form.
    pub flow: ControlFlow,
    allocator: Allocator,
    passes: Passes,
}

/// The buffers of each pass.
#[derive(Debug, Default)]
struct Passes {
    frequencies: frequency::Frequencies,
    vectors: VectorLegalizer,
    select: select::Select,
    layout: layout::Layout,
    frame: frame::Finish,
}

impl Context {
    /// A context for functions of `target`'s architecture.
    pub fn new(target: &dyn Target) -> Context {
        Context {
            function: Function::new(target.machine()),
            flow: ControlFlow::default(),
            allocator: Allocator::new(target.machine()),
            passes: Passes::default(),
        }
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

type Run = fn(&mut Context, &dyn Target, &Settings) -> Result<(), Unsupported>;

const fn required(name: &'static str, run: Run) -> Pass {
    Pass { name, is_optional: false, run }
}

/// Runs a pass that cannot fail.
fn done(pass: impl FnOnce()) -> Result<(), Unsupported> {
    pass();
    Ok(())
}

/// From generic MIR, as translated from IR, to one machine instruction for each MIR instruction.
pub const PASSES: &[Pass] = &[
    // Generic MIR, of any type.
    required("frequencies", |c, _, _| done(|| c.passes.frequencies.run(&mut c.function, &c.flow))),
    required("legalize-vectors", |c, target, _| c.passes.vectors.run(&mut c.function, &c.flow, target)),
    // Generic MIR, of legal types.
    required("select", |c, target, settings| c.passes.select.run(&mut c.function, &c.flow, target, settings)),
    // Target MIR, in SSA form.
    required("allocate", |c, target, settings| {
        frame::reserve(&mut c.function, target);
        allocate::run(&mut c.allocator, &mut c.function, &c.flow, target, settings)
    }),
    // Physical registers.
    required("layout", |c, target, settings| {
        done(|| c.passes.layout.run(&mut c.function, &mut c.flow, target, settings))
    }),
    required("frame", |c, target, _| c.passes.frame.run(&mut c.function, target)),
];
