//! The things that instructions refer to.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "%");

/// An instruction. Its number says nothing about its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A piece of the stack frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// Something with an address that the linker or the emitter fills in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);
entity_impl!(Symbol, "sym");

/// The index of the IR instruction that some code was made for. It gives the place for errors, the source
/// line, and the position among debug records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Origin(pub u32);

impl Origin {
    /// Code that belongs to no IR instruction, such as the prologue.
    pub const NONE: Origin = Origin(u32::MAX);
}

/// A value that needs no instruction to define it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Leaf {
    /// These bits, sign-extended to the element's width, in every lane. Floats are bits too.
    Constant(i64),
    /// The address of a symbol that is not thread-local, plus an offset.
    Symbol(Symbol, i64),
    /// The address of a slot, plus an offset.
    Slot(Slot, i64),
    /// Undefined or poison: each use may see another value.
    Undefined,
}

/// Where a register's value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Def {
    /// Nowhere, as yet or any more.
    Missing,
    /// It is a result of this instruction.
    Inst(Inst),
    /// It is a leaf.
    Leaf(Leaf),
}

/// What a [`Symbol`] stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SymbolKind {
    /// The module's global with this index.
    Global(u32),
    /// A function or variable of the run-time libraries.
    Runtime(&'static str),
    /// An entry of [`Function::pool`](crate::Function::pool).
    Pool(u32),
    /// An entry of [`Function::jump_tables`](crate::Function::jump_tables).
    JumpTable(u32),
    /// The block whose [`BlockData::address_of`] is `block`, in the module's global `function`.
    BlockAddress {
        /// The index of the global.
        function: u32,
        /// The IR's label for the block.
        block: u32,
    },
}

/// How code finds a thread-local variable, from the most general way to the fastest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum TlsModel {
    /// In any module, even one loaded later.
    GeneralDynamic,
    /// In this module.
    LocalDynamic,
    /// In a module that is loaded at start-up.
    InitialExec,
    /// In this module, which is the executable.
    LocalExec,
}

/// A symbol, with what selection needs to know to address it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SymbolData {
    /// What it stands for.
    pub kind: SymbolKind,
    /// Whether its address can be formed relative to the code, without the global offset table.
    pub is_direct: bool,
    /// For a thread-local variable, the model to use.
    pub tls: Option<TlsModel>,
    /// The power of two that its address is known to be a multiple of.
    pub align_log2: u8,
    /// Its size in bytes, or zero if that is unknown. An offset within it cannot overflow a relocation.
    pub size: u64,
}

impl SymbolData {
    /// A symbol that this object defines, of which nothing else is known.
    pub fn local(kind: SymbolKind) -> SymbolData {
        SymbolData { kind, is_direct: true, tls: None, align_log2: 0, size: 0 }
    }

    /// A symbol of the run-time libraries.
    pub fn runtime(name: &'static str) -> SymbolData {
        SymbolData { is_direct: false, ..SymbolData::local(SymbolKind::Runtime(name)) }
    }
}

/// The destinations of an indexed jump.
///
/// Each entry counts among the edges of the one terminator that names the table's symbol, so
/// redirecting an edge leaves the table as it is.
#[derive(Clone, Debug, Default)]
pub struct JumpTable {
    /// For each index, which edge it takes.
    pub entries: Vec<u32>,
}

/// A basic block.
#[derive(Clone, Copy, Debug, Default)]
pub struct BlockData {
    pub(crate) first: PackedOption<Inst>,
    pub(crate) last: PackedOption<Inst>,
    /// How often it is expected to run for each call of the function.
    pub frequency: f32,
    /// The power of two that its address should be a multiple of.
    pub align_log2: u8,
    /// The IR label whose `blockaddress` is this block's address. Such a block is never bypassed or merged.
    pub address_of: Option<u32>,
}
