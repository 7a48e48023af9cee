//! Changes of lane width, and conversions.

use extant_mir::op::*;
use extant_mir::{Inst, Leaf, Opcode, Reg, Shape, Ty, VectorMatch, pack, unpack};

use super::Sse;
use crate::Features;
use crate::table::*;

impl Sse<'_, '_> {
    /// The register that `half` lies in, and the instruction that interleaves its lanes with others.
    fn place_of(&self, half: Reg) -> (Reg, Opcode) {
        self.through(half, G_HIGH_HALF).map_or((half, PUNPCKL), |whole| (whole, PUNPCKH))
    }

    pub(super) fn extend(&mut self, opcode: Opcode, half: Reg) -> Reg {
        let (ty, (whole, interleave)) = (self.ty(half), self.place_of(half));
        let bits = ty.bits();
        if let Some(constant) = self.constant_bits(half) {
            let lanes = unpack(ty, constant).map(|lane| if opcode == G_SEXT { lane } else { ty.unsigned(lane) as i64 });
            return self.bits(pack(ty.with_bits(2 * bits), lanes));
        }
        match opcode {
            G_ZEXT | G_SEXT if interleave == PUNPCKL && self.has(Features::SSE41) => {
                self.by_lane(if opcode == G_SEXT { PMOVSX } else { PMOVZX }, bits, whole)
            }
            G_ZEXT => self.with_repeated(interleave, bits, whole, 0),
            G_SEXT if self.facts(whole).signed_width() > 1 => self.extend_sign(bits, whole, interleave),
            _ if bits == 32 => self.pshufd(whole, if interleave == PUNPCKL { [0, 0, 1, 1] } else { [2, 2, 3, 3] }),
            _ => self.by_lane(interleave, bits, (whole, whole)),
        }
    }

    fn extend_sign(&mut self, bits: u32, whole: Reg, interleave: Opcode) -> Reg {
        if bits == 32 {
            let signs = self.signs(32, whole);
            return self.by_lane(interleave, 32, (whole, signs));
        }
        // Two extensions need only the last shift.
        let inner = self
            .through(self.through(whole, G_LOW_HALF).unwrap_or(whole), G_SEXT)
            .filter(|_| !self.has(Features::SSE41));
        let (whole, from) = inner.map_or((whole, bits), |bytes| {
            let (bytes, interleave) = self.place_of(bytes);
            (self.by_lane(interleave, bits / 2, (bytes, bytes)), bits / 2)
        });
        // What is shifted out can be anything, which spares a copy of an input that lives on.
        let below = if self.use_count(whole) > 1 || self.through(whole, G_LOW_HALF).is_some() {
            self.add_leaf(Ty::F128, Leaf::Undefined)
        } else {
            whole
        };
        let doubled = self.by_lane(interleave, bits, (below, whole));
        self.by_lane(PSRA_IMM, 2 * bits, (doubled, i64::from(2 * bits - from)))
    }

    fn narrowing(&self, half: Reg) -> Option<Inst> {
        self.producer(half)
            .filter(|&inst| matches!(self[inst].opcode(), G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT))
    }

    pub(super) fn concat(&mut self, inst: Inst) -> Reg {
        let (low, high) = self.pair(inst);
        match (self.narrowing(low), self.narrowing(high)) {
            _ if self.leaf(high) == Some(Leaf::Undefined) => low,
            (Some(first), Some(second)) if self[first].opcode() == self[second].opcode() => {
                self.narrow(first, Some(second))
            }
            _ => {
                let (interleave, low, high) = self.same_halves(low, high);
                self.by_lane(interleave, 64, (low, high))
            }
        }
    }

    /// The result of the narrowing `first` in the low half, and that of `second` in the high half.
    pub(super) fn narrow(&mut self, first: Inst, second: Option<Inst>) -> Reg {
        let sources = [first, second.unwrap_or(first)].map(|inst| self.input(inst, 0));
        let (opcode, bits) = (self[first].opcode(), self.ty(sources[0]).bits());
        match opcode {
            G_TRUNC => self.truncate(bits, sources),
            G_TRUNC_SSAT => self.by_lane(PACKSS, bits, &sources[..]),
            G_TRUNC_SUSAT if bits == 16 || self.has(Features::SSE41) => self.by_lane(PACKUS, bits, &sources[..]),
            G_TRUNC_SUSAT => {
                let centred = self.pack(PACKSS, 32, sources, |v, source| {
                    let is_negative = v.signs(32, source);
                    let clamped = v.whole(PANDN, (is_negative, source));
                    v.with_repeated(PSUB, 32, clamped, 0x8000)
                });
                self.with_repeated(PXOR, 16, centred, 0x8000)
            }
            _ => self.pack(PACKUS, 16, sources, |v, source| match v.narrowed_from(source, G_TRUNC_SUSAT) {
                Some(longs) => v.by_lane(PACKSS, 32, &longs[..]),
                None => {
                    let excess = v.with_repeated(PSUBUS, 16, source, 0xff);
                    v.by_lane(PSUB, 16, (source, excess))
                }
            }),
        }
    }

    /// The vectors whose narrowings by `opcode` make up `whole`.
    fn narrowed_from(&self, whole: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        let [low, high] = self.both(whole, G_CONCAT)?;
        let first = self.through(low, opcode)?;
        Some([first, if self.leaf(high) == Some(Leaf::Undefined) { first } else { self.through(high, opcode)? }])
    }

    /// Packs the `sources`, once `prepare` has brought their lanes into range.
    pub(super) fn pack(
        &mut self,
        opcode: Opcode,
        bits: u32,
        sources: [Reg; 2],
        prepare: impl Fn(&mut Self, Reg) -> Reg,
    ) -> Reg {
        let first = prepare(self, sources[0]);
        let second = if sources[1] == sources[0] { first } else { prepare(self, sources[1]) };
        self.by_lane(opcode, bits, (first, second))
    }

    /// The low `kept` bits of each lane of `bits`.
    fn masked(&mut self, bits: u32, value: Reg, kept: u32) -> Reg {
        let is_clean = self.ty(value).bits() == bits && self.facts(value).unsigned_width() <= kept;
        if is_clean { value } else { self.with_repeated(PAND, bits, value, (1 << kept) - 1) }
    }

    /// The low half of each lane of `bits`.
    pub(super) fn truncate(&mut self, bits: u32, sources: [Reg; 2]) -> Reg {
        let is_typed = sources.iter().all(|&source| self.ty(source).bits() == bits);
        let fits_signed = |source: &Reg| self.facts(*source).signed_width() <= bits / 2;
        match bits {
            64 if sources[0] != sources[1] => self.by_lane(SHUF, 32, (sources[0], sources[1], 0b10_00_10_00)),
            64 => self.pshufd(sources[0], [0, 2, 0, 2]),
            _ if is_typed && sources.iter().all(fits_signed) => self.by_lane(PACKSS, bits, &sources[..]),
            16 => self.pack(PACKUS, 16, sources, |v, source| {
                match v.narrowed_from(source, G_TRUNC).filter(|_| is_typed) {
                    Some(longs) => v.pack(PACKSS, 32, longs, |v, long| v.masked(32, long, 8)),
                    None => v.masked(16, source, 8),
                }
            }),
            _ if self.has(Features::SSE41) => self.pack(PACKUS, 32, sources, |v, source| v.masked(32, source, 16)),
            _ => self.pack(PACKSS, 32, sources, |v, source| {
                let raised = match v.with_constant(source, G_LSHR).filter(|_| is_typed) {
                    Some((unshifted, 16)) => unshifted,
                    _ => v.by_lane(PSLL_IMM, 32, (source, 16)),
                };
                v.by_lane(PSRA_IMM, 32, (raised, 16))
            }),
        }
    }

    pub(super) fn convert(&mut self, inst: Inst) -> Reg {
        let value = self.input(inst, 0);
        match (self[inst].opcode(), self.ty(value).bits()) {
            (G_FPEXT, _) => self.whole(CVTPS2PD, value),
            (G_FPTRUNC, _) => self.whole(CVTPD2PS, value),
            (G_FPTOSI, 32) => self.whole(CVTTPS2DQ, value),
            (G_UITOFP, _) if self.facts(value).unsigned_width() == 32 => {
                // Both halves convert exactly, so only the sum rounds.
                let halves = [self.by_lane(PSRL_IMM, 32, (value, 16)), self.with_repeated(PAND, 32, value, 0xffff)];
                let [high, low] = halves.map(|half| self.whole(CVTDQ2PS, half));
                let scaled = self.with_repeated(FMUL, 32, high, 65536f32.to_bits().into());
                self.by_lane(FADD, 32, (scaled, low))
            }
            (_, 32) => self.whole(CVTDQ2PS, value),
            (G_SITOFP, _) => match self.through(value, G_SEXT) {
                Some(longs) => self.whole(CVTDQ2PD, longs),
                None => self.convert_each(Ty::I64, value, |v, lane| v.compute(CVTSI2SD, Shape::S64, lane)),
            },
            _ => self.convert_each(Ty::F64, value, |v, lane| {
                let integer = v.value_shaped(CVTTSD2SI, Shape::S64, Ty::I64, lane);
                v.compute(MOVD_IN, Shape::S64, integer)
            }),
        }
    }

    fn convert_each(&mut self, element: Ty, vector: Reg, convert: impl Fn(&mut Self, Reg) -> Reg) -> Reg {
        let lanes = [0, 1].map(|index| {
            let lane = self.extract(element, vector, index);
            convert(self, lane)
        });
        self.by_lane(PUNPCKL, 64, &lanes[..])
    }
}
