//! The options that one function is compiled with.

/// The choices that hold for one function, from the command line and from its attributes.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Whether the optional passes run.
    pub optimize: bool,
    /// Whether the optimiser has just run in full, so that passes need not repeat its work.
    pub follows_optimizer: bool,
    /// Whether small code matters more than fast code.
    pub prefer_size: bool,
    /// Whether the code must run at any address.
    pub position_independent: bool,
    /// Whether calls of the run-time libraries should go through the global offset table.
    pub binds_runtime_eagerly: bool,
    /// The power of two that loops are aligned to, if not the target's choice.
    pub loop_align_log2: Option<u8>,
    /// Whether thread-local variables are reached through descriptors, where the target has a choice.
    pub tls_descriptors: bool,
    /// Whether passes check their own results, as they always do with debug assertions.
    pub verify: bool,
    /// The protection that the function asks for.
    pub hardening: Hardening,
    /// The function that probes a large frame, in place of a loop.
    pub probe_function: Option<Box<[u8]>>,
    /// How many `nop`s it starts with, for a tracer to overwrite.
    pub entry_nops: u16,
    /// The profiler's routine that it calls before its prologue.
    pub entry_hook: Option<EntryHook>,
    /// Whether large variables may be out of the code's reach, and from what size on.
    pub large_data_threshold: Option<u64>,
}

/// A profiler's routine that sees the registers as the caller left them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EntryHook {
    /// x86-64's `__fentry__`.
    Fentry,
    /// Arm's `__gnu_mcount_nc`.
    GnuMcount,
}

/// Which of the registers that a caller cannot rely on are zeroed before a return.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Zeroing {
    /// Only those that the function uses.
    pub only_used: bool,
    /// Only the general ones.
    pub only_general: bool,
}

/// The protection that one function asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hardening {
    /// Whether the stack must never grow past its guard page.
    pub probes_stack: bool,
    /// Whether an indirect branch may only land on a mark.
    pub marks_targets: bool,
    /// Whether no indirect call may land on it, so that its entry has no mark.
    pub hides_entry: bool,
    /// What it zeroes before it returns.
    pub zeroing: Option<Zeroing>,
    /// Whether it signs its return address.
    pub signing: Signing,
    /// With what.
    pub key: Key,
}

/// Which functions sign their return address.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Signing {
    /// None.
    #[default]
    Never,
    /// Those that store it.
    IfSaved,
    /// All.
    Always,
}

/// Which of the process's keys signs return addresses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Key {
    /// The usual one.
    #[default]
    A,
    /// The other.
    B,
}
