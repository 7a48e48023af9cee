//! Passes over loops. Each needs a true graph, and the function must be tidied afterwards.

pub(crate) mod deletion;
pub(crate) mod idioms;
pub(crate) mod licm;
pub(crate) mod rotate;
pub(crate) mod unroll;
pub(crate) mod widen;
