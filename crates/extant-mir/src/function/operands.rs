//! Reading the operands of instructions.

use super::Function;
use crate::{Block, Inst, Operand, Reg, Shape, Units, op};

impl Function {
    /// The results of `inst`, then its inputs.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self[inst].operands()]
    }

    /// The operands that `inst` writes.
    #[inline]
    pub fn results(&self, inst: Inst) -> &[Operand] {
        &self.operands[self[inst].results()]
    }

    /// The other operands.
    #[inline]
    pub fn inputs(&self, inst: Inst) -> &[Operand] {
        &self.operands[self[inst].inputs()]
    }

    /// The first result, which must be a virtual register.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn result(&self, inst: Inst) -> Reg {
        let data = &self[inst];
        assert!(data.start < data.middle, "malformed MIR: a result is missing");
        self.operands[data.start as usize].reg()
    }

    /// The input at `index`, which must be a virtual register.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn input(&self, inst: Inst, index: usize) -> Reg {
        self.operands[self.input_place(inst, index)].reg()
    }

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub(super) fn input_place(&self, inst: Inst, index: usize) -> usize {
        let data = &self[inst];
        let place = data.middle as usize + index;
        assert!(place < data.end as usize, "malformed MIR: an input is missing");
        place
    }

    /// The virtual registers that `inst` writes.
    #[inline]
    pub fn result_regs(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.results(inst).iter().filter_map(|operand| operand.as_reg())
    }

    /// The virtual registers that `inst` reads.
    #[inline]
    pub fn input_regs(&self, inst: Inst) -> impl Iterator<Item = Reg> {
        self.inputs(inst).iter().filter_map(|operand| operand.as_reg())
    }

    /// The value that `phi` takes from each predecessor.
    #[inline]
    pub fn phi_inputs(&self, phi: Inst) -> impl Iterator<Item = (Reg, Block)> {
        self.inputs(phi).chunks_exact(2).map(|pair| (pair[0].reg(), pair[1].block()))
    }

    /// Whether `inst` can be erased as it stands.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        let is_unused = |result: &Operand| result.as_reg().is_some_and(|reg| self.use_count(reg) == 0);
        !self[inst].has_effects() && self.results(inst).iter().all(is_unused)
    }

    /// How many bits of its input `inst` hands to the caller, if it returns fewer than a register.
    #[inline]
    pub fn narrow_result_bits(&self, inst: Inst) -> Option<u32> {
        (self[inst].opcode() == op::RETURN && self[inst].shape != Shape::NONE).then(|| self[inst].shape.bits())
    }

    /// The register units that `operand` names or clobbers.
    #[inline]
    pub fn units_of(&self, operand: Operand) -> Units {
        match operand {
            Operand::Phys(register) => self.machine.register(register).units,
            Operand::Clobbers(set) => self.clobbered(set),
            _ => 0,
        }
    }

    /// The register units that the allocated `inst` writes or clobbers.
    #[inline]
    pub fn written_units(&self, inst: Inst) -> Units {
        let clobbers = self.inputs(inst).iter().filter(|input| matches!(input, Operand::Clobbers(_)));
        self.results(inst).iter().chain(clobbers).fold(0, |all, &operand| all | self.units_of(operand))
    }

    /// The text of a statement of inline assembly.
    pub fn assembly_text(&self, inst: Inst) -> &[u8] {
        &self.assembly[self.inputs(inst)[0].imm() as usize]
    }

    /// Whether `block` starts without a frame, after shrink-wrapping.
    pub fn is_frameless(&self, block: Block) -> bool {
        self.first(block).is_some_and(|first| self[first].opcode() == op::NO_FRAME)
    }
}
