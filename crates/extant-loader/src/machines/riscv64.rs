//! RISC-V.

use extant_object::Formula::{Absolute, Relative};
use extant_object::abi;
use extant_riscv::relocations::*;

use super::{Machine, Want, field, instructions, word};

pub static MACHINE: Machine = Machine {
    elf_machine: abi::EM_RISCV,
    relocations: || {
        let mut all = vec![
            field(&TO_CODE.high, Want::Call, Relative),
            field(&TO_DATA.high, Want::Symbol, Relative),
            field(&TO_GOT.high, Want::Slot, Relative),
            field(&TO_THREAD_INDEX.high, Want::Index, Relative),
            word::<8>(abi::R_RISCV_64, Want::Symbol, Absolute),
            word::<4>(abi::R_RISCV_32_PCREL, Want::Symbol, Relative),
        ];
        all.extend(TO_DATA.low.iter().chain(&TO_STORED_DATA.low).map(|low| field(low, Want::Paired, Absolute)));
        all.extend([&JUMP, &BRANCH, &SHORT_JUMP, &SHORT_BRANCH].map(|kind| field(kind, Want::Call, Relative)));
        all
    },
    addend: |_, _| 0,
    arguments: [10, 11, 12, 13],
    scratch: 6,
    // auipc register, 0; ld register, 16(register); j .+16; nop; .quad value
    load: |register, value| {
        let (register, value) = (u32::from(register), value as u64);
        let load = 0x0100_3003 | register << 15 | register << 7;
        instructions(&[0x17 | register << 7, load, 0x0100_006f, 0x13, value as u32, (value >> 32) as u32])
    },
    // ld t3, 0(t1); jr t3
    jump: &[0x03, 0x3e, 0x03, 0x00, 0x67, 0x00, 0x0e, 0x00],
    tls_bias: 0x800,
};
