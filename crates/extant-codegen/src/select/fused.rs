//! Matches fused multiply-add.

use extant_mir::{Flags, Inst, Reg, op};

use super::Selector;

/// `a * b + c`, with either term negated.
#[derive(Clone, Copy, Debug)]
pub struct MultiplyAdd {
    /// The two factors, and the addend.
    pub inputs: [Reg; 3],
    /// Whether the product is subtracted.
    pub negates_product: bool,
    /// Whether the addend is.
    pub negates_addend: bool,
}

impl Selector<'_> {
    /// `inst` with its negations folded in, if it is a `G_FMA`, or a sum or difference that may absorb a product.
    pub fn multiply_add(&self, inst: Inst) -> Option<MultiplyAdd> {
        let opcode = self[inst].opcode();
        let may_contract = |&inst: &Inst| self[inst].flags.contains(Flags::CONTRACT);
        match opcode {
            op::G_FMA => Some(self.without_negations(self.pair(inst), false, self.input(inst, 2), false)),
            op::G_FADD | op::G_FSUB if may_contract(&inst) => {
                let subtracts = opcode == op::G_FSUB;
                [false, true].into_iter().zip(self.both_ways(inst)).find_map(|(is_second, (term, addend))| {
                    let factors = self.pair(self.foldable(term, op::G_FMUL).filter(may_contract)?);
                    Some(self.without_negations(factors, subtracts && is_second, addend, subtracts && !is_second))
                })
            }
            _ => None,
        }
    }

    fn without_negations(
        &self,
        factors: (Reg, Reg),
        minus_product: bool,
        addend: Reg,
        minus_addend: bool,
    ) -> MultiplyAdd {
        let unsigned = |reg: Reg| {
            self.produced_by(reg, op::G_FNEG).map_or((reg, false), |negation| (self.input(negation, 0), true))
        };
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = [factors.0, factors.1, addend].map(unsigned);
        MultiplyAdd {
            inputs: [a, b, c],
            negates_product: minus_product ^ minus_a ^ minus_b,
            negates_addend: minus_addend ^ minus_c,
        }
    }
}
