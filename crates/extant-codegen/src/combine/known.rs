//! Known bits and sign bits of generic MIR, found during the walk down the dominator tree.
//!
//! Facts hold unless the value is poison, so none crosses a freeze. What a branch shows is in force only while the
//! walk is among the blocks that its edge dominates.

use extant_bits::{FactSolver, Facts, MAX_WIDTH, Op, Predicate};
use extant_mir::{Block, EntityRef, Flags, Function, Inst, Leaf, Pred, Reg, op};

use super::rewriter::Rewriter;

/// The facts of a register that has not been reached.
const ABSENT: Facts = Facts::unknown(0);

#[derive(Default)]
pub struct Known {
    facts: Vec<Facts>,
    /// Facts that a branch has improved: the depth of its block in the dominator tree, and what to put back.
    saved: Vec<(u32, Reg, Facts)>,
    solver: FactSolver,
    /// The values of the cycles that are being solved, and by register, the place of each in that list.
    cycle: Vec<Reg>,
    places: Vec<u32>,
    order: Vec<u32>,
}

impl Known {
    pub fn reset(&mut self, function: &Function) {
        self.facts.clear();
        // Rewrites add registers, and growing would copy all.
        self.facts.reserve(2 * function.reg_count());
        let initial = |reg| if function.leaf(reg).is_some() { of_leaf(function, reg) } else { ABSENT };
        self.facts.extend((0..function.reg_count()).map(Reg::new).map(initial));
        self.saved.clear();
    }

    #[inline]
    fn find(&self, function: &Function, reg: Reg) -> Option<Facts> {
        match self.facts.get(reg.index()) {
            Some(&facts) if facts.width() != 0 => Some(facts),
            _ => function.leaf(reg).map(|_| of_leaf(function, reg)),
        }
    }

    #[inline]
    fn get(&self, function: &Function, reg: Reg) -> Facts {
        match self.facts.get(reg.index()) {
            Some(&facts) if facts.width() != 0 => facts,
            _ => of_leaf(function, reg),
        }
    }

    #[inline]
    fn set(&mut self, reg: Reg, facts: Facts) {
        if reg.index() >= self.facts.len() {
            self.facts.resize(reg.index() + 1, ABSENT);
        }
        self.facts[reg.index()] = facts;
    }
}

/// What is known of `reg` without looking at any instruction.
#[inline]
pub fn of_leaf(function: &Function, reg: Reg) -> Facts {
    let width = function.ty(reg).bits();
    function.constant(reg).map_or(Facts::unknown(width), |value| Facts::constant(width, value as u128))
}

/// The integer comparison that `pred` is.
pub fn predicate(pred: Pred) -> Option<Predicate> {
    Some(match pred {
        Pred::Eq => Predicate::Eq,
        Pred::Ne => Predicate::Ne,
        Pred::Slt => Predicate::Slt,
        Pred::Sle => Predicate::Sle,
        Pred::Sgt => Predicate::Sgt,
        Pred::Sge => Predicate::Sge,
        Pred::Ult => Predicate::Ult,
        Pred::Ule => Predicate::Ule,
        Pred::Ugt => Predicate::Ugt,
        Pred::Uge => Predicate::Uge,
        _ => return None,
    })
}

/// What `inst` does to its register inputs, if the analyses know it.
#[inline]
pub fn operation(function: &Function, inst: Inst) -> Option<Op> {
    Some(match function[inst].opcode() {
        op::G_ADD => Op::Add,
        op::G_SUB => Op::Sub,
        op::G_MUL => Op::Mul,
        op::G_SMULH => Op::SMulHigh,
        op::G_UMULH => Op::UMulHigh,
        op::G_SDIV => Op::SDiv,
        op::G_UDIV => Op::UDiv,
        op::G_SREM => Op::SRem,
        op::G_UREM => Op::URem,
        op::G_AND => Op::And,
        op::G_OR => Op::Or,
        op::G_XOR => Op::Xor,
        op::G_SHL => Op::Shl,
        op::G_LSHR => Op::LShr,
        op::G_ASHR => Op::AShr,
        op::G_FSHL => Op::FunnelLeft,
        op::G_FSHR => Op::FunnelRight,
        op::G_SMIN => Op::SMin,
        op::G_SMAX => Op::SMax,
        op::G_UMIN => Op::UMin,
        op::G_UMAX => Op::UMax,
        op::G_ABS => Op::Abs,
        op::G_CTLZ => Op::Ctlz,
        op::G_CTTZ => Op::Cttz,
        op::G_CTPOP => Op::Ctpop,
        op::G_BSWAP => Op::Bswap,
        op::G_BITREVERSE => Op::BitReverse,
        op::G_ICMP => Op::Compare(predicate(function.inputs(inst)[0].pred())?),
        op::G_SELECT => Op::Select,
        op::G_ZEXT => Op::ZExt,
        op::G_SEXT => Op::SExt,
        op::G_ANYEXT => Op::AnyExt,
        op::G_TRUNC => Op::Trunc,
        op::G_SEXT_INREG => Op::SExtInReg(function.inputs(inst)[1].imm() as u32),
        _ => return None,
    })
}

/// Whether the facts of the result of `inst` depend on those of its inputs.
fn passes_facts(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].opcode(), op::PHI | op::COPY | op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT)
        || operation(function, inst).is_some_and(|op| !matches!(op, Op::Compare(_)))
}

/// The facts of `result`, an integer that `inst` defines. `input` gives none for a value that is not reached yet.
#[inline]
fn transfer(
    function: &Function,
    inst: Inst,
    result: Reg,
    mut input: impl FnMut(Reg) -> Option<Facts>,
) -> Option<Facts> {
    let (data, ty) = (&function[inst], function.ty(result));
    let width = ty.bits();
    let mut at = |index| input(function.input(inst, index));
    let asserted = || function.inputs(inst)[1].imm() as u32;
    Some(match data.opcode() {
        _ if width > MAX_WIDTH => Facts::unknown(width),
        op::PHI => function.input_regs(inst).filter_map(input).reduce(Facts::meet)?,
        op::COPY if function.input_regs(inst).any(|source| function.ty(source) == ty) => at(0)?,
        op::G_ADD if data.flags.contains(Flags::NSW) => at(0)?.add_nsw(at(1)?),
        op::G_SUB if data.flags.contains(Flags::NSW) => at(0)?.sub_nsw(at(1)?),
        op::G_ZEXT if data.flags.contains(Flags::NNEG) => {
            let source = at(0)?;
            source.refine(Facts::zero_extended(source.width(), source.width() - 1)).zext(width)
        }
        op::G_SELECT => at(1)?.meet(at(2)?),
        op::G_ZEXTLOAD => Facts::zero_extended(width, data.access.bytes * 8 / ty.lanes()),
        op::G_SEXTLOAD => Facts::sign_extended(width, data.access.bytes * 8 / ty.lanes()),
        op::G_ASSERT_ZEXT => at(0)?.refine(Facts::zero_extended(width, asserted())),
        op::G_ASSERT_SEXT => at(0)?.refine(Facts::sign_extended(width, asserted())),
        op::G_ICMP | op::G_FCMP if ty.is_vector() && width > 1 => Facts::sign_extended(width, 1),
        op::G_FCMP | op::G_ICMP_PAIR => Facts::zero_extended(width, 1),
        op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO | op::G_SMULO | op::G_UMULO
            if result != function.result(inst) =>
        {
            Facts::zero_extended(width, 1)
        }
        _ => {
            let Some(op) = operation(function, inst) else { return Some(Facts::unknown(width)) };
            let (mut operands, mut count) = ([ABSENT; 3], 0);
            for reg in function.input_regs(inst) {
                operands[count] = input(reg)?;
                count += 1;
            }
            op.forward(width, &operands[..count])
        }
    })
}

/// What the producers of `reg` show, followed `depth` instructions up. This serves passes that ask about few values.
pub fn facts_near(function: &Function, reg: Reg, depth: u32) -> Facts {
    let Some(inst) = function.producer(reg).filter(|_| depth > 0) else { return of_leaf(function, reg) };
    let (input, width) = (|input| facts_near(function, input, depth - 1), function.ty(reg).bits());
    let found = match function[inst].opcode() {
        op::PHI => None,
        op::G_SPLAT | op::G_BUILD_VECTOR | op::G_LOW_HALF | op::G_HIGH_HALF | op::G_CONCAT => {
            let defined = function.input_regs(inst).filter(|&lane| function.leaf(lane) != Some(Leaf::Undefined));
            defined.map(|lane| input(lane).trunc(width)).reduce(Facts::meet)
        }
        _ => transfer(function, inst, reg, |reg| Some(input(reg))),
    };
    found.unwrap_or(Facts::unknown(width))
}

impl Rewriter<'_> {
    /// What is known of `reg` where the walk is.
    #[inline]
    pub fn facts(&self, reg: Reg) -> Facts {
        self.tables.known.get(self.function, reg)
    }

    /// What is known of `reg` back in `block`, which dominates the walk: without what later branches have shown.
    pub fn facts_in(&self, block: Block, reg: Reg) -> Facts {
        const MOST_BRANCH_FACTS: usize = 64;
        let (saved, depth) = (&self.tables.known.saved, self.flow.dominators.depth(block));
        let later = &saved[saved.partition_point(|entry| entry.0 <= depth)..];
        if later.len() > MOST_BRANCH_FACTS {
            return of_leaf(self.function, reg);
        }
        later.iter().find(|entry| entry.1 == reg).map_or_else(|| self.facts(reg), |entry| entry.2)
    }

    /// Finds the facts of the one result of `inst`, which has been added somewhere above the walk.
    pub fn learn_above(&mut self, inst: Inst) {
        let (result, block) = (self.function.result(inst), self.function.block_of(inst));
        if let Some(facts) = transfer(self.function, inst, result, |reg| Some(self.facts_in(block, reg))) {
            self.tables.known.set(result, facts);
        }
    }

    /// Finds the facts of the results of `inst`.
    #[inline]
    pub fn learn(&mut self, inst: Inst) {
        let (function, phase) = (&*self.function, self.phase);
        let known = &mut self.tables.known;
        for result in function.result_regs(inst) {
            let ty = function.ty(result);
            let is_opaque = matches!(function[inst].opcode(), op::G_LOAD | op::CALL) || !phase.tracks(ty);
            let facts = (!is_opaque).then(|| transfer(function, inst, result, |reg| Some(known.get(function, reg))));
            known.set(result, facts.flatten().unwrap_or(Facts::unknown(ty.bits())));
        }
    }

    /// Puts the facts that hold at the start of `block` in force.
    pub fn enter(&mut self, block: Block) {
        let (known, depth) = (&mut self.tables.known, self.flow.dominators.depth(block));
        while let Some((_, reg, facts)) = known.saved.pop_if(|saved| saved.0 >= depth) {
            known.set(reg, facts);
        }
        if let &[predecessor] = self.flow.cfg.predecessors(block) {
            self.assume_edge(predecessor, block, depth);
        } else if self.flow.loops.is_header(block) {
            self.solve_cycles(block);
        }
    }

    fn assume_edge(&mut self, from: Block, to: Block, depth: u32) -> Option<()> {
        let (pred, compare) = comparison_on_edge(self.function, from, to)?;
        let (a, b) = (self.function.input(compare, 1), self.function.input(compare, 2));
        // A branch on poison is undefined, so the promise holds on both edges.
        let has_same_signs = self.function[compare].flags.contains(Flags::SAMESIGN);
        for (reg, pred, bound) in [(a, pred, b), (b, pred.swapped(), a)] {
            let (old, bound) = (self.facts(reg), self.facts(bound));
            if self.function.leaf(reg).is_none() && !(bound.is_unknown() && old.is_unknown()) {
                self.tables.known.saved.push((depth, reg, old));
                let signed = match has_same_signs && bound.is_non_negative() {
                    true => old.assuming(Predicate::Sge, Facts::constant(old.width(), 0)),
                    false => old,
                };
                self.tables.known.set(reg, signed.assuming(predicate(pred)?, bound));
            }
        }
        Some(())
    }

    /// Solves the phis of a loop's header, with all that they depend on and the walk has not reached. Whatever is
    /// solved here counts as reached, so inner loops do not solve it again.
    fn solve_cycles(&mut self, header: Block) {
        let (function, known) = (&*self.function, &mut self.tables.known);
        let is_open = |known: &Known, reg: Reg| {
            let place = known.places.get(reg.index()).and_then(|&place| known.cycle.get(place as usize));
            let is_below = |inst| self.flow.dominators.dominates(header, function.block_of(inst));
            place != Some(&reg)
                && function.ty(reg).is_scalar_int()
                && known.find(function, reg).is_none()
                && function.producer(reg).is_some_and(is_below)
        };
        let add = |known: &mut Known, reg: Reg| {
            if is_open(known, reg) {
                known.places[reg.index()] = known.cycle.len() as u32;
                known.cycle.push(reg);
            }
        };
        known.cycle.clear();
        known.places.resize(known.places.len().max(function.reg_count()), 0);
        // A value that enters the loop with no facts gains none in it.
        for phi in function.phis(header) {
            if !function.input_regs(phi).any(|reg| known.find(function, reg).is_some_and(Facts::is_unknown)) {
                add(known, function.result(phi));
            }
        }
        let mut next = 0;
        while let Some(&reg) = known.cycle.get(next) {
            let inst = function.producer(reg).filter(|&inst| passes_facts(function, inst));
            inst.into_iter().flat_map(|inst| function.input_regs(inst)).for_each(|input| add(known, input));
            next += 1;
        }
        known.solve(function);
    }

    /// Finds the facts of `phi`, unless they were solved with its cycle.
    pub fn learn_phi(&mut self, phi: Inst) {
        if self.tables.known.find(self.function, self.function.result(phi)).is_none() {
            self.learn(phi);
        }
    }
}

impl Known {
    fn solve(&mut self, function: &Function) {
        let (mut solver, mut order) = (std::mem::take(&mut self.solver), std::mem::take(&mut self.order));
        order.clear();
        order.extend(0..self.cycle.len() as u32);
        // Registers are mostly numbered with definitions before uses.
        order.sort_unstable_by_key(|&place| self.cycle[place as usize]);
        solver.solve(order.len(), &order, |place, inputs| {
            let result = self.cycle[place as usize];
            transfer(function, function.producer(result)?, result, |reg| {
                let (place, width) = (self.places[reg.index()], function.ty(reg).bits());
                if self.cycle.get(place as usize) == Some(&reg) {
                    return inputs.get(place, width);
                }
                Some(self.find(function, reg).unwrap_or(Facts::unknown(width)))
            })
        });
        for &place in &order {
            let reg = self.cycle[place as usize];
            self.set(reg, solver.get(place, function.ty(reg).bits()));
        }
        (self.solver, self.order) = (solver, order);
    }
}

/// The comparison that decides whether control goes from one block to the other, and what then holds of its sides.
pub fn comparison_on_edge(function: &Function, from: Block, to: Block) -> Option<(Pred, Inst)> {
    let branch = Some(function.terminator(from)).filter(|&inst| function[inst].opcode() == op::G_BRCOND)?;
    let compare = function.produced_by(function.input(branch, 0), op::G_ICMP)?;
    let [taken, other] = [1, 2].map(|index| function.inputs(branch)[index].block() == to);
    let pred = function.inputs(compare)[0].pred();
    let pred = (taken != other).then_some(if taken { pred } else { pred.inverse() })?;
    Some((pred, compare))
}
