//! Assembly text under construction, and the spelling of names and strings in it.

use std::fmt;
use std::io::Write;

use crate::symbol::is_plain;
use crate::{Label, SymbolId, SymbolTable, Target};

/// Assembly text. It is bytes, because a symbol's name need not be UTF-8; `write!` appends to it and cannot fail.
pub struct Listing<'a> {
    symbols: &'a SymbolTable,
    text: Vec<u8>,
}

impl<'a> Listing<'a> {
    /// An empty listing.
    pub fn new(symbols: &'a SymbolTable) -> Self {
        Listing { symbols, text: Vec::new() }
    }

    /// The text so far, which is taken out of the listing.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.text)
    }

    /// Appends text as it is.
    pub fn push(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    /// Appends formatted text; this is what `write!` calls.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        self.text.write_fmt(arguments).expect("a vector takes any bytes");
    }

    /// Appends a symbol's name, in quotes if it needs them.
    pub fn name(&mut self, name: &[u8]) {
        if is_identifier(name) && !resembles_register(name) {
            return self.text.extend_from_slice(name);
        }
        self.text.push(b'"');
        for &byte in name {
            if matches!(byte, b'"' | b'\\') {
                self.text.push(b'\\');
            }
            self.text.push(byte);
        }
        self.text.push(b'"');
    }

    /// What [`name`](Self::name) wrote, without any quotes, if those only told it from a register's.
    pub fn unquoted(spelling: &[u8]) -> Option<String> {
        let name = spelling.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(spelling);
        is_identifier(name).then(|| name.escape_ascii().to_string())
    }

    /// Appends the name of a symbol of the table.
    pub fn symbol(&mut self, id: SymbolId) {
        let symbol = &self.symbols[id];
        match symbol.binding {
            crate::Binding::Private => self.symbols.write_symbol_name(id, &mut self.text),
            _ => self.name(&symbol.name),
        }
    }

    /// Appends the name of a label.
    pub fn label(&mut self, label: Label) {
        self.symbols.write_label_name(label, &mut self.text);
    }

    /// Appends the line that defines a label.
    pub fn define_label(&mut self, label: Label) {
        self.label(label);
        self.push(":\n");
    }

    /// Appends the name of a symbol or a label. An import is written by its [`name`](Self::name).
    pub fn target(&mut self, target: Target) {
        match target {
            Target::Symbol(id) => self.symbol(id),
            Target::Label(label) => self.label(label),
            Target::Import(_) => unreachable!("only the atom knows the names of its imports"),
        }
    }

    /// Appends `+N` or `-N`, or nothing for zero.
    pub fn addend(&mut self, addend: i64) {
        if addend != 0 {
            write!(self, "{addend:+}");
        }
    }

    /// Appends a string literal.
    pub(crate) fn string(&mut self, bytes: &[u8]) {
        self.text.push(b'"');
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.text.extend([b'\\', byte]),
                b'\n' => self.push("\\n"),
                b'\t' => self.push("\\t"),
                b' '..=b'~' => self.text.push(byte),
                _ => write!(self, "\\{byte:03o}"),
            }
        }
        self.text.push(b'"');
    }

    /// Moves the text so far to `out`.
    pub(crate) fn drain_into(&mut self, out: &mut dyn Write) -> std::io::Result<()> {
        out.write_all(&self.text)?;
        self.text.clear();
        Ok(())
    }
}

fn is_identifier(name: &[u8]) -> bool {
    let opens_well = name.first().is_some_and(|&first| !first.is_ascii_digit() && first != b'$');
    opens_well && name != b"." && name.iter().all(|&byte| is_plain(byte))
}

/// Whether `llvm-mc` might read a name as a register's, on any target: one or two letters and a number, or a few others.
fn resembles_register(name: &[u8]) -> bool {
    const OTHERS: [&str; 8] = ["wsp", "wzr", "xzr", "ffr", "nzcv", "fpcr", "fpsr", "fpmr"];
    match name.iter().take_while(|byte| byte.is_ascii_alphabetic()).count() {
        letters @ (1 | 2) => name.get(letters).map_or(letters == 2, u8::is_ascii_digit),
        _ => OTHERS.iter().any(|other| name.eq_ignore_ascii_case(other.as_bytes())),
    }
}
