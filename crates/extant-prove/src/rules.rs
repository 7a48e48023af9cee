//! Proves a rewrite rule from the definition that the compiler's matcher is made from.
//!
//! The query asks for widths, a predicate, constants, values and true facts about them for which the guard holds and
//! the replacement does not refine the pattern. Hints may have any answer. A second query shows that the rule can apply.

use std::io;
use std::time::Duration;

use extant_bits::{Op, Predicate};
use extant_rules::{Comparison, Fact, Keeps, NewType, NodeKind, Number, Operation, PREDICATES, Rule, Signature};
use rustc_hash::FxHashMap;

use crate::semantics::{Lane, Promises, evaluate, is_undefined};
use crate::{Program, Search, Solver, Term, Terms, search};

/// The widths at which rules are proved, in every combination that is well typed.
pub const WIDTHS: &[u32] = &[1, 8, 16, 32, 64];
/// The widths for rules that multiply, divide, count bits, make `abs`, compose shifts or shift a sum. The solver is too
/// slow to try more each time; [`holds_at`] does.
pub const SMALL_WIDTHS: &[u32] = &[1, 3, 5, 8];

/// The outcome of an attempt to prove a rule.
#[derive(Debug, PartialEq, Eq)]
pub enum Proof {
    /// It holds at these widths.
    Holds(&'static [u32]),
    /// It is wrong, as this example shows.
    Refuted(String),
    /// It never applies at the widths that were tried, so they say nothing of it.
    Vacuous,
    /// The solver ran out of time.
    Unproved,
}

/// Proves or refutes `rule`.
///
/// # Errors
/// If the solver cannot be run.
pub fn prove_rule(rule: &Rule, limit: Duration) -> io::Result<Proof> {
    let operations = || (0..rule.nodes.len()).filter_map(|node| rule.operation(node));
    let count = |wanted: &[Op]| {
        operations().filter(|each| wanted.iter().any(|&op| each.operator.signature == Signature::Binary(op))).count()
    };
    let shifts = count(&[Op::Shl, Op::LShr, Op::AShr]);
    let is_hard = count(&[Op::Mul, Op::SDiv, Op::UDiv, Op::SRem, Op::URem]) > 0
        || operations().any(|each| matches!(each.operator.signature, Signature::Unary(Op::Ctpop | Op::Abs)))
        || shifts > 2
        || (shifts > 1 && count(&[Op::Add]) > 0);
    match is_hard.then(|| prove_at(rule, SMALL_WIDTHS, limit)).transpose()? {
        None | Some(Proof::Vacuous) => prove_at(rule, WIDTHS, limit),
        Some(proof) => Ok(proof),
    }
}

/// Whether `rule` holds at each choice of [`WIDTHS`] whose greatest is `width`, with one question for each, which some
/// solver must answer within `limit`. Nothing if none does.
///
/// # Errors
/// If a solver cannot be run.
pub fn holds_at(rule: &Rule, width: u32, limit: Duration) -> io::Result<Option<bool>> {
    for typing in typings(rule, WIDTHS).iter().filter(|typing| typing.iter().max() == Some(&width)) {
        let terms = Terms::default();
        let is_wrong = Instance::new(&terms, rule, typing, predicates(rule)).shown[0].1;
        let mut answers =
            [Program::Z3, Program::Cvc5].into_iter().map(|each| Solver::of(each).search(is_wrong, &[], &[], limit));
        match answers.find(|answer| !matches!(answer, Ok(Search::GaveUp))).transpose()? {
            Some(Search::Impossible) => {}
            answer => return Ok(answer.map(|_| false)),
        }
    }
    Ok(Some(true))
}

/// What `P` may be; any one will do if the rule has none.
fn predicates(rule: &Rule) -> &'static [(&'static str, Predicate)] {
    let mut operations = (0..rule.nodes.len()).filter_map(|node| rule.operation(node));
    let has_variable = operations.any(|operation| operation.comparison == Some(Comparison::Any));
    &PREDICATES[..if has_variable { PREDICATES.len() } else { 1 }]
}

fn prove_at(rule: &Rule, widths: &'static [u32], limit: Duration) -> io::Result<Proof> {
    let (terms, predicates) = (Terms::default(), predicates(rule));
    let typings = typings(rule, widths);
    let instances: Vec<Instance> =
        typings.iter().map(|typing| Instance::new(&terms, rule, typing, predicates)).collect();
    let shown: Vec<Term> = instances.iter().flat_map(|instance| instance.shown.iter().map(|entry| entry.1)).collect();
    let is_wrong = terms.any(instances.iter().map(|instance| instance.shown[0].1));
    // A shift may be poison only because the width is small. At real widths, a rule may be meant for poison.
    let applies = terms.any(instances.iter().map(|each| if widths == WIDTHS { each.matches } else { each.applies }));
    Ok(match search(is_wrong, &[], &shown, limit)? {
        Search::Impossible => match search(applies, &[], &[], limit)? {
            Search::Found(_) => Proof::Holds(widths),
            Search::Impossible => Proof::Vacuous,
            Search::GaveUp => Proof::Unproved,
        },
        Search::GaveUp => Proof::Unproved,
        Search::Found(values) => {
            let mut values = values.into_iter();
            let mut examples =
                instances.iter().map(|instance| instance.shown.iter().zip(&mut values).collect::<Vec<_>>());
            let example = examples.find(|example| example[0].1 == "1").unwrap_or_default();
            let parts = example.iter().skip(1).map(|((name, _), bits)| {
                format!("{name} = i{} {:#x}", bits.len(), u128::from_str_radix(bits, 2).unwrap_or_default())
            });
            Proof::Refuted(parts.collect::<Vec<_>>().join(", "))
        }
    })
}

/// Every way to give the values of `rule` widths such that its pattern is well typed.
fn typings(rule: &Rule, widths: &[u32]) -> Vec<Vec<u32>> {
    let mut typings = vec![Vec::new()];
    for (index, node) in rule.nodes.iter().enumerate() {
        let extend = |typing: &Vec<u32>| {
            let choices = if node.class == index { widths.to_vec() } else { vec![typing[node.class]] };
            choices.into_iter().map(|width| [&typing[..], &[width]].concat()).collect::<Vec<_>>()
        };
        typings = typings.iter().flat_map(extend).collect();
    }
    // A condition is `i1` before legalization, and `i32` after it.
    let is_condition =
        |width: u32| width == 1 || width == if widths.contains(&32) { 32 } else { widths[widths.len() / 2] };
    typings.retain(|typing| {
        (rule.root + 1..typing.len()).all(|node| match (rule.new_type(node), rule.operation(node)) {
            (Some(NewType::Condition), _) => typing[node] == 1,
            (Some(_), Some(cast)) if cast.operator.signature == Signature::Truncate => {
                typing[cast.operands[0]] > typing[node]
            }
            _ => true,
        })
    });
    typings.retain(|typing| {
        (0..=rule.root).filter_map(|node| Some((typing[node], rule.operation(node)?))).all(|(width, operation)| {
            let first = typing[operation.operands[0]];
            match operation.operator.signature {
                Signature::Extend(_) => first < width,
                Signature::Truncate => first > width,
                Signature::Compare => is_condition(width),
                Signature::Select => is_condition(first),
                _ => true,
            }
        })
    });
    typings
}

/// How many low bits of `node` are not simply the undefined ones of an any-extend, for which any others may stand.
fn defined_width(rule: &Rule, widths: &[u32], node: usize) -> u32 {
    match rule.operation(node) {
        Some(cast) if matches!(cast.operator.signature, Signature::Extend(Op::AnyExt) | Signature::Truncate) => {
            widths[node].min(defined_width(rule, widths, cast.operands[0]))
        }
        _ => widths[node],
    }
}

/// A rule at one choice of widths.
struct Instance<'t, 'r> {
    terms: &'t Terms,
    rule: &'r Rule,
    widths: &'r [u32],
    /// Which row of [`PREDICATES`] `P` is.
    predicate: Term<'t>,
    demanded: Term<'t>,
    values: Vec<Option<Lane<'t>>>,
    immediates: FxHashMap<usize, Term<'t>>,
    facts: FxHashMap<(Fact, usize), Term<'t>>,
    /// The pattern matches, is not undefined behaviour, and the facts are true.
    assumed: Term<'t>,
    /// All that holds, and so does the guard.
    matches: Term<'t>,
    /// Besides, the pattern is not poison.
    applies: Term<'t>,
    /// The replacement is ill-formed, or undefined behaviour.
    is_invalid: Term<'t>,
    /// Whether the rule is wrong, and then what an example of that is made of.
    shown: Vec<(String, Term<'t>)>,
}

impl<'t, 'r> Instance<'t, 'r> {
    fn new(terms: &'t Terms, rule: &'r Rule, widths: &'r [u32], predicates: &[(&str, Predicate)]) -> Self {
        let (predicate, width) = (terms.variable(4), widths[rule.root]);
        let mut instance = Instance {
            terms,
            rule,
            widths,
            predicate,
            demanded: if rule.keeps == Keeps::Value { !terms.constant(width, 0) } else { terms.variable(width) },
            values: vec![None; rule.nodes.len()],
            immediates: FxHashMap::default(),
            facts: FxHashMap::default(),
            assumed: predicate.compare(Predicate::Ult, predicate.number(predicates.len() as u32)),
            matches: terms.truth(false),
            applies: terms.truth(false),
            is_invalid: terms.truth(false),
            shown: Vec::new(),
        };
        let (old, new) = (instance.value(rule.root), instance.value(rule.replacement));
        let guard = !instance.number(&rule.guard).is_zero();
        let defined = defined_width(rule, widths, rule.root);
        let compared = instance.demanded & (!terms.constant(defined, 0)).resize(width);
        let part = |lane: Lane<'t>| Lane { bits: lane.bits & compared, ..lane };
        let is_wrong = instance.assumed & guard & (instance.is_invalid | !part(old).is_refined_by(part(new)));
        instance.matches = instance.assumed & guard;
        instance.applies = instance.matches & !old.poison;
        instance.shown.insert(0, (String::new(), is_wrong));
        let results = [("before", old.bits), ("after", new.bits), ("after is poison", new.poison)];
        instance.shown.extend(results.map(|(name, term)| (name.to_owned(), term)));
        instance
    }

    fn value(&mut self, node: usize) -> Lane<'t> {
        if let Some(lane) = self.values[node] {
            return lane;
        }
        let width = self.widths[node];
        let lane = match &self.rule.nodes[node].kind {
            NodeKind::Value(_) => Lane::variable(self.terms, width),
            NodeKind::Constant(_) => Lane::defined(self.terms.variable(width)),
            NodeKind::Number(number) => Lane::defined(self.number(number).resize(width)),
            NodeKind::Operation(operation) => self.operation(node, operation),
        };
        if let NodeKind::Value(name) | NodeKind::Constant(name) = &self.rule.nodes[node].kind {
            self.shown.push((name.clone(), lane.bits));
        }
        *self.values[node].insert(lane)
    }

    /// Notes that `condition` must not hold of the instruction `node`.
    fn forbid(&mut self, node: usize, condition: Term<'t>) {
        if node <= self.rule.root {
            self.assumed = self.assumed & !condition;
        } else {
            self.is_invalid = self.is_invalid | condition;
        }
    }

    fn operation(&mut self, node: usize, operation: &'r Operation) -> Lane<'t> {
        let operands: Vec<Lane> = operation.operands.iter().map(|&operand| self.value(operand)).collect();
        let (terms, width, first) = (self.terms, self.widths[node], operands[0]);
        let has = |flag| operation.flags.contains(&flag);
        let promises = Promises {
            no_signed_wrap: has("nsw"),
            no_unsigned_wrap: has("nuw"),
            exact: has("exact"),
            non_negative: has("nneg"),
            disjoint: has("disjoint"),
            same_sign: has("samesign"),
            non_zero: false,
        };
        let apply = |op, operands: &[Lane<'t>]| evaluate(op, promises, width, operands);
        match operation.operator.signature {
            Signature::Binary(op) => {
                self.forbid(node, is_undefined(op, &operands));
                apply(op, &operands)
            }
            Signature::Unary(op) | Signature::Ternary(op) => apply(op, &operands),
            Signature::Extend(op) if first.bits.width() < width => apply(op, &operands),
            Signature::Extend(_) => Lane { bits: first.bits.resize(width), ..first },
            Signature::Truncate => {
                self.forbid(node, terms.truth(first.bits.width() <= width));
                apply(Op::Trunc, &operands)
            }
            Signature::SignExtendInPlace => {
                let from = operation.immediate.as_ref().map_or(self.literal(0), |number| self.number(number));
                self.forbid(node, (from - self.literal(1)).compare(Predicate::Uge, from.number(width - 1)));
                // The solver finds masks far easier than shifts of a variable.
                let copies = !terms.constant(width, 0) << (from - self.literal(1)).resize(width);
                let is_positive = (first.bits & copies & -copies).is_zero();
                Lane { bits: is_positive.choose(first.bits & !copies, first.bits | copies), ..first }
            }
            Signature::Compare => self.for_predicate(|variable| {
                let predicate = match operation.comparison {
                    Some(Comparison::Fixed(predicate)) => predicate,
                    Some(Comparison::Inverse) => variable.negated(),
                    Some(Comparison::AsUnsigned) => as_unsigned(variable),
                    _ => variable,
                };
                apply(Op::Compare(predicate), &operands)
            }),
            Signature::Select => operands[1].if_else(!first.bits.is_zero(), operands[2]).poison_if(first.poison),
            Signature::Freeze => first.freeze(terms.variable(width)),
        }
    }

    /// What `lane` gives for the predicate that `P` is.
    fn for_predicate(&self, lane: impl Fn(Predicate) -> Lane<'t>) -> Lane<'t> {
        (1u32..).zip(&PREDICATES[1..]).fold(lane(PREDICATES[0].1), |others, (row, &(_, predicate))| {
            let chosen = lane(predicate);
            chosen.if_else(self.predicate.equals(self.predicate.number(row)), others)
        })
    }

    fn literal(&self, value: i64) -> Term<'t> {
        self.terms.constant(64, value as u128)
    }

    fn number(&mut self, number: &'r Number) -> Term<'t> {
        let test = |test: fn(Predicate) -> bool| {
            self.for_predicate(|predicate| Lane::defined(self.terms.truth(test(predicate)))).bits.resize(64)
        };
        match *number {
            Number::Literal(value) => self.literal(value),
            Number::Constant(node) | Number::Value(node) => self.value(node).bits.sext(64),
            Number::Immediate(node) => {
                *self.immediates.entry(node).or_insert_with(|| self.terms.variable(7).resize(64))
            }
            Number::Width(node) => self.literal(self.widths[node].into()),
            Number::RootWidth => self.literal(self.widths[self.rule.root].into()),
            Number::Fact(fact, node) => self.fact(fact, node),
            Number::Demanded => self.demanded.resize(64),
            Number::IsSigned => test(|predicate| predicate != as_unsigned(predicate)),
            Number::IsEquality => test(|predicate| matches!(predicate, Predicate::Eq | Predicate::Ne)),
            Number::Hint(..) => self.terms.variable(1).resize(64),
            Number::Call(name, ref arguments) => {
                function(name, &arguments.iter().map(|argument| self.number(argument)).collect::<Vec<_>>())
            }
        }
    }

    fn fact(&mut self, fact: Fact, node: usize) -> Term<'t> {
        if let Some(&term) = self.facts.get(&(fact, node)) {
            return term;
        }
        let (Lane { bits, poison }, width) = (self.value(node), self.widths[node]);
        let (set, count) = (self.terms.variable(width), self.terms.variable(7).resize(64));
        let (term, is_true) = match fact {
            Fact::Zeros => (!set.resize(64), (bits & !set).is_zero()),
            Fact::Ones => (set.resize(64), (!bits & set).is_zero()),
            Fact::UnsignedWidth => (count, !function("fits_unsigned", &[bits.resize(64), count]).is_zero()),
            Fact::SignedWidth => (count, !function("fits_signed", &[bits.sext(64), count]).is_zero()),
        };
        let is_in_range = count.compare(Predicate::Ule, count.number(width));
        let is_counted = self.terms.truth(fact != Fact::SignedWidth) | !count.is_zero();
        self.assumed = self.assumed & (poison | is_true) & is_in_range & is_counted;
        *self.facts.entry((fact, node)).or_insert(term)
    }
}

fn as_unsigned(predicate: Predicate) -> Predicate {
    match predicate {
        Predicate::Slt => Predicate::Ult,
        Predicate::Sle => Predicate::Ule,
        Predicate::Sgt => Predicate::Ugt,
        Predicate::Sge => Predicate::Uge,
        other => other,
    }
}

/// The function of [`extant_rules::numbers`] with this name.
pub fn function<'t>(name: &str, arguments: &[Term<'t>]) -> Term<'t> {
    let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
    let (zero, one) = (a.number(0u8), a.number(1u8));
    let count_trailing_zeros = |a| evaluate(Op::Cttz, Promises::default(), 64, &[Lane::defined(a)]).bits;
    let result = match name {
        "either" => !(a | b).is_zero(),
        "both" => !a.is_zero() & !b.is_zero(),
        "is_false" => a.is_zero(),
        "equal" => a.equals(b),
        "differ" => a.differs(b),
        "at_most" => a.compare(Predicate::Sle, b),
        "at_least" => a.compare(Predicate::Sge, b),
        "less" => a.compare(Predicate::Slt, b),
        "greater" => a.compare(Predicate::Sgt, b),
        "bit_or" => a | b,
        "bit_xor" => a ^ b,
        "bit_and" => a & b,
        "bit_not" => !a,
        "shift_left" => a << b,
        "shift_right" => a.ashr(b),
        "plus" => a + b,
        "minus" => a - b,
        "negate" => -a,
        "times" => a * b,
        "quotient" => a.apply("bvudiv", b),
        "modular_inverse" => (0..5).fold(a | one, |guess, _| guess * (a.number(2u8) - (a | one) * guess)),
        "min" => a.compare(Predicate::Slt, b).choose(a, b),
        "mask" => !(!zero << a),
        "signed" => (a << (a.number(64u8) - b)).ashr(a.number(64u8) - b),
        "fits_signed" => function("signed", arguments).equals(a),
        "fits_unsigned" => (a & (!zero << b)).is_zero(),
        "is_power_of_two" => !a.is_zero() & (a & (a - one)).is_zero(),
        "is_mask" => !a.is_zero() & (a & (a + one)).is_zero(),
        "trailing_zeros" => count_trailing_zeros(a),
        "trailing_ones" => count_trailing_zeros(!a),
        _ => panic!("the function `{name}` of the rule language has no meaning as a formula"),
    };
    result.resize(64)
}
