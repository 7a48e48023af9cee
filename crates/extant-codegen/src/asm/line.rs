//! Reads the text of one instruction.

use std::ops::RangeInclusive;

use extant_mir::Operand;
use smallvec::SmallVec;

/// The operands that some text stands for.
pub type Parsed = SmallVec<[Operand; 4]>;

/// A template names its fields by one digit.
const MOST_FIELDS: usize = 10;
const DEEPEST_EXPRESSION: u32 = 32;

type Operator = (&'static str, fn(i64, i64) -> Option<i64>);

/// The binary operators, from the loosest to the tightest, as GNU `as` ranks them.
const OPERATORS: [&[Operator]; 3] = [
    &[("+", |a, b| Some(a.wrapping_add(b))), ("-", |a, b| Some(a.wrapping_sub(b)))],
    &[("|", |a, b| Some(a | b)), ("&", |a, b| Some(a & b)), ("^", |a, b| Some(a ^ b))],
    &[
        ("*", |a, b| Some(a.wrapping_mul(b))),
        ("/", i64::checked_div),
        ("<<", |a, b| a.checked_shl(b.try_into().ok()?)),
        (">>", |a, b| Some((a as u64).checked_shr(b.try_into().ok()?)? as i64)),
    ],
];

/// What is left of an instruction, in lower case. After a method gives none, the position is undefined; see
/// [`attempt`](Self::attempt).
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The text.
    pub rest: &'a str,
    /// How far a label is from the start of the instruction.
    pub distance_to: &'a dyn Fn(&str) -> Option<i64>,
}

pub(super) fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

impl<'a> Line<'a> {
    /// Other text in the same place.
    pub fn with<'b>(self, rest: &'b str) -> Line<'b>
    where
        'a: 'b,
    {
        Line { rest, distance_to: self.distance_to }
    }

    /// The mnemonic, and the operands.
    pub fn split(self) -> (&'a str, &'a str) {
        let (mnemonic, operands) =
            self.rest.split_at(self.rest.find(|letter| !is_in_word(letter)).unwrap_or(self.rest.len()));
        (mnemonic, operands.trim())
    }

    /// Whether nothing is left.
    pub fn is_done(self) -> bool {
        self.rest.trim_start().is_empty()
    }

    /// Runs `read`, and moves on only if that succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut copy = *self;
        let value = read(&mut copy)?;
        *self = copy;
        Some(value)
    }

    /// Passes `mark` and the space around it, if that comes next.
    pub fn eat(&mut self, mark: &str) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// The same, where it must come next.
    pub fn expect(&mut self, mark: &str) -> Option<()> {
        self.eat(mark).then_some(())
    }

    fn take_while(&mut self, is_part: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest.trim_start();
        let taken;
        (taken, self.rest) = rest.split_at(rest.find(|letter| !is_part(letter)).unwrap_or(rest.len()));
        taken
    }

    /// Letters, digits and underscores.
    pub fn word(&mut self) -> &'a str {
        self.take_while(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    }

    /// The number in a word such as `x7`, if that is under `count`.
    pub fn numbered(&mut self, prefix: &str, count: u16) -> Option<u16> {
        self.attempt(|line| line.word().strip_prefix(prefix)?.parse().ok().filter(|&number| number < count))
    }

    /// The index of the longest of `names` that the text starts with, be that only part of a word.
    pub fn choose(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Option<usize> {
        let fitting = names.into_iter().enumerate().filter(|(_, name)| self.rest.starts_with(name.as_ref()));
        let (index, name) = fitting.max_by_key(|(_, name)| name.as_ref().len())?;
        self.rest = &self.rest[name.as_ref().len()..];
        Some(index)
    }

    /// The value of an expression of numbers.
    pub fn number(&mut self) -> Option<i64> {
        self.expression(0, 0)
    }

    /// A number within `range`, with or without `#`.
    pub fn immediate(&mut self, range: RangeInclusive<i64>) -> Option<i64> {
        self.eat("#");
        self.number().filter(|value| range.contains(value))
    }

    /// An immediate that fits `bits`, with or without a sign. It comes sign-extended.
    pub fn bits(&mut self, bits: u32) -> Option<i64> {
        let spare = 64 - bits;
        let value = self.immediate(i64::MIN >> spare..=i64::MAX >> spare.saturating_sub(1))?;
        Some(value << spare >> spare)
    }

    /// A decimal fraction, with or without `#`.
    pub fn float(&mut self) -> Option<f64> {
        self.eat("#");
        self.take_while(|letter| letter.is_ascii_digit() || "+-.e".contains(letter)).parse().ok()
    }

    /// How far the destination of a branch is from the start of the instruction.
    pub fn destination(&mut self) -> Option<i64> {
        let distance = match self.take_while(is_in_word) {
            "." => 0,
            label => (self.distance_to)(label)?,
        };
        distance.checked_add(if self.rest.trim_start().starts_with(['+', '-']) { self.number()? } else { 0 })
    }

    fn expression(&mut self, rank: usize, depth: u32) -> Option<i64> {
        let Some(operators) = OPERATORS.get(rank) else { return self.term(depth) };
        let mut value = self.expression(rank + 1, depth)?;
        while let Some((_, apply)) = operators.iter().find(|(mark, _)| self.eat(mark)) {
            value = apply(value, self.expression(rank + 1, depth)?)?;
        }
        Some(value)
    }

    fn term(&mut self, depth: u32) -> Option<i64> {
        if depth > DEEPEST_EXPRESSION {
            None
        } else if self.eat("(") {
            self.expression(0, depth + 1).filter(|_| self.eat(")"))
        } else if self.eat("-") {
            self.term(depth + 1).map(i64::wrapping_neg)
        } else if self.eat("~") {
            self.term(depth + 1).map(|value| !value)
        } else if self.eat("+") {
            self.term(depth + 1)
        } else {
            let word = self.word();
            let (digits, radix) = match word.as_bytes() {
                [b'0', b'x', ..] => (&word[2..], 16),
                [b'0', b'b', ..] => (&word[2..], 2),
                [b'0', ..] => (word, 8),
                _ => (word, 10),
            };
            u64::from_str_radix(digits, radix).ok().map(|value| value as i64)
        }
    }

    /// If all of the text is an instance of a [form's](crate::forms::Form) template, what `read` made of each field.
    pub fn matches(
        mut self,
        template: &str,
        variant: &str,
        mut read: impl FnMut(usize, &mut Self) -> Option<Parsed>,
    ) -> Option<[Parsed; MOST_FIELDS]> {
        let mut rest = template.as_bytes();
        if rest.first().is_none_or(|first| *first != b'{' && Some(first) != self.rest.as_bytes().first()) {
            return None;
        }
        let mut fields: [Parsed; MOST_FIELDS] = Default::default();
        let mut is_in_mnemonic = true;
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match (byte, after) {
                (b'{', [b's', b'}', after @ ..]) => (self.rest, rest) = (self.rest.strip_prefix(variant)?, after),
                (b'{', [digit @ b'0'..=b'9', b'}', after @ ..]) => {
                    let index = usize::from(digit - b'0');
                    (fields[index], rest) = (read(index, &mut self)?, after);
                }
                (b' ', _) if is_in_mnemonic && self.rest.starts_with(is_in_word) => return None,
                (b' ', _) => (self.rest, is_in_mnemonic) = (self.rest.trim_start(), false),
                (b'#', _) => _ = self.eat("#"),
                _ if is_in_word(byte.into()) => {
                    self.rest = self.rest.strip_prefix(char::from(byte.to_ascii_lowercase()))?
                }
                _ => self.rest = self.rest.trim_start().strip_prefix(char::from(byte))?.trim_start(),
            }
        }
        self.is_done().then_some(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_follow_the_assemblers() {
        let value = |rest: &str| Line { rest, distance_to: &|_| None }.number();
        assert_eq!(value("1 + 2 << 3"), Some(17));
        assert_eq!(value("~(0x10 | 010) & 0b11111"), Some(7));
        assert_eq!(value("1 / 0"), None);
        assert_eq!(value(&"(".repeat(100_000)), None);
    }
}
