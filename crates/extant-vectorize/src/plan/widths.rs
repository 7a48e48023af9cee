//! How wide the lanes of each integer are.
//!
//! An operation is done in the narrowest lanes that hold all its values, or all the bits that its users read. It is no
//! narrower than its operands come, unless its users need that: truncating only to extend again would gain nothing.

use extant_edit::editor::Editor;
use extant_ir::{Detail, Intrinsic, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::analysis::reductions::{Kind, Reduction};
use crate::analysis::trip::Trip;
use crate::analysis::values::{Range, Values};
use crate::costs::{Operation, VectorCosts};

const WIDTHS: [u32; 4] = [8, 16, 32, 64];

/// How a step is done.
#[derive(Clone)]
pub(crate) struct Choice {
    pub form: Form,
    pub operands: SmallVec<[Value; 3]>,
    /// The width of the lanes, which have the low bits of the result and of the operands.
    pub bits: u32,
    /// How the lanes extend to the whole value. That counts only where they are narrower than users read.
    pub is_signed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// The operation, whose low bits depend only on those of its operands.
    Modular(Operation),
    /// The operation, in just these lanes.
    Exact(Operation),
    /// The distance between the operands, which are signed if this says so.
    Distance(bool),
    /// In the lanes of its own types.
    Whole,
}

pub(crate) struct Widths<'e, 'a> {
    editor: &'e Editor<'a>,
    trip: &'e Trip,
    target: &'e dyn VectorCosts,
    pub values: Values,
    /// By step: the lanes that it has if all its bits are read. For a mask, those that were compared.
    natural: Vec<u32>,
    /// By step: how many low bits are read; 0 if no vector of it is needed.
    pub needed: Vec<u32>,
}

impl<'e, 'a> Widths<'e, 'a> {
    pub fn of(editor: &'e Editor<'a>, trip: &'e Trip, target: &'e dyn VectorCosts, reductions: &[Reduction]) -> Self {
        let (values, count) = (Values::of(editor, trip), trip.steps.len());
        let mut widths = Widths { editor, trip, target, values, natural: vec![8; count], needed: vec![0; count] };
        for reduction in reductions.iter().filter(|reduction| reduction.narrow_term.is_none()) {
            widths.natural[reduction.place] = widths.bits_of(trip.carried[reduction.place].phi.into());
        }
        for place in (trip.carried.len()..count).filter(|&place| !trip.steps[place].is_uniform) {
            let value = trip.steps[place].inst.into();
            // Each lane of such a fold holds one of the terms, or a mix of their bits.
            if let Some(reduction) = reductions.iter().find(|it| trip.carried[it.place].next == value)
                && let Some(term) = reduction.narrow_term
            {
                let range = widths.range(term);
                [reduction.place, place].into_iter().for_each(|place| widths.values.limit(place, whole_type(range)));
            }
            widths.natural[place] = widths.choose(place, widths.bits_of(value)).bits;
        }
        widths.find_needs(reductions);
        widths
    }

    fn find_needs(&mut self, reductions: &[Reduction]) {
        let trip = self.trip;
        trip.edges.iter().filter_map(|edge| edge.condition).for_each(|(condition, _)| self.read(condition, 64));
        for reduction in reductions {
            match reduction.kind {
                Kind::Fold(_) => self.read(trip.carried[reduction.place].next, 64),
                Kind::AnyOf((condition, _), _) => self.read(condition, 64),
            }
        }
        for (place, step) in trip.steps.iter().enumerate().rev().filter(|(_, step)| !step.is_uniform) {
            match self.editor.body[step.inst].opcode {
                Opcode::Store => self.read(step.operands[0], 64),
                Opcode::Load => {}
                _ if self.needed[place] == 0 || place < trip.carried.len() => {}
                opcode => {
                    let Choice { form, operands, bits, .. } = self.choose(place, self.needed[place]);
                    let is_resize = matches!(opcode, Opcode::ZExt | Opcode::SExt | Opcode::Trunc);
                    let bits = match form {
                        Form::Whole if is_resize => self.needed[place],
                        Form::Whole => 64,
                        _ => bits,
                    };
                    operands.into_iter().for_each(|operand| self.read(operand, bits));
                }
            }
        }
    }

    fn read(&mut self, value: Value, bits: u32) {
        if let Some(place) = self.trip.place(value) {
            self.needed[place] = self.needed[place].max(bits.min(self.bits_of(value)));
        }
    }

    /// The lanes of the type of `value`. A mask may have any.
    pub fn bits_of(&self, value: Value) -> u32 {
        let view = self.editor.view();
        if view.type_of(value) == Type::I1 { 64 } else { (view.bit_size(view.type_of(value)) as u32).clamp(8, 64) }
    }

    pub fn range(&self, value: Value) -> Range {
        self.values.range(self.editor, self.trip, value)
    }

    fn natural(&self, value: Value) -> u32 {
        self.trip.place(value).map_or(8, |place| self.natural[place])
    }

    fn holds(&self, values: &[Value], bits: u32, is_signed: bool) -> bool {
        let holds = |&value: &Value| self.range(value).is_within(Range::of_width(bits, is_signed));
        values.iter().all(holds)
    }

    /// The narrowest lanes from `floor` up, and under `whole`, that hold `values`, and whether they are signed. If both
    /// kinds do, `prefers_signed` chooses.
    fn holding(&self, values: &[Value], floor: u32, whole: u32, prefers_signed: bool) -> Option<(u32, bool)> {
        let widths = WIDTHS.into_iter().filter(|bits| (floor..whole).contains(bits));
        let mut kinds = widths.flat_map(|bits| [(bits, prefers_signed), (bits, !prefers_signed)]);
        kinds.find(|&(bits, is_signed)| self.holds(values, bits, is_signed))
    }

    fn floor(&self, values: &[Value]) -> u32 {
        values.iter().map(|&value| self.natural(value)).max().unwrap_or(8)
    }

    /// How to do the step at `place`, if `needed` bits of it are read.
    pub fn choose(&self, place: usize, needed: u32) -> Choice {
        use Opcode::*;
        let (view, step) = (self.editor.view(), &self.trip.steps[place]);
        let (data, operands, value) = (view[step.inst], &step.operands[..], Value::from(step.inst));
        let (whole, floor, plain) = (self.bits_of(value), self.floor(operands), Operation::Plain(data.opcode));
        let choice = |form, (bits, is_signed)| Choice { form, operands: operands.into(), bits, is_signed };
        let is_narrowable = |value| view.type_of(value).int_bits().is_some_and(|bits| WIDTHS.contains(&bits));
        let modular = |floor: u32, least: u32| {
            let (bits, is_signed) = self.holding(&[value], floor.max(least), whole, false).unwrap_or((whole, false));
            choice(Form::Modular(plain), (bits.min(needed).max(least), is_signed))
        };
        // Lanes must be wider than the amount of a shift.
        let amount =
            || Some(self.range(operands[1])).filter(|range| range.low >= 0).map_or(64, |it| it.high.min(64) as u32);
        let shiftable = || (amount() + 1).next_power_of_two().clamp(8, whole);
        let conditions = || self.trip.edges.iter().filter_map(|edge| Some(self.natural(edge.condition?.0))).max();
        match (data.opcode, data.detail) {
            (_, Detail::ICmp(predicate)) if is_narrowable(operands[0]) => {
                let (whole, is_signed) =
                    (self.bits_of(operands[0]), extant_edit::bits::comparison(predicate).is_signed());
                choice(Form::Exact(plain), self.holding(operands, floor, whole, is_signed).unwrap_or((whole, true)))
            }
            (ICmp | FCmp, _) => choice(Form::Whole, (self.bits_of(operands[0]), false)),
            _ if data.ty == Type::I1 => choice(Form::Whole, (floor, false)),
            _ if !is_narrowable(value) => choice(Form::Whole, (whole, false)),
            (ZExt | SExt | Trunc, _) => choice(Form::Whole, (floor.min(whole), data.opcode == SExt)),
            (Add | Sub | And | Or | Xor | Select, _) => modular(floor, 8),
            (Phi, _) => modular(floor.max(conditions().unwrap_or(8)), 8),
            (Mul, _) => modular(floor, if self.target.vector_cost(plain, Type::I8) > Some(2) { 16 } else { 8 }),
            (Shl, _) => modular(floor, shiftable()),
            (LShr | AShr, _) => {
                let by_demand = (needed + amount()).next_power_of_two();
                let by_facts = self.holding(&operands[..1], floor.max(shiftable()), whole, false);
                let (opcode, lanes) = match by_facts.filter(|&(_, is_signed)| !is_signed || data.opcode == AShr) {
                    Some(lanes @ (bits, is_signed)) if bits <= by_demand => {
                        (if is_signed { AShr } else { LShr }, lanes)
                    }
                    _ if by_demand <= whole => (LShr, (by_demand, false)),
                    _ => (data.opcode, (whole, false)),
                };
                choice(Form::Exact(Operation::Plain(opcode)), lanes)
            }
            (UDiv | URem | SDiv | SRem, _) => {
                let is_signed = matches!(data.opcode, SDiv | SRem);
                let lanes = self.holding(operands, floor.max(16), whole, false).filter(|lanes| is_signed || !lanes.1);
                let lanes = lanes.unwrap_or((whole, is_signed && !self.holds(operands, whole, false)));
                let opcodes = if matches!(data.opcode, UDiv | SDiv) { [UDiv, SDiv] } else { [URem, SRem] };
                choice(Form::Exact(Operation::Plain(opcodes[usize::from(lanes.1)])), lanes)
            }
            (Call, _) => self.choose_call(place, floor, whole).unwrap_or_else(|| choice(Form::Whole, (whole, false))),
            _ => choice(Form::Whole, (whole, false)),
        }
    }

    fn choose_call(&self, place: usize, floor: u32, whole: u32) -> Option<Choice> {
        use Intrinsic::*;
        let step = &self.trip.steps[place];
        let intrinsic = self.editor.view().intrinsic(step.inst)?;
        let exact = |intrinsic, operands: &[Value], (bits, is_signed)| {
            Some(Choice { form: Form::Exact(Operation::Call(intrinsic)), operands: operands.into(), bits, is_signed })
        };
        match intrinsic {
            SMin | SMax | UMin | UMax => self.saturating(place, whole).or_else(|| {
                let lanes = self.holding(&step.operands, floor, whole, matches!(intrinsic, SMin | SMax));
                let unsigned = if matches!(intrinsic, SMin | UMin) { UMin } else { UMax };
                let narrow = if lanes.is_some_and(|(_, is_signed)| !is_signed) { unsigned } else { intrinsic };
                exact(narrow, &step.operands, lanes.unwrap_or((whole, false)))
            }),
            Abs => {
                let parts = self.operands_of(step.operands[0], Operation::Plain(Opcode::Sub));
                if let Some((parts, (bits, is_signed))) =
                    parts.and_then(|parts| Some((parts, self.holding(parts, self.floor(parts), whole, false)?)))
                {
                    return Some(Choice {
                        form: Form::Distance(is_signed),
                        operands: parts.into(),
                        bits,
                        is_signed: false,
                    });
                }
                let is_enough = |&bits: &u32| bits >= floor && self.holds(&step.operands[..1], bits, true);
                exact(Abs, &step.operands[..1], (WIDTHS.into_iter().find(is_enough).unwrap_or(whole).min(whole), false))
            }
            _ => None,
        }
    }

    /// The operands of `value`, if it is a step that does `operation`.
    fn operands_of(&self, value: Value, operation: Operation) -> Option<&'e [Value]> {
        let step = &self.trip.steps[self.trip.place(value)?];
        let own = self.editor.view().intrinsic(step.inst).map(Operation::Call);
        (own.unwrap_or(Operation::Plain(self.editor.body[step.inst].opcode)) == operation).then_some(&step.operands)
    }

    /// A sum or a difference that is clamped to the narrow type of its operands.
    fn saturating(&self, place: usize, whole: u32) -> Option<Choice> {
        use Intrinsic::*;
        let (mut value, mut clamp) = (Value::from(self.trip.steps[place].inst), Range::of_width(whole, true));
        for _ in 0..2 {
            let parts = |intrinsic| Some((intrinsic, self.operands_of(value, Operation::Call(intrinsic))?));
            let Some((intrinsic, &[inner, limit])) = [SMin, SMax, UMin].into_iter().find_map(parts) else { break };
            let limit = i128::from(self.editor.view().as_i64(limit)?);
            match intrinsic {
                SMax if limit <= clamp.high => clamp.low = clamp.low.max(limit),
                UMin if self.range(inner).low < 0 || limit < 0 => return None,
                SMin | UMin if limit >= clamp.low => clamp.high = clamp.high.min(limit),
                _ => return None,
            }
            value = inner;
        }
        let parts = |(opcode, forms)| Some((self.operands_of(value, Operation::Plain(opcode))?, forms));
        let (operands, forms) =
            [(Opcode::Add, [UAddSat, SAddSat]), (Opcode::Sub, [USubSat, SSubSat])].into_iter().find_map(parts)?;
        let range = self.range(value);
        let clamped = |to: Range| [range.low, range.high].map(|end| end.clamp(to.low, to.high));
        [false, true].into_iter().find_map(|is_signed| {
            let (bits, operation) = (self.floor(operands), Operation::Call(forms[usize::from(is_signed)]));
            let is_same = 2 * bits <= whole
                && self.holds(operands, bits, is_signed)
                && clamped(clamp) == clamped(Range::of_width(bits, is_signed));
            (is_same && self.target.vector_cost(operation, Type::int(bits)).is_some()).then(|| Choice {
                form: Form::Exact(operation),
                operands: operands.into(),
                bits,
                is_signed,
            })
        })
    }
}

/// The range of the narrowest type that holds `range`.
fn whole_type(range: Range) -> Range {
    let mut types = WIDTHS.into_iter().flat_map(|bits| [false, true].map(|is_signed| Range::of_width(bits, is_signed)));
    types.find(|&whole| range.is_within(whole)).unwrap_or(range)
}
