//! Loads, stores and jumps through memory.

use extant_codegen::select::Selector;
use extant_mir::{Access, Inst, Ordering, Reg, Shape, Ty, VectorMatch, op};

use super::addressing::address;
use super::{compute, float, is_immediate};
use crate::address::{Address, MemoryBuilder, Reference};
use crate::table::*;

fn size_of(access: Access) -> Shape {
    Shape::new(1, access.bytes * 8)
}

pub fn load(s: &mut Selector, inst: Inst) {
    let (result, access) = (s.result(inst), s[inst].access);
    let (ty, at) = (s.ty(result), address(s, s.input(inst, 0)));
    match access.bytes {
        _ if ty.is_scalar_int() => load_integer(s, result, s[inst].opcode() == op::G_SEXTLOAD, at, access),
        1 | 2 => {
            let bits = s.add_reg(Ty::I32);
            load_integer(s, bits, false, at, access);
            s.emit_shaped(MOVD_IN, Shape::S32, result, bits);
        }
        10 => {
            let significand = s.add_reg(Ty::F64);
            s.access_at((FLOAD, Shape::S64), significand, (), at, access.piece(0, 8));
            s.access_at((in_memory(PINSRW), Shape::NONE), result, (significand, 4), at.plus(8), access.piece(8, 2));
        }
        32 => s.access_at((wide(FLOAD), Shape::S128), result, (), at, access),
        _ => s.access_at((FLOAD, size_of(access)), result, (), at, access),
    }
}

fn load_integer(s: &mut Selector, result: Reg, is_signed: bool, at: Address, access: Access) {
    let whole = Shape::of(s.ty(result));
    let instruction = match (access.bytes, is_signed) {
        (1, false) => (LOAD_ZX8, Shape::S32),
        (2, false) => (LOAD_ZX16, Shape::S32),
        (1, true) => (LOAD_SX8, whole),
        (2, true) => (LOAD_SX16, whole),
        (4, true) if whole == Shape::S64 => (LOAD_SX32, whole),
        _ => (LOAD, size_of(access)),
    };
    s.access_at(instruction, result, (), at, access);
}

pub fn store(s: &mut Selector, inst: Inst) {
    let ((value, pointer), access) = (s.pair(inst), s[inst].access);
    let (ty, at) = (s.ty(value), address(s, pointer));
    if access.bytes == 32 {
        return s.access_at((wide(FSTORE), Shape::S128), (), value, at, access);
    }
    let size = size_of(access);
    let number = match s.constant(value) {
        _ if ty.is_vector() && access.bytes <= 4 => s.constant_bits(value).map(|bits| bits as i64),
        constant => constant.filter(|&bits| access.bytes <= 8 && (!ty.is_vector() || matches!(bits, 0 | -1))),
    };
    let constant = number.map(|bits| Ty::int(size.bits()).signed(bits));
    match (constant, access.bytes) {
        _ if access.ordering == Ordering::Sequential => {
            let old = s.add_reg_like(value);
            s.access_at((XCHG, size), old, value, at, access);
        }
        (Some(bits), _) if is_immediate(bits) => s.access_at((STORE_IMM, size), (), bits, at, access),
        (Some(bits), _) => {
            let bits = s.add_constant(Ty::I64, bits);
            s.access_at((STORE, size), (), bits, at, access);
        }
        _ if ty.is_scalar_int() => {
            let low = s.low_bits_of(value, size.bits());
            s.access_at((STORE, size), (), low, at, access);
        }
        (_, 1 | 2) => {
            let bits = compute(s, MOVD_OUT, Ty::I32, value);
            s.access_at((STORE, size), (), bits, at, access);
        }
        (_, 10) => {
            let exponent = s.value(PEXTRW, Ty::I32, (value, 4));
            s.access_at((FSTORE, Shape::S64), (), value, at, access.piece(0, 8));
            s.access_at((STORE, Shape::S16), (), exponent, at.plus(8), access.piece(8, 2));
        }
        _ => s.access_at((FSTORE, size), (), value, at, access),
    }
}

pub fn masked_access(s: &mut Selector, inst: Inst) {
    let mut inputs = s.copied_inputs(inst);
    let pointer = inputs.pop().expect("an access has an address").reg();
    let (ty, at) = (s.ty(inputs[0].reg()), address(s, pointer));
    let (opcode, result) = match s[inst].opcode() {
        op::G_MASKED_LOAD => (VMASKLOAD, Some(s.result(inst))),
        _ => (VMASKSTORE, None),
    };
    s.emit_at(float::for_type(opcode, ty), float::shape_of(ty), result.as_slice(), &inputs[..], at);
}

pub fn prefetch(s: &mut Selector, inst: Inst) {
    let [locality, is_data] = [2, 3].map(|index| s.inputs(inst)[index].imm());
    if is_data != 0 {
        let at = address(s, s.input(inst, 0));
        s.emit_at(PREFETCH, Shape::new(1, 8 << locality), (), (), at);
    }
}

pub fn indirect_jump(s: &mut Selector, inst: Inst) {
    let mut inputs = s.copied_inputs(inst);
    if s[inst].opcode() == op::G_BRJT {
        let [table, distance] = [Ty::I64; 2].map(|ty| s.add_reg(ty));
        s.emit_at(LEA, Shape::S64, table, (), Address::of_symbol(inputs[1], Reference::Direct));
        s.access_at((LOAD_SX32, Shape::S64), distance, (), Address::indexed(table, inputs[0], 2), Access::aligned(4));
        inputs[0] = compute(s, ADD, Ty::I64, (distance, table)).into();
    }
    s.emit(JMP_INDIRECT, (), &inputs[..]);
}
