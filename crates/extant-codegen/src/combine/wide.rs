//! Narrows operations on integers of several registers, where known bits show that fewer are enough.

use extant_bits::Facts;
use extant_mir::{Flags, Inst, Operand, Ty, op};
use smallvec::SmallVec;

use super::rewriter::Rewriter;

/// The narrowest of the usual types under `ty` that holds values with these `facts`.
fn holding(facts: Facts, ty: Ty) -> Option<Ty> {
    let fits = |bits| bits < ty.bits() && (facts.is_sign_extended(bits) || facts.is_zero_extended(bits));
    [Ty::I32, Ty::I64].into_iter().find(|narrow| fits(narrow.bits()))
}

impl Rewriter<'_> {
    /// `trunc (ext x)` through a type that is too wide for rules.
    pub(super) fn truncate_wide_extension(&mut self, trunc: Inst) -> Option<()> {
        let wide = Some(self.function.input(trunc, 0)).filter(|&reg| self.function.ty(reg).bits() > 64)?;
        let extension = self.function.producer(wide)?;
        let opcode = Some(self.function[extension].opcode())
            .filter(|opcode| [op::G_ZEXT, op::G_SEXT, op::G_ANYEXT].contains(opcode))?;
        let ty = self.function.ty(self.function.result(trunc));
        let value = self.resize(trunc, opcode, ty, self.function.input(extension, 0), Flags::empty());
        self.because(|| "only its low bits are used".to_owned());
        self.replace(trunc, value);
        Some(())
    }

    /// Compares values that take several registers in the narrowest type that holds both.
    pub(super) fn narrow_wide_comparison(&mut self, compare: Inst) -> Option<()> {
        let (a, b) = (self.function.input(compare, 1), self.function.input(compare, 2));
        let word = self.function.machine.word.bits();
        let ty = Some(self.function.ty(a)).filter(|ty| ty.bits() > word && !ty.is_vector())?;
        let (facts, pred) = (self.facts(a).meet(self.facts(b)), self.function.inputs(compare)[0].pred());
        let bits = holding(facts, ty)?.bits();
        let pred = if pred.is_signed() && !facts.is_sign_extended(bits) { pred.with_other_sign() } else { pred };
        let [a, b] = [a, b].map(|reg| self.build(compare, op::G_TRUNC, ty.with_bits(bits), reg, Flags::empty()));
        let condition = self.function.ty(self.function.result(compare));
        let narrow = self.build(compare, op::G_ICMP, condition, (pred, a, b), Flags::empty());
        self.because(|| format!("both sides of the comparison fit in {bits} bits"));
        self.replace(compare, narrow);
        Some(())
    }

    /// Computes in a narrower type what comes out the same there, and extends the result.
    pub(super) fn narrow_wide_arithmetic(&mut self, inst: Inst) -> Option<()> {
        let (function, opcode) = (&*self.function, self.function[inst].opcode());
        let result = function.result(inst);
        let ty = Some(function.ty(result)).filter(|ty| ty.bits() > function.machine.word.bits() && !ty.is_vector())?;
        let inputs = function.input_regs(inst).map(|input| self.facts(input)).reduce(Facts::meet)?;
        // The low bits of a sum depend on low bits alone. Other results need their inputs whole.
        let is_modular = matches!(opcode, op::G_ADD | op::G_SUB);
        let facts = if is_modular { self.facts(result) } else { inputs };
        let narrow = holding(facts, ty)?;
        let (is_signed, is_unsigned) = (facts.is_sign_extended(narrow.bits()), facts.is_zero_extended(narrow.bits()));
        let extension = match opcode {
            op::G_UDIV | op::G_UREM => is_unsigned.then_some(op::G_ZEXT)?,
            // Dividing the smallest signed number by -1 would overflow.
            op::G_SDIV | op::G_SREM => facts.is_sign_extended(narrow.bits() - 1).then_some(op::G_SEXT)?,
            op::G_ABS => is_signed.then_some(op::G_ZEXT)?,
            op::G_SMIN | op::G_SMAX => is_signed.then_some(op::G_SEXT)?,
            _ if is_unsigned => op::G_ZEXT,
            _ => op::G_SEXT,
        };
        let inputs: SmallVec<[_; 2]> = function.input_regs(inst).collect();
        let truncate = |input| self.build(inst, op::G_TRUNC, narrow, input, Flags::empty()).into();
        let inputs: SmallVec<[Operand; 2]> = inputs.into_iter().map(truncate).collect();
        let value = self.build(inst, opcode, narrow, &inputs[..], Flags::empty());
        let extended = self.build(inst, extension, ty, value, Flags::empty());
        self.because(|| format!("the operation fits in {} bits", narrow.bits()));
        self.replace(inst, extended);
        Some(())
    }
}
