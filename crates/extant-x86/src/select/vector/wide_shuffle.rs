//! Shuffles of YMM registers. Few instructions cross between the halves, so most shuffles are some that move whole halves,
//! and some that stay within each.

use extant_codegen::select::Permutation;
use extant_mir::{Reg, Shape, Ty};
use smallvec::SmallVec;

use super::Sse;
use super::halves::Half;
use super::shuffle::{Picks, ZERO_BYTE, is_in_place, selector};
use crate::Features;
use crate::table::*;

/// A permutation in which no lane changes its half, as the picks that both halves make; none if they differ.
fn common_picks(picks: &[Option<u32>]) -> Option<Picks> {
    let (low, high) = picks.split_at(picks.len() / 2);
    let count = low.len() as u32;
    let within = |pick: &Option<u32>| pick.map(|pick| pick % count + pick / (2 * count) * count);
    let agreed = |(low, high)| match (within(low), within(high)) {
        (Some(low), Some(high)) if low != high => None,
        (low, high) => Some(low.or(high)),
    };
    low.iter().zip(high).map(agreed).collect()
}

/// For each half of the result, the halves of the sources that it reads: 0 and 1 of the first, 2 and 3 of the second.
fn halves_read(picks: &[Option<u32>]) -> [SmallVec<[u32; 4]>; 2] {
    let count = picks.len() / 2;
    let is_read = |side: usize, half: u32| {
        picks[side * count..][..count].iter().flatten().any(|pick| pick / count as u32 == half)
    };
    [0, 1].map(|side| (0..4).filter(|&half| is_read(side, half)).collect())
}

/// Only those of `picks` that are from `source`, counted from its start.
fn picks_from(picks: &[Option<u32>], source: u32) -> Picks {
    let count = picks.len() as u32;
    picks.iter().map(|pick| pick.filter(|pick| pick / count == source).map(|pick| pick % count)).collect()
}

impl Sse<'_, '_> {
    pub(super) fn permute_wide(&mut self, permutation: &Permutation) -> Reg {
        let Permutation { shape, sources, picks } = permutation.widest();
        let (bits, read) = (shape.bits(), halves_read(&picks));
        let half = |half: u32| Half { vector: sources[half as usize / 2], is_high: half % 2 == 1 };
        let (is_single, has_avx2) =
            (picks.iter().flatten().all(|&pick| pick < shape.lanes()), self.has(Features::AVX2));
        if bits == 128 {
            return self.pair_up([0, 1].map(|side| picks[side].map(half)), sources[0]);
        }
        if (0..2).all(|side| read[side].iter().all(|half| half % 2 == side as u32)) {
            return self.permute_within_halves(bits, sources, &picks);
        }
        if has_avx2 && picks.iter().flatten().all(|&pick| pick == 0) {
            return self.broadcast(Ty::int(bits), sources[0]);
        }
        if has_avx2 && is_single && bits >= 32 {
            return self.permute_across(bits, sources[0], &picks);
        }
        let sole_side = |read: &[u32]| {
            read.iter().all(|half| half % 2 == read[0] % 2).then(|| read.first().map_or(0, |half| half % 2))
        };
        if let (false, Some(low), Some(high)) = (is_single, sole_side(&read[0]), sole_side(&read[1])) {
            return self.permute_then_join(bits, sources, &picks, [low, high]);
        }
        // The picks from registers whose halves are those that each side reads, in order.
        let count = shape.lanes() / 2;
        let renumber = |(place, pick): (u32, &Option<u32>)| {
            let (side, pick) = (place / count, (*pick)?);
            let source = read[side as usize].iter().position(|&half| half == pick / count)? as u32;
            Some((2 * source + side) * count + pick % count)
        };
        let (within, needed): (Picks, _) =
            ((0..).zip(&picks).map(renumber).collect(), read[0].len().max(read[1].len()));
        if has_avx2 && bits >= 32 && (needed > 2 || common_picks(&within).is_none()) {
            return self.permute_and_blend(bits, sources, &picks);
        }
        let paired: SmallVec<[Reg; 4]> = (0..needed)
            .map(|index| self.pair_up([0, 1].map(|side| read[side].get(index).copied().map(half)), sources[0]))
            .collect();
        if needed <= 2 {
            return self.permute_within_halves(bits, [paired[0], paired[needed - 1]], &within);
        }
        self.merge_parts(bits, &paired, &within)
    }

    /// A register with the `halves` that are given; `otherwise` if none is.
    fn pair_up(&mut self, halves: [Option<Half>; 2], otherwise: Reg) -> Reg {
        let in_place = |other: Half, is_high| Half { is_high, ..other };
        match halves {
            [Some(low), high] => self.join_halves(low, high.unwrap_or(in_place(low, true))),
            [None, Some(high)] => self.join_halves(in_place(high, false), high),
            [None, None] => otherwise,
        }
    }

    /// Each half of the result reads only one of the `sides` of both sources, as when they are interleaved.
    fn permute_then_join(&mut self, bits: u32, sources: [Reg; 2], picks: &[Option<u32>], sides: [u32; 2]) -> Reg {
        let count = picks.len() as u32 / 2;
        let [low, high] = [0, 1].map(|side| {
            let own = &picks[side * count as usize..][..count as usize];
            let own: Picks =
                own.iter().map(|pick| pick.map(|pick| pick % count + pick / (2 * count) * count)).collect();
            Half { vector: self.permute(bits, sources, &own), is_high: sides[side] == 1 }
        });
        self.join_halves(low, high)
    }

    /// Lanes of 32 or 64 bits from anywhere in one source.
    fn permute_across(&mut self, bits: u32, source: Reg, picks: &[Option<u32>]) -> Reg {
        if bits == 64 {
            return self.whole(VPERMQ, (source, selector([0, 1, 2, 3].map(|place| picks[place].unwrap_or(0)))));
        }
        let indices = self.constant_of(32, picks.iter().map(|pick| pick.unwrap_or(0).into()));
        self.whole(if self.ty(source).is_float() { VPERMPS } else { VPERMD }, (indices, source))
    }

    /// The same from two. If no lane is wanted from both, they are blended first.
    fn permute_and_blend(&mut self, bits: u32, sources: [Reg; 2], picks: &[Option<u32>]) -> Reg {
        let count = picks.len() as u32;
        let is_wanted = |pick: u32| picks.contains(&Some(pick));
        if (0..count).any(|lane| is_wanted(lane) && is_wanted(count + lane)) {
            return self.merge_parts(bits, &sources, picks);
        }
        let blended = self.blend_lanes(bits, (0..count).map(|lane| is_wanted(count + lane)), sources[1], sources[0]);
        self.permute_across(bits, blended, &picks.iter().map(|pick| pick.map(|pick| pick % count)).collect::<Picks>())
    }

    /// Brings the lanes of each of `sources` to their places, and then merges them all.
    fn merge_parts(&mut self, bits: u32, sources: &[Reg], picks: &[Option<u32>]) -> Reg {
        let mut merged = None;
        for (index, &source) in (0..).zip(sources) {
            let own = picks_from(picks, index);
            let is_own = own.iter().map(Option::is_some);
            merged = Some(if bits < 32 {
                // The other lanes are zeros.
                let part = self.shuffle_bytes(bits, source, &own);
                merged.map_or(part, |rest| self.whole(POR, (part, rest)))
            } else {
                let shape = Shape::new(256 / bits, bits);
                let part = self.permute_wide(&Permutation { shape, sources: [source; 2], picks: own.clone() });
                merged.map_or(part, |rest| self.blend_lanes(bits, is_own, part, rest))
            });
        }
        merged.expect("a permutation has a source")
    }

    /// No lane changes its half.
    fn permute_within_halves(&mut self, bits: u32, sources: [Reg; 2], picks: &[Option<u32>]) -> Reg {
        let count = picks.len() as u32;
        let is_second = |pick: &Option<u32>| pick.is_some_and(|pick| pick >= count);
        // Bit by bit, the immediate of `vpermilpd` and `vshufpd`.
        let odd_lanes = || picks.iter().rev().fold(0, |bits, pick| bits << 1 | i64::from(pick.unwrap_or(0) & 1));
        let alternates = (0..).zip(picks).all(|(place, pick)| pick.is_none_or(|pick| pick / count == place % 2));
        if let Some(common) = common_picks(picks) {
            self.permute(bits, sources, &common)
        } else if is_in_place(picks) {
            self.blend_lanes(bits, picks.iter().map(is_second), sources[1], sources[0])
        } else if bits == 64 && alternates {
            self.by_lane(SHUF, 64, (sources[0], sources[1], odd_lanes()))
        } else if bits < 32 && picks.iter().any(is_second) && is_in_place(&picks_from(picks, 0)) {
            let moved = self.shuffle_bytes(bits, sources[1], &picks_from(picks, 1));
            self.blend_lanes(bits, picks.iter().map(is_second), moved, sources[0])
        } else if picks.iter().any(is_second) {
            self.merge_parts(bits, &sources, picks)
        } else if bits == 64 {
            self.by_lane(VPERMIL_IMM, 64, (sources[0], odd_lanes()))
        } else if bits == 32 {
            let indices = self.constant_of(32, picks.iter().map(|pick| pick.unwrap_or(0).into()));
            self.by_lane(VPERMIL, 32, (sources[0], indices))
        } else {
            self.shuffle_bytes(bits, sources[0], picks)
        }
    }

    /// Lanes from the same half of `source`, and zeros where none is picked.
    fn shuffle_bytes(&mut self, bits: u32, source: Reg, picks: &[Option<u32>]) -> Reg {
        let bytes = bits / 8;
        let pick_of = |byte: u32| {
            picks[(byte / bytes) as usize].map_or(ZERO_BYTE.into(), |pick| (pick * bytes + byte % bytes) % 16)
        };
        let table = self.constant_of(8, (0..32).map(|byte| pick_of(byte).into()));
        self.whole(PSHUFB, (source, table))
    }

    /// `a` in the lanes of `bits` that are `chosen`, and else `b`.
    fn blend_lanes(&mut self, bits: u32, chosen: impl DoubleEndedIterator<Item = bool>, a: Reg, b: Reg) -> Reg {
        if bits >= 32 {
            return self.by_lane(BLEND, bits, (b, a, chosen.rev().fold(0, |bits, lane| bits << 1 | i64::from(lane))));
        }
        let mask = self.constant_of(bits, chosen.map(|lane| -i64::from(lane)));
        self.by_lane(VBLENDV, 8, (b, a, mask))
    }
}
