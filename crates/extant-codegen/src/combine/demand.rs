//! Demanded-bits simplification: changes the bits that nothing reads, and removes values of which no bit is read.
//!
//! Demanded bits rely on constants only, so all these changes can be made at once. A changed value may violate the
//! poison flags (`nsw`, `nuw` and so on) of its transitive users, so those flags are dropped.

use extant_bits::{ALL, DemandSolver, Facts, low_bits};
use extant_mir::facts::{of_leaf, operation};
use extant_mir::{Flags, Function, Inst, Leaf, Operand, Reg, op};

use super::rewriter::Rewriter;
use super::{Phase, matcher};

pub fn run(rewriter: &mut Rewriter) {
    rewriter.solve_demand();
    rewriter.is_changing_bits = true;
    rewriter.tables.is_changed.clear();

    for &block in rewriter.flow.cfg.order() {
        rewriter.walk(rewriter.function.first(block), Rewriter::change_unread_bits);
    }
    rewriter.forward_copies_to_phis();
}

#[inline]
fn demand_all_inputs(function: &Function, inst: Inst, solver: &mut DemandSolver) {
    function.input_regs(inst).for_each(|input| solver.demand(input.as_u32(), ALL));
}

/// Demands what `inst` reads whether or not its results are read.
#[inline]
fn demand_as_root(function: &Function, inst: Inst, solver: &mut DemandSolver) {
    if function[inst].opcode() == op::G_STORE && function.ty(function.input(inst, 0)).is_scalar_int() {
        solver.demand(function.input(inst, 0).as_u32(), low_bits(function[inst].access.bytes.saturating_mul(8)));
        solver.demand(function.input(inst, 1).as_u32(), ALL);
    } else if let Some(bits) = function.narrow_result_bits(inst) {
        solver.demand(function.input(inst, 0).as_u32(), low_bits(bits));
    } else if function[inst].has_effects() || function.results(inst).iter().any(|result| result.as_reg().is_none()) {
        demand_all_inputs(function, inst, solver);
    }
}

impl Rewriter<'_> {
    fn solve_demand(&mut self) {
        let mut solver = std::mem::take(&mut self.tables.demand);
        let function = &*self.function;
        solver.reset(function.reg_count());
        // Users come before their inputs in this walk, so it leaves only what goes around a loop.
        for &block in self.flow.cfg.order().iter().rev() {
            for inst in function.insts_backward(block) {
                match *function.results(inst) {
                    [Operand::Reg(result, _)] if !function[inst].has_effects() => {
                        if let Some(demanded) = solver.take(result.as_u32()) {
                            self.pass_demand(result, demanded, &mut solver);
                        }
                    }
                    _ => demand_as_root(function, inst, &mut solver),
                }
            }
        }
        solver.solve([], |reg, demanded, solver| self.pass_demand(Reg::from_u32(reg), demanded, solver));
        self.tables.demand = solver;
    }

    #[inline]
    fn pass_demand(&self, result: Reg, demanded: u128, solver: &mut DemandSolver) {
        let function = &*self.function;
        let Some(inst) = function.producer(result) else { return };
        let ty = function.ty(result);
        let passed_on = match function[inst].opcode() {
            op::PHI | op::G_FREEZE => Some(demanded),
            op::COPY => self.function.copy_source(result).map(|_| demanded),
            // The commonest cases, without the work of the general one.
            op::G_ICMP | op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::CALL => Some(ALL),
            op::G_ADD | op::G_SUB if !demanded & low_bits(ty.bits()) == 0 => Some(ALL),
            _ => None,
        };
        if let Some(bits) = passed_on {
            return function.input_regs(inst).for_each(|input| solver.demand(input.as_u32(), bits));
        }
        let Some(op) = operation(function, inst).filter(|_| self.tracks(ty)) else {
            return demand_all_inputs(function, inst, solver);
        };
        let (mut operands, mut count) = ([Facts::unknown(0); 3], 0);
        for input in function.input_regs(inst) {
            operands[count] = of_leaf(function, input);
            count += 1;
        }
        for (index, input) in function.input_regs(inst).enumerate().filter(|(_, reg)| function.leaf(*reg).is_none()) {
            solver.demand(input.as_u32(), op.demanded(ty.bits(), demanded, index, &operands[..count]));
        }
    }

    /// Whether all that `inst` gives is read, and all that it reads is as it was. That is so for most instructions.
    #[inline(always)]
    fn is_unaffected(&self, inst: Inst) -> bool {
        let function = &*self.function;
        let is_read = match *function.results(inst) {
            _ if function[inst].has_effects() => true,
            [Operand::Reg(result, _)] => {
                !self.tables.demand.get(result.as_u32()) & low_bits(function.ty(result).bits()) == 0
                    && function.use_count(result) != 0
                    && !matches!(
                        function[inst].opcode(),
                        op::PHI | op::G_TRUNC | op::G_ANYEXT | op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT
                    )
            }
            _ => false,
        };
        let is_touched = |reg| self.tables.is_changed[reg] | (function.producing_opcode(reg) == op::COPY);
        is_read && !function.input_regs(inst).fold(false, |any, reg| any | is_touched(reg))
    }

    #[inline]
    fn change_unread_bits(&mut self, inst: Inst, may_rewrite: bool) -> bool {
        if self.is_unaffected(inst) {
            return false;
        }
        let reads_changed_bits =
            !self.tables.is_changed.is_empty() && self.function.input_regs(inst).any(|reg| self.tables.is_changed[reg]);
        if reads_changed_bits {
            self.function[inst].flags.remove(Flags::POISON);
            if self.function.is_dead(inst) {
                self.function.result_regs(inst).for_each(|result| self.journal.keep_only(result, 0));
            }
        }
        self.function.forward_copies(inst);
        if self.function.is_dead(inst) {
            self.function.erase_with_inputs(inst);
            return false;
        }
        let &[result] = self.function.results(inst) else { return false };
        let Some(result) = result.as_reg().filter(|_| !self.function[inst].has_effects()) else { return false };
        let (opcode, all) = (self.function[inst].opcode(), low_bits(self.function.ty(result).bits()));
        let demanded = self.tables.demand.get(result.as_u32()) & all;
        let is_rewritten = may_rewrite
            && match opcode {
                op::COPY => false,
                _ if demanded == 0 => self.trivialize(inst, result),
                op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT => self.drop_assert(inst),
                // Only the rules that merge casts apply where every bit is read.
                opcode if demanded == all && !matches!(opcode, op::G_TRUNC | op::G_ANYEXT) => false,
                _ => matcher::keep_demanded_bits(self, inst),
            };
        if opcode == op::PHI && !is_rewritten {
            self.tables.phis.push(inst);
        }
        // A phi may read a value that changes later in the walk.
        if demanded != all && (is_rewritten || reads_changed_bits || opcode == op::PHI) {
            self.tables.is_changed[result] = true;
            self.journal.keep_only(result, demanded);
        }
        is_rewritten
    }

    /// Replaces a value that has users, but none that reads it. They may be dead themselves, in a cycle.
    fn trivialize(&mut self, inst: Inst, result: Reg) -> bool {
        let zero = self.function.add_leaf(self.function.ty(result), Leaf::Constant(0));
        self.because(|| "none of its bits is read".to_owned());
        self.replace(inst, zero);
        true
    }

    /// Drops an assert unless it comes from the calling convention. `remove-extensions` finds all other facts itself.
    fn drop_assert(&mut self, assert: Inst) -> bool {
        let source = self.function.input(assert, 0);
        let is_generic =
            |inst: Inst| self.function[inst].opcode().is_generic() && self.function[inst].opcode() != op::G_TRUNC;
        let is_needless =
            self.phase == Phase::AfterLegalization && self.function.producer(source).is_none_or(is_generic);
        if is_needless {
            self.replace(assert, source);
        }
        is_needless
    }
}
