//! Scalar floating point.

use extant_codegen::Unsupported;
use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Operands, Shape, Ty};

use super::{define, same_inputs};
use crate::table::*;

pub fn select(s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
    let inputs = s.copied_inputs(inst);
    match s[inst].opcode() {
        G_FADD | G_FSUB => add_or_subtract(s, inst),
        G_FMUL => define_shaped(s, inst, FMUL, &inputs[..]),
        G_FDIV => define_shaped(s, inst, FDIV, &inputs[..]),
        G_FNEG => define_shaped(s, inst, FNEG, &inputs[..]),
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
            let integer = s.value(VMOV_TO_S, Ty::F32, inputs[0]);
            define_shaped(s, inst, if opcode == G_SITOFP { VCVT_FROM_SIGNED } else { VCVT_FROM_UNSIGNED }, integer);
        }
        opcode @ (G_FPTOSI | G_FPTOSI_SAT | G_FPTOUI | G_FPTOUI_SAT) => {
            let convert = if matches!(opcode, G_FPTOSI | G_FPTOSI_SAT) { VCVT_TO_SIGNED } else { VCVT_TO_UNSIGNED };
            let shape = Shape::of(s.ty(inputs[0].reg()));
            let integer = s.value_shaped(convert, shape, Ty::F32, inputs[0]);
            define(s, inst, VMOV_FROM_S, integer);
        }
        _ => return Err(s.unselectable(inst)),
    }
    Ok(())
}

fn define_shaped(s: &mut Selector, inst: Inst, opcode: Opcode, inputs: impl Operands) {
    let result = s.result(inst);
    let shape = Shape::of(s.ty(result));
    s.emit_shaped(opcode, shape, result, inputs);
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
