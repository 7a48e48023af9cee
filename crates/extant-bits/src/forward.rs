//! Forward transfer functions: from the facts of the operands to those of the result.
//!
//! Operands of one operation have one width, except for shift amounts. As in LLVM IR, the functions assume that a
//! shift amount is less than the width and that a division is defined. A machine instruction that gives those cases a
//! meaning must account for it, for instance by masking the amount first.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Sub};

use crate::{Facts, bit_length, high_bits, low_bits, reverse_bits, swap_bytes};

impl Not for Facts {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        Self::new(self.width(), self.ones(), self.zeros(), self.sign_bits())
    }
}

impl BitAnd for Facts {
    type Output = Self;
    #[inline]
    fn bitand(self, rhs: Self) -> Self {
        self.bitwise(rhs, self.zeros() | rhs.zeros(), self.ones() & rhs.ones())
    }
}

impl BitOr for Facts {
    type Output = Self;
    #[inline]
    fn bitor(self, rhs: Self) -> Self {
        self.bitwise(rhs, self.zeros() & rhs.zeros(), self.ones() | rhs.ones())
    }
}

impl BitXor for Facts {
    type Output = Self;
    #[inline]
    fn bitxor(self, rhs: Self) -> Self {
        let (known, value) = (self.known() & rhs.known(), self.ones() ^ rhs.ones());
        self.bitwise(rhs, known & !value, known & value)
    }
}

impl Add for Facts {
    type Output = Self;
    #[inline]
    fn add(self, rhs: Self) -> Self {
        if self.is_unknown() { self } else { self.add_with_carry(rhs, false) }
    }
}

impl Sub for Facts {
    type Output = Self;
    #[inline]
    fn sub(self, rhs: Self) -> Self {
        self.add_with_carry(!rhs, true)
    }
}

impl Neg for Facts {
    type Output = Self;
    fn neg(self) -> Self {
        Self::constant(self.width(), 0) - self
    }
}

impl Mul for Facts {
    type Output = Self;
    fn mul(self, rhs: Self) -> Self {
        // Known low bits multiply exactly, and one factor's trailing zeros move the other's unknown bits up.
        let (lhs_known, rhs_known) = (self.known().trailing_ones(), rhs.known().trailing_ones());
        let exact = low_bits((lhs_known + rhs.trailing_zeros()).min(rhs_known + self.trailing_zeros()));
        let low = self.ones().wrapping_mul(rhs.ones());
        let above = self.unsigned_max().checked_mul(rhs.unsigned_max()).map_or(0, |max| !low_bits(bit_length(max)));
        // Only two negative factors can reach the positive power of two that takes one more bit.
        let one_sign_known = self.is_non_negative() || rhs.is_non_negative();
        let signed_width = self.signed_width() + rhs.signed_width() - u32::from(one_sign_known);
        Self::new(self.width(), (exact & !low) | above, exact & low, (self.width() + 1).saturating_sub(signed_width))
    }
}

impl Shl for Facts {
    type Output = Self;
    #[inline]
    fn shl(self, amount: Self) -> Self {
        self.shift(amount, Self::shl_by)
    }
}

/// The amounts under `width` that `amount` allows, in rising order.
pub(crate) fn shift_amounts(width: u32, amount: Facts) -> impl Iterator<Item = u32> {
    let fixed = amount.ones().min(u128::from(width)) as u32;
    let free = (amount.unsigned_max() & !amount.ones() & 0x7f) as u32;
    std::iter::successors(Some(0), move |&chosen: &u32| (chosen != free).then(|| chosen.wrapping_sub(free) & free))
        .map(move |chosen| chosen | fixed)
        .take_while(move |&amount| amount < width)
}

impl Facts {
    #[inline]
    fn bitwise(self, rhs: Self, zeros: u128, ones: u128) -> Self {
        Self::new(self.width(), zeros, ones, self.sign_bits().min(rhs.sign_bits()))
    }

    /// The positions whose incoming carry is known to be clear, and those where it is known to be set.
    #[inline]
    pub(crate) fn carries(self, rhs: Self, carry: bool) -> (u128, u128) {
        // Carries only grow with the operands, so the greatest and the least operands bound them.
        let carries = |a: u128, b: u128| a.wrapping_add(b).wrapping_add(carry.into()) ^ a ^ b;
        (!carries(self.unsigned_max(), rhs.unsigned_max()), carries(self.ones(), rhs.ones()))
    }

    /// `self + rhs + carry`.
    #[inline]
    pub fn add_with_carry(self, rhs: Self, carry: bool) -> Self {
        let (clear, set) = self.carries(rhs, carry);
        let known = self.known() & rhs.known() & (clear | set);
        let sum = self.ones() ^ rhs.ones() ^ set;
        let opposed = (self.is_negative() && rhs.is_non_negative()) || (self.is_non_negative() && rhs.is_negative());
        let sign_bits = self.sign_bits().min(rhs.sign_bits()) - u32::from(!opposed);
        Self::new(self.width(), known & !sum, known & sum, sign_bits)
    }

    /// An addition that is promised not to wrap as signed.
    pub fn add_nsw(self, rhs: Self) -> Self {
        (self + rhs).refine(self.meet(rhs).sign())
    }

    /// A subtraction that is promised not to wrap as signed.
    pub fn sub_nsw(self, rhs: Self) -> Self {
        (self - rhs).refine(self.meet(!rhs).sign())
    }

    /// What is known of the sign bit alone.
    fn sign(self) -> Self {
        let sign = high_bits(self.width(), 1);
        Self::new(self.width(), self.zeros() & sign, self.ones() & sign, 1)
    }

    /// The high half of the unsigned product.
    pub fn mul_high_unsigned(self, rhs: Self) -> Self {
        Self::zero_extended(self.width(), (self.unsigned_width() + rhs.unsigned_width()).saturating_sub(self.width()))
    }

    /// The high half of the signed product.
    pub fn mul_high_signed(self, rhs: Self) -> Self {
        if self.is_non_negative() && rhs.is_non_negative() {
            return self.mul_high_unsigned(rhs);
        }
        Self::sign_extended(self.width(), (self.signed_width() + rhs.signed_width()).saturating_sub(self.width()))
    }

    /// Unsigned division.
    pub fn udiv(self, rhs: Self) -> Self {
        let dropped = bit_length(rhs.unsigned_min()).saturating_sub(1);
        Self::zero_extended(self.width(), self.unsigned_width().saturating_sub(dropped))
    }

    /// Signed division.
    pub fn sdiv(self, rhs: Self) -> Self {
        match (self.is_non_negative(), rhs.is_non_negative()) {
            (true, true) => self.udiv(rhs),
            (false, true) => {
                let dropped = bit_length(rhs.unsigned_min()).saturating_sub(1);
                Self::new(self.width(), 0, 0, self.sign_bits() + dropped)
            }
            (_, false) => Self::new(self.width(), 0, 0, self.sign_bits() - 1),
        }
    }

    /// Unsigned remainder.
    pub fn urem(self, rhs: Self) -> Self {
        let max = self.unsigned_max().min(rhs.unsigned_max().saturating_sub(1));
        Self::unsigned_range(self.width(), 0, max).refine(self.low(rhs.trailing_zeros()))
    }

    /// Signed remainder.
    pub fn srem(self, rhs: Self) -> Self {
        if self.is_non_negative() && rhs.is_non_negative() {
            return self.urem(rhs);
        }
        let sign = self.zeros() & high_bits(self.width(), 1);
        Self::new(self.width(), sign, 0, self.sign_bits().max(rhs.sign_bits())).refine(self.low(rhs.trailing_zeros()))
    }

    /// What is known of the lowest `count` bits alone.
    #[inline]
    pub fn low(self, count: u32) -> Self {
        Self::new(self.width(), self.zeros() & low_bits(count), self.ones() & low_bits(count), 1)
    }

    /// A left shift by a constant under the width.
    #[inline]
    pub fn shl_by(self, amount: u32) -> Self {
        let zeros = (self.zeros() << amount) | low_bits(amount);
        Self::new(self.width(), zeros, self.ones() << amount, self.sign_bits().saturating_sub(amount))
    }

    /// A logical right shift by a constant under the width.
    #[inline]
    pub fn lshr_by(self, amount: u32) -> Self {
        let sign_bits = if amount == 0 { self.sign_bits() } else { 1 };
        Self::new(self.width(), !(self.unsigned_max() >> amount), self.ones() >> amount, sign_bits)
    }

    /// An arithmetic right shift by a constant under the width.
    #[inline]
    pub fn ashr_by(self, amount: u32) -> Self {
        Self::new(self.width(), self.zeros() >> amount, self.ones() >> amount, self.sign_bits() + amount)
    }

    /// A logical right shift.
    #[inline]
    pub fn lshr(self, amount: Self) -> Self {
        self.shift(amount, Self::lshr_by)
    }

    /// An arithmetic right shift.
    #[inline]
    pub fn ashr(self, amount: Self) -> Self {
        self.shift(amount, Self::ashr_by)
    }

    /// Shifts by the fixed bits of `amount`, then by each unknown bit or not, as a barrel shifter would.
    #[inline]
    fn shift(self, amount: Self, by: impl Fn(Self, u32) -> Self) -> Self {
        let Some(least) = shift_amounts(self.width(), amount).next() else { return Self::unknown(self.width()) };
        let mut result = by(self, least);
        let mut free = amount.unsigned_max() & !amount.ones();
        while free != 0 && !result.is_unknown() {
            let step = 1 << free.trailing_zeros().min(8);
            if least + step >= self.width() {
                break;
            }
            result = result.meet(by(result, step));
            free &= free - 1;
        }
        result
    }

    /// The high half of `self:low` shifted left by a constant, which is taken modulo the width.
    pub fn funnel_left_by(self, low: Self, amount: u32) -> Self {
        match amount % self.width() {
            0 => self,
            amount => self.shl_by(amount) | low.lshr_by(self.width() - amount),
        }
    }

    /// The low half of `self:low` shifted right by a constant, which is taken modulo the width.
    pub fn funnel_right_by(self, low: Self, amount: u32) -> Self {
        match amount % self.width() {
            0 => low,
            amount => self.funnel_left_by(low, self.width() - amount),
        }
    }

    /// Truncation to `width` bits.
    #[inline]
    pub fn trunc(self, width: u32) -> Self {
        Self::new(width, self.zeros(), self.ones(), (width + 1).saturating_sub(self.signed_width()))
    }

    /// Extension to `width` bits, the new ones undefined.
    #[inline]
    pub fn anyext(self, width: u32) -> Self {
        if width == self.width() { self } else { Self::new(width, self.zeros(), self.ones(), 1) }
    }

    /// Zero extension to `width` bits.
    #[inline]
    pub fn zext(self, width: u32) -> Self {
        if width == self.width() { self } else { Self::new(width, !self.unsigned_max(), self.ones(), 1) }
    }

    /// Sign extension to `width` bits.
    #[inline]
    pub fn sext(self, width: u32) -> Self {
        Self::new(width, self.zeros(), self.ones(), self.sign_bits() + (width - self.width()))
    }

    /// Sign extension of the low `from` bits, in place.
    #[inline]
    pub fn sext_inreg(self, from: u32) -> Self {
        self.trunc(from).sext(self.width())
    }

    /// The unsigned minimum.
    pub fn umin(self, rhs: Self) -> Self {
        let (min, max) = (self.ones().min(rhs.ones()), self.unsigned_max().min(rhs.unsigned_max()));
        self.meet(rhs).refine(Self::unsigned_range(self.width(), min, max))
    }

    /// The unsigned maximum.
    pub fn umax(self, rhs: Self) -> Self {
        !(!self).umin(!rhs)
    }

    /// The signed minimum.
    pub fn smin(self, rhs: Self) -> Self {
        let (min, max) = (self.signed_min().min(rhs.signed_min()), self.signed_max().min(rhs.signed_max()));
        self.meet(rhs).refine(Self::signed_range(self.width(), min, max))
    }

    /// The signed maximum.
    pub fn smax(self, rhs: Self) -> Self {
        !(!self).smin(!rhs)
    }

    /// The absolute value; that of the least number is itself.
    pub fn abs(self) -> Self {
        if self.is_non_negative() {
            return self;
        }
        Self::new(self.width(), !low_bits(self.signed_width()) | low_bits(self.trailing_zeros()), 0, 1)
    }

    /// The number of leading zeros; the width for zero.
    pub fn ctlz(self) -> Self {
        self.count(self.width() - self.unsigned_width(), self.width() - bit_length(self.ones()))
    }

    /// The number of trailing zeros; the width for zero.
    pub fn cttz(self) -> Self {
        self.count(self.trailing_zeros(), self.ones().trailing_zeros().min(self.width()))
    }

    /// The number of set bits.
    pub fn ctpop(self) -> Self {
        self.count(self.ones().count_ones(), self.unsigned_max().count_ones())
    }

    fn count(self, min: u32, max: u32) -> Self {
        Self::unsigned_range(self.width(), min.into(), max.into())
    }

    /// The bytes in reverse order.
    pub fn bswap(self) -> Self {
        Self::new(self.width(), swap_bytes(self.width(), self.zeros()), swap_bytes(self.width(), self.ones()), 1)
    }

    /// The bits in reverse order.
    pub fn bitreverse(self) -> Self {
        Self::new(self.width(), reverse_bits(self.width(), self.zeros()), reverse_bits(self.width(), self.ones()), 1)
    }

    /// `if_true` or `if_false`, by the lowest bit of `self`.
    #[inline]
    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        match (self.ones() & 1, self.zeros() & 1) {
            (1, _) => if_true,
            (_, 1) => if_false,
            _ => if_true.meet(if_false),
        }
    }
}
