//! Reductions of one register.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Function, Inst, Opcode, Reg, Shape, Ty};

use super::{put, shape_of};
use crate::neon::table::*;

/// The instruction that leaves the result of the reduction `inst` in lane 0; for four floats, it takes two steps.
pub fn instruction(function: &Function, inst: Inst) -> Option<Opcode> {
    let ty = function.ty(function.input(inst, 0));
    let (of_many, of_two) = match Opcode::new(0, function.inputs(inst)[1].imm() as usize) {
        _ if ty.element() == Ty::F16 => return None,
        G_FADD => (VFADDP, VFADDP_SCALAR),
        G_FMAXNUM => (VFMAXNMV, VFMAXNMP_SCALAR),
        G_FMINNUM => (VFMINNMV, VFMINNMP_SCALAR),
        G_FMAXIMUM => (VFMAXV, VFMAXP_SCALAR),
        G_FMINIMUM => (VFMINV, VFMINP_SCALAR),
        G_ADD if ty.bits() == 64 => return Some(VADDP_SCALAR),
        _ if ty.bits() == 64 => return None,
        G_ADD => (VADDV, VADDP),
        G_SMAX => (VSMAXV, VSMAXP),
        G_SMIN => (VSMINV, VSMINP),
        G_UMAX => (VUMAXV, VUMAXP),
        G_UMIN => (VUMINV, VUMINP),
        _ => return None,
    };
    Some(if ty.lanes() == 2 { of_two } else { of_many })
}

pub fn select(s: &mut Selector, inst: Inst) -> Option<()> {
    let (result, ty) = (s.result(inst), s.ty(s.input(inst, 0)));
    if ty.is_float() {
        return into_first_lane(s, inst, result);
    }
    let reduced = s.add_reg(Ty::F64);
    into_first_lane(s, inst, reduced)?;
    put(s, result, VUMOV, Shape::of(ty.element()), (reduced, 0));
    Some(())
}

/// Leaves the value of the reduction `inst` at the bottom of `reduced`.
pub fn into_first_lane(s: &mut Selector, inst: Inst, reduced: Reg) -> Option<()> {
    let (vector, opcode) = (s.input(inst, 0), instruction(s, inst)?);
    let (ty, shape) = (s.ty(vector), shape_of(s, vector));
    if opcode == VFADDP {
        let pairs = s.add_reg(ty);
        put(s, pairs, VFADDP, shape, (vector, vector));
        put(s, reduced, VFADDP_SCALAR, Shape::new(2, 32), pairs);
        return Some(());
    }
    let widens = |&inst: &Inst| match s[inst].opcode() {
        G_SADD_NEIGHBOURS | G_UADD_NEIGHBOURS | G_SEXT | G_ZEXT => s.ty(s.input(inst, 0)).lanes() > 2,
        _ => false,
    };
    let neighbours = s.sole(vector).filter(widens);
    match (opcode, neighbours) {
        (VADDV | VADDP | VADDP_SCALAR, Some(sums)) => {
            let narrow = s.input(sums, 0);
            let opcode = if matches!(s[sums].opcode(), G_SADD_NEIGHBOURS | G_SEXT) { VSADDLV } else { VUADDLV };
            put(s, reduced, opcode, shape_of(s, narrow), narrow);
        }
        (VADDP | VSMAXP | VSMINP | VUMAXP | VUMINP, _) => put(s, reduced, opcode, shape, (vector, vector)),
        _ => put(s, reduced, opcode, shape, vector),
    }
    Some(())
}

/// Selects `inst`, if it works on neighbouring lanes.
pub fn in_pairs(s: &mut Selector, inst: Inst) -> Option<()> {
    let (shape, [a, b]) = s.neighbouring_lanes(inst)?;
    let opcode = match s[inst].opcode() {
        G_FADD => VFADDP,
        G_SMAX => VSMAXP,
        G_SMIN => VSMINP,
        G_UMAX => VUMAXP,
        G_UMIN => VUMINP,
        _ => VADDP,
    };
    let result = s.result(inst);
    put(s, result, opcode, shape, (a, b));
    Some(())
}
