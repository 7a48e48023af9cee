//! Stack probes.

use extant_abi::hardening::{PROBE_STEP, Protection};
use extant_codegen::frame::record;
use extant_mir::{Builder, FrameEvent, Shape};

use crate::RiscV;
use crate::expand::add_constant;
use crate::registers::{SP, ZERO, x};
use crate::table::*;

impl Protection for RiscV {
    fn probe_stack(&self, b: &mut Builder, bytes: i64) -> bool {
        // No convention passes anything in `t3`, or preserves it.
        let limit = x(28);
        add_constant(b, limit, SP, -bytes);
        record(b, FrameEvent::Cfa(limit, bytes));
        let step = b.emit_shaped(ADDI, Shape::S64, SP, (SP, -PROBE_STEP));
        let touch = b.emit_shaped(STORE, Shape::S64, (), (ZERO, SP, 0));
        let back = -self.length(b, step) - self.length(b, touch);
        b.emit(BNE, (), (SP, limit, back));
        add_constant(b, SP, SP, bytes);
        record(b, FrameEvent::Cfa(SP, 0));
        true
    }
}
