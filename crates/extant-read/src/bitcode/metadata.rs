//! Blocks of metadata. All of it goes into the module, even where bitcode keeps it with one function.

use extant_ir::{DiNode, Interner, Location, Md, MdKind, Metadata, Module, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::codes::metadata as code;
use super::stream::{Bits, Fields, Record, Section, Stream, cut_off, item, missing};
use super::{Tables, debug};
use crate::checked::Checked;

/// Metadata that has a meaning only within a function's body. Its node is left null.
pub enum Local {
    /// A value by its type and its number.
    Value(Type, u64),
    /// The numbers of the metadata for some values.
    List(Box<[u64]>),
}

/// The metadata of one block, in order.
#[derive(Default)]
pub struct MetadataList {
    pub nodes: Vec<Md>,
    /// By their numbers, which count the module's metadata first.
    pub locals: FxHashMap<u64, Local>,
}

impl MetadataList {
    pub fn append(&mut self, mut other: MetadataList) {
        self.nodes.append(&mut other.nodes);
        self.locals.extend(other.locals);
    }
}

/// Reads a block whose metadata is numbered after what `tables` has.
pub fn read(stream: &Stream, section: Section, module: &mut Module, tables: &Tables) -> Checked<MetadataList> {
    let mut reader = Reader {
        module,
        tables,
        list: MetadataList::default(),
        defined: 0,
        most: section.bit_count(),
        name: Box::default(),
    };
    stream.each_record(section, &mut Record::default(), |record| reader.record(record, stream.blob(record)))?;
    if reader.defined < reader.list.nodes.len() {
        return Err(missing("metadata", (tables.metadata.nodes.len() + reader.list.nodes.len() - 1) as u64));
    }
    Ok(reader.list)
}

/// Pairs of a kind and a node.
pub fn attachments(
    fields: Fields,
    tables: &Tables,
    mut node: impl FnMut(u64) -> Checked<Md>,
) -> Checked<SmallVec<[(MdKind, Md); 4]>> {
    let kind = |number| tables.metadata_kinds.get(&number).copied().ok_or_else(|| missing("kind of metadata", number));
    fields.0.as_chunks().0.iter().map(|&[first, second]| Ok((kind(first)?, node(second)?))).collect()
}

/// The rest of a location, given its two references.
pub fn location(line: u64, column: u64, scope: Md, inlined_at: Md, mut rest: Fields) -> Location {
    let (implicit, atom_group, atom_rank) = (rest.optional() != 0, rest.optional() as u32, rest.optional() as u8);
    Location { line: line as u32, column: column as u16, scope, inlined_at, implicit, atom_group, atom_rank }
}

pub struct Reader<'a> {
    module: &'a mut Module,
    tables: &'a Tables,
    list: MetadataList,
    /// How many of the list's nodes are defined. The rest have only been referred to.
    defined: usize,
    most: usize,
    /// The name for the named metadata that comes next.
    name: Box<[u8]>,
}

impl Reader<'_> {
    pub fn out(&mut self) -> Interner<'_> {
        self.module.interner()
    }

    fn node(&mut self, number: u64) -> Checked<Md> {
        let earlier = &self.tables.metadata.nodes;
        let Some(index) = number.checked_sub(earlier.len() as u64) else { return Ok(earlier[number as usize]) };
        while index >= self.list.nodes.len() as u64 && index < self.most as u64 {
            self.list.nodes.push(self.module.interner().reserve_metadata());
        }
        item(&self.list.nodes, index, "metadata")
    }

    /// The node whose number is `encoded` less one; zero means null.
    pub fn nullable(&mut self, encoded: u64) -> Checked<Md> {
        encoded.checked_sub(1).map_or(Ok(Md::NULL), |number| self.node(number))
    }

    fn next_number(&self) -> u64 {
        (self.tables.metadata.nodes.len() + self.defined) as u64
    }

    fn define(&mut self, metadata: Metadata, distinct: bool) -> Checked<()> {
        let md = self.node(self.next_number())?;
        self.defined += 1;
        self.out().define_metadata(md, metadata, distinct);
        Ok(())
    }

    fn define_local(&mut self, local: Local) -> Checked<()> {
        self.list.locals.insert(self.next_number(), local);
        self.define(Metadata::Null, false)
    }

    fn record(&mut self, record: &Record, blob: &[u8]) -> Checked<()> {
        let mut fields = record.fields();
        match record.code {
            code::INDEX | code::INDEX_OFFSET => {}
            code::STRINGS => self.strings(fields.next()?, fields.next()?, blob)?,
            code::VALUE => {
                let (ty, number) = (self.tables.ty(fields.next()?)?, fields.next()?);
                match self.tables.values.get(number as usize) {
                    Some(&constant) => self.define(Metadata::Value(constant), false)?,
                    None => self.define_local(Local::Value(ty, number))?,
                }
            }
            code::ARG_LIST => self.define_local(Local::List(fields.0.into()))?,
            code::TUPLE | code::DISTINCT_TUPLE => {
                let operands =
                    fields.0.iter().map(|&encoded| self.nullable(encoded)).collect::<Checked<SmallVec<[Md; 16]>>>()?;
                self.define(Metadata::Tuple(&operands), record.code == code::DISTINCT_TUPLE)?;
            }
            code::NAME => self.name = fields.bytes().into_boxed_slice(),
            code::NAMED_NODE => {
                let nodes = fields.0.iter().map(|&number| self.node(number)).collect::<Checked<_>>()?;
                self.module.named_metadata.push((std::mem::take(&mut self.name), nodes));
            }
            code::GLOBAL_ATTACHMENT => {
                let global = self.tables.global(fields.next()?)?;
                let attachments = attachments(fields, self.tables, |number| self.node(number))?;
                self.module[global].attachments.extend(attachments);
            }
            _ => self.debug_node(record)?,
        }
        Ok(())
    }

    /// The blob has the lengths of the strings, and from `offset` on their bytes.
    fn strings(&mut self, count: u64, offset: u64, blob: &[u8]) -> Checked<()> {
        let (lengths, mut bytes) = blob.split_at_checked(offset as usize).ok_or_else(cut_off)?;
        let mut lengths = Bits::new(lengths, 0);
        for _ in 0..count {
            let text = bytes.split_off(..lengths.variable(6) as usize).ok_or_else(cut_off)?;
            self.define(Metadata::String(text), false)?;
        }
        Ok(())
    }

    fn debug_node(&mut self, record: &Record) -> Checked<()> {
        let mut fields = record.fields();
        let distinct = fields.next()? & 1 != 0;
        match record.code {
            code::EXPRESSION => self.define(Metadata::Expression(fields.0), distinct),
            code::LOCATION => {
                let (line, column) = (fields.next()?, fields.next()?);
                let (scope, inlined_at) = (self.node(fields.next()?)?, self.nullable(fields.next()?)?);
                self.define(Metadata::Location(location(line, column, scope, inlined_at, fields)), distinct)
            }
            _ => {
                let (kind, fields) = debug::decode(self, record)?;
                self.define(Metadata::Debug(DiNode { kind, fields: &fields }), distinct)
            }
        }
    }
}
