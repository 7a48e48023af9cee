//! Turns `llvm.expect` into the weights of the branches that test its result. The simplifier then removes the call.

use extant_bits::Op;
use extant_edit::bits::{bit_op, integer};
use extant_edit::editor::Editor;
use extant_ir::{Const, Intrinsic, MdKind, Opcode, Value};

const LIKELY: u64 = 2000;
const MAX_STEPS: u32 = 6;

/// Gives the number of branches that it has weighed.
pub(crate) fn run(editor: &mut Editor) -> u64 {
    let mut count = 0;
    for block in editor.body.blocks() {
        let (view, last) = (editor.view(), editor.terminator(block));
        let is_open = editor.body[last].opcode == Opcode::Switch || editor.branch(block).is_some();
        if !is_open || view.attachment(last, MdKind::Prof).is_some() {
            continue;
        }
        let Some((value, chance)) = expected(editor, editor.operand(last, 0), MAX_STEPS) else { continue };
        let likely = match view[last].opcode {
            Opcode::Br => usize::from(value == 0),
            _ => view.cases(last).position(|(case, _)| integer(view, case) == Some(value)).map_or(0, |index| index + 1),
        };
        let targets = view.successors(block).count();
        let weigh = |chance: f64| (chance * f64::from(1 << 30)) as u64 + 1;
        let (high, low) = chance
            .map_or((LIKELY, 1), |chance| (weigh(chance), weigh((1.0 - chance) / (targets as f64 - 1.0).max(1.0))));
        editor
            .set_weights(last, &(0..targets).map(|index| if index == likely { high } else { low }).collect::<Vec<_>>());
        count += 1;
    }
    count
}

/// What `value` is expected to be, and with what probability if that is stated.
fn expected(editor: &Editor, value: Value, steps: u32) -> Option<(u128, Option<f64>)> {
    let (view, inst) = (editor.view(), value.as_inst()?);
    if let Some(intrinsic @ (Intrinsic::Expect | Intrinsic::ExpectWithProbability)) = view.intrinsic(inst) {
        let chance = match view.constant(editor.operand(inst, 2)).filter(|_| intrinsic != Intrinsic::Expect) {
            Some(Const::Float(bits)) => Some(f64::from_bits(bits as u64)).filter(|chance| (0.0..=1.0).contains(chance)),
            _ => None,
        };
        return Some((integer(view, editor.operand(inst, 1))?, chance));
    }
    let (op, operands) = bit_op(view, inst)
        .filter(|(op, _)| matches!(op, Op::Compare(_) | Op::Xor | Op::Trunc | Op::ZExt | Op::SExt))?;
    let second = operands.get(1).map_or(Some(0), |&operand| integer(view, operand))?;
    let (first, chance) = expected(editor, operands[0], steps.checked_sub(1)?)?;
    Some((op.evaluate(view[inst].ty.int_bits()?, view.type_of(operands[0]).int_bits()?, [first, second, 0])?, chance))
}
