//! The interface of a long-lived JIT.

use std::ffi::{CString, OsStr, c_char};
use std::fmt;
use std::sync::Arc;

use extant_loader::Definition;

use super::linker::{Linker, lock};
use super::object::Object;
use super::registry::{Duplicates, Export, Hold};
use super::signature::Signature;
use crate::{Error, FunctionPointer, Handle, Host, JitFunction, Module, ModuleId, Options};

/// Compiles modules into this process, one after another, and lets later ones use what earlier ones define.
///
/// Any number of threads may use it at once, and compile in parallel. A module that fails to compile or to link leaves it
/// as it was. Memory is never writable and executable at once. Dropping it removes every module, the latest first.
///
/// ```
/// use extant::{Engine, Host, Module, Options};
///
/// let engine = unsafe { Engine::new(&Options::default(), &Host::default()) }?;
/// let parse = |text: &'static str| Module::parse("example.ll", text.as_bytes());
/// unsafe { engine.add(parse("define i64 @rate() { ret i64 2 }")?) }?;
/// let id = unsafe { engine.add(parse("declare i64 @rate()  define i64 @ask() { %r = call i64 @rate()  ret i64 %r }")?) }?;
///
/// let ask = engine.function::<unsafe extern "C" fn() -> i64>("ask")?;
/// unsafe { engine.redefine(parse("define i64 @rate() { ret i64 3 }")?) }?;
/// engine.remove(id)?;
/// assert_eq!(unsafe { ask.call() }, 3);
/// # Ok::<(), extant::Error>(())
/// ```
///
/// # Safety
///
/// Adding a module runs its constructors and ifunc resolvers, and freeing it runs its destructors. Each `unsafe` method
/// that adds one asks only that those be safe to run. A module from a [`Builder`](crate::builder::Builder) has none.
pub struct Engine {
    linker: Arc<Linker>,
}

/// A function or a variable that an [`Engine`] has compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symbol {
    /// Its name. An internal one may be that of others too.
    pub name: String,
    /// Where it starts.
    pub address: usize,
    /// In bytes.
    pub size: usize,
    /// Whether it is code.
    pub is_function: bool,
    /// The module that has it.
    pub module: ModuleId,
}

/// Adding and removing modules.
impl Engine {
    /// An engine with no modules. This needs Linux with glibc, on one of extant's targets.
    ///
    /// Of `options`, the file type and the relocation model do not count. With no [`cpu`](Options::cpu) there, a function
    /// that names none is compiled for this machine's.
    ///
    /// # Safety
    ///
    /// The constructors and destructors of `host`'s libraries must be safe to run.
    pub unsafe fn new(options: &Options, host: &Host) -> Result<Engine, Error> {
        // SAFETY: the caller vouches for the libraries.
        Ok(Engine { linker: unsafe { Linker::new(options, host) }? })
    }

    /// Compiles a module, links it against earlier ones and the host, and runs its constructors.
    ///
    /// It is an error to define a name again, unless one of the two definitions is weak. A later weak one gives way.
    ///
    /// # Safety
    ///
    /// See [above](Engine#safety).
    pub unsafe fn add(&self, module: Module<'_>) -> Result<ModuleId, Error> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.linker.add(vec![module], Duplicates::Refuse) }
    }

    /// Adds modules that may use each other, as a linker would join them. They then count as one.
    ///
    /// # Safety
    ///
    /// See [above](Engine#safety).
    pub unsafe fn add_together<'a>(&self, modules: impl IntoIterator<Item = Module<'a>>) -> Result<ModuleId, Error> {
        // SAFETY: the caller vouches for the modules.
        unsafe { self.linker.add(modules.into_iter().collect(), Duplicates::Refuse) }
    }

    /// Adds a module whose functions replace those that have the same names, and must have the same types.
    ///
    /// Other modules call the new functions from now on, even on threads that are running. The old code stays with the
    /// module that it is in, and with any pointer to it that has been taken. So give a function that may be redefined a
    /// module of its own.
    ///
    /// # Safety
    ///
    /// See [above](Engine#safety).
    pub unsafe fn redefine(&self, module: Module<'_>) -> Result<ModuleId, Error> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.linker.add(vec![module], Duplicates::Redefine) }
    }

    /// Adds a module, and compiles each of its external functions on that function's first call, on the calling thread.
    ///
    /// The module is verified, and its symbols are found, now. If a function then turns out to hold something that extant
    /// cannot compile, its first call prints the error and aborts the process.
    ///
    /// # Safety
    ///
    /// See [above](Engine#safety).
    pub unsafe fn add_lazy(&self, module: Module<'_>) -> Result<ModuleId, Error> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.linker.add_library(module, false) }
    }

    /// Adds a library of helpers, which later modules inline from.
    ///
    /// It is read and verified once, now. Whatever is not inlined is compiled once, when a module first needs it, unless
    /// [`Host::symbol`] or [`Host::resolver`] gives an address for it.
    ///
    /// # Safety
    ///
    /// See [above](Engine#safety).
    pub unsafe fn add_runtime(&self, module: Module<'_>) -> Result<ModuleId, Error> {
        // SAFETY: the caller vouches for the module.
        unsafe { self.linker.add_library(module, true) }
    }

    /// Adds a module that [`Module::compile`] has written as a [`FileType::Jit`](crate::FileType::Jit). It is an error if
    /// the bytes are damaged, or need another architecture or a feature that this processor lacks.
    ///
    /// # Safety
    ///
    /// See [above](Engine#safety). The checksum finds accidents, not forgeries: load only what you would run.
    pub unsafe fn load(&self, object: &[u8]) -> Result<ModuleId, Error> {
        let object = Object::from_cache(object)?;
        // SAFETY: the caller vouches for the object.
        unsafe { self.linker.install(&self.linker.begin(), &[object], &[], Duplicates::Refuse) }
    }

    /// Takes a module's names out of the engine. Its destructors run, and its memory is freed, as soon as no
    /// [`JitFunction`], no [`Handle`] and no other module needs it. An address from [`Engine::address`] does not keep it.
    pub fn remove(&self, module: ModuleId) -> Result<(), Error> {
        let mut registry = self.linker.registry();
        if !registry.modules.get(&module).is_some_and(|entry| entry.is_listed) {
            return Err(Error::new("the engine has no such module"));
        }
        let hold = registry.hold(&self.linker, module);
        registry.withdraw(module);
        drop(registry);
        drop(hold);
        Ok(())
    }
}

/// Finding what is in it.
impl Engine {
    /// The function `name`, whose type is a pointer such as `unsafe extern "C" fn(i64, *const u8) -> bool`.
    ///
    /// It is an error if that is not the function's type. An `i8` or `i16` parameter needs a signed type if it is
    /// `signext`, and an unsigned one if it is `zeroext`. On Arm and RISC-V, such a result must be one of the two. On
    /// RISC-V, a function with a tail call must also state `signext` for a result of 32 bits.
    pub fn function<F: FunctionPointer>(&self, name: &str) -> Result<JitFunction<F>, Error> {
        let (handle, ()) = self.find_function(name, |signature| signature.check::<F>(name))?;
        // SAFETY: `F` is a pointer to an unsafe function, and the address is not null.
        Ok(JitFunction { pointer: unsafe { std::mem::transmute_copy(&handle.address) }, _handle: handle })
    }

    /// The address of a function or a variable that is neither internal nor thread-local. It is good until its module is
    /// removed.
    pub fn address(&self, name: &str) -> Result<*mut u8, Error> {
        self.handle(name).map(|handle| handle.address())
    }

    /// The same address, with a hold on its module.
    pub fn handle(&self, name: &str) -> Result<Handle, Error> {
        let found = self.find(name).ok_or_else(|| Error::new(format!("the code exports no symbol `{name}`")))?;
        self.resolve(name, found)
    }

    /// All that has been compiled for the modules that are not removed, but for thread-local variables.
    pub fn symbols(&self) -> Vec<Symbol> {
        let mut all = Vec::new();
        for (&module, entry) in self.linker.registry().modules.iter().filter(|(_, entry)| entry.is_listed) {
            for symbol in entry.images.iter().flat_map(|image| image.symbols()) {
                if let Definition::Address(address) = symbol.definition {
                    let name = String::from_utf8_lossy(&symbol.name).into_owned();
                    all.push(Symbol { name, address, size: symbol.size, is_function: symbol.is_function, module });
                }
            }
        }
        all
    }

    /// What was ignored in compiling `module`, such as the name of an unknown CPU.
    pub fn warnings(&self, module: ModuleId) -> Vec<String> {
        self.linker.registry().modules.get(&module).map(|entry| entry.warnings.clone()).unwrap_or_default()
    }

    /// Calls `main` as C's run time does, and gives its result, or 0 if it has none. The first of `arguments` is the
    /// program's name.
    ///
    /// # Safety
    ///
    /// The program must be safe to run in this process, which it may end.
    pub unsafe fn run_main(&self, arguments: &[impl AsRef<OsStr>]) -> Result<i32, Error> {
        let check =
            |own: &Signature| own.main_has_result().ok_or_else(|| Error::new(format!("`main` cannot be `{own}`")));
        let (main, has_result) = self.find_function("main", check)?;
        let strings: Result<Vec<_>, _> =
            arguments.iter().map(|a| CString::new(a.as_ref().as_encoded_bytes())).collect();
        let strings = strings.map_err(|_| Error::new("an argument of `main` holds a zero byte"))?;
        let mut pointers: Vec<usize> = strings.iter().map(|string| string.as_ptr() as usize).chain([0]).collect();
        let (first, count) = (pointers.as_mut_ptr().cast::<*const c_char>(), pointers.len());
        lock(&self.linker.arguments).push((strings, pointers));
        // SAFETY: the caller vouches for the program, and the arguments are kept for as long as any code is.
        let status =
            unsafe { self.linker.loader.call_as_main(main.address, std::slice::from_raw_parts_mut(first, count)) };
        Ok(if has_result { status } else { 0 })
    }

    fn find(&self, name: &str) -> Option<(Export, Hold)> {
        let mut registry = self.linker.registry();
        let export = registry.names.get(name.as_bytes())?.clone();
        let hold = registry.hold(&self.linker, export.module);
        Some((export, hold))
    }

    /// The function `name`, and what `check` makes of its type.
    fn find_function<T>(
        &self,
        name: &str,
        check: impl Fn(&Signature) -> Result<T, Error>,
    ) -> Result<(Handle, T), Error> {
        let missing = || Error::new(format!("the code exports no function `{name}`"));
        let found = self.find(name).ok_or_else(missing)?;
        let checked = check(found.0.signature.as_ref().ok_or_else(missing)?)?;
        Ok((self.resolve(name, found)?, checked))
    }

    fn resolve(&self, name: &str, (export, hold): (Export, Hold)) -> Result<Handle, Error> {
        match self.linker.definition(&export)? {
            Definition::Address(address) => Ok(Handle { address, _hold: hold }),
            Definition::ThreadLocal { .. } => {
                Err(Error::new(format!("`{name}` is thread-local, and so has no one address")))
            }
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let modules: Vec<_> = self.linker.registry().modules.keys().copied().collect();
        // Some have been removed before.
        modules.into_iter().rev().for_each(|module| _ = self.remove(module));
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").finish_non_exhaustive()
    }
}
