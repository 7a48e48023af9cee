//! What translation from IR needs to know: variadic arguments, atomics, and the registers of inline assembly.

use extant_abi::{Regs, call_runtime};
use extant_mir::{Access, AtomicOp, Builder, Opcode, Operand, Ordering, PhysReg, Reg, Ty, op};
use extant_translate::{AsmIntrinsic, BuiltinJumps, Translation, VaList, save_under_stack_arguments, step_va_pointer};

use crate::abi::float_register;
use crate::registers::{CALL_CLOBBERED, CALLEE_SAVED, FP, IP, LR, r};
use crate::table::{CAS_PAIR_LOOP, LOAD_PAIR, STORE_PAIR};
use crate::{Arm, Features};

/// Only the first two are in ARMv6. A barrier without a row of its own becomes the strongest of its kind.
static AS_ASSEMBLY: &[AsmIntrinsic] = &[
    AsmIntrinsic::new("arm.get.fpscr", "vmrs $0, fpscr", "=r"),
    AsmIntrinsic::new("arm.set.fpscr", "vmsr fpscr, $0", "r"),
    AsmIntrinsic::new("arm.hint", "nop", "i").when(0),
    AsmIntrinsic::new("arm.hint", "yield", "i").when(1),
    AsmIntrinsic::new("arm.hint", "wfe", "i").when(2),
    AsmIntrinsic::new("arm.hint", "wfi", "i").when(3),
    AsmIntrinsic::new("arm.hint", "sev", "i").when(4),
    AsmIntrinsic::new("arm.clrex", "clrex", ""),
    AsmIntrinsic::new("arm.dmb", "dmb ishst", "i").when(10),
    AsmIntrinsic::new("arm.dmb", "dmb ish", "i").when(11),
    AsmIntrinsic::new("arm.dmb", "dmb sy", "i"),
    AsmIntrinsic::new("arm.dsb", "dsb ish", "i").when(11),
    AsmIntrinsic::new("arm.dsb", "dsb sy", "i"),
    AsmIntrinsic::new("arm.isb", "isb", "i"),
];

impl Arm {
    /// Whether `access` is aligned enough for `ldrd` and `strd`.
    fn fits_pair(&self, access: Access) -> bool {
        access.align_log2 >= if self.has(Features::V7) || self.has_unaligned_access() { 2 } else { 3 }
    }
}

impl Translation for Arm {
    fn fuses_multiply_add(&self, _: Ty) -> bool {
        false
    }

    fn block_types(&self) -> &'static [Ty] {
        const ALL: &[Ty] = &[Ty::I8.with_lanes(16), Ty::I8.with_lanes(8), Ty::I32, Ty::I16, Ty::I8];
        if self.has(Features::NEON) { ALL } else { &ALL[2..] }
    }

    fn has_unaligned_access(&self) -> bool {
        !self.has(Features::STRICT_ALIGN)
    }

    fn jump_table_threshold(&self) -> usize {
        4
    }

    fn atomic_bits(&self) -> u32 {
        32
    }

    fn has_atomic(&self, operation: AtomicOp, ty: Ty) -> bool {
        use AtomicOp::*;
        matches!(operation, Exchange | Add | Sub | And | Or | Xor) && (self.has(Features::V7) || ty == Ty::I32)
    }

    fn wide_compare_exchange(&self, builder: &mut Builder, inputs: [Reg; 3], access: Access) -> Option<Reg> {
        if access.bytes != 8 {
            return None;
        }
        if !self.has(Features::V7) {
            return Some(call_runtime(builder, self, "__sync_val_compare_and_swap_8", &inputs, &[Ty::I64])[0]);
        }
        let mut operands = vec![Operand::fixed(inputs[0], r(6))];
        let words = [builder.words(inputs[1]), builder.words(inputs[2])];
        operands.extend(words.into_iter().flatten().zip(0..).map(|(word, number)| Operand::fixed(word, r(number))));
        let results = [r(4), r(5), IP].map(|register| Operand::fixed(builder.add_reg(Ty::I32), register));
        let exchange = builder.emit(CAS_PAIR_LOOP, &results[..], &operands[..]);
        builder[exchange].access = access;
        Some(builder.value(op::G_MERGE, Ty::I64, (results[0].reg(), results[1].reg())))
    }

    fn wide_load(&self, builder: &mut Builder, address: Reg, access: Access) -> Option<Reg> {
        let is_possible =
            if access.ordering == Ordering::Plain { self.fits_pair(access) } else { self.has(Features::V7) };
        is_possible.then(|| {
            let words = [r(0), r(1)].map(|register| Operand::fixed(builder.add_reg(Ty::I32), register));
            let load = builder.emit(LOAD_PAIR, &words[..], address);
            builder[load].access = access;
            builder.value(op::G_MERGE, Ty::I64, (words[0].reg(), words[1].reg()))
        })
    }

    fn wide_store(&self, builder: &mut Builder, value: Reg, address: Reg, access: Access) -> Option<()> {
        (access.ordering == Ordering::Plain && self.fits_pair(access)).then(|| {
            let [low, high] = builder.words(value);
            let store = builder.emit(STORE_PAIR, (), (Operand::fixed(low, r(2)), Operand::fixed(high, r(3)), address));
            builder[store].access = access;
        })
    }

    /// The others are calls anyway, and `llrint` does better than `rint` followed by `__aeabi_d2lz`.
    fn raises_exact_exceptions(&self, opcode: Opcode) -> bool {
        matches!(opcode, op::G_FCMP | op::G_FPTOUI)
    }

    fn tail_call_registers(&self) -> &'static [PhysReg] {
        &[IP]
    }

    fn frame_record_offsets(&self) -> [i64; 2] {
        [0, 4]
    }

    fn exception_registers(&self) -> [PhysReg; 2] {
        [r(0), r(1)]
    }

    fn cxx_cleanup_end(&self) -> Option<&'static str> {
        Some("__cxa_end_cleanup")
    }

    fn builtin_jumps(&self) -> Option<BuiltinJumps> {
        Some(BuiltinJumps {
            set: ".inst 0xe28f0008  @ adr r0, 1f
                  str r0, [r1, #4]
                  mov r0, #0
                  b 2f
              1:  mov r0, #1
              2:",
            jump: "ldr r11, [r1]
                   ldr r2, [r1, #4]
                   .inst 0xe591d008  @ ldr sp, [r1, #8]
                   bx r2",
            buffer: r(1),
            result: r(0),
            clobbers: (CALL_CLOBBERED | CALLEE_SAVED) & !(1 << FP.0),
        })
    }

    fn va_list_bytes(&self) -> u32 {
        4
    }

    fn save_variadic(&self, builder: &mut Builder, spare: &[Reg], stack: Reg) -> VaList {
        save_under_stack_arguments(builder, spare, stack)
    }

    fn next_variadic(&self, builder: &mut Builder, list: Reg, ty: Ty) -> Option<Reg> {
        (!ty.is_vector() || ty.total_bits().is_multiple_of(64)).then(|| step_va_pointer(builder, list, ty))
    }

    fn constraint_type(&self, letter: char, ty: Ty) -> Option<Ty> {
        match (letter, ty.total_bits()) {
            ('r' | 'l', _) => Some(Ty::I32),
            ('w' | 't' | 'x', ..=32) => Some(Ty::F32),
            ('w' | 't' | 'x', ..=64) => Some(Ty::F64),
            ('w', 128) if self.has(Features::NEON) => Some(Ty::I64.with_lanes(2)),
            _ => None,
        }
    }

    fn assembly_intrinsics(&self) -> &'static [AsmIntrinsic] {
        if self.has(Features::V7) { AS_ASSEMBLY } else { &AS_ASSEMBLY[..2] }
    }

    fn intrinsic(&self, builder: &mut Builder, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
        self.vector_intrinsic(builder, name, args, results)
    }

    fn named_register(&self, name: &str, ty: Ty) -> Option<(PhysReg, Ty)> {
        let (bank, number) = match name {
            "ip" => return Some((IP, Ty::I32)),
            "lr" | "r14" => return Some((LR, Ty::I32)),
            _ => name.split_at_checked(1)?,
        };
        let (piece, count) = match bank {
            "r" => (Ty::I32, 13),
            "s" => (Ty::F32, 32),
            "d" => (Ty::F64, 32),
            "q" => (if ty.total_bits() == 128 { ty } else { Ty::I64.with_lanes(2) }, 16),
            _ => return None,
        };
        let number = number.parse().ok().filter(|&number| number < count)?;
        Some((if piece == Ty::I32 { r(number) } else { float_register(piece, number) }, piece))
    }
}
