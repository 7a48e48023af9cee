//! Prologues and epilogues.
//!
//! From the top down, a frame holds: room for arguments that came in registers but must lie with those on the stack;
//! the saved general registers, which end in the frame record; the saved D registers; the locals; and the arguments of
//! calls.

use extant_codegen::frame::{Frames, move_stack, record, record_depth, record_restored, record_saved};
use extant_mir::{Builder, FrameEvent, FrameLayout, Function, Inst, PhysReg, Position, Settings, SlotKind, Units, op};

use crate::expand::{self, add_constant};
use crate::registers::{CALLEE_SAVED, FP, LR, PC, SP, d, d_units, r, r_units};
use crate::table::*;
use crate::{Arm, Features, immediates, literals};

impl Frames for Arm {
    fn reserved(&self) -> Units {
        let platform = if self.has(Features::RESERVE_R9) { r_units(9, 9) } else { 0 };
        1 << SP.0 | 1 << PC.0 | platform | if self.has(Features::D32) { 0 } else { d_units(16, 31) }
    }

    fn arrange(&self, function: &Function, layout: &mut FrameLayout) {
        let frame = &function.frame;
        let under_arguments = |kind| if let SlotKind::Incoming(offset) = kind { -offset } else { 0 };
        let argument_room = (frame.slots.values().map(|slot| under_arguments(slot.kind)).fold(0, i64::max) + 7) & !7;

        let frame_record = if frame.needs_frame_pointer { 1 << FP.0 | 1 << LR.0 } else { 0 };
        let mut units = frame.written & CALLEE_SAVED | frame_record;
        // With `lr` saved, the last pop returns. Saving one more register can keep the stack aligned for nothing.
        let general = |units: Units| units & r_units(0, 15);
        if general(units) != 0 {
            units |= 1 << LR.0;
        }
        if general(units).count_ones() % 2 == 1 {
            let spare = !units & !frame.reserved & r_units(4, 11);
            units |= if spare == 0 { 0 } else { 1 << spare.trailing_zeros() };
        }
        let is_saved = |&register: &PhysReg| function.machine.register(register).units & units != 0;
        let last_float = (8..16).rev().find(|&number| is_saved(&d(number))).unwrap_or(7);
        let mut place = -argument_room;
        for (register, bytes) in
            (0..15).rev().map(r).filter(is_saved).map(|r| (r, 4)).chain((8..=last_float).rev().map(|n| (d(n), 8)))
        {
            place -= bytes;
            layout.saved.push((register, place));
        }
        layout.saves_size = -place;
        layout.locals_start = (place & !7) - layout.locals_size;
        layout.size = frame.outgoing_bytes.next_multiple_of(8) as i64 - layout.locals_start;
        layout.frame_pointer = frame.needs_frame_pointer.then_some(-argument_room - 8);
    }

    fn prologue(&self, builder: &mut Builder, layout: &FrameLayout) {
        let saves = Saves::of(layout);
        if saves.argument_room > 0 {
            add_constant(builder, SP, SP, -saves.argument_room);
            record(builder, FrameEvent::Cfa(SP, saves.argument_room));
        }
        if let Some(&(_, lowest)) = saves.general.last() {
            builder.emit(PUSH, (), saves.mask());
            record(builder, FrameEvent::Cfa(SP, -lowest));
            record_saved(builder, saves.general);
            if let Some(place) = layout.frame_pointer {
                add_constant(builder, FP, SP, place - lowest);
                record(builder, FrameEvent::Cfa(FP, -place));
            }
        }
        if !saves.floats.is_empty() {
            builder.emit(VPUSH, (), (d(8), saves.floats.len() as i64));
            record_depth(builder, layout, layout.saves_size);
            record_saved(builder, saves.floats);
        }
        adjust(builder, layout, layout.saves_size, layout.size);
    }

    /// Only debuggers read the events here: the unwinder looks at a frame only at its calls.
    fn epilogue(&self, builder: &mut Builder, layout: &FrameLayout) {
        let saves = Saves::of(layout);
        match layout.frame_pointer {
            Some(place) if builder.frame.is_dynamic => add_constant(builder, SP, FP, -layout.saves_size - place),
            _ => adjust(builder, layout, layout.size, layout.saves_size),
        }
        if !saves.floats.is_empty() {
            builder.emit(VPOP, (), (d(8), saves.floats.len() as i64));
            record_depth(builder, layout, layout.saves_size - 8 * saves.floats.len() as i64);
            record_restored(builder, saves.floats);
        }
        if !saves.general.is_empty() {
            builder.emit(POP, (), saves.mask());
            // A pop that stands right before a return is about to become that return.
            let returns = matches!(builder.position, Position::Before(exit) if builder[exit].opcode() == op::RETURN);
            if !returns || saves.argument_room > 0 {
                record(builder, FrameEvent::Cfa(SP, saves.argument_room));
                record_restored(builder, saves.general);
            }
        }
        if saves.argument_room > 0 {
            add_constant(builder, SP, SP, saves.argument_room);
            record(builder, FrameEvent::Cfa(SP, 0));
        }
    }

    fn move_arguments(&self, builder: &mut Builder, bytes: i64) {
        move_stack(builder, None, immediates::chunks(bytes.abs()).map(|chunk| chunk * bytes.signum()), add_constant);
    }

    fn expand(&self, builder: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
        self.expand_inst(builder, inst, layout)
    }

    fn finish(&self, function: &mut Function, settings: &Settings) {
        // Unlike single words, joined ones fault where a pointer is less aligned than the IR says.
        if settings.optimize {
            expand::join_transfers(function);
        }
        expand::predicate::predicate(function);
        literals::place(function, self);
    }
}

/// Moves the stack pointer from one depth under the CFA to another.
fn adjust(builder: &mut Builder, layout: &FrameLayout, from: i64, to: i64) {
    let steps = immediates::chunks((from - to).abs()).map(|chunk| chunk * (from - to).signum());
    move_stack(builder, layout.frame_pointer.is_none().then_some(from), steps, add_constant);
}

/// The saved registers of each kind, from the highest address down.
struct Saves<'a> {
    argument_room: i64,
    general: &'a [(PhysReg, i64)],
    floats: &'a [(PhysReg, i64)],
}

impl Saves<'_> {
    fn of(layout: &FrameLayout) -> Saves<'_> {
        let (general, floats) = layout.saved.split_at(layout.saved.partition_point(|saved| saved.0 < PC));
        Saves { argument_room: layout.saves_size - 4 * general.len() as i64 - 8 * floats.len() as i64, general, floats }
    }

    fn mask(&self) -> i64 {
        self.general.iter().map(|saved| 1 << saved.0.0).sum()
    }
}
