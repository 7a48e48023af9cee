//! Internal to extant: machine IR and the description of a machine.
//!
//! Generic and target MIR are one data structure, rewritten in place.
//!
//! - A [`Function`] is in SSA form until register allocation. Virtual registers have a [`Ty`];
//!   pointers are integers. The bits of a register above its type's width are undefined.
//! - Constants, addresses of symbols and of stack slots, and undefined values are [`Leaf`]s:
//!   interned registers that no instruction defines and that may be used anywhere. Selection folds
//!   or materialises every one.
//! - Where a value must be in a certain physical register, the operand says so ([`Constraint`]).
//!   Before allocation only reserved physical registers, such as the stack pointer, are operands.
//! - Each block ends in one terminator, which names its successors as [`Operand::Edge`]s, and every
//!   edge can be split. Only the last lowering before emission makes fall-through implicit.
//! - Condition flags are not values. They never live across a call or a block boundary, and their
//!   producers and consumers do not move.
//! - Debug information is not in the instruction stream: each instruction has an [`Origin`].

mod builder;
mod condition_flags;
mod control_flow;
mod copies;
mod entities;
mod error;
mod exceptions;
pub mod facts;
mod float_format;
mod frame;
mod frame_layout;
mod function;
mod inst;
mod machine;
pub mod op;
mod operand;
mod settings;
mod sparse_set;
#[cfg(test)]
mod tests;
pub mod text;
mod ty;
mod users;
mod vector;
mod verify;

pub use builder::{Builder, Operands};
pub use condition_flags::{flag_readers, flags_are_live_after, retest_readers};
pub use control_flow::{ControlFlow, EdgeSplitter};
pub use copies::Forwarding;
pub use cranelift_entity::{EntityRef, SecondaryMap};
pub use entities::{
    BlockData, Def, Inst, JumpTable, Leaf, Origin, Reg, Slot, Symbol, SymbolData, SymbolKind, TlsModel,
};
pub use error::Unsupported;
pub use exceptions::{Clause, Exceptions, LandingPad, TypeId};
pub use extant_graph::Block;
pub use float_format::FloatFormat;
pub use frame::{Convention, Frame, FrameEvent, SlotData, SlotKind};
pub use frame_layout::FrameLayout;
pub use function::{Function, Position};
pub use inst::{Access, AtomicOp, Flags, InstData, Ordering};
pub use machine::{ClassDesc, InstDesc, Machine, Opcode, PhysReg, Properties, RegClass, RegDesc, Units};
pub use operand::{ClobberSet, Constraint, Operand, Pred, Weight};
pub use settings::{EntryHook, Hardening, Key, Settings, Signing, Zeroing};
pub use sparse_set::SparseSet;
pub use ty::{Shape, Ty};
pub use users::Users;
pub use vector::{VectorMatch, pack, unpack};
pub use verify::{Fault, OperandCheck, OperandRules, Stage, Verifier};
