//! Internal to extant: what a target must implement, and how one is made for a CPU and its features.

pub mod features;

use extant_abi::Abi;
use extant_abi::hardening::Protection;
use extant_codegen::allocate::Allocation;
use extant_codegen::branches::Branches;
use extant_codegen::combine::Costs;
use extant_codegen::emit::Emission;
use extant_codegen::frame::Frames;
use extant_codegen::induction::Addressing;
use extant_codegen::peephole::Peepholes;
use extant_codegen::schedule::Latencies;
use extant_codegen::select::Selection;
use extant_codegen::semantics::BitFacts;
use extant_legalize::Legality;
use extant_legalize::vector::VectorLegality;
use extant_mir::{Machine, OperandRules};
pub use extant_opt::TargetCosts;
use extant_translate::Translation;
pub use extant_vectorize::{Operation, VectorCosts};

pub use self::features::TargetRequest;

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
    + Latencies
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

    /// The names of the features that a processor needs to run its code. The CPU `native` has this machine's.
    fn required_features(&self) -> Vec<&'static str>;
}

/// Makes a target, and adds a warning for each name that it ignores. Fails if right code is impossible.
pub type NewTarget = fn(&TargetRequest<'_>, &mut Vec<String>) -> Result<Box<dyn Target>, String>;

/// An architecture, whatever its features.
#[derive(Debug)]
pub struct Architecture {
    /// Its name for `-march`.
    pub name: &'static str,
    /// A few words for a list of targets.
    pub description: &'static str,
    /// Whether a name, from `-march` or from the start of a triple, means this architecture.
    pub is_named: fn(&str) -> bool,
    /// What follows the architecture in its usual triple.
    pub default_system: &'static str,
    /// The sizes and alignments of its ABI, as LLVM writes them.
    pub data_layout: &'static str,
    /// The names that `-mcpu` takes.
    pub cpus: fn() -> Vec<&'static str>,
    /// The names that `-mattr` takes.
    pub features: fn() -> Vec<&'static str>,
    /// Makes a target.
    pub new_target: NewTarget,
    /// Makes the same target for IR passes, which also run where `new_target` refuses to make code.
    pub costs: fn(&TargetRequest<'_>) -> Box<dyn TargetCosts>,
}
