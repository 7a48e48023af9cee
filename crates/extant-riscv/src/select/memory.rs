//! Loads, stores, and their addresses.

use extant_codegen::select::Selector;
use extant_mir::{Access, Inst, Leaf, Operand, Ordering, Reg, Shape, Ty, op};
use smallvec::{SmallVec, smallvec};

use super::atomics::{READS, READS_AND_WRITES, WRITES, fence};
use super::leaves::is_within_reach;
use super::{is_repeated, or_zero, value};
use crate::constants::{is_immediate, two_immediates};
use crate::relocations::split;
use crate::table::*;

/// The operands that name `address` in the access `inst`: a base and an offset, or else a symbol alone.
fn address(s: &mut Selector, inst: Inst, address: Reg) -> SmallVec<[Operand; 3]> {
    let (base, offset) = s.base_and_offset(address, is_immediate);
    let (base, offset) = match s.leaf(base) {
        Some(Leaf::Slot(slot, start)) => {
            let offset = start.wrapping_add(offset);
            if is_immediate(s.slot_distance(slot).wrapping_add(offset)) {
                return smallvec![Operand::Slot(slot, 0), offset.into()];
            }
            let (high, low) = split(offset);
            (s.add_leaf(Ty::I64, Leaf::Slot(slot, high)), low)
        }
        Some(Leaf::Symbol(symbol, start)) => {
            let offset = start.wrapping_add(offset);
            if is_within_reach(&s[symbol], offset) && !s.has_several_offsets(symbol) && !is_repeated(s, inst) {
                return smallvec![Operand::Symbol(symbol, offset)];
            }
            let (high, low) = split(offset);
            (s.add_leaf(Ty::I64, Leaf::Symbol(symbol, high)), low)
        }
        _ if base == address => far_field(s, address).unwrap_or((address, 0)),
        _ => (base, offset),
    };
    smallvec![base.into(), offset.into()]
}

/// If `address` is far from a register: a base that nearby fields share, and the rest.
fn far_field(s: &mut Selector, address: Reg) -> Option<(Reg, i64)> {
    let (base, distance) = s.pair(s.produced_by(address, op::G_ADD).filter(|_| s.is_only_an_address(address))?);
    let offset = s.constant(distance).filter(|&offset| !is_immediate(offset))?;
    if let Some((high, low)) = two_immediates(offset) {
        return Some((value(s, ADDI, Ty::I64, (base, high)), low));
    }
    let (high, low) = split(offset);
    let high = s.add_constant(Ty::I64, high);
    Some((value(s, ADD, Ty::I64, (base, high)), low))
}

pub fn load(s: &mut Selector, inst: Inst) {
    let (result, access) = (s.result(inst), s[inst].access);
    let is_partial = 8 * access.bytes < s.ty(result).bits();
    let opcodes = match s[inst].opcode() {
        _ if s.ty(result).is_float() => [FLOAD_GLOBAL, FLOAD],
        op::G_ZEXTLOAD if is_partial => [LOADU_GLOBAL, LOADU],
        op::G_LOAD if access.bytes < 4 => [LOADU_GLOBAL, LOADU],
        _ => [LOAD_GLOBAL, LOAD],
    };
    let address = address(s, inst, s.input(inst, 0));
    if access.ordering == Ordering::Sequential {
        fence(s, access.ordering);
    }
    let load = s.emit_shaped(opcodes[address.len() - 1], Shape::new(1, 8 * access.bytes), result, &address[..]);
    s[load].access = access;
    if access.ordering.acquires() {
        s.emit(FENCE, (), (READS, READS_AND_WRITES));
    }
}

pub fn store(s: &mut Selector, inst: Inst) {
    let ((stored, pointer), access) = (s.pair(inst), s[inst].access);
    let (opcodes, stored) = match s.constant(stored) {
        Some(bits) => ([STORE_GLOBAL, STORE], s.add_constant(Ty::I64, Ty::int(8 * access.bytes).signed(bits))),
        None if s.ty(stored).is_float() => ([FSTORE_GLOBAL, FSTORE], stored),
        None => ([STORE_GLOBAL, STORE], s.low_bits_of(stored, 8 * access.bytes)),
    };
    let mut inputs = address(s, inst, pointer);
    let opcode = opcodes[inputs.len() - 1];
    inputs.insert(0, or_zero(s, stored));
    if access.ordering.releases() {
        s.emit(FENCE, (), (READS_AND_WRITES, WRITES));
    }
    let store = s.emit_shaped(opcode, Shape::new(1, 8 * access.bytes), (), &inputs[..]);
    s[store].access = access;
    if access.ordering == Ordering::Sequential {
        fence(s, access.ordering);
    }
}

pub fn indirect_jump(s: &mut Selector, inst: Inst) {
    let mut inputs = s.copied_inputs(inst);
    if s[inst].opcode() == op::G_BRJT {
        let table = s.value(ADDRESS, Ty::I64, inputs[1]);
        let offset = value(s, SLLI, Ty::I64, (inputs[0], 2));
        let entry = value(s, ADD, Ty::I64, (offset, table));
        let distance = s.add_reg(Ty::I64);
        let load = s.emit_shaped(LOAD, Shape::S32, distance, (entry, 0));
        s[load].access = Access::plain(4, 2);
        inputs[0] = value(s, ADD, Ty::I64, (distance, table)).into();
    }
    s.emit(JR, (), &inputs[..]);
}
