//! Branches whose outcomes depend on each other, chains of comparisons, and switches that choose constants.

use super::integers::PREDICATES;
use super::{Generator, Type, Value, wrap};

/// A few related values, and a number that they are near.
struct Subjects {
    values: Vec<Value>,
    centre: i128,
}

impl Generator {
    /// Sets a variable by some tests, and may then branch on that.
    pub(super) fn decide(&mut self) {
        let (mut subjects, ty) = (self.subjects(), Type::int(self.pick(&[8, 16, 32, 64])));
        let outcome = self.declare(&Value::int(ty, 0));
        match self.rng.u32(..6) {
            0 => self.choose_constant(&subjects, &outcome),
            1 => self.compare_in_turn(&subjects, &outcome, 4),
            _ => self.nest_tests(&subjects, &outcome, 3),
        }
        let result = self.read(&outcome);
        if self.rng.bool() {
            let (predicate, bound) = (self.pick(PREDICATES), Value::int(ty, self.rng.i128(0..4)));
            let condition = self.compare(predicate, &result, &bound);
            subjects.values.reverse();
            self.if_else(&condition, true, |this, _| {
                this.nest_tests(&subjects, &outcome, 1);
                this.one_in(3).then(|| this.use_places());
            });
        }
        let last = self.read(&outcome);
        self.offer(last);
        self.rng.bool().then(|| self.offer(result));
    }

    fn subjects(&mut self) -> Subjects {
        let ty = Type::int(self.pick(&[8, 8, 16, 32, 32, 64]));
        let (centre, mut values) = (self.pick(&[0, 0, 6, 1 << (ty.bits - 1)]), Vec::new());
        for _ in 0..self.rng.u32(1..3) {
            let value = self.bounded(ty, centre - 4, 7);
            values.push(if self.rng.bool() { self.hidden(&value) } else { value });
        }
        for _ in 0..self.rng.u32(..3) {
            let (a, b) = (self.pick(&values), self.pick(&values));
            let (small, opcode) = (self.pick(&[1, 1, -1, 2, -3]), self.pick(&["add", "sub", "and", "or"]));
            let name = self.pick(&["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat"]);
            values.push(match self.rng.u32(..4) {
                0 => self.binary(opcode, &a, &b),
                1 => self.intrinsic(name, &[&a, &b]),
                _ => self.add_after_promise(&a, small),
            });
        }
        Subjects { values, centre }
    }

    /// A sum that may wrap, perhaps after the same sum with a promise that it does not.
    fn add_after_promise(&mut self, a: &Value, step: i128) -> Value {
        if self.rng.bool() {
            let sign = self.pick(&["s", "u"]);
            let (_, wraps) = self.with_overflow(&format!("{sign}add"), a, &Value::int(a.ty, step));
            let promised = self.binary_with(&format!("add n{sign}w"), a, step);
            let defined = self.select(&wraps, a, &promised);
            self.offer(defined);
        }
        self.binary_with("add", a, step)
    }

    fn near(&mut self, subjects: &Subjects) -> Value {
        Value::int(subjects.values[0].ty, subjects.centre + self.rng.i128(-4..5))
    }

    fn related_pair(&mut self, subjects: &Subjects) -> (Value, Value) {
        let a = self.pick(&subjects.values);
        let b = Some(self.pick(&subjects.values)).filter(|b| b.name != a.name);
        (a, b.unwrap_or_else(|| self.near(subjects)))
    }

    fn related_test(&mut self, subjects: &Subjects) -> Value {
        let (predicate, (a, b)) = (self.pick(PREDICATES), self.related_pair(subjects));
        let first = self.compare(predicate, &a, &b);
        if !self.one_in(5) {
            return first;
        }
        let (second, holds) = (self.related_test(subjects), self.rng.bool());
        let constant = Value::int(first.ty, holds.into());
        if holds { self.select(&first, &constant, &second) } else { self.select(&first, &second, &constant) }
    }

    fn nest_tests(&mut self, subjects: &Subjects, outcome: &Value, depth: u32) {
        if depth > 0 && !self.one_in(4) {
            let (condition, has_else) = (self.related_test(subjects), self.rng.bool());
            return self.if_else(&condition, has_else, |this, _| this.nest_tests(subjects, outcome, depth - 1));
        }
        // What the tests above may have made simpler.
        let ((a, b), extension) = (self.related_pair(subjects), self.pick(&["sext", "zext"]));
        let value = match self.rng.u32(..10) {
            0..=3 => Value::int(outcome.ty, self.rng.i128(0..4)),
            4 | 5 => self.related_test(subjects),
            6 => {
                let name = self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
                self.with_overflow(name, &a, &b).1
            }
            7 => {
                let name = self.pick(&["umin", "smax", "usub.sat", "uadd.sat"]);
                self.intrinsic(name, &[&a, &b])
            }
            _ => {
                let (opcode, constant) =
                    (self.pick(&["add", "sub", "ashr", "sdiv", "srem", "urem"]), self.rng.i128(1..5));
                self.binary_with(opcode, &a, constant)
            }
        };
        let value = self.resize(extension, &value, outcome.ty);
        self.assign(outcome, &value);
    }

    fn compare_in_turn(&mut self, subjects: &Subjects, outcome: &Value, count: u32) {
        let case = self.near(subjects);
        let condition = self.compare("eq", &subjects.values[0], &case);
        self.if_else(&condition, true, |this, holds| match holds || count == 0 {
            true => this.nest_tests(subjects, outcome, 0),
            false => this.compare_in_turn(subjects, outcome, count - 1),
        });
    }

    fn choose_constant(&mut self, subjects: &Subjects, outcome: &Value) {
        let (value, end) = (self.pick(&subjects.values), self.fresh_name("join"));
        let offsets: Vec<i128> = (self.rng.i128(-5..0)..self.rng.i128(0..6)).filter(|_| !self.one_in(6)).collect();
        let arms: Vec<_> = offsets.into_iter().map(|offset| (offset, self.fresh_name("case"))).collect();
        let case = |(offset, label): &(i128, String)| {
            format!(" {} {}, label %{label}", value.ty, wrap(value.ty, subjects.centre + offset))
        };
        self.line(format_args!("switch {value}, label %{end} [{} ]", arms.iter().map(case).collect::<String>()));
        let slope = self.one_in(3).then(|| self.number(8));
        for (offset, label) in arms {
            self.start_block(&label);
            let number = slope.map_or_else(|| self.number(outcome.ty.bits), |slope| slope.wrapping_mul(offset));
            self.assign(outcome, &Value::int(outcome.ty, number));
            self.line(format_args!("br label %{end}"));
        }
        self.start_block(&end);
    }
}
