//! Internal to extant: the code generator that all targets share. It names no target.
//!
//! [`pipeline`] lists the passes in order, and [`Target`] is what they ask of an architecture.

pub mod allocate;
pub mod asm;
pub mod calls;
pub mod combine;
mod copies;
mod debug;
pub mod emit;
mod error;
pub mod explain;
pub mod extensions;
pub mod features;
mod float_format;
pub mod forms;
pub mod frame;
mod frequency;
pub mod hardening;
pub mod induction;
pub mod journal;
pub mod layout;
pub mod legalize;
pub mod module;
mod motion;
pub mod neon;
pub mod nzcv;
pub mod peephole;
pub mod pipeline;
pub mod select;
mod support;
mod target;
pub mod translate;

pub use error::Unsupported;
pub use target::{Settings, Target};
