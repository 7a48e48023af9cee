//! The instructions on one float that keep the other lanes of their result, and so wait for whatever last wrote it.

use extant_mir::{Builder, Inst, Operand, PhysReg};
use smallvec::SmallVec;

use crate::Features;
use crate::registers::{is_general, number, xmm};
use crate::table::*;

/// Clears all of a vector register. With a VEX prefix, writing the low half does that.
pub fn clear(b: &mut Builder, register: PhysReg) {
    let low = xmm(number(register).into());
    b.emit(FXOR, low, (low, low));
}

/// If `inst` is such an instruction, gives it lanes that are ready.
pub fn break_dependence(b: &mut Builder, inst: Inst, features: Features) {
    let opcode = b[inst].opcode();
    let low_form = match in_registers(opcode) {
        _ if b[inst].shape.lanes() != 1 => return,
        CVTSI2SS => CVTSI2SS_LOW,
        CVTSI2SD => CVTSI2SD_LOW,
        CVT_FLOAT => CVT_FLOAT_LOW,
        FSQRT => SQRT_LOW,
        FROUND => ROUND_LOW,
        _ => return,
    };
    let result = b.results(inst)[0];
    if !features.contains(Features::AVX) {
        if !b.inputs(inst).contains(&result) {
            clear(b, result.phys());
        }
        return;
    }
    let (is_in_memory, last) = (form(opcode).is_in_memory, xmm(15));
    let other_lanes = match b.inputs(inst)[0] {
        Operand::Phys(source) if !is_in_memory && !is_general(source) => source,
        _ if b.frame.written & b.machine.register(last).units == 0 => last,
        _ => {
            clear(b, result.phys());
            result.phys()
        }
    };
    let inputs: SmallVec<[Operand; 6]> =
        [other_lanes.into()].into_iter().chain(b.inputs(inst).iter().copied()).collect();
    b.set_inputs(inst, &inputs);
    b.set_opcode(inst, with_vex(if is_in_memory { in_memory(low_form) } else { low_form }));
}
