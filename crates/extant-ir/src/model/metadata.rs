//! Metadata.

use crate::model::pool::{Pool, Slot, Span};
use crate::{DiKey, DiKind, DiNode, DiValue, Interner, Value, View};

/// The handle of a piece of metadata. Equal nodes may have different handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Md(pub(crate) Slot);

impl Md {
    /// `null`.
    pub const NULL: Md = Md(Slot((1 << 29) - 1));

    /// None for `null`.
    #[inline]
    pub fn non_null(self) -> Option<Md> {
        (self != Md::NULL).then_some(self)
    }

    /// A dense number, if the metadata belongs to the module and so means the same in every body.
    #[inline]
    pub fn module_index(self) -> Option<usize> {
        (!self.0.is_local()).then_some(self.0.index())
    }
}

impl Default for Md {
    fn default() -> Self {
        Md::NULL
    }
}

/// A place in the source program: `!DILocation`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The line, or 0 if the code belongs to none.
    pub line: u32,
    /// The column, or 0.
    pub column: u16,
    /// The enclosing subprogram or lexical block.
    pub scope: Md,
    /// The location of the call that this code was inlined into, or null.
    pub inlined_at: Md,
    /// Whether the front end made the code up.
    pub implicit: bool,
    /// Which source statement the instruction serves, for stepping; 0 if that is unknown.
    pub atom_group: u32,
    /// The instruction's precedence within its group.
    pub atom_rank: u8,
}

/// What an [`Md`] stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metadata<'a> {
    /// `null`.
    Null,
    /// `!"text"`.
    String(&'a [u8]),
    /// A constant.
    Value(Value),
    /// `!{...}`.
    Tuple(&'a [Md]),
    /// `!DILocation(...)`.
    Location(Location),
    /// `!DIExpression(...)`: DWARF operations, each followed by its arguments.
    Expression(&'a [u64]),
    /// Any other node of debug information.
    Debug(DiNode<'a>),
}

/// The name under which metadata is attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MdKind {
    /// `!dbg`. An instruction keeps its own apart, in [`crate::Body::location`].
    Dbg,
    /// `!prof`.
    Prof,
    /// `!range`.
    Range,
    /// `!invariant.load`.
    InvariantLoad,
    /// `!nontemporal`.
    NonTemporal,
    /// `!nonnull`.
    NonNull,
    /// `!unpredictable`.
    Unpredictable,
    /// `!align`.
    Align,
    /// `!noundef`.
    NoUndef,
    /// `!llvm.loop`.
    Loop,
    /// `!tbaa`.
    Tbaa,
    /// `!alias.scope`.
    AliasScope,
    /// `!noalias`.
    NoAlias,
    /// `!DIAssignID`.
    AssignId,
    /// `!associated`.
    Associated,
    /// `!exclude`.
    Exclude,
    /// `!func_sanitize`.
    FuncSanitize,
    /// `!pcsections`.
    PcSections,
    /// Any other name, held as a metadata string.
    Other(Md),
}

impl MdKind {
    const NAMED: [(MdKind, &str); 18] = [
        (MdKind::Tbaa, "tbaa"),
        (MdKind::Dbg, "dbg"),
        (MdKind::Loop, "llvm.loop"),
        (MdKind::Prof, "prof"),
        (MdKind::Range, "range"),
        (MdKind::InvariantLoad, "invariant.load"),
        (MdKind::NonTemporal, "nontemporal"),
        (MdKind::NonNull, "nonnull"),
        (MdKind::Unpredictable, "unpredictable"),
        (MdKind::Align, "align"),
        (MdKind::NoUndef, "noundef"),
        (MdKind::AliasScope, "alias.scope"),
        (MdKind::NoAlias, "noalias"),
        (MdKind::AssignId, "DIAssignID"),
        (MdKind::Associated, "associated"),
        (MdKind::Exclude, "exclude"),
        (MdKind::FuncSanitize, "func_sanitize"),
        (MdKind::PcSections, "pcsections"),
    ];
}

#[derive(Clone, Copy, Debug)]
enum Stored {
    Null,
    String(Span<u8>),
    Value(Value),
    Tuple(Span<Md>),
    Location(Location),
    Expression(Span<u64>),
    Debug(DiKind, Span<(DiKey, DiValue)>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MetadataTable {
    nodes: Vec<Stored>,
    distinct: Vec<bool>,
    operands: Vec<Md>,
    words: Vec<u64>,
    fields: Vec<(DiKey, DiValue)>,
}

impl MetadataTable {
    /// The handles of all its metadata.
    pub fn handles(&self, local: bool) -> impl ExactSizeIterator<Item = Md> + use<> {
        (0..self.nodes.len()).map(move |index| Md(Slot::new(index, local)))
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.distinct.clear();
        self.operands.clear();
        self.words.clear();
        self.fields.clear();
    }
}

impl<'a> View<'a> {
    /// What `md` stands for.
    #[inline]
    pub fn metadata(self, md: Md) -> Metadata<'a> {
        if md == Md::NULL {
            return Metadata::Null;
        }
        let Pool { metadata: table, bytes, .. } = self.pool(md.0);
        match table.nodes[md.0.index()] {
            Stored::Null => Metadata::Null,
            Stored::String(text) => Metadata::String(text.of(bytes)),
            Stored::Value(value) => Metadata::Value(value),
            Stored::Tuple(operands) => Metadata::Tuple(operands.of(&table.operands)),
            Stored::Location(location) => Metadata::Location(location),
            Stored::Expression(words) => Metadata::Expression(words.of(&table.words)),
            Stored::Debug(kind, fields) => Metadata::Debug(DiNode { kind, fields: fields.of(&table.fields) }),
        }
    }

    /// Whether the node is `distinct`.
    pub fn is_distinct(self, md: Md) -> bool {
        md != Md::NULL && self.pool(md.0).metadata.distinct[md.0.index()]
    }

    /// The operands of a tuple; empty for anything else.
    pub fn md_tuple(self, md: Md) -> &'a [Md] {
        if let Metadata::Tuple(operands) = self.metadata(md) { operands } else { &[] }
    }

    /// The text, if `md` is a string.
    pub fn md_string(self, md: Md) -> Option<&'a [u8]> {
        if let Metadata::String(text) = self.metadata(md) { Some(text) } else { None }
    }

    /// The constant, if `md` is one.
    pub fn md_value(self, md: Md) -> Option<Value> {
        if let Metadata::Value(value) = self.metadata(md) { Some(value) } else { None }
    }

    /// The number, zero-extended, if `md` is an integer constant of up to 64 bits.
    pub fn md_u64(self, md: Md) -> Option<u64> {
        self.as_u64(self.md_value(md)?)
    }

    /// The place, if `md` is a location.
    pub fn md_location(self, md: Md) -> Option<Location> {
        if let Metadata::Location(location) = self.metadata(md) { Some(location) } else { None }
    }

    /// The node, if `md` is debug information other than a location or an expression.
    pub fn md_debug(self, md: Md) -> Option<DiNode<'a>> {
        if let Metadata::Debug(node) = self.metadata(md) { Some(node) } else { None }
    }

    /// The operations of an expression; empty for anything else.
    pub fn md_expression(self, md: Md) -> &'a [u64] {
        if let Metadata::Expression(words) = self.metadata(md) { words } else { &[] }
    }

    /// The name of `kind`, without the `!`.
    pub fn md_kind_name(self, kind: MdKind) -> &'a [u8] {
        match kind {
            MdKind::Other(name) => self.md_string(name),
            _ => MdKind::NAMED.iter().find(|&&(named, _)| named == kind).map(|(_, name)| name.as_bytes()),
        }
        .unwrap_or_default()
    }
}

impl crate::Module {
    /// Makes null of each constant in the module's metadata for which `is_gone` holds.
    pub fn forget_metadata_values(&mut self, mut is_gone: impl FnMut(View, Value) -> bool) {
        for index in 0..self.pool.metadata.nodes.len() {
            if matches!(self.pool.metadata.nodes[index], Stored::Value(value) if is_gone(self.view(), value)) {
                self.pool.metadata.nodes[index] = Stored::Null;
            }
        }
    }
}

impl Interner<'_> {
    /// Adds a piece of metadata that is not `distinct`.
    pub fn metadata(&mut self, metadata: Metadata) -> Md {
        let md = self.reserve_metadata();
        self.define_metadata(md, metadata, false);
        md
    }

    /// A handle for a node that is referred to before it is defined.
    pub fn reserve_metadata(&mut self) -> Md {
        let (Pool { metadata: table, .. }, local) = self.own();
        table.nodes.push(Stored::Null);
        table.distinct.push(false);
        Md(Slot::new(table.nodes.len() - 1, local))
    }

    /// Defines a node that this interner reserved.
    pub fn define_metadata(&mut self, md: Md, metadata: Metadata, distinct: bool) {
        let (Pool { metadata: table, bytes, .. }, _) = self.own();
        table.distinct[md.0.index()] = distinct;
        table.nodes[md.0.index()] = match metadata {
            Metadata::Null => Stored::Null,
            Metadata::String(text) => Stored::String(Span::push(bytes, text)),
            Metadata::Value(value) => Stored::Value(value),
            Metadata::Tuple(operands) => Stored::Tuple(Span::push(&mut table.operands, operands)),
            Metadata::Location(location) => Stored::Location(location),
            Metadata::Expression(words) => Stored::Expression(Span::push(&mut table.words, words)),
            Metadata::Debug(node) => Stored::Debug(node.kind, Span::push(&mut table.fields, node.fields)),
        };
    }

    /// A new node for `!llvm.loop`, with these properties.
    pub fn loop_id(&mut self, properties: &[Md]) -> Md {
        let id = self.reserve_metadata();
        self.define_metadata(id, Metadata::Tuple(&[&[id], properties].concat()), true);
        id
    }

    /// The kind of attachment called `name`.
    pub fn md_kind(&mut self, name: &[u8]) -> MdKind {
        match MdKind::NAMED.iter().find(|(_, known)| known.as_bytes() == name) {
            Some(&(kind, _)) => kind,
            None => MdKind::Other(self.metadata(Metadata::String(name))),
        }
    }
}
