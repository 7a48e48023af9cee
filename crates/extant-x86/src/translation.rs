//! What translation from IR needs to know: variadic arguments, atomics, and the registers of inline assembly.

use extant_abi::{Cut, Regs};
use extant_mir::{
    Access, AtomicOp, Builder, Leaf, Opcode, Operand, Ordering, PhysReg, Pred, Reg, Shape, SlotKind, Ty, op,
};
use extant_translate::{AsmIntrinsic, BuiltinJumps, StackMoves, Trampoline, Translation, VaList};

use crate::abi::{GENERAL_ARGUMENTS, XMM_ARGUMENTS};
use crate::address::{Address, MemoryBuilder};
use crate::registers::{
    CALL_CLOBBERED, CALLEE_SAVED, NAMES, R11, RAX, RBP, RBX, RCX, RDX, RSP, is_wide_type, xmm, ymm,
};
use crate::table::{CMPXCHG16B, CVTSD2SI, CVTSS2SI, LOAD_ATOMIC, MFENCE, STORE_ATOMIC};
use crate::{Features, X86, intrinsics};

/// The offsets in a `va_list` of the addresses of the next argument on the stack, and of the saved registers.
const NEXT_ON_STACK: u32 = 8;
const SAVED_REGISTERS: u32 = 16;

/// The saved registers of one bank.
struct Bank {
    /// The offset in a `va_list` of the `int` that says where the next one is.
    next: u32,
    register_bytes: u32,
    /// Where they end.
    end: i64,
}

const GENERAL_BANK: Bank = Bank { next: 0, register_bytes: 8, end: 8 * GENERAL_ARGUMENTS.len() as i64 };
const XMM_BANK: Bank = Bank { next: 4, register_bytes: 16, end: GENERAL_BANK.end + 16 * XMM_ARGUMENTS as i64 };

impl X86 {
    /// Without `cmpxchg16b`, the other atomic operations of this size may take a lock, which a move would not.
    fn moves_atomically(&self, access: Access) -> bool {
        access.ordering != Ordering::Plain && self.has(Features::AVX) && self.has(Features::CX16)
    }
}

impl Translation for X86 {
    fn fuses_multiply_add(&self, ty: Ty) -> bool {
        self.has(Features::FMA) && matches!(ty, Ty::F32 | Ty::F64)
    }

    fn block_types(&self) -> &'static [Ty] {
        const ALL: &[Ty] = &[Ty::I8.with_lanes(32), Ty::I8.with_lanes(16), Ty::I64, Ty::I32, Ty::I16, Ty::I8];
        // The processors that have AVX alone split an unaligned access to 32 bytes, and are slow at it.
        if self.has(Features::AVX2) { ALL } else { &ALL[1..] }
    }

    fn has_masked_access(&self, element: Ty) -> bool {
        self.has(Features::AVX) && matches!(element.bits(), 32 | 64)
    }

    fn gather(&self, builder: &mut Builder, pointers: Reg, mask: Reg, otherwise: Reg) -> Option<Reg> {
        self.has(Features::AVX2).then(|| intrinsics::masked_gather(builder, pointers, mask, otherwise))?
    }

    fn has_unaligned_access(&self) -> bool {
        true
    }

    fn jump_table_threshold(&self) -> usize {
        4
    }

    fn atomic_bits(&self) -> u32 {
        64
    }

    fn has_atomic(&self, operation: AtomicOp, _: Ty) -> bool {
        matches!(operation, AtomicOp::Exchange | AtomicOp::Add | AtomicOp::Sub)
    }

    fn wide_compare_exchange(
        &self,
        b: &mut Builder,
        [address, expected, new]: [Reg; 3],
        access: Access,
    ) -> Option<Reg> {
        if access.bytes != 16 || !self.has(Features::CX16) {
            return None;
        }
        let ([a, d], [low, high]) = (b.words(expected), b.words(new));
        let inputs =
            [(a, RAX), (d, RDX), (low, RBX), (high, RCX)].map(|(word, register)| Operand::fixed(word, register));
        let [low, high] = [RAX, RDX].map(|register| Operand::fixed(b.add_reg(Ty::I64), register));
        b.access_at((CMPXCHG16B, Shape::NONE), (low, high), &inputs[..], Address::at(address, 0), access);
        Some(b.value(op::G_MERGE, Ty::I128, (low.reg(), high.reg())))
    }

    fn wide_load(&self, b: &mut Builder, address: Reg, access: Access) -> Option<Reg> {
        self.moves_atomically(access).then(|| {
            let bits = b.add_reg(Ty::F128);
            b.access_at((LOAD_ATOMIC, Shape::NONE), bits, (), Address::at(address, 0), access);
            b.bitcast(Ty::I128, bits)
        })
    }

    fn wide_store(&self, b: &mut Builder, value: Reg, address: Reg, access: Access) -> Option<()> {
        self.moves_atomically(access).then(|| {
            let bits = b.bitcast(Ty::F128, value);
            b.access_at((STORE_ATOMIC, Shape::NONE), (), bits, Address::at(address, 0), access);
            if access.ordering == Ordering::Sequential {
                b.emit(MFENCE, (), ());
            }
        })
    }

    /// The first three compute both of two cases, or compare with a signalling instruction. `round` adds before it truncates.
    fn raises_exact_exceptions(&self, opcode: Opcode) -> bool {
        !matches!(opcode, op::G_FPTOUI | op::G_FMINNUM | op::G_FMAXNUM | op::G_FROUND)
    }

    fn tail_call_registers(&self) -> &'static [PhysReg] {
        &[R11, crate::registers::R10]
    }

    fn trampoline(&self) -> Option<Trampoline> {
        // `movabs $function, %r11`, `movabs $chain, %r10` and `jmp *%r11`.
        Some(Trampoline {
            code: &[(0, 0xbb49, 2), (10, 0xba49, 2), (20, 0xff49, 2), (22, 0xe3, 1)],
            function: 2,
            chain: 12,
        })
    }

    fn frame_record_offsets(&self) -> [i64; 2] {
        [0, 8]
    }

    fn exception_registers(&self) -> [PhysReg; 2] {
        [RAX, RDX]
    }

    fn stack_guard_offset(&self) -> Option<i64> {
        Some(0x28)
    }

    fn va_list_bytes(&self) -> u32 {
        24
    }

    fn save_variadic(&self, b: &mut Builder, spare: &[Reg], stack: Reg) -> VaList {
        let slot = b.frame.add_slot(SlotKind::Local, XMM_BANK.end as u64, 4);
        let area = b.add_leaf(Ty::I64, Leaf::Slot(slot, 0));
        let (general, vectors) = spare.split_at(spare.partition_point(|&reg| b.ty(reg).is_scalar_int()));
        let [general, vectors] = [(GENERAL_BANK, general), (XMM_BANK, vectors)].map(|(bank, regs)| {
            let first = bank.end - i64::from(bank.register_bytes) * regs.len() as i64;
            for (&reg, offset) in regs.iter().zip((first..).step_by(bank.register_bytes as usize)) {
                let address = b.offset(area, offset);
                b.store(reg, address, Access::aligned(bank.register_bytes));
            }
            (bank.next, b.add_constant(Ty::I32, first))
        });
        vec![general, vectors, (NEXT_ON_STACK, stack), (SAVED_REGISTERS, area)]
    }

    fn next_variadic(&self, b: &mut Builder, list: Reg, ty: Ty) -> Option<Reg> {
        let (cut, piece, count) = self.cut(ty);
        let is_wide = is_wide_type(piece) && count == 1;
        if (ty.bytes() > 16 && !is_wide)
            || (ty.is_vector() && (piece.bits() != ty.bits() || (cut == Cut::Lanes && count > 1)))
        {
            return None;
        }
        let stack_bytes = if piece.is_vector() {
            i64::from(piece.bytes().max(16))
        } else {
            i64::from(ty.bytes().next_multiple_of(8))
        };
        let stack_field = b.offset(list, NEXT_ON_STACK.into());
        let stack = b.load(op::G_LOAD, Ty::I64, stack_field, Access::aligned(8));
        let raised = b.binary_with(op::G_ADD, stack, stack_bytes - 1);
        let mut address = b.binary_with(op::G_AND, raised, -stack_bytes);
        let mut new_stack = b.binary_with(op::G_ADD, address, stack_bytes);
        if ty != Ty::F80 && !is_wide {
            let bank = if piece.is_scalar_int() { GENERAL_BANK } else { XMM_BANK };
            let (is_saved, saved) = next_saved(b, list, &bank, count);
            address = b.select(is_saved, saved, address);
            new_stack = b.select(is_saved, stack, new_stack);
        }
        b.store(new_stack, stack_field, Access::aligned(8));
        Some(address)
    }

    fn constraint_type(&self, letter: char, ty: Ty) -> Option<Ty> {
        match (letter, ty.total_bits()) {
            ('r' | 'q' | 'l', ..=32) => Some(Ty::I32),
            ('r' | 'q' | 'l', _) => Some(Ty::I64),
            ('x' | 'v', ..=32) => Some(Ty::F32),
            ('x' | 'v', 64 | 128 | 256) if self.cut(ty) == (Cut::Vectors, ty, 1) => Some(ty),
            ('x' | 'v', ..=64) => Some(Ty::F64),
            ('x' | 'v', ..=128) => Some(Ty::F128),
            ('x' | 'v', 256) if self.has(Features::AVX) => Some(Ty::I64.with_lanes(4)),
            _ => None,
        }
    }

    fn result_bits(&self, ty: Ty) -> Option<u32> {
        matches!(ty, Ty::I1 | Ty::I8 | Ty::I16).then(|| 8 * ty.bytes())
    }

    fn round_to_integer(&self, builder: &mut Builder, ty: Ty, value: Reg) -> Option<Reg> {
        let opcode = match (builder.ty(value), ty) {
            (Ty::F32, Ty::I32 | Ty::I64) => CVTSS2SI,
            (Ty::F64, Ty::I32 | Ty::I64) => CVTSD2SI,
            _ => return None,
        };
        Some(builder.value_shaped(opcode, Shape::of(ty), ty, value))
    }

    fn assembly_intrinsics(&self) -> &'static [AsmIntrinsic] {
        intrinsics::AS_ASSEMBLY
    }

    fn intrinsic(&self, builder: &mut Builder, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
        intrinsics::translate(builder, self.features, name.strip_prefix("llvm.x86.")?, args, results)
    }

    fn builtin_jumps(&self) -> Option<BuiltinJumps> {
        Some(BuiltinJumps {
            set: ".byte 0x48, 0x8d, 0x05, 8, 0, 0, 0  # leaq 1f(%rip), %rax
                  movq %rax, 8(%rcx)
                  xorl %eax, %eax
                  jmp 2f
              1:  .byte 0xf3, 0x0f, 0x1e, 0xfa  # endbr64
                  movl $$1, %eax
              2:",
            jump: "movq (%rcx), %rbp
                   movq 16(%rcx), %rsp
                   .byte 0xff, 0x61, 8  # jmpq *8(%rcx)",
            buffer: RCX,
            result: RAX,
            clobbers: (CALL_CLOBBERED | CALLEE_SAVED) & !(1 << RBP.0),
        })
    }

    fn stack_depth(&self, name: &str) -> Option<u32> {
        let depth = if name == "st" { "0" } else { name.strip_prefix("st(")?.strip_suffix(')')? };
        depth.parse().ok().filter(|&depth| depth < 8)
    }

    fn stack_moves(&self, ty: Ty) -> Option<StackMoves> {
        let (push, pop) = match ty {
            Ty::F32 => ("flds", "fstps"),
            Ty::F64 => ("fldl", "fstpl"),
            Ty::F80 => ("fldt", "fstpt"),
            _ => return None,
        };
        Some(StackMoves { push, pop, discard: "fstp %st(0)" })
    }

    fn named_register(&self, name: &str, ty: Ty) -> Option<(PhysReg, Ty)> {
        // The type decides between the two. A clobber of a YMM register is left to the assembler.
        let vector = name.strip_prefix("xmm").or(name.strip_prefix("ymm").filter(|_| ty != Ty::I128));
        if let Some(number) = vector {
            let (number, piece) = (number.parse().ok().filter(|&number| number < 16)?, self.constraint_type('x', ty)?);
            return Some((if is_wide_type(piece) { ymm(number) } else { xmm(number) }, piece));
        }
        let register = PhysReg(NAMES.iter().find_map(|names| names.iter().position(|&known| known == name))? as u16);
        self.constraint_type('r', ty).filter(|_| register != RSP && register != RBP).map(|piece| (register, piece))
    }
}

/// Takes `count` saved registers if that many are left. Gives whether they were, and their address.
fn next_saved(b: &mut Builder, list: Reg, bank: &Bank, count: u32) -> (Reg, Reg) {
    let [next_field, area_field] = [bank.next, SAVED_REGISTERS].map(|offset| b.offset(list, offset.into()));
    let next = b.load(op::G_LOAD, Ty::I32, next_field, Access::aligned(4));
    let after = b.binary_with(op::G_ADD, next, (count * bank.register_bytes).into());
    let end = b.add_constant(Ty::I32, bank.end);
    let is_saved = b.compare(Ty::I1, Pred::Ule, after, end);
    let after = b.select(is_saved, after, next);
    b.store(after, next_field, Access::aligned(4));
    let (area, next) =
        (b.load(op::G_LOAD, Ty::I64, area_field, Access::aligned(8)), b.resize(op::G_ZEXT, Ty::I64, next));
    (is_saved, b.binary(op::G_ADD, area, next))
}
