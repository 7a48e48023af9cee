//! One vector loop, with the start and the end of its reductions.

use cranelift_entity::SecondaryMap;
use extant_bits::Predicate;
use extant_edit::build::Build;
use extant_ir::{Align, Const, Flags, InstData, Intrinsic, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::analysis::reductions::Kind;
use crate::analysis::values::Range;
use crate::costs::Operation;
use crate::plan::dag::{Node, NodeData, Source};
use crate::plan::lower::Accumulation;
use crate::plan::schedule::Item;
use crate::plan::{Stage, Vectors};

/// The state of one copy of the code.
struct Lanes<'v> {
    vectors: &'v Vectors,
    count: u32,
    values: SecondaryMap<Node, Option<Value>>,
    /// By group: what has been loaded.
    loaded: Vec<Option<Value>>,
}

impl Lanes<'_> {
    fn of(&self, node: Node) -> Value {
        self.values[node].expect("operands come first")
    }
}

pub(super) fn emit(emitter: &mut Emitter, vectors: &Vectors, starts: &[Value], stage: Stage, trips: [Value; 2]) {
    let (Vectors { code, schedule, memory, .. }, trip, count) = (vectors, &emitter.plan.trip, stage.lanes);
    let mut lanes = Lanes { vectors, count, values: SecondaryMap::new(), loaded: vec![None; memory.groups.len()] };
    for node in schedule.nodes().filter(|&node| code.dag[node].is_invariant) {
        lanes.values[node] = Some(emitter.node(&lanes, node));
    }
    // An integer sum is quick enough for all copies to share it. Other reductions get a chain for each.
    let chains =
        |it: &Accumulation| if it.operation == Operation::Plain(Opcode::Add) { 1 } else { stage.copies as usize };
    let (mut carried, mut firsts) = (Vec::new(), Vec::new());
    for accumulation in &code.accumulations {
        firsts.push(carried.len());
        let identity = emitter.identity(&lanes, accumulation);
        carried.extend(std::iter::repeat_n(identity, chains(accumulation)));
    }
    let mut counters = Vec::new();
    for node in schedule.nodes() {
        if let (Source::Counter(place), lane) = (code.dag[node].source, code.dag[node].lane) {
            let counter = trip.carried[place].counter.expect("it is a counter");
            let first = emitter.advance(counter.start, counter.step, trips[0]);
            let first = emitter.resize(Opcode::ZExt, first, lane);
            let trips = (0..count).map(|lane| if memory.is_descending { count - 1 - lane } else { lane });
            let steps = emitter.constants(lane, trips.map(|trip| counter.step.wrapping_mul(trip.into())));
            let first = emitter.splat(first, count);
            counters.push((node, carried.len(), counter.step.wrapping_mul(count.into())));
            carried.push(emitter.add(first, steps));
        }
    }
    emitter.repeat(stage, trips, &mut carried, |emitter, index, carried| {
        let bases =
            memory.streams.iter().zip(starts).map(|(stream, &start)| emitter.advance(start, stream.step, index));
        let bases: Vec<Value> = bases.collect();
        for copy in 0..stage.copies {
            let chain = |position: usize| firsts[position] + copy as usize % chains(&code.accumulations[position]);
            for &item in &schedule.items {
                let node = match item {
                    Item::Transfer(group) => {
                        lanes.loaded[group] = Some(emitter.transfer_group(&lanes, group, &bases, copy));
                        continue;
                    }
                    Item::Node(node) if code.dag[node].is_invariant => continue,
                    Item::Node(node) => node,
                };
                let accumulates = |place| code.accumulations.iter().position(|it| it.reduction.place == place);
                lanes.values[node] = match code.dag[node].source {
                    Source::Accumulator(place) => accumulates(place).map(|position| carried[chain(position)]),
                    Source::Counter(_) => counters.iter().find(|it| it.0 == node).map(|it| carried[it.1]),
                    _ => Some(emitter.node(&lanes, node)),
                };
            }
            for (position, accumulation) in code.accumulations.iter().enumerate() {
                carried[chain(position)] = lanes.of(accumulation.next);
            }
            for &(_, position, step) in &counters {
                carried[position] = emitter.with_constant(Opcode::Add, carried[position], step, Flags::NONE);
            }
        }
    });
    for (accumulation, first) in code.accumulations.iter().zip(firsts) {
        emitter.conclude(accumulation, &carried[first..first + chains(accumulation)]);
    }
}

impl Emitter<'_, '_> {
    fn constants(&mut self, lane: Type, numbers: impl Iterator<Item = i64>) -> Value {
        let lanes: Vec<Value> = numbers.map(|number| self.int(lane, number)).collect();
        let ty = self.interner().vector_type(lane, lanes.len() as u32);
        self.interner().constant(ty, Const::Aggregate(&lanes))
    }

    /// The lanes of `a` and then `b` that `picks` name.
    fn shuffle(&mut self, a: Value, b: Option<Value>, picks: impl Iterator<Item = u32>) -> Value {
        let (mask, from) = (self.constants(Type::I32, picks.map(i64::from)), self.type_of(a));
        let (lane, like) = (self.view().scalar_type(from), self.type_of(mask));
        let ty = self.interner().with_lanes_of(lane, like);
        self.emit(InstData::new(Opcode::ShuffleVector, ty), &[a, b.unwrap_or(Value::poison(from)), mask])
    }

    fn splat(&mut self, scalar: Value, count: u32) -> Value {
        let lane = self.type_of(scalar);
        let ty = self.interner().vector_type(lane, count);
        if scalar.is_zero() || matches!(self.view().constant(scalar), Some(Const::Int(_) | Const::Float(_))) {
            return self.interner().constant(ty, Const::Splat(scalar));
        }
        let first =
            self.emit(InstData::new(Opcode::InsertElement, ty), &[Value::poison(ty), scalar, Value::zero(Type::I64)]);
        self.shuffle(first, None, (0..count).map(|_| 0))
    }

    fn operate(&mut self, operation: Operation, data: InstData, operands: &[Value]) -> Value {
        match operation {
            Operation::Plain(opcode) => self.emit(InstData { opcode, ..data }, operands),
            Operation::Call(intrinsic) => {
                let flag =
                    matches!(intrinsic, Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz).then_some(Value::FALSE);
                let args: SmallVec<[Value; 3]> = operands.iter().copied().chain(flag).collect();
                self.call_undeclared(intrinsic, &[data.ty], data, &args, None)
            }
            _ => unreachable!("the other operations are only costed"),
        }
    }

    fn node(&mut self, lanes: &Lanes, node: Node) -> Value {
        let data = &lanes.vectors.code.dag[node];
        let ty = self.interner().vector_type(data.lane, lanes.count);
        match data.source {
            Source::Constant(number) => self.bits(ty, number.into()),
            Source::Splat(value) => {
                let scalar = self.first(value);
                let scalar = if data.lane.is_int() { self.resize(Opcode::ZExt, scalar, data.lane) } else { scalar };
                self.splat(scalar, lanes.count)
            }
            Source::Field(index, field) => {
                let memory = &lanes.vectors.memory;
                let (group, mut value) = (&memory.groups[index], lanes.loaded[index].expect("the load comes first"));
                if group.fields > 1 {
                    value = self.shuffle(value, None, (0..lanes.count).map(|lane| lane * group.fields + field));
                }
                self.in_order(value, memory.is_reversed(group), lanes.count)
            }
            Source::Apply(operation, detail, flags) => {
                let operands: SmallVec<[Value; 3]> = data.operands.iter().map(|&operand| lanes.of(operand)).collect();
                self.operate(operation, InstData { opcode: Opcode::Call, flags, ty, detail }, &operands)
            }
            Source::Counter(_) | Source::Accumulator(_) => unreachable!("these are phis"),
        }
    }

    /// Puts a register's lanes in the order of memory, or back.
    fn in_order(&mut self, value: Value, is_reversed: bool, count: u32) -> Value {
        if is_reversed { self.shuffle(value, None, (0..count).rev()) } else { value }
    }

    fn transfer_group(&mut self, lanes: &Lanes, index: usize, bases: &[Value], copy: u32) -> Value {
        let (memory, transfer, count) = (&lanes.vectors.memory, &lanes.vectors.code.transfers[index], lanes.count);
        let (group, step) = (&memory.groups[index], memory.streams[memory.groups[index].stream].step);
        self.origin = self.plan.trip.steps[group.place].inst;
        let lowest = i64::from(copy * count + if step < 0 { count - 1 } else { 0 });
        let address = self.offset(bases[group.stream], group.offset + lowest * step, Flags::NONE);
        let mask = transfer.mask.map(|mask| self.in_order(lanes.of(mask), memory.is_reversed(group), count));
        let fields: SmallVec<[_; 4]> =
            transfer.fields.iter().map(|&it| self.in_order(lanes.of(it), memory.is_reversed(group), count)).collect();
        let ty = self.interner().vector_type(group.lane, count * group.fields);
        let overloads = &[ty, Type::PTR];
        match (group.is_store, mask) {
            (false, None) => self.load(ty, address, group.align),
            (false, Some(mask)) => {
                let (data, args) = (InstData::new(Opcode::Call, ty), [address, mask, Value::poison(ty)]);
                self.call_undeclared(Intrinsic::MaskedLoad, overloads, data, &args, Some((0, group.align)))
            }
            (true, Some(mask)) => {
                let (data, args) = (InstData::new(Opcode::Call, Type::VOID), [fields[0], address, mask]);
                self.call_undeclared(Intrinsic::MaskedStore, overloads, data, &args, Some((1, group.align)))
            }
            (true, None) => {
                let records = self.interleave(&fields, count);
                self.store(records, address, group.align)
            }
        }
    }

    fn interleave(&mut self, fields: &[Value], count: u32) -> Value {
        let [low, high] = match *fields {
            [only] => return only,
            [a, b] => [a, b],
            _ => [&fields[..2], &fields[2..]].map(|pair| self.shuffle(pair[0], pair.get(1).copied(), 0..2 * count)),
        };
        let size = fields.len() as u32;
        self.shuffle(low, Some(high), (0..count * size).map(|lane| lane % size * count + lane / size))
    }

    /// What each lane of a reduction starts as.
    fn identity(&mut self, lanes: &Lanes, accumulation: &Accumulation) -> Value {
        use Intrinsic::*;
        let NodeData { lane, bits, .. } = lanes.vectors.code.dag[accumulation.next];
        let scalar = match accumulation.operation {
            Operation::Plain(Opcode::FAdd) => self.interner().constant(lane, Const::Float(1 << (bits - 1))),
            Operation::Plain(Opcode::FMul) => {
                let one = if bits == 32 { 1f32.to_bits().into() } else { 1f64.to_bits().into() };
                self.interner().constant(lane, Const::Float(one))
            }
            _ if lane.is_float() => self.load(lane, self.slots[accumulation.reduction.place], Align::ONE),
            Operation::Plain(Opcode::Mul) => self.int(lane, 1),
            Operation::Plain(Opcode::And) | Operation::Call(UMin) => self.int(lane, -1),
            Operation::Call(SMin) => self.bits(lane, Range::of_width(bits, true).high as u128),
            Operation::Call(SMax) => self.bits(lane, Range::of_width(bits, true).low as u128),
            _ => Value::zero(lane),
        };
        self.splat(scalar, lanes.count)
    }

    fn combine(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        let ty = self.type_of(a);
        self.operate(
            operation,
            InstData { flags: self.fold_flags(operation, ty), ..InstData::new(Opcode::Call, ty) },
            &[a, b],
        )
    }

    /// What the scalar code has promised of a reduction.
    fn fold_flags(&self, operation: Operation, ty: Type) -> Flags {
        match operation {
            Operation::Plain(_) if self.view().scalar_type(ty).is_float() => Flags::REASSOC,
            Operation::Call(Intrinsic::MinNum | Intrinsic::MaxNum) => Flags::NNAN | Flags::NSZ,
            _ => Flags::NONE,
        }
    }

    /// Folds the lanes of `chains` into the scalar that the reduction had before this loop.
    fn conclude(&mut self, accumulation: &Accumulation, chains: &[Value]) {
        use Intrinsic::*;
        let Accumulation { reduction, operation, is_signed, .. } = *accumulation;
        let (slot, ty) =
            (self.slots[reduction.place], self.editor.body[self.plan.trip.carried[reduction.place].phi].ty);
        let all = chains[1..].iter().fold(chains[0], |all, &chain| self.combine(operation, all, chain));
        let intrinsic = match operation {
            Operation::Plain(Opcode::Add) => ReduceAdd,
            Operation::Plain(Opcode::Mul) => ReduceMul,
            Operation::Plain(Opcode::And) => ReduceAnd,
            Operation::Plain(Opcode::Or) => ReduceOr,
            Operation::Plain(Opcode::Xor) => ReduceXor,
            Operation::Plain(Opcode::FAdd) => ReduceFAdd,
            Operation::Plain(Opcode::FMul) => ReduceFMul,
            Operation::Call(SMin) => ReduceSMin,
            Operation::Call(SMax) => ReduceSMax,
            Operation::Call(UMin) => ReduceUMin,
            Operation::Call(UMax) => ReduceUMax,
            Operation::Call(MinNum) => ReduceFMin,
            Operation::Call(MaxNum) => ReduceFMax,
            Operation::Call(Minimum) => ReduceFMinimum,
            Operation::Call(Maximum) => ReduceFMaximum,
            _ => unreachable!("no other operation is a reduction"),
        };
        let (before, vector) = (self.load(ty, slot, Align::ONE), self.type_of(all));
        let lane = self.view().scalar_type(vector);
        let data = InstData { flags: self.fold_flags(operation, lane), ..InstData::new(Opcode::Call, lane) };
        let takes_start = matches!(intrinsic, ReduceFAdd | ReduceFMul);
        let total = self.call_undeclared(intrinsic, &[vector], data, &[before, all][usize::from(!takes_start)..], None);
        let after = match reduction.kind {
            Kind::Fold(_) if lane.is_float() => total,
            Kind::Fold(operation) => {
                let total = self.resize(if is_signed { Opcode::SExt } else { Opcode::ZExt }, total, ty);
                self.combine(operation, before, total)
            }
            Kind::AnyOf(_, value) => {
                let (is_met, value) = (self.compare(Predicate::Ne, total, Value::zero(lane)), self.first(value));
                self.select(is_met, value, before)
            }
        };
        self.store(after, slot, Align::ONE);
    }
}
