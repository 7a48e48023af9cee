//! `allocate`: register allocation. It needs selected MIR in SSA form, and `extant-regalloc` does the work.

use extant_mir::{ControlFlow, Function, Inst, Origin, Settings, Unsupported};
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
    Ok(())
}
