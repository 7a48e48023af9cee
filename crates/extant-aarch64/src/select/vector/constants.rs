//! Vector constants: one instruction of the `movi` family, or a load from the pool.

use extant_asm::forms::float_to_byte;
use extant_mir::{Builder, Opcode, Operand, Reg, Shape, Ty, pack};
use extant_neon::{arrangement, mask_of_bytes, repeated, spell};

use super::opcode_of;
use crate::neon::table::*;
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

/// These write the whole register, which does a half vector no harm.
fn without_shift(ty: Ty, bits: u128) -> Option<(Opcode, Shape, i64)> {
    if let Some(mask) = mask_of_bytes(ty, bits) {
        return Some((VMOVI_MASK, Shape::new(2, 64), mask));
    }
    [32, 64].into_iter().find_map(|width| {
        let code = float_to_byte(repeated(ty, bits, width)? as i64, width)?;
        Some((VFMOV_IMM, arrangement(128, width), code.into()))
    })
}

/// Gives `result` these bits.
pub fn define(builder: &mut Builder, result: Reg, bits: u128) {
    let ty = builder.ty(result);
    if bits == 0 {
        builder.emit(FZERO, result, ());
    } else if let Some((op, (shape, byte, shift))) = spell(ty, bits) {
        builder.emit_shaped(opcode_of(op), shape, result, (byte, shift));
    } else if let Some((opcode, shape, immediate)) = without_shift(ty, bits) {
        builder.emit_shaped(opcode, shape, result, immediate);
    } else {
        let constant = builder.pool_constant(&bits.to_le_bytes()[..ty.bytes() as usize]);
        builder.emit_shaped(POOL_CONSTANT, Shape::new(1, ty.total_bits()), result, Operand::Symbol(constant, 0));
    }
}
