//! 32-bit Arm. All code that extant makes is in Arm state, so only stubs ever change to Thumb.

use extant_arm::relocations::*;
use extant_object::Formula::{Absolute, Relative};
use extant_object::{UNWIND_DEPENDENCY, UNWIND_DISTANCE, abi};

use super::{Machine, Want, field, instructions};

pub static MACHINE: Machine = Machine {
    elf_machine: abi::EM_ARM,
    relocations: || {
        vec![
            field(&CALL.kind, Want::Call, Relative),
            field(&JUMP.kind, Want::Call, Relative),
            field(&ABSOLUTE.kind, Want::Symbol, Absolute),
            field(&RELATIVE.kind, Want::Symbol, Relative),
            field(&GOT.kind, Want::Slot, Relative),
            field(&TLS_INDEX.kind, Want::Index, Relative),
            // A personality routine may be out of its reach.
            field(&UNWIND_DISTANCE, Want::Call, Relative),
            field(&UNWIND_DEPENDENCY, Want::Nothing, Absolute),
        ]
    },
    addend: |relocation, field| match relocation {
        abi::R_ARM_CALL | abi::R_ARM_JUMP24 => i64::from((field as i32) << 8 >> 6) + PC_AHEAD,
        abi::R_ARM_PREL31 => ((field as i32) << 1 >> 1).into(),
        _ => (field as i32).into(),
    },
    arguments: [0, 1, 2, 3],
    scratch: 12,
    // ldr register, [pc]; b .+8; .word value
    load: |register, value| instructions(&[0xe59f_0000 | u32::from(register) << 12, 0xea00_0000, value as u32]),
    // ldr pc, [ip]
    jump: &[0x00, 0xf0, 0x9c, 0xe5],
    tls_bias: 0,
};
