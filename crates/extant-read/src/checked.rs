//! Making types and constants from untrusted parts. An error here is a message that the caller locates.

use extant_ir::{
    Align, Const, ConstExpr, DiValue, Interner, Intrinsic, Metadata, Opcode, RecordKind, Type, TypeKind, Value, View,
    limits,
};

/// A result whose error has no place yet.
pub type Checked<T> = Result<T, String>;

/// The integer type of `bits` bits.
pub fn int_type(bits: u64) -> Checked<Type> {
    if (1..=limits::INTEGER_BITS.into()).contains(&bits) {
        return Ok(Type::int(bits as u32));
    }
    Err(format!("an integer type must have from 1 to {} bits", limits::INTEGER_BITS))
}

/// The number of an address space.
pub fn address_space(number: u64) -> Checked<u32> {
    if number < 1 << 24 { Ok(number as u32) } else { Err("an address space must fit in 24 bits".into()) }
}

/// The vector of `count` lanes.
pub fn vector_type(out: &mut Interner, lane: Type, count: u64) -> Checked<Type> {
    if !(1..=limits::VECTOR_LANES.into()).contains(&count) {
        return Err(format!("a vector must have from 1 to {} lanes", limits::VECTOR_LANES));
    }
    if !lane.is_scalar() {
        return Err("the lanes of a vector must be integers, floats or pointers".into());
    }
    Ok(out.vector_type(lane, count as u32))
}

/// Whether `ty` describes data, and so may be a member of an aggregate or the type of a constant.
pub fn is_data(view: View, ty: Type) -> bool {
    ty.is_scalar() || matches!(view.kind(ty), TypeKind::Vector(..) | TypeKind::Array(..) | TypeKind::Struct(_))
}

/// Checks that an aggregate can have members of these types.
pub fn members(view: View, members: &[Type]) -> Checked<()> {
    match members.iter().find(|&&member| !is_data(view, member)) {
        Some(&member) => Err(format!("an aggregate cannot contain '{}'", view.show(member))),
        None => Ok(()),
    }
}

/// An array, literal structure or function type.
pub fn compound_type(out: &mut Interner, kind: TypeKind) -> Checked<Type> {
    let view = out.view();
    match kind {
        TypeKind::Array(element, _) => members(view, &[element])?,
        TypeKind::Struct(structure) => members(view, structure.fields)?,
        TypeKind::Function(function) => {
            if !is_data(view, function.result) && !matches!(function.result, Type::VOID | Type::TOKEN) {
                return Err(format!("a function cannot return '{}'", view.show(function.result)));
            }
            let is_param = |ty| is_data(view, ty) || matches!(ty, Type::METADATA | Type::TOKEN);
            if let Some(&param) = function.params.iter().find(|&&param| !is_param(param)) {
                return Err(format!("a function cannot take '{}'", view.show(param)));
            }
        }
        _ => {}
    }
    Ok(out.ty(kind))
}

/// Checks, once all named structures are laid out, that no type is too deep or too long, or contains itself.
pub fn type_depth(view: View, ty: Type) -> Checked<()> {
    match view.type_depth(ty) {
        _ if view.spelled_parts(ty) > limits::TYPE_PARTS => {
            Err(format!("a type is over the limit of {} parts", limits::TYPE_PARTS))
        }
        ..=limits::NESTING_DEPTH => Ok(()),
        u32::MAX => Err("a structure contains itself".into()),
        _ => Err(too_deep()),
    }
}

/// The message for too much nesting.
pub fn too_deep() -> String {
    format!("nesting is over the limit of {} levels", limits::NESTING_DEPTH)
}

/// The message for a value of the wrong type.
pub fn mismatch(view: View, expected: Type, found: Type) -> String {
    format!("expected a value of type '{}', but this has type '{}'", view.show(expected), view.show(found))
}

/// The array, structure or vector of `members`.
pub fn aggregate(out: &mut Interner, ty: Type, members: &[Value]) -> Checked<Value> {
    let view = out.view();
    let count = view.member_count(ty);
    if ty.is_scalar() || !view.is_sized(ty) || count != members.len() as u64 {
        return Err(format!("a constant of {} members cannot have type '{}'", members.len(), view.show(ty)));
    }
    for (index, &member) in (0..).zip(members) {
        if let Some(expected) = view.member_type(ty, index).filter(|&expected| expected != view.type_of(member)) {
            return Err(format!("member {index}: {}", mismatch(view, expected, view.type_of(member))));
        }
    }
    Ok(out.constant(ty, Const::Aggregate(members)))
}

/// The type of the address that `getelementptr` makes from operands of these types.
pub fn address_type(out: &mut Interner, base: Type, mut indices: impl Iterator<Item = Type>) -> Type {
    let view = out.view();
    match indices.find(|&index| view.lanes(index).is_some()) {
        Some(vector) if base.is_pointer() => out.with_lanes_of(base, vector),
        _ => base,
    }
}

/// The type that `extractvalue` reaches in `aggregate`.
pub fn extracted_type(view: View, aggregate: Type, indices: &[Value]) -> Checked<Type> {
    view.extracted_type(aggregate, indices).ok_or_else(|| format!("invalid indices for '{}'", view.show(aggregate)))
}

/// The result of `shufflevector`.
pub fn shuffled_type(out: &mut Interner, input: Type, mask: Type) -> Checked<Type> {
    match (out.view().as_vector(input), out.view().lanes(mask)) {
        (Some((lane, _)), Some(count)) => Ok(out.vector_type(lane, count)),
        _ => Err("the operands of shufflevector must be vectors".into()),
    }
}

/// The result of `cmpxchg` on values of type `ty`.
pub fn exchanged_type(out: &mut Interner, ty: Type) -> Checked<Type> {
    members(out.view(), &[ty])?;
    Ok(out.struct_type(&[ty, Type::I1]))
}

/// A constant expression of type `ty`, folded where LLVM's readers would fold it.
pub fn expression(out: &mut Interner, ty: Type, expr: ConstExpr) -> Checked<Value> {
    out.view().check_expression(ty, expr)?;
    Ok(fold(out, ty, expr).unwrap_or_else(|| out.constant(ty, Const::Expr(expr))))
}

fn fold(out: &mut Interner, ty: Type, expr: ConstExpr) -> Option<Value> {
    let view = out.view();
    let (&first, rest) = expr.operands.split_first()?;
    let same_type = view.type_of(first) == ty;
    let number = match expr.opcode {
        Opcode::BitCast if same_type => return Some(first),
        Opcode::GetElementPtr if same_type && expr.in_range.is_none() => {
            return rest.iter().all(|index| index.is_zero()).then_some(first);
        }
        Opcode::AddrSpaceCast => return None,
        Opcode::ExtractElement => return view.member(first, view.as_u64(rest[0])?),
        Opcode::InsertElement | Opcode::ShuffleVector => {
            let lanes = folded_lanes(view, ty, expr)?;
            return Some(out.constant(ty, Const::Aggregate(&lanes)));
        }
        opcode if opcode.is_cast() && first.is_zero() => return Some(Value::zero(ty)),
        Opcode::BitCast => {
            return match view.constant(first)? {
                Const::Int(bits) if ty.is_float() => Some(out.constant(ty, Const::Float(bits.into()))),
                Const::Float(bits) if ty.is_int() => Some(out.wide_int(ty, &[bits as u64, (bits >> 64) as u64])),
                _ => None,
            };
        }
        Opcode::Trunc | Opcode::SExt => view.as_i64(first)?,
        Opcode::Add => view.as_i64(first)?.wrapping_add(view.as_i64(rest[0])?),
        Opcode::Sub => view.as_i64(first)?.wrapping_sub(view.as_i64(rest[0])?),
        Opcode::Xor => view.as_i64(first)? ^ view.as_i64(rest[0])?,
        _ => return None,
    };
    Some(out.int(ty, number))
}

/// The lanes that `insertelement` or `shufflevector` makes, if those of its operands are written out.
fn folded_lanes(view: View, ty: Type, expr: ConstExpr) -> Option<Vec<Value>> {
    let &[first, second, selector] = expr.operands else { return None };
    let count = view.member_count(view.type_of(first));
    if expr.opcode == Opcode::InsertElement {
        let place = view.as_u64(selector).filter(|&place| place < count)?;
        return (0..count).map(|index| if index == place { Some(second) } else { view.member(first, index) }).collect();
    }
    let lane = |source: Option<u32>| match source.map(u64::from) {
        Some(index) => view.member(if index < count { first } else { second }, index % count),
        None => Some(Value::poison(view.scalar_type(ty))),
    };
    view.shuffle_mask(selector).map(lane).collect()
}

/// The type of a constant expression that is not a cast.
pub fn expression_type(out: &mut Interner, opcode: Opcode, operands: &[Value]) -> Checked<Type> {
    let types: Vec<_> = operands.iter().map(|&operand| out.view().type_of(operand)).collect();
    match (opcode, &types[..]) {
        (Opcode::GetElementPtr, &[base, ref indices @ ..]) => Ok(address_type(out, base, indices.iter().copied())),
        (Opcode::ICmp, &[compared, _]) => Ok(out.with_lanes_of(Type::I1, compared)),
        (Opcode::ExtractElement, &[vector, _]) => Ok(out.view().scalar_type(vector)),
        (Opcode::ShuffleVector, &[input, _, mask]) => shuffled_type(out, input, mask),
        (Opcode::Select, &[_, ty, _]) | (Opcode::InsertElement, &[ty, _, _]) => Ok(ty),
        (_, &[ty, _]) if opcode.is_int_binary() => Ok(ty),
        _ => Err(format!("there is no constant '{opcode}' of {} operands", operands.len())),
    }
}

/// The field of debug information that holds the two's-complement integer `words`.
pub fn debug_integer(out: &mut Interner, words: &[u64]) -> Checked<DiValue> {
    Ok(match *words {
        [low, ref high @ ..] if high.iter().all(|&word| word == (low as i64 >> 63) as u64) && (low as i64) < 0 => {
            DiValue::Negative(low as i64)
        }
        [low, ref high @ ..] if high.iter().all(|&word| word == 0) => DiValue::Unsigned(low),
        _ => {
            let value = out.wide_int(int_type(64 * words.len() as u64)?, words);
            DiValue::Wide(out.metadata(Metadata::Value(value)))
        }
    })
}

/// The alignment of an access that states none: the ABI's if it `is_plain`, and for an atomic one its size.
pub fn implied_alignment(view: View, ty: Type, is_plain: bool) -> Align {
    if is_plain { view.abi_align(ty) } else { Align::from_bytes(view.store_size(ty)).unwrap_or_default() }
}

/// Whether the synchronisation scope `name` is `singlethread`. Any other is widened to the whole system.
pub fn is_single_thread(name: &[u8]) -> bool {
    name == b"singlethread"
}

/// The kind of record that replaces a call of `callee`, if that is one of `llvm.dbg.*`.
#[inline]
pub fn record_kind(view: View, callee: Value) -> Option<RecordKind> {
    match view.module[callee.as_global()?].as_function()?.intrinsic? {
        Intrinsic::DbgValue => Some(RecordKind::Value),
        Intrinsic::DbgDeclare => Some(RecordKind::Declare),
        Intrinsic::DbgAssign => Some(RecordKind::Assign),
        Intrinsic::DbgLabel => Some(RecordKind::Label),
        _ => None,
    }
}
