//! Counted loops: up and down, over arrays, with an early exit or a second entry.

use super::control::Incoming;
use super::{Generator, INPUT_BYTES, Type, Value};

/// The most times that a loop runs.
const MOST_TRIPS: i128 = 4;
/// How far from the middle of a buffer an access may begin.
const REACH: i128 = INPUT_BYTES as i128 / 2 - 16;

/// How a loop counts.
struct Count {
    start: Value,
    step: i128,
    end: Value,
    /// The bounds of the counter, from its first value to the one that ends the loop.
    range: (i128, i128),
}

impl Generator {
    /// A constant, or a variable that is `least` plus 0 to 3.
    fn small(&mut self, ty: Type, least: i128) -> Value {
        if self.rng.bool() {
            return Value::int(ty, least + self.rng.i128(0..4));
        }
        let source = self.operand(ty);
        let masked = self.binary_with("and", &source, 3);
        self.binary_with("add", &masked, least)
    }

    fn count(&mut self) -> Count {
        let (ty, least) = (Type::int(self.pick(&[8, 16, 32, 32, 32, 64, 64, 64])), self.pick(&[0, 0, -3, 12]));
        let (start, trips, step) = (self.small(ty, least), self.small(ty, 1), self.pick(&[1, 1, 1, -1, -1, 2, 3, -2]));
        let distance = self.binary_with("mul", &trips, step);
        let range = (least + MOST_TRIPS * step.min(0), least + 3 + MOST_TRIPS * step.max(0));
        Count { end: self.binary("add", &start, &distance), start, step, range }
    }

    pub(super) fn counted_loop(&mut self) {
        let (types, count) = (self.some_types(4), self.count());
        let mut initial: Vec<_> = types.iter().map(|&ty| self.operand_or_constant(ty)).collect();
        initial.push(count.start.clone());
        let invariant = self.small(count.start.ty, 0);
        let [header, latch, exit] = ["loop", "latch", "exit"].map(|name| self.fresh_name(name));
        let side_entry = self.one_in(10).then(|| self.condition_for(Type::int(1)));
        let before = self.incoming(&initial);
        match &side_entry {
            Some(condition) => self.line(format_args!("br {condition}, label %{header}, label %{latch}")),
            None => self.line(format_args!("br label %{header}")),
        }

        self.start_block(&header);
        let (phis_at, first) = (self.body.text.len(), self.body.values.len());
        let phis: Vec<_> = initial.iter().map(|value| Value { ty: value.ty, name: self.fresh_name("%v") }).collect();
        let counter = &phis[types.len()];
        self.note_range(counter, Some(count.range));
        phis[..types.len()].iter().for_each(|phi| self.offer(phi.clone()));
        if self.rng.bool() {
            self.offer(counter.clone());
        }
        for _ in 0..self.rng.u32(..4) {
            self.access_array(counter, &invariant);
        }
        let mut exits = Vec::new();
        if self.one_in(5) {
            let (condition, rest) = (self.condition_for(Type::int(1)), self.fresh_name("rest"));
            exits.push(self.incoming(&phis));
            self.line(format_args!("br {condition}, label %{exit}, label %{rest}"));
            self.start_block(&rest);
        }
        let mut next = self.scope(first, &types, &phis[..types.len()]);
        next.push(counter.clone());
        if side_entry.is_some() {
            let inside = self.incoming(&next);
            self.line(format_args!("br label %{latch}"));
            next = self.merge(&latch, &[inside, before.clone()]);
        }
        next[types.len()] = self.close_loop(&next[types.len()], &count, &header, &exit);

        let (entry, back) = (&before.block, &self.body.block);
        let line = |((phi, first), next): ((&Value, &Value), &Value)| {
            format!("  {} = phi {} [{}, %{entry}], [{}, %{back}]\n", phi.name, phi.ty, first.name, next.name)
        };
        let lines: String = phis.iter().zip(&initial).zip(&next).map(line).collect();
        self.body.text.insert_str(phis_at, &lines);
        let survivors = if side_entry.is_none() && self.one_in(4) { phis } else { next };
        exits.push(Incoming { block: self.body.block.clone(), values: survivors });
        let mut results = self.merge(&exit, &exits);
        results.truncate(types.len() + usize::from(self.one_in(4)));
        self.offer_and_extend(results);
    }

    /// Steps the counter and branches on it. Gives its next value.
    fn close_loop(&mut self, counter: &Value, count: &Count, header: &str, exit: &str) -> Value {
        let stepped = self.binary_with("add", counter, count.step);
        let (goes_on, stops) = match (self.rng.u32(..4), count.step > 0) {
            (0, true) if count.range.0 >= 0 => ("ult", "uge"),
            (0 | 1, true) => ("slt", "sge"),
            (0, false) => ("sgt", "sle"),
            _ => ("ne", "eq"),
        };
        let (predicate, taken, other) = if self.rng.bool() { (goes_on, header, exit) } else { (stops, exit, header) };
        let condition = self.compare(predicate, &stepped, &count.end);
        self.line(format_args!("br {condition}, label %{taken}, label %{other}"));
        stepped
    }

    /// Loads or stores an element whose index is linear in `counter`.
    fn access_array(&mut self, counter: &Value, invariant: &Value) {
        let any = self.any_type().in_memory();
        let ty = if any.total_bits() <= 128 && any.total_bits().is_power_of_two() { any } else { Type::int(16) };
        let constant = self.pick(&[1, 2, 3, -1]);
        let index = match self.rng.u32(..8) {
            0 | 1 => self.binary_with("add", counter, constant),
            2 => self.binary("add", invariant, counter),
            3 => self.binary("sub", invariant, counter),
            4 => self.binary_with("mul", counter, constant),
            _ => counter.clone(),
        };
        let bytes = i128::from(ty.total_bits() / 8);
        let is_inside = self.range(&index).is_some_and(|(least, most)| most.max(-least) * bytes <= REACH);
        let index = if is_inside { index } else { counter.clone() };
        let is_positive = self.range(&index).is_some_and(|range| range.0 >= 0);
        let extension = if is_positive && self.rng.bool() { "zext" } else { "sext" };
        let index = if self.one_in(4) { index } else { self.cast(extension, &index, Type::int(64)) };
        let buffer = self.pick(&["%in", "%in", "%scratch", "%shared"]);
        let middle = self.address(buffer, INPUT_BYTES / 2);
        let address = self.pointer(format_args!("getelementptr inbounds [{bytes} x i8], ptr {middle}, {index}"));
        if buffer == "%in" || self.one_in(3) {
            let loaded = self.define(ty, format_args!("load {ty}, ptr {address}, align {bytes}"));
            self.offer(loaded);
        } else {
            self.store_something(ty, &address, bytes as u32);
        }
    }
}
