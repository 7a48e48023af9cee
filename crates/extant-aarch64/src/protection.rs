//! Stack probes, branch target identification and pointer authentication. The last two use only hints, which older
//! processors ignore.

use extant_abi::hardening::{Arrival, PROBE_STEP, Property, Protection};
use extant_codegen::frame::record;
use extant_mir::{Builder, FrameEvent, Key, Operand, PhysReg, Reg, RegDesc, Shape, Ty};

use crate::Aarch64;
use crate::expand::add_constant;
use crate::modifiers::{Cond, Extend};
use crate::registers::{GPR, LR, SP, ZR, x};
use crate::table::*;

const GNU_PROPERTY_AARCH64_FEATURE_1_AND: u32 = 0xc000_0000;

impl Protection for Aarch64 {
    fn probe_stack(&self, b: &mut Builder, bytes: i64) -> bool {
        let limit = x(16);
        add_constant(b, limit, SP, -bytes);
        record(b, FrameEvent::Cfa(limit, bytes));
        add_constant(b, SP, SP, -PROBE_STEP);
        b.emit_shaped(STR, Shape::S64, (), (ZR, SP, 0, 0));
        b.emit_shaped(CMP_EXT, Shape::S64, (), (SP, limit, Extend::Uxtx.by(0)));
        b.emit(B_COND, (), (Cond::NE, -12));
        add_constant(b, SP, SP, bytes);
        record(b, FrameEvent::Cfa(SP, 0));
        true
    }

    fn zero(&self, register: PhysReg) -> Option<String> {
        let RegDesc { class, encoding, .. } = *crate::MACHINE.register(register);
        Some(if class == GPR { format!("mov x{encoding}, #0") } else { format!("movi v{encoding}.2d, #0") })
    }

    fn mark_target(&self, b: &mut Builder, arrival: Arrival) -> bool {
        b.emit(if arrival == Arrival::Call { BTI_C } else { BTI_J }, (), ());
        true
    }

    fn sign(&self, b: &mut Builder, key: Key) -> bool {
        b.emit(if key == Key::A { PACIASP } else { PACIBSP }, (), ());
        true
    }

    fn authenticate(&self, b: &mut Builder, key: Key) {
        b.emit(if key == Key::A { AUTIASP } else { AUTIBSP }, (), ());
    }

    fn strip_signature(&self, b: &mut Builder, address: Reg) -> Reg {
        let plain = b.add_reg(Ty::I64);
        b.emit(XPACLRI, Operand::fixed(plain, LR), Operand::fixed(address, LR));
        plain
    }

    fn property(&self) -> Option<Property> {
        let flags = &["branch-target-enforcement", "sign-return-address", "guarded-control-stack"];
        Some(Property { kind: GNU_PROPERTY_AARCH64_FEATURE_1_AND, flags })
    }
}
