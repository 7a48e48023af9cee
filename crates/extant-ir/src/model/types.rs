//! Types.

use crate::model::layout::Shape;
use crate::model::pool::{Pool, Slot, Span};
use crate::{Index, Interner, KeyHash, Module, Value, View};

/// A type. Equal types have equal handles; [`View::kind`] describes one.
///
/// An integer type is its own width. Other scalars are also encoded in the handle, and so are the usual vectors, which
/// thus mean the same in a module and in all its bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(pub(crate) u32);

const POINTER: u32 = 1 << 24;
const FLOAT: u32 = 2 << 24;
const SIMPLE: u32 = 3 << 24;
/// The lane type's place in `USUAL_LANES`, and then eight bits for the number of lanes.
const VECTOR: u32 = 4 << 24;
const INTERNED: u32 = 1 << 27;
const USUAL_LANES: [Type; 8] =
    [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::FLOAT, Type::DOUBLE, Type::PTR];

keywords! {
    /// A floating-point format.
    FloatKind {
        Half = "half", BFloat = "bfloat", Float = "float", Double = "double", X86Fp80 = "x86_fp80", Fp128 = "fp128",
    }
}

impl FloatKind {
    /// How many bits a value has.
    pub const fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::BFloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 => 128,
        }
    }
}

/// The parts of a structure type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructType<'a> {
    /// The fields; none if the structure is opaque.
    pub fields: &'a [Type],
    /// Whether the fields have no padding between them.
    pub packed: bool,
}

/// The parts of a function type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    /// The result.
    pub result: Type,
    /// The fixed parameters.
    pub params: &'a [Type],
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// What a [`Type`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    /// No value.
    Void,
    /// The type of blocks.
    Label,
    /// The type of metadata arguments.
    Metadata,
    /// The type of values that only intrinsics pass.
    Token,
    /// An integer of so many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer into an address space.
    Pointer(u32),
    /// A vector: its lane type and the number of lanes.
    Vector(Type, u32),
    /// An array: its element type and length.
    Array(Type, u64),
    /// A structure, literal or named.
    Struct(StructType<'a>),
    /// A function.
    Function(FunctionType<'a>),
}

macro_rules! named_types {
    ($($name:ident = $text:literal $value:expr;)*) => {
        $(#[doc = concat!("`", $text, "`")] pub const $name: Type = $value;)*
    };
}

impl Type {
    named_types! {
        VOID = "void" Type(SIMPLE);
        LABEL = "label" Type(SIMPLE + 1);
        METADATA = "metadata" Type(SIMPLE + 2);
        TOKEN = "token" Type(SIMPLE + 3);
        I1 = "i1" Type::int(1);
        I8 = "i8" Type::int(8);
        I16 = "i16" Type::int(16);
        I32 = "i32" Type::int(32);
        I64 = "i64" Type::int(64);
        I128 = "i128" Type::int(128);
        PTR = "ptr" Type::pointer(0);
        HALF = "half" Type::float(FloatKind::Half);
        FLOAT = "float" Type::float(FloatKind::Float);
        DOUBLE = "double" Type::float(FloatKind::Double);
    }

    /// The integer type of `bits` bits, from 1 to [`crate::limits::INTEGER_BITS`].
    #[inline]
    pub const fn int(bits: u32) -> Type {
        Type(bits)
    }

    /// The floating-point type of a format.
    pub const fn float(kind: FloatKind) -> Type {
        Type(FLOAT + kind as u32)
    }

    /// The type of pointers into `address_space`, which is under 2²⁴.
    pub const fn pointer(address_space: u32) -> Type {
        Type(POINTER + address_space)
    }

    /// The width, if this is a scalar integer.
    #[inline]
    pub const fn int_bits(self) -> Option<u32> {
        if self.is_int() { Some(self.0) } else { None }
    }

    /// The format, if this is a floating-point scalar.
    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        FloatKind::ALL.get(self.0.wrapping_sub(FLOAT) as usize).copied()
    }

    /// The address space, if this is a pointer.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| self.0 - POINTER)
    }

    /// Whether it is a scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.0 < POINTER
    }

    /// Whether it is a floating-point scalar.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.0 >> 24 == FLOAT >> 24
    }

    /// Whether it is a pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        self.0 >> 24 == POINTER >> 24
    }

    /// Whether it is an integer, a floating-point number or a pointer.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 < SIMPLE
    }

    #[inline]
    pub(crate) fn slot(self) -> Option<Slot> {
        self.0.checked_sub(INTERNED).map(Slot)
    }

    pub(crate) fn interned(slot: Slot) -> Type {
        Type(INTERNED + slot.0)
    }

    fn usual_vector(lane: Type, count: u32) -> Option<Type> {
        let place = USUAL_LANES.iter().position(|&usual| usual == lane).filter(|_| count <= 0xff)?;
        Some(Type(VECTOR + ((place as u32) << 8) + count))
    }

    #[inline]
    fn as_usual_vector(self) -> Option<(Type, u32)> {
        Some((*USUAL_LANES.get((self.0.wrapping_sub(VECTOR) >> 8) as usize)?, self.0 & 0xff))
    }
}

#[derive(Clone, Copy, Debug)]
enum Stored {
    Vector(Type, u32),
    Array(Type, u64),
    Struct { fields: Span<Type>, packed: bool },
    Function { result: Type, params: Span<Type>, variadic: bool },
}

#[derive(Clone, Debug)]
pub(crate) struct TypeEntry {
    stored: Stored,
    name: Option<Span<u8>>,
    /// For a structure whose name is empty.
    number: u32,
    pub opaque: bool,
    pub shape: Shape,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TypeTable {
    pub entries: Vec<TypeEntry>,
    pub offsets: Vec<u64>,
    lists: Vec<Type>,
    numbered_structs: u32,
    unique: Index<u32>,
}

impl TypeTable {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.offsets.clear();
        self.lists.clear();
        self.unique.clear();
    }

    #[inline]
    pub fn kind(&self, index: usize) -> TypeKind<'_> {
        match self.entries[index].stored {
            Stored::Vector(lane, count) => TypeKind::Vector(lane, count),
            Stored::Array(element, count) => TypeKind::Array(element, count),
            Stored::Struct { fields, packed } => {
                TypeKind::Struct(StructType { fields: fields.of(&self.lists), packed })
            }
            Stored::Function { result, params, variadic } => {
                TypeKind::Function(FunctionType { result, params: params.of(&self.lists), variadic })
            }
        }
    }

    fn find(&self, hash: KeyHash, kind: TypeKind) -> Option<usize> {
        self.unique.find(hash, |index| self.kind(index as usize) == kind).map(|index| index as usize)
    }
}

impl<'a> View<'a> {
    /// What `ty` stands for.
    #[inline]
    pub fn kind(self, ty: Type) -> TypeKind<'a> {
        match (ty, ty.slot()) {
            (_, Some(slot)) => self.pool(slot).types.kind(slot.index()),
            (Type(bits @ ..POINTER), _) => TypeKind::Int(bits),
            (Type(bits @ ..FLOAT), _) => TypeKind::Pointer(bits - POINTER),
            (Type(bits), _) if ty.is_float() => TypeKind::Float(FloatKind::ALL[(bits - FLOAT) as usize]),
            _ if let Some((lane, count)) = ty.as_usual_vector() => TypeKind::Vector(lane, count),
            (Type::LABEL, _) => TypeKind::Label,
            (Type::METADATA, _) => TypeKind::Metadata,
            (Type::TOKEN, _) => TypeKind::Token,
            _ => TypeKind::Void,
        }
    }

    /// The lane type and the number of lanes, if `ty` is a vector.
    #[inline]
    pub fn as_vector(self, ty: Type) -> Option<(Type, u32)> {
        (ty.0 >= VECTOR).then_some(())?;
        let Some(slot) = ty.slot() else { return ty.as_usual_vector() };
        match self.pool(slot).types.entries[slot.index()].stored {
            Stored::Vector(lane, count) => Some((lane, count)),
            _ => None,
        }
    }

    /// The lane type of a vector; any other type itself.
    #[inline]
    pub fn scalar_type(self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |(lane, _)| lane)
    }

    /// The number of lanes, if `ty` is a vector.
    #[inline]
    pub fn lanes(self, ty: Type) -> Option<u32> {
        self.as_vector(ty).map(|(_, count)| count)
    }

    /// Whether `ty` is an array or a structure.
    #[inline]
    pub fn is_aggregate(self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..) | TypeKind::Struct(_))
    }

    /// The parts of `ty`, if it is a function type.
    #[inline]
    pub fn as_function_type(self, ty: Type) -> Option<FunctionType<'a>> {
        match self.kind(ty) {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// How many lanes, elements or fields `ty` has; zero for a scalar.
    pub fn member_count(self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Vector(_, count) => count.into(),
            TypeKind::Array(_, count) => count,
            TypeKind::Struct(structure) => structure.fields.len() as u64,
            _ => 0,
        }
    }

    /// The type of lane, element or field `index`, if there is one.
    pub fn member_type(self, ty: Type, index: u64) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Vector(lane, count) => (index < count.into()).then_some(lane),
            TypeKind::Array(element, count) => (index < count).then_some(element),
            TypeKind::Struct(structure) => structure.fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// The name of a named structure; empty for a numbered one, and none for any other type.
    pub fn struct_name(self, ty: Type) -> Option<&'a [u8]> {
        let slot = ty.slot()?;
        let pool = self.pool(slot);
        Some(pool.types.entries[slot.index()].name?.of(&pool.bytes))
    }

    pub(crate) fn struct_number(self, ty: Type) -> u32 {
        ty.slot().map_or(0, |slot| self.pool(slot).types.entries[slot.index()].number)
    }

    /// The type that the constant `indices` of `extractvalue` reach in `aggregate`, if they are valid.
    pub fn extracted_type(self, aggregate: Type, indices: &[Value]) -> Option<Type> {
        let step = |ty, &index| self.member_type(ty, self.as_u64(index)?).filter(|_| self.is_aggregate(ty));
        indices.iter().try_fold(aggregate, step).filter(|_| !indices.is_empty())
    }

    /// Whether `ty` is a named structure without a body.
    pub fn is_opaque(self, ty: Type) -> bool {
        ty.slot().is_some_and(|slot| self.pool(slot).types.entries[slot.index()].opaque)
    }
}

impl Interner<'_> {
    /// The type that `kind` describes. A structure is a literal one.
    pub fn ty(&mut self, kind: TypeKind) -> Type {
        if let TypeKind::Vector(lane, count) = kind
            && let Some(ty) = Type::usual_vector(lane, count)
        {
            return ty;
        }
        let hash = KeyHash::of(kind);
        let view = self.view();
        for (pool, local) in [(&view.module.pool, false), (&view.body.pool, true)] {
            if let Some(index) = pool.types.find(hash, kind) {
                return Type::interned(Slot::new(index, local));
            }
        }
        let (Pool { types, .. }, local) = self.own();
        let stored = match kind {
            TypeKind::Void => return Type::VOID,
            TypeKind::Label => return Type::LABEL,
            TypeKind::Metadata => return Type::METADATA,
            TypeKind::Token => return Type::TOKEN,
            TypeKind::Int(bits) => return Type::int(bits),
            TypeKind::Float(kind) => return Type::float(kind),
            TypeKind::Pointer(address_space) => return Type::pointer(address_space),
            TypeKind::Vector(lane, count) => Stored::Vector(lane, count),
            TypeKind::Array(element, count) => Stored::Array(element, count),
            TypeKind::Struct(StructType { fields, packed }) => {
                Stored::Struct { fields: Span::push(&mut types.lists, fields), packed }
            }
            TypeKind::Function(FunctionType { result, params, variadic }) => {
                Stored::Function { result, params: Span::push(&mut types.lists, params), variadic }
            }
        };
        let index = types.entries.len();
        types.entries.push(TypeEntry { stored, name: None, number: 0, opaque: false, shape: Shape::UNSIZED });
        types.unique.insert(hash, index as u32);
        let slot = Slot::new(index, local);
        self.lay_out(slot);
        Type::interned(slot)
    }

    /// The vector of `count` lanes of type `lane`.
    pub fn vector_type(&mut self, lane: Type, count: u32) -> Type {
        self.ty(TypeKind::Vector(lane, count))
    }

    /// The literal structure of `fields`, not packed.
    pub fn struct_type(&mut self, fields: &[Type]) -> Type {
        self.ty(TypeKind::Struct(StructType { fields, packed: false }))
    }

    /// `scalar`, in as many lanes as `like` has.
    #[inline]
    pub fn with_lanes_of(&mut self, scalar: Type, like: Type) -> Type {
        match self.view().lanes(like) {
            Some(count) => self.vector_type(scalar, count),
            None => scalar,
        }
    }
}

impl Module {
    /// Adds an opaque structure that differs from every other type.
    pub fn declare_struct(&mut self, name: &[u8]) -> Type {
        let number = self.pool.types.numbered_structs;
        self.pool.types.numbered_structs += u32::from(name.is_empty());
        let name = Some(Span::push(&mut self.pool.bytes, name));
        let entries = &mut self.pool.types.entries;
        let stored = Stored::Struct { fields: Span::default(), packed: false };
        entries.push(TypeEntry { stored, name, number, opaque: true, shape: Shape::UNSIZED });
        let slot = Slot::new(entries.len() - 1, false);
        self.interner().lay_out(slot);
        Type::interned(slot)
    }

    /// Gives a declared structure its fields. Types that already contain it need [`Module::set_layout`].
    pub fn define_struct(&mut self, ty: Type, StructType { fields, packed }: StructType) {
        let slot = ty.slot().expect("only a declared structure can be defined");
        let types = &mut self.pool.types;
        let entry = &mut types.entries[slot.index()];
        entry.stored = Stored::Struct { fields: Span::push(&mut types.lists, fields), packed };
        entry.opaque = false;
        self.interner().lay_out(slot);
    }

    /// The module's vector, array, structure and function types.
    pub fn compound_types(&self) -> impl Iterator<Item = Type> + use<> {
        (0..self.pool.types.entries.len()).map(|index| Type::interned(Slot::new(index, false)))
    }
}
