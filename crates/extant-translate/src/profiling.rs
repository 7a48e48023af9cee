//! The call of `mcount` with which `-pg` starts each function.

use extant_ir::support;

use super::Lowering;

impl Lowering<'_> {
    /// Calls the routine that the function names, unless the frame pass does that before the prologue.
    pub(super) fn call_profiler(&mut self) {
        let named = self.ir.function_attrs().string("instrument-function-entry-inlined");
        let Some(routine) = named.and_then(support::profiler_routine) else { return };
        // Where a call leaves no return address on the stack, the routine is told its caller's.
        let is_told = routine == "_mcount" && matches!(self.builder.machine.name, "aarch64" | "riscv64");
        let own = self.word_constant(0);
        let caller = is_told.then(|| self.return_address(own)).flatten();
        self.call_library(routine, caller.as_slice(), &[]);
    }
}
