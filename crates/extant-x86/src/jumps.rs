//! `__builtin_setjmp` and `__builtin_longjmp`.
//!
//! The buffer holds the frame pointer, the address to go on at, and the stack pointer. The front end stores the first
//! and the last. No other register survives the jump.

use extant_codegen::calls::Regs;
use extant_mir::{Builder, Flags, Inst, Operand, Reg, Ty, op};

use crate::registers::{CALL_CLOBBERED, CALLEE_SAVED, RAX, RBP, RCX};

/// The first line is `leaq 1f(%rip), %rax`, and the one after the label is `endbr64`.
const SET: &str = ".byte 0x48, 0x8d, 0x05, 8, 0, 0, 0
    movq %rax, 8(%rcx)
    xorl %eax, %eax
    jmp 2f
1:  .byte 0xf3, 0x0f, 0x1e, 0xfa
    movl $$1, %eax
2:";

/// The last line is `jmpq *8(%rcx)`.
const JUMP: &str = "movq (%rcx), %rbp
    movq 16(%rcx), %rsp
    .byte 0xff, 0x61, 8";

fn statement(builder: &mut Builder, text: &str, results: &[Operand], buffer: Reg) -> Inst {
    let number = builder.assembly.len() as i64;
    builder.assembly.push(text.into());
    let clobbers = builder.clobbers((CALL_CLOBBERED | CALLEE_SAVED) & !(1 << RBP.0));
    builder.emit(op::INLINE_ASM, results, (number, clobbers, Operand::fixed(buffer, RCX)))
}

pub fn set(builder: &mut Builder, buffer: Reg) -> Regs {
    let result = builder.add_reg(Ty::I32);
    let inst = statement(builder, SET, &[Operand::fixed(result, RAX)], buffer);
    builder[inst].flags = Flags::RETURNS_TWICE;
    builder.frame.calls_returns_twice = true;
    builder.frame.needs_frame_pointer = true;
    Regs::from_slice(&[result])
}

pub fn jump(builder: &mut Builder, buffer: Reg) -> Regs {
    statement(builder, JUMP, &[], buffer);
    Regs::new()
}
