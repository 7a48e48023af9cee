//! Simplification with known bits, which preserves every value: the rules, and rewrites that rules cannot express.

use extant_bits::Extension::Sign;
use extant_bits::{Op, signed};
use extant_mir::facts::operation;
use extant_mir::{Flags, Inst, Leaf, Operand, Properties, Reg, op};

use super::memory::StoreMerger;
use super::rewriter::Rewriter;
use super::widen::signed_step;
use super::{Phase, matcher};

pub fn run(rewriter: &mut Rewriter, stores: &mut StoreMerger) {
    let tables = &mut *rewriter.tables;
    tables.known.reset(rewriter.function);
    tables.extension_of.clear();
    tables.extension_of.resize(rewriter.function.reg_count());
    tables.freezes.clear();
    for &block in rewriter.flow.dominators.preorder() {
        rewriter.enter(block);
        stores.forget();
        rewriter.walk(rewriter.function.first(block), |rewriter, inst, may_rewrite| {
            rewriter.function.forward_copies(inst);
            if rewriter.phase == Phase::AfterLegalization {
                stores.visit(rewriter, inst);
            }
            rewriter.visit(inst, may_rewrite)
        });
    }
    rewriter.forward_copies_to_phis();
}

impl Rewriter<'_> {
    #[inline]
    fn visit(&mut self, inst: Inst, may_rewrite: bool) -> bool {
        let data = &self.function[inst];
        let (opcode, commutes) = (data.opcode(), data.has(Properties::COMMUTES));
        // Nothing below applies to a load, a call or a jump.
        if data.has(Properties::LOADS) || opcode == op::JUMP {
            self.learn(inst);
            return false;
        }
        if opcode == op::G_STORE {
            return may_rewrite && self.idiom(inst).is_some();
        }
        if opcode == op::PHI {
            self.learn_phi(inst);
            return self.simplify_phi(inst);
        }
        if commutes || opcode == op::G_ICMP {
            self.move_constant_right(inst);
        }
        self.learn(inst);
        if !may_rewrite || !opcode.is_generic() {
            return false;
        }
        let operation = operation(self.function, inst);
        if operation.is_some_and(|op| self.fold_constant(inst, op)) {
            return true;
        }
        let is_rewritten = match opcode {
            op::G_ADD => self.fold_offset(inst),
            op::G_AND | op::G_SEXT_INREG | op::G_LSHR | op::G_ASHR => self.narrow_load(inst),
            op::G_ZEXT => self.share_extension(inst),
            op::G_SEXT => self.widen_step(inst).or_else(|| self.share_extension(inst)),
            op::G_TRUNC | op::G_ICMP => self.narrow_wide(inst),
            op::G_XOR => self.invert_float_comparison(inst),
            op::G_SELECT => self.decide_select(inst),
            op::G_BRCOND => self.simplify_branch(inst),
            op::G_FREEZE => self.simplify_freeze(inst),
            _ => None,
        };
        is_rewritten.is_some() || (operation.is_some() && matcher::keep_value(self, inst)) || self.idiom(inst).is_some()
    }

    fn simplify_phi(&mut self, phi: Inst) -> bool {
        let result = self.function.result(phi);
        let mut inputs = self.function.input_regs(phi).filter(|&input| input != result);
        let only = inputs.next().filter(|&first| inputs.all(|input| input == first));
        drop(inputs);
        match only {
            Some(value) => self.replace(phi, value),
            None => self.tables.phis.push(phi),
        }
        only.is_some()
    }

    fn move_constant_right(&mut self, inst: Inst) {
        let first = usize::from(self.function[inst].opcode() == op::G_ICMP);
        let (a, b) = (self.function.input(inst, first), self.function.input(inst, first + 1));
        if self.function.constant(a).is_some() && self.function.constant(b).is_none() {
            self.function.set_input(inst, first, b);
            self.function.set_input(inst, first + 1, a);
            if let Operand::Pred(pred) = self.function.inputs(inst)[0] {
                self.function.set_input(inst, 0, pred.swapped());
            }
        }
    }

    /// Replaces a result of which every bit is known.
    #[inline]
    fn fold_constant(&mut self, inst: Inst, op: Op) -> bool {
        let result = self.function.result(inst);
        let ty = self.function.ty(result);
        if !self.tracks(ty) {
            return false;
        }
        if op != Op::Select && self.define_operands(inst) {
            return true;
        }
        let bits = self.facts(result).as_constant().map(|bits| signed(ty.bits(), bits));
        let Some(value) = bits.and_then(|bits| i64::try_from(bits).ok()).or_else(|| self.divide(inst, op)) else {
            return false;
        };
        let constant = self.function.add_constant(ty, value);
        self.because(|| format!("its value is always {value}"));
        self.replace(inst, constant);
        true
    }

    /// Makes undefined operands zero, so that a rule may read an operand twice.
    #[inline]
    fn define_operands(&mut self, inst: Inst) -> bool {
        let is_undefined =
            |input: &Operand| input.as_reg().and_then(|reg| self.function.leaf(reg)) == Some(Leaf::Undefined);
        let Some(index) = self.function.inputs(inst).iter().position(is_undefined) else { return false };
        let zero = self.function.add_constant(self.function.ty(self.function.input(inst, index)), 0);
        self.function.set_input(inst, index, zero);
        true
    }

    /// The quotient or remainder of two constants, which known bits only bound.
    fn divide(&self, inst: Inst, op: Op) -> Option<i64> {
        if !matches!(op, Op::SDiv | Op::SRem | Op::UDiv | Op::URem) {
            return None;
        }
        let ty = Some(self.function.ty(self.function.result(inst))).filter(|ty| ty.bits() <= 64)?;
        let constant = |index| self.function.constant(self.function.input(inst, index));
        let (a, b) = (constant(0)?, constant(1)?);
        match op {
            Op::SDiv => a.checked_div(b),
            Op::SRem => a.checked_rem(b),
            Op::UDiv => ty.unsigned(a).checked_div(ty.unsigned(b)).map(|value| value as i64),
            _ => ty.unsigned(a).checked_rem(ty.unsigned(b)).map(|value| value as i64),
        }
    }

    /// Adds a constant to the offset of a symbol or a slot.
    fn fold_offset(&mut self, add: Inst) -> Option<()> {
        let base = self.function.input(add, 0);
        let offset = self.function.constant(self.function.input(add, 1))?;
        self.function.leaf(base).filter(|leaf| matches!(leaf, Leaf::Symbol(..) | Leaf::Slot(..)))?;
        let address = self.function.before(add).offset(base, offset);
        self.replace(add, address);
        Some(())
    }

    /// Uses an earlier extension of the other kind, if the operand is not negative. Sharing those of the same kind is
    /// left until selection has folded what it can.
    fn share_extension(&mut self, inst: Inst) -> Option<()> {
        let function = &*self.function;
        let (result, source) = (function.result(inst), function.input(inst, 0));
        let is_non_negative = function[inst].flags.contains(Flags::NNEG) || self.facts(source).is_non_negative();
        let slot = &mut self.tables.extension_of[source];
        let is_usable = |&earlier: &Inst| {
            earlier != inst
                && function.is_placed(earlier)
                && matches!(function[earlier].opcode(), op::G_ZEXT | op::G_SEXT)
                && !function[earlier].flags.contains(Flags::NNEG)
                && function.input(earlier, 0) == source
                && function.ty(function.result(earlier)) == function.ty(result)
                && self.flow.dominators.dominates(function.block_of(earlier), function.block_of(inst))
        };
        let Some(earlier) = slot.filter(is_usable) else {
            *slot = Some(inst);
            return None;
        };
        let (opcode, ty) = (function[earlier].opcode(), function.ty(result));
        if !is_non_negative || opcode == function[inst].opcode() || ty.is_vector() {
            return None;
        }
        self.because(|| "its operand is not negative, and has been extended the other way already".to_owned());
        self.replace(inst, self.function.result(earlier));
        Some(())
    }

    /// Makes `x + C` a wide sum for all its users, if it cannot wrap and `x` is there sign-extended.
    fn widen_step(&mut self, sext: Inst) -> Option<()> {
        let function = &*self.function;
        let (sum, ty) = (function.input(sext, 0), function.ty(function.result(sext)));
        let (start, step) = signed_step(function, sum)?;
        let (add, trunc) = (function.producer(sum)?, function.produced_by(start, op::G_TRUNC)?);
        let (wide, bits) = (function.input(trunc, 0), function.ty(sum).bits());
        let is_extended = function[trunc].flags.contains(Flags::NSW)
            || self.facts_in(function.block_of(add), wide).is_sign_extended(bits);
        let fits_register = ty.is_scalar_int() && ty.bits() <= function.machine.word.bits();
        if !is_extended || !fits_register || function.ty(wide) != ty || self.costs.extension_cost(Sign, bits) == 0 {
            return None;
        }
        let wide_sum = self.function.before(add).binary_with(op::G_ADD, wide, step);
        self.learn_above(self.function.producer(wide_sum)?);
        self.function.rewrite(add, op::G_TRUNC, &[wide_sum.into()]);
        self.function[add].flags = Flags::NSW;
        self.function.erase_if_unused(start);
        self.because(|| "its operand is a sum that cannot wrap, and is now computed in the wide type".to_owned());
        self.replace(sext, wide_sum);
        Some(())
    }

    /// The condition of which `reg` is the opposite.
    pub(super) fn negated(&self, reg: Reg) -> Option<Reg> {
        let xor = self.function.produced_by(reg, op::G_XOR)?;
        let (condition, ty) = (self.function.input(xor, 0), self.function.ty(reg));
        let is_flip = self.function.constant(self.function.input(xor, 1)) == Some(ty.signed(1));
        (is_flip && self.tracks(ty) && self.facts(condition).is_zero_extended(1)).then_some(condition)
    }

    /// After legalization the inverse predicate may not be legal.
    fn invert_float_comparison(&mut self, xor: Inst) -> Option<()> {
        let compare = self.function.produced_by(self.function.input(xor, 0), op::G_FCMP)?;
        let condition = self.negated(self.function.result(xor))?;
        if self.phase == Phase::AfterLegalization || !self.is_only_for(compare, xor) {
            return None;
        }
        let &[pred, a, b] = self.function.inputs(compare) else { return None };
        let (ty, flags) = (self.function.ty(condition), self.function[compare].flags);
        let inverse = self.build(xor, op::G_FCMP, ty, (pred.pred().inverse(), a, b), flags);
        self.replace(xor, inverse);
        Some(())
    }

    fn decide_select(&mut self, select: Inst) -> Option<()> {
        let condition = self.function.constant(self.function.input(select, 0))?;
        self.replace(select, self.function.input(select, if condition != 0 { 1 } else { 2 }));
        Some(())
    }
}
