//! Pieces: the parts of webs that compete for registers.
//!
//! A piece gets one register for all of its segments, or is cut into smaller pieces. Wherever no piece
//! with a register covers a live value, the value is in its web's slot, or is made afresh.

use std::ops::{Index, IndexMut, Range};

use extant_mir::PhysReg;

use crate::liveness::Segment;
use crate::order::{Order, Point};
use crate::uses::{Hint, Kind, Use};
use crate::values::Value;

/// Added to each piece's length, so that among short pieces frequency counts for more than length.
const LENGTH_BIAS: f32 = 50.0;

/// The weight of a piece that needs a register at each of its points: cutting it frees next to nothing.
const TIGHT: f32 = 1e22;

/// The least weight of a piece that cannot be cut.
const ATOMIC: f32 = 1e26;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct PieceId(pub u32);

#[derive(Clone, Debug)]
pub struct Piece {
    pub web: Value,
    segments: Range<u32>,
    uses: Range<u32>,
    /// How many points it covers.
    pub length: u32,
    /// The total frequency of its uses: about what it would cost to keep it in memory.
    pub traffic: f32,
    /// Its traffic for each unit of rent. A piece may evict only lighter ones.
    pub weight: f32,
    pub register: Option<PhysReg>,
    /// How many splits by region lie between its web and it.
    pub generation: u8,
    /// Whether it has failed once, and now waits for the others before it is split.
    pub is_deferred: bool,
    pub is_narrow: bool,
    pub has_hint: bool,
    pub has_fixed_hint: bool,
}

impl Piece {
    /// Whether it needs a register at each of its points.
    pub fn is_tight(&self) -> bool {
        self.weight >= TIGHT
    }

    /// Whether it is one use that needs a register, and nothing more.
    pub fn is_atomic(&self) -> bool {
        self.weight >= ATOMIC
    }
}

#[derive(Debug, Default)]
pub struct Pieces {
    pieces: Vec<Piece>,
    segments: Vec<Segment>,
    uses: Vec<Use>,
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Pieces {
    /// Removes all, and makes room for the webs of so many values with so many uses.
    pub fn reset(&mut self, values: usize, uses: usize) {
        self.pieces.clear();
        self.pieces.reserve(values);
        self.segments.clear();
        self.segments.reserve(values);
        self.uses.clear();
        self.uses.reserve(uses);
    }

    pub fn all(&self) -> impl Iterator<Item = PieceId> + use<> {
        (0..self.pieces.len() as u32).map(PieceId)
    }

    #[inline]
    pub fn segments(&self, piece: PieceId) -> &[Segment] {
        &self.segments[indices(&self[piece].segments)]
    }

    /// The uses within the segments of `piece`, in order.
    #[inline]
    pub fn uses(&self, piece: PieceId) -> &[Use] {
        &self.uses[indices(&self[piece].uses)]
    }

    /// From the first point of `piece` to its last.
    #[inline]
    pub fn extent(&self, piece: PieceId) -> Range<Point> {
        let segments = self.segments(piece);
        segments[0].start..segments[segments.len() - 1].end
    }

    /// Adds the piece that is all of `web`.
    pub fn add_web(
        &mut self,
        order: &Order,
        web: Value,
        segments: &[Segment],
        uses: impl Iterator<Item = Use>,
    ) -> PieceId {
        let (first_segment, first_use) = (self.segments.len(), self.uses.len());
        self.segments.extend_from_slice(segments);
        uses.for_each(|used| self.uses.push(used));
        let key = |used: &Use| (used.point, used.kind != Kind::MoveIn);
        if !self.uses[first_use..].is_sorted_by_key(key) {
            self.uses[first_use..].sort_by_key(key);
        }
        self.finish(order, web, 0, first_segment, first_use)
    }

    /// Adds the piece that is what `parent` has within the sorted `ranges`, if that is anything.
    pub fn carve(
        &mut self,
        order: &Order,
        parent: PieceId,
        ranges: &[Range<Point>],
        generation: u8,
    ) -> Option<PieceId> {
        let (first_segment, first_use) = (self.segments.len(), self.uses.len());
        let (mut segments, mut uses) = (indices(&self[parent].segments), indices(&self[parent].uses));
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            segments.start += self.segments[segments.clone()].partition_point(|segment| segment.end <= range.start);
            for index in segments.clone() {
                let segment = self.segments[index];
                if segment.start >= range.end {
                    break;
                }
                // A value can enter a register only in a gap, or by being defined.
                let start = if range.start > segment.start { range.start.next_multiple_of(2) } else { segment.start };
                let end = segment.end.min(range.end);
                if start < end {
                    self.segments.push(Segment { start, end, ..segment });
                }
            }
            uses.start += self.uses[uses.clone()].partition_point(|used| used.point < range.start);
            let count = self.uses[uses.clone()].iter().take_while(|used| used.point < range.end).count();
            self.uses.extend_from_within(uses.start..uses.start + count);
        }
        (self.segments.len() > first_segment)
            .then(|| self.finish(order, self[parent].web, generation, first_segment, first_use))
    }

    /// Makes a piece of the last segments and uses, without the uses that the segments do not cover.
    fn finish(&mut self, order: &Order, web: Value, generation: u8, first_segment: usize, first_use: usize) -> PieceId {
        let segments = &self.segments[first_segment..];
        let mut piece = Piece {
            web,
            segments: first_segment as u32..self.segments.len() as u32,
            uses: first_use as u32..first_use as u32,
            length: segments.iter().map(|segment| segment.end - segment.start).sum(),
            traffic: 0.0,
            weight: 0.0,
            register: None,
            generation,
            is_deferred: false,
            is_narrow: false,
            has_hint: false,
            has_fixed_hint: false,
        };
        let (mut segment, mut demands, mut demanded_points, mut demanded_until) = (0, 0, 0, 0);
        for index in first_use..self.uses.len() {
            let used = self.uses[index];
            while segments.get(segment).is_some_and(|segment| segment.end <= used.point) {
                segment += 1;
            }
            if segments.get(segment).is_none_or(|segment| segment.start > used.point) {
                continue;
            }
            self.uses[piece.uses.end as usize] = used;
            piece.uses.end += 1;
            piece.is_narrow |= used.is_narrow;
            piece.has_hint |= used.hint != Hint::None;
            piece.has_fixed_hint |= matches!(used.hint, Hint::Register(_));
            if !used.needs_register() {
                piece.traffic += used.frequency;
            } else if used.end() > demanded_until {
                let points = used.end() - used.point;
                piece.traffic += used.frequency * points as f32;
                (demands, demanded_points, demanded_until) = (demands + 1, demanded_points + points, used.end());
            }
        }
        self.uses.truncate(piece.uses.end as usize);
        piece.weight = if demanded_points < piece.length {
            let rent: f32 = segments.iter().map(|segment| order.rent(segment.start..segment.end)).sum();
            piece.traffic / (rent * (1.0 + LENGTH_BIAS / piece.length as f32))
        } else if demands > 1 {
            TIGHT
        } else {
            ATOMIC
        };
        self.pieces.push(piece);
        PieceId(self.pieces.len() as u32 - 1)
    }
}

impl Index<PieceId> for Pieces {
    type Output = Piece;

    #[inline]
    fn index(&self, piece: PieceId) -> &Piece {
        &self.pieces[piece.0 as usize]
    }
}

impl IndexMut<PieceId> for Pieces {
    #[inline]
    fn index_mut(&mut self, piece: PieceId) -> &mut Piece {
        &mut self.pieces[piece.0 as usize]
    }
}
