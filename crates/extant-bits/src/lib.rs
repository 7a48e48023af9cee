//! Bit-level analysis of integers, for any representation of a program.
//!
//! - [`Facts`] say what is known of one scalar, or of every lane of a vector.
//! - [`Op`] names an operation. [`Op::forward`] gives the facts of its result, and [`Op::demanded`] the bits of an
//!   operand that it reads. A client maps its own opcodes to these, or composes the methods of [`Facts`].
//! - [`FactSolver`] and [`DemandSolver`] carry both through phis and loops.
//! - A [`Range`] bounds a value, and [`Orders`] say how two values compare.
//!
//! A set of bits is a `u128`. Values wider than [`MAX_WIDTH`] have no facts and are demanded in full.

mod backward;
mod compare;
mod evaluate;
mod facts;
mod forward;
mod op;
mod range;
mod solve;

pub use backward::{demanded_by_sext, up_to_highest};
pub use compare::Predicate;
pub use facts::Facts;
pub use op::Op;
pub use range::{Orders, Range};
pub use solve::{DemandSolver, FactSolver, Inputs};

/// The widest value that has facts.
pub const MAX_WIDTH: u32 = 128;

/// Every bit of a value of any width.
pub const ALL: u128 = u128::MAX;

/// The lowest `count` bits; all of them from 128 up.
#[inline]
pub const fn low_bits(count: u32) -> u128 {
    /// A shift of two words by a variable amount takes longer than a load.
    const MASKS: &[u128; MAX_WIDTH as usize + 1] = &{
        let (mut masks, mut count) = ([ALL; _], 0);
        while count < MAX_WIDTH as usize {
            masks[count] = (1 << count) - 1;
            count += 1;
        }
        masks
    };
    MASKS[if count < MAX_WIDTH { count } else { MAX_WIDTH } as usize]
}

/// The highest `count` bits of a value of `width` bits.
#[inline]
pub const fn high_bits(width: u32, count: u32) -> u128 {
    low_bits(width) & !low_bits(width.saturating_sub(count))
}

/// Reads the low `width` bits of `bits` as a signed number. `width` is from 1 to 128.
#[inline]
pub const fn signed(width: u32, bits: u128) -> i128 {
    ((bits << (MAX_WIDTH - width)) as i128) >> (MAX_WIDTH - width)
}

/// How many bits it takes to write `bits` without leading zeros.
#[inline]
pub const fn bit_length(bits: u128) -> u32 {
    MAX_WIDTH - bits.leading_zeros()
}

/// Reverses the order of the bytes of a value of `width` bits.
fn swap_bytes(width: u32, bits: u128) -> u128 {
    bits.swap_bytes() >> (MAX_WIDTH - width)
}

/// Reverses the order of the bits of a value of `width` bits.
fn reverse_bits(width: u32, bits: u128) -> u128 {
    bits.reverse_bits() >> (MAX_WIDTH - width)
}

/// The lowest bit and the width of `mask`, if its ones are one run.
pub fn run_of_ones(mask: u64) -> Option<(u32, u32)> {
    let lowest = mask.trailing_zeros();
    (mask != 0 && (mask >> lowest).trailing_ones() == mask.count_ones()).then(|| (lowest, mask.count_ones()))
}

/// The number whose product with `odd` is 1, modulo `2^64`. Each step of Newton's doubles the right bits.
pub fn inverse(odd: i64) -> i64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// A kind of integer extension.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Extension {
    /// `zext`.
    Zero,
    /// `sext`.
    Sign,
}
