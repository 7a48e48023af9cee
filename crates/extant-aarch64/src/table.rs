//! The scalar instructions.

extant_mir::instructions! {
    table: 1;
    /// Does nothing.
    NOP [EFFECTS];
}
