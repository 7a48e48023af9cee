//! The register file.

use std::sync::LazyLock;

use extant_mir::{ClassDesc, InstDesc, Machine, PhysReg, RegClass, RegDesc, Ty, Units};

/// The general register `x{number}`.
pub const fn x(number: u16) -> PhysReg {
    PhysReg(number)
}

/// The floating-point register `f{number}`.
pub const fn f(number: u16) -> PhysReg {
    PhysReg(32 + number)
}

/// The register that reads as zero.
pub const ZERO: PhysReg = x(0);
/// The return address.
pub const RA: PhysReg = x(1);
/// The stack pointer.
pub const SP: PhysReg = x(2);
/// The thread pointer.
pub const TP: PhysReg = x(4);
/// `t0`, which branch predictors take for a second return address.
pub const OTHER_LINK: PhysReg = x(5);
/// `t1` is never allocated: it serves the expansions that follow allocation, as it serves the assembler's `tail`.
pub const SCRATCH: PhysReg = x(6);
/// The frame pointer.
pub const FP: PhysReg = x(8);
/// The number of `a0`, and of `fa0`.
pub const FIRST_ARGUMENT: u16 = 10;

/// General registers.
pub const GPR: RegClass = RegClass(0);
/// Floating-point registers. A narrower float in one has ones in all the bits above it.
pub const FPR: RegClass = RegClass(1);

/// `s0` to `s11`, and `fs0` to `fs11`, within their banks.
const SAVED: Units = 0b11 << 8 | 0x3ff << 18;

/// What a callee must preserve. The return address is saved like one of these.
pub const CALLEE_SAVED: Units = 1 << RA.0 | SAVED | SAVED << 32;
/// The stack pointer, the global pointer, the thread pointer and the scratch register.
pub const RESERVED: Units = 0b111 << SP.0 | 1 << SCRATCH.0;
/// What a call may overwrite.
pub const CALL_CLOBBERED: Units = u64::MAX as Units & !(0b11111 | CALLEE_SAVED) | 1 << RA.0;

const NAMES: &str = "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 \
    ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 \
    fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11";

/// The description of `register`. Instruction tables can use it, as they cannot use the machine that holds them.
pub fn description(register: PhysReg) -> &'static RegDesc {
    static REGISTERS: LazyLock<Machine> = LazyLock::new(|| machine(&[]));
    REGISTERS.register(register)
}

/// Whether `register` is a general one.
pub fn is_general(register: PhysReg) -> bool {
    register < f(0)
}

/// The number of `register` within its bank.
pub const fn number(register: PhysReg) -> u32 {
    register.0 as u32 % 32
}

/// The machine with these registers, and the instructions of `tables`.
pub fn machine(tables: &'static [&'static [InstDesc]]) -> Machine {
    let register = |(name, index): (&str, u16)| RegDesc {
        name: name.into(),
        encoding: number(PhysReg(index)) as u8,
        dwarf: index,
        units: if PhysReg(index) == ZERO { 0 } else { 1 << index },
        class: if is_general(PhysReg(index)) { GPR } else { FPR },
        parts: Vec::new(),
    };
    // Registers that need no saving come first, and in each group those that compressed instructions can name.
    let unsaved = || (10..16).rev().chain(16..18).chain(28..32);
    let saved = || (8..10).chain(18..28);
    let general = unsaved().chain([7, 5]).chain(saved()).chain([1]);
    let float = unsaved().chain(0..8).chain(saved());
    Machine {
        name: "riscv64",
        word: Ty::I64,
        registers: NAMES.split(' ').zip(0..).map(register).collect(),
        classes: vec![
            ClassDesc { name: "gpr", registers: general.map(x).collect(), superclass: GPR, bytes: 8 },
            ClassDesc { name: "fpr", registers: float.map(f).collect(), superclass: FPR, bytes: 8 },
        ],
        tables,
        class_for: |ty| if ty.is_float() { FPR } else { GPR },
        callee_saved: CALLEE_SAVED,
        stack_pointer: SP,
    }
}
