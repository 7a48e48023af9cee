//! Vector constants: an immediate, a splat of a general register, or literals.

use extant_asm::forms::float_to_byte;
use extant_codegen::select::Selection;
use extant_mir::{Builder, Leaf, Reg, Settings, Shape, Ty};
use extant_neon::{arrangement, mask_of_bytes, repeated, spell};

use super::dialect::opcode_of;
use crate::Arm;
use crate::neon::table::*;
use crate::table::{FLOAT_LITERAL, QUAD_LITERAL};

impl Arm {
    /// Gives the D or Q register `result` these bits, if one instruction does.
    pub(crate) fn vector_immediate(&self, builder: &mut Builder, result: Reg, bits: u128) -> Option<()> {
        let ty = builder.ty(result);
        if let Some((op, (shape, byte, shift))) = spell(ty, bits) {
            builder.emit_shaped(opcode_of(op), shape, result, (byte, shift));
        } else if let Some(mask) = mask_of_bytes(ty, bits) {
            builder.emit_shaped(VMOVI_MASK, arrangement(ty.total_bits(), 64), result, mask);
        } else {
            let byte = float_to_byte(repeated(ty, bits, 32)? as i64, 32)?;
            builder.emit_shaped(VFMOV_IMM, arrangement(ty.total_bits(), 32), result, i64::from(byte));
        }
        Some(())
    }

    /// Gives `result` these bits.
    pub(crate) fn vector_constant(&self, builder: &mut Builder, result: Reg, bits: u128, settings: &Settings) {
        if self.vector_immediate(builder, result, bits).is_some() {
            return;
        }
        let (ty, general) = (builder.ty(result), builder.add_reg(Ty::I32));
        if ty.total_bits() == 64 {
            builder.emit_shaped(FLOAT_LITERAL, Shape::S64, result, bits as i64);
        } else if let Some((width, lane)) =
            [16, 32].into_iter().find_map(|width| Some((width, repeated(ty, bits, width)?)))
        {
            self.materialize(builder, general, Leaf::Constant(Ty::I32.signed(lane as i64)), settings);
            builder.emit_shaped(VDUP, arrangement(ty.total_bits(), width), result, general);
        } else {
            builder.emit(QUAD_LITERAL, result, (bits as i64, (bits >> 64) as i64));
        }
    }
}
