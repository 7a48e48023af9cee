//! Finds the moves that connect the homes of each value, and those of phis.
//!
//! A value never changes, so it is spilled either once, right after its definition, or wherever it first
//! leaves the registers: whichever runs less often.

use extant_graph::Cfg;
use extant_mir::{Function, RegClass};

use crate::homes::{Home, Homes};
use crate::liveness::{Liveness, covers};
use crate::order::{Order, Point, Rank};
use crate::parallel::Move;
use crate::values::{Birth, Value, Values};

/// Where a move runs.
#[derive(Clone, Copy, Debug)]
enum Site {
    Gap(Point),
    Edge(Rank, Rank),
}

/// The moves, but for those that deliver an instruction's operands.
#[derive(Debug, Default)]
pub struct Connections {
    /// Sorted by gap.
    pub in_gaps: Vec<(Point, Move)>,
    /// Sorted by the edge's source and target.
    pub on_edges: Vec<((Rank, Rank), Move)>,
    is_spilled_at_birth: Vec<bool>,
    /// For each block, the last value that was found to enter it without having been spilled.
    entered_by: Vec<Option<Value>>,
    stack: Vec<Point>,
    exits: Vec<Site>,
}

/// One search for moves.
pub struct Connector<'a> {
    pub function: &'a Function,
    pub order: &'a Order,
    pub values: &'a Values,
    pub liveness: &'a Liveness,
    pub homes: &'a Homes,
    pub found: &'a mut Connections,
}

impl Connector<'_> {
    pub fn run(&mut self, cfg: &Cfg) {
        self.found.in_gaps.clear();
        self.found.on_edges.clear();
        self.found.is_spilled_at_birth.clear();
        self.found.is_spilled_at_birth.resize(self.values.count(), false);
        self.found.entered_by.clear();
        self.found.entered_by.resize(self.order.blocks.len(), None);
        for &value in &self.homes.wandering {
            self.fill_registers(value);
            if !self.values[value].is_free() {
                self.spill(value);
            }
        }
        for rank in self.order.ranks() {
            self.feed_phis(cfg, rank);
        }
        self.found.in_gaps.sort_by_key(|entry| entry.0);
        self.found.on_edges.sort_by_key(|entry| entry.0);
    }

    /// The gap whose earlier side a move at `site` reads.
    fn gap_of(&self, site: Site) -> Point {
        match site {
            Site::Gap(gap) => gap,
            Site::Edge(from, _) => self.order.block(from).end,
        }
    }

    fn add(&mut self, site: Site, from: Home, to: Home, family: RegClass) {
        if from != to && from != Home::Undefined {
            match site {
                Site::Gap(gap) => self.found.in_gaps.push((gap, Move { from, to, family })),
                Site::Edge(source, target) => self.found.on_edges.push(((source, target), Move { from, to, family })),
            }
        }
    }

    fn carry(&mut self, value: Value, site: Site, to: Home) {
        self.add(site, self.homes.at(value, self.gap_of(site) - 1), to, self.values[value].family);
    }

    /// Brings `value` into the register of each of its stays, by every way in.
    fn fill_registers(&mut self, value: Value) {
        let (order, defined) = (self.order, self.values[value].defined);
        for stay in self.homes.stays(value) {
            let to = Home::Register(stay.register);
            let first = order.rank_at(stay.start);
            let is_at_label = stay.start == order.block(first).start;
            if stay.start != defined && !is_at_label {
                self.carry(value, Site::Gap(stay.start), to);
            }
            for rank in first + Rank::from(stay.start == defined || !is_at_label)..=order.rank_at(stay.end - 1) {
                for &from in order.predecessors(rank) {
                    if !(stay.start + 1..=stay.end).contains(&order.block(from).end) {
                        self.carry(value, Site::Edge(from, rank), to);
                    }
                }
            }
        }
    }

    fn spill(&mut self, value: Value) {
        let defined = self.values[value].defined;
        let block = self.order.block_at(defined);
        let next_gap = (defined | 1) + 1;
        // No code can follow a terminator.
        let limit = if next_gap == block.end { f32::INFINITY } else { block.frequency };
        let slot = self.homes.rest(value);
        if self.homes.at(value, defined) == slot {
            self.found.is_spilled_at_birth[value.0 as usize] = true;
        } else if self.find_exits(value, limit) {
            while let Some(site) = self.found.exits.pop() {
                self.carry(value, site, slot);
            }
        } else {
            self.found.is_spilled_at_birth[value.0 as usize] = true;
            self.carry(value, Site::Gap(next_gap), slot);
        }
    }

    /// Finds where `value` first leaves the registers, unless that is at least as frequent as `limit`.
    fn find_exits(&mut self, value: Value, limit: f32) -> bool {
        let (order, live, stays) = (self.order, self.liveness.of(value), self.homes.stays(value));
        let defined = self.values[value].defined;
        let mut total = 0.0;
        self.found.exits.clear();
        self.found.stack.clear();
        self.found.stack.push(defined);
        while let Some(mut point) = self.found.stack.pop() {
            let rank = order.rank_at(point);
            let block = order.block(rank);
            for stay in &stays[stays.partition_point(|stay| stay.end <= point)..] {
                if stay.start > point || point >= block.end {
                    break;
                }
                point = stay.end;
            }
            if point < block.end {
                if covers(live, point) {
                    self.found.exits.push(Site::Gap(point & !1));
                    total += block.frequency;
                }
            } else {
                for &to in order.successors(rank) {
                    let label = order.block(to).start;
                    if label == defined || !covers(live, label) {
                        continue;
                    }
                    if !matches!(self.homes.at(value, label), Home::Register(_)) {
                        self.found.exits.push(Site::Edge(rank, to));
                        total += order.edge_frequency(self.function, rank, to);
                    } else if self.found.entered_by[to as usize].replace(value) != Some(value) {
                        self.found.stack.push(label);
                    }
                }
            }
            // Spills on all arms of a branch add up to the limit, but for rounding.
            if total >= 0.95 * limit {
                return false;
            }
        }
        true
    }

    fn feed_phis(&mut self, cfg: &Cfg, rank: Rank) {
        let (function, block) = (self.function, self.order.block(rank));
        for phi in function.phis(block.block) {
            let result = self.values.of(function.result(phi));
            if self.liveness.of(result).is_empty() {
                continue;
            }
            debug_assert_eq!(self.values[result].birth, Birth::Phi);
            let to = self.homes.at(result, block.start);
            for (reg, from) in function.phi_inputs(phi) {
                let (input, site) = (self.values.of(reg), Site::Edge(cfg.position(from), rank));
                if !(self.found.is_spilled_at_birth[input.0 as usize] && self.homes.rest(input) == to) {
                    self.add(
                        site,
                        self.homes.source(self.values, input, self.gap_of(site)),
                        to,
                        self.values[result].family,
                    );
                }
            }
        }
    }
}
