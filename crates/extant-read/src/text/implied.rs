//! The two things that a body can add to its module: intrinsics that are called without a declaration, and
//! labels for blocks whose address is taken.
//!
//! A substring search finds the few entities that may hold either. Only those are split into tokens, so that a
//! comment or a string is never taken for the real thing.

use std::collections::BTreeMap;

use extant_ir::{Function, Global, GlobalKind, Intrinsic, Label, Module, Pos, Result, Type, TypeKind, View};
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
            {
                let ty = Parser::new(source, call, module.interner(), symbols, &mut Locals::default()).called_type()?;
                declarations.entry((lex.text, ty)).or_insert(lex.pos());
            }
            lex.advance();
        }
    }
    for ((name, ty), pos) in declarations {
        let kind = GlobalKind::Function(Function { intrinsic: Intrinsic::from_name(name), ..Function::default() });
        let id = module.globals.push(Global { pos, ..Global::new(name, ty, kind) });
        let first = *symbols.globals.entry(Name::Text(name.into())).or_insert(id);
        if first != id {
            symbols.overloads.insert((first, ty), id);
            module[id].name = overload_name(module.view(), name, ty, symbols.overloads.len());
        }
    }
    Ok(())
}

/// A name that still spells the intrinsic, and that `serial` makes unique. LLVM corrects the suffix as it reads.
fn overload_name(view: View, name: &[u8], function: Type, serial: usize) -> Box<[u8]> {
    let result = view.as_function_type(function).map_or(Type::VOID, |function| function.result);
    let lanes = view.lanes(result).map(|count| format!("v{count}")).unwrap_or_default();
    let lane = match view.kind(view.scalar_type(result)) {
        TypeKind::Int(bits) => format!("i{bits}"),
        TypeKind::Float(kind) => format!("f{}", kind.bits()),
        _ => "p0".to_owned(),
    };
    [name, format!(".{lanes}{lane}.{serial}").as_bytes()].concat().into()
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
