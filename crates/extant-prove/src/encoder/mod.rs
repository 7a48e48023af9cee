//! What single instructions compute, as terms. The ways of following control flow share this.
//!
//! `undef` and `freeze` are variables that the function may choose. A value that depends on `undef` may differ at each
//! use, so each use gets fresh variables for it. A pointer is its address, and a float is its bits.

mod instructions;
mod pointers;
mod values;

use extant_ir::{Attr, EntityRef, Value, View};
use rustc_hash::FxHashMap;

use crate::{Term, Terms};
pub(crate) use pointers::{Object, is_misaligned};
pub(crate) use values::{Symbolic, lane_widths};

/// The number of terms at which encoding gives up.
const MAX_TERMS: usize = 500_000;

/// Why a function has no encoding.
pub(crate) type Unsupported = String;

/// Which of the two functions that are compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Old,
    New,
}

impl Role {
    /// Numbers `undef`s apart: those of each function, and of those the ones that are read from memory.
    pub fn number(self, count: usize, is_in_memory: bool) -> usize {
        4 * count + 2 * usize::from(is_in_memory) + self as usize
    }

    /// The function that the `undef` with this number belongs to.
    pub fn of(number: usize) -> Role {
        if number.is_multiple_of(2) { Role::Old } else { Role::New }
    }
}

pub(crate) struct Encoder<'t, 'a> {
    pub terms: &'t Terms,
    pub view: View<'a>,
    pub role: Role,
    /// Whether one path is followed, and not all at once.
    pub is_on_path: bool,
    /// By instruction.
    pub values: Vec<Symbolic<'t>>,
    /// The conditions for undefined behaviour that have come up since they were last taken away.
    pub forbidden: Vec<Term<'t>>,
    /// What is true, but is seldom needed for a proof.
    pub facts: Vec<Term<'t>>,
    /// What has been described so loosely that a counterexample may be false.
    pub inexact: Option<&'static str>,
    /// The globals and allocas so far, by the index of their address.
    pub objects: FxHashMap<usize, Object>,
    /// See [`crate::Version::tables`].
    pub tables: &'a [(Value, Value)],
    pub undefs: Vec<Term<'t>>,
    pub freezes: Vec<Term<'t>>,
}

impl<'t, 'a> Encoder<'t, 'a> {
    pub fn new(terms: &'t Terms, view: View<'a>, role: Role) -> Self {
        let (is_on_path, values, forbidden, facts, inexact, objects, tables, undefs, freezes) = Default::default();
        Encoder { terms, view, role, is_on_path, values, forbidden, facts, inexact, objects, tables, undefs, freezes }
    }

    pub fn check_size(&self) -> Result<(), Unsupported> {
        if self.terms.count() > MAX_TERMS { Err("it is too large".into()) } else { Ok(()) }
    }

    /// Makes it undefined behaviour to get here where `condition` holds.
    pub fn forbid(&mut self, condition: Term<'t>) {
        if condition.as_truth() != Some(false) {
            self.forbidden.push(condition);
        }
    }

    /// Starts a call of the function of `view`.
    pub fn enter(&mut self, arguments: Vec<Symbolic<'t>>) -> Result<(), Unsupported> {
        let view = self.view;
        self.values = vec![Symbolic::default(); view.inst_count()];
        for (param, value) in view.params().zip(arguments) {
            let attributes = view.param_attrs(view.function().attributes, param.index());
            self.values[param.index()] = self.promise(value, attributes)?;
        }
        Ok(())
    }

    /// What `ret` gives to the caller.
    pub fn leave(&mut self, value: Option<Value>) -> Result<Symbolic<'t>, Unsupported> {
        let (view, attributes) = (self.view, self.view.function().attributes);
        self.forbid(self.terms.truth(view.function_attrs().has(Attr::NoReturn)));
        let Some(value) = value else { return Ok(Symbolic::default()) };
        let value = self.read(value)?;
        for param in view.params().filter(|param| view.param_attrs(attributes, param.index()).has(Attr::Returned)) {
            for (argument, result) in self.read(param.into())?.lanes.into_iter().zip(&value.lanes) {
                self.forbid(!argument.is_refined_by(*result));
            }
        }
        self.promise(value, view.attrs(attributes.result))
    }
}

/// Pairs each choice in `old` with the next one of its width in `new`; or else with the one at its position, as suits a
/// `freeze` that has moved across a cast; or else with zero.
pub(crate) fn mirror<'t>(old: &[Term<'t>], new: &[Term<'t>]) -> Vec<(Term<'t>, Term<'t>)> {
    let mut by_width = FxHashMap::<u32, Vec<Term<'t>>>::default();
    new.iter().rev().for_each(|&choice| by_width.entry(choice.width()).or_default().push(choice));
    let pair = |(position, &choice): (usize, &Term<'t>)| {
        let partner = by_width.get_mut(&choice.width()).and_then(Vec::pop).or(new.get(position).copied());
        (choice, partner.map_or(choice.number(0u8), |partner| partner.resize(choice.width())))
    };
    old.iter().enumerate().map(pair).collect()
}
