//! Stack colouring: objects share a slot if their lifetime markers show that they are never live together.
//!
//! If two are, then one is live where the other starts. So it is enough to know which may be live at each start.

use extant_graph::Cfg;
use extant_ir::{self as ir, Attr, Detail, Inst, Intrinsic, View};
use extant_mir::{Block, Frame, SecondaryMap, Slot, SlotKind};

use super::protector::{Risk, Risks, least_protected_bytes};
use super::usage::Usage;

/// A set of the objects that are followed, which are the largest.
type Objects = u128;

/// Only deep nests of loops take more rounds than this, and then nothing is shared.
const MOST_ROUNDS: usize = 16;

/// Where a stack object lies.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// Nowhere, since only its markers name it.
    Nowhere,
    Shared(Slot),
}

#[derive(Clone, Copy, Debug)]
struct Object {
    alloca: Inst,
    bytes: u64,
    align_log2: u8,
    markers: u32,
    has_start: bool,
    conflicts: Objects,
}

#[derive(Clone, Copy, Debug)]
struct Marker {
    block: Block,
    object: usize,
    is_start: bool,
}

#[derive(Debug, Default)]
pub(super) struct Lifetimes {
    /// Sorted by instruction, as are the places.
    objects: Vec<Object>,
    places: Vec<(Inst, Place)>,
    /// In reverse postorder.
    markers: Vec<Marker>,
    alive_at_end: SecondaryMap<Block, Objects>,
}

impl Lifetimes {
    pub fn clear(&mut self) {
        self.places.clear();
    }

    /// Where `alloca` lies, unless it needs a slot of its own.
    pub fn place(&self, alloca: Inst) -> Option<Place> {
        self.places.binary_search_by_key(&alloca, |entry| entry.0).ok().map(|index| self.places[index].1)
    }

    /// Adds the shared slots to `frame`.
    pub fn share(
        &mut self,
        ir: View,
        cfg: &Cfg,
        usage: &SecondaryMap<Inst, Usage>,
        stack_align_log2: u8,
        frame: &mut Frame,
    ) {
        self.find_objects(ir, usage, stack_align_log2);
        if self.objects.is_empty() || self.find_markers(ir, cfg).is_none() || !self.find_conflicts(cfg) {
            return;
        }
        let mut order: Vec<usize> = (0..self.objects.len()).filter(|&index| self.objects[index].has_start).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(self.objects[index].bytes));
        // The stack protector orders slots by their risk, so all objects in a slot must have the same.
        let mut risks = least_protected_bytes(ir.function_attrs()).map(|_| Risks::default());
        // Each slot with its members, their conflicts, and that risk.
        let mut slots: Vec<(Slot, Objects, Objects, Option<Risk>)> = Vec::new();
        for index in order {
            let Object { alloca, bytes, align_log2, markers, conflicts, .. } = self.objects[index];
            if usage[alloca].uses == markers {
                self.places.push((alloca, Place::Nowhere));
                continue;
            }
            let risk = risks.as_mut().map(|risks| risks.of(ir, alloca));
            let found = slots.iter().position(|&(_, members, theirs, shared_risk)| {
                members & conflicts == 0 && theirs >> index & 1 == 0 && shared_risk == risk
            });
            let found = found.unwrap_or_else(|| {
                slots.push((frame.add_slot(SlotKind::Local, bytes.max(1), 0), 0, 0, risk));
                slots.len() - 1
            });
            let (slot, members, theirs, _) = &mut slots[found];
            (*members, *theirs) = (*members | 1 << index, *theirs | conflicts);
            frame.slots[*slot].align_log2 = frame.slots[*slot].align_log2.max(align_log2);
            self.places.push((alloca, Place::Shared(*slot)));
        }
        self.places.sort_unstable_by_key(|entry| entry.0);
    }

    fn find_objects(&mut self, ir: View, usage: &SecondaryMap<Inst, Usage>, stack_align_log2: u8) {
        let object = |alloca: Inst| {
            let Detail::Alloca(_, align) = ir.body[alloca].detail else { return None };
            let bytes = static_size(ir, alloca).filter(|_| align.log2() <= stack_align_log2)?;
            let object = Object { alloca, bytes, align_log2: align.log2(), markers: 0, has_start: false, conflicts: 0 };
            (usage[alloca].uses > 0).then_some(object)
        };
        self.objects.clear();
        self.objects.extend(ir.insts(Block::ENTRY).filter_map(object));
        self.objects.sort_by_key(|object| std::cmp::Reverse(object.bytes));
        self.objects.truncate(Objects::BITS as usize);
        self.objects.sort_unstable_by_key(|object| object.alloca);
    }

    /// Fails if a marker's object is not plain to see, or if control can come back along no edge.
    fn find_markers(&mut self, ir: View, cfg: &Cfg) -> Option<()> {
        self.markers.clear();
        for &block in cfg.order() {
            for (inst, call) in ir.insts(block).filter_map(|inst| Some((inst, ir.call(inst)?))) {
                let is_start = match ir.intrinsic(inst) {
                    Some(Intrinsic::LifetimeStart) => true,
                    Some(Intrinsic::LifetimeEnd) => false,
                    Some(Intrinsic::EhSjljSetjmp) => return None,
                    _ if ir.call_has(call, Attr::ReturnsTwice) => return None,
                    _ => continue,
                };
                let Some(alloca) = call.args[0].as_inst() else { continue };
                matches!(ir.body[alloca].detail, Detail::Alloca(..)).then_some(())?;
                if let Ok(object) = self.objects.binary_search_by_key(&alloca, |object| object.alloca) {
                    self.objects[object].markers += 1;
                    self.objects[object].has_start |= is_start;
                    self.markers.push(Marker { block, object, is_start });
                }
            }
        }
        (!self.markers.is_empty()).then_some(())
    }

    /// Says whether the analysis settled.
    fn find_conflicts(&mut self, cfg: &Cfg) -> bool {
        self.alive_at_end.clear();
        self.alive_at_end.resize(cfg.block_count());
        (0..MOST_ROUNDS).any(|_| {
            let (mut markers, mut is_settled) = (self.markers.iter().peekable(), true);
            for &block in cfg.order() {
                let mut alive = cfg.predecessors(block).iter().fold(0, |all, from| all | self.alive_at_end[*from]);
                while let Some(&Marker { object, is_start, .. }) = markers.next_if(|marker| marker.block == block) {
                    self.objects[object].conflicts |= if is_start { alive } else { 0 };
                    alive = alive & !(1 << object) | Objects::from(is_start) << object;
                }
                is_settled &= std::mem::replace(&mut self.alive_at_end[block], alive) == alive;
            }
            is_settled
        })
    }
}

/// The size of the object that `alloca` makes, if that can have a fixed place in the frame.
pub(super) fn static_size(ir: View, alloca: ir::Inst) -> Option<u64> {
    let Detail::Alloca(element, _) = ir.body[alloca].detail else { return None };
    let bytes = ir.as_u64(ir.operands(alloca)[0])?.checked_mul(ir.alloc_size(element))?;
    (ir.block_of(alloca) == Some(Block::ENTRY) && bytes <= ir::limits::OBJECT_BYTES).then_some(bytes)
}
