//! What a function's body shows: its effects, for its callers, and which of its calls need nothing of its frame.

use extant_edit::alias::{Aliases, Object};
use extant_edit::editor::Editor;
use extant_edit::effects::{Effects, ModRef};
use extant_edit::loops;
use extant_ir::{Attr, Detail, Inst, Intrinsic, Opcode, TailKind};

/// Whether the local object `root` is a part of the function's own frame.
fn is_in_frame(editor: &Editor, root: Inst) -> bool {
    let view = editor.view();
    match view[root].opcode {
        Opcode::Param => view.param_attrs(view.function().attributes, root.as_u32() as usize).has(Attr::ByVal),
        opcode => opcode == Opcode::Alloca,
    }
}

/// What a call of the function may do.
pub(crate) fn effects(editor: &Editor, aliases: &mut Aliases) -> Effects {
    aliases.objects.compute_all(editor);
    let (view, mut all) = (editor.view(), Effects { never_returns: true, ..Effects::on_arguments(ModRef::NONE) });
    let access = |all: &mut Effects, pointer, access: ModRef| {
        let location = aliases.at(editor, pointer, None);
        let (may_be_argument, may_be_other) = match location.object {
            Object::Local(root) if is_in_frame(editor, root) => (false, false),
            Object::Local(root) | Object::Argument(root) => {
                (view[root].opcode == Opcode::Param, view[root].opcode != Opcode::Param)
            }
            Object::Global(_) => (false, !aliases.is_constant(editor, &location)),
            Object::Escaped | Object::Unknown => (true, true),
        };
        all.arguments = all.arguments | if may_be_argument { access } else { ModRef::NONE };
        all.other = all.other | if may_be_other { access } else { ModRef::NONE };
    };
    for inst in view.all_insts().filter(|&inst| !editor.is_hint(inst)) {
        match view[inst].opcode {
            Opcode::Ret => all.never_returns = false,
            Opcode::Resume => all.may_unwind = true,
            Opcode::Load if editor.is_simple_access(inst) => access(&mut all, editor.operand(inst, 0), ModRef::READ),
            Opcode::Store if editor.is_simple_access(inst) => access(&mut all, editor.operand(inst, 1), ModRef::WRITE),
            _ if editor.touches_memory(inst) => {
                let (own, args) = (editor.effects(inst), view.call(inst).map(|call| call.args));
                all.may_unwind |= own.may_unwind && args.is_some();
                all.may_diverge |= own.may_diverge;
                (all.inaccessible, all.other, all.arguments) =
                    (all.inaccessible | own.inaccessible, all.other | own.other, all.arguments | own.other);
                for (index, &arg) in args.unwrap_or_default().iter().enumerate() {
                    if view.scalar_type(view.type_of(arg)).is_pointer() {
                        access(&mut all, arg, own.through(index));
                    }
                }
            }
            _ => {}
        }
    }
    let (cfg, acts) = (&editor.graph.cfg, all.memory().writes());
    all.may_diverge |= view.blocks().filter(|&block| editor.graph.is_header(block)).any(|header| {
        let mut latches = cfg.predecessors(header).iter().filter(|&&from| cfg.position(from) >= cfg.position(header));
        acts || !latches.all(|&latch| loops::has_hint(editor, latch, loops::MUST_PROGRESS))
    });
    for (index, param) in view.params().enumerate().filter(|&(_, param)| view[param].ty.is_pointer()) {
        let usage = aliases.objects.usage(param);
        for (set, holds) in [
            (&mut all.uncaptured, !usage.escapes),
            (&mut all.unread, !usage.access.reads()),
            (&mut all.unwritten, !usage.access.writes()),
        ] {
            holds.then(|| set.insert(index));
        }
    }
    all
}

/// Marks as `tail` each call that no address in the frame can reach. Gives the number of them.
pub(crate) fn mark_tail_calls(editor: &mut Editor, aliases: &mut Aliases) -> u64 {
    aliases.objects.compute(editor);
    let (view, objects) = (editor.view(), &aliases.objects);
    let shows_frame = |inst: Inst| match view.intrinsic(inst) {
        Some(intrinsic) => matches!(
            intrinsic,
            Intrinsic::FrameAddress
                | Intrinsic::AddressOfReturnAddress
                | Intrinsic::StackSave
                | Intrinsic::EhUnwindInit
        ),
        None => is_in_frame(editor, inst) && objects.usage(inst).escapes,
    };
    if editor.limits.calls_setjmp || view.params().chain(view.all_insts()).any(shows_frame) {
        return 0;
    }
    let is_outside =
        |&arg: &extant_ir::Value| !matches!(objects.of(editor, arg), Object::Local(root) if is_in_frame(editor, root));
    let is_free = |&inst: &Inst| {
        view[inst].opcode == Opcode::Call
            && view.call(inst).is_some_and(|call| {
                call.site.tail.is_none() && call.site.bundles.is_empty() && call.args.iter().all(is_outside)
            })
    };
    let calls: Vec<Inst> = view.all_insts().filter(is_free).collect();
    for &call in &calls {
        let Detail::Call(site) = editor.body[call].detail else { continue };
        editor.body.call_site_mut(site).tail = Some(TailKind::Tail);
    }
    calls.len() as u64
}
