//! Instructions that halve the lane width, with the shifts and sums that they can take in.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Operand, Reg, VectorMatch};
use smallvec::SmallVec;

use super::Op::*;
use super::arithmetic::foldable_product;
use super::{Neon, Op, define};

/// One instruction, whichever half it writes.
#[derive(Clone, Copy, Debug)]
pub struct Narrowing {
    /// The instruction.
    pub opcode: Op,
    /// Its first input.
    pub wide: Reg,
    /// A shift amount, or a second wide vector.
    pub other: Option<Operand>,
}

impl Narrowing {
    /// The instruction for `inst`, if that narrows.
    pub fn of(s: &Selector, inst: Inst) -> Option<Narrowing> {
        let (plain, shifting, rounding, shifts): (_, _, _, &[Opcode]) = match s[inst].opcode() {
            G_TRUNC => (VXTN, VSHRN, Some(VRSHRN), &[G_LSHR, G_ASHR]),
            G_TRUNC_SSAT => (VSQXTN, VSQSHRN, None, &[G_ASHR]),
            G_TRUNC_USAT => (VUQXTN, VUQSHRN, None, &[G_LSHR]),
            G_TRUNC_SUSAT => (VSQXTUN, VSQSHRUN, None, &[G_ASHR]),
            G_FPTRUNC => (VFCVTN, VFCVTN, None, &[]),
            _ => return None,
        };
        let (wide, bits) = (s.input(inst, 0), i64::from(s.ty(s.result(inst)).bits()));
        let shift = s.sole(wide).filter(|&shift| shifts.contains(&s[shift].opcode()));
        let Some((value, amount)) = shift.and_then(|shift| s.constant_shift(shift)).filter(|shift| shift.1 <= bits)
        else {
            return Some(Narrowing { opcode: plain, wide, other: None });
        };
        // The sum's carry lies above the bits that a plain truncation keeps.
        if let Some((opcode, (wide, half))) = rounding.zip(s.with_constant(value, G_ADD))
            && half == 1 << (amount - 1)
        {
            return Some(Narrowing { opcode, wide, other: Some(amount.into()) });
        }
        let high_half = (plain == VXTN && amount == bits).then(|| Narrowing::of_high_half(s, value)).flatten();
        high_half.or(Some(Narrowing { opcode: shifting, wide: value, other: Some(amount.into()) }))
    }

    /// The high half of a sum or a difference, unless that has better things to fold.
    fn of_high_half(s: &Selector, value: Reg) -> Option<Narrowing> {
        let inst = s.foldable(value, G_ADD).or(s.foldable(value, G_SUB))?;
        let (a, b) = s.pair(inst);
        let folds = |reg| foldable_product(s, reg).is_some() || s.extended(reg).is_some();
        let opcode = if s[inst].opcode() == G_ADD { VADDHN } else { VSUBHN };
        (!folds(a) && !folds(b)).then_some(Narrowing { opcode, wide: a, other: Some(b.into()) })
    }

    /// The inputs of the instruction.
    pub fn inputs(&self) -> SmallVec<[Operand; 3]> {
        std::iter::once(self.wide.into()).chain(self.other).collect()
    }
}

pub fn select(s: &mut Neon, inst: Inst) -> Option<()> {
    let narrowing = Narrowing::of(s, inst)?;
    define(s, s.result(inst), narrowing.opcode, &narrowing.inputs()[..]);
    Some(())
}
