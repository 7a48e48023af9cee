//! The choices that compiling leaves open.

use std::num::NonZeroUsize;

/// How to compile a module. Start from [`Options::default`], and set the fields that should differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The target, such as `aarch64-unknown-linux-gnu`. By default the module's, or else this machine's.
    pub triple: Option<String>,
    /// Replaces the architecture in that triple.
    pub architecture: Option<String>,
    /// The CPU of functions that name none.
    pub cpu: Option<String>,
    /// Features such as `+lse` and `-neon`, which override those of every function.
    pub features: Vec<String>,
    /// The features of functions that name none, and those that the object's flags and attributes state.
    pub default_features: Vec<String>,
    /// The ABI, on a target that has several. By default the module's, or else the triple's.
    pub abi: Option<String>,
    /// How 32-bit Arm passes floats. By default as the triple says.
    pub float_abi: Option<FloatAbi>,
    /// Which functions keep a frame pointer, of those that have no `"frame-pointer"` attribute.
    pub frame_pointer: FramePointer,
    /// How hard to work for good code.
    pub opt_level: OptLevel,
    /// Whether the IR is optimised before the back end gets it.
    pub optimizer: Optimizer,
    /// Where the code can be loaded. By default, anywhere if the module has a `PIC Level`.
    pub relocation_model: Option<RelocationModel>,
    /// What to make.
    pub file_type: FileType,
    /// Whether each function gets a section of its own, for the linker to drop if it is unused.
    pub function_sections: bool,
    /// Whether each variable does.
    pub data_sections: bool,
    /// Whether such sections keep plain names like `.text`, without that of their symbol. Not in Arm's assembly.
    pub plain_section_names: bool,
    /// The power of two that loops are aligned to in code that is optimised for speed. It counts up to 16.
    pub loop_align_log2: Option<u8>,
    /// Whether x86-64 reaches thread-local variables through descriptors, as AArch64 always does.
    pub tls_descriptors: bool,
    /// Whether an x86-64 object avoids the `GOTPCRELX` relocations, which old linkers lack.
    pub plain_got_relocations: bool,
    /// Whether every function gets an entry in `.debug_frame`, with or without debug information.
    pub force_debug_frame: bool,
    /// How an object's debug sections are compressed.
    pub debug_compression: Option<Compression>,
    /// The most threads to use; by default only the caller's. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
    /// What to show of the work.
    pub inspection: Inspection,
}

/// How 32-bit Arm passes floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatAbi {
    /// In general registers, as with a triple that ends in `eabi`. Compiling for this is an error.
    Soft,
    /// In floating-point registers, as with a triple that ends in `eabihf`.
    Hard,
}

/// Which functions keep a frame pointer. Many profilers find the callers by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramePointer {
    /// Only those that cannot do without.
    #[default]
    WhereNeeded,
    /// Also those that make calls.
    NonLeaf,
    /// All.
    All,
}

/// How hard to work for good code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only the passes that are needed, as `-O0`.
    None,
    /// Every pass, as `-O1` to `-O3`.
    #[default]
    Full,
}

/// What is done to the IR before the back end gets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Optimizer {
    /// It is optimised, as by `opt -O2`. At [`OptLevel::None`], only what is `alwaysinline` is inlined.
    #[default]
    On,
    /// Nothing, as in `llc`. This is for IR that has been optimised already.
    Off,
}

/// Where the code can be loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    /// At the address that the linker gives it.
    Static,
    /// At any address: in a position-independent executable or a shared library.
    Pic,
}

/// What to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// A relocatable ELF object.
    #[default]
    Object,
    /// Text for GNU `as` or `llvm-mc`.
    Assembly,
    /// An object for [`Engine::load`](crate::Engine::load), with its functions' types and a checksum. It is compiled as
    /// an engine would compile it: by default, for this machine's processor.
    Jit,
}

/// A way to compress debug sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// zlib's format, which every tool reads.
    Zlib,
    /// Zstandard.
    Zstd,
}

/// Ways to look into the pipeline. The names of passes, and the text of the code between them, may change.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// Prints each function on standard error after these passes.
    pub print_after: Vec<String>,
    /// Does so after every pass.
    pub print_after_all: bool,
    /// Makes the output the text of the functions after this pass.
    pub stop_after: Option<String>,
    /// Checks the code after each pass.
    pub verify_each: bool,
    /// Measures [`Compiled::pass_times`](crate::Compiled::pass_times).
    pub time_passes: bool,
    /// Gathers [`Compiled::statistics`](crate::Compiled::statistics).
    pub statistics: bool,
    /// Gathers [`Compiled::stack_usage`](crate::Compiled::stack_usage).
    pub stack_usage: bool,
}
