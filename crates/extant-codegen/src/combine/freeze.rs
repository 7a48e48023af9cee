//! Moves and removes `G_FREEZE`, so that it costs no instruction and blocks no fold.

use extant_mir::{Flags, Function, Inst, Leaf, Operand, Reg, op};
use smallvec::SmallVec;

use super::Phase;
use super::rewriter::Rewriter;

/// Whether `inst` asserts that the ABI has extended an argument or a result. That holds only if it is not poison.
fn is_abi_assert(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].opcode(), op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT)
        && function[inst].flags.intersects(Flags::POISON)
}

impl Rewriter<'_> {
    pub(super) fn simplify_freeze(&mut self, freeze: Inst) -> Option<()> {
        let source = self.function.input(freeze, 0);
        let value = match self.function.producer(source) {
            None if self.function.leaf(source) == Some(Leaf::Undefined) => None,
            None => Some(source),
            Some(inner) if self.function[inner].opcode() == op::G_FREEZE => Some(source),
            Some(inner) => self.freeze_whole_load(freeze, inner).or_else(|| self.freeze_operands(freeze, inner)),
        };
        if value.is_none() {
            self.tables.freezes.push(freeze);
        }
        self.replace(freeze, value?);
        Some(())
    }

    /// `freeze (trunc (extending load))` freezes the load itself, and an assert restates what the freeze hides.
    fn freeze_whole_load(&mut self, freeze: Inst, trunc: Inst) -> Option<Reg> {
        let function = &*self.function;
        let wide = (function[trunc].opcode() == op::G_TRUNC).then(|| function.input(trunc, 0))?;
        let load = function[function.producer(wide)?];
        let assert = match load.opcode() {
            _ if !self.tracks(function.ty(wide)) => return None,
            op::G_ZEXTLOAD => op::G_ASSERT_ZEXT,
            op::G_SEXTLOAD => op::G_ASSERT_SEXT,
            _ => return None,
        };
        let (ty, narrow) = (function.ty(wide), function.ty(function.result(freeze)));
        let frozen = self.build(freeze, op::G_FREEZE, ty, wide, Flags::empty());
        let loaded_bits = i64::from(load.access.bytes * 8 / ty.lanes());
        let asserted = self.build(freeze, assert, ty, (frozen, loaded_bits), Flags::empty());
        Some(self.build(freeze, op::G_TRUNC, narrow, asserted, Flags::empty()))
    }

    /// Whether `reg` is an argument or a result that the ABI has extended. Comparing it needs no freeze, even if
    /// poison.
    fn is_received(&self, reg: Reg) -> bool {
        let function = &*self.function;
        let whole = function.produced_by(reg, op::G_TRUNC).map_or(reg, |trunc| function.input(trunc, 0));
        function.producer(whole).is_some_and(|inst| is_abi_assert(function, inst))
    }

    /// A frozen condition becomes a condition on frozen operands, so that it can still merge with its user.
    fn freeze_operands(&mut self, freeze: Inst, inner: Inst) -> Option<Reg> {
        let (opcode, ty) = (self.function[inner].opcode(), self.function.ty(self.function.result(freeze)));
        let is_condition =
            matches!(opcode, op::G_ICMP | op::G_FCMP | op::G_AND | op::G_OR | op::G_XOR) && ty.bits() == 1;
        if !is_condition || self.phase == Phase::AfterLegalization || !self.is_only_for(inner, freeze) {
            return None;
        }
        let mut inputs = SmallVec::<[Operand; 3]>::from_slice(self.function.inputs(inner));
        for input in &mut inputs {
            if let Operand::Reg(reg, _) = input
                && self.function.constant(*reg).is_none()
                && !(opcode == op::G_ICMP && self.is_received(*reg))
            {
                *reg = self.build(freeze, op::G_FREEZE, self.function.ty(*reg), *reg, Flags::empty());
            }
        }
        Some(self.build(freeze, opcode, ty, &inputs[..], Flags::empty()))
    }
}

/// Turns every scalar freeze into a copy, now that no more facts will be drawn from generic code.
///
/// A register holds one value for all its users, provided that no later pass exploits a poison flag or an undefined
/// leaf in its computation. So those are removed first.
pub fn remove_all(rewriter: &mut Rewriter) {
    let (function, tables) = (&mut *rewriter.function, &mut *rewriter.tables);
    let is_scalar_freeze =
        |inst: Inst| function[inst].opcode() == op::G_FREEZE && !function.ty(function.result(inst)).is_vector();
    tables.freezes.retain(|&inst| function.is_placed(inst) && is_scalar_freeze(inst));
    if tables.freezes.is_empty() {
        return;
    }
    tables.is_visited.clear();
    while let Some(inst) = tables.freezes.pop() {
        let is_vector = function.result_regs(inst).any(|reg| function.ty(reg).is_vector());
        let is_phi = function[inst].opcode() == op::PHI;
        let is_computed = (function[inst].is_pure() || is_phi) && !is_vector;
        if std::mem::replace(&mut tables.is_visited[inst], true) || !is_computed {
            continue;
        }
        if is_abi_assert(function, inst) {
            function.rewrite(inst, op::COPY, &[function.inputs(inst)[0]]);
        }
        function[inst].flags.remove(Flags::POISON);
        function.zero_undefined_inputs(inst);
        tables.freezes.extend(function.input_regs(inst).filter_map(|reg| function.producer(reg)));
        if function[inst].opcode() == op::G_FREEZE {
            function.set_opcode(inst, op::COPY);
        }
    }
}
