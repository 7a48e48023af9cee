//! The symbol table of an ELF file.

use cranelift_entity::SecondaryMap;
use object::elf;
use object::write::elf::Sym;
use rustc_hash::FxHashMap;

use super::{SectionIndices, Strings};
use crate::layout::{Layout, Place};
use crate::relocate::{Anchor, Relocation};
use crate::{Binding, Label, Object, SymbolId, SymbolKind, Target, Value, Visibility};

/// The entries after the null one, and where to find the entry for anything that has one.
pub(super) struct ElfSymbols {
    pub entries: Vec<Sym>,
    pub first_global: u32,
    /// The index of each group's signature, for the groups in use.
    pub signatures: Vec<u32>,
    of_section: Vec<u32>,
    of_symbol: SecondaryMap<SymbolId, u32>,
    of_label: FxHashMap<Label, u32>,
}

impl ElfSymbols {
    pub fn new(
        object: &Object,
        layout: &Layout,
        relocations: &[Vec<Relocation>],
        indices: &SectionIndices,
        strings: &mut Strings,
    ) -> Self {
        let table = ElfSymbols {
            entries: Vec::with_capacity(object.symbols.len()),
            first_global: 0,
            signatures: Vec::new(),
            of_section: vec![0; layout.sections.len()],
            of_symbol: SecondaryMap::with_capacity(object.symbols.len()),
            of_label: FxHashMap::default(),
        };
        let needed =
            object.symbols.iter().map(|(id, s)| (id, s.binding != Binding::Private && s.value != Value::Undefined));
        let mut builder = Builder { object, layout, indices, strings, needed: needed.collect(), table };
        builder.add_file();
        builder.add_mapping_symbols();
        builder.add_anchors(relocations);
        builder.add_signatures();
        builder.add_symbols(true);
        builder.table.first_global = builder.table.entries.len() as u32 + 1;
        builder.add_symbols(false);
        let mut table = builder.table;
        for (signature, (group, _)) in table.signatures.iter_mut().zip(&indices.groups) {
            if let Some(symbol) = object.groups[group.0 as usize].symbol {
                *signature = table.of_symbol[symbol];
            }
        }
        table
    }

    pub fn index(&self, anchor: Anchor) -> u32 {
        match anchor {
            Anchor::Section(section) => self.of_section[section as usize],
            Anchor::Target(Target::Symbol(symbol)) => self.of_symbol[symbol],
            Anchor::Target(Target::Label(label)) => self.of_label[&label],
            Anchor::Target(Target::Import(_)) => unreachable!("imports become symbols when their atom is added"),
        }
    }
}

struct Builder<'a> {
    object: &'a Object,
    layout: &'a Layout,
    indices: &'a SectionIndices,
    strings: &'a mut Strings,
    /// Whether each symbol of the object gets an entry.
    needed: SecondaryMap<SymbolId, bool>,
    table: ElfSymbols,
}

impl Builder<'_> {
    fn push(&mut self, entry: Sym) -> u32 {
        self.table.entries.push(entry);
        self.table.entries.len() as u32
    }

    fn local(&self, name: u32, kind: elf::SymbolType, place: Option<Place>) -> Sym {
        Sym {
            section: place.map(|place| self.indices.of(place.section)),
            st_name: name,
            st_info: elf::SymbolInfo::new(elf::STB_LOCAL, kind),
            st_other: elf::SymbolOther(0),
            st_shndx: elf::SHN_UNDEF,
            st_value: place.map_or(0, |place| place.offset),
            st_size: 0,
        }
    }

    fn add_file(&mut self) {
        if !self.object.source_name.is_empty() {
            let name = self.strings.add(&self.object.source_name);
            self.push(Sym { st_shndx: elf::SHN_ABS, ..self.local(name, elf::STT_FILE, None) });
        }
    }

    /// Adds mapping symbols, which tell disassemblers and linkers where code and data begin in executable sections.
    fn add_mapping_symbols(&mut self) {
        let Some(code) = self.object.machine.code_marker else { return };
        let (code, data) = (self.strings.add(code.as_bytes()), self.strings.add(b"$d"));
        for placed in self.layout.sections.iter().filter(|placed| placed.section.kind.executable) {
            let mut current = None;
            for &atom in &placed.atoms {
                let (start, atom) = (self.layout.atoms[atom as usize], &self.object.atoms[atom as usize]);
                let inner = atom.literals.iter().flat_map(|range| [(range.start, data), (range.end, code)]);
                let mut markers: Vec<_> =
                    [(0, if atom.is_code() { code } else { data })].into_iter().chain(inner).collect();
                // Of several at one place, the last counts.
                markers.dedup_by(|later, earlier| (later.0 == earlier.0).then(|| *earlier = *later).is_some());
                for (offset, marker) in markers.into_iter().filter(|&(offset, _)| u64::from(offset) < atom.size()) {
                    if current.replace(marker) != Some(marker) {
                        let place = Place { offset: start.offset + u64::from(offset), ..start };
                        self.push(self.local(marker, elf::STT_NOTYPE, Some(place)));
                    }
                }
            }
        }
    }

    fn add_anchors(&mut self, relocations: &[Vec<Relocation>]) {
        for relocation in relocations.iter().flatten() {
            match relocation.anchor {
                Anchor::Section(section) if self.table.of_section[section as usize] == 0 => {
                    let entry = self.local(0, elf::STT_SECTION, Some(Place { section, offset: 0 }));
                    self.table.of_section[section as usize] = self.push(entry);
                }
                Anchor::Target(Target::Symbol(symbol)) => self.needed[symbol] = true,
                Anchor::Target(target @ Target::Label(label)) if !self.table.of_label.contains_key(&label) => {
                    // Its own name would differ between text and bitcode, which number a function's labels differently.
                    let name = self.strings.add(format!(".L{}", self.table.of_label.len()).as_bytes());
                    let index = self.push(self.local(name, elf::STT_NOTYPE, self.layout.place(target)));
                    self.table.of_label.insert(label, index);
                }
                _ => {}
            }
        }
    }

    /// A group is named by a symbol. One that has none gets a local symbol in the group's own section.
    fn add_signatures(&mut self) {
        for (position, (group, _)) in self.indices.groups.iter().enumerate() {
            let group = &self.object.groups[group.0 as usize];
            let index = if let Some(symbol) = group.symbol {
                self.needed[symbol] = true;
                0
            } else {
                let name = self.strings.add(&group.name);
                self.push(Sym { section: Some(position as u32 + 1), ..self.local(name, elf::STT_NOTYPE, None) })
            };
            self.table.signatures.push(index);
        }
    }

    fn add_symbols(&mut self, local: bool) {
        for (id, symbol) in self.object.symbols.iter() {
            if self.needed[id] && symbol.is_local() == local {
                let entry = self.entry(id);
                self.table.of_symbol[id] = self.push(entry);
            }
        }
    }

    fn entry(&mut self, id: SymbolId) -> Sym {
        let symbol = &self.object.symbols[id];
        let binding = match symbol.binding {
            Binding::Private | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match symbol.kind {
            SymbolKind::Unknown => elf::STT_NOTYPE,
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Data => elf::STT_OBJECT,
            SymbolKind::ThreadLocal => elf::STT_TLS,
            SymbolKind::IndirectFunction => elf::STT_GNU_IFUNC,
        };
        let visibility = match symbol.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        let name = self.strings.add_with(|out| self.object.symbols.write_symbol_name(id, out));
        let mut entry = self.local(name, kind, self.layout.place(Target::Symbol(id)));
        entry.st_info = elf::SymbolInfo::new(binding, kind);
        entry.st_other = elf::SymbolOther(visibility.0);
        entry.st_size = self.layout.size(id).or(symbol.size).unwrap_or(0);
        match symbol.value {
            Value::Common { align } => (entry.st_shndx, entry.st_value) = (elf::SHN_COMMON, align),
            Value::Absolute(address) => (entry.st_shndx, entry.st_value) = (elf::SHN_ABS, address),
            _ => {}
        }
        entry
    }
}
