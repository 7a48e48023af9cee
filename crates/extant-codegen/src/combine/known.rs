//! Known bits and sign bits of generic MIR, found during the walk down the dominator tree.
//!
//! Facts hold unless the value is poison, so none crosses a freeze. What a branch shows is in force only while the
//! walk is among the blocks that its edge dominates.

use extant_bits::{FactSolver, Facts, Op, Predicate};
use extant_mir::facts::{comparison_on_edge, of_leaf, operation, predicate, transfer};
use extant_mir::{Block, EntityRef, Flags, Function, Inst, Reg, SparseSet, op};

use super::rewriter::Rewriter;

/// The facts of a register that has not been reached.
const ABSENT: Facts = Facts::unknown(0);

#[derive(Default)]
pub struct Known {
    facts: Vec<Facts>,
    /// Facts that a branch has improved: the depth of its block in the dominator tree, and what to put back.
    saved: Vec<(u32, Reg, Facts)>,
    solver: FactSolver,
    /// The values of the cycles that are being solved.
    cycle: SparseSet,
    order: Vec<u32>,
}

impl Known {
    pub fn reset(&mut self, function: &Function) {
        self.facts.clear();
        // Rewrites add registers; reserve now to avoid reallocating.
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

    /// Finds the facts of `result` from those of the inputs of `inst`.
    #[inline(never)]
    fn derive(&mut self, function: &Function, inst: Inst, result: Reg) {
        let facts = transfer(function, inst, result, |reg| Some(self.get(function, reg)));
        self.set(result, facts.unwrap_or(Facts::unknown(function.ty(result).bits())));
    }
}

/// Whether the facts of the result of `inst` depend on those of its inputs.
fn passes_facts(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].opcode(), op::PHI | op::COPY | op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT)
        || operation(function, inst).is_some_and(|op| !matches!(op, Op::Compare(_)))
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
    #[inline(always)]
    pub fn learn(&mut self, inst: Inst) {
        let is_opaque = match self.function[inst].opcode() {
            op::G_LOAD | op::CALL => true,
            // Most additions make an address of a pointer, of which nothing is known.
            op::G_ADD => {
                !self.function[inst].flags.contains(Flags::NSW) && self.facts(self.function.input(inst, 0)).is_unknown()
            }
            _ => false,
        };
        for result in self.function.result_regs(inst) {
            let ty = self.function.ty(result);
            if is_opaque || !self.phase.tracks(ty) {
                self.tables.known.set(result, Facts::unknown(ty.bits()));
            } else {
                self.tables.known.derive(self.function, inst, result);
            }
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
        // A branch on poison is undefined, so `samesign` holds on both edges.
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
            let is_below = |inst| self.flow.dominators.dominates(header, function.block_of(inst));
            known.cycle.number(reg).is_none()
                && function.ty(reg).is_scalar_int()
                && known.find(function, reg).is_none()
                && function.producer(reg).is_some_and(is_below)
        };
        let add = |known: &mut Known, reg: Reg| {
            if is_open(known, reg) {
                known.cycle.insert(reg);
            }
        };
        known.cycle.clear();
        // A value that enters the loop with no facts gains none in it.
        for phi in function.phis(header) {
            if !function.input_regs(phi).any(|reg| known.find(function, reg).is_some_and(Facts::is_unknown)) {
                add(known, function.result(phi));
            }
        }
        let mut next = 0;
        while let Some(&reg) = known.cycle.regs().get(next) {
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
        order.extend(0..self.cycle.regs().len() as u32);
        // Registers are mostly numbered with definitions before uses.
        order.sort_unstable_by_key(|&place| self.cycle.regs()[place as usize]);
        solver.solve(order.len(), &order, |place, inputs| {
            let result = self.cycle.regs()[place as usize];
            transfer(function, function.producer(result)?, result, |reg| {
                let width = function.ty(reg).bits();
                if let Some(place) = self.cycle.number(reg) {
                    return inputs.get(place, width);
                }
                Some(self.find(function, reg).unwrap_or(Facts::unknown(width)))
            })
        });
        for &place in &order {
            let reg = self.cycle.regs()[place as usize];
            self.set(reg, solver.get(place, function.ty(reg).bits()));
        }
        (self.solver, self.order) = (solver, order);
    }
}
