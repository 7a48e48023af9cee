//! Puts the new loops in front of the original one, which stays for the remainder and for when a check fails.
//!
//! ```text
//! preheader -> count, checks -> each stage -> the latch's test -> exit
//!                    |                              |
//!                    +-------> original loop <------+
//! ```
//!
//! What flows between these goes through new stack objects, and `mem2reg` makes the phis.

mod guards;
mod scalar;
mod vector;

use extant_bits::Predicate;
use extant_edit::build::Build;
use extant_edit::editor::Editor;
use extant_edit::loops::{Counter, Outline};
use extant_ir::{Align, Block, Flags, Inst, InstData, MdKind, Metadata, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::plan::{Plan, Stage};

/// For each value of a changed loop that is used after it: the stack object that has it, and the loop's header.
pub(crate) type Results = FxHashMap<Inst, (Value, Block)>;

/// Appends instructions to the new blocks for one plan.
struct Emitter<'e, 'a> {
    editor: &'e mut Editor<'a>,
    plan: &'e Plan,
    block: Block,
    /// The instruction whose place in the source new ones take.
    origin: Inst,
    /// The way into the original loop.
    remainder: Block,
    /// For each phi of the header, the stack object with its value for the next trip.
    slots: &'e [Value],
    /// What instructions of the loop are in the first trip.
    firsts: FxHashMap<Value, Value>,
}

impl<'a> Build<'a> for Emitter<'_, 'a> {
    fn editor(&self) -> &Editor<'a> {
        self.editor
    }

    fn editor_mut(&mut self) -> &mut Editor<'a> {
        self.editor
    }

    fn emit(&mut self, data: InstData, operands: &[Value]) -> Value {
        let inst = self.editor.body.create(data, operands);
        self.editor.body.copy_origin(self.origin, inst);
        self.editor.body.append(self.block, inst);
        inst.into()
    }
}

/// Carries out `plans`, and gives the first new block. `used` are the loop's values that are used after it.
pub(crate) fn apply(
    editor: &mut Editor,
    outline: &Outline,
    plans: &[Plan],
    used: &[Inst],
    results: &mut Results,
) -> Block {
    let [entry, remainder] = [(); 2].map(|()| editor.body.add_block());
    let (end, origin) =
        (editor.terminator(outline.preheader), editor.terminator(outline.latch.expect("it is counted")));
    let jump = editor.add_jump(remainder, outline.header, origin);
    let mut slots = Vec::new();
    for carried in &plans[0].trip.carried {
        let ty = editor.body[carried.phi].ty;
        let slot = editor.add_alloca(ty, Align::ONE).into();
        editor.before(end).store(carried.start, slot, Align::ONE);
        let resumed = editor.before(jump).load(ty, slot, Align::ONE);
        editor.add_inputs(carried.phi, &[resumed, remainder.into()]);
        slots.push(slot);
    }
    editor.redirect(outline.preheader, outline.header, entry);
    let mut block = entry;
    for (index, plan) in plans.iter().enumerate() {
        let mut emitter =
            Emitter { editor, plan, block, origin, remainder, slots: &slots, firsts: FxHashMap::default() };
        if let Some((condition, holds)) = plan.trip.assumption.filter(|_| index == 0) {
            block = if plans.len() > 1 { emitter.editor.body.add_block() } else { remainder };
            let condition = emitter.first(condition);
            let condition = emitter.freeze(condition);
            emitter.go_on_if((condition, holds), block);
        }
        let is_whole = used.iter().all(|&inst| plan.has_last_value(inst))
            && plan.vectors.as_ref().is_none_or(|vectors| !vectors.memory.reads_ahead);
        let done = emitter.stages(!is_whole);
        match is_whole {
            true => emitter.leave(outline, done, used, results),
            false => emitter.jump(remainder),
        }
    }
    mark_as_done(editor, origin);
    entry
}

/// Tells a later run, or LLVM, to leave the loop that ends in `branch` as it is.
fn mark_as_done(editor: &mut Editor, branch: Inst) {
    let mut interner = editor.body.interner(editor.module);
    let one = interner.int(Type::I32, 1);
    let parts = [
        Metadata::String(b"llvm.loop.isvectorized"),
        Metadata::Value(one),
        Metadata::String(b"llvm.loop.unroll.runtime.disable"),
    ];
    let parts = parts.map(|part| interner.metadata(part));
    let properties = [&parts[..2], &parts[2..]].map(|parts| interner.metadata(Metadata::Tuple(parts)));
    let id = interner.loop_id(&properties);
    editor.body.attach(branch, MdKind::Loop, id);
}

impl Emitter<'_, '_> {
    fn jump(&mut self, target: Block) {
        self.emit(InstData::new(Opcode::Br, Type::VOID), &[target.into()]);
    }

    fn branch(&mut self, condition: Value, targets: [Block; 2]) {
        self.emit(InstData::new(Opcode::Br, Type::VOID), &[condition, targets[0].into(), targets[1].into()]);
    }

    /// Goes on in a new block if the condition has this value, and otherwise goes to `other`.
    fn go_on_if(&mut self, (condition, holds): (Value, bool), other: Block) {
        let next = self.editor.body.add_block();
        self.branch(condition, if holds { [next, other] } else { [other, next] });
        self.block = next;
    }

    fn freeze(&mut self, value: Value) -> Value {
        self.emit(InstData::new(Opcode::Freeze, self.type_of(value)), &[value])
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Opcode::Add, a, b, Flags::NONE)
    }

    /// A copy of `inst` with other operands. Those of a call are its arguments.
    fn copy(&mut self, inst: Inst, operands: &[Value]) -> Inst {
        let copy = self.editor.body.duplicate(inst);
        self.editor.body.operands_mut(copy)[..operands.len()].copy_from_slice(operands);
        self.editor.body.append(self.block, copy);
        copy
    }

    /// What `value` is in the first trip. It is uniform, or follows from counters.
    fn first(&mut self, value: Value) -> Value {
        let trip = &self.plan.trip;
        let Some(place) = trip.place(value) else { return value };
        if let Some(known) = trip.carried.get(place).map(|carried| carried.start).or(self.firsts.get(&value).copied()) {
            return known;
        }
        let step = &trip.steps[place];
        let operands: SmallVec<[Value; 3]> = step.operands.iter().map(|&operand| self.first(operand)).collect();
        let copy = self.copy(step.inst, &operands);
        self.editor.drop_promises(copy);
        self.firsts.insert(value, copy.into());
        copy.into()
    }

    /// `start`, an integer or a pointer, after `trips` steps of `step`.
    fn advance(&mut self, start: Value, step: i64, trips: Value) -> Value {
        let ty = self.type_of(start);
        let trips = if ty.is_pointer() { trips } else { self.resize(Opcode::ZExt, trips, ty) };
        let distance = self.with_constant(Opcode::Mul, trips, step, Flags::NONE);
        if ty.is_pointer() { self.element(start, Type::I8, distance, Flags::NONE) } else { self.add(start, distance) }
    }

    /// Emits the guards and the new loops, and gives the number of trips that those have done.
    fn stages(&mut self, leaves_a_trip: bool) -> Value {
        let (plan, count) = (self.plan, self.guard(leaves_a_trip));
        let streams = self.check(count);
        let mut done = Value::zero(self.word());
        for (index, &stage) in plan.stages.iter().enumerate() {
            let end = self.with_constant(Opcode::And, count, -i64::from(stage.trips()), Flags::NONE);
            let after = self.editor.body.add_block();
            if plan.stages.len() > 1 {
                let size = self.int(self.word(), stage.trips().into());
                let (predicate, a, b) =
                    if index == 0 { (Predicate::Uge, count, size) } else { (Predicate::Ne, end, done) };
                let has_steps = self.compare(predicate, a, b);
                self.go_on_if((has_steps, true), after);
            }
            // A stage may be skipped, so nothing later can use what it computes.
            let firsts = self.firsts.clone();
            match &plan.vectors {
                Some(vectors) => vector::emit(self, vectors, &streams, stage, [done, end]),
                None => scalar::emit(self, stage, [done, end]),
            }
            self.jump(after);
            (self.block, self.firsts, done) = (after, firsts, end);
        }
        for (carried, &slot) in plan.trip.carried.iter().zip(self.slots) {
            if let Some(Counter { start, step, .. }) = carried.counter {
                let value = self.advance(start, step, done);
                self.store(value, slot, Align::ONE);
            }
        }
        done
    }

    /// Emits a loop over the trips from `start` up to `end`, which carries `values`. `body` takes the number of the
    /// first trip of a step, and updates them.
    fn repeat(
        &mut self,
        stage: Stage,
        [start, end]: [Value; 2],
        values: &mut [Value],
        body: impl FnOnce(&mut Self, Value, &mut [Value]),
    ) {
        let (entry, [header, exit], origin) = (self.block, [(); 2].map(|()| self.editor.body.add_block()), self.origin);
        self.jump(header);
        self.block = header;
        let mut add_phi =
            |value: Value| self.editor.add_phi(header, self.editor.view().type_of(value), &[value, entry.into()]);
        let (index, phis) = (add_phi(start), values.iter().map(|&value| add_phi(value)).collect::<Vec<_>>());
        values.iter_mut().zip(&phis).for_each(|(value, &phi)| *value = phi.into());
        body(self, index.into(), values);
        self.origin = origin;
        let next = self.with_constant(Opcode::Add, index.into(), stage.trips().into(), Flags::NUW);
        for (&phi, &value) in phis.iter().zip(&*values).chain([(&index, &next)]) {
            self.editor.add_inputs(phi, &[value, self.block.into()]);
        }
        let is_done = self.compare(Predicate::Eq, next, end);
        self.branch(is_done, [exit, header]);
        mark_as_done(self.editor, self.editor.terminator(self.block));
        self.block = exit;
    }

    /// Repeats the latch's test for the last of the trips that are `done`, and leaves the loop as that would.
    fn leave(&mut self, outline: &Outline, done: Value, used: &[Inst], results: &mut Results) {
        let (trip, limit) = (&self.plan.trip, self.plan.count.limits[self.plan.count.limits.len() - 1]);
        let last = self.with_constant(Opcode::Add, done, -1, Flags::NONE);
        let [moving, bound] = [limit.moving, limit.bound].map(|value| self.first(value));
        let moving = self.advance(moving, limit.step, last);
        let goes_on = self.compare(limit.predicate, moving, bound);
        self.go_on_if((goes_on, false), self.remainder);
        for &inst in used {
            let (value, ty) = (trip.resolve(inst.into()), self.editor.body[inst].ty);
            let value = match (trip.carried.iter().position(|carried| carried.next == value), trip.counter(value)) {
                (Some(index), _) => self.load(ty, self.slots[index], Align::ONE),
                (_, Some(Counter { start, step, .. })) => self.advance(start, step, last),
                // The assumption rules out the block that defines it.
                _ if trip.place(value).is_none() && !outline.is_invariant(self.editor, value) => Value::poison(ty),
                _ => self.first(value),
            };
            let &mut (slot, _) = results.entry(inst).or_insert_with(|| {
                let slot = self.editor.add_alloca(ty, Align::ONE).into();
                let end = self.editor.terminator(self.editor.block_of(inst));
                self.editor.before(end).store(inst.into(), slot, Align::ONE);
                (slot, outline.header)
            });
            self.store(value, slot, Align::ONE);
        }
        let (exit, latch) = (trip.exits[trip.exits.len() - 1].target, trip.blocks[trip.blocks.len() - 1]);
        for phi in self.editor.body.phis(exit).collect::<Vec<_>>() {
            let input = self.editor.input(phi, latch).expect("the latch leads there");
            self.editor.add_inputs(phi, &[input, self.block.into()]);
        }
        self.jump(exit);
    }
}

/// Makes the uses of `results` outside their loops read the stack objects. `old` blocks are older than the graph.
pub(crate) fn reload(editor: &mut Editor, results: &Results, old: usize) {
    let header_around = |editor: &Editor, block: Block| {
        let loops = &editor.graph.loops;
        Some(block)
            .filter(|block| (block.as_u32() as usize) < old)
            .and_then(|block| loops.innermost(block))
            .map(|id| loops.header(id))
    };
    for block in editor.body.blocks().filter(|_| !results.is_empty()) {
        for inst in editor.insts(block) {
            let mut loaded = SmallVec::<[((Block, Inst), Value); 2]>::new();
            for index in 0..editor.body.operands(inst).len() {
                let Some((&used, &(slot, header))) =
                    editor.operand(inst, index).as_inst().and_then(|it| results.get_key_value(&it))
                else {
                    continue;
                };
                let is_phi = editor.body[inst].opcode == Opcode::Phi;
                let from = is_phi.then(|| editor.body.operands(inst)[index + 1].as_block()).flatten();
                let place = from.unwrap_or(block);
                if header_around(editor, place) == Some(header) {
                    continue;
                }
                // Two edges from one block must bring the same value.
                let value = loaded.iter().find(|it| it.0 == (place, used)).map(|it| it.1).unwrap_or_else(|| {
                    let (ty, next) = (editor.body[used].ty, from.map_or(inst, |from| editor.terminator(from)));
                    editor.before(next).load(ty, slot, Align::ONE)
                });
                loaded.push(((place, used), value));
                editor.body.operands_mut(inst)[index] = value;
            }
        }
    }
}
