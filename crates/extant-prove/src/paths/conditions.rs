//! What holds on one path, and whether that rules a condition out.
//!
//! A call may never return, and undefined behaviour after it then excuses nothing. So a path is cut into *stretches* at
//! such calls, and what the old function's being defined shows in one stretch may not be used in an earlier one.

use std::io;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{AND, Depth, Head, NOT, OR};
use crate::{Search, Solver, Term, Terms};

/// How far into a term known values are put.
const SETTLING_DEPTH: u32 = 4;

pub(super) struct Path<'t> {
    terms: &'t Terms,
    /// The conditions that select this path.
    decisions: Vec<Term<'t>>,
    /// The decisions of each path that branches off this one.
    pub forks: Vec<Vec<Term<'t>>>,
    /// The stretch at hand.
    pub stretch: usize,
    /// By index: the value of a term, and the stretch from which that is known.
    values: FxHashMap<usize, (Term<'t>, usize)>,
    /// The same as conditions.
    literals: Vec<(Term<'t>, usize)>,
}

/// Calls `note` with each condition whose truth follows plainly from that of `condition`, and whether its parts follow.
fn split<'t>(condition: Term<'t>, holds: bool, note: &mut impl FnMut(Term<'t>, bool, bool) -> bool) {
    let mut rest = vec![(condition, holds)];
    while let Some((condition, holds)) = rest.pop() {
        let splits = condition.head() == if holds { AND } else { OR };
        if condition.head() == NOT {
            rest.push((condition.arguments()[0], !holds));
        } else if note(condition, holds, splits) && splits {
            rest.extend(condition.arguments().into_iter().map(|part| (part, holds)));
        }
    }
}

impl<'t> Path<'t> {
    pub fn new(terms: &'t Terms, decisions: Vec<Term<'t>>) -> Self {
        let (forks, stretch, values, literals) = Default::default();
        let mut path = Path { terms, decisions: decisions.clone(), forks, stretch, values, literals };
        decisions.into_iter().for_each(|decision| path.learn(decision, 0));
        path
    }

    fn learn(&mut self, condition: Term<'t>, stretch: usize) {
        split(condition, true, &mut |part, holds, splits| {
            if part.as_constant().is_some() || self.values.get(&part.index).is_some_and(|known| known.1 <= stretch) {
                return false;
            }
            self.values.insert(part.index, (self.terms.truth(holds), stretch));
            if !splits {
                self.literals.push((if holds { part } else { !part }, stretch));
            }
            if let (Head::Relation("="), true, &[term, value]) = (part.head(), holds, &part.arguments()[..])
                && value.as_constant().is_some()
            {
                self.values.entry(term.index).or_insert((value, stretch));
            }
            true
        });
    }

    /// Takes `condition` to hold from this stretch on. Says whether it can.
    pub fn assume(&mut self, condition: Term<'t>) -> bool {
        let rest = self.reduce(condition);
        self.learn(rest, self.stretch);
        self.learn(condition, self.stretch);
        rest.as_truth() != Some(false)
    }

    /// Follows the way on which `condition` holds, and leaves the other for later.
    pub fn fork(&mut self, condition: Term<'t>) {
        self.forks.push([&self.decisions[..], &[!condition]].concat());
        self.decisions.push(condition);
        self.learn(condition, 0);
    }

    /// The truth of `condition`, forking on each part of it that is open.
    pub fn decide(&mut self, condition: Term<'t>) -> bool {
        let rest = self.reduce(condition);
        match (rest.head(), &rest.arguments()[..]) {
            (Head::Constant(value), _) => value != 0,
            (NOT, &[inner]) => !self.decide(inner),
            (AND, &[a, b]) => self.decide(a) && self.decide(b),
            (OR, &[a, b]) => self.decide(a) || self.decide(b),
            _ => {
                self.fork(rest);
                true
            }
        }
    }

    fn value(&self, term: Term<'t>) -> Option<Term<'t>> {
        self.values.get(&term.index).filter(|known| known.1 <= self.stretch).map(|known| known.0)
    }

    /// `term` as a constant, if the values that are known make it one.
    pub fn settle(&self, term: Term<'t>) -> Option<Term<'t>> {
        Some(self.with_values(term, SETTLING_DEPTH)).filter(|settled| settled.as_constant().is_some())
    }

    fn with_values(&self, term: Term<'t>, depth: u32) -> Term<'t> {
        self.value(term).unwrap_or_else(|| match term.head() {
            Head::Unknown(_) => term,
            _ if depth == 0 => term,
            _ => term.map_arguments(|argument| self.with_values(argument, depth - 1)),
        })
    }

    /// What is left open of `condition`.
    pub fn reduce(&self, condition: Term<'t>) -> Term<'t> {
        self.reduce_given(self.terms.truth(true), condition)
    }

    /// What is left open of `condition` where `given` holds too.
    pub fn reduce_given(&self, given: Term<'t>, condition: Term<'t>) -> Term<'t> {
        if condition.as_constant().is_some() {
            return condition;
        }
        let mut done = FxHashMap::default();
        split(given, true, &mut |part, holds, _| {
            part.as_constant().is_none() && done.insert(part.index, self.terms.truth(holds)).is_none()
        });
        self.reduce_with(condition, &mut done)
    }

    fn reduce_with(&self, condition: Term<'t>, done: &mut FxHashMap<usize, Term<'t>>) -> Term<'t> {
        if let Some(known) = self.value(condition).or_else(|| done.get(&condition.index).copied()) {
            return known;
        }
        let rest = match condition.head() {
            NOT | AND | OR => condition.map_arguments(|part| self.reduce_with(part, done)),
            _ => self.settle(condition).unwrap_or(condition),
        };
        done.insert(condition.index, rest);
        rest
    }

    /// All that is known, in so far as it `is_wanted`.
    pub fn known(&self, is_wanted: impl Fn(Term<'t>) -> bool) -> Term<'t> {
        let usable = self.literals.iter().filter(|&&(literal, stretch)| stretch <= self.stretch && is_wanted(literal));
        let mut literals: Vec<_> = usable.map(|literal| literal.0).collect();
        literals.sort_by_key(|literal| literal.index);
        self.terms.all(literals)
    }
}

/// Asks the solver within one allowance of time, and remembers its answers from path to path.
pub(super) struct Judge<'s> {
    solver: &'s mut Solver,
    left: Duration,
    answers: FxHashMap<(usize, Depth), bool>,
}

/// How much of a path a question takes in. Small questions are quick, and come again on other paths.
#[derive(Clone, Copy)]
pub(super) enum Effort {
    Alone,
    /// What speaks of the same values.
    Neighbors,
    /// Also the addresses that those were loaded from, and what speaks of them.
    Sources,
}

impl Effort {
    pub const ALL: [Effort; 3] = [Effort::Alone, Effort::Neighbors, Effort::Sources];
}

impl<'s> Judge<'s> {
    pub fn new(solver: &'s mut Solver, limit: Duration) -> Self {
        Judge { solver, left: limit, answers: FxHashMap::default() }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.left.is_zero()
    }

    fn timed<T>(&mut self, ask: impl FnOnce(&mut Solver, Duration) -> T) -> T {
        let start = Instant::now();
        let answer = ask(self.solver, self.left);
        self.left = self.left.saturating_sub(start.elapsed());
        answer
    }

    pub fn search(&mut self, condition: Term, show: &[Term]) -> io::Result<Search> {
        if self.is_out_of_time() {
            return Ok(Search::GaveUp);
        }
        self.timed(|solver, left| solver.search(condition, &[], show, left))
    }

    /// Whether that much of `path` shows that `condition` cannot hold.
    pub fn rules_out<'t>(&mut self, path: &Path<'t>, condition: Term<'t>, effort: Effort) -> io::Result<bool> {
        let terms = path.terms;
        let depth = if let Effort::Sources = effort { Depth::Full } else { Depth::Shallow };
        let parts: FxHashSet<usize> = terms.parts([condition.index], depth).into_iter().collect();
        let question = match effort {
            Effort::Alone => condition,
            _ => condition & path.known(|literal| literal.leaves().any(|leaf| parts.contains(&leaf.index))),
        };
        if let Some(answer) =
            question.as_truth().map(|holds| !holds).or(self.answers.get(&(question.index, depth)).copied())
        {
            return Ok(answer);
        }
        let answer = match depth {
            Depth::Shallow if !self.is_out_of_time() => {
                self.timed(|solver, left| solver.refutes_shallowly(question, left))?
            }
            _ => self.search(question, &[])? == Search::Impossible,
        };
        self.answers.insert((question.index, depth), answer);
        Ok(answer)
    }
}
