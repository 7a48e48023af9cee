//! Each generic opcode in terms of itself on a wider type, for scalars and vectors alike.
//!
//! Inputs are extended only as far as the result needs, and the new instructions promise nothing about
//! overflow, since their high bits may be undefined.

use extant_mir::{Flags, Inst, Opcode, Operand, Pred, Reg, Ty, op};
use smallvec::{SmallVec, smallvec};

use super::{Emitter, Results};

/// Computes the results of `inst` with `wide` for its type, or adds nothing and gives `None`. For a conversion
/// between an integer and a float, `wide` stands for whichever of the two it is like.
pub fn widen(emit: &mut Emitter, inst: Inst, wide: Ty) -> Option<Results> {
    if wide.is_float() { widen_float(emit, inst, wide) } else { widen_integer(emit, inst, wide) }
}

fn widen_integer(emit: &mut Emitter, inst: Inst, wide: Ty) -> Option<Results> {
    use op::{G_ANYEXT, G_SEXT, G_ZEXT};
    let (opcode, ty) = (emit[inst].opcode(), emit.ty(emit.result(inst)));
    let added = wide.bits().saturating_sub(ty.bits());
    let result = match opcode {
        op::G_ADD | op::G_SUB | op::G_MUL | op::G_AND | op::G_OR | op::G_XOR | op::G_SEXT_INREG => {
            repeat(emit, inst, wide, &[G_ANYEXT, G_ANYEXT])
        }
        op::G_SHL => repeat(emit, inst, wide, &[G_ANYEXT, G_ZEXT]),
        op::G_ASHR => repeat(emit, inst, wide, &[G_SEXT, G_ZEXT]),
        op::G_LSHR | op::G_UDIV | op::G_UREM | op::G_UMIN | op::G_UMAX | op::G_CTPOP => {
            repeat(emit, inst, wide, &[G_ZEXT, G_ZEXT])
        }
        op::G_SDIV | op::G_SREM | op::G_SMIN | op::G_SMAX | op::G_ABS => repeat(emit, inst, wide, &[G_SEXT, G_SEXT]),
        op::G_BSWAP | op::G_BITREVERSE if !ty.is_vector() && matches!(ty.bits(), 8 | 16) && !emit.has(opcode, wide) => {
            let source = emit.input(inst, 0);
            let value = emit.resize(G_ANYEXT, wide, source);
            super::lower::reverse_low_bits(emit, value, ty.bits(), if opcode == op::G_BSWAP { 8 } else { 1 })
        }
        op::G_BSWAP | op::G_BITREVERSE => {
            let reversed = repeat(emit, inst, wide, &[G_ANYEXT]);
            emit.lshr(reversed, added)
        }
        op::G_CTLZ | op::G_CTTZ => count_zeros(emit, inst, wide),
        op::G_UADDSAT => {
            let sum = exactly(emit, inst, op::G_ADD, G_ZEXT, wide);
            clamp(emit, sum, G_ZEXT, ty)
        }
        op::G_USUBSAT if emit.has(op::G_SMAX, wide) && !emit.has(opcode, wide) => {
            let difference = exactly(emit, inst, op::G_SUB, G_ZEXT, wide);
            emit.binary_with(op::G_SMAX, difference, 0)
        }
        op::G_USUBSAT => repeat(emit, inst, wide, &[G_ZEXT, G_ZEXT]),
        op::G_SADDSAT | op::G_SSUBSAT => {
            let exact = exactly(emit, inst, if opcode == op::G_SADDSAT { op::G_ADD } else { op::G_SUB }, G_SEXT, wide);
            clamp(emit, exact, G_SEXT, ty)
        }
        op::G_SMULH | op::G_UMULH => {
            let product = exactly(emit, inst, op::G_MUL, if opcode == op::G_SMULH { G_SEXT } else { G_ZEXT }, wide);
            emit.lshr(product, ty.bits())
        }
        op::G_SADDO => return Some(with_overflow(emit, inst, op::G_ADD, G_SEXT, wide)),
        op::G_UADDO => return Some(with_overflow(emit, inst, op::G_ADD, G_ZEXT, wide)),
        op::G_SSUBO => return Some(with_overflow(emit, inst, op::G_SUB, G_SEXT, wide)),
        op::G_USUBO => return Some(with_overflow(emit, inst, op::G_SUB, G_ZEXT, wide)),
        op::G_SMULO => return Some(with_overflow(emit, inst, op::G_MUL, G_SEXT, wide)),
        op::G_UMULO => return Some(with_overflow(emit, inst, op::G_MUL, G_ZEXT, wide)),
        op::G_ICMP => {
            let extend = if emit.inputs(inst)[0].pred().is_signed() { G_SEXT } else { G_ZEXT };
            let inputs = extended_inputs(emit, inst, wide, &[extend, extend]);
            return Some(smallvec![emit.value(opcode, ty, &inputs[..])]);
        }
        op::G_SITOFP | op::G_UITOFP => {
            let inputs = extended_inputs(emit, inst, wide, &[if opcode == op::G_SITOFP { G_SEXT } else { G_ZEXT }]);
            let opcode = if emit.has(op::G_SITOFP, wide) { op::G_SITOFP } else { opcode };
            return Some(smallvec![emit.value(opcode, ty, &inputs[..])]);
        }
        op::G_FPTOSI | op::G_FPTOUI => {
            let source = emit.input(inst, 0);
            emit.value(op::G_FPTOSI, wide, source)
        }
        op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => {
            let source = emit.input(inst, 0);
            let saturated = emit.value(opcode, wide, source);
            clamp(emit, saturated, if opcode == op::G_FPTOSI_SAT { G_SEXT } else { G_ZEXT }, ty)
        }
        _ => return None,
    };
    Some(smallvec![emit.trunc(ty, result)])
}

/// The inputs of `inst`, each register among them extended by the next of `extensions`.
fn extended_inputs(emit: &mut Emitter, inst: Inst, wide: Ty, extensions: &[Opcode]) -> SmallVec<[Operand; 3]> {
    let mut inputs = SmallVec::<[Operand; 3]>::from_slice(emit.inputs(inst));
    for (input, &extend) in inputs.iter_mut().filter(|input| input.as_reg().is_some()).zip(extensions) {
        *input = match extend {
            op::G_FPEXT => emit.value(extend, wide, *input),
            _ => emit.resize(extend, wide, input.reg()),
        }
        .into();
    }
    inputs
}

/// The same operation on extended inputs.
fn repeat(emit: &mut Emitter, inst: Inst, wide: Ty, extensions: &[Opcode]) -> Reg {
    let inputs = extended_inputs(emit, inst, wide, extensions);
    let (result, data) = (emit.add_reg(wide), emit[inst]);
    let repeated = emit.emit(data.opcode(), result, &inputs[..]);
    emit[repeated].flags = data.flags & (Flags::EXACT | Flags::NNAN);
    result
}

/// `opcode` on the inputs of `inst`, in a type that is at least `wide` and in which it cannot overflow.
fn exactly(emit: &mut Emitter, inst: Inst, opcode: Opcode, extend: Opcode, wide: Ty) -> Reg {
    let bits = emit.ty(emit.result(inst)).bits();
    let wide = if opcode == op::G_MUL && wide.bits() < 2 * bits { wide.with_bits(2 * wide.bits()) } else { wide };
    let inputs = extended_inputs(emit, inst, wide, &[extend, extend]);
    emit.binary(opcode, inputs[0].reg(), inputs[1].reg())
}

/// The nearest number to `value` that is the extension of a `narrow`.
fn clamp(emit: &mut Emitter, value: Reg, extend: Opcode, narrow: Ty) -> Reg {
    let (wide, is_signed) = (emit.ty(value), extend == op::G_SEXT);
    let maximum = emit.low_bits(wide, narrow.bits() - u32::from(is_signed));
    if !is_signed {
        return emit.binary(op::G_UMIN, value, maximum);
    }
    let (capped, minimum) = (emit.binary(op::G_SMIN, value, maximum), emit.not(maximum));
    emit.binary(op::G_SMAX, capped, minimum)
}

fn with_overflow(emit: &mut Emitter, inst: Inst, opcode: Opcode, extend: Opcode, wide: Ty) -> Results {
    let ty = emit.ty(emit.result(inst));
    let exact = exactly(emit, inst, opcode, extend, wide);
    let wide = emit.ty(exact);
    let overflow = if extend == op::G_SEXT {
        let wrapped = emit.value(op::G_SEXT_INREG, wide, (exact, i64::from(ty.bits())));
        emit.icmp(Pred::Ne, exact, wrapped)
    } else {
        let maximum = emit.low_bits(wide, ty.bits());
        emit.icmp(Pred::Ugt, exact, maximum)
    };
    smallvec![emit.trunc(ty, exact), overflow]
}

/// Puts the value at the end from which the count starts, and a set bit where the count must stop.
fn count_zeros(emit: &mut Emitter, inst: Inst, wide: Ty) -> Reg {
    let (data, source) = (emit[inst], emit.input(inst, 0));
    let (bits, is_leading) = (emit.ty(source).bits(), data.opcode() == op::G_CTLZ);
    let added = wide.bits() - bits;
    let mut value = emit.resize(op::G_ANYEXT, wide, source);
    if is_leading {
        value = emit.shl(value, added);
    }
    if !data.flags.contains(Flags::ZERO_IS_POISON) {
        let stop = emit.bit(wide, if is_leading { added - 1 } else { bits });
        value = emit.or(value, stop);
    }
    let count = emit.add_reg(wide);
    let counting = emit.emit(data.opcode(), count, value);
    emit[counting].flags = Flags::ZERO_IS_POISON;
    count
}

/// Rounding to `wide` and then to the narrow type equals rounding once, given more than twice the precision. A
/// fused multiply-add needs more, and takes the next format.
fn widen_float(emit: &mut Emitter, inst: Inst, wide: Ty) -> Option<Results> {
    const EXTENSIONS: &[Opcode] = &[op::G_FPEXT; 3];
    let (opcode, ty) = (emit[inst].opcode(), emit.ty(emit.result(inst)));
    let result = match opcode {
        op::G_FCMP | op::G_FPEXT | op::G_FPTOSI | op::G_FPTOUI | op::G_FPTOSI_SAT | op::G_FPTOUI_SAT if ty != wide => {
            let inputs = extended_inputs(emit, inst, wide, EXTENSIONS);
            return Some(smallvec![emit.value(opcode, ty, &inputs[..])]);
        }
        // An integer that `float` has to round is far too large for `half`.
        op::G_SITOFP | op::G_UITOFP if ty.bits() == 16 => repeat(emit, inst, wide, &[]),
        op::G_FMA if ty.bits() == 16 => repeat(emit, inst, wide.with_element(Ty::F64), EXTENSIONS),
        op::G_FADD
        | op::G_FSUB
        | op::G_FMUL
        | op::G_FDIV
        | op::G_FSQRT
        | op::G_FMINNUM
        | op::G_FMAXNUM
        | op::G_FMINIMUM
        | op::G_FMAXIMUM
        | op::G_FFLOOR
        | op::G_FCEIL
        | op::G_FTRUNC
        | op::G_FROUND
        | op::G_FROUNDEVEN
        | op::G_FRINT
        | op::G_FNEARBYINT => repeat(emit, inst, wide, EXTENSIONS),
        _ => return None,
    };
    Some(smallvec![emit.value(op::G_FPTRUNC, ty, result)])
}
