//! What LLVM's integer operations mean, poison and undefined behaviour included, for one scalar or one lane.
//!
//! Nothing here knows of IR or of MIR: proofs about either map their opcodes to [`Op`].

use extant_bits::{Op, Predicate};

use crate::term::{Term, Terms};

/// An integer that may be poison.
#[derive(Clone, Copy, PartialEq)]
pub struct Lane<'t> {
    /// The value, which means nothing if it is poison.
    pub bits: Term<'t>,
    /// Whether it is poison.
    pub poison: Term<'t>,
}

/// The promises of an operation. Its result is poison if one is broken.
#[derive(Clone, Copy, Default, Debug)]
pub struct Promises {
    /// `nsw`, on `add`, `sub`, `mul`, `shl` and `trunc`; on `abs`, that the operand is not the least number.
    pub no_signed_wrap: bool,
    /// `nuw`.
    pub no_unsigned_wrap: bool,
    /// `exact`, on divisions and right shifts.
    pub exact: bool,
    /// `nneg`, on `zext`.
    pub non_negative: bool,
    /// `disjoint`, on `or`.
    pub disjoint: bool,
    /// `samesign`, on comparisons.
    pub same_sign: bool,
    /// On `ctlz` and `cttz`, that the operand is not zero.
    pub non_zero: bool,
}

/// How an operation reads its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Signedness {
    /// In two's complement.
    Signed,
    /// As natural numbers.
    Unsigned,
}

use Signedness::{Signed, Unsigned};

impl<'t> Lane<'t> {
    /// A value that is not poison.
    pub fn defined(bits: Term<'t>) -> Self {
        Self { bits, poison: bits.terms().truth(false) }
    }

    /// Poison.
    pub fn poison(terms: &'t Terms, width: u32) -> Self {
        Self { bits: terms.constant(width, 0), poison: terms.truth(true) }
    }

    /// Any value, or poison.
    pub fn variable(terms: &'t Terms, width: u32) -> Self {
        Self { bits: terms.variable(width), poison: terms.variable(1) }
    }

    /// This lane if `condition` holds, else `other`.
    pub fn if_else(self, condition: Term<'t>, other: Self) -> Self {
        Self { bits: condition.choose(self.bits, other.bits), poison: condition.choose(self.poison, other.poison) }
    }

    /// This lane, but poison where `condition` holds.
    pub fn poison_if(self, condition: Term<'t>) -> Self {
        Self { poison: self.poison | condition, ..self }
    }

    /// This lane with the first of each pair replaced by the second.
    pub fn substitute(self, pairs: &[(Term<'t>, Term<'t>)]) -> Self {
        Self { bits: self.bits.substitute(pairs), poison: self.poison.substitute(pairs) }
    }

    /// `freeze`, which turns poison into `choice`.
    pub fn freeze(self, choice: Term<'t>) -> Self {
        Self::defined(self.poison.choose(choice, self.bits))
    }

    /// Whether `replacement` may stand for this lane.
    pub fn is_refined_by(self, replacement: Self) -> Term<'t> {
        self.poison | (!replacement.poison & self.bits.equals(replacement.bits))
    }
}

/// The result of `op`, which has `width` bits. See also [`is_undefined`].
///
/// The high bits of [`Op::AnyExt`] are a new variable.
pub fn evaluate<'t>(op: Op, promises: Promises, width: u32, operands: &[Lane<'t>]) -> Lane<'t> {
    let first = operands[0];
    if op == Op::Select {
        return operands[1].if_else(first.bits, operands[2]).poison_if(first.poison);
    }
    let values: Vec<Term<'t>> = operands.iter().map(|lane| lane.bits).collect();
    let bits = compute(op, width, &values);
    let inherited = bits.terms().any(operands.iter().map(|lane| lane.poison));
    Lane { bits, poison: inherited | makes_poison(op, promises, &values, bits) }
}

/// Whether executing `op` is undefined behaviour.
pub fn is_undefined<'t>(op: Op, operands: &[Lane<'t>]) -> Term<'t> {
    match (op, operands) {
        (Op::UDiv | Op::URem, [_, divisor]) => divisor.poison | divisor.bits.is_zero(),
        (Op::SDiv | Op::SRem, [dividend, divisor]) => {
            let may_be_least = dividend.poison | dividend.bits.equals(dividend.bits.signed_min());
            divisor.poison | divisor.bits.is_zero() | (may_be_least & (!divisor.bits).is_zero())
        }
        _ => operands[0].bits.terms().truth(false),
    }
}

fn compute<'t>(op: Op, width: u32, values: &[Term<'t>]) -> Term<'t> {
    let a = values[0];
    let b = || values[1];
    let pick = |predicate| a.compare(predicate, b()).choose(a, b());
    let funnel_amount = || values[2].apply("bvurem", values[2].number(width)).resize(2 * width);
    let product = |signedness| extend(a, signedness, 2 * width) * extend(b(), signedness, 2 * width);
    let bit = |index| a.extract(index, 1);
    match op {
        Op::Add => a + b(),
        Op::Sub => a - b(),
        Op::Mul => a * b(),
        Op::UMulHigh => product(Unsigned).extract(width, width),
        Op::SMulHigh => product(Signed).extract(width, width),
        Op::UDiv => a.apply("bvudiv", b()),
        Op::SDiv => a.apply("bvsdiv", b()),
        Op::URem => a.apply("bvurem", b()),
        Op::SRem => a.apply("bvsrem", b()),
        Op::And => a & b(),
        Op::Or => a | b(),
        Op::Xor => a ^ b(),
        Op::Shl => a << b().resize(width),
        Op::LShr => a.lshr(b().resize(width)),
        Op::AShr => a.ashr(b().resize(width)),
        Op::FunnelLeft => (a.concat(b()) << funnel_amount()).extract(width, width),
        Op::FunnelRight => a.concat(b()).lshr(funnel_amount()).extract(0, width),
        Op::Trunc | Op::ZExt => a.resize(width),
        Op::AnyExt => a.terms().variable(width - a.width()).concat(a),
        Op::SExt => a.sext(width),
        Op::SExtInReg(from) => a.resize(from).sext(width),
        Op::UMin => pick(Predicate::Ult),
        Op::UMax => pick(Predicate::Ugt),
        Op::SMin => pick(Predicate::Slt),
        Op::SMax => pick(Predicate::Sgt),
        Op::Abs => a.sign().choose(-a, a),
        Op::Ctlz => (0..width).fold(a.number(width), |count, i| bit(i).choose(a.number(width - 1 - i), count)),
        Op::Cttz => (0..width).rev().fold(a.number(width), |count, i| bit(i).choose(a.number(i), count)),
        Op::Ctpop => (0..width).fold(a.number(0u8), |count, i| count + bit(i).resize(width)),
        Op::Bswap => reverse(a, 8),
        Op::BitReverse => reverse(a, 1),
        Op::Select => a.choose(b(), values[2]),
        Op::Compare(predicate) => a.compare(predicate, b()).resize(width),
    }
}

/// Reverses the order of the groups of `unit` bits.
fn reverse(value: Term<'_>, unit: u32) -> Term<'_> {
    (1..value.width() / unit).fold(value.extract(0, unit), |high, index| high.concat(value.extract(index * unit, unit)))
}

/// Whether `op` gives poison for operands that are not poison.
fn makes_poison<'t>(op: Op, promises: Promises, values: &[Term<'t>], result: Term<'t>) -> Term<'t> {
    let (a, terms) = (values[0], result.terms());
    let b = || values[1];
    let broken = |promise: bool, condition: Term<'t>| terms.truth(promise) & condition;
    let wraps =
        |signed, unsigned| broken(promises.no_signed_wrap, signed) | broken(promises.no_unsigned_wrap, unsigned);
    let amount = || b().resize(a.width());
    let too_far = || {
        let amount = b().resize(b().width().max(u32::BITS));
        amount.compare(Predicate::Uge, amount.number(a.width()))
    };
    match op {
        Op::Add | Op::Sub | Op::Mul => {
            let promised = [(promises.no_signed_wrap, Signed), (promises.no_unsigned_wrap, Unsigned)];
            terms.any(promised.into_iter().filter(|each| each.0).map(|each| overflows(op, each.1, a, b())))
        }
        Op::Shl => too_far() | wraps(result.ashr(amount()).differs(a), result.lshr(amount()).differs(a)),
        Op::LShr | Op::AShr => too_far() | broken(promises.exact, (result << amount()).differs(a)),
        Op::UDiv => broken(promises.exact, !a.apply("bvurem", b()).is_zero()),
        Op::SDiv => broken(promises.exact, !a.apply("bvsrem", b()).is_zero()),
        Op::Or => broken(promises.disjoint, !(a & b()).is_zero()),
        Op::Trunc => wraps(result.sext(a.width()).differs(a), result.resize(a.width()).differs(a)),
        Op::ZExt => broken(promises.non_negative, a.sign()),
        Op::Compare(_) => broken(promises.same_sign, a.sign() ^ b().sign()),
        Op::Abs => broken(promises.no_signed_wrap, a.equals(a.signed_min())),
        Op::Ctlz | Op::Cttz => broken(promises.non_zero, a.is_zero()),
        _ => terms.truth(false),
    }
}

fn extend(value: Term<'_>, signedness: Signedness, width: u32) -> Term<'_> {
    match signedness {
        Signed => value.sext(width),
        Unsigned => value.resize(width),
    }
}

/// The true sum, difference, product or left shift, in as many bits as that takes.
fn exactly<'t>(op: Op, signedness: Signedness, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let width = if matches!(op, Op::Add | Op::Sub) { a.width() + 1 } else { 2 * a.width() };
    let b = if op == Op::Shl { b.resize(width) } else { extend(b, signedness, width) };
    compute(op, width, &[extend(a, signedness, width), b])
}

/// Whether a sum, difference, product or left shift does not fit the width of its operands.
pub fn overflows<'t>(op: Op, signedness: Signedness, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let exact = exactly(op, signedness, a, b);
    exact.differs(extend(exact.resize(a.width()), signedness, exact.width()))
}

/// A saturating sum, difference or left shift.
pub fn saturate<'t>(op: Op, signedness: Signedness, a: Lane<'t>, b: Lane<'t>) -> Lane<'t> {
    let wrapped = evaluate(op, Promises::default(), a.bits.width(), &[a, b]);
    let (least, zero) = (a.bits.signed_min(), a.bits.number(0u8));
    let limit = match signedness {
        Signed => exactly(op, Signed, a.bits, b.bits).sign().choose(least, !least),
        Unsigned if op == Op::Sub => zero,
        Unsigned => !zero,
    };
    Lane { bits: overflows(op, signedness, a.bits, b.bits).choose(limit, wrapped.bits), ..wrapped }
}

/// -1, 0 or 1 in `width` bits, as `a` is less than, equal to or greater than `b`.
pub fn three_way_compare<'t>(signedness: Signedness, width: u32, a: Lane<'t>, b: Lane<'t>) -> Lane<'t> {
    let less = if signedness == Signed { Predicate::Slt } else { Predicate::Ult };
    let bits = b.bits.compare(less, a.bits).resize(width) - a.bits.compare(less, b.bits).resize(width);
    Lane { bits, poison: a.poison | b.poison }
}
