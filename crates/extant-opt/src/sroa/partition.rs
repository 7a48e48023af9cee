//! Where to cut an object, and the type of each piece.
//!
//! A cut goes wherever an access starts or ends, but not through a pointer, a float or a vector. It goes through an
//! integer if fewer accesses cross it there than stop there.

use extant_edit::build::{are_alike_vectors, is_plain_data};
use extant_ir::{FloatKind, Type, View};

use super::{Object, Slice, Use};

/// One piece of an object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Partition {
    pub start: u64,
    pub end: u64,
    /// None if it is only copied or set, and stays in memory.
    pub ty: Option<Type>,
}

impl Slice {
    fn scalar(&self) -> Option<Type> {
        if let Use::Load(ty) | Use::Store(ty) = self.kind { Some(ty) } else { None }
    }
}

/// What happens at one offset.
#[derive(Clone, Copy, Default)]
struct Boundary {
    offset: u64,
    /// How many accesses start or end here.
    stops: i64,
    /// By how much more it costs to cut from here on, and how many more accesses cover what follows.
    resistance: i64,
    cover: i64,
}

/// The pieces of `object`, unless it is best left as it is. With `in_words`, what is only copied becomes integers.
pub(super) fn plan(view: View, object: &Object, in_words: bool, budget: &mut usize) -> Option<Vec<Partition>> {
    let word = u64::from(view.layout().pointer_bits() / 8);
    let slices = || object.slices.iter().filter(|slice| slice.kind != Use::Lifetime);
    let mut boundaries = Vec::new();
    for slice in slices() {
        let resistance = match slice.scalar() {
            Some(ty) if !ty.is_int() || !is_plain_data(view, ty) => 1 << 32,
            Some(_) => i64::from(slice.end - slice.start <= word),
            None => 0,
        };
        boundaries.push(Boundary { offset: slice.start, stops: 1, resistance, cover: 1 });
        boundaries.push(Boundary { offset: slice.end, stops: 1, resistance: -resistance, cover: -1 });
    }
    boundaries.sort_unstable_by_key(|boundary| boundary.offset);
    let (mut partitions, mut resistance, mut cover, mut start) = (Vec::new(), 0, 0, None);
    for here in boundaries.chunk_by(|a, b| a.offset == b.offset) {
        let crossing = resistance + here.iter().map(|boundary| boundary.resistance.min(0)).sum::<i64>();
        resistance += here.iter().map(|boundary| boundary.resistance).sum::<i64>();
        cover += here.iter().map(|boundary| boundary.cover).sum::<i64>();
        if crossing <= here.iter().map(|boundary| boundary.stops).sum() {
            partitions.extend(start.map(|start| Partition { start, end: here[0].offset, ty: None }));
            start = (cover > 0).then_some(here[0].offset);
        }
    }
    let mut uses = vec![Vec::new(); partitions.len()];
    for slice in slices() {
        let covered = overlapping(&partitions, slice);
        *budget = budget.checked_sub(covered.len())?;
        covered.for_each(|index| uses[index].push(*slice));
    }
    *budget = budget.checked_sub(partitions.len() * (object.slices.len() - slices().count()))?;
    for (partition, uses) in
        partitions.iter_mut().zip(&uses).filter(|(_, uses)| uses.iter().any(|slice| slice.scalar().is_some()))
    {
        partition.ty = Some(choose_type(view, partition, uses)?);
    }
    match partitions[..] {
        [whole @ Partition { ty: None, .. }] if in_words => Some(words(whole, word, object)),
        [Partition { start: 0, end, ty: None }] if end == object.size => None,
        // It is ready for `mem2reg`, which has its reasons if it has left it.
        [Partition { start: 0, ty: Some(ty), .. }]
            if matches!(view[object.alloca].detail, extant_ir::Detail::Alloca(own, _) if own == ty)
                && slices().all(|slice| {
                    slice.scalar() == Some(ty) && view.operands(slice.inst).last() == Some(&object.alloca.into())
                }) =>
        {
            None
        }
        _ => Some(partitions),
    }
}

/// The indices of the partitions that `slice` touches.
pub(super) fn overlapping(partitions: &[Partition], slice: &Slice) -> std::ops::Range<usize> {
    partitions.partition_point(|part| part.end <= slice.start)
        ..partitions.partition_point(|part| part.start < slice.end)
}

/// Integers that cover `whole`. An odd end is taken for the padding after a small field, and so comes first.
fn words(whole: Partition, word: u64, object: &Object) -> Vec<Partition> {
    let (mut start, mut partitions) = (whole.start, Vec::new());
    while start < whole.end {
        let rest = whole.end - start;
        let size = if object.align.bytes() < word {
            word.min(1 << rest.trailing_zeros())
        } else {
            word.min(1 << rest.ilog2())
        };
        partitions.push(Partition { start, end: start + size, ty: Some(Type::int(8 * size as u32)) });
        start += size;
    }
    partitions
}

fn choose_type(view: View, partition: &Partition, uses: &[Slice]) -> Option<Type> {
    let size = partition.end - partition.start;
    let is_whole = |slice: &&Slice| (slice.start, slice.end) == (partition.start, partition.end);
    let first = uses.iter().find_map(Slice::scalar)?;
    let is_wide_vector = |slice: &Slice| {
        size > 16 && slice.kind != Use::Set && are_alike_vectors(view, first, slice.scalar().unwrap_or(first))
    };
    if uses.iter().all(|slice| is_whole(&slice) && (slice.scalar() == Some(first) || is_wide_vector(slice))) {
        return Some(first);
    } else if size > 16
        || !uses
            .iter()
            .filter_map(Slice::scalar)
            .all(|ty| is_plain_data(view, ty) || ty.int_bits().is_some_and(|bits| bits <= 128))
    {
        return None;
    }
    let parts = || uses.iter().filter(|slice| slice.start > partition.start || slice.end < partition.end);
    let fits = |&ty: &Type| match view.as_vector(ty) {
        Some((lane, _)) => parts().all(|part| lane_of(view, lane, partition, part.start, part.end).is_some()),
        // A short float may pass through a wider one, which would change a NaN.
        None => {
            parts().next().is_none()
                && !matches!(ty.float_kind(), Some(FloatKind::Half | FloatKind::BFloat | FloatKind::X86Fp80))
        }
    };
    let types: Vec<Type> =
        uses.iter().filter(is_whole).filter_map(Slice::scalar).filter(|&ty| is_plain_data(view, ty)).collect();
    // A pointer keeps its object in sight, and a vector its lanes. Otherwise the type that most accesses have wins.
    let floats = types.iter().filter(|ty| ty.is_float()).count();
    let rank = |ty: &Type| (!ty.is_scalar(), ty.is_float() == (2 * floats > types.len()), ty.is_pointer());
    let best = types.iter().copied().filter(|ty| types.len() < 64 || ty.is_scalar()).filter(fits).max_by_key(rank);
    Some(best.unwrap_or(Type::int(8 * size as u32)))
}

/// The lane of a vector in `partition` that is just the bytes from `start` to `end`.
pub(super) fn lane_of(view: View, lane: Type, partition: &Partition, start: u64, end: u64) -> Option<u64> {
    let (size, offset) = (view.store_size(lane), start.checked_sub(partition.start)?);
    (end - start == size && offset % size == 0).then_some(offset / size)
}
