//! A function's instructions as assembly text.

use std::fmt;

use extant_mir::{Function, Inst, Operand, op};
use extant_object::{Atom, Label, Listing, Role};
use rustc_hash::FxHashSet;

use super::exceptions::label_number;
use super::names::{Name, Names};
use super::{Emission, Placement, is_marker, unreachable_labels};
use crate::asm;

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
    fn statement(&mut self, inst: Inst) {
        let name = |operand| {
            self.bare_name(operand).unwrap_or_else(|| {
                let mut own = Printer::new(self.function, self.names);
                own.address(operand);
                String::from_utf8_lossy(&own.take()).into_owned()
            })
        };
        let names: Vec<String> = asm::addresses_of(self.function, inst).map(name).collect();
        let text = String::from_utf8_lossy(asm::text_of(self.function, inst));
        self.push(&asm::template::replace_placeholders(&text, &names));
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

/// The text of the code that `atom` holds.
pub(super) fn listing(function: &Function, target: &dyn Emission, atom: &Atom, placement: &Placement<'_>) -> Vec<u8> {
    let names = placement.names;
    let mut printer = Printer::new(function, names);
    printer.push(placement.directives);
    printer.text.define_label(Label::sole(names.owner, Role::Begin));
    for label in unreachable_labels(function, placement) {
        printer.text.define_label(label);
    }
    let call_labels: FxHashSet<u32> =
        atom.labels.iter().filter(|(label, _)| label.role == Role::CallSite).map(|(label, _)| label.number).collect();
    let define_call_label = |printer: &mut Printer<'_>, number| {
        if call_labels.contains(&number) {
            printer.text.define_label(names.label(Role::CallSite, number));
        }
    };
    let mut rules = atom.frame.iter().filter(|_| !target.object_machine().uses_ehabi()).flat_map(|frame| &frame.rules);
    for (position, &block) in function.layout.iter().enumerate() {
        let data = &function[block];
        if data.align_log2 > 0 {
            writeln!(printer, "\t.p2align\t{}", data.align_log2);
        }
        if let Some(number) = data.address_of {
            printer.text.define_label(names.label(Role::Address, number));
        }
        if position > 0 {
            printer.text.define_label(names.block(block));
        }
        for inst in function.insts(block) {
            let opcode = function[inst].opcode();
            if opcode == op::ASSEMBLED {
                printer.statement(inst);
            } else if !is_marker(opcode) {
                define_call_label(&mut printer, label_number(inst));
                printer.push("\t");
                target.print(function, inst, &mut printer);
                printer.push("\n");
                define_call_label(&mut printer, label_number(inst) + 1);
            } else if opcode == op::FRAME_EVENT
                && let Some((_, rule)) = rules.next()
            {
                writeln!(printer, "\t{rule}");
            }
        }
    }
    printer.take()
}
