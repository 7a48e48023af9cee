//! What the shared passes ask of an architecture.

use extant_mir::{Machine, OperandRules};

use crate::allocate::Allocation;
use crate::calls::Abi;
use crate::combine::Costs;
use crate::emit::Emission;
use crate::extensions::BitFacts;
use crate::frame::Frames;
use crate::hardening::{Hardening, Protection};
use crate::induction::Addressing;
use crate::layout::Branches;
use crate::legalize::Legality;
use crate::legalize::vector::VectorLegality;
use crate::peephole::Peepholes;
use crate::select::Selection;
use crate::translate::Translation;

/// An architecture with one set of CPU features. Each pass declares the hooks that it needs in a trait of
/// its own, beside the pass.
pub trait Target:
    Abi
    + Addressing
    + Allocation
    + BitFacts
    + Branches
    + Costs
    + Emission
    + Frames
    + Legality
    + OperandRules
    + Peepholes
    + Protection
    + Selection
    + VectorLegality
    + Translation
    + Send
    + Sync
{
    /// Its registers and instructions.
    fn machine(&self) -> &'static Machine;
}

/// The choices that hold for one function, from the command line and from its attributes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether the optional passes run.
    pub optimize: bool,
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
}
