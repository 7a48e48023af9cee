//! Small made-up machines, with every kind of register that real ones have.

use extant_mir::{ClassDesc, Machine, PhysReg, RegClass, RegDesc, Ty, Units, op};

extant_mir::instructions! {
    table: 1;
    /// Any results from any inputs.
    WORK [EFFECTS];
    /// Overwrites either of its two inputs.
    ADD [TIED COMMUTES];
    /// A constant.
    CONSTANT [CHEAP];
    /// Takes one of its edges.
    BRANCH [TERMINATOR];
}

pub const GENERAL: RegClass = RegClass(0);
/// The first four general registers.
pub const LOW: RegClass = RegClass(1);
/// Half of a double. Only some doubles have them.
pub const SINGLE: RegClass = RegClass(2);
pub const DOUBLE: RegClass = RegClass(3);
/// An aligned pair of doubles.
pub const QUAD: RegClass = RegClass(4);
/// Any two consecutive doubles.
pub const PAIR: RegClass = RegClass(5);

/// A machine with `generals` general registers, of which the last two are callee-saved.
pub fn machine(generals: u16) -> &'static Machine {
    let mut registers: Vec<RegDesc> = Vec::new();
    let mut add = |class: RegClass, units: Units, parts: &[PhysReg]| {
        let name = format!("r{}", registers.len());
        registers.push(RegDesc { name, encoding: 0, dwarf: 0, units, class, parts: parts.to_vec() });
        PhysReg(registers.len() as u16 - 1)
    };
    let general: Vec<_> = (0..generals).map(|n| add(GENERAL, 1 << n, &[])).collect();
    let stack_pointer = add(GENERAL, 1 << 63, &[]);
    let singles: Vec<_> = (0..12).map(|n| add(SINGLE, 1 << (64 + n), &[])).collect();
    let halves = |n: usize| singles.get(2 * n..2 * n + 2).unwrap_or(&[]);
    let doubles: Vec<_> = (0..12).map(|n| add(DOUBLE, 3 << (64 + 2 * n), halves(n))).collect();
    let quads = (0..6).map(|n| add(QUAD, 15 << (64 + 4 * n), &doubles[2 * n..][..2])).collect();
    let pairs = (0..11).map(|n| add(PAIR, 15 << (64 + 2 * n), &doubles[n..][..2])).collect();
    let class = |name, registers, superclass, bytes| ClassDesc { name, registers, superclass, bytes };
    let classes = vec![
        class("general", general.clone(), GENERAL, 8),
        class("low", general[..4].to_vec(), GENERAL, 8),
        class("single", singles, SINGLE, 4),
        class("double", doubles, DOUBLE, 8),
        class("quad", quads, QUAD, 16),
        class("pair", pairs, PAIR, 16),
    ];
    Box::leak(Box::new(Machine {
        name: "toy",
        word: Ty::I64,
        registers,
        classes,
        tables: &[op::DESCRIPTIONS, DESCRIPTIONS],
        class_for: |_| GENERAL,
        // One double of a quad survives calls, and the other does not.
        callee_saved: 3 << (generals - 2) | 0x3f << 72,
        stack_pointer,
    }))
}
