//! A function's stack frame.

use cranelift_entity::PrimaryMap;

use crate::{PhysReg, Slot, Units};

/// What a slot is for, which decides where it lies.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotKind {
    /// A variable of the program.
    Local,
    /// A value that the allocator keeps in memory. Nothing else can reach it.
    Spill,
    /// This many bytes above the first stack argument that the function received.
    Incoming(i64),
    /// The stack arguments of calls, at the stack pointer. It does not move around a call.
    Outgoing,
}

/// One slot.
#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    /// What it is for.
    pub kind: SlotKind,
    /// Its size in bytes.
    pub size: u64,
    /// The power of two that its address must be a multiple of.
    pub align_log2: u8,
}

/// A change in how the caller's registers are found. Unwind tables of every format are made from these.
///
/// The canonical frame address (CFA) is the caller's stack pointer at the call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FrameEvent {
    /// The CFA is this register plus this offset.
    Cfa(PhysReg, i64),
    /// The caller's value of the register is at the CFA plus this offset.
    Saved(PhysReg, i64),
    /// The register holds the caller's value again.
    Restored(PhysReg),
    /// An epilogue starts.
    RememberState,
    /// The epilogue has ended, and the state is what it was before.
    RestoreState,
    /// The return address has been signed, or its signature has been removed.
    ToggleSigning,
}

/// How a function's calling convention differs from C's.
#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// The callee-saved units that it need not preserve.
    pub unpreserved: Units,
    /// The other registers that it must preserve. Nothing restores them for an exception.
    pub also_preserved: Vec<PhysReg>,
    /// The bytes of stack arguments that it pops, if callees do that. The access of a tail call has its callee's.
    pub popped_bytes: Option<u64>,
    /// The bytes between those and the frame, for tail calls that pass more than the function received.
    pub argument_room: u64,
}

/// What a function needs of its frame.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Every slot.
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The locals that must lie above all others, and above the spills, lowest first.
    pub topmost: Vec<Slot>,
    /// The most bytes of stack arguments that any call passes.
    pub outgoing_bytes: u64,
    /// What its calling convention asks for.
    pub convention: Convention,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
    /// Whether the caller may have aligned the stack only to a word. No slot is then more aligned than that.
    pub is_misaligned: bool,
    /// Whether the function keeps a frame pointer even if it calls nothing.
    pub needs_frame_pointer: bool,
    /// Whether it keeps one if it calls something.
    pub needs_frame_pointer_for_calls: bool,
    /// Whether it calls something like `setjmp`.
    pub calls_returns_twice: bool,
    /// The units that the allocator must leave alone.
    pub reserved: Units,
    /// The units that the code writes, calls' clobbers included; set by the allocator.
    pub written: Units,
    /// What [`FRAME_EVENT`](crate::op::FRAME_EVENT) instructions refer to.
    pub events: Vec<FrameEvent>,
}

impl Frame {
    /// Adds a slot.
    pub fn add_slot(&mut self, kind: SlotKind, size: u64, align_log2: u8) -> Slot {
        self.slots.push(SlotData { kind, size, align_log2 })
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.events.clear();
        *self = Frame {
            slots: std::mem::take(&mut self.slots),
            events: std::mem::take(&mut self.events),
            ..Frame::default()
        };
    }
}
