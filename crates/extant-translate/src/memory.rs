//! Addresses, stack objects, loads and stores.

use extant_abi::hardening::PROBE_STEP;
use extant_abi::{RUNTIME_STACK_BYTES, Regs};
use extant_ir::{self as ir, Align, Attr, Detail, MdKind, Type, TypeKind, Value, View};
use extant_mir::{Access, Function, Leaf, Pred, Reg, SlotKind, Ty, op};

use super::atomics::ordering;
use super::control::{Destination, UNLIKELY};
use super::lifetimes::Place;
use super::{Lowering, Translation};
use crate::lifetimes::static_size;

/// The power of two that the function must align the stack to, if it cannot trust its caller to have done so.
pub(super) fn realignment(ir: View, target: &dyn Translation) -> Option<u8> {
    let attributes = ir.function_attrs();
    let stated = attributes.int(Attr::AlignStack).and_then(u64::checked_ilog2);
    let asked = stated.or(attributes.string("stackrealign").map(|_| 0));
    asked.map(|log2| target.stack_align_log2().max(log2 as u8))
}

/// The power of two that the frame is known to be aligned to.
fn frame_align_log2(function: &Function, target: &dyn Translation) -> u8 {
    if function.frame.is_misaligned { function.machine.word.bytes().ilog2() as u8 } else { target.stack_align_log2() }
}

impl Lowering<'_> {
    /// `getelementptr`, as `base + index * scale + ... + offset`.
    pub(super) fn element_address(&mut self, ty: Ty, source: Type, flags: ir::Flags, operands: &[Value]) -> Reg {
        // With `nuw`, no partial sum wraps in any order. That is not true of signed sums.
        let sum_flags = flags & ir::Flags::NUW;
        let scale_flags = if flags.contains(ir::Flags::NUSW) { sum_flags | ir::Flags::NSW } else { sum_flags };
        let base = self.value(operands[0]);
        let mut address = self.splat(base, ty);
        let (mut offset, mut member) = (0i64, source);
        for (level, &index) in operands[1..].iter().enumerate() {
            let constant = self.ir.as_splat(index).and_then(|index| self.ir.as_i64(index));
            match (self.ir.kind(member), constant) {
                _ if level == 0 => {}
                (TypeKind::Struct(structure), Some(field)) => {
                    offset = offset.wrapping_add(self.ir.field_offsets(member)[field as usize] as i64);
                    member = structure.fields[field as usize];
                    continue;
                }
                (TypeKind::Array(element, _) | TypeKind::Vector(element, _), _) => member = element,
                _ => unreachable!("the indices fit the type"),
            }
            let scale = self.ir.alloc_size(member) as i64;
            if let Some(constant) = constant {
                offset = offset.wrapping_add(constant.wrapping_mul(scale));
            } else if scale != 0 {
                let scaled = self.scaled_index(ty, index, scale, scale_flags);
                let sum = self.builder.binary(op::G_ADD, address, scaled);
                address = self.flag(sum, sum_flags);
            }
        }
        self.add_offset(address, offset, sum_flags)
    }

    fn scaled_index(&mut self, ty: Ty, index: Value, scale: i64, flags: ir::Flags) -> Reg {
        let index = self.value(index);
        let index = self.resize(op::G_SEXT, self.builder.ty(index).with_element(ty), index);
        let scaled = match scale {
            1 => return self.splat(index, ty),
            _ if scale.count_ones() == 1 => self.builder.binary_with(op::G_SHL, index, scale.trailing_zeros().into()),
            _ => self.builder.binary_with(op::G_MUL, index, scale),
        };
        self.flag(scaled, flags);
        self.splat(scaled, ty)
    }

    /// `address + offset`. Whether to fold it into an earlier addition is the combiner's choice.
    fn add_offset(&mut self, address: Reg, offset: i64, flags: ir::Flags) -> Reg {
        if offset == 0 || matches!(self.builder.leaf(address), Some(Leaf::Slot(..) | Leaf::Symbol(..))) {
            return self.builder.offset(address, offset);
        }
        let sum = self.builder.binary_with(op::G_ADD, address, offset);
        self.flag(sum, flags)
    }

    pub(super) fn alloca(&mut self, inst: ir::Inst) {
        let Detail::Alloca(element, align) = self.ir.body[inst].detail else { unreachable!("it is an alloca") };
        if self.ir.body[inst].ty != Type::PTR {
            return self.reject("`alloca` in another address space");
        }
        if self.usage(inst).uses == 0 {
            return;
        }
        let address = match (self.tables.lifetimes.place(inst), static_size(self.ir, inst)) {
            (Some(Place::Nowhere), _) => return,
            (Some(Place::Shared(slot)), _) if align.log2() <= frame_align_log2(&self.builder, self.target) => {
                self.builder.add_leaf(self.word, Leaf::Slot(slot, 0))
            }
            (_, Some(bytes)) => self.local(bytes, align.log2()),
            (_, None) => self.dynamic_alloca(self.ir.operands(inst)[0], self.ir.alloc_size(element), align),
        };
        self.define(inst, address);
    }

    /// The address of a new piece of the frame.
    pub(super) fn local(&mut self, bytes: u64, align_log2: u8) -> Reg {
        let slot_align_log2 = align_log2.min(frame_align_log2(&self.builder, self.target));
        let slack = (1 << align_log2) - (1 << slot_align_log2);
        let slot = self.builder.frame.add_slot(SlotKind::Local, bytes.max(1) + slack, slot_align_log2);
        let address = self.builder.add_leaf(self.word, Leaf::Slot(slot, 0));
        self.realign(address, slack, align_log2)
    }

    /// The address of a new piece of the frame for a `ty`, as a leaf, and an access to it.
    pub(super) fn temporary(&mut self, ty: Ty) -> (Reg, Access) {
        let align_log2 =
            (ty.bytes().next_power_of_two().ilog2() as u8).min(frame_align_log2(&self.builder, self.target));
        (self.local(ty.bytes().into(), align_log2), Access::plain(ty.bytes(), align_log2))
    }

    /// An object that needs more alignment than the stack has gets `slack` bytes more, and the highest aligned
    /// address among those. So no frame is ever realigned.
    fn realign(&mut self, address: Reg, slack: u64, align_log2: u8) -> Reg {
        if slack == 0 {
            return address;
        }
        let highest = self.add_offset(address, slack as i64, ir::Flags::NONE);
        self.builder.binary_with(op::G_AND, highest, -1 << align_log2)
    }

    fn dynamic_alloca(&mut self, count: Value, element_bytes: u64, align: Align) -> Reg {
        let stack_align = 1i64 << self.target.stack_align_log2();
        let slack = align.bytes().saturating_sub(stack_align as u64);
        let count = self.value(count);
        let count = self.resize(op::G_ZEXT, self.word, count);
        let bytes = self.builder.binary_with(op::G_MUL, count, element_bytes as i64);
        let padded = self.builder.binary_with(op::G_ADD, bytes, slack as i64 + stack_align - 1);
        let rounded = self.builder.binary_with(op::G_AND, padded, -stack_align);
        let old = self.builder.value(op::G_GET_SP, self.word, ());
        let new = self.builder.binary(op::G_SUB, old, rounded);
        if self.settings.hardening.probes_stack {
            self.probe_down_to(new);
        } else {
            self.set_stack_pointer(new);
        }
        let address = self.above_outgoing_area(new);
        self.realign(address, slack, align.log2())
    }

    /// `base` plus the room for stack arguments, which is not yet known.
    pub(super) fn above_outgoing_area(&mut self, base: Reg) -> Reg {
        // A constant in its place would be folded into other addresses.
        let unknown = self.builder.add_leaf(self.word, Leaf::Undefined);
        let address = self.builder.binary(op::G_ADD, base, unknown);
        self.dynamic_allocas.extend(self.builder.producer(address));
        address
    }

    /// Lowers the stack pointer to `end`, in steps too short to pass over the guard page.
    fn probe_down_to(&mut self, end: Reg) {
        let [test, step, last] = [(); 3].map(|()| self.new_block());
        self.jump(Destination::Inner(test));
        self.enter(test);
        let current = self.builder.value(op::G_GET_SP, self.word, ());
        let (remaining, limit) = (self.builder.binary(op::G_SUB, current, end), self.word_constant(PROBE_STEP));
        let is_far = self.builder.compare(Ty::I1, Pred::Ugt, remaining, limit);
        self.branch(is_far, [step, last].map(Destination::Inner), UNLIKELY);
        self.enter(step);
        let next = self.builder.binary_with(op::G_ADD, current, -PROBE_STEP);
        self.probe(next);
        self.jump(Destination::Inner(test));
        self.enter(last);
        self.probe(end);
    }

    fn probe(&mut self, address: Reg) {
        self.set_stack_pointer(address);
        self.load_value(self.word, address, Access { is_volatile: true, ..self.word_access() });
    }

    /// Lowers the stack pointer to a multiple of a power of two, and gives its old value.
    pub(super) fn align_stack_pointer(&mut self, align_log2: u8) -> Reg {
        let old = self.builder.value(op::G_GET_SP, self.word, ());
        let aligned = self.builder.binary_with(op::G_AND, old, -1 << align_log2);
        self.set_stack_pointer(aligned);
        old
    }

    pub(super) fn set_stack_pointer(&mut self, value: Reg) {
        self.builder.frame.is_dynamic = true;
        self.builder.emit(op::G_SET_SP, (), value);
    }

    /// The room for stack arguments moves with the stack pointer, so each dynamic object lies above that.
    pub(super) fn place_dynamic_allocas(&mut self) {
        if self.dynamic_allocas.is_empty() {
            return;
        }
        let frame = &mut self.builder.frame;
        let room = frame.outgoing_bytes.max(RUNTIME_STACK_BYTES).next_multiple_of(1 << self.target.stack_align_log2());
        frame.outgoing_bytes = room;
        let offset = self.word_constant(room as i64);
        self.dynamic_allocas.iter().for_each(|&addition| self.builder.set_input(addition, 1, offset));
    }

    /// The access that `inst` makes, as yet without a size.
    pub(super) fn access_of(&self, inst: ir::Inst) -> Access {
        let access = self.ir.body[inst].access().unwrap_or_default();
        let plain = Access::plain(0, access.align.log2());
        Access { ordering: ordering(access.ordering), is_volatile: access.volatile, ..plain }
    }

    pub(super) fn load(&mut self, inst: ir::Inst) {
        let (ty, access) = (self.ir.body[inst].ty, self.access_of(inst));
        let address = self.value(self.ir.operands(inst)[0]);
        if !ty.is_scalar() && self.ir.is_aggregate(ty) {
            let regs = self.load_members(ty, address, access);
            return self.define_all(inst, &regs);
        }
        let ty = self.ty(ty);
        let mut reg = match access.ordering {
            extant_mir::Ordering::Plain if let Some(whole) = self.wide_load(ty, address, access) => whole,
            extant_mir::Ordering::Plain => self.load_value(ty, address, access),
            _ => self.atomic_load(ty, address, access),
        };
        if let Some(range) = self.ir.attachment(inst, MdKind::Range)
            && let [low, high] = *self.ir.md_tuple(range)
            && let Some(bounds) = self.ir.md_value(low).zip(self.ir.md_value(high))
            && self.ir.attachment(inst, MdKind::NoUndef).is_some()
        {
            reg = self.assert_range(reg, bounds);
        }
        self.define(inst, reg);
    }

    pub(super) fn store(&mut self, inst: ir::Inst) {
        let (operands, access) = (self.ir.body.operands(inst), self.access_of(inst));
        let (ty, address) = (self.ir.type_of(operands[0]), self.value(operands[1]));
        if !ty.is_scalar() && self.ir.is_aggregate(ty) {
            let regs = self.members(operands[0]);
            return self.store_members(ty, &regs, address, access);
        }
        let value = self.value(operands[0]);
        match access.ordering {
            extant_mir::Ordering::Plain if self.wide_store(value, address, access).is_some() => {}
            extant_mir::Ordering::Plain => self.store_value(value, address, access),
            _ => self.atomic_store(value, address, access),
        }
    }

    pub(super) fn load_members(&mut self, ty: Type, address: Reg, access: Access) -> Regs {
        let layout = self.layout(ty);
        let load = |(member, offset): (Ty, u64)| {
            let address = self.builder.offset(address, offset as i64);
            self.load_value(member, address, access.piece(offset as u32, 0))
        };
        layout.into_iter().map(load).collect()
    }

    pub(super) fn store_members(&mut self, ty: Type, regs: &[Reg], address: Reg, access: Access) {
        for (&reg, (_, offset)) in regs.iter().zip(self.layout(ty)) {
            let address = self.builder.offset(address, offset as i64);
            self.store_value(reg, address, access.piece(offset as u32, 0));
        }
    }

    /// Loads a scalar or a vector. What is not made of whole bytes is loaded as an integer that is.
    #[inline]
    pub(super) fn load_value(&mut self, ty: Ty, address: Reg, access: Access) -> Reg {
        let access = Access { bytes: ty.bytes(), ..access };
        if ty.bits().is_multiple_of(8) {
            return self.builder.load(op::G_LOAD, ty, address, access);
        }
        let bytes = self.builder.load(op::G_LOAD, Ty::int(8 * ty.bytes()), address, access);
        let bits = self.builder.resize(op::G_ANYEXT, Ty::int(ty.total_bits()), bytes);
        self.builder.bitcast(ty, bits)
    }

    /// Stores a scalar or a vector, padded with zeros to whole bytes.
    #[inline]
    pub(super) fn store_value(&mut self, mut value: Reg, address: Reg, access: Access) {
        let ty = self.builder.ty(value);
        if !ty.bits().is_multiple_of(8) {
            let bits = self.builder.bitcast(Ty::int(ty.total_bits()), value);
            value = self.resize(op::G_ZEXT, Ty::int(8 * ty.bytes()), bits);
        }
        self.builder.store(value, address, Access { bytes: ty.bytes(), ..access });
    }
}
