//! Internal to extant: the passes over MIR that all targets share, apart from legalization.
//!
//! Each pass declares the hooks that it needs from a target in a trait beside it. No pass imports another: only
//! [`branches`], [`journal`] and [`semantics`] are shared.

pub mod allocate;
pub mod branches;
pub mod combine;
pub mod copies;
pub mod emit;
pub mod extensions;
pub mod frame;
pub mod frequency;
pub mod induction;
pub mod journal;
pub mod layout;
pub mod motion;
pub mod peephole;
pub mod schedule;
pub mod select;
pub mod semantics;
