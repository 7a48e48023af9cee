//! Takes modules into an engine: finds their symbols, links them, and publishes what they define.

use std::ffi::CString;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use extant_loader::{Binding, Claim, Definition, Image, Loader};
use rustc_hash::FxHashMap;

use super::object::{Object, symbol_name};
use super::registry::{Duplicates, Export, Hold, ModuleId, Published, Registry, Target};
use crate::{Error, Host, Module, Options};

/// The state of an engine, which its functions share.
pub(super) struct Linker {
    pub options: Options,
    pub host: Host,
    pub loader: Arc<Loader>,
    registry: Mutex<Registry>,
    /// The strings of each call of `main`, and the array of their addresses. Destructors may still read them.
    pub arguments: Mutex<Vec<(Vec<CString>, Vec<usize>)>>,
}

/// Why linking failed. The loader's errors have yet to be given their place in a module.
enum Failure {
    Loader(extant_loader::Error),
    Resolver(Error),
}

impl From<extant_loader::Error> for Failure {
    fn from(error: extant_loader::Error) -> Failure {
        Failure::Loader(error)
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives `error` the place of its symbol in one of `modules`.
pub(super) fn locate(error: extant_loader::Error, modules: &[Module<'_>]) -> Error {
    let in_module = |module: &Module<'_>| {
        let global = module.ir.globals.values().find(|global| Some(symbol_name(global)) == error.symbol.as_deref())?;
        Some(module.error(&extant_ir::Error::new(global.pos, error.message.clone())))
    };
    modules.iter().rev().find_map(in_module).unwrap_or_else(|| error.into())
}

impl Linker {
    /// The host's libraries must be safe to open and to close.
    pub unsafe fn new(options: &Options, host: &Host) -> Result<Arc<Linker>, Error> {
        // SAFETY: the caller vouches for the libraries.
        let loader = unsafe { Loader::new(&host.settings) }?;
        let (registry, arguments) = Default::default();
        Ok(Arc::new(Linker { options: options.clone(), host: host.clone(), loader, registry, arguments }))
    }

    pub fn registry(&self) -> MutexGuard<'_, Registry> {
        lock(&self.registry)
    }

    /// A new module that is not listed. Unless it is published, all that it has taken goes with the hold.
    pub fn begin(self: &Arc<Self>) -> Hold {
        static MODULES: AtomicU64 = AtomicU64::new(1);
        self.registry().hold(self, ModuleId(MODULES.fetch_add(1, Ordering::Relaxed)))
    }

    /// Where `export` is. Its module must be alive.
    pub fn definition(&self, export: &Export) -> Result<Definition, Error> {
        match &export.target {
            Target::Ready(definition) => Ok(*definition),
            Target::Deferred(library, global) => library.address(self, *global),
        }
    }

    /// What the loader is to bind `name` to, given what a module exports under it.
    pub fn binding(&self, export: Option<Export>, name: &[u8], claim: Claim) -> Result<Option<Binding>, Error> {
        let given = || self.host.find(name).map(Definition::Address);
        Ok(match export {
            Some(export) => Some(self.definition(&export)?),
            None => (claim == Claim::Undefined).then(given).flatten(),
        }
        .map(Binding::To))
    }

    /// Links `objects`, which were made from `modules`. Their ifunc resolvers must be safe to run.
    pub unsafe fn link(
        &self,
        objects: &[Object],
        modules: &[Module<'_>],
        mut resolve: impl FnMut(&[u8], Claim) -> Result<Option<Binding>, Error>,
    ) -> Result<Arc<Image>, Error> {
        let files: Vec<&[u8]> = objects.iter().map(|object| &*object.elf).collect();
        // SAFETY: the caller vouches for the resolvers, and a module keeps alive what it imports.
        match unsafe { self.loader.link(&files, &mut |name, claim| resolve(name, claim).map_err(Failure::Resolver)) } {
            Ok(image) => Ok(Arc::new(image)),
            Err(Failure::Loader(error)) => Err(locate(error, modules)),
            Err(Failure::Resolver(error)) => Err(error),
        }
    }

    /// Compiles `modules` and adds them as one. All their code that this runs must be safe to run.
    pub unsafe fn add(
        self: &Arc<Self>,
        mut modules: Vec<Module<'_>>,
        duplicates: Duplicates,
    ) -> Result<ModuleId, Error> {
        let hold = self.begin();
        let compile = |module: &mut Module<'_>| {
            self.inline_runtimes(hold.module, module)?;
            module.compile_for_engine(&self.options)
        };
        let objects = modules.iter_mut().map(compile).collect::<Result<Vec<_>, _>>()?;
        // SAFETY: the caller vouches for the modules.
        unsafe { self.install(&hold, &objects, &modules, duplicates) }
    }

    /// Links `objects` as the module that `hold` began, and runs their constructors, which must be safe to run.
    pub unsafe fn install(
        &self,
        hold: &Hold,
        objects: &[Object],
        modules: &[Module<'_>],
        duplicates: Duplicates,
    ) -> Result<ModuleId, Error> {
        let id = hold.module;
        let signatures: FxHashMap<_, _> =
            objects.iter().flat_map(|object| &object.signatures).map(|(name, own)| (name, own)).collect();
        self.registry().entry(id).warnings = objects.iter().flat_map(|object| object.warnings.clone()).collect();
        let image = loop {
            let resolve = |name: &[u8], claim| {
                let export = self.registry().bind(id, name);
                self.binding(export, name, claim)
            };
            // SAFETY: the caller vouches for the objects.
            let image = unsafe { self.link(objects, modules, resolve) }?;
            let exported = image.symbols().iter().filter(|symbol| symbol.is_global && !symbol.is_replaced);
            let exports = exported.map(|symbol| {
                let signature = signatures.get(&symbol.name).map(|&signature| Arc::new(signature.clone()));
                let target = Target::Ready(symbol.definition);
                (symbol.name.clone(), Export { module: id, target, signature, is_weak: symbol.is_weak })
            });
            let exports = exports.collect();
            let mut registry = self.registry();
            registry.attach(id, image.clone())?;
            match registry.publish(id, exports, duplicates)? {
                Published::Yes => break image,
                Published::TooLate => registry.entry(id).images.clear(),
            }
        };
        // SAFETY: the caller vouches for the constructors.
        unsafe { image.initialize() }.inspect_err(|_| self.registry().withdraw(id))?;
        Ok(id)
    }
}
