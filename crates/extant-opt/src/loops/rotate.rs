//! Loop rotation: a loop that tests before each trip tests once before the first, and then after each.
//!
//! The header is copied for the edges from outside. The function's allocas must be promoted afterwards.

use extant_edit::editor::Editor;
use extant_edit::loops::edges;
use extant_ir::{Block, Opcode};

use crate::duplicate::{self, Duplicator};

/// The most that a header may cost.
const MAX_COST: u32 = 16;

/// Gives the number of loops that it has rotated.
pub(crate) fn run(editor: &mut Editor, duplicator: &mut Duplicator) -> u64 {
    editor.graph.compute_loops();
    let limit = if editor.limits.prefers_size { MAX_COST / 4 } else { MAX_COST };
    let mut chosen = Vec::new();
    for id in editor.graph.loops.all() {
        let (loops, (outside, latches)) = (&editor.graph.loops, edges(editor, id));
        let (header, is_inside) = (loops.header(id), |block: Block| loops.contains(id, block));
        let Some((_, [yes, no])) = editor.branch(header).filter(|(_, [yes, no])| is_inside(*yes) != is_inside(*no))
        else {
            continue;
        };
        let is_tested = |&latch: &Block| {
            editor.body[editor.terminator(latch)].opcode == Opcode::Br && !editor.body.successors(latch).all(is_inside)
        };
        if !latches.iter().all(is_tested)
            && !latches.contains(&header)
            && outside.iter().all(|&from| editor.can_redirect(from))
            && duplicate::cost(editor, header, limit).is_some()
        {
            let hints = latches
                .iter()
                .find_map(|&latch| editor.body.attachment(editor.terminator(latch), extant_ir::MdKind::Loop));
            chosen.push((header, if is_inside(yes) { yes } else { no }, outside, hints));
        }
    }
    // Each edge into a header gets a block of its own first, so that no copy changes the edges of another header. And
    // the body may start with the header of an inner loop, which must not become this one's too.
    for (header, _, outside, _) in &mut chosen {
        *outside = [editor.split_edges(outside, *header)].into_iter().collect();
    }
    for (header, body, ..) in &chosen {
        if editor.graph.cfg.predecessors(*body).len() > 1 && editor.body.successors(*header).any(|next| next == *body) {
            editor.split_edges(&[*header], *body);
        }
    }
    for (header, _, outside, hints) in chosen {
        duplicator.select(editor, &[header]);
        duplicator.copy(editor, &outside);
        hints.inspect(|&hints| editor.body.attach(editor.terminator(header), extant_ir::MdKind::Loop, hints));
    }
    duplicator.finish(editor)
}
