//! The reader of LLVM's bitcode, from version 15 to 22.
//!
//! The module's blocks are indexed, and then read in an order in which each needs only those before it. Of a
//! function's block only the start is read at that time, for what it adds to the module: its metadata, and the
//! blocks whose addresses it takes. Summaries, symbol tables and use-list orders are skipped.

mod attributes;
mod calls;
mod codes;
mod constants;
mod debug;
mod function;
mod globals;
mod instructions;
mod metadata;
mod stream;
mod types;

use extant_ir::{Attributes, Body, Error, GlobalId, Label, MdKind, Module, Pos, Result, Type, Value};
use rustc_hash::FxHashMap;

use crate::checked::Checked;
use codes::block;
pub use function::Locals;
use metadata::MetadataList;
use stream::{Entry, Record, Section, Stream, item};

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = &0x0B17_C0DE_u32.to_le_bytes();

pub fn is_bitcode(source: &[u8]) -> bool {
    source.starts_with(MAGIC) || source.starts_with(WRAPPER_MAGIC)
}

/// What the module's numbers stand for.
#[derive(Default)]
struct Tables {
    types: Vec<Type>,
    /// The globals, then the constants that functions share.
    values: Vec<Value>,
    attribute_lists: Vec<Attributes>,
    metadata: MetadataList,
    metadata_kinds: FxHashMap<u64, MdKind>,
    bundle_tags: Vec<Box<[u8]>>,
    sync_scopes: Vec<Box<[u8]>>,
}

impl Tables {
    #[inline]
    fn ty(&self, number: u64) -> Checked<Type> {
        item(&self.types, number, "type")
    }

    /// The list whose number is `encoded` less one; zero means none.
    #[inline]
    fn attributes(&self, encoded: u64) -> Checked<Attributes> {
        encoded
            .checked_sub(1)
            .map_or(Ok(Attributes::default()), |number| item(&self.attribute_lists, number, "attribute list"))
    }

    fn global(&self, number: u64) -> Checked<GlobalId> {
        item(&self.values, number, "global")?.as_global().ok_or_else(|| stream::missing("global", number))
    }
}

/// What is known of a body before it is read.
struct Definition {
    section: Section,
    /// Its own metadata, which is numbered after the module's.
    metadata: MetadataList,
    /// A label is the number of its block.
    labels: Vec<Label>,
}

/// The bitcode of a module whose bodies are yet to be read.
pub struct Bodies<'a> {
    stream: Stream<'a>,
    tables: Tables,
    definitions: FxHashMap<GlobalId, Definition>,
}

fn invalid(message: String) -> Error {
    Error::new(Pos::NONE, format!("cannot read this bitcode: {message}"))
}

pub fn read(source: &[u8]) -> Result<(Module, Bodies<'_>)> {
    let stream = Stream::new(unwrap(source).map_err(invalid)?);
    let mut bodies = Bodies { stream, tables: Tables::default(), definitions: FxHashMap::default() };
    let mut module = Module::default();
    bodies.read_module(&mut module).map_err(invalid)?;
    Ok((module, bodies))
}

/// The bitcode within a wrapper, whose third and fourth words are its offset and its size.
fn unwrap(source: &[u8]) -> Checked<&[u8]> {
    if !source.starts_with(WRAPPER_MAGIC) {
        return Ok(source);
    }
    let word = |index: usize| source.as_chunks().0.get(index).map(|&bytes| u32::from_le_bytes(bytes) as usize);
    let inner = word(2).zip(word(3)).and_then(|(offset, size)| source.get(offset..offset + size));
    inner.filter(|inner| inner.starts_with(MAGIC)).ok_or_else(stream::cut_off)
}

impl<'a> Bodies<'a> {
    fn read_module(&mut self, module: &mut Module) -> Checked<()> {
        let (section, strings) = self.module_and_string_table()?;
        let (mut records, mut sections) = (Vec::new(), Vec::new());
        let (mut cursor, mut record) = (self.stream.enter(section), Record::default());
        loop {
            match cursor.next(&mut record)? {
                Entry::Record => records.push(record.clone()),
                Entry::Block(section) => sections.push(section),
                Entry::End => break,
            }
        }
        let each = |id| sections.iter().copied().filter(move |section| section.id == id);
        each(block::SHARED_ABBREVIATIONS).try_for_each(|section| self.stream.read_shared_abbreviations(section))?;
        let (stream, tables) = (&self.stream, &mut self.tables);
        each(block::TYPES).try_for_each(|section| types::read(stream, section, module, tables))?;
        let mut groups = attributes::Groups::default();
        for section in each(block::ATTRIBUTE_GROUPS) {
            groups = attributes::read_groups(stream, section, &mut module.interner(), tables)?;
        }
        for section in each(block::ATTRIBUTE_LISTS) {
            tables.attribute_lists = attributes::read_lists(stream, section, &mut module.interner(), &groups)?;
        }
        sections.iter().try_for_each(|&section| read_names(stream, section, module, tables))?;

        let references = globals::read(&records, strings, module, tables)?;
        let mut labels = Vec::new();
        for section in each(block::CONSTANTS) {
            let mut values = Vec::new();
            constants::Reader::default().read(stream, section, &mut module.interner(), tables, &mut values)?;
            tables.values.append(&mut values);
            constants::find_labels(stream, section, &mut record, tables, &mut labels)?;
        }
        references.resolve(module, tables)?;
        for section in each(block::METADATA) {
            tables.metadata.append(metadata::read(stream, section, module, tables)?);
        }
        self.read_openings(module, each(block::FUNCTION).collect(), labels)
    }

    fn module_and_string_table(&self) -> Checked<(Section, &'a [u8])> {
        let (mut found, mut strings) = (None, None);
        for section in self.stream.top_level()? {
            match section.id {
                block::MODULE if found.replace(section).is_some() => return Err("it holds more than one module".into()),
                block::IDENTIFICATION => self
                    .stream
                    .each_record(section, &mut Record::default(), |record| check_producer(&record.fields().bytes()))?,
                block::STRING_TABLE => self.stream.each_record(section, &mut Record::default(), |record| {
                    strings = Some(self.stream.blob(record));
                    Ok(())
                })?,
                _ => {}
            }
        }
        found
            .zip(strings)
            .ok_or_else(|| "it lacks a module or its string table; the file may be cut off, or very old".into())
    }

    /// Reads each function's block as far as its first instruction.
    fn read_openings(
        &mut self,
        module: &mut Module,
        sections: Vec<Section>,
        mut labels: Vec<(GlobalId, Label)>,
    ) -> Checked<()> {
        let functions: Vec<_> = module.defined_functions().collect();
        if functions.len() != sections.len() {
            return Err(format!("it defines {} functions but has {} bodies", functions.len(), sections.len()));
        }
        let mut record = Record::default();
        for (function, section) in functions.into_iter().zip(sections) {
            let mut definition = Definition { section, metadata: MetadataList::default(), labels: Vec::new() };
            let mut cursor = self.stream.enter(section);
            loop {
                match cursor.next(&mut record)? {
                    Entry::Block(inner) if inner.id == block::CONSTANTS => {
                        constants::find_labels(&self.stream, inner, &mut record, &self.tables, &mut labels)?;
                    }
                    Entry::Block(inner) if inner.id == block::METADATA => {
                        definition.metadata = metadata::read(&self.stream, inner, module, &self.tables)?;
                    }
                    Entry::Record if record.code == codes::inst::BLOCK_COUNT => {}
                    _ => break,
                }
            }
            self.definitions.insert(function, definition);
        }
        labels.sort_unstable();
        labels.dedup();
        for (function, label) in labels {
            self.definitions
                .get_mut(&function)
                .ok_or("blockaddress needs a function that has a body")?
                .labels
                .push(label);
        }
        Ok(())
    }

    pub fn read(&self, module: &Module, body: &mut Body, locals: &mut Locals) -> Result<()> {
        let function = body.id();
        function::read(self, &self.definitions[&function], module, body, locals)
            .map_err(|message| invalid(message).in_function(&module[function].name))
    }

    /// An instruction takes about as many bits here as it takes bytes in text.
    pub fn size(&self, function: GlobalId) -> usize {
        self.definitions.get(&function).map_or(0, |definition| definition.section.bit_count())
    }
}

/// Old records of debug information look like the present ones, but have their fields in other places.
fn check_producer(name: &[u8]) -> Checked<()> {
    const OLDEST: u32 = 11;
    let version = || str::from_utf8(name).ok()?.strip_prefix("LLVM")?.split('.').next()?.parse().ok();
    match version() {
        Some(version @ ..OLDEST) => {
            Err(format!("it comes from LLVM {version}, and the oldest that is read is {OLDEST}"))
        }
        _ => Ok(()),
    }
}

/// Reads `section` if it is one of the blocks that only list names.
fn read_names(stream: &Stream, section: Section, module: &mut Module, tables: &mut Tables) -> Checked<()> {
    if !matches!(section.id, block::BUNDLE_TAGS | block::SYNC_SCOPES | block::METADATA_KINDS) {
        return Ok(());
    }
    stream.each_record(section, &mut Record::default(), |record| {
        let mut fields = record.fields();
        match section.id {
            block::BUNDLE_TAGS => tables.bundle_tags.push(fields.bytes().into_boxed_slice()),
            block::SYNC_SCOPES => tables.sync_scopes.push(fields.bytes().into_boxed_slice()),
            _ => drop(tables.metadata_kinds.insert(fields.next()?, module.interner().md_kind(&fields.bytes()))),
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_old_producers_are_refused() {
        let is_read = |name: &str| super::check_producer(name.as_bytes()).is_ok();
        assert_eq!(
            ["LLVM9.0.1", "LLVM11.0.0", "LLVM20.1.7-rust-1.88.0", "zig 0.14.0"].map(is_read),
            [false, true, true, true]
        );
    }
}
