//! Branches and calls, with values of any type flowing through them.

use std::fmt::Write;

use super::{Generator, Type, Value, comma_separated, wrap};

/// What one edge brings to the phis of a block.
#[derive(Clone)]
pub(super) struct Incoming {
    pub block: String,
    pub values: Vec<Value>,
}

impl Generator {
    pub(super) fn control_flow(&mut self) {
        self.depth += 1;
        match self.rng.u32(..24) {
            0..=3 => {
                let condition = self.condition_for(Type::int(1));
                self.branch(&condition, &[]);
            }
            4..=9 => self.branch_on_bits(),
            10 | 11 => self.switch(),
            12..=17 => self.counted_loop(),
            18 | 19 if self.depth == 1 => self.crowd(),
            _ => self.call(),
        }
        self.depth -= 1;
    }

    pub(super) fn start_block(&mut self, label: &str) {
        writeln!(self.body.text, "{label}:").unwrap();
        self.body.block = label.into();
    }

    pub(super) fn some_types(&mut self, most: u32) -> Vec<Type> {
        (0..self.rng.u32(1..=most)).map(|_| if self.one_in(8) { Type::int(1) } else { self.any_type() }).collect()
    }

    /// A few steps, some of them from `subjects`. The values from the one numbered `first` on are out of reach
    /// afterwards, except for one of each of `types`.
    pub(super) fn scope(&mut self, first: usize, types: &[Type], subjects: &[Value]) -> Vec<Value> {
        self.extend_some(subjects);
        let steps = self.rng.u32(..3);
        self.region(steps);
        let results =
            types.iter().map(|&ty| if self.one_in(6) { self.constant(ty) } else { self.operand(ty) }).collect();
        self.observe_unused(first);
        results
    }

    pub(super) fn incoming(&self, values: &[Value]) -> Incoming {
        Incoming { block: self.body.block.clone(), values: values.into() }
    }

    /// Starts the block `label`, and gives the phis of what its `edges` bring.
    pub(super) fn merge(&mut self, label: &str, edges: &[Incoming]) -> Vec<Value> {
        self.start_block(label);
        let phi = |(at, first): (usize, &Value)| {
            let inputs = edges.iter().map(|edge| format!("[{}, %{}]", edge.values[at].name, edge.block));
            let phi = self.define(first.ty, format_args!("phi {} {}", first.ty, comma_separated(inputs)));
            self.note_choice(&phi, edges.iter().map(|edge| &edge.values[at]));
            phi
        };
        edges[0].values.iter().enumerate().map(phi).collect()
    }

    pub(super) fn offer_and_extend(&mut self, values: Vec<Value>) {
        for value in values {
            let is_extended = !value.ty.is_float && self.rng.bool();
            let is_used = is_extended && !self.one_in(4);
            self.body.values.push((value.clone(), is_used));
            if is_extended {
                self.extend_some(&[value]);
            }
        }
    }

    pub(super) fn return_if(&mut self, condition: &Value) {
        let (leave, stay) = (self.fresh_name("leave"), self.fresh_name("stay"));
        self.line(format_args!("br {condition}, label %{leave}, label %{stay}"));
        self.start_block(&leave);
        let result = self.body.result.map_or("void".into(), |ty| format!("{ty} zeroinitializer"));
        self.line(format_args!("ret {result}"));
        self.start_block(&stay);
    }

    /// Branch weights, which sometimes make one of two edges rare.
    fn weights(&mut self) -> &'static str {
        let uneven =
            [r#", !prof !{!"branch_weights", i32 1, i32 999}"#, r#", !prof !{!"branch_weights", i32 999, i32 1}"#];
        if self.one_in(3) { self.pick(&uneven) } else { "" }
    }

    /// A diamond or a triangle, whose arms use `subjects`.
    pub(super) fn branch(&mut self, condition: &Value, subjects: &[Value]) {
        let (types, weights) = (self.some_types(3), self.weights());
        let [then, other, end] = ["then", "else", "join"].map(|name| self.fresh_name(name));
        let (mut arms, mut edges) = (vec![then, other], Vec::new());
        if self.one_in(3) {
            let values: Vec<_> = types.iter().map(|&ty| self.operand_or_constant(ty)).collect();
            edges.push(self.incoming(&values));
            arms[self.rng.usize(..2)] = end.clone();
        }
        self.line(format_args!("br {condition}, label %{}, label %{}{weights}", arms[0], arms[1]));
        arms.retain(|arm| *arm != end);
        self.join(&arms, &end, &types, subjects, edges);
    }

    fn switch(&mut self) {
        let ty = self.integer_type(0);
        let (start, stride) = (self.pick(&[-3, 0, 0, 1, 124, 250]), self.pick(&[1, 1, 1, 2, 37]));
        let mut value = self.operand(ty);
        if self.rng.bool() {
            let masked = self.binary_with("and", &value, 15);
            value = self.binary_with("add", &masked, start);
        }
        let mut cases: Vec<i128> = (0..self.rng.i128(1..12)).map(|case| wrap(ty, start + case * stride)).collect();
        cases.sort_unstable();
        cases.dedup();
        let arms: Vec<_> = (0..=cases.len().min(3)).map(|_| self.fresh_name("case")).collect();
        let label = |index: usize| &arms[(index + 1) % arms.len()];
        let cases: String =
            cases.iter().enumerate().map(|(at, case)| format!(" {ty} {case}, label %{}", label(at))).collect();
        self.line(format_args!("switch {value}, label %{} [{cases} ]", arms[0]));
        let (types, end) = (self.some_types(3), self.fresh_name("join"));
        self.join(&arms, &end, &types, &[value], Vec::new());
    }

    /// Writes the blocks `arms`, and the block `end`, in which they meet each other and any other `edges`.
    fn join(&mut self, arms: &[String], end: &str, types: &[Type], subjects: &[Value], mut edges: Vec<Incoming>) {
        for arm in arms {
            self.start_block(arm);
            let results = self.scope(self.body.values.len(), types, subjects);
            edges.push(self.incoming(&results));
            self.line(format_args!("br label %{end}"));
        }
        let phis = self.merge(end, &edges);
        self.offer_and_extend(phis);
    }

    /// Keeps more values alive than there are registers, across other control flow and a call that spoils all that
    /// it may. One of them is frozen from a phi that may be undefined, and must stay what it was.
    fn crowd(&mut self) {
        let mut live = Vec::new();
        for _ in 0..self.pick(&[6, 12, 30]) {
            let ty = self.any_type();
            let loaded = self.load_input(ty);
            live.push(if ty.is_float || self.rng.bool() { loaded } else { self.harmless_link(&loaded) });
        }
        let frozen = self.frozen_phi();
        let copy = self.new_variable(frozen.ty);
        self.line(format_args!("store volatile {frozen}, ptr {copy}"));
        self.control_flow();
        if !self.one_in(4) {
            self.line("call void @clobber()");
        }
        let kept = self.define(frozen.ty, format_args!("load volatile {}, ptr {copy}", frozen.ty));
        live.push(self.binary("xor", &frozen, &kept));
        self.offer_and_extend(live);
    }

    fn frozen_phi(&mut self) -> Value {
        let (ty, condition) = (self.integer_type(0), self.condition_for(Type::int(1)));
        let (arm, end, open) = (self.fresh_name("then"), self.fresh_name("join"), self.pick(&["undef", "poison"]));
        let direct = self.incoming(&[Value { ty, name: open.into() }]);
        self.line(format_args!("br {condition}, label %{arm}, label %{end}"));
        self.start_block(&arm);
        let loaded = self.load_input(ty);
        let through_arm = self.incoming(&[loaded]);
        self.line(format_args!("br label %{end}"));
        let phi = self.merge(&end, &[direct, through_arm]).remove(0);
        self.define(ty, format_args!("freeze {phi}"))
    }

    /// How a narrow integer is passed. With no attribute, the rest of its register is dirty.
    fn extension_attribute(&mut self, ty: Type) -> &'static str {
        if ty.lanes == 0 && !ty.is_float && ty.bits <= 32 { self.pick(&["", "zeroext ", "signext "]) } else { "" }
    }

    /// Calls a new function.
    fn call(&mut self) {
        let (most, result, convention) = (self.pick(&[3, 3, 14]), self.any_type(), self.pick(&["", "fastcc "]));
        let (name, result_attribute) = (self.global_name(), self.extension_attribute(result));
        let (mut arguments, mut parameters, mut values) = (String::new(), String::new(), Vec::new());
        for ty in self.some_types(most) {
            let (attribute, argument) = (self.extension_attribute(ty), self.operand_or_constant(ty));
            let parameter = Value { ty, name: self.fresh_name("%v") };
            write!(arguments, ", {ty} {attribute}{}", argument.name).unwrap();
            write!(parameters, ", {ty} {attribute}{}", parameter.name).unwrap();
            self.note_choice(&parameter, [&argument]);
            values.push(parameter);
        }

        let caller = std::mem::take(&mut self.body);
        self.start_body(Some(result));
        self.offer_and_extend(values);
        let returned = self.scope(0, &[result], &[]).remove(0);
        self.line(format_args!("ret {returned}"));
        let text = std::mem::replace(&mut self.body, caller).finish();
        let header = format!("{convention}{result_attribute}{result} {name}(ptr %in, ptr %out, ptr %shared");
        write!(self.helpers, "\ndefine {header}{parameters}) noinline {{\n{text}}}\n").unwrap();

        let value = self.define(result, format_args!("call {header}{arguments})"));
        self.offer_and_extend(vec![value]);
    }
}
