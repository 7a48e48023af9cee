//! How an instruction is described: once, for the encoder, the printer, the tests and the folding of loads.
//!
//! A row's bits are its opcode byte plus the constants below, and its variant's bits are added to those. Its fields
//! stand for its MIR operands in order. A row with an [`Rm`](Field::Rm) or a [`Dest`](Field::Dest) field also
//! describes a *memory form*, which has an [`Address`] after the other operands in the place of that register.
//! A row of SSE also describes its [forms in AVX](vex).

mod encode;
mod parse;
mod print;
mod sample;
pub mod vex;

use extant_asm::forms;
use extant_mir::{Operand, PhysReg, Shape};

pub use self::parse::read_test;
use crate::address::Address;
use crate::registers::{xmm, ymm};

/// One row of a table.
pub type Row = forms::Form<Field>;

/// The number that extends the opcode in the ModRM byte, written `/digit` in the manuals.
pub const fn digit(digit: u32) -> u32 {
    digit << 8
}

/// The escape bytes before the opcode.
pub const X0F: u32 = 1 << 11;
pub const X0F38: u32 = 2 << 11;
pub const X0F3A: u32 = 3 << 11;
/// The prefixes that are part of an opcode.
pub const P66: u32 = 1 << 13;
pub const PF3: u32 = 2 << 13;
pub const PF2: u32 = 3 << 13;
/// Operands of 64 bits.
pub const REX_W: u32 = 1 << 15;
/// Operands of 16 bits.
pub const WORD_SIZE: u32 = 1 << 16;
pub const LOCK: u32 = 1 << 17;
/// The prefixes and escapes are packed into a VEX prefix.
pub const VEX: u32 = 1 << 18;
/// The opcode plus two takes an immediate of one byte.
pub const HAS_SHORT_IMMEDIATE: u32 = 1 << 19;
/// Another opcode does the same to the accumulator, with no ModRM byte.
pub const HAS_ACCUMULATOR_FORM: u32 = 1 << 20;
/// The length bit of the VEX prefix: it works on 256 bits.
pub const VEX_256: u32 = 1 << 21;
/// The row or the variant has no form in AVX.
pub const NO_VEX: u32 = 1 << 22;
/// It has none for 256 bits.
pub const NO_WIDE: u32 = 1 << 23;
/// It has none but that.
pub const ONLY_WIDE: u32 = 1 << 24;
/// In AVX its name ends in `x` or `y`, since its result does not show how much it reads.
pub const NAMES_ITS_WIDTH: u32 = 1 << 25;
/// It is a move, and the opcode of the store does the same with `reg` and `r/m` exchanged.
pub const REVERSIBLE: u32 = 1 << 26;

/// Which registers an operand names, and how much it reads if it is in memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// A general register, at the size of the shape.
    Int,
    /// A general register, at this many bytes.
    IntOf(u8),
    /// An XMM register, at the size of the shape, or else whole.
    Xmm,
    /// This many bytes of an XMM register, in every form.
    XmmOf(u8),
    /// This many bytes of an XMM register, and twice as many in the form for 256 bits.
    Part(u8),
    /// The first lane of an XMM register.
    Lane,
    /// A YMM register: what [`Kind::Xmm`] becomes in the form for 256 bits.
    Ymm,
}

impl Kind {
    #[inline]
    pub fn bytes(self, shape: Shape) -> u32 {
        match self {
            Kind::IntOf(bytes) | Kind::XmmOf(bytes) | Kind::Part(bytes) => bytes.into(),
            Kind::Lane => shape.bits() / 8,
            Kind::Ymm => 32,
            Kind::Xmm if shape == Shape::NONE => 16,
            Kind::Int | Kind::Xmm => shape.total_bits() / 8,
        }
    }

    #[inline]
    pub fn is_general(self) -> bool {
        matches!(self, Kind::Int | Kind::IntOf(_))
    }

    /// The register of this kind with that number.
    pub fn register(self, number: u16) -> PhysReg {
        match self {
            Kind::Int | Kind::IntOf(_) => PhysReg(number),
            Kind::Ymm => ymm(number),
            _ => xmm(number),
        }
    }
}

/// How one operand is encoded and written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    /// A register in ModRM's `reg`.
    Reg(Kind),
    /// An input in ModRM's `r/m`, which may be in memory.
    Rm(Kind),
    /// A result in ModRM's `r/m`, which may be in memory; so is then the input that is tied to it.
    Dest(Kind),
    /// A register in ModRM's `r/m` that cannot be in memory.
    Direct(Kind),
    /// A register in the low bits of the opcode.
    InOpcode(Kind),
    /// A register in the VEX prefix.
    InVex(Kind),
    /// A register in the high bits of a last byte.
    InByte(Kind),
    /// The input that is in the register of the result.
    Tied,
    /// A register that the opcode implies.
    Implied,
    /// An [`Address`]. It comes last.
    Memory,
    /// The same, with a vector for its index.
    Gathered(Kind),
    /// No operand, but this number as the register in `r/m`.
    FixedRm(u8),
    /// An immediate of the shape's size, but of four bytes at most.
    Imm,
    /// An immediate of the shape's size.
    FullImm,
    /// An unsigned byte.
    Byte,
    /// The amount of a shift; 1 has an opcode of its own.
    Count,
    /// A [`Cond`](crate::cond::Cond), in the low bits of the opcode.
    Cond,
    /// A block, or a number of bytes to skip, within the reach of one byte.
    Near,
    /// A block or a symbol.
    Far,
}

impl Field {
    /// Which registers it names, if it spells one out.
    pub fn kind(self) -> Option<Kind> {
        use Field::*;
        match self {
            Reg(kind) | Rm(kind) | Dest(kind) | Direct(kind) | InOpcode(kind) | InVex(kind) | InByte(kind) => {
                Some(kind)
            }
            _ => None,
        }
    }
}

/// A row, in its register form or its memory form.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub row: &'static Row,
    pub is_in_memory: bool,
}

impl Form {
    /// Whether the processor has it: not every row has a memory form, or forms in AVX.
    pub fn exists(self) -> bool {
        self.row.bits & ONLY_WIDE == 0
            && (!self.is_in_memory
                || self.row.fields.iter().any(|field| matches!(field, Field::Rm(_) | Field::Dest(_))))
    }

    /// Whether it comes in `shape`.
    pub fn has_shape(self, shape: Shape) -> bool {
        self.row.variants.iter().any(|variant| variant.shape == shape)
    }

    /// Whether it has a VEX prefix.
    #[inline]
    pub fn is_vex(self) -> bool {
        self.row.bits & VEX != 0
    }

    /// The kind of the index in its address.
    pub fn index_kind(self) -> Kind {
        let gathered = |field: &Field| if let Field::Gathered(kind) = *field { Some(kind) } else { None };
        self.row.fields.iter().find_map(gathered).unwrap_or(Kind::IntOf(8))
    }

    /// Whether an [`Address`] follows its other operands.
    pub fn has_address(self) -> bool {
        self.fields().any(|field| field == Some(Field::Memory))
    }

    /// The fields that this form has; none for one that has no operand in it.
    #[inline]
    fn fields(self) -> impl Iterator<Item = Option<Field>> {
        let modifies_memory = self.is_in_memory && matches!(self.row.fields.first(), Some(Field::Dest(_)));
        self.row.fields.iter().map(move |&field| match field {
            Field::Rm(_) | Field::Dest(_) if self.is_in_memory => Some(Field::Memory),
            Field::Gathered(_) => Some(Field::Memory),
            Field::Tied if modifies_memory => None,
            _ => Some(field),
        })
    }

    /// The fields that take one operand each, in the order of those.
    #[inline]
    pub fn plain_fields(self) -> impl Iterator<Item = Field> {
        self.fields().flatten().filter(|field| !matches!(field, Field::Memory | Field::FixedRm(_)))
    }

    /// Each field of the row, with the operands from its own on.
    #[inline]
    fn split(self, operands: &[Operand]) -> impl Iterator<Item = (Field, &[Operand])> {
        let mut next = 0;
        self.fields().map(move |field| match field {
            None => (Field::Tied, &[][..]),
            Some(Field::Memory) => (Field::Memory, &operands[self.plain_fields().count()..][..Address::OPERANDS]),
            Some(field @ Field::FixedRm(_)) => (field, &[][..]),
            Some(field) => {
                next += 1;
                (field, &operands[next - 1..])
            }
        })
    }

    /// Which input `field` is, in an instruction with that many `results`.
    pub fn input_of(self, field: Field, results: usize) -> Option<usize> {
        self.plain_fields().position(|own| own == field)?.checked_sub(results)
    }

    /// The operand that could be read from memory instead, and its kind.
    #[inline]
    pub fn rm_operand(self) -> Option<(usize, Kind)> {
        if self.is_in_memory {
            return None;
        }
        // A row with such a field has no other in `r/m`, so each field stands for one operand.
        self.row.fields.iter().enumerate().find_map(|(index, field)| match *field {
            Field::Rm(kind) => Some((index, kind)),
            _ => None,
        })
    }

    /// The number of operands that are encoded or implied. Any others come after them.
    pub fn operand_count(self) -> usize {
        self.plain_fields().count() + if self.has_address() { Address::OPERANDS } else { 0 }
    }
}
