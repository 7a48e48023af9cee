//! Shows each function to a checker, after each pass.

use extant_edit::editor::Editor;
use extant_edit::effects::Effects;
use extant_ir::{Body, GlobalId, Value, View};

use crate::cfg::tables::Table;
use crate::tidy::Tidier;

/// A function as a pass has left it, with all that the pass may rely on. It may be unchanged.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The name of the pass; none if the function has only been read.
    pub pass: Option<&'static str>,
    /// The function.
    pub view: View<'a>,
    /// What the pass has inferred of it.
    pub inferred: Effects,
    /// What a call of each function may do.
    pub effects: &'a dyn Fn(GlobalId) -> Effects,
    /// The callees that the pass has copied.
    pub inlined: &'a [&'a Body],
    /// The tables that are not yet in the module: what stands for the address of each, and its contents.
    pub tables: &'a [(Value, Value)],
}

/// What is called with each [`Step`]. Those of one function come in order, but on any thread.
pub type Observer<'a> = &'a (dyn Fn(&Step) + Sync);

/// Shows the function as it would be after tidying. That is done to a copy, so that the output stays the same.
pub(crate) fn show(
    observer: Observer,
    pass: &'static str,
    editor: &Editor,
    optimizes: bool,
    inlined: &[GlobalId],
    tables: &[Table],
    inferred: Effects,
) {
    let (program, caller) = (editor.program, editor.body.id());
    let mut copy = Editor::new(editor.module, program);
    (copy.body, copy.limits) = (editor.body.clone(), editor.limits);
    copy.body.replace_values(|value| editor.resolve(value));
    copy.graph.compute_dominators(&copy.body);
    Tidier::default().run(&mut copy, optimizes);
    let tables: Vec<_> = tables.iter().map(|table| table.contents(&mut copy.body.interner(editor.module))).collect();
    let effects = |callee| {
        let inferred = program.finished(caller, callee).map(|finished| finished.effects);
        program.declared[callee].0.refine(inferred.unwrap_or_default())
    };
    let copied = |&callee: &GlobalId| program.finished(caller, callee).or(program.drafts[callee].as_deref());
    let inlined: Vec<_> = inlined.iter().filter_map(copied).map(|callee| &callee.body).collect();
    observer(&Step {
        pass: Some(pass),
        view: copy.view(),
        inferred,
        effects: &effects,
        inlined: &inlined,
        tables: &tables,
    });
}

impl<'a> Step<'a> {
    /// A step that rests on nothing but the function.
    pub fn of(pass: Option<&'static str>, view: View<'a>, effects: &'a dyn Fn(GlobalId) -> Effects) -> Self {
        Step { pass, view, inferred: Effects::default(), effects, inlined: &[], tables: &[] }
    }
}
