//! The register file.
//!
//! The float registers overlap: `q0` is `d0` and `d1`, and `d0` is `s0` and `s1`. From `d16` up there are no S registers.

use std::sync::LazyLock;

use extant_mir::{ClassDesc, InstDesc, Machine, PhysReg, RegClass, RegDesc, Ty, Units};

/// The general register `r{number}`.
pub const fn r(number: u16) -> PhysReg {
    PhysReg(number)
}

/// The single-precision register `s{number}`.
pub const fn s(number: u16) -> PhysReg {
    PhysReg(16 + number)
}

/// The double-precision register `d{number}`.
pub const fn d(number: u16) -> PhysReg {
    PhysReg(48 + number)
}

/// The vector register `q{number}`.
pub const fn q(number: u16) -> PhysReg {
    PhysReg(80 + number)
}

/// The frame pointer.
pub const FP: PhysReg = r(11);
/// Carries no argument, and any call may overwrite it.
pub const IP: PhysReg = r(12);
/// The stack pointer.
pub const SP: PhysReg = r(13);
/// The link register.
pub const LR: PhysReg = r(14);
/// The program counter, which reads as the instruction's address plus 8.
pub const PC: PhysReg = r(15);

/// General registers.
pub const GPR: RegClass = RegClass(0);
/// S registers.
pub const SPR: RegClass = RegClass(1);
/// D registers.
pub const DPR: RegClass = RegClass(2);
/// Q registers.
pub const QPR: RegClass = RegClass(3);
/// The D registers that are made of S registers. Only their lanes of 32 bits can be multiplied by.
pub const DPR_SINGLES: RegClass = RegClass(4);
/// The Q registers that are made of those.
pub const QPR_SINGLES: RegClass = RegClass(5);
/// The D registers whose lanes of 16 bits can be multiplied by.
pub const DPR_LOW: RegClass = RegClass(6);
/// The Q registers that are made of those.
pub const QPR_LOW: RegClass = RegClass(7);

/// The classes after those: groups of consecutive registers, by name, the class of the members, and their number.
const GROUPS: [(&str, RegClass, u16); 5] =
    [("dpr3", DPR, 3), ("dpr4", DPR, 4), ("qpr2", QPR, 2), ("qpr3", QPR, 3), ("qpr4", QPR, 4)];

/// The class for `count` consecutive vectors of `ty`, from one to four.
pub fn group_class(ty: Ty, count: usize) -> RegClass {
    let members = class_for(ty);
    match GROUPS.iter().position(|group| (group.1, usize::from(group.2)) == (members, count)) {
        Some(index) => RegClass(QPR_LOW.0 + 1 + index as u8),
        None if count == 1 => members,
        None => QPR,
    }
}

/// The units of the general registers `first` to `last`.
pub const fn r_units(first: u32, last: u32) -> Units {
    (2 << last) - (1 << first)
}

/// The units of the D registers `first` to `last`. Each has two, even if it has no S registers.
pub const fn d_units(first: u32, last: u32) -> Units {
    (1 << (18 + 2 * last)) - (1 << (16 + 2 * first))
}

/// What a callee must preserve. The link register is saved like one of these.
pub const CALLEE_SAVED: Units = r_units(4, 11) | r_units(14, 14) | d_units(8, 15);

/// What a call may overwrite.
pub const CALL_CLOBBERED: Units = r_units(0, 3) | r_units(12, 12) | r_units(14, 14) | d_units(0, 7) | d_units(16, 31);

/// The description of `register`. Instruction tables can use it, as they cannot use the machine that holds them.
pub fn description(register: PhysReg) -> &'static RegDesc {
    static REGISTERS: LazyLock<Machine> = LazyLock::new(|| machine(&[]));
    REGISTERS.register(register)
}

fn class_for(ty: Ty) -> RegClass {
    match ty.total_bits() {
        _ if ty.is_scalar_int() => GPR,
        ..=32 => SPR,
        64 => DPR,
        _ => QPR,
    }
}

/// The machine with these registers, and the instructions of `tables`.
pub fn machine(tables: &'static [&'static [InstDesc]]) -> Machine {
    let register = |name: String, encoding: u16, dwarf: u16, units: Units, class: RegClass, parts: Vec<PhysReg>| {
        RegDesc { name, encoding: encoding as u8, dwarf, units, class, parts }
    };
    let general_name =
        |n: u16| ["sp", "lr", "pc"].get(usize::from(n).wrapping_sub(13)).map_or(format!("r{n}"), |&name| name.into());
    let singles = |n: u16| if n < 16 { vec![s(2 * n), s(2 * n + 1)] } else { vec![] };
    let doubles = |first: u16, count: u16| d_units(first.into(), (first + count - 1).into());
    let mut registers: Vec<_> = (0..16).map(|n| register(general_name(n), n, n, 1 << n, GPR, vec![])).collect();
    registers.extend((0..32).map(|n| register(format!("s{n}"), n, 64 + n, 1 << (16 + n), SPR, vec![])));
    registers.extend((0..32).map(|n| register(format!("d{n}"), n, 256 + n, doubles(n, 1), DPR, singles(n))));
    // Instructions name a Q register by its first D register.
    registers.extend(
        (0..16).map(|n| {
            register(format!("q{n}"), 2 * n, 256 + 2 * n, doubles(2 * n, 2), QPR, vec![d(2 * n), d(2 * n + 1)])
        }),
    );

    // Registers that need no saving come first.
    let class = |name, registers, superclass, bytes| ClassDesc { name, registers, superclass, bytes };
    let classes = vec![
        class("gpr", [12, 3, 2, 1, 0, 14].into_iter().chain(4..12).map(r).collect(), GPR, 4),
        class("spr", (0..32).map(s).collect(), SPR, 4),
        class("dpr", (16..32).chain(0..16).map(d).collect(), DPR, 8),
        class("qpr", (8..16).chain(0..8).map(q).collect(), QPR, 16),
        class("dpr_singles", (0..16).map(d).collect(), DPR, 8),
        class("qpr_singles", (0..8).map(q).collect(), QPR, 16),
        class("dpr_low", (0..8).map(d).collect(), DPR, 8),
        class("qpr_low", (0..4).map(q).collect(), QPR, 16),
    ];
    let mut machine = Machine {
        name: "arm",
        word: Ty::I32,
        registers,
        classes,
        tables,
        class_for,
        callee_saved: CALLEE_SAVED,
        stack_pointer: SP,
    };
    GROUPS.into_iter().for_each(|(name, members, count)| machine.add_groups(name, members, count));
    machine
}
