//! What passes require beyond the verifier's stages. Earlier passes guarantee it, so only MIR that was
//! read from text is checked.

use extant_legalize::{Action, FloatStorage, Query, vector};
use extant_mir::{ControlFlow, Function, Inst, Operand, Stage, Units, Unsupported, op};
use extant_target::Target;

use crate::pipeline::Pass;

/// Checks that `function`, which the verifier has accepted, is fit for `pass`.
pub(super) fn check(
    function: &Function,
    flow: &ControlFlow,
    pass: Pass,
    target: &dyn Target,
) -> Result<(), Unsupported> {
    let stage = pass.needs();
    if stage >= Stage::Allocated {
        return Ok(());
    }
    let has_legal_vectors = pass > Pass::LegalizeVectors;
    for inst in function.all_insts() {
        let opcode = function[inst].opcode();
        let problem = if !flow.cfg.is_reachable(function.block_of(inst)) {
            "nothing leads to this block"
        } else if names_allocatable_register(function, inst, target) {
            "before allocation, only a reserved register can be an operand"
        } else if [function.results(inst), function.inputs(inst)].iter().any(|side| has_overlap(function, side)) {
            "two values cannot be in one register"
        } else if !has_possible_size(function, inst, has_legal_vectors) {
            "no access of this type has this size"
        } else if has_legal_vectors && opcode.is_generic() && !vector::is_legal(function, inst, target) {
            "the target lacks this; `legalize-vectors` must run first"
        } else if stage == Stage::Legal && !is_legal_scalar(function, inst, target) {
            "the target lacks this; `legalize` must run first"
        } else if pass == Pass::Allocate && matches!(opcode, op::KNOWN_ZEXT | op::KNOWN_SEXT) {
            "`remove-extensions` must run first"
        } else {
            continue;
        };
        return Err(Unsupported::new(function[inst].origin, problem));
    }
    Ok(())
}

fn names_allocatable_register(function: &Function, inst: Inst, target: &dyn Target) -> bool {
    let units = |register| function.machine.register(register).units;
    let reserved = target.reserved() | units(target.frame_pointer());
    function.operands(inst).iter().any(|&operand| matches!(operand, Operand::Phys(own) if units(own) & !reserved != 0))
}

/// Whether two different values among `operands` are fixed to registers that overlap.
fn has_overlap(function: &Function, operands: &[Operand]) -> bool {
    let mut fixed: Vec<_> = operands.iter().filter_map(|operand| operand.as_reg().zip(operand.as_fixed())).collect();
    fixed.sort_unstable();
    fixed.dedup();
    let units = || fixed.iter().map(|&(_, register)| function.machine.register(register).units);
    units().map(Units::count_ones).sum::<u32>() != units().fold(0, |all, own| all | own).count_ones()
}

/// Only legalization makes an access of the first lanes of a vector, and nothing makes one of part of a float.
fn has_possible_size(function: &Function, inst: Inst, has_legal_vectors: bool) -> bool {
    if !matches!(function[inst].opcode(), op::G_LOAD | op::G_STORE) {
        return true;
    }
    let (ty, bytes) = (function.ty(function.operands(inst)[0].reg()), function[inst].access.bytes);
    ty.is_scalar_int() || bytes == ty.bytes() || (ty.is_vector() && has_legal_vectors && bytes.is_power_of_two())
}

fn is_legal_scalar(function: &Function, inst: Inst, target: &dyn Target) -> bool {
    let types = || function.operands(inst).iter().filter_map(|operand| operand.as_reg()).map(|reg| function.ty(reg));
    if !types().all(|ty| ty.is_vector() || !ty.is_float() || target.float_storage(ty) == FloatStorage::Register) {
        return false;
    }
    let query = Query::of(function, inst);
    if !query.opcode.is_generic() || query.ty.is_vector() || query.from.is_vector() {
        return true;
    }
    let is_odd_access = query.access.bytes != 0 && !query.access.bytes.is_power_of_two() && query.ty.is_scalar_int();
    query.opcode != op::G_MERGE && !is_odd_access && target.action(&query) == Action::Legal
}
