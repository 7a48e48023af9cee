//! Picks the order of each fused multiply-add.
//!
//! The instruction overwrites its first input and can read its last from memory, and its three orders put any input in
//! either place. Selection always overwrites the addend.

use extant_mir::{Function, Inst, Operand, op};

use crate::table::*;

/// Reorders `inst`, if it is a multiply-add, so that it overwrites an input that dies and ends in one that `is_foldable`.
pub fn reorder(function: &mut Function, inst: Inst, is_foldable: impl Fn(&Function, Operand) -> bool) {
    let opcode = function[inst].opcode();
    let Some(orders) = MULTIPLY_ADDS.iter().find(|orders| orders[2] == as_written(opcode)) else { return };
    let &[addend, a, b] = function.inputs(inst) else { return };
    let producer = |input: Operand| function.producer(input.reg());
    let block = function.block_of(inst);
    let is_made_here = |input| producer(input).is_some_and(|producer| function.block_of(producer) == block);
    let dies = |input: Operand| {
        let own_uses = [addend, a, b].iter().filter(|&&other| other == input).count();
        function.use_count(input.reg()) as usize == own_uses
            && producer(input)
                .is_some_and(|producer| function[function.block_of(producer)].frequency >= function[block].frequency)
    };
    // An accumulator stays in its register.
    let is_carried =
        |input| is_made_here(input) && producer(input).is_some_and(|producer| function[producer].opcode() == op::PHI);
    let merit =
        |&(_, [first, _, last]): &(usize, [Operand; 3])| (dies(first), is_foldable(function, last), is_carried(first));
    // The last of the best wins.
    let choices = [
        (0, [b, addend, a]),
        (0, [a, addend, b]),
        (1, [b, a, addend]),
        (1, [a, b, addend]),
        (2, [addend, b, a]),
        (2, [addend, a, b]),
    ];
    let (order, inputs) = choices.into_iter().max_by_key(merit).expect("there are choices");
    function.set_inputs(inst, &inputs);
    function.set_opcode(inst, sized(orders[order], is_wide_form(opcode)));
}
