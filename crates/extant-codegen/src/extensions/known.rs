//! Known bits and sign bits of whole registers in selected code.

use extant_bits::{FactSolver, Facts};
use extant_mir::{Block, ControlFlow, Function, Inst, Properties, Reg, SparseSet, op};

use super::{Candidate, general_result, is_move};
use crate::semantics::{BitFacts, Semantics, Source, Term};

/// How many dominators are searched for a branch on an extension's input.
const FARTHEST_BRANCH: usize = 8;

/// The facts of some registers, and of all that they depend on.
#[derive(Default)]
pub struct Known {
    slice: SparseSet,
    order: Vec<u32>,
    solver: FactSolver,
}

/// The facts of `reg`, given those of the registers that its producer reads, or none while one is not reached yet.
fn transfer(
    function: &Function,
    target: &dyn BitFacts,
    semantics: &mut Semantics,
    reg: Reg,
    mut input: impl FnMut(Reg) -> Option<Facts>,
) -> Option<Facts> {
    let unknown = Facts::unknown(function.machine.word.bits());
    let Some(inst) = function.producer(reg).filter(|&inst| general_result(function, inst) == Some(reg)) else {
        return Some(unknown);
    };
    if is_move(function, inst) {
        return function.input_regs(inst).filter_map(input).reduce(Facts::meet);
    }
    let mut at = |index: usize| function.inputs(inst)[index].as_reg().map_or(Some(unknown), &mut input);
    let promised = match function[inst].opcode() {
        op::KNOWN_ZEXT => Facts::zero_extended,
        op::KNOWN_SEXT => Facts::sign_extended,
        _ => {
            semantics.read(target, function, inst);
            return semantics.forward(at);
        }
    };
    let promise = promised(function.ty(reg).bits(), function.inputs(inst)[1].imm() as u32);
    Some(at(0)?.refine(promise.anyext(unknown.width())))
}

/// The register that `reg` is a copy of.
pub fn past_copies(function: &Function, reg: Reg) -> Reg {
    const LONGEST_CHAIN: usize = 4;
    function.copy_chain(reg).take(LONGEST_CHAIN).last().unwrap_or(reg)
}

/// What holds of `reg` whatever its producer reads.
pub fn by_producer_alone(function: &Function, target: &dyn BitFacts, semantics: &mut Semantics, reg: Reg) -> Facts {
    let unknown = Facts::unknown(function.machine.word.bits());
    transfer(function, target, semantics, past_copies(function, reg), |_| Some(unknown)).unwrap_or(unknown)
}

impl Known {
    pub fn solve(
        &mut self,
        function: &Function,
        target: &dyn BitFacts,
        semantics: &mut Semantics,
        wanted: impl Iterator<Item = Reg>,
    ) {
        let (slice, word) = (&mut self.slice, function.machine.word.bits());
        slice.clear();
        wanted.for_each(|reg| slice.insert(reg));
        let mut next = 0;
        while let Some(&reg) = slice.regs().get(next) {
            let has_stated_inputs = |&inst: &Inst| !function[inst].has(Properties::LOADS | Properties::EFFECTS);
            let inputs =
                function.producer(reg).filter(has_stated_inputs).into_iter().flat_map(|inst| function.input_regs(inst));
            inputs.filter(|&input| function.ty(input).is_scalar_int()).for_each(|input| slice.insert(input));
            next += 1;
        }
        self.order.clear();
        self.order.extend(0..slice.regs().len() as u32);
        // Registers are mostly numbered with definitions before uses.
        self.order.sort_unstable_by_key(|&number| slice.regs()[number as usize]);
        self.solver.solve(self.order.len(), &self.order, |number, inputs| {
            let input = |reg| slice.number(reg).map_or(Some(Facts::unknown(word)), |number| inputs.get(number, word));
            transfer(function, target, semantics, slice.regs()[number as usize], input)
        });
    }

    pub fn facts(&self, function: &Function, reg: Reg) -> Facts {
        let word = function.machine.word.bits();
        self.slice.number(reg).map_or(Facts::unknown(word), |number| self.solver.get(number, word))
    }
}

/// `facts` of the input of `extension`, and what the branches on the way to it add.
pub fn under_branches(
    function: &Function,
    flow: &ControlFlow,
    target: &dyn BitFacts,
    semantics: &mut Semantics,
    extension: Candidate,
    facts: Facts,
) -> Facts {
    let subject = past_copies(function, extension.source);
    if function.use_count(subject) == 1 && function.use_count(extension.source) == 1 {
        return facts;
    }
    let dominators =
        std::iter::successors(Some(function.block_of(extension.inst)), |&block| flow.dominators.parent(block));
    dominators.take(FARTHEST_BRANCH).fold(facts, |facts, block| match *flow.cfg.predecessors(block) {
        [from] => on_edge(function, target, semantics, (from, block), subject, facts).unwrap_or(facts),
        _ => facts,
    })
}

/// What is known of `subject` on an edge, if its branch compares it with a constant.
fn on_edge(
    function: &Function,
    target: &dyn BitFacts,
    semantics: &mut Semantics,
    (from, to): (Block, Block),
    subject: Reg,
    facts: Facts,
) -> Option<Facts> {
    let mut compare = function.terminator(from);
    semantics.read(target, function, compare);
    let predicate = semantics.condition?;
    let mut edges = function.successors(from).map(|successor| successor == to);
    let (is_taken, is_other) = (edges.next()?, edges.next()?);
    let predicate = (is_taken != is_other).then_some(if is_taken { predicate } else { predicate.negated() })?;
    if semantics.compared.is_none() {
        compare = function.insts_backward(from).find(|&inst| function[inst].has(Properties::WRITES_FLAGS))?;
        semantics.read(target, function, compare);
    }
    let (a, b) = semantics.compared?;
    let step = |term: Term| semantics.steps[term.0 as usize];
    let (Source::Input(index), Source::Constant(bound)) = (step(a).source, step(b).source) else { return None };
    function.inputs(compare)[index as usize].as_reg().filter(|&reg| past_copies(function, reg) == subject)?;
    let width = step(a).width;
    let low = facts.trunc(width).assuming(predicate, Facts::constant(width, bound as u128));
    Some(facts.refine(low.anyext(facts.width())))
}
