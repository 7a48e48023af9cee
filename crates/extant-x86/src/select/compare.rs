//! Setting the flags from a comparison. Each user of a condition does that again for itself.

use extant_asm::forms::fits_signed;
use extant_codegen::select::Selector;
use extant_mir::op::*;
use extant_mir::{Flags, Inst, Pred, Reg, Shape, Ty};

use super::bits::single_bit;
use super::{arithmetic, binary, compute, conditions, is_immediate, keep_for_flags, with_second, x87};
use crate::cond::Cond;
use crate::table::*;

/// Sets the flags, and gives the test that passes if `condition` is not zero.
pub fn test(s: &mut Selector, condition: Reg) -> Cond {
    let is_comparison = |&(inner, mask): &(Reg, i64)| {
        mask == 1 && s.producer(inner).is_some_and(|inst| matches!(s[inst].opcode(), G_ICMP | G_FCMP | G_ICMP_PAIR))
    };
    let is_overflow = |&inst: &Inst| matches!(s[inst].opcode(), G_SMULO | G_UMULO) && s.result(inst) != condition;
    if let Some((inner, _)) = s.with_constant(condition, G_XOR).filter(is_comparison) {
        test(s, inner).inverse()
    } else if let Some(producer) =
        s.repeatable_test(condition, is_immediate).or(s.producer(condition).filter(is_overflow))
    {
        test_producer(s, producer)
    } else if s
        .sole(condition)
        .is_some_and(|inst| matches!(s[inst].opcode(), G_AND | G_OR | G_XOR) && conditions::is_logic(s, inst))
    {
        // Reading the low byte alone makes its extension needless.
        s.emit_shaped(CMP_IMM, Shape::S8, (), (condition, 0));
        Cond::NE
    } else {
        let ty = s.ty(condition);
        let zero = s.add_constant(ty, 0);
        integers(s, Pred::Ne, condition, zero)
    }
}

/// [`test`], for a condition that `inst` gives.
pub fn test_producer(s: &mut Selector, inst: Inst) -> Cond {
    match s[inst].opcode() {
        G_ICMP => integers(s, s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2)),
        G_FCMP => floats(s, inst),
        G_ICMP_PAIR => pairs(s, inst),
        _ => arithmetic::overflow(s, inst),
    }
}

/// Does the comparison `inst` so that the carry alone decides it, if that is possible.
pub fn into_carry(s: &mut Selector, inst: Inst) -> Option<Cond> {
    let (pred, a, b) = (s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2));
    let ty = s.ty(a);
    let (pred, a, b) = match (pred, s.constant(b)) {
        (Pred::Ult | Pred::Uge, _) => (pred, a, b),
        (Pred::Eq, Some(0)) => (Pred::Ult, a, s.add_constant(ty, 1)),
        (Pred::Ne, Some(0)) => (Pred::Uge, a, s.add_constant(ty, 1)),
        (Pred::Ugt, Some(bound)) if bound != -1 => (Pred::Uge, a, s.add_constant(ty, bound.wrapping_add(1))),
        (Pred::Ugt | Pred::Ule, None) => (pred.swapped(), b, a),
        _ => return None,
    };
    narrow(s, pred, a, b).or_else(|| {
        subtract(s, Shape::of(ty), a, b);
        Some(Cond::of_integers(pred))
    })
}

fn subtract(s: &mut Selector, shape: Shape, a: Reg, b: Reg) {
    let (opcode, b) = with_second(s, [CMP, CMP_IMM], b);
    s.emit_shaped(opcode, shape, (), (a, b));
}

pub fn integers(s: &mut Selector, pred: Pred, a: Reg, b: Reg) -> Cond {
    let (pred, a, b) = if s.constant(a).is_some() { (pred.swapped(), b, a) } else { (pred, a, b) };
    let (pred, b) = s.comparable_constant(pred, b, |value| value == 0);
    let pred = match (pred, s.constant(b)) {
        (Pred::Ule, Some(0)) => Pred::Eq,
        (Pred::Ugt, Some(0)) => Pred::Ne,
        _ => pred,
    };
    if pred.is_equality()
        && s.constant(b) == Some(0)
        && let Some(is_zero) = test_bits(s, a)
    {
        return if pred == Pred::Eq { is_zero } else { is_zero.inverse() };
    }
    if let Some(cond) = narrow(s, pred, a, b) {
        return cond;
    }
    let (pred, b) = s.comparable_constant(pred, b, |value| fits_signed(value, 8));
    let (pred, b) = s.comparable_constant(pred, b, is_immediate);
    subtract(s, Shape::of(s.ty(a)), a, b);
    Cond::of_integers(pred)
}

/// If `value` is a conjunction that need not be kept, sets the flags from it and gives the test for zero.
fn test_bits(s: &mut Selector, value: Reg) -> Option<Cond> {
    let and = s.foldable(value, G_AND)?;
    let ((a, b), ty) = (s.pair(and), s.ty(value));
    let shifted_down = s.foldable(a, G_LSHR).filter(|_| s.constant(b) == Some(1)).map(|shift| s.pair(shift));
    let bit = shifted_down.or_else(|| s.both_ways(and).into_iter().find_map(|(a, b)| Some((a, single_bit(s, b)?))));
    let (a, mask) = match bit.map(|(value, index)| (value, index, s.constant(index))) {
        Some((value, _, Some(index))) => (value, Some(1 << (index as u32 % ty.bits()))),
        Some((value, index, None)) => {
            let index = s.low_bits_of(index, ty.bits().ilog2());
            s.emit_shaped(BT, Shape::of(ty), (), (value, index));
            return Some(Cond::AE);
        }
        None => (a, s.constant(b).map(|mask| ty.unsigned(mask))),
    };
    match mask {
        Some(mask @ (0xff | 0xffff | 0xffff_ffff)) => {
            s.emit_shaped(CMP_IMM, Shape::new(1, mask.count_ones()), (), (a, 0))
        }
        Some(mask @ ..0x100) => s.emit_shaped(TEST_IMM, Shape::S8, (), (a, Ty::I8.signed(mask as i64))),
        Some(mask @ ..0x1_0000_0000) => s.emit_shaped(TEST_IMM, Shape::S32, (), (a, Ty::I32.signed(mask as i64))),
        Some(mask) if is_immediate(mask as i64) => s.emit_shaped(TEST_IMM, Shape::S64, (), (a, mask as i64)),
        Some(mask) if mask.is_power_of_two() => {
            s.emit_shaped(BT_IMM, Shape::S64, (), (a, i64::from(mask.ilog2())));
            return Some(Cond::AE);
        }
        _ => s.emit_shaped(TEST, Shape::of(ty), (), (a, b)),
    };
    Some(Cond::E)
}

/// If `reg` extends a narrower value: a register that holds that in its low bits, their number, and whether it is signed.
fn extension(s: &Selector, reg: Reg) -> Option<(Reg, u32, bool)> {
    let inst = s.producer(reg)?;
    let found = match s[inst].opcode() {
        G_ZEXTLOAD | G_SEXTLOAD => (reg, 8 * s[inst].access.bytes, s[inst].opcode() == G_SEXTLOAD),
        _ => {
            let field =
                s.bit_field(inst, |field| (field.from, field.to) == (0, 0) && matches!(field.width, 8 | 16 | 32))?;
            (if s.use_count(reg) == 1 { field.source } else { reg }, field.width, field.is_signed)
        }
    };
    (found.1 < s.ty(reg).bits()).then_some(found)
}

/// Compares values that are extended alike at their own width, so that the extensions can go or the loads be folded.
fn narrow(s: &mut Selector, pred: Pred, a: Reg, b: Reg) -> Option<Cond> {
    let (pred, a, b) =
        if extension(s, a).is_none() && s.constant(b).is_none() { (pred.swapped(), b, a) } else { (pred, a, b) };
    let (narrow_a, bits, is_signed) = extension(s, a)?;
    let ty = Ty::int(bits);
    let narrow_b = match s.constant(b) {
        Some(value)
            if s.use_count(a) == 1 && value == if is_signed { ty.signed(value) } else { ty.unsigned(value) as i64 } =>
        {
            s.add_constant(Ty::I32, ty.signed(value))
        }
        Some(_) => return None,
        None => match extension(s, b).filter(|other| (other.1, other.2) == (bits, is_signed)) {
            Some((narrow_b, ..)) => narrow_b,
            None if narrow_a == a => return None,
            None if is_signed => s.facts(b).is_sign_extended(bits).then_some(b)?,
            None => s.facts(b).is_zero_extended(bits).then_some(b)?,
        },
    };
    subtract(s, Shape::of(ty), narrow_a, narrow_b);
    Some(Cond::of_integers(if pred.is_signed() && !is_signed { pred.with_other_sign() } else { pred }))
}

fn floats(s: &mut Selector, inst: Inst) -> Cond {
    let (pred, a, b) = (s.inputs(inst)[0].pred(), s.input(inst, 1), s.input(inst, 2));
    let is_number = |bits: i64| s.ty(b).bits() <= 64 && bits == 0;
    let (pred, b) = match pred {
        Pred::FOeq if a == b => (Pred::FOrd, b),
        Pred::FUne if a == b => (Pred::FUno, b),
        Pred::FOeq if s[inst].flags.contains(Flags::NNAN) => (Pred::FUeq, b),
        Pred::FUne if s[inst].flags.contains(Flags::NNAN) => (Pred::FOne, b),
        Pred::FOrd | Pred::FUno if s.constant(b).is_some_and(is_number) => (pred, a),
        _ => (pred, b),
    };
    let (pred, a, b) = if Cond::of(pred).is_some() { (pred, a, b) } else { (pred.swapped(), b, a) };
    match s.ty(a) {
        Ty::F80 => x87::compare(s, a, b),
        ty => _ = s.emit_shaped(UCOMI, Shape::of(ty), (), (a, b)),
    }
    Cond::of(pred).expect("one order of the inputs has a test")
}

fn pairs(s: &mut Selector, inst: Inst) -> Cond {
    let (pred, a, b) = s.compared_pairs(inst);
    if pred.is_equality() {
        let [low, high] = [0, 1].map(|word| {
            if s.constant(b[word]) == Some(0) {
                return a[word];
            }
            let difference = s.add_reg(Ty::I64);
            binary(s, [XOR, XOR_IMM], difference, (a[word], b[word]));
            difference
        });
        let either = compute(s, OR, Ty::I64, (low, high));
        s.emit_shaped(CMP_IMM, Shape::S64, (), (either, 0));
    } else {
        subtract(s, Shape::S64, a[0], b[0]);
        let difference = s.add_reg(Ty::I64);
        let borrow = binary(s, [SBB, SBB_IMM], difference, (a[1], b[1]));
        keep_for_flags(s, borrow);
    }
    Cond::of_integers(pred)
}
