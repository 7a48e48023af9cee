//! The directives that choose a section.

use extant_object::{Contents, SectionKind};
use rustc_hash::FxHashMap;

use super::statement::Statement;
use super::unit::NamedSection;

/// The sections that some statements use, and which each statement is in.
#[derive(Default)]
pub(super) struct Sections {
    /// The first is where the text starts.
    pub all: Vec<Option<NamedSection>>,
    /// For each statement, an index into `all`; none if all that it does is to change the section.
    pub of_statement: Vec<Option<usize>>,
    pub current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
    /// The index for each name and group.
    indices: FxHashMap<(String, Option<String>), usize>,
}

impl Sections {
    pub fn new(statements: &[Statement], first: Option<NamedSection>) -> Sections {
        let indices = first.iter().map(|first| ((first.name.clone(), None), 0)).collect();
        let mut sections = Sections { all: vec![first], indices, ..Sections::default() };
        for statement in statements {
            let is_change = matches!(statement, Statement::Directive { name, arguments } if sections.change(name, arguments).is_some());
            sections.of_statement.push((!is_change).then_some(sections.current));
        }
        sections
    }

    fn change(&mut self, directive: &str, arguments: &str) -> Option<()> {
        let words: Vec<&str> = arguments.split(',').map(|word| word.trim().trim_matches('"')).collect();
        let (current, previous) = (self.current, self.previous);
        (self.current, self.previous) = match (directive, arguments) {
            (".text" | ".data" | ".bss", "") => (self.find(&[directive])?, current),
            (".section" | ".pushsection", _) => (self.find(&words)?, current),
            (".previous", "") => (previous, current),
            (".popsection", "") => self.pushed.pop()?,
            _ => return None,
        };
        self.pushed.extend((directive == ".pushsection").then_some((current, previous)));
        Some(())
    }

    /// A section keeps the flags that it was first given.
    fn find(&mut self, words: &[&str]) -> Option<usize> {
        let wanted = NamedSection::parse(words)?;
        Some(*self.indices.entry((wanted.name.clone(), wanted.group.clone())).or_insert_with(|| {
            self.all.push(Some(wanted));
            self.all.len() - 1
        }))
    }
}

impl NamedSection {
    /// The section of `NAME, "FLAGS", @TYPE, ENTRY_SIZE, GROUP, comdat`, where all but the name are optional.
    pub fn parse(mut words: &[&str]) -> Option<NamedSection> {
        let mut next = || words.split_off_first().copied();
        let name = next().filter(|name| !name.is_empty() && !name.contains('\0'))?;
        let (mut kind, flags) = (usual_kind(name), next().unwrap_or_default());
        for flag in flags.chars() {
            match flag {
                'a' => kind.loaded = true,
                'w' => kind.writable = true,
                'x' => kind.executable = true,
                'T' => kind.thread_local = true,
                'R' => kind.retained = true,
                // Ignoring the merge flags is safe: they only save space.
                'M' | 'S' | 'G' | '?' => {}
                _ => return None,
            }
        }
        if let Some(contents) = next() {
            kind.contents = match contents.trim_start_matches(['@', '%']) {
                "progbits" => Contents::Bytes,
                "nobits" => Contents::Zeros,
                "note" => Contents::Notes,
                "init_array" => Contents::Initializers,
                "fini_array" => Contents::Finalizers,
                "preinit_array" => Contents::PreInitializers,
                _ => return None,
            };
        }
        if flags.contains('M') {
            next()?;
        }
        let group = if flags.contains('G') {
            Some(next().filter(|_| next() == Some("comdat"))?)
        } else {
            flags.contains('?').then_some("?")
        };
        next().is_none().then(|| NamedSection { name: name.into(), kind, group: group.map(Into::into) })
    }
}

/// The type and flags that a section has by its name.
fn usual_kind(name: &str) -> SectionKind {
    match name.strip_prefix('.').and_then(|rest| rest.split('.').next()).unwrap_or_default() {
        "text" | "init" | "fini" => SectionKind::CODE,
        "rodata" => SectionKind::READ_ONLY,
        "data" => SectionKind::DATA,
        "bss" => SectionKind::DATA.holding(Contents::Zeros),
        "tdata" => SectionKind::THREAD_DATA,
        "tbss" => SectionKind::THREAD_DATA.holding(Contents::Zeros),
        "init_array" => SectionKind::DATA.holding(Contents::Initializers),
        "fini_array" => SectionKind::DATA.holding(Contents::Finalizers),
        "preinit_array" => SectionKind::DATA.holding(Contents::PreInitializers),
        "note" => SectionKind::UNLOADED.holding(Contents::Notes),
        _ => SectionKind::UNLOADED,
    }
}
