//! AArch64.

use extant_aarch64::relocations::*;
use extant_object::Formula::{Absolute, Page, Relative};
use extant_object::abi;

use super::{Machine, Want, field, instructions, word};

pub static MACHINE: Machine = Machine {
    elf_machine: abi::EM_AARCH64,
    relocations: || {
        let mut all = vec![
            field(&CALL.kind, Want::Call, Relative),
            field(&JUMP.kind, Want::Call, Relative),
            field(&CONDITIONAL.kind, Want::Call, Relative),
            field(&TEST.kind, Want::Call, Relative),
            field(&GOT_PAGE.kind, Want::Slot, Page),
            field(&GOT_LOW.kind, Want::Slot, Absolute),
            field(&DESCRIPTOR_PAGE.kind, Want::Descriptor, Page),
            field(&DESCRIPTOR_LOAD.kind, Want::Descriptor, Absolute),
            field(&DESCRIPTOR_LOW.kind, Want::Descriptor, Absolute),
            field(&DESCRIPTOR_CALL.kind, Want::Nothing, Absolute),
            word::<8>(abi::R_AARCH64_ABS64, Want::Symbol, Absolute),
            word::<4>(abi::R_AARCH64_PREL32, Want::Symbol, Relative),
            word::<8>(abi::R_AARCH64_PREL64, Want::Symbol, Relative),
        ];
        let plain = [&PAGE, &LOW, &NEARBY, &LITERAL].into_iter().chain(&ACCESS_LOW);
        all.extend(plain.map(|each| field(&each.kind, Want::Symbol, each.kind.formula)));
        all
    },
    addend: |_, _| 0,
    arguments: [0, 1, 2, 3],
    scratch: 16,
    load: |register, value| {
        const MOVZ: u32 = 0xd280_0000;
        const MOVK: u32 = 0xf280_0000;
        let half = |index: u32| index << 21 | u32::from((value as u64 >> (16 * index)) as u16) << 5 | u32::from(register);
        instructions(&[MOVZ | half(0), MOVK | half(1), MOVK | half(2), MOVK | half(3)])
    },
    // ldr x17, [x16]; br x17
    jump: &[0x11, 0x02, 0x40, 0xf9, 0x20, 0x02, 0x1f, 0xd6],
    tls_bias: 0,
};
