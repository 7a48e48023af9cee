//! The known bits and the range of each integer in a loop.

use extant_bits::Facts;
use extant_edit::bits::{constant_facts, transfer};
use extant_edit::editor::Editor;
use extant_ir::{Opcode, Value};

use super::trip::Trip;

/// How many instructions above the loop a value is followed through.
const DEPTH: u32 = 4;

/// The least and the greatest that a value can be, as a signed number. Known bits alone lose one with each addition.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub fn of(facts: Facts) -> Range {
        Range { low: facts.signed_min(), high: facts.signed_max() }
    }

    pub fn exactly(number: i128) -> Range {
        Range { low: number, high: number }
    }

    /// The numbers that `bits` hold.
    pub fn of_width(bits: u32, is_signed: bool) -> Range {
        let low = if is_signed { -1 << (bits - 1) } else { 0 };
        Range { low, high: low + (1 << bits) - 1 }
    }

    pub fn is_within(self, other: Range) -> bool {
        self.low >= other.low && self.high <= other.high
    }

    pub fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn times(self, other: Range) -> Range {
        let corners = [self.low * other.high, self.high * other.low, self.high * other.high];
        corners.map(Range::exactly).into_iter().fold(Range::exactly(self.low * other.low), Range::hull)
    }
}

impl std::ops::Add for Range {
    type Output = Range;

    fn add(self, other: Range) -> Range {
        Range { low: self.low + other.low, high: self.high + other.high }
    }
}

impl std::ops::Sub for Range {
    type Output = Range;

    fn sub(self, other: Range) -> Range {
        Range { low: self.low - other.high, high: self.high - other.low }
    }
}

/// The facts of an integer, from the few instructions that lead to it.
pub(crate) fn facts_near(editor: &Editor, value: Value) -> Facts {
    facts_within(editor, value, DEPTH)
}

fn facts_within(editor: &Editor, value: Value, depth: u32) -> Facts {
    let (view, value) = (editor.view(), editor.resolve(value));
    let width = view.type_of(value).int_bits().filter(|&bits| bits <= 64).unwrap_or(0);
    let facts = match value.as_inst() {
        _ if width == 0 => None,
        None => Some(constant_facts(view, value, width)),
        Some(inst) if depth == 0 || view[inst].opcode == Opcode::Phi => None,
        Some(inst) => transfer(view, inst, |operand, width| {
            Some(facts_within(editor, operand.into(), depth - 1)).filter(|facts| facts.width() == width)
        }),
    };
    facts.unwrap_or(Facts::unknown(width))
}

/// By step.
pub(crate) struct Values(Vec<(Facts, Range)>);

impl Values {
    pub fn of(editor: &Editor, trip: &Trip) -> Values {
        let mut values = Values(Vec::with_capacity(trip.steps.len()));
        for (place, step) in trip.steps.iter().enumerate() {
            let (view, data) = (editor.view(), editor.body[step.inst]);
            let width = data.ty.int_bits().filter(|&bits| bits <= 64);
            let of_operand = |inst: extant_ir::Inst, width| {
                Some(values.get(editor, trip, trip.resolve(inst.into())).0).filter(|facts| facts.width() == width)
            };
            let facts =
                width.filter(|_| place >= trip.carried.len()).and_then(|_| transfer(view, step.inst, of_operand));
            let facts = facts.unwrap_or(Facts::unknown(width.unwrap_or(64)));
            let range = |&value: &Value| values.get(editor, trip, value).1;
            let exact = match (data.opcode, &step.operands[..]) {
                _ if width.is_none() => None,
                (Opcode::Add, [a, b]) => Some(range(a) + range(b)),
                (Opcode::Sub, [a, b]) => Some(range(a) - range(b)),
                (Opcode::Mul, [a, b]) if a == b => Some(Range { low: 0, ..range(a).times(range(a)) }),
                (Opcode::Mul, [a, b]) => Some(range(a).times(range(b))),
                (Opcode::Shl, [a, b]) => {
                    view.as_u64(*b).map(|amount| range(a).times(Range::exactly(1 << (amount & 63))))
                }
                (Opcode::SExt | Opcode::Trunc, [a]) => Some(range(a)),
                (Opcode::ZExt, [a]) => Some(range(a)).filter(|range| range.low >= 0),
                (Opcode::Select, [_, arms @ ..]) | (Opcode::Phi, arms) => arms.iter().map(range).reduce(Range::hull),
                _ => None,
            };
            let exact = exact.filter(|exact| exact.is_within(Range::of_width(facts.width(), true)));
            let (known, exact) = (Range::of(facts), exact.unwrap_or(Range::of(facts)));
            let both = Range { low: known.low.max(exact.low), high: known.high.min(exact.high) };
            // They disagree only about a value that is always poison.
            values.0.push(match both.low <= both.high {
                true => (facts.refine(Facts::signed_range(facts.width(), both.low, both.high)), both),
                false => (facts, known),
            });
        }
        values
    }

    fn get(&self, editor: &Editor, trip: &Trip, value: Value) -> (Facts, Range) {
        trip.place(value).and_then(|place| self.0.get(place).copied()).unwrap_or_else(|| {
            let facts = facts_near(editor, value);
            (facts, if facts.width() == 0 { Range::of_width(65, true) } else { Range::of(facts) })
        })
    }

    /// The range of an integer of up to 64 bits.
    pub fn range(&self, editor: &Editor, trip: &Trip, value: Value) -> Range {
        self.get(editor, trip, value).1
    }

    /// Lets the step at `place` have only the values of `range`.
    pub fn limit(&mut self, place: usize, range: Range) {
        self.0[place].1 = range;
    }
}
