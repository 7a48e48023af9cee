//! The JIT.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use extant::{Engine, Error, Module, ModuleId};

use crate::error::{ExtantError, Failure, c_string, guard, make};
use crate::module::ExtantModule;
use crate::options::ExtantOptions;
use crate::{bytes, given, text};

/// Compiles modules into this process, and lets later ones use what earlier ones define. Its functions take it as const,
/// so any number of threads may call them at once. A module that fails leaves it as it was.
pub struct ExtantEngine {
    engine: Engine,
    options: ExtantOptions,
}

/// Takes a function or a variable, whose name lasts for the call, and the number of its module.
pub type ExtantVisitor =
    Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char, address: *mut c_void, size: usize, id: u64)>;

type Id<'a> = Option<&'a mut MaybeUninit<u64>>;

impl ExtantEngine {
    fn added(&self, module: ModuleId, id: Id<'_>) {
        self.options.warn(&self.engine.warnings(module));
        id.into_iter().for_each(|id| _ = id.write(module.into()));
    }
}

/// The module's constructors and destructors must be safe to run.
unsafe fn add(
    engine: Option<&ExtantEngine>,
    module: Option<&ExtantModule>,
    id: Id<'_>,
    how: unsafe fn(&Engine, Module<'_>) -> Result<ModuleId, Error>,
) -> Option<Failure> {
    guard(|| {
        let (engine, module) = (given(engine)?, given(module)?.read()?);
        // SAFETY: the caller vouches for the module.
        engine.added(unsafe { how(&engine.engine, module) }?, id);
        Ok(())
    })
}

/// Makes an engine with no modules, and opens the libraries that `options` name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_new(
    options: Option<&ExtantOptions>,
    engine: Option<&mut MaybeUninit<Option<Box<ExtantEngine>>>>,
) -> Option<Box<ExtantError>> {
    make(engine, || {
        let options = options.cloned().unwrap_or_default();
        // SAFETY: the caller vouches for the libraries.
        Ok(ExtantEngine { engine: unsafe { Engine::new(&options.options, &options.host) }?, options })
    })
}

/// Compiles a module, links it, and runs its constructors. It is an error to define a name again. Here and below, `id`
/// gets a number for extant_engine_remove, unless it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_add(
    engine: Option<&ExtantEngine>,
    module: Option<&ExtantModule>,
    id: Option<&mut MaybeUninit<u64>>,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the module.
    unsafe { add(engine, module, id, Engine::add) }
}

/// Adds a module whose functions replace those of the same names and types. Other modules then call the new ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_redefine(
    engine: Option<&ExtantEngine>,
    module: Option<&ExtantModule>,
    id: Option<&mut MaybeUninit<u64>>,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the module.
    unsafe { add(engine, module, id, Engine::redefine) }
}

/// Adds a module, and compiles each of its functions on its first call. It is verified and its symbols are found now.
/// That call cannot return an error: if compiling fails then, it prints why and aborts the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_add_lazy(
    engine: Option<&ExtantEngine>,
    module: Option<&ExtantModule>,
    id: Option<&mut MaybeUninit<u64>>,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the module.
    unsafe { add(engine, module, id, Engine::add_lazy) }
}

/// Adds a library of helpers, which later modules inline from. Only what they need of the rest is compiled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_add_runtime(
    engine: Option<&ExtantEngine>,
    module: Option<&ExtantModule>,
    id: Option<&mut MaybeUninit<u64>>,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the module.
    unsafe { add(engine, module, id, Engine::add_runtime) }
}

/// Adds what extant_module_compile has made with the file type `jit`. It is an error if that is damaged, or is for
/// another processor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_load(
    engine: Option<&ExtantEngine>,
    data: *const c_void,
    size: usize,
    id: Option<&mut MaybeUninit<u64>>,
) -> Option<Box<ExtantError>> {
    guard(|| {
        let engine = given(engine)?;
        // SAFETY: the caller vouches for the bytes, and for the code in them.
        engine.added(unsafe { engine.engine.load(bytes(data, size)?) }?, id);
        Ok(())
    })
}

/// Finds a function or a variable. The address is good until its module is removed, or the engine is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_address(
    engine: Option<&ExtantEngine>,
    name: *const c_char,
    address: Option<&mut MaybeUninit<*mut c_void>>,
) -> Option<Box<ExtantError>> {
    // SAFETY: the caller vouches for the string.
    guard(|| Ok(_ = given(address)?.write(given(engine)?.engine.address(unsafe { text(name) }?)?.cast())))
}

/// Calls `visitor` with all that has been compiled. It may use the engine, and must not unwind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_engine_symbols(
    engine: Option<&ExtantEngine>,
    visitor: ExtantVisitor,
    context: *mut c_void,
) -> Option<Box<ExtantError>> {
    guard(|| {
        let visitor = given(visitor)?;
        for each in given(engine)?.engine.symbols() {
            // SAFETY: the caller vouches for the visitor.
            unsafe {
                visitor(
                    context,
                    c_string(&each.name).as_ptr(),
                    each.address as *mut c_void,
                    each.size,
                    each.module.into(),
                )
            };
        }
        Ok(())
    })
}

/// Takes a module's names out of the engine. Its destructors run, and its memory is freed, once no other module needs it.
/// No thread may be running its code by then.
#[unsafe(no_mangle)]
pub extern "C" fn extant_engine_remove(engine: Option<&ExtantEngine>, id: u64) -> Option<Box<ExtantError>> {
    guard(|| Ok(given(engine)?.engine.remove(id.into())?))
}

/// Removes every module, and frees the engine. No thread may be running its code.
#[unsafe(no_mangle)]
pub extern "C" fn extant_engine_free(engine: Option<Box<ExtantEngine>>) {
    guard(|| {
        drop(engine);
        Ok(())
    });
}
