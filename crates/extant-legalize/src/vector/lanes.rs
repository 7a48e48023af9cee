//! Making legal vectors from lanes, and taking lanes out of them. What is known at once is folded, so that
//! code which goes lane by lane stays in scalar registers.

use extant_mir::{Builder, Function, Leaf, Reg, Ty, VectorMatch, op};
use smallvec::SmallVec;

/// The width of the vector registers that every target with vectors has.
pub const FULL: u32 = 128;
/// The width of the shortest legal vectors.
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

/// The type of each half of a `ty`.
pub fn half_of(ty: Ty) -> Ty {
    ty.with_lanes(ty.lanes() / 2)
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
    /// `count` lanes from `start`: all of `vector`, a half or a quarter, or all of it and undefined ones.
    fn slice(&mut self, vector: Reg, start: u32, count: u32) -> Reg;
    /// Two halves as one vector.
    fn concat(&mut self, low: Reg, high: Reg) -> Reg;
    /// `vector` in a register of at least 128 bits.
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
            let padding = self.undefined(whole);
            let doubled = self.concat(vector, padding);
            self.slice(doubled, 0, count)
        } else if let Some(leaf) = self.leaf(vector) {
            self.add_leaf(ty, leaf)
        } else if 2 * count < whole.lanes() {
            let half = whole.lanes() / 2;
            let nearer = self.slice(vector, start / half * half, half);
            self.slice(nearer, start % half, count)
        } else if let Some(shorter) = rebuilt_half(self, vector, start) {
            shorter
        } else if let Some(concat) = self.produced_by(vector, op::G_CONCAT) {
            self.input(concat, usize::from(start != 0))
        } else {
            self.value(if start == 0 { op::G_LOW_HALF } else { op::G_HIGH_HALF }, ty, vector)
        }
    }

    fn concat(&mut self, low: Reg, high: Reg) -> Reg {
        let ty = self.ty(low).with_lanes(2 * self.ty(low).lanes());
        let whole = |half, opcode| self.produced_by(half, opcode).map(|inst| self.input(inst, 0));
        let is_padding = self.leaf(high) == Some(Leaf::Undefined);
        match (whole(low, op::G_LOW_HALF), self.leaf(low)) {
            (Some(vector), _) if is_padding || whole(high, op::G_HIGH_HALF) == Some(vector) => vector,
            (_, Some(leaf)) if is_padding || low == high => self.add_leaf(ty, leaf),
            _ => self.value(op::G_CONCAT, ty, (low, high)),
        }
    }

    fn padded(&mut self, vector: Reg) -> Reg {
        let ty = self.ty(vector);
        self.slice(vector, 0, ty.lanes().max(FULL / ty.bits()))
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
        if ty.total_bits() > HALF
            && half_of(ty).lanes() > 1
            && let (Some(low), Some(high)) = (Run::of(self, low), Run::of(self, high))
        {
            let (low, high) = (low.take(self, half_of(ty)), high.take(self, half_of(ty)));
            return self.concat(low, high);
        }
        if ty.total_bits() > FULL {
            return gather_wide(self, ty, lanes);
        }
        match in_halves(self, lanes) {
            Some(lanes) => self.gather(ty, &lanes),
            None => shuffle_sources(self, ty, lanes),
        }
    }
}

/// The half from `start` on of a wide splat or constant, made afresh so that selection sees what it is.
fn rebuilt_half(builder: &mut Builder, vector: Reg, start: u32) -> Option<Reg> {
    let ty = Some(half_of(builder.ty(vector))).filter(|half| half.total_bits() == FULL)?;
    if let Some(scalar) = builder.through(vector, op::G_SPLAT) {
        return Some(builder.value(op::G_SPLAT, ty, scalar));
    }
    let lanes = builder.constant_lanes(vector)?;
    let own: Lanes = lanes[start as usize..][..ty.lanes() as usize].iter().map(|&lane| Lane::Constant(lane)).collect();
    Some(builder.build(ty, &own))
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

/// The vectors that `lanes` come from, in the order of their first uses.
fn sources_of(lanes: &[Lane]) -> SmallVec<[Reg; 4]> {
    let mut sources = SmallVec::new();
    for &lane in lanes {
        if let Lane::Of(vector, _) = lane
            && !sources.contains(&vector)
        {
            sources.push(vector);
        }
    }
    sources
}

/// The same `lanes` in vectors of at most 128 bits; none if they are already.
fn in_halves(builder: &mut Builder, lanes: &[Lane]) -> Option<Lanes> {
    let mut halves = SmallVec::<[((Reg, u32), Reg); 4]>::new();
    let in_half = |&lane: &Lane| match lane {
        Lane::Of(vector, index) if builder.ty(vector).total_bits() > FULL => {
            let count = builder.ty(vector).lanes() / 2;
            let place = (vector, index / count * count);
            let made = halves.iter().find(|half| half.0 == place).map(|half| half.1).unwrap_or_else(|| {
                halves.push((place, builder.slice(vector, place.1, count)));
                halves[halves.len() - 1].1
            });
            Lane::Of(made, index % count)
        }
        _ => lane,
    };
    let lanes = lanes.iter().map(in_half).collect();
    (!halves.is_empty()).then_some(lanes)
}

/// A vector of 256 bits. Crossing between its halves is dear, so with more than two sources that is done first or last.
fn gather_wide(builder: &mut Builder, ty: Ty, lanes: &[Lane]) -> Reg {
    if sources_of(lanes).len() <= 2 {
        return shuffle_sources(builder, ty, lanes);
    }
    // Only lanes of 32 bits or more can each cross on their own.
    let lanes = if ty.bits() < 32 { pair_halves(builder, ty, lanes) } else { lanes.into() };
    let mut in_place = Lanes::from_elem(Lane::Undefined, lanes.len());
    let place_of = |lane: &Lane| if let Lane::Of(_, index) = *lane { Some(index) } else { None };
    for (&lane, place) in lanes.iter().filter_map(|lane| Some((lane, place_of(lane)?))) {
        let other = std::mem::replace(&mut in_place[place as usize], lane);
        if other != Lane::Undefined && other != lane {
            return shuffle_sources(builder, ty, &lanes);
        }
    }
    // No two lanes are in the same place, as with a field of records of three: blend the sources, and shuffle once.
    let blended = shuffle_sources(builder, ty, &in_place);
    builder.shuffle(blended, blended, lanes.iter().map(place_of))
}

/// The same `lanes`, from vectors in which each is in the half that it goes to.
fn pair_halves(builder: &mut Builder, ty: Ty, lanes: &[Lane]) -> Lanes {
    let count = ty.lanes() / 2;
    let mut lanes = in_halves(builder, lanes).unwrap_or_else(|| lanes.into());
    let (low, high) = lanes.split_at_mut(count as usize);
    let sides = [sources_of(low), sources_of(high)];
    let mut paired = SmallVec::<[Reg; 4]>::new();
    for index in 0..sides[0].len().max(sides[1].len()) {
        let [low, high] = sides.each_ref().map(|side| match side.get(index) {
            Some(&half) => builder.padded(half),
            None => builder.undefined(half_of(ty)),
        });
        paired.push(builder.concat(low, high));
    }
    for (start, (side, lanes)) in [0, count].into_iter().zip(sides.iter().zip([low, high])) {
        for lane in lanes {
            if let Lane::Of(half, index) = *lane
                && let Some(place) = side.iter().position(|&source| source == half)
            {
                *lane = Lane::Of(paired[place], start + index);
            }
        }
    }
    lanes
}

/// Shuffles the first two sources together, and then each further one into the result.
fn shuffle_sources(builder: &mut Builder, ty: Ty, lanes: &[Lane]) -> Reg {
    let mut sources = sources_of(lanes);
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
