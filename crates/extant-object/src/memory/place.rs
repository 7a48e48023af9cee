//! Gives the atoms of a bound object their addresses, copies them there, and fills their fields.

use std::io;
use std::ops::Range;

use super::bind::{Bound, WORD};
use super::pages::{Pages, Protection};
use super::thread_locals::ThreadLocals;
use super::x86_64::PAGE_BYTES;
use crate::layout::{Layout, Place};
use crate::{Atom, Contents, Error, Fixup, Formula, Object, Reference, Section, Target};

const OUT_OF_REACH: &str = "an address does not fit the field that must hold it";

/// Sections that share pages. Zeros come last, so that a huge array puts nothing else out of the code's reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Code,
    ReadOnly,
    Data,
    /// The initial values of thread-local variables.
    Template,
    Zeros,
}

impl Segment {
    const ALL: [Segment; 5] = [Segment::Code, Segment::ReadOnly, Segment::Data, Segment::Template, Segment::Zeros];

    fn of(section: &Section) -> Segment {
        match section.kind {
            kind if kind.executable => Segment::Code,
            kind if kind.thread_local => Segment::Template,
            kind if !kind.writable || section.name.starts_with(b".data.rel.ro") => Segment::ReadOnly,
            kind if kind.contents == Contents::Zeros => Segment::Zeros,
            _ => Segment::Data,
        }
    }
}

/// Where each section and segment is, from the start of the pages.
#[derive(Default)]
struct Offsets {
    sections: Vec<usize>,
    segments: [Range<usize>; Segment::ALL.len()],
    /// The alignment of each segment: the greatest among its sections.
    aligns: [usize; Segment::ALL.len()],
    end: usize,
}

impl Offsets {
    fn new(layout: &Layout) -> Option<Offsets> {
        let mut offsets = Offsets { sections: vec![0; layout.sections.len()], ..Offsets::default() };
        for segment in Segment::ALL {
            let members = layout.sections.iter().enumerate().filter(|(_, s)| Segment::of(&s.section) == segment);
            let align = members.clone().map(|(_, section)| section.align as usize).max().unwrap_or(1);
            let start = offsets.end.checked_next_multiple_of(align.max(PAGE_BYTES))?;
            offsets.end = start;
            for (index, section) in members {
                offsets.sections[index] = offsets.end.checked_next_multiple_of(section.align as usize)?;
                offsets.end = offsets.sections[index].checked_add(section.size as usize)?;
            }
            (offsets.segments[segment as usize], offsets.aligns[segment as usize]) = (start..offsets.end, align);
        }
        Some(offsets)
    }
}

/// An object whose memory has been mapped.
pub struct Placed<'a> {
    object: &'a Object,
    bound: &'a Bound,
    layout: Layout,
    offsets: Offsets,
    pages: Pages,
    thread_locals: Option<Box<ThreadLocals>>,
}

fn refused(what: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::at(None, format!("cannot {what}: {error}"))
}

impl<'a> Placed<'a> {
    pub fn new(object: &'a Object, bound: &'a Bound) -> Result<Self, Error> {
        let layout = Layout::new(object)?;
        let offsets = Offsets::new(&layout).ok_or_else(|| Error::at(None, "the module is too large for memory"))?;
        let align = offsets.aligns.into_iter().fold(PAGE_BYTES, usize::max);
        let pages = Pages::new(offsets.end, align).map_err(refused("get memory for the module"))?;
        let mut placed = Placed { object, bound, layout, offsets, pages, thread_locals: None };
        if bound.thread_locals.is_some() {
            let own =
                ThreadLocals::new(placed.segment(Segment::Template), placed.offsets.aligns[Segment::Template as usize]);
            placed.thread_locals = Some(own.map_err(refused("make room for thread-local variables"))?);
        }
        Ok(placed)
    }

    fn segment(&self, segment: Segment) -> Range<usize> {
        let offsets = &self.offsets.segments[segment as usize];
        self.pages.start() + offsets.start..self.pages.start() + offsets.end
    }

    fn address_at(&self, place: Place) -> usize {
        (self.pages.start() + self.offsets.sections[place.section as usize]).wrapping_add(place.offset as usize)
    }

    /// The address of something that the object defines; for a thread-local variable, its offset in each copy.
    pub fn own_address(&self, target: Target) -> Option<usize> {
        let place = self.layout.place(target)?;
        let is_thread_local = self.layout.sections[place.section as usize].section.kind.thread_local;
        let origin = if is_thread_local { self.segment(Segment::Template).start } else { 0 };
        Some(self.address_at(place).wrapping_sub(origin))
    }

    fn address(&self, target: Target) -> Result<i64, &'static str> {
        let outside = || match target {
            Target::Symbol(symbol) if Some(symbol) == self.bound.thread_locals => {
                self.thread_locals.as_deref().map(|own| std::ptr::from_ref(own) as usize)
            }
            Target::Symbol(symbol) => self.bound.outside.get(&symbol).copied(),
            _ => None,
        };
        let address = self.own_address(target).or_else(outside);
        address.map(|address| address as i64).ok_or("refers to a block that this module does not define")
    }

    pub fn fill(&mut self) -> Result<(), Error> {
        for (index, atom) in self.object.atoms.iter().enumerate() {
            self.fill_atom(atom, self.address_at(self.layout.atoms[index])).map_err(|e| Error::at(atom.owner(), e))?;
        }
        Ok(())
    }

    fn fill_atom(&mut self, atom: &Atom, start: usize) -> Result<(), &'static str> {
        let length = atom.bytes.len();
        self.pages.bytes(start, length).copy_from_slice(&atom.bytes);
        for fixup in &atom.fixups {
            let value = self.fixup_value(fixup, start)?;
            if !(fixup.kind.patch)(&mut self.pages.bytes(start, length)[fixup.offset as usize..], value) {
                return Err(OUT_OF_REACH);
            }
        }
        for word in &atom.references {
            let (value, size) = (self.word_value(word)?, usize::from(word.size));
            self.pages.bytes(start + word.offset as usize, size).copy_from_slice(&value.to_le_bytes()[..size]);
        }
        Ok(())
    }

    fn fixup_value(&self, fixup: &Fixup, atom_start: usize) -> Result<i64, &'static str> {
        let here =
            if fixup.kind.formula == Formula::Relative { atom_start as i64 + i64::from(fixup.offset) } else { 0 };
        Ok(self.address(fixup.target)?.wrapping_add(fixup.addend).wrapping_sub(here))
    }

    fn word_value(&self, word: &Reference) -> Result<i64, &'static str> {
        let base = word.base.map_or(Ok(0), |base| self.address(base))?;
        let value = self.address(word.target)?.wrapping_add(word.addend).wrapping_sub(base);
        // A short distance within the object wraps, as it does in the IR. Any other depends on where things landed.
        let is_inside = |target| self.layout.place(target).is_some();
        let may_wrap = word.base.is_some_and(is_inside) && is_inside(word.target);
        let fits = matches!(value >> (8 * word.size - 1), 0 | -1);
        if may_wrap || fits { Ok(value) } else { Err(OUT_OF_REACH) }
    }

    pub fn protect(&mut self, segment: Segment, protection: Protection) -> Result<(), Error> {
        self.pages.protect(self.segment(segment), protection).map_err(refused("protect the module's memory"))
    }

    /// The functions that the tables of one kind list, by the priorities that end their sections' names.
    pub fn functions_in(&mut self, tables: Contents) -> Vec<usize> {
        let atoms = self.object.atoms.iter().zip(&self.layout.atoms);
        let mut atoms: Vec<_> = atoms.filter(|(atom, _)| atom.section.kind.contents == tables).collect();
        atoms.sort_by_key(|(atom, _)| priority(&atom.section).unwrap_or(u32::MAX));
        let mut functions = Vec::new();
        for (atom, &place) in atoms {
            let start = self.address_at(place);
            let (words, _) = self.pages.bytes(start, atom.bytes.len()).as_chunks::<{ WORD as usize }>();
            functions.extend(words.iter().map(|&word| usize::from_ne_bytes(word)).filter(|&function| function != 0));
        }
        functions
    }

    pub fn into_memory(self) -> (Pages, Option<Box<ThreadLocals>>) {
        (self.pages, self.thread_locals)
    }
}

fn priority(section: &Section) -> Option<u32> {
    str::from_utf8(&section.name).ok()?.rsplit('.').next()?.parse().ok()
}
