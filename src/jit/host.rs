//! What the program that holds an engine gives to it.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

type Resolver = dyn Fn(&str) -> Option<*const ()> + Send + Sync;

/// Where an [`Engine`](crate::Engine) or a [`Jit`](crate::Jit) finds what no module defines, and which profilers it tells
/// of its code.
///
/// It looks first among the symbols given here, then asks the resolver, then looks in this process, then in the libraries
/// given here, and last in libm, libgcc, libstdc++ and libatomic.
#[derive(Clone, Default)]
pub struct Host {
    symbols: Arc<HashMap<Box<[u8]>, usize>>,
    resolver: Option<Arc<Resolver>>,
    pub(super) settings: extant_loader::Settings,
}

impl Host {
    /// Gives `name` the address of a variable or of an `extern "C"` function, as in `my_function as *const ()`.
    pub fn symbol<T>(&mut self, name: &str, address: *const T) -> &mut Host {
        Arc::make_mut(&mut self.symbols).insert(name.as_bytes().into(), address as usize);
        self
    }

    /// Sets a function that gives the address for a name, or `None` to let the search go on. It is called on the thread
    /// that compiles, perhaps more than once for a name, and must not use the engine or run its code.
    pub fn resolver(&mut self, resolver: impl Fn(&str) -> Option<*const ()> + Send + Sync + 'static) -> &mut Host {
        self.resolver = Some(Arc::new(resolver));
        self
    }

    /// Adds a shared library, which is opened as by `dlopen` and stays open for as long as any code lasts.
    pub fn library(&mut self, path: impl Into<PathBuf>) -> &mut Host {
        self.settings.libraries.push(path.into());
        self
    }

    /// Lists each function in `/tmp/perf-PID.map`, where `perf report` finds its name. Only its owner can read the file.
    pub fn perf_map(&mut self) -> &mut Host {
        self.settings.perf_map = true;
        self
    }

    /// Writes each function, with its code, to `jit-PID.dump` in `folder`, for `perf inject --jit`. Only its owner can
    /// read the file. A process has one, in the first folder that is used.
    pub fn jitdump(&mut self, folder: impl Into<PathBuf>) -> &mut Host {
        self.settings.jitdump = Some(folder.into());
        self
    }

    /// What the symbols or the resolver give for `name`.
    pub(super) fn find(&self, name: &[u8]) -> Option<usize> {
        self.symbols.get(name).copied().or_else(|| Some(self.resolver.as_ref()?(str::from_utf8(name).ok()?)? as usize))
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("symbols", &self.symbols).field("settings", &self.settings).finish_non_exhaustive()
    }
}
