//! Stack probes and indirect branch tracking. A shadow stack asks nothing of the code.

use extant_abi::hardening::{Arrival, PROBE_STEP, Property, Protection};
use extant_codegen::frame::record;
use extant_mir::{Builder, FrameEvent, Shape};

use crate::X86;
use crate::address::{Address, MemoryBuilder};
use crate::cond::Cond;
use crate::registers::{R11, RSP};
use crate::table::*;

const GNU_PROPERTY_X86_FEATURE_1_AND: u32 = 0xc000_0002;
const RETURN_ADDRESS_BYTES: i64 = 8;
/// The length of the loop that probes.
const LOOP_BYTES: i64 = 16;

impl Protection for X86 {
    fn probe_stack(&self, b: &mut Builder, bytes: i64) -> bool {
        let limit = R11;
        b.emit_at(LEA, Shape::S64, limit, (), Address::at(RSP, -bytes));
        record(b, FrameEvent::Cfa(limit, bytes + RETURN_ADDRESS_BYTES));
        b.emit_shaped(SUB_IMM, Shape::S64, RSP, (RSP, PROBE_STEP));
        b.emit_at(STORE, Shape::S64, (), limit, Address::at(RSP, 0));
        b.emit_shaped(CMP, Shape::S64, (), (RSP, limit));
        b.emit(JCC, (), (Cond::NE, -LOOP_BYTES));
        b.emit_shaped(ADD_IMM, Shape::S64, RSP, (RSP, bytes));
        record(b, FrameEvent::Cfa(RSP, RETURN_ADDRESS_BYTES));
        true
    }

    fn mark_target(&self, b: &mut Builder, _: Arrival) -> bool {
        b.emit(ENDBR64, (), ());
        true
    }

    fn property(&self) -> Option<Property> {
        Some(Property {
            kind: GNU_PROPERTY_X86_FEATURE_1_AND,
            flags: &["cf-protection-branch", "cf-protection-return"],
        })
    }
}
