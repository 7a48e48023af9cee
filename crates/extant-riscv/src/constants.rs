//! The immediates that instructions take, and the sequences that make any other number.

use extant_asm::forms::fits_signed;
use extant_mir::{Opcode, Shape};
use smallvec::{SmallVec, smallvec};

use crate::relocations::split;
use crate::table::{ADDI, LI, LUI, SLLI, SRLI};

/// Whether `value` is the immediate of an addition, a logical instruction, a load or a store.
pub fn is_immediate(value: i64) -> bool {
    fits_signed(value, 12)
}

/// `value` as the sum of two immediates, if it is one. The first keeps a stack pointer aligned.
pub fn two_immediates(value: i64) -> Option<(i64, i64)> {
    let first = if value < 0 { -2048 } else { 2032 };
    is_immediate(value - first).then_some((first, value - first))
}

/// If `value` is a mask of low bits that is no immediate: how far to shift left and back instead.
pub fn shift_for_mask(value: i64) -> Option<i64> {
    (!is_immediate(value) && value.leading_zeros() == value.count_zeros()).then(|| value.leading_zeros().into())
}

/// One instruction and its immediate. All but the first of a sequence also read the result so far.
pub type Step = (Opcode, Shape, i64);

/// A short sequence that makes `value`.
pub fn steps(value: i64) -> SmallVec<[Step; 8]> {
    let mut best = from_the_top(value);
    let zeros = value.leading_zeros();
    if best.len() > 2 && zeros > 0 {
        for filler in [(1u64 << zeros) - 1, 0] {
            let mut shifted = from_the_top(value << zeros | filler as i64);
            shifted.push((SRLI, Shape::S64, zeros.into()));
            if shifted.len() < best.len() {
                best = shifted;
            }
        }
    }
    best
}

fn from_the_top(value: i64) -> SmallVec<[Step; 8]> {
    if is_immediate(value) {
        return smallvec![(LI, Shape::NONE, value)];
    }
    let (high, low) = split(value);
    let (mut steps, shape): (SmallVec<_>, _) = if fits_signed(value, 32) {
        (smallvec![(LUI, Shape::NONE, high >> 12 & 0xf_ffff)], Shape::S32)
    } else {
        // `lui` makes twelve of the zeros by itself.
        let zeros = high.trailing_zeros();
        let amount = if !is_immediate(high >> zeros) && fits_signed(high >> zeros, 20) { zeros - 12 } else { zeros };
        let amount = if amount == 0 { zeros } else { amount };
        let mut steps = from_the_top(high >> amount);
        steps.push((SLLI, Shape::S64, amount.into()));
        (steps, Shape::S64)
    };
    steps.extend((low != 0).then_some((ADDI, shape, low)));
    steps
}

#[cfg(test)]
mod tests {
    use extant_asm::forms::Dice;

    use super::*;

    fn run(steps: &[Step]) -> i64 {
        steps.iter().fold(0, |so_far: i64, &(opcode, shape, immediate)| match opcode {
            LI => immediate,
            LUI => i64::from((immediate << 12) as i32),
            SLLI => so_far << immediate,
            SRLI => (so_far as u64 >> immediate) as i64,
            _ if shape == Shape::S32 => i64::from(so_far.wrapping_add(immediate) as i32),
            _ => so_far.wrapping_add(immediate),
        })
    }

    #[test]
    fn steps_make_their_value() {
        let mut dice = Dice(1);
        for _ in 0..50_000 {
            let pattern = dice.bits();
            let run_of_bits = (dice.pick(&[pattern, u64::MAX]) >> dice.between(0, 63) << dice.between(0, 63)) as i64;
            for value in [run_of_bits, !run_of_bits, run_of_bits.wrapping_add(dice.between(-2049, 2048))] {
                assert_eq!(run(&steps(value)), value);
            }
        }
        assert_eq!([2047, 0x7fff_ffff, 0xffff_ffff, i64::MIN].map(|value| steps(value).len()), [1, 2, 2, 2]);
    }
}
