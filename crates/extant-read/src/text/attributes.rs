//! Attributes and their groups.

use extant_ir::{Attr, AttrSetId, AttrValue, CallConv, Result, Type, spelling};

use super::lexer::Token;
use super::parser::Parser;
use crate::upgrade;

fn find(table: &[(&str, u64)], word: &[u8]) -> Option<u64> {
    table.iter().find(|(name, _)| name.as_bytes() == word).map(|&(_, bits)| bits)
}

fn position(table: &[&str], word: &[u8]) -> Option<u64> {
    table.iter().position(|name| name.as_bytes() == word).map(|index| index as u64)
}

impl Parser<'_, '_> {
    /// The attributes of a parameter or a result.
    #[inline]
    pub fn value_attributes(&mut self) -> Result<AttrSetId> {
        while self.attribute()? {}
        Ok(self.out.attr_set(&mut self.locals.attributes))
    }

    /// The attributes of a function, a call or a variable, among which there may be groups.
    pub fn function_attributes(&mut self) -> Result<AttrSetId> {
        self.more_function_attributes(AttrSetId::default())
    }

    /// The same, joined to `only_group`. A lone group is shared, not copied.
    pub fn more_function_attributes(&mut self, mut only_group: AttrSetId) -> Result<AttrSetId> {
        loop {
            if let (Token::Hash, Some(number)) = (self.lex.token, self.lex.decimal()) {
                let group = self.symbols.attribute_groups.get(&number).copied();
                let group = group.or((!self.symbols.may_be_cut_off).then(AttrSetId::default)).ok_or_else(|| {
                    self.error(format!("attributes #{number} are not defined; the file may be cut off"))
                })?;
                self.lex.advance();
                if self.locals.attributes.is_empty() && only_group == AttrSetId::default() {
                    only_group = group;
                } else {
                    self.locals.attributes.add_all(self.out.view().attrs(group));
                }
            } else if self.lex.word() == b"align" || !self.attribute()? {
                break;
            }
        }
        if self.locals.attributes.is_empty() {
            return Ok(only_group);
        }
        self.locals.attributes.add_all(self.out.view().attrs(only_group));
        upgrade::function_attributes(&mut self.locals.attributes);
        Ok(self.out.attr_set(&mut self.locals.attributes))
    }

    /// `attributes #0 = { ... }`
    pub fn attribute_group(&mut self) -> Result<(u64, AttrSetId)> {
        self.lex.advance();
        let number = self.lex.decimal().filter(|_| self.lex.token == Token::Hash);
        let number = number.ok_or_else(|| self.lex.expected("the number of a group"))?;
        self.lex.advance();
        self.expect(b'=')?;
        self.expect(b'{')?;
        if let Some(&earlier) = self.symbols.attribute_groups.get(&number) {
            self.locals.attributes.add_all(self.out.view().attrs(earlier));
        }
        while !self.eat(b'}') {
            if !self.attribute()? {
                return Err(self.lex.expected("an attribute"));
            }
        }
        upgrade::function_attributes(&mut self.locals.attributes);
        Ok((number, self.out.attr_set(&mut self.locals.attributes)))
    }

    /// Adds one attribute to the set under construction, and says whether there was one.
    #[inline]
    fn attribute(&mut self) -> Result<bool> {
        match self.lex.token {
            Token::Word if self.lex.text == b"noundef" => {
                self.locals.attributes.add(Attr::NoUndef);
                Ok(self.take(true))
            }
            Token::Word | Token::String => self.rarer_attribute(),
            _ => Ok(false),
        }
    }

    fn rarer_attribute(&mut self) -> Result<bool> {
        if self.lex.token == Token::String {
            let key = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { Default::default() };
            self.locals.attributes.add_string(&key, &value);
            return Ok(true);
        }
        let Some(attr) = self.eat_keyword(Attr::from_keyword) else {
            return Ok(upgrade::old_attribute(&mut self.locals.attributes, self.lex.text) && self.take(true));
        };
        let value = match attr {
            Attr::Range => self.parenthesized(|parser| {
                let ty = parser.ty()?;
                parser.range(ty)
            })?,
            Attr::Initializes => return self.initializes().map(|()| true),
            _ if attr.has_type() => AttrValue::Type(self.parenthesized(Self::ty)?),
            _ if attr.has_int() => AttrValue::Int(self.attribute_number(attr)?),
            _ => {
                self.locals.attributes.add(attr);
                return Ok(true);
            }
        };
        self.locals.attributes.add_value(attr, value);
        Ok(true)
    }

    fn range(&mut self, ty: Type) -> Result<AttrValue> {
        if !ty.is_int() {
            return Err(self.error("a range must have an integer type"));
        }
        let low = self.integer(ty)?;
        self.expect(b',')?;
        Ok(AttrValue::Range(low, self.integer(ty)?))
    }

    fn initializes(&mut self) -> Result<()> {
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let range = parser.parenthesized(|parser| parser.range(Type::I64))?;
            parser.locals.attributes.add_value(Attr::Initializes, range);
            Ok(())
        })
    }

    fn attribute_number(&mut self, attr: Attr) -> Result<u64> {
        match attr {
            Attr::Align | Attr::AlignStack => {
                self.eat(b'=');
                Ok(self.alignment()?.bytes())
            }
            Attr::UwTable if !self.at(b'(') => Ok(2),
            _ => self.parenthesized(|parser| match attr {
                Attr::UwTable => parser.keyword("'sync' or 'async'", |word| find(&[("sync", 1), ("async", 2)], word)),
                Attr::AllocSize | Attr::VScaleRange => {
                    let first = parser.unsigned()? as u32;
                    let default = if attr == Attr::AllocSize { u32::MAX } else { first };
                    let second = if parser.eat(b',') { parser.unsigned()? as u32 } else { default };
                    Ok(u64::from(first) << 32 | u64::from(second))
                }
                Attr::AllocKind => parser.alloc_kinds(),
                Attr::Captures => parser.captures(),
                Attr::Memory => parser.memory_effects(),
                Attr::NoFpClass if parser.lex.token == Token::Word => {
                    Ok(std::iter::from_fn(|| parser.eat_keyword(|word| find(spelling::FLOAT_CLASSES, word)))
                        .fold(0, |a, b| a | b))
                }
                _ => parser.unsigned(),
            }),
        }
    }

    fn alloc_kinds(&mut self) -> Result<u64> {
        let unknown = self.lex.expected("kinds of allocation");
        let kinds = self.string()?;
        kinds
            .split(|&byte| byte == b',')
            .try_fold(0, |bits, word| Some(bits | find(spelling::ALLOC_KINDS, word)?))
            .ok_or(unknown)
    }

    fn captures(&mut self) -> Result<u64> {
        let (mut anywhere, mut by_result) = (0, None);
        loop {
            if (self.lex.token, self.lex.text) == (Token::Label, b"ret") {
                by_result = self.take(Some(0));
            }
            if !self.eat_word("none") {
                *by_result.as_mut().unwrap_or(&mut anywhere) |=
                    self.keyword("a part of a pointer", |word| find(spelling::CAPTURES, word))?;
            }
            if !self.eat(b',') {
                return Ok(anywhere << 4 | by_result.unwrap_or(anywhere));
            }
        }
    }

    fn memory_effects(&mut self) -> Result<u64> {
        let mut effects = 0;
        loop {
            let mut affected = u64::MAX;
            if self.lex.token == Token::Label {
                let location = position(&spelling::MEMORY_LOCATIONS, self.lex.text);
                affected = 3 << (2 * location.ok_or_else(|| self.lex.expected("a kind of memory"))?);
                self.lex.advance();
            }
            let access = self.keyword("a kind of access", |word| position(&spelling::MEMORY_ACCESSES, word))?;
            effects = effects & !affected | upgrade::memory_everywhere(access) & affected;
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    #[inline]
    pub fn call_conv(&mut self) -> Result<CallConv> {
        let pos = self.lex.pos();
        let number = match self.lex.word() {
            b"cc" => {
                self.lex.advance();
                self.unsigned()?
            }
            [b'c', b'c', digits @ ..] if let Some(number) = super::lexer::decimal(digits) => self.take(number),
            _ => return Ok(self.eat_keyword(CallConv::from_keyword).unwrap_or_default()),
        };
        if number > 1023 {
            return Err(extant_ir::Error::new(pos, "a calling convention's number must be under 1024"));
        }
        Ok(CallConv(number as u16))
    }
}
