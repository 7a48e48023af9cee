//! Chains of extensions, masks, shifts and small sums, and the branches that show something of their bits.

use super::integers::PREDICATES;
use super::{Generator, Type, Value};

impl Generator {
    /// An integer type of this function, with `lanes`.
    pub(super) fn integer_type(&mut self, lanes: u32) -> Type {
        let bits = self.type_with_lanes(lanes).bits;
        Type::int(bits).with_lanes(lanes)
    }

    /// A few links from the integer `start`. Later instructions may use those between, too.
    pub(super) fn chain(&mut self, start: &Value) -> Value {
        let mut value = self.link(start);
        for _ in 0..self.rng.u32(..4) {
            let is_used = !self.one_in(8);
            self.body.values.push((value.clone(), is_used));
            value = self.link(&value);
        }
        value
    }

    fn link(&mut self, a: &Value) -> Value {
        match self.rng.u32(..19) {
            0 | 1 if a.ty.lanes == 0 && a.ty.bits > 4 => self.step_or_return(a),
            2 | 3 => {
                let (opcode, b) = (self.pick(&["add", "sub", "mul", "and", "or", "xor"]), self.operand(a.ty));
                if self.rng.bool() { self.binary(opcode, a, &b) } else { self.binary(opcode, &b, a) }
            }
            4 => self.with_field_inserted(a),
            5 => self.with_low_bits_replaced(a),
            7 if a.ty.bits < 64 => {
                let (wide, extension) = (a.ty.with_bits(64), self.pick(&["sext", "sext", "zext"]));
                let there = self.cast(extension, a, wide);
                let back = self.cast("trunc", &there, a.ty);
                self.cast(extension, &back, wide)
            }
            6 if a.ty.bits <= 32 && self.rng.bool() => {
                let (there, back) = self.pick(&[("sitofp", "fptosi"), ("uitofp", "fptoui")]);
                let exact = self.cast(there, a, Type::float(64).with_lanes(a.ty.lanes));
                let restored = self.cast(back, &exact, a.ty);
                let extension = self.pick(&["sext", "zext"]);
                self.cast(extension, &restored, a.ty.with_bits(64))
            }
            _ => self.harmless_link(a),
        }
    }

    /// An operation on `a` and constants, which may be given poison.
    pub(super) fn harmless_link(&mut self, a: &Value) -> Value {
        let (ty, extension, edge) = (a.ty, self.pick(&["sext", "zext"]), self.edge(a.ty));
        match self.rng.u32(..16) {
            0..=4 => {
                let other = self.integer_type(ty.lanes);
                self.resize(extension, a, other)
            }
            5..=7 => {
                let narrow = self.cast("trunc", a, ty.with_bits(edge.max(1)));
                self.cast(extension, &narrow, ty)
            }
            8 | 9 => {
                let lowest = if self.one_in(4) { self.edge(ty) } else { 0 };
                self.binary_with("and", a, ((1 << edge.max(1)) - 1) << lowest)
            }
            10..=12 => {
                let (opcode, amount) =
                    (self.pick(&["shl", "lshr", "ashr"]), self.pick(&[edge, ty.bits - 1 - edge, 1, 2]));
                self.binary_with(opcode, a, (amount % ty.bits).into())
            }
            13 => {
                let (condition, zero) = (self.compare_with_edge(a), Value::int(ty, 0));
                if self.rng.bool() { self.cast(extension, &condition, ty) } else { self.select(&condition, a, &zero) }
            }
            _ => {
                let (opcode, constant) = (self.pick(&["add", "add", "sub", "mul", "or", "xor"]), self.number(edge + 1));
                self.binary_with(opcode, a, constant)
            }
        }
    }

    /// A bit of `ty`, most often one at which a narrower type ends.
    fn edge(&mut self, ty: Type) -> u32 {
        let usual = self.pick(&[8, 8, 16, 16, 32, 32, 32, 7, 15, 31]);
        if usual < ty.bits && !self.one_in(4) { usual } else { self.rng.u32(..ty.bits.min(126)) }
    }

    fn compare_with_edge(&mut self, a: &Value) -> Value {
        let power = 1 << self.edge(a.ty);
        let (predicate, bound) =
            (self.pick(PREDICATES), self.pick(&[0, 0, -1, 1, power, power - 1, power + 1, -power]));
        self.compare(predicate, a, &Value::int(a.ty, bound))
    }

    /// `a` with a run of its bits taken from another value, or nearly so.
    fn with_field_inserted(&mut self, a: &Value) -> Value {
        let (ty, b) = (a.ty, self.operand(a.ty));
        let (lowest, width) = (self.pick(&[0, 1]) * self.edge(ty), self.edge(ty).max(1));
        let (mask, slip) = (((1 << width) - 1) << lowest, u32::from(self.one_in(6)));
        let (kept, shift) = (self.binary_with("and", a, !mask), self.pick(&["shl", "shl", "lshr", "ashr"]));
        let amount = if shift == "shl" { lowest } else { self.edge(ty) };
        let moved = self.binary_with(shift, &b, amount.into());
        let field = self.binary_with("and", &moved, mask << slip);
        let opcode = if slip == 0 { self.pick(&["or", "or disjoint", "add"]) } else { "or" };
        self.binary(opcode, &kept, &field)
    }

    /// A disjoint `or` into low bits that a mask has cleared. Where a shift then drops them, the mask can go, and the
    /// promise must go with it.
    fn with_low_bits_replaced(&mut self, a: &Value) -> Value {
        let width = self.rng.u32(..a.ty.bits.min(9));
        let (mask, b) = ((1 << width) - 1, self.operand_or_constant(a.ty));
        let (high, low) = (self.binary_with("and", a, !mask), self.binary_with("and", &b, mask));
        let both = self.binary("or disjoint", &high, &low);
        let shift = self.pick(&["lshr", "ashr"]);
        if self.one_in(4) { both } else { self.binary_with(shift, &both, width.into()) }
    }

    /// A small step from `a` that promises not to wrap. The function returns early where it would.
    fn step_or_return(&mut self, a: &Value) -> Value {
        let ((sign, flag), step) =
            (self.pick(&[("s", "nsw"), ("s", "nsw"), ("u", "nuw")]), self.pick(&[1, 1, 2, 7, -1, -3]));
        let (opcode, step) = if step < 0 && (sign == "u" || self.rng.bool()) { ("sub", -step) } else { ("add", step) };
        let (_, wraps) = self.with_overflow(&format!("{sign}{opcode}"), a, &Value::int(a.ty, step));
        self.return_if(&wraps);
        self.binary_with(&format!("{opcode} {flag}"), a, step)
    }

    /// An integer that is as often small as large.
    fn of_any_magnitude(&mut self, ty: Type) -> Value {
        let (value, amount, shift) = (self.operand(ty), self.load_input(ty), self.pick(&["ashr", "lshr"]));
        let amount = self.binary_with("and", &amount, (1 << ty.bits.ilog2()) - 1);
        self.binary(shift, &value, &amount)
    }

    /// Branches on one of a few related values, and starts chains from them on both sides and after the join.
    pub(super) fn branch_on_bits(&mut self) {
        let ty = self.integer_type(0);
        let mut related = vec![if self.rng.bool() { self.of_any_magnitude(ty) } else { self.operand(ty) }];
        if ty.bits > 8 && self.one_in(3) {
            let bits = if self.one_in(4) { 8 } else { ty.bits / 2 };
            let narrow = self.cast("trunc", &related[0], Type::int(bits.max(8)));
            let stepped = self.step_or_return(&narrow);
            related.extend([stepped.clone(), stepped]);
        } else {
            for _ in 0..self.rng.u32(..3) {
                let last = related[related.len() - 1].clone();
                related.push(self.link(&last));
            }
        }
        let subject = self.pick(&[0, 0, related.len() - 1]);
        let condition = self.compare_with_edge(&related[subject]);
        let condition =
            if self.one_in(8) { self.define(condition.ty, format_args!("freeze {condition}")) } else { condition };
        self.branch(&condition, &related);
        self.extend_some(&related);
    }

    /// Offers an extension of some of `values`, or a chain from it.
    pub(super) fn extend_some(&mut self, values: &[Value]) {
        for value in values.iter().filter(|value| !value.ty.is_float) {
            let extended = match self.rng.u32(..4) {
                0 => continue,
                1 => self.chain(value),
                _ => {
                    let (extension, bits) = (self.pick(&["sext", "zext"]), self.pick(&[32, 64, 64]));
                    self.resize(extension, value, value.ty.with_bits(bits))
                }
            };
            self.offer(extended);
        }
    }
}
