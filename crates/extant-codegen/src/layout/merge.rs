//! Tail merging: keeps one copy of the code that ends several blocks with the same successor.
//!
//! The hottest of them falls into the shared code. Each of the others may pay one more jump, so it takes part only if
//! it is cold, or if it is nothing but that code.

use std::hash::BuildHasher;

use extant_mir::{Block, Flags, Function, Inst, Operand, Origin, Position, Properties, op};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// A block is cold if it runs this much less often than both the function and the place that it goes to.
const COLD: f32 = 1.0 / 16.0;

/// A block that could share its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
struct Candidate {
    /// Where it jumps; none if it ends in a call that does not return.
    next: Option<Block>,
    /// The hash of its last instruction before that.
    hash: u64,
    block: Block,
}

#[derive(Debug, Default)]
pub(super) struct Tails {
    candidates: Vec<Candidate>,
    shortened: Vec<Candidate>,
}

impl Tails {
    /// Returns whether anything changed.
    pub(super) fn merge(&mut self, function: &mut Function) -> bool {
        let mut has_changed = false;
        self.candidates.clear();
        self.candidates.extend(function.layout.iter().filter_map(|&block| candidate(function, block)));
        // Blocks that lost a common end may have more in common with some of the others.
        while !self.candidates.is_empty() {
            self.candidates.sort_unstable();
            for group in
                self.candidates.chunk_by(|a, b| (a.next, a.hash) == (b.next, b.hash)).filter(|group| group.len() > 1)
            {
                let members = choose_members(function, group);
                if members.len() > 1 && share_end(function, &members, group[0].next) {
                    has_changed = true;
                    self.shortened.extend(members.iter().filter_map(|&block| candidate(function, block)));
                }
            }
            self.candidates.clear();
            std::mem::swap(&mut self.candidates, &mut self.shortened);
        }
        has_changed
    }
}

/// The instructions of `block` that could be shared, from its end.
fn tail(function: &Function, block: Block) -> impl Iterator<Item = Inst> {
    let can_share = |&inst: &Inst| {
        !function[inst].has(Properties::ENTRY | Properties::READS_FLAGS)
            && function[inst].opcode() != op::INLINE_ASM
            && !function[inst].flags.intersects(Flags::RETURNS_TWICE | Flags::NO_MERGE)
    };
    function.insts_backward(block).skip(1).take_while(can_share)
}

fn candidate(function: &Function, block: Block) -> Option<Candidate> {
    let is_plain = matches!(function[function.terminator(block)].opcode(), op::JUMP | op::UNREACHABLE);
    let last = is_plain.then(|| tail(function, block).next())??;
    let hash = FxBuildHasher.hash_one((function[last].opcode(), function.operands(last)));
    Some(Candidate { next: function.successors(block).next(), hash, block })
}

fn are_alike(function: &Function, a: Inst, b: Inst) -> bool {
    let kind = |inst: Inst| (function[inst].opcode(), function[inst].shape, function[inst].access);
    kind(a) == kind(b) && function.operands(a) == function.operands(b)
}

fn common_length(function: &Function, a: Block, b: Block) -> usize {
    tail(function, a).zip(tail(function, b)).take_while(|&(a, b)| are_alike(function, a, b)).count()
}

/// The blocks of `group` that can afford to share, the hottest first.
fn choose_members(function: &Function, group: &[Candidate]) -> SmallVec<[Block; 8]> {
    let frequency = |block: Block| function[block].frequency;
    let hottest = group.iter().map(|member| member.block).max_by(|&a, &b| frequency(a).total_cmp(&frequency(b)));
    let hottest = hottest.expect("a group has members");
    let limit = COLD * group[0].next.map_or(1.0 / COLD, frequency).max(1.0);
    let others = group.iter().map(|member| member.block).filter(|&block| {
        let length = if block == hottest { 0 } else { common_length(function, hottest, block) };
        length > 0 && (frequency(block) < limit || function.insts(block).nth(length + 1).is_none())
    });
    [hottest].into_iter().chain(others).collect()
}

/// Moves the end that all `members` have in common to a block of its own, if that makes the code shorter.
fn share_end(function: &mut Function, members: &[Block], next: Option<Block>) -> bool {
    let length = members[1..].iter().map(|&other| common_length(function, members[0], other)).min().unwrap_or(0);
    let new_jumps =
        members[1..].iter().filter(|&&block| next.is_none() && function.insts(block).nth(length + 1).is_some()).count();
    if length * (members.len() - 1) <= new_jumps {
        return false;
    }
    let shared = function.add_block();
    function[shared].frequency = members.iter().map(|&block| function[block].frequency).sum();
    let models: SmallVec<[Inst; 16]> = function.insts_backward(members[0]).take(length + 1).collect();
    for &model in models.iter().rev() {
        let copy = super::duplicate::duplicate(function, model, function.inputs(model).len());
        // Merged code has no single source location.
        function[copy].origin = Origin::NONE;
        function.place(copy, Position::End(shared));
    }
    for &block in members {
        let origin = function[function.terminator(block)].origin;
        (0..=length).for_each(|_| function.erase(function.terminator(block)));
        function.at(Position::End(block), origin).emit(op::JUMP, (), Operand::edge(shared));
    }
    true
}
