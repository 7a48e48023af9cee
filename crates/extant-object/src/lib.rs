//! One description of a compiled module, and the files that are made from it.
//!
//! An [`Object`] is a table of symbols and a list of [`Atom`]s. An atom is a function or a piece of data: it names its
//! section, and refers to other atoms only through symbols and labels, so atoms can be made in any order and on any
//! thread. Nothing has an offset until the atoms are laid out, in the order in which they were added.

mod assembly;
mod atom;
mod attributes;
mod dwarf;
mod ehabi;
mod elf;
mod fixup;
mod frame;
mod frame_rules;
mod layout;
mod listing;
mod machine;
mod relocate;
mod section;
mod symbol;

use rustc_hash::{FxHashMap, FxHashSet};

pub use atom::{Atom, Reference, Style};
pub use attributes::{Attribute, Attributes};
pub use dwarf::{code_address, symbol_address};
pub use ehabi::{DEPENDENCY as UNWIND_DEPENDENCY, DISTANCE as UNWIND_DISTANCE};
pub use elf::Compression;
pub use fixup::{Fixup, FixupKind, Formula};
pub use frame::INDIRECT_POINTER;
pub use frame_rules::{Frame, FrameRule};
pub use listing::Listing;
pub use machine::{DataRelocations, DwarfFrames, Machine};
/// The numbers of ELF's machines, flags and relocations.
pub use object::elf as abi;
pub use section::{Contents, Group, GroupId, Section, SectionKind};
pub use symbol::{Binding, Label, Role, Symbol, SymbolId, SymbolKind, SymbolTable, Target, Value, Visibility};

/// Why an object could not be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file format has no way to say what an atom or a symbol asks for.
    #[error("{message}")]
    Unrepresentable {
        /// The function or variable at fault, if there is just one.
        symbol: Option<SymbolId>,
        /// What the format cannot express.
        message: String,
    },
    /// Writing the output failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    fn at(symbol: Option<SymbolId>, message: impl Into<String>) -> Self {
        Error::Unrepresentable { symbol, message: message.into() }
    }
}

/// A compiled module.
pub struct Object {
    /// The processor that the code is for.
    pub machine: &'static Machine,
    /// The `e_flags` of the ELF header.
    pub flags: u32,
    /// The build attributes of an ELF file. In assembly, the directives say the same.
    pub attributes: Option<Attributes>,
    /// Whether the linker may rewrite x86-64's loads from the global offset table. Old linkers cannot.
    pub relaxes_got: bool,
    /// How an ELF file's debug sections are compressed.
    pub debug_compression: Option<Compression>,
    /// The name of the source file, for the symbol table.
    pub source_name: Vec<u8>,
    /// The names of the programs that made it.
    pub producers: Vec<Vec<u8>>,
    /// What opens the assembly text: directives, and the text of the handwritten atoms.
    pub directives: String,
    /// Every symbol that an atom defines or may refer to.
    pub symbols: SymbolTable,
    /// The section groups, indexed by [`GroupId`].
    pub groups: Vec<Group>,
    atoms: Vec<Atom>,
    /// The symbols that have been asked for by name.
    imported: FxHashMap<Box<[u8]>, SymbolId>,
    /// Whether that index holds every named symbol yet.
    is_indexed: bool,
    personality_pointers: FxHashMap<SymbolId, SymbolId>,
    pointers: FxHashSet<SymbolId>,
}

impl Object {
    /// An object with symbols, but nothing that defines them yet.
    pub fn new(machine: &'static Machine, symbols: SymbolTable) -> Self {
        Object {
            machine,
            flags: 0,
            attributes: None,
            relaxes_got: true,
            debug_compression: None,
            source_name: Vec::new(),
            producers: Vec::new(),
            directives: String::new(),
            symbols,
            groups: Vec::new(),
            atoms: Vec::new(),
            imported: FxHashMap::default(),
            is_indexed: false,
            personality_pointers: FxHashMap::default(),
            pointers: FxHashSet::default(),
        }
    }

    /// Adds a section group.
    pub fn add_group(&mut self, group: Group) -> GroupId {
        self.groups.push(group);
        GroupId(self.groups.len() as u32 - 1)
    }

    /// Adds an atom after all earlier ones of its section, and whatever it needs that atoms share.
    pub fn add_atom(&mut self, mut atom: Atom) {
        if !atom.imports.is_empty() {
            let symbols: Vec<SymbolId> =
                std::mem::take(&mut atom.imports).into_iter().map(|n| self.import(n)).collect();
            for fixup in &mut atom.fixups {
                if let Target::Import(index) = fixup.target {
                    fixup.target = Target::Symbol(symbols[index as usize]);
                }
            }
        }
        if let Some(personality) =
            atom.frame.as_ref().and_then(|frame| frame.personality).filter(|_| !self.machine.uses_ehabi())
        {
            self.define_personality_pointer(personality);
        }
        let pointer_label = |reference: &Reference| match reference.target {
            Target::Label(label) if label.role == Role::Pointer => Some(label),
            _ => None,
        };
        let pointers: Vec<Label> = atom.references.iter().filter_map(pointer_label).collect();
        // The pointers come afterwards, so that an exception table stays right behind its function.
        self.atoms.push(atom);
        pointers.into_iter().for_each(|label| self.define_pointer(label));
    }

    /// The symbol of this name, which is added as an undefined one if the module has none.
    fn import(&mut self, name: Box<[u8]>) -> SymbolId {
        let (symbols, unseen) = (&mut self.symbols, if self.is_indexed { 0 } else { usize::MAX });
        *self.imported.entry(name).or_insert_with_key(|name| {
            let declared = symbols.iter().take(unseen).find(|(_, s)| s.binding != Binding::Private && s.name == *name);
            declared.map(|(id, _)| id).unwrap_or_else(|| symbols.push(Symbol::undefined(name.clone())))
        })
    }

    /// The same, for assembly text, which may name any number of symbols.
    pub fn symbol_named(&mut self, name: &[u8]) -> SymbolId {
        if !std::mem::replace(&mut self.is_indexed, true) {
            let visible = self.symbols.iter().filter(|(_, symbol)| symbol.binding != Binding::Private);
            self.imported.extend(visible.map(|(id, symbol)| (symbol.name.clone(), id)));
        }
        self.import(name.into())
    }

    /// Adds a symbol that only this object can refer to.
    pub fn add_nameless_symbol(&mut self, value: Value) -> SymbolId {
        self.symbols.push(Symbol { binding: Binding::Private, value, ..Symbol::undefined(Box::default()) })
    }

    fn pointer_atom(&self, section: Section, target: SymbolId) -> Atom {
        let size = self.machine.pointer_size;
        let mut atom = Atom::new(section, size.into());
        atom.push_reference(size, Target::Symbol(target), None, 0);
        atom
    }

    fn define_pointer(&mut self, label: Label) {
        if self.pointers.insert(label.owner) {
            let mut atom = self.pointer_atom(Section::new(b".data.rel.ro", SectionKind::DATA), label.owner);
            atom.labels.push((label, 0));
            self.atoms.push(atom);
        }
    }

    /// Defines `DW.ref.NAME` as gcc and clang do, so that the linker keeps one copy and can merge the CIEs that use it.
    fn define_personality_pointer(&mut self, personality: SymbolId) {
        if self.personality_pointers.contains_key(&personality) {
            return;
        }
        let routine = &self.symbols[personality];
        let shared = matches!(routine.binding, Binding::Global | Binding::Weak);
        let name = [b"DW.ref.", &*routine.name].concat();
        let mut section = Section::new(b".data", SectionKind::DATA);
        let mut symbol = Symbol {
            binding: Binding::Private,
            kind: SymbolKind::Data,
            value: Value::Defined,
            size: Some(self.machine.pointer_size.into()),
            ..Symbol::undefined(name.as_slice().into())
        };
        if shared {
            (symbol.binding, symbol.visibility) = (Binding::Weak, Visibility::Hidden);
        }
        let pointer = self.symbols.push(symbol);
        if shared {
            section = section.with_suffix(&name);
            section.group = Some(self.add_group(Group { name: name.into(), symbol: Some(pointer), deduplicate: true }));
        }
        let mut atom = self.pointer_atom(section, personality);
        atom.symbol = Some(pointer);
        self.atoms.push(atom);
        self.personality_pointers.insert(personality, pointer);
    }
}
