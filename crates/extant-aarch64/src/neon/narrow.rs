//! Instructions that halve the lane width, into the low or the high half of a register.

use extant_codegen::select::{Selector, VectorMatch};
use extant_mir::op::*;
use extant_mir::{Constraint, Inst, Opcode, Operand, Reg, Shape};
use smallvec::SmallVec;

use super::arithmetic::foldable_product;
use super::table::*;
use super::{define, put, shape_of};

/// One instruction, whichever half it writes.
struct Narrowing {
    opcode: Opcode,
    wide: Reg,
    /// A shift amount, or a second wide vector.
    other: Option<Operand>,
}

impl Narrowing {
    fn of(s: &Selector, inst: Inst) -> Option<Narrowing> {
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

    fn inputs(&self) -> SmallVec<[Operand; 3]> {
        std::iter::once(self.wide.into()).chain(self.other).collect()
    }

    /// Whether it keeps the even (0) or the odd (1) narrow lanes of its input as they are.
    fn unzipped(&self, bits: u32) -> Option<usize> {
        match (self.opcode, self.other) {
            (VXTN, _) => Some(0),
            (VSHRN, Some(Operand::Imm(amount))) if amount == bits.into() => Some(1),
            _ => None,
        }
    }
}

pub fn select(s: &mut Selector, inst: Inst) -> Option<()> {
    let narrowing = Narrowing::of(s, inst)?;
    define(s, s.result(inst), narrowing.opcode, &narrowing.inputs()[..]);
    Some(())
}

/// Defines `result` as `low` and `high`, if `high` is narrowed for just that.
pub fn into_high_half(s: &mut Selector, result: Reg, low: Reg, high: Reg) -> Option<()> {
    let ty = s.ty(result);
    let second = Narrowing::of(s, s.sole(high)?)?;
    let first = s.sole(low).and_then(|inst| Narrowing::of(s, inst));
    if let (Some(first), Some(odd)) = (&first, second.unzipped(ty.bits()))
        && first.unzipped(ty.bits()) == Some(odd)
    {
        define(s, result, [VUZP1, VUZP2][odd], (first.wide, second.wide));
        return Some(());
    }
    let start = s.add_reg(ty);
    match first {
        Some(first) => put(s, start, first.opcode, shape_of(s, low), &first.inputs()[..]),
        None => _ = s.emit(GROUP, start, low),
    }
    let mut inputs = second.inputs();
    let tied = Operand::Reg(result, Constraint::Tied(inputs.len() as u16));
    inputs.push(start.into());
    put(s, tied, second.opcode, Shape::of(ty), &inputs[..]);
    Some(())
}
