//! Internal to extant: LLVM IR in memory, its verifier and its printer.
//!
//! A [`Module`] holds what all functions share, and is frozen once it has been read. Each function's
//! instructions live in a [`Body`], which interns whatever the module lacks in tables of its own. So
//! bodies can be read, changed and dropped on separate threads. A [`View`] joins the two for look-ups,
//! and an [`Interner`] for additions.
//!
//! [`Type`] and [`Value`] are 32-bit handles that are equal exactly when they mean the same. Scalar
//! types, small integers, zero, `undef` and `poison` are encoded in the handle and need no table.

#[macro_use]
mod keywords;

mod attributes;
mod body;
mod compact;
mod constants;
mod debug;
mod edit;
mod error;
mod floats;
mod import;
mod index;
mod instruction;
mod intrinsics;
mod layout;
pub mod limits;
mod metadata;
mod module;
mod pool;
mod print;
pub mod spelling;
pub mod support;
#[cfg(test)]
mod tests;
mod types;
mod value;
mod verify;

pub use attributes::{Attr, AttrBuilder, AttrSet, AttrSetId, AttrValue, Attributes};
pub use body::{Body, Bundle, Call, CallSite, CallSiteId, DebugRecord, RecordKind};
pub use compact::Compactor;
pub use constants::{Const, ConstExpr, InlineAsm, Label};
pub use cranelift_entity::EntityRef;
pub use debug::{DiKey, DiKind, DiNode, DiValue, DiVocabulary, di_flags, dw_op};
pub use error::{Error, Pos, Result};
pub use extant_graph::Block;
pub use index::{Index, KeyHash};
pub use instruction::{
    Access, CallConv, Detail, Flags, FloatPredicate, Inst, InstData, IntPredicate, Opcode, Ordering, RmwOp, TailKind,
};
pub use intrinsics::Intrinsic;
pub use layout::{Align, DataLayout};
pub use metadata::{Location, Md, MdKind, Metadata};
pub use module::{
    Comdat, ComdatId, ComdatKind, DllStorage, Function, Global, GlobalId, GlobalKind, Linkage, Module, TlsModel,
    UnnamedAddr, Variable, Visibility,
};
pub use pool::{Interner, View};
pub use print::{print_function, print_module};
pub use types::{FloatKind, FunctionType, StructType, Type, TypeKind};
pub use value::{Value, ValueKind};
pub use verify::{Verifier, verify_module};
