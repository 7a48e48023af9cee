//! Does arithmetic on extended vectors at the narrowest width that is exact, and extends the result.

use extant_mir::{Inst, Reg, VectorMatch, op};

use super::width::Width;
use super::{Matcher, extension, is_natural, picks, progression};

impl Matcher<'_> {
    pub(super) fn narrow(&mut self, inst: Inst) -> Option<()> {
        match self.function[inst].opcode() {
            op::G_ADD | op::G_SUB => self.narrow_sum(inst),
            op::G_USUBSAT => self.narrow_floored_difference(inst),
            op::G_MUL => self.narrow_product(inst),
            op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX => self.narrow_extremum(inst),
            op::G_LSHR | op::G_ASHR => self.high_product(inst).or_else(|| self.narrow_shift(inst)),
            op::G_TRUNC => self
                .truncate_extension(inst)
                .or_else(|| self.truncate_shift(inst))
                .or_else(|| self.truncate_product(inst)),
            _ => None,
        }
    }

    /// An extension of a truncation to the same type need not move any lane.
    pub(super) fn extend_in_place(&mut self, inst: Inst) -> Option<()> {
        let result = self.function.result_regs(inst).next()?;
        let (narrow, is_signed) = self.function.extended(result)?;
        let (ty, bits) = (self.ty(result), self.ty(narrow).bits());
        let wide = self.function.through(narrow, op::G_TRUNC).filter(|&wide| self.ty(wide) == ty)?;
        // One narrowing and one widening cost no more than two shifts, and fold into their neighbours.
        let is_gain = if is_signed { ty.bits() > 2 * bits } else { ty.bits() <= 64 };
        if !is_gain || !is_natural(ty) || self.function.use_count(narrow) != 1 {
            return None;
        }
        if is_signed {
            self.function.rewrite(inst, op::G_SEXT_INREG, &[wide.into(), i64::from(bits).into()]);
        } else {
            let mask = self.function.add_constant(ty, self.ty(narrow).unsigned(-1) as i64);
            self.function.rewrite(inst, op::G_AND, &[wide.into(), mask.into()]);
        }
        Some(())
    }

    /// The even or the odd lanes of a vector, extended, are a field of each lane twice as wide.
    pub(super) fn extend_alternate_lanes(&mut self, inst: Inst) -> Option<()> {
        let result = self.function.result_regs(inst).next()?;
        let (narrow, is_signed) = self.function.extended(result)?;
        let shuffle =
            self.function.produced_by(narrow, op::G_SHUFFLE).filter(|_| self.function.use_count(narrow) == 1)?;
        let (source, ty) = (self.function.input(shuffle, 0), self.ty(narrow));
        let is_odd = progression(picks(self.function, shuffle), 2).filter(|&start| start < 2)? == 1;
        let wide = ty.with_bits(2 * ty.bits());
        if !is_natural(ty) || wide.bits() > self.ty(result).bits() || self.ty(source).lanes() != 2 * ty.lanes() {
            return None;
        }
        let mut builder = self.function.before(inst);
        let (pairs, bits) = (builder.bitcast(wide, source), i64::from(ty.bits()));
        let field = match (is_odd, is_signed) {
            (true, _) => builder.binary_with(if is_signed { op::G_ASHR } else { op::G_LSHR }, pairs, bits),
            (false, true) => builder.value(op::G_SEXT_INREG, wide, (pairs, bits)),
            (false, false) => builder.binary_with(op::G_AND, pairs, ty.unsigned(-1) as i64),
        };
        self.replace(inst, field, is_signed)
    }

    fn narrow_extremum(&mut self, inst: Inst) -> Option<()> {
        let inputs = self.pair(inst);
        let is_spared = |input: Reg| self.is_extension(input) && self.function.use_count(input) == 1;
        let width = inputs.into_iter().any(is_spared).then(|| self.free_common_width(inputs))??;
        let opcode = match self.function[inst].opcode() {
            op::G_SMIN if !width.is_signed => op::G_UMIN,
            op::G_SMAX if !width.is_signed => op::G_UMAX,
            same => same,
        };
        let [a, b] = inputs.map(|input| self.narrowed(inst, input, width.bits));
        let extremum = self.compute(inst, opcode, self.ty(a), (a, b));
        self.replace(inst, extremum, width.is_signed)
    }

    fn high_product(&mut self, shift: Inst) -> Option<()> {
        let (product, amount) = self.function.constant_shift(shift)?;
        let (opcode, [a, b]) = [(op::G_SMULL, op::G_SMULH), (op::G_UMULL, op::G_UMULH)]
            .into_iter()
            .find_map(|(whole, high)| Some((high, self.sole(product, whole)?)))?;
        if amount != self.ty(a).bits().into() || !self.has(opcode, self.ty(a)) {
            return None;
        }
        let high = self.compute(shift, opcode, self.ty(a), (a, b));
        self.replace(shift, high, self.function[shift].opcode() == op::G_ASHR)
    }

    /// A truncation that drops all that a shift brought in from an extension needs no extension.
    fn truncate_shift(&mut self, trunc: Inst) -> Option<()> {
        let (shifted, ty) = (self.function.input(trunc, 0), self.result_type(trunc));
        let (wide, amount) = self.sole_with_constant(shifted, op::G_LSHR)?;
        let (narrow, _) = self.function.extended(wide).filter(|_| self.is_extension(wide))?;
        if !(1..=i64::from(self.ty(narrow).bits()) - i64::from(ty.bits())).contains(&amount) {
            return None;
        }
        let shifted = self.function.before(trunc).binary_with(op::G_LSHR, narrow, amount);
        self.function.rewrite(trunc, op::G_TRUNC, &[shifted.into()]);
        Some(())
    }

    /// No target multiplies lanes of 64 bits in one instruction, so it pays to truncate both factors instead.
    fn truncate_product(&mut self, trunc: Inst) -> Option<()> {
        let (product, ty) = (self.function.input(trunc, 0), self.result_type(trunc));
        let [a, b] =
            self.sole(product, op::G_MUL).filter(|_| self.ty(product).bits() == 64 && self.has(op::G_MUL, ty))?;
        let first = self.narrowed(trunc, a, ty.bits());
        let second = if a == b { first } else { self.narrowed(trunc, b, ty.bits()) };
        self.function.rewrite(trunc, op::G_MUL, &[first.into(), second.into()]);
        Some(())
    }

    fn narrow_sum(&mut self, inst: Inst) -> Option<()> {
        let (opcode, inputs, ty) = (self.function[inst].opcode(), self.pair(inst), self.result_type(inst));
        if !inputs.iter().any(|&input| self.is_extension(input)) {
            return None;
        }
        let common = self.free_common_width(inputs)?;
        let [a, b] = inputs.map(|input| self.facts(input));
        let exact = Width::holding(if opcode == op::G_ADD { a + b } else { a - b }, common.bits);
        if exact.bits < ty.bits() {
            let [a, b] = inputs.map(|input| self.narrowed(inst, input, exact.bits));
            let sum = self.compute(inst, opcode, ty.with_bits(exact.bits), (a, b));
            return self.replace(inst, sum, exact.is_signed);
        }
        // One instruction can extend both inputs only if it extends them alike.
        let signs = inputs.map(|input| self.function.extended(input).map(|(_, is_signed)| is_signed));
        let odd_one = signs.iter().position(|&sign| sign == Some(!common.is_signed));
        let index = odd_one.filter(|&index| signs[1 - index] == Some(common.is_signed))?;
        let narrow = self.narrowed(inst, inputs[index], common.bits);
        let extended = self.compute(inst, extension(common.is_signed), ty, narrow);
        self.function.set_input_reg(inst, index, extended);
        Some(())
    }

    /// A saturating subtraction can be narrow if the subtrahend is clamped first: either way the result is then zero.
    fn narrow_floored_difference(&mut self, inst: Inst) -> Option<()> {
        let [wide, taken] = self.pair(inst);
        let (narrow, is_signed) = self.function.extended(wide).filter(|_| self.is_extension(wide))?;
        let (ty, lane) = (self.ty(narrow), self.ty(wide).element());
        let splat =
            self.function.produced_by(taken, op::G_SPLAT).filter(|_| !is_signed && is_natural(self.ty(wide)))?;
        let scalar = Some(self.function.input(splat, 0)).filter(|&scalar| self.ty(scalar) == lane)?;
        let mut builder = self.function.before(splat);
        let bounded = builder.binary_with(op::G_UMIN, scalar, ty.unsigned(-1) as i64);
        let bounded = builder.value(op::G_SPLAT, ty, bounded);
        let difference = self.compute(inst, op::G_USUBSAT, ty, (narrow, bounded));
        self.replace(inst, difference, false)
    }

    fn narrow_product(&mut self, inst: Inst) -> Option<()> {
        let (inputs, ty) = (self.pair(inst), self.result_type(inst));
        // Truncating is worth its cost where the wide product would go lane by lane.
        let by_truncating = || self.common_width(inputs, ty.bits() / 2).filter(|_| !self.has(op::G_MUL, ty));
        let width = self.free_common_width(inputs).or_else(by_truncating)?;
        let opcode = if width.is_signed { op::G_SMULL } else { op::G_UMULL };
        if !self.has(opcode, ty.with_bits(width.bits)) {
            return None;
        }
        let [a, b] = inputs.map(|input| self.narrowed(inst, input, width.bits));
        let product = self.compute(inst, opcode, ty.with_bits(2 * width.bits), (a, b));
        self.replace(inst, product, width.is_signed)
    }

    fn narrow_shift(&mut self, inst: Inst) -> Option<()> {
        let (wide, amount) = self.function.constant_shift(inst)?;
        let (narrow, is_signed) = self.function.extended(wide).filter(|_| self.function.use_count(wide) == 1)?;
        let ty = self.ty(narrow);
        if !is_natural(ty) || amount >= ty.bits().into() || (is_signed && self.function[inst].opcode() == op::G_LSHR) {
            return None;
        }
        let shifted =
            self.function.before(inst).binary_with(if is_signed { op::G_ASHR } else { op::G_LSHR }, narrow, amount);
        self.replace(inst, shifted, is_signed)
    }
}
