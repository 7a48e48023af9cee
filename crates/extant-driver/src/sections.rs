//! Chooses the section of each function and variable, by the names and rules that linker scripts expect from LLVM.

use extant_codegen::emit::constant_section;
use extant_ir::{Attr, Const, EntityRef, Error, Global, GlobalId, Result, UnnamedAddr, Value};
use extant_object::{Atom, Contents, Reference, Section, SectionKind, Target};

use super::address::{global_of, symbol_of};
use super::plan::Plan;
use crate::special::group_of;

const ZEROS: SectionKind = SectionKind::DATA.holding(Contents::Zeros);
const THREAD_ZEROS: SectionKind = SectionKind::THREAD_DATA.holding(Contents::Zeros);

/// The sections whose name, with or without a further `.suffix`, decides their kind.
const BY_NAME: [(&str, SectionKind); 8] = [
    (".bss", ZEROS),
    (".sbss", ZEROS),
    (".tbss", THREAD_ZEROS),
    (".tdata", SectionKind::THREAD_DATA),
    (".preinit_array", SectionKind::DATA.holding(Contents::PreInitializers)),
    (".init_array", SectionKind::DATA.holding(Contents::Initializers)),
    (".fini_array", SectionKind::DATA.holding(Contents::Finalizers)),
    (".note", SectionKind::READ_ONLY.holding(Contents::Notes)),
];

fn kind_by_name(name: &[u8]) -> Option<SectionKind> {
    let matches = |stem: &str| name.strip_prefix(stem.as_bytes()).is_some_and(|rest| matches!(rest, [] | [b'.', ..]));
    BY_NAME.iter().find(|(stem, _)| matches(stem)).map(|&(_, kind)| kind)
}

fn named_section(global: &Global) -> Option<&[u8]> {
    global.section.as_deref().filter(|name| !name.is_empty())
}

impl Plan<'_> {
    /// Whether a global's section is its own, for the linker to keep or drop by itself.
    pub fn stands_alone(&self, id: GlobalId) -> bool {
        let global = &self.module[id];
        let by_option = match global.as_function() {
            Some(_) => self.options.function_sections,
            None => self.options.data_sections,
        };
        by_option || global.comdat.is_some() || self.retained[id.index()]
    }

    pub fn function_section(&self, id: GlobalId) -> Section {
        let global = &self.module[id];
        let attributes = self.function_attributes(id);
        // Before LLVM 19, `#pragma clang section` gave an attribute.
        let by_pragma =
            attributes.string("implicit-section-name").filter(|name| !name.is_empty() && !name.contains(&0));
        if let Some(name) = by_pragma.or(named_section(global)) {
            return self.finish(id, Section::named(name.to_vec(), SectionKind::CODE));
        }
        let name: &[u8] = match (attributes.has(Attr::Hot), attributes.has(Attr::Cold)) {
            (true, _) if self.options.optimize => b".text.hot",
            (_, true) if self.options.optimize => b".text.unlikely",
            _ => b".text",
        };
        self.finish(id, self.own_if_asked(id, Section::new(name, SectionKind::CODE)))
    }

    /// The section for a variable whose initializer came to `atoms`.
    pub fn variable_section(&self, id: GlobalId, initializer: Value, atoms: &[Atom]) -> Result<Section> {
        let global = &self.module[id];
        let variable = global.as_variable().expect("only a variable has an initializer");
        let is_zero = atoms.iter().all(|atom| atom.references.is_empty() && atom.bytes.iter().all(|&byte| byte == 0));
        let mut references = atoms.iter().flat_map(|atom| &atom.references);
        let is_relocated = self.options.position_independent && references.any(|word| self.needs_loader(word));
        // The attributes come from `#pragma clang section`. As in llc, they outrank a named section.
        let (name, kind, attribute): (&[u8], _, _) = match (global.tls.is_some(), variable.constant) {
            (true, _) if is_zero => (b".tbss", THREAD_ZEROS, None),
            (true, _) => (b".tdata", SectionKind::THREAD_DATA, None),
            (_, true) if is_relocated => (b".data.rel.ro", SectionKind::DATA, Some("relro-section")),
            (_, true) => (b".rodata", SectionKind::READ_ONLY, Some("rodata-section")),
            _ if is_zero => (b".bss", ZEROS, Some("bss-section")),
            _ => (b".data", SectionKind::DATA, Some("data-section")),
        };
        let is_large = self.module.view().is_large(id, self.large_data_threshold);
        let (name, kind) = match name.strip_prefix(b".") {
            Some(b"bss") if is_large => (&b".lbss"[..], SectionKind { large: true, ..kind }),
            Some(b"rodata") if is_large => (&b".lrodata"[..], SectionKind { large: true, ..kind }),
            _ if is_large => (&b".ldata"[..], SectionKind { large: true, ..kind }),
            _ => (name, kind),
        };
        let explicit = named_section(global).map(|name| (name, kind.holding(Contents::Bytes)));
        let by_pragma = || Some((self.module.view().attrs(variable.attributes).string(attribute?)?, kind));
        let section = if let Some((name, kind)) = by_pragma().or(explicit) {
            let kind = kind_by_name(name).unwrap_or(kind);
            let is_spelled = !name.is_empty() && !name.contains(&0);
            if !is_spelled
                || (kind.contents == Contents::Zeros && !is_zero)
                || kind.thread_local != global.tls.is_some()
            {
                let message = format!("section `{}` cannot hold this variable", name.escape_ascii());
                return Err(Error::new(global.pos, message));
            }
            Section::named(name.to_vec(), kind)
        } else if let ([atom], SectionKind::READ_ONLY) = (atoms, kind)
            && let Some(section) = self.mergeable_section(id, initializer, atom)
        {
            section
        } else {
            self.own_if_asked(id, Section::new(name, kind))
        };
        Ok(self.finish(id, section))
    }

    fn needs_loader(&self, word: &Reference) -> bool {
        word.base.is_none() || matches!(word.target, Target::Symbol(id) if !self.module[global_of(id)].dso_local)
    }

    /// The section in which the linker may merge a constant with its equals.
    fn mergeable_section(&self, id: GlobalId, initializer: Value, atom: &Atom) -> Option<Section> {
        let (global, view) = (&self.module[id], self.module.view());
        let is_pinned = global.comdat.is_some() || self.retained[id.index()];
        if global.unnamed_addr != Some(UnnamedAddr::Global) || is_pinned || !atom.references.is_empty() {
            return None;
        }
        let width = view.dense_element_size(global.value_type).filter(|&width| width <= 4);
        let is_string = |width: usize| match view.constant(initializer) {
            Some(Const::Data(bytes)) => {
                bytes.chunks(width).position(|unit| unit.iter().all(|&byte| byte == 0)) == Some(bytes.len() / width - 1)
            }
            _ => atom.size() == width as u64,
        };
        match width.filter(|&width| is_string(width)) {
            Some(1) if atom.align == 1 => Some(Section::new(b".rodata.str1.1", strings(1))),
            Some(width) if atom.align >= width as u64 => {
                let name = format!(".rodata.str{width}.{}", atom.align).into_bytes();
                Some(Section::named(name, strings(width as u8)))
            }
            _ => constant_section(atom.size()).filter(|_| atom.align <= atom.size()),
        }
    }

    fn own_if_asked(&self, id: GlobalId, section: Section) -> Section {
        match self.stands_alone(id) {
            true if self.options.unique_section_names => section.with_suffix(&self.symbols[symbol_of(id)].name),
            true => Section { owner: Some(symbol_of(id)), ..section },
            false => section,
        }
    }

    fn finish(&self, id: GlobalId, section: Section) -> Section {
        let kind = SectionKind { retained: self.retained[id.index()], ..section.kind };
        Section { kind, group: group_of(&self.module[id]), ..section }
    }
}

fn strings(width: u8) -> SectionKind {
    SectionKind::READ_ONLY.holding(Contents::Strings(width))
}
