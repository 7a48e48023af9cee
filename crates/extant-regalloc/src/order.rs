//! The linear order of the instructions, and the program points that number it.
//!
//! Blocks stand in reverse postorder. Each takes one step for its label, where phis and entry
//! instructions define their results, and one for each other instruction. A step has two points:
//! inputs are read at the even one, and results are written at the odd one. Moves can be inserted
//! in the *gap* just before an even point; the gap before a label is made of the incoming edges.

use std::ops::Range;

use extant_graph::{Cfg, Lists};
use extant_mir::{Block, Function, Inst, Operand, Properties, op};

/// A program point.
pub type Point = u32;

/// The index of a block in [`Order::blocks`].
pub type Rank = u32;

/// Added to each frequency, since an instruction that never runs still takes space.
const SPACE: f32 = 0.01;
/// Keeps sums of frequencies finite.
const HIGHEST_FREQUENCY: f32 = 1e12;

/// The points of one block.
#[derive(Clone, Copy, Debug)]
pub struct BlockPoints {
    pub block: Block,
    /// The first point of its label.
    pub start: Point,
    /// The point after its terminator.
    pub end: Point,
    pub frequency: f32,
    /// How much each point of the block adds to the size of a live range. It grows more slowly than the frequency,
    /// since other ranges can often be split around a hot block, and frequencies are guesses.
    point_size: f32,
    /// The size of all the points before it.
    size_before: f64,
}

impl BlockPoints {
    fn size_until(&self, point: Point) -> f64 {
        self.size_before + f64::from(self.point_size) * f64::from(point - self.start)
    }

    /// The first gap inside the block.
    pub fn first_gap(&self) -> Point {
        self.start + 2
    }

    /// The gap before the terminator.
    pub fn last_gap(&self) -> Point {
        self.end - 2
    }
}

/// The linear order.
#[derive(Debug, Default)]
pub struct Order {
    pub blocks: Vec<BlockPoints>,
    /// For each step, its instruction; for a label, the first one of its block.
    insts: Vec<Inst>,
    ranks: Vec<Rank>,
    predecessors: Lists<Rank>,
    successors: Lists<Rank>,
}

/// Whether `inst` belongs to the label of its block.
pub fn is_in_label(function: &Function, inst: Inst) -> bool {
    function[inst].opcode() == op::PHI || function[inst].has(Properties::ENTRY)
}

impl Order {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.insts.clear();
        self.ranks.clear();
        self.predecessors.clear();
        self.successors.clear();
    }

    /// Adds the label of the next block.
    pub fn begin_block(&mut self, function: &Function, cfg: &Cfg, block: Block) {
        let frequency = (function[block].frequency.max(0.0) + SPACE).min(HIGHEST_FREQUENCY);
        let size_before = self.blocks.last().map_or(0.0, |last| last.size_until(last.end));
        let point_size = frequency.sqrt();
        self.blocks.push(BlockPoints { block, start: self.end(), end: self.end(), frequency, point_size, size_before });
        self.push(function.first(block).expect("a block has a terminator"));
        for &from in cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from)) {
            self.predecessors.push(cfg.position(from));
        }
        self.predecessors.end_list();
        for &to in cfg.successors(block) {
            self.successors.push(cfg.position(to));
        }
        self.successors.end_list();
    }

    /// Adds a step to the last block.
    pub fn push(&mut self, inst: Inst) {
        let rank = self.blocks.len() - 1;
        self.insts.push(inst);
        self.ranks.push(rank as Rank);
        self.blocks[rank].end += 2;
    }

    /// The point after the last block.
    pub fn end(&self) -> Point {
        2 * self.insts.len() as Point
    }

    pub fn ranks(&self) -> Range<Rank> {
        0..self.blocks.len() as Rank
    }

    #[inline]
    pub fn block(&self, rank: Rank) -> &BlockPoints {
        &self.blocks[rank as usize]
    }

    #[inline]
    pub fn rank_at(&self, point: Point) -> Rank {
        self.ranks[point as usize / 2]
    }

    #[inline]
    pub fn block_at(&self, point: Point) -> &BlockPoints {
        self.block(self.rank_at(point))
    }

    #[inline]
    pub fn inst_at(&self, point: Point) -> Inst {
        self.insts[point as usize / 2]
    }

    #[inline]
    pub fn predecessors(&self, rank: Rank) -> &[Rank] {
        self.predecessors.get(rank as usize)
    }

    #[inline]
    pub fn successors(&self, rank: Rank) -> &[Rank] {
        self.successors.get(rank as usize)
    }

    /// The size of `points`, with those in hot blocks counting for more.
    #[inline]
    pub fn size(&self, points: Range<Point>) -> f32 {
        let first = self.block_at(points.start);
        if points.end <= first.end {
            return first.point_size * points.len() as f32;
        }
        ((self.block_at(points.end - 1).size_until(points.end) - first.size_until(points.start)) as f32)
            .max(first.point_size)
    }

    /// Whether code on this edge needs a block of its own.
    pub fn is_critical(&self, from: Rank, to: Rank) -> bool {
        self.successors(from).len() > 1 && self.predecessors(to).len() > 1
    }

    /// How often the edge is taken.
    pub fn edge_frequency(&self, function: &Function, from: Rank, to: Rank) -> f32 {
        /// Reading the weights of a large switch for each of its edges would be quadratic.
        const MOST_OPERANDS: usize = 16;
        let (source, target) = (self.block(from), self.block(to));
        if !self.is_critical(from, to) {
            return source.frequency.min(target.frequency);
        }
        let inputs = function.inputs(self.inst_at(source.last_gap()));
        if inputs.len() > MOST_OPERANDS {
            return (source.frequency / self.successors(from).len() as f32).min(target.frequency);
        }
        let total = function.total_weight(source.block);
        let share = |input: &Operand| match *input {
            Operand::Edge(block, weight) if block == target.block => weight.share_of(total),
            _ => 0.0,
        };
        source.frequency * inputs.iter().map(share).sum::<f32>()
    }
}
