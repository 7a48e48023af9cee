//! The operations on floats that IEEE 754 defines exactly.

use super::{Generator, Type, Value};

pub(super) const PREDICATES: &[&str] =
    &["oeq", "one", "olt", "ole", "ogt", "oge", "ord", "uno", "ueq", "une", "ult", "ule", "ugt", "uge"];

impl Generator {
    pub(super) fn float_operation(&mut self, ty: Type) -> Value {
        let a = self.operand(ty);
        match self.rng.u32(..12) {
            0 => self.define(ty, format_args!("fneg {a}")),
            1..=3 => {
                let names = ["fabs", "sqrt", "floor", "ceil", "trunc", "round", "roundeven", "rint", "nearbyint"];
                let name = self.pick(&names);
                self.intrinsic(name, &[&a])
            }
            4 => {
                let (b, c) = (self.operand(ty), self.operand_or_constant(ty));
                self.intrinsic("fma", &[&a, &b, &c])
            }
            5 | 6 => {
                let (name, b) =
                    (self.pick(&["copysign", "minnum", "maxnum", "minimum", "maximum"]), self.operand_or_constant(ty));
                let (a, b) = (self.without_nan_bits(&a), self.without_nan_bits(&b));
                let result = self.intrinsic(name, &[&a, &b]);
                // These two may give either zero.
                if name.ends_with("num") { self.binary("fadd", &result, &Value::float(ty, 0.0)) } else { result }
            }
            _ => {
                let (opcode, b) = (self.pick(&["fadd", "fsub", "fmul", "fdiv"]), self.operand_or_constant(ty));
                self.binary(opcode, &a, &b)
            }
        }
    }

    /// `value`, with one fixed NaN in place of any.
    pub(super) fn without_nan_bits(&mut self, value: &Value) -> Value {
        if !value.ty.is_float {
            return value.clone();
        }
        let is_nan = self.compare("uno", value, value);
        self.select(&is_nan, &Value::float(value.ty, f64::NAN), value)
    }

    pub(super) fn float_conversion(&mut self, source: &Value, to: Type) -> Value {
        let (from, is_signed) = (source.ty, self.rng.bool());
        if to.is_float {
            let opcode = match from.is_float {
                true if from.bits < to.bits => "fpext",
                true => "fptrunc",
                false if is_signed => "sitofp",
                false => "uitofp",
            };
            // Beyond 128 bits, llc's code does not give infinity for a number that is too large, and it can take the
            // top bit of an unsigned number for a sign.
            let excess = match from.bits {
                ..=128 => 0,
                _ if to.bits <= 32 => from.bits - 127,
                _ => u32::from(!is_signed),
            };
            let source = if excess == 0 { source.clone() } else { self.binary_with("lshr", source, excess.into()) };
            return self.cast(opcode, &source, to);
        }
        let opcode = if is_signed { "fptosi" } else { "fptoui" };
        if to.bits <= 128 && self.one_in(3) {
            let overloads = format!("{}.{}", to.suffix(), from.suffix());
            return self.define(to, format_args!("call {to} @llvm.{opcode}.sat.{overloads}({source})"));
        }
        let limit = 2f64.powi((to.bits - u32::from(is_signed)).min(from.max_exponent()) as i32);
        let is_under = self.compare("olt", source, &Value::float(from, limit));
        let is_over = self.compare("ogt", source, &Value::float(from, if is_signed { -limit } else { -1.0 }));
        let (fits, converted) = (self.binary("and", &is_under, &is_over), self.cast(opcode, source, to));
        self.select(&fits, &converted, &Value::int(to, 1))
    }
}
