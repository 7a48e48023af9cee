//! The register file.
//!
//! Each vector register is two units, because calls preserve only the low half of `v8` to `v15`.
//! Scalar floats and 64-bit vectors live in that half, the D register.

use std::sync::LazyLock;

use extant_mir::{ClassDesc, InstDesc, Machine, PhysReg, RegClass, RegDesc, Ty, Units};

/// The general register `x{number}`.
pub const fn x(number: u16) -> PhysReg {
    PhysReg(number)
}

/// The low half of `v{number}`.
pub const fn d(number: u16) -> PhysReg {
    PhysReg(FIRST_D + number)
}

/// All of `v{number}`.
pub const fn q(number: u16) -> PhysReg {
    PhysReg(FIRST_Q + number)
}

/// Never allocated: it serves the expansions that follow allocation.
pub const SCRATCH: PhysReg = x(17);
/// The frame pointer.
pub const FP: PhysReg = x(29);
/// The link register.
pub const LR: PhysReg = x(30);
/// The stack pointer.
pub const SP: PhysReg = PhysReg(31);
/// The register that reads as zero.
pub const ZR: PhysReg = PhysReg(32);

const FIRST_D: u16 = 33;
const FIRST_Q: u16 = FIRST_D + 32;

/// General registers.
pub const GPR: RegClass = RegClass(0);
/// D registers.
pub const FPR64: RegClass = RegClass(1);
/// Q registers.
pub const FPR128: RegClass = RegClass(2);
/// `d0` to `d15`, the only ones whose 16-bit lanes can be multiplied by.
pub const FPR64_LOW: RegClass = RegClass(3);
/// `q0` to `q15`, likewise.
pub const FPR128_LOW: RegClass = RegClass(4);

/// The class of `count` (2 to 4) consecutive D or Q registers.
pub const fn group_class(member: RegClass, count: u8) -> RegClass {
    RegClass(5 + (member.0 - FPR64.0) * 3 + count - 2)
}

/// The units of the general registers `first` to `last`.
pub const fn x_units(first: u32, last: u32) -> Units {
    (2 << last) - (1 << first)
}

const fn d_units(first: u32, last: u32) -> Units {
    x_units(first, last) << 32
}

/// The units of the Q registers from `first` to `last`.
pub const fn q_units(first: u32, last: u32) -> Units {
    d_units(first, last) | d_units(first + 32, last + 32)
}

/// What a callee must preserve. The link register is saved like one of these.
pub const CALLEE_SAVED: Units = x_units(19, 30) | d_units(8, 15);

/// What a call may overwrite.
pub const CALL_CLOBBERED: Units = x_units(0, 18) | x_units(30, 30) | d_units(0, 7) | d_units(16, 63);

/// The description of `register`. Instruction tables can use it, as they cannot use the machine that holds them.
pub fn description(register: PhysReg) -> &'static RegDesc {
    static REGISTERS: LazyLock<Machine> = LazyLock::new(|| machine(&[]));
    REGISTERS.register(register)
}

fn class_for(ty: Ty) -> RegClass {
    match ty.total_bits() {
        _ if ty.is_scalar_int() => GPR,
        ..=64 => FPR64,
        _ => FPR128,
    }
}

/// The machine with these registers, and the instructions of `tables`.
pub fn machine(tables: &'static [&'static [InstDesc]]) -> Machine {
    let single = |name: String, encoding: u16, dwarf: u16, units: Units, class: RegClass, parts: Vec<PhysReg>| {
        RegDesc { name, encoding: encoding as u8, dwarf, units, class, parts }
    };
    let mut registers: Vec<_> = (0..31).map(|n| single(format!("x{n}"), n, n, 1 << n, GPR, vec![])).collect();
    registers.push(single("sp".into(), 31, 31, 1 << 31, GPR, vec![]));
    registers.push(single("xzr".into(), 31, 31, 0, GPR, vec![]));
    registers.extend((0..32).map(|n| single(format!("d{n}"), n, 64 + n, 1 << (32 + n), FPR64, vec![])));
    registers
        .extend((0..32).map(|n| single(format!("q{n}"), n, 64 + n, (1 | 1 << 32) << (32 + n), FPR128, vec![d(n)])));

    // Registers that need no saving come first, and of those the ones that carry no argument.
    let general = (8..17).chain([18]).chain(0..8).chain(19..31);
    let vector = || (0..8).chain(16..32).chain(8..16);
    let class = |name, registers, superclass, bytes| ClassDesc { name, registers, superclass, bytes };
    let classes = vec![
        class("gpr", general.map(x).collect(), GPR, 8),
        class("fpr64", vector().map(d).collect(), FPR64, 8),
        class("fpr128", vector().map(q).collect(), FPR128, 16),
        class("fpr64low", (0..16).map(d).collect(), FPR64, 8),
        class("fpr128low", (0..16).map(q).collect(), FPR128, 16),
    ];
    let mut machine = Machine {
        name: "aarch64",
        word: Ty::I64,
        registers,
        classes,
        tables,
        class_for,
        callee_saved: CALLEE_SAVED,
        stack_pointer: SP,
    };
    for (members, names) in [(FPR64, ["dd", "ddd", "dddd"]), (FPR128, ["qq", "qqq", "qqqq"])] {
        (2..).zip(names).for_each(|(count, name)| machine.add_groups(name, members, count));
    }
    machine
}
