//! Deciding a comparison from facts, and learning facts from one that holds.

use crate::{Facts, MAX_WIDTH, low_bits, signed};

/// An integer comparison.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Predicate {
    /// Equal.
    Eq,
    /// Not equal.
    Ne,
    /// Unsigned less.
    Ult,
    /// Unsigned less or equal.
    Ule,
    /// Unsigned greater.
    Ugt,
    /// Unsigned greater or equal.
    Uge,
    /// Signed less.
    Slt,
    /// Signed less or equal.
    Sle,
    /// Signed greater.
    Sgt,
    /// Signed greater or equal.
    Sge,
}

impl Predicate {
    /// The comparison that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
        }
    }

    /// The comparison that gives the same outcome with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Ult => Self::Ugt,
            Self::Ule => Self::Uge,
            Self::Ugt => Self::Ult,
            Self::Uge => Self::Ule,
            Self::Slt => Self::Sgt,
            Self::Sle => Self::Sge,
            Self::Sgt => Self::Slt,
            Self::Sge => Self::Sle,
        }
    }

    /// The same comparison, of unsigned numbers.
    pub fn unsigned(self) -> Self {
        match self {
            Self::Slt => Self::Ult,
            Self::Sle => Self::Ule,
            Self::Sgt => Self::Ugt,
            Self::Sge => Self::Uge,
            _ => self,
        }
    }

    /// Whether it reads its operands as signed.
    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    /// Whether it is `Eq` or `Ne`.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// The outcome of the comparison, if the facts settle it.
    #[inline]
    pub fn decide(self, lhs: Facts, rhs: Facts) -> Option<bool> {
        let has_no_bound = self.is_equality() && (lhs.is_unknown() || rhs.is_unknown());
        if lhs.width() > MAX_WIDTH || has_no_bound {
            None
        } else if self.always_holds(lhs, rhs) {
            Some(true)
        } else {
            self.negated().always_holds(lhs, rhs).then_some(false)
        }
    }

    fn always_holds(self, lhs: Facts, rhs: Facts) -> bool {
        match self {
            Self::Eq => lhs == rhs && lhs.as_constant().is_some(),
            Self::Ne => {
                (lhs.ones() & rhs.zeros()) | (lhs.zeros() & rhs.ones()) != 0
                    || Self::Slt.always_holds(lhs, rhs)
                    || Self::Sgt.always_holds(lhs, rhs)
            }
            Self::Ult => lhs.unsigned_max() < rhs.unsigned_min(),
            Self::Ule => lhs.unsigned_max() <= rhs.unsigned_min(),
            Self::Ugt => lhs.unsigned_min() > rhs.unsigned_max(),
            Self::Uge => lhs.unsigned_min() >= rhs.unsigned_max(),
            Self::Slt => lhs.signed_max() < rhs.signed_min(),
            Self::Sle => lhs.signed_max() <= rhs.signed_min(),
            Self::Sgt => lhs.signed_min() > rhs.signed_max(),
            Self::Sge => lhs.signed_min() >= rhs.signed_max(),
        }
    }
}

impl Facts {
    /// What more is known of `self` where `self <predicate> rhs` holds.
    pub fn assuming(self, predicate: Predicate, rhs: Self) -> Self {
        let width = self.width();
        if width > MAX_WIDTH {
            return self;
        }
        let (umin, umax) = (self.unsigned_min(), self.unsigned_max());
        let (smin, smax) = (self.signed_min(), self.signed_max());
        let unsigned_range = |min: u128, max: u128| Self::unsigned_range(width, min.max(umin), max.min(umax));
        let signed_range = |min: i128, max: i128| Self::signed_range(width, min.max(smin), max.min(smax));
        self.refine(match predicate {
            Predicate::Eq => rhs,
            Predicate::Ne => match rhs.as_constant() {
                Some(value) if value == umin => unsigned_range(umin.saturating_add(1) & low_bits(width), umax),
                Some(value) if signed(width, value) == smin => signed_range(smin.saturating_add(1), smax),
                _ => self,
            },
            Predicate::Ult => unsigned_range(umin, rhs.unsigned_max().saturating_sub(1)),
            Predicate::Ule => unsigned_range(umin, rhs.unsigned_max()),
            Predicate::Ugt => unsigned_range(rhs.unsigned_min().saturating_add(1), umax),
            Predicate::Uge => unsigned_range(rhs.unsigned_min(), umax),
            Predicate::Slt => signed_range(smin, rhs.signed_max().saturating_sub(1)),
            Predicate::Sle => signed_range(smin, rhs.signed_max()),
            Predicate::Sgt => signed_range(rhs.signed_min().saturating_add(1), smax),
            Predicate::Sge => signed_range(rhs.signed_min(), smax),
        })
    }
}
