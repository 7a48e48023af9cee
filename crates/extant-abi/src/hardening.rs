//! Stack probes, marked branch targets and signed return addresses.
//!
//! The stack protector is added in translation, and so are the probes of objects of variable size. The frame pass adds
//! the rest.

use extant_mir::{Builder, EntryHook, Key, PhysReg, Reg};

/// The stack is touched at least once in this many bytes. On AArch64 and RISC-V, a callee that gcc or clang compiled
/// relies on its caller to leave no more than this untouched.
pub const PROBE_STEP: i64 = 1024;

/// How an indirect branch gets to a mark.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arrival {
    /// By a call or a tail call.
    Call,
    /// By a jump within the function, from the unwinder or from `longjmp`.
    Jump,
}

/// The GNU property that tells the linker which protections an object is fit for.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    /// Its `pr_type`.
    pub kind: u32,
    /// The module flag that sets each bit, from the lowest up.
    pub flags: &'static [&'static str],
}

/// A target's part in hardening. A method that returns false has added nothing: the target lacks that protection.
pub trait Protection {
    /// At a function's entry, moves the stack pointer down by `bytes`, touching each [`PROBE_STEP`], and back again.
    fn probe_stack(&self, _builder: &mut Builder, _bytes: i64) -> bool {
        false
    }

    /// Assembly that does the same by calling the function `name`, which is in quotes. None if a loop does it anyway.
    fn probe_by_call(&self, _name: &str, _bytes: i64) -> Option<String> {
        None
    }

    /// Assembly that calls `hook` at a function's entry.
    fn call_hook(&self, _hook: EntryHook) -> Option<&'static str> {
        None
    }

    /// Assembly that zeroes `register`, which is no group of others.
    fn zero(&self, _register: PhysReg) -> Option<String> {
        None
    }

    /// Assembly that zeroes the other registers that compiled code computes in.
    fn zero_others(&self) -> &'static str {
        ""
    }

    /// Adds the instruction on which an indirect branch may land.
    fn mark_target(&self, _builder: &mut Builder, _arrival: Arrival) -> bool {
        false
    }

    /// Signs the return address, with an instruction that is also a mark for calls.
    fn sign(&self, _builder: &mut Builder, _key: Key) -> bool {
        false
    }

    /// Checks and removes that signature.
    fn authenticate(&self, _builder: &mut Builder, _key: Key) {}

    /// In generic MIR, gives a return address without its signature.
    fn strip_signature(&self, _builder: &mut Builder, address: Reg) -> Reg {
        address
    }

    /// How objects announce their protections.
    fn property(&self) -> Option<Property> {
        None
    }
}
