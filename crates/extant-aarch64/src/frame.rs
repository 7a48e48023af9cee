//! Prologues and epilogues.
//!
//! The saved registers start with the frame record. In a small frame the locals lie above them, so that the first
//! store also makes the whole frame. They also do where the frame pointer addresses them, since offsets reach much
//! further up than down. Otherwise the locals lie below. Lowest of all are the arguments of calls.

use extant_codegen::frame::{Frames, move_stack, record, record_restored, record_saved};
use extant_mir::{Builder, Frame, FrameEvent, FrameLayout, Function, Inst, PhysReg, Shape, Units};

use crate::expand::{self, add_constant};
use crate::modifiers::Update;
use crate::registers::{CALLEE_SAVED, FP, GPR, LR, SCRATCH, SP, d, x, x_units};
use crate::table::*;
use crate::{Aarch64, Features};

/// The most that a store of one register, and of a pair, can move the stack pointer by, in both directions.
const SINGLE_REACH: i64 = 240;
const PAIR_REACH: i64 = 496;

impl Frames for Aarch64 {
    fn reserved(&self) -> Units {
        let platform = if self.features.contains(Features::RESERVE_X18) { x_units(18, 18) } else { 0 };
        1 << SP.0 | 1 << SCRATCH.0 | platform
    }

    fn scratch(&self) -> Units {
        x_units(16, 17)
    }

    /// With a stack protector, its guard must lie between the dynamic objects and the return address.
    fn is_based_above_locals(&self, frame: &Frame) -> bool {
        frame.is_dynamic && !frame.topmost.is_empty()
    }

    fn arrange(&self, function: &Function, layout: &mut FrameLayout) {
        let frame = &function.frame;
        let frame_record = if frame.needs_frame_pointer { x_units(29, 30) } else { 0 };
        let units = frame.written & CALLEE_SAVED | frame_record;
        let candidates = [FP, LR].into_iter().chain((19..29).map(x)).chain((8..16).map(d));
        let saved = candidates.filter(|&register| function.machine.register(register).units & units != 0);
        layout.saved.extend(saved.zip((0..).step_by(8)));

        let saves = (layout.saved.len() as i64 * 8 + 15) & !15;
        let outgoing = frame.outgoing_bytes.next_multiple_of(16) as i64;
        layout.size = saves + layout.locals_size + outgoing;
        let has_locals_on_top = match frame.is_dynamic {
            true => !self.is_based_above_locals(frame),
            false => outgoing == 0 && layout.size <= reach(layout),
        };
        layout.saves_size = saves + if has_locals_on_top { layout.locals_size } else { 0 };
        layout.locals_start = if has_locals_on_top { 0 } else { -saves } - layout.locals_size;
        layout.frame_pointer = frame.needs_frame_pointer.then_some(-layout.saves_size);
        layout.saved.iter_mut().for_each(|(_, place)| *place -= layout.saves_size);
    }

    fn prologue(&self, builder: &mut Builder, layout: &FrameLayout) {
        let apart = made_apart(layout);
        adjust(builder, Some(0), -apart);
        for (index, group) in groups(layout).enumerate() {
            if index == 0 {
                transfer(builder, true, group, apart - layout.saves_size, Update::Pre);
                record(builder, FrameEvent::Cfa(SP, layout.saves_size));
            } else {
                transfer(builder, true, group, group[0].1 + layout.saves_size, Update::None);
            }
        }
        if layout.frame_pointer.is_some() {
            builder.emit_shaped(MOV_SP, Shape::S64, FP, SP);
            record(builder, FrameEvent::Cfa(FP, layout.saves_size));
        }
        record_saved(builder, &layout.saved);
        adjust(builder, layout.frame_pointer.is_none().then_some(layout.saves_size), layout.saves_size - layout.size);
    }

    fn epilogue(&self, builder: &mut Builder, layout: &FrameLayout) {
        let has_moved = layout.size > layout.saves_size || builder.frame.is_dynamic;
        if has_moved && layout.frame_pointer.is_some() {
            builder.emit_shaped(MOV_SP, Shape::S64, SP, FP);
        } else if has_moved {
            adjust(builder, Some(layout.size), layout.size - layout.saves_size);
        }
        let mut groups = groups(layout);
        let Some(first) = groups.next() else { return };
        for group in groups {
            transfer(builder, false, group, group[0].1 + layout.saves_size, Update::None);
        }
        let apart = made_apart(layout);
        transfer(builder, false, first, layout.saves_size - apart, Update::Post);
        record(builder, FrameEvent::Cfa(SP, apart));
        record_restored(builder, &layout.saved);
        adjust(builder, Some(apart), apart);
    }

    fn move_arguments(&self, builder: &mut Builder, bytes: i64) {
        adjust(builder, None, bytes);
    }

    fn expand(&self, builder: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool {
        if self.features.contains(Features::FIX_835769) {
            expand::separate_accumulation(builder, inst);
        }
        expand::expand(builder, inst, layout)
    }
}

/// Adds `bytes` to the stack pointer; see [`move_stack`]. Two immediates reach 24 bits, and a register any further.
fn adjust(builder: &mut Builder, depth: Option<i64>, bytes: i64) {
    let low = if bytes.abs() < 1 << 24 { bytes % (1 << 12) } else { 0 };
    move_stack(builder, depth, [bytes - low, low], add_constant);
}

/// How far the first store can move the stack pointer.
fn reach(layout: &FrameLayout) -> i64 {
    match groups(layout).next() {
        Some([_, _]) => PAIR_REACH,
        Some(_) => SINGLE_REACH,
        None => 0,
    }
}

/// The bytes above the saved registers that are too many for the first store to pass.
fn made_apart(layout: &FrameLayout) -> i64 {
    if layout.saves_size > reach(layout) { layout.locals_size } else { 0 }
}

fn is_general(register: PhysReg) -> bool {
    crate::MACHINE.register(register).class == GPR
}

/// The saved registers, two at a time where they are of one kind.
fn groups(layout: &FrameLayout) -> impl Iterator<Item = &[(PhysReg, i64)]> {
    layout.saved.chunk_by(|a, b| is_general(a.0) == is_general(b.0)).flat_map(|kind| kind.chunks(2))
}

/// Saves or restores one or two registers at the stack pointer.
fn transfer(builder: &mut Builder, is_save: bool, group: &[(PhysReg, i64)], offset: i64, update: Update) {
    let first = group[0].0;
    let pick = |general, float| if is_general(first) { general } else { float };
    let wide = Shape::S64;
    match (group.get(1), update, is_save) {
        (Some(&(second, _)), _, true) => {
            builder.emit_shaped(pick(STP, FSTP), wide, (), (first, second, SP, offset, update))
        }
        (Some(&(second, _)), _, false) => {
            builder.emit_shaped(pick(LDP, FLDP), wide, (first, second), (SP, offset, update))
        }
        (None, Update::None, true) => builder.emit_shaped(pick(STR, FSTR), wide, (), (first, SP, offset, 0)),
        (None, Update::None, false) => builder.emit_shaped(pick(LDR, FLDR), wide, first, (SP, offset, 0)),
        (None, _, true) => builder.emit_shaped(pick(STR_UPDATE, FSTR_UPDATE), wide, SP, (SP, offset, update, first)),
        (None, _, false) => builder.emit_shaped(pick(LDR_UPDATE, FLDR_UPDATE), wide, (SP, first), (SP, offset, update)),
    };
}
