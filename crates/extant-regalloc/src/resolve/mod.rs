//! Resolution: finds the moves between the parts of each split value, and the moves that replace phis.

pub mod spills;

use extant_graph::Cfg;
use extant_mir::{Function, RegClass};

use self::spills::Spills;
use crate::liveness::Liveness;
use crate::order::{Order, Point, Rank};
use crate::parallel::Move;
use crate::storage::{Storage, StorageMap};
use crate::uses::Uses;
use crate::values::{Def, Value, Values};
use crate::webs::Webs;

/// Where a move runs.
#[derive(Clone, Copy, Debug)]
pub enum Site {
    Gap(Point),
    Edge(Rank, Rank),
}

/// All moves except those that put operands in place.
#[derive(Debug, Default)]
pub struct Moves {
    /// Sorted by gap.
    pub in_gaps: Vec<(Point, Move)>,
    /// Sorted by the edge's source and target.
    pub on_edges: Vec<((Rank, Rank), Move)>,
}

/// One search for moves.
pub struct Resolver<'a> {
    pub function: &'a Function,
    pub order: &'a Order,
    pub values: &'a Values,
    pub uses: &'a Uses,
    pub liveness: &'a Liveness,
    pub webs: &'a Webs,
    pub storage: &'a StorageMap,
    pub found: &'a mut Moves,
}

impl Resolver<'_> {
    pub fn run(&mut self, cfg: &Cfg, spills: &mut Spills) {
        self.found.in_gaps.clear();
        self.found.on_edges.clear();
        for &value in &self.storage.split_values {
            self.resolve_splits(value);
        }
        spills.reset(self.order.blocks.len());
        for &(web, slot) in &self.storage.spilled_webs {
            for &(value, site) in spills.plan(self, cfg, web) {
                let from = self.storage.source(self.values, value, self.gap_of(site));
                self.add(site, from, Storage::Memory(slot), self.values[web].family);
            }
        }
        for rank in self.order.ranks() {
            self.resolve_phis(cfg, rank);
        }
        self.found.in_gaps.sort_by_key(|entry| entry.0);
        self.found.on_edges.sort_by_key(|entry| entry.0);
    }

    /// The gap just before which a move at `site` reads its source.
    fn gap_of(&self, site: Site) -> Point {
        match site {
            Site::Gap(gap) => gap,
            Site::Edge(from, _) => self.order.block(from).end,
        }
    }

    fn add(&mut self, site: Site, from: Storage, to: Storage, family: RegClass) {
        if from != to && from != Storage::Undefined {
            match site {
                Site::Gap(gap) => self.found.in_gaps.push((gap, Move { from, to, family })),
                Site::Edge(source, target) => self.found.on_edges.push(((source, target), Move { from, to, family })),
            }
        }
    }

    fn add_move(&mut self, value: Value, site: Site, to: Storage) {
        self.add(site, self.storage.at(value, self.gap_of(site) - 1), to, self.values[value].family);
    }

    /// Moves `value` into the register of each of its segments, on every path that enters the segment.
    fn resolve_splits(&mut self, value: Value) {
        let (order, defined) = (self.order, self.values[value].defined);
        for segment in self.storage.segments(value) {
            let to = Storage::Register(segment.register);
            let first = order.rank_at(segment.start);
            let is_at_label = segment.start == order.block(first).start;
            if segment.start != defined && !is_at_label {
                self.add_move(value, Site::Gap(segment.start), to);
            }
            for rank in first + Rank::from(segment.start == defined || !is_at_label)..=order.rank_at(segment.end - 1) {
                for &from in order.predecessors(rank) {
                    if !(segment.start + 1..=segment.end).contains(&order.block(from).end) {
                        self.add_move(value, Site::Edge(from, rank), to);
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

    fn resolve_phis(&mut self, cfg: &Cfg, rank: Rank) {
        let (function, block) = (self.function, self.order.block(rank));
        for phi in function.phis(block.block) {
            let result = self.values.of(function.result(phi));
            if self.liveness.of(result).is_empty() {
                continue;
            }
            debug_assert_eq!(self.values[result].def, Def::Phi);
            let to = self.storage.at(result, block.start);
            for (reg, from) in function.phi_inputs(phi) {
                let (input, site) = (self.values.of(reg), Site::Edge(cfg.position(from), rank));
                if matches!(to, Storage::Register(_)) || !self.shares_slot(input, result) {
                    let source = self.storage.source(self.values, input, self.gap_of(site));
                    self.add(site, source, to, self.values[result].family);
                }
            }
        }
    }
}
