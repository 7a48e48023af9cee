//! Live ranges: the unit of assignment. Each web starts as one.
//!
//! A range gets one register for all of its segments, or is split into smaller ranges. Wherever no range with a
//! register covers a live value, the value is in its web's spill slot, or is rematerialised.

use std::ops::{Index, IndexMut, Range};

use cranelift_entity::PrimaryMap;
use extant_mir::PhysReg;

use crate::occupancy::RangeId;
use crate::order::{Order, Point};
use crate::uses::{Hint, Kind, Use};
use crate::values::{Segment, Value};

/// Added to each range's length, so that among short ranges frequency counts for more than length.
const LENGTH_BIAS: f32 = 50.0;

/// The weight of a range that needs a register at each of its points, so that spilling it frees nothing.
const UNSPILLABLE: f32 = 1e22;

/// The least weight of a range that cannot be split.
const MINIMAL: f32 = 1e26;

#[derive(Clone, Debug)]
pub struct LiveRange {
    pub web: Value,
    segments: Range<u32>,
    uses: Range<u32>,
    /// How many points it covers.
    pub length: u32,
    /// The total frequency of its uses: about what it would cost to keep it in memory.
    pub spill_cost: f32,
    /// Its spill weight: `spill_cost` divided by its size. A range may evict only lighter ones.
    pub weight: f32,
    pub register: Option<PhysReg>,
    /// How many region splits it has come through.
    pub generation: u8,
    /// Whether it has failed once, and now waits for the others before it is split.
    pub is_deferred: bool,
    pub is_constrained: bool,
    pub has_hint: bool,
    pub has_fixed_hint: bool,
}

impl LiveRange {
    /// Whether it needs a register at each of its points.
    pub fn is_unspillable(&self) -> bool {
        self.weight >= UNSPILLABLE
    }

    /// Whether it is one use that needs a register, and nothing more.
    pub fn is_minimal(&self) -> bool {
        self.weight >= MINIMAL
    }
}

#[derive(Debug, Default)]
pub struct LiveRanges {
    ranges: PrimaryMap<RangeId, LiveRange>,
    segments: Vec<Segment>,
    uses: Vec<Use>,
}

fn indices(span: &Range<u32>) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl LiveRanges {
    /// Removes all ranges, and reserves room for so many values and uses.
    pub fn reset(&mut self, values: usize, uses: usize) {
        self.ranges.clear();
        self.ranges.reserve(values);
        self.segments.clear();
        self.segments.reserve(values);
        self.uses.clear();
        self.uses.reserve(uses);
    }

    pub fn all(&self) -> impl Iterator<Item = RangeId> + use<> {
        self.ranges.keys()
    }

    #[inline]
    pub fn segments(&self, range: RangeId) -> &[Segment] {
        &self.segments[indices(&self[range].segments)]
    }

    /// The uses within the segments of `range`, in order.
    #[inline]
    pub fn uses(&self, range: RangeId) -> &[Use] {
        &self.uses[indices(&self[range].uses)]
    }

    /// From the first point of `range` to its last.
    #[inline]
    pub fn extent(&self, range: RangeId) -> Range<Point> {
        let segments = self.segments(range);
        segments[0].start..segments[segments.len() - 1].end
    }

    /// Adds the range that covers all of `web`.
    pub fn add_web(
        &mut self,
        order: &Order,
        web: Value,
        segments: &[Segment],
        uses: impl Iterator<Item = Use>,
    ) -> RangeId {
        let (first_segment, first_use) = (self.segments.len(), self.uses.len());
        self.segments.extend_from_slice(segments);
        uses.for_each(|used| self.uses.push(used));
        let key = |used: &Use| (used.point, used.kind != Kind::MoveIn);
        if !self.uses[first_use..].is_sorted_by_key(key) {
            self.uses[first_use..].sort_by_key(key);
        }
        self.finish(order, web, 0, first_segment, first_use)
    }

    /// Adds a range for the part of `parent` within the sorted `intervals`, unless that part is empty.
    pub fn add_part(
        &mut self,
        order: &Order,
        parent: RangeId,
        intervals: &[Range<Point>],
        generation: u8,
    ) -> Option<RangeId> {
        let (first_segment, first_use) = (self.segments.len(), self.uses.len());
        let (mut segments, mut uses) = (indices(&self[parent].segments), indices(&self[parent].uses));
        for interval in intervals.iter().filter(|interval| !interval.is_empty()) {
            segments.start += self.segments[segments.clone()].partition_point(|segment| segment.end <= interval.start);
            for index in segments.clone() {
                let segment = self.segments[index];
                if segment.start >= interval.end {
                    break;
                }
                // A value can enter a register only in a gap, or by being defined.
                let start =
                    if interval.start > segment.start { interval.start.next_multiple_of(2) } else { segment.start };
                let end = segment.end.min(interval.end);
                if start < end {
                    self.segments.push(Segment { start, end, ..segment });
                }
            }
            uses.start += self.uses[uses.clone()].partition_point(|used| used.point < interval.start);
            let count = self.uses[uses.clone()].iter().take_while(|used| used.point < interval.end).count();
            self.uses.extend_from_within(uses.start..uses.start + count);
        }
        (self.segments.len() > first_segment)
            .then(|| self.finish(order, self[parent].web, generation, first_segment, first_use))
    }

    /// Makes a range of the segments and uses that were just pushed. Drops the uses that no segment covers.
    fn finish(&mut self, order: &Order, web: Value, generation: u8, first_segment: usize, first_use: usize) -> RangeId {
        let segments = &self.segments[first_segment..];
        let mut range = LiveRange {
            web,
            segments: first_segment as u32..self.segments.len() as u32,
            uses: first_use as u32..first_use as u32,
            length: segments.iter().map(|segment| segment.end - segment.start).sum(),
            spill_cost: 0.0,
            weight: 0.0,
            register: None,
            generation,
            is_deferred: false,
            is_constrained: false,
            has_hint: false,
            has_fixed_hint: false,
        };
        let (mut segment, mut demands, mut demanded_points, mut demanded_until) = (0, 0, 0, 0);
        for index in first_use..self.uses.len() {
            let used = self.uses[index];
            while segments.get(segment).is_some_and(|segment| segment.end <= used.point) {
                segment += 1;
            }
            if segments.get(segment).is_none_or(|segment| segment.start > used.point) {
                continue;
            }
            self.uses[range.uses.end as usize] = used;
            range.uses.end += 1;
            range.is_constrained |= used.is_constrained;
            range.has_hint |= used.hint != Hint::None;
            range.has_fixed_hint |= matches!(used.hint, Hint::Register(_));
            if !used.needs_register() {
                range.spill_cost += used.frequency;
            } else if used.end() > demanded_until {
                let points = used.end() - used.point;
                range.spill_cost += used.frequency * points as f32;
                (demands, demanded_points, demanded_until) = (demands + 1, demanded_points + points, used.end());
            }
        }
        self.uses.truncate(range.uses.end as usize);
        range.weight = if demanded_points < range.length {
            let size: f32 = segments.iter().map(|segment| order.size(segment.start..segment.end)).sum();
            range.spill_cost / (size * (1.0 + LENGTH_BIAS / range.length as f32))
        } else if demands > 1 {
            UNSPILLABLE
        } else {
            MINIMAL
        };
        self.ranges.push(range)
    }
}

impl Index<RangeId> for LiveRanges {
    type Output = LiveRange;

    #[inline]
    fn index(&self, range: RangeId) -> &LiveRange {
        &self.ranges[range]
    }
}

impl IndexMut<RangeId> for LiveRanges {
    #[inline]
    fn index_mut(&mut self, range: RangeId) -> &mut LiveRange {
        &mut self.ranges[range]
    }
}
