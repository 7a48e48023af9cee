//! Liveness: the sorted segments over which each value is live.
//!
//! Each value is traced from its uses back to its definition. That takes time in proportion to values times blocks
//! at worst, so once a budget is spent, each remaining value gets one segment that covers all that it might need.
//! Overestimating is safe: it only adds moves of dead values.

use extant_graph::Lists;

use crate::order::{Order, Point, Rank};
use crate::registers::ones;
use crate::uses::{Kind, Use, Uses};
use crate::values::{Def, Segment, Value, Values};

/// How many blocks may be traced for each point of the function, and for any function.
const BUDGET: (usize, usize) = (32, 1 << 20);

/// Whether one of the sorted `segments` holds `point`.
pub fn covers(segments: &[Segment], point: Point) -> bool {
    segments.get(segments.partition_point(|segment| segment.end <= point)).is_some_and(|found| found.start <= point)
}

#[derive(Debug, Default)]
pub struct Liveness {
    segments: Lists<Segment>,
    /// Whether the budget sufficed.
    pub is_exact: bool,
    /// For each block, where the current value stops being live in it; zero if it is not live there.
    ends: Vec<Point>,
    /// The blocks that have an entry in `ends`, as bits.
    touched: Vec<u64>,
    /// Which words of that are not zero. They may lie far apart, as a call and its landing pad do.
    touched_words: Vec<usize>,
    stack: Vec<Rank>,
    /// For each block, an upper bound on the end of any block that shares a cycle with it.
    cycle_ends: Vec<Point>,
}

impl Liveness {
    pub fn compute(&mut self, order: &Order, values: &Values, uses: &Uses) {
        self.segments.clear();
        self.ends.clear();
        self.ends.resize(order.blocks.len(), 0);
        self.touched.clear();
        self.touched.resize(order.blocks.len().div_ceil(64), 0);
        self.is_exact = true;
        let mut budget = BUDGET.0 * order.end() as usize + BUDGET.1;
        for value in values.all() {
            let data = &values[value];
            let def_block = order.block_at(data.defined);
            let reads = || uses.of(value).iter().filter(|used| used.kind != Kind::MoveIn);
            let start = data.defined + matches!(data.def, Def::Fixed(_)) as Point;
            let end = reads().map(Use::end).max().unwrap_or(0);
            let is_unread_part = matches!(data.def, Def::Part(..)) && uses.of(value).len() == 1;
            if end <= def_block.end {
                if start < end && !is_unread_part {
                    self.segments.push(Segment { start, end, value });
                }
            } else if self.is_exact {
                budget = budget.saturating_sub(self.trace(order, order.rank_at(data.defined), reads()));
                self.collect(order, Segment { start, end, value });
                if budget == 0 {
                    self.is_exact = false;
                    self.find_cycle_ends(order);
                }
            } else {
                self.segments.push(Segment { start, end: self.cycle_ends[order.rank_at(end - 1) as usize], value });
            }
            self.segments.end_list();
        }
    }

    /// Fills `ends` and `touched` for a value that is defined in `def_block`. Says how many steps that took.
    fn trace<'u>(&mut self, order: &Order, def_block: Rank, reads: impl Iterator<Item = &'u Use>) -> usize {
        let mut steps = 0;
        let mut extend = |stack: &mut Vec<Rank>, rank: Rank, end: Point| {
            let known = &mut self.ends[rank as usize];
            if *known == 0 {
                let word = rank as usize / 64;
                if self.touched[word] == 0 {
                    self.touched_words.push(word);
                }
                self.touched[word] |= 1 << (rank % 64);
                if rank != def_block {
                    stack.push(rank);
                }
            }
            steps += 1;
            *known = end.max(*known);
        };
        for used in reads {
            extend(&mut self.stack, order.rank_at(used.point), used.end());
        }
        while let Some(rank) = self.stack.pop() {
            for &from in order.predecessors(rank) {
                extend(&mut self.stack, from, order.block(from).end);
            }
        }
        steps
    }

    /// Turns `ends` and `touched` into segments from `from.start` on, and clears them.
    fn collect(&mut self, order: &Order, from: Segment) {
        let mut open = Segment { end: from.start, ..from };
        self.touched_words.sort_unstable();
        for word in self.touched_words.drain(..) {
            for rank in ones(std::mem::take(&mut self.touched[word])).map(|bit| word * 64 + bit) {
                let start = order.blocks[rank].start.max(from.start);
                if start != open.end {
                    if open.start < open.end {
                        self.segments.push(open);
                    }
                    open.start = start;
                }
                open.end = std::mem::take(&mut self.ends[rank]).max(start);
            }
        }
        self.segments.push(open);
    }

    fn find_cycle_ends(&mut self, order: &Order) {
        self.cycle_ends.clear();
        let mut end = 0;
        for rank in order.ranks() {
            end =
                order.predecessors(rank).iter().chain([&rank]).map(|&from| order.block(from).end).fold(end, Point::max);
            self.cycle_ends.push(end);
        }
        for rank in order.ranks().rev().skip(1).map(|rank| rank as usize) {
            if self.cycle_ends[rank] > order.blocks[rank].end {
                self.cycle_ends[rank] = self.cycle_ends[rank + 1];
            }
        }
    }

    #[inline]
    pub fn of(&self, value: Value) -> &[Segment] {
        self.segments.get(value.0 as usize)
    }
}
