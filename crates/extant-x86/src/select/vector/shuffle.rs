//! Shuffles. One that no instruction does is split by source, or into lanes for which SSE2 has more.
//! In YMM registers, these do the same to each half.

use extant_codegen::select::{Pattern, Permutation};
use extant_mir::{Inst, Reg, Shape, Ty, VectorMatch, op};
use smallvec::SmallVec;

use super::{Sse, lanes_of};
use crate::Features;
use crate::table::*;

pub(super) type Picks = SmallVec<[Option<u32>; 16]>;

/// In a table for `pshufb`, the byte that gives zero.
pub(super) const ZERO_BYTE: u8 = 0x80;

/// The immediate that picks four lanes, each from four.
pub fn selector(picks: [u32; 4]) -> i64 {
    picks.iter().rev().fold(0, |bits, &pick| bits << 2 | i64::from(pick & 3))
}

/// Four of `picks`, where an undefined lane stays in its place.
fn quartet(picks: &[Option<u32>]) -> [u32; 4] {
    [0, 1, 2, 3].map(|place| picks[place].map_or(place as u32, |pick| pick & 3))
}

/// Whether each lane stays in its place, in one source or the other.
pub(super) fn is_in_place(picks: &[Option<u32>]) -> bool {
    (0..).zip(picks).all(|(place, pick)| pick.is_none_or(|pick| pick % picks.len() as u32 == place))
}

/// The bits of the lanes for which `is_chosen` holds.
fn lane_mask(picks: &[Option<u32>], is_chosen: impl Fn(u32, u32) -> bool) -> u128 {
    let bits = 128 / picks.len() as u32;
    let chosen = (0..).zip(picks).filter(|&(place, pick)| pick.is_some_and(|pick| is_chosen(place, pick)));
    chosen.map(|(place, _)| ((1 << bits) - 1) << (place * bits)).sum()
}

impl Sse<'_, '_> {
    pub(super) fn shuffle(&mut self, inst: Inst) -> Reg {
        if self[inst].opcode() == op::G_BSWAP {
            let value = self.input(inst, 0);
            let last = self.ty(value).bits() / 8 - 1;
            return self.permute(8, [value; 2], &(0..16).map(|place| Some(place ^ last)).collect::<Picks>());
        }
        let permutation = Permutation::of(self, inst);
        if self.is_wide {
            return self.permute_wide(&permutation);
        }
        if let Some(loaded) = self.loaded_with_zeros(&permutation) {
            return loaded;
        }
        let Permutation { shape, sources, picks } = permutation;
        let (given, count) = (shape.lanes(), 128 / shape.bits());
        let in_whole =
            |place: u32| picks.get(place as usize).copied().flatten().map(|pick| pick % given + pick / given * count);
        self.permute(shape.bits(), sources, &(0..count).map(in_whole).collect::<Picks>())
    }

    /// The source of a shuffle that only clears the lanes past those that were loaded, which the load has done.
    fn loaded_with_zeros(&self, Permutation { shape, sources, picks }: &Permutation) -> Option<Reg> {
        let loaded = self.holder(sources[0]);
        let load = self.produced_by(loaded, op::G_LOAD).filter(|&load| matches!(self[load].access.bytes, 4 | 8))?;
        let count = Some(self[load].access.bytes * 8).filter(|bits| bits % shape.bits() == 0)? / shape.bits();
        let fits = |(place, pick): (u32, &Option<u32>)| {
            pick.is_none_or(|pick| if place < count { pick == place } else { pick >= shape.lanes() })
        };
        let is_whole_register = self.ty(loaded).is_vector() && self[load].access.is_simple();
        (is_whole_register && self.constant(sources[1]) == Some(0) && (0..).zip(picks).all(fits)).then_some(loaded)
    }

    /// A `ty` that has one `lane` of `vector` everywhere.
    pub(super) fn repeat_lane(&mut self, ty: Ty, vector: Reg, lane: u32) -> Reg {
        let picks: Picks = (0..128 / ty.bits()).map(|place| (place < ty.lanes()).then_some(lane)).collect();
        self.permute(ty.bits(), [vector; 2], &picks)
    }

    /// The register whose lanes of `bits` are `picks` of those of both `sources`.
    pub(super) fn permute(&mut self, bits: u32, sources: [Reg; 2], picks: &[Option<u32>]) -> Reg {
        let count = 128 / bits;
        let used = [0, 1].map(|source| picks.iter().flatten().any(|pick| pick / count == source));
        let is_single = sources[0] == sources[1] || used != [true; 2];
        let sources = if is_single { [sources[usize::from(!used[0])]; 2] } else { sources };
        let picks = picks.iter().map(|pick| pick.map(|pick| if is_single { pick % count } else { pick })).collect();
        let permutation = Permutation { shape: lanes_of(bits), sources, picks };
        let widest = permutation.widest();
        if let Some(done) = self.by_pattern(&permutation, is_single && widest.shape.bits() >= 32) {
            return done;
        }
        match (is_single, widest.shape.bits()) {
            (true, bits) => self.permute_one(bits, sources[0], &widest.picks),
            (false, 32 | 64) if self.has(Features::AVX) && is_in_place(&widest.picks) => {
                self.merge(lane_mask(&widest.picks, |place, pick| pick != place), sources[1], sources[0])
            }
            (false, 64) => {
                let [low, high] = [0, 1].map(|place| widest.picks[place].unwrap_or(0));
                let chosen = self.for_each_half(i64::from(low % 2 + high % 2 * 2), 2);
                let inputs = (sources[low as usize / 2], sources[high as usize / 2], chosen);
                self.by_lane(SHUF, 64, inputs)
            }
            (false, 32) if !sources.iter().any(|&source| self.constant(source) == Some(0)) => {
                self.permute_longs(&widest)
            }
            (false, _) => self.permute_two(&widest),
        }
    }

    /// The immediate of an instruction that has one bit for each lane, given the `count` bits for one half.
    fn for_each_half(&self, immediate: i64, count: u32) -> i64 {
        if self.is_wide { immediate | immediate << count } else { immediate }
    }

    fn by_pattern(&mut self, permutation: &Permutation, has_pshufd: bool) -> Option<Reg> {
        let is_zero = |v: &Self, source: Reg| v.constant(source) == Some(0);
        let rank = |&(pattern, shape, [a, b]): &(Pattern, Shape, [Reg; 2])| match pattern {
            Pattern::Copy => Some(0),
            _ if has_pshufd => None,
            Pattern::Zip(_) => Some(1),
            _ if self.is_wide && !self.has(Features::AVX2) => None,
            Pattern::Insert { .. } if self.is_wide => None,
            Pattern::Slide(_) if self.has(Features::SSSE3) || is_zero(self, a) || is_zero(self, b) => Some(1),
            Pattern::Insert { to: 0, from: 0 } if shape.bits() >= 32 => Some(1),
            Pattern::Insert { .. } if shape.bits() == 32 && self.has(Features::SSE41) => Some(1),
            Pattern::Unzip(_) | Pattern::Slide(_)
                if shape.bits() < 32 && (a != b || (shape.bits() == 8 && !self.has(Features::SSSE3))) =>
            {
                Some(2)
            }
            _ => None,
        };
        let (pattern, shape, [a, b]) = permutation.patterns().filter(|found| rank(found).is_some()).min_by_key(rank)?;
        let bits = shape.bits();
        Some(match pattern {
            Pattern::Zip(half) => self.compute(if half == 0 { PUNPCKL } else { PUNPCKH }, shape, (a, b)),
            Pattern::Slide(start) => self.slide(a, b, i64::from(start * bits / 8)),
            Pattern::Insert { to: 0, from: 0 } => self.compute(MOVE_LOW, Shape::new(1, bits), (a, b)),
            Pattern::Insert { to, from } => self.whole(INSERTPS, (a, b, i64::from(from << 6 | to << 4))),
            Pattern::Unzip(0) => self.truncate(2 * bits, [a, b]),
            Pattern::Unzip(_) => self
                .pack(PACKSS, 2 * bits, [a, b], |v, source| v.by_lane(PSRA_IMM, 2 * bits, (source, i64::from(bits)))),
            _ => a,
        })
    }

    /// The 16 bytes of `low` and then `high` from `start` on.
    fn slide(&mut self, low: Reg, high: Reg, start: i64) -> Reg {
        match (self.constant(low), self.constant(high)) {
            (_, Some(0)) => self.whole(PSRLDQ, (low, start)),
            (Some(0), _) => self.whole(PSLLDQ, (high, 16 - start)),
            _ if self.has(Features::SSSE3) => self.whole(PALIGNR, (high, low, start)),
            _ => {
                let parts = (self.whole(PSRLDQ, (low, start)), self.whole(PSLLDQ, (high, 16 - start)));
                self.whole(POR, parts)
            }
        }
    }

    /// `shufps` takes each half of its result from one register, so a half with lanes of both is gathered first.
    fn permute_longs(&mut self, permutation: &Permutation) -> Reg {
        let source = |pick: u32| permutation.sources[pick as usize / 4];
        let [(low, [a, b]), (high, [c, d])] = [0, 2].map(|place| {
            let [first, second] = [permutation.picks[place], permutation.picks[place + 1]];
            let [first, second] = [first.or(second), second.or(first)].map(|pick| pick.unwrap_or(0));
            if source(first) == source(second) {
                return (source(first), [first, second]);
            }
            (self.by_lane(SHUF, 32, (source(first), source(second), selector([first, first, second, second]))), [0, 2])
        });
        self.by_lane(SHUF, 32, (low, high, selector([a, b, c, d])))
    }

    fn permute_two(&mut self, permutation: &Permutation) -> Reg {
        let Permutation { shape, sources, ref picks } = *permutation;
        let (bits, count) = (shape.bits(), shape.lanes());
        let zero = sources.iter().position(|&source| self.constant(source) == Some(0));
        let is_in_place = is_in_place(picks);
        for (half, interleave) in [(0, PUNPCKL), (1, PUNPCKH)] {
            if zero.is_none() && !is_in_place && picks.iter().flatten().all(|pick| pick % count / (count / 2) == half) {
                let both = self.compute(interleave, shape, &sources[..]);
                let picks: Picks =
                    picks.iter().map(|pick| pick.map(|pick| pick % (count / 2) * 2 + pick / count)).collect();
                return self.permute(bits, [both; 2], &picks);
            }
        }
        let part = |v: &mut Self, source: u32| {
            let own: Picks = picks.iter().map(|pick| pick.filter(|pick| pick / count == source)).collect();
            v.permute(bits, sources, &own)
        };
        let from_second = lane_mask(picks, |_, pick| pick >= count);
        if let Some(zero) = zero {
            let inputs = (part(self, 1 - zero as u32), self.bits(if zero == 0 { from_second } else { !from_second }));
            return self.whole(PAND, inputs);
        }
        let (first, second) = (part(self, 0), part(self, 1));
        self.merge(from_second, second, first)
    }

    /// `a` where the constant `mask` has ones, and else `b`.
    fn merge(&mut self, mask: u128, a: Reg, b: Reg) -> Reg {
        let longs = (0..4).map(|long| (mask >> (32 * long)) as u32);
        if self.has(Features::AVX) && longs.clone().all(|long| long == 0 || long == u32::MAX) {
            let chosen = self.for_each_half(longs.rev().fold(0, |bits, long| bits << 1 | i64::from(long & 1)), 4);
            return self.by_lane(BLEND, 32, (b, a, chosen));
        }
        let words = (0..8).map(|word| (mask >> (16 * word)) as u16);
        if self.has(Features::SSE41) && words.clone().all(|word| word == 0 || word == u16::MAX) {
            return self.whole(PBLENDW, (b, a, words.rev().fold(0, |bits, word| bits << 1 | i64::from(word & 1))));
        }
        if self.has(Features::AVX) {
            let mask = self.bits(mask);
            return self.by_lane(VBLENDV, 8, (b, a, mask));
        }
        let parts = [(a, mask), (b, !mask)].map(|(value, mask)| {
            let mask = self.bits(mask);
            self.whole(PAND, (value, mask))
        });
        self.whole(POR, &parts[..])
    }

    fn permute_one(&mut self, bits: u32, source: Reg, picks: &[Option<u32>]) -> Reg {
        let stays_in_half = || (0..).zip(picks).all(|(place, pick)| pick.is_none_or(|pick| pick / 4 == place / 4));
        match bits {
            64 => {
                let [low, high] = [0, 1].map(|place| 2 * picks[place].unwrap_or(0));
                self.pshufd(source, [low, low + 1, high, high + 1])
            }
            32 => self.pshufd(source, quartet(picks)),
            16 if stays_in_half() => self.permute_halves(source, picks),
            _ if self.has(Features::SSSE3) => {
                let bytes = bits / 8;
                let pick_of = |byte: u32| {
                    picks[(byte / bytes) as usize].map_or(ZERO_BYTE, |pick| (pick * bytes + byte % bytes) as u8)
                };
                let table = self.bits(u128::from_le_bytes(std::array::from_fn(|byte| pick_of(byte as u32))));
                self.whole(PSHUFB, (source, table))
            }
            16 => self.permute_words(source, picks),
            _ => self.permute_bytes(source, picks),
        }
    }

    /// Moves words within each half.
    fn permute_halves(&mut self, source: Reg, picks: &[Option<u32>]) -> Reg {
        let halves = picks.chunks(4).map(quartet).zip([PSHUFLW, PSHUFHW]).filter(|&(picks, _)| picks != [0, 1, 2, 3]);
        halves.fold(source, |value, (picks, opcode)| self.whole(opcode, (value, selector(picks))))
    }

    fn permute_words(&mut self, source: Reg, picks: &[Option<u32>]) -> Reg {
        let mut defined = picks.iter().flatten();
        if let Some(&lane) = defined.next().filter(|&first| defined.all(|other| other == first)) {
            let half = self.whole(if lane < 4 { PSHUFLW } else { PSHUFHW }, (source, selector([lane; 4])));
            return self.pshufd(half, [lane / 4 * 2; 4]);
        }
        // If each half needs only two pairs of words, those are brought there first.
        let pairs = [0, 4].map(|start| {
            let mut pairs: SmallVec<[u32; 4]> = picks[start..start + 4].iter().flatten().map(|pick| pick / 2).collect();
            pairs.sort_unstable();
            pairs.dedup();
            pairs
        });
        if pairs.iter().all(|pairs| pairs.len() <= 2) {
            let gathered =
                self.pshufd(source, [0, 1, 2, 3].map(|place| pairs[place / 2].get(place % 2).copied().unwrap_or(0)));
            let within = |(place, pick): (usize, &Option<u32>)| {
                pick.map(|pick| 2 * u32::from(pick / 2 != pairs[place / 4][0]) + pick % 2)
            };
            return self.permute_halves(gathered, &picks.iter().enumerate().map(within).collect::<Picks>());
        }
        let swapped = self.pshufd(source, [2, 3, 0, 1]);
        let (crossing, staying) = (self.permute_halves(swapped, picks), self.permute_halves(source, picks));
        self.merge(lane_mask(picks, |place, pick| pick / 4 != place / 4), crossing, staying)
    }

    /// SSE2 moves bytes only as words.
    fn permute_bytes(&mut self, source: Reg, picks: &[Option<u32>]) -> Reg {
        let exchanged =
            Permutation { shape: BYTES, sources: [source; 2], picks: (0..16).map(|place| picks[place ^ 1]).collect() };
        if let Some(words) = exchanged.widened() {
            let moved = self.permute(16, [source; 2], &words.picks);
            let parts = [PSRL_IMM, PSLL_IMM].map(|opcode| self.by_lane(opcode, 16, (moved, 8)));
            return self.whole(POR, &parts[..]);
        }
        let doubled = [PUNPCKL, PUNPCKH].map(|opcode| self.by_lane(opcode, 8, (source, source)));
        if picks.chunks(2).all(|pair| pair[0].zip(pair[1]).is_none_or(|(low, high)| low == high)) {
            return self.permute(16, doubled, &picks.chunks(2).map(|pair| pair[0].or(pair[1])).collect::<Picks>());
        }
        let low = self.permute(16, doubled, &picks[..8]);
        let high = if picks[8..].iter().all(Option::is_none) { low } else { self.permute(16, doubled, &picks[8..]) };
        self.truncate(16, [low, high])
    }
}
