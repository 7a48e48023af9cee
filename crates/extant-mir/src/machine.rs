//! What the shared passes know about a machine: its registers, and the properties of its opcodes.

use crate::{Ty, op};

/// Names an instruction: a row of one of the tables made by [`instructions!`](crate::instructions).
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Opcode(u16);

impl Opcode {
    const ROW_BITS: u32 = 10;

    /// The opcode at `row` of `table`. Table 0 is [`op`]; a target's tables count from 1.
    pub const fn new(table: usize, row: usize) -> Opcode {
        assert!(row < 1 << Opcode::ROW_BITS);
        Opcode((table << Opcode::ROW_BITS | row) as u16)
    }

    /// Which table describes it.
    #[inline]
    pub const fn table(self) -> usize {
        self.0 as usize >> Opcode::ROW_BITS
    }

    /// Its place in that table.
    #[inline]
    pub const fn row(self) -> usize {
        self.0 as usize & ((1 << Opcode::ROW_BITS) - 1)
    }

    /// Whether it is generic arithmetic on integers, a comparison of them, a select or a change of width.
    #[inline]
    pub const fn is_integer_operation(self) -> bool {
        op::G_ADD.0 <= self.0 && self.0 <= op::G_SEXT_INREG.0
    }

    /// Whether it is a `G_*` opcode, which selection must replace.
    #[inline]
    pub const fn is_generic(self) -> bool {
        self.table() == 0 && self.0 >= op::G_ADD.0
    }
}

bitflags::bitflags! {
    /// What holds for every instruction with some opcode.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Properties: u16 {
        /// Ends a block.
        const TERMINATOR = 1;
        /// Reads memory.
        const LOADS = 1 << 1;
        /// Writes memory.
        const STORES = 1 << 2;
        /// Is never removed, duplicated, or moved across a memory access or another such instruction.
        const EFFECTS = 1 << 3;
        /// May fault, so it runs only where it ran before.
        const TRAPS = 1 << 4;
        /// Overwrites the return address and the registers in its clobber set.
        const CALL = 1 << 5;
        /// Its first two inputs can be swapped; see [`Function::commute`](crate::Function::commute).
        const COMMUTES = 1 << 6;
        /// Changes the condition flags.
        const WRITES_FLAGS = 1 << 7;
        /// Depends on the condition flags.
        const READS_FLAGS = 1 << 8;
        /// Its first result is in the register of its first input.
        const TIED = 1 << 9;
        /// Its results are written before all inputs are read.
        const EARLY = 1 << 10;
        /// If it reads no virtual register, repeating it is no dearer than a reload. It must keep the flags.
        const CHEAP = 1 << 11;
        /// Stands first in its block, and defines registers that are set when control arrives.
        const ENTRY = 1 << 12;
    }
}

/// The target-neutral part of an instruction's description.
#[derive(Clone, Copy, Debug)]
pub struct InstDesc {
    /// The opcode's name in MIR text.
    pub name: &'static str,
    /// What the shared passes may assume.
    pub properties: Properties,
}

/// Defines one table of instructions: an [`Opcode`] constant for each row, and `DESCRIPTIONS`.
///
/// With `rows: Type`, each row ends in `= value`, the target's own part of the description, and
/// those values make up `ROWS`.
#[macro_export]
macro_rules! instructions {
    (table: $table:expr; $($(#[$doc:meta])* $name:ident [$($property:ident)*];)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "only numbers the rows")]
        enum RowNumber { $($name),* }
        $($(#[$doc])* pub const $name: $crate::Opcode = $crate::Opcode::new($table, RowNumber::$name as usize);)*
        /// The name and properties of each row.
        pub const DESCRIPTIONS: &[$crate::InstDesc] = &[$($crate::InstDesc {
            name: stringify!($name),
            properties: $crate::Properties::empty()$(.union($crate::Properties::$property))*,
        }),*];
    };
    (table: $table:expr; rows: $row:ty; $($(#[$doc:meta])* $name:ident [$($property:ident)*] = $value:expr;)*) => {
        $crate::instructions! { table: $table; $($(#[$doc])* $name [$($property)*];)* }
        /// The target's part of each row.
        pub static ROWS: &[$row] = &[$($value),*];
    };
}

/// A physical register, or a group of them: an index into [`Machine::registers`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
pub struct PhysReg(pub u16);

/// A set of register units: the smallest pieces of the register file. Registers overlap if they share one.
pub type Units = u128;

/// One physical register.
#[derive(Clone, Debug)]
pub struct RegDesc {
    /// Its name in MIR text.
    pub name: String,
    /// Its number in instructions; for a group, that of the first member.
    pub encoding: u8,
    /// Its number in DWARF.
    pub dwarf: u16,
    /// The storage that it occupies.
    pub units: Units,
    /// The widest class that holds it.
    pub class: RegClass,
    /// The registers that [`op::EXTRACT_PART`] and [`op::GROUP`] see in it, lowest first. A piece with no
    /// name of its own, such as the top of an AArch64 Q register, is left off the end.
    pub parts: Vec<PhysReg>,
}

/// A set of interchangeable registers: an index into [`Machine::classes`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct RegClass(pub u8);

/// One register class. Copies, spills and reloads move a whole register of the class.
#[derive(Clone, Debug)]
pub struct ClassDesc {
    /// Its name in MIR text.
    pub name: &'static str,
    /// Its members, in the order in which they should be tried.
    pub registers: Vec<PhysReg>,
    /// The class of which this is a subset; itself if there is none.
    pub superclass: RegClass,
    /// The size of a register, and of its spill slot.
    pub bytes: u32,
}

/// The registers and instructions of one architecture.
#[derive(Debug)]
pub struct Machine {
    /// The architecture's name in a triple.
    pub name: &'static str,
    /// The type of pointers, and of general registers.
    pub word: Ty,
    /// Indexed by [`PhysReg`].
    pub registers: Vec<RegDesc>,
    /// Indexed by [`RegClass`].
    pub classes: Vec<ClassDesc>,
    /// The `DESCRIPTIONS` of each table, starting with those of [`op`].
    pub tables: &'static [&'static [InstDesc]],
    /// The class that holds a legal type, unless selection asks for a subset.
    pub class_for: fn(Ty) -> RegClass,
    /// What a function must save before it may use it.
    pub callee_saved: Units,
    /// The stack pointer.
    pub stack_pointer: PhysReg,
}

impl Machine {
    /// The description of `opcode`.
    #[inline]
    pub fn describe(&self, opcode: Opcode) -> &'static InstDesc {
        &self.tables[opcode.table()][opcode.row()]
    }

    /// Every opcode, the shared ones first.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> {
        self.tables.iter().enumerate().flat_map(|(table, rows)| (0..rows.len()).map(move |row| Opcode::new(table, row)))
    }

    /// The description of `register`.
    #[inline]
    pub fn register(&self, register: PhysReg) -> &RegDesc {
        &self.registers[register.0 as usize]
    }

    /// The description of `class`.
    #[inline]
    pub fn class(&self, class: RegClass) -> &ClassDesc {
        &self.classes[class.0 as usize]
    }

    /// Adds each run of `count` consecutive registers of `members` as a register, and a class that holds those.
    pub fn add_groups(&mut self, name: &'static str, members: RegClass, count: u16) {
        let (class, members) = (RegClass(self.classes.len() as u8), self.class(members).clone());
        let mut groups = Vec::new();
        for &first in members.registers.iter().filter(|first| members.registers.contains(&PhysReg(first.0 + count - 1)))
        {
            let parts: Vec<PhysReg> = (first.0..first.0 + count).map(PhysReg).collect();
            let described = || parts.iter().map(|&part| self.register(part));
            let name = described().map(|part| &*part.name).collect::<Vec<_>>().join("_");
            let units = described().map(|part| part.units).sum();
            let RegDesc { encoding, dwarf, .. } = *self.register(first);
            groups.push(PhysReg(self.registers.len() as u16));
            self.registers.push(RegDesc { name, encoding, dwarf, units, class, parts });
        }
        let bytes = members.bytes * u32::from(count);
        self.classes.push(ClassDesc { name, registers: groups, superclass: class, bytes });
    }

    /// The parts of the groups `to` and `from`, in an order in which no copy overwrites the source of a later one.
    pub fn part_copies(&self, to: PhysReg, from: PhysReg) -> Vec<(PhysReg, PhysReg)> {
        let [to, from] = [to, from].map(|group| self.register(group));
        let mut copies: Vec<_> = to.parts.iter().copied().zip(from.parts.iter().copied()).collect();
        if to.encoding > from.encoding {
            copies.reverse();
        }
        copies
    }
}
