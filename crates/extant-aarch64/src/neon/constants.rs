//! Vector constants: one instruction of the `movi` family, or a load from the pool.

use extant_codegen::select::pack;
use extant_mir::{Builder, Opcode, Operand, Reg, Shape, Ty};

use super::arrangement;
use super::table::*;
use crate::immediates;
use crate::table::{FZERO, POOL_CONSTANT};

/// Puts `value` in every lane of `result`.
pub fn materialize(builder: &mut Builder, result: Reg, value: i64) {
    define(builder, result, pack(builder.ty(result), std::iter::repeat(value)));
}

/// A new register with these bits.
pub fn vector(builder: &mut Builder, ty: Ty, bits: u128) -> Reg {
    let result = builder.add_reg(ty);
    define(builder, result, bits);
    result
}

/// The lane of `width` that a `ty` with these bits repeats.
fn repeated(ty: Ty, bits: u128, width: u32) -> Option<u64> {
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

fn with_shift(ty: Ty, bits: u128) -> Option<(Opcode, (Shape, i64, i64))> {
    let bytes = repeated(ty, bits, 8).map(|byte| (arrangement(ty.total_bits(), 8), byte as i64, 0));
    let spellings = [
        (VMOVI, bytes.or(shifted_byte(ty, bits))),
        (VMVNI, shifted_byte(ty, !bits)),
        (VMOVI_FILLED, filled_byte(ty, bits)),
        (VMVNI_FILLED, filled_byte(ty, !bits)),
    ];
    spellings.into_iter().find_map(|(opcode, spelling)| Some((opcode, spelling?)))
}

/// These write the whole register, which does a half vector no harm.
fn without_shift(ty: Ty, bits: u128) -> Option<(Opcode, Shape, i64)> {
    let bytes = repeated(ty, bits, 64)?.to_le_bytes();
    if bytes.iter().all(|byte| matches!(byte, 0 | 0xff)) {
        let mask = (0..).zip(bytes).map(|(index, byte)| i64::from(byte & 1) << index).sum();
        return Some((VMOVI_MASK, Shape::new(2, 64), mask));
    }
    [32, 64].into_iter().find_map(|width| {
        let code = immediates::float(repeated(ty, bits, width)? as i64, width)?;
        Some((VFMOV_IMM, arrangement(128, width), code.into()))
    })
}

/// Gives `result` these bits.
pub fn define(builder: &mut Builder, result: Reg, bits: u128) {
    let ty = builder.ty(result);
    if bits == 0 {
        builder.emit(FZERO, result, ());
    } else if let Some((opcode, (shape, byte, shift))) = with_shift(ty, bits) {
        builder.emit_shaped(opcode, shape, result, (byte, shift));
    } else if let Some((opcode, shape, immediate)) = without_shift(ty, bits) {
        builder.emit_shaped(opcode, shape, result, immediate);
    } else {
        let constant = builder.pool_constant(&bits.to_le_bytes()[..ty.bytes() as usize]);
        builder.emit_shaped(POOL_CONSTANT, Shape::new(1, ty.total_bits()), result, Operand::Symbol(constant, 0));
    }
}
