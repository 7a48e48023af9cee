//! Runs the rules for integers of several registers.

use extant_mir::{Inst, Ty};

use super::rewriter::Rewriter;

mod matcher {
    use extant_mir::{Flags, Inst};

    use super::Rewriter;

    include!(concat!(env!("OUT_DIR"), "/wide_matcher.rs"));
}

impl Rewriter<'_> {
    /// Narrows `inst` as far as it can, if its last input is such an integer.
    #[inline]
    pub(super) fn narrow_wide(&mut self, inst: Inst) -> Option<()> {
        let ty = self.function.ty(self.function.inputs(inst).last()?.as_reg()?);
        (ty.bits() > self.function.machine.word.bits() && !ty.is_vector() && self.apply_wide_rules(inst)).then_some(())
    }

    #[cold]
    fn apply_wide_rules(&mut self, inst: Inst) -> bool {
        let usual = (self.widest, self.narrow);
        self.widest = u32::MAX;
        let is_rewritten = [Ty::I32, Ty::I64].into_iter().any(|ty| {
            self.narrow = ty;
            matcher::keep_value(self, inst)
        });
        (self.widest, self.narrow) = usual;
        is_rewritten
    }
}
