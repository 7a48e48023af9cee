//! Instruction selection: the walk that all targets share.
//!
//! Needs legal generic MIR. Leaves no generic instruction and no leaf, no poison flag, and every
//! producer of condition flags marked.
//!
//! Users are selected before the producers of their inputs, so a target can look through any generic
//! producer, in any block, and fold it in; a producer that loses all its users is never selected.

use extant_mir::{Builder, ControlFlow, Flags, Function, Inst, Leaf, Position, Properties, Reg, op};

use crate::{Settings, Unsupported};

/// A target's part in selection.
pub trait Selection {
    /// Adds instructions that define the results of the generic `inst`, which the caller then erases.
    /// They may read leaves. An instruction that is folded in and has effects must be erased here.
    fn select(&self, builder: &mut Builder, inst: Inst, settings: &Settings) -> Result<(), Unsupported>;

    /// Adds instructions that put `leaf` in `result`, and leave the condition flags as they are.
    fn materialize(&self, builder: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings);
}

/// Selects every instruction of `function`.
pub fn run(
    function: &mut Function,
    flow: &ControlFlow,
    target: &dyn Selection,
    settings: &Settings,
) -> Result<(), Unsupported> {
    for &block in flow.cfg.order().iter().rev() {
        let mut cursor = function.last(block);
        while let Some(inst) = cursor {
            let previous = function.previous(inst);
            if function.is_dead(inst) {
                function.erase(inst);
            } else if function[inst].opcode().is_generic() {
                target.select(&mut function.before(inst), inst, settings)?;
                function.erase(inst);
            }
            cursor = still_placed(function, previous);
        }
    }
    for &block in flow.cfg.order() {
        let mut cursor = function.last(block);
        let mut flags_are_live = false;
        while let Some(inst) = cursor {
            cursor = function.previous(inst);
            materialize_inputs(function, inst, target, settings);
            let data = &mut function[inst];
            data.flags.remove(Flags::POISON);
            if data.has(Properties::WRITES_FLAGS) && std::mem::take(&mut flags_are_live) {
                data.flags.insert(Flags::FEEDS_FLAGS);
            }
            flags_are_live |= data.has(Properties::READS_FLAGS);
        }
    }
    Ok(())
}

/// `inst`, or what stood before it if it has been folded away.
fn still_placed(function: &Function, inst: Option<Inst>) -> Option<Inst> {
    std::iter::successors(inst, |&inst| function.previous(inst)).find(|&inst| function.is_placed(inst))
}

/// Gives each leaf that `inst` reads a definition close to it; later passes share and hoist those.
fn materialize_inputs(function: &mut Function, inst: Inst, target: &dyn Selection, settings: &Settings) {
    for index in 0..function.inputs(inst).len() {
        let Some(reg) = function.inputs(inst)[index].as_reg() else { continue };
        let Some(leaf) = function.leaf(reg) else { continue };
        let is_phi = function[inst].opcode() == op::PHI;
        let user = if is_phi { function.terminator(function.inputs(inst)[index + 1].block()) } else { inst };
        let result = function.add_reg_like(reg);
        let mut builder = function.at(Position::Before(user), function[user].origin);
        if leaf == Leaf::Undefined {
            builder.emit(op::UNDEFINED, result, ());
        } else {
            target.materialize(&mut builder, result, leaf, settings);
        }
        function.set_input_reg(inst, index, result);
    }
}
