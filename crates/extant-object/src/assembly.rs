//! Writes assembly text, in the dialect that GNU `as` and `llvm-mc` share.
//!
//! Functions bring their instructions as text. This adds sections, symbols and data, such that assembling the result
//! gives the sections that [`Object::write_elf`] writes.

use std::io::Write;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ehabi;
use crate::frame::{INDIRECT, RELATIVE};
use crate::layout::Layout;
use crate::relocate::relocate;
use crate::{
    Atom, Binding, Contents, Error, Listing, Object, Reference, Section, SectionKind, Style, SymbolId, SymbolKind,
    Target, Value, Visibility,
};

impl Object {
    /// Writes the object as assembly text. Every atom of code must have its listing.
    pub fn write_assembly(mut self, out: &mut dyn Write) -> Result<(), Error> {
        // What no ELF file can hold is reported here, with its place, and not later by the assembler.
        let layout = Layout::new(&self)?;
        relocate(&mut self, &layout)?;
        let used = self.used_symbols();
        self.check_names(&layout, &used)?;

        let mut printer = Printer { object: &self, text: Listing::new(&self.symbols) };
        printer.header();
        let unique_numbers = unique_numbers(&layout);
        let mut current = None;
        let mut atoms = self.atoms.iter().zip(&layout.atoms).filter(|(atom, _)| !atom.is_handwritten);
        while let Some((atom, place)) = atoms.next() {
            if current.replace(place.section) != Some(place.section) {
                printer.section(&atom.section, unique_numbers[place.section as usize]);
            }
            printer.open_atom(atom);
            if let Some(listing) = &atom.listing {
                printer.text.drain_into(out)?;
                out.write_all(listing)?;
            } else {
                printer.data(atom);
            }
            printer.close_atom(atom);
            if self.machine.uses_ehabi() && atom.is_function() {
                let has_handlers = atom.frame.as_ref().is_some_and(|frame| frame.personality.is_some());
                printer.unwind_entry(atom, has_handlers.then(|| atoms.next()).flatten().map(|(handlers, _)| handlers));
            }
        }
        for (id, _) in self.symbols.iter() {
            printer.symbol_without_atom(id, used[id], &layout);
        }
        Ok(printer.text.drain_into(out)?)
    }

    /// Whether each symbol is defined or referred to.
    fn used_symbols(&self) -> SecondaryMap<SymbolId, bool> {
        let mut used = SecondaryMap::from_iter(self.symbols.iter().map(|(id, s)| (id, s.value != Value::Undefined)));
        for atom in &self.atoms {
            for target in atom.fixups.iter().map(|fixup| fixup.target).chain(atom.references.iter().map(|r| r.target)) {
                if let Target::Symbol(id) = target {
                    used[id] = true;
                }
            }
        }
        used
    }

    /// Refuses names with a line break, for which the two assemblers have no common spelling.
    fn check_names(&self, layout: &Layout, used: &SecondaryMap<SymbolId, bool>) -> Result<(), Error> {
        let visible = self.symbols.iter().filter(|&(id, symbol)| used[id] && symbol.binding != Binding::Private);
        let symbols = visible.map(|(id, symbol)| (Some(id), &*symbol.name));
        let sections = layout.sections.iter().flat_map(|placed| {
            let owner = self.atoms[placed.atoms[0] as usize].owner();
            let group = placed.section.group.map(|group| &*self.groups[group.0 as usize].name);
            [&*placed.section.name].into_iter().chain(group).map(move |name| (owner, name))
        });
        match symbols.chain(sections).find(|(_, name)| name.contains(&b'\n')) {
            Some((owner, name)) => Err(Error::at(
                owner,
                format!("assembly text cannot spell the name `{}`; write an object file", name.escape_ascii()),
            )),
            None => Ok(()),
        }
    }
}

/// Numbers the sections that the assembler would otherwise take for an earlier one, or for one of its own.
fn unique_numbers(layout: &Layout) -> Vec<Option<u32>> {
    let mut first_kinds: FxHashMap<_, _> = PREDEFINED.iter().map(|s| ((&*s.name, s.group), s.kind)).collect();
    let sections = (1..).zip(layout.sections.iter().map(|placed| &placed.section));
    sections
        .map(|(n, s)| {
            (s.owner.is_some() || *first_kinds.entry((&*s.name, s.group)).or_insert(s.kind) != s.kind).then_some(n)
        })
        .collect()
}

/// The sections that have a directive of their own name.
static PREDEFINED: [Section; 3] = [
    Section::new(b".text", SectionKind::CODE),
    Section::new(b".data", SectionKind::DATA),
    Section::new(b".bss", SectionKind::DATA.holding(Contents::Zeros)),
];

struct Printer<'a> {
    object: &'a Object,
    text: Listing<'a>,
}

impl Printer<'_> {
    fn header(&mut self) {
        self.text.push(&self.object.directives);
        if !self.object.source_name.is_empty() {
            self.text.push("\t.file\t");
            self.text.string(&self.object.source_name);
            self.text.push("\n");
        }
        for name in &self.object.producers {
            self.text.push("\t.ident\t");
            self.text.string(name);
            self.text.push("\n");
        }
    }

    fn section(&mut self, section: &Section, unique: Option<u32>) {
        if PREDEFINED.contains(section) {
            return writeln!(self.text, "\t{}", section.name.escape_ascii());
        }
        self.text.push("\t.section\t");
        self.text.name(&section.name);
        let flags: String = section.flags().map(|(_, letter)| letter).collect();
        let contents = match section.kind.contents {
            Contents::Bytes | Contents::Constants(_) | Contents::Strings(_) => "progbits",
            Contents::Zeros => "nobits",
            Contents::PreInitializers => "preinit_array",
            Contents::Initializers => "init_array",
            Contents::Finalizers => "fini_array",
            Contents::Notes => "note",
            Contents::UnwindIndex | Contents::Attributes => unreachable!("the assembler makes those itself"),
        };
        write!(self.text, ",\"{flags}\",{}{contents}", self.object.machine.type_sigil);
        if let Some(size) = section.kind.merged_entry_size() {
            write!(self.text, ",{size}");
        }
        if let Some(group) = section.group {
            let group = &self.object.groups[group.0 as usize];
            self.text.push(",");
            self.text.name(&group.name);
            self.text.push(if group.deduplicate { ",comdat" } else { "" });
        }
        if let Some(number) = unique {
            write!(self.text, ",unique,{number}");
        }
        self.text.push("\n");
    }

    /// Writes a directive whose first operand is a symbol.
    fn directive(&mut self, name: &str, id: SymbolId, rest: std::fmt::Arguments<'_>) {
        write!(self.text, "\t{name}\t");
        self.text.symbol(id);
        writeln!(self.text, "{rest}");
    }

    fn attributes(&mut self, id: SymbolId) {
        let symbol = &self.object.symbols[id];
        match symbol.binding {
            Binding::Global => self.directive(".globl", id, format_args!("")),
            Binding::Weak => self.directive(".weak", id, format_args!("")),
            Binding::Private | Binding::Local => {}
        }
        match symbol.visibility {
            Visibility::Hidden => self.directive(".hidden", id, format_args!("")),
            Visibility::Protected => self.directive(".protected", id, format_args!("")),
            Visibility::Default => {}
        }
        let kind = match symbol.kind {
            SymbolKind::Unknown => return,
            SymbolKind::Function => "function",
            SymbolKind::Data => "object",
            SymbolKind::ThreadLocal => "tls_object",
            SymbolKind::IndirectFunction => "gnu_indirect_function",
        };
        self.directive(".type", id, format_args!(",{}{kind}", self.object.machine.type_sigil));
    }

    fn open_atom(&mut self, atom: &Atom) {
        if let Some(id) = atom.symbol {
            self.attributes(id);
        }
        if atom.align > 1 {
            writeln!(self.text, "\t.p2align\t{}", atom.align.ilog2());
        }
        if let Some(id) = atom.symbol {
            self.text.symbol(id);
            self.text.push(":\n");
        }
        if self.object.machine.uses_ehabi() {
            return self.text.push(if atom.is_function() { "\t.fnstart\n" } else { "" });
        }
        let Some(frame) = &atom.frame else { return };
        self.text.push(if frame.uses_b_key { "\t.cfi_startproc\n\t.cfi_b_key_frame\n" } else { "\t.cfi_startproc\n" });
        if let Some(routine) = frame.personality {
            write!(self.text, "\t.cfi_personality {}, ", INDIRECT.0);
            self.text.symbol(self.object.personality_pointers[&routine]);
            self.text.push("\n");
        }
        if let Some(table) = frame.exception_table {
            write!(self.text, "\t.cfi_lsda {}, ", RELATIVE.0);
            self.text.label(table);
            self.text.push("\n");
        }
    }

    /// Ends an Arm function with how to unwind out of it, and with its exception table.
    fn unwind_entry(&mut self, function: &Atom, handlers: Option<&Atom>) {
        let opcodes = function.frame.as_deref().map(ehabi::opcodes);
        match opcodes.as_deref() {
            None => self.text.push("\t.cantunwind\n"),
            Some([]) => {}
            Some(opcodes) => {
                let bytes: String = opcodes.iter().map(|byte| format!(", {byte:#04x}")).collect();
                writeln!(self.text, "\t.unwind_raw\t0{bytes}");
            }
        }
        if let Some((handlers, routine)) = handlers.zip(function.frame.as_ref().and_then(|frame| frame.personality)) {
            self.directive(".personality", routine, format_args!("\n\t.handlerdata"));
            self.data(handlers);
        }
        self.text.push("\t.fnend\n");
    }

    fn close_atom(&mut self, atom: &Atom) {
        if atom.frame.is_some() && !self.object.machine.uses_ehabi() {
            self.text.push("\t.cfi_endproc\n");
        }
        let Some(id) = atom.symbol else { return };
        if let Some(size) = self.object.symbols[id].size {
            self.directive(".size", id, format_args!(", {size}\n"));
        } else {
            self.text.push("\t.size\t");
            self.text.symbol(id);
            self.text.push(", .-");
            self.text.symbol(id);
            self.text.push("\n\n");
        }
    }

    fn symbol_without_atom(&mut self, id: SymbolId, used: bool, layout: &Layout) {
        let symbol = &self.object.symbols[id];
        match symbol.value {
            Value::Defined => {}
            Value::Label { .. } if symbol.is_local() => {}
            Value::Undefined | Value::Label { .. } => {
                let ordinary = symbol.binding == Binding::Global && symbol.visibility == Visibility::Default;
                if used && !ordinary {
                    self.attributes(id);
                }
            }
            Value::Common { align } => {
                self.attributes(id);
                self.directive(".comm", id, format_args!(",{},{align}", symbol.size.unwrap_or(0)));
            }
            Value::Absolute(address) => {
                self.attributes(id);
                self.directive(".set", id, format_args!(", {address}"));
            }
            Value::Alias { base, offset } => {
                self.attributes(id);
                self.text.push("\t.set\t");
                self.text.symbol(id);
                self.text.push(", ");
                self.text.symbol(base);
                self.text.addend(offset);
                self.text.push("\n");
                if let Some(size) = symbol.size.and(layout.size(id)) {
                    self.directive(".size", id, format_args!(", {size}"));
                }
            }
        }
    }

    fn data(&mut self, atom: &Atom) {
        let mut labels = atom.labels.iter().peekable();
        let mut references = atom.references.iter().peekable();
        let mut runs = atom.runs.iter().peekable();
        let mut at = 0;
        loop {
            while let Some(&(label, _)) = labels.next_if(|&&(_, offset)| offset == at) {
                self.text.define_label(label);
            }
            while runs.next_if(|&&(_, end)| end <= at).is_some() {}
            let Some(&&(style, run_end)) = runs.peek() else { break };
            if let Some(word) = references.next_if(|word| word.offset == at) {
                self.reference(word);
                at += u32::from(word.size);
                continue;
            }
            let stops = [labels.peek().map(|&&(_, offset)| offset), references.peek().map(|word| word.offset)];
            let end = stops.into_iter().flatten().fold(run_end, u32::min);
            self.run(&atom.bytes[at as usize..end as usize], style);
            at = end;
        }
        if atom.trailing_zeros > 0 {
            writeln!(self.text, "\t.zero\t{}", atom.trailing_zeros);
        }
    }

    fn reference(&mut self, word: &Reference) {
        write!(self.text, "\t{}\t", number_directive(word.size));
        self.text.target(word.target);
        if let Some(base) = word.base {
            self.text.push("-");
            self.text.target(base);
        }
        self.text.addend(word.addend);
        self.text.push("\n");
    }

    fn run(&mut self, bytes: &[u8], style: Style) {
        match style {
            Style::Zeros => writeln!(self.text, "\t.zero\t{}", bytes.len()),
            Style::Text => {
                let (directive, text) = bytes.strip_suffix(&[0]).map_or((".ascii", bytes), |text| (".asciz", text));
                write!(self.text, "\t{directive}\t");
                self.text.string(text);
                self.text.push("\n");
            }
            Style::Numbers(size) => {
                for number in bytes.chunks(size.into()) {
                    let value = number.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
                    writeln!(self.text, "\t{}\t{value}", number_directive(size));
                }
            }
        }
    }
}

fn number_directive(size: u8) -> &'static str {
    match size {
        1 => ".byte",
        2 => ".short",
        4 => ".long",
        _ => ".quad",
    }
}
