//! Load and phi widening: chooses one extension for each narrow load, and for each web of narrow phis.
//!
//! Every user that extends such a value, or compares it and so will, votes with its block's frequency, through any
//! freeze. The winning extension moves into the load, or onto the inputs of the phis, and the old value becomes a
//! truncation of the new. Rules then find the users' own extensions redundant.

use extant_bits::Extension::{self, Sign, Zero};
use extant_mir::facts::{comparison_on_edge, extension_opcode};
use extant_mir::{Block, Flags, Function, Inst, Operand, Position, Pred, Properties, Reg, SparseSet, Ty, op};

use super::rewriter::Rewriter;
use super::{Costs, Phase};
use crate::journal::Change;

/// The part of an extension's cost that is expected to remain where users might fold it.
const SHARE_NOT_FOLDED: f32 = 0.6;

/// The votes on one load or phi.
#[derive(Clone, Copy)]
struct Ballot {
    reg: Reg,
    /// By extension: what its users would save.
    gain: [f32; 2],
    /// By extension: what the inputs of a phi would cost.
    cost: [f32; 2],
    /// The widest type that is asked for.
    bits: u32,
    /// How many operands have voted.
    votes: u32,
    /// What the last of them reads: the value, or a freeze of it.
    voted_on: Reg,
    /// By extension: whether some user cannot use it.
    refused: [bool; 2],
    /// Whether some user asks for no particular width.
    has_comparison: bool,
    /// For a phi, an earlier ballot of its web, or its own.
    web: u32,
    /// The phi that replaces it.
    wide: Option<Reg>,
}

#[derive(Default)]
pub struct Widener {
    /// The registers of the ballots, numbered alike.
    candidates: SparseSet,
    ballots: Vec<Ballot>,
    /// The extensions that have voted, if the journal is kept.
    voters: Vec<Inst>,
}

fn is_narrow(function: &Function, reg: Reg) -> bool {
    function.ty(reg).is_scalar_int() && (2..function.machine.word.bits()).contains(&function.ty(reg).bits())
}

/// `reg` as the sum of a value and a constant, which does not wrap as signed.
pub fn signed_step(function: &Function, reg: Reg) -> Option<(Reg, i64)> {
    let add = function.produced_by(reg, op::G_ADD).filter(|&add| function[add].flags.contains(Flags::NSW))?;
    Some((function.input(add, 0), function.constant(function.input(add, 1))?))
}

/// The phi of which `reg` is such a step.
fn stepped_phi(function: &Function, reg: Reg) -> Option<Reg> {
    signed_step(function, reg).map(|step| step.0).filter(|&start| function.produced_by(start, op::PHI).is_some())
}

fn past_freeze(function: &Function, reg: Reg) -> Reg {
    function.produced_by(reg, op::G_FREEZE).map_or(reg, |freeze| function.input(freeze, 0))
}

/// The bits of each lane that `load` reads.
fn loaded_bits(function: &Function, load: Inst) -> u32 {
    function[load].access.bytes * 8 / function.ty(function.result(load)).lanes()
}

/// The load behind `reg` that could extend its value, and does not yet.
fn open_load(function: &Function, reg: Reg) -> Option<Inst> {
    function.produced_by(past_freeze(function, reg), op::G_LOAD).filter(|&load| {
        let is_whole =
            function[load].access.bytes * 8 == function.ty(reg).total_bits() || !function.ty(reg).is_vector();
        let (bits, is_plain) = (loaded_bits(function, load), !function[load].access.ordering.acquires());
        !function.ty(reg).is_float()
            && is_whole
            && is_plain
            && matches!(bits, 8 | 16 | 32)
            && bits <= function.ty(reg).bits()
    })
}

impl Widener {
    pub fn run(&mut self, rewriter: &mut Rewriter) {
        self.ballots.clear();
        self.voters.clear();
        self.candidates.clear();
        rewriter.tables.is_address.clear();
        rewriter.tables.is_address.resize(rewriter.function.reg_count());
        for &block in rewriter.flow.cfg.order() {
            let mut cursor = rewriter.function.first(block);
            while let Some(inst) = cursor {
                self.count_votes(rewriter, inst, rewriter.function[block].frequency);
                cursor = rewriter.function.next(inst);
            }
        }
        self.widen_phis(rewriter);
        for index in 0..self.ballots.len() {
            self.widen_load(rewriter, self.ballots[index]);
        }
    }

    fn ballot(&mut self, reg: Reg) -> usize {
        self.find(reg).unwrap_or_else(|| {
            let web = self.ballots.len() as u32;
            self.candidates.insert(reg);
            self.ballots.push(Ballot {
                reg,
                gain: [0.0; 2],
                cost: [0.0; 2],
                bits: 0,
                votes: 0,
                voted_on: reg,
                refused: [false; 2],
                has_comparison: false,
                web,
                wide: None,
            });
            web as usize
        })
    }

    fn find(&self, reg: Reg) -> Option<usize> {
        self.candidates.number(reg).map(|number| number as usize)
    }

    #[inline]
    fn count_votes(&mut self, rewriter: &mut Rewriter, inst: Inst, frequency: f32) {
        let (function, is_legal) = (&*rewriter.function, rewriter.phase == Phase::AfterLegalization);
        let bits_of = |reg| function.ty(reg).bits();
        let loads =
            |bits| open_load(function, function.input(inst, 0)).is_some_and(|load| loaded_bits(function, load) == bits);
        let (opcode, flags) = (function[inst].opcode(), function[inst].flags);
        let wishes: &[Extension] = match opcode {
            op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE => return self.visit_access(rewriter, inst),
            op::PHI if !is_legal => {
                if is_narrow(function, function.result(inst)) {
                    self.ballot(function.result(inst));
                }
                return;
            }
            op::G_ICMP if !is_legal => return self.count_comparison(rewriter, inst, frequency),
            op::G_ZEXT if flags.contains(Flags::NNEG) || follows_sign_test(rewriter, inst) => &[Zero, Sign],
            op::G_ZEXT => &[Zero],
            op::G_SEXT => &[Sign],
            op::G_SEXT_INREG if loads(function.inputs(inst)[1].imm() as u32) => &[Sign],
            op::G_AND
                if is_legal
                    && function
                        .constant(function.input(inst, 1))
                        .is_some_and(|mask| (mask == 0xff && loads(8)) || (mask == 0xffff && loads(16))) =>
            {
                &[Zero]
            }
            _ => return,
        };
        let (source, bits) = (function.input(inst, 0), bits_of(function.result(inst)));
        let is_partial = open_load(function, source).is_some_and(|load| loaded_bits(function, load) < bits_of(source));
        if matches!(opcode, op::G_ZEXT | op::G_SEXT) && is_partial {
            return;
        }
        let stepped = stepped_phi(function, source).filter(|_| opcode == op::G_SEXT);
        self.vote(rewriter, stepped.unwrap_or(source), wishes, bits, frequency);
        if rewriter.journal.is_kept() {
            self.voters.push(inst);
        }
    }

    fn visit_access(&mut self, rewriter: &mut Rewriter, access: Inst) {
        let function = &*rewriter.function;
        let address = function.input(access, usize::from(function[access].opcode() == op::G_STORE));
        let sum =
            function.produced_by(address, op::G_ADD).filter(|&add| function.constant(function.input(add, 1)).is_some());
        for reg in [address, sum.map_or(address, |add| function.input(add, 0))] {
            rewriter.tables.is_address[reg] = true;
        }
        // A partial load must fill the high bits somehow, so prefer zeros.
        if function[access].opcode() == op::G_LOAD
            && function[access].access.bytes < function.ty(function.result(access)).bytes()
        {
            self.vote(rewriter, function.result(access), &[Zero], 0, 0.0);
        }
    }

    fn count_comparison(&mut self, rewriter: &Rewriter, compare: Inst, frequency: f32) {
        let function = &*rewriter.function;
        let (a, b) = (function.input(compare, 1), function.input(compare, 2));
        let ty = function.ty(a);
        let is_constant = function.constant(b).is_some();
        let is_signed =
            function.inputs(compare)[0].pred().is_signed() && !function[compare].flags.contains(Flags::SAMESIGN);
        let tests_sign = matches!(
            (function.inputs(compare)[0].pred(), function.constant(b)),
            (Pred::Slt, Some(0)) | (Pred::Sgt, Some(-1))
        );
        let compares_words_extended = rewriter.costs.extension_cost(Sign, 32) < rewriter.costs.extension_cost(Zero, 32);
        let wishes: &[Extension] = match () {
            () if ty == Ty::I32 && compares_words_extended => &[Sign],
            () if (ty.is_vector() && !is_constant) || (!ty.is_vector() && ty.bits() >= 32) => return,
            () if tests_sign && !ty.is_vector() && rewriter.costs.has_bit_test() => &[Zero, Sign],
            () if is_signed => &[Sign],
            () if is_constant => &[Zero, Sign],
            () => &[Zero],
        };
        for reg in [a, b] {
            self.vote(rewriter, reg, wishes, if ty.is_vector() { 0 } else { 32 }, frequency);
        }
    }

    fn vote(&mut self, rewriter: &Rewriter, reg: Reg, wishes: &[Extension], bits: u32, frequency: f32) {
        let function = &*rewriter.function;
        let is_phi = function.produced_by(reg, op::PHI).is_some() && rewriter.phase == Phase::BeforeLegalization;
        let index = match open_load(function, reg) {
            _ if !rewriter.tracks(function.ty(reg)) => return,
            Some(load) => self.ballot(function.result(load)),
            None if is_phi && is_narrow(function, reg) => self.ballot(reg),
            None => return,
        };
        let (ballot, from) = (&mut self.ballots[index], function.ty(reg).bits());
        let cost = |extension| rewriter.costs.extension_cost(extension, from);
        let saved = if is_phi { wishes.iter().map(|&wish| cost(wish)).min().unwrap_or(0) } else { 1 };
        wishes.iter().for_each(|&wish| ballot.gain[wish as usize] += frequency * saved as f32);
        ballot.bits = ballot.bits.max(bits);
        ballot.votes += 1;
        ballot.voted_on = reg;
        ballot.has_comparison |= bits == 0;
        [Zero, Sign].into_iter().for_each(|other| ballot.refused[other as usize] |= !wishes.contains(&other));
    }

    fn widen_load(&mut self, rewriter: &mut Rewriter, ballot: Ballot) -> Option<()> {
        let function = &mut *rewriter.function;
        let load = function.produced_by(ballot.reg, op::G_LOAD)?;
        let (narrow, from) = (function.ty(ballot.reg), loaded_bits(function, load));
        let bits = match narrow.is_vector() {
            true => Some(ballot.bits).filter(|_| is_wanted_by_all(function, ballot))?,
            false => ballot.bits.next_power_of_two().max(32).max(narrow.bits()).min(function.machine.word.bits()),
        };
        if bits <= from || bits < narrow.bits() {
            return None;
        }
        let [zero, sign] = ballot.gain;
        let is_sign_cheaper = rewriter.costs.extension_cost(Sign, from) < rewriter.costs.extension_cost(Zero, from);
        let extension = if sign > zero || (sign == zero && from == 32 && is_sign_cheaper) { Sign } else { Zero };
        function.set_opcode(load, if extension == Zero { op::G_ZEXTLOAD } else { op::G_SEXTLOAD });
        if bits > narrow.bits() {
            let wide = function.add_reg(narrow.with_bits(bits));
            function.set_result(load, 0, wide);
            function.at(function.after(load), function[load].origin).emit(op::G_TRUNC, ballot.reg, wide);
        }
        for &voter in &self.voters {
            let is_served = past_freeze(function, function.input(voter, 0)) == ballot.reg
                && (function[voter].opcode() == extension_opcode(extension)
                    || function[voter].flags.contains(Flags::NNEG));
            if is_served {
                let reason = || format!("the load extends its {from} bits for all its users");
                rewriter.journal.note(function[voter].origin, Change::FoldedInto(function[load].origin), reason);
            }
        }
        Some(())
    }
}

/// Whether `extension` is of a load, and runs only where a branch has found that not negative.
fn follows_sign_test(rewriter: &Rewriter, extension: Inst) -> bool {
    const FARTHEST_BRANCH: usize = 4;
    let (function, flow) = (&*rewriter.function, rewriter.flow);
    let (source, block) = (function.input(extension, 0), function.block_of(extension));
    let excludes_negatives = |to: Block| {
        let &[from] = flow.cfg.predecessors(to) else { return None };
        let (pred, compare) = comparison_on_edge(function, from, to)?;
        let bound = function.constant(function.input(compare, 2)).filter(|_| function.input(compare, 1) == source)?;
        let shares_sign = function[compare].flags.contains(Flags::SAMESIGN) && bound >= 0;
        Some(shares_sign || matches!((pred, bound), (Pred::Sgt, -1..) | (Pred::Sge | Pred::Ult | Pred::Ule, 0..)))
    };
    let dominators = std::iter::successors(Some(block), |&block| flow.dominators.parent(block));
    function.use_count(source) > 1
        && function.produced_by(source, op::G_LOAD).is_some()
        && dominators.take(FARTHEST_BRANCH).any(|block| excludes_negatives(block) == Some(true))
}

/// Whether a vector load should extend. A truncation is not free, so every user must want the same; and a lone
/// extension of the load itself is left where a widening operation can find it.
fn is_wanted_by_all(function: &Function, ballot: Ballot) -> bool {
    let is_frozen = ballot.voted_on != ballot.reg;
    let is_only_path = !is_frozen || function.use_count(ballot.reg) == 1;
    let is_unanimous = function.use_count(ballot.voted_on) == ballot.votes && ballot.refused != [true; 2];
    is_only_path && is_unanimous && (is_frozen || ballot.has_comparison)
}

/// Phis.
impl Widener {
    fn web(&mut self, mut index: usize) -> usize {
        while self.ballots[index].web as usize != index {
            let parent = self.ballots[index].web as usize;
            self.ballots[index].web = self.ballots[parent].web;
            index = parent;
        }
        index
    }

    fn phi_at(&self, function: &Function, index: usize) -> Option<Inst> {
        function.produced_by(self.ballots[index].reg, op::PHI)
    }

    fn find_phi(&self, function: &Function, reg: Reg) -> Option<usize> {
        function.produced_by(reg, op::PHI).and(self.find(reg))
    }

    fn widen_phis(&mut self, rewriter: &mut Rewriter) {
        let count = self.ballots.len();
        if !(0..count).any(|index| self.ballots[index].votes != 0 && self.phi_at(rewriter.function, index).is_some()) {
            return;
        }
        self.join_webs(rewriter.function, rewriter.costs);
        for index in 0..count {
            let web = self.web(index);
            if self.phi_at(rewriter.function, index).is_some() && self.choice(rewriter, web).is_some() {
                let bits = self.ballots[web].bits.next_power_of_two().clamp(32, rewriter.function.machine.word.bits());
                self.ballots[index].wide = Some(rewriter.function.add_reg(Ty::int(bits)));
            }
        }
        for index in 0..count {
            let web = self.web(index);
            if let Some((wide, extension)) = self.ballots[index].wide.zip(self.choice(rewriter, web)) {
                self.widen_phi(rewriter, self.ballots[index].reg, wide, extension);
            }
        }
    }

    /// Joins the phis that read each other, and sums the gains and costs of each web in its first ballot.
    fn join_webs(&mut self, function: &Function, costs: &dyn Costs) {
        for index in 0..self.ballots.len() {
            for (input, from) in self.phi_at(function, index).into_iter().flat_map(|phi| function.phi_inputs(phi)) {
                let stepped = stepped_phi(function, input);
                let other = self.find_phi(function, stepped.unwrap_or(input));
                if let Some(other) = other {
                    let (a, b) = (self.web(index), self.web(other));
                    self.ballots[a.max(b)].web = a.min(b) as u32;
                }
                let is_free = |extension| match other {
                    Some(_) => stepped.is_none() || extension == Sign,
                    None => extends_freely(function, input, extension),
                };
                for extension in [Zero, Sign].into_iter().filter(|&extension| !is_free(extension)) {
                    let cost = costs.extension_cost(extension, function.ty(input).bits()).max(1) as f32;
                    self.ballots[index].cost[extension as usize] += cost * cheapest_place(function, input, from).1;
                }
            }
        }
        for index in 0..self.ballots.len() {
            let (member, web) = (self.ballots[index], self.web(index));
            let total = &mut self.ballots[web];
            if web != index {
                total.bits = total.bits.max(member.bits);
                total.gain = [0, 1].map(|kind| total.gain[kind] + member.gain[kind]);
                total.cost = [0, 1].map(|kind| total.cost[kind] + member.cost[kind]);
            }
        }
    }

    fn choice(&self, rewriter: &Rewriter, web: usize) -> Option<Extension> {
        let ballot = &self.ballots[web];
        let share = if rewriter.costs.has_extended_operands() && ballot.bits > 32 { SHARE_NOT_FOLDED } else { 0.9 };
        let [zero, sign] = [0, 1].map(|kind| ballot.gain[kind] * share - ballot.cost[kind]);
        (zero.max(sign) > 0.0).then_some(if sign > zero { Sign } else { Zero })
    }

    fn widen_phi(&mut self, rewriter: &mut Rewriter, narrow: Reg, wide: Reg, extension: Extension) -> Option<()> {
        let phi = rewriter.function.producer(narrow)?;
        let (ty, origin) = (rewriter.function.ty(wide), rewriter.function[phi].origin);
        for index in (0..rewriter.function.inputs(phi).len()).step_by(2) {
            let function = &mut *rewriter.function;
            let (input, from) = (function.input(phi, index), function.inputs(phi)[index + 1].block());
            let extended = match self.find(input).and_then(|other| self.ballots[other].wide) {
                Some(wide) => wide,
                None => {
                    let (position, frequency) = cheapest_place(function, input, from);
                    let extended = function.at(position, origin).value(extension_opcode(extension), ty, input);
                    self.vote(rewriter, input, &[extension], ty.bits(), frequency);
                    extended
                }
            };
            rewriter.function.set_input(phi, index, Operand::from(extended));
        }
        let start = rewriter.after_phis(phi);
        rewriter.function.set_result(phi, 0, wide);
        rewriter.function.at(start, origin).emit(op::G_TRUNC, narrow, wide);
        Some(())
    }
}

/// Whether an extension of `reg` is likely to cost nothing.
fn extends_freely(function: &Function, reg: Reg, extension: Extension) -> bool {
    let Some(inst) = function.producer(reg) else { return true };
    let constant = || function.constant(function.input(inst, 1));
    match function[inst].opcode() {
        op::G_ZEXT => true,
        op::G_SEXT | op::G_ASHR => extension == Sign,
        op::G_AND | op::G_LSHR => constant().is_some_and(|value| value > 0),
        op::G_TRUNC => function[inst].flags.contains(if extension == Zero { Flags::NUW } else { Flags::NSW }),
        _ => open_load(function, reg).is_some(),
    }
}

/// Where `reg`, which is no phi, is extended least often on its way to a phi from the block `from`, and how often that is.
fn cheapest_place(function: &Function, reg: Reg, from: Block) -> (Position, f32) {
    let at_edge = (Position::Before(function.terminator(from)), function[from].frequency);
    let Some(inst) = function.producer(reg) else { return at_edge };
    let block = function.block_of(inst);
    match function[block].frequency {
        _ if inst == function.terminator(from) => (at_edge.0, f32::INFINITY),
        frequency if frequency > at_edge.1 || function[inst].has(Properties::TERMINATOR) => at_edge,
        frequency => (function.after(inst), frequency),
    }
}
