//! Floating point.

use extant_codegen::select::{MultiplyAdd, Selector};
use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Operands, Pred, Reg, Shape, Ty, Unsupported};

use super::{define, same_inputs, value};
use crate::fields::Rounding;
use crate::registers::ZERO;
use crate::table::*;

const ROUNDINGS: &[(Opcode, Rounding)] = &[
    (G_FFLOOR, Rounding::Down),
    (G_FCEIL, Rounding::Up),
    (G_FTRUNC, Rounding::Inward),
    (G_FROUND, Rounding::Away),
    (G_FROUNDEVEN, Rounding::Even),
    (G_FRINT, Rounding::Current),
];

pub fn select(s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
    if let Some(MultiplyAdd { inputs, negates_product, negates_addend }) = s.multiply_add(inst) {
        let opcode = [[FMADD, FMSUB], [FNMSUB, FNMADD]][usize::from(negates_product)][usize::from(negates_addend)];
        define(s, inst, opcode, &inputs[..]);
        return Ok(());
    }
    let from_word = s.input_regs(inst).next().is_some_and(|source| s.ty(source).bits() == 32);
    match s[inst].opcode() {
        G_FADD => same_inputs(s, inst, FADD),
        G_FSUB => same_inputs(s, inst, FSUB),
        G_FMUL => same_inputs(s, inst, FMUL),
        G_FDIV => same_inputs(s, inst, FDIV),
        G_FSQRT => same_inputs(s, inst, FSQRT),
        G_FNEG => same_inputs(s, inst, FNEG),
        G_FABS => same_inputs(s, inst, FABS),
        G_FCOPYSIGN => same_inputs(s, inst, FSGNJ),
        G_FMINNUM => same_inputs(s, inst, FMIN),
        G_FMAXNUM => same_inputs(s, inst, FMAX),
        G_FPEXT => same_inputs(s, inst, FCVT_D_S),
        G_FPTRUNC => same_inputs(s, inst, FCVT_S_D),
        G_SITOFP => same_inputs(s, inst, if from_word { FCVT_FROM_W } else { FCVT_FROM_L }),
        G_UITOFP => same_inputs(s, inst, if from_word { FCVT_FROM_WU } else { FCVT_FROM_LU }),
        G_FPTOSI | G_FPTOSI_SAT => to_integer(s, inst, FCVT_TO_W, FCVT_TO_L),
        G_FPTOUI | G_FPTOUI_SAT => to_integer(s, inst, FCVT_TO_WU, FCVT_TO_LU),
        opcode if let Some(&(_, mode)) = ROUNDINGS.iter().find(|row| row.0 == opcode) => round(s, inst, mode),
        G_FCMP => compare(s, inst),
        G_BITCAST => bitcast(s, inst),
        _ => return Err(s.unselectable(inst)),
    }
    Ok(())
}

/// An instruction that makes an integer from floats like `model`.
fn from_float(s: &mut Selector, opcode: Opcode, model: Reg, inputs: impl Operands) -> Reg {
    let shape = Shape::of(s.ty(model));
    s.value_shaped(opcode, shape, Ty::I64, inputs)
}

fn compare(s: &mut Selector, inst: Inst) {
    let opcode = match s.inputs(inst)[0].pred() {
        Pred::FOeq => FEQ,
        Pred::FOlt => FLT,
        Pred::FOle => FLE,
        other => unreachable!("{other:?} is not legal"),
    };
    let (result, a, b) = (s.result(inst), s.input(inst, 1), s.input(inst, 2));
    let shape = Shape::of(s.ty(a));
    s.emit_shaped(opcode, shape, result, (a, b));
}

/// The instructions saturate, but take NaN for the largest number.
fn to_integer(s: &mut Selector, inst: Inst, to_word: Opcode, to_doubleword: Opcode) {
    let result = s.result(inst);
    let (source, mode) = s.rounded_input(inst, ROUNDINGS).unwrap_or((s.input(inst, 0), Rounding::Inward));
    let opcode = if s.ty(result) == Ty::I32 { to_word } else { to_doubleword };
    let converted = from_float(s, opcode, source, (source, mode));
    if matches!(s[inst].opcode(), G_FPTOSI | G_FPTOUI) {
        s.emit(COPY, result, converted);
        return;
    }
    let is_number = from_float(s, FEQ, source, (source, source));
    let mask = value(s, NEG, Ty::I64, is_number);
    define(s, inst, AND, (converted, mask));
}

/// Goes through an integer, unless the number is so large that it has no fraction.
fn round(s: &mut Selector, inst: Inst, mode: Rounding) {
    let source = s.input(inst, 0);
    let ty = s.ty(source);
    let large = if ty == Ty::F32 { 2f32.powi(23).to_bits().into() } else { 2f64.powi(52).to_bits() as i64 };
    let (large, magnitude) = (s.add_constant(ty, large), value(s, FABS, ty, source));
    let has_fraction = from_float(s, FLT, source, (magnitude, large));
    let integer = from_float(s, FCVT_TO_L, source, (source, mode));
    let whole = value(s, FCVT_FROM_L, ty, integer);
    let signed = value(s, FSGNJ, ty, (whole, source));
    define(s, inst, SELECT, (signed, source, Pred::Ne, has_fraction, ZERO));
}

fn bitcast(s: &mut Selector, inst: Inst) {
    let (result, mut source) = (s.result(inst), s.input(inst, 0));
    let (to, from) = (s.ty(result), s.ty(source));
    if to == Ty::F16 {
        let ones = s.add_constant(Ty::I32, !0xffff);
        source = value(s, OR, Ty::I32, (source, ones));
    }
    match (from.is_float(), to.is_float()) {
        (true, false) => s.emit_shaped(FMV_TO_X, Shape::of(to), result, source),
        (false, true) => s.emit_shaped(FMV_FROM_X, Shape::of(from), result, source),
        _ => s.emit(COPY, result, source),
    };
}
