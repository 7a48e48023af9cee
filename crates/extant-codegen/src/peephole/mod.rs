//! `peephole`: peephole optimisation within a block. It forms load and store pairs, pre- and post-indexed accesses, and
//! arithmetic that sets the flags in place of a comparison.
//!
//! Needs selected MIR in SSA form, without copies between an address and its uses. Leaves each increment of a loop
//! variable as late as it can be, so that the old and the new value can share a register.

mod increments;
mod pairs;
mod steps;

use extant_mir::{Block, Builder, ControlFlow, Flags, Function, Inst, Operand, Properties, Reg, Slot};

use self::increments::Increments;

/// How many instructions apart two may be, and still be joined.
const WINDOW: usize = 16;

/// A plain load or store at a constant distance from a register or a slot.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The register, or the slot with an offset of zero.
    pub base: Operand,
    /// The distance.
    pub offset: i64,
    /// How many bytes it touches.
    pub bytes: u32,
}

/// When an access that also adds to its base register does so.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Indexing {
    /// It accesses the new address.
    Pre,
    /// It accesses the old address.
    Post,
}

/// A target's part in this pass. A hook that joins instructions adds the new one at the builder and returns true, and the
/// caller erases the old ones; otherwise it changes nothing. By default nothing can be joined.
pub trait Peepholes {
    /// Whether it has pairs of accesses, or accesses that add to their base register.
    fn joins_accesses(&self) -> bool {
        false
    }

    /// What `inst` accesses, if it has that simple a form.
    fn transfer(&self, _function: &Function, _inst: Inst) -> Option<Transfer> {
        None
    }

    /// The register and the constant, if `inst` adds the two.
    fn increment(&self, _function: &Function, _inst: Inst) -> Option<(Reg, i64)> {
        None
    }

    /// Rewrites `inst` to do the work of a producer of its inputs too, and erases that if it is then dead.
    fn absorb(&self, _function: &mut Function, _inst: Inst) {}

    /// Joins two transfers of one opcode and shape, where `high` is just above `low`.
    fn join_pair(&self, _builder: &mut Builder, _low: Inst, _high: Inst) -> bool {
        false
    }

    /// Joins `transfer`, whatever its address was, with `increment`.
    fn join_increment(&self, _builder: &mut Builder, _transfer: Inst, _increment: Inst, _indexing: Indexing) -> bool {
        false
    }

    /// The address of `inst`, if it is an access that could then add its size, or a register, to that.
    fn steppable_address(&self, _function: &Function, _inst: Inst) -> Option<Reg> {
        None
    }

    /// The two registers that `inst` adds, for a target with such accesses.
    fn register_sum(&self, _function: &Function, _inst: Inst) -> Option<[Reg; 2]> {
        None
    }

    /// The slot and the offset whose address `inst` forms, for such a target.
    fn slot_address(&self, _function: &Function, _inst: Inst) -> Option<(Slot, i64)> {
        None
    }

    /// Adds a copy of such an `access` that also defines `next`, as its address plus `stride` or else plus its size.
    fn join_step(&self, _builder: &mut Builder, _access: Inst, _next: Reg, _stride: Option<Reg>) {}

    /// Changes `earlier` in place so that it sets the flags as the readers of `compare` need them, if it can.
    /// Nothing between the two touches the flags.
    fn set_flags_early(&self, _function: &mut Function, _earlier: Inst, _compare: Inst) -> bool {
        false
    }

    /// For a machine with memory operands: folds the loads and stores of `block` into its other instructions.
    fn fold_accesses(&self, _function: &mut Function, _block: Block) {}
}

/// The pass, with its buffers.
#[derive(Debug, Default)]
pub struct Peephole {
    increments: Increments,
}

impl Peephole {
    /// Runs the pass.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow, target: &dyn Peepholes) {
        self.increments.start(function, flow);
        for &block in flow.cfg.order() {
            if target.joins_accesses() {
                pairs::join(function, block, target);
                self.increments.join_steps(function, block, target);
            }
            self.increments.join(function, block, target);
            let mut cursor = function.first(block);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                target.absorb(function, inst);
                if function[inst].flags.contains(Flags::FEEDS_FLAGS) && !function[inst].has(Properties::READS_FLAGS) {
                    drop_comparison(function, inst, target);
                }
            }
            target.fold_accesses(function, block);
        }
    }
}

fn drop_comparison(function: &mut Function, compare: Inst, target: &dyn Peepholes) {
    if function.result_regs(compare).next().is_some() {
        return;
    }
    let mut cursor = function.previous(compare);
    for _ in 0..WINDOW {
        let Some(earlier) = cursor else { return };
        if target.set_flags_early(function, earlier, compare) {
            function[earlier].flags.insert(Flags::FEEDS_FLAGS);
            return function.erase(compare);
        }
        cursor = function
            .previous(earlier)
            .filter(|_| !function[earlier].has(Properties::READS_FLAGS | Properties::WRITES_FLAGS));
    }
}
