//! Instruction selection.

mod arithmetic;
mod atomics;
mod bits;
mod conditions;
mod float;
mod leaves;
mod memory;

use extant_codegen::select::{Selection, Selector};
use extant_mir::op::*;
use extant_mir::{Builder, Inst, Leaf, Opcode, Operand, Operands, Reg, Settings, Ty, Unsupported};

pub use self::conditions::branch_for;
use crate::registers::{FP, TP, ZERO};
use crate::table::*;
use crate::{Features, RiscV};

impl Selection for RiscV {
    fn select(&self, s: &mut Selector, inst: Inst) -> Result<(), Unsupported> {
        match s[inst].opcode() {
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => memory::load(s, inst),
            G_STORE => memory::store(s, inst),
            G_ADD => arithmetic::add(s, inst),
            G_SUB => arithmetic::subtract(s, inst),
            G_MUL if !self.has(Features::ZBA) && arithmetic::multiply_words(s, inst) => {}
            G_MUL => same_inputs(s, inst, MUL),
            G_SMULH => same_inputs(s, inst, MULH),
            G_UMULH => arithmetic::unsigned_high_product(s, inst),
            G_SDIV => same_inputs(s, inst, DIV),
            G_UDIV => same_inputs(s, inst, DIVU),
            G_SREM => same_inputs(s, inst, REM),
            G_UREM => same_inputs(s, inst, REMU),
            G_SMIN => arithmetic::extremum(s, inst, MIN),
            G_SMAX => arithmetic::extremum(s, inst, MAX),
            G_UMIN => arithmetic::extremum(s, inst, MINU),
            G_UMAX => arithmetic::extremum(s, inst, MAXU),
            G_AND | G_SHL | G_LSHR | G_ASHR | G_ZEXT | G_SEXT | G_SEXT_INREG if self.select_field(s, inst) => {}
            G_AND => self.select_logic(s, inst, [AND, ANDI, ANDN]),
            G_OR => self.select_logic(s, inst, [OR, ORI, ORN]),
            G_XOR => self.select_logic(s, inst, [XOR, XORI, XNOR]),
            G_SHL => bits::shift(s, inst, SLL, SLLI),
            G_LSHR => bits::shift(s, inst, SRL, SRLI),
            G_ASHR => bits::shift(s, inst, SRA, SRAI),
            G_ROTL => bits::shift(s, inst, ROL, RORI),
            G_ROTR => bits::shift(s, inst, ROR, RORI),
            G_CTLZ => same_inputs(s, inst, CLZ),
            G_CTTZ => same_inputs(s, inst, CTZ),
            G_CTPOP => same_inputs(s, inst, CPOP),
            G_BSWAP => same_inputs(s, inst, REV8),
            G_ICMP => conditions::value(s, inst),
            G_SELECT => conditions::select(s, inst),
            G_BRCOND => conditions::branch(s, inst),
            G_BRJT | G_BRINDIRECT => memory::indirect_jump(s, inst),
            G_ATOMIC_RMW => atomics::read_modify_write(s, inst),
            G_CMPXCHG => atomics::compare_exchange(s, inst),
            G_FENCE => atomics::fence(s, s[inst].access.ordering),
            // RV64GC has no such hint.
            G_PREFETCH => {}
            G_TLS_ADDRESS => leaves::thread_local(s, inst, self),
            G_THREAD_POINTER => define(s, inst, MV, TP),
            G_FRAME_ADDRESS => define(s, inst, MV, FP),
            G_GET_SP => define(s, inst, GET_SP, ()),
            G_SET_SP => {
                let value = s.input(inst, 0);
                s.emit(SET_SP, (), value);
            }
            G_TRAP => _ = s.emit(UNIMP, (), ()),
            G_DEBUGTRAP => _ = s.emit(EBREAK, (), ()),
            _ => return float::select(s, inst),
        }
        Ok(())
    }

    fn materialize(&self, builder: &mut Builder, result: Reg, leaf: Leaf, _: &Settings) {
        leaves::materialize(builder, result, leaf);
    }
}

/// Defines `result` by the form of `opcode` that works on its width.
fn emit(b: &mut Builder, opcode: Opcode, result: Reg, inputs: impl Operands) {
    let shape = shape_for(opcode, b.ty(result).bits());
    b.emit_shaped(opcode, shape, result, inputs);
}

/// [`emit`], with a new result.
fn value(b: &mut Builder, opcode: Opcode, ty: Ty, inputs: impl Operands) -> Reg {
    b.value_shaped(opcode, shape_for(opcode, ty.bits()), ty, inputs)
}

/// [`emit`], with the result of `inst`.
fn define(s: &mut Selector, inst: Inst, opcode: Opcode, inputs: impl Operands) {
    let result = s.result(inst);
    emit(s, opcode, result, inputs);
}

/// [`define`], from the inputs of `inst` as they are.
fn same_inputs(s: &mut Selector, inst: Inst, opcode: Opcode) {
    let inputs = s.copied_inputs(inst);
    define(s, inst, opcode, &inputs[..]);
}

fn or_zero(s: &Selector, reg: Reg) -> Operand {
    if s.constant(reg) == Some(0) { ZERO.into() } else { reg.into() }
}

/// `reg` with its sign in all the bits above it, which keeps both the signed and the unsigned order.
fn sign_extended(s: &mut Selector, reg: Reg) -> Reg {
    match s.constant(reg) {
        _ if s.ty(reg) == Ty::I64 => reg,
        Some(constant) => s.add_constant(Ty::I64, constant),
        None => s.value(SEXT_W, Ty::I64, reg),
    }
}

/// Whether the code being selected runs often enough that its constants will be made once, outside a loop.
fn is_repeated(s: &Selector, inst: Inst) -> bool {
    s[s.block_of(inst)].frequency > 2.0
}
