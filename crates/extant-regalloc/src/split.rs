//! The splits that always work: to one piece for each block, and within a block.
//!
//! Each gives the ranges of the new pieces. What lies between them is left in memory.

use std::ops::Range;

use smallvec::SmallVec;

use crate::assign::Assigner;
use crate::order::Point;
use crate::pieces::PieceId;
use crate::uses::{Kind, Use};

pub type Ranges = SmallVec<[Range<Point>; 8]>;

/// From the first of `uses` to the last, without the moves at either end that memory serves as well.
fn around(uses: &[Use]) -> Option<Range<Point>> {
    let start = uses.iter().find(|used| used.kind != Kind::MoveOut)?.point;
    let end = uses.iter().filter(|used| used.kind != Kind::MoveIn).map(Use::end).max()?;
    let is_one_fold = end == start + 1 && uses.iter().all(|used| !used.needs_register());
    (start < end && !is_one_fold).then_some(start..end)
}

/// A range for the uses in each block.
pub fn by_block(assigner: &Assigner, piece: PieceId) -> Ranges {
    let is_same_block = |a: &Use, b: &Use| assigner.order.rank_at(a.point) == assigner.order.rank_at(b.point);
    assigner.state.pieces.uses(piece).chunk_by(is_same_block).filter_map(around).collect()
}

/// Ranges for a piece within one block, each smaller than the piece.
pub fn within_block(assigner: &Assigner, piece: PieceId) -> Ranges {
    let uses = assigner.state.pieces.uses(piece);
    let extent = assigner.state.pieces.extent(piece);
    let (family, allowed) = assigner.choices(piece);
    let has_room = |busy| assigner.registers.first_free(family, allowed, busy | assigner.state.unsaved).is_some();
    let busy_between = |a: &Use, b: &Use| assigner.occupancy.busy.over(a.point..b.end().min(extent.end));
    // The length of the stretch between two uses, if no register is free all along it.
    let blocked =
        |a: &Use, b: &Use| if b.point > a.end() && !has_room(busy_between(a, b)) { b.point - a.end() } else { 0 };

    // Leaving the register over the longest stretches relieves the most points for each reload.
    let longest = uses.windows(2).map(|pair| blocked(&pair[0], &pair[1])).max().unwrap_or(0);
    let ranges: Ranges = if longest > 0 {
        uses.chunk_by(|a, b| 2 * blocked(a, b) <= longest).filter_map(around).collect()
    } else {
        // There is room everywhere, but not in one register: change registers as seldom as possible.
        let Some(mut rest) = around(uses) else { return Ranges::new() };
        let (mut ranges, mut busy) = (Ranges::new(), 0);
        for pair in uses.windows(2) {
            let (next, gap) = (busy_between(&pair[0], &pair[1]), pair[0].point & !1);
            busy |= next;
            if !has_room(busy) && rest.start < gap && gap < rest.end {
                ranges.push(rest.start..gap);
                (rest.start, busy) = (gap, next);
            }
        }
        ranges.push(rest);
        ranges
    };
    if !ranges.iter().any(|range| range.start <= extent.start && extent.end <= range.end) {
        return ranges;
    }
    let mut atoms: Ranges =
        uses.iter().filter(|used| used.needs_register()).map(|used| used.point..used.end()).collect();
    atoms.dedup();
    atoms
}
