//! Compound types, and constants.

use extant_ir::{self as ir, Const, Interner, StructType, TypeKind};
use extant_read::checked::{self, Checked};

use super::{Builder, Type, Value};

/// Types.
impl Builder {
    /// A vector of integers, floats or pointers.
    #[track_caller]
    pub fn vector_type(&mut self, lane: Type, count: u32) -> Type {
        self.compound(&[lane], |out, parts| checked::vector_type(out, parts[0], count.into()))
    }

    /// An array.
    #[track_caller]
    pub fn array_type(&mut self, element: Type, count: u64) -> Type {
        self.compound(&[element], |out, parts| checked::compound_type(out, TypeKind::Array(parts[0], count)))
    }

    /// A structure, laid out as C or `#[repr(C)]` would.
    #[track_caller]
    pub fn struct_type(&mut self, fields: &[Type]) -> Type {
        self.compound(fields, |out, fields| {
            checked::compound_type(out, TypeKind::Struct(StructType { fields, packed: false }))
        })
    }

    /// A structure with no padding. A load or a store of one of its fields must state its [alignment](super::Access).
    #[track_caller]
    pub fn packed_struct_type(&mut self, fields: &[Type]) -> Type {
        self.compound(fields, |out, fields| {
            checked::compound_type(out, TypeKind::Struct(StructType { fields, packed: true }))
        })
    }

    /// How many bytes into a structure one of its fields starts.
    #[track_caller]
    pub fn offset_of(&mut self, ty: Type, field: u32) -> u64 {
        self.attempt(0, |b| {
            let (ty, view) = (b.sized(ty)?, b.module.view());
            let offsets = if let TypeKind::Struct(_) = view.kind(ty) { view.field_offsets(ty) } else { &[] };
            offsets
                .get(field as usize)
                .copied()
                .ok_or_else(|| format!("the type '{}' has no field {field}", view.show(ty)))
        })
    }

    /// The alignment of `ty`, in bytes.
    #[track_caller]
    pub fn align_of(&mut self, ty: Type) -> u64 {
        self.attempt(0, |b| Ok(b.module.view().abi_align(b.sized(ty)?).bytes()))
    }

    /// How many bytes apart the elements of an array of `ty` are.
    #[track_caller]
    pub fn size_of(&mut self, ty: Type) -> u64 {
        self.attempt(0, |b| Ok(b.module.view().alloc_size(b.sized(ty)?)))
    }

    #[track_caller]
    fn compound(&mut self, parts: &[Type], make: impl FnOnce(&mut Interner, &[ir::Type]) -> Checked<ir::Type>) -> Type {
        self.attempt(Type::STAND_IN, |b| {
            let parts = b.types(parts)?;
            let ty = make(&mut b.module.interner(), &parts)?;
            checked::type_depth(b.module.view(), ty).map(|()| b.owner.wrap_type(ty))
        })
    }
}

/// Constants. They belong to no function.
impl Builder {
    /// `value`, truncated or sign-extended to an integer type. For a vector type, it is in every lane.
    #[track_caller]
    pub fn const_int(&mut self, ty: Type, value: impl Into<i128>) -> Value {
        let value = value.into();
        self.splat(ty, |out, lane| {
            let bits = lane.int_bits().ok_or("an integer constant needs an integer type")?;
            let words = (0..bits.div_ceil(64)).map(|index| (value >> (64 * index).min(127)) as u64);
            Ok(match bits {
                ..=64 => out.int(lane, value as i64),
                _ => out.wide_int(lane, &words.collect::<Vec<_>>()),
            })
        })
    }

    /// `value`, rounded to a floating-point type. For a vector type, it is in every lane.
    #[track_caller]
    pub fn const_float(&mut self, ty: Type, value: f64) -> Value {
        self.splat(ty, |out, lane| match lane {
            ir::Type::FLOAT => Ok(out.constant(lane, Const::Float((value as f32).to_bits().into()))),
            ir::Type::DOUBLE => Ok(out.constant(lane, Const::Float(value.to_bits().into()))),
            _ => Err("a floating-point constant needs a floating-point type".into()),
        })
    }

    /// The value whose bits are all zero, such as a null pointer.
    #[track_caller]
    pub fn const_zero(&mut self, ty: Type) -> Value {
        self.attempt(Value::STAND_IN, |b| Ok(b.wrap_constant(ir::Value::zero(b.sized(ty)?))))
    }

    /// `poison`: where [`insert_value`](Self::insert_value) and [`insert_element`](Self::insert_element) start from.
    #[track_caller]
    pub fn const_poison(&mut self, ty: Type) -> Value {
        self.attempt(Value::STAND_IN, |b| Ok(b.wrap_constant(ir::Value::poison(b.sized(ty)?))))
    }

    /// An array of `i8`. No zero is added at its end.
    #[track_caller]
    pub fn const_bytes(&mut self, bytes: &[u8]) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let mut out = b.module.interner();
            let ty = out.ty(TypeKind::Array(ir::Type::I8, bytes.len() as u64));
            let constant = out.constant(ty, Const::Data(bytes));
            Ok(b.wrap_constant(constant))
        })
    }

    /// An array, a structure or a vector of constants.
    #[track_caller]
    pub fn const_aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let ty = b.ty(ty)?;
            let members: Vec<_> = members.iter().map(|&member| b.constant(member)).collect::<Checked<_>>()?;
            let constant = checked::aggregate(&mut b.module.interner(), ty, &members)?;
            Ok(b.wrap_constant(constant))
        })
    }

    #[track_caller]
    fn splat(&mut self, ty: Type, make_lane: impl FnOnce(&mut Interner, ir::Type) -> Checked<ir::Value>) -> Value {
        self.attempt(Value::STAND_IN, |b| {
            let ty = b.ty(ty)?;
            let mut out = b.module.interner();
            let lane_type = out.view().scalar_type(ty);
            let lane = make_lane(&mut out, lane_type)?;
            let constant = if lane_type == ty { lane } else { out.constant(ty, Const::Splat(lane)) };
            Ok(b.wrap_constant(constant))
        })
    }
}
