//! The passes over one function's MIR, in order.

use extant_codegen::combine::{Combiner, Phase};
use extant_codegen::extensions::ExtensionRemover;
use extant_codegen::journal::Journal;
use extant_codegen::{allocate, copies, frame, frequency, induction, layout, motion, peephole, schedule, select};
use extant_legalize::divide;
use extant_legalize::scalar::Legalizer;
use extant_legalize::vector::{VectorIdioms, VectorLegalizer};
use extant_mir::{ControlFlow, EdgeSplitter, Fault, Function, Origin, Settings, Stage, Unsupported, Verifier};
use extant_regalloc::Allocator;
use extant_target::Target;

macro_rules! passes {
    ($($pass:ident $name:literal $optional:literal $needs:ident -> $leaves:ident [$($after:ident),*] $doc:literal)*) => {
        /// A pass over MIR. Passes compare in the order in which they run.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
        pub enum Pass {
            $(#[doc = $doc] $pass),*
        }

        /// From generic MIR, as translated from IR, to one machine instruction for each MIR instruction.
        pub const PASSES: &[Pass] = &[$(Pass::$pass),*];

        impl Pass {
            /// Its name on the command line.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Whether it is left out when not optimising.
            pub fn is_optional(self) -> bool {
                [$($optional),*][self as usize]
            }

            /// The stage that its input must have reached.
            pub fn needs(self) -> Stage {
                [$(Stage::$needs),*][self as usize]
            }

            /// The stage of its output.
            pub fn leaves(self) -> Stage {
                [$(Stage::$leaves),*][self as usize]
            }

            /// The passes that must come before it, beyond what the stages imply.
            pub fn follows(self) -> &'static [Pass] {
                [$(const { &[$(Pass::$after),*] } as &[Pass]),*][self as usize]
            }
        }
    };
}

// The pass, its name, whether it is optional, its stages, the passes that it follows, and why.
passes! {
    Frequencies "frequencies" false Generic -> Generic []
        "Block frequencies."
    Combine "combine" true Generic -> Generic [Frequencies]
        "Instruction combining, which weighs extensions by frequency."
    DivideByConstants "divide-by-constants" true Generic -> Generic [Combine]
        "Division by multiplication, once constants are folded."
    VectorIdioms "vector-idioms" true Generic -> Generic [Combine]
        "Widening and interleaved vector operations, matched in canonical form."
    LegalizeVectors "legalize-vectors" false Generic -> Generic [DivideByConstants, VectorIdioms]
        "Vector legalization, which splits the types that those two need whole."
    Legalize "legalize" false Generic -> Legal [LegalizeVectors]
        "Scalar legalization, also of the scalars that vectors have become."
    CombineLegal "combine-legal" true Legal -> Legal []
        "Instruction combining that makes only legal code."
    Preheaders "preheaders" true Legal -> Legal [CombineLegal]
        "Loop preheaders, once no more edges are removed."
    Induction "induction" true Legal -> Legal [Preheaders]
        "Loop strength reduction, which puts start values in preheaders."
    Select "select" false Legal -> Selected [Frequencies]
        "Instruction selection, which folds nothing into hotter code."
    RemoveExtensions "remove-extensions" true Selected -> Selected []
        "Elimination of redundant extensions."
    Hoist "hoist" true Selected -> Selected [Preheaders, RemoveExtensions]
        "Loop-invariant code motion into preheaders, of what is still needed."
    Share "share" true Selected -> Selected [RemoveExtensions, Hoist]
        "Common subexpression elimination, which forwards the copies of removed extensions and merges what was hoisted."
    Sink "sink" true Selected -> Selected [Share]
        "Code sinking, which needs to see all the users of a value."
    Peephole "peephole" true Selected -> Selected [Share, Sink]
        "Peephole optimisation, which needs copies gone and instructions in their final blocks."
    Allocate "allocate" false Selected -> Allocated [RemoveExtensions]
        "Register allocation, which cannot handle `KNOWN_ZEXT` or `KNOWN_SEXT`."
    EraseCopies "erase-copies" true Allocated -> Allocated []
        "Elimination of redundant copies."
    Schedule "schedule" true Allocated -> Allocated [EraseCopies]
        "List scheduling, which has more freedom once copies are gone."
    Layout "layout" false Allocated -> LaidOut []
        "Block placement, tail merging, tail duplication and shrink-wrapping."
    Frame "frame" false LaidOut -> Expanded []
        "Prologue and epilogue insertion, and expansion of pseudo-instructions."
}

/// What the passes work on and with. One serves all the functions that a thread compiles.
pub struct Context {
    /// The function being compiled.
    pub function: Function,
    /// Its control flow: true before and after each pass that works on SSA form.
    pub flow: ControlFlow,
    /// What the passes did to extensions, if anyone wants to know.
    pub journal: Journal,
    pub(crate) allocator: Allocator,
    verifier: Verifier,
    pub(crate) passes: Passes,
}

/// The buffers of each pass.
#[derive(Default)]
pub(crate) struct Passes {
    frequencies: frequency::Frequencies,
    combiner: Combiner,
    vector_idioms: VectorIdioms,
    vectors: VectorLegalizer,
    pub scalars: Legalizer,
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
    scheduler: schedule::Scheduler,
    pub frame: frame::FrameLowering,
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

    /// Runs `pass` on the function.
    pub fn run(&mut self, pass: Pass, target: &dyn Target, settings: &Settings) -> Result<(), Unsupported> {
        let Context { function, flow, journal, allocator, passes, .. } = self;
        match pass {
            Pass::Frequencies => passes.frequencies.run(function, flow),
            Pass::Combine => passes.combiner.run(function, flow, target, Phase::BeforeLegalization, journal),
            Pass::DivideByConstants => divide::run(function, settings),
            Pass::VectorIdioms => passes.vector_idioms.run(function, flow, target),
            Pass::LegalizeVectors => passes.vectors.run(function, flow, target)?,
            Pass::Legalize => passes.scalars.run(function, flow, target)?,
            Pass::CombineLegal => passes.combiner.run(function, flow, target, Phase::AfterLegalization, journal),
            Pass::Preheaders => motion::add_preheaders(function, flow, &mut passes.splitter),
            Pass::Induction => passes.induction.run(function, flow, target),
            Pass::Select => passes.select.run(function, flow, target, settings)?,
            Pass::RemoveExtensions => passes.extensions.run(function, flow, target, journal),
            Pass::Hoist => passes.hoist.run(function, flow),
            Pass::Share => passes.share.run(function, flow),
            Pass::Sink => passes.sink.run(function, flow),
            Pass::Peephole => passes.peephole.run(function, flow, target),
            Pass::Allocate => {
                frame::reserve(function, target);
                allocate::run(allocator, function, flow, target, settings)?;
            }
            Pass::EraseCopies => passes.copies.run(function),
            Pass::Layout => passes.layout.run(function, flow, target, settings),
            Pass::Schedule => passes.scheduler.run(function, target),
            Pass::Frame => passes.frame.run(function, target, settings)?,
        }
        Ok(())
    }

    /// Checks that the function is well-formed for `stage`.
    pub fn verify(&mut self, stage: Stage, target: &dyn Target) -> Result<(), Unsupported> {
        self.verifier.verify(&self.function, stage, target).map_err(|Fault { inst, message }| {
            Unsupported::new(inst.map_or(Origin::NONE, |inst| self.function[inst].origin), message)
        })
    }

    /// Checks the work of the step `name`, which should leave the function at `stage`.
    pub fn verify_after(&mut self, name: &str, stage: Stage, target: &dyn Target) -> Result<(), Unsupported> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pass_gets_the_stage_that_it_needs() {
        for optimize in [false, true] {
            let mut stage = Stage::Generic;
            for pass in PASSES.iter().filter(|pass| optimize || !pass.is_optional()) {
                assert_eq!(pass.needs(), stage, "before {pass:?}");
                stage = pass.leaves();
            }
            assert_eq!(stage, Stage::Expanded);
        }
    }

    #[test]
    fn each_pass_comes_after_those_that_it_follows() {
        for (position, pass) in PASSES.iter().enumerate() {
            for earlier in pass.follows() {
                assert!(PASSES[..position].contains(earlier), "{earlier:?} must come before {pass:?}");
            }
        }
    }
}
