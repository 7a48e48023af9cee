//! Logic, shifts, extensions, and the fields that chains of them pick out.

use extant_codegen::select::{BitField, Selector};
use extant_mir::{Inst, Opcode, Reg, Shape, Ty, op};

use super::{define, emit, is_repeated, value};
use crate::constants::is_immediate;
use crate::table::*;
use crate::{Features, RiscV};

/// The most low bits that `andi` can keep.
const WIDEST_MASK: u32 = 11;

impl RiscV {
    /// Takes the forms for two registers, for an immediate, and for a complemented register.
    pub(super) fn select_logic(&self, s: &mut Selector, inst: Inst, [plain, immediate, complementing]: [Opcode; 3]) {
        let (a, b) = s.pair(inst);
        let complement = |(kept, other)| Some((kept, s.complemented(other).filter(|_| s.sole(other).is_some())?));
        let complemented = s.both_ways(inst).into_iter().filter(|_| self.has(Features::ZBB)).find_map(complement);
        match (s.constant(b), complemented) {
            (Some(constant), _) if is_immediate(constant) => define(s, inst, immediate, (a, constant)),
            (None, Some(inputs)) => define(s, inst, complementing, inputs),
            _ => define(s, inst, plain, (a, b)),
        }
    }

    /// Selects `inst` as an extension or a pair of shifts, if that is no worse than the steps one by one.
    pub(super) fn select_field(&self, s: &mut Selector, inst: Inst) -> bool {
        let (result, opcode) = (s.result(inst), s[inst].opcode());
        let (bits, is_hot) = (s.ty(result).bits(), is_repeated(s, inst));
        let ty = s.ty(result);
        let mask_of = |field: BitField| ty.signed((u64::MAX >> (64 - field.width) << field.to) as i64);
        let reaches_top = |field: BitField| matches!(field.from + field.width, 32 | 64) && field.from > 0;
        // A mask is one instruction, once its constant is in a register.
        let is_maskable = |field: BitField| !field.is_signed && (is_hot || is_immediate(mask_of(field)));
        let fits = |field: BitField| match field {
            BitField { from: 0, to: 0, .. } => true,
            BitField { to: 0, .. } => reaches_top(field) || !is_maskable(field) || field.width > WIDEST_MASK,
            _ if opcode == op::G_AND => !is_maskable(field) && (field.from == 0 || reaches_top(field)),
            _ => field.from == 0 || (field.from > field.to && is_maskable(field) && !reaches_top(field)),
        };
        let Some(field) = s.bit_field(inst, fits) else { return false };
        if field.to == 0 {
            self.extract(s, result, field);
            return true;
        }
        if field.from > 0 && !reaches_top(field) {
            let lowered = value(s, SRLI, Ty::I64, (field.source, i64::from(field.from - field.to)));
            keep_bits(s, result, lowered, mask_of(field));
            return true;
        }
        if field.from == 0 && field.is_signed && field.end() == 32 {
            s.emit_shaped(SLLI, Shape::S32, result, (field.source, i64::from(field.to)));
            return true;
        }
        let mut low = field.source;
        if field.from > 0 || field.end() < bits {
            low = s.add_reg(Ty::I64);
            self.extract(s, low, field);
        }
        define(s, inst, SLLI, (low, i64::from(field.to)));
        true
    }

    /// The one instruction that extends `bits`.
    fn extension(&self, bits: u32, is_signed: bool) -> Option<Opcode> {
        match (bits, is_signed) {
            (32, true) => Some(SEXT_W),
            (32, false) if self.has(Features::ZBA) => Some(ZEXT_W),
            (..=WIDEST_MASK, false) => Some(ANDI),
            _ if !self.has(Features::ZBB) => None,
            (8, true) => Some(SEXT_B),
            (16, true) => Some(SEXT_H),
            (16, false) => Some(ZEXT_H),
            _ => None,
        }
    }

    /// Puts `field` at the bottom of `result`.
    fn extract(&self, s: &mut Selector, result: Reg, BitField { source, from, width, is_signed, .. }: BitField) {
        let top = from + width;
        if from > 0 && matches!(top, 32 | 64) {
            s.emit_shaped(if is_signed { SRAI } else { SRLI }, Shape::new(1, top), result, (source, i64::from(from)));
            return;
        }
        let is_condition = [op::G_ICMP, op::G_FCMP].into_iter().any(|opcode| s.produced_by(source, opcode).is_some());
        match self.extension(width, is_signed).filter(|_| from == 0) {
            _ if from == 0 && width >= s.ty(result).bits() => _ = s.emit(op::COPY, result, source),
            Some(ANDI) => keep_bits(s, result, source, (1 << width) - 1),
            Some(opcode) => emit(s, opcode, result, source),
            None if top == 1 && is_condition => _ = s.emit_shaped(NEG, Shape::S32, result, source),
            // This becomes shifts after all, unless the mask is shared or leaves a loop.
            None if from == 0 && !is_signed && s.settings.optimize => {
                keep_bits(s, result, source, (u64::MAX >> (64 - width)) as i64)
            }
            None => {
                let amounts = (source, i64::from(64 - top), i64::from(64 - width));
                emit(s, if is_signed { SIGNED_SHIFTS } else { SHIFTS }, result, amounts);
            }
        }
    }
}

fn keep_bits(s: &mut Selector, result: Reg, source: Reg, mask: i64) {
    if is_immediate(mask) {
        return emit(s, ANDI, result, (source, mask));
    }
    let mask = s.add_constant(Ty::I64, mask);
    emit(s, AND, result, (source, mask));
}

/// A shift or a rotation, in its forms for a register and for a constant.
pub fn shift(s: &mut Selector, inst: Inst, by_register: Opcode, by_constant: Opcode) {
    let (a, amount) = s.pair(inst);
    let width = s.ty(a).bits();
    match s.constant(amount) {
        Some(constant) => {
            let constant = if by_register == ROL { constant.wrapping_neg() } else { constant };
            define(s, inst, by_constant, (a, constant & i64::from(width - 1)));
        }
        None => {
            let amount = modulo_width(s, amount, width);
            define(s, inst, by_register, (a, amount));
        }
    }
}

/// A register that equals `amount` modulo `width`.
fn modulo_width(s: &mut Selector, amount: Reg, width: u32) -> Reg {
    let amount = s.low_bits_of(amount, width.ilog2());
    let is_multiple = |reg: Reg| s.constant(reg).is_some_and(|constant| constant % i64::from(width) == 0);
    match s.foldable(amount, op::G_SUB).map(|difference| s.pair(difference)) {
        Some((whole, part)) if is_multiple(whole) => value(s, NEG, Ty::I32, part),
        _ => amount,
    }
}
