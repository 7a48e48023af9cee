//! The two things that a body can add to its module: intrinsics that are called without a declaration, and
//! labels for blocks whose address is taken.
//!
//! A substring search finds the few entities that may hold either. Only those are split into tokens, so that a
//! comment or a string is never taken for the real thing.

use std::collections::btree_map::{BTreeMap, Entry};

use extant_ir::{Function, Global, GlobalKind, Intrinsic, Label, Module, Pos, Result};
use memchr::memmem;

use super::lexer::{Lexer, Name, Token};
use super::outline::Entity;
use super::parser::Parser;
use super::{Locals, Symbols};

/// The entities that contain `needle` at a place that `matters`.
fn entities_with<'e>(
    source: &[u8],
    entities: &'e [Entity],
    needle: &[u8],
    matters: impl Fn(Pos) -> bool,
) -> Vec<&'e Entity> {
    let places = memmem::find_iter(source, needle).map(|at| Pos(at as u32)).filter(|&pos| matters(pos));
    let mut found: Vec<_> =
        places.filter_map(|pos| entities.get(entities.partition_point(|entity| entity.end <= pos))).collect();
    found.dedup_by_key(|entity| entity.start);
    found
}

pub fn declare_intrinsics<'a>(
    source: &'a [u8],
    entities: &[Entity],
    module: &mut Module,
    symbols: &mut Symbols<'a>,
) -> Result<()> {
    let is_undeclared = |lex: &Lexer, symbols: &Symbols| {
        lex.token == Token::Global && lex.text.starts_with(b"llvm.") && !symbols.globals.contains_key(&lex.name())
    };
    // LLVM declares them in order of their names.
    let mut declarations = BTreeMap::new();
    for entity in entities_with(source, entities, b"@llvm.", |pos| is_undeclared(&Lexer::new(source, pos), symbols)) {
        let mut lex = Lexer::new(source, entity.start);
        let mut last_call = None;
        while lex.pos() < entity.end {
            if matches!(lex.word(), b"call" | b"invoke") {
                last_call = Some(lex.peek().pos());
            } else if is_undeclared(&lex, symbols)
                && let Some(call) = last_call.take()
                && let intrinsic = Intrinsic::from_name(lex.text)
                && intrinsic != Some(Intrinsic::Unknown)
                && let Entry::Vacant(entry) = declarations.entry(lex.text)
            {
                let ty = Parser::new(source, call, module.interner(), symbols, &mut Locals::default()).called_type()?;
                let kind = GlobalKind::Function(Function { intrinsic, ..Function::default() });
                entry.insert(Global { pos: lex.pos(), ..Global::new(lex.text, ty, kind) });
            }
            lex.advance();
        }
    }
    for (name, global) in declarations {
        symbols.globals.insert(Name::Text(name.into()), module.globals.push(global));
    }
    Ok(())
}

pub fn find_labels<'a>(source: &'a [u8], entities: &[Entity], symbols: &mut Symbols<'a>) {
    for entity in entities_with(source, entities, b"blockaddress", |_| true) {
        let mut lex = Lexer::new(source, entity.start);
        while lex.pos() < entity.end {
            if lex.word() == b"blockaddress" {
                let function = lex.peek().peek();
                let block = function.peek().peek();
                if let Some(&function) = symbols.globals.get(&function.name()) {
                    symbols.labels.entry((function, block.name())).or_insert_with(|| {
                        let uses = symbols.label_uses.entry(function).or_default();
                        uses.push(block.pos());
                        Label(uses.len() as u32 - 1)
                    });
                }
            }
            lex.advance();
        }
    }
}
