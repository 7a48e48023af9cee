//! What each operation demands of its operands and its result.

use super::Check;
use crate::{
    Access, Const, ConstExpr, Detail, Flags, InstData, Opcode, Ordering, RmwOp, Type, TypeKind, Value, View, limits,
};

impl View<'_> {
    /// Checks a constant expression of type `ty`, as the instruction of the same name would be checked.
    pub fn check_expression(self, ty: Type, expr: ConstExpr) -> Result<(), String> {
        let detail = match expr.predicate {
            Some(predicate) => Detail::ICmp(predicate),
            None if expr.opcode == Opcode::GetElementPtr => Detail::Gep(expr.source_type),
            None => Detail::None,
        };
        check(self, &InstData { opcode: expr.opcode, flags: expr.flags, ty, detail }, expr.operands)
            .map_err(|message| format!("invalid constant '{}': {message}", expr.opcode))
    }
}

/// Checks that a value of type `ty`, if there is one, has a size that the back end can take apart.
#[inline]
pub fn check_size(ir: View, ty: Type) -> Check {
    if ty.slot().is_some() {
        require!(ir.is_sized(ty), "a value cannot have type '{}'", ir.show(ty));
        require!(ir.bulk(ty) <= limits::VALUE_BYTES, "a value is over the limit of {} bytes", limits::VALUE_BYTES);
    }
    Ok(())
}

/// Checks that `count` objects of type `ty` can be in memory.
pub fn check_object(ir: View, ty: Type, count: u64) -> Check {
    require!(ir.is_sized(ty), "the type '{}' has no size", ir.show(ty));
    let size = ir.alloc_size(ty).saturating_mul(count);
    require!(size <= limits::OBJECT_BYTES, "an object is over the limit of {} bytes", limits::OBJECT_BYTES);
    Ok(())
}

#[inline]
pub fn has_type(ir: View, value: Value, ty: Type) -> Check {
    let found = ir.type_of(value);
    require!(found == ty, "an operand has type '{}' where '{}' is needed", ir.show(found), ir.show(ty));
    Ok(())
}

#[inline]
fn is_class(ir: View, ty: Type, test: fn(Type) -> bool, class: &str) -> Check {
    require!(test(ty), "it needs {class}, not '{}'", ir.show(ty));
    Ok(())
}

#[inline]
fn is_address(ir: View, value: Value) -> Check {
    is_class(ir, ir.type_of(value), Type::is_pointer, "a pointer")
}

#[inline]
fn are_blocks(values: &[Value]) -> Check {
    require!(values.iter().all(|value| value.as_block().is_some()), "a target is not a block");
    Ok(())
}

#[inline]
pub fn check(ir: View, data: &InstData, operands: &[Value]) -> Check {
    use Opcode::*;
    let &InstData { opcode, flags, ty, detail } = data;
    check_size(ir, ty)?;
    require!(!matches!(ty, Type::LABEL | Type::METADATA), "a value cannot have type '{}'", ir.show(ty));
    if flags != Flags::NONE {
        require!(opcode.allowed_flags().contains(flags), "it has a flag that it does not take");
        require!(
            !matches!(opcode, Phi | Select | Call) || is_float_like(ir, ty),
            "fast-math flags need a floating-point result"
        );
    }
    let lane = ir.scalar_type(ty);
    match (opcode, detail, operands) {
        (GetElementPtr, Detail::Gep(source), &[base, ref indices @ ..]) => check_address(ir, ty, source, base, indices),
        (Load, Detail::Access(access), &[address]) => check_access(ir, opcode, access, ty, address),
        (Store, Detail::Access(access), &[value, address]) => {
            check_access(ir, opcode, access, ir.type_of(value), address)
        }
        (Call | Invoke | CallBr, Detail::Call(_), [_, ..]) => Ok(()),
        (ICmp, Detail::ICmp(_), &[left, right]) => {
            check_compare(ir, ty, left, right, |ty| ty.is_int() || ty.is_pointer(), "integers or pointers")
        }
        (FCmp, Detail::FCmp(_), &[left, right]) => check_compare(ir, ty, left, right, Type::is_float, "floats"),
        (Phi, _, _) => {
            require!(ir.is_sized(ty) && operands.len().is_multiple_of(2), "a phi cannot have type '{}'", ir.show(ty));
            operands.chunks(2).try_for_each(|input| has_type(ir, input[0], ty).and_then(|()| are_blocks(&input[1..])))
        }
        (_, _, &[left, right]) if opcode.is_int_binary() || opcode.is_float_binary() => {
            match opcode.is_int_binary() {
                true => is_class(ir, lane, Type::is_int, "integers")?,
                false => is_class(ir, lane, Type::is_float, "floats")?,
            }
            has_type(ir, left, ty).and_then(|()| has_type(ir, right, ty))
        }
        (_, _, &[value]) if opcode.is_cast() => check_cast(ir, opcode, ir.type_of(value), ty),
        (FNeg, _, &[value]) => is_class(ir, lane, Type::is_float, "floats").and_then(|()| has_type(ir, value, ty)),
        (Select, _, &[condition, if_true, if_false]) => {
            let tested = ir.type_of(condition);
            let fits = tested == Type::I1 || (ir.scalar_type(tested) == Type::I1 && ir.lanes(tested) == ir.lanes(ty));
            require!(fits && ir.is_sized(ty), "'{}' cannot select a '{}'", ir.show(tested), ir.show(ty));
            has_type(ir, if_true, ty).and_then(|()| has_type(ir, if_false, ty))
        }
        (Freeze, _, &[value]) if ir.is_sized(ty) => has_type(ir, value, ty),
        (VaArg, _, &[list]) if ir.is_sized(ty) => is_address(ir, list),
        (Alloca, Detail::Alloca(element, _), &[count]) if ty.is_pointer() => {
            is_class(ir, ir.type_of(count), Type::is_int, "an integer count")?;
            check_object(ir, element, ir.as_u64(count).unwrap_or(1))
        }
        (Fence | CmpXchg | AtomicRmw, _, _) => check_atomic(ir, data, operands),
        (ExtractElement | InsertElement | ShuffleVector, _, _) => check_vector(ir, data, operands),
        (ExtractValue | InsertValue | LandingPad, _, _) => check_aggregate(ir, data, operands),
        _ if opcode.is_terminator() => check_terminator(ir, opcode, operands),
        _ => malformed(),
    }
}

fn malformed() -> Check {
    Err("its operands or its type do not fit it".into())
}

fn is_float_like(ir: View, ty: Type) -> bool {
    match ir.kind(ty) {
        TypeKind::Array(element, _) => is_float_like(ir, element),
        TypeKind::Struct(structure) => structure.fields.first().is_some_and(|&first| is_float_like(ir, first)),
        _ => ir.scalar_type(ty).is_float(),
    }
}

#[inline]
fn check_compare(ir: View, ty: Type, left: Value, right: Value, test: fn(Type) -> bool, class: &str) -> Check {
    let compared = ir.type_of(left);
    is_class(ir, ir.scalar_type(compared), test, class)?;
    require!(ir.scalar_type(ty) == Type::I1 && ir.lanes(ty) == ir.lanes(compared), "its result has the wrong type");
    has_type(ir, right, compared)
}

fn check_cast(ir: View, opcode: Opcode, from: Type, to: Type) -> Check {
    use Opcode::*;
    let (old, new) = (ir.scalar_type(from), ir.scalar_type(to));
    let same_lanes = ir.lanes(from) == ir.lanes(to);
    let is_valid = match opcode {
        BitCast if old.is_pointer() || new.is_pointer() => {
            old == new && ir.lanes(from).unwrap_or(1) == ir.lanes(to).unwrap_or(1)
        }
        BitCast => old.is_scalar() && new.is_scalar() && ir.bit_size(from) == ir.bit_size(to),
        _ if !same_lanes => false,
        Trunc => old.is_int() && new.is_int() && old > new,
        ZExt | SExt => old.is_int() && new.is_int() && old < new,
        FpTrunc => old.is_float() && new.is_float() && ir.bit_size(old) > ir.bit_size(new),
        FpExt => old.is_float() && new.is_float() && ir.bit_size(old) < ir.bit_size(new),
        FpToUi | FpToSi => old.is_float() && new.is_int(),
        UiToFp | SiToFp => old.is_int() && new.is_float(),
        PtrToInt | PtrToAddr => old.is_pointer() && new.is_int(),
        IntToPtr => old.is_int() && new.is_pointer(),
        _ => old.is_pointer() && new.is_pointer(),
    };
    require!(is_valid, "it cannot convert '{}' to '{}'", ir.show(from), ir.show(to));
    check_size(ir, from)
}

#[inline]
fn check_address(ir: View, ty: Type, source: Type, base: Value, indices: &[Value]) -> Check {
    let (pointer, lanes) = (ir.scalar_type(ty), ir.lanes(ty));
    is_class(ir, pointer, Type::is_pointer, "a pointer")?;
    require!([ty, pointer].contains(&ir.type_of(base)), "its base and its result differ in type");
    require!(indices.is_empty() || ir.is_sized(source), "the type '{}' has no size", ir.show(source));
    let mut current = source;
    for (position, &index) in indices.iter().enumerate() {
        let index_type = ir.type_of(index);
        if !index_type.is_int() {
            is_class(ir, ir.scalar_type(index_type), Type::is_int, "integer indices")?;
            require!(ir.lanes(index_type) == lanes, "its vector operands differ in length");
        }
        current = match ir.kind(current) {
            _ if position == 0 => continue,
            TypeKind::Array(element, _) | TypeKind::Vector(element, _) => element,
            TypeKind::Struct(_) => {
                let field = ir
                    .as_splat(index)
                    .filter(|&field| ir.type_of(field) == Type::I32)
                    .and_then(|field| ir.as_u64(field));
                let field = field.and_then(|field| ir.member_type(current, field));
                field.ok_or_else(|| format!("an index is not the i32 constant of a field of '{}'", ir.show(current)))?
            }
            _ => return Err(format!("it cannot index into '{}'", ir.show(current))),
        };
    }
    Ok(())
}

#[inline]
fn check_access(ir: View, opcode: Opcode, access: Access, ty: Type, address: Value) -> Check {
    is_address(ir, address)?;
    require!(ir.is_sized(ty), "the type '{}' has no size", ir.show(ty));
    check_size(ir, ty)?;
    let Some(ordering) = access.ordering else { return Ok(()) };
    let is_allowed = match ordering {
        Ordering::Unordered => matches!(opcode, Opcode::Load | Opcode::Store),
        Ordering::Acquire => opcode != Opcode::Store,
        Ordering::Release => opcode != Opcode::Load,
        Ordering::AcqRel => !matches!(opcode, Opcode::Load | Opcode::Store),
        Ordering::Monotonic | Ordering::SeqCst => true,
    };
    require!(is_allowed, "it cannot be '{ordering}'");
    let bits = ir.bit_size(ty);
    require!(
        !ir.is_aggregate(ty) && bits >= 8 && bits.is_power_of_two(),
        "'{}' cannot be accessed atomically",
        ir.show(ty)
    );
    Ok(())
}

fn check_atomic(ir: View, data: &InstData, operands: &[Value]) -> Check {
    let Some(access @ Access { ordering: Some(ordering), .. }) = data.access() else { return malformed() };
    match (data.opcode, data.detail, operands) {
        (Opcode::Fence, _, []) => {
            require!(ordering >= Ordering::Acquire, "it cannot be '{ordering}'");
            Ok(())
        }
        (Opcode::CmpXchg, Detail::CmpXchg { failure, .. }, &[address, expected, new]) => {
            let ty = ir.type_of(expected);
            is_class(ir, ty, |ty| ty.is_int() || ty.is_pointer(), "an integer or a pointer")?;
            require!(
                matches!(failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst),
                "it cannot fail with '{failure}'"
            );
            require!(
                matches!(ir.kind(data.ty), TypeKind::Struct(pair) if pair.fields == [ty, Type::I1]),
                "its result has the wrong type"
            );
            has_type(ir, new, ty).and_then(|()| check_access(ir, data.opcode, access, ty, address))
        }
        (Opcode::AtomicRmw, Detail::Rmw(_, operation), &[address, value]) => {
            match operation {
                RmwOp::Xchg => is_class(ir, data.ty, Type::is_scalar, "a scalar")?,
                RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                    is_class(ir, ir.scalar_type(data.ty), Type::is_float, "floats")?;
                }
                _ => is_class(ir, data.ty, Type::is_int, "an integer")?,
            }
            has_type(ir, value, data.ty).and_then(|()| check_access(ir, data.opcode, access, data.ty, address))
        }
        _ => malformed(),
    }
}

fn check_vector(ir: View, data: &InstData, operands: &[Value]) -> Check {
    let Some((&vector, rest)) = operands.split_first() else { return malformed() };
    let ty = ir.type_of(vector);
    let (lane, count) = ir.as_vector(ty).ok_or_else(|| format!("it needs a vector, not '{}'", ir.show(ty)))?;
    check_size(ir, ty)?;
    let is_index = |index| is_class(ir, ir.type_of(index), Type::is_int, "an integer index");
    match (data.opcode, rest) {
        (Opcode::ExtractElement, &[index]) if data.ty == lane => is_index(index),
        (Opcode::InsertElement, &[value, index]) if data.ty == ty => {
            has_type(ir, value, lane).and_then(|()| is_index(index))
        }
        (Opcode::ShuffleVector, &[other, mask]) => {
            let Some((Type::I32, length)) = ir.as_vector(ir.type_of(mask)) else { return malformed() };
            let selects =
                |lane: Value| lane.is_undefined() || ir.as_u64(lane).is_some_and(|lane| lane < 2 * u64::from(count));
            let is_valid = (0..length).all(|index| ir.member(mask, index.into()).is_some_and(selects));
            require!(is_valid, "its mask must be constant, with every lane under {}", 2 * count);
            require!(ir.as_vector(data.ty) == Some((lane, length)), "its result has the wrong type");
            has_type(ir, other, ty)
        }
        _ => malformed(),
    }
}

fn check_aggregate(ir: View, data: &InstData, operands: &[Value]) -> Check {
    match (data.opcode, operands) {
        (Opcode::ExtractValue, &[aggregate, ref indices @ ..]) => {
            require!(
                ir.extracted_type(ir.type_of(aggregate), indices) == Some(data.ty),
                "its indices do not lead to its type"
            );
            check_size(ir, ir.type_of(aggregate))
        }
        (Opcode::InsertValue, &[aggregate, member, ref indices @ ..]) => {
            let reached = ir
                .extracted_type(data.ty, indices)
                .ok_or_else(|| format!("invalid indices for '{}'", ir.show(data.ty)))?;
            has_type(ir, aggregate, data.ty).and_then(|()| has_type(ir, member, reached))
        }
        (Opcode::LandingPad, clauses) => {
            require!(ir.function().personality.is_some(), "the function has no personality");
            require!(data.detail == Detail::Cleanup || !clauses.is_empty(), "it needs 'cleanup' or a clause");
            require!(data.ty != Type::VOID, "it must make a value");
            let is_clause = |&clause: &Value| match (ir.kind(ir.type_of(clause)), ir.constant(clause)) {
                (TypeKind::Array(element, _), Some(Const::Zero | Const::Aggregate(_))) => element.is_pointer(),
                (kind, constant) => matches!(kind, TypeKind::Pointer(_)) && constant.is_some(),
            };
            require!(clauses.iter().all(is_clause), "a clause must be a constant pointer, or an array of them");
            clauses.iter().try_for_each(|&clause| check_size(ir, ir.type_of(clause)))
        }
        _ => malformed(),
    }
}

#[inline]
fn check_terminator(ir: View, opcode: Opcode, operands: &[Value]) -> Check {
    match (opcode, operands) {
        (Opcode::Br, [_]) => are_blocks(operands),
        (Opcode::Br, &[condition, _, _]) => has_type(ir, condition, Type::I1).and_then(|()| are_blocks(&operands[1..])),
        (Opcode::Ret, [] | [_]) => {
            let (found, result) =
                (operands.first().map_or(Type::VOID, |&value| ir.type_of(value)), ir.signature().result);
            require!(found == result, "the function returns '{}', not '{}'", ir.show(result), ir.show(found));
            check_size(ir, found)
        }
        (Opcode::Switch, &[value, _, ref cases @ ..]) if cases.len().is_multiple_of(2) => {
            let ty = ir.type_of(value);
            is_class(ir, ty, Type::is_int, "an integer")?;
            operands.chunks(2).try_for_each(|pair| has_type(ir, pair[0], ty).and_then(|()| are_blocks(&pair[1..])))?;
            let mut constants: smallvec::SmallVec<[Value; 32]> = cases.iter().step_by(2).copied().collect();
            let is_number = |&case: &Value| matches!(ir.constant(case), Some(Const::Int(_) | Const::WideInt(_)));
            require!(constants.iter().all(is_number), "a case is not an integer constant");
            constants.sort_unstable();
            require!(constants.windows(2).all(|pair| pair[0] != pair[1]), "a case appears twice");
            Ok(())
        }
        (Opcode::IndirectBr, &[address, ref targets @ ..]) => {
            is_address(ir, address).and_then(|()| are_blocks(targets))
        }
        (Opcode::Resume, &[exception]) if ir.is_sized(ir.type_of(exception)) => {
            require!(ir.function().personality.is_some(), "the function has no personality");
            check_size(ir, ir.type_of(exception))
        }
        (Opcode::Unreachable, []) => Ok(()),
        _ => malformed(),
    }
}
