//! Whether one function may replace another.
//!
//! The new function refines the old if, for all arguments on which the old one has no undefined behaviour, the new one
//! has none either, and each of its results is one that the old could give. Any value may stand for poison. An argument
//! is any value or poison, but not `undef`.

use std::io;
use std::time::Duration;

use extant_ir::{Attr, AttrSet, EntityRef, Type, View};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::function::{Behavior, Unsupported, encode, lane_widths};
use crate::semantics::Lane;
use crate::{Search, Term, Terms, search};

/// The outcome of [`check_refinement`].
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The new function refines the old.
    Proved,
    /// It does not.
    Refuted(Counterexample),
    /// Neither is known, for this reason.
    Undecided(String),
}

/// Arguments on which the new function does what the old cannot. Values are written as in LLVM's text.
#[derive(Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The value of each argument.
    pub arguments: Vec<String>,
    /// A result that the old function may give.
    pub before: String,
    /// What the new function does.
    pub after: String,
}

/// Decides whether the function of `after` refines that of `before`. Each question to the solver may take `limit`, and
/// there are at most two.
///
/// # Errors
/// If the solver cannot be run.
pub fn check_refinement(before: View, after: View, limit: Duration) -> io::Result<Verdict> {
    let terms = Terms::default();
    let Comparison { arguments, old, new } = match Comparison::new(&terms, before, after) {
        Ok(comparison) => comparison,
        Err(reason) => return Ok(Verdict::Undecided(reason)),
    };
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
    let relevant: FxHashSet<usize> = terms.parts([violation.index]).into_iter().collect();
    let [old_undefs, new_undefs, old_freezes, new_freezes] = [&old.undefs, &new.undefs, &old.freezes, &new.freezes]
        .map(|choices| choices.iter().copied().filter(|choice| relevant.contains(&choice.index)).collect::<Vec<_>>());
    let guesses = [mirror(&old_undefs, &new_undefs), mirror(&old_freezes, &new_freezes)].concat();
    let choices: Vec<_> = guesses.iter().map(|&(choice, _)| choice).collect();
    let guessed = violation.substitute(&guesses);
    if guessed.index != violation.index && search(guessed, &[], &[], limit)? == Search::Impossible {
        return Ok(no_violation);
    }

    let arguments = arguments.concat();
    let lanes = [&arguments, &old.result, &new.result, &new.result_again].into_iter().flatten();
    let shown = lanes.flat_map(|lane| [lane.poison, lane.bits]).map(|term| term.substitute(&guesses));
    let shown: Vec<_> = [new.undefined].into_iter().chain(shown).collect();
    Ok(match search(violation, &choices, &shown, limit)? {
        Search::Impossible => no_violation,
        Search::GaveUp => Verdict::Undecided(format!("the solver found no answer in {limit:?}")),
        Search::Found(values) => Verdict::Refuted(counterexample(before, &values)),
    })
}

struct Comparison<'t> {
    arguments: Vec<Vec<Lane<'t>>>,
    old: Behavior<'t>,
    new: Behavior<'t>,
}

impl<'t> Comparison<'t> {
    fn new(terms: &'t Terms, before: View, after: View) -> Result<Self, Unsupported> {
        let shapes = signature(before)?;
        if shapes != signature(after)? || before.function().call_conv != after.function().call_conv {
            return Err("the two have different signatures".into());
        }
        let variables = |shape: &Shape| shape.widths.iter().map(|&width| Lane::variable(terms, width)).collect();
        let arguments: Vec<_> = shapes[1..].iter().map(variables).collect();
        Ok(Comparison { old: encode(terms, before, &arguments)?, new: encode(terms, after, &arguments)?, arguments })
    }
}

/// How a parameter or a result is passed.
#[derive(PartialEq, Eq)]
struct Shape {
    widths: Vec<u32>,
    lanes: Option<u32>,
    passing: [bool; 3],
}

/// The shape of the result, and then of each parameter.
fn signature(view: View) -> Result<Vec<Shape>, Unsupported> {
    let shape = |ty, attributes: AttrSet| {
        let passing = [Attr::SignExt, Attr::ZeroExt, Attr::InReg].map(|attribute| attributes.has(attribute));
        Ok(Shape { widths: lane_widths(view, ty)?, lanes: view.lanes(ty), passing })
    };
    let attributes = view.function().attributes;
    let params = view.params().map(|param| shape(view[param].ty, view.param_attrs(attributes, param.index())));
    [shape(view.signature().result, view.attrs(attributes.result))].into_iter().chain(params).collect()
}

/// Pairs each choice in `old` with the next one of its width in `new`; or else with the one at its position, as suits a
/// `freeze` that has moved across a cast; or else with zero.
fn mirror<'t>(old: &[Term<'t>], new: &[Term<'t>]) -> Vec<(Term<'t>, Term<'t>)> {
    let mut by_width = FxHashMap::<u32, Vec<Term<'t>>>::default();
    new.iter().rev().for_each(|&choice| by_width.entry(choice.width()).or_default().push(choice));
    let pair = |(position, &choice): (usize, &Term<'t>)| {
        let partner = by_width.get_mut(&choice.width()).and_then(Vec::pop).or(new.get(position).copied());
        (choice, partner.map_or(choice.number(0u8), |partner| partner.resize(choice.width())))
    };
    old.iter().enumerate().map(pair).collect()
}

/// Reads a counterexample from the values of the terms that [`check_refinement`] shows.
fn counterexample(view: View, values: &[String]) -> Counterexample {
    let mut lanes = values[1..].as_chunks().0.iter().map(|[poison, bits]| match poison.as_str() {
        "1" => "poison".to_owned(),
        _ => number(bits),
    });
    let arguments = view.params().map(|param| write_value(view, view[param].ty, &mut lanes)).collect();
    let [before, after, again] = [(); 3].map(|()| write_value(view, view.signature().result, &mut lanes));
    let after = match values[0].as_str() {
        "1" => "undefined behaviour".to_owned(),
        _ if after != again => format!("undef, read as {after} and then as {again}"),
        _ => after,
    };
    Counterexample { arguments, before, after }
}

fn write_value(view: View, ty: Type, lanes: &mut dyn Iterator<Item = String>) -> String {
    if let Some(width) = ty.int_bits() {
        return format!("i{width} {}", lanes.next().unwrap_or_default());
    }
    let members = (0..view.member_count(ty)).filter_map(|index| view.member_type(ty, index));
    let members = members.map(|member| write_value(view, member, lanes)).collect::<Vec<_>>().join(", ");
    match view.lanes(ty) {
        Some(_) => format!("<{members}>"),
        None if ty == Type::VOID => "void".to_owned(),
        None => format!("{{ {members} }}"),
    }
}

/// A string of binary digits as LLVM would write it: a truth value, signed decimal, or hexadecimal if it is very wide.
fn number(bits: &str) -> String {
    match u128::from_str_radix(bits, 2) {
        Ok(value) if bits.len() == 1 => (value == 1).to_string(),
        Ok(value) if bits.len() <= 128 => extant_bits::signed(bits.len() as u32, value).to_string(),
        _ => {
            let digit = |nibble: &[u8]| format!("{:X}", nibble.iter().fold(0, |value, bit| value << 1 | (bit - b'0')));
            ["u0x".to_owned()].into_iter().chain(bits.as_bytes().rchunks(4).rev().map(digit)).collect()
        }
    }
}
