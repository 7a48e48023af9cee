//! Placeholders for values that are used before they are defined.
//!
//! A reader numbers its forward references and puts placeholders among the operands. One sweep at the end of the
//! function replaces them, so instructions and blocks are always numbered in the order of the input.

use extant_ir::{Body, EntityRef, Inst, Value};

/// Above the number of any real instruction, given the limit on the size of the input.
const FIRST: usize = 1 << 28;

/// The placeholder for forward reference `index`. Its type cannot be looked up.
#[inline]
pub fn placeholder(index: usize) -> Value {
    Inst::new(FIRST + index).into()
}

/// The number of the forward reference, if `value` is a placeholder.
#[inline]
fn index_of(value: Value) -> Option<usize> {
    value.as_inst()?.index().checked_sub(FIRST)
}

/// Replaces each placeholder by its entry in `resolved`.
pub fn resolve(body: &mut Body, resolved: &[Value]) {
    if !resolved.is_empty() {
        body.replace_values(|value| index_of(value).map_or(value, |index| resolved[index]));
    }
}
