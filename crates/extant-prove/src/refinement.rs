//! Whether one function may replace another.
//!
//! The new function refines the old if, for all arguments on which the old one has no undefined behaviour, the new one
//! has none either, and each of its results is one that the old could give. Any value may stand for poison. An argument
//! is any value or poison, but not `undef`.
//!
//! Loop-free integer functions are compared here, in one formula. All others go to [`crate::paths`].

use std::slice::Iter;
use std::time::{Duration, Instant};
use std::{fmt, io};

use extant_edit::effects::Effects;
use extant_ir::{Attr, AttrSet, Body, EntityRef, GlobalId, Linkage, Type, View};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::encoder::{Role, Unsupported, lane_widths};
use crate::merged::{Behavior, encode};
use crate::semantics::Lane;
use crate::term::Depth;
use crate::{Search, Solver, Term, Terms, Version, paths};

/// The outcome of [`check_refinement`].
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The new function refines the old.
    Proved,
    /// It does on each execution that stays within [`Limits::bound`]. Nothing is known of the others.
    Bounded,
    /// It does not.
    Refuted(Counterexample),
    /// Neither is known, for this reason.
    Undecided(String),
}

/// Arguments on which the new function does what the old cannot. Values are written as in LLVM's text.
#[derive(Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The name and the value of each argument.
    pub arguments: Vec<(String, String)>,
    /// What the old function gets from memory and from its callees.
    pub steps: Vec<String>,
    /// What the old function may do.
    pub before: String,
    /// What the new function does.
    pub after: String,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.arguments.iter().try_for_each(|(name, value)| writeln!(f, "  %{name} = {value}"))?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
        write!(f, "  before: {}\n  after:  {}", self.before, self.after)
    }
}

/// How hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The time that the solver may take for one pair of functions.
    pub time: Duration,
    /// How often a block may run again in one call, and a call recur.
    pub bound: u32,
}

impl Limits {
    pub(crate) fn out_of_time(self) -> Verdict {
        Verdict::Undecided(format!("the solver found no answer in {:?}", self.time))
    }
}

/// Decides whether the function of `after` refines that of `before`. Each comes with the bodies of its module. Calls
/// are unknown effects; if the answer may depend on what the module's own functions do, those are then run through.
///
/// # Errors
/// If the solver cannot be run.
pub fn check_refinement(
    before: (View, &[Body]),
    after: (View, &[Body]),
    solver: &mut Solver,
    limits: Limits,
) -> io::Result<Verdict> {
    let views = [before.0, after.0];
    // A callee is the same in both, so what either module says of it holds.
    let stated = |view: View, name: &[u8]| {
        Some(Effects::declared(view, view.module[view.module.find_global(name)?].as_function()?))
    };
    let effects = views.map(|own| {
        move |id| {
            views
                .iter()
                .filter_map(|&view| stated(view, &own.module[id].name))
                .fold(Effects::default(), Effects::refine)
        }
    });
    let [old, new] =
        [0, 1].map(|side| Version { effects: &effects[side], may_know_callees: true, ..Version::of(views[side]) });
    let verdict = check_versions(&old, &new, solver, limits)?;
    if !matches!(&verdict, Verdict::Undecided(reason) if reason.contains("may differ")) {
        return Ok(verdict);
    }
    let followed = [before, after].map(|(view, bodies)| {
        let is_exact =
            move |id: GlobalId| view.module[id].linkage.is_local() || view.module[id].linkage == Linkage::External;
        move |id| bodies.iter().find(|body| body.id() == id && is_exact(id))
    });
    check_versions(
        &Version { followed: &followed[0], ..old },
        &Version { followed: &followed[1], ..new },
        solver,
        limits,
    )
}

pub(crate) fn check_versions<'a>(
    old: &'a Version<'a>,
    new: &'a Version<'a>,
    solver: &mut Solver,
    limits: Limits,
) -> io::Result<Verdict> {
    let terms = Terms::simplifying();
    let shapes = match (signature(old.view), signature(new.view)) {
        (Err(reason), _) | (_, Err(reason)) => return Ok(Verdict::Undecided(reason)),
        (Ok(shapes), Ok(others))
            if shapes == others && old.view.function().call_conv == new.view.function().call_conv =>
        {
            shapes
        }
        _ => return Ok(Verdict::Undecided("the two have different signatures".into())),
    };
    let variables = |shape: &Shape| shape.widths.iter().map(|&width| Lane::variable(&terms, width)).collect();
    let arguments: Vec<_> = shapes[1..].iter().map(variables).collect();
    let behaviors = encode(&terms, old.view, Role::Old, &arguments).filter(|_| !new.promised.never_returns);
    match behaviors.and_then(|old| Some([old, encode(&terms, new.view, Role::New, &arguments)?])) {
        Some(behaviors) => compare_at_once(old.view, &behaviors, &arguments, solver, limits),
        None => paths::compare(&terms, [old, new], &arguments, solver, limits),
    }
}

fn compare_at_once<'t>(
    view: View,
    [old, new]: &[Behavior<'t>; 2],
    arguments: &[Vec<Lane<'t>>],
    solver: &mut Solver,
    limits: Limits,
) -> io::Result<Verdict> {
    let (terms, start) = (old.undefined.terms(), Instant::now());
    let results = old.result.iter().zip(&new.result).chain(old.result_again.iter().zip(&new.result_again));
    let differs = terms.any(results.map(|(old, new)| !old.is_refined_by(*new)));
    let violation = !old.undefined & (new.undefined | differs);
    // The formula lets a `freeze` of the old function depend on how the caller reads an `undef` of the new one.
    let no_violation = if new.may_return_undef && !old.freezes.is_empty() {
        Verdict::Undecided("the old function freezes, and the new one may return undef".into())
    } else {
        Verdict::Proved
    };

    // A violation must hold for all choices of the old function. Solvers are weak at that, so first try the choices
    // that usually work: those that the new function made.
    let relevant: FxHashSet<usize> = terms.parts([violation.index], Depth::Full).into_iter().collect();
    let [old_undefs, new_undefs, old_freezes, new_freezes] = [&old.undefs, &new.undefs, &old.freezes, &new.freezes]
        .map(|choices| choices.iter().copied().filter(|choice| relevant.contains(&choice.index)).collect::<Vec<_>>());
    let guesses = [mirror(&old_undefs, &new_undefs), mirror(&old_freezes, &new_freezes)].concat();
    let choices: Vec<_> = guesses.iter().map(|&(choice, _)| choice).collect();
    let guessed = violation.substitute(&guesses);
    if guessed.as_truth() == Some(false)
        || guessed != violation && solver.search(guessed, &[], &[], limits.time / 2)? == Search::Impossible
    {
        return Ok(no_violation);
    }

    let arguments = arguments.concat();
    let lanes = [&arguments, &old.result, &new.result, &new.result_again].into_iter().flatten();
    let shown = lanes.flat_map(|lane| [lane.poison, lane.bits]).map(|term| term.substitute(&guesses));
    let shown: Vec<_> = [new.undefined].into_iter().chain(shown).collect();
    Ok(match solver.search(violation, &choices, &shown, limits.time.saturating_sub(start.elapsed()))? {
        Search::Impossible => no_violation,
        Search::GaveUp => limits.out_of_time(),
        Search::Found(values) => Verdict::Refuted(counterexample(view, &values)),
    })
}

/// How a parameter or a result is passed.
#[derive(PartialEq, Eq)]
struct Shape {
    widths: Vec<u32>,
    lanes: Option<u32>,
    is_float: bool,
    /// `noalias` is among these since nothing checks it.
    passing: [bool; 5],
}

/// The shape of the result, and then of each parameter.
fn signature(view: View) -> Result<Vec<Shape>, Unsupported> {
    let shape = |ty, attributes: AttrSet| {
        let passing = [Attr::SignExt, Attr::ZeroExt, Attr::InReg, Attr::StructRet, Attr::NoAlias]
            .map(|attribute| attributes.has(attribute));
        Ok(Shape {
            widths: lane_widths(view, ty)?,
            lanes: view.lanes(ty),
            is_float: view.scalar_type(ty).float_kind().is_some(),
            passing,
        })
    };
    let attributes = view.function().attributes;
    let params = view.params().map(|param| shape(view[param].ty, view.param_attrs(attributes, param.index())));
    [shape(view.signature().result, view.attrs(attributes.result))].into_iter().chain(params).collect()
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

/// Reads the arguments from the poison and the bits of each lane.
pub(crate) fn write_arguments(view: View, lanes: &mut Iter<[String; 2]>) -> Vec<(String, String)> {
    let mut numbers = 0..;
    let argument = |param| {
        let name = match view.name(param) {
            [] => numbers.next().unwrap_or(0).to_string(),
            name => name.escape_ascii().to_string(),
        };
        (name, write_value(view, view[param].ty, lanes))
    };
    view.params().map(argument).collect()
}

/// Reads a counterexample from the values of the terms that [`compare_at_once`] shows.
fn counterexample(view: View, values: &[String]) -> Counterexample {
    let mut lanes = values[1..].as_chunks().0.iter();
    let arguments = write_arguments(view, &mut lanes);
    let [before, after, again] = [(); 3].map(|()| write_value(view, view.signature().result, &mut lanes));
    let after = match values[0].as_str() {
        "1" => "undefined behaviour".to_owned(),
        _ if after != again => format!("undef, read as {after} and then as {again}"),
        _ => after,
    };
    Counterexample { arguments, steps: Vec::new(), before, after }
}

fn write_value(view: View, ty: Type, lanes: &mut Iter<[String; 2]>) -> String {
    if ty.is_scalar() {
        let name = ty
            .int_bits()
            .map(|width| format!("i{width}"))
            .or(ty.float_kind().map(|kind| format!("{kind} with the bits")));
        return format!("{} {}", name.as_deref().unwrap_or("ptr"), lanes.next().map(number).unwrap_or_default());
    }
    let members = (0..view.member_count(ty)).filter_map(|index| view.member_type(ty, index));
    let members = members.map(|member| write_value(view, member, lanes)).collect::<Vec<_>>().join(", ");
    match view.lanes(ty) {
        Some(_) => format!("<{members}>"),
        None if ty == Type::VOID => "void".to_owned(),
        None => format!("{{ {members} }}"),
    }
}

/// A lane as LLVM would write it: poison, a truth value, signed decimal, or hexadecimal if it is very wide.
pub(crate) fn number([poison, bits]: &[String; 2]) -> String {
    match u128::from_str_radix(bits, 2) {
        _ if poison == "1" => "poison".to_owned(),
        Ok(value) if bits.len() == 1 => (value == 1).to_string(),
        Ok(value) if bits.len() <= 128 => extant_bits::signed(bits.len() as u32, value).to_string(),
        _ => {
            let digit = |nibble: &[u8]| format!("{:X}", nibble.iter().fold(0, |value, bit| value << 1 | (bit - b'0')));
            ["u0x".to_owned()].into_iter().chain(bits.as_bytes().rchunks(4).rev().map(digit)).collect()
        }
    }
}
