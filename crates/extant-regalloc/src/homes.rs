//! Where each value is at each point, once every piece has been dealt with.

use extant_graph::Lists;
use extant_mir::{Function, Inst, PhysReg, RegClass, Slot, SlotKind};

use crate::assign::Assignment;
use crate::liveness::Liveness;
use crate::order::{Order, Point};
use crate::values::{Birth, Value, Values};
use crate::webs::Webs;

/// Something that a move can read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Home {
    Register(PhysReg),
    /// An index into [`Slots`].
    Memory(u32),
    /// Nowhere: this instruction is repeated.
    Repeat(Inst),
    /// Nowhere: any bits will do.
    Undefined,
}

/// A value's stay in one register.
#[derive(Clone, Copy, Debug)]
pub struct Stay {
    pub start: Point,
    pub end: Point,
    pub register: PhysReg,
}

/// Spill slots, which join the frame only when an instruction names them.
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
struct ValueHome {
    /// Where it is outside of its stays.
    rest: Home,
    has_stays: bool,
}

#[derive(Debug, Default)]
pub struct Homes {
    values: Vec<ValueHome>,
    stays: Lists<Stay>,
    pairs: Vec<(u32, Stay)>,
    /// The values that are not in one register all their lives.
    pub wandering: Vec<Value>,
    /// The split webs that may need a slot, with it.
    pub spilled_webs: Vec<(Value, u32)>,
    /// The start and the end of each web that may need a slot.
    events: Vec<(Point, bool, Value)>,
    free_slots: Vec<Vec<u32>>,
}

impl Homes {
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
        self.wandering.clear();
        for value in values.all() {
            let (data, web) = (&values[value], assignment.webs[webs.leader(value).0 as usize]);
            let away = if data.birth == Birth::Cheap { Home::Repeat(data.producer) } else { Home::Undefined };
            // Such a value reaches its first register on an edge.
            let is_born_late =
                matches!(data.birth, Birth::Fixed(_)) && data.defined + 1 == order.block_at(data.defined).end;
            let has_stays = web.is_split || is_born_late || liveness.of(value).is_empty();
            let rest = web.register.filter(|_| !has_stays).map_or(away, Home::Register);
            self.values.push(ValueHome { rest, has_stays });
            if !has_stays {
                continue;
            }
            if !liveness.of(value).is_empty() {
                self.wandering.push(value);
            }
            if let Birth::Fixed(register) = data.birth {
                self.pairs.push((value.0, Stay { start: data.defined, end: data.defined + 1, register }));
            }
            if let Some(register) = web.register.filter(|_| !web.is_split) {
                self.pairs.extend(
                    liveness.of(value).iter().map(|s| (value.0, Stay { start: s.start, end: s.end, register })),
                );
            }
        }
        for piece in assignment.pieces.all() {
            let data = &assignment.pieces[piece];
            if let Some(register) = data.register.filter(|_| assignment.webs[data.web.0 as usize].is_split) {
                let segments = assignment.pieces.segments(piece).iter();
                self.pairs.extend(segments.map(|s| (s.value.0, Stay { start: s.start, end: s.end, register })));
            }
        }
        self.pairs.sort_unstable_by_key(|(value, stay)| u64::from(*value) << 32 | u64::from(stay.start));
        self.stays.group(values.count(), &self.pairs);
    }

    /// Gives a slot to each web that wanders. Webs whose extents are apart share one, if `may_share`.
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
        for web in self.wandering.iter().filter(|&&value| !values[value].is_free()).map(|&value| webs.leader(value)) {
            let segments = webs.segments(liveness, web);
            self.events.extend([(segments[0].start, true, web), (segments[segments.len() - 1].end, false, web)]);
        }
        self.events.sort_unstable();
        self.events.dedup();
        self.free_slots.resize_with(function.machine.classes.len(), Vec::new);
        self.free_slots.iter_mut().for_each(Vec::clear);
        for &(_, is_start, web) in &self.events {
            let RegClass(family) = values[web].family;
            let free = &mut self.free_slots[family as usize];
            if is_start {
                let slot = free.pop().unwrap_or_else(|| slots.add(function.machine.class(RegClass(family)).bytes));
                if webs.members(web).all(|value| self.has_stays(value)) {
                    self.spilled_webs.push((web, slot));
                }
                for value in webs.members(web) {
                    let home = &mut self.values[value.0 as usize];
                    if home.has_stays {
                        home.rest = Home::Memory(slot);
                    }
                }
            } else if let Home::Memory(slot) = self.values[web.0 as usize].rest
                && may_share
            {
                free.push(slot);
            }
        }
    }

    /// The sorted stays of a wandering value.
    #[inline]
    pub fn stays(&self, value: Value) -> &[Stay] {
        self.stays.get(value.0 as usize)
    }

    pub fn has_stays(&self, value: Value) -> bool {
        self.values[value.0 as usize].has_stays
    }

    /// Where `value`, which is live at `point`, is then.
    #[inline]
    pub fn at(&self, value: Value, point: Point) -> Home {
        let home = self.values[value.0 as usize];
        if !home.has_stays {
            return home.rest;
        }
        let stays = self.stays(value);
        let stay = stays.get(stays.partition_point(|stay| stay.end <= point)).filter(|stay| stay.start <= point);
        stay.map_or(home.rest, |stay| Home::Register(stay.register))
    }

    /// What a move in `gap` should read to get `value`.
    #[inline]
    pub fn source(&self, values: &Values, value: Value, gap: Point) -> Home {
        let data = &values[value];
        match data.birth {
            Birth::Cheap => Home::Repeat(data.producer),
            Birth::Undefined => Home::Undefined,
            Birth::Fixed(register) if data.defined + 1 == gap => Home::Register(register),
            _ => self.at(value, gap - 1),
        }
    }
}
