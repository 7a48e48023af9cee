//! The metadata that code generation reads.

use super::Check;
use crate::model::pool::Slot;
use crate::{DebugRecord, DiKey, DiKind, Inst, Md, MdKind, Metadata, Opcode, RecordKind, View, dw_op};

/// A node on a cycle, among `count` nodes that each lead to at most one other.
pub fn find_cycle(count: usize, next: impl Fn(usize) -> Option<usize>) -> Option<usize> {
    let mut reached_from = vec![usize::MAX; count];
    for start in 0..count {
        let mut at = Some(start);
        while let Some(node) = at.filter(|&node| reached_from[node] == usize::MAX) {
            reached_from[node] = start;
            at = next(node);
        }
        if at.is_some_and(|node| reached_from[node] == start) {
            return at;
        }
    }
    None
}

fn is_local_scope(ir: View, md: Md) -> bool {
    ir.md_debug(md)
        .is_some_and(|node| matches!(node.kind, DiKind::Subprogram | DiKind::LexicalBlock | DiKind::LexicalBlockFile))
}

/// Checks the nodes of the module or, if `local`, of the body: every chain of scopes or of inlined calls ends.
pub fn check_table(ir: View, local: bool) -> Check {
    let nodes = ir.pool(Slot::new(0, local)).metadata.handles(local);
    let count = nodes.len();
    if count == 0 || !ir.module.has_debug_info() {
        return Ok(());
    }
    for md in nodes {
        match ir.metadata(md) {
            Metadata::Location(place) => {
                require!(
                    is_local_scope(ir, place.scope),
                    "the DILocation at line {} is not in a subprogram",
                    place.line
                );
                let is_call = place.inlined_at == Md::NULL || ir.md_location(place.inlined_at).is_some();
                require!(is_call, "the DILocation at line {} is inlined at something that is no location", place.line);
            }
            Metadata::Debug(node) if matches!(node.kind, DiKind::LexicalBlock | DiKind::LexicalBlockFile) => {
                require!(is_local_scope(ir, node.md(DiKey::Scope)), "a {} is not in a subprogram", node.kind);
            }
            Metadata::Expression(words) => {
                let length: usize = dw_op::operations(words).map(|(_, arguments)| 1 + arguments.len()).sum();
                require!(length == words.len(), "the last operation of a DIExpression lacks an argument");
            }
            _ => {}
        }
    }
    let parent = |index| {
        let parent = match ir.metadata(Md(Slot::new(index, local))) {
            Metadata::Location(place) => place.inlined_at,
            Metadata::Debug(node) => node.md(DiKey::Scope),
            _ => Md::NULL,
        };
        parent.non_null().filter(|parent| parent.0.is_local() == local).map(|parent| parent.0.index())
    };
    require!(
        find_cycle(count, parent).is_none(),
        "a scope or an inlined call in the debug information contains itself"
    );
    Ok(())
}

#[inline]
pub fn check_instruction(ir: View, inst: Inst) -> Check {
    let location = ir.location(inst);
    require!(location == Md::NULL || ir.md_location(location).is_some(), "its !dbg is not a DILocation");
    for &(kind, md) in ir.attachments(inst) {
        match kind {
            MdKind::Range => check_range(ir, inst, ir.md_tuple(md))?,
            MdKind::Prof => check_weights(ir, inst)?,
            _ => {}
        }
    }
    ir.records(inst).try_for_each(|record| check_record(ir, record))
}

fn check_range(ir: View, inst: Inst, bounds: &[Md]) -> Check {
    let ty = ir.scalar_type(ir[inst].ty);
    let is_bound = |&md: &Md| {
        ir.md_value(md).is_some_and(|bound| {
            ir.type_of(bound) == ty
                && matches!(ir.constant(bound), Some(crate::Const::Int(_) | crate::Const::WideInt(_)))
        })
    };
    require!(
        !bounds.is_empty() && bounds.len().is_multiple_of(2) && bounds.iter().all(is_bound),
        "its !range needs pairs of integers of its type"
    );
    Ok(())
}

fn check_weights(ir: View, inst: Inst) -> Check {
    let expected = match ir[inst].opcode {
        Opcode::Select => 2,
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr => {
            ir.operands(inst).iter().filter(|operand| operand.as_block().is_some()).count()
        }
        _ => return Ok(()),
    };
    require!(
        ir.branch_weights(inst).is_none_or(|weights| weights.count() == expected),
        "its !prof needs {expected} weights"
    );
    Ok(())
}

fn check_record(ir: View, record: &DebugRecord) -> Check {
    let is_label = record.kind == RecordKind::Label;
    let subject = if is_label { DiKind::Label } else { DiKind::LocalVariable };
    require!(
        ir.md_debug(record.variable).is_some_and(|node| node.kind == subject),
        "a #{} before it needs a {subject}",
        record.kind
    );
    require!(ir.md_location(record.location).is_some(), "a #{} before it needs a DILocation", record.kind);
    require!(
        is_label || matches!(ir.metadata(record.expression), Metadata::Expression(_)),
        "a #{} before it needs a DIExpression",
        record.kind
    );
    let is_data = |&value| ir.is_sized(ir.type_of(value));
    require!(
        record.values.iter().chain(&record.address).all(is_data),
        "a #{} before it names something that has no size",
        record.kind
    );
    Ok(())
}
