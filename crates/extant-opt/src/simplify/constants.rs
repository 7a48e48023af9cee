//! Reading the initializers of constant variables.

use extant_edit::bits::integer;
use extant_edit::build::{Build, is_plain_data};
use extant_ir::{Const, Type, TypeKind, Value, View};

use super::Rewriter;

/// The member of the aggregate `ty` that holds the byte at `offset`, and where it starts.
fn member_at(view: View, ty: Type, offset: u64) -> Option<(u64, u64)> {
    match view.kind(ty) {
        TypeKind::Struct(_) => {
            let index = view.field_offsets(ty).partition_point(|&start| start <= offset).checked_sub(1)?;
            Some((index as u64, view.field_offsets(ty)[index]))
        }
        TypeKind::Array(element, _) => {
            offset.checked_div(view.alloc_size(element)).map(|index| (index, index * view.alloc_size(element)))
        }
        TypeKind::Vector(lane, _) if is_plain_data(view, lane) && view.store_size(lane) == view.alloc_size(lane) => {
            Some((offset / view.alloc_size(lane), offset - offset % view.alloc_size(lane)))
        }
        _ => None,
    }
}

/// The innermost part of `value` that holds the byte at `offset`, and the offset within that. It stops early at a part
/// of type `wanted` that starts there.
fn part_at(view: View, mut value: Value, mut offset: u64, wanted: Type) -> (Value, u64) {
    while (view.type_of(value), offset) != (wanted, 0)
        && let Some((index, start)) = member_at(view, view.type_of(value), offset)
        && let Some(member) = view.member(value, index)
    {
        (value, offset) = (member, offset - start);
    }
    (value, offset)
}

/// The byte at `offset` in `value`, unless it is part of an address. Padding is zero, as it is in the object file.
fn byte_at(view: View, value: Value, offset: u64) -> Option<u8> {
    let (part, offset) = part_at(view, value, offset, Type::VOID);
    let of_number = |bits: u128| bits.unbounded_shr(8 * offset.min(16) as u32) as u8;
    match view.constant(part)? {
        Const::Zero | Const::Undef | Const::Poison => Some(0),
        Const::Data(bytes) => bytes.get(offset as usize).copied(),
        Const::Float(bits) => Some(of_number(bits)),
        _ => integer(view, part).map(of_number),
    }
}

impl Rewriter<'_, '_> {
    /// The value of the variable at `base`, if it is the same in every run.
    fn initializer(&self, base: Value) -> Option<Value> {
        let global = &self.editor.module[base.as_global()?];
        let variable = global.as_variable().filter(|variable| variable.constant && !variable.externally_initialized)?;
        variable.initializer.filter(|_| !self.editor.program.is_interposable(global))
    }

    /// What a load of a `ty` gives at `offset` from `base`, if that is a constant variable.
    pub(super) fn read_constant(&mut self, base: Value, offset: i64, ty: Type) -> Option<Value> {
        let (view, whole, offset) = (self.view(), self.initializer(base)?, u64::try_from(offset).ok()?);
        let size = view.store_size(ty);
        (offset + size <= view.store_size(view.type_of(whole))).then_some(())?;
        match part_at(view, whole, offset, ty) {
            (part, 0) if view.type_of(part) == ty => return Some(part),
            (part, 0) if view.type_of(part) == Type::PTR && ty == self.word() => {
                return Some(self.reinterpret(part, ty));
            }
            _ if !is_plain_data(view, ty) || !ty.is_scalar() => return whole.is_zero().then_some(Value::zero(ty)),
            _ => {}
        }
        let bits = (0..size)
            .rev()
            .try_fold(0, |bits, byte| Some(bits << 8 | u128::from(byte_at(view, whole, offset + byte)?)))?;
        let number = self.bits(Type::int(8 * size as u32), bits);
        Some(self.reinterpret(number, ty))
    }

    /// The bytes of the constant string at `pointer`, without the zero that ends it.
    pub(super) fn constant_string(&self, pointer: Value) -> Option<&[u8]> {
        let (view, (base, offset)) = (self.view(), self.editor.strip_offsets(pointer));
        let (part, offset) = part_at(view, self.initializer(base)?, offset.try_into().ok()?, Type::VOID);
        let Const::Data(bytes) = view.constant(part)? else {
            return (part == Value::zero(Type::I8) && offset == 0).then_some(&[]);
        };
        let rest = bytes.get(offset as usize..)?;
        Some(&rest[..rest.iter().position(|&byte| byte == 0)?])
    }
}
