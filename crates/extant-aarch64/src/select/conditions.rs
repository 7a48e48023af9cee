//! Comparisons, and the branches and selects that test them.
//!
//! Each consumer of a condition sets the flags again for itself, so that they never have to be kept.

use extant_codegen::select::{BitField, Selector};
use extant_mir::{Inst, Opcode, Operand, Pred, Reg, Shape, Ty, VectorMatch, op};

use super::operands::{COMPARISON, or_zero};
use super::{arithmetic, define};
use crate::immediates;
use crate::modifiers::{Cond, Shift};
use crate::registers::ZR;
use crate::table::*;

/// How many comparisons one chain of conditional compares may hold.
const LONGEST_CHAIN: u32 = 6;

/// Sets the flags, and gives the test that passes if `condition` is not zero.
pub fn test(s: &mut Selector, condition: Reg) -> Cond {
    match s.producer(condition).filter(|_| is_worth_repeating(s, condition)) {
        Some(producer) => test_producer(s, producer),
        None => {
            let ty = s.ty(condition);
            let zero = s.add_constant(ty, 0);
            compare(s, Pred::Ne, condition, zero)
        }
    }
}

fn is_worth_repeating(s: &Selector, condition: Reg) -> bool {
    s.repeatable_test(condition, immediates::is_arithmetic).is_some()
        || (s.sole(condition).is_some() && is_chain(s, condition))
}

fn test_producer(s: &mut Selector, inst: Inst) -> Cond {
    match s[inst].opcode() {
        op::G_ICMP => compare(s, s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2)),
        op::G_FCMP => compare_floats(s, inst),
        op::G_ICMP_PAIR => compare_pairs(s, inst),
        op::G_XOR => test(s, s.input(inst, 0)).inverse(),
        op::G_AND | op::G_OR => chain(s, inst),
        _ => {
            let value = s.take_checked_value(inst);
            arithmetic::overflow(s, inst, value)
        }
    }
}

fn compare(s: &mut Selector, pred: Pred, a: Reg, b: Reg) -> Cond {
    let ty = s.ty(a);
    let shape = Shape::of(ty);
    if s.constant(b) == Some(0) && !pred.is_unsigned() && test_bits(s, a) {
        return Cond::of_integers(pred);
    }
    if let Some(negated) = s.negated(b).filter(|_| pred.is_equality()) {
        s.emit_shaped(CMN, shape, (), (a, negated, 0));
        return Cond::of_integers(pred);
    }
    let fits = |value: i64| immediates::is_arithmetic(value.wrapping_abs());
    let (pred, b) = s.comparable_constant(pred, b, fits);
    let (pred, b) = s.subtracted_constant(pred, a, b);
    let (straight, swapped) = (COMPARISON.best_for(s, b), COMPARISON.best_for(s, a));
    let (pred, first, form) =
        if swapped.gain > straight.gain { (pred.swapped(), b, swapped) } else { (pred, a, straight) };
    s.emit_shaped(form.opcode, shape, (), &form.inputs(first)[..]);
    Cond::of_integers(pred)
}

/// Sets the flags from `value`, if it is a conjunction that `tst` can do instead.
fn test_bits(s: &mut Selector, value: Reg) -> bool {
    let Some(and) = s.foldable(value, op::G_AND) else { return false };
    let ((a, b), ty) = (s.pair(and), s.ty(value));
    match s.constant(b).filter(|&mask| immediates::logical(mask, ty.bits()).is_some()) {
        Some(mask) => s.emit_shaped(TST_IMM, Shape::of(ty), (), (a, mask)),
        None => {
            let (a, b) = if s.shifted(a, true).0 == a { (a, b) } else { (b, a) };
            let (b, shift) = s.shifted(b, true);
            s.emit_shaped(TST, Shape::of(ty), (), (a, b, shift))
        }
    };
    true
}

fn compare_floats(s: &mut Selector, inst: Inst) -> Cond {
    let (pred, a, b) = (s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2));
    let shape = Shape::of(s.ty(a));
    match s.constant(b) {
        Some(0) => s.emit_shaped(FCMP_ZERO, shape, (), a),
        _ => s.emit_shaped(FCMP, shape, (), (a, b)),
    };
    Cond::of(pred).unwrap_or_else(|| {
        // Makes equal look like unordered.
        s.emit_shaped(FCCMP, shape, (), (a, b, Cond::VS.passing_flags(), Cond::NE));
        if pred == Pred::FUeq { Cond::VS } else { Cond::VC }
    })
}

fn compare_pairs(s: &mut Selector, inst: Inst) -> Cond {
    let (pred, a, b) = s.compared_pairs(inst);
    let [a, b] = [a, b].map(|words| words.map(|word| or_zero(s, word)));
    s.emit_shaped(CMP, Shape::S64, (), (a[0], b[0], 0));
    if pred.is_equality() {
        s.emit_shaped(CCMP, Shape::S64, (), (a[1], b[1], Cond::NE.passing_flags(), Cond::EQ));
    } else {
        s.emit_shaped(SBCS, Shape::S64, ZR, (a[1], b[1]));
    }
    Cond::of_integers(pred)
}

/// The comparison that produces `reg`, if it can be done conditionally here and nowhere else.
fn link(s: &Selector, reg: Reg) -> Option<Inst> {
    let is_compare = |inst: Inst| matches!(s[inst].opcode(), op::G_ICMP | op::G_FCMP);
    s.sole(reg).filter(|&inst| is_compare(inst) && Cond::of(s.inputs(inst)[0].pred()).is_some())
}

/// The inputs of a conjunction or disjunction: the rest of the chain, and its last link.
fn chain_parts(s: &Selector, inst: Inst, room: u32) -> Option<(Reg, Inst)> {
    let parts = s.both_ways(inst).map(|(rest, last)| {
        let continues = || link(s, rest).is_some() || (s.sole(rest).is_some() && is_chain_within(s, rest, room - 1));
        link(s, last).filter(|_| continues()).map(|last| (rest, last))
    });
    // A conditional compare takes only small constants.
    let needs_constant = |&(_, last): &(Reg, Inst)| s.constant(s.input(last, 2)).is_some_and(|c| c.unsigned_abs() > 31);
    parts.into_iter().flatten().min_by_key(needs_constant)
}

fn is_chain_within(s: &Selector, reg: Reg, room: u32) -> bool {
    let Some(inst) = s.producer(reg).filter(|_| room > 1) else { return false };
    match s[inst].opcode() {
        op::G_AND | op::G_OR => chain_parts(s, inst, room).is_some(),
        op::G_XOR => s.constant(s.input(inst, 1)) == Some(1) && link(s, s.input(inst, 0)).is_some(),
        _ => false,
    }
}

/// Whether `reg` is logic on comparisons that can all stay in the flags.
pub fn is_chain(s: &Selector, reg: Reg) -> bool {
    is_chain_within(s, reg, LONGEST_CHAIN)
}

fn chain(s: &mut Selector, inst: Inst) -> Cond {
    let (rest, last) = chain_parts(s, inst, LONGEST_CHAIN).expect("this is a chain");
    let so_far = test(s, rest);
    let (a, b) = (s.input(last, 1), s.input(last, 2));
    let cond = Cond::of(s.inputs(last)[0].pred()).expect("a link has one test");
    let (undecided, answer) =
        if s[inst].opcode() == op::G_AND { (so_far, cond.inverse()) } else { (so_far.inverse(), cond) };
    let (opcode, second) = match s.constant(b) {
        _ if s.ty(a).is_float() => (FCCMP, b.into()),
        Some(small @ 0..=31) => (CCMP_IMM, Operand::Imm(small)),
        Some(small @ -31..0) => (CCMN_IMM, Operand::Imm(-small)),
        _ => (CCMP, b.into()),
    };
    let shape = Shape::of(s.ty(a));
    s.emit_shaped(opcode, shape, (), (a, second, answer.passing_flags(), undecided));
    cond
}

/// The condition whose value `reg` is, if its user could test the flags instead.
pub fn counted(s: &Selector, reg: Reg) -> Option<Reg> {
    let condition = s.foldable(reg, op::G_ZEXT).map_or(reg, |extension| s.input(extension, 0));
    let is_test = link(s, condition).is_some() || s.is_sole_overflow(condition);
    (is_test || (s.sole(condition).is_some() && is_chain(s, condition))).then_some(condition)
}

pub fn value(s: &mut Selector, inst: Inst) {
    let cond = test_producer(s, inst);
    define(s, inst, CSET, Operand::from(cond));
}

pub fn extremum(s: &mut Selector, inst: Inst) {
    let a = s.input(inst, 0);
    let Some(pred) = s.extremum_order(inst) else {
        let shape = Shape::of(s.ty(a));
        s.emit_shaped(CMP_IMM, shape, (), (a, 0));
        return define(s, inst, CSNEG, (a, a, Cond::PL));
    };
    let b = s.input(inst, 1);
    if s.constant(b) == Some(0) && pred.is_signed() {
        let sign = Shift::Asr.by(s.ty(a).bits() - 1);
        return define(s, inst, if pred == Pred::Slt { AND } else { BIC }, (a, a, sign));
    }
    let cond = compare(s, pred, a, b);
    choose(s, inst, cond, a, b);
}

pub fn select(s: &mut Selector, inst: Inst) {
    let [condition, a, b] = [0, 1, 2].map(|index| s.input(inst, index));
    if let Some((value, signed, if_negative)) = s.masked_by_sign(inst) {
        let sign = Shift::Asr.by(s.ty(signed).bits() - 1);
        return define(s, inst, if if_negative { AND } else { BIC }, (value, signed, sign));
    }
    let (result, ty) = (s.result(inst), s.ty(a));
    let cond = test(s, condition);
    match ty.total_bits() {
        _ if ty.is_scalar_int() => choose(s, inst, cond, a, b),
        ..=32 => _ = s.emit_shaped(FCSEL, Shape::S32, result, (a, b, cond)),
        64 => _ = s.emit_shaped(FCSEL, Shape::S64, result, (a, b, cond)),
        _ => _ = s.emit(SELECT_VECTOR, result, (a, b, cond)),
    }
}

/// Defines the result of `inst` as `a` if `cond` passes, and else as `b`.
fn choose(s: &mut Selector, inst: Inst, cond: Cond, a: Reg, b: Reg) {
    let (cond, a, (opcode, b)) = match (derived(s, a, b), derived(s, b, a)) {
        (Some(second), _) => (cond, a, second),
        (_, Some(second)) => (cond.inverse(), b, second),
        _ => (cond, a, (CSEL, or_zero(s, b))),
    };
    match (opcode, [or_zero(s, a), b] == [ZR.into(); 2]) {
        (CSINC, true) => define(s, inst, CSET, Operand::from(cond.inverse())),
        (CSINV, true) => define(s, inst, CSETM, Operand::from(cond.inverse())),
        _ => define(s, inst, opcode, (or_zero(s, a), b, cond)),
    }
}

/// The select that computes `second` by itself, and what from, given that `first` is in a register.
fn derived(s: &Selector, first: Reg, second: Reg) -> Option<(Opcode, Operand)> {
    if let Some(value) = s.constant(second) {
        let from = |base: i64, operand: Operand| match value {
            _ if value == base.wrapping_add(1) => Some((CSINC, operand)),
            _ if value == !base => Some((CSINV, operand)),
            _ => None,
        };
        return from(0, ZR.into()).or_else(|| from(s.constant(first).filter(|_| value != 0)?, first.into()));
    }
    s.sole(second)?;
    if s.both(second, op::G_SUB).is_some_and(|[a, b]| s.both(first, op::G_SUB) == Some([b, a])) {
        return Some((CSNEG, first.into()));
    }
    let incremented = s.with_constant(second, op::G_ADD).filter(|&(_, step)| step == 1).map(|(base, _)| (CSINC, base));
    let found =
        incremented.or_else(|| Some((CSINV, s.complemented(second)?))).or_else(|| Some((CSNEG, s.negated(second)?)));
    found.map(|(opcode, base)| (opcode, base.into()))
}

pub fn branch(s: &mut Selector, inst: Inst) {
    let (condition, taken, other) = (s.input(inst, 0), s.inputs(inst)[1], s.inputs(inst)[2]);
    let producer = s.producer(condition);
    let compared = s
        .produced_by(condition, op::G_ICMP)
        .and_then(|compare| Some((s.inputs(compare)[0].pred(), s.input(compare, 1), s.constant(s.input(compare, 2))?)));
    let (value, sign_only, if_zero) = match compared {
        Some((Pred::Eq | Pred::Ule, value, 0) | (Pred::Ult, value, 1)) => (value, false, true),
        Some((Pred::Ne | Pred::Ugt, value, 0)) => (value, false, false),
        Some((Pred::Sge, value, 0) | (Pred::Sgt, value, -1)) => (value, true, true),
        Some((Pred::Slt, value, 0) | (Pred::Sle, value, -1)) => (value, true, false),
        _ if producer.is_some_and(|inst| s.is_not_hotter(inst) && is_worth_repeating(s, condition)) => {
            let cond = test(s, condition);
            s.emit(B_COND, (), (cond, taken, other));
            return;
        }
        _ => (condition, false, false),
    };
    let ty = s.ty(value);
    let tested_bit = if sign_only {
        let top =
            s.field_in(value, |field| field.is_signed || field.end() == ty.bits()).filter(|_| s.use_count(value) == 1);
        Some(top.map_or((value, ty.bits() - 1), |field| (field.source, field.from + field.width - 1)))
    } else {
        let bit = s.field_in(value, |field: BitField| field.width == 1);
        bit.filter(|_| s.use_count(value) == 1).map(|field| (field.source, field.from))
    };
    match tested_bit {
        Some((value, bit)) => {
            let shape = Shape::of(if bit < 32 { Ty::I32 } else { Ty::I64 });
            s.emit_shaped(if if_zero { TBZ } else { TBNZ }, shape, (), (value, i64::from(bit), taken, other))
        }
        None if test_bits(s, value) => s.emit(B_COND, (), (if if_zero { Cond::EQ } else { Cond::NE }, taken, other)),
        None => s.emit_shaped(if if_zero { CBZ } else { CBNZ }, Shape::of(ty), (), (value, taken, other)),
    };
}
