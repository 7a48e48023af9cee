//! Load and store pairing. Two loads join at the first one's place, and two stores at the second one's.

use extant_mir::{Block, Function, Inst, Properties};
use smallvec::SmallVec;

use super::{Peepholes, Transfer, WINDOW};

/// An access that was passed on the way.
#[derive(Clone, Copy)]
struct Seen {
    /// The instruction, unless it has been joined already.
    inst: Option<Inst>,
    /// What it touches, if that is known.
    transfer: Option<Transfer>,
    is_store: bool,
    position: usize,
}

impl Transfer {
    fn end(self) -> i64 {
        self.offset.wrapping_add(self.bytes.into())
    }
}

impl Seen {
    /// Whether the order of this and the access `other` is known not to matter.
    fn commutes_with(self, other: Transfer, is_store: bool) -> bool {
        let is_apart =
            |own: Transfer| own.base == other.base && (own.end() <= other.offset || other.end() <= own.offset);
        !(self.is_store || is_store) || self.transfer.is_some_and(is_apart)
    }
}

pub(super) fn join(function: &mut Function, block: Block, target: &dyn Peepholes) {
    let mut recent: SmallVec<[Seen; WINDOW]> = SmallVec::new();
    let mut cursor = function.first(block);
    for position in 0.. {
        let Some(inst) = cursor else { break };
        cursor = function.next(inst);
        let data = function[inst];
        if data.has(Properties::EFFECTS) || !data.access.is_simple() {
            recent.clear();
        } else if data.has(Properties::LOADS | Properties::STORES) {
            recent.retain(|seen| position - seen.position < WINDOW);
            let (transfer, is_store) = (target.transfer(function, inst), data.has(Properties::STORES));
            let partner = transfer.and_then(|transfer| {
                (0..recent.len()).rev().find(|&index| join_with(function, &recent[index..], inst, transfer, target))
            });
            if let Some(index) = partner {
                // One of the two has moved to the other, so the earlier access now stands for both places.
                recent[index].inst = None;
                recent.push(Seen { position, ..recent[index] });
            }
            recent.push(Seen { inst: partner.is_none().then_some(inst), transfer, is_store, position });
        }
    }
}

/// Joins `second` with the first access of `since`, if it can.
fn join_with(function: &mut Function, since: &[Seen], second: Inst, late: Transfer, target: &dyn Peepholes) -> bool {
    let Seen { inst: Some(first), transfer: Some(early), is_store, .. } = since[0] else { return false };
    let are_neighbours = early.base == late.base && (early.end() == late.offset || late.end() == early.offset);
    let kind = |inst: Inst| (function[inst].opcode(), function[inst].shape);
    let (moving, place) = if is_store { (early, second) } else { (late, first) };
    if !are_neighbours
        || kind(first) != kind(second)
        || !since[1..].iter().all(|seen| seen.commutes_with(moving, is_store))
    {
        return false;
    }
    let (low, high) = if early.offset < late.offset { (first, second) } else { (second, first) };
    let is_joined = target.join_pair(&mut function.before(place), low, high);
    if is_joined {
        function.erase(first);
        function.erase(second);
        // The higher address may have had a register of its own.
        if let Some(address) = function.input_regs(high).last().filter(|&reg| function.use_count(reg) == 0) {
            function.erase_if_unused(address);
        }
    }
    is_joined
}
