//! What layout and the frame pass ask about a target's branches.

use extant_abi::Abi;
use extant_mir::{Function, Inst};

/// A target's part in layout.
pub trait Branches: Abi {
    /// Makes a branch with two edges test the opposite condition; the caller exchanges the edges.
    /// Returns false, and changes nothing, if it cannot.
    fn invert(&self, function: &mut Function, branch: Inst) -> bool;

    /// Whether `branch` goes to an address in a register, so that its edges are only a description.
    fn is_indirect(&self, function: &Function, branch: Inst) -> bool;

    /// The power of two that the top of a hot loop should be aligned to.
    fn loop_align_log2(&self) -> u8 {
        0
    }
}
