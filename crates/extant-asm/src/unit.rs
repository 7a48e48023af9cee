//! What a piece of assembly text comes to. It refers to symbols by their names, until it is [linked](super::link).

use std::ops::Range;

use extant_object::{FixupKind, FrameRule, SectionKind, SymbolKind, Visibility};

/// The assembled form of one statement, or of a module's `asm`.
#[derive(Debug, Default)]
pub struct Unit {
    /// The first is where the text starts.
    pub fragments: Vec<Fragment>,
    pub(super) declarations: Vec<(String, Declaration)>,
    /// The labels whose sections count only if nothing has defined them yet.
    pub(super) guarded: Vec<String>,
}

impl Unit {
    /// Whether the bytes of the first fragment are all there is to it.
    pub fn is_only_bytes(&self) -> bool {
        let is_plain =
            |only: &Fragment| only.fields.is_empty() && only.literals.is_empty() && only.frame_directives.is_empty();
        self.declarations.is_empty() && matches!(&self.fragments[..], [only] if is_plain(only))
    }
}

/// All that a unit puts into one section.
#[derive(Debug, Default)]
pub struct Fragment {
    /// None for the function that a statement is in.
    pub(super) section: Option<NamedSection>,
    /// In bytes.
    pub align: u64,
    pub bytes: Vec<u8>,
    pub(super) fields: Vec<Field>,
    /// The parts that are data, if the section is for code and the ABI wants that known.
    pub(super) literals: Vec<Range<u32>>,
    /// Each after its offset.
    pub(super) frame_directives: Vec<(u32, FrameDirective)>,
}

impl Fragment {
    pub(super) fn is_code(&self) -> bool {
        self.section.as_ref().is_none_or(|section| section.kind.executable)
    }
}

#[derive(Clone, Debug)]
pub(super) struct NamedSection {
    pub name: String,
    pub kind: SectionKind,
    /// The signature of its comdat, or `?` for that of the function.
    pub group: Option<String>,
}

/// An offset in one of a unit's fragments.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Place {
    pub fragment: usize,
    pub offset: u32,
}

/// Something with an address.
#[derive(Clone, Debug)]
pub(super) enum Referent {
    Name(String),
    Place(Place),
}

/// Bytes that hold the address of `target`, plus `addend`.
#[derive(Debug)]
pub(super) struct Field {
    pub offset: u32,
    pub holder: Holder,
    pub target: Referent,
    pub addend: i64,
}

#[derive(Debug)]
pub(super) enum Holder {
    Instruction(&'static FixupKind),
    /// A word of this many bytes, perhaps measured from another address.
    Data(u8, Option<Referent>),
}

/// What the text says of a symbol.
#[derive(Debug)]
pub(super) enum Declaration {
    /// It is at this offset from there.
    At(Referent, i64),
    Global,
    Weak,
    Visibility(Visibility),
    Kind(SymbolKind),
    Size(u64),
    /// It has this name too, which ends in a version.
    Version(String),
}

/// One of the `.cfi_*` directives.
#[derive(Clone, Copy, Debug)]
pub(super) enum FrameDirective {
    Start,
    End,
    Rule(FrameRule),
    /// The frame's address is this much further from its register.
    Adjust(i32),
    /// This register is saved at this offset from the one that gives the frame's address.
    SavedNearBase(u16, i32),
}
