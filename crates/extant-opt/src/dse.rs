//! Dead store elimination.
//!
//! Needs a true graph. A store, a `memset` or a `memcpy` goes if it writes a stack object that nothing reads, or if a
//! search on a budget finds its bytes overwritten or out of scope on every path before anything may read them.

use extant_edit::alias::{Aliases, Location, Object};
use extant_edit::editor::Editor;
use extant_ir::{Block, Inst, Intrinsic, Opcode};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::debug;

/// How many instructions one search may pass.
const BUDGET: u32 = 150;

/// Gives the number of stores that it has erased.
pub(crate) fn run(editor: &mut Editor, aliases: &mut Aliases) -> u64 {
    if editor.limits.calls_setjmp {
        return 0;
    }
    aliases.objects.compute(editor);
    let (mut written_later, mut stale, mut count) = (FxHashSet::default(), Vec::new(), 0);
    for position in (0..editor.graph.cfg.order().len()).rev() {
        let mut cursor = editor.body.last_inst(editor.graph.cfg.order()[position]);
        while let Some(inst) = cursor {
            cursor = editor.body.previous_inst(inst);
            let Some(location) = written(editor, aliases, inst) else { continue };
            let alloca = stack_object(editor, &location);
            let is_unread = alloca.is_some_and(|alloca| !aliases.objects.usage(alloca).access.reads());
            let may_be_overwritten = !written_later.insert(location.address);
            if is_unread
                || (may_be_overwritten || alloca.is_some()) && is_dead(editor, aliases, inst, &location).is_some()
            {
                editor.body.erase(inst);
                stale.extend(alloca);
                count += 1;
            }
        }
    }
    debug::forget_declarations(editor, &mut stale);
    count
}

fn written(editor: &Editor, aliases: &Aliases, inst: Inst) -> Option<Location> {
    match (editor.body[inst].opcode, editor.view().intrinsic(inst)) {
        (Opcode::Store, _) if editor.is_simple_access(inst) => Some(aliases.accessed(editor, inst)),
        (_, Some(Intrinsic::Memset | Intrinsic::Memcpy | Intrinsic::Memmove)) if editor.operand(inst, 3).is_zero() => {
            Some(aliases.transferred(editor, inst, 0))
        }
        _ => None,
    }
}

pub(crate) fn stack_object(editor: &Editor, location: &Location) -> Option<Inst> {
    let Object::Local(root) = location.object else { return None };
    (editor.body[root].opcode == Opcode::Alloca).then_some(root)
}

fn is_dead(editor: &Editor, aliases: &Aliases, store: Inst, location: &Location) -> Option<()> {
    let (view, alloca, address) = (editor.view(), stack_object(editor, location), location.address);
    let (mut pending, mut seen): (SmallVec<[Inst; 8]>, SmallVec<[Block; 8]>) =
        (smallvec![view.next_inst(store)?], smallvec![]);
    for _ in 0..BUDGET {
        let Some(inst) = pending.pop() else { return Some(()) };
        let is_redefined = address.base == inst.into() || address.index.is_some_and(|(index, _)| index == inst.into());
        if is_redefined
            || editor.touches_memory(inst)
                && (aliases.mod_ref(editor, inst, location).reads() || alloca.is_none() && !editor.continues(inst))
        {
            return None;
        }
        let ends_lifetime = view.intrinsic(inst) == Some(Intrinsic::LifetimeEnd)
            && editor.operand(inst, 0).as_inst() == alloca
            && alloca.is_some();
        match view[inst].opcode {
            _ if ends_lifetime
                || written(editor, aliases, inst).is_some_and(|later| later.position_of(location).is_some()) => {}
            Opcode::Ret | Opcode::Resume => _ = alloca?,
            opcode if opcode.is_terminator() => {
                for (next, count) in view.successors(editor.block_of(inst)).zip(0..) {
                    (count < BUDGET / 8).then_some(())?;
                    if !seen.contains(&next) {
                        seen.push(next);
                        pending.extend(view.first_inst(next));
                    }
                }
            }
            _ => pending.extend(view.next_inst(inst)),
        }
    }
    None
}
