//! Backward transfer functions: from the demanded bits of a result to those of an operand.
//!
//! The contract: if the operands satisfy their facts, then changing undemanded bits, in all operands at once, leaves
//! the demanded bits of the result as they were. So every known bit that an answer leans on is itself demanded.

use crate::forward::shift_amounts;
use crate::op::funnel_amount;
use crate::{ALL, Facts, MAX_WIDTH, Op, bit_length, high_bits, low_bits, reverse_bits, swap_bytes};

/// The bits of `demanded` and all below them: what an addition or a multiplication reads.
#[inline]
pub fn up_to_highest(demanded: u128) -> u128 {
    low_bits(bit_length(demanded))
}

/// What a sign extension of `from` bits reads.
#[inline]
pub fn demanded_by_sext(from: u32, demanded: u128) -> u128 {
    let sign = if demanded & !low_bits(from) != 0 { high_bits(from, 1) } else { 0 };
    (demanded & low_bits(from)) | sign
}

impl Op {
    /// The bits of operand number `index` that decide the `demanded` bits of a result of `width` bits.
    ///
    /// `operands` gives each operand's width and facts; [`Facts::unknown`] is always right.
    #[inline]
    pub fn demanded(self, width: u32, demanded: u128, index: usize, operands: &[Facts]) -> u128 {
        let operand = operands[index];
        if demanded == 0 {
            return 0;
        }
        if width > MAX_WIDTH || operand.width() > MAX_WIDTH {
            return low_bits(operand.width());
        }
        let demanded = demanded & low_bits(width);
        let read = match self {
            Self::Add => by_addition(demanded, operand, operands[1 - index], false),
            Self::Sub if index == 0 => by_addition(demanded, operand, !operands[1], true),
            Self::Sub => by_addition(demanded, !operand, operands[0], true),
            Self::Mul => up_to_highest(demanded),
            Self::And => demanded & !overridden(index, operands[0].zeros(), operands[1].zeros()),
            Self::Or => demanded & !overridden(index, operands[0].ones(), operands[1].ones()),
            Self::Xor | Self::Trunc | Self::AnyExt | Self::ZExt => demanded,
            Self::Shl | Self::LShr | Self::AShr if index == 0 => self.by_shift(width, demanded, operands[1]),
            Self::FunnelLeft | Self::FunnelRight => self.by_funnel(width, demanded, index, operands[2]),
            Self::SExt => demanded_by_sext(operand.width(), demanded),
            Self::SExtInReg(from) => demanded_by_sext(from, demanded),
            // Where the operands differ only below the demanded bits, either choice will do.
            Self::UMin | Self::UMax | Self::SMin | Self::SMax => !low_bits(demanded.trailing_zeros()),
            Self::Abs => up_to_highest(demanded) | high_bits(width, 1),
            Self::Ctlz => !low_bits(bit_length(operand.ones()).saturating_sub(1)),
            Self::Cttz => low_bits(operand.ones().trailing_zeros() + 1),
            Self::Bswap => swap_bytes(width, demanded),
            Self::BitReverse => reverse_bits(width, demanded),
            Self::Select if index != 0 => demanded,
            _ => ALL,
        };
        read & low_bits(operand.width())
    }

    fn by_shift(self, width: u32, demanded: u128, amount: Facts) -> u128 {
        let mut read = 0;
        for amount in shift_amounts(width, amount) {
            read |= match self {
                Self::Shl => demanded >> amount,
                Self::LShr => demanded << amount,
                _ => demanded_by_sext(width - amount, demanded) << amount,
            };
            if !read & low_bits(width) == 0 {
                break;
            }
        }
        // With no valid amount the result is poison, and nothing is gained by reasoning about it.
        if amount.unsigned_min() >= u128::from(width) { ALL } else { read }
    }

    fn by_funnel(self, width: u32, demanded: u128, index: usize, amount: Facts) -> u128 {
        if index == 2 {
            return if width.is_power_of_two() { u128::from(width - 1) } else { ALL };
        }
        let Some(amount) = funnel_amount(width, amount) else { return ALL };
        let left = if self == Self::FunnelLeft { amount } else { width - amount };
        if index == 0 { demanded.unbounded_shr(left) } else { demanded.unbounded_shl(width - left) }
    }
}

/// The bits of operand `index` of an `and` or an `or` that the other operand decides. Where each would decide, the
/// second does.
fn overridden(index: usize, first_decides: u128, second_decides: u128) -> u128 {
    if index == 0 { second_decides } else { first_decides & !second_decides }
}

/// What `operand + other + carry` reads of `operand`.
fn by_addition(demanded: u128, operand: Facts, other: Facts, carry: bool) -> u128 {
    let below = up_to_highest(demanded);
    if demanded == below || other.known() == 0 {
        return below;
    }
    // Demand for a carry runs down until it meets two equal known bits, whose carry out is fixed.
    let mut passes_carry = !((operand.zeros() & other.zeros()) | (operand.ones() & other.ones()));
    let mut carry_out_read = demanded >> 1;
    for distance in [1, 2, 4, 8, 16, 32, 64] {
        carry_out_read |= (carry_out_read >> distance) & (passes_carry >> 1);
        passes_carry &= passes_carry >> distance;
    }
    // A carry out is also fixed where the carry in and the other operand's bit are known and equal.
    let (clear, set) = operand.carries(other, carry);
    let outvoted = (clear & other.zeros() & !operand.zeros()) | (set & other.ones() & !operand.ones());
    demanded | (carry_out_read & !outvoted)
}
