//! Vector accesses that do more: two Q registers at once, and the step to the next address.

use extant_codegen::peephole::Transfer;
use extant_mir::{Access, Builder, Constraint, Function, Inst, Operand, Position, Properties, Reg, Shape, op};
use smallvec::SmallVec;

use super::memory::transfer;
use super::{add_group, group};
use crate::neon::table::*;
use crate::table::{VLDR, VSTR};

/// The address of the access `inst`, if it can also add to that and does not yet.
pub fn steppable_address(function: &Function, inst: Inst) -> Option<Reg> {
    let data = &function[inst];
    match (data.opcode(), function.inputs(inst)) {
        (VLDR | VSTR, &[.., Operand::Reg(base, _), Operand::Imm(0), _]) if data.shape == Shape::S64 => Some(base),
        (_, &[.., Operand::Reg(base, _), Operand::Imm(0)]) if is_access(function, inst) => Some(base),
        _ => None,
    }
}

fn is_access(function: &Function, inst: Inst) -> bool {
    function[inst].opcode().table() == 2 && function[inst].has(Properties::LOADS | Properties::STORES)
}

/// Adds a copy of `access` that also defines `next`, as its address plus `stride` or else plus its size.
pub fn join_step(builder: &mut Builder, access: Inst, next: Reg, stride: Option<Reg>) {
    let data = builder[access];
    let mut inputs = SmallVec::<[Operand; 4]>::from_slice(builder.inputs(access));
    let (opcode, shape, offset_operands) = match data.opcode() {
        VLDR => (VLD1_D, Shape::NONE, 2),
        VSTR => (VST1_D, Shape::NONE, 2),
        opcode => (opcode, data.shape, 1),
    };
    inputs.truncate(inputs.len() - offset_operands);
    let mut results = SmallVec::<[Operand; 2]>::from_slice(builder.results(access));
    results.insert(0, Operand::Reg(next, Constraint::Tied(inputs.len() as u16 - 1)));
    inputs.push(stride.map_or(Operand::Imm(1), Operand::from));
    let joined = builder.emit_shaped(opcode, shape, &results[..], &inputs[..]);
    builder[joined].access = data.access;
}

/// If `inst` adds to its base, adds it again without the result that only the allocator needed.
pub fn without_step_result(builder: &mut Builder, inst: Inst) -> bool {
    let data = builder[inst];
    let has_extra = is_access(builder, inst) && builder.results(inst).len() > usize::from(data.has(Properties::LOADS));
    if has_extra {
        let operands = SmallVec::<[Operand; 6]>::from_slice(builder.operands(inst));
        let (results, inputs) = operands.split_at(builder.results(inst).len());
        let bare = builder.emit_shaped(data.opcode(), data.shape, &results[1..], inputs);
        builder[bare].access = data.access;
    }
    has_extra
}

/// What `inst` accesses, if that is one Q register. `increment` takes a sum apart.
pub fn quad_transfer(
    function: &Function,
    inst: Inst,
    increment: impl Fn(Inst) -> Option<(Reg, i64)>,
) -> Option<Transfer> {
    let address = steppable_address(function, inst).filter(|_| matches!(function[inst].opcode(), VLD1_Q | VST1_Q))?;
    let (base, offset) = function.producer(address).and_then(increment).unwrap_or((address, 0));
    Some(Transfer { base: base.into(), offset, bytes: 16 })
}

/// See [`Peepholes::join_pair`](extant_codegen::peephole::Peepholes::join_pair).
pub fn join_quads(builder: &mut Builder, low: Inst, high: Inst) -> bool {
    let Some(address) = steppable_address(builder, low) else { return false };
    let (values, access) =
        ([low, high].map(|inst| builder.operands(inst)[0].reg()), Access { bytes: 32, ..builder[low].access });
    // A value that lives on, or comes from afar, would have to be copied next to its neighbour.
    let is_fresh = |value: Reg| {
        let is_here = |producer: Inst| {
            builder[producer].opcode() != op::PHI && builder.block_of(producer) == builder.block_of(low)
        };
        builder.use_count(value) == 1 && builder.producer(value).is_some_and(is_here)
    };
    match builder[low].opcode() {
        VLD1_Q if builder.position == Position::Before(low) => {
            let both = add_group(builder, builder.ty(values[0]), 2);
            transfer(builder, VLD1_QQ, Shape::NONE, both, (), address, access);
            builder.emit(op::EXTRACT_PART, &values[..], (both, 0));
        }
        VST1_Q if values.into_iter().all(is_fresh) => {
            let both = group(builder, &values);
            transfer(builder, VST1_QQ, Shape::NONE, (), both, address, access);
        }
        _ => return false,
    }
    true
}
