//! Operations on integers, and on vectors of them.

use super::{Generator, Type, Value, wrap};

pub(super) const PREDICATES: &[&str] =
    &["eq", "ne", "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

impl Generator {
    pub(super) fn integer_operation(&mut self, ty: Type) -> Value {
        let a = self.operand(ty);
        match self.rng.u32(..33) {
            0..=9 => {
                let (opcode, b) =
                    (self.pick(&["add", "sub", "mul", "and", "and", "or", "xor"]), self.operand_or_constant(ty));
                if self.one_in(6) { self.binary(opcode, &b, &a) } else { self.binary(opcode, &a, &b) }
            }
            10..=14 => {
                let (opcode, amount) = (self.pick(&["shl", "lshr", "ashr"]), self.shift_amount(ty));
                self.binary(opcode, &a, &amount)
            }
            15 => {
                let amount = self.shift_amount(ty);
                let (raised, opcode) = (self.binary("shl", &a, &amount), self.pick(&["ashr", "lshr"]));
                self.binary(opcode, &raised, &amount)
            }
            16 | 17 => self.division(&a),
            18..=20 => {
                let names = ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
                let (name, b) = (self.pick(&names), self.operand_or_constant(ty));
                self.intrinsic(name, &[&a, &b])
            }
            21 | 22 => self.bit_intrinsic(&a),
            23 => {
                let (name, b) =
                    (self.pick(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]), self.operand_or_constant(ty));
                let (result, overflow) = self.with_overflow(name, &a, &b);
                self.offer(overflow);
                result
            }
            24 | 25 => self.widening(&a),
            26 | 27 => self.frozen(&a),
            28 if ty.bits > 1 => {
                let (name, b, suffix) = (self.pick(&["scmp", "ucmp"]), self.operand_or_constant(ty), ty.suffix());
                self.define(ty, format_args!("call {ty} @llvm.{name}.{suffix}.{suffix}({a}, {b})"))
            }
            _ => {
                let (mut result, is_defined) = self.promising(&a);
                for _ in 0..self.rng.u32(..3) {
                    result = self.harmless_link(&result);
                }
                let fallback = self.operand_or_constant(result.ty);
                self.select(&is_defined, &result, &fallback)
            }
        }
    }

    fn shift_amount(&mut self, ty: Type) -> Value {
        let width = i128::from(ty.bits);
        if ty.bits == 1 || !self.one_in(3) {
            let amount =
                if self.one_in(3) { self.pick(&[1, 8, 16, 24, 32, 64, width - 1]) } else { self.rng.i128(0..width) };
            return Value::int(ty, amount % width);
        }
        let amount = self.operand(ty);
        if ty.bits.is_power_of_two() || self.rng.bool() {
            self.binary_with("and", &amount, (1 << ty.bits.ilog2()) - 1)
        } else {
            self.binary_with("urem", &amount, width)
        }
    }

    /// The divisor is never 0, nor -1 if signed.
    fn division(&mut self, a: &Value) -> Value {
        let (ty, opcode) = (a.ty, self.pick(&["udiv", "urem", "sdiv", "srem"]));
        if ty.bits < 3 {
            return self.binary_with("udiv", a, 1);
        }
        if self.rng.bool() {
            let divisor = Some(wrap(ty, self.number(ty.bits))).filter(|divisor| !matches!(divisor, 0 | -1));
            return self.binary_with(opcode, a, divisor.unwrap_or(3));
        }
        let b = self.operand(ty);
        let next = self.binary_with("add", &b, 1);
        let is_safe = self.compare("ugt", &next, &Value::int(ty, 1));
        let divisor = self.select(&is_safe, &b, &Value::int(ty, 3));
        self.binary(opcode, a, &divisor)
    }

    fn bit_intrinsic(&mut self, a: &Value) -> Value {
        match self.pick(&["ctlz", "cttz", "abs", "ctpop", "bitreverse", "bswap", "fshl", "fshr"]) {
            name @ ("ctlz" | "cttz") if self.rng.bool() => {
                let count = self.intrinsic(name, &[a, &Value::int(Type::int(1), 1)]);
                let (is_zero, fallback) = (self.compare("eq", a, &Value::int(a.ty, 0)), self.constant(a.ty));
                self.select(&is_zero, &fallback, &count)
            }
            name @ ("ctlz" | "cttz" | "abs") => self.intrinsic(name, &[a, &Value::int(Type::int(1), 0)]),
            name @ ("fshl" | "fshr") => {
                let low = if self.rng.bool() { a.clone() } else { self.operand(a.ty) };
                let amount = if self.rng.bool() { self.constant(a.ty) } else { self.operand(a.ty) };
                self.intrinsic(name, &[a, &low, &amount])
            }
            "bswap" if !a.ty.bits.is_multiple_of(16) => self.intrinsic("ctpop", &[a]),
            name => self.intrinsic(name, &[a]),
        }
    }

    pub(super) fn with_overflow(&mut self, name: &str, a: &Value, b: &Value) -> (Value, Value) {
        let (ty, flag) = (a.ty, a.ty.with_bits(1));
        let pair = format!("{{{ty}, {flag}}}");
        let both =
            self.define(ty, format_args!("call {pair} @llvm.{name}.with.overflow.{}({a}, {b})", ty.suffix())).name;
        let mut field = |ty, index| self.define(ty, format_args!("extractvalue {pair} {both}, {index}"));
        (field(ty, 0), field(flag, 1))
    }

    /// Arithmetic on two extended values, as in means, distances, high products and saturating narrows.
    fn widening(&mut self, a: &Value) -> Value {
        let (ty, b) = (a.ty, self.operand_or_constant(a.ty));
        let wide = ty.with_bits(if ty.bits <= 16 && self.one_in(3) { 32 } else { 2 * ty.bits });
        let mut extension = self.pick(&["sext", "zext"]);
        let wide_a = self.cast(extension, a, wide);
        if self.one_in(6) {
            extension = self.pick(&["sext", "zext"]);
        }
        let (wide_b, opcode) = (self.cast(extension, &b, wide), self.pick(&["add", "sub", "mul"]));
        let mut result = self.binary(opcode, &wide_a, &wide_b);
        let maximum = (1 << (ty.bits.min(100) - self.rng.u32(..2))) - 1;
        for _ in 0..self.rng.u32(..3) {
            result = match self.rng.u32(..6) {
                0 => self.binary_with("add", &result, 1),
                1 | 2 => {
                    let (shift, amount) = (self.pick(&["lshr", "ashr"]), self.pick(&[1, ty.bits]));
                    self.binary_with(shift, &result, amount.into())
                }
                3 => self.intrinsic("abs", &[&result, &Value::int(Type::int(1), 0)]),
                4 => self.intrinsic("umin", &[&result, &Value::int(wide, maximum)]),
                _ => {
                    let (capped, minimum) =
                        (self.intrinsic("smin", &[&result, &Value::int(wide, maximum)]), self.pick(&[0, !maximum]));
                    self.intrinsic("smax", &[&capped, &Value::int(wide, minimum)])
                }
            };
        }
        if self.one_in(3) { result } else { self.cast("trunc", &result, ty) }
    }

    /// A frozen value. If it may have been poison, only what holds for any value of its type is kept: the same
    /// operations on it, and on a copy that has been through memory, give the same.
    fn frozen(&mut self, a: &Value) -> Value {
        let source = match self.rng.u32(..8) {
            0 => return self.define(a.ty, format_args!("freeze {a}")),
            1 | 2 => {
                let loaded = self.load_input(a.ty);
                return self.define(a.ty, format_args!("freeze {loaded}"));
            }
            3 => Value { ty: a.ty, name: self.pick(&["poison", "undef"]).into() },
            4 => self.cast("zext nneg", a, a.ty.with_bits(a.ty.bits.next_power_of_two().max(32) * 2)),
            5 => {
                let (half, opcode) =
                    (self.binary_with("lshr", a, (a.ty.bits > 1).into()), self.pick(&["add nsw", "mul nsw"]));
                self.binary(opcode, &half, &half)
            }
            _ => self.promising(a).0,
        };
        let frozen = self.define(source.ty, format_args!("freeze {source}"));
        let stored = self.cast("zext", &frozen, frozen.ty.addressable());
        let copy = self.new_variable(stored.ty);
        self.line(format_args!("store volatile {stored}, ptr {copy}"));
        let loaded = self.define(stored.ty, format_args!("load volatile {}, ptr {copy}", stored.ty));
        let kept = self.cast("trunc", &loaded, frozen.ty);
        let choices = self.rng.clone();
        let [direct, indirect] = [frozen, kept].map(|value| {
            self.rng = choices.clone();
            if self.rng.bool() {
                return self.harmless_link(&value);
            }
            let sign = self.binary_with("lshr", &value, i128::from(a.ty.bits.min(value.ty.bits)) - 1);
            self.binary_with("and", &sign, 1)
        });
        self.binary("xor", &direct, &indirect)
    }

    /// An operation with a poison flag, and the condition under which the flag is true.
    fn promising(&mut self, a: &Value) -> (Value, Value) {
        let (ty, zero) = (a.ty, Value::int(a.ty, 0));
        let (flag, sign, extension, right_shift) =
            self.pick(&[("nsw", "s", "sext", "ashr"), ("nuw", "u", "zext", "lshr")]);
        let other = self.type_with_lanes(ty.lanes);
        let other = ty.with_bits(other.bits);
        match self.rng.u32(..9) {
            0 | 1 if other.bits > ty.bits => (self.cast("zext nneg", a, other), self.compare("sge", a, &zero)),
            0 | 1 if other.bits < ty.bits => {
                let narrow = self.cast("trunc", a, other);
                let back = self.cast(extension, &narrow, ty);
                (self.cast(&format!("trunc {flag}"), a, other), self.compare("eq", &back, a))
            }
            2 | 3 => {
                let amount = self.shift_amount(ty);
                let (there, promise, back) = self.pick(&[("shl", flag, right_shift), (right_shift, "exact", "shl")]);
                let shifted = self.binary(there, a, &amount);
                let restored = self.binary(back, &shifted, &amount);
                (self.binary(&format!("{there} {promise}"), a, &amount), self.compare("eq", &restored, a))
            }
            4 => {
                let b = self.operand_or_constant(ty);
                let common = self.binary("and", a, &b);
                (self.binary("or disjoint", a, &b), self.compare("eq", &common, &zero))
            }
            5 => {
                let (b, predicate) = (self.operand_or_constant(ty), self.pick(PREDICATES));
                let signs = self.binary("xor", a, &b);
                (self.compare(&format!("samesign {predicate}"), a, &b), self.compare("sge", &signs, &zero))
            }
            6 if ty.bits > 4 => {
                let divisor = self.pick(&[2, 3, 4, 6, 12, -2, -6]);
                let remainder = self.binary_with(&format!("{sign}rem"), a, divisor);
                (self.binary_with(&format!("{sign}div exact"), a, divisor), self.compare("eq", &remainder, &zero))
            }
            _ => {
                let (opcode, b) = (self.pick(&["add", "sub", "mul"]), self.operand_or_constant(ty));
                let (_, overflow) = self.with_overflow(&format!("{sign}{opcode}"), a, &b);
                (self.binary(&format!("{opcode} {flag}"), a, &b), self.binary_with("xor", &overflow, -1))
            }
        }
    }
}
