//! The main loop: gives each live range a register, evicts lighter ranges for it, or splits it.
//!
//! Global ranges go first, since block-local ones fit in the holes that they leave. A range that fails is deferred
//! until all others have been tried, so that it is split around the final interference.
//! The loop ends because a range evicts only lighter ones, and each split makes smaller ranges.

mod region;
mod split;
mod subregisters;

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use extant_mir::{PhysReg, RegClass, Units};
use smallvec::SmallVec;

use self::region::Regions;
use self::subregisters::Components;
use crate::Options;
use crate::liveness::Liveness;
use crate::occupancy::{Occupancy, RangeId};
use crate::order::{Order, Point};
use crate::ranges::{LiveRange, LiveRanges};
use crate::registers::{Members, Registers, ones};
use crate::uses::{Hint, Kind, Use, Uses};
use crate::values::{Value, Values};
use crate::webs::Webs;

/// How much work on long ranges is allowed for each point of the function, and for any function.
const BUDGET: (usize, usize) = (400, 1 << 22);

/// The work allowed for each point when liveness is overestimated, which makes most ranges look long.
const INEXACT_BUDGET: usize = 40;

/// Once the budget is spent, a range of more points than this is split unless a register is free at once.
const SHORT: u32 = 64;

/// No range evicts more than this many others.
const MOST_VICTIMS: usize = 12;

/// Nor one with this many times its own spill cost: a long range is light, but seldom finds another register.
const MOST_COST_EVICTED: f32 = 4.0;

/// How many times in a row a range may be split by region.
const MOST_GENERATIONS: u8 = 4;

type Victims = SmallVec<[RangeId; MOST_VICTIMS]>;

/// What is known about a web's registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct WebState {
    /// The register that one of its ranges got last.
    pub register: Option<PhysReg>,
    /// Whether the web has been split. If not, all of it is in that register.
    pub is_split: bool,
}

/// The result of the main loop, and its buffers.
#[derive(Debug, Default)]
pub struct Assignment {
    pub ranges: LiveRanges,
    /// By leader.
    pub webs: SecondaryMap<Value, WebState>,
    /// The callee-saved units that nothing uses yet.
    pub unsaved: Units,
    /// The spill cost paid to avoid them since the last one was taken.
    avoidance_cost: f32,
    /// The priority queue.
    queue: BinaryHeap<(u32, RangeId)>,
    /// Block-local webs with no fixed hint, in reverse order. They are assigned once the queue is empty.
    local: Vec<RangeId>,
    /// Ranges that have failed once, by spill cost.
    deferred: BinaryHeap<(u32, RangeId)>,
    regions: Regions,
    pub components: Components,
}

/// One run of the main loop.
pub struct Assigner<'a> {
    pub order: &'a Order,
    pub registers: &'a Registers,
    pub values: &'a Values,
    pub webs: &'a Webs,
    pub options: &'a Options,
    pub occupancy: &'a mut Occupancy,
    pub state: &'a mut Assignment,
    pub budget: usize,
}

impl Assigner<'_> {
    /// Assigns every web, or gives the point of an instruction that needs more registers than there are.
    pub fn run(&mut self, uses: &Uses, liveness: &Liveness) -> Result<(), Point> {
        let per_point = if liveness.is_exact { BUDGET.0 } else { INEXACT_BUDGET };
        self.budget = per_point * self.order.end() as usize + BUDGET.1;
        self.add_webs(uses, liveness);
        if !uses.links.is_empty() {
            self.place_components(&uses.links);
        }
        self.enqueue_webs();
        loop {
            let state = &mut *self.state;
            let next = state.queue.pop().map(|entry| entry.1).or_else(|| state.local.pop());
            let Some(range) = next.or_else(|| state.deferred.pop().map(|entry| entry.1)) else { return Ok(()) };
            self.place(range)?;
        }
    }

    fn add_webs(&mut self, uses: &Uses, liveness: &Liveness) {
        let (values, webs) = (self.values, self.webs);
        self.state.ranges.reset(values.count(), uses.count());
        self.state.queue.clear();
        self.state.local.clear();
        self.state.deferred.clear();
        self.state.regions.reset();
        self.state.avoidance_cost = 0.0;
        self.state.unsaved = self.registers.callee_saved;
        self.state.webs.clear();
        self.state.webs.resize(values.count());
        for web in values.all().filter(|&value| webs.leader(value) == value) {
            let segments = webs.segments(liveness, web);
            if segments.is_empty() {
                continue;
            }
            let is_coalesced = |used: &Use| matches!((used.kind, used.hint), (Kind::MoveIn | Kind::MoveOut, Hint::Like(other)) if webs.leader(other) == web);
            let all_uses = webs.members(web).flat_map(|value| uses.of(value)).copied();
            self.state.ranges.add_web(self.order, web, segments, all_uses.filter(|used| !is_coalesced(used)));
        }
    }

    fn enqueue_webs(&mut self) {
        for range in self.state.ranges.all() {
            if self.state.ranges[range].register.is_some() {
                continue;
            }
            if self.is_local(range) && !self.state.ranges[range].has_fixed_hint && !self.is_group(range) {
                self.state.local.push(range);
            } else {
                self.enqueue(range);
            }
        }
        self.state.local.reverse();
    }

    pub fn is_local(&self, range: RangeId) -> bool {
        let extent = self.state.ranges.extent(range);
        extent.end <= self.order.block_at(extent.start).end
    }

    /// Whether `range` is a register tuple, which must be assigned before its parts.
    fn is_group(&self, range: RangeId) -> bool {
        let ranges = &self.state.ranges;
        ranges[range].has_hint
            && ranges.uses(range).iter().any(|used| used.kind == Kind::Hold && matches!(used.hint, Hint::Around(..)))
    }

    /// Queues `range`: groups first, then those with a fixed hint, then those of several blocks; each by weight.
    pub fn enqueue(&mut self, range: RangeId) {
        let data = &self.state.ranges[range];
        let rank = u32::from(self.is_group(range)) << 2
            | u32::from(data.has_fixed_hint) << 1
            | u32::from(!self.is_local(range));
        self.state.queue.push((rank << 29 | data.weight.to_bits() >> 2, range));
    }

    /// The family of `range`, and the registers of it that are allowed.
    pub fn choices(&self, range: RangeId) -> (RegClass, Members) {
        let range = &self.state.ranges[range];
        let web = &self.values[range.web];
        (web.family, if range.is_constrained { web.allowed } else { self.registers.usable(web.family) })
    }

    fn place(&mut self, range: RangeId) -> Result<(), Point> {
        let data = &self.state.ranges[range];
        let (is_deferred, is_minimal) = (data.is_deferred, data.is_minimal());
        let is_affordable = self.budget > 0 || data.length <= SHORT;
        if is_affordable || !is_deferred {
            let (family, allowed) = self.choices(range);
            let busy = self.occupancy.busy.over_segments(self.state.ranges.segments(range));
            let saved = busy | self.state.unsaved;
            if let Some(member) = self.best_free(range, family, allowed, saved) {
                self.assign(range, self.registers.register(family, member));
                return Ok(());
            }
            if let Some(member) = self.best_free(range, family, allowed, busy) {
                if is_minimal || !self.avoid_saving(range) {
                    self.assign(range, self.registers.register(family, member));
                }
                return Ok(());
            }
        }
        if is_affordable && !is_deferred && self.evict_for(range) {
            return Ok(());
        }
        if is_minimal {
            return Err(self.state.ranges.extent(range).start);
        }
        if is_deferred {
            self.split(range);
        } else {
            self.state.ranges[range].is_deferred = true;
            self.state.deferred.push((self.state.ranges[range].spill_cost.to_bits(), range));
        }
        Ok(())
    }

    pub fn assign(&mut self, range: RangeId, register: PhysReg) {
        let units = self.registers.units(register);
        self.occupancy.take(range, units, self.state.ranges.segments(range));
        self.state.unsaved &= !units;
        let data = &mut self.state.ranges[range];
        data.register = Some(register);
        self.state.webs[data.web].register = Some(register);
    }

    /// The allowed member outside `busy` that saves the most moves.
    #[inline]
    fn best_free(&self, range: RangeId, family: RegClass, allowed: Members, busy: Units) -> Option<usize> {
        let first = self.registers.first_free(family, allowed, busy)?;
        let data = &self.state.ranges[range];
        if !data.has_hint && self.register_of(data.web).is_none() {
            return Some(first);
        }
        let units = self.registers.member_units(family);
        let hints = self
            .hints(range)
            .into_iter()
            .filter(|&(member, _)| allowed >> member & 1 != 0 && units[member] & busy == 0);
        Some(hints.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(first, |(member, _)| member))
    }

    fn register_of(&self, value: Value) -> Option<PhysReg> {
        self.state.webs[self.webs.leader(value)].register
    }

    /// The registers that would save moves for `range`, each with the total frequency of those moves.
    pub fn hints(&self, range: RangeId) -> SmallVec<[(usize, f32); 4]> {
        let web = self.state.ranges[range].web;
        let members = &self.registers.machine.class(self.values[web].family).registers;
        let place_of = |register: PhysReg| members.iter().position(|&member| member == register);
        let mut hints: SmallVec<[(usize, f32); 4]> = SmallVec::new();
        hints.extend(self.register_of(web).and_then(place_of).map(|member| (member, 0.0)));
        for used in self.state.ranges.uses(range) {
            let member = match used.hint {
                Hint::None => None,
                Hint::Register(register) => place_of(register),
                Hint::Like(other) => self.register_of(other).and_then(|register| {
                    let units = self.registers.units(register);
                    place_of(register)
                        .or_else(|| members.iter().position(|&member| self.registers.units(member) & units != 0))
                }),
                Hint::PartOf(whole, part) => self
                    .register_of(whole)
                    .and_then(|whole| self.registers.part(whole, part as usize))
                    .and_then(place_of),
                Hint::Around(inner, part) => self.register_of(inner).and_then(|inner| {
                    members.iter().position(|&member| self.registers.part(member, part as usize) == Some(inner))
                }),
            };
            let Some(member) = member else { continue };
            match hints.iter_mut().find(|hint| hint.0 == member) {
                Some(hint) => hint.1 += used.frequency,
                None => hints.push((member, used.frequency)),
            }
        }
        hints
    }

    /// Splits `range` if that costs less than saving and restoring one more callee-saved register.
    fn avoid_saving(&mut self, range: RangeId) -> bool {
        let price = self.options.save_cost * self.order.blocks[0].frequency;
        let data = &self.state.ranges[range];
        if data.spill_cost < price {
            // One register would serve many such ranges, so it is saved after all once they add up.
            self.state.avoidance_cost += data.spill_cost;
            if self.state.avoidance_cost > 2.0 * price {
                self.state.avoidance_cost = 0.0;
                return false;
            }
            self.split_plainly(range);
            return true;
        }
        // A large function needs every register in the end.
        const LARGE: usize = 64;
        self.order.blocks.len() <= LARGE && self.may_split_by_region(range) && self.split_by_region(range, Some(price))
    }

    fn may_split_by_region(&self, range: RangeId) -> bool {
        /// The spill cost for each point below which a range is used too rarely to repay the search.
        const LEAST_DENSITY: f32 = 0.008;
        let LiveRange { spill_cost, length, generation, .. } = self.state.ranges[range];
        self.options.optimize
            && self.budget > 0
            && generation < MOST_GENERATIONS
            && !self.is_local(range)
            && spill_cost >= LEAST_DENSITY * length as f32
    }

    fn split_by_region(&mut self, range: RangeId, price: Option<f32>) -> bool {
        let mut regions = std::mem::take(&mut self.state.regions);
        let is_split = regions.split(self, range, price);
        self.state.regions = regions;
        is_split
    }

    fn split(&mut self, range: RangeId) {
        if !(self.may_split_by_region(range) && self.split_by_region(range, None)) {
            self.split_plainly(range);
        }
    }

    fn split_plainly(&mut self, range: RangeId) {
        let intervals =
            if self.is_local(range) { split::within_block(self, range) } else { split::by_block(self, range) };
        self.mark_split(range);
        for interval in intervals {
            if let Some(part) = self.state.ranges.add_part(self.order, range, &[interval], MOST_GENERATIONS) {
                self.enqueue(part);
            }
        }
    }

    pub fn mark_split(&mut self, range: RangeId) {
        self.state.webs[self.state.ranges[range].web].is_split = true;
    }

    /// The weight of `range` in evictions. Of two minimal ranges, the more constrained one wins.
    fn eviction_weight(&self, range: RangeId) -> f32 {
        let data = &self.state.ranges[range];
        if !data.is_minimal() {
            return data.weight;
        }
        let (family, allowed) = self.choices(range);
        let width = self.registers.member_units(family)[0].count_ones();
        data.weight * ((width * 128 + Members::BITS - allowed.count_ones()) * 2 + data.length) as f32
    }

    /// Evicts from the register whose heaviest interfering range is lightest, if that is lighter than `range`.
    fn evict_for(&mut self, range: RangeId) -> bool {
        let (family, allowed) = self.choices(range);
        let reserved = self.occupancy.reserved.over_segments(self.state.ranges.segments(range));
        let units = self.registers.member_units(family);
        let mut limit = self.eviction_weight(range);
        let mut best = None;
        for member in ones(allowed).filter(|&member| units[member] & reserved == 0) {
            if let Some((victims, heaviest)) = self.victims(range, units[member], limit) {
                (best, limit) = (Some((member, victims)), heaviest);
            }
        }
        let Some((member, victims)) = best else { return false };
        for victim in victims {
            // Where a block has thousands of values live at once, each evicts the one before, and nothing is gained.
            let points_per_unit = if self.is_local(victim) { 1 } else { 4 };
            let data = &mut self.state.ranges[victim];
            let register = data.register.take().expect("a victim has a register");
            self.budget = self.budget.saturating_sub(data.length as usize / points_per_unit);
            data.is_deferred = false;
            self.occupancy.release(self.registers.units(register), self.state.ranges.segments(victim));
            if self.budget > 0 || self.state.ranges[victim].length <= SHORT {
                self.enqueue(victim);
            } else {
                self.split_plainly(victim);
            }
        }
        self.assign(range, self.registers.register(family, member));
        true
    }

    /// The ranges that interfere with `range` in `units`, and their greatest weight, if that is under `limit`.
    fn victims(&self, range: RangeId, units: Units, limit: f32) -> Option<(Victims, f32)> {
        let (mut victims, mut heaviest) = (Victims::new(), 0.0_f32);
        let data = &self.state.ranges[range];
        let most_cost = if data.is_unspillable() { f32::INFINITY } else { MOST_COST_EVICTED * data.spill_cost };
        for unit in ones(units) {
            let mut from = 0;
            for segment in self.state.ranges.segments(range) {
                while let Some(point) = self.occupancy.busy.first_with(1 << unit, from.max(segment.start)..segment.end)
                {
                    let victim = self.occupancy.owner(unit, point);
                    if !victims.contains(&victim) {
                        heaviest = heaviest.max(self.eviction_weight(victim));
                        if heaviest >= limit
                            || self.state.ranges[victim].spill_cost > most_cost
                            || victims.len() == MOST_VICTIMS
                        {
                            return None;
                        }
                        victims.push(victim);
                    }
                    let held = self.state.ranges.segments(victim);
                    from = held[held.partition_point(|held| held.end <= point)].end;
                }
            }
        }
        Some((victims, heaviest))
    }
}
