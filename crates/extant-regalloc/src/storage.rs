//! The result of assignment: the register or spill slot of each value at each point.

use cranelift_entity::PrimaryMap;
use extant_graph::Lists;
use extant_mir::{Function, Inst, PhysReg, Slot, SlotKind};

use crate::assign::Assignment;
use crate::liveness::Liveness;
use crate::order::{Order, Point};
use crate::values::{Def, Value, Values};
use crate::webs::Webs;

/// Where a value can be read from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    Register(PhysReg),
    /// An index into [`Slots`].
    Memory(u32),
    /// Nowhere: it is rematerialised by repeating this instruction.
    Remat(Inst),
    /// Nowhere: any bits will do.
    Undefined,
}

/// An interval over which a value is in one register.
#[derive(Clone, Copy, Debug)]
pub struct Assigned {
    pub start: Point,
    pub end: Point,
    pub register: PhysReg,
}

/// Spill slots. Each is added to the frame only when an instruction first uses it.
#[derive(Debug, Default)]
pub struct Slots {
    slots: Vec<(u32, Option<Slot>)>,
}

impl Slots {
    pub fn add(&mut self, bytes: u32) -> u32 {
        self.slots.push((bytes, None));
        self.slots.len() as u32 - 1
    }

    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// The frame's slot, if an instruction names it.
    pub fn find(&self, index: u32) -> Option<Slot> {
        self.slots[index as usize].1
    }

    pub fn in_frame(&mut self, function: &mut Function, index: u32) -> Slot {
        /// No instruction needs a spill slot to be aligned beyond 16 bytes.
        const MOST_ALIGNMENT: u32 = 4;
        let (bytes, slot) = &mut self.slots[index as usize];
        let align_log2 = bytes.trailing_zeros().min(MOST_ALIGNMENT) as u8;
        *slot.get_or_insert_with(|| function.frame.add_slot(SlotKind::Spill, u64::from(*bytes), align_log2))
    }
}

#[derive(Clone, Copy, Debug)]
struct ValueStorage {
    /// Where it is outside its segments; everywhere, if it is not split.
    default: Storage,
    is_split: bool,
}

#[derive(Debug, Default)]
pub struct StorageMap {
    values: PrimaryMap<Value, ValueStorage>,
    segments: Lists<Assigned>,
    pairs: Vec<(u32, Assigned)>,
    /// The live values that are split: not in one register throughout.
    pub split_values: Vec<Value>,
    /// The split webs that may be spilled, each with its slot.
    pub spilled_webs: Vec<(Value, u32)>,
    /// The start and the end of each web that may need a slot.
    events: Vec<(Point, bool, Value)>,
    free_slots: Vec<Vec<u32>>,
}

impl StorageMap {
    pub fn compute(
        &mut self,
        order: &Order,
        values: &Values,
        liveness: &Liveness,
        webs: &Webs,
        assignment: &Assignment,
    ) {
        self.values.clear();
        self.pairs.clear();
        self.split_values.clear();
        for value in values.all() {
            let (data, web) = (&values[value], assignment.webs[webs.leader(value)]);
            let away = if data.def == Def::Remat { Storage::Remat(data.producer) } else { Storage::Undefined };
            // The fixed result of a terminator can only be moved on the outgoing edges.
            let is_moved_on_edge =
                matches!(data.def, Def::Fixed(_)) && data.defined + 1 == order.block_at(data.defined).end;
            let is_split = web.is_split || is_moved_on_edge || liveness.of(value).is_empty();
            let default = web.register.filter(|_| !is_split).map_or(away, Storage::Register);
            self.values.push(ValueStorage { default, is_split });
            if !is_split {
                continue;
            }
            if !liveness.of(value).is_empty() {
                self.split_values.push(value);
            }
            if let Def::Fixed(register) = data.def {
                self.pairs.push((value.0, Assigned { start: data.defined, end: data.defined + 1, register }));
            }
            if let Some(register) = web.register.filter(|_| !web.is_split) {
                self.pairs.extend(
                    liveness.of(value).iter().map(|s| (value.0, Assigned { start: s.start, end: s.end, register })),
                );
            }
        }
        for range in assignment.ranges.all() {
            let data = &assignment.ranges[range];
            if let Some(register) = data.register.filter(|_| assignment.webs[data.web].is_split) {
                let segments = assignment.ranges.segments(range).iter();
                self.pairs.extend(segments.map(|s| (s.value.0, Assigned { start: s.start, end: s.end, register })));
            }
        }
        self.pairs.sort_unstable_by_key(|(value, segment)| u64::from(*value) << 32 | u64::from(segment.start));
        self.segments.group(values.count(), &self.pairs);
    }

    /// Gives a spill slot to each split web. If `may_share`, webs whose extents do not overlap share one.
    pub fn give_slots(
        &mut self,
        function: &Function,
        values: &Values,
        liveness: &Liveness,
        webs: &Webs,
        slots: &mut Slots,
        may_share: bool,
    ) {
        slots.slots.clear();
        self.events.clear();
        self.spilled_webs.clear();
        for web in self.split_values.iter().filter(|&&value| !values[value].is_remat()).map(|&value| webs.leader(value))
        {
            let segments = webs.segments(liveness, web);
            self.events.extend([(segments[0].start, true, web), (segments[segments.len() - 1].end, false, web)]);
        }
        self.events.sort_unstable();
        self.events.dedup();
        self.free_slots.resize_with(function.machine.classes.len(), Vec::new);
        self.free_slots.iter_mut().for_each(Vec::clear);
        for &(_, is_start, web) in &self.events {
            let family = values[web].family;
            let free = &mut self.free_slots[family.0 as usize];
            if is_start {
                let slot = free.pop().unwrap_or_else(|| slots.add(function.machine.class(family).bytes));
                if webs.members(web).all(|value| self.is_split(value)) {
                    self.spilled_webs.push((web, slot));
                }
                for value in webs.members(web) {
                    let place = &mut self.values[value];
                    if place.is_split {
                        place.default = Storage::Memory(slot);
                    }
                }
            } else if let Storage::Memory(slot) = self.values[web].default
                && may_share
            {
                free.push(slot);
            }
        }
    }

    /// The sorted register segments of a split value.
    #[inline]
    pub fn segments(&self, value: Value) -> &[Assigned] {
        self.segments.get(value.0 as usize)
    }

    pub fn is_split(&self, value: Value) -> bool {
        self.values[value].is_split
    }

    /// The register that `value` is in throughout, if it is not split.
    #[inline]
    pub fn only_register(&self, value: Value) -> Option<PhysReg> {
        match self.values[value] {
            ValueStorage { default: Storage::Register(register), is_split: false } => Some(register),
            _ => None,
        }
    }

    /// Where `value` is at `point`. It must be live there.
    #[inline]
    pub fn at(&self, value: Value, point: Point) -> Storage {
        let place = self.values[value];
        if !place.is_split {
            return place.default;
        }
        let segments = self.segments(value);
        let segment = segments
            .get(segments.partition_point(|segment| segment.end <= point))
            .filter(|segment| segment.start <= point);
        segment.map_or(place.default, |segment| Storage::Register(segment.register))
    }

    /// What a move in `gap` should read to get `value`.
    #[inline]
    pub fn source(&self, values: &Values, value: Value, gap: Point) -> Storage {
        let data = &values[value];
        match data.def {
            Def::Remat => Storage::Remat(data.producer),
            Def::Undefined => Storage::Undefined,
            Def::Fixed(register) if data.defined + 1 == gap => Storage::Register(register),
            _ => self.at(value, gap - 1),
        }
    }
}
