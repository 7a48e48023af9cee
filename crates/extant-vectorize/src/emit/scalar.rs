//! The loop of partial unrolling: copies of a trip, one after another.

use extant_edit::build::Build;
use extant_edit::editor::phi_operands;
use extant_ir::{Align, Block, Flags, Opcode, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::plan::Stage;

pub(super) fn emit(emitter: &mut Emitter, stage: Stage, trips: [Value; 2]) {
    let (trip, slots) = (&emitter.plan.trip, emitter.slots);
    let others: Vec<usize> = (0..slots.len()).filter(|&place| trip.carried[place].counter.is_none()).collect();
    let mut carried: Vec<Value> = others.iter().map(|&place| trip.carried[place].start).collect();
    emitter.repeat(stage, trips, &mut carried, |emitter, index, carried| {
        let mut values: Vec<Value> = trip.steps.iter().map(|step| step.inst.into()).collect();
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
            emitter.copy_trip(&mut values, copy == 0);
            for (&place, value) in others.iter().zip(&mut *carried) {
                *value = emitter.in_copy(&values, trip.carried[place].next);
            }
        }
    });
    others.into_iter().zip(carried).for_each(|(place, value)| _ = emitter.store(value, slots[place], Align::ONE));
}

impl Emitter<'_, '_> {
    fn in_copy(&self, values: &[Value], value: Value) -> Value {
        self.plan.trip.place(value).map_or(value, |place| values[place])
    }

    /// Appends one trip without its exits. `values` has those of the header's phis, and gets the other steps'.
    fn copy_trip(&mut self, values: &mut [Value], is_first: bool) {
        let trip = &self.plan.trip;
        let later = (1..trip.blocks.len()).map(|_| self.editor.body.add_block());
        let blocks: SmallVec<[Block; 4]> = [self.block].into_iter().chain(later).collect();
        let mut steps = trip.steps.iter().enumerate().skip(trip.carried.len()).peekable();
        for (index, &block) in blocks.iter().enumerate() {
            self.block = block;
            while let Some((place, step)) = steps.next_if(|(_, step)| step.block == index) {
                let operands: SmallVec<[Value; 3]> = step.operands.iter().map(|&it| self.in_copy(values, it)).collect();
                values[place] = match self.plan.strides[place].filter(|_| !is_first) {
                    Some(stride) => self.offset(values[place], stride, Flags::NONE),
                    None if self.editor.body[step.inst].opcode == Opcode::Phi => {
                        let inputs = operands.into_iter().zip(trip.edges_into(index).map(|edge| blocks[edge.from]));
                        self.editor.add_phi(block, self.editor.body[step.inst].ty, &phi_operands(inputs)).into()
                    }
                    None => self.copy(step.inst, &operands).into(),
                };
            }
            let mut edges = trip.edges.iter().filter(|edge| edge.from == index);
            match (edges.next(), edges.next()) {
                (Some(a), Some(b)) if let Some((condition, holds)) = a.condition => {
                    let [yes, no] = if holds { [a, b] } else { [b, a] }.map(|edge| blocks[edge.to].into());
                    self.copy(self.editor.terminator(trip.blocks[index]), &[self.in_copy(values, condition), yes, no]);
                }
                (only, _) => only.into_iter().for_each(|edge| self.jump(blocks[edge.to])),
            }
        }
    }
}
