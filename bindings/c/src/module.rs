//! Modules, and the files that are made from them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use extant::Module;

use crate::error::{ExtantError, Failure, make};
use crate::options::ExtantOptions;
use crate::{bytes, given, text};

/// A module of LLVM IR. It never changes, and may be used any number of times.
pub struct ExtantModule {
    name: String,
    source: Vec<u8>,
}

/// The contents of a file.
pub struct ExtantBuffer(Vec<u8>);

impl ExtantModule {
    /// Compiling uses a module up, so each use reads it again. That skips the bodies, and costs little.
    pub(crate) fn read(&self) -> Result<Module<'_>, Failure> {
        Ok(Module::parse(&self.name, &self.source)?)
    }
}

impl ExtantBuffer {
    fn new(mut bytes: Vec<u8>) -> ExtantBuffer {
        bytes.push(0);
        ExtantBuffer(bytes)
    }
}

/// Copies `size` bytes of text or bitcode, and reads all but the bodies of the functions. A fault in one of those is found
/// when the module is used. Errors call the module by `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn extant_module_parse(
    name: *const c_char,
    data: *const c_void,
    size: usize,
    module: Option<&mut MaybeUninit<Option<Box<ExtantModule>>>>,
) -> Option<Box<ExtantError>> {
    make(module, || {
        // SAFETY: the caller vouches for the string and the bytes.
        let module = unsafe { ExtantModule { name: text(name)?.into(), source: bytes(data, size)?.into() } };
        module.read().map(drop).map(|()| module)
    })
}

/// Verifies the module, and gives it as text.
#[unsafe(no_mangle)]
pub extern "C" fn extant_module_print(
    module: Option<&ExtantModule>,
    text: Option<&mut MaybeUninit<Option<Box<ExtantBuffer>>>>,
) -> Option<Box<ExtantError>> {
    make(text, || Ok(ExtantBuffer::new(given(module)?.read()?.to_text()?.into())))
}

/// Runs only the optimiser, and gives the result as a new module. Compiling does not need this first.
#[unsafe(no_mangle)]
pub extern "C" fn extant_module_optimize(
    module: Option<&ExtantModule>,
    options: Option<&ExtantOptions>,
    optimized: Option<&mut MaybeUninit<Option<Box<ExtantModule>>>>,
) -> Option<Box<ExtantError>> {
    make(optimized, || {
        let (module, options) = (given(module)?, options.cloned().unwrap_or_default());
        let source = module.read()?.into_optimized_text(&options.options)?.into();
        Ok(ExtantModule { name: format!("{} (optimised)", module.name), source })
    })
}

/// Optimises the module, and compiles it to an ELF object or to whatever else the option `file-type` says.
#[unsafe(no_mangle)]
pub extern "C" fn extant_module_compile(
    module: Option<&ExtantModule>,
    options: Option<&ExtantOptions>,
    file: Option<&mut MaybeUninit<Option<Box<ExtantBuffer>>>>,
) -> Option<Box<ExtantError>> {
    make(file, || {
        let options = options.cloned().unwrap_or_default();
        let compiled = given(module)?.read()?.compile(&options.options)?;
        options.warn(compiled.warnings());
        Ok(ExtantBuffer::new(compiled.into_bytes()?))
    })
}

/// Frees a module. Code that has been made from it stays.
#[unsafe(no_mangle)]
pub extern "C" fn extant_module_free(module: Option<Box<ExtantModule>>) {
    drop(module);
}

/// The bytes, which a zero follows. They last as long as the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn extant_buffer_data(buffer: &ExtantBuffer) -> *const c_char {
    buffer.0.as_ptr().cast()
}

/// Their number, without that zero.
#[unsafe(no_mangle)]
pub extern "C" fn extant_buffer_size(buffer: &ExtantBuffer) -> usize {
    buffer.0.len() - 1
}

/// Frees a buffer.
#[unsafe(no_mangle)]
pub extern "C" fn extant_buffer_free(buffer: Option<Box<ExtantBuffer>>) {
    drop(buffer);
}
