//! `frequencies`: static estimation of branch probabilities and block frequencies.
//!
//! Needs generic MIR. Leaves a weight on every edge and a frequency on every block. Weights that the input gave
//! stay; the others are guessed from the shape of the code. Each loop is then solved alone, innermost first, and
//! acts as one node in the loop around it.

use std::ops::Range;

use extant_graph::{Lists, Loop};
use extant_mir::{Block, ControlFlow, EntityRef, Flags, Function, Inst, Operand, Pred, SecondaryMap, Weight, op};

const USUAL: u32 = 1 << 16;
const LEAVES_LOOP: u32 = USUAL / 24;
const COLD: u32 = USUAL / 1024;
const UNLIKELY_EQUALITY: u32 = USUAL * 3 / 5;
const MOST_ITERATIONS: f32 = 1024.0;
/// Frequencies stay within this factor of 1, so that deep nests neither overflow nor vanish.
const EXTREME: f32 = 1e12;

#[derive(Clone, Debug, Default)]
struct Summary {
    /// How often the loop is entered for each run of its parent's header, and later for each call.
    entries: f32,
    iterations: f32,
    exits: Range<usize>,
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Frequencies {
    is_cold: SecondaryMap<Block, bool>,
    mass: SecondaryMap<Block, f32>,
    pairs: Vec<(u32, Block)>,
    /// For each loop, and last for the function: its own blocks and its children's headers.
    members: Lists<Block>,
    summaries: Vec<Summary>,
    /// Where loops lead, and with what probability.
    exits: Vec<(Block, f32)>,
    edges: Vec<(Block, f32)>,
}

impl Frequencies {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow) {
        self.is_cold.clear();
        self.is_cold.resize(function.block_count());
        for &block in flow.cfg.order().iter().rev() {
            let successors = flow.cfg.successors(block);
            let leads_to_cold = !successors.is_empty() && successors.iter().all(|next| self.is_cold[*next]);
            self.is_cold[block] = leads_to_cold || function.insts(block).any(|inst| is_cold(function, inst));
        }
        for &block in flow.cfg.order() {
            self.guess_weights(function, flow, block);
        }
        self.solve(function, flow);
    }

    fn guess_weights(&self, function: &mut Function, flow: &ControlFlow, block: Block) {
        let branch = function.terminator(block);
        let is_known = |input: &Operand| matches!(input, Operand::Edge(_, weight) if *weight != Weight::UNKNOWN);
        if flow.cfg.successors(block).len() < 2 || function.inputs(branch).iter().any(is_known) {
            return;
        }
        let unlikely = unlikely_edge(function, branch);
        let innermost = flow.loops.innermost(block);
        for (index, operand) in function.operands_mut(branch).iter_mut().enumerate() {
            let Operand::Edge(to, weight) = operand else { continue };
            *weight = Weight(match innermost {
                _ if self.is_cold[*to] => COLD,
                Some(around) if !flow.loops.contains(around, *to) => LEAVES_LOOP,
                _ if unlikely == Some(index) => UNLIKELY_EQUALITY,
                _ => USUAL,
            });
        }
    }

    fn solve(&mut self, function: &mut Function, flow: &ControlFlow) {
        let loops = &flow.loops;
        let count = loops.all().len();
        let number = |region: Option<Loop>| region.map_or(count, Loop::index);
        self.pairs.clear();
        for &block in flow.cfg.order() {
            let innermost = loops.innermost(block);
            self.pairs.push((number(innermost) as u32, block));
            if let Some(own) = innermost.filter(|_| loops.is_header(block)) {
                self.pairs.push((number(loops.parent(own)) as u32, block));
            }
        }
        self.members.group(count + 1, &self.pairs);
        self.mass.clear();
        self.mass.resize(function.block_count());
        self.summaries.clear();
        self.exits.clear();
        for region in loops.all().map(Some).chain([None]) {
            self.solve_region(function, flow, region, number(region));
        }
        self.summaries[count].entries = 1.0;
        for id in loops.all().rev() {
            let parent = &self.summaries[number(loops.parent(id))];
            let runs = (parent.entries * parent.iterations).clamp(1.0 / EXTREME, EXTREME);
            self.summaries[id.index()].entries *= runs;
        }
        for &block in flow.cfg.order() {
            let summary = &self.summaries[number(loops.innermost(block))];
            let frequency = &mut function[block].frequency;
            *frequency = (*frequency * summary.entries * summary.iterations).clamp(1.0 / EXTREME, EXTREME);
        }
    }

    /// Follows one unit of flow from the region's first block. A block's share is left in its frequency.
    fn solve_region(&mut self, function: &mut Function, flow: &ControlFlow, region: Option<Loop>, number: usize) {
        let members = self.members.get(number);
        let (header, first_exit, mut returning) = (members[0], self.exits.len(), 0.0);
        self.mass[header] = 1.0;
        for &block in members {
            let mass = std::mem::take(&mut self.mass[block]);
            self.edges.clear();
            match flow.loops.innermost(block).filter(|&inner| Some(inner) != region) {
                Some(inner) => {
                    let summary = &mut self.summaries[inner.index()];
                    summary.entries = mass;
                    self.edges.extend_from_slice(&self.exits[summary.exits.clone()]);
                }
                None => {
                    function[block].frequency = mass;
                    self.edges.extend(function.edge_probabilities(block));
                }
            }
            for &(to, probability) in &self.edges {
                let share = mass * probability;
                if to == header {
                    returning += share;
                } else if region.is_some_and(|region| !flow.loops.contains(region, to)) {
                    // Negligible exit probabilities are dropped, which keeps deep loop nests linear.
                    self.exits.extend((share > 1.0 / EXTREME).then_some((to, share)));
                } else if flow.cfg.position(to) > flow.cfg.position(block) {
                    self.mass[to] += share;
                }
            }
        }
        let exits = &mut self.exits[first_exit..];
        let leaving: f32 = exits.iter().map(|exit| exit.1).sum();
        exits.iter_mut().for_each(|exit| exit.1 /= leaving);
        // Flow that was dropped on the way counts neither as leaving nor as returning.
        let iterations = f32::min(1.0 + returning / leaving.max(1.0 / EXTREME), MOST_ITERATIONS);
        self.summaries.push(Summary { entries: 0.0, iterations, exits: first_exit..self.exits.len() });
    }
}

fn is_cold(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    data.flags.contains(Flags::COLD) || matches!(data.opcode(), op::UNREACHABLE | op::LANDING_PAD | op::G_TRAP)
}

/// The operand of `branch` that is taken on equality or on a negative number, which tend to be the exceptions.
fn unlikely_edge(function: &Function, branch: Inst) -> Option<usize> {
    if function[branch].opcode() != op::G_BRCOND {
        return None;
    }
    let compare = function.produced_by(function.input(branch, 0), op::G_ICMP)?;
    let (pred, value, bound) =
        (function.inputs(compare)[0].pred(), function.input(compare, 1), function.input(compare, 2));
    let bound = function.constant(bound);
    let mask = function.produced_by(value, op::G_AND).and_then(|and| function.constant(function.input(and, 1)));
    let is_flag = mask.is_some_and(|mask| mask.count_ones() == 1);
    let is_special =
        !is_flag && bound.map_or(function.ty(value) == function.machine.word, |bound| matches!(bound, 0 | -1));
    match (pred, bound) {
        (Pred::Eq, _) if is_special => Some(1),
        (Pred::Ne, _) if is_special => Some(2),
        (Pred::Slt, Some(0 | 1)) => Some(1),
        (Pred::Sgt, Some(0 | -1)) => Some(2),
        _ => None,
    }
}
