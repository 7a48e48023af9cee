//! Absolute differences, averages, saturating and rounding truncations, and pairwise additions.

use extant_mir::{Flags, Inst, Opcode, Pred, Reg, VectorMatch, op};
use smallvec::{SmallVec, smallvec};

use super::{Matcher, is_natural, picks, progression};
use crate::Emitter;
use crate::emitter::Unlegalized;
use crate::lower::lower;

impl Matcher<'_> {
    pub(super) fn arithmetic(&mut self, inst: Inst) -> Option<()> {
        match self.function[inst].opcode() {
            op::G_ABS => self.distance(inst),
            op::G_SUB => self.distance_of_extremes(inst),
            op::G_ADD => self.neighbours(inst).or_else(|| self.subtract_product(inst)),
            op::G_LSHR | op::G_ASHR => self.mean(inst, inst).or_else(|| self.round_last(inst)),
            op::G_TRUNC => self.truncated_mean(inst).or_else(|| self.saturation(inst)),
            _ => None,
        }
    }

    /// No vector instruction gives an overflow, but a comparison of whole vectors does.
    pub(super) fn spell_out_overflow(&mut self, inst: Inst) -> Option<()> {
        let results = lower(&mut Emitter::new(self.function.before(inst), &Unlegalized), inst)?;
        for (index, value) in results.into_iter().enumerate() {
            let (result, spare) = (self.function.results(inst)[index].reg(), self.function.add_reg_like(value));
            self.function.set_result(inst, index, spare);
            self.function.before(inst).emit(op::COPY, result, value);
        }
        self.function.erase(inst);
        Some(())
    }

    fn distance(&mut self, abs: Inst) -> Option<()> {
        let (difference, ty) =
            (self.function.produced_by(self.function.input(abs, 0), op::G_SUB)?, self.result_type(abs));
        let inputs = self.pair(difference);
        let (bits, is_signed) = match self.free_common_width(inputs) {
            Some(width) => (width.bits, width.is_signed),
            None => self.function[difference].flags.contains(Flags::NSW).then_some((ty.bits(), true))?,
        };
        let opcode = if is_signed { op::G_SABD } else { op::G_UABD };
        if bits == ty.bits() && !self.has(opcode, ty) {
            return None;
        }
        let [a, b] = inputs.map(|input| self.narrowed(abs, input, bits));
        let distance = match self.has(opcode, self.ty(a)) {
            true => self.compute(abs, opcode, self.ty(a), (a, b)),
            false => self.distance_by_mask(abs, a, b, is_signed),
        };
        self.replace(abs, distance, false)
    }

    /// `select (a > b), a - b, b - a` and its variants become an absolute difference.
    fn distance_by_mask(&mut self, user: Inst, a: Reg, b: Reg, is_signed: bool) -> Reg {
        let (ty, mut builder) = (self.ty(a), self.function.before(user));
        let is_less = builder.compare(ty.with_bits(1), if is_signed { Pred::Slt } else { Pred::Ult }, a, b);
        let (mask, difference) = (builder.value(op::G_SEXT, ty, is_less), builder.binary(op::G_SUB, a, b));
        let flipped = builder.binary(op::G_XOR, difference, mask);
        builder.binary(op::G_SUB, flipped, mask)
    }

    /// `max(a, b) - min(a, b)`.
    fn distance_of_extremes(&mut self, sub: Inst) -> Option<()> {
        let [greater, lesser] = self.pair(sub);
        let kinds = [(op::G_SMAX, op::G_SMIN, op::G_SABD), (op::G_UMAX, op::G_UMIN, op::G_UABD)];
        let (opcode, [a, b]) = kinds.into_iter().find_map(|(max, min, distance)| {
            let ([a, b], others) = (self.function.both(greater, max)?, self.function.both(lesser, min)?);
            ((others == [a, b] || others == [b, a]) && self.has(distance, self.ty(a))).then_some((distance, [a, b]))
        })?;
        self.function.rewrite(sub, opcode, &[a.into(), b.into()]);
        Some(())
    }

    /// The two terms of `sum` and whether it adds one to them.
    fn terms_of_mean(&self, sum: Reg) -> Option<([Reg; 2], bool)> {
        let [a, b] = self.sole(sum, op::G_ADD)?;
        let plus_one = |reg| self.sole_with_constant(reg, op::G_ADD).filter(|term| term.1 == 1).map(|term| term.0);
        Some(match (plus_one(a), plus_one(b)) {
            _ if self.function.constant(b) == Some(1) => (self.sole(a, op::G_ADD)?, true),
            (Some(a), _) => ([a, b], true),
            (_, Some(b)) => ([a, b], true),
            _ => ([a, b], false),
        })
    }

    /// Makes `user`, which is `shift` or its truncation, the extension of a mean.
    fn mean(&mut self, user: Inst, shift: Inst) -> Option<()> {
        let (sum, _) = self.function.constant_shift(shift).filter(|&(_, amount)| amount == 1)?;
        let (terms, rounds_up) = self.terms_of_mean(sum)?;
        let width = self.free_common_width(terms)?;
        let means = [[op::G_UAVG_FLOOR, op::G_UAVG_CEIL], [op::G_SAVG_FLOOR, op::G_SAVG_CEIL]];
        let (opcode, ty) =
            (means[usize::from(width.is_signed)][usize::from(rounds_up)], self.ty(sum).with_bits(width.bits));
        let loses_sign = width.is_signed && user == shift && self.function[shift].opcode() == op::G_LSHR;
        let pays = self.has(opcode, ty)
            || (self.result_type(user).bits() == width.bits && ty.bits() > 8)
            || self.is_split(sum);
        if loses_sign || !pays || self.result_type(user).bits() < width.bits {
            return None;
        }
        let [a, b] = terms.map(|term| self.narrowed(user, term, width.bits));
        let mean = match self.has(opcode, ty) {
            true => self.compute(user, opcode, ty, (a, b)),
            false => self.mean_by_logic(user, [a, b], if width.is_signed { op::G_ASHR } else { op::G_LSHR }, rounds_up),
        };
        self.replace(user, mean, width.is_signed)
    }

    /// Whether `reg` takes several registers.
    fn is_split(&self, reg: Reg) -> bool {
        self.ty(reg).total_bits() > self.target.register_bits()
    }

    /// Expands an average without overflow, from `a & b` or `a | b`, and half of `a ^ b`.
    fn mean_by_logic(&mut self, user: Inst, [a, b]: [Reg; 2], shift: Opcode, rounds_up: bool) -> Reg {
        let (start, correction) = if rounds_up { (op::G_OR, op::G_SUB) } else { (op::G_AND, op::G_ADD) };
        let mut builder = self.function.before(user);
        let (whole, differing) = (builder.binary(start, a, b), builder.binary(op::G_XOR, a, b));
        let half = builder.binary_with(shift, differing, 1);
        builder.binary(correction, whole, half)
    }

    fn truncated_mean(&mut self, trunc: Inst) -> Option<()> {
        self.mean(trunc, self.function.produced_by(self.function.input(trunc, 0), op::G_LSHR)?)
    }

    /// In `(a + half + b + ...) >> n`, adds `half` last, where a rounding shift can take it.
    fn round_last(&mut self, shift: Inst) -> Option<()> {
        const MOST_TERMS: usize = 8;
        let (sum, amount) = self.function.constant_shift(shift).filter(|&(sum, _)| is_natural(self.ty(sum)))?;
        let half = 1 << (amount - 1);
        if self.sole_with_constant(sum, op::G_ADD).is_some() {
            return None;
        }
        let mut sums: SmallVec<[Reg; MOST_TERMS]> = smallvec![sum];
        for next in 0..MOST_TERMS {
            let Some(terms) = self.sole(*sums.get(next)?, op::G_ADD) else { continue };
            if self.function.constant(terms[1]) != Some(half) {
                sums.extend(terms.into_iter().filter(|&term| self.sole(term, op::G_ADD).is_some()));
                continue;
            }
            // The sums on the way down change their values, so their flags no longer hold.
            for &changed in &sums {
                let (inst, rounded) = (self.function.producer(changed)?, sums[next]);
                self.function[inst].flags = Flags::empty();
                self.function.replace_input_regs(inst, |reg| if reg == rounded { terms[0] } else { reg });
            }
            self.function.erase_if_unused(sums[next]);
            let rounded = self.function.before(shift).binary_with(op::G_ADD, sum, half);
            self.function.set_input_reg(shift, 0, rounded);
            return Some(());
        }
        None
    }

    /// An unsigned lane times a small negative constant is a widening product only if that is subtracted.
    fn subtract_product(&mut self, add: Inst) -> Option<()> {
        let [a, b] = self.pair(add);
        let (sum, (wide, factor)) = [(a, b), (b, a)].into_iter().find_map(|(sum, term)| {
            let (wide, factor) = self.sole_with_constant(term, op::G_MUL)?;
            let (narrow, is_signed) = self.function.extended(wide).filter(|_| self.is_extension(wide))?;
            let largest = self.ty(narrow).unsigned(-1) as i64;
            let fits = !is_signed && (-largest..0).contains(&factor) && self.has(op::G_UMULL, self.ty(narrow));
            fits.then_some((sum, (wide, factor)))
        })?;
        let product = self.function.before(add).binary_with(op::G_MUL, wide, -factor);
        self.function.rewrite(add, op::G_SUB, &[sum.into(), product.into()]);
        self.function[add].flags = Flags::empty();
        Some(())
    }

    /// What `clamped` limits to the range from `low` to `high`, as a signed number.
    fn signed_clamp(&self, clamped: Reg, low: i64, high: i64) -> Option<Reg> {
        let limit = |reg, opcode, limit| self.sole_with_constant(reg, opcode).filter(|it| it.1 == limit).map(|it| it.0);
        let capped = limit(clamped, op::G_SMIN, high).or(limit(clamped, op::G_UMIN, high).filter(|_| low == 0));
        let floor_first = capped.and_then(|inner| limit(inner, op::G_SMAX, low));
        floor_first.or_else(|| limit(limit(clamped, op::G_SMAX, low)?, op::G_SMIN, high))
    }

    fn saturation(&mut self, trunc: Inst) -> Option<()> {
        let (clamped, ty) = (self.function.input(trunc, 0), self.result_type(trunc));
        if !is_natural(ty) || !is_natural(self.ty(clamped)) {
            return None;
        }
        let (unsigned_max, signed_max) = (ty.unsigned(-1) as i64, ty.unsigned(-1) as i64 / 2);
        let (mut value, first, rest) = if let Some(value) = self.signed_clamp(clamped, !signed_max, signed_max) {
            (value, op::G_TRUNC_SSAT, op::G_TRUNC_SSAT)
        } else if let Some(value) = self.signed_clamp(clamped, 0, unsigned_max) {
            (value, op::G_TRUNC_SUSAT, op::G_TRUNC_USAT)
        } else {
            let (value, _) = self.sole_with_constant(clamped, op::G_UMIN).filter(|it| it.1 == unsigned_max)?;
            (value, op::G_TRUNC_USAT, op::G_TRUNC_USAT)
        };
        let widths = (ty.bits().ilog2()..self.ty(value).bits().ilog2()).rev().map(|log2| 1 << log2);
        let steps = std::iter::once(first).chain(std::iter::repeat(rest)).zip(widths);
        if !steps.clone().all(|(opcode, bits)| self.has(opcode, ty.with_bits(2 * bits))) {
            return None;
        }
        for (opcode, bits) in steps {
            value = self.compute(trunc, opcode, ty.with_bits(bits), value);
        }
        self.replace(trunc, value, false)
    }

    /// If `a` and `b` are the even and the odd lanes of some run, in either order: the vectors that it lies in, its
    /// start, and whether `a` comes first.
    fn alternate_lanes(&self, a: Reg, b: Reg) -> Option<([Reg; 2], u32, bool)> {
        let [a, b] = [a, b].map(|half| self.function.produced_by(half, op::G_SHUFFLE));
        let (a, b) = (a?, b?);
        let (first, second) = (progression(picks(self.function, a), 2)?, progression(picks(self.function, b), 2)?);
        let (sources, start) = (self.pair(a), first.min(second));
        let is_in_range = start + 2 * self.result_type(a).lanes() <= 2 * self.ty(sources[0]).lanes();
        (sources == self.pair(b) && first.abs_diff(second) == 1 && is_in_range).then_some((
            sources,
            start,
            first < second,
        ))
    }

    /// The sums of neighbouring signed products, whether the products or their factors have been taken apart.
    pub(super) fn add_products(&mut self, add: Inst) -> Option<()> {
        let ty = (self.function[add].opcode() == op::G_ADD).then(|| self.result_type(add))?;
        if !is_natural(ty) || !self.has(op::G_SADD_PRODUCTS, ty.with_bits(ty.bits() / 2)) {
            return None;
        }
        let [a, b] = self.pair(add);
        let runs = if let Some(([low, high], start, _)) = self.alternate_lanes(a, b) {
            let first = self.function.both(low, op::G_SMULL)?;
            let is_within_first = start + 2 * ty.lanes() <= self.ty(low).lanes();
            let second = if is_within_first { first } else { self.function.both(high, op::G_SMULL)? };
            [0, 1].map(|side| ([first[side], second[side]], start))
        } else {
            let ([a, b], [c, d]) = (self.sole(a, op::G_SMULL)?, self.sole(b, op::G_SMULL)?);
            [(c, d), (d, c)].into_iter().find_map(|(c, d)| {
                let (first, second) = (self.alternate_lanes(a, c)?, self.alternate_lanes(b, d)?);
                (first.2 == second.2).then_some([(first.0, first.1), (second.0, second.1)])
            })?
        };
        let mut builder = self.function.before(add);
        let factors =
            runs.map(|([low, high], start)| builder.shuffle(low, high, (start..start + 2 * ty.lanes()).map(Some)));
        self.function.rewrite(add, op::G_SADD_PRODUCTS, &factors.map(Into::into));
        Some(())
    }

    /// The extended even lanes of a vector, plus the extended odd ones.
    fn neighbours(&mut self, add: Inst) -> Option<()> {
        let [a, b] = self.pair(add).map(|term| self.function.extended(term));
        let ((a, is_signed), (b, _)) = a.zip(b).filter(|(a, b)| a.1 == b.1)?;
        let ([low, high], start, _) = self.alternate_lanes(a, b)?;
        let (opcode, ty) =
            (if is_signed { op::G_SADD_NEIGHBOURS } else { op::G_UADD_NEIGHBOURS }, self.result_type(add));
        let narrow = self.ty(low);
        let fits = is_natural(ty) && 2 * narrow.bits() <= ty.bits() && self.has(opcode, narrow);
        // A mean of two loaded fields is shorter still.
        let halves_it = |next: Inst| {
            self.function[next].opcode() == op::G_LSHR
                && self.function.constant_shift(next) == Some((self.function.result(add), 1))
        };
        let is_mean = self.function.next(add).is_some_and(halves_it)
            && self.function.produced_by(low, op::G_LOAD).is_some()
            && self.has(op::G_LOAD_FIELDS, narrow);
        if !fits || is_mean {
            return None;
        }
        let whole = self.function.before(add).shuffle(low, high, (start..start + 2 * ty.lanes()).map(Some));
        let sums = self.compute(add, opcode, ty.with_bits(2 * narrow.bits()), whole);
        self.replace(add, sums, is_signed)
    }
}
