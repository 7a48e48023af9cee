//! Loads, stores, and their addresses.

use extant_codegen::select::Selector;
use extant_mir::{Access, Inst, Leaf, Operand, Reg, Shape, Symbol, Ty, op};

use super::operands::{extended, or_zero};
use crate::fields::is_offset;
use crate::immediates;
use crate::modifiers::Extend;
use crate::registers::ZR;
use crate::table::*;

/// The operands of [`Field::Address`](crate::fields::Field::Address) that reach `bytes` at `address`.
pub fn address(s: &mut Selector, address: Reg, bytes: u32) -> [Operand; 3] {
    let immediate = |base: Operand, offset: i64| [base, offset.into(), 0.into()];
    let (base, offset) = s.base_and_offset(address, |offset| is_offset(offset, bytes));
    match s.leaf(base) {
        Some(Leaf::Slot(slot, start)) => return immediate(Operand::Slot(slot, start), offset),
        Some(Leaf::Symbol(symbol, start)) => return symbolic(s, symbol, start.wrapping_add(offset), bytes),
        _ if base != address => return immediate(base.into(), offset),
        _ => {}
    }
    let Some(sum) = s.address_terms(address) else { return immediate(address.into(), 0) };
    let (a, b) = s.pair(sum);
    if let Some(offset) = s.constant(b) {
        // Nearby fields share the high part.
        let (high, low) = (offset & !0xfff, offset & 0xfff);
        if immediates::is_arithmetic(high) && is_offset(low, bytes) {
            return immediate(s.value_shaped(ADD_IMM, Shape::S64, Ty::I64, (a, high)).into(), low);
        }
    }
    let (straight, swapped) = (index(s, b, bytes), index(s, a, bytes));
    let (base, (index, extend)) = if straight.0 == b && swapped.0 != a { (b, swapped) } else { (a, straight) };
    [base.into(), index.into(), extend.into()]
}

/// `reg` as the index register of an access of `bytes`, and its [`Extend`].
fn index(s: &Selector, reg: Reg, bytes: u32) -> (Reg, i64) {
    let is_scale = |amount: u32| amount == 0 || 1 << amount == u64::from(bytes);
    let scaled = || {
        let (value, amount) = s.shifted_by_constant(reg, op::G_SHL).filter(|&(_, amount)| is_scale(amount))?;
        Some((value, Extend::Uxtx.by(amount)))
    };
    let word = extended(s, reg, |extend, amount| extend.bits() == 32 && is_scale(amount));
    word.or_else(scaled).unwrap_or((reg, Extend::Uxtx.by(0)))
}

fn symbolic(s: &mut Selector, symbol: Symbol, offset: i64, bytes: u32) -> [Operand; 3] {
    let data = s[symbol];
    let align = 1i64 << data.align_log2.min(12);
    let is_aligned = align >= i64::from(bytes) && offset % i64::from(bytes) == 0;
    let is_on_first_page = (0..align).contains(&offset);
    let stands_alone = (0..data.size as i64).contains(&offset) && !s.has_several_offsets(symbol);
    if data.is_direct && is_aligned && (is_on_first_page || stands_alone) {
        let page = s.value_shaped(
            ADRP,
            Shape::S64,
            Ty::I64,
            Operand::Symbol(symbol, if is_on_first_page { 0 } else { offset }),
        );
        return [page.into(), Operand::Symbol(symbol, offset), 0.into()];
    }
    let near = if is_offset(offset, bytes) { offset } else { 0 };
    [s.add_leaf(Ty::I64, Leaf::Symbol(symbol, offset - near)).into(), near.into(), 0.into()]
}

fn size_of(access: Access) -> Shape {
    Shape::new(1, access.bytes * 8)
}

pub fn load(s: &mut Selector, inst: Inst) {
    let (result, pointer, access) = (s.result(inst), s.input(inst, 0), s[inst].access);
    let (ty, size) = (s.ty(result), size_of(access));
    let is_signed = s[inst].opcode() == op::G_SEXTLOAD && size.bits() < ty.bits();
    let load = if access.ordering.acquires() {
        let loaded = if is_signed { s.add_reg(ty) } else { result };
        let load = s.emit_shaped(LDAR, size, loaded, pointer);
        if is_signed {
            s.emit_shaped(SBFX, Shape::of(ty), result, (loaded, 0, i64::from(size.bits())));
        }
        load
    } else {
        let opcode = match ty {
            Ty::I32 if is_signed => LDRS_W,
            Ty::I64 if is_signed => LDRS_X,
            Ty::I32 | Ty::I64 => LDR,
            _ => FLDR,
        };
        let address = address(s, pointer, access.bytes);
        s.emit_shaped(opcode, size, result, &address[..])
    };
    s[load].access = access;
}

pub fn store(s: &mut Selector, inst: Inst) {
    let ((value, pointer), access) = (s.pair(inst), s[inst].access);
    let (ty, size) = (s.ty(value), size_of(access));
    let (opcode, value) = match s.constant(value) {
        Some(0) if access.bytes <= 8 => (STR, ZR.into()),
        Some(bits) if access.bytes <= 8 && !ty.is_vector() => {
            let stored = Ty::int(size.bits()).unsigned(bits) as i64;
            let stored = s.add_constant(if access.bytes == 8 { Ty::I64 } else { Ty::I32 }, stored);
            (STR, or_zero(s, stored))
        }
        _ if ty.is_scalar_int() => (STR, s.low_bits_of(value, size.bits()).into()),
        _ => (FSTR, value.into()),
    };
    let store = if access.ordering.releases() {
        s.emit_shaped(STLR, size, (), (value, pointer))
    } else {
        let [base, offset, extend] = address(s, pointer, access.bytes);
        s.emit_shaped(opcode, size, (), (value, base, offset, extend))
    };
    s[store].access = access;
}

pub fn prefetch(s: &mut Selector, inst: Inst) {
    let [is_write, locality, is_data] = [1, 2, 3].map(|index| s.inputs(inst)[index].imm());
    let purpose = if is_data == 0 { 1 } else { 2 * is_write };
    let level_and_policy = if locality == 0 { 1 } else { (3 - locality) << 1 };
    let [base, offset, extend] = address(s, s.input(inst, 0), 8);
    s.emit_shaped(PRFM, Shape::S64, (), (purpose << 3 | level_and_policy, base, offset, extend));
}

pub fn indirect_jump(s: &mut Selector, inst: Inst) {
    let mut inputs = s.copied_inputs(inst);
    if s[inst].opcode() == op::G_BRJT {
        let table = s.value(ADDRESS, Ty::I64, inputs[1]);
        let position = inputs[0].reg();
        let word = extended(s, position, |extend, amount| extend.bits() == 32 && amount == 0);
        let (position, extend) =
            word.map_or((position, Extend::Uxtx), |(word, extend)| (word, Extend::split(extend).0));
        let distance = s.add_reg(Ty::I64);
        let load = s.emit_shaped(LDRS_X, Shape::S32, distance, (table, position, extend.by(2)));
        s[load].access = Access::plain(4, 2);
        inputs[0] = s.value_shaped(ADD, Shape::S64, Ty::I64, (table, distance, 0)).into();
    }
    s.emit(BR, (), &inputs[..]);
}
