//! `erase-copies`: redundant copy elimination after register allocation.
//!
//! Needs allocated MIR, and leaves every register's contents as they were. The allocator keeps a value in one place at
//! a time, so it copies an argument back for a call although the register that brought it still holds it.

use extant_mir::{Block, Function, Inst, Operand, PhysReg, SecondaryMap, Units, op};

/// How many pairs of equal registers are remembered.
const MOST_PAIRS: usize = 6;

/// Pairs of registers with the same contents.
#[derive(Clone, Copy, Debug, Default)]
struct Equal {
    pairs: [Option<[PhysReg; 2]>; MOST_PAIRS],
    /// The units of them all, or more.
    units: Units,
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Copies {
    /// The blocks that are still to be visited, each with what its only predecessor left equal.
    waiting: Vec<(Block, Equal)>,
    entries: SecondaryMap<Block, u32>,
}

impl Copies {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function) {
        self.entries.clear();
        self.entries.resize(function.block_count());
        for next in function.layout.iter().flat_map(|&block| function.successors(block)) {
            self.entries[next] += 1;
        }
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            self.waiting.extend((self.entries[block] != 1).then_some((block, Equal::default())));
            while let Some((block, mut equal)) = self.waiting.pop() {
                let mut cursor = function.first(block);
                while let Some(inst) = cursor {
                    cursor = function.next(inst);
                    if equal.units != 0 || function[inst].opcode() == op::COPY {
                        equal.visit(function, inst);
                    }
                }
                let followers = function.successors(block).filter(|next| self.entries[*next] == 1);
                self.waiting.extend(followers.map(|next| (next, equal)));
            }
        }
    }
}

impl Equal {
    fn visit(&mut self, function: &mut Function, inst: Inst) {
        let machine = function.machine;
        let units = |register: PhysReg| machine.register(register).units;
        let copied = match (function[inst].opcode(), function.operands(inst)) {
            (op::COPY, &[Operand::Phys(to), Operand::Phys(from)]) => Some([to.min(from), to.max(from)]),
            _ => None,
        };
        if copied.is_some() && self.pairs.contains(&copied) {
            return function.erase(inst);
        }
        let written = function.written_units(inst);
        if written & self.units != 0 {
            self.units = 0;
            for pair in &mut self.pairs {
                *pair = pair.filter(|&[a, b]| (units(a) | units(b)) & written == 0);
                self.units |= pair.map_or(0, |[a, b]| units(a) | units(b));
            }
        }
        if let Some([a, b]) = copied.filter(|&[a, b]| machine.register(a).class == machine.register(b).class)
            && let Some(free) = self.pairs.iter_mut().find(|pair| pair.is_none())
        {
            *free = copied;
            self.units |= units(a) | units(b);
        }
    }
}
