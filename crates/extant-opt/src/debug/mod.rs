//! Keeps debug records true or absent, never stale, while code changes. No pass decides anything by them.

mod salvage;

use extant_edit::editor::Editor;
use extant_ir::dw_op::FRAGMENT;
use extant_ir::{Block, DebugRecord, Inst, Md, MdKind, Metadata, Opcode, RecordKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use salvage::{repair, word, words};

/// Passes each record through `change`, which adds what takes its place, if `is_affected` holds of one beside it.
fn rewrite_records(
    editor: &mut Editor,
    is_affected: impl Fn(&Editor, Inst, &DebugRecord) -> bool,
    mut change: impl FnMut(&mut Editor, Inst, DebugRecord),
) {
    if editor.body.has_records() {
        let affected = editor
            .body
            .all_insts()
            .filter(|&inst| editor.body.records(inst).any(|record| is_affected(editor, inst, record)));
        for inst in affected.collect::<Vec<_>>() {
            editor.body.take_records(inst).into_iter().for_each(|record| change(editor, inst, record));
        }
    }
}

fn kill(editor: &Editor, record: &mut DebugRecord) {
    record.values.iter_mut().for_each(|value| *value = Value::poison(editor.view().type_of(*value)));
}

/// Replaces assignment tracking, which the passes do not keep up. A variable whose stack object gets all its
/// assignments is declared to be there, and one that has none has the values that it is assigned.
pub(crate) fn lower_assignments(editor: &mut Editor) {
    if !editor.body.has_records() {
        return;
    }
    let insts: Vec<Inst> = editor.body.all_insts().collect();
    let stores: FxHashMap<Md, Inst> =
        insts.iter().filter_map(|&inst| Some((editor.body.attachment(inst, MdKind::AssignId)?, inst))).collect();
    let has_address = |record: &DebugRecord| record.address.is_some_and(|address| !address.is_undefined());
    let records = insts.iter().flat_map(|&inst| editor.body.records(inst));
    let missed: FxHashSet<Md> = records
        .filter(|record| !has_address(record) || !stores.contains_key(&record.assign_id))
        .map(|record| record.variable)
        .collect();
    rewrite_records(
        editor,
        |_, _, record| record.kind == RecordKind::Assign,
        |editor, inst, mut record| {
            if record.kind == RecordKind::Assign {
                let is_home =
                    stores.get(&record.assign_id).is_some_and(|&store| editor.body[store].opcode == Opcode::Alloca);
                record.kind = RecordKind::Value;
                match missed.contains(&record.variable) {
                    false if is_home && words(editor.view(), record.address_expression).is_empty() => {
                        (record.kind, record.values, record.is_list) =
                            (RecordKind::Declare, record.address.into_iter().collect(), false);
                    }
                    false => return,
                    true if has_address(&record) => kill(editor, &mut record),
                    true => {}
                }
                (record.address, record.assign_id, record.address_expression) = (None, Md::NULL, Md::NULL);
            }
            editor.body.add_record(inst, record);
        },
    );
    for inst in insts.into_iter().filter(|_| !stores.is_empty()) {
        editor.body.retain_attachments(inst, |kind| kind != MdKind::AssignId);
    }
}

/// Says just before `next` that the variables which are assigned in `block` have no value. Control has found another
/// way there.
pub(crate) fn forget_before(editor: &mut Editor, block: Block, next: Inst) {
    if !editor.body.has_records() {
        return;
    }
    let lost = editor
        .body
        .insts(block)
        .flat_map(|inst| editor.body.records(inst))
        .filter(|record| record.kind != RecordKind::Label);
    for mut record in lost.cloned().collect::<Vec<_>>() {
        if record.kind != RecordKind::Declare {
            kill(editor, &mut record);
        }
        editor.body.add_record(next, record);
    }
}

/// The same at the start of `target`, ahead of what is said there.
pub(crate) fn forget_block(editor: &mut Editor, block: Block, target: Block) {
    if editor.body.has_records() {
        let start = editor.start_of(target);
        let later = editor.body.take_records(start);
        forget_before(editor, block, start);
        later.into_iter().for_each(|record| editor.body.add_record(start, record));
    }
}

/// Kills the declarations of the variables in `allocas`, whose memory no longer has every value that they take.
pub(crate) fn forget_declarations(editor: &mut Editor, allocas: &mut [Inst]) {
    if allocas.is_empty() {
        return;
    }
    allocas.sort_unstable();
    let is_inside = |editor: &Editor, value: Value| {
        editor.strip_offsets(value).0.as_inst().is_some_and(|base| allocas.binary_search(&base).is_ok())
    };
    let is_stale = |editor: &Editor, _, record: &DebugRecord| {
        record.kind == RecordKind::Declare && record.values.iter().any(|&value| is_inside(editor, value))
    };
    rewrite_records(editor, is_stale, |editor, inst, mut record| {
        if is_stale(editor, inst, &record) {
            kill(editor, &mut record);
        }
        editor.body.add_record(inst, record);
    });
}

/// Kills the records that name a value which is not computed on every path to them. The body must be compact.
pub(crate) fn drop_undominated(editor: &mut Editor) {
    let is_stale = |editor: &Editor, at: Inst, record: &DebugRecord| {
        let is_there = |used: Inst| match (editor.block_of(used), editor.block_of(at)) {
            (home, block) if home == block => used < at,
            (home, block) => editor.graph.dominators.dominates(home, block),
        };
        record.kind == RecordKind::Value && !record.values.iter().filter_map(|value| value.as_inst()).all(is_there)
    };
    rewrite_records(editor, is_stale, |editor, inst, mut record| {
        if is_stale(editor, inst, &record) {
            kill(editor, &mut record);
        }
        editor.body.add_record(inst, record);
    });
}

/// Says that a variable is a phi, where each predecessor ends by giving it that phi's input. Copying a block leaves such.
pub(crate) fn describe_joins(editor: &mut Editor) {
    const MAX_PHIS: usize = 32;
    let key = |editor: &Editor, record: &DebugRecord| {
        (record.variable, editor.view().md_location(record.location).map(|place| place.inlined_at))
    };
    for block in editor.body.blocks().take(if editor.body.has_records() { usize::MAX } else { 0 }) {
        let &[first, second] = editor.graph.cfg.predecessors(block) else { continue };
        if editor.body.phis(block).next().is_none() {
            continue;
        }
        let [theirs, ours] = [second, first].map(|from| {
            let is_passage = |&from: &Block| {
                editor.graph.cfg.predecessors(from).len() == 1
                    && editor.body.first_inst(from) == editor.body.last_inst(from)
            };
            let above = Some(from).filter(is_passage).map(|from| editor.graph.cfg.predecessors(from)[0]);
            let insts = above.into_iter().chain([from]).flat_map(|block| editor.body.insts(block));
            insts
                .flat_map(|inst| editor.body.records(inst))
                .filter(|record| record.kind == RecordKind::Value)
                .collect::<Vec<_>>()
        });
        let [last_theirs, last_ours] = [&theirs, &ours]
            .map(|records| records.iter().map(|&record| (key(editor, record), record)).collect::<FxHashMap<_, _>>());
        let mut joined = Vec::new();
        for &record in ours.iter().filter(|&&record| std::ptr::eq(last_ours[&key(editor, record)], record)) {
            let Some(other) = last_theirs.get(&key(editor, record)) else { continue };
            let (&[a], &[b]) = (&record.values[..], &other.values[..]) else { continue };
            let is_alike = record.is_list == other.is_list
                && words(editor.view(), record.expression) == words(editor.view(), other.expression);
            let phi = editor
                .body
                .phis(block)
                .take(MAX_PHIS)
                .find(|&phi| editor.input(phi, first) == Some(a) && editor.input(phi, second) == Some(b));
            joined.extend(
                phi.filter(|_| is_alike && !a.is_undefined() && !b.is_undefined())
                    .map(|phi| DebugRecord { values: [phi.into()].into_iter().collect(), ..record.clone() }),
            );
        }
        let start = editor.start_of(block);
        joined.extend(editor.body.take_records(start));
        joined.into_iter().for_each(|record| editor.body.add_record(start, record));
    }
}

/// A stack object that holds some bytes of one that was cut.
#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub whole: Inst,
    pub whole_size: u64,
    pub part: Inst,
    pub start: u64,
    pub size: u64,
}

/// Declares the variables of the objects that were cut to be in their parts.
pub(crate) fn split_declarations(editor: &mut Editor, fragments: &[Fragment]) {
    if !editor.body.has_records() || fragments.is_empty() {
        return;
    }
    let parts: FxHashMap<Value, &[Fragment]> =
        fragments.chunk_by(|a, b| a.whole == b.whole).map(|parts| (parts[0].whole.into(), parts)).collect();
    let is_cut = |_: &Editor, _, record: &DebugRecord| record.values.iter().any(|value| parts.contains_key(value));
    rewrite_records(editor, is_cut, |editor, inst, record| {
        let mut pending = vec![record];
        while let Some(record) = pending.pop() {
            let Some(parts) =
                record.values.first().and_then(|value| parts.get(value)).filter(|_| record.kind == RecordKind::Declare)
            else {
                editor.body.add_record(inst, record);
                continue;
            };
            let (start, size) = match *words(editor.view(), record.expression) {
                [] => (0, variable_bits(editor, record.variable).unwrap_or(8 * parts[0].whole_size)),
                [FRAGMENT, start, size] => (start, size),
                [_] if parts[0].size == parts[0].whole_size => (0, 8 * parts[0].size),
                _ => continue,
            };
            for part in parts.iter().rev().filter(|part| 8 * part.start < size) {
                let bits = (8 * part.size).min(size - 8 * part.start);
                let fragment = Metadata::Expression(&[FRAGMENT, start + 8 * part.start, bits]);
                let expression = if bits == size {
                    record.expression
                } else {
                    editor.body.interner(editor.module).metadata(fragment)
                };
                pending.push(DebugRecord {
                    values: [part.part.into()].into_iter().collect(),
                    expression,
                    ..record.clone()
                });
            }
        }
    });
}

/// The size of the type of `variable`, through any typedefs and qualifiers.
fn variable_bits(editor: &Editor, variable: Md) -> Option<u64> {
    use extant_ir::DiKey;
    let view = editor.view();
    let types = std::iter::successors(view.di_child(view.md_debug(variable)?, DiKey::Type), |&ty| {
        view.di_child(ty, DiKey::BaseType)
    });
    types.take(32).map(|ty| ty.uint(DiKey::Size)).find(|&bits| bits != 0)
}
