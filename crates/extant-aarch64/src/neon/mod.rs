//! The NEON instructions: their table, their arrangements and their operands.

pub mod fields;
pub mod shapes;
pub mod table;
