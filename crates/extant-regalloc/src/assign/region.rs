//! Region splitting: finds the blocks in which a live range should get a register that is free only in places, so
//! that the spills and reloads at the region's border run as seldom as possible.
//!
//! Block borders that edges join form an *edge bundle*, at which the range is either in the register or not. So the
//! region's border lies inside blocks, unless the register is taken right at a bundle. A block that uses the range
//! pulls its bundles into the region, one with interference pushes them out, and a live-through block pulls its two
//! bundles to one side; each with the block's frequency. Bundles then take the stronger side until none changes.

use std::ops::Range;

use extant_graph::Lists;
use extant_mir::Units;
use smallvec::SmallVec;

use super::Assigner;
use crate::occupancy::{RangeId, UnitTree};
use crate::order::{Order, Point, Rank};
use crate::registers::{Members, ones};
use crate::uses::{Kind, Use};

/// How many of the most promising registers are tried.
const CANDIDATES: usize = 4;

/// How often each bundle may change sides, on average.
const MOST_FLIPS: usize = 10;

/// What it costs to cross a border outside the register that its bundle has: a move on the edges, and a jump.
const ON_EDGES: f32 = 2.0;

/// How much of the main loop's budget one span costs.
const SPAN_WORK: usize = 16;

/// An unbroken stretch of the range within one block.
#[derive(Clone, Debug)]
struct Span {
    points: Range<Point>,
    frequency: f32,
    busy: Units,
    /// The nodes at its *borders*, where it meets the start of its block and the end.
    nodes: [Option<u32>; 2],
    has_uses: bool,
}

impl Span {
    /// What is busy right at its entry, or right at its exit.
    #[inline]
    fn busy_at(&self, busy: &UnitTree, side: usize) -> Units {
        let Range { start, end } = self.points;
        let (first, last) = if side == 0 { (start, start + 1) } else { (start.max(end - 2), end - 1) };
        busy.at(first) | busy.at(last)
    }

    /// The node at each of its borders, after 0 for the entry or 1 for the exit.
    #[inline]
    fn borders(&self) -> impl Iterator<Item = (usize, u32)> {
        (0..2).filter_map(|side| Some((side, self.nodes[side]?)))
    }
}

/// More about a span that has uses.
#[derive(Clone, Debug)]
struct UsedSpan {
    span: usize,
    uses: Range<usize>,
    /// What is busy between each border and the nearest use.
    busy_near: [Units; 2],
}

/// An edge bundle that the range crosses.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    bundle: u32,
    /// What having the register here saves, not counting live-through spans.
    bias: f32,
    /// The bias, and the pull of each neighbour. It is kept up to date, since a bundle may have very many.
    pull: f64,
    /// 1 in the region, -1 outside it, 0 undecided.
    side: i8,
    is_queued: bool,
}

#[derive(Debug, Default)]
pub struct Regions {
    /// The bundle of each block's entry and exit; empty until a function first needs them.
    bundles: Vec<u32>,
    /// With `nodes`, a sparse set: the index of each bundle's node, valid only if that node names the bundle.
    node_of: Vec<u32>,
    nodes: Vec<Node>,
    spans: Vec<Span>,
    used_spans: Vec<UsedSpan>,
    /// For each node, its neighbours, each with the live-through span that leads there. Empty until first needed.
    links: Lists<(u32, u32)>,
    link_pairs: Vec<(u32, (u32, u32))>,
    queue: std::collections::VecDeque<u32>,
    best: Vec<bool>,
    inside: Vec<Range<Point>>,
    outside: Vec<Range<Point>>,
}

impl Regions {
    pub fn reset(&mut self) {
        self.bundles.clear();
    }

    /// Gives part of `range` a register and queues the rest, if that beats keeping it in memory between
    /// blocks. With a `price`, it must also cost less than that, and use no new callee-saved register.
    pub fn split(&mut self, assigner: &mut Assigner, range: RangeId, price: Option<f32>) -> bool {
        if self.bundles.is_empty() {
            self.find_bundles(assigner.order);
        }
        self.find_spans(assigner, range);
        assigner.budget = assigner.budget.saturating_sub(self.spans.len() * SPAN_WORK);
        let (family, _) = assigner.choices(range);
        let in_memory: f32 = self.used_spans().map(|(span, _)| span.frequency * span.borders().count() as f32).sum();
        // A rematerialised value needs no spill, which is half of the cost.
        let scale = if assigner.values[assigner.state.ranges[range].web].is_remat() { 2.0 } else { 1.0 };
        let mut best_gain = price.map_or(0.0, |price| (in_memory - price * scale).max(0.0));
        let mut best = None;
        // No register can save more than all of `in_memory`.
        let candidates = if best_gain < in_memory { self.candidates(assigner, range) } else { SmallVec::new() };
        for member in candidates {
            let units = assigner.registers.member_units(family)[member];
            if self.most_gain(units) <= best_gain || self.weigh(&assigner.occupancy.busy, units) <= best_gain {
                continue;
            }
            let gain = self.solve(units);
            if gain > best_gain {
                (best, best_gain) = (Some(member), gain);
                self.best.clear();
                self.best.extend(self.nodes.iter().map(|node| node.side > 0));
            }
            if best_gain >= in_memory {
                break;
            }
        }
        let Some(member) = best else { return false };
        self.find_intervals(assigner, range, assigner.registers.member_units(family)[member]);
        let generation = assigner.state.ranges[range].generation + 1;
        assigner.mark_split(range);
        if let Some(region) = assigner.state.ranges.add_part(assigner.order, range, &self.inside, generation) {
            assigner.assign(region, assigner.registers.register(family, member));
        }
        if let Some(rest) = assigner.state.ranges.add_part(assigner.order, range, &self.outside, generation)
            && !assigner.state.ranges.uses(rest).is_empty()
        {
            assigner.enqueue(rest);
        }
        true
    }

    fn used_spans(&self) -> impl Iterator<Item = (&Span, &UsedSpan)> {
        self.used_spans.iter().map(|used| (&self.spans[used.span], used))
    }

    fn find_bundles(&mut self, order: &Order) {
        fn find(parents: &mut [u32], mut border: u32) -> u32 {
            while parents[border as usize] != border {
                parents[border as usize] = parents[parents[border as usize] as usize];
                border = parents[border as usize];
            }
            border
        }
        let borders = 2 * order.blocks.len() as u32;
        self.bundles.extend(0..borders);
        for from in order.ranks() {
            for &to in order.successors(from) {
                let (exit, entry) = (find(&mut self.bundles, 2 * from + 1), find(&mut self.bundles, 2 * to));
                self.bundles[exit.max(entry) as usize] = exit.min(entry);
            }
        }
        for border in 0..borders {
            self.bundles[border as usize] = find(&mut self.bundles, border);
        }
        self.node_of.resize(borders as usize, 0);
    }

    fn node(&mut self, rank: Rank, side: u32) -> u32 {
        let bundle = self.bundles[(2 * rank + side) as usize];
        let node = &mut self.node_of[bundle as usize];
        if self.nodes.get(*node as usize).is_none_or(|node| node.bundle != bundle) {
            *node = self.nodes.len() as u32;
            self.nodes.push(Node { bundle, ..Node::default() });
        }
        *node
    }

    fn find_spans(&mut self, assigner: &Assigner, range: RangeId) {
        let (order, busy) = (assigner.order, &assigner.occupancy.busy);
        let uses = assigner.state.ranges.uses(range);
        self.nodes.clear();
        self.spans.clear();
        self.used_spans.clear();
        self.links.clear();
        let mut next_use = 0;
        for run in assigner.state.ranges.segments(range).chunk_by(|a, b| a.end == b.start) {
            let (mut start, run_end) = (run[0].start, run[run.len() - 1].end);
            while start < run_end {
                let rank = order.rank_at(start);
                let block = order.block(rank);
                let end = run_end.min(block.end);
                let own = next_use..next_use + uses[next_use..].iter().take_while(|used| used.point < end).count();
                let entry = (start == block.start).then(|| self.node(rank, 0));
                let exit = (end == block.end).then(|| self.node(rank, 1));
                if !own.is_empty() {
                    let busy_near = [
                        entry.map_or(0, |_| busy.over(start..uses[own.start].end().min(end))),
                        exit.map_or(0, |_| busy.over(uses[own.end - 1].point..end)),
                    ];
                    self.used_spans.push(UsedSpan { span: self.spans.len(), uses: own.clone(), busy_near });
                }
                self.spans.push(Span {
                    points: start..end,
                    frequency: block.frequency,
                    busy: busy.over(start..end),
                    nodes: [entry, exit],
                    has_uses: !own.is_empty(),
                });
                (next_use, start) = (own.end, end);
            }
        }
    }

    fn find_links(&mut self) {
        self.link_pairs.clear();
        for (index, span) in (0..).zip(&self.spans) {
            if let [Some(entry), Some(exit)] = span.nodes
                && !span.has_uses
                && entry != exit
            {
                self.link_pairs.extend([(entry, (exit, index)), (exit, (entry, index))]);
            }
        }
        self.links.group(self.nodes.len(), &self.link_pairs);
    }

    /// The registers that are least often taken where the range is live, counting its uses' blocks double.
    fn candidates(&self, assigner: &Assigner, range: RangeId) -> SmallVec<[usize; CANDIDATES]> {
        let (family, allowed) = assigner.choices(range);
        let units = assigner.registers.member_units(family);
        let allowed: Members =
            ones(allowed).filter(|&member| units[member] & assigner.state.unsaved == 0).map(|member| 1 << member).sum();
        let all = ones(allowed).fold(0, |all, member| all | units[member]);
        let total = all.count_ones();
        let mut interference = [0.0_f32; Units::BITS as usize];
        let mut add = |busy: Units, amount: f32| {
            // Only differences matter, so count whichever side has fewer units.
            let (taken, free) = (busy & all, !busy & all);
            let (set, amount) = if 2 * taken.count_ones() <= total { (taken, amount) } else { (free, -amount) };
            ones(set).for_each(|unit| interference[unit] += amount);
        };
        for alike in self.spans.chunk_by(|a, b| (a.busy ^ b.busy) & all == 0) {
            add(alike[0].busy, alike.iter().map(|span| span.frequency).sum());
        }
        for (span, used) in self.used_spans() {
            span.borders().for_each(|(side, _)| add(used.busy_near[side], span.frequency));
        }
        let mut scores = [0.0_f32; Members::BITS as usize];
        for member in ones(allowed) {
            scores[member] = ones(units[member]).map(|unit| interference[unit]).fold(f32::MIN, f32::max);
        }
        for (member, frequency) in assigner.hints(range) {
            scores[member] -= frequency;
        }
        let mut members: SmallVec<[usize; 32]> = ones(allowed).collect();
        members.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        members.dedup_by_key(|member| scores[*member].to_bits());
        members.into_iter().take(CANDIDATES).collect()
    }

    /// An upper bound on what the register with `units` saves, from the spans with uses alone.
    fn most_gain(&self, units: Units) -> f32 {
        let served = |span: &Span, used: &UsedSpan| {
            span.borders().filter(|&(side, _)| used.busy_near[side] & units == 0).count() as f32
        };
        self.used_spans().map(|(span, used)| span.frequency * served(span, used)).sum()
    }

    /// Finds each node's bias for the register with `units`, and gives a closer bound on what that saves.
    fn weigh(&mut self, busy: &UnitTree, units: Units) -> f32 {
        for node in &mut self.nodes {
            node.bias = 0.0;
        }
        let mut used_spans = self.used_spans.iter();
        for span in &self.spans {
            let used = if span.has_uses { used_spans.next() } else { None };
            if used.is_none() && span.busy & units == 0 && span.nodes.iter().all(Option::is_some) {
                continue;
            }
            for (side, node) in span.borders() {
                self.nodes[node as usize].bias += if span.busy_at(busy, side) & units != 0 {
                    -ON_EDGES * span.frequency
                } else if used.is_none_or(|used| used.busy_near[side] & units != 0) {
                    -span.frequency
                } else {
                    span.frequency
                };
            }
        }
        self.nodes.iter().filter(|node| node.bias > 0.0).map(|node| node.bias).sum()
    }

    /// Decides each node's side for the register with `units`, and gives what that saves.
    fn solve(&mut self, units: Units) -> f32 {
        if self.links.count() == 0 {
            self.find_links();
        }
        self.queue.clear();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.side = if node.bias < 0.0 { -1 } else { i8::from(node.bias > 0.0) };
            node.pull = node.bias.into();
            node.is_queued = node.side > 0;
            if node.is_queued {
                self.queue.push_back(index as u32);
            }
        }
        for span in self.spans.iter().filter(|span| !span.has_uses && span.busy & units == 0) {
            if let [Some(entry), Some(exit)] = span.nodes
                && entry != exit
            {
                let (entry, exit, frequency) = (entry as usize, exit as usize, f64::from(span.frequency));
                self.nodes[entry].pull += frequency * f64::from(self.nodes[exit].side);
                self.nodes[exit].pull += frequency * f64::from(self.nodes[entry].side);
            }
        }
        self.settle(units);
        let mut gain = 0.0;
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.side > 0) {
            let cut = self.open_links(index as u32, units).filter(|&(other, _)| self.nodes[other as usize].side <= 0);
            gain += node.bias - cut.map(|(_, frequency)| frequency).sum::<f32>();
        }
        gain
    }

    /// The neighbours of `node` across spans in which `units` are free, with the frequencies of those spans.
    fn open_links(&self, node: u32, units: Units) -> impl Iterator<Item = (u32, f32)> {
        self.links.get(node as usize).iter().filter_map(move |&(other, span)| {
            let span = &self.spans[span as usize];
            (span.busy & units == 0).then_some((other, span.frequency))
        })
    }

    /// Lets the queued nodes, and then the neighbours of each that changes, take the stronger side.
    fn settle(&mut self, units: Units) {
        let mut seeds = self.queue.len();
        let mut budget = MOST_FLIPS * (self.nodes.len() + self.link_pairs.len());
        while budget > 0
            && let Some(index) = self.queue.pop_front()
        {
            let (node, links) = (self.nodes[index as usize], self.links.get(index as usize));
            let side = if node.pull < 0.0 { -1 } else { i8::from(node.pull > 0.0) };
            self.nodes[index as usize] = Node { side, is_queued: false, ..node };
            if side == node.side && seeds == 0 {
                continue;
            }
            (seeds, budget) = (seeds.saturating_sub(1), budget.saturating_sub(1 + links.len()));
            for &(other, span) in links {
                let (neighbour, span) = (&mut self.nodes[other as usize], &self.spans[span as usize]);
                if span.busy & units == 0 {
                    neighbour.pull += f64::from(span.frequency) * f64::from(side - node.side);
                    if neighbour.side != side && !std::mem::replace(&mut neighbour.is_queued, true) {
                        self.queue.push_back(other);
                    }
                }
            }
        }
    }

    /// Turns the best solution into the intervals inside and outside the region.
    fn find_intervals(&mut self, assigner: &Assigner, range: RangeId, units: Units) {
        let add = |intervals: &mut Vec<Range<Point>>, interval: Range<Point>| match intervals.last_mut() {
            _ if interval.is_empty() => {}
            Some(last) if last.end == interval.start => last.end = interval.end,
            _ => intervals.push(interval),
        };
        self.inside.clear();
        self.outside.clear();
        let (busy, mut used_spans) = (&assigner.occupancy.busy, self.used_spans.iter());
        for span in &self.spans {
            let is_inside = |side: usize| {
                span.nodes[side].is_some_and(|node| self.best[node as usize] && span.busy_at(busy, side) & units == 0)
            };
            let (enters, leaves) = (is_inside(0), is_inside(1));
            let Range { start, end } = span.points;
            let used = if span.has_uses { used_spans.next() } else { None };
            let uses = used.map_or(&[][..], |used| &assigner.state.ranges.uses(range)[used.uses.clone()]);
            let (head, tail) =
                if span.busy & units == 0 && enters && (leaves || span.nodes[1].is_none() && !uses.is_empty()) {
                    (end, end)
                } else {
                    let head = if enters { head_end(assigner, span, uses, units) } else { start };
                    (head, if leaves { tail_start(assigner, span, uses, units).max(head) } else { end })
                };
            add(&mut self.inside, start..head);
            add(&mut self.outside, head..tail);
            add(&mut self.inside, tail..end);
        }
    }
}

/// For a range that enters `span` in the register: where it leaves it, after the last use before interference.
fn head_end(assigner: &Assigner, span: &Span, uses: &[Use], units: Units) -> Point {
    let limit = assigner.occupancy.busy.first_with(units, span.points.clone()).unwrap_or(span.points.end);
    let served = uses.iter().filter(|used| used.kind != Kind::MoveIn).map(Use::end).filter(|&end| end <= limit).max();
    // Ending in a gap lets the value go on in another register.
    served.unwrap_or(span.points.start + 2).next_multiple_of(2).min(limit)
}

/// For a range that leaves `span` in the register: where it enters it, before the first use after interference.
fn tail_start(assigner: &Assigner, span: &Span, uses: &[Use], units: Units) -> Point {
    let (mut start, mut checked) = ((span.points.end - 2).max(span.points.start), span.points.end);
    for used in uses.iter().rev().filter(|used| used.kind != Kind::MoveOut) {
        if assigner.occupancy.busy.over(used.point..checked) & units != 0 {
            break;
        }
        (start, checked) = (start.min(used.point), used.point);
    }
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The region grows along a chain of calls, a bundle at a time, and each of them borders on one landing pad.
    #[test]
    fn a_bundle_with_many_links_does_not_use_up_the_budget() {
        const LINKS: u32 = 1000;
        let mut regions = Regions { nodes: vec![Node::default(); LINKS as usize + 1], ..Regions::default() };
        (regions.nodes[0].bias, regions.nodes[1].bias) = (-1.0, 1.0);
        for (from, to, frequency) in (1..LINKS).flat_map(|link| [(link, link + 1, 1.0), (link, 0, 1e-6)]) {
            regions.spans.push(Span {
                points: 0..0,
                frequency,
                busy: 0,
                nodes: [Some(from), Some(to)],
                has_uses: false,
            });
        }
        regions.solve(1);
        assert_eq!(regions.nodes.iter().filter(|node| node.side > 0).count(), LINKS as usize);
    }
}
