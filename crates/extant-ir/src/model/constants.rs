//! Constants.

use smallvec::SmallVec;

use crate::model::pool::{Pool, Slot, Span};
use crate::model::value::Encoding;
use crate::{
    Flags, GlobalId, Index, IntPredicate, Interner, KeyHash, Opcode, Type, TypeKind, Value, ValueKind, View, limits,
};

/// Names, within one function, a block whose address is taken. [`crate::Body::labels`] says which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// An operation on constants, left for the linker or for run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr<'a> {
    /// `add`, `sub`, `xor`, `trunc`, `getelementptr` or a cast that keeps the bits, once the IR is verified.
    pub opcode: Opcode,
    /// Its poison flags.
    pub flags: Flags,
    /// The type that `getelementptr` indexes; otherwise `void`.
    pub source_type: Type,
    /// The condition of `icmp`.
    pub predicate: Option<IntPredicate>,
    /// The bounds of `inrange`.
    pub in_range: Option<(i64, i64)>,
    /// As for the instruction.
    pub operands: &'a [Value],
}

impl<'a> ConstExpr<'a> {
    /// An expression with no flags and no detail.
    pub fn new(opcode: Opcode, operands: &'a [Value]) -> Self {
        ConstExpr { opcode, flags: Flags::NONE, source_type: Type::VOID, predicate: None, in_range: None, operands }
    }

    /// Whether LLVM 22 has no such expression. The readers turn these into instructions.
    pub fn is_obsolete(&self) -> bool {
        use Opcode::*;
        let is_cast = matches!(self.opcode, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast);
        !is_cast && !matches!(self.opcode, Add | Sub | Xor | GetElementPtr)
    }
}

/// The callee of an inline-assembly call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm<'a> {
    /// The assembly text, with `$0` and the like for operands.
    pub template: &'a [u8],
    /// The constraints, separated by commas.
    pub constraints: &'a [u8],
    /// `sideeffect`.
    pub side_effects: bool,
    /// `alignstack`.
    pub align_stack: bool,
    /// `inteldialect`.
    pub intel_dialect: bool,
    /// `unwind`.
    pub can_unwind: bool,
}

/// What a constant [`Value`] stands for. Each constant has exactly one of these forms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const<'a> {
    /// An integer of up to 64 bits, zero-extended.
    Int(u64),
    /// A wider integer, zero-extended to whole words, with the low word first.
    WideInt(&'a [u64]),
    /// The bits of a floating-point number.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`. A zero integer or float has its own form.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The address of a global.
    Global(GlobalId),
    /// The little-endian bytes of an array of 8-, 16-, 32- or 64-bit integers or floats.
    Data(&'a [u8]),
    /// The members of any other array, of a structure or of a vector.
    Aggregate(&'a [Value]),
    /// A vector with the same value in every lane.
    Splat(Value),
    /// A constant expression.
    Expr(ConstExpr<'a>),
    /// The address of a block in a function.
    BlockAddress(GlobalId, Label),
    /// An address within this linked object that behaves as the function when called.
    DsoLocalEquivalent(GlobalId),
    /// The address of a function, bypassing control-flow integrity.
    NoCfi(GlobalId),
    /// Inline assembly.
    InlineAsm(InlineAsm<'a>),
}

#[derive(Clone, Copy, Debug)]
enum Stored {
    Int(u64),
    WideInt(Span<u64>),
    Float([u64; 2]),
    Data(Span<u8>),
    Aggregate(Span<Value>),
    Splat(Value),
    Expr(u32, Span<Value>),
    BlockAddress(GlobalId, Label),
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    InlineAsm(Span<u8>, Span<u8>, [bool; 4]),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ConstTable {
    entries: Vec<(Type, Stored)>,
    words: Vec<u64>,
    members: Vec<Value>,
    /// Expressions without their operands.
    operations: Vec<ConstExpr<'static>>,
    unique: Index<u32>,
    has_obsolete: bool,
}

impl ConstTable {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.words.clear();
        self.members.clear();
        self.operations.clear();
        self.unique.clear();
        self.has_obsolete = false;
    }
}

impl Pool {
    #[inline]
    fn constant(&self, index: usize) -> Const<'_> {
        let table = &self.constants;
        match table.entries[index].1 {
            Stored::Int(value) => Const::Int(value),
            Stored::WideInt(words) => Const::WideInt(words.of(&table.words)),
            Stored::Float([low, high]) => Const::Float(u128::from(high) << 64 | u128::from(low)),
            Stored::Data(bytes) => Const::Data(bytes.of(&self.bytes)),
            Stored::Aggregate(members) => Const::Aggregate(members.of(&table.members)),
            Stored::Splat(lane) => Const::Splat(lane),
            Stored::Expr(operation, operands) => {
                Const::Expr(ConstExpr { operands: operands.of(&table.members), ..table.operations[operation as usize] })
            }
            Stored::BlockAddress(function, label) => Const::BlockAddress(function, label),
            Stored::DsoLocalEquivalent(global) => Const::DsoLocalEquivalent(global),
            Stored::NoCfi(global) => Const::NoCfi(global),
            Stored::InlineAsm(template, constraints, [side_effects, align_stack, intel_dialect, can_unwind]) => {
                let (template, constraints) = (template.of(&self.bytes), constraints.of(&self.bytes));
                Const::InlineAsm(InlineAsm {
                    template,
                    constraints,
                    side_effects,
                    align_stack,
                    intel_dialect,
                    can_unwind,
                })
            }
        }
    }

    fn store_constant(&mut self, constant: Const) -> Stored {
        let table = &mut self.constants;
        match constant {
            Const::Int(value) => Stored::Int(value),
            Const::WideInt(words) => Stored::WideInt(Span::push(&mut table.words, words)),
            Const::Float(bits) => Stored::Float([bits as u64, (bits >> 64) as u64]),
            Const::Data(bytes) => Stored::Data(Span::push(&mut self.bytes, bytes)),
            Const::Aggregate(members) => Stored::Aggregate(Span::push(&mut table.members, members)),
            Const::Splat(lane) => Stored::Splat(lane),
            Const::Expr(expr @ ConstExpr { opcode, flags, source_type, predicate, in_range, operands }) => {
                table.has_obsolete |= expr.is_obsolete();
                table.operations.push(ConstExpr { opcode, flags, source_type, predicate, in_range, operands: &[] });
                Stored::Expr(table.operations.len() as u32 - 1, Span::push(&mut table.members, operands))
            }
            Const::BlockAddress(function, label) => Stored::BlockAddress(function, label),
            Const::DsoLocalEquivalent(global) => Stored::DsoLocalEquivalent(global),
            Const::NoCfi(global) => Stored::NoCfi(global),
            Const::InlineAsm(asm) => Stored::InlineAsm(
                Span::push(&mut self.bytes, asm.template),
                Span::push(&mut self.bytes, asm.constraints),
                [asm.side_effects, asm.align_stack, asm.intel_dialect, asm.can_unwind],
            ),
            Const::Zero | Const::Undef | Const::Poison | Const::Global(_) => unreachable!("these live in the handle"),
        }
    }
}

static ZERO_WORDS: [u64; limits::INTEGER_BITS as usize / 64] = [0; _];

#[inline]
fn truncate(value: u64, bits: u32) -> u64 {
    value & (u64::MAX >> (64 - bits))
}

impl<'a> View<'a> {
    /// The type of any value.
    #[inline(always)]
    pub fn type_of(self, value: Value) -> Type {
        value.as_inst().map_or_else(|| self.type_of_other(value), |inst| self.body[inst].ty)
    }

    #[inline]
    fn type_of_other(self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self.body[inst].ty,
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::Metadata(_) => Type::METADATA,
            ValueKind::Const => match value.encoding() {
                Encoding::SmallInt { bits, .. } => Type::int(bits),
                Encoding::Global(global) => Type::pointer(self.module[global].address_space),
                Encoding::Interned(slot) => self.pool(slot).constants.entries[slot.index()].0,
                Encoding::Zero(ty) | Encoding::Undef(ty) | Encoding::Poison(ty) => ty,
                Encoding::NotConstant => unreachable!("the value is a constant"),
            },
        }
    }

    /// What `value` stands for, if it is a constant.
    #[inline]
    pub fn constant(self, value: Value) -> Option<Const<'a>> {
        Some(match value.encoding() {
            Encoding::SmallInt { bits, value } => Const::Int(truncate(value as u64, bits)),
            Encoding::Global(global) => Const::Global(global),
            Encoding::Interned(slot) => self.pool(slot).constant(slot.index()),
            Encoding::Zero(ty) => match ty.int_bits() {
                Some(bits) => Const::WideInt(&ZERO_WORDS[..bits.div_ceil(64) as usize]),
                None if ty.is_float() => Const::Float(0),
                None => Const::Zero,
            },
            Encoding::Undef(_) => Const::Undef,
            Encoding::Poison(_) => Const::Poison,
            Encoding::NotConstant => return None,
        })
    }

    /// A scalar integer constant of up to 64 bits, zero-extended.
    #[inline]
    pub fn as_u64(self, value: Value) -> Option<u64> {
        match value.encoding() {
            Encoding::SmallInt { bits, value } => Some(truncate(value as u64, bits)),
            Encoding::Interned(slot) => match self.pool(slot).constants.entries[slot.index()].1 {
                Stored::Int(bits) => Some(bits),
                _ => None,
            },
            _ => None,
        }
    }

    /// A scalar integer constant of up to 64 bits, sign-extended.
    #[inline]
    pub fn as_i64(self, value: Value) -> Option<i64> {
        if let Encoding::SmallInt { value, .. } = value.encoding() {
            return Some(value);
        }
        let bits = self.as_u64(value)?;
        let unused = 64 - self.type_of(value).int_bits()?;
        Some(((bits << unused) as i64) >> unused)
    }

    /// The lane of a vector constant whose lanes are all equal; a scalar constant itself.
    #[inline]
    pub fn as_splat(self, value: Value) -> Option<Value> {
        match self.constant(value)? {
            Const::Aggregate(_) | Const::Data(_) => None,
            _ if self.type_of(value).is_scalar() => Some(value),
            _ => self.lanes(self.type_of(value)).and_then(|_| self.member(value, 0)),
        }
    }

    /// Lane, element or field `index` of a constant; none for [`Const::Data`] and [`Const::Expr`].
    pub fn member(self, value: Value, index: u64) -> Option<Value> {
        let ty = self.member_type(self.type_of(value), index)?;
        match self.constant(value)? {
            Const::Zero => Some(Value::zero(ty)),
            Const::Undef => Some(Value::undef(ty)),
            Const::Poison => Some(Value::poison(ty)),
            Const::Splat(lane) => Some(lane),
            Const::Aggregate(members) => members.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The source lane for each lane of a `shufflevector` with this mask; none for a poison lane.
    pub fn shuffle_mask(self, mask: Value) -> impl Iterator<Item = Option<u32>> + use<'a> {
        (0..self.member_count(self.type_of(mask))).map(move |lane| Some(self.as_u64(self.member(mask, lane)?)? as u32))
    }

    /// Whether the module or the body has ever held an expression that [`ConstExpr::is_obsolete`].
    pub fn has_obsolete_constants(self) -> bool {
        self.module.pool.constants.has_obsolete || self.body.pool.constants.has_obsolete
    }

    /// The element size in bytes, if arrays of type `ty` are held as [`Const::Data`].
    pub fn dense_element_size(self, ty: Type) -> Option<usize> {
        let TypeKind::Array(element, _) = self.kind(ty) else { return None };
        let bits = element.int_bits().or(element.float_kind().map(|kind| kind.bits()))?;
        matches!(bits, 8 | 16 | 32 | 64).then_some(bits as usize / 8)
    }
}

impl Interner<'_> {
    /// `value`, truncated or sign-extended to the integer type `ty`; in every lane if `ty` is a vector.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        match ty.int_bits() {
            Some(bits @ ..=64) => Value::small_int(bits, value as u64)
                .unwrap_or_else(|| self.intern(ty, Const::Int(truncate(value as u64, bits)))),
            Some(bits) => {
                let mut words = SmallVec::<[u64; 4]>::from_elem((value >> 63) as u64, bits.div_ceil(64) as usize);
                words[0] = value as u64;
                self.wide_int(ty, &words)
            }
            None => {
                let (lane, _) = self.view().as_vector(ty).expect("an integer or a vector of integers");
                let lane = self.int(lane, value);
                self.constant(ty, Const::Splat(lane))
            }
        }
    }

    /// `words`, low word first, truncated or zero-extended to the scalar integer type `ty`.
    pub fn wide_int(&mut self, ty: Type, words: &[u64]) -> Value {
        let bits = ty.int_bits().expect("an integer type");
        if bits <= 64 {
            return self.int(ty, words.first().map_or(0, |&word| word as i64));
        }
        let count = bits.div_ceil(64) as usize;
        let mut words = SmallVec::<[u64; 4]>::from_slice(words);
        words.resize(count, 0);
        words[count - 1] = truncate(words[count - 1], (bits - 1) % 64 + 1);
        if words.iter().all(|&word| word == 0) { Value::zero(ty) } else { self.intern(ty, Const::WideInt(&words)) }
    }

    /// The constant of type `ty` that `constant` describes, brought into its one form.
    pub fn constant(&mut self, ty: Type, constant: Const) -> Value {
        match constant {
            Const::Int(value) => self.wide_int(ty, &[value]),
            Const::WideInt(words) => self.wide_int(ty, words),
            Const::Zero | Const::Float(0) => Value::zero(ty),
            Const::Undef => Value::undef(ty),
            Const::Poison => Value::poison(ty),
            Const::Global(global) => global.into(),
            Const::Data(bytes) if bytes.iter().all(|&byte| byte == 0) => Value::zero(ty),
            Const::Splat(lane) => uniform(ty, &[lane]).unwrap_or_else(|| self.intern(ty, constant)),
            Const::Aggregate(members) => uniform(ty, members).unwrap_or_else(|| self.aggregate(ty, members)),
            _ => self.intern(ty, constant),
        }
    }

    fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let view = self.view();
        if view.lanes(ty).is_some() && members.iter().all(|&member| member == members[0]) {
            return self.intern(ty, Const::Splat(members[0]));
        }
        let dense = view.dense_element_size(ty).and_then(|size| {
            let mut bytes = Vec::with_capacity(size * members.len());
            for &member in members {
                let bits = match view.constant(member)? {
                    Const::Int(bits) => bits,
                    Const::Float(bits) => bits as u64,
                    _ => return None,
                };
                bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
            }
            Some(bytes)
        });
        self.intern(ty, dense.as_deref().map_or(Const::Aggregate(members), Const::Data))
    }

    fn intern(&mut self, ty: Type, constant: Const) -> Value {
        let hash = KeyHash::of((ty, constant));
        let view = self.view();
        for (pool, local) in [(&view.body.pool, true), (&view.module.pool, false)] {
            let same = |index: usize| pool.constants.entries[index].0 == ty && pool.constant(index) == constant;
            if let Some(index) = pool.constants.unique.find(hash, |index| same(index as usize)) {
                return Value::interned(Slot::new(index as usize, local));
            }
        }
        let (pool, local) = self.own();
        let stored = pool.store_constant(constant);
        let index = pool.constants.entries.len();
        pool.constants.entries.push((ty, stored));
        pool.constants.unique.insert(hash, index as u32);
        Value::interned(Slot::new(index, local))
    }
}

/// The whole of type `ty`, if its members are all zero, all `undef` or all `poison`.
fn uniform(ty: Type, members: &[Value]) -> Option<Value> {
    if members.iter().all(|member| member.is_zero()) {
        Some(Value::zero(ty))
    } else if members.iter().all(|member| matches!(member.encoding(), Encoding::Poison(_))) {
        Some(Value::poison(ty))
    } else {
        members.iter().all(|member| matches!(member.encoding(), Encoding::Undef(_))).then_some(Value::undef(ty))
    }
}
