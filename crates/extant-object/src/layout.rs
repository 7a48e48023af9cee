//! Gives every atom, symbol and label a place in a section.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Contents, Error, Label, Object, Section, SymbolId, Target, Value};

/// The most bytes that a section may take in a file.
const MAX_STORED_SIZE: u64 = 1 << 32;

/// An offset in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// An index into [`Layout::sections`].
    pub section: u32,
    pub offset: u64,
}

/// A section and what is in it.
pub(crate) struct PlacedSection {
    pub section: Section,
    pub align: u64,
    pub size: u64,
    /// The indices of its atoms, in ascending order.
    pub atoms: Vec<u32>,
}

/// Where everything is.
pub(crate) struct Layout {
    pub sections: Vec<PlacedSection>,
    /// The place of each atom.
    pub atoms: Vec<Place>,
    /// The place and size of each symbol that has one.
    symbols: SecondaryMap<SymbolId, Option<(Place, u64)>>,
    labels: FxHashMap<Label, Place>,
}

impl Layout {
    pub fn new(object: &Object) -> Result<Self, Error> {
        let mut layout = Layout {
            sections: Vec::new(),
            atoms: Vec::with_capacity(object.atoms.len()),
            symbols: SecondaryMap::with_capacity(object.symbols.len()),
            labels: FxHashMap::default(),
        };
        layout.labels.reserve(object.atoms.iter().map(|atom| atom.labels.len()).sum());
        layout.place_atoms(object)?;
        layout.place_aliases(object);
        Ok(layout)
    }

    fn place_atoms(&mut self, object: &Object) -> Result<(), Error> {
        let address_space = u64::MAX >> (65 - 8 * u32::from(object.machine.pointer_size));
        let mut indices: FxHashMap<&Section, u32> = FxHashMap::default();
        for (index, atom) in object.atoms.iter().enumerate() {
            let section = *indices.entry(&atom.section).or_insert_with(|| {
                self.sections.push(PlacedSection {
                    section: atom.section.clone(),
                    align: 1,
                    size: 0,
                    atoms: Vec::new(),
                });
                self.sections.len() as u32 - 1
            });
            let placed = &mut self.sections[section as usize];
            let offset = placed.size.next_multiple_of(atom.align);
            let stored = atom.section.kind.contents != Contents::Zeros;
            let limit = if stored { MAX_STORED_SIZE.min(address_space) } else { address_space };
            placed.size = offset.checked_add(atom.size()).filter(|&size| size <= limit).ok_or_else(|| {
                let name = atom.section.name.escape_ascii();
                Error::at(atom.owner(), format!("section `{name}` would be larger than its limit of {limit} bytes"))
            })?;
            placed.align = placed.align.max(atom.align);
            placed.atoms.push(index as u32);
            self.atoms.push(Place { section, offset });
            if let Some(symbol) = atom.symbol {
                let size = object.symbols[symbol].size.unwrap_or(atom.size());
                self.symbols[symbol] = Some((Place { section, offset }, size));
            }
            for &(label, at) in &atom.labels {
                self.labels.insert(label, Place { section, offset: offset + u64::from(at) });
            }
        }
        Ok(())
    }

    fn place_aliases(&mut self, object: &Object) {
        for (id, symbol) in object.symbols.iter() {
            if let Value::Alias { base, offset } | Value::Label { base, offset } = symbol.value {
                self.symbols[id] = self.symbols[base].map(|(place, size)| {
                    let size = if matches!(symbol.value, Value::Label { .. }) { 0 } else { size };
                    (Place { offset: place.offset.wrapping_add_signed(offset), ..place }, symbol.size.unwrap_or(size))
                });
            }
        }
    }

    /// Where a target is, if this object defines it.
    pub fn place(&self, target: Target) -> Option<Place> {
        match target {
            Target::Symbol(symbol) => self.symbols[symbol].map(|(place, _)| place),
            Target::Label(label) => self.labels.get(&label).copied(),
            Target::Import(_) => unreachable!("imports become symbols when their atom is added"),
        }
    }

    /// The size of a symbol that this object defines.
    pub fn size(&self, symbol: SymbolId) -> Option<u64> {
        self.symbols[symbol].map(|(_, size)| size)
    }
}
