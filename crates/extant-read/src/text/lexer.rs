//! Tokens of LLVM's text.

use std::borrow::Cow;
use std::fmt;

use extant_ir::{Error, Pos, Result};
use memchr::{memchr, memchr2, memchr3, memrchr3};

/// A kind of token. Its text has no sigil, quotes or colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    End,
    /// A keyword or a type.
    Word,
    /// `name:`
    Label,
    /// Digits, perhaps after a minus sign.
    Int,
    /// A decimal fraction, or anything that starts with `0x`.
    Float,
    String,
    /// An unterminated string.
    OpenString,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name` or `!0`
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    /// `^0`
    Summary,
    /// Any other single byte.
    Mark(u8),
}

/// What follows a sigil, or comes before a label's colon.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    /// The name; empty for a number.
    pub fn text(&self) -> &[u8] {
        match self {
            Name::Number(_) => &[],
            Name::Text(text) => text,
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Number(number) => number.fmt(f),
            Name::Text(text) => text.escape_ascii().fmt(f),
        }
    }
}

const SPACE: u8 = 1;
const NAME: u8 = 2;
const DIGIT: u8 = 4;
const BACKSLASH: u8 = 8;
/// A byte that is a token by itself, whatever follows it.
const MARK: u8 = 16;

/// The bounds within which a token is found in one window of the text.
const MOST_SPACES: usize = 4;
const LONGEST_SHORT_TOKEN: usize = 16;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            b'0'..=b'9' => NAME | DIGIT,
            b'a'..=b'z' | b'A'..=b'Z' | b'-' | b'$' | b'.' | b'_' => NAME,
            b'\\' => BACKSLASH,
            b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' => MARK,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// A cursor that stands on one token.
#[derive(Clone)]
pub struct Lexer<'a> {
    source: &'a [u8],
    start: usize,
    end: usize,
    quoted: bool,
    pub token: Token,
    pub text: &'a [u8],
}

impl<'a> Lexer<'a> {
    /// Stands on the first token from `pos` on.
    #[inline]
    pub fn new(source: &'a [u8], pos: Pos) -> Self {
        let mut lexer = Lexer { source, start: 0, end: 0, quoted: false, token: Token::End, text: &[] };
        lexer.seek(pos);
        lexer
    }

    #[inline]
    pub fn seek(&mut self, pos: Pos) {
        self.end = pos.0 as usize;
        self.advance();
    }

    #[inline]
    pub fn pos(&self) -> Pos {
        Pos(self.start as u32)
    }

    /// The token after this one.
    pub fn peek(&self) -> Lexer<'a> {
        Lexer::new(self.source, Pos(self.end as u32))
    }

    /// Where the run of bytes of `class` that starts at `from` ends.
    #[inline(always)]
    fn run(&self, mut from: usize, class: u8) -> usize {
        while self.source.get(from).is_some_and(|&byte| CLASSES[usize::from(byte)] & class != 0) {
            from += 1;
        }
        from
    }

    #[inline(always)]
    fn set(&mut self, token: Token, from: usize, to: usize) {
        (self.token, self.text, self.end) = (token, &self.source[from..to], to);
    }

    /// Moves to the next token.
    pub fn advance(&mut self) {
        self.quoted = false;
        if self.advance_to_short_token().is_none() {
            self.advance_to_any_token();
        }
    }

    /// Moves to the next token if it is near, short and of a common kind, as most are.
    #[inline(always)]
    fn advance_to_short_token(&mut self) -> Option<()> {
        let source = self.source;
        let window = source.get(self.end..)?.first_chunk::<{ MOST_SPACES + LONGEST_SHORT_TOKEN + 1 }>()?;
        let class = |byte: &u8| CLASSES[usize::from(*byte)];
        let spaces = window[..MOST_SPACES].iter().position(|byte| class(byte) & SPACE == 0)?;
        let bytes = window[spaces..].first_chunk::<{ LONGEST_SHORT_TOKEN + 1 }>()?;
        let (token, text, length) = if class(&bytes[0]) & MARK != 0 {
            (Token::Mark(bytes[0]), &bytes[..1], 1)
        } else {
            let known = 1 + letters_and_digits(*bytes[1..].first_chunk()?);
            let length = known + bytes[known..].iter().position(|byte| class(byte) & NAME == 0)?;
            let (whole, name, next) = (&bytes[..length], &bytes[1..length], bytes[length]);
            let (token, text) = match bytes[0] {
                b'a'..=b'z' if next != b':' => (Token::Word, whole),
                b'%' if length > 1 => (Token::Local, name),
                b'0'..=b'9' if next != b':' && name.iter().all(u8::is_ascii_digit) => (Token::Int, whole),
                b'!' if length > 1 && next != b'\\' => (Token::Metadata, name),
                _ => return None,
            };
            (token, text, length)
        };
        self.start = self.end + spaces;
        (self.token, self.text, self.end) = (token, text, self.start + length);
        Some(())
    }

    #[inline(never)]
    fn advance_to_any_token(&mut self) {
        loop {
            let at = self.run(self.end, SPACE);
            self.start = at;
            let Some(&byte) = self.source.get(at) else { return self.set(Token::End, at, at) };
            return match byte {
                b'%' => self.sigil(Token::Local, NAME),
                b'@' => self.sigil(Token::Global, NAME),
                b'!' => self.sigil(Token::Metadata, NAME | BACKSLASH),
                b'#' => self.sigil(Token::Hash, NAME),
                b'^' => self.sigil(Token::Summary, DIGIT),
                b'"' => self.string_or_label(),
                b';' | b'/' if let Some(end) = comment_end(self.source, at) => {
                    self.end = end;
                    continue;
                }
                _ if CLASSES[usize::from(byte)] & NAME != 0 => self.bare(byte),
                b'+' => self.number(),
                _ => self.set(Token::Mark(byte), at, at + 1),
            };
        }
    }

    #[inline(always)]
    fn sigil(&mut self, token: Token, class: u8) {
        let from = self.start + 1;
        let to = self.run(from, class);
        if to > from {
            self.set(token, from, to);
        } else if self.source.get(from) == Some(&b'"') && matches!(token, Token::Local | Token::Global | Token::Comdat)
        {
            self.string(token, from);
        } else if token == Token::Metadata
            && let digits = self.run(from, SPACE)
            && let end = self.run(digits, DIGIT)
            && end > digits
        {
            self.set(token, digits, end);
        } else {
            self.set(Token::Mark(self.source[self.start]), self.start, from);
        }
    }

    fn string(&mut self, token: Token, quote: usize) {
        self.quoted = true;
        match memchr(b'"', &self.source[quote + 1..]) {
            Some(length) => {
                self.set(token, quote + 1, quote + 1 + length);
                self.end += 1;
            }
            None => self.set(Token::OpenString, quote, self.source.len()),
        }
    }

    fn string_or_label(&mut self) {
        self.string(Token::String, self.start);
        if self.source.get(self.end) == Some(&b':') {
            (self.token, self.end) = (Token::Label, self.end + 1);
        }
    }

    #[inline(always)]
    fn bare(&mut self, first: u8) {
        let to = self.run(self.start + 1, NAME);
        if self.source.get(to) == Some(&b':') {
            self.set(Token::Label, self.start, to);
            self.end += 1;
        } else if first.is_ascii_digit() || first == b'-' {
            self.number();
        } else if first == b'$' {
            self.sigil(Token::Comdat, NAME);
        } else {
            self.set(Token::Word, self.start, to);
        }
    }

    fn number(&mut self) {
        let (source, start) = (self.source, self.start);
        let mut to = self.run(start + 1, DIGIT);
        if !source[to - 1].is_ascii_digit() {
            return self.set(Token::Mark(source[start]), start, to);
        }
        match source.get(to) {
            Some(b'x') if source[start..to] == *b"0" => to = self.run(to, NAME),
            Some(b'.') => {
                to = self.run(to + 1, DIGIT);
                if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = source[to..] {
                    to = self.run(to + 2, DIGIT);
                }
            }
            _ if source[start] == b'+' => return self.set(Token::Mark(b'+'), start, start + 1),
            _ => return self.set(Token::Int, start, to),
        }
        self.set(Token::Float, start, to);
    }

    /// The text, if it is a decimal number without a sign that fits in 64 bits.
    #[inline]
    pub fn decimal(&self) -> Option<u64> {
        decimal(self.text).filter(|_| !self.quoted)
    }

    /// The number, if the token is an integer that fits in 64 signed bits.
    #[inline]
    pub fn signed(&self) -> Option<i64> {
        match self.text {
            _ if self.token != Token::Int => None,
            [b'-', digits @ ..] => 0i64.checked_sub_unsigned(decimal(digits)?),
            digits => decimal(digits)?.try_into().ok(),
        }
    }

    /// The text, with its escapes resolved.
    #[inline]
    pub fn unescaped(&self) -> Cow<'a, [u8]> {
        if (self.quoted || self.token == Token::Metadata) && self.text.contains(&b'\\') {
            return Cow::Owned(unescape(self.text));
        }
        Cow::Borrowed(self.text)
    }

    /// The text, as a name.
    #[inline]
    pub fn name(&self) -> Name<'a> {
        match self.decimal().map(u32::try_from) {
            Some(Ok(number)) => Name::Number(number),
            _ => Name::Text(self.unescaped()),
        }
    }

    /// The text of a word; empty for any other token.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if self.token == Token::Word { self.text } else { &[] }
    }

    /// Moves past the bracket that closes the one that the cursor is on, without making the tokens between them.
    pub fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        let source = self.source;
        let (mut at, mut depth) = (self.end, 1);
        while let Some(offset) = memchr3(open, close, b'"', &source[at..]) {
            let found = at + offset;
            if let Some(end) = enclosing_comment_end(source, at, found) {
                at = end;
            } else if source[found] == b'"' {
                let Some(length) = memchr(b'"', &source[found + 1..]) else { break };
                at = found + length + 2;
            } else {
                at = found + 1;
                depth += if source[found] == open { 1 } else { -1 };
                if depth == 0 {
                    self.seek(Pos(at as u32));
                    return Ok(());
                }
            }
        }
        Err(Error::new(self.pos(), format!("this '{}' is never closed; the file may be cut off", char::from(open))))
    }

    /// An error at this token that says what should have been there.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let found = &self.source[self.start..self.end.min(self.start + 40)];
        let message = match self.token {
            Token::End => format!("expected {what}, but the file ends"),
            Token::OpenString => "this string is never closed; the file may be cut off".to_owned(),
            _ => format!("expected {what}, found '{}'", found.escape_ascii()).replace("\\\"", "\""),
        };
        Error::new(self.pos(), message)
    }
}

/// How many of `bytes` are letters and digits before one is not. It takes no branch, which would often be mispredicted.
#[inline(always)]
fn letters_and_digits(bytes: [u8; 8]) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    let word = u64::from_le_bytes(bytes);
    let within = |word: u64, low: u64, high: u64| (word + (0x80 - low) * EACH) & !(word + (0x7f - high) * EACH);
    let ascii = word & (0x7f * EACH);
    let wanted = within(ascii | (0x20 * EACH), b'a'.into(), b'z'.into()) | within(ascii, b'0'.into(), b'9'.into());
    ((!wanted | word) & (0x80 * EACH)).trailing_zeros() as usize / 8
}

/// Where the comment that starts at `at` ends, if one starts there.
#[inline]
fn comment_end(source: &[u8], at: usize) -> Option<usize> {
    match &source[at..] {
        [b';', rest @ ..] => Some(at + 1 + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
        [b'/', b'*', rest @ ..] => {
            Some(memchr::memmem::find(rest, b"*/").map_or(source.len(), |length| at + length + 4))
        }
        _ => None,
    }
}

/// Where to go on if the byte at `found` may be in a comment. The text from `from` up to it has no quote.
#[inline]
fn enclosing_comment_end(source: &[u8], from: usize, found: usize) -> Option<usize> {
    let mut at = from;
    // Only a block comment reaches over the end of a line, and those are rare.
    if memchr(b'/', &source[from..found]).is_none() {
        let mark = from + memrchr3(b';', b'\n', b'\r', &source[from..found])?;
        return comment_end(source, mark);
    }
    while let Some(offset) = memchr2(b';', b'/', &source[at..found]) {
        at = comment_end(source, at + offset).unwrap_or(at + offset + 1);
        if at > found {
            return Some(at);
        }
    }
    None
}

#[inline]
pub fn decimal(digits: &[u8]) -> Option<u64> {
    let digit = |byte: &u8| byte.is_ascii_digit().then(|| u64::from(byte - b'0'));
    let (first, rest) = digits.split_first()?;
    if digits.len() <= u64::MAX.ilog10() as usize {
        return rest.iter().try_fold(digit(first)?, |number, byte| Some(number * 10 + digit(byte)?));
    }
    rest.iter().try_fold(digit(first)?, |number, byte| number.checked_mul(10)?.checked_add(digit(byte)?))
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let hex = |byte: u8| char::from(byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(&first) = text.first() {
        let (byte, length) = match *text {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                ((high << 4 | low) as u8, 3)
            }
            _ => (first, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
    bytes
}
