//! Copies a library's small functions and constants into a module as `available_externally`, for the optimiser to use.

use std::collections::BTreeMap;
use std::sync::Arc;

use extant_ir::{self as ir, Attr, Body, Copier, EntityRef, GlobalId, GlobalKind, Linkage};
use extant_read::Bodies;
use rustc_hash::FxHashSet;

use super::Library;
use super::source::{constants_of, operands_of};
use crate::jit::linker::Linker;
use crate::jit::object::{is_exported, is_outside, is_weak, symbol_name};
use crate::jit::registry::{Export, ModuleId, Target};
use crate::{Error, Module, OptLevel, Optimizer, Options};

/// The most instructions of a function that is copied for a direct call. Each further call on the way halves it.
const MOST_INSTRUCTIONS: usize = 320;
/// The size of the largest constant that is copied.
const MOST_BYTES: u64 = 1024;

impl Linker {
    /// Gives `module`, which is to become `id`, the definitions that it may inline from runtimes.
    pub(in crate::jit) fn inline_runtimes(&self, id: ModuleId, module: &mut Module<'_>) -> Result<(), Error> {
        let in_runtime = |export: &Export| match &export.target {
            Target::Deferred(library, global) if library.is_runtime => Some((library.clone(), *global)),
            _ => None,
        };
        let registry = self.registry();
        let mut declared = module.ir.globals.values().filter(|global| global.is_declaration());
        if !declared.any(|global| registry.names.get(symbol_name(global)).and_then(in_runtime).is_some()) {
            return Ok(());
        }
        drop(registry);
        // A front end may declare the whole runtime, so only the declarations that are used count.
        let mut used = Vec::new();
        for body in module.verified_bodies()? {
            operands_of(&body)
                .for_each(|value| body.view(&module.ir).for_each_global(value, &mut |global| used.push(global)));
        }
        used.sort_unstable();
        used.dedup();
        let mut wanted = BTreeMap::<_, (Arc<Library>, Vec<_>)>::new();
        for own in used.into_iter().map(|global| &module.ir[global]).filter(|own| own.is_declaration()) {
            if let Some((library, global)) = self.registry().bind(id, symbol_name(own)).as_ref().and_then(in_runtime) {
                wanted.entry(library.id).or_insert((library, Vec::new())).1.push(global);
            }
        }
        wanted.values().for_each(|(library, globals)| library.lend(self, globals, id, module));
        Ok(())
    }
}

impl Library {
    /// Offers `globals` to another module, and lets that import what the copies name.
    fn lend(self: &Arc<Self>, linker: &Linker, globals: &[GlobalId], id: ModuleId, module: &mut Module<'_>) {
        let ir = &self.source.module.ir;
        let name_of = |global: GlobalId| match &ir[global] {
            own if own.linkage.is_local() => {
                [&own.name, format!(" in runtime {}", self.id.0).as_bytes()].concat().into()
            }
            own => own.name.clone(),
        };
        let mut copier = Copier::new(ir, &mut module.ir, &name_of);
        // Positions in the runtime mean nothing in the module, so errors point at a declaration that led there.
        let first = copier.declare(globals[0]);
        copier.pos = Some(copier.module()[first].pos);
        globals.iter().for_each(|&global| _ = copier.declare(global));
        module.bodies.add(self.offer(&mut copier, &linker.options));
        let mut registry = linker.registry();
        for (global, own) in copier.met.iter().map(|&global| (global, &ir[global])) {
            let name = name_of(global);
            let name = name.strip_prefix(&[1]).unwrap_or(&name);
            let target = Target::Deferred(self.clone(), global);
            let export = match is_outside(own) {
                true => registry.entry(self.id).imports.get(name).cloned(),
                false => Some(Export { module: self.id, target, signature: None, is_weak: is_weak(own) }),
            };
            export.into_iter().for_each(|export| registry.import(id, name, export));
        }
    }

    /// A module that defines `roots`.
    pub(super) fn part(&self, roots: &[GlobalId], options: &Options) -> Module<'_> {
        let (whole, mut ir) = (&self.source.module, ir::Module::default());
        (ir.triple, ir.source_filename) = (whole.ir.triple.clone(), whole.ir.source_filename.clone());
        ir.set_layout(whole.ir.layout().clone());
        let name_of = |global: GlobalId| whole.ir[global].name.clone();
        let mut copier = Copier::new(&whole.ir, &mut ir, &name_of);
        copier.copy_flags();
        let mut bodies = Vec::new();
        for &global in roots {
            let linkage = match whole.ir[global].linkage {
                Linkage::Appending => Linkage::Appending,
                Linkage::Weak | Linkage::LinkOnce => Linkage::Weak,
                // The loader then asks for its address, and leaves its calls alone.
                _ if self.stand_in(global).is_some() => Linkage::WeakOdr,
                _ => Linkage::External,
            };
            bodies.extend(copier.define(global, linkage, self.source.body(global)));
        }
        bodies.extend(self.offer(&mut copier, options));
        bodies.sort_by_key(|body| body.id().index());
        whole.sibling(ir, Bodies::built(bodies))
    }

    /// Copies what is worth it among the globals that `copier` has met, and among those that the copies name.
    fn offer<'a>(&'a self, copier: &mut Copier<'a>, options: &Options) -> Vec<Body> {
        let (mut bodies, mut next) = (Vec::new(), 0);
        let mut limit = if options.opt_level == OptLevel::None { 0 } else { MOST_INSTRUCTIONS };
        while next < copier.met.len() && options.optimizer == Optimizer::On {
            for index in std::mem::replace(&mut next, copier.met.len())..next {
                let global = copier.met[index];
                if self.is_worth_copying(global, limit) && copier.can_define(global) {
                    bodies.extend(copier.define(global, Linkage::AvailableExternally, self.source.body(global)));
                }
            }
            limit /= 2;
        }
        bodies
    }

    fn is_worth_copying(&self, global: GlobalId, limit: usize) -> bool {
        let (view, own) = (self.source.module.ir.view(), &self.source.module.ir[global]);
        let is_small = match (&own.kind, self.source.body(global)) {
            (GlobalKind::Function(function), Some(body)) => {
                let has = |attr| view.attrs(function.attributes.function).has(attr);
                has(Attr::AlwaysInline) || body.inst_count() <= limit && !has(Attr::NoInline) && !has(Attr::OptNone)
            }
            (GlobalKind::Variable(variable), _) => {
                let is_fixed = variable.constant && variable.initializer.is_some() && !variable.externally_initialized;
                is_fixed && limit > 0 && view.alloc_size(own.value_type) <= MOST_BYTES
            }
            _ => false,
        };
        let has_labels = self.source.body(global).is_some_and(|body| !body.labels().is_empty());
        is_small
            && !matches!(own.linkage, Linkage::Weak | Linkage::LinkOnce)
            && !has_labels
            && (own.as_function().is_some() || self.source.partners(global).is_empty())
            && !(self.is_runtime && self.stand_in(global).is_some() && self.has_private_state(global))
    }

    /// Whether `global` can reach an internal variable through internal functions and constants. If the host has a
    /// compiled copy of it, then that has a variable of its own, which inlined code could not share.
    fn has_private_state(&self, global: GlobalId) -> bool {
        let ir = &self.source.module.ir;
        let (mut waiting, mut seen) = (vec![global], FxHashSet::default());
        while let Some(next) = waiting.pop() {
            if ir[next].as_variable().is_some_and(|variable| !variable.constant) {
                return true;
            }
            let body = self.source.body(next);
            let view = body.map_or(ir.view(), |body| body.view(ir));
            for value in constants_of(&ir[next]).chain(body.into_iter().flat_map(operands_of)) {
                view.for_each_global(value, &mut |named| {
                    if !is_exported(&ir[named]) && !is_outside(&ir[named]) && seen.insert(named) {
                        waiting.push(named);
                    }
                });
            }
        }
        false
    }
}
