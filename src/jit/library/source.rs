//! A library's IR, read and verified once.

use extant_ir::{self as ir, Body, Const, ConstExpr, DataLayout, EntityRef, GlobalId, GlobalKind, Opcode, Value, View};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::jit::object::{is_outside, symbol_name};
use crate::{Architecture, Error, Module};

pub(super) struct Source {
    /// Each of its globals has a name.
    pub module: Module<'static>,
    /// Those that code or data names.
    pub used: FxHashSet<GlobalId>,
    bodies: FxHashMap<GlobalId, Body>,
    definitions: FxHashMap<Box<[u8]>, GlobalId>,
    partners: FxHashMap<GlobalId, Vec<GlobalId>>,
}

/// The constants that a global holds, apart from its body.
pub(super) fn constants_of(global: &ir::Global) -> impl Iterator<Item = Value> {
    let values = match &global.kind {
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Function(function) => [function.personality, function.prefix, function.prologue],
        &GlobalKind::Alias(value) | &GlobalKind::IFunc(value) => [Some(value), None, None],
    };
    values.into_iter().flatten()
}

pub(super) fn operands_of(body: &Body) -> impl Iterator<Item = Value> {
    body.all_insts().flat_map(|inst| body.operands(inst)).copied().filter(|value| value.is_const())
}

/// Visits the globals that `value` needs in its own object: for their labels, or for a distance to them.
fn for_each_partner(view: View<'_>, value: Value, visit: &mut impl FnMut(GlobalId)) {
    match view.constant(value) {
        Some(Const::BlockAddress(..) | Const::Expr(ConstExpr { opcode: Opcode::Sub, .. })) => {
            view.for_each_global(value, visit)
        }
        Some(Const::Aggregate(parts) | Const::Expr(ConstExpr { operands: parts, .. })) => {
            parts.iter().for_each(|&part| for_each_partner(view, part, visit));
        }
        _ => {}
    }
}

impl Source {
    pub fn new(mut module: Module<'_>, architecture: Architecture) -> Result<Source, Error> {
        if !module.ir.asm.trim_ascii().is_empty() {
            let message = "a runtime or a lazy module cannot have `module asm`";
            return Err(module.error(&ir::Error::new(module.ir.asm_pos, message)));
        }
        module.ir.set_layout(DataLayout::parse(architecture.0.data_layout).expect("a target's data layout is valid"));
        module.extend_results(architecture);
        let bodies = module.verified_bodies()?.into_iter().map(|body| (body.id(), body)).collect();
        let mut module = module.without_bodies();
        for (id, global) in module.ir.globals.iter_mut().filter(|(_, global)| symbol_name(global).is_empty()) {
            global.name = format!("unnamed {}", id.index()).into_bytes().into();
            global.linkage = if is_outside(global) { global.linkage } else { ir::Linkage::Internal };
        }
        let defined = module.ir.globals.iter().filter(|(_, global)| !is_outside(global));
        let definitions = defined.map(|(id, global)| (symbol_name(global).into(), id)).collect();
        let mut source =
            Source { module, bodies, definitions, used: FxHashSet::default(), partners: FxHashMap::default() };
        source.find_references();
        Ok(source)
    }

    fn find_references(&mut self) {
        let module = &self.module.ir;
        for (id, global) in &module.globals {
            let body = self.bodies.get(&id);
            let view = body.map_or(module.view(), |body| body.view(module));
            let mut join = |other: GlobalId| {
                if !is_outside(&module[other]) && !is_outside(global) {
                    self.partners.entry(id).or_default().push(other);
                    self.partners.entry(other).or_default().push(id);
                }
            };
            // An alias is in its aliasee's section, and a constructor is dropped if its key is only declared.
            let needs_all = matches!(global.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_))
                || global.name.starts_with(b"llvm.global_");
            for value in constants_of(global).chain(body.into_iter().flat_map(operands_of)) {
                view.for_each_global(value, &mut |named| _ = self.used.insert(named));
                if needs_all {
                    view.for_each_global(value, &mut join)
                } else {
                    for_each_partner(view, value, &mut join)
                }
            }
        }
    }

    /// The global that it defines under the symbol `name`.
    pub fn find(&self, name: &[u8]) -> Option<GlobalId> {
        self.definitions.get(name).copied()
    }

    pub fn body(&self, global: GlobalId) -> Option<&Body> {
        self.bodies.get(&global)
    }

    /// The globals that must be in one object with `global`.
    pub fn partners(&self, global: GlobalId) -> &[GlobalId] {
        self.partners.get(&global).map_or(&[], Vec::as_slice)
    }
}
