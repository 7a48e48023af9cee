//! Inlining. [`policy`] says which calls, [`cost`] what a callee comes to at one call, and [`copy`] does it.
//!
//! Needs a true graph, and callees that are tidy. The function must be tidied afterwards.

mod copy;
pub(crate) mod cost;
mod policy;

use extant_ir::{Attr, Block, Detail, Intrinsic, Opcode, TailKind, View};
pub(crate) use policy::{Budget, inherit_attributes, is_always_inlined};

use crate::editor::Editor;

/// Which calls are inlined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Inlining {
    None,
    /// Those that `alwaysinline` asks for.
    Required,
    /// Also those that are worth it.
    Profitable,
}

/// What a caller needs to know of a body.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    /// Its cost, if nothing is known of its arguments.
    pub cost: u32,
    /// The cost of all that was optimised to make it: its own, and that of each body that was inlined on the way.
    pub effort: u32,
    frame_bytes: u64,
    /// Whether it cannot be inlined at all.
    is_fixed: bool,
    /// Whether it is inlined only where that is required.
    is_awkward: bool,
    has_dynamic_alloca: bool,
    pub has_landing_pad: bool,
    /// Whether it passes vectors to other functions, in a way that may depend on its features.
    passes_vectors: bool,
}

impl Shape {
    pub fn of(editor: &Editor, inherited_effort: u32) -> Shape {
        let view = editor.view();
        let mut shape = Shape { is_fixed: !view.labels().is_empty() || editor.limits.calls_setjmp, ..Shape::default() };
        view.all_insts().for_each(|inst| shape.add(editor, view, inst));
        Shape { effort: inherited_effort.saturating_add(shape.cost), ..shape }
    }

    fn add(&mut self, editor: &Editor, view: View, inst: extant_ir::Inst) {
        use Intrinsic::*;
        self.cost += cost::of(view, inst);
        self.has_landing_pad |= view[inst].opcode == Opcode::LandingPad;
        self.is_fixed |= view[inst].opcode == Opcode::IndirectBr;
        if let Detail::Alloca(..) = view[inst].detail {
            match editor.extent(inst.into()).filter(|_| view.block_of(inst) == Some(Block::ENTRY)) {
                Some((bytes, _)) => self.frame_bytes = self.frame_bytes.saturating_add(bytes),
                None => (self.has_dynamic_alloca, self.is_awkward) = (true, true),
            }
        }
        let Some(call) = view.call(inst) else { return };
        self.is_fixed |= call.site.tail == Some(TailKind::MustTail) || call.callee == view.id().into();
        self.is_awkward |= view.call_has(call, Attr::NoDuplicate);
        match view.intrinsic(inst) {
            Some(VaStart | EhReturn | StackProtector) => self.is_fixed = true,
            Some(ReturnAddress | AddressOfReturnAddress | FrameAddress | SpOnEntry | EhDwarfCfa | EhUnwindInit) => self.is_awkward = true,
            Some(_) => {}
            None => self.passes_vectors |= call.args.iter().chain([&inst.into()]).any(|&value| !view.type_of(value).is_scalar() && view.is_sized(view.type_of(value))),
        }
    }
}

#[derive(Default)]
pub(crate) struct Inliner {
    estimate: cost::Estimate,
    copier: copy::Copier,
    /// The effort of the callees that have been inlined into the function at hand.
    pub effort: u32,
}

impl Inliner {
    /// Gives the number of calls that it has inlined. `budget` is what the function may still grow by.
    pub fn run(&mut self, editor: &mut Editor, inlining: Inlining, budget: &mut policy::Budget) -> u64 {
        editor.graph.compute_loops();
        let chosen = policy::choose(editor, inlining, budget, &mut self.estimate);
        let (module, blocks) = (editor.module, editor.body.block_count());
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

