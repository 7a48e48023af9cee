//! Internal to extant: control-flow graphs, dominators and loops, for both the IR and the MIR.
//!
//! Each analysis is recomputed in place, so that one value serves many functions without allocating.
//! Nothing here recurses.

mod cfg;
mod dominators;
mod lists;
mod loops;
mod semidominators;
#[cfg(test)]
mod tests;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use lists::Lists;
pub use loops::{Loop, Loops};

/// A basic block. Block 0 is the entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
cranelift_entity::entity_impl!(Block, "bb");

impl Block {
    /// Where a function starts.
    pub const ENTRY: Block = Block(0);
}
