//! Makes one `switch` of a chain of branches that compare one value with constants.
//!
//! Needs a tidy function. Each block of the chain stays, as the way to its own case, so no phi changes.

use extant_edit::editor::{Editor, phi_operands};
use extant_ir::{Block, Detail, IntPredicate, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::debug;
use crate::tidy::has_label;

const LEAST_CASES: usize = 3;

/// A branch on whether `value` is `constant`.
#[derive(Clone, Copy)]
struct Test {
    block: Block,
    value: Value,
    constant: Value,
    equal: Block,
    different: Block,
}

fn test(editor: &Editor, block: Block) -> Option<Test> {
    let (condition, [yes, no]) = editor.branch(block).filter(|_| editor.weights(editor.terminator(block)).is_none())?;
    let (compare, view) = (condition.as_inst()?, editor.view());
    let (equal, different) = match view[compare].detail {
        Detail::ICmp(IntPredicate::Eq) => (yes, no),
        Detail::ICmp(IntPredicate::Ne) => (no, yes),
        _ => return None,
    };
    let (value, constant) = (editor.operand(compare, 0), editor.operand(compare, 1));
    (view.as_u64(constant).is_some() && yes != no).then_some(Test { block, value, constant, equal, different })
}

/// The test that follows `last`, if its block does nothing else.
fn next_test(editor: &Editor, last: &Test) -> Option<Test> {
    let block = last.different;
    let is_bare =
        editor.body.insts(block).take(3).all(|inst| matches!(editor.body[inst].opcode, Opcode::ICmp | Opcode::Br))
            && editor.body.insts(block).nth(2).is_none();
    test(editor, block).filter(|next| {
        is_bare
            && next.value == last.value
            && editor.graph.cfg.predecessors(block).len() == 1
            && !has_label(editor, block)
    })
}

/// Gives the number of switches that it has made.
pub(crate) fn run(editor: &mut Editor) -> u64 {
    let mut count = 0;
    for head in editor.body.blocks() {
        let mut constants = FxHashSet::default();
        let Some(first) = test(editor, head).filter(|first| next_test(editor, first).is_some()) else { continue };
        let chain: Vec<Test> = std::iter::successors(Some(first), |last| next_test(editor, last))
            .take_while(|test| constants.insert(test.constant))
            .collect();
        if chain.len() < LEAST_CASES {
            continue;
        }
        let (last, end) = (chain[chain.len() - 1], editor.terminator(head));
        let default = editor.split_edges(&[last.block], last.different);
        for test in &chain[1..] {
            let branch = editor.terminator(test.block);
            editor.body.previous_inst(branch).inspect(|&compare| editor.speculate(compare, end));
            debug::forget_before(editor, test.block, end);
            editor.set_terminator(branch, Opcode::Br, &[test.equal.into()]);
        }
        let cases = chain[1..].iter().map(|test| (test.constant, test.block));
        let operands = phi_operands([(first.value, default), (first.constant, first.equal)].into_iter().chain(cases));
        editor.set_terminator(end, Opcode::Switch, &operands);
        count += 1;
    }
    count
}
