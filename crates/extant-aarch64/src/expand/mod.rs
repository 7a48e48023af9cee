//! Expands pseudo-instructions after register allocation.

mod atomics;
mod slots;

use extant_mir::{Builder, Flags, FrameLayout, Inst, Opcode, Operand, PhysReg, Shape, op};

use crate::immediates::{self, Step};
use crate::modifiers::{Cond, Extend};
use crate::registers::{FPR64, FPR128, GPR, SCRATCH, ZR, x};
use crate::table::*;

/// See [`Frames::expand`](extant_codegen::frame::Frames::expand).
pub fn expand(b: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
    let operand = |b: &Builder, index: usize| b.operands(inst)[index];
    match b[inst].opcode() {
        op::COPY => copy(b, operand(b, 0).phys(), operand(b, 1).phys()),
        op::SPILL | op::RELOAD => slots::spill_or_reload(b, inst, layout),
        op::JUMP => _ = b.emit(B, (), operand(b, 0)),
        op::RETURN => _ = b.emit(RET, (), ()),
        op::CALL | op::TAIL_CALL => call(b, inst),
        CONSTANT | LONG_CONSTANT => constant(b, operand(b, 0).phys(), operand(b, 1).imm()),
        FLOAT_CONSTANT => {
            constant(b, SCRATCH, operand(b, 1).imm());
            b.emit_shaped(FMOV_TO_FLOAT, Shape::S64, operand(b, 0), SCRATCH);
        }
        POOL_CONSTANT => {
            b.emit_shaped(ADRP, Shape::S64, SCRATCH, operand(b, 1));
            b.emit_shaped(FLDR, b[inst].shape, operand(b, 0), (SCRATCH, operand(b, 1), 0));
        }
        ADDRESS => address(b, operand(b, 0), operand(b, 1), [ADRP, ADD_LOW]),
        GOT_ADDRESS => address(b, operand(b, 0), operand(b, 1), [ADRP_GOT, LDR_GOT]),
        TLS_OFFSET => {
            let variable = operand(b, 1);
            b.emit_shaped(ADRP_DESCRIPTOR, Shape::S64, x(0), variable);
            b.emit_shaped(LDR_DESCRIPTOR, Shape::S64, x(1), (x(0), variable));
            b.emit_shaped(ADD_DESCRIPTOR, Shape::S64, x(0), (x(0), variable));
            b.emit_shaped(BLR_DESCRIPTOR, Shape::S64, (), (x(1), variable));
        }
        SELECT_VECTOR => {
            b.emit(B_COND, (), (Cond(operand(b, 3).imm() as u8), 8));
            b.emit(MOV_VECTOR, operand(b, 0), operand(b, 2));
        }
        ATOMIC_LOOP => atomics::read_modify_write(b, inst),
        CAS_LOOP => atomics::compare_exchange(b, inst),
        _ => return slots::resolve(b, inst, layout),
    }
    false
}

/// An early Cortex-A53 can get a 64-bit multiply-accumulate wrong if it comes straight after a memory access.
pub fn separate_accumulation(b: &mut Builder, inst: Inst) {
    if matches!(b[inst].opcode(), MADD | MSUB | SMADDL | SMSUBL | UMADDL | UMSUBL) && b[inst].shape == Shape::S64 {
        b.emit(NOP, (), ());
    }
}

fn call(b: &mut Builder, inst: Inst) {
    let callee = b.inputs(inst)[0];
    let (direct, indirect) = if b[inst].opcode() == op::CALL { (BL, BLR) } else { (B, BR) };
    match callee {
        Operand::Symbol(symbol, _) if b[inst].flags.contains(Flags::BINDS_EAGERLY) && !b[symbol].is_direct => {
            // With BTI, a jump through this register may land on the mark for calls.
            address(b, SCRATCH.into(), callee, [ADRP_GOT, LDR_GOT]);
            b.emit(indirect, (), SCRATCH)
        }
        Operand::Symbol(..) => b.emit(direct, (), callee),
        _ => b.emit(indirect, (), callee),
    };
}

fn address(b: &mut Builder, result: Operand, symbol: Operand, [page, rest]: [Opcode; 2]) {
    b.emit_shaped(page, Shape::S64, result, symbol);
    b.emit_shaped(rest, Shape::S64, result, (result, symbol));
}

fn copy(b: &mut Builder, to: PhysReg, from: PhysReg) {
    match b.machine.register(to).class {
        GPR => _ = b.emit_shaped(MOV, Shape::S64, to, from),
        FPR64 => _ = b.emit_shaped(FMOV, Shape::S64, to, from),
        FPR128 => _ = b.emit(MOV_VECTOR, to, from),
        _ => b.machine.part_copies(to, from).into_iter().for_each(|(to, from)| copy(b, to, from)),
    }
}

fn constant(b: &mut Builder, result: PhysReg, value: i64) {
    let (bits, steps) = immediates::steps(value);
    let shape = Shape::new(1, bits);
    for step in steps {
        match step {
            Step::Zeros(chunk, shift) => b.emit_shaped(MOVZ, shape, result, (chunk, shift)),
            Step::Ones(chunk, shift) => b.emit_shaped(MOVN, shape, result, (chunk, shift)),
            Step::Pattern(pattern) => b.emit_shaped(ORR_IMM, shape, result, (ZR, pattern)),
            Step::Keep(chunk, shift) => b.emit_shaped(MOVK, shape, result, (result, chunk, shift)),
        };
    }
}

/// `result = base + value`, for any value. The base is not the scratch register, which this may overwrite.
pub fn add_constant(b: &mut Builder, result: PhysReg, base: PhysReg, value: i64) {
    let (opcode, size) = (if value < 0 { SUB_IMM } else { ADD_IMM }, value.unsigned_abs() as i64);
    if immediates::is_arithmetic(size) {
        b.emit_shaped(opcode, Shape::S64, result, (base, size));
    } else if size >> 24 == 0 {
        b.emit_shaped(opcode, Shape::S64, result, (base, size & !0xfff));
        b.emit_shaped(opcode, Shape::S64, result, (result, size & 0xfff));
    } else {
        constant(b, SCRATCH, value);
        b.emit_shaped(ADD_EXT, Shape::S64, result, (base, SCRATCH, Extend::Uxtx.by(0)));
    }
}
