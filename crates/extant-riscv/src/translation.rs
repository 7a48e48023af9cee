//! What translation from IR needs to know: variadic arguments, atomics, and the registers of inline assembly.

use extant_abi::call_runtime;
use extant_mir::{AtomicOp, Builder, Opcode, PhysReg, Reg, Ty, op};
use extant_translate::{AsmIntrinsic, Trampoline, Translation, VaList, save_under_stack_arguments, step_va_pointer};

use crate::registers::{FIRST_ARGUMENT, FP, RESERVED, ZERO, f, is_general, x};
use crate::{Features, MACHINE, RiscV};

/// `pause` is written as its bits, since assemblers know its name only with an extension that any processor may lack.
static AS_ASSEMBLY: &[AsmIntrinsic] = &[
    AsmIntrinsic::new("readcyclecounter", "rdcycle $0", "=r"),
    AsmIntrinsic::new("riscv.pause", ".4byte 0x0100000f", ""),
];

impl Translation for RiscV {
    fn fuses_multiply_add(&self, ty: Ty) -> bool {
        ty == Ty::F32 || ty == Ty::F64
    }

    fn block_types(&self) -> &'static [Ty] {
        &[Ty::I64, Ty::I32, Ty::I16, Ty::I8]
    }

    fn has_unaligned_access(&self) -> bool {
        self.has(Features::UNALIGNED)
    }

    fn jump_table_threshold(&self) -> usize {
        5
    }

    fn atomic_bits(&self) -> u32 {
        64
    }

    /// Logic on part of a word can leave the rest of it alone.
    fn has_atomic(&self, operation: AtomicOp, ty: Ty) -> bool {
        matches!(operation, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor)
            || (ty.bits() >= 32 && operation != AtomicOp::Nand)
    }

    /// `flt` and `fle` signal on a quiet NaN, `fmin` ignores a signalling one, and rounding goes through an integer.
    fn raises_exact_exceptions(&self, opcode: Opcode) -> bool {
        opcode == op::G_FPTOUI
    }

    /// Only the kernel can reach the other cores, and libgcc's `__clear_cache` does not ask it to.
    fn clear_cache(&self, builder: &mut Builder, start: Reg, end: Reg) -> bool {
        let all_threads = builder.add_constant(Ty::I64, 0);
        call_runtime(builder, self, "__riscv_flush_icache", &[start, end, all_threads], &[]);
        true
    }

    /// `t2`.
    fn tail_call_registers(&self) -> &'static [PhysReg] {
        const { &[x(7), x(28)] }
    }

    fn trampoline(&self) -> Option<Trampoline> {
        // `auipc t2, 0`, `ld t3, 24(t2)`, `ld t2, 16(t2)` and `jr t3`.
        let code = &[(0, 0x0000_0397, 4), (4, 0x0183_be03, 4), (8, 0x0103_b383, 4), (12, 0x000e_0067, 4)];
        Some(Trampoline { code, chain: 16, function: 24 })
    }

    fn frame_record_offsets(&self) -> [i64; 2] {
        [-16, -8]
    }

    fn exception_registers(&self) -> [PhysReg; 2] {
        [x(FIRST_ARGUMENT), x(FIRST_ARGUMENT + 1)]
    }

    fn va_list_bytes(&self) -> u32 {
        8
    }

    fn save_variadic(&self, builder: &mut Builder, spare: &[Reg], stack: Reg) -> VaList {
        save_under_stack_arguments(builder, spare, stack)
    }

    fn next_variadic(&self, builder: &mut Builder, list: Reg, ty: Ty) -> Option<Reg> {
        (!ty.is_vector() && ty.bytes() <= 16).then(|| step_va_pointer(builder, list, ty))
    }

    fn constraint_type(&self, letter: char, ty: Ty) -> Option<Ty> {
        match (letter, ty.total_bits()) {
            ('r', _) => Some(Ty::I64),
            ('f', ..=32) => Some(Ty::F32),
            ('f', ..=64) => Some(Ty::F64),
            _ => None,
        }
    }

    fn assembly_intrinsics(&self) -> &'static [AsmIntrinsic] {
        AS_ASSEMBLY
    }

    fn named_register(&self, name: &str, ty: Ty) -> Option<(PhysReg, Ty)> {
        let numbered = |bank: char| name.strip_prefix(bank)?.parse().ok().filter(|&number: &u16| number < 32);
        let by_role =
            || MACHINE.registers.iter().position(|known| known.name == name).map(|index| PhysReg(index as u16));
        let register = numbered('x').map(x).or(numbered('f').map(f)).or_else(by_role)?;
        let is_free = register != ZERO && register != FP && MACHINE.register(register).units & RESERVED == 0;
        let piece = self.constraint_type(if is_general(register) { 'r' } else { 'f' }, ty)?;
        is_free.then_some((register, piece))
    }
}
