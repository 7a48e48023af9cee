//! Shifts. SSE has none of bytes, none of 64 bits with the sign, and none by a different amount in each lane.
//! AVX2 has the last, for lanes of 32 and 64 bits.

use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Operand, Reg, Shape, Ty, VectorMatch};
use smallvec::SmallVec;

use super::Sse;
use crate::Features;
use crate::table::*;

impl Sse<'_, '_> {
    pub(super) fn shift(&mut self, inst: Inst) -> Reg {
        let (opcode, (value, amounts)) = (self[inst].opcode(), self.pair(inst));
        let ty = self.ty(value);
        let bits = ty.bits();
        let is_one_shift = bits >= 32 && self.has(Features::AVX2);
        let in_range = |amount: i64| amount & (i64::from(bits) - 1);
        if let Some(amount) = self.constant(amounts) {
            self.shift_by_constant(opcode, bits, value, in_range(amount))
        } else if let Some(amounts) =
            self.constant_lanes(amounts).filter(|_| opcode == G_SHL && bits < 64 && !is_one_shift)
        {
            let factors = self.constant_of(bits, amounts.into_iter().map(|amount| 1 << in_range(amount)));
            self.multiply(bits, value, factors)
        } else if let Some(amounts) = self.constant_lanes(amounts).filter(|_| bits == 16) {
            self.shift_words_down(opcode, value, amounts.into_iter().map(in_range).collect())
        } else if let Some(amount) = self.through(amounts, G_SPLAT).filter(|_| bits > 8) {
            let amount = if bits == 16 { self.value_shaped(MOVZX8, Shape::S32, Ty::I32, amount) } else { amount };
            let count = self.at_width(false, |v| v.compute(MOVD_IN, Shape::S32, amount));
            self.shift_all(opcode, bits, value, count.into())
        } else if bits > 8 && self.has(Features::AVX2) {
            self.shift_by_lane(opcode, bits, value, amounts)
        } else if bits < 32 {
            self.shift_bit_by_bit(opcode, bits, value, amounts)
        } else {
            self.shift_each(opcode, ty, value, amounts)
        }
    }

    fn shift_by_constant(&mut self, opcode: Opcode, bits: u32, value: Reg, amount: i64) -> Reg {
        match (opcode, bits) {
            _ if amount == 0 => value,
            (G_SHL, _) if amount == 1 => self.by_lane(PADD, bits, (value, value)),
            (G_ASHR, 8) if amount == 7 => self.signs(8, value),
            (G_ASHR, 64) if amount == 63 => self.signs(64, value),
            (G_ASHR, 8) => {
                let shifted = self.shift_by_constant(G_LSHR, 8, value, amount);
                let sign = self.repeated(8, 0x80 >> amount);
                self.extend_from(8, shifted, sign)
            }
            (_, 8) => {
                let words = self.shift_all(opcode, 16, value, amount.into());
                self.with_repeated(PAND, 8, words, if opcode == G_SHL { 0xff << amount } else { 0xff >> amount })
            }
            _ => self.shift_all(opcode, bits, value, amount.into()),
        }
    }

    /// The high half of a product with a power of two is a shift to the right, by anything but zero. A negative lane is
    /// complemented before and after.
    fn shift_words_down(&mut self, opcode: Opcode, value: Reg, amounts: SmallVec<[i64; 16]>) -> Reg {
        let by_amount = |v: &mut Self, lane: fn(i64) -> i64| v.constant_of(16, amounts.iter().copied().map(lane));
        let signs = (opcode == G_ASHR).then(|| self.signs(16, value));
        let positive = signs.map_or(value, |signs| self.whole(PXOR, (value, signs)));
        let factors = by_amount(self, |amount| 0x1_0000 >> amount & 0xffff);
        let mut shifted = self.whole(PMULHUW, (positive, factors));
        if amounts.contains(&0) {
            let is_unshifted = by_amount(self, |amount| if amount == 0 { 0xffff } else { 0 });
            let kept = self.whole(PAND, (positive, is_unshifted));
            shifted = self.whole(POR, (shifted, kept));
        }
        signs.map_or(shifted, |signs| self.whole(PXOR, (shifted, signs)))
    }

    /// All ones in each negative lane.
    pub(super) fn signs(&mut self, bits: u32, value: Reg) -> Reg {
        if bits == 64 && !self.has(Features::AVX) {
            let high_words = self.pshufd(value, [1, 1, 3, 3]);
            return self.by_lane(PSRA_IMM, 32, (high_words, 31));
        }
        let zero = self.bits(0);
        self.by_lane(PCMPGT, bits, (zero, value))
    }

    /// Copies the bit that `sign` marks to those above it, which are zero.
    fn extend_from(&mut self, bits: u32, value: Reg, sign: Reg) -> Reg {
        let flipped = self.whole(PXOR, (value, sign));
        self.by_lane(PSUB, bits, (flipped, sign))
    }

    /// Shifts lanes of 16 bits or more by an immediate, or by the low half of a register.
    fn shift_all(&mut self, opcode: Opcode, bits: u32, value: Reg, count: Operand) -> Reg {
        let forms = match opcode {
            G_SHL => [PSLL_IMM, PSLL],
            G_LSHR => [PSRL_IMM, PSRL],
            _ if bits < 64 => [PSRA_IMM, PSRA],
            _ => {
                let sign = match count {
                    Operand::Imm(amount) => self.repeated(64, (1u64 << 63 >> amount) as i64),
                    _ => {
                        let highest = self.repeated(64, i64::MIN);
                        self.shift_all(G_LSHR, 64, highest, count)
                    }
                };
                let shifted = self.shift_all(G_LSHR, 64, value, count);
                return self.extend_from(64, shifted, sign);
            }
        };
        self.by_lane(forms[usize::from(count.as_reg().is_some())], bits, (value, count))
    }

    fn shift_by_lane(&mut self, opcode: Opcode, bits: u32, value: Reg, amounts: Reg) -> Reg {
        match (opcode, bits) {
            (_, 16) => self.shift_words_by_lane(opcode, value, amounts),
            (G_SHL, _) => self.by_lane(VPSLLV, bits, (value, amounts)),
            (G_LSHR, _) => self.by_lane(VPSRLV, bits, (value, amounts)),
            (_, 32) => self.by_lane(VPSRAV, bits, (value, amounts)),
            _ => {
                let highest = self.repeated(64, i64::MIN);
                let [shifted, sign] = [value, highest].map(|value| self.by_lane(VPSRLV, 64, (value, amounts)));
                self.extend_from(64, shifted, sign)
            }
        }
    }

    /// The even words and the odd ones each take a shift of 32 bits, placed so that nothing enters from the neighbour.
    fn shift_words_by_lane(&mut self, opcode: Opcode, value: Reg, amounts: Reg) -> Reg {
        let (even_amounts, odd_amounts) =
            (self.with_repeated(PAND, 32, amounts, 0xffff), self.by_lane(PSRL_IMM, 32, (amounts, 16)));
        let (even, odd) = match opcode {
            G_SHL => (value, self.with_repeated(PAND, 32, value, 0xffff_0000)),
            G_LSHR => (self.with_repeated(PAND, 32, value, 0xffff), value),
            _ => (self.by_lane(PSLL_IMM, 32, (value, 16)), value),
        };
        let (even, odd) =
            (self.shift_by_lane(opcode, 32, even, even_amounts), self.shift_by_lane(opcode, 32, odd, odd_amounts));
        let even = if opcode == G_ASHR { self.by_lane(PSRL_IMM, 32, (even, 16)) } else { even };
        self.whole(PBLENDW, (even, odd, 0b1010_1010))
    }

    /// Each bit of the amounts in turn moves to the sign, and chooses whether to shift by its weight.
    fn shift_bit_by_bit(&mut self, opcode: Opcode, bits: u32, mut value: Reg, amounts: Reg) -> Reg {
        let steps = bits.ilog2();
        let mut deciding = self.by_lane(PSLL_IMM, 16, (amounts, i64::from(bits - steps)));
        for step in (0..steps).rev() {
            let (is_set, shifted) =
                (self.signs(bits, deciding), self.shift_by_constant(opcode, bits, value, 1 << step));
            value = self.blend(bits, is_set, shifted, value);
            if step > 0 {
                deciding = self.by_lane(PADD, bits, (deciding, deciding));
            }
        }
        value
    }

    /// Shifts the whole register once for each lane, and picks that lane from each result.
    fn shift_each(&mut self, opcode: Opcode, ty: Ty, value: Reg, amounts: Reg) -> Reg {
        let (bits, constants) = (ty.bits(), self.constant_bits(amounts));
        let shifted_for = |v: &mut Self, lane: u32| {
            let count = match constants {
                Some(constants) => Operand::Imm((constants >> (lane * bits)) as i64 & (i64::from(bits) - 1)),
                None if bits == 64 => if lane == 0 { amounts } else { v.pshufd(amounts, [2, 3, 2, 3]) }.into(),
                // The high word of a valid amount is zero.
                None => {
                    let near = if lane < 2 { amounts } else { v.pshufd(amounts, [2, 3, 2, 3]) };
                    let (low, high) = (2 * (lane % 2), 2 * (lane % 2) + 1);
                    v.whole(PSHUFLW, (near, super::shuffle::selector([low, high, high, high]))).into()
                }
            };
            v.shift_all(opcode, bits, value, count)
        };
        let (first, second) = (shifted_for(self, 0), shifted_for(self, 1));
        if ty.lanes() == 2 {
            return self.compute(MOVE_LOW, Shape::new(1, bits), (second, first));
        }
        let (third, fourth) = (shifted_for(self, 2), shifted_for(self, 3));
        let (low, high) = (self.by_lane(PUNPCKL, 64, (first, second)), self.by_lane(PUNPCKH, 64, (third, fourth)));
        self.by_lane(SHUF, 32, (low, high, super::shuffle::selector([0, 3, 0, 3])))
    }
}
