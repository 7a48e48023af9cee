//! A function's instructions as assembly text.

use extant_asm::Printer;
use extant_mir::{Function, op};
use extant_object::{Atom, Label, Role};
use rustc_hash::FxHashSet;

use super::exceptions::label_number;
use super::{Emission, Placement, is_marker, unreachable_labels};

/// The text of the code that `atom` holds.
pub(super) fn listing(function: &Function, target: &dyn Emission, atom: &Atom, placement: &Placement<'_>) -> Vec<u8> {
    let names = placement.names;
    let mut printer = Printer::new(function, names);
    printer.push(placement.directives);
    printer.define_label(Label::sole(names.owner, Role::Begin));
    for label in unreachable_labels(function, placement) {
        printer.define_label(label);
    }
    let call_labels: FxHashSet<u32> =
        atom.labels.iter().filter(|(label, _)| label.role == Role::CallSite).map(|(label, _)| label.number).collect();
    let define_call_label = |printer: &mut Printer<'_>, number| {
        if call_labels.contains(&number) {
            printer.define_label(names.label(Role::CallSite, number));
        }
    };
    let mut rules = atom.frame.iter().filter(|_| !target.object_machine().uses_ehabi()).flat_map(|frame| &frame.rules);
    for (position, &block) in function.layout.iter().enumerate() {
        let data = &function[block];
        if data.align_log2 > 0 {
            writeln!(printer, "\t.p2align\t{}", data.align_log2);
        }
        if let Some(number) = data.address_of {
            printer.define_label(names.label(Role::Address, number));
        }
        if position > 0 {
            printer.define_label(names.block(block));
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
