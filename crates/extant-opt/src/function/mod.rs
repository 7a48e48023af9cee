//! What the optimiser's passes work with: a function that is open for changes, and what is known about it.

pub(crate) mod alias;
pub(crate) mod build;
pub(crate) mod cost;
pub(crate) mod editor;
pub(crate) mod effects;
pub(crate) mod library;
pub(crate) mod program;
