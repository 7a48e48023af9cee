//! Where each part of a frame lies.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{Frame, Function, Inst, Operand, PhysReg, Slot, SlotKind};

/// The shape of a frame. Places are relative to the canonical frame address (CFA), and so negative. Any
/// [argument room](crate::Convention::argument_room) counts as the caller's here.
#[derive(Debug, Default)]
pub struct FrameLayout {
    /// The bytes that locals and spills take together, a multiple of 16.
    pub locals_size: i64,
    /// Where those start; set by the target, as are the fields below.
    pub locals_start: i64,
    /// Each register that is saved, and where.
    pub saved: Vec<(PhysReg, i64)>,
    /// How far under the CFA the stack pointer is once they are saved.
    pub saves_size: i64,
    /// How far under the CFA it is after the prologue.
    pub size: i64,
    /// How much of that the call itself pushed.
    pub pushed_by_call: i64,
    /// Where the frame pointer points, if there is one.
    pub frame_pointer: Option<i64>,
    /// Which register that is.
    pub frame_register: PhysReg,
    /// For each local and spill, its distance from the start of them all.
    offsets: SecondaryMap<Slot, u64>,
    order: Vec<Slot>,
}

impl FrameLayout {
    /// Forgets the last frame, packs the locals and spills, and gives their size.
    pub fn place_locals(&mut self, frame: &Frame, is_based_above: bool) -> u64 {
        self.order.clear();
        self.order.extend(
            frame.slots.keys().filter(|&slot| matches!(frame.slots[slot].kind, SlotKind::Local | SlotKind::Spill)),
        );
        // Small slots lie nearest the base register, within the reach of short offsets.
        self.order.sort_unstable_by_key(|&slot| (frame.slots[slot].size, frame.slots[slot].align_log2, slot));
        if is_based_above {
            self.order.reverse();
        }
        if !frame.topmost.is_empty() {
            let topmost: FxHashSet<Slot> = frame.topmost.iter().copied().collect();
            self.order.retain(|slot| !topmost.contains(slot));
            self.order.extend(&frame.topmost);
        }
        let align = |offset: u64, to: u64| offset.checked_next_multiple_of(to).unwrap_or(u64::MAX);
        let mut end = 0;
        for &slot in &self.order {
            let data = frame.slots[slot];
            self.offsets[slot] = align(end, 1 << data.align_log2);
            end = self.offsets[slot].saturating_add(data.size);
        }
        self.saved.clear();
        self.frame_pointer = None;
        self.locals_size = align(end, 16) as i64;
        end
    }

    /// About how far `slot` is from the stack pointer, once the locals are placed.
    pub fn estimate(&self, frame: &Frame, slot: Slot) -> i64 {
        let above_arguments = match frame.slots[slot].kind {
            SlotKind::Outgoing => return 0,
            SlotKind::Incoming(offset) => self.locals_size.saturating_add(offset),
            SlotKind::Local | SlotKind::Spill => self.offsets[slot] as i64,
        };
        above_arguments.saturating_add(frame.outgoing_bytes as i64)
    }

    /// Where `slot` is, relative to the CFA.
    pub fn place(&self, frame: &Frame, slot: Slot) -> i64 {
        match frame.slots[slot].kind {
            SlotKind::Outgoing => -self.size,
            SlotKind::Incoming(offset) => offset + frame.convention.argument_room as i64,
            SlotKind::Local | SlotKind::Spill => self.locals_start + self.offsets[slot] as i64,
        }
    }

    /// If an input of `inst` is a slot: its index, and the register and the offset that reach it after the prologue.
    #[inline]
    pub fn slot_input(&self, function: &Function, inst: Inst) -> Option<(usize, (PhysReg, i64))> {
        function.inputs(inst).iter().enumerate().find_map(|(index, &input)| {
            let Operand::Slot(slot, offset) = input else { return None };
            Some((index, self.locate(function, slot, offset)))
        })
    }

    fn locate(&self, function: &Function, slot: Slot, offset: i64) -> (PhysReg, i64) {
        let frame = &function.frame;
        let place = self.place(frame, slot).wrapping_add(offset);
        match self.frame_pointer {
            Some(frame_pointer) if frame.is_dynamic && frame.slots[slot].kind != SlotKind::Outgoing => {
                (self.frame_register, place.wrapping_sub(frame_pointer))
            }
            _ => (function.machine.stack_pointer, place.wrapping_add(self.size)),
        }
    }
}
