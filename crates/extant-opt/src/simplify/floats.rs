//! Floating-point constants, and the identities that hold for every value.
//!
//! A result that is a NaN is left for the processor, whose payload may differ.

use std::cmp::Ordering;

use extant_bits::{low_bits, signed};
use extant_edit::bits::integer;
use extant_edit::build::Build;
use extant_ir::{Const, Detail, Flags, FloatKind, Inst, InstData, Intrinsic, Opcode, Type, Value};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::Rewriter;

/// Calls a function that is generic over the format.
macro_rules! in_format {
    ($kind:expr, $function:ident($($argument:expr),*)) => {
        match $kind {
            FloatKind::Half => $function::<Half>($($argument),*),
            FloatKind::BFloat => $function::<BFloat>($($argument),*),
            FloatKind::Float => $function::<Single>($($argument),*),
            FloatKind::Double => $function::<Double>($($argument),*),
            FloatKind::X86Fp80 => $function::<X87DoubleExtended>($($argument),*),
            FloatKind::Fp128 => $function::<Quad>($($argument),*),
        }
    };
}

/// Every format's numbers are also numbers of the widest.
fn widen<F: FloatConvert<Quad>>(bits: u128) -> Quad {
    F::from_bits(bits).convert(&mut false).value
}

fn narrow<F: Float>(value: Quad) -> Option<u128>
where
    Quad: FloatConvert<F>,
{
    number::<F>(value.convert(&mut false).value)
}

fn number<F: Float>(value: F) -> Option<u128> {
    (!value.is_nan()).then(|| value.to_bits())
}

fn arithmetic<F: Float>(opcode: Opcode, a: u128, b: u128) -> Option<u128> {
    let (a, b) = (F::from_bits(a), F::from_bits(b));
    number(match opcode {
        Opcode::FAdd => (a + b).value,
        Opcode::FSub => (a - b).value,
        Opcode::FMul => (a * b).value,
        Opcode::FDiv => (a / b).value,
        _ => a.c_fmod(b).value,
    })
}

fn from_integer<F: Float>(bits: u128, width: u32, is_signed: bool) -> u128 {
    if is_signed { F::from_i128(signed(width, bits)) } else { F::from_u128(bits) }.value.to_bits()
}

/// One over `bits`, if that is exact and normal.
fn reciprocal<F: Float>(bits: u128) -> Option<u128> {
    let inverse = F::from_u128(1).value / F::from_bits(bits);
    (inverse.status == Status::OK && inverse.value.is_normal() && F::from_bits(bits).is_normal())
        .then(|| inverse.value.to_bits())
}

impl Rewriter<'_, '_> {
    fn float_bits(&self, value: Value) -> Option<(FloatKind, u128)> {
        let Const::Float(bits) = self.view().constant(value)? else { return None };
        Some((self.type_of(value).float_kind()?, bits))
    }

    fn float(&self, value: Value) -> Option<Quad> {
        self.float_bits(value).map(|(kind, bits)| in_format!(kind, widen(bits)))
    }

    fn float_constant(&mut self, ty: Type, value: Quad) -> Option<Value> {
        let bits = in_format!(ty.float_kind()?, narrow(value))?;
        Some(self.interner().constant(ty, Const::Float(bits)))
    }

    pub(super) fn simplify_float(&mut self, inst: Inst) -> Option<Value> {
        use Opcode::*;
        let (data, a) = (self.editor.body[inst], self.editor.operand(inst, 0));
        let source = |opcode| self.editor.producer(a, opcode).map(|inner| self.editor.operand(inner, 0));
        let bits = match data.opcode {
            _ if self.editor.limits.has_strict_floats => return None,
            FNeg if !a.is_const() => return source(FNeg),
            FpTrunc if !a.is_const() => return source(FpExt).filter(|&narrow| self.type_of(narrow) == data.ty),
            FNeg => self.float_bits(a).map(|(kind, bits)| bits ^ 1 << (kind.bits() - 1))?,
            FpTrunc | FpExt => return self.float_constant(data.ty, self.float(a)?),
            SiToFp | UiToFp => {
                let (bits, width) = (integer(self.view(), a)?, self.type_of(a).int_bits()?);
                in_format!(data.ty.float_kind()?, from_integer(bits, width, data.opcode == SiToFp))
            }
            FpToSi | FpToUi => {
                let (value, width) = (self.float(a)?, data.ty.int_bits().filter(|&width| width <= 128)?);
                let result = match data.opcode {
                    // `rustc_apfloat` cannot take a width of 1. What then does not fit is poison, and may be anything.
                    FpToSi => value.to_i128(width.max(2) as usize).map(|number| number as u128),
                    _ => value.to_u128(width as usize),
                };
                return (!result.status.contains(Status::INVALID_OP))
                    .then(|| self.bits(data.ty, result.value & low_bits(width)));
            }
            FCmp => {
                let Detail::FCmp(predicate) = data.detail else { return None };
                let order = self.float(a)?.partial_cmp(&self.float(self.editor.operand(inst, 1))?);
                let bit = [Some(Ordering::Equal), Some(Ordering::Greater), Some(Ordering::Less), None]
                    .iter()
                    .position(|&each| each == order)?;
                return Some(if predicate as u32 >> bit & 1 != 0 { Value::TRUE } else { Value::FALSE });
            }
            opcode => match (self.float_bits(a), self.float_bits(self.editor.operand(inst, 1))) {
                (Some((kind, a)), Some((_, b))) => in_format!(kind, arithmetic(opcode, a, b))?,
                _ => return self.apply_identity(inst, data),
            },
        };
        Some(self.interner().constant(data.ty, Const::Float(bits)))
    }

    fn apply_identity(&mut self, inst: Inst, data: InstData) -> Option<Value> {
        let (a, b) = (self.editor.operand(inst, 0), self.editor.operand(inst, 1));
        if matches!(data.opcode, Opcode::FAdd | Opcode::FMul) && a.is_const() && !b.is_const() {
            self.editor.body.operands_mut(inst).swap(0, 1);
            return Some(inst.into());
        }
        let negated = |value| self.editor.producer(value, Opcode::FNeg).map(|inner| self.editor.operand(inner, 0));
        match (data.opcode, negated(a), negated(b)) {
            (Opcode::FAdd, _, Some(b)) => return Some(self.binary(Opcode::FSub, a, b, data.flags)),
            (Opcode::FAdd, Some(a), _) => return Some(self.binary(Opcode::FSub, b, a, data.flags)),
            (Opcode::FSub, _, Some(b)) => return Some(self.binary(Opcode::FAdd, a, b, data.flags)),
            _ => {}
        }
        let (constant, ignores_sign) = (self.float(b)?, data.flags.contains(Flags::NSZ));
        match data.opcode {
            Opcode::FAdd if constant.is_zero() && (constant.is_negative() || ignores_sign) => Some(a),
            Opcode::FSub if constant.is_zero() && (!constant.is_negative() || ignores_sign) => Some(a),
            Opcode::FMul | Opcode::FDiv if constant == Quad::from_u128(1).value => Some(a),
            Opcode::FMul if constant == -Quad::from_u128(1).value => {
                Some(self.emit(InstData { opcode: Opcode::FNeg, ..data }, &[a]))
            }
            Opcode::FDiv => {
                let (kind, bits) = self.float_bits(b)?;
                let inverse = in_format!(kind, reciprocal(bits))?;
                let inverse = self.interner().constant(data.ty, Const::Float(inverse));
                Some(self.binary(Opcode::FMul, a, inverse, data.flags))
            }
            _ => None,
        }
    }

    /// Folds the functions whose result is the same in every library.
    pub(super) fn fold_math(&mut self, inst: Inst, intrinsic: Intrinsic) -> Option<Value> {
        let (ty, first) = (self.editor.body[inst].ty, self.editor.operand(inst, 0));
        let a = self.float(first).filter(|_| !self.editor.limits.has_strict_floats)?;
        let b = || self.float(self.editor.operand(inst, 1));
        let value = match intrinsic {
            Intrinsic::FAbs => a.abs(),
            Intrinsic::CopySign => a.copy_sign(b()?),
            Intrinsic::Floor => a.round_to_integral(Round::TowardNegative).value,
            Intrinsic::Ceil => a.round_to_integral(Round::TowardPositive).value,
            Intrinsic::Trunc => a.round_to_integral(Round::TowardZero).value,
            Intrinsic::Round => a.round_to_integral(Round::NearestTiesToAway).value,
            Intrinsic::RoundEven | Intrinsic::Rint | Intrinsic::NearbyInt => {
                a.round_to_integral(Round::NearestTiesToEven).value
            }
            Intrinsic::MinNum | Intrinsic::MaxNum => {
                let is_less = a.partial_cmp(&b()?).filter(|order| order.is_ne())?.is_lt();
                if is_less == (intrinsic == Intrinsic::MinNum) { a } else { b()? }
            }
            Intrinsic::Sqrt => match self.float_bits(first)? {
                (FloatKind::Float, bits) => widen::<Single>(f32::from_bits(bits as u32).sqrt().to_bits().into()),
                (FloatKind::Double, bits) => widen::<Double>(f64::from_bits(bits as u64).sqrt().to_bits().into()),
                _ => return None,
            },
            _ => return None,
        };
        self.float_constant(ty, value)
    }
}
