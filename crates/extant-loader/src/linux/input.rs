//! The parts of an ELF object that the loader reads.

use object::elf::{self, RelocationType};
use object::read::elf::{Crel, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex};

use super::memory::Kind;
use crate::Error;
use crate::machines::HOST;

#[cfg(target_pointer_width = "64")]
type Header = elf::FileHeader64<LE>;
#[cfg(target_pointer_width = "32")]
type Header = elf::FileHeader32<LE>;

impl From<object::read::Error> for Error {
    fn from(error: object::read::Error) -> Error {
        Error::new(format!("the object is damaged: {error}"))
    }
}

/// The order in which sections are placed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Code,
    /// The initial values of thread-local variables.
    Template,
    ReadOnly,
    Data,
    Zeros,
}

impl Segment {
    pub fn kind(self) -> Kind {
        match self {
            Segment::Code => Kind::Code,
            Segment::Template | Segment::ReadOnly => Kind::ReadOnly,
            Segment::Data | Segment::Zeros => Kind::Data,
        }
    }
}

/// A section that is loaded.
pub struct Section<'a> {
    pub index: usize,
    pub name: &'a [u8],
    pub kind: elf::SectionType,
    pub segment: Segment,
    /// Zeros follow these, up to the size.
    pub bytes: &'a [u8],
    pub size: usize,
    pub align: usize,
    /// The index of the section that it describes.
    #[cfg_attr(not(target_arch = "arm"), expect(dead_code, reason = "only Arm has an index for each section of code"))]
    pub link: usize,
}

pub enum Value {
    Undefined,
    Absolute(usize),
    Common { align: usize },
    InSection { section: usize, offset: usize },
}

pub struct Symbol<'a> {
    pub name: &'a [u8],
    pub kind: elf::SymbolType,
    pub binding: elf::SymbolBind,
    pub value: Value,
    pub size: usize,
}

pub struct Relocation {
    pub section: usize,
    pub offset: usize,
    pub kind: RelocationType,
    pub symbol: usize,
    /// None if it is in the field.
    pub addend: Option<i64>,
}

pub struct Input<'a> {
    pub bytes: &'a [u8],
    header: &'a Header,
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
}

impl<'a> Input<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Input<'a>, Error> {
        let header = Header::parse(bytes)?;
        if header.e_type(LE) != elf::ET_REL || header.e_machine(LE) != HOST.elf_machine {
            return Err(Error::new("this is not an object for this machine"));
        }
        let sections = header.sections(LE, bytes)?;
        Ok(Input { bytes, header, sections, symbols: sections.symbols(LE, bytes, elf::SHT_SYMTAB)? })
    }

    pub fn section_count(&self) -> usize {
        self.sections.len()
    }

    pub fn loaded_sections(&self) -> impl Iterator<Item = Result<Section<'a>, Error>> {
        let loaded = self.sections.enumerate().filter(|(_, header)| header.sh_flags(LE).contains(elf::SHF_ALLOC));
        loaded.map(|(index, header)| {
            let (name, kind) = (self.sections.section_name(LE, header)?, header.sh_type(LE));
            let (flags, is_frames) = (header.sh_flags(LE), name == b".eh_frame");
            let segment = match () {
                // So a function with no constants costs the system calls of only one kind of memory.
                () if flags.contains(elf::SHF_EXECINSTR) || is_frames => Segment::Code,
                () if flags.contains(elf::SHF_TLS) => Segment::Template,
                () if !flags.contains(elf::SHF_WRITE) || name.starts_with(b".data.rel.ro") => Segment::ReadOnly,
                () if kind == elf::SHT_NOBITS => Segment::Zeros,
                () => Segment::Data,
            };
            // A word of zeros ends the frames.
            let size = header.sh_size(LE) as usize + if is_frames { 4 } else { 0 };
            let (align, link) = (header.sh_addralign(LE).max(1) as usize, header.sh_link(LE) as usize);
            Ok(Section { index: index.0, name, kind, segment, bytes: header.data(LE, self.bytes)?, size, align, link })
        })
    }

    pub fn symbols(&self) -> impl Iterator<Item = Result<Symbol<'a>, Error>> {
        self.symbols.iter().enumerate().map(|(index, symbol)| {
            let number = symbol.st_value(LE) as usize;
            let value = match self.symbols.symbol_section(LE, symbol, SymbolIndex(index))? {
                Some(section) => Value::InSection { section: section.0, offset: number },
                None if symbol.is_common(LE) => Value::Common { align: number.max(1) },
                None if symbol.is_absolute(LE) || index == 0 => Value::Absolute(number),
                None => Value::Undefined,
            };
            let (name, size) = (self.symbols.symbol_name(LE, symbol)?, symbol.st_size(LE) as usize);
            Ok(Symbol { name, kind: symbol.st_type(), binding: symbol.st_bind(), value, size })
        })
    }

    /// Those of the sections that are loaded.
    pub fn relocations(&self) -> Result<Vec<Relocation>, Error> {
        let mut all = Vec::new();
        for header in self.sections.iter().filter(|header| matches!(header.sh_type(LE), elf::SHT_REL | elf::SHT_RELA)) {
            let section = header.info_link(LE);
            if !self.sections.section(section)?.sh_flags(LE).contains(elf::SHF_ALLOC) {
                continue;
            }
            let plain = header.rel(LE, self.bytes)?.into_iter().flat_map(|table| table.0);
            let explicit = header.rela(LE, self.bytes)?.into_iter().flat_map(|table| table.0);
            let entries = plain
                .map(|entry| (Crel::from_rel(entry, LE), false))
                .chain(explicit.map(|entry| (Crel::from_rela(entry, LE, false), true)));
            all.extend(entries.map(|(entry, is_explicit)| Relocation {
                section: section.0,
                offset: entry.r_offset as usize,
                kind: entry.r_type,
                symbol: entry.r_sym as usize,
                addend: is_explicit.then_some(entry.r_addend),
            }));
        }
        Ok(all)
    }

    /// A copy whose sections say where they are, as a debugger wants it.
    pub fn with_addresses(&self, addresses: impl Iterator<Item = (usize, usize)>) -> Vec<u8> {
        type Entry = <Header as FileHeader>::SectionHeader;
        let mut copy = self.bytes.to_vec();
        for (section, address) in addresses {
            let entry = self.header.e_shoff(LE) as usize + section * size_of::<Entry>();
            let field = &mut copy[entry + std::mem::offset_of!(Entry, sh_addr)..][..size_of::<usize>()];
            field.copy_from_slice(&address.to_le_bytes());
        }
        copy
    }
}
