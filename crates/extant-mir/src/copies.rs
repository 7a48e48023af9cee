//! Copy propagation: looking through copies that exist, and replacing registers without making any.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::{Constraint, Function, Inst, Operand, Reg, op};

impl Function {
    /// `reg`, and then each virtual register that it comes from through copies, whatever their types.
    pub fn copy_chain(&self, reg: Reg) -> impl Iterator<Item = Reg> {
        std::iter::successors(Some(reg), |&reg| self.inputs(self.produced_by(reg, op::COPY)?)[0].as_reg())
    }

    /// The register that can replace `reg`, if that is a copy of the same type with no constraints.
    #[inline]
    pub fn copy_source(&self, reg: Reg) -> Option<Reg> {
        match *self.operands(self.produced_by(reg, op::COPY)?) {
            [Operand::Reg(_, Constraint::Any), Operand::Reg(source, Constraint::Any)] => {
                Some(source).filter(|&source| self.ty(source) == self.ty(reg))
            }
            _ => None,
        }
    }

    /// Makes `inst` read the sources of such copies, and erases those that are then dead.
    #[inline(always)]
    pub fn forward_copies(&mut self, inst: Inst) {
        if self.input_regs(inst).any(|reg| self.producing_opcode(reg) == op::COPY) {
            self.read_sources(inst);
        }
    }

    #[inline(never)]
    fn read_sources(&mut self, inst: Inst) {
        for index in 0..self.inputs(inst).len() {
            while let Some(reg) = self.inputs(inst)[index].as_reg()
                && let Some(source) = self.copy_source(reg)
            {
                self.set_input_reg(inst, index, source);
                self.erase_if_unused(reg);
            }
        }
    }
}

/// Replacements for registers, which a pass applies to each user as it comes to it. It stands in for use lists.
#[derive(Debug, Default)]
pub struct Forwarding(SecondaryMap<Reg, PackedOption<Reg>>);

impl Forwarding {
    /// Starts on `function`, with no register replaced.
    pub fn reset(&mut self, function: &Function) {
        self.0.clear();
        self.0.resize(function.reg_count());
    }

    /// Replaces `old` by `new`.
    #[inline]
    pub fn insert(&mut self, old: Reg, new: Reg) {
        self.0[old] = new.into();
    }

    /// What `reg` was directly replaced by.
    #[inline]
    pub fn get(&self, reg: Reg) -> Option<Reg> {
        self.0[reg].expand()
    }

    /// The register at the end of the chain of replacements. Users must keep those chains short.
    #[inline]
    pub fn resolve(&self, mut reg: Reg) -> Reg {
        while let Some(next) = self.get(reg) {
            reg = next;
        }
        reg
    }

    /// Replaces the inputs of `inst`.
    #[inline]
    pub fn apply(&self, function: &mut Function, inst: Inst) {
        function.replace_input_regs(inst, |reg| self.resolve(reg));
    }
}
