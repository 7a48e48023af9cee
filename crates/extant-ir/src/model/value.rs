//! The handle for anything that can be an operand.

use std::fmt;

use crate::model::pool::Slot;
use crate::{Block, GlobalId, Inst, Md, Type};

/// An operand: an instruction's result, a parameter, a block, a constant or metadata.
///
/// The top three bits are a tag. Equal constants have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

/// What a [`Value`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of an instruction, or a parameter (see [`crate::Opcode::Param`]).
    Inst(Inst),
    /// The target of a branch, or the source of a phi's input.
    Block(Block),
    /// A constant, which [`crate::View::constant`] describes. Addresses of globals are constants.
    Const,
    /// The metadata argument of an intrinsic.
    Metadata(Md),
}

/// How a constant is held.
pub(crate) enum Encoding {
    Global(GlobalId),
    Interned(Slot),
    SmallInt { bits: u32, value: i64 },
    Zero(Type),
    Undef(Type),
    Poison(Type),
    NotConstant,
}

const TAG_SHIFT: u32 = 29;
const PAYLOAD: u32 = (1 << TAG_SHIFT) - 1;
const INST: u32 = 0;
const BLOCK: u32 = 1;
const METADATA: u32 = 2;
const GLOBAL: u32 = 3;
const INTERNED: u32 = 4;
/// Six bits of width, then the value in two's complement.
const SMALL_INT: u32 = 5;
const SMALL_INT_BITS: u32 = 23;
/// The payload is a type.
const ZERO: u32 = 6;
/// The payload is a type and the `POISON` bit.
const UNDEFINED: u32 = 7;
const POISON: u32 = 1 << 28;

impl Value {
    /// `i1 false`.
    pub const FALSE: Value = Value::zero(Type::I1);
    /// `i1 true`.
    pub const TRUE: Value = Value::tagged(SMALL_INT, (1 << SMALL_INT_BITS) - 1);

    const fn tagged(tag: u32, payload: u32) -> Value {
        Value(tag << TAG_SHIFT | payload)
    }

    #[inline]
    fn payload_if(self, tag: u32) -> Option<u32> {
        (self.0 >> TAG_SHIFT == tag).then_some(self.0 & PAYLOAD)
    }

    /// The constant of type `ty` whose bits are all zero.
    #[inline]
    pub const fn zero(ty: Type) -> Value {
        match ty.int_bits() {
            Some(bits @ 1..=64) => Value::tagged(SMALL_INT, (bits - 1) << SMALL_INT_BITS),
            _ => Value::tagged(ZERO, ty.0),
        }
    }

    /// `undef`.
    #[inline]
    pub const fn undef(ty: Type) -> Value {
        Value::tagged(UNDEFINED, ty.0)
    }

    /// `poison`.
    #[inline]
    pub const fn poison(ty: Type) -> Value {
        Value::tagged(UNDEFINED, POISON | ty.0)
    }

    /// The low `bits` bits of `value`, if they fit in a handle.
    #[inline]
    pub(crate) fn small_int(bits: u32, value: u64) -> Option<Value> {
        let signed = ((value << (64 - bits)) as i64) >> (64 - bits);
        let half = 1 << (SMALL_INT_BITS - 1);
        let payload = (bits - 1) << SMALL_INT_BITS | (signed as u32 & ((1 << SMALL_INT_BITS) - 1));
        (-half..half).contains(&signed).then_some(Value::tagged(SMALL_INT, payload))
    }

    pub(crate) fn interned(slot: Slot) -> Value {
        Value::tagged(INTERNED, slot.0)
    }

    /// What the value stands for.
    #[inline]
    pub fn kind(self) -> ValueKind {
        let payload = self.0 & PAYLOAD;
        match self.0 >> TAG_SHIFT {
            INST => ValueKind::Inst(Inst::from_u32(payload)),
            BLOCK => ValueKind::Block(Block::from_u32(payload)),
            METADATA => ValueKind::Metadata(Md(Slot(payload))),
            _ => ValueKind::Const,
        }
    }

    #[inline]
    pub(crate) fn encoding(self) -> Encoding {
        let payload = self.0 & PAYLOAD;
        match self.0 >> TAG_SHIFT {
            GLOBAL => Encoding::Global(GlobalId::from_u32(payload)),
            INTERNED => Encoding::Interned(Slot(payload)),
            SMALL_INT => {
                let unused = 32 - SMALL_INT_BITS;
                let value = i64::from(((payload << unused) as i32) >> unused);
                Encoding::SmallInt { bits: (payload >> SMALL_INT_BITS) + 1, value }
            }
            ZERO => Encoding::Zero(Type(payload)),
            UNDEFINED if payload & POISON != 0 => Encoding::Poison(Type(payload & !POISON)),
            UNDEFINED => Encoding::Undef(Type(payload)),
            _ => Encoding::NotConstant,
        }
    }

    /// The instruction or parameter, if it is one.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        self.payload_if(INST).map(Inst::from_u32)
    }

    /// The block, if it is one.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        self.payload_if(BLOCK).map(Block::from_u32)
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(self) -> Option<GlobalId> {
        self.payload_if(GLOBAL).map(GlobalId::from_u32)
    }

    /// The metadata, if it is a metadata argument.
    #[inline]
    pub fn as_metadata(self) -> Option<Md> {
        self.payload_if(METADATA).map(|slot| Md(Slot(slot)))
    }

    /// Whether it is a constant.
    #[inline]
    pub fn is_const(self) -> bool {
        self.0 >> TAG_SHIFT >= GLOBAL
    }

    /// Whether it is a constant, of any type, whose bits are all zero.
    #[inline]
    pub fn is_zero(self) -> bool {
        matches!(self.encoding(), Encoding::Zero(_) | Encoding::SmallInt { value: 0, .. })
    }

    /// Whether it is wholly `undef` or wholly `poison`.
    #[inline]
    pub fn is_undefined(self) -> bool {
        self.0 >> TAG_SHIFT == UNDEFINED
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Value {
        Value::tagged(INST, inst.as_u32())
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Value {
        Value::tagged(BLOCK, block.as_u32())
    }
}

impl From<GlobalId> for Value {
    #[inline]
    fn from(global: GlobalId) -> Value {
        Value::tagged(GLOBAL, global.as_u32())
    }
}

impl From<Md> for Value {
    #[inline]
    fn from(md: Md) -> Value {
        Value::tagged(METADATA, md.0.0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.encoding()) {
            (_, Encoding::SmallInt { bits, value }) => write!(f, "i{bits} {value}"),
            (_, Encoding::Global(global)) => global.fmt(f),
            (ValueKind::Const, _) => write!(f, "Const({:#x})", self.0),
            (kind, _) => kind.fmt(f),
        }
    }
}
