//! Constants, and the addresses of symbols and slots.

use extant_abi::call_runtime;
use extant_asm::forms::float_to_byte;
use extant_codegen::select::Selector;
use extant_mir::{Builder, Inst, Leaf, Opcode, Operand, Reg, Settings, Shape, Symbol, TlsModel, Ty, pack};

use super::define;
use crate::immediates::{chunks, fits};
use crate::table::*;
use crate::{Arm, Features};

/// The inputs of an instruction that loads the literal `word` for a symbol.
fn literal(word: Opcode, symbol: Symbol, offset: i64) -> (Operand, i64) {
    (Operand::Symbol(symbol, offset), word.row() as i64)
}

pub fn address_of(builder: &mut Builder, result: Reg, symbol: Symbol, offset: i64, settings: &Settings) {
    if !settings.position_independent {
        builder.emit(LITERAL, result, literal(WORD_ABSOLUTE, symbol, offset));
    } else if builder[symbol].is_direct {
        builder.emit(PC_RELATIVE, result, literal(WORD_RELATIVE, symbol, offset));
    } else {
        let start = if offset == 0 { result } else { builder.add_reg(Ty::I32) };
        builder.emit(PC_INDIRECT, start, literal(WORD_GOT, symbol, 0));
        add_offset(builder, result, start, offset);
    }
}

/// Defines `result` as `base + offset`, unless the offset is zero.
fn add_offset(builder: &mut Builder, result: Reg, mut base: Reg, offset: i64) {
    let mut chunks = chunks(offset.abs()).peekable();
    while let Some(chunk) = chunks.next() {
        let sum = if chunks.peek().is_some() { builder.add_reg(Ty::I32) } else { result };
        builder.emit(if offset < 0 { SUB } else { ADD }, sum, (base, chunk, 0, 0));
        base = sum;
    }
}

impl Arm {
    pub(super) fn materialize_leaf(&self, builder: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings) {
        match leaf {
            Leaf::Constant(value) if builder.ty(result) == Ty::I32 => self.integer(builder, result, value),
            Leaf::Constant(lane) if builder.ty(result).is_vector() => {
                let bits = pack(builder.ty(result), std::iter::repeat(lane));
                self.vector_constant(builder, result, bits, settings);
            }
            Leaf::Constant(bits) => self.float(builder, result, bits),
            Leaf::Symbol(symbol, offset) => address_of(builder, result, symbol, offset, settings),
            Leaf::Slot(slot, offset) => _ = builder.emit(ADD, result, (Operand::Slot(slot, offset), 0, 0, 0)),
            Leaf::Undefined => unreachable!("an undefined value needs no instruction"),
        }
    }

    fn integer(&self, builder: &mut Builder, result: Reg, value: i64) {
        let (value, complement) = (i64::from(value as u32), i64::from(!value as u32));
        match value {
            _ if fits(value) => builder.emit(MOV, result, (value, 0, 0)),
            _ if fits(complement) => builder.emit(MVN, result, (complement, 0, 0)),
            ..=0xffff if self.has(Features::V7) => builder.emit(MOVW, result, value),
            _ => builder.emit(CONSTANT, result, value),
        };
    }

    fn float(&self, builder: &mut Builder, result: Reg, bits: i64) {
        let ty = builder.ty(result);
        if let Some(byte) = float_to_byte(bits, ty.bits()).filter(|_| self.has(Features::VFP3)) {
            builder.emit_shaped(VMOV_IMM, Shape::of(ty), result, i64::from(byte));
            return;
        }
        if ty == Ty::F64
            && self.has(Features::NEON)
            && self.vector_immediate(builder, result, u128::from(bits as u64)).is_some()
        {
            return;
        }
        builder.emit_shaped(FLOAT_LITERAL, Shape::of(ty), result, bits);
    }

    pub(super) fn thread_pointer(&self, s: &mut Selector) -> Reg {
        if self.has(Features::THREAD_REGISTER) {
            s.value(READ_TP, Ty::I32, ())
        } else {
            call_runtime(s, self, "__aeabi_read_tp", &[], &[Ty::I32])[0]
        }
    }

    pub(super) fn thread_local(&self, s: &mut Selector, inst: Inst) {
        let Operand::Symbol(symbol, offset) = s.inputs(inst)[0] else { unreachable!("G_TLS_ADDRESS names a symbol") };
        let start = match s[symbol].tls {
            Some(model @ (TlsModel::LocalExec | TlsModel::InitialExec)) => {
                let (opcode, word) =
                    if model == TlsModel::LocalExec { (LITERAL, WORD_TP) } else { (PC_INDIRECT, WORD_GOT_TP) };
                let (thread, distance) = (self.thread_pointer(s), s.value(opcode, Ty::I32, literal(word, symbol, 0)));
                s.value(ADD, Ty::I32, (thread, distance, 0, 0))
            }
            _ => {
                let index = s.value(PC_RELATIVE, Ty::I32, literal(WORD_TLS_INDEX, symbol, 0));
                call_runtime(s, self, "__tls_get_addr", &[index], &[Ty::I32])[0]
            }
        };
        match offset {
            0 => define(s, inst, extant_mir::op::COPY, start),
            _ => {
                let result = s.result(inst);
                add_offset(s, result, start, offset);
            }
        }
    }
}
