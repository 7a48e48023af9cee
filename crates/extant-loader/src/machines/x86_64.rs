//! x86-64.

use extant_object::Formula::{Absolute, Relative};
use extant_object::abi;
use extant_x86::relocations::*;

use super::{Machine, Want, field, word};

pub static MACHINE: Machine = Machine {
    elf_machine: abi::EM_X86_64,
    relocations: || {
        vec![
            field(&BRANCH, Want::Call, Relative),
            field(&RELATIVE, Want::Symbol, Relative),
            field(&GOT_LOAD, Want::Slot, Relative),
            field(&GOT_BRANCH, Want::Slot, Relative),
            field(&THREAD_INDEX, Want::Index, Relative),
            field(&SHORT_JUMP, Want::Symbol, Relative),
            word::<8>(abi::R_X86_64_64, Want::Symbol, Absolute),
            word::<8>(abi::R_X86_64_PC64, Want::Symbol, Relative),
        ]
    },
    addend: |_, _| 0,
    arguments: [7, 6, 2, 1],
    scratch: 11,
    // movabs $value, %register
    load: |register, value| [&[0x48 | register >> 3, 0xb8 | register & 7][..], &(value as u64).to_le_bytes()].concat(),
    // jmp *(%r11)
    jump: &[0x41, 0xff, 0x23],
    tls_bias: 0,
};
