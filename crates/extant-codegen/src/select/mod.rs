//! `select`: instruction selection. This is the bottom-up walk; the patterns are in the targets.
//!
//! Needs legal generic MIR. Leaves no generic instruction and no leaf, no poison flag, and every
//! producer of condition flags marked.
//!
//! Users are selected before the producers of their inputs, so a target can look through any generic
//! producer, in any block, and fold it in; a producer that loses all its users is never selected.

mod bit_field;
mod conditions;
mod frozen;
mod fused;
mod permutation;
mod selector;
mod shift;
mod usage;

use extant_mir::{
    Block, Builder, ControlFlow, Flags, Function, Inst, Leaf, Opcode, Operand, Operands, Position, Properties, Reg,
    Settings, Shape, SymbolKind, Unsupported, op,
};

pub use self::bit_field::BitField;
pub use self::fused::MultiplyAdd;
pub use self::permutation::{Pattern, Permutation};
pub use self::selector::Selector;
pub use self::shift::Shift;
use self::usage::Usage;

/// A target's part in selection.
pub trait Selection {
    /// Adds instructions that define the results of the generic `inst`, which the caller then erases.
    /// They may read leaves. An instruction that is folded in and has effects must be erased here.
    /// Instructions that only rename a register, such as scalar truncations, do not come here.
    fn select(&self, selector: &mut Selector, inst: Inst) -> Result<(), Unsupported>;

    /// Adds instructions that put `leaf` in `result`, and leave the condition flags as they are.
    fn materialize(&self, builder: &mut Builder, result: Reg, leaf: Leaf, settings: &Settings);

    /// Sees the function once all of it is selected.
    fn finish_selection(&self, _function: &mut Function) {}
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Select {
    usage: Usage,
    frozen: frozen::Frozen,
}

impl Select {
    /// Selects every instruction of `function`.
    pub fn run(
        &mut self,
        function: &mut Function,
        flow: &ControlFlow,
        target: &dyn Selection,
        settings: &Settings,
    ) -> Result<(), Unsupported> {
        self.usage.compute(function);
        self.frozen.clear();
        for &block in flow.cfg.order().iter().rev() {
            let mut cursor = function.last(block);
            while let Some(inst) = cursor {
                let previous = function.previous(inst);
                if function[inst].opcode() == op::G_FREEZE {
                    self.frozen.define_sources(function, inst);
                }
                if function.is_dead(inst) {
                    function.erase_with_inputs(inst);
                } else if function[inst].opcode().is_generic() && !select_copy(function, inst, settings) {
                    let builder = function.before(inst);
                    target.select(&mut Selector { builder, usage: &self.usage, block, settings }, inst)?;
                    if function[inst].flags.contains(Flags::NO_MERGE)
                        && let Some(selected) = function.previous(inst)
                    {
                        function[selected].flags.insert(Flags::NO_MERGE);
                    }
                    function.erase_with_inputs(inst);
                }
                cursor = still_placed(function, previous);
            }
        }
        for &block in flow.cfg.order() {
            finish_block(function, block, target, settings);
        }
        target.finish_selection(function);
        Ok(())
    }
}

/// Defines the result of `inst` by one instruction of that result's shape.
pub fn define(s: &mut Selector, inst: Inst, opcode: Opcode, inputs: impl Operands) {
    let result = s.result(inst);
    let shape = Shape::of(s.ty(result));
    s.emit_shaped(opcode, shape, result, inputs);
}

/// Turns `inst` into a copy, if it leaves the bits of a register as they are.
fn select_copy(function: &mut Function, inst: Inst, settings: &Settings) -> bool {
    let source = match function[inst].opcode() {
        op::G_TRUNC | op::G_ANYEXT if !function.ty(function.result(inst)).is_vector() => function.input(inst, 0),
        assert @ (op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT) if settings.optimize => {
            function.set_opcode(inst, if assert == op::G_ASSERT_ZEXT { op::KNOWN_ZEXT } else { op::KNOWN_SEXT });
            return true;
        }
        op::G_ASSERT_ZEXT | op::G_ASSERT_SEXT | op::G_FREEZE => function.input(inst, 0),
        _ => return false,
    };
    function.rewrite(inst, op::COPY, &[source.into()]);
    true
}

fn finish_block(function: &mut Function, block: Block, target: &dyn Selection, settings: &Settings) {
    let mut cursor = function.last(block);
    let mut flags_are_live = false;
    while let Some(inst) = cursor {
        cursor = function.previous(inst);
        materialize_inputs(function, inst, target, settings);
        if settings.binds_runtime_eagerly && calls_runtime(function, inst) {
            function[inst].flags.insert(Flags::BINDS_EAGERLY);
        }
        let data = &mut function[inst];
        data.flags.remove(Flags::POISON);
        if data.has(Properties::WRITES_FLAGS) && std::mem::take(&mut flags_are_live) {
            data.flags.insert(Flags::FEEDS_FLAGS);
        }
        flags_are_live |= data.has(Properties::READS_FLAGS);
    }
}

fn calls_runtime(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].opcode(), op::CALL | op::INVOKE | op::TAIL_CALL)
        && matches!(function.inputs(inst)[0], Operand::Symbol(callee, _) if matches!(function[callee].kind, SymbolKind::Runtime(_)))
}

/// `inst`, or what stood before it if it has been folded away.
fn still_placed(function: &Function, inst: Option<Inst>) -> Option<Inst> {
    std::iter::successors(inst, |&inst| function.previous(inst)).find(|&inst| function.is_placed(inst))
}

/// Gives each leaf that `inst` reads a definition close to it; later passes share and hoist those.
fn materialize_inputs(function: &mut Function, inst: Inst, target: &dyn Selection, settings: &Settings) {
    let is_leaf = |input: &Operand| input.as_reg().is_some_and(|reg| function.leaf(reg).is_some());
    let Some(first) = function.inputs(inst).iter().position(is_leaf) else { return };
    for index in first..function.inputs(inst).len() {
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
