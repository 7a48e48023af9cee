//! An optimising compiler that reads LLVM IR and writes machine code, without LLVM.
//!
//! ```
//! use extant::{FileType, Module, Options};
//!
//! let ir = "define i32 @answer() {\n  ret i32 42\n}";
//! let mut options = Options::default();
//! options.triple = Some("aarch64-unknown-linux-gnu".into());
//! options.file_type = FileType::Object;
//!
//! let object = Module::parse("answer.ll", ir.as_bytes())?.compile(&options)?.into_bytes()?;
//! assert!(object.starts_with(b"\x7fELF"));
//! # Ok::<(), extant::Error>(())
//! ```
//!
//! A [`Module`] comes from [text or bitcode](Module::parse), or from a [`builder`]. It becomes [an object or assembly
//! text](Module::compile), or a [`Jit`] that runs in this process:
//!
//! ```
//! # #[cfg(all(target_os = "linux", target_env = "gnu"))] {
//! use extant::{Host, Module, Options};
//!
//! let ir = "define i32 @double(i32 %x) {\n  %y = shl i32 %x, 1\n  ret i32 %y\n}";
//! let jit = unsafe { Module::parse("double.ll", ir.as_bytes())?.jit(&Options::default(), &Host::default()) }?;
//! let double: unsafe extern "C" fn(i32) -> i32 = jit.function("double")?;
//! assert_eq!(unsafe { double(21) }, 42);
//! # }
//! # Ok::<(), extant::Error>(())
//! ```
//!
//! An [`Engine`] holds any number of modules, which come and go. Any number of threads can compile at once.

mod architecture;
pub mod builder;
mod error;
#[doc(hidden)]
pub mod internal;
#[allow(unsafe_code, reason = "this runs compiled code; each block says why it is sound")]
mod jit;
mod module;
mod options;

pub use architecture::Architecture;
pub use error::Error;
pub use jit::{Engine, FunctionPointer, Handle, Host, Jit, JitFunction, ModuleId, Scalar, Symbol};
pub use module::{Compiled, Module};
pub use options::{
    Compression, FileType, FloatAbi, FramePointer, Inspection, OptLevel, Optimizer, Options, RelocationModel,
};
