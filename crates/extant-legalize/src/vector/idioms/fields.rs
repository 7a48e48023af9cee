//! Interleaved loads and stores: arrays of records, with each field in a vector of its own.

use extant_mir::{Inst, Operand, Reg, Ty, Users, op};
use smallvec::SmallVec;

use super::super::lanes::{FULL, HALF};
use super::{Matcher, picks, progression};

const FIELD_COUNTS: std::ops::RangeInclusive<u32> = 2..=4;

impl Matcher<'_> {
    pub(super) fn fields(&mut self, inst: Inst, users: &Users) -> Option<()> {
        match self.function[inst].opcode() {
            _ if !self.function[inst].access.is_simple() => None,
            op::G_LOAD => self.load_fields(inst, users),
            op::G_STORE => self.store_fields(inst),
            op::G_ZEXT | op::G_SEXT => self.extend_alternate_lanes(inst),
            _ => None,
        }
    }

    /// Without accesses to fields, records of four are put together and taken apart as pairs of pairs.
    pub(super) fn four_fields(&mut self, shuffle: Inst) -> Option<()> {
        let ty = (self.function[shuffle].opcode() == op::G_SHUFFLE).then(|| self.result_type(shuffle))?;
        let ([a, b], lanes) = (self.pair(shuffle), ty.lanes());
        if !self.has(op::G_SHUFFLE, ty) || self.has(op::G_LOAD_FIELDS, ty) || !lanes.is_power_of_two() {
            return None;
        }
        let available = 2 * self.ty(a).lanes();
        let field = progression(picks(self.function, shuffle), 4).filter(|&field| field < 4 && 4 * lanes <= available);
        if let Some(field) = field.filter(|_| ty.total_bits() >= FULL && ty.bits() < 32) {
            let mut builder = self.function.before(shuffle);
            let pairs = builder.shuffle(a, b, (0..2 * lanes).map(|lane| Some(2 * lane + field % 2)));
            let taken = builder.shuffle(pairs, pairs, (0..lanes).map(|lane| Some(2 * lane + field / 2)));
            return self.replace(shuffle, taken, false);
        }
        let start_of = |field| {
            let start = progression(picks(self.function, shuffle).skip(field).step_by(4), 1)?;
            (ty.total_bits() >= 4 * FULL && start + lanes / 4 <= available).then_some(start)
        };
        let starts = [start_of(0)?, start_of(1)?, start_of(2)?, start_of(3)?];
        let mut builder = self.function.before(shuffle);
        let [even, odd] = [0, 1].map(|field| {
            builder.shuffle(a, b, (0..lanes / 2).map(|lane| Some(starts[field + lane as usize % 2 * 2] + lane / 2)))
        });
        let records = builder.shuffle(even, odd, (0..lanes).map(|lane| Some(lane / 2 + lane % 2 * (lanes / 2))));
        self.replace(shuffle, records, false)
    }

    /// With nothing better, records of three are taken apart by perfect shuffles. Each takes the lane at `p` to `2 * p`,
    /// modulo one less than their number, so in the end the one at `3 * i + field` is at `lanes * field + i`.
    pub(super) fn three_fields(&mut self, shuffle: Inst) -> Option<()> {
        let ty = (self.function[shuffle].opcode() == op::G_SHUFFLE).then(|| self.result_type(shuffle))?;
        let (whole, lanes) = (self.function.input(shuffle, 0), ty.lanes());
        let field = progression(picks(self.function, shuffle), 3).filter(|&field| field < 3)?;
        let is_narrow = ty.total_bits() == FULL && matches!(ty.bits(), 8 | 16) && !self.target.permutes_bytes();
        (is_narrow && self.ty(whole).lanes() == 3 * lanes).then_some(())?;
        let mut builder = self.function.before(shuffle);
        let mut parts =
            [0, 1, 2].map(|part| builder.shuffle(whole, whole, (part * lanes..(part + 1) * lanes).map(Some)));
        for _ in 0..lanes.ilog2() {
            let halves: [Reg; 6] = std::array::from_fn(|half| {
                let start = half as u32 % 2 * lanes / 2;
                builder.shuffle(parts[half / 2], parts[half / 2], (start..start + lanes / 2).map(Some))
            });
            let alternating = (0..lanes).map(|lane| Some(lane / 2 + lane % 2 * lanes / 2));
            parts = [0, 1, 2].map(|part| builder.shuffle(halves[part], halves[part + 3], alternating.clone()));
        }
        self.replace(shuffle, parts[field as usize], false)
    }

    /// The type of each of `count` fields of `whole`, if they fill their registers and the target has `opcode`.
    fn field_type(&self, opcode: extant_mir::Opcode, whole: Ty, count: u32) -> Option<Ty> {
        let ty = whole.with_lanes(whole.lanes() / count);
        let is_filling = ty.total_bits() == HALF || ty.total_bits().is_multiple_of(FULL);
        let divides = FIELD_COUNTS.contains(&count) && whole.lanes().is_multiple_of(count);
        (divides && is_filling && self.has(opcode, ty)).then_some(ty)
    }

    fn load_fields(&mut self, load: Inst, users: &Users) -> Option<()> {
        let whole = self.function.result(load);
        let shuffles = users.of(whole);
        let is_shuffle = |&user: &Inst| self.function[user].opcode() == op::G_SHUFFLE && self.pair(user)[0] == whole;
        let first = shuffles.first().filter(|_| shuffles.iter().all(is_shuffle))?;
        let count = self.ty(whole).lanes() / self.result_type(*first).lanes();
        let ty = self.field_type(op::G_LOAD_FIELDS, self.ty(whole), count.max(1))?;
        let field_of = |&shuffle: &Inst| {
            let field = progression(picks(self.function, shuffle), count)?;
            (field < count && self.result_type(shuffle) == ty).then_some(field as usize)
        };
        let wanted: SmallVec<[usize; 4]> = shuffles.iter().map(field_of).collect::<Option<_>>()?;
        let fields: SmallVec<[Reg; 4]> = (0..count).map(|_| self.function.add_reg(ty)).collect();
        let address = self.function.input(load, 0);
        let new = self.function.before(load).emit(op::G_LOAD_FIELDS, &fields[..], address);
        self.function[new].access = self.function[load].access;
        for (&shuffle, field) in shuffles.iter().zip(wanted) {
            self.function.rewrite(shuffle, op::COPY, &[fields[field].into()]);
        }
        self.function.erase(load);
        Some(())
    }

    fn store_fields(&mut self, store: Inst) -> Option<()> {
        let [whole, address] = self.pair(store);
        let [a, b] = self.sole(whole, op::G_SHUFFLE)?;
        let shuffle = self.function.producer(whole)?;
        let (ty, starts) = FIELD_COUNTS.into_iter().find_map(|count| {
            let ty = self.field_type(op::G_STORE_FIELDS, self.ty(whole), count)?;
            let start_of = |field| {
                let start = progression(picks(self.function, shuffle).skip(field).step_by(count as usize), 1)?;
                (start + ty.lanes() <= 2 * self.ty(a).lanes()).then_some(start)
            };
            Some((ty, (0..count as usize).map(start_of).collect::<Option<SmallVec<[u32; 4]>>>()?))
        })?;
        // A permutation within one register is cheaper than a store of fields.
        if self.ty(whole).total_bits() <= FULL && self.ty(a).total_bits() == FULL {
            return None;
        }
        let mut builder = self.function.before(store);
        let field = |&start: &u32| builder.shuffle(a, b, (start..start + ty.lanes()).map(Some)).into();
        let inputs: SmallVec<[Operand; 5]> = starts.iter().map(field).chain([address.into()]).collect();
        let access = self.function[store].access;
        self.function.rewrite(store, op::G_STORE_FIELDS, &inputs);
        self.function[store].access = access;
        Some(())
    }
}
