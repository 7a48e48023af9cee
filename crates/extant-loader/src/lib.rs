//! Internal to extant: links ELF objects into this process.
//!
//! An object must be position-independent. It reaches what it does not define, and its weak definitions, through the
//! GOT, the PLT or the general-dynamic model of thread-local storage. No page is ever writable and executable at once.

#![allow(unsafe_code, reason = "this maps memory and runs code; each block says why it is sound")]

use std::path::PathBuf;

std::cfg_select! {
    all(
        target_os = "linux",
        target_env = "gnu",
        target_endian = "little",
        any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64", target_abi = "eabihf"),
    ) => {
        // Tests compile the fallback too, so that it cannot rot.
        #[cfg(test)]
        #[allow(dead_code, reason = "only its types are checked")]
        mod elsewhere;
        mod linux;
        mod machines;
        pub use linux::{Image, Loader, Stubs};
    }
    _ => {
        mod elsewhere;
        pub use elsewhere::{Image, Loader, Stubs};
    }
}

/// Why objects could not be linked.
#[derive(Debug)]
pub struct Error {
    /// The symbol at fault, or the first of several.
    pub symbol: Option<Box<[u8]>>,
    /// What is wrong.
    pub message: String,
}

impl Error {
    fn new(message: impl Into<String>) -> Error {
        Error { symbol: None, message: message.into() }
    }

    /// Says that nothing defines `names`.
    pub fn undefined(names: &[&[u8]]) -> Error {
        const MOST_NAMED: usize = 10;
        let quoted: Vec<_> = names.iter().take(MOST_NAMED).map(|name| format!("`{}`", name.escape_ascii())).collect();
        let message = match (names.len(), quoted.join(", ")) {
            (1, list) => format!("undefined symbol {list}"),
            (..=MOST_NAMED, list) => format!("undefined symbols {list}"),
            (count, list) => format!("undefined symbols {list} and {} more", count - MOST_NAMED),
        };
        Error { symbol: names.first().map(|&name| name.into()), message }
    }
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// A function or a variable.
    Address(usize),
    /// A thread-local variable of an [`Image`].
    ThreadLocal {
        /// The address of that image's record of each thread's copy.
        owner: usize,
        /// Its place in a copy.
        offset: usize,
    },
}

/// What the objects that ask for a symbol have of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Nothing.
    Undefined,
    /// A weak or common definition, which they keep unless they are given another.
    Weak,
}

/// The answer to a request for a symbol.
#[derive(Clone, Copy, Debug)]
pub enum Binding {
    /// Every use goes here.
    To(Definition),
    /// Calls go to the weak definition, which does the same. Only its address is this one.
    AddressOnly(Definition),
}

/// Finds a symbol. One that it does not know is then sought in the process, if it is [`Claim::Undefined`].
pub type Resolver<'a, E> = &'a mut dyn FnMut(&[u8], Claim) -> Result<Option<Binding>, E>;

/// Gives the code for the stub with some index.
pub type Compiler = Box<dyn Fn(usize) -> usize + Send + Sync>;

/// A function or a variable that an [`Image`] holds.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its name.
    pub name: Box<[u8]>,
    /// Where it is.
    pub definition: Definition,
    /// In bytes.
    pub size: usize,
    /// Whether it is code.
    pub is_function: bool,
    /// Whether other objects can name it.
    pub is_global: bool,
    /// Whether it gives way to another definition.
    pub is_weak: bool,
    /// Whether it has.
    pub is_replaced: bool,
}

/// What a [`Loader`] opens, and whom it tells of its code.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Shared libraries in which to seek symbols, after the process.
    pub libraries: Vec<PathBuf>,
    /// Whether to write `/tmp/perf-PID.map`.
    pub perf_map: bool,
    /// The folder for `jit-PID.dump`.
    pub jitdump: Option<PathBuf>,
}
