//! Cuts one line of MIR text into words, numbers and names.

use super::is_name_byte;

/// Why some text is not MIR.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SyntaxError {
    /// The offset in the text, in bytes.
    pub offset: usize,
    /// What is wrong there.
    pub message: String,
}

pub(super) type Result<T> = std::result::Result<T, SyntaxError>;

/// A place in a line. Blanks before each item are skipped.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    rest: &'a [u8],
    /// The offset of the line's end in the whole text.
    end: usize,
}

/// The lines of `text` that are neither blank nor comments.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Scanner<'_>> {
    let body = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut start = text.len() - body.len();
    let scanners = body.split(|&byte| byte == b'\n').map(move |line| {
        start += line.len() + 1;
        Scanner { rest: line.trim_ascii_start(), end: start - 1 }
    });
    scanners.filter(|line| !line.is_finished())
}

impl<'a> Scanner<'a> {
    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { offset: self.offset(), message: message.into() }
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.rest.first(), None | Some(b';'))
    }

    pub fn finish(&self) -> Result<()> {
        if self.is_finished() { Ok(()) } else { Err(self.error("expected the end of the line")) }
    }

    fn skip(&mut self, count: usize) {
        self.rest = self.rest[count..].trim_ascii_start();
    }

    /// Takes `mark` if it comes next.
    pub fn eat(&mut self, mark: &str) -> bool {
        let is_next = self.rest.starts_with(mark.as_bytes());
        if is_next {
            self.skip(mark.len());
        }
        is_next
    }

    pub fn expect(&mut self, mark: &str) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.error(format!("expected `{mark}`"))) }
    }

    fn peek_word(&self) -> &'a str {
        let length = self.rest.iter().take_while(|&&byte| is_name_byte(byte)).count();
        str::from_utf8(&self.rest[..length]).expect("a word is ASCII")
    }

    /// Takes the next word if `parse` makes something of it.
    pub fn take<T>(&mut self, parse: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        parse(word).inspect(|_| self.skip(word.len()))
    }

    /// The same, where nothing else may come but `what`.
    pub fn need<T>(&mut self, what: &str, parse: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take(parse).ok_or_else(|| self.error(format!("expected {what}")))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.take(|next| (next == word).then_some(())).is_some()
    }

    /// Takes the next word if it is one of the names in `table`.
    pub fn choose<T: Copy>(&mut self, table: &[(T, &str)]) -> Option<T> {
        self.take(|word| table.iter().find(|(_, name)| *name == word).map(|&(item, _)| item))
    }

    /// Takes a word like `slot3`.
    pub fn numbered(&mut self, prefix: &str) -> Option<u32> {
        self.take(|word| word.strip_prefix(prefix)?.parse().ok())
    }

    /// A decimal or hexadecimal number that is not negative.
    pub fn number<T: TryFrom<u128>>(&mut self) -> Result<T> {
        self.need("a number in range", |word| {
            let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |digits| (digits, 16));
            u128::from_str_radix(digits, radix).ok()?.try_into().ok()
        })
    }

    /// A number of 64 bits, signed or not.
    pub fn integer(&mut self) -> Result<i64> {
        let is_negative = self.eat("-");
        let magnitude = self.number::<u64>()? as i64;
        Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude })
    }

    /// An optional `+8` or `-8`.
    pub fn addend(&mut self) -> Result<i64> {
        if self.eat("+") || self.rest.starts_with(b"-") { self.integer() } else { Ok(0) }
    }

    /// The number after `word`, if that comes next.
    pub fn field<T: TryFrom<u128>>(&mut self, word: &str) -> Result<Option<T>> {
        self.eat_word(word).then(|| self.number()).transpose()
    }

    /// An optional `align 8`, as a power of two.
    pub fn alignment(&mut self) -> Result<u8> {
        let start = *self;
        let bytes: u64 = self.field("align")?.unwrap_or(1);
        if bytes.is_power_of_two() {
            Ok(bytes.ilog2() as u8)
        } else {
            Err(start.error("an alignment must be a power of two"))
        }
    }

    /// A word, or a string in quotes.
    pub fn name(&mut self) -> Result<Vec<u8>> {
        let Some(mut rest) = self.rest.strip_prefix(b"\"") else {
            return self.need("a name", |word| (!word.is_empty()).then(|| word.into()));
        };
        let mut name = Vec::new();
        loop {
            let (byte, length) = match *rest {
                [b'"', ..] => break,
                [b'\\', high, low, ..] => {
                    let digits = char::from(high).to_digit(16).zip(char::from(low).to_digit(16));
                    let (high, low) = digits.ok_or_else(|| self.error("an escape needs two hexadecimal digits"))?;
                    ((high * 16 + low) as u8, 3)
                }
                [byte, ..] => (byte, 1),
                [] => return Err(self.error("the string does not end")),
            };
            name.push(byte);
            rest = &rest[length..];
        }
        self.skip(self.rest.len() - rest.len() + 1);
        Ok(name)
    }

    /// Items until the end of the line.
    pub fn all<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| (!self.is_finished()).then(|| item(self))).collect()
    }

    /// The places just after each `mark` in the rest of the line, strings and comments aside.
    pub fn after_each(self, mark: u8) -> impl Iterator<Item = Scanner<'a>> {
        let code = self.rest.iter().take_while(|&&byte| byte != b';' && byte != b'"');
        code.enumerate()
            .filter(move |&(_, &byte)| byte == mark)
            .map(move |(at, _)| Scanner { rest: &self.rest[at + 1..], ..self })
    }
}
