//! What the optimiser is asked to do, and what it reports.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use extant_ir::{GlobalId, Pos};

/// How much to do.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Goal {
    /// Everything, for fast code.
    Speed,
    /// Everything, as if each function were `optsize`.
    Size,
    /// One pass.
    Only(Pass),
}

/// How to optimise a module.
#[derive(Clone, Debug)]
pub struct Options {
    /// How much to do.
    pub goal: Goal,
    /// The most threads to use. The result does not depend on it.
    pub threads: usize,
    /// Whether `linkonce` definitions stay though the module does not use them.
    pub keeps_linkonce: bool,
    /// Whether what is inferred of functions is written as their attributes.
    pub annotates: bool,
    /// Whether to verify each function after each pass.
    pub verify_each: bool,
    /// Whether to time the passes, and to note which rules apply.
    pub time: bool,
    /// Whether to note what becomes of each innermost loop.
    pub explain: bool,
}

impl Options {
    pub(crate) fn is_full(&self) -> bool {
        !matches!(self.goal, Goal::Only(_))
    }

    pub(crate) fn has(&self, pass: Pass) -> bool {
        self.is_full() || self.goal == Goal::Only(pass)
    }
}

macro_rules! passes {
    ($($(#[$doc:meta])* $pass:ident = $($name:literal)|+,)*) => {
        /// A part of the optimiser.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Pass { $($(#[$doc])* $pass,)* }

        impl Pass {
            /// All of them.
            pub const ALL: &[Pass] = &[$(Pass::$pass),*];

            /// The names of LLVM's passes whose work it does. The first is its own.
            pub fn names(self) -> &'static [&'static str] {
                match self { $(Pass::$pass => &[$($name),+],)* }
            }
        }
    };
}

passes! {
    /// Reading and verifying the functions that can be reached.
    Read = "read-reachable",
    /// Scalar replacement of aggregates, and promotion to registers.
    Sroa = "sroa",
    /// Branch weights from `llvm.expect`.
    LowerExpect = "lower-expect",
    /// The one simplifying walk.
    Simplify = "instcombine" | "instsimplify" | "early-cse" | "gvn" | "sccp" | "correlated-propagation" | "memcpyopt",
    /// Dead code, empty blocks and trivial phis.
    Tidy = "dce" | "adce",
    /// Inlining of what is `alwaysinline`.
    AlwaysInline = "always-inline",
    /// Inlining.
    Inline = "inline",
    /// Jump threading.
    JumpThreading = "jump-threading",
    /// Branches to selects and switches.
    SimplifyCfg = "simplifycfg",
    /// Loop rotation.
    LoopRotate = "loop-rotate",
    /// Invariant motion, and promotion of memory in loops.
    Licm = "licm",
    /// Widening of counters.
    IndVars = "indvars",
    /// Full unrolling.
    LoopUnroll = "loop-unroll-full",
    /// Loops to `memset` and `memcpy`.
    LoopIdiom = "loop-idiom",
    /// Loops that do nothing.
    LoopDeletion = "loop-deletion",
    /// Dead stores.
    Dse = "dse",
    /// Inferred attributes.
    FunctionAttrs = "function-attrs",
    /// Variables that are never written become constants.
    GlobalOpt = "globalopt",
    /// Answers to `llvm.is.constant` and `llvm.objectsize`.
    LowerConstantIntrinsics = "lower-constant-intrinsics",
    /// Switches to lookup tables.
    LookupTables = "switch-to-lookup",
    /// `tail` markers.
    TailCalls = "tailcallelim",
    /// The loop vectoriser, with unswitching.
    Vectorize = "loop-vectorize",
    /// Partial unrolling.
    PartialUnroll = "loop-unroll",
    /// Extensions of the arguments and results of internal functions.
    Signatures = "ip-extensions",
    /// Dead functions and variables.
    GlobalDce = "globaldce",
}

/// What became of an innermost loop.
#[derive(Clone, Debug)]
pub struct LoopRemark {
    /// Its function.
    pub function: GlobalId,
    /// Its place in the input.
    pub pos: Pos,
    /// Its file and line in the source.
    pub source: Option<(String, u32)>,
    /// How it was changed, or why not.
    pub outcome: extant_vectorize::Outcome,
}

/// What each pass took and did, summed over functions and threads.
#[derive(Clone, Debug, Default)]
pub struct Report {
    passes: [(Duration, u64); Pass::ALL.len()],
    /// The text of each rewrite rule that has applied, if [`Options::time`] is set.
    pub rules: BTreeSet<&'static str>,
    /// The innermost loops of each function in turn, if [`Options::explain`] is set.
    pub loops: Vec<LoopRemark>,
}

impl Report {
    /// Each pass that ran, with its time and the number of its changes.
    pub fn rows(&self) -> impl Iterator<Item = (Pass, Duration, u64)> {
        let rows = Pass::ALL.iter().zip(&self.passes).map(|(&pass, &(time, changes))| (pass, time, changes));
        rows.filter(|&(_, time, changes)| !time.is_zero() || changes != 0)
    }

    pub(crate) fn add(&mut self, pass: Pass, start: Option<Instant>, changes: u64) {
        let row = &mut self.passes[pass as usize];
        *row = (row.0 + start.map_or(Duration::ZERO, |start| start.elapsed()), row.1 + changes);
    }

    pub(crate) fn merge(&mut self, other: &Report) {
        self.rules.extend(&other.rules);
        self.loops.extend_from_slice(&other.loops);
        self.loops.sort_by_key(|remark| remark.function);
        self.passes.iter_mut().zip(&other.passes).for_each(|(own, other)| *own = (own.0 + other.0, own.1 + other.1));
    }
}
