//! `llvm.experimental.constrained.*`: floating point that sees the rounding mode and raises exceptions.
//!
//! Each becomes the plain operation, with its inputs and its result passed through volatile memory. That keeps
//! it from being folded, moved or dropped, and no later pass needs to know.

use extant_ir::{self as ir, FloatPredicate, Intrinsic, Intrinsic::*, Opcode as Ir};
use extant_mir::{Access, Leaf, Reg, SlotKind, Ty, op};
use smallvec::smallvec;

use super::Lowering;
use super::intrinsics::Application;
use crate::calls::Regs;
use crate::float_format::Format;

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

impl Lowering<'_> {
    pub(super) fn constrained(&mut self, application: &Application) -> Option<Regs> {
        let operation = str::from_utf8(application.name).ok()?.split('.').nth(3)?;
        let &[ty] = &application.results[..] else { return None };
        let args: Regs = application.args.iter().map(|&arg| self.pin(arg)).collect();
        let types: Vec<Ty> = args.iter().map(|&arg| self.builder.ty(arg)).collect();
        let result = match (operation, Ir::from_keyword(operation), &types[..]) {
            ("fcmp" | "fcmps", _, &[a, b]) if a == b && a.is_float() && ty == a.with_bits(1) => {
                let predicate = self.ir.md_string(application.call.args.get(2)?.as_metadata()?)?;
                let predicate = FloatPredicate::from_keyword(str::from_utf8(predicate).ok()?)?;
                if operation == "fcmps" {
                    self.signal_if_unordered(args[0], args[1]);
                }
                self.compare_floats(predicate, ir::Flags::NONE, args[0], args[1])
            }
            (_, Some(opcode), _) if opcode.is_float_binary() && ty.is_float() && types == [ty; 2] => {
                self.binary(opcode, ir::Flags::NONE, args[0], args[1])
            }
            (_, Some(opcode), &[from]) if converts(opcode, from, ty) => {
                self.unary(opcode, ir::Flags::NONE, ty, args[0])
            }
            _ => {
                let intrinsic = Intrinsic::from_keyword(operation).filter(|&found| accepts(found, &types, ty))?;
                self.apply(intrinsic, &Application { args, results: smallvec![ty], ..*application })?[0]
            }
        };
        Some(smallvec![self.pin(result)])
    }

    /// Raises "invalid" if `a` or `b` is a NaN, by subtracting infinity from itself.
    fn signal_if_unordered(&mut self, a: Reg, b: Reg) {
        let ty = self.builder.ty(a);
        let is_unordered = self.compare_floats(FloatPredicate::Uno, ir::Flags::NONE, a, b);
        let [infinity, zero] = [Format::of(ty).infinity(), 0].map(|bits| self.constant_bits(ty, bits));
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
