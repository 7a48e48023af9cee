//! Normal forms of terms. Most questions about two versions of a function are answered by these alone.
//!
//! A sum lists its parts in order, each once and with a factor, and then a constant. The relations are `=`, `bvult` and
//! `bvslt`, with any constant on the right. Masks and shifts by constants are concatenations where they can be.

use extant_bits::{MAX_WIDTH, Predicate, low_bits, signed};
use smallvec::SmallVec;

use super::{Head, NOT, Term};

const ADD: Head = Head::Function("bvadd");
const MUL: Head = Head::Function("bvmul");
const CONCAT: Head = Head::Function("concat");

/// Parts with their factors, and a constant.
#[derive(Default)]
struct Sum<'t> {
    parts: SmallVec<[(Term<'t>, u128); 4]>,
    constant: u128,
}

impl<'t> Sum<'t> {
    fn of(term: Term<'t>) -> Self {
        Sum::default().plus(term, 1)
    }

    fn plus(mut self, mut term: Term<'t>, factor: u128) -> Self {
        while term.head() == ADD {
            self = self.plus(term.arguments()[1], factor);
            term = term.arguments()[0];
        }
        let scale = if term.head() == MUL { term.arguments()[1].as_constant() } else { None };
        let (part, factor) = scale.map_or((term, factor), |scale| (term.arguments()[0], factor.wrapping_mul(scale)));
        match (part.as_constant(), self.parts.iter_mut().find(|known| known.0 == part)) {
            (Some(value), _) => self.constant = self.constant.wrapping_add(value.wrapping_mul(factor)),
            (None, Some(known)) => known.1 = known.1.wrapping_add(factor),
            (None, None) => self.parts.push((part, factor)),
        }
        let mask = low_bits(term.width());
        self.constant &= mask;
        self.parts.retain(|part| {
            part.1 &= mask;
            part.1 != 0
        });
        self
    }

    /// The sum as a term as wide as `like`.
    fn term(mut self, like: Term<'t>) -> Term<'t> {
        let join = |head, a, b| like.terms.intern(head, like.width(), &[a, b]);
        self.parts.sort_by_key(|part| part.0.index);
        let scaled =
            |&(part, factor): &(Term<'t>, u128)| if factor == 1 { part } else { join(MUL, part, like.number(factor)) };
        let parts = self.parts.iter().map(scaled).chain((self.constant != 0).then(|| like.number(self.constant)));
        parts.reduce(|a, b| join(ADD, a, b)).unwrap_or(like.number(0u8))
    }
}

impl<'t> Term<'t> {
    /// The one part of this sum that `is_base`, if the others may be an offset from it: none is subtracted.
    pub(crate) fn base(self, is_base: impl Fn(Self) -> bool) -> Option<Self> {
        let parts = Sum::of(self).parts;
        let mut bases = parts.iter().filter(|part| is_base(part.0));
        let is_difference =
            parts.iter().any(|part| part.1 == low_bits(self.width()) && matches!(part.0.head(), Head::Unknown(_)));
        bases.next().filter(|base| base.1 == 1 && bases.next().is_none() && !is_difference).map(|base| base.0)
    }

    /// What this term is the zero extension of.
    fn zero_extended(self) -> Option<Self> {
        (self.head() == CONCAT && self.arguments()[0].as_constant() == Some(0)).then(|| self.arguments()[1])
    }

    fn sign_extended(self) -> Option<Self> {
        (self.head() == Head::SignExtend).then(|| self.arguments()[0])
    }

    /// The term that this one is a part of, and its lowest bit there.
    fn source(self) -> (Self, u32) {
        if let Head::Extract { low } = self.head() { (self.arguments()[0], low) } else { (self, 0) }
    }
}

/// The normal form of a term whose arguments are normal, unless it is that already.
pub(super) fn simplify<'t>(head: Head, width: u32, arguments: &[Term<'t>]) -> Option<Term<'t>> {
    if width > MAX_WIDTH || arguments.iter().any(|argument| argument.width() > MAX_WIDTH) {
        return None;
    }
    match (head, arguments) {
        (NOT, &[a]) => match (a.head(), a.as_constant()) {
            (NOT, _) => Some(a.arguments()[0]),
            (_, value) => Some(a.number(!value?)),
        },
        (CONCAT, &[high, low]) => concat(high, low),
        (Head::Function(name), &[a, b]) => binary(name, a, b),
        (Head::Relation(name), &[a, b]) => relation(name, a, b),
        (Head::Extract { low }, &[a]) => extract(a, low, width),
        (Head::SignExtend, &[a]) => match a.as_constant() {
            Some(value) => Some(a.terms.constant(width, signed(a.width(), value) as u128)),
            None => a.zero_extended().map(|a| a.resize(width)).or_else(|| Some(a.sign_extended()?.sext(width))),
        },
        (Head::IfThenElse, &[condition, a, b]) => match (condition.as_truth(), a.as_constant(), b.as_constant()) {
            (Some(holds), ..) => Some(if holds { a } else { b }),
            _ if a == b => Some(a),
            _ if condition.head() == NOT => Some((!condition).choose(b, a)),
            (_, Some(1), Some(0)) => Some(condition.resize(width)),
            (_, Some(0), Some(1)) => Some((!condition).resize(width)),
            (_, Some(value), _) if width == 1 => Some(if value == 1 { condition | b } else { !condition & b }),
            (_, _, Some(value)) if width == 1 => Some(if value == 1 { !condition | a } else { condition & a }),
            _ => None,
        },
        _ => None,
    }
}

fn concat<'t>(high: Term<'t>, low: Term<'t>) -> Option<Term<'t>> {
    let width = high.width() + low.width();
    if let (Some(above), Some(below)) = (high.as_constant(), low.as_constant()) {
        return Some(high.terms.constant(width, above << low.width() | below));
    }
    let ((whole, start), (other, next)) = (low.source(), high.source());
    if whole == other && start + low.width() == next {
        return Some(whole.extract(start, width));
    }
    Some(low.zero_extended().filter(|_| high.as_constant() == Some(0))?.resize(width))
}

fn extract(whole: Term<'_>, low: u32, width: u32) -> Option<Term<'_>> {
    match (whole.head(), &whole.arguments()[..]) {
        (Head::Constant(value), _) => Some(whole.terms.constant(width, value >> low)),
        (Head::Extract { low: inner }, &[source]) => Some(source.extract(inner + low, width)),
        (CONCAT | Head::SignExtend, &[.., below]) if low + width <= below.width() => Some(below.extract(low, width)),
        (CONCAT, &[above, below]) if low >= below.width() => Some(above.extract(low - below.width(), width)),
        (CONCAT, &[above, below]) => {
            Some(above.extract(0, low + width - below.width()).concat(below.extract(low, below.width() - low)))
        }
        (Head::SignExtend, &[source]) if low == 0 => Some(source.sext(width)),
        (ADD | MUL, _) if low == 0 && Sum::of(whole).parts[0].0 != whole => {
            let (sum, like) = (Sum::of(whole), whole.terms.constant(width, 0));
            let narrow = Sum::of(like.number(sum.constant));
            Some(
                sum.parts
                    .iter()
                    .fold(narrow, |sum, &(part, factor)| sum.plus(part.extract(0, width), factor))
                    .term(like),
            )
        }
        (Head::Function(name @ ("bvand" | "bvor" | "bvxor")), &[a, b]) if b.as_constant().is_some() => {
            Some(a.extract(low, width).apply(name, b.extract(low, width)))
        }
        _ => None,
    }
}

fn binary<'t>(name: &'static str, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let (width, all) = (a.width(), low_bits(a.width()));
    let order = |term: Term| (term.as_constant().is_some(), term.index);
    if matches!(name, "bvmul" | "bvand" | "bvor" | "bvxor") && order(a) > order(b) {
        return Some(b.apply(name, a));
    }
    let shift = b.as_constant().filter(|&amount| amount < width.into()).map(|amount| amount as u32);
    Some(match (name, a.as_constant(), b.as_constant()) {
        ("bvadd", ..) => Sum::of(a).plus(b, 1).term(a),
        ("bvsub", ..) => Sum::of(a).plus(b, all).term(a),
        ("bvmul", _, Some(factor)) => Sum::default().plus(a, factor).term(a),
        ("bvshl", ..) => a * a.number(1u128 << shift?),
        ("bvlshr", ..) => a.extract(shift?, width - shift?).resize(width),
        ("bvashr", ..) => a.extract(shift?, width - shift?).sext(width),
        ("bvudiv", Some(a), Some(divisor @ 1..)) => b.number(a / divisor),
        ("bvurem", Some(a), Some(divisor @ 1..)) => b.number(a % divisor),
        ("bvsdiv", Some(a), Some(divisor @ 1..)) => {
            b.number(signed(width, a).wrapping_div(signed(width, divisor)) as u128)
        }
        ("bvsrem", Some(a), Some(divisor @ 1..)) => {
            b.number(signed(width, a).wrapping_rem(signed(width, divisor)) as u128)
        }
        ("bvudiv", _, Some(divisor)) if divisor.is_power_of_two() => a.lshr(a.number(divisor.ilog2())),
        ("bvurem", _, Some(divisor)) if divisor.is_power_of_two() => a & a.number(divisor - 1),
        ("bvand", Some(a), Some(mask)) => b.number(a & mask),
        ("bvor", Some(a), Some(mask)) => b.number(a | mask),
        ("bvxor", Some(a), Some(mask)) => b.number(a ^ mask),
        ("bvand" | "bvor", ..) if a == b => a,
        ("bvxor", ..) if a == b => a.number(0u8),
        ("bvand", _, Some(0)) => b,
        ("bvor" | "bvxor", _, Some(0)) => a,
        ("bvor", _, Some(mask)) if mask == all => b,
        ("bvxor", _, Some(mask)) if mask == all => !a,
        ("bvand", _, Some(mask)) if mask & mask.wrapping_add(1) == 0 => a.extract(0, mask.count_ones()).resize(width),
        ("bvand" | "bvor" | "bvxor", _, constant) => {
            let narrow = a.zero_extended()?;
            let fits = |&mask: &u128| name == "bvand" || mask >> narrow.width() == 0;
            let other = constant.filter(fits).map(|mask| narrow.number(mask)).or(b.zero_extended());
            narrow.apply(name, other.filter(|other| other.width() == narrow.width())?).resize(width)
        }
        _ => return None,
    })
}

fn relation<'t>(name: &'static str, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    match name {
        "=" => equality(a, b),
        "distinct" => Some(!a.equals(b)),
        "bvult" => less(Predicate::Ult, a, b),
        "bvslt" => less(Predicate::Slt, a, b),
        "bvugt" => Some(b.compare(Predicate::Ult, a)),
        "bvsgt" => Some(b.compare(Predicate::Slt, a)),
        "bvuge" => Some(!a.compare(Predicate::Ult, b)),
        "bvsge" => Some(!a.compare(Predicate::Slt, b)),
        "bvule" => Some(!b.compare(Predicate::Ult, a)),
        "bvsle" => Some(!b.compare(Predicate::Slt, a)),
        _ => None,
    }
}

fn equality<'t>(a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let (terms, all) = (a.terms, low_bits(a.width()));
    let mut difference = Sum::of(a).plus(b, all);
    difference.parts.sort_by_key(|part| part.0.index);
    let Some(&(_, first)) = difference.parts.first() else { return Some(terms.truth(difference.constant == 0)) };
    if first > all / 2 + 1 {
        return Some(b.equals(a));
    }
    // The parts that are subtracted go to the right, with the constant.
    let (left, right): (SmallVec<_>, SmallVec<[_; 4]>) =
        difference.parts.into_iter().partition(|part| part.1 <= all / 2 + 1);
    let right = Sum { parts: right, constant: difference.constant }.term(a);
    let (left, right) = (Sum { parts: left, constant: 0 }.term(a), -right);
    if (left, right) != (a, b) {
        return Some(left.equals(right));
    }
    let Some(value) = b.as_constant() else { return narrowed(a, b).map(|(a, b, _)| a.equals(b)) };
    match (a.head(), &a.arguments()[..]) {
        _ if a.width() == 1 => Some(if value == 1 { a } else { !a }),
        (CONCAT, &[high, low]) if high.as_constant().is_some() => {
            Some(high.equals(high.number(value >> low.width())) & low.equals(low.number(value)))
        }
        (Head::SignExtend, &[narrow]) => {
            let low = narrow.number(value);
            Some(terms.truth(low.sext(a.width()) == b) & narrow.equals(low))
        }
        (Head::IfThenElse, &[condition, x, y]) if x.as_constant().and(y.as_constant()).is_some() => {
            Some(condition.choose(x.equals(b), y.equals(b)))
        }
        _ => None,
    }
}

/// The terms of one width that `a` and `b` extend alike, and whether that is with zeros. `b` may be a constant.
fn narrowed<'t>(a: Term<'t>, b: Term<'t>) -> Option<(Term<'t>, Term<'t>, bool)> {
    let with_zeros = a.zero_extended().is_some();
    let narrow = a.zero_extended().or(a.sign_extended())?;
    let other = b.as_constant().map(|value| narrow.number(value)).or(b.zero_extended()).or(b.sign_extended())?;
    let extended = if with_zeros { other.resize(a.width()) } else { other.sext(a.width()) };
    (other.width() == narrow.width() && extended == b).then_some((narrow, other, with_zeros))
}

fn less<'t>(predicate: Predicate, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    let (terms, all) = (a.terms, low_bits(a.width()));
    // Flipping the sign bit turns the signed order into the unsigned one.
    let flip = if predicate == Predicate::Slt { all / 2 + 1 } else { 0 };
    Some(match [a, b].map(|term| term.as_constant().map(|value| value ^ flip)) {
        [Some(a), Some(b)] => terms.truth(a < b),
        [_, Some(0)] => terms.truth(false),
        [Some(rank), _] if rank == all => terms.truth(false),
        [Some(_), _] => !b.compare(predicate, a + a.number(1u8)),
        [_, Some(1)] => a.equals(a.number(flip)),
        _ if a == b => terms.truth(false),
        [_, Some(rank)] if a.zero_extended().is_some_and(|narrow| rank > flip + low_bits(narrow.width())) => {
            terms.truth(true)
        }
        _ => {
            let (a, b, with_zeros) = narrowed(a, b)?;
            a.compare(if with_zeros { Predicate::Ult } else { predicate }, b)
        }
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use extant_rules::PREDICATES;

    use crate::term::Head;
    use crate::{Search, Term, Terms, search};

    /// A random term, from few variables and constants so that parts repeat.
    fn random<'t>(terms: &'t Terms, dice: &mut fastrand::Rng, width: u32, depth: u32) -> Term<'t> {
        const FUNCTIONS: [&str; 15] = [
            "bvadd", "bvadd", "bvsub", "bvmul", "bvand", "bvand", "bvor", "bvxor", "bvshl", "bvlshr", "bvashr",
            "bvudiv", "bvurem", "bvsdiv", "bvsrem",
        ];
        let (kind, pick, other) = (dice.u32(..if depth == 0 { 3 } else { 14 }), dice.usize(..60), dice.u32(1..=5));
        let value = dice.u128(..);
        let mut part = |width| random(terms, dice, width, depth - 1);
        match kind {
            0 => terms.constant(width, value),
            1 | 2 => terms.unknown(["x", "y"][pick % 2], width, &[]),
            3 => !part(width),
            4 => part(1).choose(part(width), part(width)),
            5 => part(other).resize(width),
            6 => part(other.min(width)).sext(width),
            7 => part(width + other).extract(pick as u32 % (other + 1), width),
            8 if other < width => part(other).concat(part(width - other)),
            8..=10 => part(other).compare(PREDICATES[pick % PREDICATES.len()].1, part(other)).resize(width),
            _ => part(width).apply(FUNCTIONS[pick % FUNCTIONS.len()], part(width)),
        }
    }

    /// The same term in `plain`, as it is written.
    fn copy<'t>(plain: &'t Terms, term: Term<'_>) -> Term<'t> {
        let arguments: Vec<_> = term.arguments().into_iter().map(|argument| copy(plain, argument)).collect();
        plain.intern(term.head(), term.width(), &arguments)
    }

    #[test]
    fn normal_forms_keep_values() {
        for batch in 0..20 {
            let (plain, normal) = (Terms::default(), Terms::simplifying());
            for terms in [&plain, &normal] {
                assert!(terms.unknown("x", 1, &[]).head() == Head::Unknown(0));
            }
            let differences = (batch * 400..(batch + 1) * 400).map(|seed| {
                let make = |terms| {
                    random(terms, &mut fastrand::Rng::with_seed(seed), 1 + seed as u32 % 5, 2 + seed as u32 % 2)
                };
                make(&plain).differs(copy(&plain, make(&normal)))
            });
            let differences: Vec<_> = differences.collect();
            let answer = search(plain.any(differences.clone()), &[], &differences, Duration::from_secs(120)).unwrap();
            let wrong =
                if let Search::Found(values) = &answer { values.iter().position(|bit| bit == "1") } else { None };
            assert!(answer == Search::Impossible, "term {wrong:?} of batch {batch} has changed its value");
        }
    }
}
