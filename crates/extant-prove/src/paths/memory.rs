//! Memory on one path: a list of changes, which a read searches from the end.
//!
//! An address shows which object it is in by the base that it adds to. Any other pointer may lead anywhere, but for the
//! allocas whose address has not escaped. What memory holds at the start, and after a call, is an unknown function of
//! the address, and is neither poison nor `undef`.

use std::rc::Rc;

use extant_bits::{Predicate, signed};
use extant_edit::alias::Types;
use extant_ir::{Const, Md, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::Term;
use crate::encoder::{Encoder, Unsupported};
use crate::semantics::Lane;

/// How deeply one read may follow copies and partial writes.
const MAX_DEPTH: u32 = 200;
/// The most elements of a constant that a read at an unknown offset chooses from.
const MAX_CHOICES: u64 = 64;

/// What an address is an offset from. Objects are named by the index of their address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    Local(usize),
    Global(usize),
    /// A parameter, by its position.
    Argument(usize),
    /// It may be in any of the first so many allocas that have escaped.
    Unknown(usize),
}

/// Some bytes of memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place<'t> {
    pub address: Term<'t>,
    pub size: Term<'t>,
    pub root: Root,
    /// What the address is known to be a multiple of.
    pub align: u64,
    /// The `!tbaa` tag of the access.
    pub tag: Option<Md>,
}

impl<'t> Place<'t> {
    /// `size` bytes from `offset` on.
    pub fn part(self, offset: Term<'t>, size: u64) -> Self {
        let align = offset.as_constant().map_or(1, |offset| 1 << (offset as u64 | self.align).trailing_zeros());
        Place { address: self.address + offset, size: self.size.number(size), align, ..self }
    }

    pub fn contains(self, address: Term<'t>) -> Term<'t> {
        (address - self.address).compare(Predicate::Ult, self.size)
    }

    pub fn overlaps(self, other: Self) -> Term<'t> {
        (self.contains(other.address) & !other.size.is_zero()) | (other.contains(self.address) & !self.size.is_zero())
    }
}

/// What a write puts in its place.
#[derive(Clone, Copy)]
pub(super) enum Content<'t> {
    Value(Lane<'t>),
    /// One byte, repeated.
    Fill(Lane<'t>),
    /// What another place held just before.
    Copy(Place<'t>),
    /// `undef`, in all of an alloca.
    Undefined,
}

/// The memory that a call can get at.
#[derive(Clone, Default)]
pub(super) struct Reach {
    /// Whether that is all but the allocas.
    pub is_wide: bool,
    pub roots: Vec<Root>,
}

#[derive(Clone)]
enum Change<'t> {
    Write(Place<'t>, Content<'t>),
    /// A call has written what it likes, which goes by this name.
    Clobber(Reach, String),
}

/// An alloca.
pub(super) struct Local<'t> {
    pub place: Place<'t>,
    pub is_live: bool,
    /// The allocas whose addresses have been stored in it.
    holds: Vec<usize>,
}

pub(super) struct Memory<'t, 'a> {
    pub encoder: Encoder<'t, 'a>,
    /// The position of each parameter that is a pointer, by the index of its value.
    pub arguments: FxHashMap<usize, usize>,
    pub locals: FxHashMap<usize, Local<'t>>,
    /// The allocas that unknown code may know of.
    pub escaped: Vec<usize>,
    /// Those, and the allocas that a call has had for its own duration, in order.
    pub shown: Vec<usize>,
    /// The places that have been written since a call could last see them.
    pub unseen: Vec<Place<'t>>,
    /// The reads of more than a byte from unknown contents, with the name of those.
    wide_reads: Vec<(String, Term<'t>, Term<'t>)>,
    changes: Vec<Change<'t>>,
    types: Rc<Types>,
    undefs: usize,
}

fn join<'t>(low: Lane<'t>, high: Lane<'t>) -> Lane<'t> {
    Lane { bits: high.bits.concat(low.bits), poison: low.poison | high.poison }
}

fn add_new(list: &mut Vec<usize>, item: usize) -> bool {
    !list.contains(&item) && {
        list.push(item);
        true
    }
}

impl<'t, 'a> Memory<'t, 'a> {
    pub fn new(encoder: Encoder<'t, 'a>, types: Rc<Types>) -> Self {
        let (arguments, locals, escaped, shown, unseen, wide_reads, changes, undefs) = Default::default();
        Memory { encoder, arguments, locals, escaped, shown, unseen, wide_reads, changes, types, undefs }
    }

    /// The present moment, for [`Memory::read`].
    pub fn now(&self) -> usize {
        self.changes.len()
    }

    pub fn root(&mut self, address: Term<'t>) -> Root {
        let is_root =
            |part: Term| self.encoder.objects.contains_key(&part.index) || self.arguments.contains_key(&part.index);
        match address.base(is_root).map(|base| base.index) {
            Some(base) if self.locals.contains_key(&base) => Root::Local(base),
            Some(base) => self.arguments.get(&base).map_or(Root::Global(base), |&position| Root::Argument(position)),
            None => {
                self.locals_in(address).into_iter().for_each(|local| self.escape(local));
                Root::Unknown(self.escaped.len())
            }
        }
    }

    /// The allocas whose addresses `term` is computed from.
    pub fn locals_in(&self, term: Term<'t>) -> Vec<usize> {
        if self.locals.is_empty() {
            return Vec::new();
        }
        term.leaves().map(|leaf| leaf.index).filter(|leaf| self.locals.contains_key(leaf)).collect()
    }

    pub fn escape(&mut self, local: usize) {
        if add_new(&mut self.escaped, local) {
            self.show(local);
        }
    }

    /// Lets a call look into `local`.
    pub fn show(&mut self, local: usize) {
        add_new(&mut self.shown, local);
        std::mem::take(&mut self.local(local).holds).into_iter().for_each(|held| self.escape(held));
    }

    fn local(&mut self, local: usize) -> &mut Local<'t> {
        self.locals.get_mut(&local).expect("it has been allocated")
    }

    pub fn allocate(&mut self, place: Place<'t>) {
        self.locals.insert(place.address.index, Local { place, is_live: true, holds: Vec::new() });
        self.set_live(place.address.index, true);
    }

    /// Starts or ends the lifetime of `local`.
    pub fn set_live(&mut self, local: usize, is_live: bool) {
        let (place, was_live) = (self.local(local).place, std::mem::replace(&mut self.local(local).is_live, is_live));
        self.local(local).holds.clear();
        self.unseen.retain(|written| written.root != place.root);
        if was_live && is_live && self.shown.contains(&local) {
            self.unseen.push(place);
        }
        self.changes.push(Change::Write(place, Content::Undefined));
    }

    pub fn write(&mut self, place: Place<'t>, content: Content<'t>) {
        let held = match content {
            Content::Value(lane) => self.locals_in(lane.bits),
            Content::Copy(Place { root: Root::Local(source), .. }) => self.local(source).holds.clone(),
            _ => Vec::new(),
        };
        match place.root {
            Root::Local(local) if !self.escaped.contains(&local) => self.local(local).holds.extend(held),
            _ => held.into_iter().for_each(|held| self.escape(held)),
        }
        if !self.unseen.contains(&place) {
            self.unseen.push(place);
        }
        self.changes.push(Change::Write(place, content));
    }

    pub fn clobber(&mut self, reach: Reach, name: String) {
        self.changes.push(Change::Clobber(reach, name));
    }

    pub fn may_be_one(&self, a: Root, b: Root) -> bool {
        match (a, b) {
            (Root::Local(local), Root::Unknown(count)) | (Root::Unknown(count), Root::Local(local)) => {
                self.escaped.iter().take(count).any(|&escaped| escaped == local)
            }
            (Root::Local(_), _) | (_, Root::Local(_)) | (Root::Global(_), Root::Global(_)) => a == b,
            _ => true,
        }
    }

    pub fn reaches(&self, reach: &Reach, root: Root) -> bool {
        reach.is_wide && !matches!(root, Root::Local(_)) || reach.roots.iter().any(|&own| self.may_be_one(own, root))
    }

    /// Whether the tags of two accesses promise that they are apart.
    pub fn differ_in_type(&self, a: Place, b: Place) -> bool {
        a.tag.zip(b.tag).is_some_and(|(a, b)| !self.types.may_alias(self.encoder.view, a, b))
    }

    pub fn is_constant(&self, root: Root) -> bool {
        matches!(root, Root::Global(base) if self.encoder.objects.get(&base).is_some_and(|object| object.is_constant))
    }

    /// A term that stands for all that `reach` holds.
    pub fn summary(&self, reach: &Reach) -> Term<'t> {
        let terms = self.encoder.terms;
        let (mut summary, mut start) = (terms.constant(64, 0), "start");
        for change in self.changes.iter().rev() {
            let (place, name, what) = match change {
                Change::Clobber(written, name) => {
                    start = name;
                    if written.is_wide && !reach.roots.iter().any(|root| matches!(root, Root::Local(_))) {
                        break;
                    }
                    summary = terms.unknown(&format!("after {name}"), 64, &[summary]);
                    continue;
                }
                Change::Write(place, _) if !self.reaches(reach, place.root) => continue,
                Change::Write(place, Content::Value(lane)) => (place, "stored", lane.bits),
                Change::Write(place, Content::Fill(lane)) => (place, "filled", lane.bits),
                Change::Write(place, Content::Copy(source)) => (place, "copied", source.address),
                Change::Write(_, Content::Undefined) => continue,
            };
            summary = terms.unknown(name, 64, &[summary, place.address, place.size, what]);
        }
        terms.unknown(&format!("since {start}"), 64, &[summary])
    }

    /// That each wide read agrees with the bytes that it is made of.
    pub fn consistency(&self) -> Term<'t> {
        let terms = self.encoder.terms;
        terms.all(self.wide_reads.iter().flat_map(|&(ref name, address, value)| {
            (0..value.width() / 8)
                .map(move |at| terms.unknown(name, 8, &[address + address.number(at)]).equals(value.extract(8 * at, 8)))
        }))
    }

    /// What `place`, whose size is a constant, held at `moment`.
    pub fn read(&mut self, place: Place<'t>, moment: usize) -> Result<Lane<'t>, Unsupported> {
        self.read_at(place, moment, 0)
    }

    fn read_at(&mut self, place: Place<'t>, moment: usize, depth: u32) -> Result<Lane<'t>, Unsupported> {
        self.encoder.check_size()?;
        let size = place.size.as_constant().filter(|_| depth < MAX_DEPTH).ok_or("it is too large")? as u64;
        if self.is_constant(place.root) {
            return self.read_constant(place, size);
        }
        for at in (0..moment).rev() {
            let (written, content) = match self.changes[at] {
                Change::Clobber(ref reach, ref name) if self.reaches(reach, place.root) => {
                    return Ok(self.unknown(name.clone(), place, size));
                }
                Change::Write(written, Content::Undefined) if written.root == place.root => return Ok(self.undef(size)),
                Change::Clobber(..) | Change::Write(_, Content::Undefined) => continue,
                Change::Write(written, _) if !self.may_be_one(written.root, place.root) => continue,
                Change::Write(written, content) => (written, content),
            };
            let (offset, number) = (place.address - written.address, |value: i128| place.size.number(value as u128));
            if let Some((start, length)) = offset.as_constant().zip(written.size.as_constant()) {
                let (start, size) = (signed(offset.width(), start), i128::from(size));
                let (from, to) = ((-start).max(0), (length as i128 - start).min(size));
                if from >= to {
                    continue;
                }
                let mut value = self.content(content, number(start + from), (to - from) as u64, at, depth)?;
                if from > 0 {
                    value = join(self.read_at(place.part(number(0), from as u64), at, depth + 1)?, value);
                }
                if to < size {
                    value = join(value, self.read_at(place.part(number(to), (size - to) as u64), at, depth + 1)?);
                }
                return Ok(value);
            }
            if self.differ_in_type(place, written) {
                continue;
            }
            let earlier = self.read_at(place, at, depth + 1)?;
            if written.size == place.size && size.is_power_of_two() && place.align.min(written.align) >= size {
                return Ok(self.content(content, number(0), size, at, depth)?.if_else(offset.is_zero(), earlier));
            }
            let bytes = (0..size as u32).map(|index| {
                let offset = offset + number(index.into());
                let old = Lane { bits: earlier.bits.extract(8 * index, 8), ..earlier };
                Ok(self
                    .content(content, offset, 1, at, depth)?
                    .if_else(offset.compare(Predicate::Ult, written.size), old))
            });
            return bytes.reduce(|low, high| Ok(join(low?, high?))).expect("a read is not empty");
        }
        Ok(if let Root::Local(_) = place.root { self.undef(size) } else { self.unknown("start".into(), place, size) })
    }

    /// `size` bytes of what was written at `moment`.
    fn content(
        &mut self,
        content: Content<'t>,
        offset: Term<'t>,
        size: u64,
        moment: usize,
        depth: u32,
    ) -> Result<Lane<'t>, Unsupported> {
        Ok(match content {
            Content::Value(lane) => {
                let amount = (offset * offset.number(8u8)).resize(lane.bits.width());
                let bits = match offset.as_constant() {
                    Some(offset) if 8 * offset < lane.bits.width().into() => {
                        lane.bits.extract(8 * offset as u32, 8 * size as u32)
                    }
                    _ => lane.bits.lshr(amount).resize(8 * size as u32),
                };
                Lane { bits, ..lane }
            }
            Content::Fill(byte) => (1..size).fold(byte, |low, _| join(low, byte)),
            Content::Copy(source) => self.read_at(source.part(offset, size), moment, depth + 1)?,
            Content::Undefined => self.undef(size),
        })
    }

    fn undef(&mut self, size: u64) -> Lane<'t> {
        self.undefs += 1;
        Lane::defined(self.encoder.terms.undef(self.encoder.role.number(self.undefs, true), 8 * size as u32))
    }

    fn unknown(&mut self, name: String, place: Place<'t>, size: u64) -> Lane<'t> {
        let value = self.encoder.terms.unknown(&name, 8 * size as u32, &[place.address]);
        if size > 1 {
            self.wide_reads.push((name, place.address, value));
        }
        Lane::defined(value)
    }

    fn read_constant(&mut self, place: Place<'t>, size: u64) -> Result<Lane<'t>, Unsupported> {
        let Some((base, object)) = self.encoder.object(place.address) else {
            return Err("it reads a constant at an address that is not based on it".into());
        };
        let (offset, step) = (place.address - base, place.align.min(object.align));
        let choices = match (object.contents, offset.as_constant()) {
            (Some(_), Some(offset)) if offset + u128::from(size) <= object.size.into() => {
                offset as u64..offset as u64 + 1
            }
            (Some(_), None) if size <= object.size && object.size / step <= MAX_CHOICES => 0..object.size - size + 1,
            _ => 0..0,
        };
        let mut value = None;
        for start in choices.step_by(step as usize) {
            let contents = object.contents.expect("there is a choice");
            let bytes = (start..start + size).map(|at| self.byte_of(contents, at));
            let here = bytes.reduce(|low, high| Ok(join(low?, high?))).expect("a read is not empty")?;
            value = Some(value.map_or(here, |other| here.if_else(offset.equals(offset.number(start)), other)));
        }
        Ok(value.unwrap_or_else(|| {
            self.encoder.inexact = Some("what a constant holds");
            self.unknown("constants".into(), place, size)
        }))
    }

    /// Byte `offset` of a constant. Padding is zero.
    fn byte_of(&mut self, value: Value, offset: u64) -> Result<Lane<'t>, Unsupported> {
        let (view, terms) = (self.encoder.view, self.encoder.terms);
        let (ty, byte) = (view.type_of(value), |byte: u8| Ok(Lane::defined(terms.constant(8, byte.into()))));
        let (index, start) = match (view.constant(value), view.kind(ty)) {
            _ if offset >= view.store_size(ty) => return byte(0),
            (Some(Const::Data(bytes)), _) => return byte(bytes[offset as usize]),
            (_, TypeKind::Array(element, _)) => {
                (offset / view.alloc_size(element), offset - offset % view.alloc_size(element))
            }
            (_, TypeKind::Struct(_)) => {
                let field = view.field_offsets(ty).partition_point(|&start| start <= offset) - 1;
                (field as u64, view.field_offsets(ty)[field])
            }
            _ => {
                let whole = self.encoder.read(value)?.lanes.into_iter().reduce(join).expect("it has bytes");
                return Ok(Lane {
                    bits: whole.bits.resize(8 * view.store_size(ty) as u32).extract(8 * offset as u32, 8),
                    ..whole
                });
            }
        };
        self.byte_of(view.member(value, index).ok_or("it reads an unusual constant")?, offset - start)
    }
}
