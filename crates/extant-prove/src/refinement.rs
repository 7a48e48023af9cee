//! Whether one function may replace another.
//!
//! The new function refines the old if, for all arguments on which the old one has no undefined behaviour, the new one
//! has none either, and each of its results is one that the old could give. Any value may stand for poison. An argument
//! is any value or poison, but not `undef`.
//!
//! Loop-free integer functions are compared here, in one formula. All others go to [`crate::paths`].

use std::io;
use std::time::Instant;

use extant_edit::effects::Effects;
use extant_ir::{Attr, AttrSet, Body, EntityRef, GlobalId, Linkage, View};
use rustc_hash::FxHashSet;

use crate::encoder::{Role, Unsupported, lane_widths, mirror};
use crate::merged::{Behavior, encode};
use crate::semantics::Lane;
use crate::term::Depth;
use crate::verdict::counterexample;
use crate::{Limits, Search, Solver, Terms, Verdict, Version, paths};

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
