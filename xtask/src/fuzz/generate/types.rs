//! The types of generated values, and how LLVM writes them.

use std::fmt;

/// An integer or a float, or a vector of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub is_float: bool,
    /// Zero for a scalar.
    pub lanes: u32,
}

impl Type {
    pub const fn int(bits: u32) -> Type {
        Type { bits, is_float: false, lanes: 0 }
    }

    pub const fn float(bits: u32) -> Type {
        Type { bits, is_float: true, lanes: 0 }
    }

    pub fn with_lanes(self, lanes: u32) -> Type {
        Type { lanes, ..self }
    }

    /// Integers of `bits`, in the same number of lanes.
    pub fn with_bits(self, bits: u32) -> Type {
        Type::int(bits).with_lanes(self.lanes)
    }

    pub fn total_bits(self) -> u32 {
        self.bits * self.lanes.max(1)
    }

    /// The type in which its values go to memory, with no bit left open.
    pub fn in_memory(self) -> Type {
        match self.lanes {
            0 => Type { bits: self.bits.next_multiple_of(8), ..self },
            _ => Type { bits: self.bits.next_power_of_two().max(8), ..self },
        }
    }

    /// Itself, unless it is a vector of odd lanes. llc loads those wrongly.
    pub fn addressable(self) -> Type {
        if self.lanes == 0 { self } else { self.in_memory() }
    }

    /// What it adds to the name of an intrinsic.
    pub fn suffix(self) -> String {
        let element = format!("{}{}", if self.is_float { 'f' } else { 'i' }, self.bits);
        if self.lanes == 0 { element } else { format!("v{}{element}", self.lanes) }
    }

    /// The largest exponent of a finite float.
    pub fn max_exponent(self) -> u32 {
        match self.bits {
            16 => 15,
            32 => 127,
            _ => 1023,
        }
    }

    /// `value`, which must be zero or normal in this float type, with no more than 11 significant bits; or NaN.
    pub fn float_literal(self, value: f64) -> String {
        let bits = value.to_bits();
        let (sign, exponent, fraction) = (bits >> 63, (bits >> 52 & 0x7ff) as i64, bits & ((1 << 52) - 1));
        let rebias = |bias: i64| match exponent {
            0 => 0,
            0x7ff => 2 * bias as u64 + 1,
            _ => (exponent - 1023 + bias) as u64,
        };
        match self.bits {
            16 => format!("0xH{:04X}", sign << 15 | rebias(15) << 10 | fraction >> 42),
            128 => format!("0xL{:016X}{:016X}", 0, sign << 63 | rebias(16383) << 48 | fraction >> 4),
            _ => format!("0x{bits:016X}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.is_float, self.bits) {
            (1.., ..) => write!(out, "<{} x {}>", self.lanes, self.with_lanes(0)),
            (_, false, bits) => write!(out, "i{bits}"),
            (_, true, 16) => write!(out, "half"),
            (_, true, 32) => write!(out, "float"),
            (_, true, 64) => write!(out, "double"),
            (_, true, _) => write!(out, "fp128"),
        }
    }
}

/// A register or a constant. It prints with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

impl Value {
    /// `literal` in every lane.
    pub fn splat(ty: Type, literal: impl fmt::Display) -> Value {
        let name = if ty.lanes == 0 { literal.to_string() } else { format!("splat ({} {literal})", ty.with_lanes(0)) };
        Value { ty, name }
    }

    /// `value`, cut or sign-extended to the width of `ty`, in every lane.
    pub fn int(ty: Type, value: i128) -> Value {
        Value::splat(ty, wrap(ty, value))
    }

    pub fn float(ty: Type, value: f64) -> Value {
        Value::splat(ty, ty.float_literal(value))
    }
}

/// The low bits of `value` that fit an element of `ty`, as a signed number.
pub fn wrap(ty: Type, value: i128) -> i128 {
    let unused = 128u32.saturating_sub(ty.bits);
    value << unused >> unused
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}
