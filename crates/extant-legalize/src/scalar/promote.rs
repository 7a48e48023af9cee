//! Integer promotion: values that are narrower than their register.

use extant_bits::Facts;
use extant_mir::{Flags, Inst, Leaf, Opcode, Operand, Ordering, Reg, Ty, op};

use super::{Outcome, Visit, Walk};
use crate::known_bits::facts;

impl Walk<'_> {
    /// Turns the `i1` condition that `inst` gives or takes into an `i32`.
    pub(super) fn promote_condition(&mut self, inst: Inst) {
        match self.emit[inst].opcode() {
            op::G_BRCOND | op::G_SELECT if !self.is_legal(self.emit.input(inst, 0)) => {
                let promoted = self.extended(self.emit.input(inst, 0), op::G_ZEXT);
                self.emit.set_input_reg(inst, 0, promoted);
            }
            op::G_ICMP | op::G_FCMP | op::G_ICMP_PAIR => self.promote_result(inst, 0),
            op::G_SADDO | op::G_UADDO | op::G_SSUBO | op::G_USUBO | op::G_SMULO | op::G_UMULO => {
                self.promote_result(inst, 1);
            }
            _ => {}
        }
    }

    pub(super) fn promote_result(&mut self, inst: Inst, index: usize) {
        let old = self.emit.results(inst)[index].reg();
        if !self.is_legal(old) {
            let container = self.types.container(self.emit.ty(old));
            let new = self.emit.add_reg(container);
            self.emit.set_result(inst, index, new);
            self.tables.values.set_words(old, &[new]);
        }
    }

    /// Takes one step with an operation on the narrow integer `ty`.
    pub(super) fn promote(&mut self, inst: Inst, ty: Ty) -> Visit {
        match self.emit[inst].opcode() {
            op::G_ADD | op::G_SUB | op::G_MUL => self.promote_arithmetic(inst, ty),
            op::G_SHL if self.shifts_by_constant(inst, ty) => self.promote_arithmetic(inst, ty),
            op::G_AND | op::G_OR | op::G_XOR => self.promote_in_place(inst),
            op::G_SEXT_INREG | op::G_ATOMIC_RMW | op::G_CMPXCHG => self.promote_in_place(inst),
            op::G_ICMP | op::G_UMIN | op::G_UMAX => self.promote_comparison(inst),
            _ => self.widen_or_lower(inst, self.types.container(ty)),
        }
    }

    fn shifts_by_constant(&self, shift: Inst, ty: Ty) -> bool {
        let amount = self.emit.constant(self.emit.input(shift, 1));
        amount.is_some_and(|amount| (0..i64::from(ty.bits())).contains(&amount))
    }

    /// For an operation whose low bits depend on the low bits of its inputs alone.
    pub(super) fn promote_in_place(&mut self, inst: Inst) -> Visit {
        let opcode = self.emit[inst].opcode();
        for index in 0..self.emit.inputs(inst).len() {
            let Some(old) = self.emit.inputs(inst)[index].as_reg() else { continue };
            // A mask with no high bits keeps a zero extension, but all ones make a plain `not`.
            let is_mask = matches!(opcode, op::G_AND | op::G_OR | op::G_XOR)
                && self.emit.constant(old).is_some_and(|mask| mask != -1);
            let new = if is_mask { self.extended(old, op::G_ZEXT) } else { self.word(old, 0) };
            self.emit.set_input_reg(inst, index, new);
        }
        self.promote_result(inst, 0);
        self.emit[inst].flags.remove(Flags::POISON);
        Some(Outcome::Revisit)
    }

    /// Extended inputs give an extended result, if it cannot wrap.
    fn promote_arithmetic(&mut self, inst: Inst, ty: Ty) -> Visit {
        let flags = self.emit[inst].flags;
        let outcome = self.promote_in_place(inst);
        let keeps = |&(promise, extension): &(Flags, Opcode)| {
            flags.contains(promise)
                && self.emit.input_regs(inst).all(|word| self.is_extended(word, ty.bits(), extension))
        };
        if let Some((_, extension)) = [(Flags::NUW, op::G_ZEXT), (Flags::NSW, op::G_SEXT)].into_iter().find(keeps) {
            self.record_extension(self.emit.result(inst), extension, ty.bits());
        }
        outcome
    }

    /// A float that is out of range gives poison, so a wider conversion comes extended.
    pub(super) fn promote_conversion(&mut self, inst: Inst, ty: Ty) -> Visit {
        let extension = if self.emit[inst].opcode() == op::G_FPTOSI { op::G_SEXT } else { op::G_ZEXT };
        self.emit.set_opcode(inst, op::G_FPTOSI);
        self.promote_result(inst, 0);
        self.record_extension(self.emit.result(inst), extension, ty.bits());
        Some(Outcome::Revisit)
    }

    pub(super) fn record_extension(&mut self, word: Reg, extension: Opcode, bits: u32) {
        let extended = if extension == op::G_SEXT { Facts::sign_extended } else { Facts::zero_extended };
        self.tables.values.recorded.insert(word, extended(self.emit.ty(word).bits(), bits));
    }

    /// Keeps what is known of `old` for `new`, which the code that it was lowered to has just made.
    pub(super) fn pass_on_facts(&mut self, old: Reg, new: Reg) {
        let (ty, is_fresh) = (self.emit.ty(new), self.emit.producer(new).is_some() && self.emit.use_count(new) == 0);
        if ty.is_scalar_int() && self.types.is_legal(ty) && is_fresh {
            let known = facts(&self.emit, old, &self.tables.values.recorded);
            if known.sign_bits() > 1 {
                self.tables.values.recorded.insert(new, known);
            }
        }
    }

    /// Sign extension keeps the unsigned order too, so only a signed comparison has no choice.
    fn promote_comparison(&mut self, inst: Inst) -> Visit {
        let first = usize::from(self.emit[inst].opcode() == op::G_ICMP);
        let inputs = [self.emit.input(inst, first), self.emit.input(inst, first + 1)];
        let [zero_cost, sign_cost] = [op::G_ZEXT, op::G_SEXT]
            .map(|extension| inputs.iter().map(|&input| self.extension_cost(input, extension)).sum::<u32>());
        let uses_sign =
            matches!(self.emit.inputs(inst)[0], Operand::Pred(pred) if pred.is_signed()) || sign_cost < zero_cost;
        for (index, input) in (first..).zip(inputs) {
            let extended = self.extended(input, if uses_sign { op::G_SEXT } else { op::G_ZEXT });
            self.emit.set_input_reg(inst, index, extended);
        }
        self.promote_result(inst, 0);
        self.emit[inst].flags.remove(Flags::POISON);
        Some(Outcome::Revisit)
    }

    /// 0 if the value is already extended, 1 if its load can do it, and 3 for an instruction.
    fn extension_cost(&mut self, value: Reg, extension: Opcode) -> u32 {
        let (word, bits) = (self.word(value, 0), self.emit.ty(value).bits());
        if self.emit.leaf(word).is_some() || self.is_extended(word, bits, extension) {
            0
        } else if self.plain_load_of(word, bits).is_some() {
            1
        } else {
            3
        }
    }

    /// Whether `word` is that extension of its low `bits`.
    pub(super) fn is_extended(&self, word: Reg, bits: u32, extension: Opcode) -> bool {
        if extension == op::G_ZEXT && self.emit.produced_by(word, op::G_ICMP).is_some() {
            return true;
        }
        let known = facts(&self.emit, word, &self.tables.values.recorded);
        if extension == op::G_SEXT { known.is_sign_extended(bits) } else { known.is_zero_extended(bits) }
    }

    /// The load that gives `word` exactly `bits`, if it can be made to extend them.
    fn plain_load_of(&self, word: Reg, bits: u32) -> Option<Inst> {
        let load = self.emit.produced_by(word, op::G_LOAD)?;
        let access = self.emit[load].access;
        (access.bytes * 8 == bits && access.ordering == Ordering::Plain).then_some(load)
    }

    /// The one word of `value`, with its high bits filled by `extension`.
    pub(super) fn extended(&mut self, value: Reg, extension: Opcode) -> Reg {
        let (word, bits) = (self.word(value, 0), self.emit.ty(value).bits());
        self.fill(word, bits, extension, self.emit.ty(word))
    }

    /// The low `bits` of `word`, extended to the legal type `to`.
    pub(super) fn fill(&mut self, word: Reg, bits: u32, extension: Opcode, to: Ty) -> Reg {
        let (narrow, is_signed) = (Ty::int(bits), extension == op::G_SEXT);
        if extension == op::G_ANYEXT {
            return self.any_extended(word, to);
        }
        match self.emit.leaf(word) {
            Some(Leaf::Constant(value)) if is_signed => return self.emit.add_constant(to, narrow.signed(value)),
            Some(Leaf::Constant(value)) => return self.emit.add_constant(to, narrow.unsigned(value) as i64),
            Some(Leaf::Undefined) => return self.emit.add_constant(to, 0),
            _ => {}
        }
        if self.is_extended(word, bits, extension) {
            let whole = self.emit.resize(extension, to, word);
            if let Some(zext) = self.emit.produced_by(whole, op::G_ZEXT).filter(|_| whole != word && bits < 32) {
                self.emit[zext].flags.insert(Flags::NNEG);
            }
            return whole;
        }
        if let Some(load) = self.plain_load_of(word, bits) {
            self.emit.set_opcode(load, if is_signed { op::G_SEXTLOAD } else { op::G_ZEXTLOAD });
            return self.emit.resize(extension, to, word);
        }
        let wide = self.any_extended(word, to);
        if is_signed {
            self.emit.value(op::G_SEXT_INREG, to, (wide, i64::from(bits)))
        } else {
            self.emit.binary_with(op::G_AND, wide, narrow.unsigned(-1) as i64)
        }
    }

    fn any_extended(&mut self, word: Reg, to: Ty) -> Reg {
        let untruncated = self.emit.produced_by(word, op::G_TRUNC).map(|trunc| self.emit.input(trunc, 0));
        match untruncated.filter(|&whole| self.emit.ty(whole) == to) {
            Some(whole) => whole,
            None => self.emit.resize(op::G_ANYEXT, to, word),
        }
    }
}
