//! Full unrolling of short loops.
//!
//! The loop is peeled once for each trip, which is right whatever their number. The simplifier then finds the loop that
//! is left to be dead. The function's allocas must be promoted afterwards.

use extant_edit::editor::Editor;
use extant_edit::loops::Outline;
use extant_ir::{Block, EntityRef};

use crate::duplicate::{self, Duplicator};

/// What all trips together may cost: usually, and where the source asks for unrolling.
const MAX_COST: u32 = 150;
const MAX_REQUESTED_COST: u32 = 4096;
/// The increment, the comparison and the branch go.
const OVERHEAD: u32 = 3;

/// Gives the number of copies that it has made.
pub(crate) fn run(editor: &mut Editor, outlines: &[Outline], duplicator: &mut Duplicator) -> u64 {
    let plans: Vec<_> = outlines.iter().filter_map(|outline| Some((outline, trips(editor, outline)?))).collect();
    for (outline, trips) in plans {
        let latch =
            outline.blocks.iter().position(|&block| Some(block) == outline.latch).expect("the loop has a latch");
        duplicator.select(editor, &outline.blocks);
        (0..trips).fold(outline.preheader, |entry, _| Block::new(duplicator.copy(editor, &[entry]).index() + latch));
    }
    duplicator.finish(editor)
}

fn trips(editor: &Editor, outline: &Outline) -> Option<u32> {
    (outline.is_innermost(editor) && !outline.has_hint(editor, "llvm.loop.unroll.disable")).then_some(())?;
    let is_requested =
        outline.has_hint(editor, "llvm.loop.unroll.full") || outline.has_hint(editor, "llvm.loop.unroll.enable");
    let limit = if is_requested {
        MAX_REQUESTED_COST
    } else if editor.limits.prefers_size {
        2 * OVERHEAD
    } else {
        MAX_COST
    };
    let test = outline.test(editor)?;
    let cost = outline.blocks.iter().try_fold(0, |sum, &block| Some(sum + duplicate::cost(editor, block, limit)?))?;
    test.constant_trips(editor, limit / cost.saturating_sub(OVERHEAD).max(2))
}
