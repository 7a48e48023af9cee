//! Stand-ins for values that are used before they are defined.
//!
//! A reader numbers its forward references and puts stand-ins among the operands. One sweep at the end of the
//! function replaces them, so instructions and blocks are always numbered in the order of the input.

use extant_ir::{Body, EntityRef, Inst, Value};

/// Above the number of any real instruction, given the limit on the size of the input.
const FIRST: usize = 1 << 28;

/// The stand-in for forward reference `index`. Its type cannot be looked up.
#[inline]
pub fn stand_in(index: usize) -> Value {
    Inst::new(FIRST + index).into()
}

/// The number of the forward reference, if `value` is a stand-in.
#[inline]
fn index_of(value: Value) -> Option<usize> {
    value.as_inst()?.index().checked_sub(FIRST)
}

/// Replaces each stand-in by its entry in `resolved`.
pub fn resolve(body: &mut Body, resolved: &[Value]) {
    if !resolved.is_empty() {
        body.replace_values(|value| index_of(value).map_or(value, |index| resolved[index]));
    }
}
