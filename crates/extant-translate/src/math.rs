//! Floating-point intrinsics that are not one generic opcode, and calls of the maths library that are.

use extant_abi::Regs;
use extant_ir::Intrinsic::*;
use extant_ir::{self as ir, Call, FloatPredicate, Intrinsic};
use extant_mir::{Flags, FloatFormat, Pred, Reg, Ty, op};
use smallvec::smallvec;

use super::Lowering;
use super::control::UNLIKELY;
use super::intrinsics::{IntrinsicCall, same_opcode};

/// A function's names for `float`, `double`, `long double`, and `fp128` where that is another type.
type Names = [&'static str; 4];

macro_rules! names {
    ($stem:literal) => {
        [concat!($stem, "f"), $stem, concat!($stem, "l"), concat!($stem, "f128")]
    };
}

fn library_names(intrinsic: Intrinsic) -> Option<Names> {
    Some(match intrinsic {
        Pow => names!("pow"),
        Sin => names!("sin"),
        Cos => names!("cos"),
        Tan => names!("tan"),
        Asin => names!("asin"),
        Acos => names!("acos"),
        Atan => names!("atan"),
        Atan2 => names!("atan2"),
        Sinh => names!("sinh"),
        Cosh => names!("cosh"),
        Tanh => names!("tanh"),
        SinCos => names!("sincos"),
        Modf => names!("modf"),
        Exp => names!("exp"),
        Exp2 => names!("exp2"),
        Exp10 => names!("exp10"),
        Ldexp => names!("ldexp"),
        Frexp => names!("frexp"),
        Log => names!("log"),
        Log2 => names!("log2"),
        Log10 => names!("log10"),
        MinNum => names!("fmin"),
        MaxNum => names!("fmax"),
        Floor => names!("floor"),
        Ceil => names!("ceil"),
        Trunc => names!("trunc"),
        Rint => names!("rint"),
        NearbyInt => names!("nearbyint"),
        Round => names!("round"),
        RoundEven => names!("roundeven"),
        Lrint => names!("lrint"),
        Llrint => names!("llrint"),
        Lround => names!("lround"),
        Llround => names!("llround"),
        _ => return None,
    })
}

/// The intrinsic that does the same as the C function `stem` on `double`, and how many inputs it has.
fn intrinsic_for(stem: &[u8]) -> Option<(Intrinsic, usize)> {
    Some(match stem {
        b"sqrt" => (Sqrt, 1),
        b"fabs" => (FAbs, 1),
        b"floor" => (Floor, 1),
        b"ceil" => (Ceil, 1),
        b"trunc" => (Trunc, 1),
        b"rint" => (Rint, 1),
        b"nearbyint" => (NearbyInt, 1),
        b"round" => (Round, 1),
        b"copysign" => (CopySign, 2),
        b"fmin" => (MinNum, 2),
        b"fmax" => (MaxNum, 2),
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Replaces a call of the maths library by its opcode, and says whether it did.
    pub(super) fn known_math(&mut self, inst: ir::Inst, call: Call, name: &[u8]) -> bool {
        let (ir, data) = (self.ir, &self.ir.body[inst]);
        let stem = match self.ty(data.ty) {
            Ty::F32 => name.strip_suffix(b"f"),
            Ty::F64 => Some(name),
            _ => None,
        };
        let Some((intrinsic, inputs)) = stem.and_then(intrinsic_for) else { return false };
        let writes = |attributes: ir::Attributes| ir.attrs(attributes.function).memory_effects().1;
        let may_set_errno =
            writes(call.site.attributes) && ir.called_function(call).is_none_or(|callee| writes(callee.attributes));
        let fits = call.args.len() == inputs && call.args.iter().all(|&arg| ir.type_of(arg) == data.ty);
        let Some(opcode) = same_opcode(intrinsic).filter(|_| fits && (intrinsic == Sqrt || !may_set_errno)) else {
            return false;
        };

        let (ty, args) = (self.ty(data.ty), call.args.iter().map(|&arg| self.value(arg)).collect::<Regs>());
        let mut result = self.builder.value(opcode, ty, &args[..]);
        if may_set_errno {
            let failed = self.builder.value(op::G_FCMP, Ty::I1, (Pred::FUno, result, result));
            let name = self.name_for(names!("sqrt"), ty);
            result = self.conditionally(failed, UNLIKELY, &[result], |this| this.call_library(name, &args, &[ty]))[0];
        }
        self.define(inst, result);
        true
    }

    fn name_for(&self, names: Names, ty: Ty) -> &'static str {
        match ty {
            Ty::F32 => names[0],
            Ty::F64 => names[1],
            _ if ty == self.target.long_double() => names[2],
            _ => names[3],
        }
    }

    /// Calls the C function that does the same as `intrinsic` on scalars other than `half`, and has one result.
    pub(super) fn call_namesake(&mut self, intrinsic: Intrinsic, args: &[Reg], result: Ty) -> Option<Reg> {
        let name = self.name_for(library_names(intrinsic)?, self.builder.ty(args[0]));
        Some(self.call_library(name, args, &[result])[0])
    }

    pub(super) fn float_remainder(&mut self, a: Reg, b: Reg) -> Reg {
        let ty = self.builder.ty(a);
        self.lane_by_lane(&[a, b], &[ty], |this, args, results| {
            this.call_library(this.name_for(names!("fmod"), results[0]), args, results)
        })[0]
    }

    pub(super) fn math(&mut self, intrinsic: Intrinsic, application: &IntrinsicCall) -> Option<Regs> {
        let (args, ty) = (&application.args, application.results[0]);
        let result = match intrinsic {
            FMulAdd if self.target.fuses_multiply_add(ty.element()) => self.builder.value(op::G_FMA, ty, &args[..]),
            FMulAdd => {
                let product = self.builder.binary(op::G_FMUL, args[0], args[1]);
                self.builder.binary(op::G_FADD, product, args[2])
            }
            Lrint | Llrint if let Some(rounded) = self.target.round_to_integer(&mut self.builder, ty, args[0]) => {
                rounded
            }
            Lround | Llround | Lrint | Llrint => {
                let rounding = if matches!(intrinsic, Lround | Llround) { op::G_FROUND } else { op::G_FRINT };
                let rounded = self.builder.unary(rounding, args[0]);
                let converted = self.builder.value(op::G_FPTOSI, ty, rounded);
                self.builder.unary(op::G_FREEZE, converted)
            }
            MinimumNum | MaximumNum => {
                let [a, b] = [(args[0], args[1]), (args[1], args[0])].map(|(own, other)| {
                    let is_nan = self.compare_floats(FloatPredicate::Uno, ir::Flags::NONE, own, own);
                    self.builder.select(is_nan, other, own)
                });
                self.builder.binary(if intrinsic == MinimumNum { op::G_FMINIMUM } else { op::G_FMAXIMUM }, a, b)
            }
            IsFpClass => self.is_in_class(args[0], self.builder.constant(args[1])?),
            ArithmeticFence => {
                if let Some(producer) = self.builder.producer(args[0]) {
                    self.builder[producer].flags.remove(Flags::CONTRACT);
                }
                args[0]
            }
            Canonicalize => {
                let format = FloatFormat::of(ty);
                let one = self.constant_bits(ty, format.with_exponent(format.bias));
                self.builder.binary(op::G_FMUL, args[0], one)
            }
            ConvertToFp16 if self.builder.ty(args[0]) != Ty::F16 => {
                let half = self.builder.value(op::G_FPTRUNC, Ty::F16, args[0]);
                self.builder.bitcast(ty, half)
            }
            ConvertFromFp16 => {
                let half = self.builder.bitcast(Ty::F16, args[0]);
                self.convert_float(op::G_FPEXT, ty, half)
            }
            Powi => return Some(self.lane_by_lane(args, &[ty], Self::integer_power)),
            _ => {
                let names = library_names(intrinsic)?;
                let call =
                    |this: &mut Self, args: &[Reg], results: &[Ty]| this.call_math(intrinsic, names, args, results);
                return Some(self.lane_by_lane(args, &application.results, call));
            }
        };
        Some(smallvec![result])
    }

    fn integer_power(&mut self, args: &[Reg], results: &[Ty]) -> Regs {
        let name = match results[0] {
            Ty::F32 => "__powisf2",
            Ty::F64 => "__powidf2",
            Ty::F80 => "__powixf2",
            _ => "__powitf2",
        };
        let exponent = self.exponent_argument(args[1]);
        self.call_library(name, &[args[0], exponent], results)
    }

    /// `exponent` as a C `int`, saturated.
    fn exponent_argument(&mut self, mut exponent: Reg) -> Reg {
        if self.builder.ty(exponent).bits() > 32 {
            exponent = self.builder.binary_with(op::G_SMIN, exponent, i32::MAX.into());
            exponent = self.builder.binary_with(op::G_SMAX, exponent, i32::MIN.into());
        }
        self.resize(op::G_SEXT, Ty::I32, exponent)
    }

    /// Calls the maths library, which hands back all results but one through pointers.
    fn call_math(&mut self, intrinsic: Intrinsic, names: Names, args: &[Reg], results: &[Ty]) -> Regs {
        let (returned, stored) = results.split_at(usize::from(intrinsic != SinCos));
        let mut args = Regs::from_slice(args);
        if intrinsic == Ldexp {
            args[1] = self.exponent_argument(args[1]);
        }
        let c_type = |ty: Ty| if ty.is_float() { ty } else { Ty::I32 };
        let places: Vec<_> = stored.iter().map(|&ty| self.temporary(c_type(ty))).collect();
        args.extend(places.iter().map(|&(address, _)| address));
        let mut values = self.call_library(self.name_for(names, results[0]), &args, returned);
        for (&ty, (address, access)) in stored.iter().zip(places) {
            let value = self.load_value(c_type(ty), address, access);
            values.push(self.resize(op::G_SEXT, ty, value));
        }
        values
    }

    /// Applies `scalar` to each lane of `args`, with `half` widened to `float`: the library has neither.
    fn lane_by_lane(
        &mut self,
        args: &[Reg],
        results: &[Ty],
        scalar: impl Fn(&mut Self, &[Reg], &[Ty]) -> Regs,
    ) -> Regs {
        let widened = |ty: Ty| if ty.element() == Ty::F16 { Ty::F32 } else { ty.element() };
        let scalar_results: Vec<Ty> = results.iter().map(|&ty| widened(ty)).collect();
        let mut lanes = vec![Regs::new(); results.len()];
        for index in 0..results[0].lanes() {
            let pick = |&arg: &Reg| {
                let ty = self.builder.ty(arg);
                let lane = if ty.is_vector() { self.builder.lane(arg, index) } else { arg };
                self.convert_float(op::G_FPEXT, widened(ty), lane)
            };
            let inputs: Regs = args.iter().map(pick).collect();
            for ((value, ty), lanes) in scalar(self, &inputs, &scalar_results).into_iter().zip(results).zip(&mut lanes)
            {
                lanes.push(self.convert_float(op::G_FPTRUNC, ty.element(), value));
            }
        }
        let join = |(&ty, lanes): (&Ty, Regs)| {
            if ty.is_vector() { self.builder.value(op::G_BUILD_VECTOR, ty, &lanes[..]) } else { lanes[0] }
        };
        results.iter().zip(lanes).map(join).collect()
    }

    pub(super) fn convert_float(&mut self, opcode: extant_mir::Opcode, ty: Ty, value: Reg) -> Reg {
        if self.builder.ty(value) == ty { value } else { self.builder.value(opcode, ty, value) }
    }

    /// `llvm.is.fpclass`. As unsigned integers the classes are ranges, and neighbours merge into one test.
    fn is_in_class(&mut self, value: Reg, classes: i64) -> Reg {
        let ty = self.builder.ty(value);
        let format = FloatFormat::of(ty);
        let (least_normal, infinity, sign) = (format.with_exponent(1), format.infinity(), format.sign());
        // By rising magnitude: where each class starts, and its bits in the mask when positive and when negative.
        let starts = [
            (0, [6, 5]),
            (1, [7, 4]),
            (least_normal, [8, 3]),
            (infinity, [9, 2]),
            (infinity + 1, [0, 0]),
            (infinity | format.quiet(), [1, 1]),
        ];
        let wanted = |bit: u32| classes >> bit & 1 != 0;
        let ignores_sign = starts.iter().all(|&(_, [positive, negative])| wanted(positive) == wanted(negative));
        let mut ranges: Vec<(u128, u128)> = Vec::new();
        for (side, base) in [0, sign].into_iter().enumerate().take(if ignores_sign { 1 } else { 2 }) {
            for (index, &(start, _)) in starts.iter().enumerate().filter(|(_, (_, bits))| wanted(bits[side])) {
                let last = base + (starts.get(index + 1).map_or(sign, |next| next.0) - 1);
                match ranges.last_mut() {
                    Some(range) if range.1 + 1 == base + start => range.1 = last,
                    _ => ranges.push((base + start, last)),
                }
            }
        }
        let mut bits = self.builder.bitcast(ty.as_int(), value);
        if ignores_sign {
            let magnitude = self.constant_bits(ty.as_int(), sign - 1);
            bits = self.builder.binary(op::G_AND, bits, magnitude);
        }
        let mut found = None;
        for (first, last) in ranges {
            let [first, span] = [first, last - first].map(|constant| self.constant_bits(ty.as_int(), constant));
            let distance = self.builder.binary(op::G_SUB, bits, first);
            let is_within = self.compare(Pred::Ule, distance, span);
            found = Some(found.map_or(is_within, |earlier| self.builder.binary(op::G_OR, earlier, is_within)));
        }
        found.unwrap_or_else(|| self.builder.add_constant(ty.with_bits(1), 0))
    }
}
