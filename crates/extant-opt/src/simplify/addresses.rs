//! `getelementptr`, pointer comparisons, and the casts that keep all bits.
//!
//! A `getelementptr` has one index, as wide as an address. A constant one counts bytes. The element type of any other
//! says only its size.

use extant_bits::Predicate;
use extant_edit::bits::integer;
use extant_edit::build::Build;
use extant_ir::{Const, ConstExpr, Detail, Flags, Inst, Opcode, Type, TypeKind, Value};

use super::Rewriter;

impl Rewriter<'_, '_> {
    pub(super) fn simplify_element(&mut self, inst: Inst) -> Option<Value> {
        let data = self.editor.body[inst];
        let (Detail::Gep(element), Type::PTR) = (data.detail, data.ty) else { return None };
        let &[base, index] = self.editor.body.operands(inst) else { return self.split_indices(inst, element) };
        let size = if element == Type::I8 { 1 } else { self.view().alloc_size(element) };
        if index.is_zero() || index.is_undefined() || size == 0 {
            return Some(base);
        } else if self.type_of(index) != self.word()
            || element != Type::I8 && element != self.element_of_size(size)
            || index.is_const() && size != 1 && self.view().as_i64(index).is_some()
        {
            return self.split_indices(inst, element);
        }
        let Some(offset) = self.view().as_i64(index) else {
            return self.expose_offset(base, element, index, data.flags);
        };
        if base.is_const() {
            let (base, earlier) = self.editor.strip_offsets(base);
            let operands = [base, self.int(self.word(), earlier.wrapping_add(offset))];
            let sum = ConstExpr { source_type: Type::I8, ..ConstExpr::new(Opcode::GetElementPtr, &operands) };
            let is_address = base.as_global().is_some_and(|id| self.editor.module[id].tls.is_none());
            return is_address.then(|| {
                if operands[1].is_zero() { base } else { self.interner().constant(Type::PTR, Const::Expr(sum)) }
            });
        }
        let (inner, Type::I8, earlier) = self.editor.as_element(base)? else { return None };
        let earlier = self.view().as_i64(earlier)?;
        let mut flags = data.flags & self.editor.body[base.as_inst()?].flags;
        if !flags.contains(Flags::INBOUNDS) {
            flags = flags.without(Flags::NUSW);
        }
        Some(self.offset(inner, earlier.wrapping_add(offset), flags))
    }

    fn element_of_size(&mut self, size: u64) -> Type {
        let int = Type::int(8 * size.min(8) as u32);
        if self.view().alloc_size(int) == size && size.is_power_of_two() {
            int
        } else {
            self.interner().ty(TypeKind::Array(Type::I8, size))
        }
    }

    /// One step for each index that is not a constant, and then one for the rest, which an access can fold.
    fn split_indices(&mut self, inst: Inst, mut member: Type) -> Option<Value> {
        let (operands, mut flags) = (self.editor.operands(inst), self.editor.body[inst].flags);
        let (mut address, mut offset) = (operands[0], 0i64);
        for (level, &index) in operands[1..].iter().enumerate() {
            let (view, constant) = (self.view(), self.view().as_i64(index));
            match (view.kind(member), constant) {
                _ if level == 0 => {}
                (TypeKind::Struct(structure), Some(field)) => {
                    offset = offset.wrapping_add(view.field_offsets(member)[field as usize] as i64);
                    member = structure.fields[field as usize];
                    continue;
                }
                (TypeKind::Array(element, _) | TypeKind::Vector(element, _), _) => member = element,
                _ => unreachable!("the indices fit the type"),
            }
            let size = view.alloc_size(member);
            if let Some(constant) = constant {
                offset = offset.wrapping_add(constant.wrapping_mul(size as i64));
            } else if size != 0 {
                // Taken out of order, a negative index may leave the object on the way.
                if offset != 0 && !(offset > 0 && self.is_non_negative(index)) {
                    flags = Flags::NONE;
                }
                let (index, element) = (self.resize(Opcode::SExt, index, self.word()), self.element_of_size(size));
                address = self.element(address, element, index, flags);
            }
        }
        Some(self.offset(address, offset, flags))
    }

    /// Takes a constant out of an index, so that neighbouring elements share the rest of their address.
    fn expose_offset(&mut self, base: Value, element: Type, index: Value, flags: Flags) -> Option<Value> {
        let extension = self.only_use_of(index, Opcode::SExt).or_else(|| self.only_use_of(index, Opcode::ZExt));
        let sum = self.only_use_of(extension.map_or(index, |inst| self.editor.operand(inst, 0)), Opcode::Add)?;
        let (inner, ahead) = (self.editor.operand(sum, 0), self.view().as_i64(self.editor.operand(sum, 1))?);
        let has = |inst: Inst, flag| self.editor.body[inst].flags.contains(flag);
        let extend = match extension.map(|inst| (self.editor.body[inst].opcode, has(inst, Flags::NNEG))) {
            None => Opcode::SExt,
            Some((Opcode::ZExt, _)) if has(sum, Flags::NUW) && ahead > 0 => Opcode::ZExt,
            Some((Opcode::SExt, _) | (_, true)) if has(sum, Flags::NSW) => Opcode::SExt,
            _ => return None,
        };
        let flags = if ahead > 0 && self.is_non_negative(inner) { flags } else { Flags::NONE };
        let inner = self.resize(extend, inner, self.word());
        let address = self.element(base, element, inner, flags);
        Some(self.offset(address, ahead.wrapping_mul(self.view().alloc_size(element) as i64), flags))
    }

    /// The element type and the indices by which two pointers are reached from one base, and the flags of both steps.
    fn as_siblings(&self, a: Value, b: Value) -> Option<(Type, [Value; 2], Flags)> {
        let flags = |pointer: Value| pointer.as_inst().map_or(Flags::NONE, |inst| self.editor.body[inst].flags);
        let zero = Value::zero(self.word());
        let found = match (self.editor.as_element(a), self.editor.as_element(b)) {
            (Some((base, element, index)), _) if base == b => (element, [index, zero], flags(a)),
            (_, Some((base, element, index))) if base == a => (element, [zero, index], flags(b)),
            (Some(left), Some(right)) if (left.0, left.1) == (right.0, right.1) => {
                (left.1, [left.2, right.2], flags(a) & flags(b))
            }
            _ => return None,
        };
        found.1.iter().all(|&index| self.type_of(index) == self.word()).then_some(found)
    }

    pub(super) fn compare_pointers(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        if b.is_zero() && predicate.is_equality() {
            let number = self.editor.operand(self.editor.producer(a, Opcode::IntToPtr)?, 0);
            return (self.type_of(number) == self.word())
                .then(|| self.compare(predicate, number, Value::zero(self.word())));
        }
        let (element, [i, j], flags) = self.as_siblings(a, b).filter(|_| predicate.is_equality())?;
        let is_exact = flags.intersects(Flags::NUSW | Flags::NUW) && self.view().alloc_size(element) != 0;
        is_exact.then(|| self.compare(predicate, i, j))
    }

    /// The distance between two elements of one array.
    pub(super) fn subtract_pointers(&mut self, inst: Inst) -> Option<Value> {
        (self.editor.body[inst].opcode == Opcode::Sub && self.editor.body[inst].ty == self.word()).then_some(())?;
        let pointer = |index| {
            Some(self.editor.operand(self.editor.producer(self.editor.operand(inst, index), Opcode::PtrToInt)?, 0))
        };
        let (a, b) = (pointer(0)?, pointer(1)?);
        let ((base_a, offset_a), (base_b, offset_b)) = (self.editor.strip_offsets(a), self.editor.strip_offsets(b));
        if base_a == base_b {
            return Some(self.int(self.word(), offset_a.wrapping_sub(offset_b)));
        }
        let (element, [i, j], flags) = self.as_siblings(a, b)?;
        let size = self.view().alloc_size(element) as i64;
        let keeps = |from, to| if j.is_zero() && flags.contains(from) { to } else { Flags::NONE };
        let flags = keeps(Flags::NUSW, Flags::NSW) | keeps(Flags::NUW, Flags::NUW);
        let count = self.binary(Opcode::Sub, i, j, Flags::NONE);
        Some(self.with_constant(Opcode::Mul, count, size, flags))
    }

    pub(super) fn simplify_cast(&mut self, inst: Inst) -> Option<Value> {
        let (data, value) = (self.editor.body[inst], self.editor.operand(inst, 0));
        let inner = |opcode| {
            self.editor
                .producer(value, opcode)
                .map(|inner| (self.editor.body[inner].detail, self.editor.operand(inner, 0)))
        };
        if self.type_of(value) == data.ty {
            return Some(value);
        } else if value.is_zero() || value.is_undefined() {
            return Some(if value.is_zero() { Value::zero(data.ty) } else { Value::undef(data.ty) });
        }
        match (data.opcode, self.view().constant(value)) {
            (Opcode::BitCast, Some(Const::Float(bits))) if data.ty.is_int() => Some(self.bits(data.ty, bits)),
            (Opcode::BitCast, Some(_)) if data.ty.is_float() => {
                let bits = integer(self.view(), value)?;
                Some(self.interner().constant(data.ty, Const::Float(bits)))
            }
            (Opcode::BitCast, _) => {
                let (_, source) = inner(Opcode::BitCast)?;
                Some(self.cast(Opcode::BitCast, source, data.ty, Flags::NONE))
            }
            (Opcode::IntToPtr, Some(Const::Int(_))) if self.type_of(value) == self.word() => {
                Some(self.interner().constant(data.ty, Const::Expr(ConstExpr::new(Opcode::IntToPtr, &[value]))))
            }
            // A number made from a pointer may be made into a pointer to another object, but bytes in memory may not.
            (Opcode::IntToPtr, _) => {
                let (detail, pointer) = inner(Opcode::PtrToInt)?;
                (detail == Detail::Reinterpret && self.type_of(pointer) == data.ty).then_some(pointer)
            }
            (_, constant) => {
                let number = match constant {
                    Some(Const::Expr(cast)) if cast.opcode == Opcode::IntToPtr => cast.operands[0],
                    _ => inner(Opcode::IntToPtr)?.1,
                };
                (self.type_of(number) == self.word() && data.ty.is_int())
                    .then(|| self.resize(Opcode::ZExt, number, data.ty))
            }
        }
    }
}
