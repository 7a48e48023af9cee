//! Selection of scalar instructions.

mod arithmetic;
mod bits;
mod conditions;
mod float;
mod leaves;
mod memory;
mod operands;
pub mod vector;

use extant_codegen::select::{Selection, Selector};
use extant_mir::op::*;
use extant_mir::{Builder, Inst, Leaf, Opcode, Operands, Reg, Settings, Ty, Unsupported};

pub use self::conditions::test;
pub use self::memory::address;
use crate::Arm;
use crate::registers::{FP, SP};
use crate::table::*;

impl Selection for Arm {
    fn select(&self, s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
        match s[inst].opcode() {
            _ if s.touches_vectors(inst) => self.select_vector(s, inst).ok_or_else(|| s.unselectable(inst))?,
            G_STORE if vector::store_lane(self, s, inst).is_some() => {}
            G_AND | G_SEXT_INREG if vector::extend_lane(s, inst).is_some() => {}
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => self.load(s, inst),
            G_STORE => self.store(s, inst),
            G_ADD => arithmetic::add(s, inst),
            G_SUB => self.subtract(s, inst),
            G_MUL | G_SMULH | G_UMULH => arithmetic::multiply(s, inst),
            G_SADDSAT => same_inputs(s, inst, QADD),
            G_SSUBSAT => same_inputs(s, inst, QSUB),
            G_SDIV => same_inputs(s, inst, SDIV),
            G_UDIV => same_inputs(s, inst, UDIV),
            G_ADD_PAIR | G_SUB_PAIR => arithmetic::pair(s, inst),
            G_SADDO | G_UADDO | G_SSUBO | G_USUBO => arithmetic::checked(s, inst),
            G_AND | G_OR | G_XOR => self.logic(s, inst),
            G_SHL | G_LSHR | G_ASHR | G_ROTR | G_SEXT_INREG => self.shift(s, inst),
            G_CTLZ => same_inputs(s, inst, CLZ),
            G_CTTZ => {
                let value = s.input(inst, 0);
                let reversed = s.value(RBIT, Ty::I32, value);
                define(s, inst, CLZ, reversed);
            }
            G_BSWAP => same_inputs(s, inst, REV),
            G_BITREVERSE => same_inputs(s, inst, RBIT),
            G_ICMP | G_FCMP | G_ICMP_PAIR => conditions::value(s, inst),
            G_SELECT => conditions::select(s, inst),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS => conditions::extremum(s, inst),
            G_BRCOND => conditions::branch(s, inst),
            G_BRJT | G_BRINDIRECT => memory::indirect_jump(s, inst),
            G_PREFETCH => memory::prefetch(s, inst),
            G_FENCE => self.barrier(s),
            G_ATOMIC_RMW | G_CMPXCHG => self.atomic(s, inst),
            G_TLS_ADDRESS => self.thread_local(s, inst),
            G_THREAD_POINTER => {
                let pointer = self.thread_pointer(s);
                define(s, inst, COPY, pointer);
            }
            G_GET_SP => define(s, inst, MOV_SP, SP),
            G_FRAME_ADDRESS => define(s, inst, MOV, (FP, 0, 0)),
            G_SET_SP => {
                let value = s.input(inst, 0);
                s.emit(MOV_SP, SP, value);
            }
            G_TRAP => _ = s.emit(TRAP, (), ()),
            G_DEBUGTRAP => _ = s.emit(BKPT, (), ()),
            _ => return float::select(s, inst),
        }
        Ok(())
    }

    fn materialize(&self, builder: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings) {
        self.materialize_leaf(builder, result, leaf, settings);
    }
}

/// Defines the result of `inst` by one instruction.
fn define(s: &mut Selector, inst: Inst, opcode: Opcode, inputs: impl Operands) {
    let result = s.result(inst);
    s.emit(opcode, result, inputs);
}

/// [`define`], from the inputs of `inst` as they are.
fn same_inputs(s: &mut Selector, inst: Inst, opcode: Opcode) {
    let inputs = s.copied_inputs(inst);
    define(s, inst, opcode, &inputs[..]);
}
