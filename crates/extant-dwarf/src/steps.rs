//! Steps: the instructions as they are after allocation and layout, numbered in the order of the code.
//!
//! A step may become several machine instructions. It therefore has two *points*: an even one for its first byte, at
//! which nothing of it has run, and an odd one for the rest. A caller's frame is seen at the odd point of its call.

use std::ops::Range;

use extant_mir::{Block, EntityRef, Function, Inst, Origin, Properties};

/// The kinds of step that a target may still merge with others.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Access,
    Fork,
    Other,
}

fn kind(function: &Function, inst: Inst) -> Kind {
    let (data, edges) = (&function[inst], function.inputs(inst).iter().filter_map(|input| input.as_edge()));
    if data.has(Properties::LOADS | Properties::STORES) && !data.has(Properties::EFFECTS) {
        Kind::Access
    } else if edges.count() > 1 {
        Kind::Fork
    } else {
        Kind::Other
    }
}

#[derive(Default)]
pub(super) struct Steps {
    /// By step: the IR instruction that it serves in the order of the program, if there is one.
    pub origins: Vec<Option<extant_ir::Inst>>,
    /// The steps of each block, in the order of the code.
    pub blocks: Vec<Range<usize>>,
    kinds: Vec<Kind>,
    /// By step: the origin that its instruction had.
    true_origins: Vec<Origin>,
    /// By step, and one more for the end: its offset in the code.
    starts: Vec<u32>,
    /// By instruction: where it stood before the last pass that moves code.
    old_blocks: Vec<Option<Block>>,
    /// By instruction: whether it has left its block, so that its line would make a debugger jump about.
    has_moved: Vec<bool>,
    /// The numbers of the instructions that the allocator added.
    moves: Range<usize>,
}

fn current_block(function: &Function, inst: Inst) -> Option<Block> {
    function.is_placed(inst).then(|| function.block_of(inst))
}

impl Steps {
    pub fn remember_blocks(&mut self, function: &Function) {
        self.old_blocks = (0..function.inst_count()).map(|index| current_block(function, Inst::new(index))).collect();
    }

    pub fn notice_moves(&mut self, function: &Function) {
        self.has_moved.resize(self.old_blocks.len(), false);
        for (index, &before) in self.old_blocks.iter().enumerate() {
            self.has_moved[index] |= before != current_block(function, Inst::new(index));
        }
    }

    pub fn before_allocation(&mut self, function: &Function) {
        self.moves.start = function.inst_count();
    }

    pub fn after_allocation(&mut self, function: &Function) {
        self.moves.end = function.inst_count();
    }

    /// Whether the allocator added `inst`.
    pub fn is_move(&self, inst: Inst) -> bool {
        self.moves.contains(&inst.index())
    }

    /// Whether `inst` was added after allocation.
    pub fn is_late(&self, inst: Inst) -> bool {
        inst.index() >= self.moves.end
    }

    /// Numbers the steps. Each number takes the place of its instruction's origin, from which the code that the step
    /// is expanded to inherits it.
    pub fn number(&mut self, function: &mut Function) {
        for position in 0..function.layout.len() {
            let (start, mut cursor) = (self.origins.len(), function.first(function.layout[position]));
            // The moves that open a block were made for a branch to it.
            let mut is_opening = position > 0;
            while let Some(inst) = cursor {
                let origin = std::mem::replace(&mut function[inst].origin, Origin(self.origins.len() as u32));
                is_opening &= self.is_move(inst);
                let is_in_order = !is_opening && self.has_moved.get(inst.index()) != Some(&true);
                self.origins
                    .push((is_in_order && origin != Origin::NONE).then(|| extant_ir::Inst::new(origin.0 as usize)));
                self.true_origins.push(origin);
                self.kinds.push(kind(function, inst));
                cursor = function.next(inst);
            }
            if is_opening && let Some(&origin) = self.true_origins[start..].last().filter(|&&o| o != Origin::NONE) {
                self.origins[start..].fill(Some(extant_ir::Inst::new(origin.0 as usize)));
            }
            self.blocks.push(start..self.origins.len());
        }
    }

    pub fn true_origin(&self, origin: Origin) -> Origin {
        self.true_origins.get(origin.0 as usize).copied().unwrap_or(origin)
    }

    /// Learns where each step starts, from the numbered origin and the offset of each machine instruction.
    pub fn place(&mut self, instructions: &[(Origin, u32)], size: u32) {
        for &(step, offset) in instructions.iter().filter(|(step, _)| *step != Origin::NONE) {
            self.starts.resize(self.starts.len().max(step.0 as usize + 1), offset);
        }
        self.starts.resize(self.origins.len() + 1, size);
    }

    /// The steps that do not run as they were numbered: a run of loads and stores of which some were joined, and a
    /// block that was made conditional in place of the branch over it.
    pub fn reordered(&self) -> Vec<Range<usize>> {
        let has_vanished = |step: usize| self.starts[step] == self.starts[step + 1];
        let (mut reordered, mut start) = (Vec::new(), 0);
        for run in self.kinds.chunk_by(|a, b| a == b) {
            let steps = start..start + run.len();
            start = steps.end;
            reordered.extend((run[0] == Kind::Access && steps.clone().any(has_vanished)).then_some(steps));
        }
        for (block, next) in self.blocks.iter().zip(self.blocks.iter().skip(1)) {
            if block.clone().any(|step| self.kinds[step] == Kind::Fork && has_vanished(step)) {
                reordered.push(next.clone());
            }
        }
        reordered
    }

    /// The offset at which `step` starts.
    pub fn start(&self, step: usize) -> u32 {
        self.starts[step]
    }

    /// The offset at which `point` starts.
    pub fn address(&self, point: u32) -> u32 {
        let step = point as usize / 2;
        if point.is_multiple_of(2) { self.starts[step] } else { (self.starts[step] + 1).min(self.starts[step + 1]) }
    }

    /// What `of` says of the origin of each step. Where it says nothing, a step is like the one before it in its block,
    /// or else like the first after it.
    pub fn describe<T: Copy>(&self, of: impl Fn(extant_ir::Inst) -> Option<T>) -> Vec<Option<T>> {
        let mut found: Vec<Option<T>> = self.origins.iter().map(|origin| origin.and_then(&of)).collect();
        for block in &self.blocks {
            let mut last = found[block.clone()].iter().find_map(|&item| item);
            for item in &mut found[block.clone()] {
                last = item.or(last);
                *item = last;
            }
        }
        found
    }
}
