//! How many trips a loop makes, as far as that is known when it starts.

use extant_bits::Predicate;
use extant_edit::bits::comparison;
use extant_edit::editor::Editor;
use extant_ir::{Detail, Value};

use super::Result;
use super::evolution::{Affine, Evolution, Term};
use super::trip::{Exit, Trip};
use super::values::{Range, facts_near};
use crate::remark::Obstacle;

/// An exit that is not taken while `moving <predicate> bound`.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub moving: Value,
    /// What `moving` moves by. That is towards the bound.
    pub step: i64,
    pub predicate: Predicate,
    pub bound: Value,
}

pub(crate) struct Count {
    /// One for each exit.
    pub limits: Vec<Limit>,
    /// The most trips that can be whole, if that is known.
    pub most: Option<u64>,
    /// Whether it is just so many.
    pub is_exact: bool,
}

impl Limit {
    /// Whether the bound itself passes.
    pub fn is_inclusive(&self) -> bool {
        use Predicate::*;
        matches!(self.predicate, Ule | Sle | Uge | Sge)
    }
}

impl Count {
    pub fn of(editor: &Editor, trip: &Trip, evolution: &mut Evolution) -> Result<Count> {
        let mut count = Count { limits: Vec::new(), most: None, is_exact: false };
        for &exit in &trip.exits {
            let (limit, form) = limit(editor, trip, evolution, exit).ok_or(Obstacle::Uncounted)?;
            count.limits.push(limit);
            if let Some((passes, is_exact)) = most_passes(editor, trip, &limit, &form) {
                let trips = passes.saturating_add((count.limits.len() == trip.exits.len()).into());
                count.most = Some(count.most.map_or(trips, |most| most.min(trips)));
                count.is_exact = is_exact && trip.exits.len() == 1;
            }
        }
        Ok(count)
    }
}

fn limit(editor: &Editor, trip: &Trip, evolution: &mut Evolution, exit: Exit) -> Option<(Limit, Affine)> {
    use Predicate::*;
    let test = &trip.steps[trip.place(exit.stays.0)?];
    let (Detail::ICmp(predicate), &[a, b]) = (editor.body[test.inst].detail, &test.operands[..]) else { return None };
    let predicate = if exit.stays.1 { comparison(predicate) } else { comparison(predicate).negated() };
    let (moving, predicate, bound) = if trip.is_uniform(b) { (a, predicate, b) } else { (b, predicate.swapped(), a) };
    let form = evolution.of(moving, true).filter(|_| trip.is_uniform(bound))?;
    let approaches = match predicate {
        Ult | Ule | Slt | Sle => form.step > 0,
        Ugt | Uge | Sgt | Sge => form.step < 0,
        Ne => form.step != 0,
        Eq => false,
    };
    approaches.then_some((Limit { moving, step: form.step, predicate, bound }, form))
}

/// The number that `terms` come to, if they are counters with constant starts.
pub(crate) fn constant_start(editor: &Editor, trip: &Trip, terms: &[Term]) -> Option<i64> {
    terms.iter().try_fold(0i64, |sum, &(value, _, factor)| {
        let start = editor.view().as_i64(trip.counter(value)?.start).filter(|&start| start >= 0)?;
        sum.checked_add(start.checked_mul(factor)?)
    })
}

/// How often a limit can pass at most, and whether it passes just so often.
fn most_passes(editor: &Editor, trip: &Trip, limit: &Limit, form: &Affine) -> Option<(u64, bool)> {
    let bits = editor.view().type_of(limit.bound).int_bits()?;
    let first = i128::from(constant_start(editor, trip, &form.terms)?.checked_add(form.offset)?);
    let mut bound = Range::of(facts_near(editor, limit.bound));
    // Numbers that are not negative compare alike with a sign and without.
    (first >= 0 && first >> (bits - 1) == 0 && (bound.low >= 0 || limit.step < 0 && limit.predicate.is_signed()))
        .then_some(())?;
    let is_exact = bound.low == bound.high;
    bound = if limit.step > 0 { bound - Range::exactly(first) } else { Range::exactly(first) - bound };
    let size = i128::from(limit.step).abs();
    let passes = match limit.predicate {
        Predicate::Ne => (bound.low >= 0).then_some(bound.high / size)?,
        _ => (bound.high - i128::from(!limit.is_inclusive())).div_euclid(size) + 1,
    };
    Some((u64::try_from(passes.max(0)).ok()?, is_exact))
}
