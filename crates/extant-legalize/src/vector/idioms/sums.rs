//! Partial reductions: keeps an accumulator in one register, if only the sum of its lanes is ever read.
//!
//! It does not matter to such a vector which lane a term is added to. So an extended term can be widened by adding
//! up neighbours, which halves the work at each step where extending would double it.

use extant_mir::{Builder, ControlFlow, Function, Inst, Operand, Reg, SecondaryMap, Ty, VectorMatch, op};
use smallvec::{SmallVec, smallvec};

use super::super::VectorLegality;
use super::super::lanes::{FULL, filling};
use super::{extension, is_natural};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
enum Role {
    #[default]
    Other,
    /// A sum or a phi whose users are all accumulators and reductions.
    Accumulator,
    /// An accumulator, and the one register that has the same total.
    Folded(Reg),
}

/// Buffers that are reused between functions.
#[derive(Debug, Default)]
pub struct Scratch {
    roles: SecondaryMap<Reg, Role>,
    /// Every sum, phi and reduction of long vectors, with producers first.
    candidates: Vec<Inst>,
    observed: Vec<Reg>,
}

/// Folds the accumulators of each type of which one has an extended term.
pub fn run(function: &mut Function, flow: &ControlFlow, target: &dyn VectorLegality, scratch: &mut Scratch) {
    scratch.find_accumulators(function, flow);
    let is_widening = |reg: Reg| {
        let source = function.extended(reg).map(|(narrow, _)| function.ty(narrow));
        source.is_some_and(|ty| is_natural(ty) && target.has_vector(op::G_UADD_NEIGHBOURS, filling(FULL, ty)))
            || sums_in_pairs(function, target, reg)
    };
    let mut gaining = SmallVec::<[Ty; 4]>::new();
    for term in scratch.candidates.iter().flat_map(|&inst| function.input_regs(inst)) {
        if is_widening(term) && !gaining.contains(&function.ty(term)) {
            gaining.push(function.ty(term));
        }
    }
    scratch.candidates.retain(|&inst| gaining.contains(&function.ty(function.input(inst, 0))));
    scratch.fold(function, target);
}

/// Whether `inst` is a sum, a phi or an additive reduction of vectors that fill several registers.
fn is_candidate(function: &Function, inst: Inst) -> bool {
    let adds = match function[inst].opcode() {
        op::G_ADD | op::PHI => true,
        op::G_REDUCE => function.inputs(inst)[1].imm() == op::G_ADD.row() as i64,
        _ => false,
    };
    adds && {
        let ty = function.ty(function.input(inst, 0));
        is_natural(ty) && !ty.is_float() && ty.lanes().is_power_of_two() && ty.total_bits() > FULL
    }
}

impl Scratch {
    fn find_accumulators(&mut self, function: &Function, flow: &ControlFlow) {
        self.roles.clear();
        self.candidates.clear();
        for inst in flow.cfg.order().iter().flat_map(|&block| function.insts(block)) {
            if is_candidate(function, inst) {
                self.candidates.push(inst);
                self.roles[function.result(inst)] = Role::Accumulator;
            } else {
                self.observed.extend(function.input_regs(inst).filter(|&reg| function.ty(reg).is_vector()));
            }
        }
        while let Some(reg) = self.observed.pop() {
            if std::mem::replace(&mut self.roles[reg], Role::Other) == Role::Accumulator {
                self.observed.extend(function.producer(reg).into_iter().flat_map(|inst| function.input_regs(inst)));
            }
        }
        self.candidates.retain(|&inst| self.roles[function.result(inst)] == Role::Accumulator);
    }

    fn fold(&mut self, function: &mut Function, target: &dyn VectorLegality) {
        for &inst in &self.candidates {
            let (result, ty) = (function.result(inst), function.ty(function.input(inst, 0)));
            let inputs: SmallVec<[Reg; 2]> = function.input_regs(inst).collect();
            let mut builder = function.before(inst);
            match builder[inst].opcode() {
                op::PHI => self.roles[result] = Role::Folded(builder.value(op::PHI, filling(FULL, ty), ())),
                op::G_ADD => self.roles[result] = Role::Folded(self.total(&mut builder, target, &inputs)),
                _ => {
                    let total = self.total(&mut builder, target, &inputs);
                    function.set_input_reg(inst, 0, total);
                }
            }
        }
        for &inst in &self.candidates {
            let Role::Folded(folded) = self.roles[function.result(inst)] else { continue };
            if function[inst].opcode() == op::PHI {
                let mut inputs = SmallVec::<[Operand; 4]>::from_slice(function.inputs(inst));
                for pair in inputs.chunks_exact_mut(2) {
                    let mut builder = function.before(function.terminator(pair[1].block()));
                    pair[0] = self.total(&mut builder, target, &[pair[0].reg()]).into();
                }
                function.set_inputs(function.producer(folded).expect("a phi is folded into a phi"), &inputs);
            }
            function.erase(inst);
        }
    }

    /// One register whose lanes add up to all those of `terms`.
    fn total(&self, builder: &mut Builder, target: &dyn VectorLegality, terms: &[Reg]) -> Reg {
        let mut parts = SmallVec::<[Reg; 8]>::new();
        for &term in terms {
            match self.roles[term] {
                Role::Folded(folded) => parts.insert(0, folded),
                _ => parts.extend(registers_of(builder, target, term)),
            }
        }
        parts[1..].iter().fold(parts[0], |sum, &part| builder.binary(op::G_ADD, sum, part))
    }
}

/// Whether `term` is a product whose neighbouring lanes the target adds as it makes them.
fn sums_in_pairs(function: &Function, target: &dyn VectorLegality, term: Reg) -> bool {
    let ty = function.ty(term);
    ty.total_bits() > FULL
        && function.produced_by(term, op::G_SMULL).is_some()
        && target.adds_neighbouring_products(ty.element())
}

/// Single registers whose lanes add up to those of `term`.
fn registers_of(builder: &mut Builder, target: &dyn VectorLegality, mut term: Reg) -> SmallVec<[Reg; 4]> {
    let ty = filling(FULL, builder.ty(term));
    if builder.constant(term) == Some(0) {
        return smallvec![builder.add_constant(ty, 0)];
    }
    if let Some((mut narrow, is_signed)) = builder.extended(term).filter(|&(narrow, _)| is_natural(builder.ty(narrow)))
    {
        let opcode = if is_signed { op::G_SADD_NEIGHBOURS } else { op::G_UADD_NEIGHBOURS };
        let has_room = |from: Ty| from.bits() < ty.bits() && from.lanes() > ty.lanes();
        while let Some(from) =
            Some(builder.ty(narrow)).filter(|&from| has_room(from) && target.has_vector(opcode, filling(FULL, from)))
        {
            narrow = builder.value(opcode, from.with_bits(2 * from.bits()).with_lanes(from.lanes() / 2), narrow);
        }
        let wide = builder.ty(narrow).with_bits(ty.bits());
        term = builder.resize(extension(is_signed), wide, narrow);
    }
    if sums_in_pairs(builder, target, term) {
        let count = builder.ty(term).lanes();
        let [even, odd] = [0, 1].map(|start| builder.shuffle(term, term, (start..count).step_by(2).map(Some)));
        term = builder.binary(op::G_ADD, even, odd);
    }
    let starts = (0..builder.ty(term).lanes()).step_by(ty.lanes() as usize);
    starts.map(|start| builder.shuffle(term, term, (start..start + ty.lanes()).map(Some))).collect()
}
