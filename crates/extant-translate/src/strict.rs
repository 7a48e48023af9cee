//! `llvm.experimental.constrained.*`: floating point that sees the rounding mode and raises exceptions.
//!
//! Each becomes the plain operation, with its inputs and its result passed through volatile memory. That keeps
//! it from being folded, moved or dropped, and no later pass needs to know. Vectors go lane by lane, since a padding
//! lane may raise anything and NEON has no rounding modes. Where the usual code for an operation would raise the wrong
//! exceptions, it is built here from others, or left to the C library.

use extant_abi::Regs;
use extant_ir::Intrinsic::*;
use extant_ir::{self as ir, FloatPredicate, Intrinsic, Opcode as Ir};
use extant_mir::{Access, FloatFormat, Leaf, Pred, Reg, SlotKind, Ty, op};
use smallvec::smallvec;

use super::Lowering;
use super::intrinsics::{IntrinsicCall, same_opcode};

/// Whether `opcode` can convert a `from` to a `to`.
fn converts(opcode: Ir, from: Ty, to: Ty) -> bool {
    from.as_int() == to.with_bits(from.bits())
        && match (from.is_float(), to.is_float()) {
            (true, false) => matches!(opcode, Ir::FpToUi | Ir::FpToSi),
            (false, true) => matches!(opcode, Ir::UiToFp | Ir::SiToFp),
            (true, true) => from != to && opcode == if from.bits() < to.bits() { Ir::FpExt } else { Ir::FpTrunc },
            (false, false) => false,
        }
}

/// Whether `intrinsic` has a constrained form that takes `args` and gives a `result`.
fn accepts(intrinsic: Intrinsic, args: &[Ty], result: Ty) -> bool {
    match (intrinsic, args) {
        (Lround | Llround | Lrint | Llrint, &[from]) => converts(Ir::FpToSi, from, result),
        _ if !result.is_float() => false,
        (Powi | Ldexp, _) => args == [result, Ty::I32] || args == [result, result.with_bits(32)],
        (Fma | FMulAdd, _) => args == [result; 3],
        (Pow | Atan2 | MinNum | MaxNum | Minimum | Maximum, _) => args == [result; 2],
        (Sqrt | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Log | Log2 | Log10, _)
        | (Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven, _) => args == [result],
        _ => false,
    }
}

/// What a constrained intrinsic does.
#[derive(Clone, Copy)]
enum Operation {
    Compare { predicate: FloatPredicate, signals: bool },
    Binary(Ir),
    Convert(Ir),
    Intrinsic(Intrinsic),
}

impl Lowering<'_> {
    pub(super) fn constrained(&mut self, application: &IntrinsicCall) -> Option<Regs> {
        let &[ty] = &application.results[..] else { return None };
        let operation = self.operation_of(application, ty)?;
        let mut lanes = Regs::new();
        for index in 0..ty.lanes() {
            let pick = |&arg: &Reg| {
                let lane = if self.builder.ty(arg).is_vector() { self.builder.lane(arg, index) } else { arg };
                self.pin(lane)
            };
            let args = application.args.iter().map(pick).collect();
            let scalar =
                IntrinsicCall { args, results: smallvec![ty.element()], flags: ir::Flags::NONE, ..*application };
            let result = self.strictly(operation, &scalar)?;
            lanes.push(self.pin(result));
        }
        Some(if ty.is_vector() { smallvec![self.builder.value(op::G_BUILD_VECTOR, ty, &lanes[..])] } else { lanes })
    }

    /// None if the name is unknown, or does not fit the types.
    fn operation_of(&self, application: &IntrinsicCall, ty: Ty) -> Option<Operation> {
        let name = str::from_utf8(application.name).ok()?.split('.').nth(3)?;
        let types: Vec<Ty> = application.args.iter().map(|&arg| self.builder.ty(arg)).collect();
        // The conversions of wider integers work on bits, and know nothing of exceptions or rounding modes.
        let is_wide = types.iter().chain([&ty]).any(|ty| !ty.is_float() && ty.bits() > 2 * self.word.bits());
        let mut constraints = application.call.args.iter().filter_map(|arg| self.ir.md_string(arg.as_metadata()?));
        if is_wide && constraints.any(|stated| !matches!(stated, b"round.tonearest" | b"fpexcept.ignore")) {
            return None;
        }
        Some(match (name, Ir::from_keyword(name), &types[..]) {
            ("fcmp" | "fcmps", _, &[a, b]) if a == b && a.is_float() && ty == a.with_bits(1) => {
                let predicate = self.ir.md_string(application.call.args.get(2)?.as_metadata()?)?;
                let predicate = FloatPredicate::from_keyword(str::from_utf8(predicate).ok()?)?;
                Operation::Compare { predicate, signals: name == "fcmps" }
            }
            (_, Some(opcode), _) if opcode.is_float_binary() && ty.is_float() && types == [ty; 2] => {
                Operation::Binary(opcode)
            }
            (_, Some(opcode), &[from]) if converts(opcode, from, ty) => Operation::Convert(opcode),
            _ => Operation::Intrinsic(Intrinsic::from_keyword(name).filter(|&found| accepts(found, &types, ty))?),
        })
    }

    /// Does `operation` on scalars.
    fn strictly(&mut self, operation: Operation, application: &IntrinsicCall) -> Option<Reg> {
        let (args, ty) = (&application.args, application.results[0]);
        Some(match operation {
            Operation::Compare { predicate, signals: false } => self.compare_quietly(predicate, args[0], args[1]),
            Operation::Compare { predicate, signals: true } => {
                self.signal_if_unordered(args[0], args[1]);
                self.compare_floats(predicate, ir::Flags::NONE, args[0], args[1])
            }
            Operation::Binary(opcode) => self.binary(opcode, ir::Flags::NONE, args[0], args[1]),
            Operation::Convert(opcode @ (Ir::FpToSi | Ir::FpToUi)) => self.truncated(opcode == Ir::FpToSi, ty, args[0]),
            Operation::Convert(opcode) => self.unary(opcode, ir::Flags::NONE, ty, args[0]),
            Operation::Intrinsic(Minimum) => self.extremum(Pred::Slt, args[0], args[1]),
            Operation::Intrinsic(Maximum) => self.extremum(Pred::Sgt, args[0], args[1]),
            Operation::Intrinsic(Lrint | Llrint) => self.rounded_integer([Rint, Lrint, Llrint], ty, args[0])?,
            Operation::Intrinsic(Lround | Llround) => self.rounded_integer([Round, Lround, Llround], ty, args[0])?,
            Operation::Intrinsic(
                intrinsic @ (MinNum | MaxNum | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven),
            ) => self.instruction_or_call(intrinsic, args)?,
            Operation::Intrinsic(intrinsic) => self.apply(intrinsic, application)?[0],
        })
    }

    /// `value`, as a `float` if it is a `half`.
    fn at_least_float(&mut self, value: Reg) -> Reg {
        if self.builder.ty(value) == Ty::F16 { self.builder.value(op::G_FPEXT, Ty::F32, value) } else { value }
    }

    fn instruction_or_call(&mut self, intrinsic: Intrinsic, args: &[Reg]) -> Option<Reg> {
        let (opcode, ty) = (same_opcode(intrinsic)?, self.builder.ty(args[0]));
        if self.target.raises_exact_exceptions(opcode) {
            return Some(self.builder.value(opcode, ty, args));
        }
        let args: Regs = args.iter().map(|&arg| self.at_least_float(arg)).collect();
        let result = self.call_namesake(intrinsic, &args, self.builder.ty(args[0]))?;
        Some(self.convert_float(op::G_FPTRUNC, ty, result))
    }

    /// `lrint` or `lround`, given the forms that round to a float, a `long` and a `long long`.
    fn rounded_integer(&mut self, [rounding, long, long_long]: [Intrinsic; 3], ty: Ty, value: Reg) -> Option<Reg> {
        let value = self.at_least_float(value);
        if rounding == Rint
            && let Some(rounded) = self.target.round_to_integer(&mut self.builder, ty, value)
        {
            return Some(rounded);
        }
        let has_instruction =
            self.builder.ty(value).bits() <= 64 && self.target.raises_exact_exceptions(same_opcode(rounding)?);
        if !has_instruction && (ty == self.word || ty == Ty::I64) {
            return self.call_namesake(if ty == self.word { long } else { long_long }, &[value], ty);
        }
        let rounded = self.instruction_or_call(rounding, &[value])?;
        let rounded = self.pin(rounded);
        Some(self.truncated(true, ty, rounded))
    }

    /// `fptosi` or `fptoui`.
    fn truncated(&mut self, is_signed: bool, ty: Ty, mut value: Reg) -> Reg {
        let from = self.builder.ty(value);
        // Every `half` fits a word, and libgcc's routines for two words raise "inexact" for whole numbers.
        if from == Ty::F16 && ty.bits() > self.word.bits() {
            let word = self.truncated(is_signed, self.word, value);
            return self.resize(if is_signed { op::G_SEXT } else { op::G_ZEXT }, ty, word);
        }
        if !is_signed && ty == self.word && from != Ty::F128 && !self.target.raises_exact_exceptions(op::G_FPTOUI) {
            return self.unsigned_word(value);
        }
        // The x87 converts to 64 bits, and so would not find the number too large.
        if from == Ty::F80 && ty.bits() + u32::from(!is_signed) <= 32 {
            let end = 1 << (ty.bits() - u32::from(is_signed));
            value = self.infinite_unless_between(if is_signed { -end - 1 } else { -1 }, end, value);
        }
        self.builder.value(if is_signed { op::G_FPTOSI } else { op::G_FPTOUI }, ty, value)
    }

    fn infinite_unless_between(&mut self, low: i64, high: i64, value: Reg) -> Reg {
        let ty = self.builder.ty(value);
        let [is_above, is_under] =
            [(FloatPredicate::Ogt, low), (FloatPredicate::Olt, high)].map(|(predicate, limit)| {
                let limit = self.builder.add_constant(Ty::I64, limit);
                let limit = self.builder.value(op::G_SITOFP, ty, limit);
                self.compare_floats(predicate, ir::Flags::NONE, value, limit)
            });
        let fits = self.builder.binary(op::G_AND, is_above, is_under);
        let infinity = self.constant_bits(ty, FloatFormat::of(ty).infinity());
        let chosen = self.builder.select(fits, value, infinity);
        self.pin(chosen)
    }

    /// Converts once, as a signed number, after an exact subtraction has brought the upper half into range.
    fn unsigned_word(&mut self, value: Reg) -> Reg {
        let value = self.at_least_float(value);
        let (ty, top) = (self.builder.ty(value), i64::from(self.word.bits()) - 1);
        let format = FloatFormat::of(ty);
        let [half_range, zero] = [format.with_exponent(format.bias + top), 0].map(|bits| self.constant_bits(ty, bits));
        let is_large = self.compare_floats(FloatPredicate::Oge, ir::Flags::NONE, value, half_range);
        let excess = self.builder.select(is_large, half_range, zero);
        let excess = self.pin(excess);
        let reduced = self.builder.binary(op::G_FSUB, value, excess);
        let low_bits = self.builder.value(op::G_FPTOSI, self.word, reduced);
        let top_bit = self.resize(op::G_ZEXT, self.word, is_large);
        let top_bit = self.builder.binary_with(op::G_SHL, top_bit, top);
        self.builder.binary(op::G_XOR, low_bits, top_bit)
    }

    /// `a` and `b` if `condition` is `wanted`, and else zeros.
    fn only_if(&mut self, condition: Reg, wanted: bool, a: Reg, b: Reg) -> [Reg; 2] {
        let zero = self.constant_bits(self.builder.ty(a), 0);
        [a, b].map(|value| {
            let (on, off) = if wanted { (value, zero) } else { (zero, value) };
            let chosen = self.builder.select(condition, on, off);
            self.pin(chosen)
        })
    }

    /// Tests of equality are quiet everywhere. Where a test of order is not, it never sees a NaN.
    fn compare_quietly(&mut self, predicate: FloatPredicate, a: Reg, b: Reg) -> Reg {
        use FloatPredicate::*;
        let has_instruction = self.builder.ty(a) != Ty::F128 && self.target.raises_exact_exceptions(op::G_FCMP);
        if has_instruction || matches!(predicate, Oeq | Une | Ord | Uno) {
            return self.compare_floats(predicate, ir::Flags::NONE, a, b);
        }
        let is_unordered = self.compare_floats(Uno, ir::Flags::NONE, a, b);
        let [a, b] = self.only_if(is_unordered, false, a, b);
        let ordered = self.compare_floats(predicate, ir::Flags::NONE, a, b);
        let unordered =
            self.builder.add_constant(Ty::I1, matches!(predicate, Ueq | Ugt | Uge | Ult | Ule | True).into());
        self.builder.select(is_unordered, unordered, ordered)
    }

    /// `minimum` or `maximum`. Numbers are ordered by their bits, which tell the zeros apart; a sum quiets a NaN.
    fn extremum(&mut self, prefers: Pred, a: Reg, b: Reg) -> Reg {
        let ty = self.builder.ty(a);
        let [a_rank, b_rank] = [a, b].map(|value| {
            let bits = self.builder.bitcast(ty.as_int(), value);
            let sign = self.builder.binary_with(op::G_ASHR, bits, i64::from(ty.bits()) - 1);
            let magnitude = self.builder.binary_with(op::G_LSHR, sign, 1);
            self.builder.binary(op::G_XOR, bits, magnitude)
        });
        let is_a = self.compare(prefers, a_rank, b_rank);
        let number = self.builder.select(is_a, a, b);
        let is_unordered = self.compare_floats(FloatPredicate::Uno, ir::Flags::NONE, a, b);
        let [a, b] = self.only_if(is_unordered, true, a, b);
        let nan = self.builder.binary(op::G_FADD, a, b);
        self.builder.select(is_unordered, nan, number)
    }

    /// Raises "invalid" if `a` or `b` is a NaN, by subtracting infinity from itself.
    fn signal_if_unordered(&mut self, a: Reg, b: Reg) {
        let ty = self.builder.ty(a);
        let is_unordered = self.compare_floats(FloatPredicate::Uno, ir::Flags::NONE, a, b);
        let [infinity, zero] = [FloatFormat::of(ty).infinity(), 0].map(|bits| self.constant_bits(ty, bits));
        let chosen = self.builder.select(is_unordered, infinity, zero);
        let chosen = self.pin(chosen);
        let difference = self.builder.binary(op::G_FSUB, chosen, chosen);
        self.pin(difference);
    }

    /// Passes `value` through volatile memory.
    fn pin(&mut self, value: Reg) -> Reg {
        let (ty, align_log2) = (self.builder.ty(value), self.target.stack_align_log2());
        let slot = *self.pin.get_or_insert_with(|| self.builder.frame.add_slot(SlotKind::Local, 0, align_log2));
        let size = &mut self.builder.frame.slots[slot].size;
        *size = (*size).max(ty.bytes().into());
        let address = self.builder.add_leaf(self.word, Leaf::Slot(slot, 0));
        let access = Access { is_volatile: true, ..Access::plain(0, align_log2) };
        self.store_value(value, address, access);
        self.load_value(ty, address, access)
    }
}
