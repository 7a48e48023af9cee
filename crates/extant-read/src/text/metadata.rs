//! Metadata, debug information and debug records.

use extant_ir::{
    DebugRecord, DiKey, DiKind, DiNode, DiValue, DiVocabulary, Error, Location, Md, MdKind, Metadata, RecordKind,
    Result, Type, Value, spelling,
};
use smallvec::SmallVec;

use super::lexer::Token;
use super::parser::Parser;

type Fields = SmallVec<[(DiKey, DiValue); 16]>;

impl Parser<'_, '_> {
    /// `!name = !{!0, !1}`
    pub fn named_metadata(&mut self) -> Result<()> {
        let name = self.take(self.lex.unescaped());
        for mark in *b"=!{" {
            self.expect(mark)?;
        }
        let mut nodes = Vec::new();
        self.list(b'}', |parser| parser.node().map(|node| nodes.push(node)))?;
        self.module().named_metadata.push((name.into(), nodes));
        Ok(())
    }

    /// `!0 = distinct !{...}`
    pub fn metadata_definition(&mut self, md: Md) -> Result<()> {
        self.lex.advance();
        self.expect(b'=')?;
        self.define_node(md)
    }

    /// `!kind !0`
    #[inline]
    pub fn attachment(&mut self) -> Result<(MdKind, Md)> {
        if self.lex.token != Token::Metadata || self.lex.text[0].is_ascii_digit() {
            return Err(self.lex.expected("the name of a kind of metadata"));
        }
        let kind = self.out.md_kind(&self.lex.unescaped());
        self.lex.advance();
        Ok((kind, self.node()?))
    }

    /// A node, by its number or written out.
    #[inline]
    fn node(&mut self) -> Result<Md> {
        if let (Token::Metadata, Some(number)) = (self.lex.token, self.lex.decimal()) {
            let md = self.symbols.numbered_metadata(number);
            let md = md.ok_or_else(|| self.error(format!("!{number} is not defined; the file may be cut off")))?;
            return Ok(self.take(md));
        }
        let md = self.out.reserve_metadata();
        self.nested(|parser| parser.define_node(md)).map(|()| md)
    }

    /// A node, a string, a constant or null.
    pub fn metadata(&mut self) -> Result<Md> {
        let metadata = match self.lex.token {
            Token::Metadata => return self.node(),
            Token::Mark(b'!') if self.lex.peek().token == Token::String => {
                self.lex.advance();
                return self.metadata_string();
            }
            Token::Mark(b'!') => return self.node(),
            Token::Word if self.lex.text == b"null" => return Ok(self.take(Md::NULL)),
            _ => Metadata::Value(self.typed_constant()?),
        };
        Ok(self.out.metadata(metadata))
    }

    fn metadata_string(&mut self) -> Result<Md> {
        let text = self.string()?;
        Ok(self.out.metadata(Metadata::String(&text)))
    }

    fn define_node(&mut self, md: Md) -> Result<()> {
        let distinct = self.eat_word("distinct");
        if self.eat(b'!') {
            self.expect(b'{')?;
            let mut operands = SmallVec::<[Md; 16]>::new();
            self.list(b'}', |parser| parser.metadata().map(|operand| operands.push(operand)))?;
            self.out.define_metadata(md, Metadata::Tuple(&operands), distinct);
            return Ok(());
        }
        match if self.lex.token == Token::Metadata { self.lex.text } else { b"" } {
            b"DIExpression" => {
                let words = self.expression_words()?;
                self.out.define_metadata(md, Metadata::Expression(&words), distinct);
            }
            b"DILocation" => {
                let location = location(&self.debug_fields()?);
                self.out.define_metadata(md, Metadata::Location(location), distinct);
            }
            name => {
                let kind = DiKind::from_keyword(name).ok_or_else(|| self.lex.expected("a metadata node"))?;
                let fields = self.debug_fields()?;
                self.out.define_metadata(md, Metadata::Debug(DiNode { kind, fields: &fields }), distinct);
            }
        }
        Ok(())
    }

    fn expression_words(&mut self) -> Result<SmallVec<[u64; 8]>> {
        self.lex.advance();
        self.expect(b'(')?;
        let mut words = SmallVec::new();
        self.list(b')', |parser| {
            let named = parser.eat_keyword(spelling::debug_number);
            words.push(named.map_or_else(|| parser.unsigned(), |(_, number)| Ok(number.into()))?);
            Ok(())
        })?;
        Ok(words)
    }

    fn debug_fields(&mut self) -> Result<Fields> {
        self.lex.advance();
        self.expect(b'(')?;
        let mut fields = Fields::new();
        self.list(b')', |parser| {
            let key = DiKey::from_keyword(parser.lex.text).filter(|_| parser.lex.token == Token::Label);
            let key = key.ok_or_else(|| parser.lex.expected("a field of debug information"))?;
            if fields.iter().any(|&(earlier, _)| earlier == key) {
                return Err(parser.error(format!("the field '{key}' is given twice")));
            }
            parser.lex.advance();
            fields.push((key, parser.debug_value()?));
            Ok(())
        })?;
        Ok(fields)
    }

    fn debug_value(&mut self) -> Result<DiValue> {
        Ok(match self.lex.token {
            Token::Metadata => DiValue::Md(self.node()?),
            Token::Int if let Some(number) = self.lex.decimal() => {
                self.lex.advance();
                if self.at(b'|') {
                    self.more_flags(DiVocabulary::Flags, number as u32)?
                } else {
                    DiValue::Unsigned(number)
                }
            }
            Token::Int => {
                let words = self.words()?;
                crate::checked::debug_integer(&mut self.out, &words).map_err(|message| self.error(message))?
            }
            Token::String => DiValue::Md(self.metadata_string()?),
            Token::Mark(b'{') => {
                self.lex.advance();
                let mut operands = Vec::new();
                self.list(b'}', |parser| parser.metadata().map(|operand| operands.push(operand)))?;
                DiValue::Md(self.out.metadata(Metadata::Tuple(&operands)))
            }
            Token::Word if matches!(self.lex.text, b"true" | b"false") => {
                self.take(DiValue::Bool(self.lex.text == b"true"))
            }
            Token::Word if let Some((vocabulary, number)) = spelling::debug_number(self.lex.text) => {
                self.lex.advance();
                self.more_flags(vocabulary, number)?
            }
            _ if self.lex.word().starts_with(b"D") => return Err(self.lex.expected("a known DWARF name")),
            _ => DiValue::Md(self.metadata()?),
        })
    }

    fn more_flags(&mut self, vocabulary: DiVocabulary, mut bits: u32) -> Result<DiValue> {
        while self.eat(b'|') {
            bits |= match self.eat_keyword(spelling::debug_number) {
                Some((_, flag)) => flag,
                None => self.unsigned()? as u32,
            };
        }
        Ok(DiValue::Named(vocabulary, bits))
    }

    /// `#dbg_value(...)` and its like.
    pub fn debug_record(&mut self) -> Result<DebugRecord> {
        let kind = RecordKind::from_keyword(self.lex.text).ok_or_else(|| self.lex.expected("a debug record"))?;
        self.lex.advance();
        self.parenthesized(|parser| {
            let mut record = parser.record_operands(kind, false)?;
            parser.expect(b',')?;
            record.location = parser.node()?;
            Ok(record)
        })
    }

    /// All of a record but its location. As arguments of an old `llvm.dbg.*` call, the operands are `typed`.
    pub fn record_operands(&mut self, kind: RecordKind, typed: bool) -> Result<DebugRecord> {
        let mut record = DebugRecord::new(kind);
        let next = |parser: &mut Self| -> Result<()> {
            parser.expect(b',')?;
            // Before LLVM 6 an offset came before the variable.
            if typed && parser.eat_word("i64") {
                parser.unsigned()?;
                parser.expect(b',')?;
            }
            if typed { parser.expect_word("metadata") } else { Ok(()) }
        };
        let next_node = |parser: &mut Self| next(parser).and_then(|()| parser.node());
        if typed {
            self.expect_word("metadata")?;
        }
        if kind == RecordKind::Label {
            record.variable = self.node()?;
            return Ok(record);
        }
        record.is_list = (self.lex.token, self.lex.text) == (Token::Metadata, b"DIArgList");
        if record.is_list {
            self.lex.advance();
            self.expect(b'(')?;
            self.list(b')', |parser| parser.record_value().map(|value| record.values.extend(value)))?;
        } else {
            record.values.extend(self.record_value()?);
        }
        (record.variable, record.expression) = (next_node(self)?, next_node(self)?);
        if kind == RecordKind::Assign {
            record.assign_id = next_node(self)?;
            next(self)?;
            (record.address, record.address_expression) = (self.record_value()?, next_node(self)?);
        }
        Ok(record)
    }

    /// A value, or the empty node that stands for none.
    fn record_value(&mut self) -> Result<Option<Value>> {
        if matches!(self.lex.token, Token::Metadata | Token::Mark(b'!')) {
            return self.node().map(|_| None);
        }
        let pos = self.lex.pos();
        match self.typed_value()? {
            (Type::LABEL | Type::METADATA, _) => Err(Error::new(pos, "a debug record needs a value that is data")),
            (_, value) => Ok(Some(value)),
        }
    }
}

fn location(fields: &[(DiKey, DiValue)]) -> Location {
    let node = DiNode { kind: DiKind::Generic, fields };
    Location {
        line: node.uint(DiKey::Line) as u32,
        column: node.uint(DiKey::Column).try_into().unwrap_or(0),
        scope: node.md(DiKey::Scope),
        inlined_at: node.md(DiKey::InlinedAt),
        implicit: node.is(DiKey::IsImplicitCode),
        atom_group: node.uint(DiKey::AtomGroup) as u32,
        atom_rank: node.uint(DiKey::AtomRank) as u8,
    }
}
