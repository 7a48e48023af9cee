//! The bytes of an image, once its plan has memory.

use extant_object::Formula;
use rustc_hash::FxHashMap;

use super::WORD;
use super::host::locate_thread_local;
use super::memory::{Block, ByKind, Kind};
use super::plan::{Field, HANDLE, Location, Place, Plan, Target};
use super::native::TLS_DESCRIPTOR;
use crate::machines::{HOST, Want};
use crate::{Binding, Definition, Error};

/// Turns places into addresses.
pub struct Addresses<'a> {
    pub block: &'a Block,
    /// That of the image's `ThreadLocals`.
    pub thread_locals: usize,
}

impl Addresses<'_> {
    pub fn of(&self, Place(kind, offset): Place) -> usize {
        self.block[kind as usize].start.wrapping_add(offset)
    }

    pub fn definition(&self, location: Location) -> Definition {
        match location {
            Location::Own(place) => Definition::Address(self.of(place)),
            Location::OwnThreadLocal(offset) => Definition::ThreadLocal { owner: self.thread_locals, offset },
            Location::Outside(definition) => definition,
        }
    }

    fn plain(&self, target: &Target<'_>, location: Location) -> Result<usize, Error> {
        match self.definition(location) {
            Definition::Address(address) => Ok(address),
            Definition::ThreadLocal { .. } => Err(fault(target, "is thread-local, but is not used as such")),
        }
    }

    /// What `field` takes the address of.
    fn wanted(&self, field: &Field, target: &Target<'_>) -> Result<usize, Error> {
        let made = |place: Option<Place>| Ok(self.of(place.expect("the plan has room for it")));
        match field.relocation.want {
            Want::Call if target.is_called_outside() => made(target.stub),
            Want::Call => self.plain(target, target.own.expect("it is not outside")),
            Want::Slot => made(target.slot),
            Want::Descriptor => made(target.index),
            Want::Index => made(target.index).map(|address| address + WORD),
            Want::Symbol | Want::Paired | Want::Nothing => self.plain(target, target.location()),
        }
    }

    /// The words of a descriptor.
    fn descriptor(&self, target: &Target<'_>) -> Result<[usize; 4], Error> {
        let routine = TLS_DESCRIPTOR.map_or(0, |routine| routine as usize);
        match self.definition(target.location()) {
            Definition::ThreadLocal { owner, offset } => Ok([routine, 0, offset, owner]),
            Definition::Address(address) => match locate_thread_local(address) {
                Some([library, offset]) => Ok([routine, library, offset.wrapping_sub(HOST.tls_bias), 0]),
                None => Err(fault(target, "is used as a thread-local variable, but is none")),
            },
        }
    }
}

fn fault(target: &Target<'_>, what: &str) -> Error {
    Error { symbol: Some(target.name.into()), message: format!("`{}` {what}", target.name.escape_ascii()) }
}

/// The bytes of each kind. Zeros that end the data are left out.
pub struct Contents(pub ByKind<Vec<u8>>);

impl Contents {
    pub fn new(plan: &Plan<'_>, addresses: &Addresses<'_>) -> Result<Contents, Error> {
        let sizes = [Kind::Code, Kind::ReadOnly].map(|kind| plan.extents[kind as usize].size);
        let mut contents = Contents([sizes[0], sizes[1], plan.data_size].map(|size| vec![0; size]));
        for (_, section, place) in plan.sections.iter().filter(|(_, section, _)| !section.bytes.is_empty()) {
            contents.put(*place, section.bytes);
        }
        plan.targets.iter().try_for_each(|target| contents.add_linkage(target, addresses))?;
        contents.relocate(plan, addresses)?;
        Ok(contents)
    }

    pub fn from(&self, Place(kind, offset): Place) -> &[u8] {
        self.0[kind as usize].get(offset..).unwrap_or_default()
    }

    fn put(&mut self, Place(kind, offset): Place, bytes: &[u8]) {
        self.0[kind as usize][offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Fills the slots and the stubs of `target`.
    fn add_linkage(&mut self, target: &Target<'_>, addresses: &Addresses<'_>) -> Result<(), Error> {
        if let Some(slot) = target.slot {
            self.put(slot, &addresses.plain(target, target.location())?.to_le_bytes());
            target.stub.inspect(|&stub| self.put(stub, &HOST.stub([].into_iter(), addresses.of(slot))));
        }
        if let Some(index) = target.index {
            self.put(index, addresses.descriptor(target)?.map(usize::to_le_bytes).as_flattened());
        }
        if let (Some(slot), Some(Location::Own(stub))) = (target.own_slot, target.own) {
            let arguments = target.wrapper.into_iter().flat_map(|wrapper| wrapper.arguments(addresses.of(HANDLE)));
            self.put(stub, &HOST.stub(arguments, addresses.of(slot)));
            if let (Some(_), Some(Binding::To(Definition::Address(callee)))) = (target.wrapper, target.binding) {
                self.put(slot, &callee.to_le_bytes());
            }
        }
        Ok(())
    }

    fn relocate(&mut self, plan: &Plan<'_>, addresses: &Addresses<'_>) -> Result<(), Error> {
        let is_paired = |field: &&Field| field.relocation.want == Want::Paired;
        let has_pairs = plan.fields.iter().any(|field| is_paired(&field));
        let mut values = FxHashMap::default();
        for field in plan.fields.iter().filter(|field| !is_paired(field)).chain(plan.fields.iter().filter(is_paired)) {
            let (target, here, relocation) = (&plan.targets[field.target], addresses.of(field.place), field.relocation);
            let Place(kind, offset) = field.place;
            let bytes = self.0[kind as usize].get_mut(offset..).filter(|bytes| !bytes.is_empty());
            let bytes = bytes.ok_or_else(|| fault(target, "is used outside any section"))?;
            let stored = || (HOST.addend)(relocation.number, bytes.first_chunk().map_or(0, |&b| u32::from_le_bytes(b)));
            let there = addresses.wanted(field, target)?.wrapping_add(field.addend.unwrap_or_else(stored) as usize);
            let value = match relocation.formula {
                _ if is_paired(&field) => *values.get(&there).ok_or_else(|| fault(target, "marks no relocation"))?,
                Formula::Relative => there.wrapping_sub(here),
                Formula::Page => (there & !0xfff).wrapping_sub(here & !0xfff),
                Formula::Absolute | Formula::Symbolic => there,
            };
            if has_pairs {
                values.insert(here, value);
            }
            if !(relocation.patch)(bytes, value as isize as i64) {
                return Err(fault(target, "has an address that does not fit the field that must hold it"));
            }
        }
        Ok(())
    }
}
