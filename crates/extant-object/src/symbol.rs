//! The names that code and data refer to.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, entity_impl};

/// An index into the [`SymbolTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub u32);
entity_impl!(SymbolId);

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// This object alone. The name is only a hint, and stays out of the file where it can.
    Private,
    /// This object, and debuggers.
    Local,
    /// Every object.
    Global,
    /// Every object; another definition may replace it, and there need be none.
    Weak,
}

/// How far a global symbol is seen from the executable or shared library that it is linked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Everywhere, and another library may interpose it.
    Default,
    /// Not outside.
    Hidden,
    /// Everywhere, but it is never interposed.
    Protected,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Not stated: `STT_NOTYPE`.
    Unknown,
    /// Code.
    Function,
    /// A variable.
    Data,
    /// A variable that each thread has a copy of.
    ThreadLocal,
    /// An ifunc: a resolver that the loader calls to learn the real address.
    IndirectFunction,
}

/// Where a symbol's address comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Another object.
    Undefined,
    /// The atom whose `symbol` it is.
    Defined,
    /// This number.
    Absolute(u64),
    /// A common symbol: zeroed memory that the linker allocates.
    Common {
        /// In bytes.
        align: u64,
    },
    /// A place in the atom of another symbol.
    Alias {
        /// A symbol whose value is [`Value::Defined`].
        base: SymbolId,
        /// In bytes.
        offset: i64,
    },
    /// The same, where handwritten assembly defines it. It has no size but its own.
    Label {
        /// A symbol whose value is [`Value::Defined`].
        base: SymbolId,
        /// In bytes.
        offset: i64,
    },
}

/// A name for an address.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Any bytes but zero.
    pub name: Box<[u8]>,
    /// Who can see it.
    pub binding: Binding,
    /// How far a global one is seen.
    pub visibility: Visibility,
    /// What it names.
    pub kind: SymbolKind,
    /// Where its address comes from.
    pub value: Value,
    /// Its size in bytes. A function has none here, and takes its atom's.
    pub size: Option<u64>,
}

impl Symbol {
    /// A global symbol that another object defines.
    pub fn undefined(name: Box<[u8]>) -> Self {
        Symbol {
            name,
            binding: Binding::Global,
            visibility: Visibility::Default,
            kind: SymbolKind::Unknown,
            value: Value::Undefined,
            size: None,
        }
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.binding, Binding::Private | Binding::Local)
    }
}

/// The symbols of an object.
#[derive(Clone, Debug)]
pub struct SymbolTable {
    symbols: PrimaryMap<SymbolId, Symbol>,
    label_prefix: Vec<u8>,
}

impl SymbolTable {
    /// A table in which each symbol's id is its position in `symbols`.
    pub fn new(symbols: Vec<Symbol>) -> Self {
        // Labels share the assembler's name space with the user's symbols, which may begin with `.L` too.
        let visible = symbols.iter().filter(|symbol| symbol.binding != Binding::Private);
        let clashing = visible.filter_map(|symbol| symbol.name.strip_prefix(b".L"));
        let underscores = clashing.map(|rest| rest.iter().take_while(|&&byte| byte == b'_').count() + 1).max();
        let mut label_prefix = b".L".to_vec();
        label_prefix.resize(2 + underscores.unwrap_or(0), b'_');
        SymbolTable { symbols: symbols.into(), label_prefix }
    }

    /// Adds a symbol.
    pub fn push(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol)
    }

    /// Every symbol, in order.
    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter()
    }

    pub(crate) fn len(&self) -> usize {
        self.symbols.len()
    }

    /// Appends the name that a label has in files.
    pub(crate) fn write_label_name(&self, label: Label, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.label_prefix);
        out.extend_from_slice(label.role.tag().as_bytes());
        write_decimal(label.owner.0, out);
        out.push(b'_');
        write_decimal(label.number, out);
    }

    /// Appends the name that a symbol has in files.
    pub(crate) fn write_symbol_name(&self, id: SymbolId, out: &mut Vec<u8>) {
        let Symbol { name, binding, .. } = &self[id];
        if *binding != Binding::Private {
            return out.extend_from_slice(name);
        }
        out.extend_from_slice(&self.label_prefix);
        // Names that begin with a capital are kept for labels.
        if name.first().is_some_and(|first| !first.is_ascii_uppercase()) && name.iter().all(|&b| is_plain(b)) {
            out.extend_from_slice(name);
        } else {
            out.push(b'P');
            write_decimal(id.0, out);
        }
    }
}

/// Whether every assembler takes this byte inside a name without quotes.
pub(crate) fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

fn write_decimal(number: u32, out: &mut Vec<u8>) {
    use std::io::Write;
    write!(out, "{number}").expect("a vector takes any bytes");
}

impl Index<SymbolId> for SymbolTable {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id]
    }
}

impl IndexMut<SymbolId> for SymbolTable {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id]
    }
}

/// What a label marks. Each role numbers its labels separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The start of the owner's definition in this object, even if the symbol itself is interposed.
    Begin,
    /// A machine block.
    Block,
    /// An IR block whose address is taken, perhaps by another function.
    Address,
    /// An entry of the constant pool.
    Constant,
    /// A jump table.
    JumpTable,
    /// The exception table.
    ExceptionTable,
    /// The unwinding opcodes of a function, where they do not fit its index entry.
    UnwindTable,
    /// A word that holds the owner's address. The object defines it for any data that refers to it.
    Pointer,
    /// An end of a range of instructions that may throw.
    CallSite,
    /// An instruction that another one refers to.
    Instruction,
    /// A string of the debug information, by its offset.
    String,
}

impl Role {
    fn tag(self) -> &'static str {
        match self {
            Role::Begin => "BEGIN",
            Role::Block => "BB",
            Role::Address => "ADDR",
            Role::Constant => "CPI",
            Role::JumpTable => "JTI",
            Role::ExceptionTable => "EXCEPT",
            Role::UnwindTable => "UNWIND",
            Role::Pointer => "REF",
            Role::CallSite => "CALL",
            Role::Instruction => "TMP",
            Role::String => "STR",
        }
    }
}

/// A local label. Its name is derived from its owner, so threads can make labels independently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The function or variable that it belongs to.
    pub owner: SymbolId,
    /// What it marks.
    pub role: Role,
    /// Which of the owner's labels of that role it is.
    pub number: u32,
}

impl Label {
    /// The label of a role that an owner has only one of.
    pub fn sole(owner: SymbolId, role: Role) -> Self {
        Label { owner, role, number: 0 }
    }
}

/// Something whose address can be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A symbol of the table.
    Symbol(SymbolId),
    /// A label of any atom.
    Label(Label),
    /// An index into [`Atom::imports`](crate::Atom::imports). Only a fixup has one, until its atom is added.
    Import(u32),
}
