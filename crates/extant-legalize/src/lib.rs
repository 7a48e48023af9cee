//! Internal to extant: legalization, from generic MIR of any type to the types and operations that a target selects.
//!
//! The passes run in this order:
//!
//! 1. [`divide`] turns division by constants into multiplication, while types are still whole.
//! 2. [`vector`] splits and pads vectors, or turns them into scalars.
//! 3. [`scalar`] promotes and splits scalars, and replaces the operations that the target lacks.
//!
//! [`lower`] and [`widen`] express one operation in terms of others, and serve the last two alike.

pub mod divide;
mod emitter;
mod known_bits;
mod legality;
pub mod lower;
pub mod scalar;
pub mod vector;
pub mod widen;

pub use emitter::{Emitter, Operations, Results};
pub use legality::{Action, FloatStorage, Legality, Query};
