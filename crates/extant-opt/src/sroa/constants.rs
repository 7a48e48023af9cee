//! A stack object that only ever holds a copy of a constant is replaced by that constant.
//!
//! Needs a true graph, and changes no edge. The object's address must not be compared or passed on, since it would no
//! longer differ from that of another copy.

use cranelift_entity::SecondaryMap;
use extant_edit::build::align_at;
use extant_edit::editor::Editor;
use extant_ir::{Inst, Intrinsic, Opcode, Type, Value};

/// Gives the number of objects that it has replaced.
pub(crate) fn run(editor: &mut Editor) -> u64 {
    let copies: Vec<(Inst, Inst, Value)> =
        editor.body.all_insts().filter_map(|inst| whole_copy(editor, inst)).collect();
    if copies.is_empty() || editor.limits.calls_setjmp {
        return 0;
    }
    // The copy that each pointer leads into, and the markers that go with each.
    let mut copy_of = SecondaryMap::<Inst, Option<usize>>::new();
    let mut markers: Vec<Option<Vec<Inst>>> = vec![Some(Vec::new()); copies.len()];
    copies.iter().enumerate().for_each(|(index, copy)| copy_of[copy.1] = Some(index));
    let in_order = || editor.graph.cfg.order().iter().flat_map(|&block| editor.body.insts(block));
    for step in in_order().filter(|&inst| editor.body[inst].opcode == Opcode::GetElementPtr) {
        copy_of[step] = editor.operand(step, 0).as_inst().and_then(|base| copy_of[base]);
    }
    for inst in in_order() {
        for (position, operand) in editor.operands(inst).into_iter().enumerate() {
            let Some(index) = operand.as_inst().and_then(|pointer| copy_of[pointer]) else { continue };
            match (editor.body[inst].opcode, editor.view().intrinsic(inst), position) {
                (Opcode::GetElementPtr, _, 0) => {}
                (_, Some(Intrinsic::Memcpy), 1) if editor.operand(inst, 3).is_zero() => {}
                (_, Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), _) => {
                    markers[index].iter_mut().for_each(|markers| markers.push(inst));
                }
                _ if editor.is_simple_load(inst) || inst == copies[index].0 => {}
                _ => markers[index] = None,
            }
        }
    }
    let mut count = 0;
    for (index, ((copy, alloca, constant), markers)) in copies.into_iter().zip(markers).enumerate() {
        if let Some(markers) = markers.filter(|_| copy_of[alloca] == Some(index)) {
            markers.into_iter().chain([copy]).for_each(|inst| editor.body.erase(inst));
            editor.replace(alloca, constant);
            count += 1;
        }
    }
    count
}

/// `inst`, the stack object that it fills and the address of the constant that it fills it from, if that is as aligned.
fn whole_copy(editor: &Editor, inst: Inst) -> Option<(Inst, Inst, Value)> {
    (editor.view().intrinsic(inst) == Some(Intrinsic::Memcpy)).then_some(())?;
    let &[to, from, length, Value::FALSE, _] = &editor.operands(inst)[..] else { return None };
    let (alloca, (base, offset)) = (editor.producer(to, Opcode::Alloca)?, editor.strip_offsets(from));
    let is_constant = editor.module[base.as_global()?].as_variable()?.constant && from.is_const();
    let ((size, align), (whole, own_align), offset) =
        (editor.extent(to)?, editor.extent(base)?, u64::try_from(offset).ok()?);
    let fits =
        editor.view().as_u64(length) == Some(size) && offset + size <= whole && align_at(own_align, offset) >= align;
    (is_constant && fits && [to, from].map(|it| editor.view().type_of(it)) == [Type::PTR; 2])
        .then_some((inst, alloca, from))
}
