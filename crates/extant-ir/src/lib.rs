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

mod error;
mod floats;
mod index;
mod intrinsics;
pub mod limits;
mod model;
mod print;
pub mod spelling;
pub mod support;
#[cfg(test)]
mod tests;
mod verify;

pub use cranelift_entity::EntityRef;
pub use error::{Error, Pos, Result};
pub use extant_graph::Block;
pub use index::{Index, KeyHash};
pub use intrinsics::Intrinsic;
pub use model::attributes::{Attr, AttrBuilder, AttrSet, AttrSetId, AttrValue, Attributes};
pub use model::body::{Body, Bundle, Call, CallSite, CallSiteId, DebugRecord, RecordKind};
pub use model::compact::Compactor;
pub use model::constants::{Const, ConstExpr, InlineAsm, Label};
pub use model::copy::Copier;
pub use model::debug::{DiKey, DiKind, DiNode, DiValue, DiVocabulary, di_flags, dw_op};
pub use model::instruction::{
    Access, CallConv, Detail, Flags, FloatPredicate, Inst, InstData, IntPredicate, Opcode, Ordering, RmwOp, TailKind,
};
pub use model::layout::{Align, DataLayout};
pub use model::metadata::{Location, Md, MdKind, Metadata};
pub use model::module::{
    Comdat, ComdatId, ComdatKind, DllStorage, Function, Global, GlobalId, GlobalKind, Linkage, Module, TlsModel,
    UnnamedAddr, Variable, Visibility,
};
pub use model::pool::{Interner, View};
pub use model::types::{FloatKind, FunctionType, StructType, Type, TypeKind};
pub use model::value::{Value, ValueKind};
pub use print::{print_function, print_module};
pub use verify::{Verifier, verify_module};
