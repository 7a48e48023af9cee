//! Fills the fields whose values the layout decides, and turns the rest into relocations for the linker.

use crate::abi::RelocationType;
use crate::layout::{Layout, Place};
use crate::{Binding, Error, Fixup, Formula, Machine, Object, Reference, SymbolKind, SymbolTable, Target};

/// What a relocation is measured from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Anchor {
    /// The start of a section of the layout.
    Section(u32),
    /// A symbol or a label, which then needs an entry in the symbol table.
    Target(Target),
}

/// A field that the linker fills.
pub(crate) struct Relocation {
    /// Where it is in its section.
    pub offset: u64,
    pub kind: RelocationType,
    pub anchor: Anchor,
    pub addend: i64,
}

/// Patches the atoms, and returns the relocations of each section of the layout.
pub(crate) fn relocate(object: &mut Object, layout: &Layout) -> Result<Vec<Vec<Relocation>>, Error> {
    let resolver = Resolver { machine: object.machine, symbols: &object.symbols, layout };
    let mut sections: Vec<Vec<Relocation>> = layout.sections.iter().map(|_| Vec::new()).collect();
    for (atom, start) in object.atoms.iter_mut().zip(&layout.atoms) {
        let owner = atom.owner();
        let place = |offset: u32| Place { offset: start.offset + u64::from(offset), ..*start };
        let relocations = &mut sections[start.section as usize];
        for fixup in &atom.fixups {
            let field = &mut atom.bytes[fixup.offset as usize..];
            relocations.extend(resolver.fixup(fixup, place(fixup.offset), field).map_err(|e| Error::at(owner, e))?);
        }
        for word in &atom.references {
            let field = &mut atom.bytes[word.offset as usize..][..word.size.into()];
            relocations.extend(resolver.reference(word, place(word.offset), field).map_err(|e| Error::at(owner, e))?);
        }
    }
    Ok(sections)
}

struct Resolver<'a> {
    machine: &'a Machine,
    symbols: &'a SymbolTable,
    layout: &'a Layout,
}

type Outcome = Result<Option<Relocation>, &'static str>;

impl Resolver<'_> {
    fn fixup(&self, fixup: &Fixup, here: Place, field: &mut [u8]) -> Outcome {
        let kind = fixup.kind;
        if kind.formula == Formula::Relative
            && let Some(there) = self.fixed_place(fixup.target)
            && there.section == here.section
            && (kind.patch)(field, distance(here, there).wrapping_add(fixup.addend))
        {
            return Ok(None);
        }
        let by_place = kind.formula != Formula::Symbolic;
        self.relocation(here, kind.relocation, fixup.target, fixup.addend, by_place, |a| (kind.patch)(field, a))
    }

    fn reference(&self, word: &Reference, here: Place, field: &mut [u8]) -> Outcome {
        let mut addend = word.addend;
        if let Some(base) = word.base {
            let base = self.layout.place(base).ok_or("cannot subtract an address that this module does not define")?;
            // As an assembler does, resolve a distance within a section now, unless the target can be preempted.
            if let Some(there) = self.layout.place(word.target)
                && there.section == base.section
                && (base.section != here.section || self.fixed_place(word.target).is_some())
            {
                store(field, distance(base, there).wrapping_add(addend));
                return Ok(None);
            }
            if base.section != here.section {
                return Err("cannot subtract an address in one section from an address in another");
            }
            addend = addend.wrapping_add(distance(base, here));
        }
        let kind = self.machine.data.choose(word.size, word.base.is_some());
        let kind = kind.ok_or("this target has no relocation for an address of this size")?;
        self.relocation(here, kind, word.target, addend, true, |addend| {
            store(field, addend);
            true
        })
    }

    /// Where a target is, if it is defined here and cannot be preempted.
    fn fixed_place(&self, target: Target) -> Option<Place> {
        match target {
            Target::Symbol(id) if !self.symbols[id].is_local() => None,
            Target::Symbol(id) if self.symbols[id].kind == SymbolKind::IndirectFunction => None,
            _ => self.layout.place(target),
        }
    }

    /// Makes a relocation. If only the target's place matters, a label needs no symbol: its section's will do.
    fn relocation(
        &self,
        here: Place,
        kind: RelocationType,
        target: Target,
        addend: i64,
        by_place: bool,
        mut store_addend: impl FnMut(i64) -> bool,
    ) -> Outcome {
        let place = self.fixed_place(target);
        let unnamed = match target {
            Target::Symbol(id) => self.symbols[id].binding == Binding::Private,
            _ if place.is_none() => return Err("refers to a block that this module does not define"),
            _ => true,
        };
        // In a mergeable section the linker finds the entry by symbol plus addend, which must stay within that entry.
        let may_stray = |place: Place| {
            addend != 0 && self.layout.sections[place.section as usize].section.kind.merged_entry_size().is_some()
        };
        let through_section = place.filter(|&place| by_place && unnamed && !may_stray(place));
        let through_section =
            through_section.map(|p| (Anchor::Section(p.section), addend.wrapping_add(p.offset as i64)));
        let mut choices = through_section.into_iter().chain([(Anchor::Target(target), addend)]);
        let (anchor, addend) = choices
            .find(|&(_, addend)| self.machine.explicit_addends || store_addend(addend))
            .ok_or("an offset from a symbol does not fit its instruction")?;
        Ok(Some(Relocation { offset: here.offset, kind, anchor, addend }))
    }
}

fn distance(from: Place, to: Place) -> i64 {
    to.offset.wrapping_sub(from.offset) as i64
}

/// Stores the low bytes of a value: arithmetic on addresses wraps, as it does in the IR.
fn store(field: &mut [u8], value: i64) {
    let size = field.len();
    field.copy_from_slice(&value.to_le_bytes()[..size]);
}
