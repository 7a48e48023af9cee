//! Constants, and the addresses of symbols and slots.

use extant_asm::forms::float_to_byte;
use extant_codegen::select::Selector;
use extant_mir::{Builder, Inst, Leaf, Operand, Reg, Settings, Shape, Symbol, TlsModel, Ty};

use crate::immediates;
use crate::registers::{x, x_units};
use crate::select::vector;
use crate::table::*;

pub fn materialize(builder: &mut Builder, result: Reg, leaf: Leaf, _: &Settings) {
    let ty = builder.ty(result);
    match leaf {
        Leaf::Constant(value) if ty.is_scalar_int() => integer(builder, result, ty.unsigned(value) as i64),
        Leaf::Constant(0) => _ = builder.emit(FZERO, result, ()),
        Leaf::Constant(value) if ty.is_vector() => vector::materialize(builder, result, value),
        Leaf::Constant(bits) => float(builder, result, bits),
        Leaf::Symbol(symbol, offset) => symbol_address(builder, result, symbol, offset),
        Leaf::Slot(slot, offset) => {
            _ = builder.emit_shaped(ADD_IMM, Shape::S64, result, (Operand::Slot(slot, offset), 0))
        }
        Leaf::Undefined => unreachable!("an undefined value needs no instruction"),
    }
}

fn integer(builder: &mut Builder, result: Reg, value: i64) {
    builder.emit(if immediates::steps(value).1.len() <= 2 { CONSTANT } else { LONG_CONSTANT }, result, value);
}

fn float(builder: &mut Builder, result: Reg, bits: i64) {
    let ty = builder.ty(result);
    let code = float_to_byte(bits, ty.bits().max(32)).filter(|_| matches!(ty, Ty::F32 | Ty::F64));
    if let Some(code) = code {
        builder.emit_shaped(FMOV_IMM, Shape::of(ty), result, i64::from(code));
    } else if ty.total_bits() <= 64 && !ty.is_vector() && immediates::steps(ty.unsigned(bits) as i64).1.len() == 1 {
        builder.emit(FLOAT_CONSTANT, result, ty.unsigned(bits) as i64);
    } else {
        let lane = &i128::from(bits).to_le_bytes()[..ty.element().bytes() as usize];
        let constant = builder.pool_constant(&lane.repeat(ty.lanes() as usize));
        builder.emit_shaped(POOL_CONSTANT, Shape::new(1, ty.total_bits()), result, Operand::Symbol(constant, 0));
    }
}

fn symbol_address(builder: &mut Builder, result: Reg, symbol: Symbol, offset: i64) {
    let data = builder[symbol];
    let opcode = if data.is_direct { ADDRESS } else { GOT_ADDRESS };
    if offset == 0 || (data.is_direct && (0..=data.size.min(1 << 20) as i64).contains(&offset)) {
        builder.emit(opcode, result, Operand::Symbol(symbol, offset));
    } else {
        let base = builder.value(opcode, Ty::I64, Operand::Symbol(symbol, 0));
        add_offset(builder, result, base, offset);
    }
}

fn add_offset(builder: &mut Builder, result: Reg, base: Reg, offset: i64) {
    if immediates::is_arithmetic(offset) {
        builder.emit_shaped(ADD_IMM, Shape::S64, result, (base, offset));
    } else {
        let distance = builder.add_reg(Ty::I64);
        integer(builder, distance, offset);
        builder.emit_shaped(ADD, Shape::S64, result, (base, distance, 0));
    }
}

pub fn thread_local(s: &mut Selector, inst: Inst) {
    let Operand::Symbol(symbol, offset) = s.inputs(inst)[0] else { unreachable!("G_TLS_ADDRESS names a symbol") };
    let variable = Operand::Symbol(symbol, 0);
    let result = s.result(inst);
    let start = if offset == 0 { result } else { s.add_reg(Ty::I64) };
    let distance = match s[symbol].tls {
        Some(TlsModel::LocalExec) => None,
        Some(TlsModel::InitialExec) => {
            let page = s.value_shaped(ADRP_GOT_TP, Shape::S64, Ty::I64, variable);
            Some(s.value_shaped(LDR_GOT_TP, Shape::S64, Ty::I64, (page, variable)))
        }
        _ => {
            let (distance, clobbers) = (s.add_reg(Ty::I64), s.clobbers(x_units(0, 1) | x_units(30, 30)));
            s.emit(TLS_OFFSET, Operand::fixed(distance, x(0)), (variable, clobbers));
            Some(distance)
        }
    };
    let thread = s.value_shaped(MRS_TP, Shape::S64, Ty::I64, ());
    match distance {
        Some(distance) => s.emit_shaped(ADD, Shape::S64, start, (thread, distance, 0)),
        None => {
            let high = s.value_shaped(ADD_TP_HIGH, Shape::S64, Ty::I64, (thread, variable));
            s.emit_shaped(ADD_TP_LOW, Shape::S64, start, (high, variable))
        }
    };
    if offset != 0 {
        add_offset(s, result, start, offset);
    }
}
