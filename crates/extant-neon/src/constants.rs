//! The vector constants that fit a modified immediate.

use extant_mir::{Shape, Ty};

use super::Op::{self, *};
use super::arrangement;

/// The lane of `width` that a `ty` with these bits repeats.
pub fn repeated(ty: Ty, bits: u128, width: u32) -> Option<u64> {
    let lane = |at: u32| Ty::int(width).unsigned((bits >> at) as i64);
    (0..ty.total_bits()).step_by(width as usize).all(|at| lane(at) == lane(0)).then(|| lane(0))
}

/// The arrangement, the byte and the shift that spell `bits` in lanes of 16 or 32 bits.
pub fn shifted_byte(ty: Ty, bits: u128) -> Option<(Shape, i64, i64)> {
    [16, 32].into_iter().find_map(|width| {
        let lane = repeated(ty, bits, width)?;
        let shift = (0..width).step_by(8).find(|shift| lane & !(0xff << shift) == 0)?;
        Some((arrangement(ty.total_bits(), width), (lane >> shift) as i64, shift.into()))
    })
}

/// The same, with ones shifted in.
fn filled_byte(ty: Ty, bits: u128) -> Option<(Shape, i64, i64)> {
    let lane = repeated(ty, bits, 32)?;
    let shift = [8, 16].into_iter().find(|&shift| lane.trailing_ones() >= shift && lane >> shift <= 0xff)?;
    Some((arrangement(ty.total_bits(), 32), (lane >> shift) as i64, shift.into()))
}

/// The instruction that makes `bits` from a shifted byte, with its arrangement, the byte and the shift.
pub fn spell(ty: Ty, bits: u128) -> Option<(Op, (Shape, i64, i64))> {
    let bytes = repeated(ty, bits, 8).map(|byte| (arrangement(ty.total_bits(), 8), byte as i64, 0));
    let spellings = [
        (VMOVI, bytes.or(shifted_byte(ty, bits))),
        (VMVNI, shifted_byte(ty, !bits)),
        (VMOVI_FILLED, filled_byte(ty, bits)),
        (VMVNI_FILLED, filled_byte(ty, !bits)),
    ];
    spellings.into_iter().find_map(|(opcode, spelling)| Some((opcode, spelling?)))
}

/// One bit for each byte of the 64 bits that `bits` repeats, if each byte is all zeros or all ones.
pub fn mask_of_bytes(ty: Ty, bits: u128) -> Option<i64> {
    let lane = repeated(ty, bits, 64)?;
    let mask = (0..).zip(lane.to_le_bytes()).map(|(index, byte)| i64::from(byte & 1) << index).sum();
    (bytes_from_mask(mask) == lane).then_some(mask)
}

/// The inverse of [`mask_of_bytes`].
pub fn bytes_from_mask(mask: i64) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|byte| (mask >> byte & 1) as u8 * 0xff))
}
