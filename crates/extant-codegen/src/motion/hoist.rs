//! `hoist`: loop-invariant code motion (LICM). `preheaders` makes the blocks that it hoists into.
//!
//! It ignores register pressure: the allocator rematerializes a cheap instruction instead of spilling it, and reloading
//! any other costs about as much as computing it.

use extant_mir::{
    Block, Constraint, ControlFlow, EdgeSplitter, Function, Inst, Operand, Position, Properties, Reg, SecondaryMap, op,
};

use super::has_free_results;

/// What runs in a smaller share of a loop's iterations than this, such as one arm of an interpreter, stays there.
const RARE: f32 = 1.0 / 32.0;
/// Limits the work on absurdly deep nests.
const MOST_LEVELS: usize = 8;

/// Gives each loop that is entered by a conditional branch a block of its own on that edge.
pub fn add_preheaders(function: &mut Function, flow: &mut ControlFlow, splitter: &mut EdgeSplitter) {
    let enters_loop = |from: Block, to: Block| {
        flow.loops.is_header(to) && flow.cfg.successors(from).len() > 1 && flow.dominators.parent(to) == Some(from)
    };
    if flow.loops.all().len() > 0 && splitter.split(function, enters_loop) {
        flow.compute(function);
    }
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Hoist {
    /// Whether some user reads the register where it is, and does not have it copied.
    is_read_in_place: SecondaryMap<Reg, bool>,
}

impl Hoist {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow) {
        if flow.loops.all().len() == 0 {
            return;
        }
        let in_loops = || flow.cfg.order().iter().copied().filter(|&block| flow.loops.depth(block) > 0);
        self.is_read_in_place.clear();
        self.is_read_in_place.resize(function.reg_count());
        for inst in
            in_loops().flat_map(|block| function.insts(block)).filter(|&inst| function[inst].opcode() != op::PHI)
        {
            let overwritten =
                usize::from(function[inst].has(Properties::TIED) && !function[inst].has(Properties::COMMUTES));
            for input in &function.inputs(inst)[overwritten..] {
                if let Operand::Reg(reg, Constraint::Any) = input {
                    self.is_read_in_place[*reg] = true;
                }
            }
        }
        for block in in_loops() {
            let mut cursor = function.first(block);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                if let Some(outside) = self.destination(function, flow, block, inst) {
                    function.move_to(inst, Position::Before(function.terminator(outside)));
                }
            }
        }
    }

    fn destination(&self, function: &Function, flow: &ControlFlow, block: Block, inst: Inst) -> Option<Block> {
        let data = &function[inst];
        if !data.is_pure()
            || (data.has(Properties::TRAPS) && !data.access.is_invariant)
            || !has_free_results(function, inst)
        {
            return None;
        }
        let is_as_cheap_as_a_copy = data.has(Properties::CHEAP) && function.input_regs(inst).next().is_none();
        if is_as_cheap_as_a_copy && (data.opcode() == op::UNDEFINED || !self.is_read_in_place[function.result(inst)]) {
            return None;
        }
        let mut best = block;
        for around in std::iter::successors(flow.loops.innermost(block), |&id| flow.loops.parent(id)).take(MOST_LEVELS)
        {
            let is_inside = |producer: Inst| flow.loops.contains(around, function.block_of(producer));
            if function.input_regs(inst).any(|reg| function.producer(reg).is_some_and(is_inside)) {
                break;
            }
            let header = flow.loops.header(around);
            if function[best].frequency < RARE * function[header].frequency {
                break;
            }
            let outside = flow.dominators.parent(header)?;
            let spoils_flags = data.has(Properties::WRITES_FLAGS)
                && function[function.terminator(outside)].has(Properties::READS_FLAGS);
            if function[outside].frequency < function[best].frequency * 0.9 && !spoils_flags {
                best = outside;
            }
        }
        (best != block).then_some(best)
    }
}
