//! Code that runs in this process.

mod signature;

use std::collections::HashMap;
use std::ffi::{CString, OsStr, c_char};
use std::fmt;
use std::path::PathBuf;

use extant_driver::Output;
use extant_ir::{self as ir, EntityRef, Linkage, TlsModel, Visibility};
use extant_object::{Image, SymbolId};

use self::signature::Signature;
pub use self::signature::{FunctionPointer, Scalar};
use crate::{Error, FileType, Module, Options, RelocationModel};

/// Where a [`Jit`] finds what its module declares and does not define.
///
/// It looks first among the symbols given here, then in this process, then in the libraries given here, and last in
/// libm, libgcc, libstdc++ and libatomic.
#[derive(Clone, Debug, Default)]
pub struct Host {
    symbols: HashMap<Box<[u8]>, usize>,
    libraries: Vec<PathBuf>,
}

impl Host {
    /// Gives `name` the address of a variable or of an `extern "C"` function, as in `my_function as *const ()`.
    pub fn symbol<T>(&mut self, name: &str, address: *const T) -> &mut Host {
        self.symbols.insert(name.as_bytes().into(), address as usize);
        self
    }

    /// Adds a shared library, which is opened as by `dlopen` and stays open for as long as the [`Jit`] lasts.
    pub fn library(&mut self, path: impl Into<PathBuf>) -> &mut Host {
        self.libraries.push(path.into());
        self
    }
}

/// A module that has been compiled into this process's memory. [`Module::jit`] makes one.
///
/// Dropping it runs the module's destructors and `atexit` functions, and frees its code and data. By then no thread
/// may be running that code, or have yet to run a destructor of one of its C++ `thread_local` variables.
pub struct Jit {
    /// This is dropped first, since the destructors may still read `arguments`.
    image: Image,
    exports: HashMap<Box<[u8]>, Export>,
    warnings: Vec<String>,
    /// The strings of each call of `main`, and the array of their addresses.
    arguments: Vec<(Vec<CString>, Vec<usize>)>,
}

struct Export {
    address: usize,
    /// None for a variable.
    signature: Option<Signature>,
}

impl Module<'_> {
    /// Compiles the module into memory, links it against `host`, and runs its constructors. Memory is never writable
    /// and executable at once. If a symbol is missing, nothing of the module runs.
    ///
    /// This needs x86-64 Linux with glibc. Of `options`, the file type and the relocation model do not count. With no
    /// [`cpu`](Options::cpu) there, a function that names none is compiled for this machine's.
    ///
    /// # Safety
    ///
    /// The constructors, destructors and ifunc resolvers of the module and of `host`'s libraries must be safe to run.
    /// With none of those, as for a module from a [`Builder`](crate::builder::Builder), there is nothing to uphold.
    pub unsafe fn jit(mut self, options: &Options, host: &Host) -> Result<Jit, Error> {
        Image::check_architecture(self.architecture(options)?.name()).map_err(|error| self.object_error(error))?;
        make_loadable(&mut self.ir);
        let mut options = Options {
            file_type: FileType::Object,
            relocation_model: Some(RelocationModel::Pic),
            tls_descriptors: false,
            ..options.clone()
        };
        if options.cpu.is_none() {
            options.cpu = Some("native".into());
            // AVX-512 would only make its widest vectors an error in a signature.
            options.default_features.insert(0, "-avx512f".into());
        }
        let compiled = self.generate(&options, crate::module::Purpose::Jit)?;
        let Output::Object(object) = compiled.output else {
            return Err(Error::new("code cannot run if compiling stops after a pass"));
        };
        let given = |name: &[u8]| host.symbols.get(name).copied();
        // SAFETY: the caller vouches for all that this runs.
        let image = unsafe { Image::load(*object, &given, &host.libraries) }.map_err(|e| self.object_error(e))?;
        Ok(Jit { exports: exports(&self.ir, &image), image, warnings: compiled.warnings, arguments: Vec::new() })
    }
}

/// Takes back what the module assumes of a static linker. What it defines is near and is never replaced; anything else
/// may be far away; and its thread-local variables are at no fixed distance from the thread pointer.
fn make_loadable(module: &mut ir::Module) {
    for global in module.globals.values_mut() {
        let is_outside = global.is_declaration() || global.linkage == Linkage::AvailableExternally;
        global.dso_local = !is_outside;
        if is_outside {
            global.visibility = Visibility::Default;
        }
        global.tls = global.tls.map(|_| TlsModel::GeneralDynamic);
    }
    let view = module.view();
    let is_pie_level =
        |&flag: &ir::Md| view.md_tuple(flag).get(1).and_then(|&key| view.md_string(key)) == Some(b"PIE Level");
    let pie_levels: Vec<_> = module.named("llvm.module.flags").iter().copied().filter(is_pie_level).collect();
    module.named_metadata.iter_mut().for_each(|(_, nodes)| nodes.retain(|node| !pie_levels.contains(node)));
}

fn exports(module: &ir::Module, image: &Image) -> HashMap<Box<[u8]>, Export> {
    let visible = module.globals.iter().filter(|(_, global)| !global.linkage.is_local() && !global.is_declaration());
    let export = |(id, global): (ir::GlobalId, &ir::Global)| {
        let address = image.address(SymbolId(id.index() as u32))?;
        let name = global.name.strip_prefix(&[1]).unwrap_or(&global.name);
        Some((name.into(), Export { address, signature: Signature::of(module.view(), global) }))
    };
    visible.filter_map(export).collect()
}

impl Jit {
    /// The function `name`, as a pointer such as `unsafe extern "C" fn(i64, *const u8) -> bool`. It is an error if that
    /// is not the function's type; an `i8` or `i16` parameter needs a signed type if it is `signext`, and an unsigned one
    /// if it is `zeroext`. The pointer may be called, on any thread, for as long as `self` lasts.
    pub fn function<F: FunctionPointer>(&self, name: &str) -> Result<F, Error> {
        let (address, signature) = self.find_function(name)?;
        if !signature.is_that_of::<F>() {
            return Err(Error::new(format!("`{name}` is `{signature}`, not `{}`", std::any::type_name::<F>())));
        }
        if let Some((position, expected)) = signature.misextended_by::<F>() {
            let asked = std::any::type_name::<F>();
            return Err(Error::new(format!("parameter {position} of `{name}` is `{expected}`, unlike in `{asked}`")));
        }
        // SAFETY: `F` is a pointer to an unsafe function, and the address is not null.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }

    /// The address of a function or variable that the module defines, unless that is internal or thread-local.
    pub fn address(&self, name: &str) -> Option<*mut u8> {
        self.exports.get(name.as_bytes()).map(|export| export.address as *mut u8)
    }

    /// Calls `main` as C's run time does, and gives its result, or 0 if it has none. The first of `arguments` is the
    /// program's name.
    ///
    /// # Safety
    ///
    /// The program must be safe to run in this process, which it may end.
    pub unsafe fn run_main(&mut self, arguments: &[impl AsRef<OsStr>]) -> Result<i32, Error> {
        let (address, signature) = self.find_function("main")?;
        let has_result =
            signature.main_has_result().ok_or_else(|| Error::new(format!("`main` cannot be `{signature}`")))?;
        let strings: Result<Vec<_>, _> =
            arguments.iter().map(|a| CString::new(a.as_ref().as_encoded_bytes())).collect();
        let strings = strings.map_err(|_| Error::new("an argument of `main` holds a zero byte"))?;
        let mut pointers: Vec<usize> = strings.iter().map(|string| string.as_ptr() as usize).chain([0]).collect();
        let (first, count) = (pointers.as_mut_ptr().cast::<*const c_char>(), pointers.len());
        self.arguments.push((strings, pointers));
        // SAFETY: the caller vouches for the program, and `self` keeps the arguments for as long as it keeps the code.
        let status = unsafe { self.image.call_as_main(address, std::slice::from_raw_parts_mut(first, count)) };
        Ok(if has_result { status } else { 0 })
    }

    /// What was ignored, such as the name of an unknown CPU.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn find_function(&self, name: &str) -> Result<(usize, &Signature), Error> {
        let export = self.exports.get(name.as_bytes());
        let function = export.and_then(|export| Some((export.address, export.signature.as_ref()?)));
        function.ok_or_else(|| Error::new(format!("the module exports no function `{name}`")))
    }
}

impl fmt::Debug for Jit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jit").finish_non_exhaustive()
    }
}
