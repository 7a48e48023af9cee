//! The order of blocks, and the branches that it takes.

use extant_mir::{Function, Inst};

/// A target's part in layout.
pub trait Branches {
    /// Makes a branch with two edges test the opposite condition; the caller exchanges the edges.
    /// Returns false, and changes nothing, if it cannot.
    fn invert(&self, function: &mut Function, branch: Inst) -> bool;
}
