//! Stack probes and indirect branch tracking. A shadow stack asks nothing of the code.

use extant_abi::hardening::{Arrival, PROBE_STEP, Property, Protection};
use extant_codegen::frame::record;
use extant_mir::{Builder, EntryHook, FrameEvent, PhysReg, Shape};

use crate::address::{Address, MemoryBuilder};
use crate::cond::Cond;
use crate::registers::{NAMES, R11, RSP, is_general, number};
use crate::table::*;
use crate::{Features, X86};

const GNU_PROPERTY_X86_FEATURE_1_AND: u32 = 0xc000_0002;
const RETURN_ADDRESS_BYTES: i64 = 8;
/// The length of the loop that probes.
const LOOP_BYTES: i64 = 16;

impl Protection for X86 {
    fn probe_stack(&self, b: &mut Builder, bytes: i64) -> bool {
        // Some conventions pass or preserve every register that is otherwise free here.
        let (limit, kept_at, convention) = (R11, Address::at(RSP, -8), &b.frame.convention);
        let is_taken = convention.unpreserved != 0 || convention.also_preserved.contains(&limit);
        if is_taken {
            b.emit_at(STORE, Shape::S64, (), limit, kept_at);
        }
        b.emit_at(LEA, Shape::S64, limit, (), Address::at(RSP, -bytes));
        record(b, FrameEvent::Cfa(limit, bytes + RETURN_ADDRESS_BYTES));
        b.emit_shaped(SUB_IMM, Shape::S64, RSP, (RSP, PROBE_STEP));
        b.emit_at(STORE, Shape::S64, (), limit, Address::at(RSP, 0));
        b.emit_shaped(CMP, Shape::S64, (), (RSP, limit));
        b.emit(JCC, (), (Cond::NE, -LOOP_BYTES));
        b.emit_shaped(ADD_IMM, Shape::S64, RSP, (RSP, bytes));
        record(b, FrameEvent::Cfa(RSP, RETURN_ADDRESS_BYTES));
        if is_taken {
            b.emit_at(LOAD, Shape::S64, limit, (), kept_at);
        }
        true
    }

    fn probe_by_call(&self, name: &str, bytes: i64) -> Option<String> {
        Some(format!(
            "pushq %rax\n.cfi_adjust_cfa_offset 8\nmovl ${bytes}, %eax\ncall {name}\npopq %rax\n.cfi_adjust_cfa_offset -8"
        ))
    }

    fn call_hook(&self, hook: EntryHook) -> Option<&'static str> {
        (hook == EntryHook::Fentry).then_some("call __fentry__")
    }

    fn zero(&self, register: PhysReg) -> Option<String> {
        let number = usize::from(number(register));
        Some(match is_general(register) {
            true => format!("xorl %{0}, %{0}", NAMES[2][number]),
            false if self.has(Features::AVX) => format!("vxorps %xmm{number}, %xmm{number}, %xmm{number}"),
            false => format!("xorps %xmm{number}, %xmm{number}"),
        })
    }

    fn zero_others(&self) -> &'static str {
        // Results get onto the x87's stack only after this.
        ".rept 8\nfldz\n.endr\n.rept 8\nfstp %st(0)\n.endr"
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
