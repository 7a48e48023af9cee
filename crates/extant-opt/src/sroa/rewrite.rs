//! Gives each piece of an object an `alloca` of its own, and makes each access whole loads and stores of those.

use extant_bits::low_bits;
use extant_edit::build::{Before, Build, align_at};
use extant_edit::editor::Editor;
use extant_ir::{Align, Flags, Inst, InstData, Intrinsic, Opcode, Type, TypeKind, Value};

use super::partition::{Partition, lane_of, overlapping};
use super::{Object, Slice, Use};
use crate::debug::Fragment;

#[derive(Clone, Copy)]
struct Piece {
    partition: Partition,
    alloca: Value,
    align: Align,
}

pub(super) fn rewrite(editor: &mut Editor, object: &Object, partitions: Vec<Partition>, fragments: &mut Vec<Fragment>) {
    let mut add = |&partition: &Partition| {
        let (size, align) = (partition.end - partition.start, align_at(object.align, partition.start));
        let ty =
            partition.ty.unwrap_or_else(|| editor.body.interner(editor.module).ty(TypeKind::Array(Type::I8, size)));
        let alloca = editor.add_alloca(ty, align);
        editor.body.copy_origin(object.alloca, alloca);
        fragments.push(Fragment {
            whole: object.alloca,
            whole_size: object.size,
            part: alloca,
            start: partition.start,
            size,
        });
        Piece { partition, alloca: alloca.into(), align }
    };
    let pieces: Vec<Piece> = partitions.iter().map(&mut add).collect();
    for slice in &object.slices {
        let (pieces, builder) = (&pieces[overlapping(&partitions, slice)], &mut editor.before(slice.inst));
        match slice.kind {
            Use::Load(ty) => {
                let value = load(builder, pieces, slice, ty);
                editor.replace(slice.inst, value);
                continue;
            }
            Use::Store(_) => store(builder, pieces, slice),
            Use::Lifetime => pieces.iter().for_each(|piece| mark(builder, piece, slice.inst)),
            Use::Set | Use::Copy(_) => pieces.iter().for_each(|piece| transfer(builder, piece, slice)),
        }
        editor.body.erase(slice.inst);
    }
}

fn bytes(count: u64) -> Type {
    Type::int(8 * count as u32)
}

/// The bytes that `slice` and `piece` share.
fn common(piece: &Piece, slice: &Slice) -> (u64, u64) {
    (slice.start.max(piece.partition.start), slice.end.min(piece.partition.end))
}

fn load(builder: &mut Before, pieces: &[Piece], slice: &Slice, ty: Type) -> Value {
    let whole = bytes(slice.end - slice.start);
    match pieces {
        [piece] if !ty.is_int() || piece.partition.ty == Some(ty) => read(builder, piece, slice.start, ty),
        _ => {
            let mut sum = None;
            for piece in pieces {
                let (start, end) = common(piece, slice);
                let part = read(builder, piece, start, bytes(end - start));
                let part = shifted(builder, part, whole, start - slice.start);
                sum = Some(sum.map_or(part, |sum| builder.binary(Opcode::Or, sum, part, Flags::DISJOINT)));
            }
            builder.resize(Opcode::ZExt, sum.expect("the pieces cover each access"), ty)
        }
    }
}

/// `part`, as the bytes from `offset` on of an integer of type `whole`.
fn shifted(builder: &mut Before, part: Value, whole: Type, offset: u64) -> Value {
    let wide = builder.resize(Opcode::ZExt, part, whole);
    if offset == 0 { wide } else { builder.with_constant(Opcode::Shl, wide, 8 * offset as i64, Flags::NUW) }
}

fn store(builder: &mut Before, pieces: &[Piece], slice: &Slice) {
    let value = builder.editor.operand(slice.inst, 0);
    let ty = builder.type_of(value);
    match pieces {
        [piece] if !ty.is_int() || piece.partition.ty == Some(ty) => write(builder, piece, slice.start, value),
        _ => {
            let whole = bytes(slice.end - slice.start);
            let value =
                if value.is_undefined() { Value::undef(whole) } else { builder.resize(Opcode::ZExt, value, whole) };
            for piece in pieces {
                let (start, end) = common(piece, slice);
                let part = builder.part_of(value, start - slice.start, bytes(end - start));
                write(builder, piece, start, part);
            }
        }
    }
}

/// The index and the type of the lane that a `ty` at `start` is, if `piece` is a vector and that is not all of it.
fn lane(builder: &mut Before, piece: &Piece, start: u64, ty: Type) -> Option<(Value, Type)> {
    let (view, own) = (builder.view(), piece.partition.ty?);
    let (lane, _) = view.as_vector(own).filter(|_| view.store_size(ty) < view.store_size(own))?;
    let index = lane_of(view, lane, &piece.partition, start, start + view.store_size(ty))?;
    Some((builder.int(Type::I32, index as i64), lane))
}

fn read(builder: &mut Before, piece: &Piece, start: u64, ty: Type) -> Value {
    let own = piece.partition.ty.expect("a piece that is loaded has a type");
    let whole = builder.load(own, piece.alloca, piece.align);
    match lane(builder, piece, start, ty) {
        _ if own == ty => whole,
        Some((index, lane)) => {
            let part = builder.emit(InstData::new(Opcode::ExtractElement, lane), &[whole, index]);
            builder.reinterpret(part, ty)
        }
        None => builder.part_of(whole, start - piece.partition.start, ty),
    }
}

fn write(builder: &mut Before, piece: &Piece, start: u64, value: Value) {
    let (own, ty) = (piece.partition.ty.expect("a piece that is stored has a type"), builder.type_of(value));
    let size = builder.view().store_size(ty);
    let whole = if size == piece.partition.end - piece.partition.start {
        builder.reinterpret(value, own)
    } else if value.is_undefined() {
        return;
    } else if let Some((index, lane)) = lane(builder, piece, start, ty) {
        let (old, part) = (builder.load(own, piece.alloca, piece.align), builder.reinterpret(value, lane));
        builder.emit(InstData::new(Opcode::InsertElement, own), &[old, part, index])
    } else {
        let (old, offset) = (builder.load(own, piece.alloca, piece.align), start - piece.partition.start);
        let mask = builder.bits(own, !(low_bits(8 * size as u32) << (8 * offset)));
        let (rest, part) =
            (builder.binary(Opcode::And, old, mask, Flags::NONE), builder.reinterpret(value, bytes(size)));
        let part = shifted(builder, part, own, offset);
        builder.binary(Opcode::Or, rest, part, Flags::DISJOINT)
    };
    builder.store(whole, piece.alloca, piece.align);
}

fn mark(builder: &mut Before, piece: &Piece, marker: Inst) {
    match (builder.view().intrinsic(marker), piece.partition.ty) {
        (Some(intrinsic), None) | (Some(intrinsic @ Intrinsic::LifetimeStart), _) => {
            builder.call(intrinsic, Type::PTR, &[piece.alloca], &[]);
        }
        _ => {}
    }
}

/// The part of a `memset`, a `memcpy` or a `memmove` that falls on `piece`. The other side of a copy is another object.
fn transfer(builder: &mut Before, piece: &Piece, slice: &Slice) {
    let ((start, end), view) = (common(piece, slice), builder.view());
    let other = usize::from(slice.kind != Use::Copy(1));
    let attributes = view.call(slice.inst).map(|call| call.site.attributes).unwrap_or_default();
    let other_align = align_at(view.param_attrs(attributes, other).align().unwrap_or_default(), start - slice.start);
    let mut outside = builder.editor.operand(slice.inst, other);
    if slice.kind != Use::Set {
        outside = builder.offset(outside, (start - slice.start) as i64, Flags::INBOUNDS | Flags::NUSW);
    }
    let Some(own) = piece.partition.ty else {
        let offset = start - piece.partition.start;
        let (inside, align) = (builder.offset(piece.alloca, offset as i64, Flags::NONE), align_at(piece.align, offset));
        let length = builder.int(builder.word(), (end - start) as i64);
        match slice.kind {
            Use::Set => builder.transfer(Intrinsic::Memset, [inside, outside], length, &[align]),
            Use::Copy(0) => builder.transfer(Intrinsic::Memcpy, [inside, outside], length, &[align, other_align]),
            _ => builder.transfer(Intrinsic::Memcpy, [outside, inside], length, &[other_align, align]),
        };
        return;
    };
    let ty = if (start, end) == (piece.partition.start, piece.partition.end) { own } else { bytes(end - start) };
    if slice.kind == Use::Copy(1) {
        let value = read(builder, piece, start, ty);
        builder.store(value, outside, other_align);
    } else {
        let value =
            if slice.kind == Use::Set { builder.fill(outside, ty) } else { builder.load(ty, outside, other_align) };
        write(builder, piece, start, value);
    }
}
