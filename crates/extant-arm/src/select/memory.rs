//! Loads, stores, their addresses, and atomics.

use extant_codegen::select::{Selector, Shift};
use extant_mir::{Inst, Leaf, Operand, Ordering, Reg, Shape, Ty, op};

use super::float::{suits_float_register, to_integer};
use super::leaves::address_of;
use crate::fields::{Reach, mode};
use crate::table::*;
use crate::{Arm, Features, immediates};

/// How much of the reach of an access to leave for the spills, which lie nearer to the stack pointer than locals.
const SPILL_MARGIN: i64 = 128;

/// The operands of [`Field::Address`](crate::fields::Field::Address) for `address`.
pub fn address(s: &mut Selector, address: Reg, reach: Reach) -> [Operand; 3] {
    let immediate = |base: Operand, offset: i64| [base, offset.into(), 0.into()];
    let (base, offset) = s.base_and_offset(address, |offset| reach.fits(offset));
    let (whole, offset) = match s.leaf(base) {
        Some(Leaf::Slot(slot, start)) => {
            let offset = start.wrapping_add(offset);
            if reach.fits(s.slot_distance(slot).saturating_add(offset).saturating_add(SPILL_MARGIN)) {
                return immediate(Operand::Slot(slot, 0), offset);
            }
            (Leaf::Slot(slot, offset & !(reach.mask() as i64)), offset)
        }
        Some(Leaf::Symbol(symbol, start)) => {
            let offset = start.wrapping_add(offset);
            (Leaf::Symbol(symbol, offset & !(reach.mask() as i64)), offset)
        }
        _ if base != address => return immediate(base.into(), offset),
        _ => return indexed(s, address, reach).unwrap_or(immediate(address.into(), 0)),
    };
    immediate(s.add_leaf(Ty::I32, whole).into(), offset & reach.mask() as i64)
}

fn indexed(s: &mut Selector, address: Reg, reach: Reach) -> Option<[Operand; 3]> {
    let difference =
        s.produced_by(address, op::G_SUB).filter(|&inst| s.is_only_an_address(address) && s.is_not_hotter(inst));
    let (a, b) = s.pair(s.address_terms(address).or(difference)?);
    if let Some(offset) = s.constant(b).filter(|_| difference.is_none()) {
        // Nearby fields share the high part.
        let low = offset & reach.mask() as i64;
        if immediates::fits(offset - low) {
            return Some([
                s.value(ADD, Ty::I32, (a, i64::from((offset - low) as u32), 0, 0)).into(),
                low.into(),
                0.into(),
            ]);
        }
    }
    let index = |reg: Reg| if reach == Reach::Word { s.shifted(reg, true) } else { (reg, 0) };
    let swaps = difference.is_none() && index(b).0 == b && index(a).0 != a;
    let (base, (index, shift)) = if swaps { (b, index(a)) } else { (a, index(b)) };
    let sign = if difference.is_some() { mode::MINUS } else { 0 };
    (reach != Reach::Float).then(|| [base.into(), index.into(), Operand::Imm(shift | sign)])
}

impl Arm {
    pub(super) fn load(&self, s: &mut Selector, inst: Inst) {
        let (result, pointer, access) = (s.result(inst), s.input(inst, 0), s[inst].access);
        let ty = s.ty(result);
        let (opcode, reach) = match (access.bytes, s[inst].opcode() == op::G_SEXTLOAD) {
            _ if ty.is_float() => (VLDR, Reach::Float),
            (1, false) => (LDRB, Reach::Word),
            (1, true) => (LDRSB, Reach::Half),
            (2, false) => (LDRH, Reach::Half),
            (2, true) => (LDRSH, Reach::Half),
            _ => (LDR, Reach::Word),
        };
        let address = address(s, pointer, reach);
        let load = s.emit_shaped(opcode, if ty.is_float() { Shape::of(ty) } else { Shape::NONE }, result, &address[..]);
        s[load].access = access;
        if access.ordering.acquires() {
            self.barrier(s);
        }
    }

    pub(super) fn store(&self, s: &mut Selector, inst: Inst) {
        let ((value, pointer), access) = (s.pair(inst), s[inst].access);
        let conversion = s.foldable(value, op::G_FPTOSI).or(s.foldable(value, op::G_FPTOUI));
        let value = conversion.filter(|_| suits_float_register(access)).map_or(value, |inst| to_integer(s, inst));
        let ty = s.ty(value);
        let (opcode, reach, value) = match (access.bytes, s.constant(value)) {
            (4, Some(bits)) => (STR, Reach::Word, s.add_constant(Ty::I32, bits)),
            _ if ty.is_float() => (VSTR, Reach::Float, value),
            (1, Some(bits)) => (STRB, Reach::Word, s.add_constant(Ty::I32, bits & 0xff)),
            (1, _) => (STRB, Reach::Word, s.low_bits_of(value, 8)),
            (2, _) => match s.swapped_halfword(value, op::G_LSHR).filter(|_| s.use_count(value) == 1) {
                Some(unswapped) => (STRH, Reach::Half, s.value(REV16, Ty::I32, unswapped)),
                None => (STRH, Reach::Half, s.low_bits_of(value, 16)),
            },
            _ => (STR, Reach::Word, value),
        };
        if access.ordering.releases() {
            self.barrier(s);
        }
        let [base, offset, mode] = address(s, pointer, reach);
        let store = s.emit_shaped(
            opcode,
            if opcode == VSTR { Shape::of(ty) } else { Shape::NONE },
            (),
            (value, base, offset, mode),
        );
        s[store].access = access;
        if access.ordering == Ordering::Sequential {
            self.barrier(s);
        }
    }

    pub(super) fn barrier(&self, s: &mut Selector) {
        if self.has(Features::V7) {
            s.emit(DMB, (), ());
        } else {
            let zero = s.add_constant(Ty::I32, 0);
            s.emit(DMB_V6, (), zero);
        }
    }

    pub(super) fn atomic(&self, s: &mut Selector, inst: Inst) {
        let (old, access, mut inputs) = (s.result(inst), s[inst].access, s.copied_inputs(inst));
        let [new, status] = [(); 2].map(|()| s.add_reg(Ty::I32));
        if access.ordering.releases() {
            self.barrier(s);
        }
        let selected = if s[inst].opcode() == op::G_CMPXCHG {
            if access.bytes < 4 {
                inputs[1] = s.value(if access.bytes == 1 { UXTB } else { UXTH }, Ty::I32, (inputs[1], 0)).into();
            }
            s.emit(CAS_LOOP, (old, status), &inputs[..])
        } else {
            s.emit(ATOMIC_LOOP, (old, new, status), &inputs[..])
        };
        s[selected].access = access;
        if access.ordering.acquires() {
            self.barrier(s);
        }
    }
}

/// Only data can be prefetched on every CPU; the rest is a hint that is free to ignore.
pub fn prefetch(s: &mut Selector, inst: Inst) {
    if s.inputs(inst)[3].imm() != 0 {
        let (base, offset) = s.base_and_offset(s.input(inst, 0), |offset| Reach::Word.fits(offset));
        s.emit(PLD, (), (base, offset, 0));
    }
}

pub fn indirect_jump(s: &mut Selector, inst: Inst) {
    let mut inputs = s.copied_inputs(inst);
    let Operand::Symbol(symbol, _) = inputs.get(1).copied().unwrap_or(inputs[0]) else {
        s.emit(BX, (), &inputs[..]);
        return;
    };
    let (table, settings) = (s.add_reg(Ty::I32), s.settings);
    address_of(s, table, symbol, 0, settings);
    inputs[0] = s.value(LDR, Ty::I32, (table, inputs[0], Shift::Lsl.by(2))).into();
    inputs.insert(0, table.into());
    s.emit(ADD_PC, (), &inputs[..]);
}
