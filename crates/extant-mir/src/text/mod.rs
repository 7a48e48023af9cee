//! MIR as text, before and after register allocation.
//!
//! ```text
//! function @clamp {
//!   symbol @limit direct align 4 size 4
//!   slot0: local size 16 align 8
//! bb0:
//!   %0:i32{$x0} = ARGUMENTS
//!   %1:i32 = G_LOAD i64 @limit :: bytes 4 align 4
//!   %2:i1 = G_ICMP slt, %0, %1
//!   G_BRCOND %2, ->bb1(3), ->bb2(1)
//! bb1: frequency 0.75
//!   %3:i32 = G_ADD nsw %0, i32 1
//!   RETURN %3{$x0}
//! bb2: frequency 0.25
//!   RETURN %1{$x0}
//! }
//! ```
//!
//! | operand | written |
//! | --- | --- |
//! | virtual register | `%3`; as a result `%3:i32`, or `%3:i32:class` |
//! | its constraint | `{$x0}`, `{tied 0}`, `{early}` |
//! | leaf | a type, then a number, a symbol, a slot or `undef` |
//! | physical register | `$x0` |
//! | immediate | `#5` |
//! | predicate | `slt`; on floats `folt` |
//! | edge, block | `->bb1`, `->bb1(weight)`, `bb1` |
//! | symbol | `@global`, `&runtime`, `pool0`, `table0`, `blockaddress(@f, 2)`, each with an optional `+8` |
//! | slot | `slot0`, `slot0+8` |
//! | clobbered units | `clobbers(0xff)` |
//!
//! A comment runs from `;` to the end of the line.

mod print;
mod read;
mod scan;

pub use print::Printer;
pub use read::{Listing, NamedFunction, read};
pub use scan::SyntaxError;

use crate::{Ordering, Pred, TlsModel};

const ORDERINGS: [(Ordering, &str); 5] = [
    (Ordering::Relaxed, "relaxed"),
    (Ordering::Acquire, "acquire"),
    (Ordering::Release, "release"),
    (Ordering::AcquireRelease, "acq_rel"),
    (Ordering::Sequential, "seq_cst"),
];

const TLS_MODELS: [(TlsModel, &str); 4] = [
    (TlsModel::GeneralDynamic, "general_dynamic"),
    (TlsModel::LocalDynamic, "local_dynamic"),
    (TlsModel::InitialExec, "initial_exec"),
    (TlsModel::LocalExec, "local_exec"),
];

/// What tells a predicate on floats from the one on integers that has the same name.
fn predicate_prefix(pred: Pred) -> &'static str {
    if pred.is_on_floats() { "f" } else { "" }
}

/// Whether `byte` may stand in a name without quotes.
fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}
