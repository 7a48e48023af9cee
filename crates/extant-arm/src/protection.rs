//! Stack probes.

use extant_abi::hardening::{PROBE_STEP, Protection};
use extant_codegen::frame::record;
use extant_mir::{Builder, EntryHook, FrameEvent};
use extant_neon::nzcv::Cond;

use crate::Arm;
use crate::expand::add_constant;
use crate::registers::{IP, SP};
use crate::table::*;

impl Protection for Arm {
    fn probe_stack(&self, b: &mut Builder, bytes: i64) -> bool {
        add_constant(b, IP, SP, -bytes);
        record(b, FrameEvent::Cfa(IP, bytes));
        add_constant(b, SP, SP, -PROBE_STEP);
        b.emit(STR, (), (IP, SP, 0, 0));
        b.emit(CMP, (), (SP, IP, 0, 0));
        b.emit(B_COND, (), (Cond::NE, -12));
        add_constant(b, SP, SP, bytes);
        record(b, FrameEvent::Cfa(SP, 0));
        true
    }

    fn call_hook(&self, hook: EntryHook) -> Option<&'static str> {
        (hook == EntryHook::GnuMcount).then_some("push {lr}\nbl __gnu_mcount_nc")
    }
}
