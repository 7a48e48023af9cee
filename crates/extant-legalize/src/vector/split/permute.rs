//! Shuffles, and insertion and extraction of lanes.

use extant_mir::{Access, Inst, Leaf, Reg, SlotKind, Ty, op};

use super::super::lanes::{Lane, Lanes, VectorBuilder};
use super::{Pieces, Splitter, Value};

/// The alignment of the stack slot through which variable indices go.
const SLOT_ALIGN_LOG2: u8 = 4;

impl Splitter<'_> {
    pub(super) fn split_build(&mut self, inst: Inst) {
        let ty = self.result_type(inst);
        let value = if self.builder[inst].opcode() == op::G_SPLAT {
            let lane = self.lane_for(ty, self.piece_type(ty), self.builder.input(inst, 0));
            let count = ty.lanes().next_multiple_of(self.piece_type(ty).lanes());
            self.arrange(ty, &Lanes::from_elem(lane, count as usize), |builder, piece, lanes| {
                builder.build(piece, lanes)
            })
        } else {
            let scalars: Pieces = self.builder.input_regs(inst).collect();
            self.collect(ty, &scalars)
        };
        self.define(inst, value);
    }

    pub(super) fn split_shuffle(&mut self, inst: Inst) {
        let (ty, mut sources) = (self.result_type(inst), [self.input(inst, 0), self.input(inst, 1)]);
        if sources[0].is_mask() {
            let bits = self.common_width(sources);
            sources = sources.map(|mask| self.resize_mask(mask, bits));
        }
        let count = sources[0].ty.lanes();
        let lane = |pick: i64| match u32::try_from(pick) {
            Ok(pick) => self.lane(sources[(pick / count) as usize], pick % count),
            Err(_) => Lane::Undefined,
        };
        let lanes: Lanes = self.builder.inputs(inst)[2..].iter().map(|pick| lane(pick.imm())).collect();
        let value = if sources[0].is_in_scalars() || ty.lanes() == 1 {
            let scalars: Pieces = lanes.iter().map(|&lane| self.builder.scalar(ty.element(), lane)).collect();
            self.collect(ty, &scalars)
        } else {
            self.arrange(ty.with_element(sources[0].piece), &lanes, |builder, piece, lanes| {
                builder.gather(piece, lanes)
            })
        };
        self.define(inst, value);
    }

    /// A constant index, where one past the end gives poison and so may name any lane.
    fn constant_index(&self, value: Value, index: Reg) -> Option<u32> {
        let constant = self.builder.constant(index).map(|constant| self.builder.ty(index).unsigned(constant));
        constant.or((value.ty.lanes() == 1).then_some(0)).map(|index| (index % u64::from(value.ty.lanes())) as u32)
    }

    pub(super) fn split_extract(&mut self, inst: Inst) {
        let (value, index) = (self.input(inst, 0), self.builder.input(inst, 1));
        let scalar = match self.constant_index(value, index) {
            Some(index) => self.scalar(value, index),
            None => {
                let (address, access) = self.spill_for_lane(value, index);
                self.builder.load(op::G_LOAD, value.piece.element(), address, access)
            }
        };
        self.define_scalar(inst, scalar);
    }

    pub(super) fn split_insert(&mut self, inst: Inst) {
        let (vector, index) = (self.builder.input(inst, 0), self.builder.input(inst, 2));
        let old = self.value(vector);
        let lane = self.lane_for(old.ty, old.piece, self.builder.input(inst, 1));
        let Some(index) = self.constant_index(old, index) else {
            let value = self.insert_in_memory(old, index, lane);
            return self.define(inst, value);
        };
        let (place, index) = (index / old.piece.lanes(), index % old.piece.lanes());
        let piece = self.piece(old, place);
        let continues_chain = self.builder.use_count(vector) == 1
            && self
                .builder
                .produced_by(vector, op::G_INSERT_LANE)
                .is_some_and(|previous| self.builder.block_of(previous) == self.builder.block_of(inst));
        let mut lanes: Lanes = (0..old.piece.lanes()).map(|lane| Lane::Of(piece, lane).traced(&self.builder)).collect();
        lanes[index as usize] = lane;
        let is_rebuilt = |lane: &Lane| match lane {
            Lane::Of(..) => false,
            Lane::Scalar(_) => continues_chain,
            _ => true,
        };
        let new = if old.is_in_scalars() {
            self.builder.scalar(old.piece, lane)
        } else if lanes.iter().all(|other| *other == lane || is_rebuilt(other)) {
            self.builder.build(old.piece, &lanes)
        } else {
            self.builder.insert(piece, index, lane)
        };
        // A chain shares one row of pieces, or building a long vector would take quadratic time.
        let value = if continues_chain { old } else { self.copy_row(old) };
        self.scratch.pieces[(value.start + place) as usize] = new;
        self.define(inst, value);
    }

    fn copy_row(&mut self, value: Value) -> Value {
        let pieces: Pieces = (0..value.piece_count()).map(|index| self.piece(value, index)).collect();
        self.join(value.ty, &pieces)
    }

    fn insert_in_memory(&mut self, value: Value, index: Reg, lane: Lane) -> Value {
        let (address, access) = self.spill_for_lane(value, index);
        let scalar = self.builder.scalar(value.piece.element(), lane);
        self.builder.store(scalar, address, access);
        let reload = |index| {
            let (address, access) = self.place_in_slot(value.piece, index);
            self.builder.load(op::G_LOAD, value.piece, address, access)
        };
        let pieces: Pieces = (0..value.piece_count()).map(reload).collect();
        self.join(value.ty, &pieces)
    }

    /// Stores `value` on the stack, and gives the place of the lane at `index`, which is kept in range.
    fn spill_for_lane(&mut self, value: Value, index: Reg) -> (Reg, Access) {
        for index in 0..value.piece_count() {
            let (address, access) = self.place_in_slot(value.piece, index);
            self.builder.store(self.piece(value, index), address, access);
        }
        let (element, count) = (value.piece.element(), value.ty.lanes());
        let index = self.builder.resize(op::G_ZEXT, self.builder.machine.word, index);
        let clamp = if count.is_power_of_two() { op::G_AND } else { op::G_UMIN };
        let index = self.builder.binary_with(clamp, index, (count - 1).into());
        let stride = element.bytes().next_power_of_two();
        let offset = self.builder.binary_with(op::G_SHL, index, stride.ilog2().into());
        let (base, access) = self.place_in_slot(element, 0);
        (self.builder.binary(op::G_ADD, base, offset), access)
    }

    /// The place of the `ty` at `index` in the slot, which grows to hold it.
    fn place_in_slot(&mut self, ty: Ty, index: u32) -> (Reg, Access) {
        let frame = &mut self.builder.frame;
        let slot = *self.slot.get_or_insert_with(|| frame.add_slot(SlotKind::Local, 0, SLOT_ALIGN_LOG2));
        let stride = ty.bytes().next_power_of_two();
        frame.slots[slot].size = frame.slots[slot].size.max(u64::from(index + 1) * u64::from(stride));
        let word = self.builder.machine.word;
        let address = self.builder.add_leaf(word, Leaf::Slot(slot, i64::from(index) * i64::from(stride)));
        (address, Access::plain(ty.bytes(), SLOT_ALIGN_LOG2.min(stride.ilog2() as u8)))
    }
}
