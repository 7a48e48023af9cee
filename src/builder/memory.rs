//! Instructions on memory.

use std::sync::atomic::Ordering;

use extant_ir::{self as ir, Align, Detail, EntityRef, InstData, Opcode, RmwOp};
use extant_read::checked::{self, Checked};

use super::{Builder, Type, Value};

/// How a load or a store differs from a plain one. Start from [`Access::default`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The alignment of the address in bytes. By default the type's, or for an atomic access its size.
    pub align: Option<u32>,
    /// Whether it must happen just as written.
    pub volatile: bool,
    /// Its ordering, if it is atomic.
    pub ordering: Option<Ordering>,
}

mirror! {
    /// What [`Builder::atomic_rmw`] does to memory.
    AtomicOp = RmwOp {
        Xchg "Replaces the value.", Add "Adds.", Sub "Subtracts.", And "Clears bits.", Or "Sets bits.",
        Xor "Flips bits.", Max "Keeps the signed maximum.", Min "Keeps the signed minimum.",
        UMax "Keeps the unsigned maximum.", UMin "Keeps the unsigned minimum.",
    }
}

/// Memory.
impl Builder {
    /// The address of room for one `ty` in the current function's frame. It is set aside once, on entry, wherever this
    /// is called. If it is only loaded and stored, it becomes a register.
    #[track_caller]
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let (ty, (function, _)) = (b.sized(ty)?, b.position()?);
            let detail = Detail::Alloca(ty, b.view().preferred_align(ty));
            let one = b.module.interner().int(ir::Type::I32, 1);
            let inst = b.create(function, InstData { detail, ..InstData::new(Opcode::Alloca, ir::Type::PTR) }, &[one]);
            b.drafts[function.index()].body.prepend(ir::Block::ENTRY, inst);
            Ok(b.local(function, inst))
        })
    }

    /// The address of room for `count` values of `ty`. Each time that this runs, it takes more of the stack, until the
    /// function returns or the intrinsic `llvm.stackrestore` gives it back.
    #[track_caller]
    pub fn array_alloca(&mut self, ty: Type, count: Value) -> Value {
        self.instruction(&[count], |b, _| {
            let ty = b.sized(ty)?;
            let detail = Detail::Alloca(ty, b.view().preferred_align(ty));
            Ok(InstData { detail, ..InstData::new(Opcode::Alloca, ir::Type::PTR) })
        })
    }

    /// Reads from an address that is aligned for `ty`.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.load_with(ty, address, Access::default())
    }

    /// Reads from an address.
    #[track_caller]
    pub fn load_with(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.instruction(&[address], |b, _| {
            Ok(InstData { detail: Detail::Access(b.access(ty, access)?), ..InstData::new(Opcode::Load, b.ty(ty)?) })
        })
    }

    /// Writes to an address that is aligned for the value.
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value) {
        self.store_with(value, address, Access::default());
    }

    /// Writes to an address.
    #[track_caller]
    pub fn store_with(&mut self, value: Value, address: Value, access: Access) {
        self.instruction(&[value, address], |b, _| {
            let detail = Detail::Access(b.access(value.ty(), access)?);
            Ok(InstData { detail, ..InstData::new(Opcode::Store, ir::Type::VOID) })
        });
    }

    /// `getelementptr`: the first index steps over whole values of `ty` from `base`, and each other goes into one.
    #[track_caller]
    pub fn gep(&mut self, ty: Type, base: Value, indices: &[Value]) -> Value {
        self.instruction(&[&[base], indices].concat(), |b, operands| {
            let types: Vec<_> = operands.iter().map(|&operand| b.view().type_of(operand)).collect();
            let result = checked::address_type(&mut b.module.interner(), types[0], types[1..].iter().copied());
            Ok(InstData { detail: Detail::Gep(b.sized(ty)?), ..InstData::new(Opcode::GetElementPtr, result) })
        })
    }

    /// The address of a field of the structure at `base`.
    #[track_caller]
    pub fn struct_gep(&mut self, ty: Type, base: Value, field: u32) -> Value {
        let indices = [self.const_int(Type::I32, 0), self.const_int(Type::I32, field)];
        self.gep(ty, base, &indices)
    }

    /// Changes the value at `address` atomically, and gives the old one.
    #[track_caller]
    pub fn atomic_rmw(&mut self, operation: AtomicOp, address: Value, value: Value, ordering: Ordering) -> Value {
        self.instruction(&[address, value], |b, _| {
            let detail = Detail::Rmw(b.atomic(value.ty(), ordering)?, operation.raw());
            Ok(InstData { detail, ..InstData::new(Opcode::AtomicRmw, b.ty(value.ty())?) })
        })
    }

    /// Stores `new` at `address` if `expected` is there. It gives a structure of the old value and whether it stored.
    #[track_caller]
    pub fn cmpxchg(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        success: Ordering,
        failure: Ordering,
    ) -> Value {
        self.instruction(&[address, expected, new], |b, _| {
            let (ty, access) = (b.ty(new.ty())?, b.atomic(new.ty(), success)?);
            let detail = Detail::CmpXchg { access, failure: raw_ordering(failure), weak: false };
            let result = checked::exchanged_type(&mut b.module.interner(), ty)?;
            Ok(InstData { detail, ..InstData::new(Opcode::CmpXchg, result) })
        })
    }

    /// Orders the accesses around it.
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering) {
        let detail = Detail::Access(ir::Access { ordering: Some(raw_ordering(ordering)), ..Default::default() });
        self.instruction(&[], |_, _| Ok(InstData { detail, ..InstData::new(Opcode::Fence, ir::Type::VOID) }));
    }

    fn atomic(&self, ty: Type, ordering: Ordering) -> Checked<ir::Access> {
        self.access(ty, Access { ordering: Some(ordering), ..Access::default() })
    }

    fn access(&self, ty: Type, Access { align, volatile, ordering }: Access) -> Checked<ir::Access> {
        let implied = checked::implied_alignment(self.view(), self.sized(ty)?, ordering.is_none());
        let align = align.map_or(Some(implied), |bytes| Align::from_bytes(bytes.into()));
        let align = align.ok_or("an alignment must be a power of two")?;
        Ok(ir::Access { align, volatile, ordering: ordering.map(raw_ordering), single_thread: false })
    }
}

fn raw_ordering(ordering: Ordering) -> ir::Ordering {
    match ordering {
        Ordering::Relaxed => ir::Ordering::Monotonic,
        Ordering::Acquire => ir::Ordering::Acquire,
        Ordering::Release => ir::Ordering::Release,
        Ordering::AcqRel => ir::Ordering::AcqRel,
        _ => ir::Ordering::SeqCst,
    }
}
