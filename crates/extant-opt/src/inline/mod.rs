//! Inlining. [`policy`] says which calls, [`estimate`] what a callee comes to at one call, and [`copy`] does it.
//!
//! Needs a true graph, and callees that are tidy. The function must be tidied afterwards.

mod copy;
mod estimate;
mod policy;

pub(crate) use policy::{Budget, inherit_attributes, is_always_inlined};

use extant_edit::editor::Editor;
use extant_ir::GlobalId;

/// Which calls are inlined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Inlining {
    None,
    /// Those that `alwaysinline` asks for.
    Required,
    /// Also those that are worth it.
    Profitable,
}

#[derive(Default)]
pub(crate) struct Inliner {
    estimate: estimate::Estimate,
    copier: copy::Copier,
    /// The effort of the callees that have been inlined into the function at hand.
    pub effort: u32,
    /// The callees of the last run.
    pub inlined: Vec<GlobalId>,
}

impl Inliner {
    /// Gives the number of calls that it has inlined. `budget` is what the function may still grow by.
    pub fn run(&mut self, editor: &mut Editor, inlining: Inlining, budget: &mut policy::Budget) -> u64 {
        editor.graph.compute_loops();
        let chosen = policy::choose(editor, inlining, budget, &mut self.estimate);
        let (module, blocks) = (editor.module, editor.body.block_count());
        self.inlined.clear();
        self.inlined.extend(chosen.iter().map(|(_, callee)| callee.body.id()));
        // From the last to the first, so that splitting a block moves each instruction once.
        for &(call, callee) in chosen.iter().rev() {
            let view = callee.body.view(module);
            self.estimate.run(view, &policy::arguments(editor, call), u32::MAX);
            self.copier.inline(editor, call, view, &callee.shape, &self.estimate);
            self.effort = self.effort.saturating_add(callee.shape.effort.max(1));
        }
        if !chosen.is_empty() {
            self.copier.finish(editor, blocks);
        }
        chosen.len() as u64
    }
}
