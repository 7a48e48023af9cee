//! Binds the symbols of some objects, and gives a place to each section and to all that a linker would add: room for
//! common symbols, slots for addresses, stubs for far and indirect functions, and indices of thread-local variables.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::LazyLock;

use object::elf;
use rustc_hash::FxHashMap;

use super::input::{self, Input, Section, Segment, Value};
use super::memory::{ByKind, Extent, Kind};
use super::{Loader, WORD, thread_locals};
use crate::machines::{HOST, Relocation, Want};
use crate::{Binding, Claim, Definition, Error, Resolver};

static RELOCATIONS: LazyLock<Vec<Relocation>> = LazyLock::new(|| (HOST.relocations)());

/// A function that glibc links statically into each program, because it passes that program's `__dso_handle` on.
pub struct Wrapper {
    name: &'static [u8],
    callee: &'static [u8],
    /// How many arguments it passes on. Nulls follow them.
    arguments: usize,
    handle_position: usize,
}

static WRAPPERS: [Wrapper; 3] = [
    Wrapper { name: b"atexit", callee: b"__cxa_atexit", arguments: 1, handle_position: 2 },
    Wrapper { name: b"at_quick_exit", callee: b"__cxa_at_quick_exit", arguments: 1, handle_position: 1 },
    Wrapper { name: b"pthread_atfork", callee: b"__register_atfork", arguments: 3, handle_position: 3 },
];

/// Where something is in an image's memory.
#[derive(Clone, Copy)]
pub struct Place(pub Kind, pub usize);

/// Where a section is, if it is loaded.
type Placement = Option<(Segment, Place)>;

/// What `__dso_handle` stands for. No two images share it.
pub const HANDLE: Place = Place(Kind::Code, 0);

#[derive(Clone, Copy)]
pub enum Location {
    Own(Place),
    /// The offset in each thread's copy.
    OwnThreadLocal(usize),
    Outside(Definition),
}

/// A symbol. Those of several objects that have one global name are one.
#[derive(Default)]
pub struct Target<'a> {
    pub name: &'a [u8],
    pub size: usize,
    pub kind: elf::SymbolType,
    pub is_global: bool,
    /// Whether the definition is weak; or if there is none, whether every reference is.
    pub is_weak: bool,
    /// The objects' definition.
    pub own: Option<Location>,
    /// What takes its place.
    pub binding: Option<Binding>,
    is_used: bool,
    /// The function that chooses the code of an ifunc.
    pub chooser: Option<Place>,
    pub wrapper: Option<&'static Wrapper>,
    pub slot: Option<Place>,
    pub stub: Option<Place>,
    /// A word for a descriptor's routine, and then a [`thread_locals::Index`].
    pub index: Option<Place>,
    /// The slot through which the stub of an ifunc or a wrapper jumps. For these, the stub is the definition.
    pub own_slot: Option<Place>,
}

/// A field to fill.
pub struct Field {
    pub place: Place,
    pub relocation: &'static Relocation,
    pub target: usize,
    pub addend: Option<i64>,
}

#[derive(Default)]
pub struct Plan<'a> {
    /// Each with the index of its object.
    pub sections: Vec<(usize, Section<'a>, Place)>,
    pub targets: Vec<Target<'a>>,
    pub fields: Vec<Field>,
    pub extents: ByKind<Extent>,
    /// Where the data that is not all zeros ends.
    pub data_size: usize,
    /// The offsets of the initial values of thread-local variables, among the constants, and their alignment.
    pub template: (Range<usize>, usize),
    pub uses_handle: bool,
    globals: FxHashMap<&'a [u8], usize>,
}

fn damaged() -> Error {
    Error::new("the object is damaged: an index is out of range")
}

impl Target<'_> {
    /// Where its address points.
    pub fn location(&self) -> Location {
        match self.binding {
            Some(Binding::To(definition) | Binding::AddressOnly(definition)) if self.wrapper.is_none() => {
                Location::Outside(definition)
            }
            _ => self.own.expect("each symbol that is used is bound"),
        }
    }

    pub fn is_called_outside(&self) -> bool {
        matches!(self.binding, Some(Binding::To(_))) && self.wrapper.is_none()
    }
}

impl Wrapper {
    /// The position and the value of each argument that it adds.
    pub fn arguments(&self, handle: usize) -> impl Iterator<Item = (usize, usize)> {
        (self.arguments..self.handle_position).map(|position| (position, 0)).chain([(self.handle_position, handle)])
    }
}

/// Whether the loader itself defines `name`.
pub fn is_provided(name: &[u8]) -> bool {
    name == b"__dso_handle" || WRAPPERS.iter().any(|wrapper| wrapper.name == name)
}

impl<'a> Plan<'a> {
    pub fn new<E: From<Error>>(inputs: &[Input<'a>], loader: &Loader, resolve: Resolver<'_, E>) -> Result<Self, E> {
        let mut plan = Plan::default();
        let places = plan.place_sections(inputs)?;
        for (input, places) in inputs.iter().zip(&places) {
            let targets: Vec<usize> =
                input.symbols().map(|symbol| plan.add_symbol(symbol?, places)).collect::<Result<_, _>>()?;
            input.relocations()?.into_iter().try_for_each(|entry| plan.add_field(entry, places, &targets))?;
        }
        plan.bind(loader, resolve)?;
        (0..plan.fields.len()).for_each(|field| plan.provide(field));
        plan.reserve(Kind::Code, usize::from(plan.extents[Kind::Code as usize].size == 0), 1);
        Ok(plan)
    }

    /// Sizes saturate, and are refused when memory is asked for.
    fn reserve(&mut self, kind: Kind, size: usize, align: usize) -> Place {
        let extent = &mut self.extents[kind as usize];
        let offset = extent.size.checked_next_multiple_of(align).unwrap_or(usize::MAX);
        *extent = Extent { size: offset.saturating_add(size), align: extent.align.max(align) };
        Place(kind, offset)
    }

    /// Places each section of each object.
    fn place_sections(&mut self, inputs: &[Input<'a>]) -> Result<Vec<Vec<Placement>>, Error> {
        let mut places: Vec<_> = inputs.iter().map(|input| vec![None; input.section_count()]).collect();
        let mut sections = Vec::new();
        for (object, input) in inputs.iter().enumerate() {
            input.loaded_sections().try_for_each(|section| section.map(|section| sections.push((object, section))))?;
        }
        sections.sort_by_key(|(_, section)| section.segment);
        for (object, section) in sections {
            let place = self.reserve(section.segment.kind(), section.size, section.align);
            let extent = self.extents[place.0 as usize];
            match section.segment {
                Segment::Template => self.template = (0..extent.size, extent.align),
                Segment::Data => self.data_size = extent.size,
                _ => {}
            }
            places[object][section.index] = Some((section.segment, place));
            self.sections.push((object, section, place));
        }
        Ok(places)
    }

    fn add_symbol(&mut self, symbol: input::Symbol<'a>, places: &[Placement]) -> Result<usize, Error> {
        let input::Symbol { name, kind, binding, value, size } = symbol;
        let is_weak = binding == elf::STB_WEAK || matches!(value, Value::Common { .. });
        let own = match value {
            Value::Undefined => None,
            Value::Absolute(address) => Some(Location::Outside(Definition::Address(address))),
            Value::Common { align } => Some(Location::Own(self.reserve(Kind::Data, size, align))),
            Value::InSection { section, offset } => match *places.get(section).ok_or_else(damaged)? {
                Some((Segment::Template, Place(_, start))) => Some(Location::OwnThreadLocal(start.wrapping_add(offset))),
                Some((_, Place(kind, start))) => Some(Location::Own(Place(kind, start.wrapping_add(offset)))),
                None => None,
            },
        };
        let is_global = binding != elf::STB_LOCAL;
        let mut target = Target { name, size, kind, is_global, is_weak, own, ..Target::default() };
        if let (elf::STT_GNU_IFUNC, Some(Location::Own(chooser))) = (kind, own) {
            target.chooser = Some(chooser);
            self.define_as_stub(&mut target, 0);
        }
        let earlier = match is_global.then(|| self.globals.entry(name)) {
            Some(Entry::Occupied(entry)) => *entry.get(),
            entry => {
                entry.map(|entry| entry.or_insert(self.targets.len()));
                self.targets.push(target);
                return Ok(self.targets.len() - 1);
            }
        };
        let other = &mut self.targets[earlier];
        let is_larger_common = matches!(value, Value::Common { .. }) && size > other.size;
        match (other.own.is_some(), own.is_some()) {
            (true, true) if !other.is_weak && !is_weak => {
                let message = format!("`{}` is defined twice", name.escape_ascii());
                return Err(Error { symbol: Some(name.into()), message });
            }
            (true, true) if !other.is_weak || is_weak && !is_larger_common => {}
            (_, true) => *other = Target { is_used: other.is_used, ..target },
            (false, false) => other.is_weak &= is_weak,
            (true, false) => {}
        }
        Ok(earlier)
    }

    fn add_field(
        &mut self,
        entry: input::Relocation,
        places: &[Placement],
        targets: &[usize],
    ) -> Result<(), Error> {
        let target = *targets.get(entry.symbol).ok_or_else(damaged)?;
        let Some(relocation) = RELOCATIONS.iter().find(|known| known.number == entry.kind) else {
            let name = self.targets[target].name;
            let message = format!("relocation {} of `{}` is not supported in memory", entry.kind.0, name.escape_ascii());
            return Err(Error { symbol: Some(name.into()), message });
        };
        if relocation.want != Want::Nothing {
            let (_, Place(kind, start)) = places[entry.section].ok_or_else(damaged)?;
            self.targets[target].is_used = true;
            let place = Place(kind, start.saturating_add(entry.offset));
            self.fields.push(Field { place, relocation, target, addend: entry.addend });
        }
        Ok(())
    }

    fn bind<E: From<Error>>(&mut self, loader: &Loader, resolve: Resolver<'_, E>) -> Result<(), E> {
        let (mut targets, mut missing) = (std::mem::take(&mut self.targets), Vec::new());
        let at = |address| Binding::To(Definition::Address(address));
        for target in &mut targets {
            match (target.own, target.name) {
                (Some(_), name) if target.is_weak => target.binding = resolve(name, Claim::Weak)?,
                (Some(_), _) => {}
                (None, _) if !target.is_used => {}
                (None, b"__dso_handle") => (target.own, self.uses_handle) = (Some(Location::Own(HANDLE)), true),
                (None, b"__tls_get_addr") => target.binding = Some(at(thread_locals::address_of as *const () as usize)),
                (None, name) => {
                    target.binding = resolve(name, Claim::Undefined)?;
                    target.wrapper = WRAPPERS.iter().find(|each| each.name == name && target.binding.is_none());
                    if let Some(wrapper) = target.wrapper {
                        self.define_as_stub(target, wrapper.arguments(0).count());
                        self.uses_handle = true;
                    }
                    let find = || loader.host().find(target.wrapper.map_or(name, |wrapper| wrapper.callee));
                    target.binding = target.binding.or_else(|| find().or(target.is_weak.then_some(0)).map(at));
                    missing.extend(target.binding.is_none().then_some(name));
                }
            }
        }
        self.targets = targets;
        if missing.is_empty() { Ok(()) } else { Err(Error::undefined(&missing).into()) }
    }

    fn reserve_stub(&mut self, arguments: usize) -> Place {
        self.reserve(Kind::Code, HOST.stub((0..arguments).map(|position| (position, 0)), 0).len(), 8)
    }

    fn define_as_stub(&mut self, target: &mut Target<'_>, arguments: usize) {
        target.own = Some(Location::Own(self.reserve_stub(arguments)));
        target.own_slot = Some(self.reserve(Kind::ReadOnly, WORD, WORD));
    }

    /// Makes room for what a field wants.
    fn provide(&mut self, field: usize) {
        let Field { relocation, target: index, .. } = self.fields[field];
        let Target { slot, stub, index: tls_index, .. } = self.targets[index];
        let needs_stub = relocation.want == Want::Call && self.targets[index].is_called_outside();
        if needs_stub && stub.is_none() {
            self.targets[index].stub = Some(self.reserve_stub(0));
        }
        if (needs_stub || relocation.want == Want::Slot) && slot.is_none() {
            self.targets[index].slot = Some(self.reserve(Kind::ReadOnly, WORD, WORD));
        }
        if matches!(relocation.want, Want::Index | Want::Descriptor) && tls_index.is_none() {
            self.targets[index].index = Some(self.reserve(Kind::ReadOnly, 4 * WORD, WORD));
        }
    }
}
