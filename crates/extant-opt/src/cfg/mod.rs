//! The parts of LLVM's `simplifycfg` that change what kind of branch there is. Tidying does the rest.

pub(crate) mod expect;
pub(crate) mod selects;
pub(crate) mod switches;
pub(crate) mod tables;
