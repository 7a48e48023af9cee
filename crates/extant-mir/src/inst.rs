//! One instruction.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;

use crate::{Block, Inst, Opcode, Origin, Properties, Shape};

bitflags::bitflags! {
    /// What holds for one instruction.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u16 {
        /// Unsigned overflow gives poison.
        const NUW = 1;
        /// Signed overflow gives poison.
        const NSW = 1 << 1;
        /// Losing a set bit, or a remainder, gives poison.
        const EXACT = 1 << 2;
        /// A negative input gives poison.
        const NNEG = 1 << 3;
        /// A bit that is set in both inputs gives poison.
        const DISJOINT = 1 << 4;
        /// Inputs with different signs give poison.
        const SAMESIGN = 1 << 5;
        /// An input of zero gives poison.
        const ZERO_IS_POISON = 1 << 6;
        /// NaN gives poison.
        const NNAN = 1 << 7;
        /// May be fused with a neighbour into one rounding.
        const CONTRACT = 1 << 8;
        /// A later instruction reads the condition flags that this one writes.
        const FEEDS_FLAGS = 1 << 9;
        /// A call that may return again later, like `setjmp`.
        const RETURNS_TWICE = 1 << 10;
        /// A call that is rarely reached, or never returns.
        const COLD = 1 << 11;
        /// A call that should go through the global offset table, and not through a stub that binds on first use.
        const BINDS_EAGERLY = 1 << 12;
        /// A call or a trap whose address must tell it from others like it, or a jump that must keep an address.
        const NO_MERGE = 1 << 13;
    }
}

impl Flags {
    /// The promises whose breach gives poison.
    pub const POISON: Flags = Flags::from_bits_retain(Flags::CONTRACT.bits() - 1);
}

/// The ordering of a memory access among threads.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Ordering {
    /// Not atomic.
    #[default]
    Plain,
    /// Atomic, with no ordering.
    Relaxed,
    /// Later accesses stay after it.
    Acquire,
    /// Earlier accesses stay before it.
    Release,
    /// Both of those.
    AcquireRelease,
    /// Both, and in one total order with all others like it.
    Sequential,
}

impl Ordering {
    /// Whether later accesses must stay after it.
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcquireRelease | Ordering::Sequential)
    }

    /// Whether earlier accesses must stay before it.
    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcquireRelease | Ordering::Sequential)
    }
}

/// What [`G_ATOMIC_RMW`](crate::op::G_ATOMIC_RMW) stores, given the old contents and its value. Only the
/// access's bits count, in both.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AtomicOp {
    /// The value.
    Exchange,
    /// `old + value`.
    Add,
    /// `old - value`.
    Sub,
    /// `old & value`.
    And,
    /// `!(old & value)`.
    Nand,
    /// `old | value`.
    Or,
    /// `old ^ value`.
    Xor,
    /// The signed maximum.
    SMax,
    /// The signed minimum.
    SMin,
    /// The unsigned maximum.
    UMax,
    /// The unsigned minimum.
    UMin,
}

impl AtomicOp {
    /// The operation that the immediate `operation as i64` stands for.
    pub fn from_immediate(immediate: i64) -> AtomicOp {
        use AtomicOp::*;
        [Exchange, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin][immediate as usize]
    }
}

/// What an instruction does to memory. The default, of no bytes, says nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Access {
    /// How many bytes it touches.
    pub bytes: u32,
    /// The power of two that the address is a multiple of.
    pub align_log2: u8,
    /// Its ordering among threads.
    pub ordering: Ordering,
    /// Whether it must happen exactly as written.
    pub is_volatile: bool,
    /// Whether the memory is always readable and never changes, like a constant pool.
    pub is_invariant: bool,
}

impl Access {
    /// An access that is neither atomic nor volatile.
    pub fn plain(bytes: u32, align_log2: u8) -> Access {
        Access { bytes, align_log2, ..Access::default() }
    }

    /// A plain access that is aligned to its size.
    pub const fn aligned(bytes: u32) -> Access {
        Access {
            bytes,
            align_log2: bytes.ilog2() as u8,
            ordering: Ordering::Plain,
            is_volatile: false,
            is_invariant: false,
        }
    }

    /// Whether it may be resized, merged or dropped.
    #[inline]
    pub fn is_simple(self) -> bool {
        !self.is_volatile && self.ordering == Ordering::Plain
    }

    /// The piece of it that starts at `offset`.
    pub fn piece(self, offset: u32, bytes: u32) -> Access {
        Access { bytes, align_log2: self.align_log2.min(offset.trailing_zeros() as u8), ..self }
    }
}

/// An instruction, without its operands: see [`Function::operands`](crate::Function::operands).
#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub(crate) opcode: Opcode,
    pub(crate) properties: Properties,
    /// What holds for this instruction alone.
    pub flags: Flags,
    /// For a target instruction, its operand size or lane arrangement.
    pub shape: Shape,
    /// What it does to memory.
    pub access: Access,
    /// What it was made for.
    pub origin: Origin,
    /// Among the function's operands, its results go from `start` to `middle`, and its inputs from there to `end`.
    pub(crate) start: u32,
    pub(crate) middle: u32,
    pub(crate) end: u32,
    pub(crate) block: PackedOption<Block>,
    pub(crate) previous: PackedOption<Inst>,
    pub(crate) next: PackedOption<Inst>,
}

impl InstData {
    #[inline]
    pub(crate) fn operands(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn results(&self) -> Range<usize> {
        self.start as usize..self.middle as usize
    }

    #[inline]
    pub(crate) fn inputs(&self) -> Range<usize> {
        self.middle as usize..self.end as usize
    }

    /// What it does.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// Whether its opcode has any of `properties`.
    #[inline]
    pub fn has(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }

    /// Whether it must stay even if nothing uses its results.
    #[inline]
    pub fn has_effects(&self) -> bool {
        self.has(Properties::TERMINATOR | Properties::STORES | Properties::EFFECTS)
            || self.flags.contains(Flags::FEEDS_FLAGS)
            || !self.access.is_simple()
    }

    /// Whether its results depend on its operands alone, so that it can run wherever they are defined.
    /// It may still trap, or overwrite the flags.
    #[inline]
    pub fn is_pure(&self) -> bool {
        !self.has_effects()
            && !self.has(Properties::READS_FLAGS)
            && (!self.has(Properties::LOADS) || self.access.is_invariant)
            && self.opcode != crate::op::PHI
    }
}
