//! `module asm`: sections, symbols and their versions. Each symbol starts an atom of its own.

use extant_object::{
    Atom, Binding, Contents, Label, Object, Role, Section, SectionKind, Style, Symbol, SymbolId, SymbolKind, Value,
    Visibility,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Target;
use crate::asm::source::{self, Statement};
use crate::asm::{Assembler, Line};

const TEXT: Section = Section::new(b".text", SectionKind::CODE);
const LARGEST_ALIGN_LOG2: i64 = 16;

struct Reader<'a> {
    object: &'a mut Object,
    assembler: &'a dyn Assembler,
    symbols: FxHashMap<Box<[u8]>, SymbolId>,
    /// The atom being filled, and its statements.
    atom: Atom,
    statements: Vec<Statement>,
    previous_section: Section,
    pushed_sections: Vec<Section>,
    defined: Vec<SymbolId>,
    exported: FxHashSet<SymbolId>,
    /// A symbol's name, and the same with a version.
    versions: Vec<(String, String)>,
}

/// Adds what `text` defines to an object that has all its other atoms.
pub(super) fn add(text: &[u8], target: &dyn Target, needs_listing: bool, object: &mut Object) -> Result<(), String> {
    let assembler = crate::asm::assembler(target)?;
    let named = object.symbols.iter().filter(|(_, symbol)| symbol.binding != Binding::Private);
    let mut reader = Reader {
        symbols: named.map(|(id, symbol)| (symbol.name.clone(), id)).collect(),
        object,
        assembler,
        atom: Atom::new(TEXT, assembler.instruction_align() as u64),
        statements: Vec::new(),
        previous_section: TEXT,
        pushed_sections: Vec::new(),
        defined: Vec::new(),
        exported: FxHashSet::default(),
        versions: Vec::new(),
    };
    let text = str::from_utf8(text).map_err(|_| "`module asm` that is not UTF-8 is not supported")?;
    source::split(text, assembler).into_iter().try_for_each(|statement| reader.read(statement))?;
    reader.start_atom(TEXT)?;
    for id in reader.defined.iter().filter(|id| !reader.exported.contains(id)) {
        reader.object.symbols[*id].binding = Binding::Local;
    }
    for (name, versioned) in std::mem::take(&mut reader.versions) {
        if needs_listing {
            reader.object.directives += &format!("\t.symver\t{name}, {versioned}\n");
        } else {
            reader.add_version(&name, &versioned)?;
        }
    }
    Ok(())
}

impl Reader<'_> {
    fn read(&mut self, statement: Statement) -> Result<(), String> {
        match &statement {
            Statement::Label(name) if !name.starts_with(".L") && name.parse::<u32>().is_err() => {
                return self.define(name);
            }
            Statement::Directive { name, arguments } => {
                let words: Vec<&str> = arguments.split(',').map(str::trim).collect();
                if let Some(section) = self.section(name, &words) {
                    self.previous_section = self.atom.section.clone();
                    return self.start_atom(section);
                }
                if let Some(align) = alignment(name, arguments) {
                    self.start_atom(self.atom.section.clone())?;
                    self.atom.align = self.atom.align.max(align);
                    return Ok(());
                }
                if self.describe_symbol(name, &words).is_some() {
                    return Ok(());
                }
            }
            _ => {}
        }
        self.statements.push(statement);
        Ok(())
    }

    /// Ends the current atom, unless it holds nothing yet.
    fn start_atom(&mut self, section: Section) -> Result<(), String> {
        if self.statements.is_empty() && self.atom.symbol.is_none() && self.atom.section == section {
            return Ok(());
        }
        let align = if section.kind.executable { self.assembler.instruction_align() } else { 1 };
        let mut atom = std::mem::replace(&mut self.atom, Atom::new(section, align as u64));
        let statements = std::mem::take(&mut self.statements);
        let bytes = source::assemble(&statements, self.assembler)?;
        if atom.section.kind.executable {
            atom.labels.extend(atom.symbol.map(|owner| (Label::sole(owner, Role::Begin), 0)));
            (atom.bytes, atom.listing) = (bytes, Some(source::listing(&statements).into_bytes()));
        } else {
            atom.push_bytes(&bytes, Style::Numbers(1));
        }
        if atom.size() > 0 || atom.symbol.is_some() {
            self.object.add_atom(atom);
        }
        Ok(())
    }

    fn symbol(&mut self, name: &str) -> SymbolId {
        let table = &mut self.object.symbols;
        *self
            .symbols
            .entry(name.as_bytes().into())
            .or_insert_with_key(|name| table.push(Symbol::undefined(name.clone())))
    }

    fn define(&mut self, name: &str) -> Result<(), String> {
        self.start_atom(self.atom.section.clone())?;
        let id = self.symbol(name);
        if std::mem::replace(&mut self.object.symbols[id].value, Value::Defined) != Value::Undefined {
            return Err(format!("the symbol `{name}` is defined twice"));
        }
        self.atom.symbol = Some(id);
        self.defined.push(id);
        Ok(())
    }

    /// The section that a directive goes to, if it is of that kind.
    fn section(&mut self, directive: &str, words: &[&str]) -> Option<Section> {
        match (directive, words) {
            (".text" | ".data", [""]) => named_section(&[directive]),
            (".previous", [""]) => Some(self.previous_section.clone()),
            (".popsection", [""]) => self.pushed_sections.pop(),
            (".section", _) => named_section(words),
            (".pushsection", _) => {
                named_section(words).inspect(|_| self.pushed_sections.push(self.atom.section.clone()))
            }
            _ => None,
        }
    }

    fn describe_symbol(&mut self, directive: &str, words: &[&str]) -> Option<()> {
        let name = *words.first().filter(|name| source::is_name(name))?;
        let change: fn(&mut Symbol) = match (directive, &words[1..]) {
            (".globl" | ".global", []) => |_| {},
            (".weak", []) => |symbol| symbol.binding = Binding::Weak,
            (".hidden", []) => |symbol| symbol.visibility = Visibility::Hidden,
            (".protected", []) => |symbol| symbol.visibility = Visibility::Protected,
            (".type", ["@function" | "%function"]) => |symbol| symbol.kind = SymbolKind::Function,
            (".type", ["@object" | "%object"]) => |symbol| symbol.kind = SymbolKind::Data,
            // A symbol gets the size of its atom anyway.
            (".size", [size]) if size.replace(' ', "").strip_prefix(".-") == Some(name) => return Some(()),
            (".symver", [versioned]) if matches!(versioned.matches('@').count(), 1 | 2) => {
                self.versions.push((name.to_owned(), (*versioned).to_owned()));
                return Some(());
            }
            _ => return None,
        };
        let id = self.symbol(name);
        let symbol = &mut self.object.symbols[id];
        change(symbol);
        if matches!(directive, ".globl" | ".global" | ".weak") {
            symbol.binding = if symbol.binding == Binding::Local { Binding::Global } else { symbol.binding };
            self.exported.insert(id);
        }
        Some(())
    }

    /// A reference takes the versioned name, and a definition gets it as a second one.
    fn add_version(&mut self, name: &str, versioned: &str) -> Result<(), String> {
        let id = self.symbol(name);
        let symbols = &mut self.object.symbols;
        let renamed = Symbol { name: versioned.as_bytes().into(), ..symbols[id].clone() };
        match renamed.value {
            Value::Undefined => symbols[id] = renamed,
            Value::Defined => _ = symbols.push(Symbol { value: Value::Alias { base: id, offset: 0 }, ..renamed }),
            Value::Alias { .. } => _ = symbols.push(renamed),
            Value::Common { .. } => return Err(format!("the `common` symbol `{name}` cannot have a version")),
        }
        Ok(())
    }
}

fn alignment(directive: &str, arguments: &str) -> Option<u64> {
    let mut line = Line { rest: arguments, distance_to: &|_| None };
    let align = match directive {
        ".p2align" => 1 << line.immediate(0..=LARGEST_ALIGN_LOG2)?,
        ".balign" => line.immediate(1..=1 << LARGEST_ALIGN_LOG2)? as u64,
        _ => return None,
    };
    Some(align).filter(|align| align.is_power_of_two() && line.is_done())
}

/// The section of `.section NAME, "FLAGS", @TYPE`.
fn named_section(words: &[&str]) -> Option<Section> {
    let name = words[0].trim_matches('"');
    let stem = name.split('.').nth(1).filter(|_| name.starts_with('.'));
    let kind = match (words.get(1).map(|flags| flags.trim_matches('"')), stem) {
        (_, Some("bss" | "tbss" | "tdata" | "init_array" | "fini_array" | "preinit_array")) => return None,
        (Some("ax" | "xa"), _) | (None, Some("text")) => SectionKind::CODE,
        (Some("aw" | "wa"), _) | (None, Some("data")) => SectionKind::DATA,
        (Some("a"), _) | (None, Some("rodata")) => SectionKind::READ_ONLY,
        (Some("") | None, _) => SectionKind::UNLOADED,
        _ => return None,
    };
    let kind = match words.get(2..).unwrap_or_default() {
        ["@note" | "%note"] => kind.holding(Contents::Notes),
        [] if stem == Some("note") => kind.holding(Contents::Notes),
        [] | ["@progbits" | "%progbits"] => kind,
        _ => return None,
    };
    (!name.is_empty() && !name.contains('\0')).then(|| Section {
        name: name.as_bytes().to_vec().into(),
        kind,
        group: None,
    })
}
