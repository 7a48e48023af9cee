//! Ranges, and how two values are ordered. They say what known bits cannot, such as that an index is under 100.

use std::ops::{BitAnd, BitOr};

use crate::{Facts, Op, Predicate};

/// The ways in which two integers may be ordered. Unless they are equal, the signed and unsigned orders are independent.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Orders(u8);

impl Orders {
    /// Nothing is known.
    pub const ANY: Orders = Orders(0b11111);

    /// The orders in which `predicate` holds.
    #[inline]
    pub const fn of(predicate: Predicate) -> Orders {
        const EQUAL: u8 = 1;
        const BELOW: u8 = 0b00110;
        const ABOVE: u8 = 0b11000;
        const LESS: u8 = 0b01010;
        const GREATER: u8 = 0b10100;
        Orders(match predicate {
            Predicate::Eq => EQUAL,
            Predicate::Ne => BELOW | ABOVE,
            Predicate::Ult => BELOW,
            Predicate::Ule => BELOW | EQUAL,
            Predicate::Ugt => ABOVE,
            Predicate::Uge => ABOVE | EQUAL,
            Predicate::Slt => LESS,
            Predicate::Sle => LESS | EQUAL,
            Predicate::Sgt => GREATER,
            Predicate::Sge => GREATER | EQUAL,
        })
    }

    /// Whether `predicate` holds in each of them.
    #[inline]
    pub fn implies(self, predicate: Predicate) -> bool {
        self & Orders::of(predicate) == self
    }

    /// The outcome of `predicate`, if it is the same in each of them.
    #[inline]
    pub fn decide(self, predicate: Predicate) -> Option<bool> {
        [true, false].into_iter().find(|&holds| self.implies(if holds { predicate } else { predicate.negated() }))
    }

    /// The orders of `b` and `a`, if these are those of `a` and `b`.
    #[inline]
    pub fn swapped(self) -> Orders {
        Orders(self.0 & 1 | (self.0 >> 1).reverse_bits() >> 3)
    }

    /// The orders of `a` and `c`, if these are those of `a` and `b`, and `next` those of `b` and `c`.
    pub fn then(self, next: Orders) -> Orders {
        use Predicate::*;
        let mut orders = Orders::ANY;
        for (weak, strict) in [(Ule, Ult), (Uge, Ugt), (Sle, Slt), (Sge, Sgt)] {
            if self.implies(weak) && next.implies(weak) {
                orders = orders & Orders::of(if self.implies(strict) || next.implies(strict) { strict } else { weak });
            }
        }
        orders
    }
}

impl BitAnd for Orders {
    type Output = Orders;

    #[inline]
    fn bitand(self, other: Orders) -> Orders {
        Orders(self.0 & other.0)
    }
}

impl BitOr for Orders {
    type Output = Orders;

    #[inline]
    fn bitor(self, other: Orders) -> Orders {
        Orders(self.0 | other.0)
    }
}

/// The least and the greatest of some numbers.
type Interval = (i128, i128);

/// Bounds on an integer of up to 64 bits, read both as unsigned and as signed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    width: u32,
    unsigned: (u64, u64),
    signed: (i64, i64),
}

fn intersect(a: Interval, b: Interval) -> Interval {
    // Contradictory bounds describe code that never runs, of which anything may be said.
    Some((a.0.max(b.0), a.1.min(b.1))).filter(|(min, max)| min <= max).unwrap_or(a)
}

impl Range {
    /// The widest value that has a range.
    pub const MAX_WIDTH: u32 = 64;

    /// The bounds that `facts` imply.
    #[inline]
    pub fn of(facts: Facts) -> Range {
        let unsigned = (facts.unsigned_min() as u64, facts.unsigned_max() as u64);
        Range { width: facts.width(), unsigned, signed: (facts.signed_min() as i64, facts.signed_max() as i64) }
    }

    /// LLVM's kind of range: from `start` up to but without `end`, wrapping around if need be.
    pub fn wrapping(width: u32, start: u128, end: u128) -> Range {
        let length = (end.wrapping_sub(start + 1) & crate::low_bits(width)) as i128;
        Range::modulo(width, (start as i128, start as i128 + length))
    }

    /// The low `width` bits of the numbers in `exact`.
    fn modulo(width: u32, exact: Interval) -> Range {
        let full = Range::of(Facts::unknown(width));
        let [unsigned, signed] = [false, true].map(|is_signed| {
            let (least, greatest) = full.interval(is_signed);
            let min = (exact.0.wrapping_sub(least) & ((1 << width) - 1)) + least;
            let max = exact.1.checked_sub(exact.0).and_then(|length| length.checked_add(min));
            max.filter(|&max| max <= greatest).map_or((least, greatest), |max| (min, max))
        });
        Range { width, unsigned: (unsigned.0 as u64, unsigned.1 as u64), signed: (signed.0 as i64, signed.1 as i64) }
    }

    /// The least and the greatest value.
    #[inline]
    pub fn interval(self, is_signed: bool) -> (i128, i128) {
        match is_signed {
            true => (self.signed.0.into(), self.signed.1.into()),
            false => (self.unsigned.0.into(), self.unsigned.1.into()),
        }
    }

    /// The value, if there is only one.
    pub fn as_constant(self) -> Option<u128> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0.into())
    }

    /// Whether the sign bit is clear.
    pub fn is_non_negative(self) -> bool {
        self.signed.0 >= 0
    }

    /// What holds of a value that is in both ranges.
    pub fn refine(self, other: Range) -> Range {
        let [unsigned, signed] = [false, true].map(|sign| intersect(self.interval(sign), other.interval(sign)));
        let (unsigned, signed) = ((unsigned.0 as u64, unsigned.1 as u64), (signed.0 as i64, signed.1 as i64));
        Range { width: self.width, unsigned, signed }
    }

    /// What holds of a value that is in either range.
    pub fn meet(self, other: Range) -> Range {
        let unsigned = (self.unsigned.0.min(other.unsigned.0), self.unsigned.1.max(other.unsigned.1));
        let signed = (self.signed.0.min(other.signed.0), self.signed.1.max(other.signed.1));
        Range { width: self.width, unsigned, signed }
    }

    fn within(self, is_signed: bool, bounds: Interval) -> Range {
        let narrower = intersect(self.interval(is_signed), bounds);
        if narrower == self.interval(is_signed) { self } else { self.refine(Range::modulo(self.width, narrower)) }
    }

    /// What more is known of `self` where it stands in one of `orders` to a value in `other`.
    pub fn assuming(mut self, orders: Orders, other: Range) -> Range {
        use Predicate::*;
        let is_strict = i128::from(orders.implies(Ne));
        for (is_signed, at_most, at_least) in [(false, Ule, Uge), (true, Sle, Sge)] {
            let ((min, max), (other_min, other_max)) = (self.interval(is_signed), other.interval(is_signed));
            let is_excluded = |end| is_strict * i128::from((end, end) == (other_min, other_max));
            let min = if orders.implies(at_least) { other_min + is_strict } else { min + is_excluded(min) };
            let max = if orders.implies(at_most) { other_max - is_strict } else { max - is_excluded(max) };
            self = self.within(is_signed, (min, max));
        }
        self
    }

    /// How a value in this range may be ordered against one in `other`.
    pub fn orders(self, other: Range) -> Orders {
        use Predicate::*;
        let mut orders = Orders::ANY;
        for (is_signed, less, greater) in [(false, Ult, Ugt), (true, Slt, Sgt)] {
            let (a, b) = (self.interval(is_signed), other.interval(is_signed));
            for (low, high, strict) in [(a.1, b.0, less), (b.1, a.0, greater)] {
                if low <= high {
                    orders = orders & (Orders::of(strict) | Orders(u8::from(low == high)));
                }
            }
        }
        match self.is_non_negative() && other.is_non_negative() {
            true => orders & (Orders::of(Ule) & Orders::of(Sle) | Orders::of(Ugt) & Orders::of(Sgt)),
            false => orders,
        }
    }

    /// The true results of `op`, with the operands read as signed or as unsigned.
    fn exact(self, op: Op, other: Range, is_signed: bool) -> Option<Interval> {
        let (a, b) = (self.interval(is_signed), other.interval(is_signed));
        Some(match (op, is_signed) {
            (Op::Add, _) => (a.0 + b.0, a.1 + b.1),
            (Op::Sub, _) => (a.0 - b.1, a.1 - b.0),
            (Op::Mul, _) => {
                let [w, x, y, z] = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].map(|(a, b)| a.checked_mul(b));
                (w?.min(x?).min(y?).min(z?), w?.max(x?).max(y?).max(z?))
            }
            (Op::UDiv, false) => (a.0 / b.1.max(1), a.1 / b.0.max(1)),
            (Op::URem, false) => (0, a.1.min((b.1 - 1).max(0))),
            (Op::And, false) => (0, a.1.min(b.1)),
            (Op::LShr, false) => (a.0 >> b.1.min(64), a.1 >> b.0.min(64)),
            (Op::UMin, false) | (Op::SMin, true) => (a.0.min(b.0), a.1.min(b.1)),
            (Op::UMax, false) | (Op::SMax, true) => (a.0.max(b.0), a.1.max(b.1)),
            (Op::ZExt, false) | (Op::SExt, true) | (Op::Trunc, _) => a,
            _ => return None,
        })
    }

    /// Whether the true result of `op` on this range and `other` always fits `width` bits.
    pub fn fits(self, op: Op, width: u32, other: Range, is_signed: bool) -> bool {
        let (least, greatest) = Range::of(Facts::unknown(width)).interval(is_signed);
        self.exact(op, other, is_signed).is_some_and(|(min, max)| least <= min && max <= greatest)
    }

    /// The range of the result of `op`, of `width` bits. `other` is that of the second operand, if there is one.
    /// `no_wrap` says whether the result is promised not to wrap as unsigned, and as signed.
    pub fn forward(self, op: Op, width: u32, other: Range, no_wrap: [bool; 2]) -> Range {
        let mut result = Range::of(Facts::unknown(width));
        for is_signed in [false, true] {
            result = match self.exact(op, other, is_signed) {
                Some(exact) if no_wrap[usize::from(is_signed)] => result.within(is_signed, exact),
                Some(exact) => result.refine(Range::modulo(width, exact)),
                None => result,
            };
        }
        result
    }
}
