//! `induction`: loop strength reduction. Indexed accesses get pointers of their own where that is cheaper, and a
//! counter with no other use counts down to zero. Those that stay indexed add their invariants before the loop.
//!
//! Needs legal generic MIR with frequencies and preheaders. Changes only innermost loops with one latch, and no edge.

mod affine;
mod rewrite;

use extant_graph::{Lists, Loop};
use extant_mir::facts::comparison_on_edge;
use extant_mir::{Block, ControlFlow, EntityRef, Function, Inst, Pred, Properties, Reg, Ty, op};
use smallvec::SmallVec;

use self::affine::{Counter, Scope, Stream};
use self::rewrite::{index_from_one_base, replace_exit_test, walk_by_pointer};

/// Loops with more counters or streams than this have high register pressure already.
const MOST_STREAMS: usize = 8;
/// The least saving, in instructions for each iteration, that pays for the code before the loop.
const LEAST_GAIN: f32 = 0.6;

/// What a multiplication counts for, since it takes longer than an addition.
const PRODUCT_COST: u32 = 2;

/// A target's part in this pass.
pub trait Addressing {
    /// How many instructions beyond the access itself it takes to load or store `bytes` of a `ty` at
    /// `base + index * scale`, plus a constant if `has_offset`.
    fn indexing_cost(&self, ty: Ty, bytes: u32, scale: i64, has_offset: bool) -> u32;

    /// Whether such an access can also add `step` to its base register.
    fn increments_for_free(&self, ty: Ty, bytes: u32, step: i64) -> bool;

    /// Whether a branch compares two registers by itself, so that counting down to zero saves nothing.
    fn branches_on_comparisons(&self) -> bool {
        false
    }
}

/// The accesses of one stream.
#[derive(Debug)]
struct Group {
    stream: Stream,
    /// Each access, and its constant.
    accesses: SmallVec<[(Inst, i64); 4]>,
    /// Instructions for each iteration, as the code is and with a pointer.
    indexed_cost: f32,
    pointer_cost: f32,
    /// Whether an access happens in every iteration, and the address moves by a constant.
    is_steady: bool,
    /// Whether an address adds something to its index, though the accesses could do with one base and the counter.
    has_needless_sum: bool,
}

/// The blocks at a loop's entry and back edge.
#[derive(Clone, Copy)]
struct LoopBlocks {
    around: Loop,
    preheader: Block,
    header: Block,
    latch: Block,
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Induction {
    pairs: Vec<(u32, Block)>,
    blocks: Lists<Block>,
    counters: Vec<Counter>,
    groups: Vec<Group>,
    /// The instructions that compute the addresses of each counter's groups.
    steps: Vec<(usize, Inst)>,
}

impl Induction {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow, target: &dyn Addressing) {
        self.pairs.clear();
        self.pairs
            .extend(flow.cfg.order().iter().filter_map(|&block| Some((flow.loops.innermost(block)?.as_u32(), block))));
        self.blocks.group(flow.loops.all().len(), &self.pairs);
        for around in flow.loops.all().filter(|&around| flow.loops.is_leaf(around)) {
            let header = flow.loops.header(around);
            let &[a, b] = flow.cfg.predecessors(header) else { continue };
            let (preheader, latch) = if flow.loops.contains(around, a) { (b, a) } else { (a, b) };
            let loop_blocks = LoopBlocks { around, preheader, header, latch };
            self.find_counters(function, loop_blocks);
            if function[function.terminator(preheader)].opcode() == op::JUMP
                && self.find_groups(function, flow, loop_blocks, target)
            {
                (0..self.counters.len()).for_each(|counter| self.improve(function, flow, loop_blocks, counter, target));
            }
        }
    }

    fn find_counters(&mut self, function: &Function, loop_blocks: LoopBlocks) {
        let as_counter = |phi: Inst| {
            let from = |block: Block| function.phi_inputs(phi).find(|input| input.1 == block).map(|input| input.0);
            let (value, start, next) = (function.result(phi), from(loop_blocks.preheader)?, from(loop_blocks.latch)?);
            let sum = function.produced_by(next, op::G_ADD).filter(|&sum| function.input(sum, 0) == value)?;
            let step = function.constant(function.input(sum, 1)).filter(|_| function.ty(value).is_scalar_int())?;
            Some(Counter { value, start, next, step })
        };
        self.counters.clear();
        self.counters.extend(function.phis(loop_blocks.header).filter_map(as_counter).take(MOST_STREAMS));
    }

    /// Sorts the loop's accesses into groups. Returns whether the loop is worth any work.
    fn find_groups(
        &mut self,
        function: &Function,
        flow: &ControlFlow,
        loop_blocks: LoopBlocks,
        target: &dyn Addressing,
    ) -> bool {
        self.groups.clear();
        self.steps.clear();
        let scope = Scope { function, flow, around: loop_blocks.around, counters: &self.counters };
        let blocks = if self.counters.is_empty() { &[] } else { self.blocks.get(loop_blocks.around.index()) };
        for (block, inst) in blocks.iter().flat_map(|&block| function.insts(block).map(move |inst| (block, inst))) {
            let share = f32::min(function[block].frequency / function[loop_blocks.header].frequency, 1.0);
            // Across a call, each new pointer would take a register that must be saved.
            if function[inst].has(Properties::CALL) && share > 0.1 {
                return false;
            }
            let Some(address) = address_input(function, inst).map(|index| function.input(inst, index)) else {
                continue;
            };
            let Some(affine) = scope.analyse(address) else { continue };
            let Stream { counter: Some(counter), scale, ref invariants, ref stride } = affine.stream else { continue };
            if invariants.is_empty() && scale == 1 && stride.is_none() {
                continue;
            }
            let (ty, bytes) = (function.ty(function.operands(inst)[0].reg()), function[inst].access.bytes);
            let cost = target.indexing_cost(ty, bytes, scale, affine.offset != 0)
                + invariants.len().saturating_sub(1) as u32
                + stride.as_ref().map_or(0, |stride| PRODUCT_COST + stride.invariants.len() as u32);
            let is_steady = flow.dominators.dominates(block, loop_blocks.latch);
            let is_free = share > 0.9
                && is_steady
                && stride.is_none()
                && target.increments_for_free(ty, bytes, scale.wrapping_mul(self.counters[counter].step));
            let adds_to_counter = |&step: &Inst| {
                matches!(function[step].opcode(), op::G_ADD | op::G_OR)
                    && function.input(step, 0) == self.counters[counter].value
                    && function.constant(function.input(step, 1)).is_some()
            };
            let has_needless_sum = (invariants.len() > 1 || affine.steps.iter().any(adds_to_counter) && scale != 1)
                && share > 0.5
                && stride.is_none()
                && !invariants.is_empty()
                && target.indexing_cost(ty, bytes, scale, true) == 0;
            self.steps.extend(affine.steps.iter().map(|&step| (counter, step)));
            let index = self.groups.iter().position(|group| group.stream == affine.stream).unwrap_or_else(|| {
                let accesses = SmallVec::new();
                self.groups.push(Group {
                    stream: affine.stream,
                    accesses,
                    indexed_cost: 0.0,
                    pointer_cost: 1.0,
                    is_steady: false,
                    has_needless_sum: false,
                });
                self.groups.len() - 1
            });
            let group = &mut self.groups[index];
            group.accesses.push((inst, affine.offset));
            group.indexed_cost = group.indexed_cost.max(if has_needless_sum { 0.0 } else { cost as f32 * share });
            group.pointer_cost = if is_free { 0.0 } else { group.pointer_cost };
            group.has_needless_sum |= has_needless_sum;
            group.is_steady |= is_steady && group.stream.stride.is_none();
            if self.groups.len() > MOST_STREAMS {
                return false;
            }
        }
        true
    }

    fn improve(
        &self,
        function: &mut Function,
        flow: &ControlFlow,
        loop_blocks: LoopBlocks,
        index: usize,
        target: &dyn Addressing,
    ) {
        let counter = self.counters[index];
        let groups = || self.groups.iter().filter(|group| group.stream.counter == Some(index));
        let gain = |group: &Group| group.indexed_cost - group.pointer_cost;
        let scope = Scope { function, flow, around: loop_blocks.around, counters: &self.counters };
        let exit = exit_test(&scope, loop_blocks, counter).filter(|_| self.serves_only_addresses(function, index));
        let runs_to_its_end =
            self.has_one_exit(function, flow, loop_blocks) && leaves_when_equal(function, loop_blocks);
        let moves = |group: &Group| group.is_steady && group.stream.scale.wrapping_mul(counter.step) != 0;
        let guide = groups().position(moves).filter(|_| runs_to_its_end && target.branches_on_comparisons());
        // Counting down saves the comparison; comparing a pointer saves the counter.
        let replaces_counter = exit.is_some()
            && (guide.is_some() || !target.branches_on_comparisons())
            && groups().map(gain).sum::<f32>() + 1.0
                >= groups().map(|group| gain(group).max(0.0)).sum::<f32>() + LEAST_GAIN;
        let mut guiding = None;
        for (position, group) in groups().enumerate() {
            if replaces_counter || gain(group) >= LEAST_GAIN {
                let pointer = walk_by_pointer(function, loop_blocks, counter, group);
                guiding = if guide == Some(position) { Some((pointer, group.stream.scale)) } else { guiding };
            } else if group.has_needless_sum {
                index_from_one_base(function, loop_blocks, counter, group);
            }
        }
        if let Some(compare) = exit.filter(|_| replaces_counter) {
            replace_exit_test(function, loop_blocks, counter, compare, guiding);
        }
    }

    /// Whether the loop surely runs to its bound, so that a pointer's end cannot have wrapped around.
    fn has_one_exit(&self, function: &Function, flow: &ControlFlow, loop_blocks: LoopBlocks) -> bool {
        let calls = |block: Block| function.insts(block).any(|inst| function[inst].has(Properties::CALL));
        let stays = |&block: &Block| {
            flow.cfg.successors(block).iter().all(|&next| flow.loops.contains(loop_blocks.around, next))
        };
        self.blocks
            .get(loop_blocks.around.index())
            .iter()
            .all(|block| (*block == loop_blocks.latch || stays(block)) && !calls(*block))
    }

    /// Whether the counter is used for nothing but its groups' addresses, its own increment and one comparison.
    fn serves_only_addresses(&self, function: &Function, index: usize) -> bool {
        let mut steps: SmallVec<[Inst; 32]> =
            self.steps.iter().filter(|step| step.0 == index).map(|step| step.1).collect();
        steps.sort_unstable();
        steps.dedup();
        let counter = self.counters[index];
        let values = || steps.iter().map(|&step| function.result(step)).chain([counter.value, counter.next]);
        let is_derived = |reg: Reg| {
            reg == counter.value
                || reg == counter.next
                || function.producer(reg).is_some_and(|inst| steps.binary_search(&inst).is_ok())
        };
        let by_steps = steps.iter().flat_map(|&step| function.input_regs(step)).filter(|&reg| is_derived(reg)).count();
        let by_accesses: usize = self
            .groups
            .iter()
            .filter(|group| group.stream.counter == Some(index))
            .map(|group| group.accesses.len())
            .sum();
        let (phi, increment, comparison) = (1, 1, 1);
        values().map(|reg| function.use_count(reg) as usize).sum::<usize>()
            == by_steps + by_accesses + phi + increment + comparison
    }
}

fn address_input(function: &Function, inst: Inst) -> Option<usize> {
    match function[inst].opcode() {
        op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_LOAD_FIELDS => Some(0),
        op::G_STORE | op::G_STORE_FIELDS | op::G_MASKED_LOAD | op::G_MASKED_STORE => {
            Some(function.inputs(inst).len() - 1)
        }
        _ => None,
    }
}

/// Whether the latch goes round again only while two values differ.
fn leaves_when_equal(function: &Function, loop_blocks: LoopBlocks) -> bool {
    comparison_on_edge(function, loop_blocks.latch, loop_blocks.header).is_some_and(|(pred, _)| pred == Pred::Ne)
}

/// The latch's test of whether the counter's next value has reached an invariant bound other than zero.
fn exit_test(scope: &Scope, loop_blocks: LoopBlocks, counter: Counter) -> Option<Inst> {
    let function = scope.function;
    let branch =
        Some(function.terminator(loop_blocks.latch)).filter(|&branch| function[branch].opcode() == op::G_BRCOND)?;
    let compare = function.produced_by(function.input(branch, 0), op::G_ICMP)?;
    let (a, b) = (function.input(compare, 1), function.input(compare, 2));
    let bound = if a == counter.next { b } else { Some(a).filter(|_| b == counter.next)? };
    let leaves = function.successors(loop_blocks.latch).any(|next| next != loop_blocks.header);
    let is_simple =
        function.inputs(compare)[0].pred().is_equality() && function.use_count(function.result(compare)) == 1;
    (leaves && is_simple && scope.is_invariant(bound) && function.constant(bound) != Some(0)).then_some(compare)
}
