//! The fallback splits: into one live range for each block, and within a block.
//!
//! Each gives the intervals of the new ranges. Between them the value is spilled.

use std::ops::Range;

use smallvec::SmallVec;

use super::Assigner;
use crate::occupancy::RangeId;
use crate::order::Point;
use crate::uses::{Kind, Use};

pub type Intervals = SmallVec<[Range<Point>; 8]>;

/// The interval from the first of `uses` to the last, without moves at either end that could use the slot.
fn around(uses: &[Use]) -> Option<Range<Point>> {
    let start = uses.iter().find(|used| used.kind != Kind::MoveOut)?.point;
    let end = uses.iter().filter(|used| used.kind != Kind::MoveIn).map(Use::end).max()?;
    let is_one_fold = end == start + 1 && uses.iter().all(|used| !used.needs_register());
    (start < end && !is_one_fold).then_some(start..end)
}

/// An interval for the uses in each block.
pub fn by_block(assigner: &Assigner, range: RangeId) -> Intervals {
    let is_same_block = |a: &Use, b: &Use| assigner.order.rank_at(a.point) == assigner.order.rank_at(b.point);
    assigner.state.ranges.uses(range).chunk_by(is_same_block).filter_map(around).collect()
}

/// Intervals for a block-local range, each smaller than it.
pub fn within_block(assigner: &Assigner, range: RangeId) -> Intervals {
    let uses = assigner.state.ranges.uses(range);
    let extent = assigner.state.ranges.extent(range);
    let (family, allowed) = assigner.choices(range);
    let has_room = |busy| assigner.registers.first_free(family, allowed, busy | assigner.state.unsaved).is_some();
    let busy_between = |a: &Use, b: &Use| assigner.occupancy.busy.over(a.point..b.end().min(extent.end));
    // The length of the stretch between two uses, if no register is free all along it.
    let blocked =
        |a: &Use, b: &Use| if b.point > a.end() && !has_room(busy_between(a, b)) { b.point - a.end() } else { 0 };

    // Spilling over the longest stretches frees the most points for each reload.
    let longest = uses.windows(2).map(|pair| blocked(&pair[0], &pair[1])).max().unwrap_or(0);
    let intervals: Intervals = if longest > 0 {
        uses.chunk_by(|a, b| 2 * blocked(a, b) <= longest).filter_map(around).collect()
    } else {
        // There is room everywhere, but not in one register: change registers as seldom as possible.
        let Some(mut rest) = around(uses) else { return Intervals::new() };
        let (mut intervals, mut busy) = (Intervals::new(), 0);
        for pair in uses.windows(2) {
            let (next, gap) = (busy_between(&pair[0], &pair[1]), pair[0].point & !1);
            busy |= next;
            if !has_room(busy) && rest.start < gap && gap < rest.end {
                intervals.push(rest.start..gap);
                (rest.start, busy) = (gap, next);
            }
        }
        intervals.push(rest);
        intervals
    };
    if !intervals.iter().any(|interval| interval.start <= extent.start && extent.end <= interval.end) {
        return intervals;
    }
    let mut minimal: Intervals =
        uses.iter().filter(|used| used.needs_register()).map(|used| used.point..used.end()).collect();
    minimal.dedup();
    minimal
}
