//! Internal to extant: passes over LLVM IR.
//!
//! [`optimize`] is the optimiser, for a whole module. The back end runs three passes on each function by itself, as
//! methods of [`Optimizer`]; those leave its blocks and edges as they are. No pass changes a function that is
//! `optnone`, and none decides anything by debug records.

mod bdce;
mod cfg;
mod debug;
mod dse;
mod duplicate;
mod infer;
mod inline;
mod loops;
mod mem2reg;
mod module;
mod observer;
mod options;
pub mod parallel;
mod pipeline;
mod report;
mod simplify;
mod sink;
mod sroa;
mod target;
mod thread;
mod tidy;

use extant_edit::Graph;
use extant_ir::{Attr, Body, Module};

pub use bdce::has_partly_read_sext;
pub use extant_vectorize::Outcome as LoopOutcome;
pub use module::{is_always_needed, optimize, optimize_observed};
pub use observer::{Observer, Step};
pub use options::{Goal, LoopRemark, Options, Pass, Report};
pub use report::{Event, Outcome, Statistics};
pub use target::{TargetCosts, Targets};

/// Runs the passes. It keeps their buffers, so use one for many functions.
#[derive(Default)]
pub struct Optimizer {
    /// What the passes have done so far.
    pub statistics: Statistics,
    /// While this is not `None`, the passes add to it what they decide about each extension.
    pub log: Option<Vec<Event>>,
    graph: Graph,
    promoter: mem2reg::Promoter,
    eliminator: bdce::Eliminator,
    sinker: sink::Sinker,
}

impl Optimizer {
    /// Turns the allocas that are only loaded and stored into SSA values.
    pub fn mem2reg(&mut self, module: &Module, body: &mut Body) {
        if may_optimize(module, body) {
            self.promoter.run(module, body, &mut self.graph, false, &mut self.statistics);
        }
    }

    /// Bit-tracking dead code elimination. Where either extension would do, `costs` choose; without them it is `zext`.
    pub fn bdce(&mut self, module: &Module, body: &mut Body, costs: Option<&dyn TargetCosts>) {
        if may_optimize(module, body) {
            let report = &mut report::Report { statistics: &mut self.statistics, log: self.log.as_mut() };
            self.eliminator.run(module, body, costs, report);
        }
    }

    /// Copies extensions and shuffles to the instructions that the target can fold them into.
    pub fn sink_operands(&mut self, module: &Module, body: &mut Body, costs: &dyn TargetCosts) {
        if may_optimize(module, body) {
            let report = &mut report::Report { statistics: &mut self.statistics, log: self.log.as_mut() };
            self.sinker.run(module, body, costs, &mut self.graph, report);
        }
    }
}

fn may_optimize(module: &Module, body: &Body) -> bool {
    !body.view(module).function_attrs().has(Attr::OptNone)
}

/// Makes `table` hold `count` copies of `value`, keeping its memory.
fn refill<T: Clone>(table: &mut Vec<T>, count: usize, value: T) {
    table.clear();
    table.resize(count, value);
}
