//! Cutting a value into pieces, and joining them again.

use extant_bits::Extension;
use extant_mir::facts::extension_opcode;
use extant_mir::{Access, Builder, Leaf, Reg, SlotKind, Ty, op};

use super::{Cut, Location, Passing, Piece, Regs};

/// Adds the pieces of `value` to `out`.
pub(super) fn split(builder: &mut Builder, value: Reg, passing: &Passing, pieces: &[Piece], out: &mut Regs) {
    match passing.cut {
        Cut::Memory => out.extend(pieces.iter().zip(0..).map(|(piece, index)| match piece.location {
            Location::Register(_) => {
                let address = builder.offset(value, index * i64::from(piece.ty.bytes()));
                builder.load(op::G_LOAD, piece.ty, address, Access::plain(piece.ty.bytes(), 0))
            }
            Location::Stack(_) => value,
        })),
        Cut::Bits => split_bits(builder, value, passing.extension, pieces.iter().map(|piece| piece.ty), out),
        Cut::Lanes => {
            for (index, share) in pieces.chunks(pieces.len() / passing.ty.lanes() as usize).enumerate() {
                let lane = builder.lane(value, index as u32);
                split_bits(builder, lane, None, share.iter().map(|piece| piece.ty), out);
            }
        }
        Cut::Indirect => out.push(copy_to_stack(builder, value)),
        Cut::Vectors => {
            let piece = pieces[0].ty;
            let value = builder.resize(op::G_ANYEXT, passing.ty.with_element(piece), value);
            out.extend((0..passing.pieces).map(|index| window(builder, value, index * piece.lanes(), piece.lanes())));
        }
    }
}

/// The value that `pieces` make up.
pub(super) fn join(builder: &mut Builder, passing: &Passing, pieces: &[Reg]) -> Reg {
    let ty = passing.ty;
    match passing.cut {
        Cut::Memory => pieces[0],
        Cut::Bits => join_bits(builder, ty, if passing.is_trusted { passing.extension } else { None }, pieces),
        Cut::Lanes => {
            let shares = pieces.chunks(pieces.len() / ty.lanes() as usize);
            let lanes: Regs = shares.map(|share| join_bits(builder, ty.element(), None, share)).collect();
            builder.value(op::G_BUILD_VECTOR, ty, &lanes[..])
        }
        Cut::Indirect => load_copy(builder, ty, pieces[0]),
        Cut::Vectors => {
            let whole = concatenate(builder, pieces);
            let lanes = window(builder, whole, 0, ty.lanes());
            builder.resize(op::G_ANYEXT, ty, lanes)
        }
    }
}

/// The address of the lane at `index` in a copy for [`Cut::Indirect`], and an access to it.
fn lane_in_copy(builder: &mut Builder, ty: Ty, copy: Reg, index: u32) -> (Reg, Access) {
    let (bytes, word_bytes) = (ty.element().bytes(), builder.machine.word.bytes());
    let address = builder.offset(copy, i64::from(index) * i64::from(bytes.next_multiple_of(word_bytes)));
    (address, Access::plain(bytes, word_bytes.ilog2() as u8))
}

fn copy_to_stack(builder: &mut Builder, value: Reg) -> Reg {
    let (ty, word) = (builder.ty(value), builder.machine.word);
    let size = u64::from(ty.lanes()) * u64::from(ty.element().bytes().next_multiple_of(word.bytes()));
    let slot = builder.frame.add_slot(SlotKind::Local, size, 4);
    let copy = builder.add_leaf(word, Leaf::Slot(slot, 0));
    for index in 0..ty.lanes() {
        let lane = if ty.is_vector() { builder.lane(value, index) } else { value };
        let (address, access) = lane_in_copy(builder, ty, copy, index);
        let bits = builder.bitcast(ty.element().as_int(), lane);
        let bytes = builder.resize(op::G_ZEXT, Ty::int(8 * access.bytes), bits);
        builder.store(bytes, address, access);
    }
    copy
}

fn load_copy(builder: &mut Builder, ty: Ty, copy: Reg) -> Reg {
    let load_lane = |index| {
        let (address, access) = lane_in_copy(builder, ty, copy, index);
        let bytes = builder.load(op::G_LOAD, Ty::int(8 * access.bytes), address, access);
        join_bits(builder, ty.element(), None, &[bytes])
    };
    let lanes: Regs = (0..ty.lanes()).map(load_lane).collect();
    if ty.is_vector() { builder.value(op::G_BUILD_VECTOR, ty, &lanes[..]) } else { lanes[0] }
}

/// Adds to `out` the bits of `value`, lowest first, as pieces of `types`, which are equally wide.
pub fn split_bits(
    builder: &mut Builder,
    value: Reg,
    extension: Option<Extension>,
    types: impl ExactSizeIterator<Item = Ty>,
    out: &mut Regs,
) {
    let (count, bits) = (types.len() as u32, builder.ty(value).total_bits());
    let mut extended = None;
    for (index, ty) in (0..).zip(types) {
        let width = ty.total_bits();
        if count == 1 && width == bits {
            return out.push(builder.bitcast(ty, value));
        }
        let mut rest = *extended.get_or_insert_with(|| {
            let (integer, whole) = (builder.bitcast(Ty::int(bits), value), Ty::int(count * width));
            match builder.leaf(integer) {
                Some(Leaf::Undefined) if extension.is_some() => builder.add_constant(whole, 0),
                _ => builder.resize(extension.map_or(op::G_ANYEXT, extension_opcode), whole, integer),
            }
        });
        if index > 0 {
            rest = builder.binary_with(op::G_LSHR, rest, i64::from(index * width));
        }
        let piece = builder.resize(op::G_ANYEXT, Ty::int(width), rest);
        out.push(builder.bitcast(ty, piece));
    }
}

/// The `ty` in the low bits of `pieces`, whose other bits are `known` to be filled in that way.
pub fn join_bits(builder: &mut Builder, ty: Ty, known: Option<Extension>, pieces: &[Reg]) -> Reg {
    let (bits, width) = (ty.total_bits(), builder.ty(pieces[0]).total_bits());
    let integer = match *pieces {
        [piece] if width == bits => piece,
        [piece] => {
            let mut whole = builder.bitcast(Ty::int(width), piece);
            if known.is_some() {
                let assert = if known == Some(Extension::Zero) { op::G_ASSERT_ZEXT } else { op::G_ASSERT_SEXT };
                whole = builder.value(assert, Ty::int(width), (whole, i64::from(bits)));
            }
            builder.value(op::G_TRUNC, Ty::int(bits), whole)
        }
        _ => {
            let pieces: Regs = pieces.iter().map(|&piece| builder.bitcast(Ty::int(width), piece)).collect();
            builder.value(op::G_MERGE, Ty::int(bits), &pieces[..])
        }
    };
    builder.bitcast(ty, integer)
}

/// `count` lanes of `vector` from `first` on; those beyond its end are undefined.
fn window(builder: &mut Builder, vector: Reg, first: u32, count: u32) -> Reg {
    let ty = builder.ty(vector);
    if first == 0 && count == ty.lanes() {
        return vector;
    }
    let undefined = builder.add_leaf(ty, Leaf::Undefined);
    builder.shuffle(vector, undefined, (first..first + count).map(|lane| (lane < ty.lanes()).then_some(lane)))
}

/// A vector that starts with the lanes of all of `vectors`.
fn concatenate(builder: &mut Builder, vectors: &[Reg]) -> Reg {
    let mut level = Regs::from_slice(vectors);
    while level.len() > 1 {
        let lanes = 2 * builder.ty(level[0]).lanes();
        let join = |pair: &[Reg]| builder.shuffle(pair[0], pair[pair.len() - 1], (0..lanes).map(Some));
        level = level.chunks(2).map(join).collect();
    }
    level[0]
}
