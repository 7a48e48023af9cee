//! Floats in vector registers. Most of it serves scalars and vectors alike.

use extant_codegen::select::{MultiplyAdd, Selector};
use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Pred, Reg, Shape, Ty};

use super::leaves::vector_constant;
use super::x87;
use crate::Features;
use crate::registers::is_wide_type;
use crate::table::*;

/// The immediate with which a conversion rounds in the current mode.
pub const CURRENT_ROUNDING: i64 = 4;
const TOWARDS_ZERO: i64 = 11;

/// The shape of the instructions that work on a `ty`. A short vector counts as a whole register.
pub fn shape_of(ty: Ty) -> Shape {
    Shape::new(if ty.is_vector() { 128 / ty.bits() } else { 1 }, ty.bits())
}

/// The form of `opcode` for the register that holds a `ty`.
pub fn for_type(opcode: Opcode, ty: Ty) -> Opcode {
    sized(opcode, is_wide_type(ty))
}

/// The rounding that `roundsd` does for an immediate: bit 2 picks the current mode, and bit 3 is for silence.
fn rounding(inst: &extant_mir::InstData) -> Option<i64> {
    Some(match inst.opcode() {
        G_FROUNDEVEN => 8,
        G_FFLOOR => 9,
        G_FCEIL => 10,
        G_FTRUNC => TOWARDS_ZERO,
        G_FRINT => CURRENT_ROUNDING,
        G_FNEARBYINT => 12,
        _ => return None,
    })
}

pub fn select(s: &mut Selector, inst: Inst, features: Features) -> Option<()> {
    let (opcode, result, a) = (s[inst].opcode(), s.result_regs(inst).next()?, s.input_regs(inst).next()?);
    let (ty, from) = (s.ty(result), s.ty(a));
    let mut inputs = s.copied_inputs(inst);
    let instruction = match opcode {
        G_FNEG | G_FABS | G_FCOPYSIGN => return change_sign(s, inst),
        _ if ty == Ty::F80 || from == Ty::F80 => return x87::select(s, inst),
        _ if features.contains(Features::FMA)
            && let Some(MultiplyAdd { inputs: [a, b, addend], negates_product, negates_addend }) =
                s.multiply_add(inst) =>
        {
            inputs = [addend, a, b].into_iter().map(Into::into).collect();
            MULTIPLY_ADDS[2 * usize::from(negates_product) + usize::from(negates_addend)][2]
        }
        G_FPEXT if from == Ty::F16 => return convert_half(s, CVTPH2PS, result, a),
        G_FPTRUNC if ty == Ty::F16 => return convert_half(s, CVTPS2PH, result, a),
        G_FADD => FADD,
        G_FSUB => FSUB,
        G_FMUL => FMUL,
        G_FDIV => FDIV,
        G_FSQRT => FSQRT,
        G_FROUND => {
            inputs = [past_nearest(s, a).into(), TOWARDS_ZERO.into()].into_iter().collect();
            FROUND
        }
        G_FPEXT | G_FPTRUNC => CVT_FLOAT,
        G_SITOFP | G_UITOFP => {
            let (value, shape) =
                if opcode == G_UITOFP { (zero_extended(s, a), Shape::S64) } else { (a, Shape::of(from)) };
            s.emit_shaped(if ty == Ty::F32 { CVTSI2SS } else { CVTSI2SD }, shape, result, value);
            return Some(());
        }
        G_FPTOSI | G_FPTOUI => {
            let shape = if opcode == G_FPTOUI { Shape::S64 } else { Shape::of(ty) };
            s.emit_shaped(if from == Ty::F32 { CVTTSS2SI } else { CVTTSD2SI }, shape, result, a);
            return Some(());
        }
        _ => {
            inputs.push(rounding(&s[inst])?.into());
            FROUND
        }
    };
    s.emit_shaped(for_type(instruction, ty), shape_of(from), result, &inputs[..]);
    Some(())
}

/// `value`, moved away from zero by just under a half. Truncating that rounds ties away from zero.
fn past_nearest(s: &mut Selector, value: Reg) -> Reg {
    let ty = s.ty(value);
    let almost_half = if ty.bits() == 32 { 0.5f32.next_down().to_bits().into() } else { 0.5f64.next_down().to_bits() };
    let [signs, almost_half] =
        [1 << (ty.bits() - 1), almost_half].map(|lane| mask(s, ty, in_each_lane(ty, lane.into())));
    let sign = s.value(for_type(FAND, ty), ty, (value, signs));
    let step = s.value(for_type(FOR, ty), ty, (sign, almost_half));
    s.value_shaped(for_type(FADD, ty), shape_of(ty), ty, (step, value))
}

/// 128 bits with `lane` in each place for an element of `ty`.
fn in_each_lane(ty: Ty, lane: u128) -> u128 {
    (0..128 / ty.bits()).map(|index| lane << (index * ty.bits())).sum()
}

/// These convert four lanes, so the other three are cleared: they must raise no exception.
fn convert_half(s: &mut Selector, opcode: Opcode, result: Reg, value: Reg) -> Option<()> {
    let kept = mask(s, Ty::F128, Ty::int(s.ty(value).bits()).unsigned(-1).into());
    let alone = s.value(FAND, Ty::F128, (value, kept));
    if opcode == CVTPS2PH {
        s.emit(opcode, result, (alone, CURRENT_ROUNDING))
    } else {
        s.emit(opcode, result, alone)
    };
    Some(())
}

pub fn zero_extended(s: &mut Selector, word: Reg) -> Reg {
    s.value_shaped(MOV, Shape::S32, Ty::I64, word)
}

/// A register like that of a `ty`, with these bits in each 128.
fn mask(s: &mut Selector, ty: Ty, bits: u128) -> Reg {
    let result = s.add_reg(if is_wide_type(ty) { ty } else { Ty::F128 });
    vector_constant(s, result, [bits; 2]);
    result
}

fn change_sign(s: &mut Selector, inst: Inst) -> Option<()> {
    let (result, a) = (s.result(inst), s.input(inst, 0));
    let ty = s.ty(a);
    let signs = in_each_lane(ty, 1 << (ty.bits() - 1));
    let (opcode, inputs) = match s[inst].opcode() {
        G_FNEG => (FXOR, (a, mask(s, ty, signs))),
        G_FABS => (FAND, (a, mask(s, ty, !signs))),
        _ => {
            let [magnitude, sign] = [(a, !signs), (s.input(inst, 1), signs)].map(|(value, kept)| {
                let kept = mask(s, ty, kept);
                s.value(for_type(FAND, ty), ty, (value, kept))
            });
            (FOR, (magnitude, sign))
        }
    };
    s.emit(for_type(opcode, ty), result, inputs);
    Some(())
}

pub fn bitcast(s: &mut Selector, inst: Inst) {
    let (result, value) = (s.result(inst), s.input(inst, 0));
    let (to, from) = (s.ty(result), s.ty(value));
    match (to.is_scalar_int(), from.is_scalar_int()) {
        (true, false) => s.emit_shaped(MOVD_OUT, Shape::of(to), result, value),
        (false, true) => s.emit_shaped(MOVD_IN, Shape::of(from), result, value),
        _ => s.emit(COPY, result, value),
    };
}

/// All ones in each lane where `pred` holds of `a` and `b`.
pub fn compare_to_mask(s: &mut Selector, pred: Pred, a: Reg, b: Reg, features: Features) -> Reg {
    const PREDICATES: [Pred; 8] =
        [Pred::FOeq, Pred::FOlt, Pred::FOle, Pred::FUno, Pred::FUne, Pred::FUge, Pred::FUgt, Pred::FOrd];
    let ty = s.ty(a);
    let number = match pred {
        Pred::FUeq if features.contains(Features::AVX) => Some(8),
        Pred::FOne if features.contains(Features::AVX) => Some(12),
        _ => PREDICATES.iter().position(|&known| known == pred),
    };
    let (parts, join) = match (pred, number) {
        (_, Some(number)) => return s.value_shaped(for_type(FCMP, ty), shape_of(ty), ty, (a, b, number as i64)),
        (Pred::FOne, _) => ([Pred::FOrd, Pred::FUne], FAND),
        (Pred::FUeq, _) => ([Pred::FUno, Pred::FOeq], FOR),
        _ => return compare_to_mask(s, pred.swapped(), b, a, features),
    };
    let masks = parts.map(|part| compare_to_mask(s, part, a, b, features));
    s.value(join, ty, &masks[..])
}

/// Defines `result` as `a` where `mask` has ones, and else as `b`.
fn blend(s: &mut Selector, result: Reg, mask: Reg, a: Reg, b: Reg, features: Features) {
    let ty = s.ty(result);
    match (s.constant(a), s.constant(b)) {
        (_, Some(0)) => s.emit(FAND, result, (mask, a)),
        (Some(0), _) => s.emit(FANDN, result, (mask, b)),
        _ if features.contains(Features::AVX) => s.emit_shaped(VBLENDV, LONGS, result, (b, a, mask)),
        _ => {
            let parts = [(FAND, (a, mask)), (FANDN, (mask, b))].map(|(opcode, inputs)| s.value(opcode, ty, inputs));
            s.emit(FOR, result, &parts[..])
        }
    };
}

/// Defines `result` as a minimum or a maximum, if choosing between `a` and `b` by `comparison` is one.
pub fn select_extremum(s: &mut Selector, result: Reg, comparison: Inst, a: Reg, b: Reg) -> bool {
    let (pred, x, y) = (s.inputs(comparison)[0].pred(), s.input(comparison, 1), s.input(comparison, 2));
    let (pred, a, b) = if matches!(pred, Pred::FUge | Pred::FUle) { (pred.inverse(), b, a) } else { (pred, a, b) };
    let opcode = match if (x, y) == (a, b) { Some(pred) } else { ((x, y) == (b, a)).then(|| pred.swapped()) } {
        Some(Pred::FOlt) => FMIN,
        Some(Pred::FOgt) => FMAX,
        _ => return false,
    };
    let ty = s.ty(result);
    s.emit_shaped(for_type(opcode, ty), shape_of(ty), result, (a, b));
    true
}

/// Selects between scalars with no branch, if `condition` compares floats that are at least as wide.
pub fn select_by_comparison(s: &mut Selector, result: Reg, condition: Reg, a: Reg, b: Reg, features: Features) -> bool {
    let is_fit = |&inst: &Inst| {
        let compared = s.ty(s.input(inst, 1));
        s.is_not_hotter(inst) && compared != Ty::F80 && s.ty(result).total_bits() <= compared.bits()
    };
    let Some(comparison) = s.produced_by(condition, G_FCMP).filter(is_fit) else { return false };
    if !select_extremum(s, result, comparison, a, b) {
        let mask = compare_to_mask(
            s,
            s.inputs(comparison)[0].pred(),
            s.input(comparison, 1),
            s.input(comparison, 2),
            features,
        );
        blend(s, result, mask, a, b, features);
    }
    true
}
