//! What translation from IR needs to know: variadic arguments, atomics, and the registers of inline assembly.

use extant_abi::{Cut, Regs, call_runtime};
use extant_mir::{Access, AtomicOp, Builder, Leaf, Ordering, PhysReg, Pred, Reg, Shape, SlotKind, Ty, op};
use extant_translate::{AsmIntrinsic, Trampoline, Translation, VaList};

use crate::abi::register_for;
use crate::modifiers::Update;
use crate::registers::{FP, SCRATCH, x};
use crate::select::vector;
use crate::table::{DMB_ISH, DMB_ISHLD, LDP, STP};
use crate::{Aarch64, Features};

/// The offset in a `va_list` of the address of the next argument on the stack.
const NEXT_ON_STACK: u32 = 0;

/// The part of a `va_list` that describes the saved registers of one bank.
struct SaveArea {
    /// The offset of the address at which the saved registers end.
    top: u32,
    /// The offset of the `int` that says where the next one is, from there. It is negative while some are left.
    next: u32,
    register_bytes: u32,
}

const GENERAL_AREA: SaveArea = SaveArea { top: 8, next: 24, register_bytes: 8 };
const VECTOR_AREA: SaveArea = SaveArea { top: 16, next: 28, register_bytes: 16 };

/// A barrier without a row of its own becomes the strongest of its kind.
static AS_ASSEMBLY: &[AsmIntrinsic] = &[
    AsmIntrinsic::new("readcyclecounter", "mrs $0, cntvct_el0", "=r"),
    AsmIntrinsic::new("aarch64.get.fpcr", "mrs $0, fpcr", "=r"),
    AsmIntrinsic::new("aarch64.set.fpcr", "msr fpcr, $0", "r"),
    AsmIntrinsic::new("aarch64.get.fpsr", "mrs $0, fpsr", "=r"),
    AsmIntrinsic::new("aarch64.set.fpsr", "msr fpsr, $0", "r"),
    AsmIntrinsic::new("aarch64.hint", "hint $0", "i"),
    AsmIntrinsic::new("aarch64.clrex", "clrex", ""),
    AsmIntrinsic::new("aarch64.dmb", "dmb ishld", "i").when(9),
    AsmIntrinsic::new("aarch64.dmb", "dmb ishst", "i").when(10),
    AsmIntrinsic::new("aarch64.dmb", "dmb ish", "i").when(11),
    AsmIntrinsic::new("aarch64.dmb", "dmb sy", "i"),
    AsmIntrinsic::new("aarch64.dsb", "dsb ish", "i").when(11),
    AsmIntrinsic::new("aarch64.dsb", "dsb sy", "i"),
    AsmIntrinsic::new("aarch64.isb", "isb", "i"),
];

impl Translation for Aarch64 {
    fn fuses_multiply_add(&self, ty: Ty) -> bool {
        ty == Ty::F32 || ty == Ty::F64
    }

    fn block_types(&self) -> &'static [Ty] {
        const TYPES: &[Ty] = &[Ty::I8.with_lanes(16), Ty::I64, Ty::I32, Ty::I16, Ty::I8];
        &TYPES[usize::from(!self.features.contains(Features::NEON))..]
    }

    fn has_unaligned_access(&self) -> bool {
        true
    }

    fn jump_table_threshold(&self) -> usize {
        10
    }

    fn atomic_bits(&self) -> u32 {
        64
    }

    fn has_atomic(&self, operation: AtomicOp, _: Ty) -> bool {
        use AtomicOp::*;
        matches!(operation, Exchange | Add | Sub | And | Or | Xor)
    }

    /// Both libgcc and compiler-rt have these routines, which pick the instructions at run time.
    fn wide_compare_exchange(
        &self,
        builder: &mut Builder,
        [address, expected, new]: [Reg; 3],
        access: Access,
    ) -> Option<Reg> {
        let name = match (access.ordering.acquires(), access.ordering.releases()) {
            (false, false) => "__aarch64_cas16_relax",
            (true, false) => "__aarch64_cas16_acq",
            (false, true) => "__aarch64_cas16_rel",
            (true, true) => "__aarch64_cas16_acq_rel",
        };
        (access.bytes == 16).then(|| call_runtime(builder, self, name, &[expected, new, address], &[Ty::I128])[0])
    }

    fn wide_load(&self, builder: &mut Builder, address: Reg, access: Access) -> Option<Reg> {
        let pair = self.pair_access(access)?;
        // Unlike `ldar`, `ldp` may pass an earlier `stlr`.
        if access.ordering == Ordering::Sequential {
            builder.load(op::G_LOAD, Ty::I64, address, Access { bytes: 8, is_volatile: true, ..access });
        }
        let words = [(); 2].map(|()| builder.add_reg(Ty::I64));
        let load = builder.emit_shaped(LDP, Shape::S64, &words[..], (address, 0, Update::None));
        builder[load].access = pair;
        if access.ordering.acquires() {
            builder.emit(DMB_ISHLD, (), ());
        }
        Some(builder.value(op::G_MERGE, Ty::I128, &words[..]))
    }

    fn wide_store(&self, builder: &mut Builder, value: Reg, address: Reg, access: Access) -> Option<()> {
        let pair = self.pair_access(access)?;
        let [low, high] = builder.words(value);
        if access.ordering.releases() {
            builder.emit(DMB_ISH, (), ());
        }
        let store = builder.emit_shaped(STP, Shape::S64, (), (low, high, address, 0, Update::None));
        builder[store].access = pair;
        if access.ordering == Ordering::Sequential {
            builder.emit(DMB_ISH, (), ());
        }
        Some(())
    }

    fn tail_call_registers(&self) -> &'static [PhysReg] {
        const { &[x(16)] }
    }

    fn trampoline(&self) -> Option<Trampoline> {
        // `ldr x15, chain`, `ldr x17, function` and `br x17`.
        let code = &[(0, 0x5800_008f, 4), (4, 0x5800_00b1, 4), (8, 0xd61f_0220, 4)];
        Some(Trampoline { code, chain: 16, function: 24 })
    }

    fn frame_record_offsets(&self) -> [i64; 2] {
        [0, 8]
    }

    fn exception_registers(&self) -> [PhysReg; 2] {
        [x(0), x(1)]
    }

    fn va_list_bytes(&self) -> u32 {
        32
    }

    fn save_variadic(&self, builder: &mut Builder, spare: &[Reg], stack: Reg) -> VaList {
        let (general, vector) = spare.split_at(spare.partition_point(|&reg| builder.ty(reg).is_scalar_int()));
        let mut fields = vec![(NEXT_ON_STACK, stack)];
        for (area, regs) in [(GENERAL_AREA, general), (VECTOR_AREA, vector)] {
            // The area ends at a multiple of 16, so that a pair of registers that starts at an even one is aligned.
            let saved = i64::from(area.register_bytes) * regs.len() as i64;
            let size = (saved as u64).next_multiple_of(16);
            let slot = builder.frame.add_slot(SlotKind::Local, size, 4);
            let top = builder.add_leaf(Ty::I64, Leaf::Slot(slot, size as i64));
            for (&reg, offset) in regs.iter().zip((-saved..).step_by(area.register_bytes as usize)) {
                let address = builder.offset(top, offset);
                builder.store(reg, address, Access::aligned(area.register_bytes));
            }
            fields.extend([(area.top, top), (area.next, builder.add_constant(Ty::I32, -saved))]);
        }
        fields.sort_by_key(|&(offset, _)| offset);
        fields
    }

    fn next_variadic(&self, builder: &mut Builder, list: Reg, ty: Ty) -> Option<Reg> {
        let (cut, piece, count) = self.cut(ty);
        if ty.bytes() > 16
            || (ty.is_vector() && (piece.total_bits() != ty.total_bits() || (cut == Cut::Lanes && count > 1)))
        {
            return None;
        }
        let area = if piece.is_scalar_int() { GENERAL_AREA } else { VECTOR_AREA };
        let stack_bytes = i64::from(ty.bytes().next_multiple_of(8));
        let [stack_field, top_field, next_field] =
            [NEXT_ON_STACK, area.top, area.next].map(|offset| builder.offset(list, offset.into()));

        let next = builder.load(op::G_LOAD, Ty::I32, next_field, Access::aligned(4));
        let next = round_up(builder, next, stack_bytes);
        let after = builder.binary_with(op::G_ADD, next, stack_bytes.max(area.register_bytes.into()));
        let zero = builder.add_constant(Ty::I32, 0);
        let is_saved = builder.compare(Ty::I1, Pred::Sle, after, zero);
        let after = builder.select(is_saved, after, zero);
        builder.store(after, next_field, Access::aligned(4));
        let (top, next) = (
            builder.load(op::G_LOAD, Ty::I64, top_field, Access::aligned(8)),
            builder.resize(op::G_SEXT, Ty::I64, next),
        );
        let in_area = builder.binary(op::G_ADD, top, next);

        let stack = builder.load(op::G_LOAD, Ty::I64, stack_field, Access::aligned(8));
        let on_stack = round_up(builder, stack, stack_bytes);
        let after = builder.binary_with(op::G_ADD, on_stack, stack_bytes);
        let after = builder.select(is_saved, stack, after);
        builder.store(after, stack_field, Access::aligned(8));
        Some(builder.select(is_saved, in_area, on_stack))
    }

    fn constraint_type(&self, letter: char, ty: Ty) -> Option<Ty> {
        match (letter, ty.total_bits()) {
            ('r', ..=32) => Some(Ty::I32),
            ('r', _) => Some(Ty::I64),
            ('w' | 'x' | 'y', ..=32) => Some(Ty::F32),
            ('w' | 'x' | 'y', 64 | 128) if self.cut(ty) == (Cut::Vectors, ty, 1) => Some(ty),
            ('w' | 'x' | 'y', ..=64) => Some(Ty::F64),
            ('w' | 'x' | 'y', ..=128) => Some(Ty::F128),
            _ => None,
        }
    }

    fn assembly_intrinsics(&self) -> &'static [AsmIntrinsic] {
        AS_ASSEMBLY
    }

    fn intrinsic(&self, builder: &mut Builder, name: &str, args: &[Reg], results: &[Ty]) -> Option<Regs> {
        vector::intrinsics::translate(builder, self.features, name, args, results)
    }

    fn named_register(&self, name: &str, ty: Ty) -> Option<(PhysReg, Ty)> {
        let (bank, number) = if name == "lr" { ("x", "30") } else { name.split_at_checked(1)? };
        let (letter, count) = match bank {
            "x" | "w" => ('r', 31),
            "v" | "q" | "d" | "s" | "h" | "b" => ('w', 32),
            _ => return None,
        };
        let piece = self.constraint_type(letter, ty)?;
        let register = register_for(piece, number.parse().ok().filter(|&number| number < count)?);
        (register != SCRATCH && register != FP).then_some((register, piece))
    }
}

impl Aarch64 {
    /// What `ldp` or `stp` does for `access`, if that is enough with barriers around it.
    fn pair_access(&self, access: Access) -> Option<Access> {
        (access.ordering == Ordering::Plain || self.features.contains(Features::LSE2)).then_some(Access {
            ordering: Ordering::Plain,
            is_volatile: true,
            ..access
        })
    }
}

/// `value`, which is a multiple of 8, rounded up to a multiple of `align`.
fn round_up(builder: &mut Builder, value: Reg, align: i64) -> Reg {
    if align <= 8 {
        return value;
    }
    let raised = builder.binary_with(op::G_ADD, value, align - 1);
    builder.binary_with(op::G_AND, raised, -align)
}
