//! Logic, shifts, extensions and counts of bits.

use extant_bits::run_of_ones;
use extant_codegen::select::{BitField, Selector};
use extant_mir::op::*;
use extant_mir::{Flags, Inst, Leaf, Opcode, Operand, Reg, Shape, Ty};

use super::{arithmetic, binary, compute, define, is_immediate, with_second};
use crate::Features;
use crate::registers::RCX;
use crate::table::*;

/// Whether one move extends `field`.
fn is_extension(field: BitField) -> bool {
    (field.from, field.to) == (0, 0) && matches!(field.width, 8 | 16 | 32)
}

/// Selects `inst` as an extending move, if it ends a chain that amounts to one.
fn extend_by_move(s: &mut Selector, inst: Inst) -> bool {
    let result = s.result(inst);
    let Some(field) = s.bit_field(inst, is_extension) else { return false };
    let whole = Shape::of(s.ty(result));
    let (opcode, shape) = match (field.width, field.is_signed) {
        (8, false) => (MOVZX8, Shape::S32),
        (16, false) => (MOVZX16, Shape::S32),
        (8, true) => (MOVSX8, whole),
        (16, true) => (MOVSX16, whole),
        (_, true) if whole == Shape::S64 => (MOVSX32, whole),
        _ => (MOV, Shape::S32),
    };
    let source = if opcode == MOVZX8 { in_low_byte(s, field.source) } else { field.source };
    s.emit_shaped(opcode, shape, result, source);
    true
}

/// A register whose low byte is that of `value`. Arithmetic on a loaded byte is done on the byte alone, which keeps
/// the zeros above it.
fn in_low_byte(s: &mut Selector, value: Reg) -> Reg {
    let is_byte_load = |s: &Selector, reg: Reg| {
        s.sole(reg).is_some_and(|load| matches!(s[load].opcode(), G_LOAD | G_ZEXTLOAD) && s[load].access.bytes == 1)
    };
    let Some(inst) = s.sole(value).filter(|&inst| matches!(s[inst].opcode(), G_ADD | G_SUB)) else { return value };
    let (a, b) = s.pair(inst);
    let commutes = s[inst].opcode() == G_ADD && s.constant(b).is_none();
    if commutes || !is_byte_load(s, a) {
        return value;
    }
    let b = s.constant(b).map_or(b, |constant| s.add_constant(Ty::I32, Ty::I8.signed(constant)));
    let (opcode, b) = with_second(s, if s[inst].opcode() == G_ADD { [ADD, ADD_IMM] } else { [SUB, SUB_IMM] }, b);
    s.value_shaped(opcode, Shape::S8, Ty::I32, (a, b))
}

pub fn extend(s: &mut Selector, inst: Inst) {
    let is_selected = extend_by_move(s, inst);
    assert!(is_selected, "a legal extension is from 8, 16 or 32 bits");
}

/// If `reg` is `1 << n`, made for one user: `n`.
pub fn single_bit(s: &Selector, reg: Reg) -> Option<Reg> {
    let (one, amount) = s.pair(s.foldable(reg, G_SHL)?);
    (s.constant(one) == Some(1)).then_some(amount)
}

/// If `reg` is all ones but for bit `n`, made for one user: `n`.
fn single_hole(s: &Selector, reg: Reg) -> Option<Reg> {
    let inst = s.sole(reg)?;
    let is_rotation = s[inst].opcode() == G_ROTL && s.constant(s.input(inst, 0)) == Some(-2);
    if is_rotation { Some(s.input(inst, 1)) } else { single_bit(s, s.complemented(reg)?) }
}

/// If `reg` is `n` low ones: `n`.
fn low_ones(s: &Selector, reg: Reg) -> Option<Reg> {
    let shifted = |reg: Reg, value: i64| {
        let (start, amount) = s.pair(s.produced_by(reg, G_SHL)?);
        (s.constant(start) == Some(value)).then_some(amount)
    };
    let decremented = s.with_constant(reg, G_ADD).filter(|&(_, step)| step == -1);
    decremented.and_then(|(power, _)| shifted(power, 1)).or_else(|| shifted(s.complemented(reg)?, -1))
}

/// The instruction that does `a & b` along with the making of `b`, and its inputs.
fn fused_and(s: &Selector, a: Reg, b: Reg, features: Features) -> Option<(Opcode, Reg, Option<Reg>)> {
    let has_bmi = features.contains(Features::BMI);
    if let Some(bit) = single_hole(s, b) {
        Some((BTR, a, Some(count(s, bit))))
    } else if let Some(count) = low_ones(s, b).filter(|_| features.contains(Features::BMI2) && s.sole(b).is_some()) {
        Some((BZHI, a, Some(count)))
    } else if has_bmi && s.with_constant(b, G_ADD) == Some((a, -1)) {
        Some((BLSR, a, None))
    } else if has_bmi && s.negated(b) == Some(a) {
        Some((BLSI, a, None))
    } else {
        s.complemented(b).filter(|_| has_bmi && s.constant(a).is_none()).map(|complement| (ANDN, complement, Some(a)))
    }
}

pub fn and(s: &mut Selector, inst: Inst, features: Features) {
    let (result, (a, b)) = (s.result(inst), s.pair(inst));
    if extend_by_move(s, inst) {
        return;
    }
    match (s.both_ways(inst).into_iter().find_map(|(a, b)| fused_and(s, a, b, features)), s.constant(b)) {
        (Some((opcode, first, Some(second))), _) => define(s, inst, opcode, (first, second)),
        (Some((opcode, only, None)), _) => define(s, inst, opcode, only),
        (_, Some(mask @ 0..=0xffff_ffff)) => _ = s.emit_shaped(AND_IMM, Shape::S32, result, (a, Ty::I32.signed(mask))),
        (_, Some(mask)) if !is_immediate(mask) && and_by_shifts(s, inst) => {}
        _ => _ = binary(s, [AND, AND_IMM], result, (a, b)),
    }
}

/// After a shift to the left, a long mask of the low bits is a shift further, and one back.
fn and_by_shifts(s: &mut Selector, inst: Inst) -> bool {
    let (a, b) = s.pair(inst);
    let shifted = s.shifted_by_constant(a, G_SHL).filter(|_| s.sole(a).is_some());
    let Some(((value, amount), (lowest, width))) = shifted.zip(s.constant(b).and_then(|mask| run_of_ones(mask as u64)))
    else {
        return false;
    };
    let excess = 64 - lowest - width;
    if lowest > amount || amount + excess >= 64 || excess == 0 {
        return false;
    }
    let raised = compute(s, SHL_IMM, Ty::I64, (value, i64::from(amount + excess)));
    define(s, inst, SHR_IMM, (raised, i64::from(excess)));
    true
}

pub fn or(s: &mut Selector, inst: Inst) {
    let (a, b) = s.pair(inst);
    let is_sum = s[inst].flags.contains(Flags::DISJOINT);
    if let Some((value, bit)) = s.both_ways(inst).into_iter().find_map(|(a, b)| Some((a, single_bit(s, b)?))) {
        define(s, inst, BTS, (value, count(s, bit)));
    } else if !(is_sum && arithmetic::add_by_lea(s, inst)) {
        // A sum needs no copy of an input that lives on.
        let lives_on = s.use_count(a) > 1 && s.constant(b).is_some();
        binary(s, if is_sum && lives_on { [ADD, ADD_IMM] } else { [OR, OR_IMM] }, s.result(inst), (a, b));
    }
}

pub fn xor(s: &mut Selector, inst: Inst, features: Features) {
    if let Some((value, bit)) = s.both_ways(inst).into_iter().find_map(|(a, b)| Some((a, single_bit(s, b)?))) {
        return define(s, inst, BTC, (value, count(s, bit)));
    }
    let (a, b) = s.pair(inst);
    let is_top = s.constant(b) == Some(i64::from(s.ty(a).bits() - 1)) && !features.contains(Features::LZCNT);
    if let Some(zeros) = s.foldable(a, G_CTLZ).filter(|_| is_top) {
        let inputs = search_inputs(s, zeros);
        return define(s, inst, BSR, inputs);
    }
    match s.complemented(s.result(inst)) {
        Some(value) => define(s, inst, NOT, value),
        None => _ = binary(s, [XOR, XOR_IMM], s.result(inst), s.pair(inst)),
    }
}

/// A register whose low bits give the same amount as `amount`, for an instruction that takes it modulo its width.
fn count(s: &Selector, amount: Reg) -> Reg {
    s.low_bits_of(amount, s.ty(amount).bits().ilog2())
}

pub fn shift(s: &mut Selector, inst: Inst, features: Features) {
    let (opcode, result, (value, amount)) = (s[inst].opcode(), s.result(inst), s.pair(inst));
    let (bits, has_bmi2) = (i64::from(s.ty(value).bits()), features.contains(Features::BMI2));
    let (by_immediate, by_cl, by_any) = match opcode {
        G_SHL => (SHL_IMM, SHL, Some(SHLX)),
        G_LSHR => (SHR_IMM, SHR, Some(SHRX)),
        G_ASHR => (SAR_IMM, SAR, Some(SARX)),
        G_ROTL => (ROL_IMM, ROL, None),
        _ => (ROR_IMM, ROR, None),
    };
    match (s.constant(amount).map(|amount| amount & (bits - 1)), by_any.filter(|_| has_bmi2)) {
        (Some(0), _) => _ = s.emit(COPY, result, value),
        (Some(_), _) if extend_by_move(s, inst) || opcode == G_SHL && scale_field(s, inst) => {}
        (Some(16), _) if opcode == G_LSHR && bits == 32 && s.foldable(value, G_BSWAP).is_some() => {
            let original = s.foldable(value, G_BSWAP).map_or(value, |swap| s.input(swap, 0));
            let swapped = s.value_shaped(ROL_IMM, Shape::S16, Ty::I32, (original, 8));
            define(s, inst, MOVZX16, swapped);
        }
        (Some(amount), None) if has_bmi2 => {
            define(s, inst, RORX, (value, if opcode == G_ROTL { bits - amount } else { amount }))
        }
        (Some(amount), _) => define(s, inst, by_immediate, (value, amount)),
        (None, Some(by_any)) => define(s, inst, by_any, (value, count(s, amount))),
        (None, None) => define(s, inst, by_cl, (value, Operand::fixed(count(s, amount), RCX))),
    }
}

/// A field that is taken out and then scaled needs one shift and a mask.
fn scale_field(s: &mut Selector, inst: Inst) -> bool {
    let fits = |field: BitField| !field.is_signed && field.from > field.to && field.from + field.width < 32;
    let Some(field) = s.bit_field(inst, fits) else { return false };
    let mut part = s.input(inst, 0);
    while part != field.source {
        let Some(step) = s.sole(part) else { return false };
        part = s.input(step, 0);
    }
    let moved = s.value_shaped(SHR_IMM, Shape::S32, Ty::I32, (field.source, i64::from(field.from - field.to)));
    let (result, mask) = (s.result(inst), ((1_i64 << field.width) - 1) << field.to);
    s.emit_shaped(AND_IMM, Shape::S32, result, (moved, mask));
    true
}

pub fn funnel_shift(s: &mut Selector, inst: Inst) {
    let ((high, low), amount) = (s.pair(inst), s.input(inst, 2));
    let (kept, other, by_immediate, by_cl) =
        if s[inst].opcode() == G_FSHL { (high, low, SHLD_IMM, SHLD) } else { (low, high, SHRD_IMM, SHRD) };
    match s.constant(amount) {
        Some(amount) => define(s, inst, by_immediate, (kept, other, amount & (i64::from(s.ty(kept).bits()) - 1))),
        None => define(s, inst, by_cl, (kept, other, Operand::fixed(count(s, amount), RCX))),
    }
}

pub fn count_zeros(s: &mut Selector, inst: Inst, features: Features) {
    let (value, is_leading) = (s.input(inst, 0), s[inst].opcode() == G_CTLZ);
    if features.contains(if is_leading { Features::LZCNT } else { Features::BMI }) {
        return define(s, inst, if is_leading { LZCNT } else { TZCNT }, value);
    }
    let (ty, result, inputs) = (s.ty(value), s.result(inst), search_inputs(s, inst));
    if is_leading {
        let index = compute(s, BSR, ty, inputs);
        s.emit_shaped(XOR_IMM, Shape::S32, result, (index, i64::from(ty.bits() - 1)));
    } else {
        define(s, inst, BSF, inputs);
    }
}

/// The inputs of `bsf` or `bsr` for the count `inst`. They leave their result as it was if they find no bit.
fn search_inputs(s: &mut Selector, inst: Inst) -> (Reg, Reg) {
    let (value, is_leading) = (s.input(inst, 0), s[inst].opcode() == G_CTLZ);
    let (ty, bits) = (s.ty(value), i64::from(s.ty(value).bits()));
    let has_set_bit = s.with_constant(value, G_OR).is_some_and(|(_, constant)| constant != 0);
    let for_zero = match has_set_bit || s[inst].flags.contains(Flags::ZERO_IS_POISON) {
        // Starting from the input adds no wait for an unrelated result, but may cost a move.
        true if s.use_count(value) == 1 && s.is_in_hot_code() => value,
        true => s.add_leaf(ty, Leaf::Undefined),
        false => s.add_constant(ty, if is_leading { 2 * bits - 1 } else { bits }),
    };
    (for_zero, value)
}
