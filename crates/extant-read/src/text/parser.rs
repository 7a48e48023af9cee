//! The parser's state, and the small steps that all its parts take.

use std::borrow::Cow;

use extant_ir::{Align, Body, Error, Interner, Module, Pos, Result, View, limits};

use super::lexer::{Lexer, Token};
use super::{Locals, Symbols};
use crate::checked::{self, Checked};

/// Parses one entity into the module, or one body.
pub(super) struct Parser<'a, 'b> {
    pub lex: Lexer<'a>,
    pub out: Interner<'b>,
    pub symbols: &'b Symbols<'a>,
    pub locals: &'b mut Locals,
    /// Whether the comma before an instruction's metadata was taken in search of another operand.
    pub comma_taken: bool,
    depth: u32,
}

/// Gives a position to an error that has only its message.
pub trait At<T> {
    fn at(self, pos: Pos) -> Result<T>;
}

impl<T> At<T> for Checked<T> {
    #[inline]
    fn at(self, pos: Pos) -> Result<T> {
        self.map_err(|message| Error::new(pos, message))
    }
}

impl<'a, 'b> Parser<'a, 'b> {
    pub fn new(
        source: &'a [u8],
        pos: Pos,
        out: Interner<'b>,
        symbols: &'b Symbols<'a>,
        locals: &'b mut Locals,
    ) -> Self {
        Parser { lex: Lexer::new(source, pos), out, symbols, locals, comma_taken: false, depth: 0 }
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        self.out.view()
    }

    pub fn module(&mut self) -> &mut Module {
        let Interner::Module(module) = &mut self.out else { unreachable!("entities are parsed into the module") };
        module
    }

    #[inline]
    pub fn body(&mut self) -> &mut Body {
        self.body_and_locals().0
    }

    #[inline]
    pub fn body_and_locals(&mut self) -> (&mut Body, &mut Locals) {
        let Interner::Body(_, body) = &mut self.out else { unreachable!("instructions are parsed into a body") };
        (body, self.locals)
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.lex.pos(), message)
    }

    /// An error that says that the name under the cursor has no definition.
    #[cold]
    pub fn undefined(&self, sigil: char) -> Error {
        self.error(format!("{sigil}{} is not defined", self.lex.name()))
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING_DEPTH {
            return Err(self.error(checked::too_deep()));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Moves on, and returns `value`.
    #[inline]
    pub fn take<T>(&mut self, value: T) -> T {
        self.lex.advance();
        value
    }

    #[inline]
    pub fn at(&self, mark: u8) -> bool {
        self.lex.token == Token::Mark(mark)
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.at(mark) && self.take(true)
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_mark(mark)) }
    }

    #[cold]
    fn expected_mark(&self, mark: u8) -> Error {
        self.lex.expected(&format!("'{}'", char::from(mark)))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.lex.word() == word.as_bytes() && self.take(true)
    }

    #[inline]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.lex.expected(&format!("'{word}'"))) }
    }

    /// Takes a word, if `recognise` knows it.
    #[inline]
    pub fn eat_keyword<T>(&mut self, recognise: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        if self.lex.token != Token::Word {
            return None;
        }
        recognise(self.lex.text).map(|keyword| self.take(keyword))
    }

    #[inline]
    pub fn keyword<T>(&mut self, what: &str, recognise: impl FnOnce(&'a [u8]) -> Option<T>) -> Result<T> {
        self.eat_keyword(recognise).ok_or_else(|| self.lex.expected(what))
    }

    /// Parses items that are separated by commas, up to and including `close`.
    #[inline]
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return self.expect(close);
            }
        }
    }

    pub fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let inner = parse(self)?;
        self.expect(b')')?;
        Ok(inner)
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        match self.lex.decimal() {
            Some(number) if self.lex.token == Token::Int => Ok(self.take(number)),
            _ => Err(self.lex.expected("an unsigned 64-bit integer")),
        }
    }

    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.lex.token != Token::String {
            return Err(self.lex.expected("a string"));
        }
        Ok(self.take(self.lex.unescaped()))
    }

    /// The number after `align`.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let pos = self.lex.pos();
        let bytes = if self.at(b'(') { self.parenthesized(Self::unsigned)? } else { self.unsigned()? };
        Align::from_bytes(bytes).ok_or_else(|| Error::new(pos, "an alignment must be a power of two, up to 2^32"))
    }

    /// `addrspace(N)`, or else zero.
    #[inline]
    pub fn address_space(&mut self) -> Result<u32> {
        let pos = self.lex.pos();
        if !self.eat_word("addrspace") {
            return Ok(0);
        }
        let number = self.parenthesized(|parser| match (parser.lex.token, parser.lex.text) {
            // The spaces of allocas, of globals and of code, which are all zero on every target.
            (Token::String, b"A" | b"G" | b"P") => Ok(parser.take(0)),
            _ => parser.unsigned(),
        })?;
        checked::address_space(number).at(pos)
    }
}
