//! Code that runs in this process.

mod engine;
mod function;
mod host;
mod library;
mod linker;
pub(crate) mod object;
mod registry;
mod signature;

use std::ffi::OsStr;
use std::fmt;

pub use self::engine::{Engine, Symbol};
pub use self::function::{FunctionPointer, Handle, JitFunction, Scalar};
pub use self::host::Host;
pub use self::registry::ModuleId;
use crate::{Error, Module, Options};

/// One module that has been compiled into this process's memory: the small case of an [`Engine`]. [`Module::jit`] makes
/// one.
///
/// Dropping it runs the module's destructors and `atexit` functions, and frees its code and data. By then no thread
/// may be running that code, or have yet to run a destructor of one of its C++ `thread_local` variables.
pub struct Jit {
    engine: Engine,
    warnings: Vec<String>,
}

impl Module<'_> {
    /// Compiles the module into memory, links it against `host`, and runs its constructors. [`Engine::new`] says what
    /// that needs, and which of `options` count. If a symbol is missing, nothing of the module runs.
    ///
    /// # Safety
    ///
    /// The constructors, destructors and ifunc resolvers of the module and of `host`'s libraries must be safe to run.
    /// With none of those, as for a module from a [`Builder`](crate::builder::Builder), there is nothing to uphold.
    pub unsafe fn jit(self, options: &Options, host: &Host) -> Result<Jit, Error> {
        // SAFETY: the caller vouches for the libraries.
        let engine = unsafe { Engine::new(options, host) }?;
        // SAFETY: and for the module.
        let id = unsafe { engine.add(self) }?;
        Ok(Jit { warnings: engine.warnings(id), engine })
    }
}

impl Jit {
    /// The function `name`, as a pointer such as `unsafe extern "C" fn(i64, *const u8) -> bool`, whose type is checked as
    /// by [`Engine::function`]. The pointer may be called, on any thread, for as long as `self` lasts.
    pub fn function<F: FunctionPointer>(&self, name: &str) -> Result<F, Error> {
        self.engine.function(name).map(|function| function.pointer)
    }

    /// The address of a function or variable that the module defines, unless that is internal or thread-local.
    pub fn address(&self, name: &str) -> Option<*mut u8> {
        self.engine.address(name).ok()
    }

    /// Calls `main` as C's run time does, and gives its result, or 0 if it has none. The first of `arguments` is the
    /// program's name.
    ///
    /// # Safety
    ///
    /// The program must be safe to run in this process, which it may end.
    pub unsafe fn run_main(&mut self, arguments: &[impl AsRef<OsStr>]) -> Result<i32, Error> {
        // SAFETY: the caller vouches for the program.
        unsafe { self.engine.run_main(arguments) }
    }

    /// What was ignored, such as the name of an unknown CPU.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl fmt::Debug for Jit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jit").finish_non_exhaustive()
    }
}

impl From<extant_loader::Error> for Error {
    fn from(error: extant_loader::Error) -> Error {
        Error::new(error.message)
    }
}
