//! Branches, loops and calls, with values of any type flowing through them.

use std::fmt::Write;

use super::{Generator, Type, Value, comma_separated, wrap};

impl Generator {
    pub(super) fn control_flow(&mut self) {
        self.depth += 1;
        match self.rng.u32(..8) {
            0..=2 => self.branch(),
            3 => self.switch(),
            4 | 5 => self.counted_loop(),
            _ => self.call(),
        }
        self.depth -= 1;
    }

    pub(super) fn start_block(&mut self, label: &str) {
        writeln!(self.body.text, "{label}:").unwrap();
        self.body.block = label.into();
    }

    fn some_types(&mut self, most: u32) -> Vec<Type> {
        (0..self.rng.u32(1..=most)).map(|_| if self.one_in(8) { Type::int(1) } else { self.any_type() }).collect()
    }

    /// A few steps, whose values are out of reach afterwards except for one of each of `types`.
    fn scope(&mut self, first: usize, types: &[Type]) -> Vec<Value> {
        let steps = self.rng.u32(..5);
        self.region(steps);
        let results =
            types.iter().map(|&ty| if self.one_in(6) { self.constant(ty) } else { self.operand(ty) }).collect();
        self.observe_unused(first);
        results
    }

    fn branch(&mut self) {
        let condition = self.condition_for(Type::int(1));
        let arms = [self.fresh_name("then"), self.fresh_name("else")];
        self.line(format_args!("br {condition}, label %{}, label %{}", arms[0], arms[1]));
        self.join(&arms);
    }

    fn switch(&mut self) {
        let bits = self.type_with_lanes(0).bits;
        let (ty, start, stride) = (Type::int(bits), self.rng.i128(-3..3), self.pick(&[1, 1, 1, 2, 37]));
        let mut value = self.operand(ty);
        if self.rng.bool() {
            value = self.binary_with("and", &value, 15);
        }
        let mut cases: Vec<i128> = (0..self.rng.i128(1..12)).map(|case| wrap(ty, start + case * stride)).collect();
        cases.sort_unstable();
        cases.dedup();
        let arms: Vec<_> = (0..=cases.len().min(3)).map(|_| self.fresh_name("case")).collect();
        let label = |index: usize| &arms[(index + 1) % arms.len()];
        let cases: String =
            cases.iter().enumerate().map(|(at, case)| format!(" {ty} {case}, label %{}", label(at))).collect();
        self.line(format_args!("switch {value}, label %{} [{cases} ]", arms[0]));
        self.join(&arms);
    }

    /// Writes the blocks `arms`, and one in which they meet.
    fn join(&mut self, arms: &[String]) {
        let (types, end) = (self.some_types(3), self.fresh_name("join"));
        let mut inputs = vec![Vec::new(); types.len()];
        for arm in arms {
            self.start_block(arm);
            for (list, result) in inputs.iter_mut().zip(self.scope(self.body.values.len(), &types)) {
                list.push(format!("[{}, %{}]", result.name, self.body.block));
            }
            self.line(format_args!("br label %{end}"));
        }
        self.start_block(&end);
        for (ty, list) in types.into_iter().zip(inputs) {
            let phi = self.define(ty, format_args!("phi {ty} {}", comma_separated(list)));
            self.offer(phi);
        }
    }

    fn counted_loop(&mut self) {
        let (types, counter_type) = (self.some_types(4), Type::int(self.pick(&[8, 16, 32, 32, 64, 64])));
        let mut initial: Vec<_> = types.iter().map(|&ty| self.operand_or_constant(ty)).collect();
        let start = self.rng.i128(-3..3);
        initial.push(Value::int(counter_type, start));
        let (before, header, exit) = (self.body.block.clone(), self.fresh_name("loop"), self.fresh_name("exit"));
        self.line(format_args!("br label %{header}"));
        self.start_block(&header);

        let (phis_at, first) = (self.body.text.len(), self.body.values.len());
        let phis: Vec<_> = initial.iter().map(|value| Value { ty: value.ty, name: self.fresh_name("%v") }).collect();
        phis.iter().for_each(|phi| self.offer(phi.clone()));
        let counter = &phis[types.len()];
        if self.rng.bool() {
            let (element, base) = (Type::int(self.pick(&[8, 16, 32, 64])), self.fresh_name("%v"));
            self.line(format_args!("{base} = getelementptr inbounds i8, ptr %in, i64 512"));
            let address =
                self.define(element, format_args!("getelementptr inbounds {element}, ptr {base}, {counter}")).name;
            let loaded = self.define(element, format_args!("load {element}, ptr {address}"));
            self.offer(loaded);
        }
        let mut next = self.scope(first, &types);
        let (stepped, end) = (self.binary_with("add nsw", counter, 1), start + self.rng.i128(1..6));
        let predicate = self.pick(&["ne", "slt"]);
        let goes_on = self.compare(predicate, &stepped, &Value::int(counter_type, end));
        next.push(stepped);
        self.line(format_args!("br {goes_on}, label %{header}, label %{exit}"));

        let latch = &self.body.block;
        let line = |((phi, first), next): ((&Value, &Value), &Value)| {
            format!("  {} = phi {} [{}, %{before}], [{}, %{latch}]\n", phi.name, phi.ty, first.name, next.name)
        };
        let lines: String = phis.iter().zip(&initial).zip(&next).map(line).collect();
        self.body.text.insert_str(phis_at, &lines);
        self.start_block(&exit);
        for (phi, next) in phis.into_iter().zip(next) {
            let survivor = if self.one_in(4) { phi } else { next };
            self.offer(survivor);
        }
    }

    /// How a narrow integer is passed. With no attribute, the rest of its register is dirty.
    fn extension_attribute(&mut self, ty: Type) -> &'static str {
        if ty.lanes == 0 && !ty.is_float && ty.bits <= 32 { self.pick(&["", "zeroext ", "signext "]) } else { "" }
    }

    /// Calls a new function, sometimes with more values live across the call than there are registers.
    fn call(&mut self) {
        for _ in 0..self.pick(&[0, 0, 4, 24]) {
            let ty = self.any_type();
            let live = self.load_input(ty);
            self.offer(live);
        }
        let (most, result) = (self.pick(&[3, 3, 14]), self.any_type());
        let (name, result_attribute) =
            (self.fresh_name(&format!("@f{}.", self.seed)), self.extension_attribute(result));
        let (mut arguments, mut parameters, mut values) = (String::new(), String::new(), Vec::new());
        for ty in self.some_types(most) {
            let (attribute, argument) = (self.extension_attribute(ty), self.operand_or_constant(ty));
            let parameter = Value { ty, name: self.fresh_name("%v") };
            write!(arguments, ", {ty} {attribute}{}", argument.name).unwrap();
            write!(parameters, ", {ty} {attribute}{}", parameter.name).unwrap();
            values.push((parameter, false));
        }

        let caller = std::mem::take(&mut self.body);
        self.start_body();
        self.body.values = values;
        let returned = self.scope(0, &[result]).remove(0);
        let text = std::mem::replace(&mut self.body, caller).text;
        let header = format!("{result_attribute}{result} {name}(ptr %in, ptr %out");
        write!(self.helpers, "\ndefine {header}{parameters}) noinline {{\n{text}  ret {returned}\n}}\n").unwrap();

        let value = self.define(result, format_args!("call {header}{arguments})"));
        self.offer(value);
    }
}
