//! Which accesses of different trips must keep their order.
//!
//! A vector loop does each group for all its lanes before the next group. Within a stream, the distances are known and
//! limit the number of lanes. Between streams that may overlap, they are checked before the loop.

use extant_edit::alias::{Aliases, Location};
use extant_edit::editor::Editor;

use super::Result;
use super::memory::{Access, Memory};
use super::trip::Trip;
use super::values::Range;
use crate::remark::Obstacle;

/// More lanes than any loop gets.
pub(crate) const MAX_LANES: u32 = 64;
const MAX_CHECKS: usize = 16;
/// A load that takes parts of two of the last so many vectors that were stored waits for them to reach the cache.
const STORES_IN_FLIGHT: u32 = 8;

/// Two streams that may overlap, and the accesses of each that conflict if they do.
pub(crate) struct OverlapCheck {
    pub streams: [usize; 2],
    pub pairs: Vec<[Access; 2]>,
}

pub(crate) struct Dependences {
    pub most_lanes: u32,
    pub checks: Vec<OverlapCheck>,
}

/// The distances in trips from `a` to `b`, under `lanes`, at which a vector loop does them in another order.
fn reordered(memory: &Memory, [a, b]: &[Access; 2], lanes: u32) -> std::ops::RangeInclusive<i64> {
    let (most, was_first) = (i64::from(lanes) - 1, a.place < b.place);
    match memory.new_place(a) < memory.new_place(b) {
        true => -most..=-i64::from(was_first),
        false => i64::from(!was_first)..=most,
    }
}

impl Dependences {
    pub fn of(editor: &Editor, aliases: &Aliases, trip: &Trip, memory: &Memory) -> Result<Dependences> {
        let mut all = Dependences { most_lanes: MAX_LANES, checks: Vec::new() };
        let anywhere =
            |access: &Access| Location { size: None, ..aliases.accessed(editor, trip.steps[access.place].inst) };
        let locations: Vec<Location> = memory.accesses.iter().map(anywhere).collect();
        for (second, &b) in memory.accesses.iter().enumerate() {
            for (first, &a) in memory.accesses[..second].iter().enumerate().filter(|(_, a)| a.is_store || b.is_store) {
                if a.stream == b.stream {
                    all.limit_lanes(trip, memory, [a, b]);
                } else if aliases.may_alias(editor, &locations[first], &locations[second]) {
                    all.add_check(if a.stream < b.stream { [a, b] } else { [b, a] });
                }
            }
        }
        match () {
            () if all.most_lanes < 2 => Err(Obstacle::Dependence),
            () if all.checks.len() > MAX_CHECKS => Err(Obstacle::TooManyChecks),
            () => Ok(all),
        }
    }

    fn limit_lanes(&mut self, trip: &Trip, memory: &Memory, pair @ [a, b]: [Access; 2]) {
        if memory.new_place(&a) == memory.new_place(&b) {
            return;
        }
        let [store, load] = if a.is_store { [a, b] } else { [b, a] };
        let (bytes, step) = (store.offset - load.offset, memory.step(&a));
        if !load.is_store && bytes % step == 0 && bytes / step > 0 {
            let trips = (bytes / step) as u32;
            self.most_lanes = self.most_lanes.min((1 << trips.trailing_zeros()).max(trips / STORES_IN_FLIGHT));
        }
        for trips in reordered(memory, &pair, self.most_lanes) {
            let distance = b.offset + trips * memory.step(&a) - a.offset;
            if -b.size < distance && distance < a.size && (trips != 0 || trip.may_pass_both(a.block, b.block)) {
                self.most_lanes = self.most_lanes.min(trips.unsigned_abs() as u32);
            }
        }
    }

    fn add_check(&mut self, pair: [Access; 2]) {
        let streams = pair.map(|access| access.stream);
        match self.checks.iter_mut().find(|check| check.streams == streams) {
            Some(check) => check.pairs.push(pair),
            None => self.checks.push(OverlapCheck { streams, pairs: vec![pair] }),
        }
    }
}

impl OverlapCheck {
    /// For streams with one step: the distances from the first to the second at which so many lanes are wrong.
    pub fn wrong_distances(&self, memory: &Memory, lanes: u32) -> Option<Range> {
        let [step, other] = self.streams.map(|stream| memory.streams[stream].step);
        let of_pair = |pair @ [a, b]: &[Access; 2]| {
            let trips = reordered(memory, pair, lanes);
            let [near, far] = [trips.start(), trips.end()].map(|trips| Range::exactly((trips * step).into()));
            Range::exactly((a.offset - b.offset).into()) - near.hull(far)
                + Range { low: (1 - b.size).into(), high: (a.size - 1).into() }
        };
        self.pairs.iter().filter(|_| step == other).map(of_pair).reduce(Range::hull)
    }

    /// The offsets of the bytes that one side accesses in the first trip.
    pub fn bytes(&self, side: usize) -> Range {
        let of = |Access { offset, size, .. }| Range { low: offset.into(), high: (offset + size - 1).into() };
        self.pairs.iter().map(|pair| of(pair[side])).reduce(Range::hull).expect("a check has a pair")
    }
}
