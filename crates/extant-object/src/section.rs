//! Sections, and the groups in which the linker keeps or drops them.

use std::borrow::Cow;

use crate::{SymbolId, abi};

const SHF_X86_64_LARGE: abi::SectionFlags = abi::SectionFlags(0x1000_0000);

/// An index into [`Object::groups`](crate::Object::groups).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(pub u32);

/// Sections that the linker keeps or drops together.
#[derive(Clone, Debug)]
pub struct Group {
    /// The signature.
    pub name: Box<[u8]>,
    /// The symbol of that name, if there is one.
    pub symbol: Option<SymbolId>,
    /// Whether the linker keeps only the first group with this signature.
    pub deduplicate: bool,
}

/// What a section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Contents {
    /// Bytes that mean nothing to the linker.
    Bytes,
    /// Zeros, which take no room in the file.
    Zeros,
    /// Constants of this many bytes each, of which the linker keeps one copy.
    Constants(u8),
    /// Zero-terminated strings with characters of this many bytes, of which the linker keeps one copy.
    Strings(u8),
    /// Pointers to functions that run before the shared libraries are initialized.
    PreInitializers,
    /// Pointers to functions that run before `main`.
    Initializers,
    /// Pointers to functions that run at exit.
    Finalizers,
    /// Notes for the linker and the loader.
    Notes,
    /// Arm's index of unwind entries, for one section of code.
    UnwindIndex,
    /// Build attributes.
    Attributes,
}

/// A section's type and flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionKind {
    /// What it holds.
    pub contents: Contents,
    /// Whether it is in the running program's memory.
    pub loaded: bool,
    /// Whether the program, or the loader, may write to it.
    pub writable: bool,
    /// Whether it may be run.
    pub executable: bool,
    /// Whether each thread gets a copy.
    pub thread_local: bool,
    /// Whether the linker keeps it even if nothing refers to it.
    pub retained: bool,
    /// On x86-64, whether the linker puts it after all that code reaches by 32 bits.
    pub large: bool,
}

impl SectionKind {
    /// As `.comment`.
    pub const UNLOADED: Self = SectionKind {
        contents: Contents::Bytes,
        loaded: false,
        writable: false,
        executable: false,
        thread_local: false,
        retained: false,
        large: false,
    };
    /// As `.rodata`.
    pub const READ_ONLY: Self = SectionKind { loaded: true, ..Self::UNLOADED };
    /// As `.text`.
    pub const CODE: Self = SectionKind { executable: true, ..Self::READ_ONLY };
    /// As `.data`.
    pub const DATA: Self = SectionKind { writable: true, ..Self::READ_ONLY };
    /// As `.tdata`.
    pub const THREAD_DATA: Self = SectionKind { thread_local: true, ..Self::DATA };

    /// The same flags, with other contents.
    pub const fn holding(self, contents: Contents) -> Self {
        SectionKind { contents, ..self }
    }

    /// The size of the units that the linker may merge.
    pub(crate) fn merged_entry_size(self) -> Option<u8> {
        match self.contents {
            Contents::Constants(size) | Contents::Strings(size) => Some(size),
            _ => None,
        }
    }
}

/// Where an atom goes. Atoms with equal sections share one; sections that share only a name stay apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    /// Any bytes but zero.
    pub name: Cow<'static, [u8]>,
    /// Its type and flags.
    pub kind: SectionKind,
    /// The group that it belongs to.
    pub group: Option<GroupId>,
    /// The function or variable whose own section this is, where several sections have the same name.
    pub owner: Option<SymbolId>,
}

impl Section {
    /// A section outside any group.
    pub const fn new(name: &'static [u8], kind: SectionKind) -> Self {
        Section { name: Cow::Borrowed(name), kind, group: None, owner: None }
    }

    /// The same, with a name that is not a constant.
    pub fn named(name: Vec<u8>, kind: SectionKind) -> Self {
        Section { name: name.into(), ..Section::new(b"", kind) }
    }

    /// The section `NAME.suffix`.
    pub fn with_suffix(self, suffix: &[u8]) -> Self {
        Section { name: [&self.name, &b"."[..], suffix].concat().into(), ..self }
    }

    /// The flags that it has, each with the letter that stands for it in assembly text.
    pub(crate) fn flags(&self) -> impl Iterator<Item = (abi::SectionFlags, char)> {
        let kind = self.kind;
        let all = [
            (kind.loaded, abi::SHF_ALLOC, 'a'),
            (kind.writable, abi::SHF_WRITE, 'w'),
            (kind.executable, abi::SHF_EXECINSTR, 'x'),
            (kind.merged_entry_size().is_some(), abi::SHF_MERGE, 'M'),
            (matches!(kind.contents, Contents::Strings(_)), abi::SHF_STRINGS, 'S'),
            (kind.contents == Contents::UnwindIndex, abi::SHF_LINK_ORDER, 'o'),
            (kind.thread_local, abi::SHF_TLS, 'T'),
            (self.group.is_some(), abi::SHF_GROUP, 'G'),
            (kind.large, SHF_X86_64_LARGE, 'l'),
            (kind.retained, abi::SHF_GNU_RETAIN, 'R'),
        ];
        all.into_iter().filter(|&(has, ..)| has).map(|(_, flag, letter)| (flag, letter))
    }
}
