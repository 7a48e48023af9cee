//! Tail duplication: replaces a jump by a copy of the short block that it leads to.
//!
//! That saves the jump, and gives each arm of an interpreter an indirect branch of its own to be predicted by.

use extant_mir::{Block, Function, Inst, Operand, Position, Properties, SymbolKind, op};
use smallvec::SmallVec;

use super::{Branches, two_edges};

/// How many instructions to copy at most, by how the block ends.
const BEFORE_INDIRECT: usize = 12;
const BEFORE_OTHERS: usize = 3;
/// Under this frequency, the jump costs less than the space.
const WARM: f32 = 0.05;

pub(super) fn small_tails(function: &mut Function, target: &dyn Branches) {
    for position in 0..function.layout.len() {
        let (block, next) = (function.layout[position], function.layout.get(position + 1).copied());
        let jump = function.terminator(block);
        if function[jump].opcode() != op::JUMP {
            continue;
        }
        let tail = function.inputs(jump)[0].block();
        if tail == block || Some(tail) == next {
            continue;
        }
        let mut path = path_to_indirect(function, block, tail, target).unwrap_or_default();
        if path.is_empty() && is_worth_copying(function, block, tail, next, target) {
            path.push(tail);
        }
        for tail in path {
            function.erase(function.terminator(block));
            copy(function, tail, block, target);
        }
    }
}

fn can_copy(function: &Function, inst: Inst) -> bool {
    !function[inst].has(Properties::CALL | Properties::ENTRY)
        && !matches!(function[inst].opcode(), op::INLINE_ASM | op::ENTER_FRAME)
}

/// The blocks from `first` on that jump to one another and end in a computed `goto`, if they are short.
fn path_to_indirect(
    function: &Function,
    from: Block,
    first: Block,
    target: &dyn Branches,
) -> Option<SmallVec<[Block; 4]>> {
    let is_table = |input: &Operand| matches!(*input, Operand::Symbol(symbol, _) if matches!(function[symbol].kind, SymbolKind::JumpTable(_)));
    let (mut path, mut block, mut room) = (SmallVec::new(), first, BEFORE_INDIRECT);
    while block != from {
        path.push(block);
        for inst in function.insts(block) {
            room = room.checked_sub(1).filter(|_| can_copy(function, inst))?;
        }
        let branch = function.terminator(block);
        if function[branch].opcode() != op::JUMP {
            let is_computed = target.is_indirect(function, branch) && !function.inputs(branch).iter().any(is_table);
            return is_computed.then_some(path);
        }
        block = function.inputs(branch)[0].block();
        (function[from].frequency >= 1.0).then_some(())?;
    }
    None
}

fn is_worth_copying(
    function: &Function,
    block: Block,
    tail: Block,
    next: Option<Block>,
    target: &dyn Branches,
) -> bool {
    let branch = function.terminator(tail);
    let frequency = function[block].frequency;
    let has_epilogue = function.frame.written & function.machine.callee_saved != 0 && !function.is_frameless(tail);
    let room = match function[branch].opcode() {
        // A return expands to a whole epilogue.
        op::RETURN | op::TAIL_CALL if has_epilogue => 0,
        op::RETURN | op::TAIL_CALL if frequency < WARM => 1,
        op::RETURN | op::TAIL_CALL => BEFORE_OTHERS,
        _ => match two_edges(function, branch, target) {
            Some(edges)
                if frequency >= 1.0 || (frequency >= WARM && edges.iter().any(|edge| edge.as_edge() == next)) =>
            {
                BEFORE_OTHERS
            }
            _ => 0,
        },
    };
    // Outside loops the jump is too rare to be worth a whole test.
    let room = if frequency <= 1.0 && two_edges(function, branch, target).is_some() { room.min(2) } else { room };
    function.insts(tail).nth(room + usize::from(function.is_frameless(tail))).is_none()
        && function.insts(tail).all(|inst| can_copy(function, inst))
}

fn copy(function: &mut Function, tail: Block, into: Block, target: &dyn Branches) {
    let mut cursor = function.first(tail);
    while let Some(inst) = cursor {
        cursor = function.next(inst);
        // The original keeps the description of where an indirect branch goes.
        let drops_edges = cursor.is_none() && target.is_indirect(function, inst);
        let kept = function.inputs(inst).iter().take_while(|input| !drops_edges || input.as_edge().is_none()).count();
        let clone = duplicate(function, inst, kept);
        function.place(clone, Position::End(into));
    }
}

/// A copy of `inst` with its first `inputs`, which stands nowhere yet.
pub(super) fn duplicate(function: &mut Function, inst: Inst, inputs: usize) -> Inst {
    let results: SmallVec<[Operand; 2]> = function.results(inst).into();
    let inputs: SmallVec<[Operand; 8]> = function.inputs(inst)[..inputs].into();
    function.create_like(inst, &results, &inputs)
}
