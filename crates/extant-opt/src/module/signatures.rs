//! Carries facts and demand through the arguments and results of internal functions.
//!
//! Needs every call of such a function in sight. A narrow integer that one side extends, and that the other has
//! extended anyway, is passed wide. One whose high bits nothing reads loses its `zeroext` or `signext`.

use cranelift_entity::{EntitySet, SecondaryMap};
use extant_ir::{
    Attr, AttrBuilder, AttrSet, Attributes, Body, Detail, Flags, FunctionType, GlobalId, GlobalKind, Inst, InstData,
    Interner, MdKind, Module, Opcode, TailKind, Type, TypeKind, Value, View,
};

/// What becomes of one parameter or result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Unextended,
    /// It has this type, by this extension.
    Widened(Opcode, Type),
}

/// How the instructions of one function use its narrow integers.
#[derive(Default)]
struct Uses {
    /// Those that some user may have to extend.
    read_whole: EntitySet<Inst>,
    /// An extension of each.
    extension: SecondaryMap<Inst, Option<(Opcode, Type)>>,
}

impl Uses {
    fn of(view: View) -> Uses {
        use Opcode::*;
        let (mut uses, insts) = (Uses::default(), view.all_insts().collect::<Vec<_>>());
        // Only a phi comes before its operand.
        let phis = insts.iter().filter(|&&inst| view[inst].opcode == Phi);
        for &inst in phis.chain(insts.iter().rev()) {
            let (InstData { opcode, ty, .. }, operands) = (view[inst], view.body.operands(inst));
            let reads_low_bits = matches!(opcode, Store | Trunc)
                || matches!(opcode, Add | Sub | Mul | And | Or | Xor) && !uses.read_whole.contains(inst);
            for used in operands.iter().filter_map(|operand| operand.as_inst()).filter(|_| !reads_low_bits) {
                uses.read_whole.insert(used);
                if matches!(opcode, ZExt | SExt)
                    && ty.int_bits().is_some_and(|bits| bits <= view.layout().pointer_bits())
                {
                    uses.extension[used] = Some((opcode, ty));
                }
            }
        }
        uses
    }
}

/// Whether `value` can be had as a `ty`, by `extension`, with no further instruction.
fn comes_extended(view: View, value: Value, (extension, ty): (Opcode, Type)) -> bool {
    let Some(inst) = value.as_inst() else { return view.as_i64(value).is_some() };
    let (InstData { opcode, flags, .. }, is_zero) = (view[inst], extension == Opcode::ZExt);
    match opcode {
        Opcode::Load | Opcode::ZExt => true,
        Opcode::SExt => !is_zero,
        Opcode::Trunc => {
            flags.contains(if is_zero { Flags::NUW } else { Flags::NSW })
                && view.type_of(view.body.operands(inst)[0]).int_bits() >= ty.int_bits()
        }
        _ => false,
    }
}

/// The change to a value that has `attributes`, is made as `sources` and arrives as `arrivals`.
fn choose<'a>(
    attributes: AttrSet,
    mut sources: impl Iterator<Item = (View<'a>, Value)>,
    mut arrivals: impl Iterator<Item = (&'a Uses, Inst)>,
) -> Option<Change> {
    if attributes.has(Attr::ZeroExt) || attributes.has(Attr::SignExt) {
        return arrivals.all(|(uses, inst)| !uses.read_whole.contains(inst)).then_some(Change::Unextended);
    }
    let wanted = arrivals.find_map(|(uses, inst)| uses.extension[inst])?;
    sources.all(|(view, value)| comes_extended(view, value, wanted)).then_some(Change::Widened(wanted.0, wanted.1))
}

/// Changes the functions among `bodies` that are `only_called`. Gives the number of changes.
pub(super) fn run(module: &mut Module, bodies: &mut [Body], only_called: impl Fn(GlobalId) -> bool) -> u64 {
    let is_narrow = |ty: Type| ty.int_bits().is_some_and(|bits| bits < module.layout().pointer_bits());
    let mut calls = SecondaryMap::<GlobalId, Option<Vec<(usize, Inst)>>>::new();
    for view in bodies.iter().map(|body| body.view(module)) {
        let FunctionType { result, params, variadic } = view.signature();
        let is_ours = view.global().linkage.is_local() && only_called(view.id()) && !variadic && may_change(view);
        let is_returned = |index| view.param_attrs(view.function().attributes, index).has(Attr::Returned);
        if is_ours && params.iter().chain([&result]).any(|&ty| is_narrow(ty)) && !(0..params.len()).any(is_returned) {
            calls[view.id()] = Some(Vec::new());
        }
    }
    for (index, view) in bodies.iter().map(|body| body.view(module)).enumerate() {
        for (inst, call) in view.all_insts().filter_map(|inst| Some((inst, view.call(inst)?))) {
            let is_fixed = call.site.tail == Some(TailKind::MustTail);
            if is_fixed {
                calls[view.id()] = None;
            }
            let Some(callee) = call.callee.as_global().filter(|&callee| calls[callee].is_some()) else { continue };
            match &mut calls[callee] {
                Some(list) if !is_fixed && may_change(view) && call.site.function_type == module[callee].value_type => {
                    list.push((index, inst));
                }
                list => *list = None,
            }
        }
    }
    // All is decided on the code as it is, so the order of the changes does not matter.
    let uses: Vec<_> = bodies.iter().map(|_| std::cell::OnceCell::new()).collect();
    let view = |index: usize| bodies[index].view(module);
    let uses = |index: usize| uses[index].get_or_init(|| Uses::of(view(index)));
    let mut plans = Vec::new();
    for (own, callee) in (0..bodies.len()).map(|index| (index, view(index))) {
        let Some(calls) = &calls[callee.id()] else { continue };
        let attributes = callee.function().attributes;
        let returned = returns(callee.body).map(|ret| (callee, callee.body.operands(ret)[0]));
        // A truncation after a call would keep it from being a tail call, and has no place after an `invoke`.
        let has_room = |&(caller, call): &(usize, Inst)| {
            bodies[caller].next_inst(call).is_some_and(|next| bodies[caller][next].opcode != Opcode::Ret)
        };
        let arrivals = calls.iter().map(|&(caller, call)| (uses(caller), call));
        let result = (is_narrow(callee.signature().result) && calls.iter().all(has_room))
            .then(|| choose(callee.attrs(attributes.result), returned, arrivals));
        let params = callee.params().enumerate().map(|(index, param)| {
            let passed = calls.iter().map(|&(caller, call)| (view(caller), bodies[caller].operands(call)[index]));
            let arrival = std::iter::once_with(|| (uses(own), param));
            is_narrow(callee[param].ty).then(|| choose(callee.param_attrs(attributes, index), passed, arrival))?
        });
        let changes: Vec<_> = [result.flatten()].into_iter().chain(params).collect();
        if changes.iter().any(Option::is_some) {
            plans.push((own, calls, changes));
        }
    }
    let mut count = 0;
    let mut narrowed: Vec<SecondaryMap<Inst, Option<Inst>>> = vec![SecondaryMap::new(); bodies.len()];
    for (own, calls, changes) in plans {
        count += changes.iter().flatten().count() as u64;
        let ty = change_function(module, &mut bodies[own], &changes, &mut narrowed[own]);
        for &(caller, call) in calls {
            change_call(module, &mut bodies[caller], call, ty, &changes, &mut narrowed[caller]);
        }
    }
    for (body, narrowed) in bodies.iter_mut().zip(&narrowed).filter(|(_, narrowed)| !narrowed.is_empty()) {
        body.replace_values(|value| value.as_inst().and_then(|wide| narrowed[wide]).map_or(value, Value::from));
        for (wide, &trunc) in narrowed.iter() {
            trunc.into_iter().for_each(|trunc| body.operands_mut(trunc)[0] = wide.into());
        }
    }
    count
}

fn may_change(view: View) -> bool {
    !view.function_attrs().has(Attr::OptNone) && !view.function_attrs().has(Attr::Naked)
}

fn returns(body: &Body) -> impl Iterator<Item = Inst> {
    body.blocks().filter_map(|block| body.last_inst(block)).filter(|&last| body[last].opcode == Opcode::Ret)
}

/// `old`, without what is no longer true. `changes` has the result's first.
fn changed_attributes(interner: &mut Interner, old: Attributes, changes: &[Option<Change>]) -> Attributes {
    let mut builder = AttrBuilder::default();
    let sets = changes.iter().enumerate().map(|(place, change)| {
        let view = interner.view();
        builder.add_all(place.checked_sub(1).map_or(view.attrs(old.result), |index| view.param_attrs(old, index)));
        if change.is_some() {
            [Attr::ZeroExt, Attr::SignExt, Attr::Range].into_iter().for_each(|attr| _ = builder.remove(attr));
        }
        interner.attr_set(&mut builder)
    });
    let sets: Vec<_> = sets.collect();
    interner.attributes(old.function, sets[0], &sets[1..])
}

/// Extends the operand of `user` at `index`.
fn widen_operand(body: &mut Body, user: Inst, index: usize, extension: Opcode, ty: Type) {
    let wide = body.create(InstData::new(extension, ty), &[body.operands(user)[index]]);
    body.insert_before(user, wide);
    body.copy_origin(user, wide);
    body.operands_mut(user)[index] = wide.into();
}

/// Gives `inst` the type `ty`, and makes a truncation to its old type, which is in no block yet.
fn widen_result(body: &mut Body, inst: Inst, extension: Opcode, ty: Type) -> Inst {
    let flags = if extension == Opcode::ZExt { Flags::NUW } else { Flags::NSW };
    let old = std::mem::replace(&mut body[inst].ty, ty);
    body.create(InstData { flags, ..InstData::new(Opcode::Trunc, old) }, &[inst.into()])
}

/// Gives the function's new type. Its users are still to read the truncations that are added to `narrowed`.
fn change_function(
    module: &mut Module,
    body: &mut Body,
    changes: &[Option<Change>],
    narrowed: &mut SecondaryMap<Inst, Option<Inst>>,
) -> Type {
    let view = body.view(module);
    let (mut types, old) = ([&[view.signature().result], view.signature().params].concat(), view.function().attributes);
    let places = [None].into_iter().chain(body.params().map(Some)).collect::<Vec<_>>();
    for ((param, &change), own) in places.into_iter().zip(changes).zip(&mut types) {
        let Some(Change::Widened(extension, ty)) = change else { continue };
        *own = ty;
        if let Some(param) = param {
            let trunc = widen_result(body, param, extension, ty);
            body.prepend(extant_ir::Block::ENTRY, trunc);
            narrowed[param] = Some(trunc);
        } else {
            returns(body).collect::<Vec<_>>().into_iter().for_each(|ret| widen_operand(body, ret, 0, extension, ty));
        }
    }
    let mut interner = module.interner();
    let ty = interner.ty(TypeKind::Function(FunctionType { result: types[0], params: &types[1..], variadic: false }));
    let attributes = changed_attributes(&mut interner, old, changes);
    let global = &mut module[body.id()];
    global.value_type = ty;
    if let GlobalKind::Function(function) = &mut global.kind {
        function.attributes = attributes;
    }
    ty
}

fn change_call(
    module: &Module,
    body: &mut Body,
    call: Inst,
    function_type: Type,
    changes: &[Option<Change>],
    narrowed: &mut SecondaryMap<Inst, Option<Inst>>,
) {
    for (place, &change) in changes.iter().enumerate() {
        let Some(Change::Widened(extension, ty)) = change else { continue };
        if let Some(index) = place.checked_sub(1) {
            widen_operand(body, call, index, extension, ty);
        } else {
            let trunc = widen_result(body, call, extension, ty);
            body.insert_before(body.next_inst(call).expect("it is no terminator"), trunc);
            body.copy_origin(call, trunc);
            body.retain_attachments(call, |kind| kind != MdKind::Range);
            narrowed[call] = Some(trunc);
        }
    }
    let Detail::Call(site) = body[call].detail else { return };
    let old = body.call_site_mut(site).attributes;
    let attributes = changed_attributes(&mut body.interner(module), old, changes);
    let site = body.call_site_mut(site);
    (site.attributes, site.function_type) = (attributes, function_type);
}
