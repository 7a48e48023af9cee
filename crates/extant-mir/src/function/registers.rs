//! A function's virtual registers and leaves.

use super::{Function, RegData};
use crate::{Def, Inst, Leaf, Opcode, Reg, RegClass, Ty, op};

impl Function {
    /// Adds a register that nothing defines yet.
    #[inline]
    pub fn add_reg(&mut self, ty: Ty) -> Reg {
        self.regs.push(RegData { ty, def: Def::Missing, uses: 0, class: None, opcode: op::UNDEFINED })
    }

    /// Adds a register with the type and class of `model`.
    pub fn add_reg_like(&mut self, model: Reg) -> Reg {
        self.regs.push(RegData { def: Def::Missing, uses: 0, opcode: op::UNDEFINED, ..self.regs[model] })
    }

    /// The one register that holds `leaf` as a `ty`.
    pub fn add_leaf(&mut self, ty: Ty, leaf: Leaf) -> Reg {
        let data = RegData { ty, def: Def::Leaf(leaf), uses: 0, class: None, opcode: op::UNDEFINED };
        *self.leaves.entry((ty, leaf)).or_insert_with(|| self.regs.push(data))
    }

    /// The register that holds `value`, cut or sign-extended to the width of `ty`, in every lane.
    pub fn add_constant(&mut self, ty: Ty, value: i64) -> Reg {
        self.add_leaf(ty, Leaf::Constant(ty.signed(value)))
    }

    /// The type of `reg`.
    #[inline]
    pub fn ty(&self, reg: Reg) -> Ty {
        self.regs[reg].ty
    }

    /// The class of `reg`, which must have a legal type or a class of its own.
    #[inline]
    pub fn class(&self, reg: Reg) -> RegClass {
        let data = &self.regs[reg];
        data.class.unwrap_or_else(|| (self.machine.class_for)(data.ty))
    }

    /// The class that `reg` was given in place of the one that its type implies.
    pub fn own_class(&self, reg: Reg) -> Option<RegClass> {
        self.regs[reg].class
    }

    /// Gives `reg` another class than its type implies.
    pub fn set_class(&mut self, reg: Reg, class: RegClass) {
        self.regs[reg].class = Some(class);
    }

    /// Where the value of `reg` comes from.
    #[inline]
    pub fn def(&self, reg: Reg) -> Def {
        self.regs[reg].def
    }

    /// The instruction that defines `reg`.
    #[inline]
    pub fn producer(&self, reg: Reg) -> Option<Inst> {
        if let Def::Inst(inst) = self.regs[reg].def { Some(inst) } else { None }
    }

    /// The instruction that defines `reg`, if it has `opcode`.
    #[inline]
    pub fn produced_by(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        if self.regs[reg].opcode == opcode { self.producer(reg) } else { None }
    }

    /// The instruction that defines `reg`, and its opcode.
    #[inline]
    pub fn producer_and_opcode(&self, reg: Reg) -> Option<(Inst, Opcode)> {
        self.producer(reg).map(|inst| (inst, self.regs[reg].opcode))
    }

    /// The opcode of the instruction that defines `reg`, or last did; else `UNDEFINED`.
    #[inline]
    pub fn producing_opcode(&self, reg: Reg) -> Opcode {
        self.regs[reg].opcode
    }

    /// The leaf that `reg` is.
    #[inline]
    pub fn leaf(&self, reg: Reg) -> Option<Leaf> {
        if let Def::Leaf(leaf) = self.regs[reg].def { Some(leaf) } else { None }
    }

    /// The constant in every lane of `reg`, sign-extended.
    #[inline]
    pub fn constant(&self, reg: Reg) -> Option<i64> {
        if let Def::Leaf(Leaf::Constant(value)) = self.regs[reg].def { Some(value) } else { None }
    }

    /// How many operands read `reg`.
    #[inline]
    pub fn use_count(&self, reg: Reg) -> u32 {
        self.regs[reg].uses
    }
}
