//! Matches the last operand of an integer instruction: an immediate, or a shifted or extended register.

use extant_codegen::select::{BitField, Selector};
use extant_mir::{Opcode, Operand, Reg};

use crate::immediates;
use crate::modifiers::Extend;
use crate::registers::ZR;
use crate::table::*;

/// `reg`, or the zero register if it is that constant.
pub fn or_zero(s: &Selector, reg: Reg) -> Operand {
    if s.constant(reg) == Some(0) { ZR.into() } else { reg.into() }
}

/// `reg` as a register and an [`Extend`] that `fits`, given the extension and the shift after it.
pub fn extended(s: &Selector, reg: Reg, fits: impl Fn(Extend, u32) -> bool) -> Option<(Reg, i64)> {
    let bits = s.ty(reg).bits();
    let extension = |field: BitField| {
        let extend = Extend::from_bits(field.width, field.is_signed)?;
        (field.from == 0 && field.end() < bits && fits(extend, field.to)).then(|| extend.by(field.to))
    };
    let field = s.field_in(reg, |field| extension(field).is_some()).filter(|_| s.is_worth_folding(reg))?;
    Some((field.source, extension(field)?))
}

/// One of addition, subtraction and their comparisons, in each of its forms.
pub struct Family {
    shifted: Opcode,
    extended: Opcode,
    immediate: Opcode,
    /// The opposite operation with an immediate.
    negated: Opcode,
}

pub const ADDITION: Family = Family { shifted: ADD, extended: ADD_EXT, immediate: ADD_IMM, negated: SUB_IMM };
pub const SUBTRACTION: Family = Family { shifted: SUB, extended: SUB_EXT, immediate: SUB_IMM, negated: ADD_IMM };
pub const COMPARISON: Family = Family { shifted: CMP, extended: CMP_EXT, immediate: CMP_IMM, negated: CMN_IMM };

/// An opcode and the inputs after its first.
pub struct Form {
    pub opcode: Opcode,
    operand: Operand,
    modifier: Option<i64>,
    /// How many instructions it makes needless.
    pub gain: u32,
}

impl Form {
    /// All inputs, given the first.
    pub fn inputs(&self, first: impl Into<Operand>) -> smallvec::SmallVec<[Operand; 3]> {
        let all = [first.into(), self.operand, Operand::Imm(self.modifier.unwrap_or(0))];
        smallvec::SmallVec::from_buf_and_len(all, 2 + usize::from(self.modifier.is_some()))
    }
}

impl Family {
    /// The form that does most of the work of computing the second input, `reg`.
    pub fn best_for(&self, s: &Selector, reg: Reg) -> Form {
        let immediate = |opcode, value| Form { opcode, operand: Operand::Imm(value), modifier: None, gain: 4 };
        let register = |opcode, (value, modifier): (Reg, i64), gain| Form {
            opcode,
            operand: value.into(),
            modifier: Some(modifier),
            gain: gain * (1 + u32::from(s.use_count(reg) == 1)),
        };
        match s.constant(reg) {
            Some(value) if immediates::is_arithmetic(value) => immediate(self.immediate, value),
            Some(value) if immediates::is_arithmetic(value.wrapping_neg()) => immediate(self.negated, -value),
            _ => match extended(s, reg, |_, amount| amount <= 4) {
                Some(operand) => register(self.extended, operand, 2),
                None => {
                    let operand = s.shifted(reg, false);
                    register(self.shifted, operand, 2 * u32::from(operand.0 != reg))
                }
            },
        }
    }
}
