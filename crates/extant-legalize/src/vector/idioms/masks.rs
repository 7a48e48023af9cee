//! Makes masks in the lane width of their users, and tests them without gathering their bits.

use extant_mir::{Inst, Opcode, Pred, Reg, Ty, VectorMatch, op};

use super::super::lanes::{FULL, filling};
use super::{Matcher, is_natural};

impl Matcher<'_> {
    pub(super) fn mask(&mut self, inst: Inst) -> Option<()> {
        match self.function[inst].opcode() {
            op::G_ZEXT | op::G_SEXT => {
                self.extensions.insert((self.function.input(inst, 0), self.result_type(inst).bits()), inst);
                self.compare_wide(inst)
            }
            op::G_SELECT if self.ty(self.function.input(inst, 0)).is_vector() => {
                self.select_narrow(inst).or_else(|| self.compare_wide(inst))
            }
            op::G_SELECT => self.negate_narrow(inst).or_else(|| self.select_by_mask(inst)),
            op::G_ICMP => self.test_narrow(inst).or_else(|| self.compare_narrow(inst)),
            op::G_BITCAST => self.any_or_all(inst),
            op::G_REDUCE => self.reduce_by_bits(inst),
            _ => None,
        }
    }

    /// If the inputs of the mask that `user` needs in wide lanes have been extended anyway, compares those.
    fn compare_wide(&mut self, user: Inst) -> Option<()> {
        let (mask, bits) = (self.function.input(user, 0), self.result_type(user).bits());
        let compare = self.function.produced_by(mask, op::G_ICMP).filter(|_| self.function.use_count(mask) == 1)?;
        let (pred, [a, b]) =
            (self.function.inputs(compare)[0].pred(), [1, 2].map(|at| self.function.input(compare, at)));
        if bits > self.target.widest_comparison() {
            return None;
        }
        let extension_of = |narrow| {
            let inst = *self.extensions.get(&(narrow, bits))?;
            let is_here = self.function.is_placed(inst) && self.function.block_of(inst) == self.function.block_of(user);
            let is_needed = is_here && self.function.use_count(self.function.result(inst)) > 0;
            is_needed.then(|| (self.function.result(inst), self.function[inst].opcode() == op::G_SEXT))
        };
        // Both extensions keep the unsigned order, and only one keeps the signed.
        let (wide_a, is_signed) = extension_of(a).filter(|&(_, is_signed)| is_signed || !pred.is_signed())?;
        let wide_b = match self.function.constant(b) {
            Some(value) => {
                let value = if is_signed { value } else { self.ty(b).unsigned(value) as i64 };
                self.function.add_constant(self.ty(wide_a), value)
            }
            None => extension_of(b).filter(|&(_, also_signed)| also_signed == is_signed)?.0,
        };
        let wide_mask = self.compute(user, op::G_ICMP, self.ty(mask), (pred, wide_a, wide_b));
        self.function.set_input_reg(user, 0, wide_mask);
        Some(())
    }

    /// Chooses before extending, if the mask is as narrow and that spares the extensions.
    fn select_narrow(&mut self, select: Inst) -> Option<()> {
        let [mask, a, b] = [0, 1, 2].map(|at| self.function.input(select, at));
        let compared = self.ty(self.function.input(self.function.produced_by(mask, op::G_ICMP)?, 1));
        if ![a, b].iter().all(|&arm| self.is_spared(arm)) || !(self.is_extension(a) || self.is_extension(b)) {
            return None;
        }
        let width = self.free_common_width([a, b]).filter(|width| width.bits == compared.bits())?;
        let [a, b] = [a, b].map(|arm| self.narrowed(select, arm, width.bits));
        let chosen = self.compute(select, op::G_SELECT, self.ty(a), (mask, a, b));
        self.replace(select, chosen, width.is_signed)
    }

    /// Whether `input` is a constant, or an extension that its one user could do without.
    fn is_spared(&self, input: Reg) -> bool {
        self.function.leaf(input).is_some() || (self.is_extension(input) && self.function.use_count(input) == 1)
    }

    /// A zero extension or its negation, as a condition from outside the loop says. The negation is the extension of
    /// the complement, less the largest narrow value.
    fn negate_narrow(&mut self, select: Inst) -> Option<()> {
        let [condition, a, b] = [0, 1, 2].map(|at| self.function.input(select, at));
        let negates = |negation, wide| {
            self.sole(negation, op::G_SUB)
                .is_some_and(|[zero, of]| of == wide && self.function.constant(zero) == Some(0))
        };
        let (wide, ones) = if negates(a, b) { (b, [-1, 0]) } else { negates(b, a).then_some((a, [0, -1]))? };
        let (narrow, is_signed) = self.function.extended(wide).filter(|_| self.is_extension(wide))?;
        let producer = self.function.producer(condition).filter(|&inst| self.function[inst].opcode().is_generic())?;
        let [made, used] = [producer, select].map(|inst| self.function[self.function.block_of(inst)].frequency);
        let (ty, wide_ty) = (self.ty(narrow), self.ty(wide));
        if is_signed || made >= used || !is_natural(wide_ty) || self.function.use_count(wide) != 2 {
            return None;
        }
        let (position, origin) = (self.function.after(producer), self.function[select].origin);
        let mut builder = self.function.at(position, origin);
        let [flip, bias] = [(ty, 1), (wide_ty, ty.unsigned(-1) as i64)].map(|(ty, scale)| {
            let [a, b] = ones.map(|one| builder.add_constant(ty.element(), one * scale));
            let scalar = builder.value(op::G_SELECT, ty.element(), (condition, a, b));
            builder.value(op::G_SPLAT, ty, scalar)
        });
        let flipped = self.compute(select, op::G_XOR, ty, (narrow, flip));
        let extended = self.compute(select, op::G_ZEXT, wide_ty, flipped);
        let sum = self.compute(select, op::G_ADD, wide_ty, (bias, extended));
        self.replace(select, sum, false)
    }

    /// Tests bits of an extension in its source.
    fn test_narrow(&mut self, compare: Inst) -> Option<()> {
        let masked = self.function.input(compare, 1);
        let (wide, bits) = self.sole_with_constant(masked, op::G_AND)?;
        let (narrow, _) = self.function.extended(wide).filter(|_| self.is_extension(wide))?;
        let ty = self.ty(narrow);
        if self.function.constant(self.function.input(compare, 2)) != Some(0) || ty.unsigned(bits) as i64 != bits {
            return None;
        }
        let and = self.function.producer(masked)?;
        let tested = self.function.before(and).binary_with(op::G_AND, narrow, ty.signed(bits));
        self.replace(and, tested, false)
    }

    /// A scalar condition becomes a mask, if that is made once for several registers or outside a loop.
    fn select_by_mask(&mut self, select: Inst) -> Option<()> {
        let (condition, ty) = (self.function.input(select, 0), self.result_type(select));
        let producer = self.function.producer(condition).filter(|&inst| self.function[inst].opcode().is_generic())?;
        let [made, used] = [producer, select].map(|inst| self.function[self.function.block_of(inst)].frequency);
        let pays = made < used || (made == used && ty.total_bits() > self.target.register_bits());
        if !pays || !self.has(op::G_SELECT, ty) {
            return None;
        }
        let (position, origin) = (self.function.after(producer), self.function[select].origin);
        let mask = self.function.at(position, origin).value(op::G_SPLAT, ty.with_bits(1), condition);
        self.function.set_input_reg(select, 0, mask);
        Some(())
    }

    /// Compares the sources of extensions, where their results are too wide for one instruction, or needed no longer.
    fn compare_narrow(&mut self, compare: Inst) -> Option<()> {
        let (pred, inputs) =
            (self.function.inputs(compare)[0].pred(), [1, 2].map(|at| self.function.input(compare, at)));
        if self.ty(inputs[0]).bits() <= self.target.widest_comparison()
            && !inputs.iter().all(|&input| self.is_spared(input))
        {
            return None;
        }
        let width = self.free_common_width(inputs)?;
        let pred = if pred.is_signed() && !width.is_signed { pred.with_other_sign() } else { pred };
        let [a, b] = inputs.map(|input| self.narrowed(compare, input, width.bits));
        self.function.rewrite(compare, op::G_ICMP, &[pred.into(), a.into(), b.into()]);
        Some(())
    }

    /// Where one instruction gathers the bits of a mask, those say whether any or all of its lanes are set.
    fn reduce_by_bits(&mut self, reduction: Inst) -> Option<()> {
        let (mask, row) = (self.function.input(reduction, 0), self.function.inputs(reduction)[1].imm());
        let (pred, bound) = match Opcode::new(0, row as usize) {
            op::G_OR => (Pred::Ne, 0),
            op::G_AND => (Pred::Eq, -1),
            _ => return None,
        };
        let ty = self.ty(mask);
        if ty.bits() != 1
            || ty.lanes() > 64
            || self.result_type(reduction) != Ty::I1
            || !self.target.has_vector(op::G_MASK_BITS, filling(FULL, Ty::I8))
        {
            return None;
        }
        let bits = self.function.before(reduction).bitcast(Ty::int(ty.lanes()), mask);
        let bound = self.function.add_constant(self.ty(bits), bound);
        self.function.rewrite(reduction, op::G_ICMP, &[pred.into(), bits.into(), bound.into()]);
        Some(())
    }

    /// The bits of a mask, only to be compared with none or with all, are a reduction.
    fn any_or_all(&mut self, cast: Inst) -> Option<()> {
        let (bits, mask) = (self.function.result(cast), self.function.input(cast, 0));
        let is_gathering = self.ty(mask).bits() == 1 && self.ty(bits).is_scalar_int();
        if !is_gathering
            || self.function.use_count(bits) != 1
            || self.target.has_vector(op::G_MASK_BITS, filling(FULL, Ty::I8))
        {
            return None;
        }
        let compare = self.function.next(cast).filter(|&next| self.function[next].opcode() == op::G_ICMP)?;
        let (pred, expected) =
            (self.function.inputs(compare)[0].pred(), self.function.constant(self.function.input(compare, 2))?);
        if self.function.input(compare, 1) != bits || !pred.is_equality() || !matches!(expected, 0 | -1) {
            return None;
        }
        let combine = if expected == 0 { op::G_OR } else { op::G_AND };
        let reduced = self.compute(cast, op::G_REDUCE, Ty::I1, (mask, combine.row() as i64));
        let expected = self.function.add_constant(Ty::I1, expected);
        self.function.rewrite(compare, op::G_ICMP, &[pred.into(), reduced.into(), expected.into()]);
        self.function.erase(cast);
        Some(())
    }
}
