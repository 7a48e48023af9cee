//! Calls, and the attributes that decide how values are passed.

use super::operations::{check_object, check_size, has_type};
use super::{Check, signatures};
use crate::{
    Attr, AttrSet, Attributes, Call, CallConv, Const, FunctionType, Inst, Intrinsic, Opcode, TailKind, Type, Value,
    View,
};

pub fn check(ir: View, inst: Inst, call: Call) -> Check {
    let (data, site) = (ir[inst], call.site);
    let ty = ir.as_function_type(site.function_type).ok_or("its type is not a function type")?;
    require!(ir.type_of(call.callee).is_pointer(), "the callee is not a pointer");
    require!(data.ty == ty.result, "its result has the wrong type");
    let (given, fixed) = (call.args.len(), ty.params.len());
    require!(
        given == fixed || (ty.variadic && given > fixed),
        "it passes {given} arguments where its type has {fixed}"
    );
    call.args.iter().zip(ty.params).try_for_each(|(&arg, &param)| has_type(ir, arg, param))?;
    require!(call.args[fixed..].iter().all(|&arg| ir.is_sized(ir.type_of(arg))), "a variadic argument has no size");
    check_attributes(ir, site.attributes, ty.result, call.args.iter().map(|&arg| ir.type_of(arg)))?;
    let targets = check_trailing_operands(ir, inst, call)?;

    let callee = call.callee.as_global().map(|id| &ir.module[id]);
    match callee.and_then(|callee| callee.as_function()?.intrinsic) {
        Some(intrinsic) => {
            require!(ir.called_function(call).is_some(), "its type differs from that of the intrinsic's declaration");
            let may_invoke = matches!(intrinsic, Intrinsic::DoNothing | Intrinsic::Target | Intrinsic::Unknown);
            require!(data.opcode == Opcode::Call || may_invoke, "an intrinsic needs a plain call");
            require!(
                signatures::fits(ir, intrinsic, ty),
                "'llvm.{intrinsic}' cannot have type '{}'",
                ir.show(site.function_type)
            );
            check_intrinsic_arguments(ir, intrinsic, call)?;
        }
        None => require!(is_ordinary(ty), "only intrinsics take or return metadata and tokens"),
    }
    match ir.constant(call.callee) {
        Some(Const::InlineAsm(asm)) => {
            check_constraints(ir, asm.constraints, ty, targets.saturating_sub(1), data.opcode)?
        }
        _ => require!(data.opcode != Opcode::CallBr, "it must call inline assembly"),
    }
    if site.tail == Some(TailKind::MustTail) { check_must_tail(ir, inst, call, ty) } else { Ok(()) }
}

/// Whether a function that is no intrinsic may have this type.
pub fn is_ordinary(ty: FunctionType) -> bool {
    !ty.params.iter().chain([&ty.result]).any(|&part| matches!(part, Type::METADATA | Type::TOKEN))
}

/// Checks the bundle inputs and the targets, and returns the number of targets.
fn check_trailing_operands(ir: View, inst: Inst, call: Call) -> Result<usize, String> {
    let operands = ir.body.operands(inst);
    let input_count = call.site.bundles.iter().map(|bundle| bundle.input_count as usize).sum();
    let trailing =
        operands.get(call.args.len()..operands.len() - 1).and_then(|rest| rest.split_at_checked(input_count));
    let (inputs, targets) = trailing.ok_or("it has too few operands")?;
    let is_block = |value: &Value| value.as_block().is_some();
    let count_fits = match ir[inst].opcode {
        Opcode::Invoke => targets.len() == 2,
        Opcode::CallBr => !targets.is_empty(),
        _ => targets.is_empty(),
    };
    require!(count_fits && targets.iter().all(is_block) && !inputs.iter().any(is_block), "its targets do not fit it");
    Ok(targets.len())
}

/// Checks the types of a result and of parameters, and their attributes.
pub fn check_attributes(ir: View, attributes: Attributes, result: Type, params: impl Iterator<Item = Type>) -> Check {
    check_value_attributes(ir, ir.attrs(attributes.result), result)?;
    params.enumerate().try_for_each(|(index, ty)| {
        let set = ir.param_attrs(attributes, index);
        require!(index < 2 || !set.has(Attr::StructRet), "'sret' must be on the first or second parameter");
        check_size(ir, ty)?;
        check_value_attributes(ir, set, ty)
    })
}

fn check_value_attributes(ir: View, set: AttrSet, ty: Type) -> Check {
    require!(!(set.has(Attr::SignExt) && set.has(Attr::ZeroExt)), "'signext' and 'zeroext' exclude each other");
    require!(!(set.has(Attr::ByVal) && set.has(Attr::StructRet)), "'byval' and 'sret' exclude each other");
    for attr in set.keywords() {
        let fits = match attr {
            Attr::SignExt | Attr::ZeroExt => ty.is_int(),
            Attr::Range => set.range().is_some_and(|(low, _)| ir.type_of(low) == ir.scalar_type(ty)),
            Attr::Align | Attr::AlignStack => set.int(attr).and_then(crate::Align::from_bytes).is_some(),
            Attr::ElementType => ty.is_pointer(),
            _ if attr.has_type() => {
                check_object(ir, set.ty(attr).ok_or_else(|| format!("'{attr}' needs a type"))?, 1)?;
                ty.is_pointer()
            }
            _ => true,
        };
        require!(fits, "this '{attr}' does not apply to '{}'", ir.show(ty));
    }
    Ok(())
}

fn check_intrinsic_arguments(ir: View, intrinsic: Intrinsic, call: Call) -> Check {
    let declared = ir.called_function(call).map(|function| function.attributes).unwrap_or_default();
    for (index, &arg) in call.args.iter().enumerate() {
        if signatures::is_immediate(intrinsic, index) || ir.param_attrs(declared, index).has(Attr::ImmArg) {
            require!(
                matches!(ir.constant(arg), Some(Const::Int(_) | Const::Float(_))),
                "argument {} must be a constant number",
                index + 1
            );
        }
    }
    let is_under = |index: usize, bound: u64| ir.as_u64(call.args[index]).is_some_and(|number| number < bound);
    let scalar_bits = || ir.bit_size(ir.scalar_type(ir.type_of(call.args[0])));
    match intrinsic {
        Intrinsic::VaStart => require!(ir.signature().variadic, "va_start needs a variadic function"),
        Intrinsic::Prefetch => {
            require!(is_under(1, 2) && is_under(2, 4) && is_under(3, 2), "a hint of prefetch is out of range")
        }
        _ if (Intrinsic::SMulFix..=Intrinsic::UDivFixSat).contains(&intrinsic) => {
            require!(is_under(2, scalar_bits() + 1), "the scale is wider than the operands");
        }
        Intrinsic::VectorInsert | Intrinsic::VectorExtract => {
            let result = ir.as_function_type(call.site.function_type).map_or(Type::VOID, |ty| ty.result);
            let (part, index) = if let &[_, part, _] = call.args { (ir.type_of(part), 2) } else { (result, 1) };
            let room = (ir.member_count(ir.type_of(call.args[0])) + 1).saturating_sub(ir.member_count(part));
            require!(is_under(index, room), "the part does not lie within the vector");
        }
        _ => {}
    }
    Ok(())
}

/// Checks that the constraints of inline assembly agree in number with the call's results, arguments and targets.
fn check_constraints(ir: View, constraints: &[u8], ty: FunctionType, other_targets: usize, opcode: Opcode) -> Check {
    let (mut results, mut arguments, mut labels) = (0, 0, 0);
    for constraint in constraints.split(|&byte| byte == b',').filter(|_| !constraints.is_empty()) {
        match constraint {
            [] | [b'=' | b'~' | b'!'] => return Err("a constraint is empty".into()),
            [b'~', ..] => {}
            [b'!', ..] => labels += 1,
            [b'=', second, ..] if *second != b'*' => results += 1,
            _ => arguments += 1,
        }
    }
    let made = if ir.is_aggregate(ty.result) { ir.member_count(ty.result) } else { (ty.result != Type::VOID).into() };
    require!(results == made, "its constraints have {results} outputs, but it makes {made}");
    require!(
        arguments == ty.params.len() && !ty.variadic,
        "its constraints have {arguments} inputs, but it takes {}",
        ty.params.len()
    );
    require!(
        labels == if opcode == Opcode::CallBr { other_targets } else { 0 },
        "its constraints do not match its targets"
    );
    Ok(())
}

fn check_must_tail(ir: View, inst: Inst, call: Call, ty: FunctionType) -> Check {
    let (caller, own) = (ir.function(), ir.signature());
    require!(call.site.call_conv == caller.call_conv, "musttail needs the caller's calling convention");
    require!(
        ty.result == own.result && ty.variadic == own.variadic,
        "musttail needs the caller's result type and variadic form"
    );
    if !matches!(caller.call_conv, CallConv::TAIL | CallConv::SWIFT_TAIL) {
        require!(ty.params == own.params, "musttail needs the caller's parameter types");
        let passing = |attributes, index| {
            let set = ir.param_attrs(attributes, index);
            ([Attr::StructRet, Attr::InReg, Attr::SwiftSelf].map(|attr| set.has(attr)), set.ty(Attr::ByVal))
        };
        let same_passing =
            (0..ty.params.len()).all(|index| passing(call.site.attributes, index) == passing(caller.attributes, index));
        require!(same_passing, "musttail needs parameters that are passed as the caller's are");
    }
    let mut result = inst;
    let mut next = ir.next_inst(inst);
    if let Some(cast) = next.filter(|&next| ir[next].opcode == Opcode::BitCast && ir.operands(next) == [inst.into()]) {
        (result, next) = (cast, ir.next_inst(cast));
    }
    let returns_result =
        |ret: Inst| ir.operands(ret).iter().all(|&value| value == result.into() || value.is_undefined());
    require!(
        next.is_some_and(|ret| ir[ret].opcode == Opcode::Ret && returns_result(ret)),
        "musttail must be followed by a 'ret' of its result"
    );
    Ok(())
}
