//! `schedule`: list scheduling after register allocation, for processors that run instructions in order.
//!
//! Needs allocated MIR. It only reorders the instructions of blocks that run more often than the entry, so that a result
//! is not needed right after it is started. Stores keep their order among all accesses.

use extant_mir::{Block, Function, Inst, Opcode, Operand, Position, Properties, Units, op};

/// The most instructions that are reordered among themselves: one for each bit of a set.
const WINDOW: usize = u32::BITS as usize;
/// How many instructions start in one cycle.
const ISSUE_WIDTH: u32 = 2;
/// The latency of loads, multiplications and floating point.
pub const SLOW: u32 = 4;

/// A target's part in scheduling.
pub trait Latencies {
    /// Whether any of its usual processors runs instructions in order.
    fn is_scheduled(&self) -> bool {
        true
    }

    /// How many cycles pass before the result of `opcode` can be used, if that is not as usual: [`SLOW`] for a load or a
    /// result that is not in a general register, and else 1.
    fn unusual_latency(&self, _opcode: Opcode) -> Option<u32> {
        None
    }
}

fn latency(function: &Function, inst: Inst, target: &dyn Latencies) -> u32 {
    let (machine, opcode) = (function.machine, function[inst].opcode());
    let general = machine.register(machine.stack_pointer).class;
    let is_special =
        matches!(function.results(inst), &[Operand::Phys(first), ..] if machine.register(first).class != general);
    let is_slow = function[inst].has(Properties::LOADS) || is_special && opcode != op::COPY;
    target.unusual_latency(opcode).unwrap_or(if is_slow { SLOW } else { 1 })
}

#[derive(Clone, Copy)]
struct Node {
    inst: Inst,
    reads: Units,
    writes: Units,
    properties: Properties,
    latency: u32,
    /// The earlier nodes that must come before it, and those among them whose results it reads.
    after: u32,
    inputs: u32,
    /// The cycles from its start to the end of the longest chain that it begins.
    height: u32,
    /// The cycle at which its inputs are there.
    ready: u32,
}

/// The pass, with its buffer.
#[derive(Default)]
pub struct Scheduler {
    nodes: Vec<Node>,
}

fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Scheduler {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, target: &dyn Latencies) {
        if !target.is_scheduled() {
            return;
        }
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let mut cursor =
                function.first(block).filter(|_| function[block].frequency > function[Block::ENTRY].frequency);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                let data = &function[inst];
                let stays = data
                    .has(Properties::TERMINATOR | Properties::EFFECTS | Properties::CALL | Properties::ENTRY)
                    || !data.access.is_simple();
                if stays || self.nodes.len() == WINDOW {
                    self.place(function, Position::Before(inst));
                }
                if !stays {
                    self.add(function, inst, target);
                }
            }
            self.place(function, Position::End(block));
        }
    }

    fn add(&mut self, function: &Function, inst: Inst, target: &dyn Latencies) {
        let reads = function.inputs(inst).iter().fold(0, |all, &input| all | function.units_of(input));
        let (writes, has) = (function.written_units(inst), |wanted| function[inst].has(wanted));
        let when = |condition, properties| if condition { properties } else { Properties::empty() };
        let conflicts = when(has(Properties::LOADS), Properties::STORES)
            | when(has(Properties::STORES), Properties::LOADS | Properties::STORES | Properties::TRAPS)
            | when(has(Properties::TRAPS), Properties::STORES)
            | when(has(Properties::READS_FLAGS), Properties::WRITES_FLAGS)
            | when(has(Properties::WRITES_FLAGS), Properties::READS_FLAGS | Properties::WRITES_FLAGS);
        let (mut after, mut inputs) = (0, 0);
        for (index, earlier) in self.nodes.iter().enumerate() {
            let feeds = earlier.writes & reads != 0;
            inputs |= u32::from(feeds) << index;
            let precedes =
                feeds || (earlier.reads | earlier.writes) & writes != 0 || earlier.properties.intersects(conflicts);
            after |= u32::from(precedes) << index;
        }
        let latency = latency(function, inst, target);
        let properties = function.machine.describe(function[inst].opcode()).properties;
        self.nodes.push(Node { inst, reads, writes, properties, latency, after, inputs, height: latency, ready: 0 });
    }

    /// Moves the nodes to `position`, in a better order.
    fn place(&mut self, function: &mut Function, position: Position) {
        let nodes = &mut self.nodes;
        if nodes.len() > 2 && nodes.iter().any(|node| node.latency > 1) {
            for later in (0..nodes.len()).rev() {
                let Node { after, inputs, height, .. } = nodes[later];
                for earlier in members(after) {
                    let delay = if inputs >> earlier & 1 != 0 { nodes[earlier].latency } else { 0 };
                    nodes[earlier].height = nodes[earlier].height.max(height + delay);
                }
            }
            let (mut left, mut slots) = (u32::MAX >> (WINDOW - nodes.len()), 0);
            while left != 0 {
                let free = members(left).filter(|&index| nodes[index].after & left == 0);
                let cost = |&index: &usize| {
                    (nodes[index].ready.max(slots / ISSUE_WIDTH), std::cmp::Reverse(nodes[index].height))
                };
                let next = free.min_by_key(cost).expect("the first that is left is free");
                let cycle = cost(&next).0;
                (left, slots) = (left & !(1 << next), slots.max(cycle * ISSUE_WIDTH) + 1);
                for user in members(left) {
                    if nodes[user].inputs >> next & 1 != 0 {
                        nodes[user].ready = nodes[user].ready.max(cycle + nodes[next].latency);
                    }
                }
                function.move_to(nodes[next].inst, position);
            }
        }
        nodes.clear();
    }
}
