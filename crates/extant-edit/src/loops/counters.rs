//! A loop's counters, and how many trips it makes.

use extant_bits::{Op, Predicate, low_bits};
use extant_ir::{Block, Detail, Flags, Inst, Intrinsic, Opcode, Value};

use super::Outline;
use crate::bits::{comparison, integer};
use crate::build::{Before, Build};
use crate::editor::Editor;

/// A phi of the header, an integer or a pointer, that moves by a constant on each trip.
#[derive(Clone, Copy)]
pub struct Counter {
    /// Its value in a trip.
    pub phi: Inst,
    /// Its value in the first.
    pub start: Value,
    /// Its value in the next.
    pub next: Inst,
    /// What it moves by; for a pointer, in bytes.
    pub step: i64,
}

/// The latch goes round again while `counter <predicate> bound`.
#[derive(Clone, Copy)]
pub struct Test {
    counter: Counter,
    /// Whether it is the counter's next value that is compared.
    is_ahead: bool,
    predicate: Predicate,
    bound: Value,
    /// Where the latch goes otherwise.
    pub exit: Block,
}

impl Outline {
    /// The counter that `value` is the phi of.
    pub fn counter(&self, editor: &Editor, value: Value) -> Option<Counter> {
        let phi = editor.producer(value, Opcode::Phi).filter(|&phi| editor.body.block_of(phi) == Some(self.header))?;
        let (start, next) = (editor.input(phi, self.preheader)?, editor.input(phi, self.latch?)?.as_inst()?);
        let (base, step) = match editor.body[next].opcode {
            Opcode::Add => (editor.operand(next, 0), editor.view().as_i64(editor.operand(next, 1))?),
            _ => editor.strip_offsets(next.into()),
        };
        (base == value && step != 0).then_some(Counter { phi, start, next, step })
    }

    /// The latch's test, if it compares a counter with an invariant.
    pub fn test(&self, editor: &Editor) -> Option<Test> {
        let (condition, [yes, no]) = editor.branch(self.latch?)?;
        let compare = condition.as_inst()?;
        let Detail::ICmp(predicate) = editor.body[compare].detail else { return None };
        let (predicate, exit) =
            if yes == self.header { (comparison(predicate), no) } else { (comparison(predicate).negated(), yes) };
        let (a, b) = (editor.operand(compare, 0), editor.operand(compare, 1));
        let (moving, predicate, bound) =
            if self.is_invariant(editor, b) { (a, predicate, b) } else { (b, predicate.swapped(), a) };
        let ahead = || {
            self.counter(editor, editor.resolve(*editor.body.operands(moving.as_inst()?).first()?))
                .filter(|counter| moving == counter.next.into())
        };
        let counter = self.counter(editor, moving).or_else(ahead)?;
        (self.is_invariant(editor, bound) && !self.contains(editor, exit)).then_some(Test {
            counter,
            is_ahead: moving != counter.phi.into(),
            predicate,
            bound,
            exit,
        })
    }
}

impl Test {
    /// How many trips the loop makes unless it leaves early, if that is a constant of at most `limit`.
    pub fn constant_trips(&self, editor: &Editor, limit: u32) -> Option<u32> {
        let (view, Counter { start, step, .. }) = (editor.view(), self.counter);
        let (width, first, bound) = match view.type_of(start).int_bits() {
            Some(width) => (width, integer(view, start)?, integer(view, self.bound)?),
            None => {
                let ((base, first), (other, bound)) = (editor.strip_offsets(start), editor.strip_offsets(self.bound));
                (base == other).then_some((64, first as u64 as u128, bound as u64 as u128))?
            }
        };
        let after = |trips: u32| first.wrapping_add((i128::from(step) * i128::from(trips)) as u128) & low_bits(width);
        (1..=limit).find(|&trips| {
            Op::Compare(self.predicate).evaluate(1, width, [after(trips - u32::from(!self.is_ahead)), bound, 0])
                == Some(0)
        })
    }

    /// The minimum or maximum with which the counter's first value clamps the bound, if the loop is sure to reach it.
    fn clamp(&self, editor: &Editor) -> Option<Option<Intrinsic>> {
        let Counter { phi, next, step, .. } = self.counter;
        let ty = editor.body[phi].ty;
        let clamp = match (self.predicate, step) {
            (Predicate::Ne, 1 | -1) => return Some(None),
            // A pointer that stays in its object cannot step over the bound and come round again.
            (Predicate::Ne, _) if ty.is_pointer() && editor.body[next].flags.contains(Flags::INBOUNDS) => {
                return Some(None);
            }
            (Predicate::Ult, 1) => Intrinsic::UMax,
            (Predicate::Slt, 1) => Intrinsic::SMax,
            (Predicate::Ugt, -1) => Intrinsic::UMin,
            (Predicate::Sgt, -1) => Intrinsic::SMin,
            _ => return None,
        };
        editor.program.intrinsic(clamp, ty).filter(|_| ty.is_int()).map(|_| Some(clamp))
    }

    /// Whether [`Test::trips`] can be computed. The loop then ends.
    pub fn is_countable(&self, editor: &Editor) -> bool {
        let view = editor.view();
        self.clamp(editor).is_some() && view.bit_size(view[self.counter.phi].ty) <= view.layout().pointer_bits().into()
    }

    /// The number of trips, as wide as an address. It is computed from the number of back edges, which cannot overflow
    /// the counter's type.
    pub fn trips(&self, builder: &mut Before) -> Value {
        let (Counter { start, step, .. }, word) = (self.counter, builder.word());
        let clamp = self.clamp(builder.editor).flatten();
        let [mut first, mut bound] = [start, self.bound].map(|value| match builder.type_of(value).is_pointer() {
            true => builder.cast(Opcode::PtrToInt, value, word, Flags::NONE),
            false => value,
        });
        if self.is_ahead {
            first = builder.with_constant(Opcode::Add, first, step, Flags::NONE);
        }
        if let Some(clamp) = clamp {
            bound = builder.call(clamp, builder.type_of(bound), &[bound, first], &[]);
        }
        let [high, low] = if step > 0 { [bound, first] } else { [first, bound] };
        let distance = builder.binary(Opcode::Sub, high, low, Flags::NONE);
        let back_edges = builder.with_constant(Opcode::UDiv, distance, step.wrapping_abs(), Flags::EXACT);
        let back_edges = builder.resize(Opcode::ZExt, back_edges, word);
        builder.with_constant(Opcode::Add, back_edges, 1, Flags::NONE)
    }
}
