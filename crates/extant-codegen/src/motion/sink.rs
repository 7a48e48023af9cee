//! `sink`: code sinking into the colder blocks that use a value, and dead code elimination.

use extant_mir::{Block, ControlFlow, Function, Inst, Properties, Reg, SecondaryMap, op};

use super::has_free_results;

/// How far up the dominator tree to look for a cheaper block than the one that needs a value.
const MOST_STEPS: usize = 8;

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Sink {
    /// For each register, the deepest block that dominates the uses seen so far.
    needed_in: SecondaryMap<Reg, Option<Block>>,
    /// For each block, whether it may change memory.
    writes: SecondaryMap<Block, bool>,
}

impl Sink {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow) {
        self.needed_in.clear();
        self.needed_in.resize(function.reg_count());
        self.writes.clear();
        self.writes.resize(function.block_count());
        for phi in flow.cfg.order().iter().flat_map(|&block| function.phis(block)) {
            function.phi_inputs(phi).for_each(|(reg, from)| self.note_use(flow, reg, from));
        }
        for &block in flow.cfg.order().iter().rev() {
            let mut cursor = function.last(block);
            while let Some(inst) = cursor.filter(|&inst| function[inst].opcode() != op::PHI) {
                cursor = function.previous(inst);
                if function.is_dead(inst) {
                    function.erase(inst);
                    continue;
                }
                let destination = self.destination(function, flow, block, inst);
                if let Some(below) = destination {
                    function.move_to(inst, function.start_of(below));
                }
                function.input_regs(inst).for_each(|reg| self.note_use(flow, reg, destination.unwrap_or(block)));
                self.writes[block] |= function[inst].has_effects() && !is_only_control(function, inst);
            }
        }
    }

    fn note_use(&mut self, flow: &ControlFlow, reg: Reg, block: Block) {
        let known = &mut self.needed_in[reg];
        *known = Some(known.map_or(block, |known| flow.dominators.common(known, block)));
    }

    fn destination(&self, function: &Function, flow: &ControlFlow, block: Block, inst: Inst) -> Option<Block> {
        let data = &function[inst];
        if data.has_effects() || data.has(Properties::READS_FLAGS) || !has_free_results(function, inst) {
            return None;
        }
        let users = function.result_regs(inst).filter_map(|reg| self.needed_in[reg]);
        let mut candidate = users.reduce(|a, b| flow.dominators.common(a, b))?;
        let mut best = block;
        for _ in 0..MOST_STEPS {
            if candidate == block {
                break;
            }
            let enters_no_loop =
                flow.loops.innermost(candidate).is_none_or(|around| flow.loops.contains(around, block));
            if function[candidate].frequency < function[best].frequency * 0.95
                && enters_no_loop
                && (data.is_pure() || self.memory_is_unchanged(flow, block, candidate))
            {
                best = candidate;
            }
            candidate = flow.dominators.parent(candidate)?;
        }
        (best != block).then_some(best)
    }

    /// Whether nothing writes between the current instruction of `from` and the start of `to`.
    fn memory_is_unchanged(&self, flow: &ControlFlow, from: Block, mut to: Block) -> bool {
        for _ in 0..MOST_STEPS {
            match *flow.cfg.predecessors(to) {
                [only] if self.writes[only] => break,
                [only] if only == from => return true,
                [only] => to = only,
                _ => break,
            }
        }
        false
    }
}

/// Whether `inst` has effects only because it branches, or feeds a branch.
fn is_only_control(function: &Function, inst: Inst) -> bool {
    !function[inst].has(Properties::STORES | Properties::EFFECTS) && function[inst].access.is_simple()
}
