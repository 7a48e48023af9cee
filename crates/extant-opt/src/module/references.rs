//! Which globals each one names, and so which of them the program can reach.

use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;
use extant_edit::editor::Editor;
use extant_ir::{ComdatId, Const, Global, GlobalId, GlobalKind, Linkage, MdKind, Module, Value};
use rustc_hash::FxHashMap;

/// What one body names.
#[derive(Clone, Default)]
pub(super) struct References {
    /// The functions that it calls, once for each call.
    pub calls: Vec<GlobalId>,
    /// What it names in any other way.
    pub others: Vec<GlobalId>,
    /// The variables that it may write or let escape, beyond what alias analysis sees.
    pub changed: Vec<GlobalId>,
}

/// Finds the globals that assembly text may name.
#[derive(Default)]
pub(super) struct Names(OnceLock<FxHashMap<Box<[u8]>, GlobalId>>);

impl Names {
    pub fn in_assembly<'s>(&'s self, module: &'s Module, text: &'s [u8]) -> impl Iterator<Item = GlobalId> {
        let by_name = || {
            module
                .globals
                .iter()
                .map(|(id, global)| (global.name.strip_prefix(&[1]).unwrap_or(&global.name).into(), id))
                .collect()
        };
        let words =
            text.split(|byte| !byte.is_ascii_alphanumeric() && !b"_.".contains(byte)).filter(|word| !word.is_empty());
        words.filter_map(move |word| self.0.get_or_init(by_name).get(word.strip_prefix(b".L").unwrap_or(word)).copied())
    }
}

impl References {
    pub fn of(editor: &Editor, names: &Names) -> References {
        let (view, mut all) = (editor.view(), References::default());
        for inst in view.all_insts() {
            let (operands, is_direct) =
                (view.operands(inst), view.call(inst).is_some_and(|call| view.called_function(call).is_some()));
            for (index, &operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_const()) {
                match (view.constant(operand), operand.as_global()) {
                    (_, Some(id)) if is_direct && index == operands.len() - 1 => all.calls.push(id),
                    (_, Some(id)) => all.others.push(id),
                    (Some(Const::Int(_)), _) => {}
                    (Some(Const::InlineAsm(asm)), _) => {
                        names.in_assembly(view.module, asm.template).for_each(|id| all.escape(id))
                    }
                    _ => match editor.strip_offsets(operand).0.as_global() {
                        Some(id) => all.others.push(id),
                        None => view.for_each_global(operand, &mut |id| all.escape(id)),
                    },
                }
            }
        }
        all
    }

    fn escape(&mut self, id: GlobalId) {
        self.others.push(id);
        self.changed.push(id);
    }
}

/// Whether the object need not hold `global` unless something in the module names it.
pub(super) fn is_discardable(global: &Global) -> bool {
    let is_offered = matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally);
    (global.linkage.is_local() || is_offered || global.is_declaration()) && !global.has_attachment(MdKind::Associated)
}

/// A search through the references of a module. Its caller supplies those of the bodies.
pub(super) struct Reach {
    /// Whether the definitions that are only there to be inlined or folded count.
    reads_offered: bool,
    members: SecondaryMap<ComdatId, Vec<GlobalId>>,
    pub is_reached: SecondaryMap<GlobalId, bool>,
    /// Whether anything but an instruction names it.
    pub is_in_data: SecondaryMap<GlobalId, bool>,
    pending: Vec<GlobalId>,
}

impl Reach {
    pub fn new(module: &Module, names: &Names, reads_offered: bool, is_root: impl Fn(GlobalId) -> bool) -> Self {
        let (members, is_reached, is_in_data, pending) = Default::default();
        let mut reach = Reach { reads_offered, members, is_reached, is_in_data, pending };
        for (id, global) in &module.globals {
            global.comdat.inspect(|&comdat| reach.members[comdat].push(id));
            is_root(id).then(|| reach.add(id));
        }
        names.in_assembly(module, &module.asm).for_each(|id| reach.add_from_data(id));
        reach
    }

    pub fn add(&mut self, id: GlobalId) {
        if !std::mem::replace(&mut self.is_reached[id], true) {
            self.pending.push(id);
        }
    }

    fn add_from_data(&mut self, id: GlobalId) {
        self.is_in_data[id] = true;
        self.add(id);
    }

    /// The functions whose bodies have been reached since the last call, in order.
    pub fn next_functions(&mut self, module: &Module) -> Vec<GlobalId> {
        let mut functions = Vec::new();
        while let Some(id) = self.pending.pop() {
            let global = &module[id];
            if global.linkage == Linkage::AvailableExternally && !self.reads_offered {
                continue;
            }
            // The linker keeps or drops a comdat as a whole.
            global
                .comdat
                .map(|comdat| std::mem::take(&mut self.members[comdat]))
                .into_iter()
                .flatten()
                .for_each(|member| self.add(member));
            let named: [Option<Value>; 3] = match &global.kind {
                GlobalKind::Variable(variable) => [variable.initializer, None, None],
                GlobalKind::Function(function) => {
                    functions.extend(function.defined.then_some(id));
                    [function.personality, function.prefix, function.prologue]
                }
                GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
            };
            let view = module.view();
            let associated = global.attachments.iter().filter(|attached| attached.0 == MdKind::Associated);
            let associated = associated.filter_map(|&(_, md)| view.md_value(*view.md_tuple(md).first()?));
            named
                .into_iter()
                .flatten()
                .chain(associated)
                .for_each(|value| view.for_each_global(value, &mut |id| self.add_from_data(id)));
        }
        functions.sort_unstable();
        functions
    }
}
