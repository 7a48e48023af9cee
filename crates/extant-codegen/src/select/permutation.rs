//! Recognises the shuffles that machines do in one instruction.

use extant_mir::{Function, Inst, Leaf, Reg, Shape, VectorMatch, op};
use smallvec::SmallVec;

use super::Selector;

/// A regular way to pick lanes from a first and a second vector.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pattern {
    /// The first as it is.
    Copy,
    /// This lane of the first, everywhere.
    Splat(u32),
    /// Alternate lanes from the low (0) or the high (1) halves of both.
    Zip(u32),
    /// The even (0) or the odd (1) lanes of the first, then of the second.
    Unzip(u32),
    /// The even (0) or the odd (1) lanes of both, in turn.
    Transpose(u32),
    /// The first from this lane on, then the start of the second.
    Slide(u32),
    /// The first, with each group of this many lanes in reverse.
    Reverse(u32),
    /// The first, with one lane from the second.
    Insert {
        /// The lane that is replaced.
        to: u32,
        /// The lane of the second.
        from: u32,
    },
}

impl Pattern {
    /// What lane `place` of `count` gets, counting on from the first vector into the second.
    pub fn pick(self, place: u32, count: u32) -> u32 {
        match self {
            Pattern::Copy => place,
            Pattern::Splat(lane) => lane,
            Pattern::Zip(half) => half * count / 2 + place / 2 + place % 2 * count,
            Pattern::Unzip(odd) => 2 * place + odd,
            Pattern::Transpose(odd) => (place & !1) + odd + place % 2 * count,
            Pattern::Slide(start) => place + start,
            Pattern::Reverse(group) => place ^ (group - 1),
            Pattern::Insert { to, from } if place == to => count + from,
            Pattern::Insert { .. } => place,
        }
    }
}

/// What a [`G_SHUFFLE`](extant_mir::op::G_SHUFFLE) of legal vectors does.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Permutation {
    /// The lanes that it moves.
    pub shape: Shape,
    /// The two vectors; the same one twice if only one is read.
    pub sources: [Reg; 2],
    /// For each lane, the one that it gets, unless it is undefined.
    pub picks: SmallVec<[Option<u32>; 16]>,
}

impl Permutation {
    /// Reads `shuffle`.
    pub fn of(function: &Function, shuffle: Inst) -> Permutation {
        let given = [0, 1].map(|index| function.input(shuffle, index));
        let shape = Shape::of(function.ty(given[0]));
        let source = |pick: u32| given[(pick / shape.lanes()) as usize];
        let picks = function.inputs(shuffle)[2..].iter().map(|pick| {
            u32::try_from(pick.imm()).ok().filter(|&pick| function.leaf(source(pick)) != Some(Leaf::Undefined))
        });
        let first = picks.clone().flatten().next().map_or(given[0], source);
        let second = picks.clone().flatten().map(source).find(|&other| other != first).unwrap_or(first);
        let renumber = |pick: u32| pick % shape.lanes() + if source(pick) == first { 0 } else { shape.lanes() };
        Permutation { shape, sources: [first, second], picks: picks.map(|pick| pick.map(renumber)).collect() }
    }

    /// The same permutation of lanes twice as wide, if it moves neighbours together.
    pub fn widened(&self) -> Option<Permutation> {
        let pair = |pair: &[Option<u32>]| match (pair[0], pair[1]) {
            (None, None) => Some(None),
            (Some(low), high) => (low % 2 == 0 && high.is_none_or(|high| high == low + 1)).then_some(Some(low / 2)),
            (None, Some(high)) => (high % 2 == 1).then_some(Some(high / 2)),
        };
        let picks = self.picks.chunks(2).map(pair).collect::<Option<_>>();
        let shape = Shape::new(self.shape.lanes() / 2, self.shape.bits() * 2);
        picks.filter(|_| shape.lanes() >= 2).map(|picks| Permutation { shape, sources: self.sources, picks })
    }

    /// The permutation at its widest lanes.
    pub fn widest(&self) -> Permutation {
        self.widened().map_or_else(|| self.clone(), |wider| wider.widest())
    }

    /// Each pattern that does this, at any lane width, with its first and second vector. An insertion comes last,
    /// since it overwrites a source.
    pub fn patterns(&self) -> impl Iterator<Item = (Pattern, Shape, [Reg; 2])> {
        let widths = std::iter::successors(Some(self.clone()), Permutation::widened);
        let regular = widths.flat_map(|at| at.regular_patterns().collect::<SmallVec<[_; 4]>>());
        let widest = self.widest();
        let insertion = [false, true].into_iter().find_map(|swapped| match widest.insertions(swapped)[..] {
            [(to, source, from)] => {
                Some((Pattern::Insert { to, from }, widest.shape, [widest.sources[usize::from(swapped)], source]))
            }
            _ => None,
        });
        regular.chain(insertion)
    }

    fn regular_patterns(&self) -> impl Iterator<Item = (Pattern, Shape, [Reg; 2])> {
        let count = self.shape.lanes();
        let interleavings =
            [Pattern::Zip, Pattern::Unzip, Pattern::Transpose].into_iter().flat_map(|kind| [kind(0), kind(1)]);
        let candidates = std::iter::once(Pattern::Copy)
            .chain((0..count).map(Pattern::Splat))
            .chain(interleavings)
            .chain((1..count).map(Pattern::Slide))
            .chain((1..=count.ilog2()).map(|log| Pattern::Reverse(1 << log)));
        let [a, b] = self.sources;
        candidates.filter_map(move |pattern| {
            let sources = [[a, b], [b, a]].into_iter().find(|&sources| self.is_done_by(pattern, sources))?;
            Some((pattern, self.shape, sources))
        })
    }

    fn is_done_by(&self, pattern: Pattern, sources: [Reg; 2]) -> bool {
        let count = self.shape.lanes();
        let lane = |sources: [Reg; 2], pick: u32| (sources[(pick / count) as usize], pick % count);
        let agrees = |(place, pick): (u32, &Option<u32>)| {
            pick.is_none_or(|pick| lane(self.sources, pick) == lane(sources, pattern.pick(place, count)))
        };
        (0..).zip(&self.picks).all(agrees)
    }

    /// What must be inserted into the first source, or the second: the place, the source and its lane.
    pub fn insertions(&self, into_second: bool) -> SmallVec<[(u32, Reg, u32); 4]> {
        let (count, base) = (self.shape.lanes(), self.sources[usize::from(into_second)]);
        let moves = (0..)
            .zip(&self.picks)
            .filter_map(|(place, &pick)| pick.map(|pick| (place, self.sources[(pick / count) as usize], pick % count)));
        moves.filter(|&(place, source, lane)| (source, lane) != (base, place)).collect()
    }

    /// The byte that each byte of the result gets, for a table look-up.
    pub fn byte_picks(&self) -> impl Iterator<Item = u8> {
        let bytes = self.shape.bits() / 8;
        self.picks.iter().flat_map(move |pick| (0..bytes).map(move |byte| (pick.unwrap_or(0) * bytes + byte) as u8))
    }
}

impl Selector<'_> {
    /// If the inputs of `inst` are the even and the odd lanes of two vectors, picked for it alone: those vectors, and their
    /// shape. That is twice the size of `inst` if only its low half is wanted.
    pub fn neighbouring_lanes(&self, inst: Inst) -> Option<(Shape, [Reg; 2])> {
        let permutation = |reg: Reg| {
            let shuffle = self.foldable(self.through(reg, op::G_LOW_HALF).unwrap_or(reg), op::G_SHUFFLE)?;
            (self.use_count(reg) == 1).then(|| Permutation::of(self, shuffle))
        };
        let (a, b) = (permutation(self.input(inst, 0))?, permutation(self.input(inst, 1))?);
        let [first, second] = a.sources;
        let are_unzipped = |sources: &[Reg; 2]| {
            [(&a, &b), (&b, &a)].into_iter().any(|(even, odd)| {
                even.is_done_by(Pattern::Unzip(0), *sources) && odd.is_done_by(Pattern::Unzip(1), *sources)
            })
        };
        Some((
            a.shape,
            [[first, second], [second, first]].into_iter().filter(|_| a.shape == b.shape).find(are_unzipped)?,
        ))
    }
}
