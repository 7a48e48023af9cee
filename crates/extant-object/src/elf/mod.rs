//! Writes a relocatable ELF file.
//!
//! The sections come in this order: groups, the layout's sections, their relocations, then the symbol and string
//! tables. Everything that can fail is done before the first byte is written, and atoms are copied only to the output.

mod compress;
mod symbols;

use std::io::{self, Read, Write};

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader};
use object::{LittleEndian, elf};

pub use self::compress::Compression;
use self::symbols::ElfSymbols;
use crate::layout::{Layout, PlacedSection};
use crate::relocate::{Relocation, relocate};
use crate::{Atom, Attributes, Contents, Error, GroupId, Object, Section, SectionKind, SymbolKind};

impl Object {
    /// Writes the object as an ELF file.
    pub fn write_elf(mut self, out: &mut dyn Write) -> Result<(), Error> {
        self.add_comment();
        self.atoms.extend(self.attributes.as_ref().map(Attributes::atom));
        if self.machine.uses_ehabi() {
            self.add_unwind_index();
        } else {
            self.add_eh_frame()?;
        }
        let layout = Layout::new(&self)?;
        let relocations = relocate(&mut self, &layout)?;
        let indices = SectionIndices::new(&self, &layout, &relocations);
        let mut strings = Strings(vec![0]);
        let symbols = ElfSymbols::new(&self, &layout, &relocations, &indices, &mut strings);
        let encoder = Encoder::new(LittleEndian, self.machine.pointer_size == 8, self.machine.elf_machine);
        let mut file = File { object: &self, layout: &layout, encoder, strings, sections: Vec::new() };
        file.add_groups(&indices, &symbols);
        file.add_contents(&indices);
        file.compress_debug_sections()?;
        file.add_relocations(&relocations, &indices, &symbols);
        file.add_tables(&indices, &symbols);
        file.write(out)
    }

    fn add_comment(&mut self) {
        let mut atom = Atom::new(Section::new(b".comment", SectionKind::UNLOADED.holding(Contents::Strings(1))), 1);
        atom.bytes = self.producers.iter().flat_map(|name| name.iter().chain([&0])).copied().collect();
        self.atoms.push(atom);
    }
}

/// The string table, which symbols and sections share.
struct Strings(Vec<u8>);

impl Strings {
    fn add_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        let offset = self.0.len() as u32;
        write(&mut self.0);
        self.0.push(0);
        offset
    }

    fn add(&mut self, name: &[u8]) -> u32 {
        self.add_with(|out| out.extend_from_slice(name))
    }
}

/// The index of each section in the file.
struct SectionIndices {
    /// The groups that have members, and the indices of those.
    groups: Vec<(GroupId, Vec<u32>)>,
    symbol_table: u32,
}

impl SectionIndices {
    fn new(object: &Object, layout: &Layout, relocations: &[Vec<Relocation>]) -> Self {
        let mut positions = vec![None; object.groups.len()];
        let mut groups = Vec::new();
        for group in layout.sections.iter().filter_map(|placed| placed.section.group) {
            positions[group.0 as usize].get_or_insert_with(|| {
                groups.push((group, Vec::new()));
                groups.len() - 1
            });
        }
        let first = groups.len() as u32 + 1;
        let mut next = first + layout.sections.len() as u32;
        for (index, (placed, relocations)) in (first..).zip(layout.sections.iter().zip(relocations)) {
            let relocation_section = (!relocations.is_empty()).then_some(next);
            next += u32::from(!relocations.is_empty());
            if let Some(position) = placed.section.group.and_then(|group| positions[group.0 as usize]) {
                groups[position].1.extend([index].into_iter().chain(relocation_section));
            }
        }
        SectionIndices { groups, symbol_table: next }
    }

    /// The index of a section of the layout.
    fn of(&self, section: u32) -> u32 {
        self.groups.len() as u32 + 1 + section
    }
}

enum Body<'a> {
    Atoms(&'a PlacedSection),
    Table(Vec<u8>),
}

struct File<'a> {
    object: &'a Object,
    layout: &'a Layout,
    encoder: Encoder<LittleEndian>,
    strings: Strings,
    /// The sections after the null one.
    sections: Vec<(SectionHeader, Body<'a>)>,
}

impl File<'_> {
    fn add_table(&mut self, name: u32, header: SectionHeader, bytes: Vec<u8>) {
        self.sections
            .push((SectionHeader { sh_name: name, sh_size: bytes.len() as u64, ..header }, Body::Table(bytes)));
    }

    fn add_groups(&mut self, indices: &SectionIndices, symbols: &ElfSymbols) {
        let name = self.strings.add(b".group");
        for ((group, members), &signature) in indices.groups.iter().zip(&symbols.signatures) {
            let flags = if self.object.groups[group.0 as usize].deduplicate { elf::GRP_COMDAT.0 } else { 0 };
            let words = [flags].iter().chain(members).flat_map(|word| word.to_le_bytes()).collect();
            let header = self.encoder.comdat_section_header();
            self.add_table(name, SectionHeader { sh_link: indices.symbol_table, sh_info: signature, ..header }, words);
        }
    }

    fn add_contents(&mut self, indices: &SectionIndices) {
        for placed in &self.layout.sections {
            let first_target = || self.layout.place(self.object.atoms[placed.atoms[0] as usize].fixups[0].target);
            let indexed = (placed.section.kind.contents == Contents::UnwindIndex).then(first_target).flatten();
            let header = SectionHeader {
                sh_name: self.strings.add(&placed.section.name),
                sh_type: section_type(placed.section.kind.contents),
                sh_flags: section_flags(&placed.section),
                sh_link: indexed.map_or(0, |code| indices.of(code.section)),
                sh_size: placed.size,
                sh_addralign: placed.align,
                sh_entsize: placed.section.kind.merged_entry_size().unwrap_or(0).into(),
                ..SectionHeader::default()
            };
            self.sections.push((header, Body::Atoms(placed)));
        }
    }

    /// Compresses each debug section that this makes smaller, if that was asked for.
    fn compress_debug_sections(&mut self) -> io::Result<()> {
        let Some(compression) = self.object.debug_compression else { return Ok(()) };
        let word = self.encoder.address_size();
        for index in 0..self.sections.len() {
            let Body::Atoms(placed) = self.sections[index].1 else { continue };
            let Section { name, kind, .. } = &placed.section;
            if !name.starts_with(b".debug_") || kind.loaded || kind.contents == Contents::Zeros {
                continue;
            }
            let mut plain = Vec::new();
            self.write_atoms(placed, &mut Output { out: &mut plain, position: 0 })?;
            let compressed = compression.apply(&plain, placed.align, word as usize);
            if compressed.len() < plain.len() {
                let (header, body) = &mut self.sections[index];
                header.sh_flags |= elf::SHF_COMPRESSED;
                (header.sh_size, header.sh_addralign) = (compressed.len() as u64, word);
                *body = Body::Table(compressed);
            }
        }
        Ok(())
    }

    fn add_relocations(&mut self, sections: &[Vec<Relocation>], indices: &SectionIndices, symbols: &ElfSymbols) {
        let explicit = self.object.machine.explicit_addends;
        let needs_plain_got = !self.object.relaxes_got && self.object.machine.elf_machine == elf::EM_X86_64;
        for (index, relocations) in sections.iter().enumerate().filter(|(_, relocations)| !relocations.is_empty()) {
            let mut bytes = Vec::with_capacity(relocations.len() * self.encoder.rel_size(explicit) as usize);
            for &Relocation { offset, kind, anchor, addend } in relocations {
                let is_relaxable = matches!(kind, elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX);
                let kind = if is_relaxable && needs_plain_got { elf::R_X86_64_GOTPCREL } else { kind };
                let entry = Rel { r_offset: offset, r_sym: symbols.index(anchor), r_type: kind, r_addend: addend };
                self.encoder.relocation(&mut bytes, explicit, &entry);
            }
            let section = &self.layout.sections[index].section;
            let name = self.strings.add_with(|out| {
                out.extend_from_slice(if explicit { b".rela" } else { b".rel" });
                out.extend_from_slice(&section.name);
            });
            let mut header = self.encoder.relocation_section_header(explicit);
            (header.sh_link, header.sh_info) = (indices.symbol_table, indices.of(index as u32));
            if section.group.is_some() {
                header.sh_flags |= elf::SHF_GROUP;
            }
            self.add_table(name, header, bytes);
        }
    }

    /// Adds the symbol table and the string table, and the symbols' section indices if some need more than 16 bits.
    fn add_tables(&mut self, indices: &SectionIndices, symbols: &ElfSymbols) {
        let mut entries = Vec::with_capacity((symbols.entries.len() + 1) * self.encoder.sym_size() as usize);
        let mut wide_indices = vec![0; 4];
        self.encoder.null_symbol(&mut entries);
        for entry in &symbols.entries {
            wide_indices.extend(self.encoder.symbol(&mut entries, entry).unwrap_or(0).to_le_bytes());
        }
        let wide = wide_indices.iter().any(|&byte| byte != 0);
        let string_table = indices.symbol_table + 1 + u32::from(wide);
        let name = self.strings.add(b".symtab");
        self.add_table(name, self.encoder.symtab_section_header(string_table, symbols.first_global), entries);
        if wide {
            let name = self.strings.add(b".symtab_shndx");
            self.add_table(name, self.encoder.symtab_shndx_section_header(indices.symbol_table), wide_indices);
        }
        let name = self.strings.add(b".strtab");
        let strings = std::mem::take(&mut self.strings.0);
        self.add_table(name, self.encoder.strtab_section_header(), strings);
    }

    /// Gives each section its offset in the file, and returns that of the section headers.
    fn assign_offsets(&mut self) -> u64 {
        let word = self.encoder.address_size();
        let mut end = self.encoder.file_header_size();
        for (header, _) in &mut self.sections {
            // Linkers copy sections out of the file, so a page-aligned one needs no padding here.
            header.sh_offset = end.next_multiple_of(header.sh_addralign.min(word));
            if header.sh_type != elf::SHT_NOBITS {
                end = header.sh_offset + header.sh_size;
            }
        }
        end.next_multiple_of(word)
    }

    fn file_header(&self) -> FileHeader {
        let object = self.object;
        let uses_gnu_extensions = self.layout.sections.iter().any(|placed| placed.section.kind.retained)
            || object.symbols.iter().any(|(_, symbol)| symbol.kind == SymbolKind::IndirectFunction);
        FileHeader {
            os_abi: if uses_gnu_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: object.machine.elf_machine,
            e_entry: 0,
            e_flags: elf::FileFlags(object.flags),
        }
    }

    fn write(mut self, out: &mut dyn Write) -> Result<(), Error> {
        let count = self.sections.len() as u32;
        let e_shoff = self.assign_offsets();
        if !self.encoder.is_64() && e_shoff > u32::MAX.into() {
            return Err(Error::at(None, "the object is too large for a 32-bit ELF file"));
        }
        let layout = FileHeaderLayout { e_shoff, section_num: count + 1, shstrtab_index: count, ..Default::default() };
        let mut bytes = Vec::new();
        self.encoder
            .file_header(&mut bytes, &self.file_header(), &layout)
            .map_err(|e| Error::at(None, e.to_string()))?;
        let mut out = Output { out, position: 0 };
        out.write(&bytes)?;
        bytes.clear();
        self.encoder.null_section_header(&mut bytes, &layout);
        for (header, body) in &self.sections {
            self.encoder.section_header(&mut bytes, header);
            if header.sh_type != elf::SHT_NOBITS {
                out.pad_to(header.sh_offset)?;
                match body {
                    Body::Atoms(placed) => self.write_atoms(placed, &mut out)?,
                    Body::Table(table) => out.write(table)?,
                }
            }
        }
        out.pad_to(e_shoff)?;
        Ok(out.write(&bytes)?)
    }

    fn write_atoms(&self, placed: &PlacedSection, out: &mut Output) -> io::Result<()> {
        let start = out.position;
        let mut nops = Vec::new();
        for &index in &placed.atoms {
            let atom = &self.object.atoms[index as usize];
            let position = start + self.layout.atoms[index as usize].offset;
            if placed.section.kind.executable {
                nops.resize((position - out.position) as usize, 0);
                (self.object.machine.fill_with_nops)(&mut nops);
                out.write(&nops)?;
            }
            out.pad_to(position)?;
            out.write(&atom.bytes)?;
            out.pad_to(position + atom.size())?;
        }
        Ok(())
    }
}

struct Output<'a> {
    out: &'a mut dyn Write,
    position: u64,
}

impl Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.position += bytes.len() as u64;
        self.out.write_all(bytes)
    }

    fn pad_to(&mut self, position: u64) -> io::Result<()> {
        if position > self.position {
            self.position += io::copy(&mut io::repeat(0).take(position - self.position), self.out)?;
        }
        Ok(())
    }
}

fn section_type(contents: Contents) -> elf::SectionType {
    match contents {
        Contents::Bytes | Contents::Constants(_) | Contents::Strings(_) => elf::SHT_PROGBITS,
        Contents::Zeros => elf::SHT_NOBITS,
        Contents::PreInitializers => elf::SHT_PREINIT_ARRAY,
        Contents::Initializers => elf::SHT_INIT_ARRAY,
        Contents::Finalizers => elf::SHT_FINI_ARRAY,
        Contents::Notes => elf::SHT_NOTE,
        Contents::UnwindIndex => elf::SHT_ARM_EXIDX,
        // RISC-V uses the same number.
        Contents::Attributes => elf::SHT_ARM_ATTRIBUTES,
    }
}

fn section_flags(section: &Section) -> elf::SectionFlags {
    section.flags().fold(elf::SectionFlags(0), |all, (flag, _)| all | flag)
}
