//! Modules that are compiled piece by piece, as they are needed: runtimes, and lazy modules.
//!
//! A *part* is a module made of copies of some of a library's globals. All its definitions are global symbols, so that
//! later parts can use them. What a part still needs after it has been optimised goes into the next, until nothing is
//! missing, and then they are linked as one image. So nothing is compiled that is only ever inlined.

mod inlining;
mod source;

use std::sync::{Arc, Mutex};

use extant_ir::{CallConv, GlobalId};
use extant_loader::{Binding, Claim, Definition};
use rustc_hash::{FxHashMap, FxHashSet};

use self::source::Source;
use super::linker::{Linker, locate, lock};
use super::object::{is_exported, is_outside, is_weak, symbol_name};
use super::registry::{Duplicates, Export, ModuleId, Published, Target};
use super::signature::Signature;
use crate::{Error, Module};

pub(super) struct Library {
    /// Whether later modules inline from it. If not, its functions are compiled on their first call.
    pub is_runtime: bool,
    id: ModuleId,
    source: Source,
    /// What stands in for a global's address: its stub, or the host's definition.
    stand_ins: Mutex<FxHashMap<GlobalId, Definition>>,
    /// Locked while parts are being compiled.
    compiled: Mutex<FxHashMap<GlobalId, Definition>>,
}

impl Linker {
    /// Adds a runtime or a lazy module, all of whose code must be safe to run.
    pub unsafe fn add_library(self: &Arc<Self>, mut module: Module<'_>, is_runtime: bool) -> Result<ModuleId, Error> {
        let (hold, architecture) = (self.begin(), module.host_architecture(&self.options)?);
        let id = hold.module;
        if !is_runtime {
            self.inline_runtimes(id, &mut module)?;
        }
        let source = Source::new(module, architecture)?;
        let (stand_ins, compiled) = Default::default();
        let library = Arc::new(Library { is_runtime, id, source, stand_ins, compiled });
        library.bind_imports(self)?;
        library.add_stand_ins(self)?;
        let ir = &library.source.module.ir;
        let constructors =
            ir.globals.iter().filter(|(_, own)| matches!(&*own.name, b"llvm.global_ctors" | b"llvm.global_dtors"));
        library.compile(self, constructors.map(|(global, _)| global).collect())?;
        let mut registry = self.registry();
        let imports = &registry.entry(id).imports;
        let exported = ir
            .globals
            .iter()
            .filter(|(_, own)| is_exported(own) && !(is_weak(own) && imports.contains_key(symbol_name(own))));
        let exports = exported.map(|(global, own)| {
            let signature = Signature::of(ir.view(), own, architecture).map(Arc::new);
            let target = Target::Deferred(library.clone(), global);
            (symbol_name(own).into(), Export { module: id, target, signature, is_weak: is_weak(own) })
        });
        let (exports, images) = (exports.collect(), registry.entry(id).images.clone());
        if let Published::TooLate = registry.publish(id, exports, Duplicates::Refuse)? {
            return Err(Error::new("another thread has just added a module with one of the same weak symbols"));
        }
        drop(registry);
        // SAFETY: the caller vouches for the constructors.
        let initialized = images.iter().try_for_each(|image| unsafe { image.initialize() });
        Ok(initialized.inspect_err(|_| self.registry().withdraw(id)).map(|()| id)?)
    }
}

impl Library {
    /// Takes from the engine's present modules all that the library may ever need of them.
    fn bind_imports(&self, linker: &Linker) -> Result<(), Error> {
        let mut missing = Vec::new();
        for (global, own) in self.source.module.ir.globals.iter().filter(|(_, own)| is_outside(own) || is_weak(own)) {
            let (name, is_used) = (symbol_name(own), self.source.used.contains(&global));
            let is_bound = (is_used || is_weak(own)) && linker.registry().bind(self.id, name).is_some();
            // A first call cannot fail, so a lazy module must have everything now. A runtime is mostly never compiled.
            let is_needed = !self.is_runtime
                && is_used
                && own.linkage == extant_ir::Linkage::External
                && !name.starts_with(b"llvm.");
            if is_needed && !is_bound && linker.host.find(name).is_none() && !linker.loader.has_symbol(name) {
                missing.push(name);
            }
        }
        match missing.is_empty() {
            true => Ok(()),
            false => Err(locate(extant_loader::Error::undefined(&missing), std::slice::from_ref(&self.source.module))),
        }
    }

    fn add_stand_ins(self: &Arc<Self>, linker: &Arc<Linker>) -> Result<(), Error> {
        let (mut stand_ins, mut lazy) = (lock(&self.stand_ins), Vec::new());
        for (global, own) in self.source.module.ir.globals.iter().filter(|(_, own)| is_exported(own)) {
            let earlier =
                linker.registry().entry(self.id).imports.get(symbol_name(own)).filter(|_| is_weak(own)).cloned();
            if let Some(earlier) = earlier {
                stand_ins.insert(global, linker.definition(&earlier)?);
            } else if self.is_runtime {
                stand_ins
                    .extend(linker.host.find(symbol_name(own)).map(|address| (global, Definition::Address(address))));
            } else if own.as_function().is_some_and(|function| function.call_conv == CallConv::C) {
                lazy.push(global);
            }
        }
        if lazy.is_empty() {
            return Ok(());
        }
        let (library, engine, functions) = (self.clone(), Arc::downgrade(linker), lazy.clone());
        let compile = move |index: usize| {
            let linker = engine.upgrade().expect("the engine outlives its code");
            match library.compile(&linker, vec![functions[index]]).map(|()| lock(&library.compiled)[&functions[index]])
            {
                Ok(Definition::Address(address)) => address,
                Ok(Definition::ThreadLocal { .. }) => unreachable!("it is a function"),
                // The caller is compiled code, which has no way to take an error.
                Err(error) => {
                    eprintln!("{error}");
                    std::process::abort()
                }
            }
        };
        let stubs = linker.loader.stubs(lazy.len(), Box::new(compile))?;
        stand_ins.extend(
            lazy.iter().enumerate().map(|(index, &global)| (global, Definition::Address(stubs.address(index)))),
        );
        linker.registry().entry(self.id).stubs = Some(stubs);
        Ok(())
    }

    fn stand_in(&self, global: GlobalId) -> Option<Definition> {
        lock(&self.stand_ins).get(&global).copied()
    }

    /// Where `global` is. It is compiled now if it must be.
    pub fn address(&self, linker: &Linker, global: GlobalId) -> Result<Definition, Error> {
        self.stand_in(global)
            .map_or_else(|| self.compile(linker, vec![global]).map(|()| lock(&self.compiled)[&global]), Ok)
    }

    /// Compiles those of `wanted` that are not compiled yet, with all that they need and that has no stand-in.
    fn compile(&self, linker: &Linker, mut wanted: Vec<GlobalId>) -> Result<(), Error> {
        let (mut compiled, source) = (lock(&self.compiled), &self.source);
        let (mut parts, mut objects, mut taken) = (Vec::new(), Vec::new(), FxHashSet::default());
        loop {
            let mut roots = Vec::new();
            while let Some(global) = wanted.pop() {
                if !compiled.contains_key(&global) && taken.insert(global) {
                    roots.push(global);
                    wanted.extend(source.partners(global));
                }
            }
            if roots.is_empty() {
                break;
            }
            roots.sort_unstable();
            let mut part = self.part(&roots, &linker.options);
            let object = part.compile_for_engine(&linker.options)?;
            let undefined = linker.loader.undefined_symbols(&object.elf)?;
            wanted.extend(
                undefined.iter().filter_map(|name| source.find(name)).filter(|&own| self.stand_in(own).is_none()),
            );
            parts.push(part);
            objects.push(object);
        }
        if parts.is_empty() {
            return Ok(());
        }
        let resolve = |name: &[u8], claim| match (source.find(name), claim) {
            (Some(own), Claim::Weak) => Ok(self.stand_in(own).map(Binding::AddressOnly)),
            (Some(own), Claim::Undefined) => Ok(self.stand_in(own).or(compiled.get(&own).copied()).map(Binding::To)),
            (None, _) => {
                let export = linker.registry().entry(self.id).imports.get(name).cloned();
                linker.binding(export, name, claim)
            }
        };
        // SAFETY: whoever added the library vouched for its ifunc resolvers.
        let image = unsafe { linker.link(&objects, &parts, resolve) }?;
        let mut registry = linker.registry();
        registry.entry(self.id).warnings.extend(objects.into_iter().flat_map(|object| object.warnings));
        registry.attach(self.id, image.clone())?;
        let defined = image.symbols().iter().filter(|symbol| symbol.is_global);
        compiled.extend(defined.filter_map(|symbol| Some((source.find(&symbol.name)?, symbol.definition))));
        Ok(())
    }
}
