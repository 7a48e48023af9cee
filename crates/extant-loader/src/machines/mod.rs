//! All that the loader knows of each processor. Every table is compiled on every machine.

mod aarch64;
mod arm;
mod riscv64;
mod x86_64;

use extant_object::{FixupKind, Formula, abi};

/// The table of this machine.
pub static HOST: &Machine = if cfg!(target_arch = "x86_64") {
    &x86_64::MACHINE
} else if cfg!(target_arch = "aarch64") {
    &aarch64::MACHINE
} else if cfg!(target_arch = "riscv64") {
    &riscv64::MACHINE
} else {
    &arm::MACHINE
};

/// What a relocation takes the address of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// The symbol itself.
    Symbol,
    /// Something near that behaves as the symbol when it is called.
    Call,
    /// A word that holds the symbol's address.
    Slot,
    /// What `__tls_get_addr` takes for a thread-local variable.
    Index,
    /// A routine that finds such a variable, and then its index.
    Descriptor,
    /// None: it takes the value of the relocation that its symbol points at.
    Paired,
    /// None, and it fills no field.
    Nothing,
}

/// How to apply one type of relocation.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub number: abi::RelocationType,
    pub want: Want,
    pub formula: Formula,
    pub patch: fn(&mut [u8], i64) -> bool,
}

/// A field of the back end's, with the formula that applies once the loader has made what it wants.
fn field(kind: &FixupKind, want: Want, formula: Formula) -> Relocation {
    Relocation { number: kind.relocation, want, formula, patch: kind.patch }
}

/// A word of data.
fn word<const BYTES: usize>(number: abi::RelocationType, want: Want, formula: Formula) -> Relocation {
    let patch = |field: &mut [u8], value: i64| {
        field[..BYTES].copy_from_slice(&value.to_le_bytes()[..BYTES]);
        BYTES >= size_of::<usize>() || matches!(value >> (8 * BYTES - 1), 0 | -1)
    };
    Relocation { number, want, formula, patch }
}

pub struct Machine {
    pub elf_machine: abi::Machine,
    pub relocations: fn() -> Vec<Relocation>,
    /// The addend in a field, where relocations carry none.
    pub addend: fn(abi::RelocationType, u32) -> i64,
    /// The registers of the first four arguments.
    pub arguments: [u8; 4],
    /// A register that any call may lose.
    pub scratch: u8,
    /// Code that puts a number in a register. Its length is always the same, and it starts on a multiple of 8.
    pub load: fn(u8, usize) -> Vec<u8>,
    /// Code that jumps to the address at which the scratch register points, and keeps that register.
    pub jump: &'static [u8],
    /// What the C library's `__tls_get_addr` adds to an offset.
    pub tls_bias: usize,
}

impl Machine {
    /// Code that sets these arguments, and jumps to the address in `slot`.
    pub fn stub(&self, arguments: impl Iterator<Item = (usize, usize)>, slot: usize) -> Vec<u8> {
        let loads = arguments.map(|(position, value)| (self.arguments[position], value)).chain([(self.scratch, slot)]);
        loads.flat_map(|(register, value)| (self.load)(register, value)).chain(self.jump.iter().copied()).collect()
    }
}

fn instructions(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
