//! What targets with condition flags ask about conditions.

use extant_mir::{Inst, Pred, Reg, op};

use super::Selector;

impl Selector<'_> {
    /// The comparison or checked operation that gives `condition`, if doing it again here beats testing its value.
    /// `is_immediate` says which constants a comparison takes.
    pub fn repeatable_test(&self, condition: Reg, is_immediate: impl Fn(i64) -> bool) -> Option<Inst> {
        self.producer(condition).filter(|&producer| match self[producer].opcode() {
            op::G_ICMP => {
                self.is_not_hotter(producer) || self.constant(self.input(producer, 2)).is_some_and(is_immediate)
            }
            op::G_FCMP | op::G_ICMP_PAIR => self.is_not_hotter(producer),
            op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO => self.result(producer) != condition,
            _ => false,
        })
    }

    /// The predicate and the two sides of a `G_ICMP_PAIR`, low words first. An order comes as "less" or "not less",
    /// since a subtraction with borrow does not say whether the whole difference is zero.
    pub fn compared_pairs(&self, inst: Inst) -> (Pred, [Reg; 2], [Reg; 2]) {
        let pred = self.inputs(inst)[0].pred();
        let [a, b] = [1, 3].map(|low| [self.input(inst, low), self.input(inst, low + 1)]);
        if matches!(pred, Pred::Sgt | Pred::Sle | Pred::Ugt | Pred::Ule) {
            (pred.swapped(), b, a)
        } else {
            (pred, a, b)
        }
    }

    /// If `inst` is a minimum or a maximum: the comparison of its inputs under which it gives the first.
    pub fn extremum_order(&self, inst: Inst) -> Option<Pred> {
        match self[inst].opcode() {
            op::G_SMIN => Some(Pred::Slt),
            op::G_SMAX => Some(Pred::Sgt),
            op::G_UMIN => Some(Pred::Ult),
            op::G_UMAX => Some(Pred::Ugt),
            _ => None,
        }
    }
}
