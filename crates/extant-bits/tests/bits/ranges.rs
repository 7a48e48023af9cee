//! Ranges and orders must allow the values that they were made for.

use extant_bits::{Op, Orders, Predicate, Range, low_bits, signed};

use crate::model::{PREDICATES, evaluate, holds};
use crate::transfer::{Random, shapes};

const WIDTHS: [u32; 8] = [1, 2, 3, 4, 8, 32, 63, 64];

fn read(width: u32, value: u128, is_signed: bool) -> i128 {
    if is_signed { signed(width, value) } else { value as i128 }
}

fn allows(range: Range, width: u32, value: u128) -> bool {
    [false, true].into_iter().all(|is_signed| {
        let (min, max) = range.interval(is_signed);
        (min..=max).contains(&read(width, value, is_signed))
    })
}

/// The one order in which two values stand.
fn order(width: u32, a: u128, b: u128) -> Orders {
    let true_ones = PREDICATES.into_iter().filter(|&predicate| holds(predicate, width, a, b));
    true_ones.fold(Orders::ANY, |all, predicate| all & Orders::of(predicate))
}

fn includes(orders: Orders, order: Orders) -> bool {
    orders & order == order
}

impl Random {
    /// A value, often near the end of the signed or of the unsigned numbers, and a range around it.
    fn ranged(&mut self, width: u32) -> (u128, Range) {
        let (value, facts) = self.operand(width);
        let (below, above) =
            (self.operand(width).0 >> self.below(width + 1), self.operand(width).0 >> self.below(width + 1));
        let around = |value: u128| match below + above < low_bits(width) {
            true => Range::wrapping(
                width,
                value.wrapping_sub(below) & low_bits(width),
                (value + above + 1) & low_bits(width),
            ),
            false => Range::of(extant_bits::Facts::unknown(width)),
        };
        match self.below(4) {
            0 => (value, Range::of(facts)),
            1 => (value, Range::of(facts).refine(around(value))),
            2 => (value, around(value)),
            _ => (value ^ 1 << (width - 1), around(value ^ 1 << (width - 1))),
        }
    }

    /// Some orders, among them `order`.
    fn orders_with(&mut self, order: Orders) -> Orders {
        let mut pick = || Orders::of(PREDICATES[self.below(10) as usize]);
        order | pick() & pick() & pick()
    }
}

#[test]
fn orders_swap_chain_and_decide_as_values_do() {
    let (mut random, width) = (Random(1), 3);
    for [a, b, c] in (0..8 * 8 * 8 * 50).map(|number| [number % 8, number / 8 % 8, number / 64 % 8]) {
        let (first, second) = (random.orders_with(order(width, a, b)), random.orders_with(order(width, b, c)));
        assert!(includes(first.swapped(), order(width, b, a)) && first.swapped().swapped() == first, "{first:?}");
        assert!(includes(first.then(second), order(width, a, c)), "{first:?} then {second:?} for {a}, {b}, {c}");
        for predicate in PREDICATES {
            let outcome = holds(predicate, width, a, b);
            assert_ne!(first.decide(predicate), Some(!outcome), "{first:?} for {predicate:?} of {a}, {b}");
            assert_eq!(order(width, a, b).decide(predicate), Some(outcome), "{predicate:?} of {a}, {b}");
        }
    }
    assert_eq!(Orders::of(Predicate::Slt).then(Orders::of(Predicate::Sle)), Orders::of(Predicate::Slt));
}

#[test]
fn comparisons_of_ranges_are_sound() {
    let (mut random, mut decided) = (Random(1), 0);
    for width in WIDTHS.into_iter().flat_map(|width| [width; 20_000]) {
        let ((a, left), (b, right)) = (random.ranged(width), random.ranged(width));
        let case = || format!("{a} in {left:?}, {b} in {right:?}");
        assert!(allows(left, width, a) && left.as_constant().is_none_or(|only| only == a), "{}", case());
        assert!(allows(left.meet(right), width, a) && allows(left.meet(right), width, b), "{}", case());
        assert!(includes(left.orders(right), order(width, a, b)), "{}", case());
        let orders = random.orders_with(order(width, a, b));
        assert!(allows(left.assuming(orders, right), width, a), "{orders:?} of {}", case());
        decided += u32::from(left.orders(right).decide(Predicate::Slt).is_some());
    }
    assert!(decided > 20_000, "only {decided} comparisons are decided");
}

#[test]
fn arithmetic_on_ranges_is_sound() {
    let mut random = Random(1);
    for (op, width, from, arity) in WIDTHS.into_iter().flat_map(shapes).filter(|shape| shape.3 < 3) {
        for _ in 0..1500 {
            let (a, left) = random.ranged(from);
            let (b, right) = if arity == 2 { random.ranged(from) } else { (a, left) };
            let Some(result) = evaluate(op, width, from, &[a, b]) else { continue };
            let case = || format!("{op:?} to {width} bits of {a} in {left:?}, {b} in {right:?}");
            let no_wrap = [false, true].map(|is_signed| {
                let (a, b) = (read(from, a, is_signed), read(from, b, is_signed));
                let exact = match op {
                    Op::Add => Some(a + b),
                    Op::Sub => Some(a - b),
                    Op::Mul => a.checked_mul(b),
                    Op::Trunc => Some(a),
                    _ => return false,
                };
                let fits = exact == Some(read(width, result, is_signed));
                assert!(fits || !left.fits(op, width, right, is_signed), "{}", case());
                fits && random.below(2) == 0
            });
            assert!(allows(left.forward(op, width, right, no_wrap), width, result), "{no_wrap:?} {}", case());
        }
    }
}
