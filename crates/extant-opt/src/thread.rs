//! Jump threading: where an edge decides the branch of the block that it leads to, it gets a copy of that block which
//! goes straight on.
//!
//! The simplifier finds such edges, since it knows what holds on each. This runs right after it, before tidying.

use extant_edit::editor::Editor;
use extant_ir::{Block, Opcode};
use smallvec::SmallVec;

use crate::duplicate::{self, Duplicator};

/// The most that a copied block may cost, with its comparison and its branch.
const MAX_COST: u32 = 8;

/// Control that comes to `block` by way of `from` goes on to `target`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Thread {
    pub block: Block,
    pub target: Block,
    pub from: Block,
}

/// Gives the number of copies.
pub(crate) fn run(editor: &mut Editor, threads: &mut [Thread], duplicator: &mut Duplicator) -> u64 {
    // Later blocks come first, so that the copy of an earlier one leads where its original does.
    threads.sort_unstable_by_key(|thread| std::cmp::Reverse((editor.graph.cfg.position(thread.block), *thread)));
    for threads in threads.chunk_by(|a, b| a.block == b.block) {
        let block = threads[0].block;
        let last = editor.terminator(block);
        let limit =
            editor.cost(last).saturating_sub(1) + if editor.limits.prefers_size { MAX_COST / 2 } else { MAX_COST };
        if editor.body.operands(last).len() == 1
            || editor.body[last].opcode == Opcode::Unreachable
            || duplicate::cost(editor, block, limit).is_none()
        {
            continue;
        }
        duplicator.select(editor, &[block]);
        for threads in threads.chunk_by(|a, b| a.target == b.target) {
            let sources: SmallVec<[Block; 4]> = threads.iter().map(|thread| thread.from).collect();
            let original = threads[0].target;
            if let Some(target) = target_now(editor, block, original, duplicator) {
                let copy = duplicator.copy(editor, &sources);
                editor.set_terminator(editor.terminator(copy), Opcode::Br, &[target.into()]);
            }
        }
    }
    duplicator.finish(editor)
}

/// Where the edge from `block` to `target` leads now, if it is still there.
fn target_now(editor: &Editor, block: Block, target: Block, duplicator: &Duplicator) -> Option<Block> {
    editor.body.successors(block).find(|&next| duplicator.original(next) == target)
}
