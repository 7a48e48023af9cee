//! Partial reductions: keeps an accumulator in one register, if only the sum of its lanes is ever read.
//!
//! It does not matter to such a vector which lane a term is added to. So an extended term can be widened by adding
//! up neighbours, which halves the work at each step where extending would double it. A wide register may so give way to
//! one of 128 bits.

use extant_mir::{Block, Builder, Function, Inst, Operand, Reg, SecondaryMap, Ty, VectorMatch, op};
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
    /// The types that are folded, each with that of its one register.
    folded_types: Vec<(Ty, Ty)>,
}

/// Folds the accumulators of each type of which one has an extended term.
pub fn run(function: &mut Function, blocks: &[Block], target: &dyn VectorLegality, scratch: &mut Scratch) {
    scratch.find_accumulators(function, blocks);
    let folded = &mut scratch.folded_types;
    folded.clear();
    for term in scratch.candidates.iter().flat_map(|&inst| function.input_regs(inst)) {
        let Some(bits) = folded_bits(function, target, term) else { continue };
        let (ty, register) = (function.ty(term), filling(bits, function.ty(term)));
        match folded.iter_mut().find(|entry| entry.0 == ty) {
            Some(entry) if register.lanes() < entry.1.lanes() => entry.1 = register,
            Some(_) => {}
            None => folded.push((ty, register)),
        }
    }
    scratch.candidates.retain(|&inst| folded.iter().any(|entry| entry.0 == function.ty(function.input(inst, 0))));
    scratch.fold(function, target);
}

/// If folding gains on `term`, the widest register that its sums fill.
fn folded_bits(function: &Function, target: &dyn VectorLegality, term: Reg) -> Option<u32> {
    let (ty, wide) = (function.ty(term), target.register_bits());
    let register = if target.has_vector(op::G_ADD, filling(wide, Ty::I32)) { wide } else { FULL };
    // An accumulator of 128 bits cannot shrink, and gains only from a sum of distances.
    let (bits, can_shrink) = (register.min(ty.total_bits() / 2).max(FULL), ty.total_bits() > FULL);
    if can_shrink && factors(function, target, term).is_some() {
        return Some(bits);
    }
    let (narrow, is_signed) = function.extended(term).filter(|&(narrow, _)| is_natural(function.ty(narrow)))?;
    // One register of plain terms takes one extension, and nothing beats that.
    let is_split = ty.total_bits() > register;
    if adds_distances(target, function.ty(narrow), is_signed) {
        let gains = is_split || function.produced_by(narrow, op::G_UABD).is_some();
        return gains.then_some(function.ty(narrow).total_bits().clamp(FULL, bits));
    }
    let gains = is_split || can_shrink && byte_factors(function, target, narrow, is_signed).is_some();
    (gains && target.has_vector(op::G_UADD_NEIGHBOURS, filling(FULL, function.ty(narrow)))).then_some(bits)
}

/// Whether `inst` is a sum, a phi or an additive reduction of vectors of at least 128 bits.
fn is_candidate(function: &Function, inst: Inst) -> bool {
    let adds = match function[inst].opcode() {
        op::G_ADD | op::PHI => true,
        op::G_REDUCE => function.inputs(inst)[1].imm() == op::G_ADD.row() as i64,
        _ => false,
    };
    adds && {
        let ty = function.ty(function.input(inst, 0));
        is_natural(ty) && !ty.is_float() && ty.lanes().is_power_of_two() && ty.total_bits() >= FULL
    }
}

impl Scratch {
    fn find_accumulators(&mut self, function: &Function, blocks: &[Block]) {
        self.roles.clear();
        self.candidates.clear();
        for inst in blocks.iter().flat_map(|&block| function.insts(block)) {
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
            let (mut builder, register) = (function.before(inst), self.register_for(ty));
            match builder[inst].opcode() {
                op::PHI => self.roles[result] = Role::Folded(builder.value(op::PHI, register, ())),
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

    fn register_for(&self, ty: Ty) -> Ty {
        self.folded_types.iter().find(|entry| entry.0 == ty).expect("only accumulators of these types are left").1
    }

    /// One register whose lanes add up to all those of `terms`.
    fn total(&self, builder: &mut Builder, target: &dyn VectorLegality, terms: &[Reg]) -> Reg {
        let (mut parts, register) = (SmallVec::<[Reg; 8]>::new(), self.register_for(builder.ty(terms[0])));
        for &term in terms {
            match self.roles[term] {
                Role::Folded(folded) => parts.insert(0, folded),
                _ => parts.extend(registers_of(builder, target, term, register)),
            }
        }
        parts[1..].iter().fold(parts[0], |sum, &part| builder.binary(op::G_ADD, sum, part))
    }
}

/// The factors of `term`, if it is a product whose neighbouring lanes the target adds as it makes them.
fn factors(function: &Function, target: &dyn VectorLegality, term: Reg) -> Option<[Reg; 2]> {
    let adds_them = |factors: &[Reg; 2]| target.has_vector(op::G_SADD_PRODUCTS, filling(FULL, function.ty(factors[0])));
    function.both(term, op::G_SMULL).filter(adds_them)
}

/// The same for a product of bytes that is extended as they were. Selection extends them to multiply them anyway.
fn byte_factors(function: &Function, target: &dyn VectorLegality, product: Reg, is_signed: bool) -> Option<[Reg; 2]> {
    let factors = function.both(product, if is_signed { op::G_SMULL } else { op::G_UMULL })?;
    (function.ty(product).bits() == 16 && target.has_vector(op::G_SADD_PRODUCTS, filling(FULL, Ty::I16)))
        .then_some(factors)
}

/// Whether the target adds up the lanes of `narrow` eight at a time.
fn adds_distances(target: &dyn VectorLegality, narrow: Ty, is_signed: bool) -> bool {
    !is_signed
        && narrow.bits() == 8
        && narrow.lanes() >= 4
        && target.has_vector(op::G_ADD_DISTANCES, filling(FULL, narrow))
}

/// A vector of at least 128 bits whose lanes of `element` add up to the unsigned `bytes`.
fn add_bytes(builder: &mut Builder, bytes: Reg, element: Ty) -> Reg {
    let ty = builder.ty(bytes);
    let (zero, count) = (builder.add_constant(ty, 0), ty.lanes().max(FULL / 8));
    let sides = builder.both(bytes, op::G_UABD).unwrap_or([bytes, zero]);
    let sides =
        sides.map(|side| builder.shuffle(side, zero, (0..count).map(|lane| Some(lane.min(2 * ty.lanes() - 1)))));
    let sums = builder.value(op::G_ADD_DISTANCES, Ty::I64.with_lanes(count / 8), &sides[..]);
    builder.bitcast(filling(8 * count, element), sums)
}

/// Single registers of type `ty` whose lanes add up to those of `term`.
fn registers_of(builder: &mut Builder, target: &dyn VectorLegality, mut term: Reg, ty: Ty) -> SmallVec<[Reg; 4]> {
    let paired = |from: Ty| from.with_bits(2 * from.bits()).with_lanes(from.lanes() / 2);
    if builder.constant(term) == Some(0) {
        return smallvec![builder.add_constant(ty, 0)];
    }
    match builder.extended(term).filter(|&(narrow, _)| is_natural(builder.ty(narrow))) {
        Some((bytes, is_signed))
            if adds_distances(target, builder.ty(bytes), is_signed)
                && builder.ty(bytes).total_bits().max(FULL) >= ty.total_bits() =>
        {
            term = add_bytes(builder, bytes, ty);
        }
        Some((mut narrow, is_signed)) => {
            let opcode = if is_signed { op::G_SADD_NEIGHBOURS } else { op::G_UADD_NEIGHBOURS };
            let has_room = |from: Ty| from.bits() < ty.bits() && from.lanes() > ty.lanes();
            while let Some(from) = Some(builder.ty(narrow))
                .filter(|&from| has_room(from) && target.has_vector(opcode, filling(FULL, from)))
            {
                narrow = match byte_factors(builder, target, narrow, is_signed) {
                    Some(bytes) => {
                        let words = bytes.map(|factor| builder.value(extension(is_signed), from, factor));
                        builder.value(op::G_SADD_PRODUCTS, paired(from), &words[..])
                    }
                    None => builder.value(opcode, paired(from), narrow),
                };
            }
            let wide = builder.ty(narrow).with_bits(ty.bits());
            term = builder.resize(extension(is_signed), wide, narrow);
        }
        None => {
            if let Some(factors) = factors(builder, target, term).filter(|_| builder.ty(term).lanes() > ty.lanes()) {
                let sums = paired(builder.ty(factors[0]));
                term = builder.value(op::G_SADD_PRODUCTS, sums, &factors[..]);
            }
        }
    }
    let starts = (0..builder.ty(term).lanes()).step_by(ty.lanes() as usize);
    starts.map(|start| builder.shuffle(term, term, (start..start + ty.lanes()).map(Some))).collect()
}
