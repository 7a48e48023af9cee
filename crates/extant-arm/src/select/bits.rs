//! Logic, shifts and extensions.

use extant_bits::run_of_ones;
use extant_codegen::select::{BitField, Selector, Shift};
use extant_mir::{Inst, Opcode, Reg, Ty, op};

use super::operands::{Flexible, Operation};
use super::{arithmetic, conditions, define};
use crate::immediates::{fits, two_chunks};
use crate::table::*;
use crate::{Arm, Features};

/// The instruction that extends `field`, and the one that adds it too, if it is a byte or a halfword.
pub fn extension_of(field: BitField) -> Option<[Opcode; 2]> {
    match (field.width, field.is_signed) {
        _ if field.to != 0 || !field.from.is_multiple_of(8) => None,
        (8, true) => Some([SXTB, SXTAB]),
        (8, false) => Some([UXTB, UXTAB]),
        (16, true) => Some([SXTH, SXTAH]),
        (16, false) => Some([UXTH, UXTAH]),
        _ => None,
    }
}

impl Arm {
    /// Selects `inst` as one shift, extension or extraction of a field, if it ends a chain that is one.
    fn one_field(&self, s: &mut Selector, inst: Inst) -> bool {
        let is_shift = |field: BitField| {
            (field.from == 0 && field.end() == 32) || (field.to == 0 && field.from + field.width == 32)
        };
        let is_one_move = |field: BitField| {
            is_shift(field) || extension_of(field).is_some() || (field.to == 0 && self.has(Features::V7))
        };
        let Some(field) = s.bit_field(inst, is_one_move) else { return false };
        let (source, from, width) = (field.source, i64::from(field.from), i64::from(field.width));
        let right = if field.is_signed { Shift::Asr } else { Shift::Lsr };
        match extension_of(field) {
            _ if is_shift(field) => define(
                s,
                inst,
                MOV,
                (source, if from == 0 { Shift::Lsl.by(field.to) } else { right.by(field.from) }, 0),
            ),
            _ if from == 0 && width <= 8 && !field.is_signed => define(s, inst, AND, (source, (1 << width) - 1, 0, 0)),
            Some([opcode, _]) => define(s, inst, opcode, (source, from)),
            None => define(s, inst, if field.is_signed { SBFX } else { UBFX }, (source, from, width)),
        }
        true
    }

    pub(super) fn shift(&self, s: &mut Selector, inst: Inst) {
        for (shift, opcode) in [(op::G_ROTR, REV16), (op::G_ASHR, REVSH)] {
            if let Some(value) = s.swapped_halfword(s.result(inst), shift) {
                return define(s, inst, opcode, value);
            }
        }
        if let Some(value) =
            s.swapped_halfword(s.result(inst), op::G_LSHR).filter(|&value| s.facts(value).unsigned_width() <= 16)
        {
            return define(s, inst, REV16, value);
        }
        if self.one_field(s, inst) {
            return;
        }
        let (value, result) = (s.input(inst, 0), s.result(inst));
        let last = match Shift::ALL.iter().find(|shift| shift.opcode() == s[inst].opcode()) {
            Some(&shift) => match s.constant(s.input(inst, 1)).map(|amount| amount as u32 & 31) {
                Some(amount) => Flexible::shifted(value, if amount == 0 { 0 } else { shift.by(amount) }),
                None => Flexible::shifted_by(
                    value,
                    shift,
                    s.low_bits_of(s.input(inst, 1), if shift == Shift::Ror { 5 } else { 8 }),
                ),
            },
            None => {
                let unused = 32 - s.inputs(inst)[1].imm() as u32;
                Flexible::shifted(s.value(MOV, Ty::I32, (value, Shift::Lsl.by(unused), 0)), Shift::Asr.by(unused))
            }
        };
        Operation { opcode: MOV, first: None, last }.emit(s, result);
    }

    pub(super) fn logic(&self, s: &mut Selector, inst: Inst) {
        let (opcode, (a, b), result) = (s[inst].opcode(), s.pair(inst), s.result(inst));
        if conditions::apply_conditionally(s, inst) || self.one_field(s, inst) {
            return;
        }
        if opcode == op::G_OR
            && self.has(Features::V7)
            && s.both_ways(inst).into_iter().any(|(a, b)| insert(s, inst, a, b))
        {
            return;
        }
        let Some(value) = s.constant(b).filter(|&value| !fits(value)) else { return arithmetic::plain(s, inst) };
        let hole = run_of_ones(Ty::I32.unsigned(!value)).filter(|_| self.has(Features::V7));
        match (opcode, hole, two_chunks(value).filter(|_| value >> 16 != 0)) {
            (op::G_XOR, ..) if value == -1 => {
                Operation { opcode: MVN, first: None, last: Flexible::of(s, a) }.emit(s, result)
            }
            (op::G_AND, Some((lowest, width)), _) if !fits(!value) => {
                define(s, inst, BFC, (a, i64::from(lowest), i64::from(width)))
            }
            (op::G_OR | op::G_XOR, _, Some([low, high])) => {
                let opcode = if opcode == op::G_OR { ORR } else { EOR };
                let partial = s.value(opcode, Ty::I32, (a, low, 0, 0));
                define(s, inst, opcode, (partial, high, 0, 0));
            }
            _ => arithmetic::plain(s, inst),
        }
    }
}

/// Selects `(base & !mask) | field`, where the field fills the mask, if `kept` and `inserted` are those.
fn insert(s: &mut Selector, inst: Inst, kept: Reg, inserted: Reg) -> bool {
    let Some((base, field)) = s.insertion(kept, inserted, |field| field.from == 0) else { return false };
    let source = if field.from == 0 {
        field.source
    } else {
        s.value(MOV, Ty::I32, (field.source, Shift::Lsr.by(field.from), 0))
    };
    define(s, inst, BFI, (base, source, i64::from(field.to), i64::from(field.width)));
    true
}
