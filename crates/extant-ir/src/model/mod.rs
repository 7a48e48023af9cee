//! The records of the IR. They refer to each other: a constant has a type and may name a global, which has a constant.

pub mod attributes;
pub mod body;
pub mod compact;
pub mod constants;
pub mod copy;
pub mod debug;
mod edit;
mod import;
pub mod instruction;
pub mod layout;
pub mod metadata;
pub mod module;
mod placement;
pub mod pool;
pub mod types;
pub mod value;
