//! The lattice: known zeros, known ones, and a count of sign bits.

use std::fmt;

use crate::{MAX_WIDTH, bit_length, high_bits, low_bits, signed};

/// What is known of an integer, or of every lane of a vector of integers.
///
/// Known bits and sign bits are kept consistent: each says all that the other implies. The queries here take any width.
/// The transfer functions need widths from 1 to [`MAX_WIDTH`]; [`crate::Op::forward`] checks that for its callers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(Rust, packed(8))]
pub struct Facts {
    zeros: u128,
    ones: u128,
    width: u32,
    sign_bits: u32,
}

impl Facts {
    /// Nothing is known.
    #[inline]
    pub const fn unknown(width: u32) -> Self {
        Self { zeros: 0, ones: 0, width, sign_bits: 1 }
    }

    /// The value is the low `width` bits of `value`.
    #[inline]
    pub fn constant(width: u32, value: u128) -> Self {
        Self::new(width, !value, value, 1)
    }

    /// The bits in `zeros` are clear, those in `ones` are set, and the top `sign_bits` bits are equal.
    ///
    /// Contradictory claims describe a value that never exists, and give [`Facts::unknown`].
    #[inline]
    pub fn new(width: u32, zeros: u128, ones: u128, sign_bits: u32) -> Self {
        if !(1..=MAX_WIDTH).contains(&width) {
            return Self::unknown(width);
        }
        let all = low_bits(width);
        let (mut zeros, mut ones) = (zeros & all, ones & all);
        let mut sign_bits = sign_bits.clamp(1, width);
        let copies = high_bits(width, sign_bits);
        if zeros & copies != 0 {
            zeros |= copies;
            sign_bits = width - bit_length(all & !zeros);
        } else if ones & copies != 0 {
            ones |= copies;
            sign_bits = width - bit_length(all & !ones);
        }
        if zeros & ones != 0 { Self::unknown(width) } else { Self { zeros, ones, width, sign_bits } }
    }

    /// The value is the zero extension of its low `from` bits.
    #[inline]
    pub fn zero_extended(width: u32, from: u32) -> Self {
        Self::new(width, !low_bits(from), 0, 1)
    }

    /// The value is the sign extension of its low `from` bits.
    #[inline]
    pub fn sign_extended(width: u32, from: u32) -> Self {
        Self::new(width, 0, 0, (width + 1).saturating_sub(from))
    }

    /// The value lies in `min..=max`, unsigned.
    #[inline]
    pub fn unsigned_range(width: u32, min: u128, max: u128) -> Self {
        let shared = !low_bits(bit_length(min ^ max));
        Self::new(width, shared & !min, shared & min, 1)
    }

    /// The value lies in `min..=max`, signed.
    pub fn signed_range(width: u32, min: i128, max: i128) -> Self {
        if (min < 0) == (max < 0) {
            return Self::unsigned_range(width, min as u128, max as u128);
        }
        Self::sign_extended(width, bit_length((!min | max) as u128) + 1)
    }

    /// The value lies in LLVM's kind of range: from `start` up to but without `end`, wrapping around if need be.
    pub fn wrapping_range(width: u32, start: u128, end: u128) -> Self {
        if width > MAX_WIDTH {
            return Self::unknown(width);
        }
        let (first, last) = (start & low_bits(width), end.wrapping_sub(1) & low_bits(width));
        if first <= last {
            Self::unsigned_range(width, first, last)
        } else if signed(width, first) <= signed(width, last) {
            Self::signed_range(width, signed(width, first), signed(width, last))
        } else {
            Self::unknown(width)
        }
    }

    /// The width of the value in bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.width
    }

    /// The bits known to be clear.
    #[inline]
    pub fn zeros(self) -> u128 {
        self.zeros
    }

    /// The bits known to be set.
    #[inline]
    pub fn ones(self) -> u128 {
        self.ones
    }

    /// The bits whose value is known.
    #[inline]
    pub fn known(self) -> u128 {
        self.zeros | self.ones
    }

    /// How many of the top bits are known to be equal; at least one.
    #[inline]
    pub fn sign_bits(self) -> u32 {
        self.sign_bits
    }

    /// Whether nothing is known.
    #[inline]
    pub fn is_unknown(self) -> bool {
        self.known() == 0 && self.sign_bits == 1
    }

    /// The value, if every bit is known.
    #[inline]
    pub fn as_constant(self) -> Option<u128> {
        (self.width != 0 && self.known() == low_bits(self.width)).then_some(self.ones)
    }

    /// The narrowest width of which the value is known to be the zero extension.
    #[inline]
    pub fn unsigned_width(self) -> u32 {
        if self.zeros == 0 { self.width } else { bit_length(self.unsigned_max()) }
    }

    /// The narrowest width of which the value is known to be the sign extension.
    #[inline]
    pub fn signed_width(self) -> u32 {
        self.width + 1 - self.sign_bits
    }

    /// Whether zero-extending the low `from` bits would change nothing.
    #[inline]
    pub fn is_zero_extended(self, from: u32) -> bool {
        self.unsigned_width() <= from
    }

    /// Whether sign-extending the low `from` bits would change nothing.
    #[inline]
    pub fn is_sign_extended(self, from: u32) -> bool {
        self.signed_width() <= from
    }

    /// Whether the sign bit is known to be clear.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.zeros & high_bits(self.width, 1) != 0
    }

    /// Whether the sign bit is known to be set.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.ones & high_bits(self.width, 1) != 0
    }

    /// How many of the lowest bits are known to be clear.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros().trailing_ones()
    }

    /// The least possible value, unsigned.
    #[inline]
    pub fn unsigned_min(self) -> u128 {
        self.ones
    }

    /// The greatest possible value, unsigned. The width must be at most [`MAX_WIDTH`].
    #[inline]
    pub fn unsigned_max(self) -> u128 {
        low_bits(self.width) & !self.zeros
    }

    /// The least possible value, signed. The width must be at most [`MAX_WIDTH`].
    #[inline]
    pub fn signed_min(self) -> i128 {
        signed(self.width, self.ones | (high_bits(self.width, self.sign_bits) & !self.zeros))
    }

    /// The greatest possible value, signed. The width must be at most [`MAX_WIDTH`].
    #[inline]
    pub fn signed_max(self) -> i128 {
        signed(self.width, !self.zeros & !(high_bits(self.width, self.sign_bits) & !self.ones))
    }

    /// Whether the low `width` bits of `value` agree with these facts.
    pub fn allows(self, value: u128) -> bool {
        let copies = high_bits(self.width, self.sign_bits);
        value & self.zeros == 0 && !value & self.ones == 0 && (value & copies == 0 || value & copies == copies)
    }

    /// What holds of a value that satisfies `self` or `other`, as at a phi or a select.
    #[inline]
    pub fn meet(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            width: self.width,
            sign_bits: self.sign_bits.min(other.sign_bits),
        }
    }

    /// What holds of a value that satisfies both `self` and `other`.
    #[inline]
    pub fn refine(self, other: Self) -> Self {
        Self::new(self.width, self.zeros | other.zeros, self.ones | other.ones, self.sign_bits.max(other.sign_bits))
    }

    /// Weakens `self`, the successor of `earlier`, so that a loop settles in a few rounds and not in one per bit.
    /// It keeps stable low bits, and stops at the widths that extensions care about.
    pub(crate) fn widen(self, earlier: Self) -> Self {
        const SIGNED_WIDTHS: [u32; 6] = [9, 17, 32, 33, 64, 65];
        let mut signed_width = self.signed_width();
        if signed_width > earlier.signed_width() {
            signed_width = SIGNED_WIDTHS.into_iter().find(|&step| step >= signed_width).unwrap_or(MAX_WIDTH);
        }
        let low = self.known().trailing_ones();
        let stable = if low == earlier.known().trailing_ones() { low_bits(low) } else { 0 };
        let kept = stable | !low_bits(signed_width - 1);
        Self::new(self.width, self.zeros & kept, self.ones & kept, (self.width + 1).saturating_sub(signed_width))
    }
}

/// One character a bit, the highest first: `0`, `1`, `s` for a copy of an unknown sign, or `?`.
impl fmt::Debug for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (0..self.width).rev().try_for_each(|bit| {
            let has = |bits: u128| bits.unbounded_shr(bit) & 1 != 0;
            f.write_str(match () {
                () if has(self.zeros) => "0",
                () if has(self.ones) => "1",
                () if self.sign_bits > 1 && bit + self.sign_bits >= self.width => "s",
                () => "?",
            })
        })
    }
}
