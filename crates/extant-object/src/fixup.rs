//! Fields of instructions that hold an address, or part of one.

use crate::Target;
use crate::abi::RelocationType;

/// How the number in a field follows from the target's address `S`, the addend `A` and the fixup's own address `P`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// `S + A`.
    Absolute,
    /// `S + A - P`. This is the only one that can be known before linking.
    Relative,
    /// The distance in bytes from the 4 KiB page of `P` to that of `S + A`.
    Page,
    /// It depends on which symbol the target is, not just on where: a GOT slot, a thread-local offset, the other half
    /// of a pair of instructions.
    Symbolic,
}

/// One way in which a target's instructions hold an address. Each is a `static` of its target.
#[derive(Debug)]
pub struct FixupKind {
    /// The ELF relocation that asks the linker to fill the field.
    pub relocation: RelocationType,
    /// What goes into the field.
    pub formula: Formula,
    /// Stores the formula's result in the field, given the bytes from the fixup's offset on. Returns false, with
    /// nothing changed, if it does not fit. On a machine without explicit addends, it also stores those.
    pub patch: fn(&mut [u8], i64) -> bool,
    /// For a branch that can be relaxed, by how many bytes that lengthens it. A wrong figure costs only time.
    pub growth: u8,
}

/// A field that is yet to be filled.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    /// Where it is in its atom.
    pub offset: u32,
    /// How to fill it.
    pub kind: &'static FixupKind,
    /// What it refers to.
    pub target: Target,
    /// Added to the target's address.
    pub addend: i64,
}
