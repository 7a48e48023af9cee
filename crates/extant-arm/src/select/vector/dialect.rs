//! Where the 32-bit instruction set differs from what the shared selection asks for.

use extant_codegen::select::Selector;
use extant_mir::{Opcode, Operand, Reg, Shape, Ty};
use extant_neon::{Dialect, Op};

use super::lanes::{confined, lane_of};
use super::{compute, filling};
use crate::Arm;
use crate::neon::table::*;
use crate::registers::{DPR_LOW, DPR_SINGLES, QPR_LOW, QPR_SINGLES};

extant_neon::neon_opcodes!(opcode_of);

impl Dialect for Arm {
    fn emit(&self, s: &mut Selector, result: Reg, op: Op, shape: Shape, inputs: &[Operand]) {
        match (op, inputs) {
            (Op::VSSHLL, &[narrow, Operand::Imm(0)]) => _ = s.emit_shaped(VSXTL, shape, result, narrow),
            (Op::VUSHLL, &[narrow, Operand::Imm(0)]) => _ = s.emit_shaped(VUXTL, shape, result, narrow),
            _ if shape.bits() == 64 && is_missing(opcode_of(op), shape) => {
                on_doublewords(s, result, opcode_of(op), inputs)
            }
            _ => _ = s.emit_shaped(opcode_of(op), shape, result, inputs),
        }
    }

    fn factor(&self, s: &mut Selector, vector: Reg, lane: i64, bits: u32) -> (Reg, i64) {
        let (vector, lane) = lane_of(s, vector, lane, bits);
        let classes = if bits == 16 { [DPR_LOW, QPR_LOW] } else { [DPR_SINGLES, QPR_SINGLES] };
        (confined(s, vector, classes), lane)
    }

    fn constant(&self, s: &mut Selector, result: Reg, bits: u128) {
        let settings = s.settings;
        self.vector_constant(s, result, bits, settings);
    }

    fn reads_high_halves(&self) -> bool {
        false
    }

    fn fuses_products(&self) -> bool {
        false
    }
}

/// Whether `opcode` does not come in `shape`.
pub fn is_missing(opcode: Opcode, shape: Shape) -> bool {
    ROWS[opcode.row()].variants.iter().all(|variant| variant.shape != shape)
}

/// Negates or compares lanes of 64 bits, by instructions on words or by saturating differences.
fn on_doublewords(s: &mut Selector, result: Reg, opcode: Opcode, inputs: &[Operand]) {
    let ty = s.ty(result);
    let (words, zero) = (filling(ty, Ty::I32), s.add_constant(ty, 0));
    let (a, b) = (inputs[0].reg(), inputs.get(1).map_or(zero, |b| b.reg()));
    let sign_of_difference = |s: &mut Selector, a: Reg, b: Reg| {
        let difference = if b == zero { a } else { compute(s, ty, VSQSUB, (a, b)) };
        (VSSHR, [difference.into(), 63.into()])
    };
    let by_words = |s: &mut Selector, test: Opcode, inputs: &[Reg], join: Opcode| {
        let tested = compute(s, words, test, inputs);
        (join, [tested, compute(s, words, VREV64, tested)].map(Operand::from))
    };
    let (last, inputs) = match opcode {
        VNEG => (VSUB, [zero.into(), a.into()]),
        VCMEQ => by_words(s, VCMEQ, &[a, b], VAND),
        VCMEQ_ZERO => by_words(s, VCMEQ_ZERO, &[a], VAND),
        VCMTST => by_words(s, VCMTST, &[a, b], VORR),
        VCMGT | VCMGT_ZERO | VCMLE_ZERO => sign_of_difference(s, b, a),
        VCMGE | VCMGE_ZERO | VCMLT_ZERO => sign_of_difference(s, a, b),
        VCMHI => {
            let excess = compute(s, ty, VUQSUB, (a, b));
            by_words(s, VCMTST, &[excess, excess], VORR)
        }
        VCMHS => {
            let shortfall = compute(s, ty, VUQSUB, (b, a));
            by_words(s, VCMEQ_ZERO, &[shortfall], VAND)
        }
        _ => unreachable!("{opcode:?} is not legal on lanes of 64 bits"),
    };
    if matches!(opcode, VCMGE | VCMGE_ZERO | VCMLE_ZERO) {
        let opposite = compute(s, ty, last, &inputs[..]);
        s.emit_shaped(VMVN, Shape::of(ty), result, opposite);
    } else {
        s.emit_shaped(last, Shape::of(ty), result, &inputs[..]);
    }
}
