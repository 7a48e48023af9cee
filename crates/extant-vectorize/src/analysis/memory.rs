//! Sorts a loop's accesses into streams, and into the groups that each become one access of a vector.

use extant_edit::build::align_at;
use extant_edit::editor::Editor;
use extant_ir::{Align, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Result;
use super::count::{Count, constant_start};
use super::evolution::{Evolution, Term};
use super::trip::Trip;
use crate::remark::Obstacle;

/// The most elements that an address may move by in a trip: for a load, and for a store.
const MAX_FIELDS: [u64; 2] = [8, 4];
const MAX_ACCESSES: usize = 96;

/// Addresses that differ only by constants.
pub(crate) struct Stream {
    terms: SmallVec<[Term; 3]>,
    pub step: i64,
    /// One of them. Offsets count from where it is in the first trip.
    pub pointer: Value,
    origin: i64,
    /// Whether every trip accesses memory by that one.
    pub is_certain: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    /// The index of its step.
    pub place: usize,
    pub block: usize,
    pub stream: usize,
    pub offset: i64,
    pub ty: Type,
    pub size: i64,
    pub align: Align,
    pub is_store: bool,
    /// Its group and its field in that. A uniform load has none.
    pub member: Option<(usize, u32)>,
}

/// Accesses of the fields of one record in each trip. With a unit stride a record has one field.
pub(crate) struct Group {
    pub stream: usize,
    /// That of the record in the first trip.
    pub offset: i64,
    pub lane: Type,
    pub fields: u32,
    pub align: Align,
    pub is_store: bool,
    pub is_masked: bool,
    /// The step at which it happens: its first load, or its last store.
    pub place: usize,
}

#[derive(Default)]
pub(crate) struct Memory {
    pub streams: Vec<Stream>,
    /// In the order of their steps.
    pub accesses: Vec<Access>,
    pub groups: Vec<Group>,
    /// Whether a group reads up to what the next trip reads, so that there must be a next trip.
    pub reads_ahead: bool,
    /// Whether the first lane has the last trip, since most groups go down.
    pub is_descending: bool,
}

impl Memory {
    pub fn of(editor: &Editor, trip: &Trip, evolution: &mut Evolution, count: &Count) -> Result<Memory> {
        let mut memory = Memory::default();
        for place in 0..trip.steps.len() {
            memory.add_access(editor, trip, evolution, place)?;
        }
        memory.accesses.iter_mut().for_each(|access| {
            access.offset = editor.wrap_offset(access.offset.wrapping_sub(memory.streams[access.stream].origin));
        });
        if memory.accesses.len() > MAX_ACCESSES || memory.accesses.iter().any(|it| it.offset.unsigned_abs() >> 30 != 0)
        {
            return Err(Obstacle::TooLarge);
        }
        // A record starts with the field that the stream comes to first.
        let mut order: Vec<usize> = (0..memory.accesses.len()).collect();
        order.sort_by_key(|&index| memory.accesses[index].offset * memory.step(&memory.accesses[index]).signum());
        for index in order {
            if memory.accesses[index].member.is_none() && !trip.steps[memory.accesses[index].place].is_uniform {
                memory.add_group(editor, trip, count, index)?;
            }
        }
        let direction = |group: &Group| memory.streams[group.stream].step.signum() * i64::from(group.fields);
        memory.is_descending = memory.groups.iter().map(direction).sum::<i64>() < 0;
        Ok(memory)
    }

    /// Whether the lanes of `group` are in another order in memory than in registers.
    pub fn is_reversed(&self, group: &Group) -> bool {
        (self.streams[group.stream].step < 0) != self.is_descending
    }

    pub fn step(&self, access: &Access) -> i64 {
        self.streams[access.stream].step
    }

    /// The step at which `access` comes to happen; none if that is before the loop.
    pub fn new_place(&self, access: &Access) -> Option<usize> {
        access.member.map(|(group, _)| self.groups[group].place)
    }

    pub fn members(&self, group: usize) -> impl Iterator<Item = (&Access, u32)> {
        self.accesses.iter().filter_map(move |access| Some((access, access.member.filter(|it| it.0 == group)?.1)))
    }

    fn add_access(&mut self, editor: &Editor, trip: &Trip, evolution: &mut Evolution, place: usize) -> Result<()> {
        let (view, step) = (editor.view(), &trip.steps[place]);
        let (pointer, ty) = match view[step.inst].opcode {
            Opcode::Load => (step.operands[0], view[step.inst].ty),
            Opcode::Store => (step.operands[1], view.type_of(step.operands[0])),
            _ => return Ok(()),
        };
        let is_certain = trip.is_certain(step.block);
        let form = evolution.of(pointer, is_certain).filter(|_| view.type_of(pointer) == Type::PTR);
        let form = form.filter(|form| form.step != 0 || step.is_uniform).ok_or(Obstacle::Stride)?;
        let known = self.streams.iter().position(|stream| (&stream.terms, stream.step) == (&form.terms, form.step));
        let new = Stream { terms: form.terms, step: form.step, pointer, origin: form.offset, is_certain };
        match known {
            Some(index) if is_certain && !self.streams[index].is_certain => self.streams[index] = new,
            Some(_) => {}
            None => self.streams.push(new),
        }
        self.accesses.push(Access {
            place,
            block: step.block,
            stream: known.unwrap_or(self.streams.len() - 1),
            offset: form.offset,
            ty,
            size: view.store_size(ty) as i64,
            align: view[step.inst].access().unwrap_or_default().align,
            is_store: view[step.inst].opcode == Opcode::Store,
            member: None,
        });
        Ok(())
    }

    fn add_group(&mut self, editor: &Editor, trip: &Trip, count: &Count, index: usize) -> Result<()> {
        let (first, id) = (self.accesses[index], self.groups.len());
        let (step, size) = (self.step(&first), first.size.max(1));
        let fields = step.unsigned_abs() / size as u64;
        if step % size != 0 || fields > MAX_FIELDS[usize::from(first.is_store)] {
            return Err(Obstacle::Stride);
        }
        let offset = if step > 0 { first.offset } else { first.offset + size + step };
        let (mut present, mut places) = (0u32, (usize::MAX, 0));
        for access in &mut self.accesses {
            let is_alike = (access.stream, access.ty, access.is_store) == (first.stream, first.ty, first.is_store);
            let is_wanted = fields > 1 || first.is_store || access.place == first.place;
            let distance = access.offset - offset;
            if is_alike
                && is_wanted
                && access.member.is_none()
                && distance % size == 0
                && (0..step.abs()).contains(&distance)
            {
                access.member = Some((id, (distance / size) as u32));
                present |= 1 << (distance / size);
                places = (places.0.min(access.place), places.1.max(access.place));
            }
        }
        let is_masked = self.members(id).any(|(access, _)| !self.is_safe(editor, trip, count, access));
        let last_field = if step > 0 { fields - 1 } else { 0 };
        if first.is_store && present.count_ones() as u64 != fields {
            return Err(Obstacle::Gaps);
        } else if is_masked && fields > 1 {
            return Err(if first.is_store { Obstacle::GuardedStore } else { Obstacle::GuardedLoad });
        }
        self.reads_ahead |= present >> last_field & 1 == 0;
        // What is promised of an access that may not happen may be untrue.
        let promised =
            self.members(id).filter(|(access, _)| trip.is_certain(access.block) || first.is_store || is_masked);
        let align = promised.map(|(access, _)| access.align).min().unwrap_or_default();
        let (lane, is_store, place) = (first.ty, first.is_store, if first.is_store { places.1 } else { places.0 });
        let align = align_at(align, size as u64);
        self.groups.push(Group {
            stream: first.stream,
            offset,
            lane,
            fields: fields as u32,
            align,
            is_store,
            is_masked,
            place,
        });
        Ok(())
    }

    /// Whether `access` may happen in every trip, since each makes one like it, or since it reads within an object.
    fn is_safe(&self, editor: &Editor, trip: &Trip, count: &Count, access: &Access) -> bool {
        let is_like = |other: &&Access| {
            (other.stream, other.offset, other.size) == (access.stream, access.offset, access.size)
                && (!access.is_store || other.member == access.member)
        };
        trip.is_covered_by(self.accesses.iter().filter(is_like).map(|other| other.block))
            || !access.is_store && self.is_within_object(editor, trip, count, access) == Some(true)
    }

    fn is_within_object(&self, editor: &Editor, trip: &Trip, count: &Count, access: &Access) -> Option<bool> {
        let Stream { ref terms, step, origin, .. } = self.streams[access.stream];
        let (bases, counters): (Vec<Term>, Vec<Term>) =
            terms.iter().partition(|term| editor.view().type_of(term.0).is_pointer());
        let [(base, _, 1)] = bases[..] else { return None };
        let first =
            i128::from(constant_start(editor, trip, &counters)?) + i128::from(origin) + i128::from(access.offset);
        let last = first + i128::from(step) * (i128::from(count.most?) - 1);
        Some(first.min(last) >= 0 && first.max(last) + i128::from(access.size) <= editor.extent(base)?.0.into())
    }
}
