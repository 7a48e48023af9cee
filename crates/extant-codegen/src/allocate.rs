//! `allocate`: register allocation. It needs selected MIR in SSA form, and `extant-regalloc` does the work.

use extant_mir::{Block, ControlFlow, Function, Inst, Operand, Origin, Settings, SlotKind, Unsupported, op};
pub use extant_regalloc::{AbsorbsMove, FoldableInput};
use extant_regalloc::{Allocator, Error, Options};

/// A target's part in register allocation.
pub trait Allocation {
    /// How many instructions it takes, on average, to save and restore one more callee-saved register.
    fn save_cost(&self) -> f32 {
        2.0
    }

    /// For a machine with memory operands: which input of an instruction may be read from a spill slot.
    fn foldable_input(&self) -> Option<FoldableInput> {
        None
    }

    /// For a machine with tied operands: which instructions can take the move into their result with them.
    fn absorbs_move(&self) -> Option<AbsorbsMove> {
        None
    }

    /// Turns `inst` into its form that reads memory, now that the input at `index` is an `Operand::Slot`.
    fn fold_reload(&self, _function: &mut Function, _inst: Inst, _index: usize) {}

    /// Sees the function once it has its registers, and while each call and return still names those that it passes.
    fn finish_allocation(&self, _function: &mut Function) {}
}

/// Gives every operand of `function` a physical register.
pub fn run(
    allocator: &mut Allocator,
    function: &mut Function,
    flow: &ControlFlow,
    target: &dyn Allocation,
    settings: &Settings,
) -> Result<(), Unsupported> {
    let options = Options {
        optimize: settings.optimize,
        check: settings.verify,
        save_cost: target.save_cost(),
        foldable_input: target.foldable_input(),
        absorbs_move: target.absorbs_move(),
    };
    allocator.run(function, flow, &options).map_err(|error| match error {
        Error::OutOfRegisters(origin) => Unsupported::new(origin, "this needs more registers at once than there are"),
        Error::Wrong(fault) => {
            Unsupported::new(Origin::NONE, format!("internal error in register allocation: {fault}"))
        }
    })?;
    for &(inst, index) in allocator.folded() {
        target.fold_reload(function, inst, index);
    }
    target.finish_allocation(function);
    function.frame.written &= !function.frame.convention.unpreserved;
    spill_preserved(function);
    Ok(())
}

/// Keeps in slots the registers that only the function's convention preserves, and that it writes.
fn spill_preserved(function: &mut Function) {
    for register in function.frame.convention.also_preserved.clone() {
        let described = function.machine.register(register);
        if described.units & function.frame.written == 0 {
            continue;
        }
        let bytes = function.machine.class(described.class).bytes;
        let slot = Operand::Slot(function.frame.add_slot(SlotKind::Spill, bytes.into(), bytes.ilog2().min(4) as u8), 0);
        function.at(function.start_of(Block::ENTRY), Origin::NONE).emit(op::SPILL, (), (register, slot));
        for position in 0..function.layout.len() {
            let exit = function.terminator(function.layout[position]);
            if matches!(function[exit].opcode(), op::RETURN | op::TAIL_CALL) {
                function.before(exit).emit(op::RELOAD, register, slot);
            }
        }
    }
}
