//! Selection of scalar instructions, and of those that treat a vector as one register.

mod addressing;
mod arithmetic;
mod atomics;
mod bits;
mod compare;
mod conditions;
pub mod float;
pub mod leaves;
mod memory;
mod vector;
mod x87;

use extant_asm::forms::fits_signed;
use extant_codegen::select::{Selection, Selector, define};
use extant_mir::op::*;
use extant_mir::{
    Builder, Flags, Function, Inst, Leaf, Opcode, Operand, Operands, Reg, Settings, Shape, Ty, Unsupported,
};

use crate::registers::{RBP, RSP};
use crate::table::*;
use crate::{Features, X86, avx};

impl Selection for X86 {
    fn select(&self, s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
        match s[inst].opcode() {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => memory::load(s, inst),
            G_STORE => memory::store(s, inst),
            G_MASKED_LOAD | G_MASKED_STORE => memory::masked_access(s, inst),
            G_SELECT if !s.ty(s.input(inst, 0)).is_vector() => conditions::select(s, inst, self.features),
            G_BITCAST => float::bitcast(s, inst),
            _ if s.touches_vectors(inst) => {
                vector::select(s, inst, self.features).ok_or_else(|| s.unselectable(inst))?
            }
            G_ADD => arithmetic::add(s, inst),
            G_SUB => arithmetic::subtract(s, inst),
            G_MUL => arithmetic::multiply(s, inst, self.features),
            G_SMULH | G_UMULH => arithmetic::high_product(s, inst, self.features),
            G_SDIV | G_UDIV | G_SREM | G_UREM => arithmetic::divide(s, inst),
            G_ADD_PAIR | G_SUB_PAIR => arithmetic::pair(s, inst),
            G_SADDO | G_UADDO | G_SSUBO | G_USUBO | G_SMULO | G_UMULO => arithmetic::checked(s, inst),
            G_AND | G_OR | G_XOR if conditions::is_logic(s, inst) => conditions::logic(s, inst),
            G_AND => bits::and(s, inst, self.features),
            G_OR => bits::or(s, inst),
            G_XOR => bits::xor(s, inst, self.features),
            G_SHL | G_LSHR | G_ASHR | G_ROTL | G_ROTR => bits::shift(s, inst, self.features),
            G_FSHL | G_FSHR => bits::funnel_shift(s, inst),
            G_ZEXT | G_SEXT | G_SEXT_INREG => bits::extend(s, inst),
            G_CTLZ | G_CTTZ => bits::count_zeros(s, inst, self.features),
            G_CTPOP => define(s, inst, POPCNT, s.input(inst, 0)),
            G_BSWAP => define(s, inst, BSWAP, s.input(inst, 0)),
            G_ICMP | G_FCMP | G_ICMP_PAIR => conditions::value(s, inst),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS => conditions::extremum(s, inst),
            G_BRCOND => conditions::branch(s, inst),
            G_BRJT | G_BRINDIRECT => memory::indirect_jump(s, inst),
            G_PREFETCH => memory::prefetch(s, inst),
            G_ATOMIC_RMW | G_CMPXCHG | G_FENCE => atomics::select(s, inst),
            G_TLS_ADDRESS => leaves::thread_local(s, inst),
            G_THREAD_POINTER => {
                let result = s.result(inst);
                leaves::thread_pointer(s, result);
            }
            G_GET_SP => define(s, inst, MOV_SP, RSP),
            G_FRAME_ADDRESS => define(s, inst, MOV_SP, RBP),
            G_SET_SP => {
                let value = s.input(inst, 0);
                s.emit_shaped(MOV_SP, Shape::S64, RSP, value);
            }
            G_TRAP => _ = s.emit(UD2, (), ()),
            G_DEBUGTRAP => _ = s.emit(INT3, (), ()),
            _ => float::select(s, inst, self.features).ok_or_else(|| s.unselectable(inst))?,
        }
        Ok(())
    }

    fn materialize(&self, builder: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings) {
        leaves::materialize(builder, result, leaf, settings);
    }

    fn finish_selection(&self, function: &mut Function) {
        if self.has(Features::AVX) {
            avx::use_vex(function);
        }
    }
}

/// A new value of type `ty`, from one instruction of that shape.
fn compute(s: &mut Selector, opcode: Opcode, ty: Ty, inputs: impl Operands) -> Reg {
    s.value_shaped(opcode, Shape::of(ty), ty, inputs)
}

fn is_immediate(value: i64) -> bool {
    fits_signed(value, 32)
}

/// Of an instruction's forms for a register and for an immediate, the one that takes `second`, and that operand.
fn with_second(s: &Selector, [on_register, on_immediate]: [Opcode; 2], second: Reg) -> (Opcode, Operand) {
    match s.constant(second).filter(|&value| is_immediate(value)) {
        Some(value) => (on_immediate, value.into()),
        None => (on_register, second.into()),
    }
}

/// `result = a op b`, by whichever of the two `forms` suits `b`.
fn binary(s: &mut Selector, forms: [Opcode; 2], result: Reg, (a, b): (Reg, Reg)) -> Inst {
    let ((opcode, b), shape) = (with_second(s, forms, b), Shape::of(s.ty(result)));
    s.emit_shaped(opcode, shape, result, (a, b))
}

/// Keeps `inst` for its flags, even if its results lose their users.
fn keep_for_flags(s: &mut Selector, inst: Inst) {
    s[inst].flags.insert(Flags::FEEDS_FLAGS);
}
