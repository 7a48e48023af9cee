//! Deletes the loops that do nothing and are sure to end. The last values of their counters are computed instead.

use cranelift_entity::SecondaryMap;
use extant_edit::build::Build;
use extant_edit::editor::Editor;
use extant_edit::loops::{Outline, used_outside};
use extant_ir::{Flags, Inst, Intrinsic, Opcode, Type, Value};

use crate::debug;

/// Gives the number of loops that it has deleted.
pub(crate) fn run(editor: &mut Editor, outlines: &[Outline]) -> u64 {
    let is_idle = |outline: &&Outline| {
        // An object that comes to life in the last trip may be used after it.
        let acts = |inst: Inst| {
            !matches!(editor.body[inst].opcode, Opcode::Br | Opcode::Switch)
                && editor.has_side_effects(inst)
                && (!editor.is_hint(inst) || editor.view().intrinsic(inst) == Some(Intrinsic::LifetimeStart))
        };
        outline.is_innermost(editor) && !outline.insts(editor).any(acts)
    };
    let idle: Vec<&Outline> = outlines.iter().filter(is_idle).collect();
    let is_used_outside = if idle.is_empty() { SecondaryMap::new() } else { used_outside(editor) };
    idle.into_iter().filter(|outline| delete(editor, outline, &is_used_outside).is_some()).count() as u64
}

fn delete(editor: &mut Editor, outline: &Outline, is_used_outside: &SecondaryMap<Inst, bool>) -> Option<()> {
    let mut exits = outline.exits(editor);
    let (from, exit) = exits.next().filter(|_| exits.next().is_none())?;
    drop(exits);
    let test = outline.test(editor).filter(|test| test.is_countable(editor) && test.exit == exit);
    (test.is_some() || outline.has_hint(editor, extant_edit::loops::MUST_PROGRESS)).then_some(())?;
    let last_value = |inst: Inst| {
        let is_next = editor.body[inst].opcode != Opcode::Phi;
        let counter = outline.counter(
            editor,
            if is_next { editor.resolve(*editor.body.operands(inst).first()?) } else { inst.into() },
        )?;
        let fits = editor.view().bit_size(editor.body[inst].ty) <= editor.module.layout().pointer_bits().into();
        (test.is_some() && fits && (!is_next || counter.next == inst)).then_some((inst, counter, is_next))
    };
    let results: Vec<_> =
        outline.insts(editor).filter(|&inst| is_used_outside[inst]).map(last_value).collect::<Option<_>>()?;
    let end = editor.terminator(outline.preheader);
    for ((inst, counter, is_next), test) in results.into_iter().zip(test.into_iter().cycle()) {
        let builder = &mut editor.before(end);
        let trips = test.trips(builder);
        let steps = builder.with_constant(Opcode::Add, trips, i64::from(is_next) - 1, Flags::NONE);
        let distance = builder.with_constant(Opcode::Mul, steps, counter.step, Flags::NONE);
        let value: Value = match builder.type_of(counter.start) {
            ty if ty.is_pointer() => builder.element(counter.start, Type::I8, distance, Flags::NONE),
            ty => {
                let distance = builder.resize(Opcode::ZExt, distance, ty);
                builder.binary(Opcode::Add, counter.start, distance, Flags::NONE)
            }
        };
        editor.replace(inst, value);
    }
    for phi in editor.body.phis(exit).collect::<Vec<_>>() {
        editor.add_inputs(phi, &[editor.input(phi, from)?, outline.preheader.into()]);
    }
    outline.blocks.iter().for_each(|&block| debug::forget_block(editor, block, exit));
    editor.set_terminator(end, Opcode::Br, &[exit.into()]);
    Some(())
}
