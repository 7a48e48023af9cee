//! Integer arithmetic, lane by lane and across lanes.

use extant_mir::op::*;
use extant_mir::{Inst, Opcode, Reg, Shape, Ty, VectorMatch};

use super::{Sse, lanes_of};
use crate::Features;
use crate::table::*;

/// The one instruction that does the generic `opcode` on two vectors of `ty`.
pub fn instruction(opcode: Opcode, ty: Ty, features: Features) -> Option<(Opcode, Shape)> {
    let (bits, has_sse41) = (ty.bits(), features.contains(Features::SSE41));
    let is_there = |in_sse2: u32| bits == in_sse2 || (has_sse41 && bits < 64);
    let by_lane = match opcode {
        G_AND => return Some((PAND, Shape::NONE)),
        G_OR => return Some((POR, Shape::NONE)),
        G_XOR => return Some((PXOR, Shape::NONE)),
        G_SMULH if bits == 16 => return Some((PMULHW, Shape::NONE)),
        G_UMULH if bits == 16 => return Some((PMULHUW, Shape::NONE)),
        G_SADD_PRODUCTS if bits == 16 => return Some((PMADDWD, Shape::NONE)),
        G_ADD_DISTANCES if bits == 8 => return Some((PSADBW, Shape::NONE)),
        G_ADD => PADD,
        G_SUB => PSUB,
        G_FADD => FADD,
        G_FMUL => FMUL,
        G_MUL if bits > 8 && is_there(16) => PMULL,
        G_SMIN if is_there(16) => PMINS,
        G_SMAX if is_there(16) => PMAXS,
        G_UMIN if is_there(8) => PMINU,
        G_UMAX if is_there(8) => PMAXU,
        G_SADDSAT if bits < 32 => PADDS,
        G_UADDSAT if bits < 32 => PADDUS,
        G_SSUBSAT if bits < 32 => PSUBS,
        G_USUBSAT if bits < 32 => PSUBUS,
        G_UAVG_CEIL if bits < 32 => PAVG,
        _ => return None,
    };
    Some((by_lane, lanes_of(bits)))
}

impl Sse<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: Inst) -> Option<Reg> {
        let (opcode, a) = (self[inst].opcode(), self.input_regs(inst).next()?);
        let (b, ty) = (self.input_regs(inst).last()?, self.ty(a));
        let bits = ty.bits();
        let complemented =
            || [(a, b), (b, a)].into_iter().find_map(|(mask, other)| Some((self.complemented(mask)?, other)));
        if opcode == G_AND
            && let Some(inputs) = complemented()
        {
            return Some(self.whole(PANDN, inputs));
        }
        if let Some((opcode, shape)) = instruction(opcode, ty, self.features) {
            return Some(self.compute(opcode, shape, (a, b)));
        }
        Some(match opcode {
            G_MUL => self.multiply(bits, a, b),
            G_SMULL | G_UMULL => self.multiply_long(opcode == G_SMULL, a, b),
            G_SMULH | G_UMULH => self.multiply_high(if opcode == G_SMULH { PMULDQ } else { PMULUDQ }, a, b),
            G_CTPOP => self.count_ones(a),
            G_ABS => self.by_lane(PABS, bits, a),
            G_UABD => {
                let excesses = [(a, b), (b, a)].map(|inputs| self.by_lane(PSUBUS, bits, inputs));
                self.whole(POR, &excesses[..])
            }
            G_SABD => {
                let extremes = [PMAXS, PMINS].map(|opcode| self.by_lane(opcode, bits, (a, b)));
                self.by_lane(PSUB, bits, &extremes[..])
            }
            G_SADD_NEIGHBOURS | G_UADD_NEIGHBOURS => self.add_neighbours(opcode == G_SADD_NEIGHBOURS, a),
            _ => return None,
        })
    }

    pub(super) fn multiply(&mut self, bits: u32, a: Reg, b: Reg) -> Reg {
        match bits {
            8 => self.multiply_bytes(a, b),
            16 => self.by_lane(PMULL, 16, (a, b)),
            32 if self.has(Features::SSE41) => self.by_lane(PMULL, 32, (a, b)),
            32 => {
                let odd = [a, b].map(|factor| self.odd_lanes(factor));
                let products = [[a, b], odd].map(|factors| self.whole(PMULUDQ, &factors[..]));
                let lows = self.by_lane(SHUF, 32, (products[0], products[1], 0b10_00_10_00));
                self.pshufd(lows, [0, 2, 1, 3])
            }
            _ => self.multiply_quads(a, b),
        }
    }

    /// The odd 32-bit lanes, moved to the even ones.
    fn odd_lanes(&mut self, value: Reg) -> Reg {
        let is_uniform =
            self.ty(value).bits() == 32 && (self.leaf(value).is_some() || self.through(value, G_SPLAT).is_some());
        if is_uniform && self.ty(value).total_bits() >= 128 { value } else { self.pshufd(value, [1, 1, 3, 3]) }
    }

    /// The even bytes and the odd ones each take a multiplication of words.
    fn multiply_bytes(&mut self, a: Reg, b: Reg) -> Reg {
        let even = self.by_lane(PMULL, 16, (a, b));
        let factors = (self.by_lane(PSRL_IMM, 16, (a, 8)), self.with_repeated(PAND, 16, b, 0xff00));
        let parts = (self.with_repeated(PAND, 16, even, 0xff), self.by_lane(PMULL, 16, factors));
        self.whole(POR, parts)
    }

    /// A vector whose lanes have the low 32 bits of those of `quads`, from before any extension in place.
    fn low_words(&self, quads: Reg) -> Reg {
        let by =
            |reg: Reg, opcode, wanted: i64| self.with_constant(reg, opcode).filter(|it| it.1 == wanted).map(|it| it.0);
        let sign_extended = by(quads, G_ASHR, 32).and_then(|raised| by(raised, G_SHL, 32));
        by(quads, G_AND, 0xffff_ffff).or(sign_extended).unwrap_or(quads)
    }

    fn multiply_quads(&mut self, a: Reg, b: Reg) -> Reg {
        let [low_a, low_b] = [a, b].map(|factor| self.low_words(factor));
        if self.has(Features::SSE41) && [a, b].iter().all(|&factor| self.facts(factor).signed_width() <= 32) {
            return self.whole(PMULDQ, (low_a, low_b));
        }
        let low = self.whole(PMULUDQ, (low_a, low_b));
        let mut crossed = None;
        for (high, other) in [(a, low_b), (b, low_a)] {
            if self.facts(high).unsigned_width() > 32 {
                let high = self.pshufd(high, [1, 1, 3, 3]);
                let product = self.whole(PMULUDQ, (high, other));
                crossed = Some(crossed.map_or(product, |sum| self.by_lane(PADD, 64, (sum, product))));
            }
        }
        let Some(crossed) = crossed else { return low };
        let raised = self.by_lane(PSLL_IMM, 64, (crossed, 32));
        self.by_lane(PADD, 64, (low, raised))
    }

    /// The whole registers of which `a` and `b` are the same half, and the instruction that interleaves such halves.
    pub(super) fn same_halves(&self, a: Reg, b: Reg) -> (Opcode, Reg, Reg) {
        let as_high = |half: Reg| self.through(half, G_HIGH_HALF).or(self.constant(half).map(|_| half));
        as_high(a).zip(as_high(b)).map_or((PUNPCKL, a, b), |(a, b)| (PUNPCKH, a, b))
    }

    fn extend_both(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        let first = self.extend(opcode, a);
        (first, if a == b { first } else { self.extend(opcode, b) })
    }

    fn multiply_long(&mut self, is_signed: bool, a: Reg, b: Reg) -> Reg {
        match self.ty(a).bits() {
            8 => {
                let factors = self.extend_both(if is_signed { G_SEXT } else { G_ZEXT }, a, b);
                self.by_lane(PMULL, 16, factors)
            }
            // The high words add nothing to a sum of products.
            16 if self.has(Features::AVX2) => {
                let factors = self.extend_both(G_ZEXT, a, b);
                if is_signed { self.whole(PMADDWD, factors) } else { self.by_lane(PMULL, 32, factors) }
            }
            16 if is_signed && a == b && self.through(a, G_LOW_HALF).or(self.through(a, G_HIGH_HALF)).is_none() => {
                let factor = self.extend(G_ZEXT, a);
                self.whole(PMADDWD, (factor, factor))
            }
            16 => {
                let (interleave, a, b) = self.same_halves(a, b);
                let halves =
                    (self.by_lane(PMULL, 16, (a, b)), self.whole(if is_signed { PMULHW } else { PMULHUW }, (a, b)));
                self.by_lane(interleave, 16, halves)
            }
            _ => {
                let factors = self.extend_both(G_ANYEXT, a, b);
                self.whole(if is_signed { PMULDQ } else { PMULUDQ }, factors)
            }
        }
    }

    /// The high halves of the products of lanes of 32 bits.
    fn multiply_high(&mut self, multiply: Opcode, a: Reg, b: Reg) -> Reg {
        let odd = [a, b].map(|factor| self.odd_lanes(factor));
        let [even, odd] = [[a, b], odd].map(|factors| self.whole(multiply, &factors[..]));
        let lowered = self.pshufd(even, [1, 1, 3, 3]);
        self.by_lane(BLEND, 32, (lowered, odd, 0b1010_1010))
    }

    /// The set bits in each byte, from a table for each four.
    fn count_ones(&mut self, bytes: Reg) -> Reg {
        let table = self.constant_of(8, (0..32u32).map(|index| (index % 16).count_ones().into()));
        let counts = [bytes, self.by_lane(PSRL_IMM, 16, (bytes, 4))].map(|digits| {
            let digits = self.with_repeated(PAND, 8, digits, 0xf);
            self.whole(PSHUFB, (table, digits))
        });
        self.by_lane(PADD, 8, &counts[..])
    }

    fn add_neighbours(&mut self, is_signed: bool, value: Reg) -> Reg {
        let bits = self.ty(value).bits();
        let (wide, amount) = (2 * bits, i64::from(bits));
        if bits == 16
            && (is_signed
                || self.facts(value).unsigned_width() < 16
                || self.through(value, G_UADD_NEIGHBOURS).is_some())
        {
            return self.with_repeated(PMADDWD, 16, value, 1);
        }
        if bits == 8 && self.has(Features::SSSE3) {
            let ones = self.repeated(8, 1);
            return self.whole(PMADDUBSW, if is_signed { (ones, value) } else { (value, ones) });
        }
        let halves = if is_signed {
            let raised = self.by_lane(PSLL_IMM, wide, (value, amount));
            [raised, value].map(|high| self.by_lane(PSRA_IMM, wide, (high, amount)))
        } else {
            [self.with_repeated(PAND, wide, value, (1 << bits) - 1), self.by_lane(PSRL_IMM, wide, (value, amount))]
        };
        self.by_lane(PADD, wide, &halves[..])
    }

    /// Combines the halves of what is left until that is one lane.
    pub(super) fn reduce(&mut self, mut vector: Reg, opcode: Opcode) -> Option<Reg> {
        let ty = self.ty(vector);
        let (combine, shape) = instruction(opcode, ty, self.features)?;
        let mut bits = ty.total_bits();
        while bits > ty.bits() {
            if (opcode, ty.bits(), bits) == (G_ADD, 8, 64) {
                vector = self.with_repeated(PSADBW, 8, vector, 0);
                break;
            }
            bits /= 2;
            let upper = match bits {
                64 => self.pshufd(vector, [2, 3, 2, 3]),
                32 => self.pshufd(vector, [1; 4]),
                16 => self.whole(PSHUFLW, (vector, 1)),
                _ => self.by_lane(PSRL_IMM, 16, (vector, 8)),
            };
            vector = self.compute(combine, shape, (upper, vector));
        }
        Some(self.extract(ty.element(), vector, 0))
    }
}
