//! A compiler back end that reads LLVM IR and writes machine code, without LLVM.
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
//! There is no global state, so any number of threads can compile at once.

mod architecture;
mod error;
mod mir;
mod module;
mod options;

pub use architecture::Architecture;
pub use error::Error;
#[doc(hidden)]
pub use mir::run_mir_passes;
pub use module::{Compiled, Module};
pub use options::{FileType, Inspection, OptLevel, Options, RelocationModel};
