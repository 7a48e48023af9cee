//! The printer. It lays text out as LLVM's does, so that FileCheck tests written for `opt` pass.

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}

mod attributes;
mod constants;
mod globals;
mod instructions;
mod metadata;
mod names;

use rustc_hash::FxHashMap;

use crate::{Body, GlobalId, GlobalKind, Label, Module, View};
use attributes::Groups;
use metadata::Numbering;
use names::{Escaped, LocalNames};

/// The text of a module, given the bodies of its defined functions. It has no `; ModuleID` line.
pub fn print_module(module: &Module, bodies: &[Body]) -> String {
    let mut printer = Printer::new(module.view(), bodies);
    printer.header();
    printer.struct_types();
    printer.comdats();
    printer.globals_where(|kind| matches!(kind, GlobalKind::Variable(_)));
    printer.globals_where(|kind| matches!(kind, GlobalKind::Alias(_)));
    printer.globals_where(|kind| matches!(kind, GlobalKind::IFunc(_)));
    printer.number_module_level();
    let bodies: FxHashMap<_, _> = bodies.iter().map(|body| (body.id(), body)).collect();
    for id in module.globals.keys().filter(|&id| globals::is_printed_function(&module[id])) {
        printer.out.push('\n');
        printer.function(id, bodies.get(&id).copied());
    }
    printer.view = module.view();
    printer.attribute_groups();
    printer.metadata_definitions();
    printer.out
}

/// The text of one function. The attribute groups and metadata that it refers to are numbered, but not shown.
pub fn print_function(view: View) -> String {
    let mut printer = Printer::new(view, std::slice::from_ref(view.body));
    printer.function(view.id(), Some(view.body));
    printer.out
}

struct Printer<'a> {
    out: String,
    view: View<'a>,
    /// The numbers of globals that have no name.
    global_numbers: FxHashMap<GlobalId, usize>,
    labels: FxHashMap<(GlobalId, Label), String>,
    locals: LocalNames,
    groups: Groups,
    numbering: Numbering<'a>,
}

impl<'a> Printer<'a> {
    fn new(view: View<'a>, bodies: &[Body]) -> Self {
        let rank = |id: &GlobalId| match view.module[*id].kind {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Alias(_) => 1,
            GlobalKind::IFunc(_) => 2,
            GlobalKind::Function(_) => 3,
        };
        let mut unnamed: Vec<_> = view
            .module
            .globals
            .keys()
            .filter(|&id| view.module[id].name.is_empty() && !view.module[id].is_removed)
            .collect();
        unnamed.sort_by_key(rank);
        let mut labels = FxHashMap::default();
        for body in bodies.iter().filter(|body| !body.labels().is_empty()) {
            let names = LocalNames::new(body);
            labels.extend(
                body.labels().iter().map(|&(label, block)| ((body.id(), label), names.block(block).to_owned())),
            );
        }
        Printer {
            out: String::new(),
            view,
            global_numbers: unnamed.into_iter().zip(0..).collect(),
            labels,
            locals: LocalNames::default(),
            groups: Groups::default(),
            numbering: Numbering::default(),
        }
    }

    /// Prints each item, with commas between them.
    fn commas<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.push_str(", ");
            }
            print(self, item);
        }
    }

    /// Prints `text` if `condition` holds.
    fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.out.push_str(text);
        }
    }

    fn header(&mut self) {
        let module = self.view.module;
        if let Some(name) = &module.source_filename {
            put!(self.out, "source_filename = \"{}\"\n", Escaped(name));
        }
        for (setting, text) in [("datalayout", module.layout().as_str()), ("triple", &module.triple)] {
            if !text.is_empty() {
                put!(self.out, "target {setting} = \"{}\"\n", Escaped(text.as_bytes()));
            }
        }
        if !module.asm.is_empty() {
            self.out.push('\n');
            for line in module.asm.strip_suffix(b"\n").unwrap_or(&module.asm).split(|&byte| byte == b'\n') {
                put!(self.out, "module asm \"{}\"\n", Escaped(line));
            }
        }
    }
}
