//! Internal to extant: what the optimiser's passes work with. That is a function which is open for changes, and what is
//! known about it and about the rest of its module.

pub mod alias;
pub mod bits;
pub mod build;
mod calls;
pub mod cost;
mod declarations;
pub mod editor;
pub mod effects;
mod graph;
pub mod library;
pub mod loops;
pub mod program;

pub use declarations::Undeclared;
pub use graph::Graph;
