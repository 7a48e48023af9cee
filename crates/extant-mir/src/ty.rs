//! The types of virtual registers, and the shapes that target instructions work on.

use std::fmt;

/// An integer or a float of some width, or a vector of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty {
    /// The element's width, with [`Ty::FLOAT`] set for floats.
    element: u32,
    /// Zero for a scalar.
    lanes: u32,
}

#[expect(missing_docs, reason = "the names say it all")]
impl Ty {
    pub const I1: Ty = Ty::int(1);
    pub const I8: Ty = Ty::int(8);
    pub const I16: Ty = Ty::int(16);
    pub const I32: Ty = Ty::int(32);
    pub const I64: Ty = Ty::int(64);
    pub const I128: Ty = Ty::int(128);
    pub const F16: Ty = Ty::float(16);
    pub const F32: Ty = Ty::float(32);
    pub const F64: Ty = Ty::float(64);
    pub const F80: Ty = Ty::float(80);
    pub const F128: Ty = Ty::float(128);

    /// Whether it is a vector of a size and a lane width that vector registers have.
    pub fn is_register_vector(self) -> bool {
        self.lanes() > 1 && matches!(self.total_bits(), 64 | 128) && matches!(self.bits(), 8 | 16 | 32 | 64)
    }
}

impl Ty {
    const FLOAT: u32 = 1 << 31;

    /// A scalar integer.
    pub const fn int(bits: u32) -> Ty {
        Ty { element: bits, lanes: 0 }
    }

    /// A scalar float: IEEE, or x87's format for 80 bits.
    pub const fn float(bits: u32) -> Ty {
        Ty { element: bits | Ty::FLOAT, lanes: 0 }
    }

    /// A vector of `lanes` of this type's elements.
    pub const fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    /// The same number of lanes, or a scalar, with another element.
    pub const fn with_element(self, element: Ty) -> Ty {
        Ty { element: element.element, ..self }
    }

    /// The same number of lanes, or a scalar, with integer elements of `bits`.
    pub const fn with_bits(self, bits: u32) -> Ty {
        Ty { element: bits, ..self }
    }

    /// The integer type of the same shape.
    pub const fn as_int(self) -> Ty {
        self.with_bits(self.bits())
    }

    /// The type of one lane; a scalar's own type.
    pub const fn element(self) -> Ty {
        self.with_lanes(0)
    }

    /// The width of a scalar, or of one lane.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.element & !Ty::FLOAT
    }

    /// The number of lanes; 1 for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.lanes == 0 { 1 } else { self.lanes }
    }

    /// The width of all lanes together.
    #[inline]
    pub const fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// The bytes that a store of this type writes.
    pub const fn bytes(self) -> u32 {
        self.total_bits().div_ceil(8)
    }

    /// Whether this is a vector, even of one lane.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Whether the scalar, or each lane, is a float.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.element & Ty::FLOAT != 0
    }

    /// Whether this is an integer, and not a vector of them.
    #[inline]
    pub const fn is_scalar_int(self) -> bool {
        !self.is_vector() && !self.is_float()
    }

    /// The low [`Ty::bits`] of `value`, sign-extended: the form in which constants are kept.
    #[inline]
    pub const fn signed(self, value: i64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        value << unused >> unused
    }

    /// The low [`Ty::bits`] of `value`, zero-extended.
    #[inline]
    pub const fn unsigned(self, value: i64) -> u64 {
        let unused = 64u32.saturating_sub(self.bits());
        (value as u64) << unused >> unused
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.is_float() { 'f' } else { 'i' };
        match self.lanes {
            0 => write!(out, "{letter}{}", self.bits()),
            lanes => write!(out, "<{lanes} x {letter}{}>", self.bits()),
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// The operand size or lane arrangement of a target instruction, so that one opcode serves them all.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Shape {
    bits: u8,
    lanes: u8,
}

#[expect(missing_docs, reason = "the names say it all")]
impl Shape {
    pub const NONE: Shape = Shape::new(0, 0);
    pub const S8: Shape = Shape::new(1, 8);
    pub const S16: Shape = Shape::new(1, 16);
    pub const S32: Shape = Shape::new(1, 32);
    pub const S64: Shape = Shape::new(1, 64);
    pub const S128: Shape = Shape::new(1, 128);
}

impl Shape {
    /// `lanes` of `bits` each; one lane is a scalar.
    pub const fn new(lanes: u32, bits: u32) -> Shape {
        Shape { bits: bits as u8, lanes: lanes as u8 }
    }

    /// The shape of a legal type.
    pub const fn of(ty: Ty) -> Shape {
        Shape::new(ty.lanes(), ty.bits())
    }

    /// The width of one lane.
    pub const fn bits(self) -> u32 {
        self.bits as u32
    }

    /// The number of lanes.
    pub const fn lanes(self) -> u32 {
        self.lanes as u32
    }

    /// The width of all lanes together.
    pub const fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            0 => Ok(()),
            1 => write!(out, ".{}", self.bits),
            lanes => write!(out, ".{lanes}x{}", self.bits),
        }
    }
}
