//! Finds the moves that connect the homes of each value, and those of phis.

use extant_graph::Cfg;
use extant_mir::{Function, RegClass};

use crate::homes::{Home, Homes};
use crate::liveness::Liveness;
use crate::order::{Order, Point, Rank};
use crate::parallel::Move;
use crate::spills::Spills;
use crate::uses::Uses;
use crate::values::{Birth, Value, Values};
use crate::webs::Webs;

/// Where a move runs.
#[derive(Clone, Copy, Debug)]
pub enum Site {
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
}

/// One search for moves.
pub struct Connector<'a> {
    pub function: &'a Function,
    pub order: &'a Order,
    pub values: &'a Values,
    pub uses: &'a Uses,
    pub liveness: &'a Liveness,
    pub webs: &'a Webs,
    pub homes: &'a Homes,
    pub found: &'a mut Connections,
}

impl Connector<'_> {
    pub fn run(&mut self, cfg: &Cfg, spills: &mut Spills) {
        self.found.in_gaps.clear();
        self.found.on_edges.clear();
        for &value in &self.homes.wandering {
            self.fill_registers(value);
        }
        spills.reset(self.values.count(), self.order.blocks.len());
        for &(web, slot) in &self.homes.spilled_webs {
            for &(value, site) in spills.plan(self, cfg, web) {
                let from = self.homes.source(self.values, value, self.gap_of(site));
                self.add(site, from, Home::Memory(slot), self.values[web].family);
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

    /// Whether `input` is in the slot of `phi` once it has been spilled.
    pub fn shares_slot(&self, input: Value, phi: Value) -> bool {
        self.webs.leader(input) == self.webs.leader(phi)
            && [input, phi].iter().all(|&value| !self.liveness.of(value).is_empty())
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
                if matches!(to, Home::Register(_)) || !self.shares_slot(input, result) {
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
