//! Joins shifts with each other and with additions, and keeps moves off the back edges of short loops.
//!
//! Selection leaves each extension an instruction of its own, so that it can be removed. Those that stay are folded in
//! here.

use extant_codegen::peephole::Peepholes;
use extant_mir::{Function, Inst, Opcode, Operand, Reg, Shape, op};

use crate::constants::shift_for_mask;
use crate::table::*;
use crate::{Features, RiscV};

/// One instruction that does the work of two.
type Joined = (Opcode, Shape, smallvec::SmallVec<[Operand; 3]>);

fn joined(opcode: Opcode, inputs: &[Operand]) -> Option<Joined> {
    Some((opcode, shape_for(opcode, 64), inputs.into()))
}

impl Peepholes for RiscV {
    fn increment(&self, function: &Function, inst: Inst) -> Option<(Reg, i64)> {
        let inputs = Some(function.inputs(inst)).filter(|_| function[inst].opcode() == ADDI)?;
        Some((inputs[0].as_reg()?, inputs[1].imm()))
    }

    fn absorb(&self, function: &mut Function, inst: Inst) {
        let found = match function[inst].opcode() {
            SLLI | SRLI | SRAI => join_shifts(function, inst),
            BEQ | BNE | BLT | BGE | BLTU | BGEU => return (0..2).for_each(|side| _ = copy_early(function, inst, side)),
            AND => unshared_mask(function, inst),
            ADD if self.has(Features::ZBA) && function[inst].shape == Shape::S64 => {
                [(0, 1), (1, 0)].into_iter().find_map(|(scaled, other)| scaled_sum(function, inst, scaled, other))
            }
            _ => None,
        };
        if let Some((opcode, shape, inputs)) = found {
            let old = [0, 1].map(|index| function.inputs(inst)[index].as_reg());
            function.rewrite(inst, opcode, &inputs);
            function[inst].shape = shape;
            old.into_iter().flatten().for_each(|reg| function.erase_if_unused(reg));
        }
    }
}

/// Where a loop of one block ends by testing a phi whose next value is there already, the two cannot share a register.
/// Copying the old one just before that spares a move on the back edge, and so a block of its own.
fn copy_early(function: &mut Function, branch: Inst, side: usize) -> Option<()> {
    let (block, old) = (function.block_of(branch), function.inputs(branch)[side].as_reg()?);
    let phi = function.produced_by(old, op::PHI).filter(|&phi| function.block_of(phi) == block)?;
    let (new, _) = function.phi_inputs(phi).find(|&(_, from)| from == block)?;
    let update = function.producer(new).filter(|&inst| function.block_of(inst) == block)?;
    let ordinary = function.insts(block).filter(|&inst| function[inst].opcode() != op::PHI);
    let uses = ordinary.flat_map(|inst| function.input_regs(inst)).filter(|&reg| reg == old).count();
    if function[update].opcode() == op::PHI || uses != function.use_count(old) as usize {
        return None;
    }
    let copy = function.add_reg_like(old);
    function.before(update).emit(MV, copy, old);
    for inst in function.following(update).collect::<Vec<_>>() {
        function.replace_input_regs(inst, |reg| if reg == old { copy } else { reg });
    }
    Some(())
}

/// The producer of an input of `inst`, if it runs about as often.
fn nearby_producer(function: &Function, inst: Inst, index: usize) -> Option<Inst> {
    let frequency = |inst| function[function.block_of(inst)].frequency;
    function
        .producer(function.inputs(inst)[index].as_reg()?)
        .filter(|&producer| frequency(inst) <= frequency(producer) * 1.25)
}

/// If `inst` keeps the low bits of a register: how far to shift it left and back instead.
fn as_shifts(function: &Function, inst: Inst) -> Option<i64> {
    let mask = function.produced_by(function.inputs(inst)[1].as_reg()?, CONSTANT)?;
    shift_for_mask(function.inputs(mask)[0].imm())
}

/// Two shifts beat a mask that takes two instructions to make, unless it is used more often than it is made.
fn unshared_mask(function: &Function, and: Inst) -> Option<Joined> {
    let amount = as_shifts(function, and)?;
    nearby_producer(function, and, 1).filter(|&mask| function.use_count(function.result(mask)) <= 2)?;
    joined(SHIFTS, &[function.inputs(and)[0], amount.into(), amount.into()])
}

fn join_shifts(function: &Function, outer: Inst) -> Option<Joined> {
    let inner = nearby_producer(function, outer, 0)?;
    let (inputs, amount) = (function.inputs(inner), function.inputs(outer)[1].imm());
    let (first, second) = (function[inner].opcode(), function[outer].opcode());
    let is_wide = function[outer].shape == Shape::S64;
    match (first, second) {
        (ZEXT_W, SLLI) if is_wide => return joined(SLLI_UW, &[inputs[0], amount.into()]),
        (SRLI, SRLI) if function[inner].shape == Shape::S64 => {
            let total = inputs[1].imm() + amount;
            let is_same = is_wide || (inputs[1].imm() >= 32 && amount > 0);
            return joined(SRLI, &[inputs[0], total.into()]).filter(|_| is_same && total < 64);
        }
        (AND | SHIFTS | SIGNED_SHIFTS, _) if function.use_count(function.result(inner)) == 1 => {}
        _ => return None,
    }
    let (first, left, right) = match first {
        AND => as_shifts(function, inner).map(|amount| (SHIFTS, amount, amount))?,
        _ => (first, inputs[1].imm(), inputs[2].imm()),
    };
    let new_right = match (first, second) {
        (_, SLLI) if right <= left => right - amount,
        (SHIFTS, SRLI) | (SIGNED_SHIFTS, SRAI) => right + amount,
        _ => return None,
    };
    // A `W` shift does the same to a number that fits a signed word, if the outcome does too.
    let is_same = is_wide || right.min(new_right) >= 32 + i64::from(first == SHIFTS);
    joined(first, &[inputs[0], left.into(), new_right.into()]).filter(|_| is_same && (1..64).contains(&new_right))
}

fn scaled_sum(function: &Function, sum: Inst, scaled: usize, other: usize) -> Option<Joined> {
    let term = nearby_producer(function, sum, scaled)?;
    let inputs = function.inputs(term);
    let opcodes = match function[term].opcode() {
        ZEXT_W => return joined(ADD_UW, &[inputs[0], function.inputs(sum)[other]]),
        SLLI if function[term].shape == Shape::S64 => [SH1ADD, SH2ADD, SH3ADD],
        SLLI_UW => [SH1ADD_UW, SH2ADD_UW, SH3ADD_UW],
        _ => return None,
    };
    joined(*opcodes.get(usize::try_from(inputs[1].imm() - 1).ok()?)?, &[inputs[0], function.inputs(sum)[other]])
}
