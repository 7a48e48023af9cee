//! Shrink-wrapping: makes the frame only on the paths that need one.
//!
//! The frame exists in one subtree of the dominator tree. Its root starts with `ENTER_FRAME`, each edge out of it
//! passes a `LEAVE_FRAME`, and each block outside it starts with `NO_FRAME`.

use extant_mir::{Block, ControlFlow, Function, Inst, Opcode, Operand, Origin, Position, Properties, Units, op};
use smallvec::SmallVec;

use crate::branches::Branches;

/// The frame must be needed on no more than this share of the calls.
const MOST_FREQUENT: f32 = 0.8;
/// Each block that the subtree leads to costs the room of an epilogue.
const MOST_EXITS: usize = 2;

/// Marks the part of `function` that has a frame, and gives its first block, if that is better than all of it. Then
/// `flow` is out of date.
pub(super) fn shrink(function: &mut Function, flow: &ControlFlow, target: &dyn Branches) -> Option<Block> {
    let frame = &function.frame;
    if frame.is_dynamic
        || frame.calls_returns_twice
        || frame.convention.popped_bytes.is_some()
        || !function.assembly.is_empty()
    {
        return None;
    }
    let root = find_root(function, flow, target)?;
    let is_framed = |block: Block| flow.dominators.dominates(root, block);
    let mut exits = SmallVec::<[(Block, f32); MOST_EXITS]>::new();
    for &from in flow.cfg.order() {
        for (to, chance) in function.edge_probabilities(from).filter(|&(to, _)| is_framed(from) && !is_framed(to)) {
            let frequency = chance * function[from].frequency;
            match exits.iter_mut().find(|exit| exit.0 == to) {
                Some(exit) => exit.1 += frequency,
                None => exits.push((to, frequency)),
            }
        }
        // An irreducible cycle is not in the loop tree, but could still carry a value in the frame between visits.
        let position = |block: Block| flow.cfg.position(block);
        let may_come_back = position(from) >= position(root)
            && flow.cfg.successors(from).iter().any(|&to| position(to) <= position(root));
        if exits.len() > MOST_EXITS || function[from].address_of.is_some() || may_come_back {
            return None;
        }
    }
    for (to, frequency) in exits {
        let exit = function.add_block();
        function[exit].frequency = frequency;
        function.at(Position::End(exit), Origin::NONE).emit(op::JUMP, (), Operand::edge(to));
        mark(function, exit, op::LEAVE_FRAME);
        for &from in flow.cfg.predecessors(to).iter().filter(|&&from| is_framed(from)) {
            for input in function.inputs_mut(function.terminator(from)) {
                if let Operand::Edge(end, _) = input
                    && *end == to
                {
                    *end = exit;
                }
            }
        }
    }
    mark(function, root, op::ENTER_FRAME);
    flow.cfg.order().iter().filter(|&&block| !is_framed(block)).for_each(|&block| mark(function, block, op::NO_FRAME));
    Some(root)
}

/// The deepest block that dominates all that need the frame and starts no cycle, if it runs seldom enough.
fn find_root(function: &Function, flow: &ControlFlow, target: &dyn Branches) -> Option<Block> {
    let (machine, dominators) = (function.machine, &flow.dominators);
    let pointers = machine.register(machine.stack_pointer).units | machine.register(target.frame_pointer()).units;
    let mut root: Option<Block> = None;
    for &block in flow.cfg.order() {
        if !root.is_some_and(|root| dominators.dominates(root, block))
            && function.insts(block).any(|inst| needs_frame(function, inst, function.callee_saved() | pointers))
        {
            root = Some(
                Some(root.map_or(block, |root| dominators.common(root, block))).filter(|&root| root != Block::ENTRY)?,
            );
        }
    }
    let is_rare = |block: Block| function[block].frequency <= MOST_FREQUENT * function[Block::ENTRY].frequency;
    let mut above = std::iter::successors(root, |&block| dominators.parent(block));
    above
        .find(|&block| flow.loops.depth(block) == 0 && !starts_with_entry(function, block))
        .filter(|&root| is_rare(root))
}

fn needs_frame(function: &Function, inst: Inst, framed: Units) -> bool {
    let is_in_frame =
        |&operand: &Operand| matches!(operand, Operand::Slot(..)) || function.units_of(operand) & framed != 0;
    // Assembly may call too.
    let is_assembly = function[inst].opcode() == op::INLINE_ASM && !function.assembly_text(inst).is_empty();
    function[inst].has(Properties::CALL) || is_assembly || function.operands(inst).iter().any(is_in_frame)
}

fn starts_with_entry(function: &Function, block: Block) -> bool {
    function.first(block).is_some_and(|first| function[first].has(Properties::ENTRY))
}

fn mark(function: &mut Function, block: Block, marker: Opcode) {
    let first = function.first(block).expect("a block has a terminator");
    function.at(Position::Before(first), Origin::NONE).emit(marker, (), ());
}

/// Moves the blocks that have a frame behind `root`, since unwind tables describe a prologue before what follows it.
pub(super) fn put_root_first(function: &mut Function, root: Block) {
    let position = function.layout.iter().position(|&block| block == root).expect("the root is reachable");
    let (frameless, framed): (Vec<_>, Vec<_>) =
        function.layout[..position].iter().partition(|&&block| function.is_frameless(block));
    function.layout.splice(..position, frameless);
    function.layout.extend(framed);
}
