//! Turns debug information into atoms of plain data, which serve an object file and assembly text alike.

use gimli::SectionId;
use gimli::write::{Address, Dwarf, FrameDescriptionEntry, FrameTable, RelocationTarget, Sections};
use rustc_hash::FxHashMap;

use crate::frame::{Writer, common_entry};
use crate::{
    Atom, Contents, Error, Frame, Label, Object, Reference, Role, Section, SectionKind, Style, SymbolId, Target, Value,
};

/// The address of a variable or a function, for [`Object::add_dwarf`].
pub fn symbol_address(symbol: SymbolId) -> Address {
    Address::Symbol { symbol: 2 * symbol.0 as usize, addend: 0 }
}

/// An address in this object's own code for `function`, even if another definition replaces it.
pub fn code_address(function: SymbolId, offset: u32) -> Address {
    Address::Symbol { symbol: 2 * function.0 as usize + 1, addend: offset.into() }
}

fn target_of(number: usize) -> Target {
    let symbol = SymbolId((number / 2) as u32);
    if number.is_multiple_of(2) { Target::Symbol(symbol) } else { Target::Label(Label::sole(symbol, Role::Begin)) }
}

fn holds_strings(section: SectionId) -> bool {
    matches!(section, SectionId::DebugStr | SectionId::DebugLineStr)
}

impl Object {
    /// Adds the sections of `dwarf`, and `.debug_frame` for some functions, each with its size.
    pub fn add_dwarf<'a>(
        &mut self,
        mut dwarf: Dwarf,
        frames: impl Iterator<Item = (SymbolId, u32, &'a Frame)>,
    ) -> Result<(), Error> {
        let failure = |error| Error::at(None, format!("cannot write the debug information: {error}"));
        let mut sections = Sections::new(Writer::default());
        dwarf.write(&mut sections).map_err(failure)?;
        self.frame_table(frames).write_debug_frame(&mut sections.debug_frame).map_err(failure)?;
        let (mut written, mut starts) = (Vec::new(), FxHashMap::default());
        sections.for_each_mut(|id, writer| {
            if !writer.bytes.slice().is_empty() {
                starts.insert(id, self.add_nameless_symbol(Value::Defined));
                written.push((id, std::mem::take(writer)));
            }
            Ok::<(), Error>(())
        })?;
        self.atoms.extend(written.into_iter().map(|(id, writer)| section_atom(id, writer, &starts)));
        Ok(())
    }

    fn frame_table<'a>(&self, frames: impl Iterator<Item = (SymbolId, u32, &'a Frame)>) -> FrameTable {
        let (mut table, mut entry) = (FrameTable::default(), common_entry(self.machine));
        entry.fde_address_encoding = gimli::DW_EH_PE_absptr;
        let common = table.add_cie(entry);
        for (function, size, frame) in frames {
            let mut entry = FrameDescriptionEntry::new(code_address(function, 0), size);
            frame.rules.iter().for_each(|&(offset, rule)| entry.add_instruction(offset, rule.instruction()));
            table.add_fde(common, entry);
        }
        table
    }
}

/// The atom for one section. `starts` has a symbol for the start of each.
fn section_atom(id: SectionId, mut writer: Writer, starts: &FxHashMap<SectionId, SymbolId>) -> Atom {
    // The linker moves each string by itself, so each needs a label of its own.
    let string = |section, offset| Label { owner: starts[&section], role: Role::String, number: offset };
    let contents = if holds_strings(id) { Contents::Strings(1) } else { Contents::Bytes };
    let section = Section::new(id.name().as_bytes(), SectionKind::UNLOADED.holding(contents));
    let mut atom = Atom::new(section, if id == SectionId::DebugFrame { 4 } else { 1 });
    atom.symbol = Some(starts[&id]);
    if holds_strings(id) {
        for text in writer.bytes.slice().split_inclusive(|&byte| byte == 0) {
            atom.labels.push((string(id, atom.bytes.len() as u32), atom.bytes.len() as u32));
            atom.push_bytes(text, Style::Text);
        }
        return atom;
    }
    atom.push_bytes(writer.bytes.slice(), Style::Text);
    writer.open_fields.sort_by_key(|field| field.offset);
    atom.references.extend(writer.open_fields.iter().map(|field| {
        let (target, addend) = match field.target {
            RelocationTarget::Symbol(number) => (target_of(number), field.addend),
            RelocationTarget::Section(to) if holds_strings(to) => (Target::Label(string(to, field.addend as u32)), 0),
            RelocationTarget::Section(to) => (Target::Symbol(starts[&to]), field.addend),
        };
        Reference { offset: field.offset as u32, size: field.size, target, base: None, addend }
    }));
    atom
}
