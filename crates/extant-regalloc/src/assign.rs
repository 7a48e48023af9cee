//! The main loop: gives each piece a register, evicts lighter pieces for it, or splits it.
//!
//! Pieces of several blocks choose first, since local ones fit in the holes that they leave. A piece that fails
//! waits until all others have had their turn, so that it is split around interference that is really there.
//! The loop ends because a piece evicts only lighter ones, and each split makes smaller pieces.

use std::collections::BinaryHeap;

use extant_mir::{PhysReg, RegClass, Units};
use smallvec::SmallVec;

use crate::kin::Kinship;
use crate::liveness::Liveness;
use crate::occupancy::Occupancy;
use crate::order::{Order, Point};
use crate::pieces::{PieceId, Pieces};
use crate::region::Regions;
use crate::registers::{Members, Registers, ones};
use crate::uses::{Hint, Kind, Use, Uses};
use crate::values::{Value, Values};
use crate::webs::Webs;
use crate::{Options, split};

/// How much work on long pieces is allowed for each point of the function, and for any function.
const BUDGET: (usize, usize) = (400, 1 << 22);

/// How much for each point where liveness is not exact, so that most long pieces only seem long.
const INEXACT_BUDGET: usize = 40;

/// Once the budget is spent, a piece of more points than this is split unless a register is free at once.
const SHORT: u32 = 64;

/// No piece evicts more than this many others.
const MOST_VICTIMS: usize = 12;

/// Nor does it evict one with this many times its own traffic: a long piece is light, but seldom finds another register.
const MOST_TRAFFIC_LOST: f32 = 4.0;
/// How many times a web and what comes of it may be split by region.
const MOST_GENERATIONS: u8 = 4;

type Victims = SmallVec<[PieceId; MOST_VICTIMS]>;

/// What is known about a web's registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct WebState {
    /// The register that one of its pieces got last.
    pub register: Option<PhysReg>,
    /// Whether that is not simply where all of it is.
    pub is_split: bool,
}

/// The result of the main loop, and its memory.
#[derive(Debug, Default)]
pub struct Assignment {
    pub pieces: Pieces,
    /// Indexed by leader.
    pub webs: Vec<WebState>,
    /// The callee-saved units that nothing uses yet.
    pub unsaved: Units,
    /// What has been spent on avoiding them since the last one was taken.
    forgone: f32,
    /// Pieces by priority.
    urgent: BinaryHeap<(u32, PieceId)>,
    /// Whole webs within one block and with no fixed hint, last first. They follow the urgent ones.
    local: Vec<PieceId>,
    /// Pieces that have failed once, by their traffic.
    deferred: BinaryHeap<(u32, PieceId)>,
    regions: Regions,
    pub kinship: Kinship,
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
            self.place_kin(&uses.links);
        }
        self.enqueue_webs();
        loop {
            let state = &mut *self.state;
            let next = state.urgent.pop().map(|entry| entry.1).or_else(|| state.local.pop());
            let Some(piece) = next.or_else(|| state.deferred.pop().map(|entry| entry.1)) else { return Ok(()) };
            self.place(piece)?;
        }
    }

    fn add_webs(&mut self, uses: &Uses, liveness: &Liveness) {
        let (values, webs) = (self.values, self.webs);
        self.state.pieces.reset(values.count(), uses.count());
        self.state.urgent.clear();
        self.state.local.clear();
        self.state.deferred.clear();
        self.state.regions.reset();
        self.state.forgone = 0.0;
        self.state.unsaved = self.registers.machine.callee_saved;
        self.state.webs.clear();
        self.state.webs.resize(values.count(), WebState::default());
        for web in values.all().filter(|&value| webs.leader(value) == value) {
            let segments = webs.segments(liveness, web);
            if segments.is_empty() {
                continue;
            }
            let is_coalesced = |used: &Use| matches!((used.kind, used.hint), (Kind::MoveIn | Kind::MoveOut, Hint::Like(other)) if webs.leader(other) == web);
            let all_uses = webs.members(web).flat_map(|value| uses.of(value)).copied();
            self.state.pieces.add_web(self.order, web, segments, all_uses.filter(|used| !is_coalesced(used)));
        }
    }

    fn enqueue_webs(&mut self) {
        for piece in self.state.pieces.all() {
            if self.state.pieces[piece].register.is_some() {
                continue;
            }
            if self.is_local(piece) && !self.state.pieces[piece].has_fixed_hint && !self.is_group(piece) {
                self.state.local.push(piece);
            } else {
                self.enqueue(piece);
            }
        }
        self.state.local.reverse();
    }

    pub fn is_local(&self, piece: PieceId) -> bool {
        let extent = self.state.pieces.extent(piece);
        extent.end <= self.order.block_at(extent.start).end
    }

    /// Whether `piece` is put together from parts, which should choose after it.
    fn is_group(&self, piece: PieceId) -> bool {
        let pieces = &self.state.pieces;
        pieces[piece].has_hint
            && pieces.uses(piece).iter().any(|used| used.kind == Kind::Hold && matches!(used.hint, Hint::Around(..)))
    }

    /// Queues `piece`: groups first, then those with a fixed hint, then those of several blocks; each by weight.
    pub fn enqueue(&mut self, piece: PieceId) {
        let data = &self.state.pieces[piece];
        let rank = u32::from(self.is_group(piece)) << 2
            | u32::from(data.has_fixed_hint) << 1
            | u32::from(!self.is_local(piece));
        self.state.urgent.push((rank << 29 | data.weight.to_bits() >> 2, piece));
    }

    /// The family of `piece`, and the members that it may have.
    pub fn choices(&self, piece: PieceId) -> (RegClass, Members) {
        let piece = &self.state.pieces[piece];
        let web = &self.values[piece.web];
        (web.family, if piece.is_narrow { web.allowed } else { self.registers.usable(web.family) })
    }

    fn place(&mut self, piece: PieceId) -> Result<(), Point> {
        let data = &self.state.pieces[piece];
        let (is_deferred, is_atomic) = (data.is_deferred, data.is_atomic());
        let is_affordable = self.budget > 0 || data.length <= SHORT;
        if is_affordable || !is_deferred {
            let (family, allowed) = self.choices(piece);
            let busy = self.occupancy.busy.over_segments(self.state.pieces.segments(piece));
            let saved = busy | self.state.unsaved;
            if let Some(member) = self.best_free(piece, family, allowed, saved) {
                self.assign(piece, self.registers.register(family, member));
                return Ok(());
            }
            if let Some(member) = self.best_free(piece, family, allowed, busy) {
                if is_atomic || !self.avoid_saving(piece) {
                    self.assign(piece, self.registers.register(family, member));
                }
                return Ok(());
            }
        }
        if is_affordable && !is_deferred && self.evict_for(piece) {
            return Ok(());
        }
        if is_atomic {
            return Err(self.state.pieces.extent(piece).start);
        }
        if is_deferred {
            self.split(piece);
        } else {
            self.state.pieces[piece].is_deferred = true;
            self.state.deferred.push((self.state.pieces[piece].traffic.to_bits(), piece));
        }
        Ok(())
    }

    pub fn assign(&mut self, piece: PieceId, register: PhysReg) {
        let units = self.registers.units(register);
        self.occupancy.take(piece, units, self.state.pieces.segments(piece));
        self.state.unsaved &= !units;
        let data = &mut self.state.pieces[piece];
        data.register = Some(register);
        self.state.webs[data.web.0 as usize].register = Some(register);
    }

    /// The allowed member outside `busy` that saves the most moves.
    #[inline]
    fn best_free(&self, piece: PieceId, family: RegClass, allowed: Members, busy: Units) -> Option<usize> {
        let first = self.registers.first_free(family, allowed, busy)?;
        let data = &self.state.pieces[piece];
        if !data.has_hint && self.register_of(data.web).is_none() {
            return Some(first);
        }
        let units = self.registers.member_units(family);
        let hints = self
            .hints(piece)
            .into_iter()
            .filter(|&(member, _)| allowed >> member & 1 != 0 && units[member] & busy == 0);
        Some(hints.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(first, |(member, _)| member))
    }

    fn register_of(&self, value: Value) -> Option<PhysReg> {
        self.state.webs[self.webs.leader(value).0 as usize].register
    }

    /// The members that would save moves for `piece`, each with the frequency of those.
    pub fn hints(&self, piece: PieceId) -> SmallVec<[(usize, f32); 4]> {
        let web = self.state.pieces[piece].web;
        let members = &self.registers.machine.class(self.values[web].family).registers;
        let place_of = |register: PhysReg| members.iter().position(|&member| member == register);
        let mut hints: SmallVec<[(usize, f32); 4]> = SmallVec::new();
        hints.extend(self.register_of(web).and_then(place_of).map(|member| (member, 0.0)));
        for used in self.state.pieces.uses(piece) {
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

    /// Splits `piece` if that costs less than saving and restoring one more callee-saved register.
    fn avoid_saving(&mut self, piece: PieceId) -> bool {
        let price = self.options.save_cost * self.order.blocks[0].frequency;
        let data = &self.state.pieces[piece];
        if data.traffic < price {
            // One register would serve many such pieces, so it is saved after all once they add up.
            self.state.forgone += data.traffic;
            if self.state.forgone > 2.0 * price {
                self.state.forgone = 0.0;
                return false;
            }
            self.split_plainly(piece);
            return true;
        }
        // A large function needs every register in the end.
        const LARGE: usize = 64;
        self.order.blocks.len() <= LARGE && self.may_split_by_region(piece) && self.split_by_region(piece, Some(price))
    }

    fn may_split_by_region(&self, piece: PieceId) -> bool {
        self.options.optimize
            && self.budget > 0
            && self.state.pieces[piece].generation < MOST_GENERATIONS
            && !self.is_local(piece)
    }

    fn split_by_region(&mut self, piece: PieceId, price: Option<f32>) -> bool {
        let mut regions = std::mem::take(&mut self.state.regions);
        let is_split = regions.split(self, piece, price);
        self.state.regions = regions;
        is_split
    }

    fn split(&mut self, piece: PieceId) {
        if !(self.may_split_by_region(piece) && self.split_by_region(piece, None)) {
            self.split_plainly(piece);
        }
    }

    fn split_plainly(&mut self, piece: PieceId) {
        let ranges = if self.is_local(piece) { split::within_block(self, piece) } else { split::by_block(self, piece) };
        self.mark_split(piece);
        for range in ranges {
            if let Some(part) = self.state.pieces.carve(self.order, piece, &[range], MOST_GENERATIONS) {
                self.enqueue(part);
            }
        }
    }

    pub fn mark_split(&mut self, piece: PieceId) {
        self.state.webs[self.state.pieces[piece].web.0 as usize].is_split = true;
    }

    /// The weight of `piece` in evictions. Of two that cannot be cut, the one that is harder to place wins.
    fn strength(&self, piece: PieceId) -> f32 {
        let data = &self.state.pieces[piece];
        if !data.is_atomic() {
            return data.weight;
        }
        let (family, allowed) = self.choices(piece);
        let width = self.registers.member_units(family)[0].count_ones();
        data.weight * ((width * 128 + Members::BITS - allowed.count_ones()) * 2 + data.length) as f32
    }

    /// Gives `piece` the register whose heaviest holder is lightest, if that is lighter than `piece`.
    fn evict_for(&mut self, piece: PieceId) -> bool {
        let (family, allowed) = self.choices(piece);
        let reserved = self.occupancy.reserved.over_segments(self.state.pieces.segments(piece));
        let units = self.registers.member_units(family);
        let mut limit = self.strength(piece);
        let mut best = None;
        for member in ones(allowed).filter(|&member| units[member] & reserved == 0) {
            if let Some((victims, heaviest)) = self.victims(piece, units[member], limit) {
                (best, limit) = (Some((member, victims)), heaviest);
            }
        }
        let Some((member, victims)) = best else { return false };
        for victim in victims {
            // Where a block has thousands of values live at once, each evicts the one before, and nothing is gained.
            let points_per_unit = if self.is_local(victim) { 1 } else { 4 };
            let data = &mut self.state.pieces[victim];
            let register = data.register.take().expect("a victim has a register");
            self.budget = self.budget.saturating_sub(data.length as usize / points_per_unit);
            data.is_deferred = false;
            self.occupancy.release(self.registers.units(register), self.state.pieces.segments(victim));
            if self.budget > 0 || self.state.pieces[victim].length <= SHORT {
                self.enqueue(victim);
            } else {
                self.split_plainly(victim);
            }
        }
        self.assign(piece, self.registers.register(family, member));
        true
    }

    /// The pieces that hold `units` where `piece` is live and their greatest strength, if it is under `limit`.
    fn victims(&self, piece: PieceId, units: Units, limit: f32) -> Option<(Victims, f32)> {
        let (mut victims, mut heaviest) = (Victims::new(), 0.0_f32);
        let data = &self.state.pieces[piece];
        let most_traffic = if data.is_tight() { f32::INFINITY } else { MOST_TRAFFIC_LOST * data.traffic };
        for unit in ones(units) {
            let mut from = 0;
            for segment in self.state.pieces.segments(piece) {
                while let Some(point) = self.occupancy.busy.first_with(1 << unit, from.max(segment.start)..segment.end)
                {
                    let victim = self.occupancy.owner(unit, point);
                    if !victims.contains(&victim) {
                        heaviest = heaviest.max(self.strength(victim));
                        if heaviest >= limit
                            || self.state.pieces[victim].traffic > most_traffic
                            || victims.len() == MOST_VICTIMS
                        {
                            return None;
                        }
                        victims.push(victim);
                    }
                    let held = self.state.pieces.segments(victim);
                    from = held[held.partition_point(|held| held.end <= point)].end;
                }
            }
        }
        Some((victims, heaviest))
    }
}
