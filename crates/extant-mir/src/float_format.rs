//! Where the fields of each float type are.

use crate::Ty;

/// The fields of a float.
#[derive(Clone, Copy)]
pub struct FloatFormat {
    bits: u32,
    /// The bits of precision, the leading one included.
    pub precision: u32,
    /// Where the exponent starts.
    pub exponent_at: u32,
    /// The stored exponent of 1.0, and also the largest true one.
    pub bias: i64,
}

impl FloatFormat {
    /// The format of the float type `ty`.
    pub fn of(ty: Ty) -> FloatFormat {
        let (precision, exponent_at) = match ty.bits() {
            16 => (11, 10),
            32 => (24, 23),
            64 => (53, 52),
            80 => (64, 64),
            _ => (113, 112),
        };
        FloatFormat { bits: ty.bits(), precision, exponent_at, bias: (1 << (ty.bits() - exponent_at - 2)) - 1 }
    }

    /// The bits of the positive number that has this stored exponent and no fraction. x87 spells out the leading one.
    pub fn with_exponent(self, stored: i64) -> u128 {
        (stored as u128) << self.exponent_at | u128::from(self.precision == self.exponent_at) << (self.precision - 1)
    }

    /// The bits of positive infinity.
    pub fn infinity(self) -> u128 {
        self.with_exponent(2 * self.bias + 1)
    }

    /// The bit that makes a NaN quiet.
    pub fn quiet(self) -> u128 {
        1 << (self.precision - 2)
    }

    /// The sign bit.
    pub fn sign(self) -> u128 {
        1 << (self.bits - 1)
    }
}
