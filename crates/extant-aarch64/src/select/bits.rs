//! Logic, shifts, extensions and bit counts.

use extant_codegen::select::{BitField, Selector};
use extant_mir::{Inst, Opcode, Operand, Reg, Shape, Ty, op};

use super::{conditions, define};
use crate::immediates;
use crate::table::*;

/// Whether one instruction computes `field`.
fn is_one_move(field: BitField) -> bool {
    field.from == 0 || field.to == 0
}

/// Defines the result of `inst` as `field`, which [is one move](is_one_move).
fn define_field(s: &mut Selector, inst: Inst, field: BitField) {
    let result = s.result(inst);
    let BitField { source, from, width, to, is_signed } = field;
    let needs_64 = field.end() > 32 || from + width > 32 || (is_signed && s.ty(result) == Ty::I64);
    let shape = if needs_64 { Shape::S64 } else { Shape::S32 };
    let [from, width, to, bits] = [from, width, to, shape.bits()].map(i64::from);
    match (is_signed, from, to) {
        (false, 0, 0) if width == bits => s.emit_shaped(MOV, shape, result, source),
        (false, 0, 0) => s.emit_shaped(AND_IMM, shape, result, (source, (u64::MAX >> (64 - width)) as i64)),
        (false, _, 0) if from + width == bits => s.emit_shaped(LSR_IMM, shape, result, (source, from)),
        (true, _, 0) if from + width == bits => s.emit_shaped(ASR_IMM, shape, result, (source, from)),
        (_, _, 0) => s.emit_shaped(if is_signed { SBFX } else { UBFX }, shape, result, (source, from, width)),
        _ if to + width == bits => s.emit_shaped(LSL_IMM, shape, result, (source, to)),
        _ => s.emit_shaped(if is_signed { SBFIZ } else { UBFIZ }, shape, result, (source, to, width)),
    };
}

pub fn extend(s: &mut Selector, inst: Inst) {
    // A word's own producer usually clears the high half, so that a lone zero-extension costs nothing in the end.
    let source = s.input(inst, 0);
    let may_fold = s.use_count(source) == 1;
    let field = s.bit_field(inst, |field| is_one_move(field) && (may_fold || field.source == source));
    define_field(s, inst, field.expect("an extension is a field of its input"));
}

pub fn shift(s: &mut Selector, inst: Inst) {
    let result = s.result(inst);
    let halfword = s.swapped_halfword(result, op::G_LSHR).filter(|&value| s.facts(value).unsigned_width() <= 16);
    if let Some(value) = halfword.or_else(|| s.swapped_halfword(result, op::G_ROTR)) {
        return define(s, inst, REV16, value);
    }
    if let Some(field) = s.bit_field(inst, is_one_move) {
        return define_field(s, inst, field);
    }
    let value = s.input(inst, 0);
    let bits = s.ty(value).bits();
    let amount = s.inputs(inst).last().expect("a shift has an amount").reg();
    let opcode = match (s[inst].opcode(), s.constant(amount).map(|amount| amount & i64::from(bits - 1))) {
        (op::G_FSHR, Some(amount)) => return define(s, inst, EXTR, (value, s.input(inst, 1), amount)),
        (op::G_ROTR, Some(amount)) => return define(s, inst, EXTR, (value, value, amount)),
        (op::G_SHL, _) => LSL,
        (op::G_LSHR, _) => LSR,
        (op::G_ASHR, _) => ASR,
        _ => ROR,
    };
    let amount = shift_amount(s, amount, bits);
    define(s, inst, opcode, (value, amount));
}

/// A register that equals `amount` modulo `bits`.
fn shift_amount(s: &mut Selector, amount: Reg, bits: u32) -> Reg {
    let amount = s.low_bits_of(amount, bits.ilog2());
    let Some(difference) = s.foldable(amount, op::G_SUB) else { return amount };
    let (minuend, subtrahend) = s.pair(difference);
    let opcode = match s.constant(minuend).map(|minuend| minuend & i64::from(bits - 1)) {
        Some(0) => NEG,
        Some(all) if all == i64::from(bits - 1) => MVN,
        _ => return amount,
    };
    let subtrahend = s.low_bits_of(subtrahend, bits.ilog2());
    s.value_shaped(opcode, Shape::S32, Ty::I32, (subtrahend, 0))
}

pub fn logic(s: &mut Selector, inst: Inst) {
    let (a, b) = s.pair(inst);
    let (ty, result) = (s.ty(a), s.result(inst));
    if conditions::is_chain(s, result) {
        return conditions::value(s, inst);
    }
    let (plain, inverted, immediate) = match s[inst].opcode() {
        op::G_AND => (AND, BIC, AND_IMM),
        op::G_OR => (ORR, ORN, ORR_IMM),
        _ => (EOR, EON, EOR_IMM),
    };
    if let Some(field) = s.bit_field(inst, is_one_move) {
        return define_field(s, inst, field);
    }
    if plain == ORR && s.both_ways(inst).into_iter().any(|(a, b)| insert(s, inst, a, b) || funnel(s, inst, a, b)) {
        return;
    }
    match s.constant(b) {
        Some(-1) if plain == EOR => match s.foldable(a, op::G_XOR).filter(|&xor| s.constant(s.input(xor, 1)).is_none())
        {
            Some(xor) => define(s, inst, EON, (s.input(xor, 0), s.input(xor, 1), 0)),
            None => define(s, inst, MVN, s.shifted(a, true)),
        },
        Some(value) if immediates::logical(value, ty.bits()).is_some() => define(s, inst, immediate, (a, value)),
        Some(mask) if plain == AND && mask >> 32 == 0 && immediates::logical(mask, 32).is_some() => {
            s.emit_shaped(AND_IMM, Shape::S32, result, (a, mask));
        }
        _ => {
            let [straight, swapped] =
                [(a, b), (b, a)].map(|(first, second)| second_operand(s, first, second, plain, inverted));
            let (_, opcode, inputs) = if swapped.0 > straight.0 { swapped } else { straight };
            define(s, inst, opcode, &inputs[..]);
        }
    }
}

/// How much is gained by folding the producers of `second`, and the instruction that does so.
fn second_operand(
    s: &Selector,
    first: Reg,
    second: Reg,
    plain: Opcode,
    inverted: Opcode,
) -> (u32, Opcode, [Operand; 3]) {
    let (opcode, inner) = s.complemented(second).map_or((plain, second), |inner| (inverted, inner));
    let (value, shift) = s.shifted(inner, true);
    let gain = (u32::from(inner != second) + u32::from(value != inner)) * (1 + u32::from(s.use_count(second) == 1));
    (gain, opcode, [first.into(), value.into(), shift.into()])
}

/// Selects `(base & !mask) | field`, where the field fills the mask, if `kept` and `inserted` are those.
fn insert(s: &mut Selector, inst: Inst, kept: Reg, inserted: Reg) -> bool {
    let Some((base, field)) = s.insertion(kept, inserted, is_one_move) else { return false };
    let (opcode, lowest) = if field.to == 0 { (BFXIL, field.from) } else { (BFI, field.to) };
    let (mut source, ty) = (field.source, s.ty(kept));
    if !is_one_move(field) {
        source = s.value_shaped(LSR_IMM, Shape::of(ty), ty, (source, i64::from(field.from)));
    }
    define(s, inst, opcode, (base, source, i64::from(lowest), i64::from(field.width)));
    true
}

/// Selects `high << n | low >> (width - n)`, if `left` and `right` are those shifts.
fn funnel(s: &mut Selector, inst: Inst, left: Reg, right: Reg) -> bool {
    match (s.shifted_by_constant(left, op::G_SHL), s.shifted_by_constant(right, op::G_LSHR)) {
        (Some((high, up)), Some((low, down))) if up + down == s.ty(left).bits() => {
            define(s, inst, EXTR, (high, low, i64::from(down)));
            true
        }
        _ => false,
    }
}

pub fn count(s: &mut Selector, inst: Inst) {
    let (result, value) = (s.result(inst), s.input(inst, 0));
    let ty = s.ty(value);
    if s[inst].opcode() == op::G_CTTZ {
        let reversed = s.value_shaped(RBIT, Shape::of(ty), ty, value);
        return define(s, inst, CLZ, reversed);
    }
    let bytes = s.value_shaped(FMOV_TO_FLOAT, Shape::of(ty), Ty::F64, value);
    let counts = s.value(BIT_COUNTS, Ty::F64, bytes);
    let is_byte = s.facts(value).unsigned_width() <= 8;
    let sum = if is_byte { counts } else { s.value(SUM_BYTES, Ty::F64, counts) };
    s.emit_shaped(FMOV_FROM_FLOAT, Shape::S32, result, sum);
}
