//! `share`: common subexpression elimination (CSE) and copy propagation. It also removes repeated comparisons.

use std::hash::BuildHasher;

use extant_mir::{Block, ControlFlow, Forwarding, Function, Inst, Properties, SecondaryMap, op};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::has_free_results;

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Share {
    forwarding: Forwarding,
    /// The latest instruction with each hash, and the region that it is in. In the dominator tree's preorder, an
    /// earlier one can dominate nothing that the latest does not.
    latest: FxHashMap<u64, (Inst, u32)>,
    /// For each block, the region at its end. A region is an extended basic block with no call in it.
    region_at_end: SecondaryMap<Block, u32>,
    regions: u32,
}

impl Share {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow) {
        self.forwarding.reset(function);
        self.latest.clear();
        self.latest.shrink_to(function.reg_count());
        self.region_at_end.resize(function.block_count());
        self.regions = 0;
        for &block in flow.dominators.preorder() {
            self.visit(function, flow, block);
        }
        for &block in flow.cfg.order() {
            let mut cursor = function.first(block);
            while let Some(phi) = cursor.filter(|&inst| function[inst].opcode() == op::PHI) {
                self.forwarding.apply(function, phi);
                cursor = function.next(phi);
            }
        }
    }

    fn new_region(&mut self) -> u32 {
        self.regions += 1;
        self.regions
    }

    fn visit(&mut self, function: &mut Function, flow: &ControlFlow, block: Block) {
        let mut region = match flow.cfg.predecessors(block) {
            [only] => self.region_at_end[*only],
            _ => self.new_region(),
        };
        let mut flags_from = None;
        let mut cursor = function.first(block);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            let data = function[inst];
            if data.opcode() == op::PHI {
                continue;
            }
            self.forwarding.apply(function, inst);
            if data.has(Properties::CALL) {
                region = self.new_region();
            }
            if data.opcode() == op::COPY {
                self.forward_copy(function, inst);
            } else if data.is_pure() && data.opcode() != op::UNDEFINED && has_free_results(function, inst) {
                self.reuse_or_remember(function, flow, inst, region);
            } else if flags_from
                .is_some_and(|earlier| is_comparison(function, inst) && are_alike(function, earlier, inst))
            {
                function.erase(inst);
            }
            if data.has(Properties::WRITES_FLAGS) && function.is_placed(inst) {
                flags_from = Some(inst);
            }
        }
        self.region_at_end[block] = region;
    }

    fn forward_copy(&mut self, function: &mut Function, copy: Inst) {
        if let [Some(to), Some(from)] = [0, 1].map(|index| function.operands(copy)[index].as_reg())
            && function.class(to) == function.class(from)
        {
            self.forwarding.insert(to, from);
            function.erase(copy);
        }
    }

    fn reuse_or_remember(&mut self, function: &mut Function, flow: &ControlFlow, inst: Inst, region: u32) {
        let data = &function[inst];
        let hash = FxBuildHasher.hash_one((data.opcode(), data.shape, function.inputs(inst)));
        let entry = self.latest.entry(hash).or_insert((inst, region));
        let (earlier, earlier_region) = *entry;
        // A value that is cheap to rematerialize is not worth a register across a call or a join.
        let is_cheap = data.has(Properties::CHEAP) && function.input_regs(inst).next().is_none();
        let is_usable = earlier != inst
            && (region == earlier_region || !is_cheap)
            && flow.dominators.dominates(function.block_of(earlier), function.block_of(inst))
            && are_alike(function, earlier, inst);
        if is_usable {
            for (new, old) in function.result_regs(inst).zip(function.result_regs(earlier)) {
                self.forwarding.insert(new, old);
            }
            function.erase(inst);
        } else {
            *entry = (inst, region);
        }
    }
}

/// Whether `inst` does nothing but set the flags from its registers.
fn is_comparison(function: &Function, inst: Inst) -> bool {
    let others = Properties::READS_FLAGS | Properties::LOADS | Properties::STORES | Properties::EFFECTS;
    function[inst].has(Properties::WRITES_FLAGS) && !function[inst].has(others) && function.results(inst).is_empty()
}

fn are_alike(function: &Function, a: Inst, b: Inst) -> bool {
    let classes = |inst| function.result_regs(inst).map(|reg| function.class(reg));
    (function[a].opcode(), function[a].shape) == (function[b].opcode(), function[b].shape)
        && function.inputs(a) == function.inputs(b)
        && classes(a).eq(classes(b))
}
