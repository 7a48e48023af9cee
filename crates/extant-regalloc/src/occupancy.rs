//! Interference: which register units are taken at each point, and by which live range.
//!
//! Each point has a set of units, so one query answers for all registers at once.

use std::ops::Range;

use cranelift_entity::entity_impl;
use extant_mir::Units;

use crate::order::Point;
use crate::registers::ones;
use crate::values::Segment;

const FAN_LOG2: usize = 3;
const FAN: usize = 1 << FAN_LOG2;

/// A set of units for each point, under a tree of unions.
#[derive(Debug, Default)]
pub struct UnitTree {
    /// Each entry is the union of [`FAN`] entries of the level before. Levels from `height` on are stale.
    levels: Vec<Vec<Units>>,
    height: usize,
}

fn union(sets: &[Units]) -> Units {
    sets.iter().fold(0, |all, set| all | set)
}

impl UnitTree {
    fn reset(&mut self, points: usize) {
        self.levels.resize_with(self.levels.len().max(1), Vec::new);
        self.levels[0].clear();
        self.levels[0].resize(points, 0);
        self.height = 1;
    }

    fn build_unions(&mut self) {
        while self.levels[self.height - 1].len() > 2 * FAN {
            self.levels.resize_with(self.levels.len().max(self.height + 1), Vec::new);
            let (below, above) = self.levels.split_at_mut(self.height);
            above[0].clear();
            above[0].extend(below[self.height - 1].chunks(FAN).map(union));
            self.height += 1;
        }
    }

    fn copy_from(&mut self, other: &UnitTree) {
        self.height = other.height;
        self.levels.resize_with(other.levels.len(), Vec::new);
        for (level, source) in self.levels.iter_mut().zip(&other.levels[..other.height]) {
            level.clone_from(source);
        }
    }

    #[inline]
    pub fn at(&self, point: Point) -> Units {
        self.levels[0][point as usize]
    }

    /// The units that are in the set of any of `points`.
    #[inline(always)]
    pub fn over(&self, points: Range<Point>) -> Units {
        if points.len() <= 2 * FAN {
            return union(&self.levels[0][points.start as usize..points.end as usize]);
        }
        self.over_many(points)
    }

    fn over_many(&self, points: Range<Point>) -> Units {
        let (mut start, mut end, mut all) = (points.start as usize, points.end as usize, 0);
        for level in &self.levels {
            if end - start <= 2 * FAN {
                return all | union(&level[start..end]);
            }
            all |= union(&level[start..start.next_multiple_of(FAN)]) | union(&level[end / FAN * FAN..end]);
            (start, end) = (start.div_ceil(FAN), end / FAN);
        }
        all
    }

    #[inline]
    pub fn over_segments(&self, segments: &[Segment]) -> Units {
        segments.iter().fold(0, |all, segment| all | self.over(segment.start..segment.end))
    }

    /// The first of `points` that has any of `units`.
    pub fn first_with(&self, units: Units, points: Range<Point>) -> Option<Point> {
        let (mut point, mut level) = (points.start as usize, 0);
        while point < points.end as usize {
            let index = point >> (level * FAN_LOG2);
            if self.levels[level][index] & units == 0 {
                point = (index + 1) << (level * FAN_LOG2);
                level += usize::from((index + 1).is_multiple_of(FAN) && level + 1 < self.height);
            } else if level == 0 {
                return Some(point as Point);
            } else {
                level -= 1;
            }
        }
        None
    }

    #[inline]
    fn insert(&mut self, units: Units, points: Range<Point>) {
        let (mut first, mut last) = (points.start as usize, points.end as usize - 1);
        for level in &mut self.levels[..self.height] {
            if last - first < 2 {
                level[first] |= units;
                level[last] |= units;
            } else {
                level[first..last + 1].iter_mut().for_each(|set| *set |= units);
            }
            (first, last) = (first / FAN, last / FAN);
        }
    }

    fn remove(&mut self, units: Units, points: Range<Point>) {
        let (mut first, mut last) = (points.start as usize, points.end as usize - 1);
        for level in 0..self.height {
            self.levels[level][first..last + 1].iter_mut().for_each(|set| *set &= !units);
            if level > 0 {
                for index in [first, last] {
                    let below = &self.levels[level - 1];
                    self.levels[level][index] = union(&below[index * FAN..below.len().min((index + 1) * FAN)]);
                }
            }
            (first, last) = (first / FAN, last / FAN);
        }
    }
}

#[derive(Debug, Default)]
pub struct Occupancy {
    /// What instructions fix or clobber.
    pub reserved: UnitTree,
    /// The reserved units, and those that are assigned to ranges.
    pub busy: UnitTree,
    /// For each unit and point, the range that has it. Stale where the unit is not assigned.
    owners: Vec<Vec<RangeId>>,
}

impl Occupancy {
    pub fn reset(&mut self, points: Point) {
        self.reserved.reset(points as usize);
        self.owners.resize_with(Units::BITS as usize, Vec::new);
    }

    #[inline]
    pub fn reserve(&mut self, point: Point, units: Units) {
        self.reserved.levels[0][point as usize] |= units;
    }

    pub fn finish_reserving(&mut self) {
        self.reserved.build_unions();
        self.busy.copy_from(&self.reserved);
    }

    pub fn take(&mut self, range: RangeId, units: Units, segments: &[Segment]) {
        for segment in segments {
            self.busy.insert(units, segment.start..segment.end);
        }
        let end = segments.last().map_or(0, |last| last.end as usize);
        for unit in ones(units) {
            let owners = &mut self.owners[unit];
            if owners.len() < end {
                owners.resize(end, range);
            }
            for segment in segments {
                owners[segment.start as usize..segment.end as usize].fill(range);
            }
        }
    }

    pub fn release(&mut self, units: Units, segments: &[Segment]) {
        for segment in segments {
            self.busy.remove(units, segment.start..segment.end);
        }
    }

    /// The range that has `unit` at `point`, where it is busy but not reserved.
    #[inline]
    pub fn owner(&self, unit: usize, point: Point) -> RangeId {
        self.owners[unit][point as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RangeId(u32);
entity_impl!(RangeId, "range");
