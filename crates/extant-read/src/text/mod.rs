//! The reader of LLVM's text.
//!
//! Text may use anything before it defines it, so [`outline`] first finds the top-level entities and gives each
//! name its handle. The entities are then parsed, in an order in which each kind needs only the kinds before it.
//! Bodies are passed over, except for what they may add to the module (see [`implied`]).

mod attributes;
mod calls;
mod constants;
mod function;
mod globals;
mod implied;
mod instructions;
mod lexer;
mod metadata;
mod outline;
mod parser;
mod types;

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use extant_ir::{AttrSetId, Body, ComdatId, Error, GlobalId, Label, Md, Module, Pos, Result, Type};
use rustc_hash::FxHashMap;

use crate::checked;
pub use function::Locals;
use lexer::Name;
use outline::{Entity, EntityKind};
use parser::Parser;

/// What the module's names stand for.
#[derive(Default)]
struct Symbols<'a> {
    types: FxHashMap<Name<'a>, Type>,
    globals: FxHashMap<Name<'a>, GlobalId>,
    /// Where an undeclared intrinsic is called with more types than one: the declaration for each further type.
    overloads: FxHashMap<(GlobalId, Type), GlobalId>,
    comdats: FxHashMap<Cow<'a, [u8]>, ComdatId>,
    attribute_groups: FxHashMap<u64, AttrSetId>,
    /// Whether a group that is not defined is an error. Otherwise it is empty, as in LLVM.
    may_be_cut_off: bool,
    /// Metadata by its number; null where there is none.
    metadata: Vec<Md>,
    /// Metadata whose number is too large for a table.
    sparse_metadata: FxHashMap<u64, Md>,
    labels: FxHashMap<(GlobalId, Name<'a>), Label>,
    /// For each function, where each of its labels is first named.
    label_uses: FxHashMap<GlobalId, Vec<Pos>>,
}

impl Symbols<'_> {
    #[inline]
    fn numbered_metadata(&self, number: u64) -> Option<Md> {
        let dense = self.metadata.get(number as usize).and_then(|md| md.non_null());
        dense.or_else(|| self.sparse_metadata.get(&number).copied())
    }
}

/// Where the parts of a function's definition are.
#[derive(Clone, Copy)]
struct Definition {
    params: Pos,
    body: Pos,
    end: Pos,
}

impl Definition {
    /// The length of the body's text.
    fn size(self) -> usize {
        (self.end.0 - self.body.0) as usize
    }
}

/// The text of a module whose bodies are yet to be read.
pub struct Bodies<'a> {
    source: &'a [u8],
    symbols: Symbols<'a>,
    definitions: SecondaryMap<GlobalId, Option<Definition>>,
}

pub fn read(source: &[u8]) -> Result<(Module, Bodies<'_>)> {
    let mut module = Module::default();
    let mut bodies = Bodies { source, symbols: Symbols::default(), definitions: SecondaryMap::new() };
    let entities = outline::find_entities(source, &mut module, &mut bodies.symbols)?;
    bodies.definitions.resize(module.globals.len());
    bodies.symbols.may_be_cut_off = outline::may_be_cut_off(source, &entities);
    bodies
        .parse_entities(&mut module, &entities, |kind| matches!(kind, EntityKind::Setting | EntityKind::TypeAlias))?;
    bodies.parse_entities(&mut module, &entities, |kind| matches!(kind, EntityKind::Struct(_)))?;
    module.set_layout(module.layout().clone());
    for entity in &entities {
        if let EntityKind::Struct(ty) = entity.kind {
            checked::type_depth(module.view(), ty).map_err(|message| Error::new(entity.start, message))?;
        }
    }
    bodies.parse_entities(&mut module, &entities, |kind| kind == EntityKind::AttributeGroup)?;
    implied::declare_intrinsics(source, &entities, &mut module, &mut bodies.symbols)?;
    implied::find_labels(source, &entities, &mut bodies.symbols);
    bodies.parse_entities(&mut module, &entities, |kind| {
        matches!(kind, EntityKind::Global(_) | EntityKind::Comdat(_) | EntityKind::NamedMetadata)
    })?;
    bodies.parse_entities(&mut module, &entities, |kind| matches!(kind, EntityKind::Metadata(_)))?;
    bodies.check_labels_have_bodies()?;
    merge_named_metadata(&mut module);
    Ok((module, bodies))
}

/// A name that is defined again gains more operands.
fn merge_named_metadata(module: &mut Module) {
    let mut places = FxHashMap::default();
    for (name, nodes) in std::mem::take(&mut module.named_metadata) {
        let place = *places.entry(name.clone()).or_insert(module.named_metadata.len());
        match module.named_metadata.get_mut(place) {
            Some((_, earlier)) => earlier.extend(nodes),
            None => module.named_metadata.push((name, nodes)),
        }
    }
}

impl Bodies<'_> {
    fn parse_entities(
        &mut self,
        module: &mut Module,
        entities: &[Entity],
        wanted: fn(EntityKind) -> bool,
    ) -> Result<()> {
        let mut scratch = Locals::default();
        for entity in entities.iter().filter(|entity| wanted(entity.kind)) {
            let mut parser = Parser::new(self.source, entity.start, module.interner(), &self.symbols, &mut scratch);
            let (mut alias, mut group) = (None, None);
            match entity.kind {
                EntityKind::Setting => parser.setting()?,
                EntityKind::TypeAlias => alias = Some(parser.type_alias()?),
                EntityKind::Struct(ty) => parser.struct_definition(ty)?,
                EntityKind::AttributeGroup => group = Some(parser.attribute_group()?),
                EntityKind::Comdat(id) => parser.comdat_definition(id)?,
                EntityKind::Global(id) => self.definitions[id] = parser.global(id, entity)?,
                EntityKind::NamedMetadata => parser.named_metadata()?,
                EntityKind::Metadata(md) => parser.metadata_definition(md)?,
                EntityKind::Ignored => continue,
            }
            if parser.lex.pos() != entity.end {
                return Err(parser.lex.expected("a top-level entity"));
            }
            self.symbols.types.extend(alias);
            self.symbols.attribute_groups.extend(group);
        }
        Ok(())
    }

    fn check_labels_have_bodies(&self) -> Result<()> {
        let bodiless = self.symbols.label_uses.iter().filter(|&(&function, _)| self.definitions[function].is_none());
        match bodiless.map(|(_, uses)| uses[0]).min() {
            Some(pos) => Err(Error::new(pos, "blockaddress needs a function that has a body")),
            None => Ok(()),
        }
    }

    pub fn read(&self, module: &Module, body: &mut Body, locals: &mut Locals) -> Result<()> {
        let definition = self.definitions[body.id()].expect("the function is defined");
        Parser::new(self.source, definition.params, body.interner(module), &self.symbols, locals)
            .function_body(definition)
    }

    pub fn size(&self, function: GlobalId) -> usize {
        self.definitions[function].map_or(0, Definition::size)
    }
}
