//! Widens the counters that are extended in their loop, as LLVM's `indvars` does.
//!
//! A counter widens only if its increment is promised not to wrap. The narrow one becomes a truncation that makes the
//! same promise, and the `follow-counter` rules then take its extensions and comparisons away.

use extant_edit::build::Build;
use extant_edit::editor::Editor;
use extant_edit::loops::Outline;
use extant_ir::{Flags, Inst, Opcode, Value};
use smallvec::{SmallVec, smallvec};

/// How many counters of a loop are tried, and how many values that follow one.
const MAX_VALUES: usize = 16;

/// Gives the number of counters that it has widened.
pub(crate) fn run(editor: &mut Editor, outline: &Outline) -> u64 {
    let word = extant_ir::Type::int(editor.module.layout().pointer_bits());
    let is_narrow = |&phi: &Inst| editor.body[phi].ty.is_int() && editor.body[phi].ty < word;
    let phis: SmallVec<[Inst; 4]> = editor.body.phis(outline.header).filter(is_narrow).take(MAX_VALUES).collect();
    phis.into_iter().filter(|&phi| widen(editor, outline, phi).is_some()).count() as u64
}

fn widen(editor: &mut Editor, outline: &Outline, phi: Inst) -> Option<()> {
    let (latch, start) = (outline.latch?, editor.input(phi, outline.preheader)?);
    let next = editor.producer(editor.input(phi, latch)?, Opcode::Add)?;
    let (a, b) = (editor.operand(next, 0), editor.operand(next, 1));
    let step = if a == phi.into() { b } else { (b == phi.into()).then_some(a)? };
    let mut kinds = [(Flags::NSW, Opcode::SExt), (Flags::NUW, Opcode::ZExt)]
        .into_iter()
        .filter(|_| outline.is_invariant(editor, step));
    let (flag, extend) = kinds.find(|&(flag, extend)| {
        editor.body[next].flags.contains(flag) && is_extended(editor, outline, phi, flag, extend)
    })?;
    let (narrow, end) = (editor.body[phi].ty, editor.terminator(outline.preheader));
    let builder = &mut editor.before(end);
    let word = builder.word();
    let [start, step] = [start, step].map(|value| builder.resize(extend, value, word));
    let wide = editor.add_phi(outline.header, word, &[]);
    editor.body.copy_origin(phi, wide);
    let builder = &mut editor.before(next);
    let wide_next = builder.binary(Opcode::Add, wide.into(), step, flag);
    let narrow_next = builder.cast(Opcode::Trunc, wide_next, narrow, flag);
    editor.body.set_operands(wide, &[start, outline.preheader.into(), wide_next, latch.into()]);
    editor.replace(next, narrow_next);
    let first = editor.start_of(outline.header);
    let narrow_phi = editor
        .body
        .create(extant_ir::InstData { flags: flag, ..extant_ir::InstData::new(Opcode::Trunc, narrow) }, &[wide.into()]);
    editor.body.insert_before(first, narrow_phi);
    editor.replace(phi, narrow_phi.into());
    Some(())
}

/// Whether the loop extends `phi` to a word, or something that follows from it without wrapping.
fn is_extended(editor: &Editor, outline: &Outline, phi: Inst, flag: Flags, extend: Opcode) -> bool {
    let mut followers: SmallVec<[Value; MAX_VALUES]> = smallvec![phi.into()];
    outline.insts(editor).any(|inst| {
        let data = editor.body[inst];
        let follows = |index| followers.contains(&editor.operand(inst, index));
        match data.opcode {
            Opcode::SExt | Opcode::ZExt if data.ty.int_bits() == Some(editor.module.layout().pointer_bits()) => {
                return follows(0) && (data.opcode == extend || data.flags.contains(Flags::NNEG));
            }
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl
                if data.flags.contains(flag) && followers.len() < MAX_VALUES =>
            {
                let is_usable = |index| follows(index) || outline.is_invariant(editor, editor.operand(inst, index));
                if (follows(0) || follows(1)) && is_usable(0) && is_usable(1) {
                    followers.push(inst.into());
                }
            }
            _ => {}
        }
        false
    })
}
