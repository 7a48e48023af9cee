//! Making legal vectors from lanes, and taking lanes out of them. What is known at once is folded, so that
//! code which goes lane by lane stays in scalar registers.

use extant_mir::{Builder, Function, Leaf, Reg, Ty, op};
use smallvec::SmallVec;

/// The width of a full vector register.
pub const FULL: u32 = 128;
/// The width of the other legal vectors.
pub const HALF: u32 = 64;

/// Where the value of one lane is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lane {
    Undefined,
    Constant(i64),
    /// In the low bits of a scalar.
    Scalar(Reg),
    /// In this lane of a legal vector.
    Of(Reg, u32),
}

/// The lanes of one legal vector.
pub type Lanes = SmallVec<[Lane; 16]>;

impl Lane {
    /// The lane that holds `scalar`.
    pub fn holding(function: &Function, scalar: Reg) -> Lane {
        match function.leaf(scalar) {
            Some(Leaf::Undefined) => Lane::Undefined,
            Some(Leaf::Constant(value)) => Lane::Constant(value),
            _ => Lane::Scalar(scalar),
        }
    }

    /// The same value, found as near to its source as a short search gets.
    pub fn traced(self, function: &Function) -> Lane {
        const LONGEST_SEARCH: usize = 20;
        std::iter::successors(Some(self), |lane| lane.source(function)).take(LONGEST_SEARCH).last().unwrap_or(self)
    }

    fn source(self, function: &Function) -> Option<Lane> {
        let Lane::Of(vector, lane) = self else { return None };
        if function.leaf(vector).is_some() {
            return Some(Lane::holding(function, vector));
        }
        let inst = function.producer(vector)?;
        let (input, count) = (|index| function.input(inst, index), function.ty(vector).lanes());
        Some(match function[inst].opcode() {
            op::G_SPLAT => Lane::holding(function, input(0)),
            op::G_BUILD_VECTOR => Lane::holding(function, input(lane as usize)),
            op::G_INSERT_LANE if function.constant(input(2))? == lane.into() => Lane::holding(function, input(1)),
            op::G_INSERT_LANE | op::G_LOW_HALF | op::COPY => Lane::Of(input(0), lane),
            op::G_HIGH_HALF => Lane::Of(input(0), lane + count),
            op::G_CONCAT => Lane::Of(input((lane / (count / 2)) as usize), lane % (count / 2)),
            op::G_SPLAT_LANE => Lane::Of(input(0), function.inputs(inst)[1].imm() as u32),
            _ => return None,
        })
    }
}

/// The vector of `bits` in all with lanes of `element`.
pub fn filling(bits: u32, element: Ty) -> Ty {
    element.with_lanes(bits / element.bits())
}

/// The one lane that all the defined ones are; undefined if there is none.
fn sole(lanes: impl IntoIterator<Item = Lane>) -> Option<Lane> {
    lanes.into_iter().try_fold(Lane::Undefined, |found, lane| match (found, lane) {
        (Lane::Undefined, only) | (only, Lane::Undefined) => Some(only),
        _ => (found == lane).then_some(found),
    })
}

/// Builds on legal vectors.
pub trait VectorBuilder {
    /// An undefined value.
    fn undefined(&mut self, ty: Ty) -> Reg;
    /// The bits of `vector` in lanes of `element`.
    fn recast(&mut self, element: Ty, vector: Reg) -> Reg;
    /// `count` lanes from `start`: all of `vector`, one half, or all of it and as many undefined ones.
    fn slice(&mut self, vector: Reg, start: u32, count: u32) -> Reg;
    /// Two halves as one vector.
    fn concat(&mut self, low: Reg, high: Reg) -> Reg;
    /// `vector` in a full register.
    fn padded(&mut self, vector: Reg) -> Reg;
    /// The value of `lane`, as a `ty`.
    fn scalar(&mut self, ty: Ty, lane: Lane) -> Reg;
    /// `vector` with one lane replaced by a scalar, or a constant.
    fn insert(&mut self, vector: Reg, index: u32, lane: Lane) -> Reg;
    /// A vector of scalars and constants.
    fn build(&mut self, ty: Ty, lanes: &[Lane]) -> Reg;
    /// A vector of lanes of other vectors.
    fn gather(&mut self, ty: Ty, lanes: &[Lane]) -> Reg;
}

impl VectorBuilder for Builder<'_> {
    fn undefined(&mut self, ty: Ty) -> Reg {
        self.add_leaf(ty, Leaf::Undefined)
    }

    fn recast(&mut self, element: Ty, vector: Reg) -> Reg {
        let ty = filling(self.ty(vector).total_bits(), element);
        let source = self.produced_by(vector, op::G_BITCAST).map_or(vector, |cast| self.input(cast, 0));
        match self.leaf(source) {
            Some(leaf @ (Leaf::Undefined | Leaf::Constant(0 | -1))) => self.add_leaf(ty, leaf),
            _ => self.bitcast(ty, source),
        }
    }

    fn slice(&mut self, vector: Reg, start: u32, count: u32) -> Reg {
        let whole = self.ty(vector);
        let ty = whole.with_lanes(count);
        if count == whole.lanes() {
            vector
        } else if count > whole.lanes() {
            self.padded(vector)
        } else if let Some(leaf) = self.leaf(vector) {
            self.add_leaf(ty, leaf)
        } else if let Some(concat) = self.produced_by(vector, op::G_CONCAT) {
            self.input(concat, usize::from(start != 0))
        } else {
            self.value(if start == 0 { op::G_LOW_HALF } else { op::G_HIGH_HALF }, ty, vector)
        }
    }

    fn concat(&mut self, low: Reg, high: Reg) -> Reg {
        let ty = filling(FULL, self.ty(low));
        let whole = |half, opcode| self.produced_by(half, opcode).map(|inst| self.input(inst, 0));
        let is_padding = self.leaf(high) == Some(Leaf::Undefined);
        match (whole(low, op::G_LOW_HALF), self.leaf(low)) {
            (Some(vector), _) if is_padding || whole(high, op::G_HIGH_HALF) == Some(vector) => vector,
            (_, Some(leaf)) if is_padding || low == high => self.add_leaf(ty, leaf),
            _ => self.value(op::G_CONCAT, ty, (low, high)),
        }
    }

    fn padded(&mut self, vector: Reg) -> Reg {
        if self.ty(vector).total_bits() == FULL {
            return vector;
        }
        let padding = self.undefined(self.ty(vector));
        self.concat(vector, padding)
    }

    fn scalar(&mut self, ty: Ty, lane: Lane) -> Reg {
        let value = match lane.traced(self) {
            Lane::Undefined => self.undefined(ty),
            Lane::Constant(value) => self.add_constant(ty, value),
            Lane::Scalar(scalar) => scalar,
            Lane::Of(vector, index) => extract(self, vector, index),
        };
        self.resize(op::G_ANYEXT, ty, value)
    }

    fn insert(&mut self, vector: Reg, index: u32, lane: Lane) -> Reg {
        let ty = self.ty(vector);
        if takes_two_words(self, ty) {
            let [low, high] = words_of(self, lane);
            let words = self.recast(Ty::I32, vector);
            let words = self.insert(words, 2 * index, low);
            let words = self.insert(words, 2 * index + 1, high);
            return self.recast(ty, words);
        }
        let (scalar, index) = (self.scalar(carrier(ty), lane), lane_index(self, index));
        self.value(op::G_INSERT_LANE, ty, (vector, scalar, index))
    }

    fn build(&mut self, ty: Ty, lanes: &[Lane]) -> Reg {
        match sole(lanes.iter().copied()) {
            Some(Lane::Undefined) => self.undefined(ty),
            Some(Lane::Constant(value)) => self.add_constant(ty, value),
            _ if takes_two_words(self, ty) => {
                let words: Lanes = lanes.iter().flat_map(|&lane| words_of(self, lane)).collect();
                let words = self.build(filling(FULL, Ty::I32), &words);
                self.recast(ty, words)
            }
            // A scalar in the first lane alone is cheaper than a splat.
            Some(lane) if lanes[1..].contains(&lane) => {
                let scalar = self.scalar(carrier(ty), lane);
                self.value(op::G_SPLAT, ty, scalar)
            }
            _ => splat_of_extension(self, ty, lanes).unwrap_or_else(|| build_by_lane(self, ty, lanes)),
        }
    }

    fn gather(&mut self, ty: Ty, lanes: &[Lane]) -> Reg {
        let traced: Lanes = lanes.iter().map(|lane| lane.traced(self)).collect();
        let variable = sole(traced.iter().copied().filter(|lane| !matches!(lane, Lane::Constant(_))));
        if let Some(Lane::Undefined | Lane::Scalar(_)) = variable {
            return self.build(ty, &traced);
        }
        if let Some(run) = Run::of(self, lanes) {
            return run.take(self, ty);
        }
        if let Some(Lane::Of(vector, index)) = sole(traced.iter().copied()) {
            return self.value(op::G_SPLAT_LANE, ty, (vector, i64::from(index)));
        }
        let (low, high) = lanes.split_at(lanes.len() / 2);
        if ty.total_bits() == FULL
            && ty.bits() < HALF
            && let (Some(low), Some(high)) = (Run::of(self, low), Run::of(self, high))
        {
            let (low, high) = (low.take(self, filling(HALF, ty)), high.take(self, filling(HALF, ty)));
            return self.concat(low, high);
        }
        shuffle_sources(self, ty, lanes)
    }
}

/// The legal scalar type in which a lane of `ty` goes in and out.
pub fn carrier(ty: Ty) -> Ty {
    if ty.is_float() { ty.element() } else { Ty::int(ty.bits().max(32)) }
}

/// Whether a lane of `ty` is too wide for a general register.
pub fn takes_two_words(function: &Function, ty: Ty) -> bool {
    !ty.is_float() && ty.bits() > function.machine.word.bits()
}

fn lane_index(function: &mut Function, index: u32) -> Reg {
    function.add_constant(function.machine.word, index.into())
}

fn words_of(builder: &mut Builder, lane: Lane) -> [Lane; 2] {
    match lane {
        Lane::Undefined => [lane; 2],
        Lane::Constant(value) => [Lane::Constant(Ty::I32.signed(value)), Lane::Constant(value >> 32)],
        _ => {
            let low = builder.scalar(Ty::I64, lane);
            [Lane::Scalar(low), Lane::Scalar(builder.binary_with(op::G_LSHR, low, 32))]
        }
    }
}

fn extract(builder: &mut Builder, vector: Reg, index: u32) -> Reg {
    let ty = builder.ty(vector);
    if takes_two_words(builder, ty) {
        let words = builder.recast(Ty::I32, vector);
        let [low, high] = [0, 1].map(|word| builder.scalar(Ty::I32, Lane::Of(words, 2 * index + word)));
        return builder.value(op::G_MERGE, Ty::I64, (low, high));
    }
    let index = lane_index(builder, index);
    builder.value(op::G_EXTRACT_LANE, carrier(ty), (vector, index))
}

fn build_by_lane(builder: &mut Builder, ty: Ty, lanes: &[Lane]) -> Reg {
    let mut scalars = SmallVec::<[Reg; 16]>::new();
    for (index, &lane) in lanes.iter().enumerate() {
        let earlier = lanes[..index].iter().position(|&other| other == lane);
        scalars.push(earlier.map_or_else(|| builder.scalar(carrier(ty), lane), |earlier| scalars[earlier]));
    }
    builder.value(op::G_BUILD_VECTOR, ty, &scalars[..])
}

/// `x, 0, x, 0...` is a splat of `x`, zero-extended to wider lanes.
fn splat_of_extension(builder: &mut Builder, ty: Ty, lanes: &[Lane]) -> Option<Reg> {
    let first @ Lane::Scalar(_) = lanes[0] else { return None };
    let period = 1 + lanes[1..].iter().position(|&lane| lane == first)?;
    let bits = period as u32 * ty.bits();
    let repeats = lanes.iter().enumerate().all(|(index, &lane)| {
        lane == Lane::Undefined || lane == if index % period == 0 { first } else { Lane::Constant(0) }
    });
    if ty.is_float() || !repeats || !period.is_power_of_two() || bits > builder.machine.word.bits() {
        return None;
    }
    let wide = filling(ty.total_bits(), Ty::int(bits));
    let scalar = builder.scalar(ty.element(), first);
    let extended = builder.value(op::G_ZEXT, carrier(wide), scalar);
    let splat = builder.value(op::G_SPLAT, wide, extended);
    Some(builder.recast(ty, splat))
}

/// Lanes that stand in order in one vector, as all of it or as one half.
#[derive(Clone, Copy)]
struct Run(Lane);

impl Run {
    fn of(function: &Function, lanes: &[Lane]) -> Option<Run> {
        let starts = lanes.iter().zip(0..).map(|(&lane, place)| match lane {
            Lane::Of(vector, index) => Lane::Of(vector, index.wrapping_sub(place)),
            other => other,
        });
        let first = sole(starts)?;
        let is_aligned = match first {
            Lane::Of(vector, start) => start < function.ty(vector).lanes() && start.is_multiple_of(lanes.len() as u32),
            other => other == Lane::Undefined,
        };
        is_aligned.then_some(Run(first))
    }

    fn take(self, builder: &mut Builder, ty: Ty) -> Reg {
        match self.0 {
            Lane::Of(vector, start) => builder.slice(vector, start, ty.lanes()),
            _ => builder.undefined(ty),
        }
    }
}

/// Shuffles the first two sources together, and then each further one into the result.
fn shuffle_sources(builder: &mut Builder, ty: Ty, lanes: &[Lane]) -> Reg {
    let mut sources = SmallVec::<[Reg; 4]>::new();
    for &lane in lanes {
        if let Lane::Of(vector, _) = lane
            && !sources.contains(&vector)
        {
            sources.push(vector);
        }
    }
    let count = sources.iter().map(|&source| builder.ty(source).lanes()).fold(ty.lanes(), u32::max);
    let pick = |place: u32, source: Reg| match lanes.get(place as usize) {
        Some(&Lane::Of(vector, index)) if vector == source => Some(index),
        _ => None,
    };
    let mut result = builder.slice(sources[0], 0, count);
    let mut picks: SmallVec<[Option<u32>; 16]> = (0..count).map(|place| pick(place, sources[0])).collect();
    if sources.len() == 1 {
        sources.push(builder.undefined(ty.with_lanes(count)));
    }
    for &source in &sources[1..] {
        for (place, chosen) in (0..).zip(&mut picks) {
            *chosen = chosen.or(pick(place, source).map(|index| index + count));
        }
        let source = builder.slice(source, 0, count);
        result = builder.shuffle(result, source, picks.iter().copied());
        for (place, chosen) in (0..).zip(&mut picks) {
            *chosen = chosen.and(Some(place));
        }
    }
    builder.slice(result, 0, ty.lanes())
}
