//! Decides where the values of a split web are written to its slot.
//!
//! A value is *dirty* from its definition until it is spilled; a phi is dirty only if an input arrives dirty.
//! Two plans are weighed for each web. The eager one spills each definition at once, so that no phi is ever
//! dirty. The lazy one lets each value stay dirty until it leaves the registers, unless that happens as
//! often as it is defined.

use cranelift_entity::EntitySet;
use extant_graph::Cfg;

use super::{Resolver, Site};
use crate::liveness::covers;
use crate::order::Point;
use crate::storage::Storage;
use crate::uses::{Hint, Kind};
use crate::values::{Def, Value};

/// Allows for rounding when the spills on all arms of a branch are compared with one before it.
const ALMOST: f32 = 0.95;

/// Some spills, each of a value at a site, and their total frequency.
#[derive(Debug, Default)]
struct Plan {
    spills: Vec<(Value, Site)>,
    cost: f32,
}

impl Plan {
    fn clear(&mut self) {
        self.spills.clear();
        self.cost = 0.0;
    }

    fn add(&mut self, value: Value, site: Site, frequency: f32) {
        self.spills.push((value, site));
        self.cost += frequency;
    }
}

#[derive(Debug, Default)]
pub struct Spills {
    eager: Plan,
    lazy: Plan,
    dirty: EntitySet<Value>,
    /// Dirty values that the lazy plan has yet to deal with.
    waiting: Vec<Value>,
    /// For each block, the last value that was found to enter it dirty, and to leave it dirty.
    crossings: Vec<[Option<Value>; 2]>,
    stack: Vec<Point>,
}

impl Spills {
    pub fn reset(&mut self, blocks: usize) {
        self.dirty.clear();
        self.crossings.clear();
        self.crossings.resize(blocks, [None; 2]);
    }

    /// The spills of `web`, without those of other webs' values straight into a phi that is in memory.
    pub fn plan(&mut self, c: &Resolver, cfg: &Cfg, web: Value) -> &[(Value, Site)] {
        self.eager.clear();
        self.lazy.clear();
        for value in c.webs.members(web).filter(|&value| !c.liveness.of(value).is_empty()) {
            self.note_definition(c, cfg, value);
        }
        while let Some(value) = self.waiting.pop() {
            let (count, cost) = (self.lazy.spills.len(), self.lazy.cost);
            let (gap, frequency) = after_definition(c, value);
            if self.find_exits(c, value, cost + ALMOST * frequency) {
                self.pass_to_phis(c, value);
            }
            if self.lazy.cost > cost + ALMOST * frequency {
                self.lazy.spills.truncate(count);
                self.lazy.cost = cost;
                self.lazy.add(value, Site::Gap(gap), frequency);
            }
        }
        if self.eager.cost < self.lazy.cost { &self.eager.spills } else { &self.lazy.spills }
    }

    fn mark_dirty(&mut self, value: Value) {
        if self.dirty.insert(value) {
            self.waiting.push(value);
        }
    }

    fn note_definition(&mut self, c: &Resolver, cfg: &Cfg, value: Value) {
        let data = &c.values[value];
        if data.def != Def::Phi {
            let (gap, frequency) = after_definition(c, value);
            if frequency.is_infinite() || covers(c.liveness.of(value), gap) {
                self.eager.add(value, Site::Gap(gap), frequency);
                self.mark_dirty(value);
            }
        } else if matches!(c.storage.at(value, data.defined), Storage::Register(_)) {
            let to = c.order.rank_at(data.defined);
            for (reg, from) in c.function.phi_inputs(data.producer) {
                let (input, from) = (c.values.of(reg), cfg.position(from));
                if !c.shares_slot(input, value) && c.values[input].def != Def::Undefined {
                    let jump = if c.order.is_critical(from, to) { 2.0 } else { 1.0 };
                    self.eager.add(input, Site::Edge(from, to), jump * c.order.edge_frequency(c.function, from, to));
                    self.mark_dirty(value);
                }
            }
        }
    }

    /// Adds a lazy spill wherever `value` first leaves the registers. Gives up when the plan costs over `limit`.
    fn find_exits(&mut self, c: &Resolver, value: Value, limit: f32) -> bool {
        let (order, live, segments) = (c.order, c.liveness.of(value), c.storage.segments(value));
        let defined = c.values[value].defined;
        self.stack.clear();
        self.stack.push(defined);
        while let Some(mut point) = self.stack.pop() {
            let rank = order.rank_at(point);
            let block = order.block(rank);
            for segment in &segments[segments.partition_point(|segment| segment.end <= point)..] {
                if segment.start > point || point >= block.end {
                    break;
                }
                point = segment.end;
            }
            if point < block.end {
                if covers(live, point) {
                    self.lazy.add(value, Site::Gap(point & !1), block.frequency);
                }
            } else {
                self.crossings[rank as usize][1] = Some(value);
                for &to in order.successors(rank) {
                    let label = order.block(to).start;
                    if label == defined || !covers(live, label) {
                        continue;
                    }
                    if !matches!(c.storage.at(value, label), Storage::Register(_)) {
                        self.lazy.add(value, Site::Edge(rank, to), order.edge_frequency(c.function, rank, to));
                    } else if self.crossings[to as usize][0].replace(value) != Some(value) {
                        self.stack.push(label);
                    }
                }
            }
            if self.lazy.cost > limit {
                return false;
            }
        }
        true
    }

    /// Spills `value` for each phi of its web that it reaches dirty, or makes that phi dirty.
    fn pass_to_phis(&mut self, c: &Resolver, value: Value) {
        for used in c.uses.of(value) {
            let (Kind::MoveOut, Hint::Like(phi)) = (used.kind, used.hint) else { continue };
            let (from, label) = (c.order.rank_at(used.point), c.values[phi].defined);
            let arrives_dirty = self.crossings[from as usize][1] == Some(value);
            if !arrives_dirty || c.values[phi].def != Def::Phi || !c.shares_slot(value, phi) {
                continue;
            }
            match c.storage.at(phi, label) {
                Storage::Register(_) => self.mark_dirty(phi),
                _ => self.lazy.add(value, Site::Edge(from, c.order.rank_at(label)), used.frequency),
            }
        }
    }
}

/// The gap after the definition of `value`, and its frequency: infinite after a terminator, where no code can go.
fn after_definition(c: &Resolver, value: Value) -> (Point, f32) {
    let defined = c.values[value].defined;
    let (block, gap) = (c.order.block_at(defined), (defined | 1) + 1);
    (gap, if gap == block.end { f32::INFINITY } else { block.frequency })
}
