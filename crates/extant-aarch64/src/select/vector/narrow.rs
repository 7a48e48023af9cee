//! Narrowing into the high half of a register.

use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Constraint, Operand, Reg, Shape};
use extant_neon::{Narrowing, Op};

use super::{define, opcode_of, put, shape_of};
use crate::neon::table::*;

/// Whether `narrowing` keeps the even (0) or the odd (1) narrow lanes of its input as they are.
fn unzipped(narrowing: &Narrowing, bits: u32) -> Option<usize> {
    match (narrowing.opcode, narrowing.other) {
        (Op::VXTN, _) => Some(0),
        (Op::VSHRN, Some(Operand::Imm(amount))) if amount == bits.into() => Some(1),
        _ => None,
    }
}

/// Defines `result` as `low` and `high`, if `high` is narrowed for just that.
pub fn into_high_half(s: &mut Selector, result: Reg, low: Reg, high: Reg) -> Option<()> {
    let ty = s.ty(result);
    let second = Narrowing::of(s, s.sole(high)?)?;
    let first = s.sole(low).and_then(|inst| Narrowing::of(s, inst));
    if let (Some(first), Some(odd)) = (&first, unzipped(&second, ty.bits()))
        && unzipped(first, ty.bits()) == Some(odd)
    {
        define(s, result, [VUZP1, VUZP2][odd], (first.wide, second.wide));
        return Some(());
    }
    let start = s.add_reg(ty);
    match first {
        Some(first) => put(s, start, opcode_of(first.opcode), shape_of(s, low), &first.inputs()[..]),
        None => _ = s.emit(GROUP, start, low),
    }
    let mut inputs = second.inputs();
    let tied = Operand::Reg(result, Constraint::Tied(inputs.len() as u16));
    inputs.push(start.into());
    put(s, tied, opcode_of(second.opcode), Shape::of(ty), &inputs[..]);
    Some(())
}
