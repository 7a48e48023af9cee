//! `combine` and `combine-legal`: instruction combining on generic MIR, before legalization and again after it.
//!
//! Needs SSA form. Leaves no copy between virtual registers, and constants on the right. After legalization it
//! makes only legal code, leaves no dead code, and leaves vectors alone.
//!
//! It has three linear steps. Each has its own analysis, so that none relies on stale results:
//!
//! 1. `widen` chooses one extension for each narrow load and phi, weighing all its users.
//! 2. `simplify` walks down the dominator tree with known bits and sign bits, and keeps every value as it is.
//! 3. `demand` changes or removes the bits that nothing reads.
//!
//! Local rewrites of integers are rules in `extant-rules`, where they are proved.

mod branches;
mod bytes;
mod demand;
mod freeze;
mod hints;
mod idioms;
mod known;
mod memory;
mod rewriter;
mod rules;
mod simplify;
mod wide;
mod widen;

use extant_mir::{ControlFlow, EntityRef, Function, Opcode, Reg, Ty};
use extant_opt::TargetCosts;

use crate::journal::Journal;
use rewriter::Rewriter;

mod matcher {
    use extant_mir::{Flags, Inst};

    use super::Rewriter;

    include!(concat!(env!("OUT_DIR"), "/matcher.rs"));
}

/// What the combiner asks of a target. Costs are in simple instructions.
pub trait Costs: TargetCosts {
    /// Whether additions and addresses can extend an operand themselves.
    fn has_extended_operands(&self) -> bool;

    /// Whether `G_SEXT_INREG` from `from` bits is legal for the scalar `ty`.
    fn has_sext_inreg(&self, ty: Ty, from: u32) -> bool;

    /// What a multiplication by a constant is worth. Shifts and additions replace it if they cost less.
    fn multiply_cost(&self) -> u32;

    /// Whether a branch on any one bit costs no more than one on the sign of a register.
    fn has_bit_test(&self) -> bool {
        true
    }

    /// The cost of a comparison whose result, 0 or 1, fills a register.
    fn condition_cost(&self) -> u32;

    /// The cost of `a + (b << amount)`.
    fn shifted_add_cost(&self, amount: u32) -> u32;

    /// Whether `G_AND`, `G_OR` or `G_XOR` of the legal scalar `ty` with `value` is one instruction.
    fn is_logic_immediate(&self, opcode: Opcode, ty: Ty, value: i64) -> bool;

    /// Whether most loads and stores can add `offset` to their base.
    fn is_offset(&self, offset: i64) -> bool;

    /// Whether an integer can be stored at any address at full speed.
    fn has_fast_misaligned_access(&self) -> bool;
}

/// Which side of legalization the code is on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    /// Any type and operation may occur.
    BeforeLegalization,
    /// Only legal ones may, and selection comes next.
    AfterLegalization,
}

impl Phase {
    /// Whether the bits of a `ty` are tracked. Legal vectors are not, since their conditions follow other rules.
    #[inline]
    fn tracks(self, ty: Ty) -> bool {
        !ty.is_float() && (!ty.is_vector() || self == Phase::BeforeLegalization)
    }
}

/// The combiner's buffers.
#[derive(Default)]
pub struct Combiner {
    widener: widen::Widener,
    tables: rewriter::Tables,
    stores: memory::StoreMerger,
}

impl Combiner {
    /// Simplifies `function`, and keeps `flow` true.
    pub fn run(
        &mut self,
        function: &mut Function,
        flow: &mut ControlFlow,
        costs: &dyn Costs,
        phase: Phase,
        journal: &mut Journal,
    ) {
        // Unless a value has to be split, demanded bits can wait for the run after legalization.
        let fits_register = |ty: Ty| !ty.is_vector() && (ty.is_float() || ty.bits() <= function.machine.word.bits());
        let uses_demand = phase == Phase::AfterLegalization
            || !(0..function.reg_count()).all(|index| fits_register(function.ty(Reg::new(index))));
        let mut rewriter = Rewriter::new(function, flow, costs, phase, journal, &mut self.tables);
        self.widener.run(&mut rewriter);
        simplify::run(&mut rewriter, &mut self.stores);
        if phase == Phase::AfterLegalization {
            freeze::remove_all(&mut rewriter);
        }
        if uses_demand {
            demand::run(&mut rewriter);
        }
        if rewriter.has_lost_edges {
            branches::remove_unreachable_code(function, flow);
        }
    }
}
