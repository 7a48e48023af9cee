//! Scalar floating point.

use extant_codegen::select::{Selector, define as define_shaped};
use extant_mir::op::*;
use extant_mir::{Access, Inst, Reg, Shape, Ty, Unsupported};

use super::{define, same_inputs};
use crate::table::*;

pub fn select(s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
    let inputs = s.copied_inputs(inst);
    match s[inst].opcode() {
        G_FADD | G_FSUB => add_or_subtract(s, inst),
        G_FMUL => define_shaped(s, inst, FMUL, &inputs[..]),
        G_FDIV => define_shaped(s, inst, FDIV, &inputs[..]),
        G_FNEG => match s.foldable(inputs[0].reg(), G_FMUL) {
            Some(product) => define_shaped(s, inst, FNMUL, s.pair(product)),
            None => define_shaped(s, inst, FNEG, &inputs[..]),
        },
        G_FABS => define_shaped(s, inst, FABS, &inputs[..]),
        G_FSQRT => define_shaped(s, inst, FSQRT, &inputs[..]),
        G_FMA => define_shaped(s, inst, FMA, (inputs[2], inputs[0], inputs[1])),
        G_FPEXT => same_inputs(s, inst, VCVT_WIDEN),
        G_FPTRUNC => same_inputs(s, inst, VCVT_NARROW),
        G_BITCAST => match (s.ty(s.result(inst)), s.ty(inputs[0].reg())) {
            (Ty::F32, Ty::I32) => same_inputs(s, inst, VMOV_TO_S),
            (Ty::I32, Ty::F32) => same_inputs(s, inst, VMOV_FROM_S),
            _ => same_inputs(s, inst, COPY),
        },
        opcode @ (G_SITOFP | G_UITOFP) => {
            let integer = in_float_register(s, inputs[0].reg());
            define_shaped(s, inst, if opcode == G_SITOFP { VCVT_FROM_SIGNED } else { VCVT_FROM_UNSIGNED }, integer);
        }
        G_FPTOSI | G_FPTOSI_SAT | G_FPTOUI | G_FPTOUI_SAT => {
            let integer = to_integer(s, inst);
            define(s, inst, VMOV_FROM_S, integer);
        }
        _ => return Err(s.unselectable(inst)),
    }
    Ok(())
}

/// Does the conversion `inst`, as far as an S register.
pub fn to_integer(s: &mut Selector, inst: Inst) -> Reg {
    let convert = if matches!(s[inst].opcode(), G_FPTOSI | G_FPTOSI_SAT) { VCVT_TO_SIGNED } else { VCVT_TO_UNSIGNED };
    let value = s.input(inst, 0);
    let shape = Shape::of(s.ty(value));
    s.value_shaped(convert, shape, Ty::F32, value)
}

/// An S register that holds the bits of `integer`.
fn in_float_register(s: &mut Selector, integer: Reg) -> Reg {
    let Some(load) = s.foldable(integer, G_LOAD).filter(|&load| suits_float_register(s[load].access)) else {
        return s.value(VMOV_TO_S, Ty::F32, integer);
    };
    // The load is still to be selected, and can as well go there.
    let loaded = s.add_reg(Ty::F32);
    s.set_result(load, 0, loaded);
    loaded
}

/// Whether `vldr` or `vstr` of an S register can do `access`.
pub fn suits_float_register(access: Access) -> bool {
    access.is_simple() && access.bytes == 4 && access.align_log2 >= 2
}

/// `vmla` and `vmls` round the product too, so they can always stand for two instructions.
fn add_or_subtract(s: &mut Selector, inst: Inst) {
    let is_sum = s[inst].opcode() == G_FADD;
    let orders = &s.both_ways(inst)[..1 + usize::from(is_sum)];
    let found = orders.iter().find_map(|&(addend, term)| Some((addend, s.pair(s.foldable(term, G_FMUL)?))));
    match found.filter(|&(addend, _)| s.use_count(addend) == 1) {
        Some((addend, (a, b))) => define_shaped(s, inst, if is_sum { FMLA } else { FMLS }, (addend, a, b)),
        None => define_shaped(s, inst, if is_sum { FADD } else { FSUB }, s.pair(inst)),
    }
}
