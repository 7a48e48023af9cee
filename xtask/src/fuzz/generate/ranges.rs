//! The least and the greatest that each integer can be. They follow values through phis and calls, where the compiler
//! may lose sight of them, and let operations carry poison flags that are true.

use super::{Generator, Type, Value};

/// Signed bounds, which hold in every lane that is not poison.
pub(super) type Range = (i128, i128);

fn whole(ty: Type) -> Range {
    (-1 << (ty.bits - 1), !(-1 << (ty.bits - 1)))
}

fn fits(range: Range, ty: Type) -> bool {
    whole(ty).0 <= range.0 && range.1 <= whole(ty).1
}

fn fits_unsigned(range: Range, ty: Type) -> bool {
    range.0 >= 0 && range.1 >> ty.bits == 0
}

/// The bounds of an operation's result if nothing were cut off.
fn unwrapped(opcode: &str, (a0, a1): Range, (b0, b1): Range, ty: Type) -> Option<Range> {
    let corners = |b0: i128, b1: i128| {
        let products = [a0 * b0, a0 * b1, a1 * b0, a1 * b1];
        products.into_iter().min().zip(products.into_iter().max())
    };
    let amount = Some(b0).filter(|&amount| amount == b1 && (0..ty.bits.into()).contains(&amount));
    match opcode {
        "add" => Some((a0 + b0, a1 + b1)),
        "sub" => Some((a0 - b1, a1 - b0)),
        "mul" => corners(b0, b1),
        "shl" => corners(1 << amount?, 1 << amount?),
        "lshr" if a0 < 0 => Some((0, ((1 << ty.bits) - 1) >> amount?)),
        "lshr" | "ashr" => Some((a0 >> amount?, a1 >> amount?)),
        "and" if b0 >= 0 => Some((0, b1)),
        "and" if a0 >= 0 => Some((0, a1)),
        "or" | "xor" if a0 >= 0 && b0 >= 0 => Some((0, a1 + b1)),
        "urem" if b0 > 0 => Some((0, b1 - 1)),
        _ => None,
    }
}

impl Generator {
    /// There is none for a float, or for an integer of over 64 bits.
    pub(super) fn range(&self, value: &Value) -> Option<Range> {
        let literal = value.name.trim_end_matches(')').rsplit(' ').next().and_then(|last| last.parse().ok());
        let known = || literal.map(|number| (number, number)).or_else(|| self.ranges.get(&value.name).copied());
        (!value.ty.is_float && value.ty.bits <= 64).then(|| known().unwrap_or(whole(value.ty)))
    }

    pub(super) fn note_range(&mut self, value: &Value, range: Option<Range>) {
        if let Some(range) = range.filter(|&range| value.ty.bits <= 64 && fits(range, value.ty)) {
            self.ranges.insert(value.name.clone(), range);
        }
    }

    /// Notes that `value` is one of `choices`.
    pub(super) fn note_choice<'a>(&mut self, value: &Value, choices: impl IntoIterator<Item = &'a Value>) {
        let ranges = choices.into_iter().map(|choice| self.range(choice));
        let range = ranges.reduce(|a, b| a.zip(b).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))));
        self.note_range(value, range.flatten());
    }

    /// Most of the flags that are true.
    pub(super) fn some_flags(&mut self, flags: &[(&str, bool)]) -> String {
        flags.iter().filter(|(_, is_true)| *is_true && !self.one_in(3)).map(|(flag, _)| format!(" {flag}")).collect()
    }

    pub(super) fn binary(&mut self, opcode: &str, a: &Value, b: &Value) -> Value {
        let operands = self.range(a).zip(self.range(b));
        let range = operands.and_then(|(x, y)| unwrapped(opcode, x, y, a.ty));
        let flags = match operands.zip(range) {
            Some(((x, y), range)) if matches!(opcode, "add" | "sub" | "mul" | "shl") => self
                .some_flags(&[("nuw", x.0 >= 0 && y.0 >= 0 && fits_unsigned(range, a.ty)), ("nsw", fits(range, a.ty))]),
            _ => String::new(),
        };
        let result = self.define(a.ty, format_args!("{opcode}{flags} {a}, {}", b.name));
        self.note_range(&result, range);
        result
    }

    pub(super) fn cast(&mut self, opcode: &str, value: &Value, to: Type) -> Value {
        if value.ty == to {
            return value.clone();
        }
        let (flags, range) = match (opcode, self.range(value)) {
            ("trunc", Some(range)) => {
                (self.some_flags(&[("nuw", fits_unsigned(range, to)), ("nsw", fits(range, to))]), Some(range))
            }
            ("zext", Some(range)) if range.0 >= 0 => (self.some_flags(&[("nneg", true)]), Some(range)),
            ("zext", Some(_)) => (String::new(), Some((0, (1 << value.ty.bits) - 1))),
            ("sext", range) => (String::new(), range),
            _ => (String::new(), None),
        };
        let result = self.define(to, format_args!("{opcode}{flags} {value} to {to}"));
        self.note_range(&result, range);
        result
    }

    pub(super) fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Value {
        let opcode = if a.ty.is_float { "fcmp" } else { "icmp" };
        let share_sign = |(x, y): (Range, Range)| x.0.min(y.0) >= 0 || x.1.max(y.1) < 0;
        let is_open = !predicate.starts_with("samesign");
        let flags =
            self.some_flags(&[("samesign", is_open && self.range(a).zip(self.range(b)).is_some_and(share_sign))]);
        self.define(a.ty.with_bits(1), format_args!("{opcode}{flags} {predicate} {a}, {}", b.name))
    }

    pub(super) fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        let result = self.define(a.ty, format_args!("select {condition}, {a}, {b}"));
        self.note_choice(&result, [a, b]);
        result
    }
}
