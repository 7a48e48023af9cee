//! What targets with condition flags ask about conditions.

use extant_mir::{Inst, Position, Pred, Reg, op};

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

    /// [`Selector::comparable_constant`], towards a constant that was just subtracted from `value`: that subtraction can
    /// then set the flags.
    pub fn subtracted_constant(&mut self, pred: Pred, value: Reg, bound: Reg) -> (Pred, Reg) {
        const NEAR: usize = 4;
        let (Position::Before(here), Some(_), 2..) = (self.position, self.constant(bound), self.use_count(value))
        else {
            return (pred, bound);
        };
        let is_step = |&inst: &Inst| self[inst].opcode() == op::G_ADD && self.input(inst, 0) == value;
        let step = self.preceding(here).take(NEAR).find(is_step);
        match step.and_then(|add| self.constant(self.input(add, 1))) {
            Some(step @ -255..0) => self.comparable_constant(pred, bound, |other| other == -step),
            _ => (pred, bound),
        }
    }

    /// Whether `reg` says that an addition or a subtraction overflowed, to one user alone.
    pub fn is_sole_overflow(&self, reg: Reg) -> bool {
        let is_checked =
            |inst: Inst| matches!(self[inst].opcode(), op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO);
        self.sole(reg).is_some_and(|inst| is_checked(inst) && self.result(inst) != reg)
    }

    /// The value of the checked operation `inst`, if nothing has needed it yet. The caller must then define it here, as it
    /// sets the flags.
    pub fn take_checked_value(&mut self, inst: Inst) -> Option<Reg> {
        const NEAR: usize = 12;
        let value = self.result(inst);
        let is_here = |other: Inst| Position::Before(other) == self.position;
        let needs_value = |other: Inst| self.input_regs(other).any(|reg| reg == value);
        let first = self.following(inst).take(NEAR).find(|&other| is_here(other) || needs_value(other))?;
        (is_here(first) && self.use_count(value) > 0).then(|| {
            let spare = self.add_reg_like(value);
            self.set_result(inst, 0, spare);
            value
        })
    }

    /// If `select` gives a value or zero by the sign of another as wide: the value, that other, and whether the value is
    /// chosen when it is negative.
    pub fn masked_by_sign(&self, select: Inst) -> Option<(Reg, Reg, bool)> {
        let [condition, a, b] = [0, 1, 2].map(|index| self.input(select, index));
        let compare = self.foldable(condition, op::G_ICMP)?;
        let if_negative = match (self.inputs(compare)[0].pred(), self.constant(self.input(compare, 2))?) {
            (Pred::Slt, 0) => true,
            (Pred::Sgt, -1) => false,
            _ => return None,
        };
        let (value, if_negative) = match (self.constant(a), self.constant(b)) {
            (_, Some(0)) => (a, if_negative),
            (Some(0), _) => (b, !if_negative),
            _ => return None,
        };
        let signed = self.input(compare, 1);
        (self.ty(signed) == self.ty(value)).then_some((value, signed, if_negative))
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
