//! What translation asks of a target, besides its [calling conventions](extant_abi::Abi).

use extant_abi::hardening::Protection;
use extant_abi::{Abi, Regs};
use extant_asm::Encoding;
use extant_mir::{Access, AtomicOp, Builder, Opcode, PhysReg, Reg, Ty};

/// What `va_start` writes: the byte offset and the value of each field. The values are leaves.
pub type VaList = Vec<(u32, Reg)>;

/// Code that calls a nested function with its static chain.
#[derive(Clone, Copy, Debug)]
pub struct Trampoline {
    /// The offset, the bits and the size in bytes of each fixed piece, in order.
    pub code: &'static [(i64, u32, u32)],
    /// The offset of the function's address.
    pub function: i64,
    /// The offset of the chain.
    pub chain: i64,
}

/// A target's part in translation.
pub trait Translation: Abi + Encoding + Protection {
    /// Whether `llvm.fmuladd` on this scalar type, or on vectors of it, becomes one operation.
    fn fuses_multiply_add(&self, ty: Ty) -> bool;

    /// The types in which small blocks of memory are copied, set and compared, from the widest to `i8`.
    fn block_types(&self) -> &'static [Ty];

    /// Whether those types may be loaded and stored at any address.
    fn has_unaligned_access(&self) -> bool;

    /// Whether there are masked loads and stores of whole registers with lanes of `element`.
    fn has_masked_access(&self, _element: Ty) -> bool {
        false
    }

    /// Loads a lane from each of `pointers` where `mask` holds, and takes the others from `otherwise`; none if the target
    /// is better off going lane by lane.
    fn gather(&self, _builder: &mut Builder, _pointers: Reg, _mask: Reg, _otherwise: Reg) -> Option<Reg> {
        None
    }

    /// The fewest ranges of cases for which a jump table beats comparisons.
    fn jump_table_threshold(&self) -> usize;

    /// The widest integer that can be loaded, stored and compare-exchanged atomically.
    fn atomic_bits(&self) -> u32;

    /// Whether `G_ATOMIC_RMW` can do `operation` on a `ty`. If not, a compare-exchange loop does.
    fn has_atomic(&self, operation: AtomicOp, ty: Ty) -> bool;

    /// Compare-exchanges an aligned integer wider than [`Self::atomic_bits`], given its address, the expected
    /// value and the new one. Gives the old value, or none to leave it to the `__atomic_*` library.
    fn wide_compare_exchange(&self, _builder: &mut Builder, _inputs: [Reg; 3], _access: Access) -> Option<Reg> {
        None
    }

    /// Loads an integer of two words with one instruction, which is atomic if `access` is. Gives none if there is no
    /// such instruction. `access` is volatile or atomic, and in the second case aligned.
    fn wide_load(&self, _builder: &mut Builder, _address: Reg, _access: Access) -> Option<Reg> {
        None
    }

    /// The same for a store.
    fn wide_store(&self, _builder: &mut Builder, _value: Reg, _address: Reg, _access: Access) -> Option<()> {
        None
    }

    /// Whether the code for a float operation raises just the exceptions that IEEE 754 gives it. If not, a strict
    /// operation takes a slower way. This is asked of `G_FCMP`, of `G_FPTOUI` to a word, and of those with a C function.
    fn raises_exact_exceptions(&self, _opcode: Opcode) -> bool {
        true
    }

    /// Makes the instructions that were written between two addresses visible, and says whether it did. If not,
    /// `__clear_cache` does.
    fn clear_cache(&self, _builder: &mut Builder, _start: Reg, _end: Reg) -> bool {
        false
    }

    /// How many low bits of a result of type `ty` a caller may read, if that is fewer than its register has.
    fn result_bits(&self, _ty: Ty) -> Option<u32> {
        None
    }

    /// Rounds a float to an integer of type `ty` in the current mode, if the target has no other quick way to round.
    fn round_to_integer(&self, _builder: &mut Builder, _ty: Ty, _value: Reg) -> Option<Reg> {
        None
    }

    /// The registers that can hold the callee of an indirect tail call. No epilogue may need them.
    fn tail_call_registers(&self) -> &'static [PhysReg];

    /// What `llvm.init.trampoline` writes.
    fn trampoline(&self) -> Option<Trampoline> {
        None
    }

    /// Where the caller's frame address and the return address are, from `G_FRAME_ADDRESS`.
    fn frame_record_offsets(&self) -> [i64; 2];

    /// The registers in which a landing pad finds the exception and the selector.
    fn exception_registers(&self) -> [PhysReg; 2];

    /// The routine that C++ code calls in place of `_Unwind_Resume`, if there is one.
    fn cxx_cleanup_end(&self) -> Option<&'static str> {
        None
    }

    /// Where the stack protector's secret is, from the thread pointer; none if it is `__stack_chk_guard`.
    fn stack_guard_offset(&self) -> Option<i64> {
        None
    }

    /// The size of a `va_list`.
    fn va_list_bytes(&self) -> u32;

    /// Saves the values of a variadic function's [spare registers](extant_abi::Plan::spare), and describes a
    /// fresh `va_list`. `stack` is the address of the first unnamed argument on the stack.
    fn save_variadic(&self, builder: &mut Builder, spare: &[Reg], stack: Reg) -> VaList;

    /// Steps the `va_list` at `list` over a `ty`, and gives that argument's address; none for an unfit type.
    fn next_variadic(&self, builder: &mut Builder, list: Reg, ty: Ty) -> Option<Reg>;

    /// The legal type of the registers that hold a `ty` under a constraint letter of inline assembly.
    fn constraint_type(&self, letter: char, ty: Ty) -> Option<Ty>;

    /// The register that inline assembly calls `name`, and the legal type in which it holds a `ty`.
    fn named_register(&self, name: &str, ty: Ty) -> Option<(PhysReg, Ty)>;

    /// The code for `__builtin_setjmp` and `__builtin_longjmp`, where clang has them.
    fn builtin_jumps(&self) -> Option<super::BuiltinJumps> {
        None
    }

    /// If the register that inline assembly calls `name` is on a stack, how far from the top.
    fn stack_depth(&self, _name: &str) -> Option<u32> {
        None
    }

    /// How a `ty` gets on and off that stack.
    fn stack_moves(&self, _ty: Ty) -> Option<super::StackMoves> {
        None
    }

    /// The intrinsics that are a statement of assembly. The first that fits a call counts.
    fn assembly_intrinsics(&self) -> &'static [super::AsmIntrinsic];

    /// Translates a call of one of the target's own intrinsics, whose `name` starts with `llvm.`. Aggregates
    /// are flattened. Gives the results, or none if the target does not have it.
    fn intrinsic(&self, _builder: &mut Builder, _name: &str, _args: &[Reg], _results: &[Ty]) -> Option<Regs> {
        None
    }
}
