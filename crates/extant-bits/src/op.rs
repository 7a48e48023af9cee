//! The operations that every level of the compiler maps its opcodes to.

use crate::{Facts, MAX_WIDTH, Predicate};

/// An operation on integers, applied to each lane of a vector. Each means what LLVM IR's does, without poison flags.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    /// Addition.
    Add,
    /// Subtraction.
    Sub,
    /// Multiplication.
    Mul,
    /// The high half of an unsigned product.
    UMulHigh,
    /// The high half of a signed product.
    SMulHigh,
    /// Unsigned division.
    UDiv,
    /// Signed division.
    SDiv,
    /// Unsigned remainder.
    URem,
    /// Signed remainder.
    SRem,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// Left shift. The amount may have any width, and is assumed to be under the value's.
    Shl,
    /// Logical right shift, with an amount as for `Shl`.
    LShr,
    /// Arithmetic right shift, with an amount as for `Shl`.
    AShr,
    /// `fshl` of high half, low half and amount. A left rotation has the same value in both halves.
    FunnelLeft,
    /// `fshr` of high half, low half and amount.
    FunnelRight,
    /// Truncation.
    Trunc,
    /// Extension with undefined high bits.
    AnyExt,
    /// Zero extension.
    ZExt,
    /// Sign extension.
    SExt,
    /// Sign extension in place of this many low bits.
    SExtInReg(u32),
    /// Unsigned minimum.
    UMin,
    /// Unsigned maximum.
    UMax,
    /// Signed minimum.
    SMin,
    /// Signed maximum.
    SMax,
    /// Absolute value.
    Abs,
    /// The number of leading zeros.
    Ctlz,
    /// The number of trailing zeros.
    Cttz,
    /// The number of set bits.
    Ctpop,
    /// Reversal of bytes.
    Bswap,
    /// Reversal of bits.
    BitReverse,
    /// A choice by condition, value if true, and value if false.
    Select,
    /// A comparison that gives 0 or 1.
    Compare(Predicate),
}

impl Op {
    /// The facts of a result of `width` bits, given those of every operand.
    #[inline]
    pub fn forward(self, width: u32, operands: &[Facts]) -> Facts {
        let a = operands[0];
        if width > MAX_WIDTH || a.width() > MAX_WIDTH {
            return Facts::unknown(width);
        }
        let b = || operands[1];
        match self {
            Self::Add => a + b(),
            Self::Sub => a - b(),
            Self::Mul => a * b(),
            Self::UMulHigh => a.mul_high_unsigned(b()),
            Self::SMulHigh => a.mul_high_signed(b()),
            Self::UDiv => a.udiv(b()),
            Self::SDiv => a.sdiv(b()),
            Self::URem => a.urem(b()),
            Self::SRem => a.srem(b()),
            Self::And => a & b(),
            Self::Or => a | b(),
            Self::Xor => a ^ b(),
            Self::Shl => a << b(),
            Self::LShr => a.lshr(b()),
            Self::AShr => a.ashr(b()),
            Self::FunnelLeft | Self::FunnelRight => match funnel_amount(width, operands[2]) {
                Some(amount) if self == Self::FunnelLeft => a.funnel_left_by(b(), amount),
                Some(amount) => a.funnel_right_by(b(), amount),
                None => Facts::unknown(width),
            },
            Self::Trunc => a.trunc(width),
            Self::AnyExt => a.anyext(width),
            Self::ZExt => a.zext(width),
            Self::SExt => a.sext(width),
            Self::SExtInReg(from) => a.sext_inreg(from),
            Self::UMin => a.umin(b()),
            Self::UMax => a.umax(b()),
            Self::SMin => a.smin(b()),
            Self::SMax => a.smax(b()),
            Self::Abs => a.abs(),
            Self::Ctlz => a.ctlz(),
            Self::Cttz => a.cttz(),
            Self::Ctpop => a.ctpop(),
            Self::Bswap => a.bswap(),
            Self::BitReverse => a.bitreverse(),
            Self::Select => a.select(b(), operands[2]),
            Self::Compare(predicate) => match predicate.decide(a, b()) {
                Some(outcome) => Facts::constant(width, outcome.into()),
                None => Facts::zero_extended(width, 1),
            },
        }
    }
}

/// The amount of a funnel shift modulo `width`, if it is a constant.
pub(crate) fn funnel_amount(width: u32, amount: Facts) -> Option<u32> {
    amount.as_constant().map(|amount| (amount % u128::from(width)) as u32)
}
