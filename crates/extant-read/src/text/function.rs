//! The body of a function: its blocks, and the names of its values.

use extant_ir::{
    AttrBuilder, Block, Body, DebugRecord, Error, Index, Inst, KeyHash, Label, Md, MdKind, Pos, Result, Type, Value,
    ValueKind,
};

use super::Definition;
use super::instructions::Parsed;
use super::lexer::{Lexer, Name, Token};
use super::parser::Parser;
use crate::{INSTRUCTION_BYTES, checked, forward};

/// The names within one function, and other scratch memory. Values and blocks share their names.
#[derive(Default)]
pub struct Locals {
    /// In ascending order of number. There may be gaps.
    numbered: Vec<(u32, Value)>,
    named: Index<Value>,
    /// About how many instructions the body has.
    expected: usize,
    forward: Vec<Forward>,
    resolved: Vec<Value>,
    records: Vec<DebugRecord>,
    attachments: Vec<(MdKind, Md)>,
    pub(super) operands: Vec<Value>,
    pub(super) attributes: AttrBuilder,
}

/// A use of a name that is not defined yet.
#[derive(Clone, Copy)]
struct Forward {
    pos: Pos,
    ty: Type,
    /// The name, if it is a number; otherwise it is read again from `pos`.
    number: Option<u32>,
}

fn name_of(body: &Body, value: Value) -> &[u8] {
    match value.kind() {
        ValueKind::Inst(inst) => body.name(inst),
        ValueKind::Block(block) => body.block_name(block),
        _ => &[],
    }
}

impl Locals {
    #[inline]
    fn find(&self, body: &Body, name: &Name) -> Option<Value> {
        match *name {
            Name::Number(number) => match self.numbered.get(number as usize) {
                Some(&(found, value)) if found == number => Some(value),
                _ if u64::from(number) >= self.next_number() => None,
                _ => self
                    .numbered
                    .binary_search_by_key(&number, |&(found, _)| found)
                    .ok()
                    .map(|index| self.numbered[index].1),
            },
            Name::Text(ref text) => self.named.find(KeyHash::of(&**text), |value| *name_of(body, value) == **text),
        }
    }

    #[inline]
    fn next_number(&self) -> u64 {
        self.numbered.last().map_or(0, |&(last, _)| u64::from(last) + 1)
    }
}

impl<'a> Parser<'a, '_> {
    /// Parses a body. The cursor is on the function's parameters.
    pub fn function_body(&mut self, definition: Definition) -> Result<()> {
        let locals = &mut *self.locals;
        locals.numbered.clear();
        locals.named.clear();
        locals.forward.clear();
        locals.records.clear();
        locals.attributes.clear();

        let (body, locals) = self.body_and_locals();
        locals.expected = definition.size() / INSTRUCTION_BYTES;
        body.reserve(locals.expected);
        self.parameter_names()?;
        self.lex.seek(definition.body);
        self.expect(b'{')?;
        while self.body().block_count() == 0 || !(self.at(b'}') || self.lex.word() == b"uselistorder") {
            self.block()?;
        }
        while self.eat_word("uselistorder") {
            self.typed_value()?;
            self.expect(b',')?;
            self.expect(b'{')?;
            self.list(b'}', |parser| parser.unsigned().map(drop))?;
        }
        self.expect(b'}')?;
        self.resolve_forward_references()?;
        self.resolve_labels()
    }

    fn parameter_names(&mut self) -> Result<()> {
        let mut index = 0;
        self.parameter_list(|parser| {
            parser.ty()?;
            parser.value_attributes()?;
            let (pos, name) = (parser.lex.pos(), parser.optional_name(Token::Local));
            index += 1;
            parser.define(Inst::from_u32(index - 1).into(), name, pos)
        })
        .map(drop)
    }

    #[inline]
    fn optional_name(&mut self, token: Token) -> Option<Name<'a>> {
        (self.lex.token == token).then(|| self.take(self.lex.name()))
    }

    /// Gives `value` its name, or else the next number.
    #[inline]
    fn define(&mut self, value: Value, name: Option<Name>, pos: Pos) -> Result<()> {
        let next = self.locals.next_number();
        let number = match name {
            Some(Name::Text(text)) if !text.is_empty() => return self.define_named(value, &text, pos),
            Some(Name::Number(number)) => number,
            _ => next as u32,
        };
        if u64::from(number) < next {
            return Err(Error::new(
                pos,
                format!("expected a number of at least {next}, as unnamed values are numbered in order"),
            ));
        }
        self.locals.numbered.push((number, value));
        Ok(())
    }

    fn define_named(&mut self, value: Value, name: &[u8], pos: Pos) -> Result<()> {
        match value.kind() {
            ValueKind::Inst(inst) => self.body().set_name(inst, name),
            ValueKind::Block(block) => self.body().set_block_name(block, name),
            _ => {}
        }
        let (body, hash) = (self.out.view().body, KeyHash::of(name));
        if self.locals.named.find(hash, |other| name_of(body, other) == name).is_some() {
            return Err(Error::new(pos, format!("%{} is defined twice", name.escape_ascii())));
        }
        if self.locals.named.is_empty() {
            self.locals.named.reserve(self.locals.expected);
        }
        self.locals.named.insert(hash, value);
        Ok(())
    }

    /// An operand that must have type `ty`.
    #[inline]
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        if self.lex.token != Token::Local {
            return self.constant(ty);
        }
        let (name, view, pos) = (self.lex.name(), self.out.view(), self.lex.pos());
        let value = match self.locals.find(view.body, &name) {
            Some(value) if view.type_of(value) == ty => value,
            Some(value) => return Err(self.error(checked::mismatch(view, ty, view.type_of(value)))),
            None => {
                let number = if let Name::Number(number) = name { Some(number) } else { None };
                self.locals.forward.push(Forward { pos, ty, number });
                forward::placeholder(self.locals.forward.len() - 1)
            }
        };
        Ok(self.take(value))
    }

    #[inline]
    pub fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    fn block(&mut self) -> Result<()> {
        let (pos, name) = (self.lex.pos(), self.optional_name(Token::Label));
        let block = self.body().add_block();
        self.define(block.into(), name, pos)?;
        while !self.statement(block)? {}
        Ok(())
    }

    /// Parses an instruction or a debug record, and says whether it ends the block.
    #[inline]
    fn statement(&mut self, block: Block) -> Result<bool> {
        if self.lex.token == Token::Hash {
            let record = self.debug_record()?;
            self.locals.records.push(record);
            return Ok(false);
        }
        let (pos, name) = (self.lex.pos(), self.optional_name(Token::Local));
        if name.is_some() {
            self.expect(b'=')?;
        }
        self.locals.operands.clear();
        let statement = self.instruction()?;
        let location = self.attachments()?;
        let data = match statement {
            Parsed::Instruction(data) => data,
            Parsed::Record(record) => {
                self.locals.records.push(DebugRecord { location, ..*record });
                return Ok(false);
            }
        };
        let (body, locals) = self.body_and_locals();
        let inst = body.create(data, &locals.operands);
        body.append(block, inst);
        body.set_pos(inst, pos);
        body.set_location(inst, location);
        body.set_attachments(inst, &locals.attachments);
        if !locals.records.is_empty() {
            locals.records.drain(..).for_each(|record| body.add_record(inst, record));
        }
        if data.ty != Type::VOID {
            self.define(inst.into(), name, pos)?;
        } else if name.is_some() {
            return Err(Error::new(pos, "an instruction that makes no value cannot have a name"));
        }
        Ok(data.opcode.is_terminator())
    }

    /// Collects an instruction's metadata, and returns its location.
    #[inline]
    fn attachments(&mut self) -> Result<Md> {
        let mut location = Md::NULL;
        self.locals.attachments.clear();
        while std::mem::take(&mut self.comma_taken) || self.eat(b',') {
            match self.attachment()? {
                (MdKind::Dbg, md) => location = md,
                other => self.locals.attachments.push(other),
            }
        }
        Ok(location)
    }

    fn look_up(&self, name: &Name, pos: Pos, ty: Type) -> Result<Value> {
        let view = self.view();
        match self.locals.find(view.body, name) {
            Some(value) if view.type_of(value) == ty => Ok(value),
            Some(value) => Err(Error::new(pos, checked::mismatch(view, ty, view.type_of(value)))),
            None => Err(Error::new(pos, format!("%{name} is not defined"))),
        }
    }

    fn name_at(&self, pos: Pos) -> Name<'a> {
        let mut lex: Lexer = self.lex.clone();
        lex.seek(pos);
        lex.name()
    }

    fn resolve_forward_references(&mut self) -> Result<()> {
        self.locals.resolved.clear();
        for index in 0..self.locals.forward.len() {
            let Forward { pos, ty, number } = self.locals.forward[index];
            let value = self.look_up(&number.map_or_else(|| self.name_at(pos), Name::Number), pos, ty)?;
            self.locals.resolved.push(value);
        }
        let (body, locals) = self.body_and_locals();
        forward::resolve(body, &locals.resolved);
        Ok(())
    }

    fn resolve_labels(&mut self) -> Result<()> {
        let Some(uses) = self.symbols.label_uses.get(&self.view().id()) else { return Ok(()) };
        for (label, &pos) in (0..).map(Label).zip(uses) {
            if let Some(block) = self.look_up(&self.name_at(pos), pos, Type::LABEL)?.as_block() {
                self.body().add_label(label, block);
            }
        }
        Ok(())
    }
}
