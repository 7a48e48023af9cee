//! Constant folding.

use crate::{MAX_WIDTH, Op, Predicate, low_bits, reverse_bits, signed, swap_bytes};

impl Predicate {
    /// Whether it holds of two constants of `width` bits.
    pub fn holds(self, width: u32, a: u128, b: u128) -> bool {
        let order = if self.is_signed() { signed(width, a).cmp(&signed(width, b)) } else { a.cmp(&b) };
        match self.unsigned() {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ult => order.is_lt(),
            Self::Ule => order.is_le(),
            Self::Ugt => order.is_gt(),
            _ => order.is_ge(),
        }
    }
}

impl Op {
    /// The result, of `width` bits, for constant operands of `from` bits. None if it is poison or undefined, or is not
    /// one of the IR's operations.
    pub fn evaluate(self, width: u32, from: u32, [a, b, c]: [u128; 3]) -> Option<u128> {
        if width.max(from) > MAX_WIDTH {
            return None;
        }
        let (signed_a, signed_b) = (signed(from, a), signed(from, b));
        let amount = (b < width.into()).then_some(b as u32);
        let overflows = signed_b == -1 && a == 1 << (from - 1);
        let funnel = |left: u32| a.unbounded_shl(left) | b.unbounded_shr(width - left);
        let bits = match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::UDiv => a.checked_div(b)?,
            Self::URem => a.checked_rem(b)?,
            Self::SDiv | Self::SRem if overflows => return None,
            Self::SDiv => signed_a.checked_div(signed_b)? as u128,
            Self::SRem => signed_a.checked_rem(signed_b)? as u128,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a << amount?,
            Self::LShr => a >> amount?,
            Self::AShr => (signed_a >> amount?) as u128,
            Self::FunnelLeft => funnel((c % u128::from(width)) as u32),
            Self::FunnelRight => funnel(width - (c % u128::from(width)) as u32),
            Self::Trunc | Self::ZExt => a,
            Self::SExt => signed_a as u128,
            Self::UMin => a.min(b),
            Self::UMax => a.max(b),
            Self::SMin => signed_a.min(signed_b) as u128,
            Self::SMax => signed_a.max(signed_b) as u128,
            Self::Abs => signed_a.unsigned_abs(),
            Self::Ctlz => (a.leading_zeros() + width - MAX_WIDTH).into(),
            Self::Cttz => a.trailing_zeros().min(width).into(),
            Self::Ctpop => a.count_ones().into(),
            Self::Bswap => swap_bytes(width, a),
            Self::BitReverse => reverse_bits(width, a),
            Self::Select => [c, b][(a & 1) as usize],
            Self::Compare(predicate) => predicate.holds(from, a, b).into(),
            Self::UMulHigh | Self::SMulHigh | Self::AnyExt | Self::SExtInReg(_) => return None,
        };
        Some(bits & low_bits(width))
    }
}
