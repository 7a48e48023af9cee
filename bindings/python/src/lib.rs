//! The native half of the Python package. `extant/__init__.py` is its interface, and `extant/_extant.pyi` has its types.
//!
//! Whatever compiles, or may run a module's constructors or destructors, does so without the GIL.

#![allow(unsafe_code, reason = "it runs the code that its user compiles, as ctypes would")]

#[cfg(panic = "abort")]
compile_error!("a panic must not abort the interpreter: build with `--profile library`");

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use extant::{FileType, Host, Module, OptLevel, Optimizer, Options, RelocationModel};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::import_exception!(extant, Error);

/// The keywords that `__init__.py` gathers.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    triple: Option<String>,
    cpu: Option<String>,
    features: Vec<String>,
    opt_level: u8,
    optimize: bool,
    threads: NonZeroUsize,
}

impl Settings {
    fn options(self) -> PyResult<Options> {
        let mut options = Options::default();
        (options.triple, options.cpu, options.features) = (self.triple, self.cpu, self.features);
        options.opt_level = match self.opt_level {
            0 => OptLevel::None,
            1..=3 => OptLevel::Full,
            _ => return Err(PyValueError::new_err("opt_level is from 0 to 3")),
        };
        options.optimizer = if self.optimize { Optimizer::On } else { Optimizer::Off };
        options.threads = Some(self.threads);
        Ok(options)
    }
}

fn detached<T: Send>(py: Python<'_>, work: impl Send + FnOnce() -> Result<T, extant::Error>) -> PyResult<T> {
    py.detach(work).map_err(|error| {
        let (line, column) = error.line_and_column().unzip();
        Error::new_err((error.to_string(), line, column))
    })
}

#[pyfunction]
fn compile(
    py: Python<'_>,
    name: &str,
    source: &[u8],
    settings: Settings,
    file_type: &str,
    pic: bool,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let mut options = settings.options()?;
    options.relocation_model = Some(if pic { RelocationModel::Pic } else { RelocationModel::Static });
    options.file_type = match file_type {
        "object" => FileType::Object,
        "assembly" => FileType::Assembly,
        "jit" => FileType::Jit,
        _ => return Err(PyValueError::new_err("file_type is 'object', 'assembly' or 'jit'")),
    };
    detached(py, || {
        let compiled = Module::parse(name, source)?.compile(&options)?;
        let warnings = compiled.warnings().to_vec();
        Ok((compiled.into_bytes()?, warnings))
    })
}

#[pyfunction]
fn optimize(py: Python<'_>, name: &str, source: &[u8], settings: Settings) -> PyResult<String> {
    let options = settings.options()?;
    detached(py, || Module::parse(name, source)?.into_optimized_text(&options))
}

#[pyclass(frozen)]
struct Handle(extant::Handle);

#[pymethods]
impl Handle {
    #[getter]
    fn address(&self) -> usize {
        self.0.address() as usize
    }
}

#[pyclass(frozen)]
struct Engine {
    engine: extant::Engine,
    symbols: Arc<Mutex<HashMap<String, usize>>>,
}

#[pymethods]
impl Engine {
    #[new]
    fn new(py: Python<'_>, settings: Settings, libraries: Vec<PathBuf>, perf_map: bool) -> PyResult<Engine> {
        let (options, mut host, symbols) =
            (settings.options()?, Host::default(), Arc::<Mutex<HashMap<_, usize>>>::default());
        let shared = symbols.clone();
        host.resolver(move |name| Some(*shared.lock().unwrap_or_else(PoisonError::into_inner).get(name)? as *const ()));
        libraries.into_iter().for_each(|library| _ = host.library(library));
        if perf_map {
            host.perf_map();
        }
        // SAFETY: the user has asked for these libraries.
        Ok(Engine { engine: detached(py, || unsafe { extant::Engine::new(&options, &host) })?, symbols })
    }

    fn define(&self, name: String, address: usize) {
        self.symbols.lock().unwrap_or_else(PoisonError::into_inner).insert(name, address);
    }

    /// `how` is the name of a method of the engine's.
    fn add(&self, py: Python<'_>, how: &str, name: &str, source: &[u8]) -> PyResult<(u64, Vec<String>)> {
        let (engine, module) = (&self.engine, || Module::parse(name, source));
        // SAFETY: the user has asked for this code to be run.
        let id = detached(py, || unsafe {
            match how {
                "load" => engine.load(source),
                "add_lazy" => engine.add_lazy(module()?),
                "add_runtime" => engine.add_runtime(module()?),
                "redefine" => engine.redefine(module()?),
                _ => engine.add(module()?),
            }
        })?;
        Ok((id.into(), engine.warnings(id)))
    }

    fn remove(&self, py: Python<'_>, module: u64) -> PyResult<()> {
        detached(py, || self.engine.remove(module.into()))
    }

    fn handle(&self, py: Python<'_>, name: &str) -> PyResult<Handle> {
        detached(py, || self.engine.handle(name)).map(Handle)
    }

    fn symbols(&self) -> Vec<(String, usize, usize, bool, u64)> {
        let all = self.engine.symbols().into_iter();
        all.map(|each| (each.name, each.address, each.size, each.is_function, each.module.into())).collect()
    }
}

#[pymodule]
mod _extant {
    #[pymodule_export]
    use super::{Engine, compile, optimize};
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
