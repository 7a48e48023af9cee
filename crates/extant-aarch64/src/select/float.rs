//! Scalar floating point.

use extant_codegen::select::{MultiplyAdd, Selector};
use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Shape, Ty, Unsupported};

use super::{define, same_inputs};
use crate::table::*;

pub fn select(s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
    if let Some(MultiplyAdd { inputs, negates_product, negates_addend }) = s.multiply_add(inst) {
        let opcode = [[FMADD, FNMSUB], [FMSUB, FNMADD]][usize::from(negates_product)][usize::from(negates_addend)];
        define(s, inst, opcode, &inputs[..]);
        return Ok(());
    }
    let fused = [(G_FNEG, G_FMUL, FNMUL), (G_FABS, G_FSUB, FABD)].into_iter().find(|row| row.0 == s[inst].opcode());
    if let Some((inner, opcode)) =
        fused.and_then(|(_, inner, opcode)| Some((s.foldable(s.input(inst, 0), inner)?, opcode)))
    {
        define(s, inst, opcode, s.pair(inner));
        return Ok(());
    }
    let opcode = match s[inst].opcode() {
        G_FADD => FADD,
        G_FSUB => FSUB,
        G_FMUL => FMUL,
        G_FDIV => FDIV,
        G_FNEG => FNEG,
        G_FABS => FABS,
        G_FSQRT => FSQRT,
        G_FMINNUM => FMINNM,
        G_FMAXNUM => FMAXNM,
        G_FMINIMUM => FMIN,
        G_FMAXIMUM => FMAX,
        G_FFLOOR => FRINTM,
        G_FCEIL => FRINTP,
        G_FTRUNC => FRINTZ,
        G_FROUND => FRINTA,
        G_FROUNDEVEN => FRINTN,
        G_FRINT => FRINTX,
        G_FNEARBYINT => FRINTI,
        G_SITOFP => by_width(s.ty(s.input(inst, 0)), SCVTF_W, SCVTF_X),
        G_UITOFP => by_width(s.ty(s.input(inst, 0)), UCVTF_W, UCVTF_X),
        _ => return select_rest(s, inst),
    };
    same_inputs(s, inst, opcode);
    Ok(())
}

fn select_rest(s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
    match s[inst].opcode() {
        G_FCOPYSIGN => {
            let ((magnitude, sign), result) = (s.pair(inst), s.result(inst));
            let ty = s.ty(result);
            let mask = s.add_constant(ty, 1 << (ty.bits() - 1));
            s.emit(INSERT_BITS, result, (magnitude, sign, mask));
        }
        G_FPEXT | G_FPTRUNC => convert(s, inst, |to| if to == Ty::F16 { FCVT_H } else { by_width(to, FCVT_S, FCVT_D) }),
        G_FPTOSI | G_FPTOSI_SAT => to_signed(s, inst),
        G_FPTOUI | G_FPTOUI_SAT => convert(s, inst, |to| by_width(to, FCVTZU_W, FCVTZU_X)),
        _ => return Err(s.unselectable(inst)),
    }
    Ok(())
}

fn to_signed(s: &mut Selector, inst: Inst) {
    const ROUNDINGS: &[(Opcode, [Opcode; 2])] =
        &[(G_FFLOOR, [FCVTMS_W, FCVTMS_X]), (G_FCEIL, [FCVTPS_W, FCVTPS_X]), (G_FROUND, [FCVTAS_W, FCVTAS_X])];
    let (value, [narrow, wide]) = s.rounded_input(inst, ROUNDINGS).unwrap_or((s.input(inst, 0), [FCVTZS_W, FCVTZS_X]));
    let result = s.result(inst);
    let (opcode, shape) = (by_width(s.ty(result), narrow, wide), Shape::of(s.ty(value)));
    s.emit_shaped(opcode, shape, result, value);
}

fn by_width(ty: Ty, narrow: Opcode, wide: Opcode) -> Opcode {
    if ty.bits() == 64 { wide } else { narrow }
}

/// A conversion whose shape is that of its input, and whose opcode depends on its result's type.
fn convert(s: &mut Selector, inst: Inst, opcode: impl Fn(Ty) -> Opcode) {
    let (result, value) = (s.result(inst), s.input(inst, 0));
    let (opcode, shape) = (opcode(s.ty(result)), Shape::of(s.ty(value)));
    s.emit_shaped(opcode, shape, result, value);
}

pub fn bitcast(s: &mut Selector, inst: Inst) {
    let (result, value) = (s.result(inst), s.input(inst, 0));
    let (to, from) = (s.ty(result), s.ty(value));
    match (to.is_scalar_int(), from.is_scalar_int()) {
        (true, false) => s.emit_shaped(FMOV_FROM_FLOAT, Shape::of(to), result, value),
        (false, true) => s.emit_shaped(FMOV_TO_FLOAT, Shape::of(from), result, value),
        _ => s.emit(COPY, result, value),
    };
}
