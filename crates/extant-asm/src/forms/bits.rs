//! Numbers as the fields of instructions hold them.

/// Whether `value` fits a signed field of `bits`.
pub const fn fits_signed(value: i64, bits: u32) -> bool {
    value >> (bits - 1) == value >> 63
}

/// The low `bits` of `value`, at `position`.
pub const fn place(value: i64, position: u32, bits: u32) -> u32 {
    (value as u32 & u32::MAX >> (32 - bits)) << position
}

/// Replaces the bits under `mask` in the word that `bytes` starts with.
pub fn patch_word(bytes: &mut [u8], mask: u32, bits: u32) {
    let word = bytes.first_chunk_mut::<4>().expect("a fixup lies within its instruction");
    *word = (u32::from_le_bytes(*word) & !mask | bits).to_le_bytes();
}

/// The 8 bits (a sign, three of exponent, four of fraction) that spell the float of width `bits` that has the bits `value`.
pub fn float_to_byte(value: i64, bits: u32) -> Option<u32> {
    let (exponent_bits, fraction_bits) = if bits == 32 { (8, 23) } else { (11, 52) };
    let top = (value >> (fraction_bits + 2)) & ((1 << (exponent_bits - 2)) - 1);
    let half = 1 << (exponent_bits - 3);
    let fits = value & ((1 << (fraction_bits - 4)) - 1) == 0 && (top == half || top == half - 1);
    fits.then(|| (value >> (bits - 1) & 1) as u32 * 0x80 + (value >> (fraction_bits - 4) & 0x7f) as u32)
}

/// The float that [`float_to_byte`] spells as `code`.
pub fn float_from_byte(code: u32) -> f64 {
    let exponent = ((code >> 4 & 7) ^ 4) as i32 - 3;
    let magnitude = f64::from(16 + (code & 15)) / 16.0 * 2f64.powi(exponent);
    if code & 0x80 == 0 { magnitude } else { -magnitude }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn float_codes_round_trip() {
        for code in 0..256 {
            let value = float_from_byte(code);
            assert_eq!(float_to_byte(value.to_bits() as i64, 64), Some(code));
            assert_eq!(float_to_byte(i64::from((value as f32).to_bits() as i32), 32), Some(code));
        }
        assert_eq!(float_to_byte(0, 64), None);
        assert_eq!(float_to_byte(0.1f64.to_bits() as i64, 64), None);
    }
}
