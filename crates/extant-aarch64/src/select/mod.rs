//! Selection of scalar instructions, and of those that treat a vector as one register.

mod arithmetic;
mod atomics;
mod bits;
mod conditions;
mod float;
mod leaves;
pub mod memory;
mod operands;
pub mod vector;

use extant_codegen::select::{Selection, Selector, define};
use extant_mir::op::*;
use extant_mir::{Builder, Inst, Leaf, Opcode, Reg, Settings, Shape, Unsupported};

use crate::registers::{FP, SP};
use crate::table::*;
use crate::{Aarch64, Features};

impl Selection for Aarch64 {
    fn select(&self, s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
        match s[inst].opcode() {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => memory::load(s, inst),
            G_STORE => vector::store_lane(s, inst).unwrap_or_else(|| memory::store(s, inst)),
            G_SELECT if !s.ty(s.input(inst, 0)).is_vector() => conditions::select(s, inst),
            G_BITCAST => float::bitcast(s, inst),
            _ if s.touches_vectors(inst) => vector::select(s, inst).ok_or_else(|| s.unselectable(inst))?,
            G_ADD => arithmetic::add(s, inst),
            G_SUB => arithmetic::subtract(s, inst),
            G_MUL => arithmetic::multiply(s, inst),
            G_SMULH => same_inputs(s, inst, SMULH),
            G_UMULH => same_inputs(s, inst, UMULH),
            G_SDIV => same_inputs(s, inst, SDIV),
            G_UDIV => same_inputs(s, inst, UDIV),
            G_ADD_PAIR | G_SUB_PAIR => arithmetic::pair(s, inst),
            G_SADDO | G_UADDO | G_SSUBO | G_USUBO => arithmetic::checked(s, inst),
            G_AND | G_OR | G_XOR => bits::logic(s, inst),
            G_SHL | G_LSHR | G_ASHR | G_ROTR | G_FSHR => bits::shift(s, inst),
            G_ZEXT | G_SEXT | G_SEXT_INREG => vector::extract_signed(s, inst).unwrap_or_else(|| bits::extend(s, inst)),
            G_CTLZ => same_inputs(s, inst, CLZ),
            G_CTTZ | G_CTPOP => bits::count(s, inst),
            G_BSWAP => same_inputs(s, inst, REV),
            G_BITREVERSE => same_inputs(s, inst, RBIT),
            G_ICMP | G_FCMP | G_ICMP_PAIR => conditions::value(s, inst),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS => conditions::extremum(s, inst),
            G_BRCOND => conditions::branch(s, inst),
            G_BRJT | G_BRINDIRECT => memory::indirect_jump(s, inst),
            G_PREFETCH => memory::prefetch(s, inst),
            G_ATOMIC_RMW | G_CMPXCHG | G_FENCE => atomics::select(s, inst, self.features.contains(Features::LSE)),
            G_TLS_ADDRESS => leaves::thread_local(s, inst),
            G_THREAD_POINTER => define(s, inst, MRS_TP, ()),
            G_GET_SP => define(s, inst, MOV_SP, SP),
            G_FRAME_ADDRESS => define(s, inst, MOV, FP),
            G_SET_SP => {
                let value = s.input(inst, 0);
                s.emit_shaped(MOV_SP, Shape::S64, SP, value);
            }
            G_TRAP => _ = s.emit(BRK, (), 1),
            G_DEBUGTRAP => _ = s.emit(BRK, (), 0xf000),
            _ => return float::select(s, inst),
        }
        Ok(())
    }

    fn materialize(&self, builder: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings) {
        leaves::materialize(builder, result, leaf, settings);
    }
}

/// [`define`], from the inputs of `inst` as they are.
fn same_inputs(s: &mut Selector, inst: Inst, opcode: Opcode) {
    let inputs = s.copied_inputs(inst);
    define(s, inst, opcode, &inputs[..]);
}
