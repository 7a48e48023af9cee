//! Adds the prologue and the epilogues, and tells the unwinder which spans of the code have a frame.
//!
//! Unwind rules hold in the order of the code. So a span without a frame that follows the prologue remembers the rules
//! at its start, and brings them back at its end.

use extant_mir::{Block, Convention, FrameEvent, Function, Inst, Origin, Position, op};

use super::protect::Guards;
use super::{FrameLayout, Frames, record, record_restored};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    BeforePrologue,
    Framed,
    Frameless,
}

/// A walk through one function, in the order of its code.
pub(super) struct Spans<'a> {
    layout: &'a FrameLayout,
    guards: &'a Guards<'a>,
    target: &'a dyn Frames,
    state: State,
    /// The first instruction that the current block had.
    first: Option<Inst>,
}

impl<'a> Spans<'a> {
    pub fn new(layout: &'a FrameLayout, guards: &'a Guards, target: &'a dyn Frames) -> Self {
        Spans { layout, guards, target, state: State::BeforePrologue, first: None }
    }

    pub fn start_block(&mut self, function: &mut Function, position: usize) {
        self.first = function.first(function.layout[position]);
        if position == 0 && !function.is_frameless(Block::ENTRY) {
            self.enter(function, self.first.map_or(Position::End(Block::ENTRY), Position::Before));
        }
    }

    /// Handles a frame marker or a return, and says whether `inst` is kept.
    pub fn visit(&mut self, function: &mut Function, position: usize, inst: Inst) -> bool {
        let block = function.layout[position];
        let is_exit = |inst: Inst| matches!(function[inst].opcode(), op::RETURN | op::TAIL_CALL);
        match function[inst].opcode() {
            op::ENTER_FRAME => self.enter(function, Position::Before(inst)),
            op::NO_FRAME if self.state == State::Framed && self.first == Some(inst) => {
                record(&mut function.before(inst), FrameEvent::RememberState);
                self.forget_frame(function, inst);
            }
            op::NO_FRAME => {}
            // An epilogue can be shorter together with the return, and nothing in between needs the frame gone.
            op::LEAVE_FRAME if function.last(block).is_some_and(is_exit) => {}
            op::LEAVE_FRAME => {
                record(&mut function.before(inst), FrameEvent::RememberState);
                self.target.epilogue(&mut function.before(inst), self.layout);
                self.forget_frame(function, inst);
            }
            op::RETURN | op::TAIL_CALL if self.state == State::Framed => {
                self.leave(function, inst, position + 1 < function.layout.len());
                if function[inst].opcode() == op::RETURN {
                    self.guards.zero(function, inst);
                }
                return true;
            }
            _ => return true,
        }
        function.erase(inst);
        false
    }

    pub fn end_block(&mut self, function: &mut Function, position: usize) {
        let is_framed = |&next: &Block| !function.is_frameless(next);
        if self.state == State::Frameless && function.layout.get(position + 1).is_some_and(is_framed) {
            record(&mut function.at(Position::End(function.layout[position]), Origin::NONE), FrameEvent::RestoreState);
            self.state = State::Framed;
        }
    }

    fn enter(&mut self, function: &mut Function, position: Position) {
        self.target.prologue(&mut function.at(position, Origin::NONE), self.layout);
        self.state = State::Framed;
    }

    /// Records that from `inst` on, the unwind rules are those at the function's entry.
    fn forget_frame(&mut self, function: &mut Function, inst: Inst) {
        let (builder, layout) = (&mut function.before(inst), self.layout);
        record(builder, FrameEvent::Cfa(builder.machine.stack_pointer, layout.pushed_by_call));
        record_restored(builder, &layout.saved);
        self.state = State::Frameless;
    }

    fn leave(&self, function: &mut Function, exit: Inst, code_follows: bool) {
        let Convention { popped_bytes, argument_room, .. } = function.frame.convention;
        let passed_on = function[exit].access.bytes;
        let released = popped_bytes.map_or(0, |popped| (popped + argument_room) as i64 - i64::from(passed_on));
        if self.layout.size <= self.layout.pushed_by_call && !self.guards.signs && released == 0 {
            return;
        }
        let mut builder = function.before(exit);
        if code_follows {
            record(&mut builder, FrameEvent::RememberState);
        }
        self.target.epilogue(&mut builder, self.layout);
        self.guards.leave(&mut builder);
        if released != 0 {
            self.target.move_arguments(&mut builder, released);
        }
        if code_follows {
            builder.position = builder.after(exit);
            record(&mut builder, FrameEvent::RestoreState);
        }
    }
}
