//! `frame`: prologue and epilogue insertion, frame index elimination, and expansion of pseudo-instructions.
//!
//! [`reserve`] runs before allocation. [`FrameLowering`] needs allocated MIR in its final order. It leaves a prologue,
//! epilogues and frame events in place, no slot as an operand, and only instructions that the target can encode.

mod protect;
mod spans;
mod zeroing;

use extant_abi::hardening::Protection;
use extant_asm::Encoding;
use extant_mir::{
    Builder, Frame, FrameEvent, FrameLayout, Function, Inst, Origin, PhysReg, Properties, Settings, Units, Unsupported,
    op,
};

use self::protect::Guards;
use self::spans::Spans;
use crate::branches::Branches;

/// Frames are limited so that every offset fits 32 bits.
const LARGEST_FRAME: u64 = (1 << 31) - (1 << 16);

/// A target's part in making frames.
pub trait Frames: Branches + Encoding + Protection {
    /// The units that are never allocated.
    fn reserved(&self) -> Units;

    /// The units in which code that is added after allocation may leave something.
    fn scratch(&self) -> Units {
        0
    }

    /// Whether the register that addresses the locals of `frame` points above them.
    fn is_based_above_locals(&self, frame: &Frame) -> bool {
        frame.is_dynamic
    }

    /// Decides where the saved registers and the locals go.
    fn arrange(&self, function: &Function, layout: &mut FrameLayout);

    /// Adds the code that makes the frame.
    fn prologue(&self, builder: &mut Builder, layout: &FrameLayout);

    /// Adds the code that removes it, short of returning.
    fn epilogue(&self, builder: &mut Builder, layout: &FrameLayout);

    /// Where there is no frame, adds `bytes` to the stack pointer as a callee sees it. Only `tailcc` needs this.
    fn move_arguments(&self, _builder: &mut Builder, _bytes: i64) {
        unreachable!("no callee pops its arguments on this target")
    }

    /// Makes `inst` encodable, in place or by adding code before it. Returns whether it is to stay.
    fn expand(&self, builder: &mut Builder, inst: Inst, layout: &FrameLayout) -> bool;

    /// Sees the function once all is expanded, say to put constants within reach of their loads.
    fn finish(&self, _function: &mut Function, _settings: &Settings) {}
}

/// Decides whether there is a frame pointer, and tells the allocator which registers it may not use.
pub fn reserve(function: &mut Function, target: &dyn Frames) {
    let calls = || function.all_insts().any(|inst| function[inst].has(Properties::CALL));
    let frame = &function.frame;
    let is_kept = frame.needs_frame_pointer || frame.is_dynamic || (frame.needs_frame_pointer_for_calls && calls());
    let frame_pointer = function.machine.register(target.frame_pointer()).units;
    function.frame.needs_frame_pointer = is_kept;
    function.frame.reserved |= target.reserved() | if is_kept { frame_pointer } else { 0 };
}

/// Adds an event that holds from the builder's position on.
pub fn record(builder: &mut Builder, event: FrameEvent) {
    let (index, room) = (builder.frame.events.len() as i64, builder.frame.convention.argument_room as i64);
    let event = match event {
        FrameEvent::Cfa(register, offset) => FrameEvent::Cfa(register, offset + room),
        FrameEvent::Saved(register, place) => FrameEvent::Saved(register, place - room),
        other => other,
    };
    builder.frame.events.push(event);
    builder.emit(op::FRAME_EVENT, (), index);
}

/// Says where each of `saved` is now kept.
pub fn record_saved(builder: &mut Builder, saved: &[(PhysReg, i64)]) {
    saved.iter().for_each(|&(register, place)| record(builder, FrameEvent::Saved(register, place)));
}

/// Says that each of `saved` holds the caller's value again.
pub fn record_restored(builder: &mut Builder, saved: &[(PhysReg, i64)]) {
    saved.iter().for_each(|&(register, _)| record(builder, FrameEvent::Restored(register)));
}

/// Says that the stack pointer is now `depth` under the CFA, unless the unwinder follows the frame pointer.
pub fn record_depth(builder: &mut Builder, layout: &FrameLayout, depth: i64) {
    if layout.frame_pointer.is_none() {
        record(builder, FrameEvent::Cfa(builder.machine.stack_pointer, depth));
    }
}

/// Moves the stack pointer by each of `steps`, which `add` does with one write of it. `depth` is how far under the CFA
/// it starts, unless the unwinder follows the frame pointer.
pub fn move_stack(
    builder: &mut Builder,
    mut depth: Option<i64>,
    steps: impl IntoIterator<Item = i64>,
    add: fn(&mut Builder, PhysReg, PhysReg, i64),
) {
    let pointer = builder.machine.stack_pointer;
    for step in steps.into_iter().filter(|&step| step != 0) {
        add(builder, pointer, pointer, step);
        depth = depth.map(|depth| depth - step);
        depth.into_iter().for_each(|depth| record(builder, FrameEvent::Cfa(pointer, depth)));
    }
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct FrameLowering {
    layout: FrameLayout,
}

impl FrameLowering {
    /// The frame of the last function.
    pub fn layout(&self) -> &FrameLayout {
        &self.layout
    }

    /// Runs the pass.
    pub fn run(
        &mut self,
        function: &mut Function,
        target: &dyn Frames,
        settings: &Settings,
    ) -> Result<(), Unsupported> {
        let layout = &mut self.layout;
        let is_based_above = target.is_based_above_locals(&function.frame);
        if layout.place_locals(&function.frame, is_based_above).saturating_add(function.frame.outgoing_bytes)
            > LARGEST_FRAME
        {
            return Err(Unsupported::new(Origin::NONE, "a stack frame is limited to 2 GiB"));
        }
        layout.frame_register = target.frame_pointer();
        target.arrange(function, layout);
        let guards = Guards::new(function, layout, target, settings)?;
        guards.mark_jump_targets(function, target);
        let mut spans = Spans::new(layout, &guards, target);
        for position in 0..function.layout.len() {
            let mut cursor = function.first(function.layout[position]);
            spans.start_block(function, position);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                if function[inst].opcode().table() == 0 && !spans.visit(function, position, inst) {
                    continue;
                }
                if function[inst].opcode() == op::INLINE_ASM {
                    extant_asm::finish_statement(function, inst, target.frame_pointer(), target)?;
                } else if !target.expand(&mut function.before(inst), inst, layout) {
                    function.erase(inst);
                }
            }
            spans.end_block(function, position);
        }
        guards.enter(function, layout)?;
        target.finish(function, settings);
        Ok(())
    }
}
