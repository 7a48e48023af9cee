//! Structured code as a front end writes it, with its state in local variables and no phis.

use super::{Generator, Type, Value};

impl Generator {
    /// One step of the kinds that the optimiser feeds on.
    pub(super) fn statement(&mut self) {
        let (kind, depth) = (self.rng.u32(..20), self.depth);
        self.depth += 1;
        match kind {
            0..=3 if depth < 2 => self.array_loop(),
            4 | 5 if depth < 2 => self.narrow_loop(),
            6..=8 if depth < 2 => self.decide(),
            9..=11 if depth < 3 => self.small_calls(),
            12 if depth < 2 => self.guarded(),
            _ => self.use_places(),
        }
        self.depth = depth;
    }

    /// A new local variable that is given `initial` here.
    pub(super) fn declare(&mut self, initial: &Value) -> Value {
        let variable = Value { ty: initial.ty, name: self.new_variable(initial.ty) };
        self.assign(&variable, initial);
        variable
    }

    pub(super) fn read(&mut self, variable: &Value) -> Value {
        self.define(variable.ty, format_args!("load {}, ptr {}", variable.ty, variable.name))
    }

    pub(super) fn assign(&mut self, variable: &Value, value: &Value) {
        self.line(format_args!("store {value}, ptr {}", variable.name));
    }

    /// `value`, of which only the generator still knows the range.
    pub(super) fn hidden(&mut self, value: &Value) -> Value {
        let variable = self.declare(value);
        let loaded = self.define(value.ty, format_args!("load volatile {}, ptr {}", value.ty, variable.name));
        self.note_choice(&loaded, [value]);
        loaded
    }

    /// An input from `least` to `least + mask`.
    pub(super) fn bounded(&mut self, ty: Type, least: i128, mask: i128) -> Value {
        let input = self.load_input(ty);
        let masked = self.binary_with("and", &input, mask);
        let value = self.binary_with("add", &masked, least);
        if self.one_in(3) { self.hidden(&value) } else { value }
    }

    /// Writes code whose values and places are out of reach afterwards.
    pub(super) fn enclosed(&mut self, write: impl FnOnce(&mut Self)) {
        let (values, places) = (self.body.values.len(), self.body.places.len());
        write(self);
        self.close_places(places);
        self.observe_unused(values);
    }

    /// An `if`, whose arms `write` is told apart by the outcome of `condition`.
    pub(super) fn if_else(&mut self, condition: &Value, has_else: bool, mut write: impl FnMut(&mut Self, bool)) {
        let [then, other, end] = ["then", "else", "join"].map(|name| self.fresh_name(name));
        self.line(format_args!("br {condition}, label %{then}, label %{}", if has_else { &other } else { &end }));
        for (label, holds) in [(then, true), (other, false)].into_iter().take(1 + usize::from(has_else)) {
            self.start_block(&label);
            self.enclosed(|this| write(this, holds));
            self.line(format_args!("br label %{end}"));
        }
        self.start_block(&end);
    }

    /// Goes on only if `condition` holds, and otherwise to `exit`.
    pub(super) fn leave_unless(&mut self, condition: &Value, exit: &str) {
        let rest = self.fresh_name("rest");
        self.line(format_args!("br {condition}, label %{rest}, label %{exit}"));
        self.start_block(&rest);
    }

    /// A `while` loop, or a `do` loop. `body` is given the label to break to.
    pub(super) fn repeat(
        &mut self,
        tests_first: bool,
        test: impl Fn(&mut Self) -> Value,
        body: impl FnOnce(&mut Self, &str),
    ) {
        let [header, exit] = ["loop", "exit"].map(|name| self.fresh_name(name));
        self.line(format_args!("br label %{header}"));
        self.start_block(&header);
        let check = |this: &mut Self| {
            let condition = test(this);
            this.leave_unless(&condition, &exit);
        };
        tests_first.then(|| check(self));
        self.enclosed(|this| body(this, &exit));
        (!tests_first).then(|| check(self));
        self.line(format_args!("br label %{header}"));
        self.start_block(&exit);
    }

    /// Code that would trap or fault but for a test, most often in a loop in which it is invariant.
    fn guarded(&mut self) {
        let (ty, kind) = (Type::int(32), self.rng.u32(..3));
        let (mut choice, zero, page) = (self.bounded(ty, 0, 1), Value::int(ty, 0), self.page());
        let offset = self.binary_with("mul", &choice, -8);
        let end = self.address(&page, super::PAGE_BYTES);
        let pointer = match kind {
            0 => "%in".into(),
            _ => self.pointer(format_args!("getelementptr i8, ptr {end}, {offset}")),
        };
        if kind == 0 {
            choice = self.hidden(&zero);
        }
        let (is_safe, memory) = (self.compare("ne", &choice, &zero), Value { ty, name: pointer });
        let (is_safe, sum) = (self.hidden(&is_safe), self.declare(&Value::int(ty, 1)));
        let guard = |this: &mut Self| {
            this.if_else(&is_safe, false, |this, _| {
                let term = if kind == 1 { this.binary("udiv", &offset, &choice) } else { this.read(&memory) };
                let old = this.read(&sum);
                let new = this.binary("add", &old, &term);
                this.assign(if kind == 0 { &memory } else { &sum }, &new);
            })
        };
        if self.one_in(3) {
            guard(self);
        } else {
            let trips = self.bounded(ty, 1, 3);
            let (counter, tests_first) = (self.declare(&trips), self.rng.bool());
            let test = |this: &mut Self| {
                let now = this.read(&counter);
                this.compare("ne", &now, &zero)
            };
            self.repeat(tests_first, test, |this, _| {
                guard(this);
                let now = this.read(&counter);
                let next = this.binary_with("add", &now, -1);
                this.assign(&counter, &next);
            });
        }
        let last = self.read(&sum);
        self.offer(last);
    }

    /// A loop whose counter may pass the end of the signed or of the unsigned numbers. It promises what is still true.
    fn narrow_loop(&mut self) {
        let (ty, step) = (Type::int(self.pick(&[8, 8, 16, 32, 32])), self.pick(&[1, 1, 1, -1, -1, 2, 3, -2]));
        let (signed_edge, tests_first) = (1 << (ty.bits - 1), self.rng.bool());
        let edge = self.pick(&[0, signed_edge, 60]);
        let first = edge - step * self.rng.i128(0..6);
        let start = if self.rng.bool() { Value::int(ty, first) } else { self.bounded(ty, first, 3) };
        let least = i128::from(!tests_first);
        let trips = if self.rng.bool() { Value::int(ty, self.rng.i128(least..9)) } else { self.bounded(ty, least, 7) };
        let distance = self.binary_with("mul", &trips, step);
        let mut end = self.binary("add", &start, &distance);
        let mut predicate = self.pick(&if step > 0 { ["ne", "ult", "slt"] } else { ["ne", "ugt", "sgt"] });
        if edge == 60 && self.one_in(3) {
            end = self.binary_with("sub", &end, step);
            predicate = self.pick(&if step > 0 { ["ule", "sle"] } else { ["uge", "sge"] });
        }
        let flags = self.some_flags(&[("nuw", edge != 0 && step > 0), ("nsw", edge != signed_edge)]);
        let (counter, sum) = (self.declare(&start), self.declare(&Value::int(Type::int(64), 0)));
        let test = |this: &mut Self| {
            let now = this.read(&counter);
            this.compare(predicate, &now, &end)
        };
        self.repeat(tests_first, test, |this, _| {
            let now = this.read(&counter);
            for _ in 0..this.rng.u32(..3) {
                this.follow_counter(&now, &sum);
            }
            let next = this.binary_with(&format!("add{flags}"), &now, step);
            this.assign(&counter, &next);
        });
        for variable in [sum, counter] {
            let last = self.read(&variable);
            self.offer(last);
        }
    }

    /// One statement in a loop with `counter`.
    fn follow_counter(&mut self, counter: &Value, sum: &Value) {
        let extension = self.pick(&["sext", "zext"]);
        match self.rng.u32(..6) {
            0 if counter.ty.bits == 8 => {
                let (index, page) = (self.cast(extension, counter, sum.ty), self.page());
                let middle = self.address(&page, super::PAGE_BYTES / 2);
                let address = self.pointer(format_args!("getelementptr inbounds i8, ptr {middle}, {index}"));
                let byte = self.constant(counter.ty);
                self.line(format_args!("store {byte}, ptr {address}"));
            }
            0..=2 => {
                let value = if self.one_in(3) { self.harmless_link(counter) } else { counter.clone() };
                let (wide, old) = (self.resize(extension, &value, sum.ty), self.read(sum));
                let new = self.binary("add", &old, &wide);
                self.assign(sum, &new);
            }
            3 => {
                let (predicate, bound) = (self.pick(super::integers::PREDICATES), self.constant(counter.ty));
                let condition = self.compare(predicate, counter, &bound);
                self.if_else(&condition, false, |this, _| this.use_places());
            }
            _ => self.statement(),
        }
    }
}
