//! Each generic opcode in terms of simpler ones of the same type, for scalars and vectors alike.
//!
//! The code that comes out is generic, and may itself need legalizing. One lowering uses another of
//! the same rank only where the machine has that one, so the process ends.

mod arithmetic;
mod bits;
mod convert;
mod float;

use extant_mir::{Flags, Inst, op};
use smallvec::smallvec;

pub(super) use self::bits::{funnel_shift, reverse_low_bits};
use super::{Emitter, Results};

/// Computes the results of `inst` in another way, or adds nothing and gives `None`. The caller makes the
/// users read the new registers, and erases `inst`.
pub fn lower(emit: &mut Emitter, inst: Inst) -> Option<Results> {
    let opcode = emit[inst].opcode();
    let ty = emit.ty(emit.results(inst).first()?.as_reg()?);
    let mut inputs = emit.input_regs(inst);
    let a = inputs.next()?;
    let b = inputs.next().unwrap_or(a);
    let c = inputs.next().unwrap_or(b);
    drop(inputs);
    Some(smallvec![match opcode {
        op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO | op::G_SMULO | op::G_UMULO => {
            let (result, overflow) = arithmetic::with_overflow(emit, opcode, a, b);
            return Some(smallvec![result, overflow]);
        }
        op::G_SDIV | op::G_UDIV => super::divide::by_constant(emit, inst)?,
        op::G_SREM | op::G_UREM => arithmetic::remainder(emit, opcode, a, b),
        op::G_SMULH => arithmetic::signed_high_product(emit, a, b),
        op::G_UMULH if ty.bits().is_multiple_of(2) => arithmetic::unsigned_high_product(emit, a, b),
        op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX => arithmetic::extremum(emit, opcode, a, b),
        op::G_ABS => arithmetic::absolute(emit, a),
        op::G_UADDSAT | op::G_USUBSAT => arithmetic::unsigned_saturating(emit, opcode, a, b),
        op::G_SADDSAT | op::G_SSUBSAT => arithmetic::signed_saturating(emit, opcode, a, b),

        op::G_ROTL | op::G_ROTR => bits::rotate(emit, opcode, a, b),
        op::G_FSHL | op::G_FSHR => bits::funnel_shift(emit, opcode, a, b, c),
        op::G_CTLZ | op::G_CTTZ if bits::counts_by_table(emit, ty) => {
            let may_be_zero = !emit[inst].flags.contains(Flags::ZERO_IS_POISON);
            bits::zeros_by_table(emit, opcode, a, may_be_zero)
        }
        op::G_CTLZ => bits::leading_zeros(emit, a),
        op::G_CTTZ => bits::trailing_zeros(emit, a),
        op::G_CTPOP if bits::is_machine_width(ty) => bits::population(emit, a),
        op::G_BSWAP if bits::is_machine_width(ty) => bits::reverse_low_bits(emit, a, ty.bits(), 8),
        op::G_BITREVERSE if bits::is_machine_width(ty) => bits::reverse(emit, a),
        op::G_SELECT => bits::blend(emit, a, b, c),
        op::G_SEXT_INREG => {
            let unused = ty.bits() - emit.inputs(inst)[1].imm() as u32;
            let raised = emit.shl(a, unused);
            emit.ashr(raised, unused)
        }
        op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT => a,

        op::G_FNEG | op::G_FABS | op::G_FCOPYSIGN => float::change_sign(emit, opcode, a, b),
        op::G_FMINNUM | op::G_FMAXNUM => float::number_extremum(emit, opcode, a, b),
        op::G_FMINIMUM | op::G_FMAXIMUM => float::strict_extremum(emit, opcode, a, b),
        op::G_FFLOOR | op::G_FCEIL | op::G_FTRUNC | op::G_FROUND => float::round(emit, opcode, a),
        op::G_FROUNDEVEN | op::G_FRINT | op::G_FNEARBYINT => float::round_to_even(emit, a),
        op::G_FCMP => {
            let pred = emit.inputs(inst)[0].pred();
            float::compare(emit, pred, a, b)?
        }
        op::G_FPTOUI if emit.has(op::G_FPTOSI, ty) => convert::to_unsigned_through_signed(emit, ty, a),
        op::G_FPTOSI | op::G_FPTOUI => convert::to_integer_by_fields(emit, opcode, ty, a),
        op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => convert::to_integer_saturating(emit, opcode, ty, a),
        op::G_UITOFP => convert::from_unsigned(emit, ty, a),
        op::G_SITOFP => convert::from_signed(emit, ty, a)?,
        _ => return None,
    }])
}
