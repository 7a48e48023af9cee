//! What runs before the new loops: the count of the trips, and the checks.

use extant_bits::{Extension, Predicate};
use extant_edit::build::Build;
use extant_ir::{Flags, Opcode, Value};

use super::Emitter;
use crate::analysis::count::Limit;
use crate::analysis::dependences::OverlapCheck;
use crate::analysis::evolution::WrapCheck;
use crate::analysis::memory::Memory;
use crate::analysis::values::Range;

/// How often a guard is taken to pass, and to fail.
const GUARD_WEIGHTS: [u64; 2] = [15, 1];

impl Emitter<'_, '_> {
    fn require(&mut self, predicate: Predicate, a: Value, b: Value, may_be_poison: bool) {
        let holds = self.compare(predicate, a, b);
        let holds = if may_be_poison { self.freeze(holds) } else { holds };
        let block = self.block;
        self.go_on_if((holds, true), self.remainder);
        self.editor.set_weights(self.editor.terminator(block), &GUARD_WEIGHTS);
    }

    fn as_number(&mut self, value: Value) -> Value {
        if self.type_of(value).is_pointer() {
            self.cast(Opcode::PtrToInt, value, self.word(), Flags::NONE)
        } else {
            value
        }
    }

    fn subtract(&mut self, a: Value, b: Value) -> Value {
        self.binary(Opcode::Sub, a, b, Flags::NONE)
    }

    /// Gives a number of trips that are sure to be whole. If it is too low for any stage, the original loop runs.
    pub(super) fn guard(&mut self, leaves_a_trip: bool) -> Value {
        let (limits, mut count) = (&self.plan.count.limits, None);
        for (index, &limit) in limits.iter().enumerate() {
            let is_latch = index == limits.len() - 1;
            let passes = self.passes(limit, is_latch);
            let trips = self.with_constant(Opcode::Add, passes, is_latch.into(), Flags::NONE);
            count = Some(count.map_or(trips, |count| {
                let is_less = self.compare(Predicate::Ult, count, trips);
                self.select(is_less, count, trips)
            }));
        }
        let count = count.expect("the latch has a limit");
        let least = self.int(
            self.word(),
            i64::from(self.plan.stages[self.plan.stages.len() - 1].trips()) + i64::from(leaves_a_trip),
        );
        self.require(Predicate::Uge, count, least, false);
        self.with_constant(Opcode::Add, count, -i64::from(leaves_a_trip), Flags::NONE)
    }

    /// How often `limit` is sure to pass. If that is never, the original loop runs, so later limits are reached.
    fn passes(&mut self, limit: Limit, is_last: bool) -> Value {
        let [first, bound] = [limit.moving, limit.bound].map(|value| self.first(value));
        if limit.predicate != Predicate::Ne || !is_last {
            self.require(limit.predicate, first, bound, false);
        }
        let [first, bound] = [first, bound].map(|value| self.as_number(value));
        let distance = if limit.step > 0 { self.subtract(bound, first) } else { self.subtract(first, bound) };
        let (distance, size) = (self.resize(Opcode::ZExt, distance, self.word()), limit.step.wrapping_abs());
        let is_strict = limit.predicate != Predicate::Ne && !limit.is_inclusive();
        let distance = self.with_constant(Opcode::Add, distance, -i64::from(is_strict), Flags::NONE);
        let steps = self.with_constant(Opcode::UDiv, distance, size, Flags::NONE);
        self.with_constant(Opcode::Add, steps, (limit.predicate != Predicate::Ne).into(), Flags::NONE)
    }

    /// Checks that nothing wraps or overlaps in `count` trips. Gives where each stream starts.
    pub(super) fn check(&mut self, count: Value) -> Vec<Value> {
        let plan = self.plan;
        plan.wrap_checks.iter().for_each(|&check| self.check_wrap(check, count));
        let Some(vectors) = &plan.vectors else { return Vec::new() };
        let starts: Vec<Value> = vectors.memory.streams.iter().map(|stream| self.first(stream.pointer)).collect();
        vectors.dependences.checks.iter().for_each(|check| self.check_overlap(&vectors.memory, check, &starts, count));
        starts
    }

    fn check_wrap(&mut self, WrapCheck { value, extension, step }: WrapCheck, count: Value) {
        let (first, ty) = (self.first(value), self.type_of(value));
        let range = Range::of_width(ty.int_bits().expect("only integers extend"), extension == Extension::Sign);
        let end = self.bits(ty, if step > 0 { range.high } else { range.low } as u128);
        let room = if step > 0 { self.subtract(end, first) } else { self.subtract(first, end) };
        let room = self.resize(Opcode::ZExt, room, self.word());
        let steps = self.with_constant(Opcode::UDiv, room, step.wrapping_abs(), Flags::NONE);
        self.require(Predicate::Ule, count, steps, true);
    }

    fn check_overlap(&mut self, memory: &Memory, check: &OverlapCheck, starts: &[Value], count: Value) {
        let [a, b] = check.streams.map(|stream| self.as_number(starts[stream]));
        let (distance, streams) = (self.subtract(b, a), check.streams.map(|stream| &memory.streams[stream]));
        let (wrong, [below, above]) = match check.wrong_distances(memory, self.plan.stages[0].lanes) {
            Some(wrong) => (wrong, [0; 2]),
            // Otherwise no byte of one, in any trip, may be a byte of the other.
            None => {
                let [a, b] = streams.map(|stream| stream.step);
                (check.bytes(0) - check.bytes(1), [b.max(0) - a.min(0), a.max(0) - b.min(0)])
            }
        };
        let last = self.with_constant(Opcode::Add, count, -1, Flags::NONE);
        let distance = self.with_constant(Opcode::Add, distance, -wrong.low as i64, Flags::NONE);
        let span = self.int(self.word(), (wrong.high - wrong.low) as i64);
        let [distance, span] = [self.advance(distance, below, last), self.advance(span, below + above, last)];
        self.require(Predicate::Ugt, distance, span, !streams.iter().all(|stream| stream.is_certain));
    }
}
