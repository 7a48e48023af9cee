//! Which constants fit into instructions.

/// The 12 bits that spell `value` as a byte rotated right by an even amount, with the least rotation.
pub fn rotated(value: i64) -> Option<u32> {
    (0..16)
        .map(|half| (half, (value as u32).rotate_left(2 * half)))
        .find(|&(_, byte)| byte < 256)
        .map(|(half, byte)| half << 8 | byte)
}

/// Whether a data-processing instruction takes `value`.
pub fn fits(value: i64) -> bool {
    rotated(value).is_some()
}

/// Values that fit, have no bit in common, and add up to the 32 bits of `value`; at most four.
pub fn chunks(value: i64) -> impl Iterator<Item = i64> {
    let mut rest = value as u32;
    std::iter::from_fn(move || {
        let chunk = if fits(rest.into()) { rest } else { rest & 0xff << (rest.trailing_zeros() & !1) };
        rest -= chunk;
        (chunk != 0).then_some(chunk.into())
    })
}

/// `value` as two immediates, if it takes exactly that many.
pub fn two_chunks(value: i64) -> Option<[i64; 2]> {
    let mut chunks = chunks(value);
    Some([chunks.next()?, chunks.next()?]).filter(|_| chunks.next().is_none())
}

#[cfg(test)]
mod tests {
    use extant_asm::forms::Dice;

    use super::*;

    #[test]
    fn chunks_fit_and_add_up() {
        let mut dice = Dice(1);
        for _ in 0..10_000 {
            let value = i64::from((dice.bits() & dice.bits()) as u32);
            assert!(chunks(value).all(fits) && chunks(value).count() <= 4);
            assert_eq!(chunks(value).sum::<i64>(), value);
        }
    }
}
