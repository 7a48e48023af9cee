//! Constants, and the addresses of symbols and slots.

use extant_abi::{Abi, call_runtime};
use extant_codegen::select::Selector;
use extant_mir::{Builder, Inst, Leaf, Operand, Reg, Shape, SymbolData, TlsModel, Ty, op};

use super::{emit, value};
use crate::constants::{is_immediate, steps};
use crate::registers::{TP, ZERO};
use crate::table::*;

pub fn materialize(b: &mut Builder, result: Reg, leaf: Leaf) {
    match leaf {
        Leaf::Constant(bits) if b.ty(result).is_float() => float(b, result, bits),
        Leaf::Constant(constant) => integer(b, result, constant),
        Leaf::Symbol(symbol, offset) if is_within_reach(&b[symbol], offset) => {
            emit(b, ADDRESS, result, Operand::Symbol(symbol, offset))
        }
        Leaf::Symbol(symbol, offset) => {
            let opcode = if b[symbol].is_direct { ADDRESS } else { GOT_ADDRESS };
            let start = if offset == 0 { result } else { b.add_reg(Ty::I64) };
            emit(b, opcode, start, Operand::Symbol(symbol, 0));
            if offset != 0 {
                add_offset(b, result, start, offset);
            }
        }
        Leaf::Slot(slot, offset) => emit(b, ADDI, result, (Operand::Slot(slot, offset), 0)),
        Leaf::Undefined => unreachable!("an undefined value needs no instruction"),
    }
}

/// Whether an `auipc` surely reaches `offset` bytes from `symbol`.
pub fn is_within_reach(symbol: &SymbolData, offset: i64) -> bool {
    symbol.is_direct && (0..=symbol.size.min(1 << 20) as i64).contains(&offset)
}

fn integer(b: &mut Builder, result: Reg, constant: i64) {
    match steps(constant).len() {
        ..=2 => emit(b, CONSTANT, result, constant),
        3 => emit(b, LONG_CONSTANT, result, constant),
        _ => from_pool(b, result, Shape::S64, constant),
    }
}

fn float(b: &mut Builder, result: Reg, bits: i64) {
    let ty = b.ty(result);
    let (shape, bits) = if ty == Ty::F16 { (Shape::S32, bits | !0xffff) } else { (Shape::of(ty), bits) };
    match steps(bits).len() {
        _ if bits == 0 => _ = b.emit_shaped(FMV_FROM_X, shape, result, ZERO),
        1 => _ = b.emit_shaped(FLOAT_CONSTANT, shape, result, bits),
        _ => from_pool(b, result, shape, bits),
    }
}

fn from_pool(b: &mut Builder, result: Reg, shape: Shape, bits: i64) {
    let symbol = b.pool_constant(&bits.to_le_bytes()[..shape.bits() as usize / 8]);
    b.emit_shaped(POOL_CONSTANT, shape, result, Operand::Symbol(symbol, 0));
}

fn add_offset(b: &mut Builder, result: Reg, base: Reg, offset: i64) {
    if is_immediate(offset) {
        return emit(b, ADDI, result, (base, offset));
    }
    let distance = b.add_reg(Ty::I64);
    integer(b, distance, offset);
    emit(b, ADD, result, (base, distance));
}

/// RISC-V has no sequence of its own for the local-dynamic model.
pub fn thread_local(s: &mut Selector, inst: Inst, abi: &dyn Abi) {
    let Operand::Symbol(symbol, offset) = s.inputs(inst)[0] else { unreachable!("G_TLS_ADDRESS names a symbol") };
    let (result, variable) = (s.result(inst), Operand::Symbol(symbol, 0));
    let start = match s[symbol].tls {
        Some(TlsModel::LocalExec) => {
            let high = s.value(LUI_THREAD, Ty::I64, variable);
            let near = value(s, ADD, Ty::I64, (high, TP));
            s.value(ADDI_THREAD, Ty::I64, (near, variable))
        }
        Some(TlsModel::InitialExec) => {
            let distance = s.value(THREAD_OFFSET, Ty::I64, variable);
            value(s, ADD, Ty::I64, (distance, TP))
        }
        _ => {
            let index = s.value(THREAD_INDEX, Ty::I64, variable);
            call_runtime(s, abi, "__tls_get_addr", &[index], &[Ty::I64])[0]
        }
    };
    match offset {
        0 => _ = s.emit(op::COPY, result, start),
        _ => add_offset(s, result, start, offset),
    }
}
