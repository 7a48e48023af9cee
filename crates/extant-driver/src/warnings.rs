//! The warnings that a module's attributes ask for.

use extant_ir::{EntityRef, GlobalId, Module, support};
use extant_mir::{FrameLayout, Function, Operand, SymbolKind, op};
use rustc_hash::FxHashSet;

use super::plan::Plan;
use crate::plan::reason_not_to_call;

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningKind {
    /// A CPU or a feature that is ignored.
    UnknownName,
    /// A call of a function that is marked `"dontcall-warn"`.
    DiscouragedCall,
    /// A frame that is larger than `"warn-stack-size"` allows.
    LargeFrame,
}

/// A warning for each function that `caller`, in generic MIR, calls though it should not.
pub(super) fn discouraged_calls(module: &Module, caller: GlobalId, function: &Function) -> Vec<(WarningKind, String)> {
    let mut seen = FxHashSet::default();
    let warning = |call| {
        let Operand::Symbol(symbol, _) = function.inputs(call)[0] else { return None };
        let SymbolKind::Global(index) = function[symbol].kind else { return None };
        let callee = GlobalId::new(index as usize);
        let reason = reason_not_to_call(module, callee).filter(|_| seen.insert(callee))?.escape_ascii();
        let [callee, caller] = [callee, caller].map(|id| module[id].name.escape_ascii());
        let message = format!("`{callee}` is marked \"dontcall-warn\" ({reason}), but `{caller}` calls it");
        Some((WarningKind::DiscouragedCall, message))
    };
    let insts = function.all_insts();
    let calls = insts.filter(|&inst| matches!(function[inst].opcode(), op::CALL | op::INVOKE | op::TAIL_CALL));
    calls.filter_map(warning).collect()
}

/// A warning if the frame of the function `id` is over its limit. As in LLVM, what the call pushed does not count.
pub(super) fn large_frame(plan: &Plan<'_>, id: GlobalId, layout: &FrameLayout) -> Option<(WarningKind, String)> {
    let limit = support::number(plan.function_attributes(id).string("warn-stack-size")?)?;
    let (size, name) = ((layout.size - layout.pushed_by_call) as u64, plan.module[id].name.escape_ascii());
    (size > limit)
        .then(|| (WarningKind::LargeFrame, format!("stack frame size ({size}) exceeds limit ({limit}) in `{name}`")))
}
