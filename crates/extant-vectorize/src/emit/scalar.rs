//! The loop of partial unrolling: copies of a trip, one after another.

use extant_edit::build::Build;
use extant_ir::{Align, Flags, Opcode, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::plan::Stage;

pub(super) fn emit(emitter: &mut Emitter, stage: Stage, trips: [Value; 2]) {
    let (trip, slots) = (&emitter.plan.trip, emitter.slots);
    let others: Vec<usize> = (0..slots.len()).filter(|&place| trip.carried[place].counter.is_none()).collect();
    let mut carried: Vec<Value> = others.iter().map(|&place| trip.carried[place].start).collect();
    emitter.repeat(stage, trips, &mut carried, |emitter, index, carried| {
        let mut values: Vec<Value> = trip.steps.iter().map(|step| step.inst.into()).collect();
        let in_copy = |values: &[Value], value| trip.place(value).map_or(value, |place| values[place]);
        let counters = trip.carried.iter().enumerate().filter_map(|(place, carried)| Some((place, carried.counter?)));
        let counters: Vec<_> =
            counters.map(|(place, it)| (place, emitter.advance(it.start, it.step, index), it.step)).collect();
        for copy in 0..i64::from(stage.copies) {
            others.iter().zip(&*carried).for_each(|(&place, &value)| values[place] = value);
            for &(place, base, step) in &counters {
                values[place] = match emitter.type_of(base).is_pointer() {
                    true => emitter.offset(base, step.wrapping_mul(copy), Flags::NONE),
                    false => emitter.with_constant(Opcode::Add, base, step.wrapping_mul(copy), Flags::NONE),
                };
            }
            for (place, step) in trip.steps.iter().enumerate().skip(slots.len()) {
                let operands: SmallVec<[Value; 3]> = step.operands.iter().map(|&it| in_copy(&values, it)).collect();
                values[place] = match emitter.plan.strides[place].filter(|_| copy > 0) {
                    Some(stride) => emitter.offset(values[place], stride, Flags::NONE),
                    None => emitter.copy(step.inst, &operands).into(),
                };
            }
            others
                .iter()
                .zip(&mut *carried)
                .for_each(|(&place, value)| *value = in_copy(&values, trip.carried[place].next));
        }
    });
    others.into_iter().zip(carried).for_each(|(place, value)| _ = emitter.store(value, slots[place], Align::ONE));
}
