//! Legalization.

pub mod vector;
