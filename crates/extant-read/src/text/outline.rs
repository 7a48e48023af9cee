//! Splits a file into its top-level entities, and gives each name its handle.
//!
//! Only the tokens outside all brackets are made, so a function's body costs one fast search.

use extant_ir::{
    Comdat, ComdatId, ComdatKind, Error, Global, GlobalId, GlobalKind, Md, Module, Pos, Result, Type, Variable,
};

use super::Symbols;
use super::lexer::{Lexer, Name, Token};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntityKind {
    /// The triple, the data layout, the source file's name or module assembly.
    Setting,
    TypeAlias,
    Struct(Type),
    AttributeGroup,
    Comdat(ComdatId),
    Global(GlobalId),
    NamedMetadata,
    Metadata(Md),
    /// A summary entry or a use-list order.
    Ignored,
}

pub struct Entity {
    pub kind: EntityKind,
    pub start: Pos,
    /// Where the next entity starts.
    pub end: Pos,
    /// The last outermost `{`, and the token after its `}`: the body, if this defines a function.
    pub last_braces: Option<(Pos, Pos)>,
}

struct Outliner<'a, 'b> {
    module: &'b mut Module,
    symbols: &'b mut Symbols<'a>,
    /// No table by number is made longer than this.
    table_limit: u64,
    /// The number that a global with an empty name gets.
    next_global: u32,
}

pub fn find_entities<'a>(source: &'a [u8], module: &mut Module, symbols: &mut Symbols<'a>) -> Result<Vec<Entity>> {
    let mut outliner = Outliner { module, symbols, table_limit: source.len() as u64 / 4, next_global: 0 };
    let mut lex =
        Lexer::new(source, Pos(if source.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() as u32 } else { 0 }));
    let mut entities: Vec<Entity> = Vec::new();
    while lex.token != Token::End {
        let start = lex.pos();
        if let Some(kind) = outliner.entity_at(&lex)? {
            if let Some(previous) = entities.last_mut() {
                previous.end = start;
            }
            entities.push(Entity { kind, start, end: Pos(source.len() as u32), last_braces: None });
        }
        let Some(entity) = entities.last_mut() else { return Err(lex.expected("a top-level entity")) };
        if lex.token == Token::Mark(b'{') {
            lex.skip_group(b'{', b'}')?;
            entity.last_braces = Some((start, lex.pos()));
        } else {
            step_over(&mut lex)?;
        }
    }
    Ok(entities)
}

/// Whether LLVM printed the text, and it lacks the metadata that would come after its attribute groups.
pub fn may_be_cut_off(source: &[u8], entities: &[Entity]) -> bool {
    let text = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
    (text.starts_with(b"; ModuleID") || text.starts_with(b"source_filename"))
        && !entities.iter().any(|entity| matches!(entity.kind, EntityKind::NamedMetadata | EntityKind::Metadata(_)))
}

/// Moves past one token, or past a whole group if the token opens one.
pub fn step_over(lex: &mut Lexer) -> Result<()> {
    match lex.token {
        Token::Mark(b'{') => lex.skip_group(b'{', b'}'),
        Token::Mark(b'(') => lex.skip_group(b'(', b')'),
        Token::Mark(b'[') => lex.skip_group(b'[', b']'),
        Token::OpenString => Err(lex.expected("a string")),
        _ => {
            lex.advance();
            Ok(())
        }
    }
}

impl<'a> Outliner<'a, '_> {
    /// Declares the entity that starts at `lex`, if one does.
    fn entity_at(&mut self, lex: &Lexer<'a>) -> Result<Option<EntityKind>> {
        Ok(Some(match lex.token {
            Token::Word => match lex.text {
                b"define" | b"declare" => self.function(lex.clone())?,
                b"attributes" => EntityKind::AttributeGroup,
                b"source_filename" | b"module" => EntityKind::Setting,
                b"target" if lex.peek().token == Token::Word => EntityKind::Setting,
                b"uselistorder" | b"uselistorder_bb" | b"deplibs" => EntityKind::Ignored,
                _ => return Ok(None),
            },
            Token::Global | Token::Local | Token::Comdat | Token::Metadata | Token::Summary => {
                let equals = lex.peek();
                match lex.token {
                    _ if equals.token != Token::Mark(b'=') => return Ok(None),
                    Token::Global => self.global(lex)?,
                    Token::Local => self.named_type(lex, equals.peek().peek())?,
                    Token::Comdat => self.comdat(lex)?,
                    Token::Metadata => self.metadata(lex)?,
                    _ => EntityKind::Ignored,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn function(&mut self, mut lex: Lexer<'a>) -> Result<EntityKind> {
        while lex.token != Token::Global {
            if matches!(lex.token, Token::End | Token::Mark(b'=')) {
                return Err(lex.expected("the name of a function"));
            }
            step_over(&mut lex)?;
        }
        self.global(&lex)
    }

    fn global(&mut self, lex: &Lexer<'a>) -> Result<EntityKind> {
        let id = self.module.globals.push(Global::new(b"", Type::VOID, GlobalKind::Variable(Variable::default())));
        let name = if lex.text.is_empty() { Name::Number(self.next_global) } else { lex.name() };
        if let Name::Number(number) = name {
            self.next_global = number.saturating_add(1);
        }
        once(self.symbols.globals.insert(name, id), '@', lex)?;
        Ok(EntityKind::Global(id))
    }

    fn named_type(&mut self, lex: &Lexer<'a>, body: Lexer) -> Result<EntityKind> {
        let opener = if body.token == Token::Mark(b'<') { body.peek().token } else { body.token };
        if opener != Token::Mark(b'{') && body.word() != b"opaque" {
            return Ok(EntityKind::TypeAlias);
        }
        let ty = self.module.declare_struct(lex.name().text());
        once(self.symbols.types.insert(lex.name(), ty), '%', lex)?;
        Ok(EntityKind::Struct(ty))
    }

    fn comdat(&mut self, lex: &Lexer<'a>) -> Result<EntityKind> {
        let id = self.module.comdats.push(Comdat { name: lex.unescaped().into(), kind: ComdatKind::Any });
        once(self.symbols.comdats.insert(lex.unescaped(), id), '$', lex)?;
        Ok(EntityKind::Comdat(id))
    }

    fn metadata(&mut self, lex: &Lexer<'a>) -> Result<EntityKind> {
        let Some(number) = lex.decimal() else { return Ok(EntityKind::NamedMetadata) };
        once(self.symbols.numbered_metadata(number), '!', lex)?;
        let md = self.module.interner().reserve_metadata();
        if number < self.table_limit {
            let table = &mut self.symbols.metadata;
            table.resize(table.len().max(number as usize + 1), Md::NULL);
            table[number as usize] = md;
        } else {
            self.symbols.sparse_metadata.insert(number, md);
        }
        Ok(EntityKind::Metadata(md))
    }
}

fn once<T>(earlier: Option<T>, sigil: char, lex: &Lexer) -> Result<()> {
    match earlier {
        Some(_) => Err(Error::new(lex.pos(), format!("{sigil}{} is defined twice", lex.name()))),
        None => Ok(()),
    }
}
