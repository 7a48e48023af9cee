//! Which constants fit into instructions, and how the others are built.

use smallvec::SmallVec;

/// Whether `add` and `cmp` take `value`: 12 bits, perhaps shifted left by 12.
pub fn is_arithmetic(value: i64) -> bool {
    value & !0xfff == 0 || value & !0xff_f000 == 0
}

/// The 13 bits (`N:immr:imms`) with which a logical instruction of width `bits` spells `value`: a rotated run of
/// ones, repeated.
pub fn logical(value: i64, bits: u32) -> Option<u32> {
    let value = if bits == 32 { u64::from(value as u32) * 0x1_0000_0001 } else { value as u64 };
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Rotate the start of a run to bit 0; the top bit is then clear.
    let rotation = (value & !value.rotate_left(1)).trailing_zeros();
    let normal = value.rotate_right(rotation);
    let ones = normal.trailing_ones();
    let period = ones + normal.leading_zeros();
    let repeats = period.is_power_of_two() && value.rotate_right(period % 64) == value;
    let size_and_ones = (period.wrapping_neg() << 1 | (ones - 1)) & 0x3f;
    repeats.then(|| (period >> 6) << 12 | (rotation.wrapping_neg() & (period - 1)) << 6 | size_and_ones)
}

/// One instruction of those that build a constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Step {
    /// `movz`: 16 bits and their position, among zeros.
    Zeros(i64, i64),
    /// `movn`: the complement of that.
    Ones(i64, i64),
    /// `orr` from the zero register.
    Pattern(i64),
    /// `movk`: replaces 16 bits.
    Keep(i64, i64),
}

/// The width to work at, and the instructions that leave exactly `value` in a 64-bit register.
pub fn steps(value: i64) -> (u32, SmallVec<[Step; 4]>) {
    let bits = if value >> 32 == 0 { 32 } else { 64 };
    let chunk = |of: i64, shift: i64| of >> shift & 0xffff;
    let shifts = || (0..i64::from(bits)).step_by(16);
    let differing = |from: i64| shifts().filter(move |&shift| chunk(value, shift) != chunk(from, shift));
    let finish = |first: Step, start: i64| {
        [first].into_iter().chain(differing(start).map(|shift| Step::Keep(chunk(value, shift), shift))).collect()
    };
    let replace = |of: i64, shift: i64, new: i64| of & !(0xffff << shift) | new << shift;

    let background = if differing(-1).count() < differing(0).count() { -1 } else { 0 };
    let shift = differing(background).next().unwrap_or(0);
    let first = match background {
        0 => Step::Zeros(chunk(value, shift), shift),
        _ => Step::Ones(chunk(!value, shift), shift),
    };
    let plain: SmallVec<[Step; 4]> = finish(first, replace(background, shift, chunk(value, shift)));
    if plain.len() == 1 {
        return (bits, plain);
    }
    let near = shifts().flat_map(|shift| [0, 0xffff, chunk(value, shift ^ 32)].map(|new| replace(value, shift, new)));
    let pattern = [value].into_iter().chain(near).find(|&pattern| logical(pattern, bits).is_some());
    let patterned = pattern.map(|pattern| finish(Step::Pattern(pattern), pattern));
    (bits, patterned.filter(|steps: &SmallVec<_>| steps.len() < plain.len()).unwrap_or(plain))
}

#[cfg(test)]
mod tests {
    use extant_asm::forms::Dice;

    use super::*;

    #[test]
    fn steps_build_their_constant() {
        let mut dice = Dice(1);
        for _ in 0..20_000 {
            let random = dice.bits() as i64;
            let value =
                (0..4).fold(0, |value, _| value << 16 | dice.pick(&[0, 0xffff, 0xff00, 0x5555, random & 0xffff]));
            let (bits, steps) = steps(value);
            let built = steps.iter().fold(0, |old, &step| match step {
                Step::Zeros(chunk, shift) => chunk << shift,
                Step::Ones(chunk, shift) => !(chunk << shift),
                Step::Pattern(pattern) => pattern,
                Step::Keep(chunk, shift) => old & !(0xffff << shift) | chunk << shift,
            });
            assert_eq!(if bits == 32 { built & 0xffff_ffff } else { built }, value, "{steps:?}");
        }
    }
}
