//! Narrowing of lanes, and conversions.

use extant_mir::op::*;
use extant_mir::{Inst, Leaf, Opcode, Reg, Shape, Ty, VectorMatch};

use super::Sse;
use crate::Features;
use crate::registers::is_wide_type;
use crate::select::float;
use crate::table::*;

impl Sse<'_, '_> {
    pub(super) fn narrowing(&self, half: Reg) -> Option<Inst> {
        self.producer(half)
            .filter(|&inst| matches!(self[inst].opcode(), G_TRUNC | G_TRUNC_SSAT | G_TRUNC_USAT | G_TRUNC_SUSAT))
    }

    /// The result of the narrowing `first` in the low half, and that of `second` in the high half.
    pub(super) fn narrow(&mut self, first: Inst, second: Option<Inst>) -> Reg {
        let sources = [first, second.unwrap_or(first)].map(|inst| self.input(inst, 0));
        let opcode = self[first].opcode();
        if opcode == G_TRUNC
            && second.is_none()
            && let Some(gathered) = self.gather_low_bytes(self.result(first))
        {
            return gathered;
        }
        let packed = self.narrow_each_half(opcode, sources);
        self.in_order(packed)
    }

    /// A narrowing works on each half of YMM registers by itself, which leaves the middle quarters exchanged.
    fn in_order(&mut self, packed: Reg) -> Reg {
        if self.is_wide { self.whole(VPERMQ, (packed, 0b11_01_10_00)) } else { packed }
    }

    /// Does by two shuffles the truncations that make `narrow` from a YMM register, unless one pack does as well.
    fn gather_low_bytes(&mut self, narrow: Reg) -> Option<Reg> {
        let near = self.through(narrow, G_TRUNC)?;
        let source =
            self.foldable(near, G_TRUNC).map(|inner| self.input(inner, 0)).filter(|_| !self.is_wide).unwrap_or(near);
        let (from, to) = (Some(self.ty(source)).filter(|&ty| is_wide_type(ty))?.bits(), self.ty(narrow).bits());
        let packs = from == 2 * to
            && (from == 64 || self.facts(source).signed_width() <= to || self.facts(source).unsigned_width() <= to);
        if packs {
            return None;
        }
        self.at_width(true, |v| {
            let table =
                v.constant_of(8, (0..32).map(|byte| i64::from(byte / (to / 8) * (from / 8) + byte % (to / 8)) % 16));
            let in_each_half = v.whole(PSHUFB, (source, table));
            if from == 2 * to {
                return Some(v.in_order(in_each_half));
            }
            let indices = v.constant_of(32, [0, 4]);
            Some(v.whole(VPERMD, (indices, in_each_half)))
        })
    }

    fn narrow_each_half(&mut self, opcode: Opcode, sources: [Reg; 2]) -> Reg {
        let bits = self.ty(sources[0]).bits();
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
                Some(longs) => {
                    let packed = v.by_lane(PACKSS, 32, &longs[..]);
                    v.in_order(packed)
                }
                None if let Some(longs) = v.foldable(source, G_TRUNC_SUSAT).map(|inner| v.input(inner, 0)) => {
                    let high = v.high_half(longs);
                    v.by_lane(PACKSS, 32, (longs, high))
                }
                None if v.has(Features::SSE41) => v.with_repeated(PMINU, 16, source, 0xff),
                None => {
                    let excess = v.with_repeated(PSUBUS, 16, source, 0xff);
                    v.by_lane(PSUB, 16, (source, excess))
                }
            }),
        }
    }

    /// The vectors whose narrowings by `opcode` make up `whole`.
    fn narrowed_from(&self, whole: Reg, opcode: Opcode) -> Option<[Reg; 2]> {
        let [low, high] = self.both(whole, G_CONCAT).filter(|_| is_wide_type(self.ty(whole)) == self.is_wide)?;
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
                    Some(longs) => {
                        let packed = v.pack(PACKSS, 32, longs, |v, long| v.masked(32, long, 8));
                        v.in_order(packed)
                    }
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
        let (value, to) = (self.input(inst, 0), self.ty(self.result(inst)).bits());
        match (self[inst].opcode(), self.ty(value).bits()) {
            (G_FPEXT, 16) => self.whole(CVTPH2PS, value),
            (G_FPEXT, _) => self.whole(CVTPS2PD, value),
            (G_FPTRUNC, 32) => self.whole(CVTPS2PH, (value, float::CURRENT_ROUNDING)),
            (G_FPTRUNC, _) => self.whole(CVTPD2PS, value),
            (G_FPTOSI, 64) if to == 32 => self.whole(CVTTPD2DQ, value),
            (G_SITOFP, 32) if to == 64 => self.whole(CVTDQ2PD, value),
            (G_FPTOSI, 32) => self.whole(CVTTPS2DQ, value),
            (G_FPTOUI, _) => {
                // What is too large for a signed lane gives its sign bit alone, and takes the rest from the excess.
                let excess = self.with_repeated(FSUB, 32, value, ((1u32 << 31) as f32).to_bits().into());
                let [small, rest] = [value, excess].map(|floats| self.whole(CVTTPS2DQ, floats));
                let is_large = self.by_lane(PSRA_IMM, 32, (small, 31));
                let rest = self.whole(PAND, (is_large, rest));
                self.whole(POR, (small, rest))
            }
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
