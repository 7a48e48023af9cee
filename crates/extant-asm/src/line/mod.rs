//! Reads the text of one instruction.

pub(crate) mod expression;
pub(crate) mod scope;

use std::ops::RangeInclusive;

use extant_mir::Operand;
use smallvec::SmallVec;

use self::scope::Scope;
use crate::forms::float_to_byte;
use crate::words::is_in_word;

/// The operands that some text stands for.
pub type Parsed = SmallVec<[Operand; 4]>;

/// A template names its fields by one digit.
const MOST_FIELDS: usize = 10;

/// What is left of an instruction, in lower case. After a method gives none, the position is undefined; see
/// [`attempt`](Self::attempt).
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// The text.
    pub rest: &'a str,
    pub(crate) scope: &'a Scope<'a>,
}

impl<'a> Line<'a> {
    /// Other text in the same place.
    pub fn with<'b>(self, rest: &'b str) -> Line<'b>
    where
        'a: 'b,
    {
        Line { rest, scope: self.scope }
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

    /// What `read` makes of `text`, if it takes all of that.
    pub fn whole<T>(self, text: &str, read: impl FnOnce(&mut Line) -> Option<T>) -> Option<T> {
        let mut line = self.with(text.trim_start());
        read(&mut line).filter(|_| line.is_done())
    }

    /// Passes `mark` and the space around it, if that comes next.
    pub fn eat(&mut self, mark: &str) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    /// The same, where it must come next.
    pub fn expect(&mut self, mark: &str) -> Option<()> {
        self.eat(mark).then_some(())
    }

    pub(crate) fn take_while(&mut self, is_part: impl Fn(char) -> bool) -> &'a str {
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
        self.expression()?.as_number()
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

    /// A decimal fraction, with or without `#`, as the byte that stands for it in Arm's instructions.
    pub fn float_byte(&mut self) -> Option<i64> {
        self.eat("#");
        let value: f64 = self.take_while(|letter| letter.is_ascii_digit() || "+-.e".contains(letter)).parse().ok()?;
        float_to_byte(value.to_bits() as i64, 64).map(i64::from)
    }

    /// A symbol or a label, with its offset. [`CodeBuffer::fixup`](crate::CodeBuffer::fixup) takes it.
    pub fn symbol(&mut self) -> Option<Operand> {
        self.expression()?.as_address().map(|(symbol, offset)| Operand::Symbol(symbol, offset))
    }

    /// The destination of a branch: how far it is from the start of the instruction, or else its [symbol](Self::symbol).
    pub fn destination(&mut self) -> Option<Operand> {
        let (symbol, offset) = self.expression()?.as_address()?;
        Some(match self.scope.reach(symbol) {
            Some(distance) => distance.checked_add(offset)?.into(),
            None => Operand::Symbol(symbol, offset),
        })
    }

    /// The same, where a distance must pass `is_fit`.
    pub fn destination_if(&mut self, is_fit: impl FnOnce(i64) -> bool) -> Option<Operand> {
        self.destination().filter(|&to| if let Operand::Imm(distance) = to { is_fit(distance) } else { true })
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
