//! Live debug values: which register or spill slot holds each tracked word, at each point of the allocated code.
//!
//! The allocator knows where a value is while it is live. From there, and from each definition, one walk over the code
//! follows copies, spills and reloads until something overwrites them, so a variable can outlast its last use. A block
//! starts with what all its predecessors leave, or with nothing if one of them comes later: so nothing is ever left
//! over from an earlier round of a loop.

use extant_graph::Cfg;
use extant_mir::{Block, EntityRef, Flags, Function, Inst, Operand, Properties, Units, op};
use extant_regalloc::{Allocator, Location};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Budget;
use super::steps::Steps;
use super::values::{Holder, Values};

/// How many copies of words are remembered at once. The oldest is forgotten first.
const MOST_HELD: usize = 256;
/// How many of the allocator's moves a fact is carried back over.
const MOST_MOVES: usize = 32;

/// A word in one location, from one point until just before another.
#[derive(Clone, Copy, Debug)]
struct LocationRange {
    word: u32,
    location: Location,
    start: u32,
    end: u32,
}

/// What is known of the words around one instruction.
#[derive(Default)]
struct Facts {
    before: SmallVec<[(u32, Location); 2]>,
    after: SmallVec<[(u32, Location); 2]>,
}

#[derive(Default)]
pub(super) struct Locations {
    facts: FxHashMap<Inst, Facts>,
    /// The instructions as they stood before scheduling.
    order: Vec<Inst>,
    /// In the end: sorted by word and point, and disjoint.
    ranges: Vec<LocationRange>,
    /// The ranges that have not ended.
    open: Vec<LocationRange>,
}

/// The units that `inst` writes, or leaves undefined.
fn overwritten(function: &Function, inst: Inst) -> Units {
    let implied = match function[inst].opcode() {
        op::RETURN | op::TAIL_CALL => Units::MAX,
        _ if function[inst].has(Properties::CALL) => !function.machine.callee_saved,
        _ => 0,
    };
    implied | function.written_units(inst)
}

/// What `inst` reads and writes, if all it does is to move a whole register.
fn transfer(function: &Function, inst: Inst) -> Option<(Location, Location)> {
    use Location::{Register, Slot};
    match (function[inst].opcode(), function.operands(inst)) {
        (op::COPY, &[Operand::Phys(to), Operand::Phys(from)]) => {
            let class = |register| function.machine.register(register).class;
            (class(to) == class(from)).then_some((Register(from), Register(to)))
        }
        (op::SPILL, &[Operand::Phys(from), Operand::Slot(to, 0)]) => Some((Register(from), Slot(to))),
        (op::RELOAD, &[Operand::Phys(to), Operand::Slot(from, 0)]) => Some((Slot(from), Register(to))),
        _ => None,
    }
}

/// Whether `inst`, which overwrites `units`, leaves `location` as it is.
fn spares(function: &Function, inst: Inst, units: Units, location: Location) -> bool {
    let is_spared = match location {
        Location::Register(register) => function.machine.register(register).units & units == 0,
        Location::Slot(slot) => {
            let names_slot = |operand: &Operand| matches!(*operand, Operand::Slot(named, _) if named == slot);
            !(function[inst].has(Properties::STORES) && function.inputs(inst).iter().any(names_slot))
        }
    };
    is_spared && !function[inst].flags.contains(Flags::RETURNS_TWICE)
}

/// Where control may go from `block`, now that falling through is implicit.
fn successors(function: &Function, block: Block, next: Option<Block>) -> SmallVec<[Block; 4]> {
    let named = function.insts(block).flat_map(|inst| function.inputs(inst)).filter_map(|operand| match operand {
        Operand::Edge(to, _) | Operand::Block(to) => Some(*to),
        _ => None,
    });
    let falls_through = function.last(block).is_none_or(|last| !function[last].has(Properties::TERMINATOR));
    named.chain(next.filter(|_| falls_through)).collect()
}

impl Locations {
    /// Collects what is known right after allocation.
    pub fn ask_allocator(&mut self, function: &Function, steps: &Steps, values: &Values, allocator: &Allocator) {
        for &(word, inst, result) in values.definitions.iter().filter(|definition| function.is_placed(definition.1)) {
            if let Some(&Operand::Phys(register)) = function.results(inst).get(result) {
                self.facts.entry(inst).or_default().after.push((word, Location::Register(register)));
            }
        }
        let mut budget = Budget::for_size(function.inst_count());
        for (word, data) in values.words.iter().enumerate() {
            let Holder::Register(reg, 0) = data.holder else { continue };
            let runs = allocator.locations(function, reg);
            if budget.spend(runs.len()).is_none() {
                return;
            }
            // The moves of an edge stand before its jump, and the allocator's answer does not allow for them.
            for run in runs.into_iter().filter(|run| function[run.first].opcode() != op::JUMP) {
                let is_harmless_move = |&inst: &Inst| {
                    steps.is_move(inst) && spares(function, inst, overwritten(function, inst), run.location)
                };
                let earlier = |&inst: &Inst| function.previous(inst).filter(is_harmless_move);
                let first = std::iter::successors(Some(run.first), earlier).take(MOST_MOVES).last();
                self.facts.entry(first.unwrap_or(run.first)).or_default().before.push((word as u32, run.location));
            }
        }
    }

    pub fn remember_order(&mut self, function: &Function) {
        self.order = function.layout.iter().flat_map(|&block| function.insts(block)).collect();
    }

    /// What held before an instruction now holds at its old position, if the same instructions come before that.
    pub fn notice_order(&mut self, function: &Function) {
        let (mut unmatched, mut moved) = (FxHashSet::default(), Vec::new());
        for (&old, new) in self.order.iter().zip(function.layout.iter().flat_map(|&block| function.insts(block))) {
            let held = self.facts.get_mut(&old).map(|facts| std::mem::take(&mut facts.before));
            moved.extend(held.filter(|_| unmatched.is_empty()).map(|held| (new, held)));
            for inst in [old, new] {
                if !unmatched.remove(&inst) {
                    unmatched.insert(inst);
                }
            }
        }
        moved.into_iter().for_each(|(inst, held)| self.facts.entry(inst).or_default().before = held);
    }

    /// Walks the code in its final order, whose origins are the numbers of its steps.
    pub fn compute(&mut self, function: &Function, steps: &Steps) {
        let facts = std::mem::take(&mut self.facts);
        if facts.is_empty() {
            return;
        }
        let mut positions = vec![0; function.block_count()];
        function.layout.iter().enumerate().for_each(|(position, block)| positions[block.index()] = position);
        let mut cfg = Cfg::default();
        cfg.compute(function.block_count(), |block| {
            successors(function, block, function.layout.get(positions[block.index()] + 1).copied())
        });
        let mut at_end: Vec<Vec<(u32, Location)>> = vec![Vec::new(); function.block_count()];
        for &block in cfg.order() {
            let span = &steps.blocks[positions[block.index()]];
            let is_entered_oddly = function[block].address_of.is_some()
                || function.first(block).is_some_and(|first| function[first].has(Properties::ENTRY));
            if let Some((first, others)) = cfg.predecessors(block).split_first().filter(|_| !is_entered_oddly) {
                let is_common = |held: &&_| others.iter().all(|other| at_end[other.index()].contains(held));
                for &(word, location) in at_end[first.index()].iter().filter(is_common) {
                    self.hold(word, location, 2 * span.start as u32);
                }
            }
            for (inst, step) in function.insts(block).zip(span.clone()) {
                self.visit(function, steps, inst, 2 * step as u32, facts.get(&inst));
            }
            at_end[block.index()] = self.open.iter().map(|range| (range.word, range.location)).collect();
            self.close(2 * span.end as u32, |_| false);
        }
        self.make_disjoint();
    }

    fn visit(&mut self, function: &Function, steps: &Steps, inst: Inst, point: u32, facts: Option<&Facts>) {
        // A tail-duplicated loop header starts a new iteration without a block boundary, so all locations end here.
        if steps.is_late(inst) && function[inst].opcode() != op::JUMP && function[inst].opcode() != op::UNWINDS_TO {
            self.close(point, |_| false);
        }
        for &(word, location) in facts.iter().flat_map(|facts| &facts.before) {
            self.hold(word, location, point);
        }
        let mut arriving: SmallVec<[(u32, Location); 4]> = facts.iter().flat_map(|facts| facts.after.clone()).collect();
        if let Some((from, to)) = transfer(function, inst) {
            arriving.extend(self.open.iter().filter(|range| range.location == from).map(|range| (range.word, to)));
        }
        let units = overwritten(function, inst);
        self.close(point + 1, |location| spares(function, inst, units, location));
        arriving.into_iter().for_each(|(word, location)| self.hold(word, location, point + 2));
    }

    fn hold(&mut self, word: u32, location: Location, start: u32) {
        if self.open.iter().any(|range| range.word == word && range.location == location) {
            return;
        }
        if self.open.len() == MOST_HELD {
            self.ranges.push(LocationRange { end: start, ..self.open.remove(0) });
        }
        self.open.push(LocationRange { word, location, start, end: start });
    }

    /// Ends, just before `end`, the ranges in all locations but those that `survive`.
    fn close(&mut self, end: u32, survives: impl Fn(Location) -> bool) {
        let ended = self.open.extract_if(.., |range| !survives(range.location));
        self.ranges.extend(ended.map(|range| LocationRange { end, ..range }));
    }

    fn make_disjoint(&mut self) {
        self.ranges.sort_by_key(|range| (range.word, range.start, std::cmp::Reverse(range.end)));
        let mut covered = (u32::MAX, 0);
        self.ranges.retain_mut(|range| {
            if covered.0 == range.word {
                range.start = range.start.max(covered.1);
            }
            let is_needed = range.start < range.end;
            if is_needed {
                covered = (range.word, range.end);
            }
            is_needed
        });
    }

    /// Where `word` is at `point`, and a later point until which that answer holds.
    pub fn find(&self, word: u32, point: u32) -> (Option<Location>, u32) {
        let index = self.ranges.partition_point(|range| (range.word, range.end) <= (word, point));
        match self.ranges.get(index).filter(|range| range.word == word) {
            Some(range) if range.start <= point => (Some(range.location), range.end),
            Some(range) => (None, range.start),
            None => (None, u32::MAX),
        }
    }
}
