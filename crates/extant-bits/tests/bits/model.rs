//! What each operation computes on concrete values.

use extant_bits::{Op, Predicate, low_bits, signed};

pub const PREDICATES: [Predicate; 10] = {
    use Predicate::*;
    [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
};

pub fn holds(predicate: Predicate, width: u32, a: u128, b: u128) -> bool {
    let (sa, sb) = (signed(width, a), signed(width, b));
    match predicate {
        Predicate::Eq => a == b,
        Predicate::Ne => a != b,
        Predicate::Ult => a < b,
        Predicate::Ule => a <= b,
        Predicate::Ugt => a > b,
        Predicate::Uge => a >= b,
        Predicate::Slt => sa < sb,
        Predicate::Sle => sa <= sb,
        Predicate::Sgt => sa > sb,
        Predicate::Sge => sa >= sb,
    }
}

/// The result at `width` bits of operands of `from` bits, or `None` where the model gives none.
pub fn evaluate(op: Op, width: u32, from: u32, values: &[u128]) -> Option<u128> {
    let value = |index: usize| values.get(index).copied().unwrap_or(0);
    let (a, b, c) = (value(0), value(1), value(2));
    let (sa, sb) = (signed(from, a), signed(from, b));
    let amount = || (b < u128::from(width)).then_some(b as u32);
    let divisible = || (sb != 0 && (sb != -1 || a != 1 << (from - 1))).then_some(());
    let funnel = |left: u32| a.unbounded_shl(left) | b.unbounded_shr(width - left);
    let result = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UMulHigh => a.checked_mul(b)?.unbounded_shr(width),
        Op::SMulHigh => sa.checked_mul(sb)?.unbounded_shr(width) as u128,
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv => divisible().map(|()| (sa / sb) as u128)?,
        Op::SRem => divisible().map(|()| (sa % sb) as u128)?,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << amount()?,
        Op::LShr => a >> amount()?,
        Op::AShr => (sa >> amount()?) as u128,
        Op::FunnelLeft => funnel((c % u128::from(width)) as u32),
        Op::FunnelRight => funnel(width - (c % u128::from(width)) as u32),
        Op::Trunc | Op::ZExt => a,
        Op::AnyExt => a | 0x5555_u128.unbounded_shl(from),
        Op::SExt => sa as u128,
        Op::SExtInReg(bits) => signed(bits, a) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => sa.min(sb) as u128,
        Op::SMax => sa.max(sb) as u128,
        Op::Abs => sa.unsigned_abs(),
        Op::Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Op::Cttz => a.trailing_zeros().min(width).into(),
        Op::Ctpop => a.count_ones().into(),
        Op::Bswap => (0..width / 8).fold(0, |swapped, byte| swapped << 8 | (a >> (8 * byte)) & 0xff),
        Op::BitReverse => (0..width).fold(0, |reversed, bit| reversed << 1 | (a >> bit) & 1),
        Op::Select => [c, b][(a & 1) as usize],
        Op::Compare(predicate) => holds(predicate, from, a, b).into(),
    };
    Some(result & low_bits(width))
}
