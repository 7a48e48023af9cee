//! What the symbols and blocks of MIR are called in the object.

use extant_mir::{Block, EntityRef, SymbolData, SymbolKind};
use extant_object::{Label, Role, SymbolId, SymbolTable, Target};

/// A global's place within a definition of this module.
///
/// A linker lets a shared library's code reach an exported symbol only through the GOT or the PLT. Where the IR
/// promises that the symbol is not interposed, the code names this place instead.
#[derive(Clone, Copy, Debug)]
pub struct LocalAlias {
    /// The function or variable that holds it.
    pub base: SymbolId,
    /// In bytes.
    pub offset: i64,
}

impl LocalAlias {
    /// The label, and the offset from it.
    pub fn address(self) -> (Target, i64) {
        (Target::Label(Label::sole(self.base, Role::Begin)), self.offset)
    }
}

/// The names that one function sees.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    /// The function.
    pub owner: SymbolId,
    /// A symbol for each of the module's globals, at the same index.
    pub symbols: &'a SymbolTable,
    /// Indexed by global.
    pub local_aliases: &'a [Option<LocalAlias>],
}

/// What a symbol of MIR turns out to be.
pub enum Name {
    /// Something in the object, and an offset from it.
    Known(Target, i64),
    /// A name that the module may or may not declare.
    Runtime(&'static str),
}

impl Names<'_> {
    /// One of the function's own labels.
    pub fn label(self, role: Role, number: u32) -> Label {
        Label { owner: self.owner, role, number }
    }

    /// The label of `block`.
    pub fn block(self, block: Block) -> Label {
        self.label(Role::Block, block.index() as u32)
    }

    /// What `symbol` is in the object.
    pub fn symbol(self, symbol: &SymbolData) -> Name {
        let label = match symbol.kind {
            SymbolKind::Global(index) => {
                let alias = self.local_aliases[index as usize].filter(|_| symbol.is_direct);
                let (target, offset) = alias.map_or((Target::Symbol(SymbolId(index)), 0), LocalAlias::address);
                return Name::Known(target, offset);
            }
            SymbolKind::Runtime(name) => return Name::Runtime(name),
            SymbolKind::Pool(index) => self.label(Role::Constant, index),
            SymbolKind::JumpTable(index) => self.label(Role::JumpTable, index),
            SymbolKind::BlockAddress { function, block } => {
                Label { owner: SymbolId(function), role: Role::Address, number: block }
            }
        };
        Name::Known(Target::Label(label), 0)
    }
}
