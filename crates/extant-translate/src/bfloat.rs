//! `bfloat`, which is the high half of a `float`.
//!
//! Its bits travel in the type of `half`, which every convention passes the same way. Whatever looks at the number
//! works on `float`. That has more than twice the precision, so rounding twice changes no basic operation.

use extant_abi::Regs;
use extant_ir::{self as ir, FloatKind, FloatPredicate, InstData, Intrinsic, Opcode as Ir, Type, TypeKind, Value};
use extant_mir::{Pred, Reg, Ty, op};
use smallvec::smallvec;

use super::Lowering;
use super::intrinsics::IntrinsicCall;

/// The bit that makes a `bfloat` NaN quiet.
const QUIET: i64 = 0x40;

impl Lowering<'_> {
    pub(super) fn is_bfloat(&self, ty: Type) -> bool {
        matches!(self.ir.kind(self.ir.scalar_type(ty)), TypeKind::Float(FloatKind::BFloat))
    }

    /// Arithmetic, a comparison or a conversion, if it involves `bfloat`.
    pub(super) fn bfloat_operation(&mut self, data: &InstData, operands: &[Value]) -> Option<Reg> {
        let takes_bfloat = self.is_bfloat(self.ir.type_of(operands[0]));
        let converts =
            matches!(data.opcode, Ir::FpExt | Ir::FpTrunc | Ir::FpToSi | Ir::FpToUi | Ir::SiToFp | Ir::UiToFp);
        let computes = converts || data.opcode.is_float_binary() || data.opcode == Ir::FCmp;
        if !computes || !(takes_bfloat || self.is_bfloat(data.ty)) {
            return None;
        }
        let (ty, none) = (self.ty(data.ty), ir::Flags::NONE);
        let inputs: Regs = operands.iter().map(|&operand| self.number_in(operand)).collect();
        let exact = match (data.opcode, data.detail) {
            (_, ir::Detail::FCmp(predicate)) => {
                return Some(self.compare_floats(predicate, none, inputs[0], inputs[1]));
            }
            (Ir::FpExt, _) if ty.bits() == 32 => return Some(inputs[0]),
            (Ir::FpTrunc, _) => inputs[0],
            _ if converts && takes_bfloat => return Some(self.unary(data.opcode, none, ty, inputs[0])),
            _ if converts => self.integer_as_double(data.opcode, inputs[0]),
            _ => self.binary(data.opcode, none, inputs[0], inputs[1]),
        };
        Some(self.round_to_bfloat(exact))
    }

    /// An intrinsic with `bfloat` among its arguments. None if it is not supported.
    pub(super) fn bfloat_intrinsic(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Regs> {
        use Intrinsic::*;
        let &[ty] = &application.results[..] else { return None };
        match intrinsic {
            FAbs | CopySign | ArithmeticFence | VectorInsert | VectorExtract | VectorReverse | VectorInterleave2
            | MaskedLoad | MaskedGather | IsConstant => return self.apply(intrinsic, application),
            _ if intrinsic == Fma || !(Sqrt..=FpToUiSat).contains(&intrinsic) => return None,
            _ => {}
        }
        let args = application.call.args.iter().map(|&arg| self.number_in(arg)).collect();
        let results = smallvec![if ty.is_float() { ty.with_element(Ty::F32) } else { ty }];
        let result = self.apply(intrinsic, &IntrinsicCall { args, results, ..*application })?[0];
        Some(smallvec![if ty.is_float() { self.round_to_bfloat(result) } else { result }])
    }

    /// `value`, as a `float` if it is a `bfloat`.
    fn number_in(&mut self, value: Value) -> Reg {
        let reg = self.value(value);
        if !self.is_bfloat(self.ir.type_of(value)) {
            return reg;
        }
        let ty = self.builder.ty(reg);
        let bits = self.builder.bitcast(ty.as_int(), reg);
        let bits = self.resize(op::G_ZEXT, ty.with_element(Ty::I32), bits);
        let raised = self.builder.binary_with(op::G_SHL, bits, 16);
        self.builder.bitcast(ty.with_element(Ty::F32), raised)
    }

    /// A `double` that rounds to `bfloat` as `integer` does: bits that it cannot hold leave a trace in one that it can.
    fn integer_as_double(&mut self, opcode: Ir, mut integer: Reg) -> Reg {
        const LOST: i64 = 0x7ff;
        let ty = self.builder.ty(integer);
        if ty.bits() > 64 {
            self.reject("converting an integer of more than 64 bits to `bfloat`");
        } else if ty.bits() > 53 {
            let low = self.builder.binary_with(op::G_AND, integer, LOST);
            let carried = self.builder.binary_with(op::G_ADD, low, LOST);
            let traced = self.builder.binary(op::G_OR, integer, carried);
            let rounded = self.builder.binary_with(op::G_AND, traced, !LOST);
            let shifted = self.builder.binary_with(op::G_ADD, integer, if opcode == Ir::SiToFp { 1 << 32 } else { 0 });
            let is_small = self.compare_with(Pred::Ult, shifted, 1 << 33);
            integer = self.builder.select(is_small, integer, rounded);
        }
        self.unary(opcode, ir::Flags::NONE, ty.with_element(Ty::F64), integer)
    }

    /// Rounds a `float`, or anything wider, to the nearest even.
    fn round_to_bfloat(&mut self, value: Reg) -> Reg {
        let ty = self.builder.ty(value);
        let bits = if ty.bits() == 32 { self.builder.bitcast(ty.as_int(), value) } else { self.round_to_odd(value) };
        let high = self.builder.binary_with(op::G_LSHR, bits, 16);
        let parity = self.builder.binary_with(op::G_AND, high, 1);
        let bias = self.builder.binary_with(op::G_ADD, parity, 0x7fff);
        let biased = self.builder.binary(op::G_ADD, bits, bias);
        let (rounded, nan) =
            (self.builder.binary_with(op::G_LSHR, biased, 16), self.builder.binary_with(op::G_OR, high, QUIET));
        let is_nan = self.compare_floats(FloatPredicate::Uno, ir::Flags::NONE, value, value);
        let chosen = self.builder.select(is_nan, nan, rounded);
        let narrow = self.builder.value(op::G_TRUNC, ty.with_element(Ty::I16), chosen);
        self.builder.bitcast(ty.with_element(Ty::F16), narrow)
    }

    /// The bits of the `float` next to `value` towards zero, made odd if that is not exact. A later rounding is then right.
    fn round_to_odd(&mut self, value: Reg) -> Reg {
        let ty = self.builder.ty(value);
        let nearest = self.builder.value(op::G_FPTRUNC, ty.with_element(Ty::F32), value);
        let restored = self.builder.value(op::G_FPEXT, ty, nearest);
        let [restored, value] = [restored, value].map(|number| self.builder.unary(op::G_FABS, number));
        let [is_beyond, is_inexact] = [FloatPredicate::Ogt, FloatPredicate::One]
            .map(|predicate| self.compare_floats(predicate, ir::Flags::NONE, restored, value));
        let integers = ty.with_element(Ty::I32);
        let (bits, step) = (self.builder.bitcast(integers, nearest), self.resize(op::G_SEXT, integers, is_beyond));
        let (truncated, trace) =
            (self.builder.binary(op::G_ADD, bits, step), self.resize(op::G_ZEXT, integers, is_inexact));
        self.builder.binary(op::G_OR, truncated, trace)
    }
}
