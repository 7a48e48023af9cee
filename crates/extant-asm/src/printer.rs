//! Instructions as assembly text.

use std::fmt;

use extant_mir::{Function, Inst, Operand};
use extant_object::{Label, Listing};

use super::names::{Name, Names};
use super::{addresses_of, template};

/// What a target prints instructions into. `write!` appends to it, and returns nothing.
pub struct Printer<'a> {
    function: &'a Function,
    names: Names<'a>,
    text: Listing<'a>,
}

impl<'a> Printer<'a> {
    /// A printer for the instructions of `function`.
    pub fn new(function: &'a Function, names: Names<'a>) -> Self {
        Printer { function, names, text: Listing::new(names.symbols) }
    }

    /// Takes the text so far.
    pub fn take(&mut self) -> Vec<u8> {
        self.text.take()
    }

    /// Appends text as it is.
    pub fn push(&mut self, text: &str) {
        self.text.push(text);
    }

    /// Defines `label` here.
    pub fn define_label(&mut self, label: Label) {
        self.text.define_label(label);
    }

    /// Appends formatted text; this is what `write!` calls.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        self.text.write_fmt(arguments);
    }

    /// Appends a symbol and its offset, or the label of an edge or a block.
    pub fn address(&mut self, operand: Operand) {
        self.address_with(operand, "");
    }

    /// How the symbol `operand` is spelled where no register could be meant; none if even there it needs quotes.
    pub fn bare_name(&self, operand: Operand) -> Option<String> {
        let mut own = Printer::new(self.function, self.names);
        own.address(operand);
        Listing::unquoted(&own.take())
    }

    /// Appends the text of an `ASSEMBLED`.
    pub fn statement(&mut self, inst: Inst) {
        let name = |operand| {
            self.bare_name(operand).unwrap_or_else(|| {
                let mut own = Printer::new(self.function, self.names);
                own.address(operand);
                String::from_utf8_lossy(&own.take()).into_owned()
            })
        };
        let names: Vec<String> = addresses_of(self.function, inst).map(name).collect();
        let text = String::from_utf8_lossy(self.function.assembly_text(inst));
        self.push(&template::replace_placeholders(&text, &names));
    }

    /// As [`address`](Self::address), with a `suffix` such as `@GOTPCREL` between the name and the offset.
    pub fn address_with(&mut self, operand: Operand, suffix: &str) {
        let (name, offset) = match operand {
            Operand::Symbol(symbol, offset) => (self.names.symbol(&self.function[symbol]), offset),
            _ => (Name::Known(extant_object::Target::Label(self.names.block(operand.block())), 0), 0),
        };
        let extra = match name {
            Name::Known(target, extra) => {
                self.text.target(target);
                extra
            }
            Name::Runtime(name) => {
                self.text.name(name.as_bytes());
                0
            }
        };
        self.text.push(suffix);
        self.text.addend(offset.wrapping_add(extra));
    }
}
