//! The changes to a module's own tables, which are made while no thread works on a function.

use cranelift_entity::SecondaryMap;
use extant_edit::effects::Effects;
use extant_ir::{
    Attr, AttrBuilder, AttrValue, Body, Function, Global, GlobalId, GlobalKind, Linkage, Module, Opcode, Value,
    Variable,
};

/// Makes a constant of each internal variable that `is_only_read`. Gives those.
pub(super) fn find_constants(module: &mut Module, is_only_read: impl Fn(GlobalId) -> bool) -> Vec<GlobalId> {
    let mut found = Vec::new();
    for (id, global) in &mut module.globals {
        // A section may be read or written as a whole, and a variable's own attributes name sections.
        let is_ours = global.linkage.is_local() && global.section.is_none() && global.tls.is_none();
        if let GlobalKind::Variable(variable) = &mut global.kind
            && is_ours
            && !variable.constant
            && !variable.externally_initialized
            && variable.attributes == Default::default()
            && is_only_read(id)
        {
            variable.constant = true;
            found.push(id);
        }
    }
    found
}

fn make_declaration(global: &mut Global) {
    global.kind = match &global.kind {
        GlobalKind::Function(function) => GlobalKind::Function(Function {
            defined: false,
            personality: None,
            prefix: None,
            prologue: None,
            ..function.clone()
        }),
        GlobalKind::Variable(variable) => GlobalKind::Variable(Variable { initializer: None, ..variable.clone() }),
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => GlobalKind::Variable(Variable::default()),
    };
    (global.linkage, global.comdat) = (Linkage::External, None);
    global.attachments.clear();
}

/// Removes what is not reached. With `drops_offered`, what is `available_externally` becomes a declaration. Gives the
/// number of definitions that have gone.
pub(super) fn remove_dead(
    module: &mut Module,
    bodies: &mut [Body],
    is_reached: &SecondaryMap<GlobalId, bool>,
    drops_offered: bool,
) -> u64 {
    let mut count = 0;
    for (id, global) in &mut module.globals {
        global.is_removed = !is_reached[id];
        if global.is_removed || drops_offered && global.linkage == Linkage::AvailableExternally {
            count += u64::from(!global.is_declaration());
            make_declaration(global);
        }
    }
    let is_gone = |view: extant_ir::View, value: Value| {
        let mut is_gone = false;
        view.for_each_global(value, &mut |id| is_gone |= view.module[id].is_removed);
        is_gone
    };
    if count != 0 || module.has_debug_info() {
        module.forget_metadata_values(is_gone);
    }
    for body in bodies.iter_mut().filter(|body| body.has_records()) {
        let view = body.view(module);
        let named = body.all_insts().flat_map(|inst| body.records(inst)).flat_map(|record| &record.values);
        let gone: rustc_hash::FxHashMap<Value, Value> = named
            .filter(|&&value| is_gone(view, value))
            .map(|&value| (value, Value::poison(view.type_of(value))))
            .collect();
        body.replace_values(|value| gone.get(&value).copied().unwrap_or(value));
    }
    count
}

/// Takes back the personality of a function that has no use for one.
pub(super) fn drop_personality(module: &mut Module, body: &Body) {
    if let GlobalKind::Function(function) = &mut module[body.id()].kind
        && !body.all_insts().any(|inst| matches!(body[inst].opcode, Opcode::LandingPad | Opcode::Resume))
    {
        function.personality = None;
    }
}

/// Writes what has been inferred of the function `id` as its attributes.
pub(super) fn annotate(module: &mut Module, id: GlobalId, effects: Effects) {
    const ADDRESS: u64 = 0x33;
    let (view, mut builder) = (module.view(), AttrBuilder::default());
    let Some(old) = module[id].as_function().map(|function| function.attributes) else { return };
    let param_types = view.as_function_type(module[id].value_type).map_or(Vec::new(), |ty| ty.params.to_vec());
    builder.add_all(view.attrs(old.function));
    for (attr, holds) in [
        (Attr::NoUnwind, !effects.may_unwind),
        (Attr::WillReturn, !effects.may_diverge && !effects.never_returns),
        (Attr::NoReturn, effects.never_returns),
    ] {
        holds.then(|| builder.add(attr));
    }
    let memory = effects.memory_attribute() & builder.as_set().int(Attr::Memory).unwrap_or(u64::MAX);
    if memory != Effects::default().memory_attribute() {
        builder.add_value(Attr::Memory, AttrValue::Int(memory));
    }
    let (function, mut params) = (module.interner().attr_set(&mut builder), Vec::new());
    for (index, ty) in param_types.into_iter().enumerate() {
        builder.add_all(module.view().param_attrs(old, index));
        if ty.is_pointer() && effects.uncaptured.contains(index) && !builder.as_set().has(Attr::Captures) {
            builder.add_value(Attr::Captures, AttrValue::Int(ADDRESS));
        }
        params.push(module.interner().attr_set(&mut builder));
    }
    let attributes = module.interner().attributes(function, old.result, &params);
    if let GlobalKind::Function(function) = &mut module[id].kind {
        function.attributes = attributes;
    }
}
