//! `__builtin_setjmp` and `__builtin_longjmp`, as assembly that the target provides.
//!
//! The buffer holds the frame pointer, the address to go on at, and the stack pointer. The front end stores the first
//! and the last. No other register survives the jump.

use extant_abi::Regs;
use extant_mir::{Flags, Inst, Operand, PhysReg, Reg, Ty, Units, op};

use super::Lowering;

/// A target's code for the two built-ins.
#[derive(Clone, Copy, Debug)]
pub struct BuiltinJumps {
    /// Stores the address to go on at, and gives 0; at that address it gives 1.
    pub set: &'static str,
    /// Restores the two pointers, and jumps.
    pub jump: &'static str,
    /// Where both find the buffer's address.
    pub buffer: PhysReg,
    /// Where `set` leaves its result.
    pub result: PhysReg,
    /// Every register but the two pointers.
    pub clobbers: Units,
}

impl Lowering<'_> {
    /// None with a shadow stack too, which the jump does not unwind.
    fn builtin_jumps(&self) -> Option<BuiltinJumps> {
        self.target.builtin_jumps().filter(|_| self.ir.module.flags().all(|(name, _)| name != b"cf-protection-return"))
    }

    fn jump_statement(&mut self, jumps: BuiltinJumps, text: &str, results: &[Operand], buffer: Reg) -> Inst {
        let (number, clobbers) = (self.builder.assembly.len() as i64, self.builder.clobbers(jumps.clobbers));
        self.builder.assembly.push(text.into());
        self.builder.emit(op::INLINE_ASM, results, (number, clobbers, Operand::fixed(buffer, jumps.buffer)))
    }

    pub(super) fn set_jump(&mut self, buffer: Reg) -> Option<Regs> {
        let (jumps, result) = (self.builtin_jumps()?, self.builder.add_reg(Ty::I32));
        let inst = self.jump_statement(jumps, jumps.set, &[Operand::fixed(result, jumps.result)], buffer);
        self.builder[inst].flags = Flags::RETURNS_TWICE;
        self.builder.frame.calls_returns_twice = true;
        self.builder.frame.needs_frame_pointer = true;
        Some(Regs::from_slice(&[result]))
    }

    pub(super) fn long_jump(&mut self, buffer: Reg) -> Option<Regs> {
        let jumps = self.builtin_jumps()?;
        self.jump_statement(jumps, jumps.jump, &[], buffer);
        Some(Regs::new())
    }
}
