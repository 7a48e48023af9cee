//! Prologues and epilogues.
//!
//! From the top, a frame holds the unnamed arguments that came in registers, the saved registers, the locals and the
//! arguments of calls. The frame pointer points just above the return address and the caller's frame pointer.

use extant_codegen::frame::{Frames, record, record_depth, record_restored, record_saved};
use extant_mir::{Builder, FrameEvent, FrameLayout, Function, Inst, PhysReg, SlotKind, Units};

use crate::RiscV;
use crate::constants::is_immediate;
use crate::expand::{add_constant, transfer};
use crate::registers::{CALLEE_SAVED, FP, RA, RESERVED, SP};

impl Frames for RiscV {
    fn reserved(&self) -> Units {
        RESERVED
    }

    fn arrange(&self, function: &Function, layout: &mut FrameLayout) {
        let frame = &function.frame;
        let incoming =
            frame.slots.values().map(|slot| if let SlotKind::Incoming(offset) = slot.kind { offset } else { 0 });
        let top = incoming.fold(0, i64::min) & !15;
        let frame_record = if frame.needs_frame_pointer { 1 << RA.0 | 1 << FP.0 } else { 0 };
        let units = frame.written & CALLEE_SAVED | frame_record;
        let saved = (0..64).filter(|number| units >> number & 1 != 0).map(PhysReg);
        layout.saved.extend(saved.zip((1..).map(|position| top - 8 * position)));
        let saves = (-top + 8 * layout.saved.len() as i64 + 15) & !15;
        layout.size = saves + layout.locals_size + frame.outgoing_bytes.next_multiple_of(16) as i64;
        layout.locals_start = -saves - layout.locals_size;
        layout.saves_size = if is_immediate(layout.size) { layout.size } else { saves };
        layout.frame_pointer = frame.needs_frame_pointer.then_some(top);
    }

    fn prologue(&self, builder: &mut Builder, layout: &FrameLayout) {
        if layout.saves_size > 0 {
            add_constant(builder, SP, SP, -layout.saves_size);
            record(builder, FrameEvent::Cfa(SP, layout.saves_size));
        }
        for &(register, place) in &layout.saved {
            transfer(builder, true, register, (SP, place + layout.saves_size));
        }
        record_saved(builder, &layout.saved);
        if let Some(place) = layout.frame_pointer {
            add_constant(builder, FP, SP, place + layout.saves_size);
            record(builder, FrameEvent::Cfa(FP, -place));
        }
        if layout.size > layout.saves_size {
            add_constant(builder, SP, SP, layout.saves_size - layout.size);
            record_depth(builder, layout, layout.size);
        }
    }

    fn epilogue(&self, builder: &mut Builder, layout: &FrameLayout) {
        let has_moved = layout.size > layout.saves_size || builder.frame.is_dynamic;
        match layout.frame_pointer {
            _ if !has_moved => {}
            Some(place) => add_constant(builder, SP, FP, -place - layout.saves_size),
            None => add_constant(builder, SP, SP, layout.size - layout.saves_size),
        }
        if has_moved || layout.frame_pointer.is_some() {
            record(builder, FrameEvent::Cfa(SP, layout.saves_size));
        }
        for &(register, place) in &layout.saved {
            transfer(builder, false, register, (SP, place + layout.saves_size));
        }
        record_restored(builder, &layout.saved);
        if layout.saves_size > 0 {
            add_constant(builder, SP, SP, layout.saves_size);
            record(builder, FrameEvent::Cfa(SP, 0));
        }
    }

    fn expand(&self, builder: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
        self.expand_instruction(builder, inst, layout)
    }
}
