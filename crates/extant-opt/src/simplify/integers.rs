//! Integer operations, comparisons and selects: constants, what ranges decide, and then the rules.

use extant_bits::{Op, Orders, Predicate};
use extant_edit::bits::{bit_op, comparison, int_predicate, integer, lane_width};
use extant_edit::build::Build;
use extant_ir::{Attr, Detail, Flags, FloatPredicate, Inst, InstData, Intrinsic, MdKind, Opcode, Type, Value};

use super::conditions::DEPTH;
use super::{Phase, Rewriter};

impl Rewriter<'_, '_> {
    pub(super) fn simplify_integer(&mut self, inst: Inst) -> Option<Value> {
        let (op, operands) = bit_op(self.view(), inst)?;
        // A rule may read an operand twice, so an undefined one takes a value first.
        if let Some(index) = operands.iter().position(|operand| operand.is_undefined()) {
            return self.set_operand(inst, index, Value::zero(self.type_of(operands[index])));
        }
        let commutes =
            matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax);
        if commutes && operands[0].is_const() && !operands[1].is_const() {
            self.editor.body.operands_mut(inst).swap(0, 1);
        }
        self.fold(inst, op, None)
            .or_else(|| self.fold_into_select(inst, op))
            .or_else(|| self.use_ranges(inst, op))
            .or_else(|| self.invert_comparison(inst))
            .or_else(|| self.subtract_pointers(inst))
            .or_else(|| self.apply_rules(inst))
    }

    /// The result of `inst` if its operands are constants; with `first`, if given, in place of the first.
    fn fold(&mut self, inst: Inst, op: Op, first: Option<Value>) -> Option<Value> {
        let (view, mut values) = (self.view(), [0; 3]);
        let (_, operands) = bit_op(view, inst)?;
        for (index, &operand) in operands.iter().enumerate() {
            values[index] = integer(view, view.as_splat(first.filter(|_| index == 0).unwrap_or(operand))?)?;
        }
        let (ty, from) = (view[inst].ty, lane_width(view, view.type_of(operands[0]))?);
        let bits = op.evaluate(lane_width(view, ty)?, from, values)?;
        Some(self.bits(ty, bits))
    }

    /// An operation on a choice of constants is a choice of constants.
    fn fold_into_select(&mut self, inst: Inst, op: Op) -> Option<Value> {
        let select = self.editor.producer(self.editor.operand(inst, 0), Opcode::Select)?;
        let &[condition, yes, no] = &self.editor.operands(select)[..] else { return None };
        (self.uses(select) == 1 || matches!(op, Op::Compare(_))).then_some(())?;
        let (yes, no) = (self.fold(inst, op, Some(yes))?, self.fold(inst, op, Some(no))?);
        Some(self.select(condition, yes, no))
    }

    fn use_ranges(&mut self, inst: Inst, op: Op) -> Option<Value> {
        let (data, a) = (self.editor.body[inst], self.editor.operand(inst, 0));
        let b = || self.editor.operand(inst, 1);
        let (opcode, flags) = match op {
            _ if !data.ty.is_int() => return None,
            Op::SExt | Op::ZExt if !data.flags.contains(Flags::NNEG) && self.is_non_negative(a) => {
                (Opcode::ZExt, Flags::NNEG)
            }
            Op::AShr if self.is_non_negative(a) => (Opcode::LShr, data.flags),
            Op::SDiv | Op::SRem if self.is_non_negative(b()) && self.is_non_negative(a) => {
                (if op == Op::SDiv { Opcode::UDiv } else { Opcode::URem }, data.flags)
            }
            Op::URem if self.decide(Predicate::Ult, a, b()) == Some(true) => return Some(a),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => {
                let at_most = if matches!(op, Op::UMin | Op::UMax) { Predicate::Ule } else { Predicate::Sle };
                let orders = self.orders(a, b());
                let is_least =
                    [(at_most, true), (at_most.swapped(), false)].into_iter().find(|row| orders.implies(row.0))?.1;
                return Some(if is_least == matches!(op, Op::UMin | Op::SMin) { a } else { b() });
            }
            Op::Abs if self.is_non_negative(a) => return Some(a),
            Op::Add | Op::Sub | Op::Mul | Op::Trunc => {
                (data.opcode, data.flags | self.cannot_wrap(op, data, a, *self.editor.body.operands(inst).last()?))
            }
            _ => return None,
        };
        if opcode == data.opcode {
            // A new flag alone is no reason for another round.
            self.editor.body[inst].flags = flags;
            return None;
        }
        self.editor.body[inst] = InstData { opcode, flags, ..data };
        Some(inst.into())
    }

    /// Those of `nuw` and `nsw` that are true of `op` on `a` and `b` here.
    pub(super) fn cannot_wrap(&self, op: Op, data: InstData, a: Value, b: Value) -> Flags {
        let is_bounded = |value| !self.facts(value).is_unknown() || self.conditions(value).next().is_some();
        if data.flags.contains(Flags::NUW | Flags::NSW) || !is_bounded(a) || !is_bounded(b) {
            return Flags::NONE;
        }
        let (Some(width), Some(left), Some(right)) = (data.ty.int_bits(), self.range(a, 1), self.range(b, 1)) else {
            return Flags::NONE;
        };
        let is_ordered =
            op == Op::Sub && self.conditions(a).any(|(orders, other)| other == b && orders.implies(Predicate::Uge));
        let flag = |flag, holds| if holds { flag } else { Flags::NONE };
        flag(Flags::NUW, is_ordered || left.fits(op, width, right, false))
            | flag(Flags::NSW, left.fits(op, width, right, true))
    }

    /// The opposite of a comparison of pointers or floats, which the rules do not see.
    fn invert_comparison(&mut self, inst: Inst) -> Option<Value> {
        let (Opcode::Xor, &[inner, Value::TRUE]) = (self.editor.body[inst].opcode, self.editor.body.operands(inst))
        else {
            return None;
        };
        let inner = inner.as_inst().filter(|&inner| self.uses(inner) == 1)?;
        let data = self.editor.body[inner];
        let detail = match data.detail {
            Detail::ICmp(predicate) => Detail::ICmp(int_predicate(comparison(predicate).negated())),
            Detail::FCmp(predicate) if !self.editor.limits.has_strict_floats => {
                Detail::FCmp(FloatPredicate::ALL[15 - predicate as usize])
            }
            _ => return None,
        };
        Some(self.emit(InstData { detail, ..data }, &self.editor.operands(inner)))
    }

    pub(super) fn simplify_comparison(&mut self, inst: Inst) -> Option<Value> {
        let (Detail::ICmp(predicate), &[a, b]) = (self.editor.body[inst].detail, self.editor.body.operands(inst))
        else {
            return None;
        };
        let (predicate, ty) = (comparison(predicate), self.type_of(a));
        if a.is_undefined() || b.is_undefined() {
            return self.set_operand(inst, usize::from(b.is_undefined()), Value::zero(ty));
        } else if a.is_const() && !b.is_const() {
            self.editor.body.operands_mut(inst).swap(0, 1);
            self.editor.body[inst].detail = Detail::ICmp(int_predicate(predicate.swapped()));
            return Some(inst.into());
        } else if !ty.is_scalar() {
            return self.simplify_integer(inst);
        } else if let Some(left) = self.as_address(a)
            && let Some(right) = if b.is_zero() { Some(Value::zero(Type::PTR)) } else { self.as_address(b) }
        {
            return Some(self.compare(predicate, left, right));
        }
        let by_bits = ty.is_int().then(|| predicate.decide(self.facts(a), self.facts(b))).flatten();
        let orders = if by_bits.is_some() { Orders::ANY } else { self.orders(a, b) };
        if let Some(holds) = by_bits.or(orders.decide(predicate)) {
            return Some(if holds { Value::TRUE } else { Value::FALSE });
        }
        // A counter that reaches its bound exactly can be counted down by the back end.
        let is_step = self
            .editor
            .producer(a, Opcode::Add)
            .is_some_and(|sum| self.editor.producer(self.editor.operand(sum, 0), Opcode::Phi).is_some());
        let equality = [Predicate::Eq, Predicate::Ne]
            .into_iter()
            .find(|&test| orders & Orders::of(test) == orders & Orders::of(predicate));
        if let Some(test) = equality.filter(|_| self.phase == Phase::Final && is_step && !predicate.is_equality()) {
            return Some(self.compare(test, a, b));
        }
        match ty.is_pointer() {
            true => self.compare_pointers(predicate, a, b),
            false => self.compare_three_ways(predicate, a, b).or_else(|| self.simplify_integer(inst)),
        }
    }

    /// The pointer that `value` has all the bits of. Rust tests an `Option` of a reference in that form.
    fn as_address(&self, value: Value) -> Option<Value> {
        let pointer = self.editor.operand(self.editor.producer(value, Opcode::PtrToInt)?, 0);
        (self.type_of(pointer) == Type::PTR && self.type_of(value) == self.word()).then_some(pointer)
    }

    /// A test of the result of `llvm.scmp` or `llvm.ucmp` is a test of its operands.
    fn compare_three_ways(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        use Predicate::*;
        let (view, call) = (self.view(), self.editor.producer(a, Opcode::Call)?);
        let intrinsic = view.intrinsic(call).filter(|found| matches!(found, Intrinsic::SCmp | Intrinsic::UCmp))?;
        let (width, bound) = (view.type_of(b).int_bits()?, view.as_u64(b)?);
        let test =
            match [extant_bits::low_bits(width), 0, 1].map(|outcome| predicate.holds(width, outcome, bound.into())) {
                [true, false, false] => Slt,
                [true, true, false] => Sle,
                [false, true, false] => Eq,
                [true, false, true] => Ne,
                [false, true, true] => Sge,
                [false, false, true] => Sgt,
                [always, ..] => return Some(if always { Value::TRUE } else { Value::FALSE }),
            };
        let test = if intrinsic == Intrinsic::UCmp { test.unsigned() } else { test };
        Some(self.compare(test, self.editor.operand(call, 0), self.editor.operand(call, 1)))
    }

    pub(super) fn simplify_select(&mut self, inst: Inst) -> Option<Value> {
        let &[condition, yes, no] = self.editor.body.operands(inst) else { return None };
        let is_unneeded = |arm: Value, other| self.can_stand_for(other, arm);
        if condition == Value::TRUE || yes == no || is_unneeded(no, yes) {
            return Some(yes);
        } else if condition.is_zero() || condition.is_undefined() || is_unneeded(yes, no) {
            return Some(no);
        } else if let Some(not) =
            self.editor.producer(condition, Opcode::Xor).filter(|&not| self.editor.operand(not, 1) == Value::TRUE)
        {
            self.swap_arms(inst);
            return self.set_operand(inst, 0, self.editor.operand(not, 0));
        }
        self.apply_rules(inst)
    }

    /// Exchanges the arms of a `select` or a branch, with their weights.
    pub(super) fn swap_arms(&mut self, inst: Inst) {
        self.editor.body.operands_mut(inst).swap(1, 2);
        if let Some(&[yes, no]) = self.editor.weights(inst).as_deref() {
            self.editor.set_weights(inst, &[no, yes]);
        }
    }

    /// Whether `other` is undefined, and `value` is no worse. Poison is worse than `undef`.
    pub(super) fn can_stand_for(&self, value: Value, other: Value) -> bool {
        other == Value::poison(self.type_of(other)) || other.is_undefined() && self.is_defined(value, DEPTH)
    }

    pub(super) fn simplify_freeze(&mut self, inst: Inst) -> Option<Value> {
        let value = self.editor.operand(inst, 0);
        if value.is_undefined() {
            Some(Value::zero(self.type_of(value)))
        } else {
            self.is_defined(value, DEPTH).then_some(value)
        }
    }

    /// Whether `value` is neither poison nor undefined.
    fn is_defined(&self, value: Value, depth: u32) -> bool {
        let view = self.view();
        let Some(inst) = value.as_inst() else {
            use extant_ir::Const::*;
            return matches!(view.constant(value), Some(Int(_) | WideInt(_) | Float(_) | Zero | Global(_)));
        };
        match (view[inst].opcode, view.body.call(inst)) {
            (Opcode::Freeze | Opcode::Alloca, _) => true,
            (Opcode::Param, _) => {
                view.param_attrs(view.function().attributes, inst.as_u32() as usize).has(Attr::NoUndef)
            }
            (Opcode::Load, _) => view.attachment(inst, MdKind::NoUndef).is_some(),
            (_, Some(call)) => view.attrs(call.site.attributes.result).has(Attr::NoUndef),
            (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::And | Opcode::Or | Opcode::Xor | Opcode::ICmp, _)
            | (Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::Select, _) => {
                view[inst].flags == Flags::NONE
                    && depth > 0
                    && self.editor.operands(inst).iter().all(|&operand| self.is_defined(operand, depth - 1))
            }
            _ => false,
        }
    }

    /// The sum, the difference or the product with whether it wraps, if either is known.
    pub(super) fn simplify_checked(&mut self, inst: Inst, op: Op, is_signed: bool) -> Option<Value> {
        let (a, b, pair) = (self.editor.operand(inst, 0), self.editor.operand(inst, 1), self.editor.body[inst].ty);
        let opcode = [(Op::Add, Opcode::Add), (Op::Sub, Opcode::Sub), (Op::Mul, Opcode::Mul)]
            .into_iter()
            .find(|row| row.0 == op)?
            .1;
        let (ty, flag): (Type, _) = (self.type_of(a), if is_signed { Flags::NSW } else { Flags::NUW });
        let (left, right) = (self.range(a, DEPTH)?, self.range(b, DEPTH)?);
        let is_ordered = op == Op::Sub && !is_signed && self.decide(Predicate::Uge, a, b) == Some(true);
        let (flags, wraps) = match is_ordered || left.fits(op, ty.int_bits()?, right, is_signed) {
            true => (flag, Value::FALSE),
            false => left.as_constant().and(right.as_constant()).map(|_| (Flags::NONE, Value::TRUE))?,
        };
        let value = self.binary(opcode, a, b, flags);
        Some(self.aggregate(pair, &[value, wraps]))
    }
}
