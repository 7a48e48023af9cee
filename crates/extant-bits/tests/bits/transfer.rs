//! Every transfer function is checked on all facts and values at small widths, and on random ones at large widths.

use extant_bits::{Facts, Op, bit_length, low_bits, signed};

use crate::model::{PREDICATES, evaluate, holds};

/// An operation with its result width, operand width and operand count.
pub type Shape = (Op, u32, u32, usize);

pub fn shapes(width: u32) -> Vec<Shape> {
    use Op::*;
    let mut shapes = Vec::new();
    let binary = [
        Add, Sub, Mul, UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr, UMin, UMax, SMin,
        SMax,
    ];
    shapes.extend(binary.map(|op| (op, width, width, 2)));
    shapes.extend([Abs, Ctlz, Cttz, Ctpop, BitReverse].map(|op| (op, width, width, 1)));
    shapes.extend([FunnelLeft, FunnelRight, Select].map(|op| (op, width, width, 3)));
    shapes.extend(PREDICATES.map(|predicate| (Compare(predicate), 1, width, 2)));
    shapes.extend(width.is_multiple_of(16).then_some((Bswap, width, width, 1)));
    for narrow in (1..width).step_by(1 + width as usize / 6) {
        shapes.extend([ZExt, SExt, AnyExt].map(|op| (op, width, narrow, 1)));
        shapes.extend([(Trunc, narrow, width, 1), (SExtInReg(narrow), width, width, 1)]);
    }
    shapes
}

/// All distinct facts of a width, each with the values that it allows.
fn all_facts(width: u32) -> Vec<(Facts, Vec<u128>)> {
    let mut all: Vec<(Facts, Vec<u128>)> = Vec::new();
    for [zeros, ones, sign_bits] in tuples::<3>(1 << width).filter(|[_, _, bits]| (1..=width as usize).contains(bits)) {
        let facts = Facts::new(width, zeros as u128, ones as u128, sign_bits as u32);
        if all.iter().all(|(other, _)| *other != facts) {
            all.push((facts, (0..1 << width).filter(|&value| facts.allows(value)).collect()));
        }
    }
    all
}

fn tuples<const N: usize>(base: usize) -> impl Iterator<Item = [usize; N]> {
    (0..base.pow(N as u32)).map(move |n| std::array::from_fn(|digit| n / base.pow(digit as u32) % base))
}

/// Calls `check` with every choice of facts for the operands, and every tuple of values that the choice allows.
fn for_all_operands(from: u32, arity: usize, mut check: impl FnMut(&[Facts], &[[u128; 3]])) {
    let all = all_facts(from);
    for choice in 0..all.len().pow(arity as u32) {
        let (mut facts, mut rows) = (Vec::new(), vec![[0; 3]]);
        for index in 0..arity {
            let (operand, values) = &all[choice / all.len().pow(index as u32) % all.len()];
            facts.push(*operand);
            let with = |mut row: [u128; 3], value| {
                row[index] = value;
                row
            };
            rows = rows.iter().flat_map(|&row| values.iter().map(move |&value| with(row, value))).collect();
        }
        check(&facts, &rows);
    }
}

#[test]
fn forward_is_sound_at_small_widths() {
    for (op, width, from, arity) in (1..=4).flat_map(shapes).filter(|&(_, _, from, arity)| from * arity as u32 <= 9) {
        for_all_operands(from, arity, |facts, rows| {
            let result = op.forward(width, facts);
            for row in rows {
                let allowed = evaluate(op, width, from, row).is_none_or(|value| result.allows(value));
                assert!(allowed, "{op:?} {facts:?} gives {result:?}, against {row:?}");
            }
        });
    }
}

#[test]
fn backward_is_sound_at_small_widths() {
    for (op, width, from, arity) in (1..=4).flat_map(shapes).filter(|&(_, _, from, arity)| from * arity as u32 <= 8) {
        for_all_operands(from, arity, |facts, rows| {
            for demanded in 1..1 << width {
                let mut read = [0; 3];
                (0..arity).for_each(|index| read[index] = op.demanded(width, demanded, index, facts));
                let pack = |row: &[u128; 3]| row.iter().rev().fold(0, |packed, value| packed << from | value) as usize;
                let (read_bits, all_bits) = (pack(&read), (1 << (from as usize * arity)) - 1);
                let unpack = |packed: usize| [0, 1, 2].map(|index| (packed as u128) >> (from * index) & low_bits(from));
                let mut seen = [false; 256];
                for row in rows {
                    let Some(expected) = evaluate(op, width, from, row) else { continue };
                    if std::mem::replace(&mut seen[pack(row) & read_bits], true) {
                        continue;
                    }
                    let free = all_bits & !read_bits;
                    let noises = std::iter::successors(Some(free), |&noise| (noise != 0).then(|| (noise - 1) & free));
                    for changed in noises.map(|noise| unpack(pack(row) ^ noise)) {
                        let same = evaluate(op, width, from, &changed).is_some_and(|v| (v ^ expected) & demanded == 0);
                        assert!(same, "{op:?} {facts:?} for {demanded:b} reads {read:?}: {row:?}, {changed:?}");
                    }
                }
            }
        });
    }
}

pub struct Random(pub u128);

impl Random {
    fn bits(&mut self) -> u128 {
        self.0 = self.0.wrapping_mul(0xda94_2042_e4dd_58b5).wrapping_add(1);
        self.0 ^ self.0 >> 67
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.bits() % u128::from(limit)) as u32
    }

    fn mask(&mut self) -> u128 {
        match self.below(5) {
            0 => 0,
            1 => u128::MAX,
            2 => !low_bits(self.below(128)),
            3 => self.bits() & self.bits() & self.bits(),
            _ => self.bits() | self.bits(),
        }
    }

    /// A value, often a short one, and some true facts about it.
    pub fn operand(&mut self, width: u32) -> (u128, Facts) {
        let length = 1 + self.below(width).min(self.below(width * 2) >> self.below(4));
        let value = signed(length, self.bits()) as u128 & low_bits(width);
        let known = self.mask();
        let sign_bits = 1 + self.below(Facts::constant(width, value).sign_bits());
        (value, Facts::new(width, known & !value, known & value, sign_bits))
    }
}

#[test]
fn both_directions_are_sound_at_large_widths() {
    let mut random = Random(1);
    for (op, width, from, arity) in [7, 16, 32, 33, 64, 127, 128].into_iter().flat_map(shapes) {
        for _ in 0..2000 {
            let (values, facts): (Vec<_>, Vec<_>) = (0..arity).map(|_| random.operand(from)).unzip();
            let result = op.forward(width, &facts);
            let demanded = (random.mask() | 1 << random.below(width)) & low_bits(width);
            let mut change = |index| random.bits() & low_bits(from) & !op.demanded(width, demanded, index, &facts);
            let changed: Vec<_> = (0..arity).map(|index| values[index] ^ change(index)).collect();
            let Some(expected) = evaluate(op, width, from, &values) else { continue };
            assert!(result.allows(expected), "{op:?} {facts:?} gives {result:?}, against {values:x?}");
            let same = evaluate(op, width, from, &changed).is_some_and(|value| (value ^ expected) & demanded == 0);
            assert!(same, "{op:?} {facts:?} for {demanded:x}: {values:x?}, {changed:x?}");
        }
    }
}

#[test]
fn constants_fold_as_in_the_model() {
    let mut random = Random(1);
    let is_in_ir = |&(op, ..): &Shape| !matches!(op, Op::UMulHigh | Op::SMulHigh | Op::AnyExt | Op::SExtInReg(_));
    for (op, width, from, arity) in [1, 2, 3, 8, 16, 33, 64, 127, 128].into_iter().flat_map(shapes).filter(is_in_ir) {
        let edges = [0, 1, low_bits(from), low_bits(from - 1), 1 << (from - 1), u128::from(from) & low_bits(from)];
        for _ in 0..500 {
            let mut value = || edges.get(random.below(12) as usize).copied().unwrap_or_else(|| random.operand(from).0);
            let values = std::array::from_fn(|index| if index < arity { value() } else { 0 });
            let expected = evaluate(op, width, from, &values);
            assert_eq!(op.evaluate(width, from, values), expected, "{op:?} from {from} to {width} bits of {values:x?}");
        }
    }
}

#[test]
fn assumptions_and_promises_are_sound() {
    for width in 1..=4 {
        for_all_operands(width, 2, |facts, rows| {
            let (lhs, rhs) = (facts[0], facts[1]);
            let fits = |value: i128| signed(width, value as u128) == value;
            for &[a, b, _] in rows {
                for predicate in PREDICATES.into_iter().filter(|&predicate| holds(predicate, width, a, b)) {
                    assert!(lhs.assuming(predicate, rhs).allows(a), "{lhs:?} {predicate:?} {rhs:?}: {a}, {b}");
                }
                let (sum, difference) = (signed(width, a) + signed(width, b), signed(width, a) - signed(width, b));
                assert!(!fits(sum) || lhs.add_nsw(rhs).allows(sum as u128));
                assert!(!fits(difference) || lhs.sub_nsw(rhs).allows(difference as u128));
                assert!(lhs.meet(rhs).allows(a) && lhs.meet(rhs).allows(b));
                assert!(a != b || lhs.refine(rhs).allows(a));
            }
        });
    }
}

#[test]
fn ranges_hold_their_values() {
    for [start, length] in tuples::<2>(32).map(|pair| pair.map(|n| n as u128)) {
        let facts = Facts::wrapping_range(5, start, (start + length) % 32);
        assert!((start..start + length).all(|value| facts.allows(value % 32)), "{start} {length}: {facts:?}");
    }
}

#[test]
fn queries_are_exact() {
    for (facts, values) in all_facts(5) {
        assert_eq!(Some(facts.signed_min()), values.iter().map(|&value| signed(5, value)).min());
        assert_eq!(Some(facts.signed_max()), values.iter().map(|&value| signed(5, value)).max());
        assert_eq!(Some(facts.unsigned_width()), values.iter().map(|&value| bit_length(value)).max());
    }
}

#[test]
fn extensions_survive_arithmetic() {
    let (byte, signed_byte) = (Facts::zero_extended(32, 8), Facts::sign_extended(32, 8));
    assert_eq!((byte + byte).unsigned_width(), 9);
    assert_eq!((byte - byte).signed_width(), 9);
    assert_eq!((byte * byte).unsigned_width(), 16);
    assert_eq!((signed_byte * signed_byte).signed_width(), 16);
    assert_eq!((byte << Facts::zero_extended(32, 2)).unsigned_width(), 11);
    assert_eq!(Facts::unknown(32).shl_by(24).ashr_by(24), signed_byte);
    assert_eq!(Facts::unknown(32).assuming(extant_bits::Predicate::Ult, Facts::constant(32, 256)), byte);
}

#[test]
fn wide_values_have_no_facts_and_are_read_in_full() {
    assert!(Op::ZExt.forward(256, &[Facts::constant(8, 1)]).is_unknown());
    assert!(!Facts::unknown(256).is_zero_extended(128));
    assert_eq!(Op::Trunc.demanded(8, 1, 0, &[Facts::unknown(256)]), u128::MAX);
}
