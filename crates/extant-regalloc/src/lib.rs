//! Internal to extant: the register allocator and its checker.
//!
//! Needs selected MIR in SSA form, with no leaf and no unreachable block, and with block frequencies.
//! Leaves only physical registers, and no phi, `UNDEFINED`, `GROUP`, `EXTRACT_PART` or identity copy. What it
//! adds (`COPY`, `SPILL`, `RELOAD`, repeats of cheap instructions, blocks on edges) keeps the flags.
//!
//! It is a priority allocator with eviction and splitting; [`Allocator::run`] lists the steps, and
//! `docs/register-allocation.md` explains the choices.

mod assign;
mod check;
mod connect;
mod homes;
mod liveness;
mod occupancy;
mod order;
mod parallel;
mod pieces;
mod region;
mod registers;
mod rewrite;
mod split;
mod uses;
mod values;
mod webs;

pub use check::check;
use extant_mir::{ControlFlow, EdgeSplitter, Function, Machine, Origin};

/// How to allocate one function.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to take the steps that only improve the code and cost much time.
    pub optimize: bool,
    /// Whether to [`check`] the result. With debug assertions, all but huge functions are checked anyway.
    pub check: bool,
    /// How many instructions it takes to save and restore one more callee-saved register.
    pub save_cost: f32,
}

/// Why a function could not be allocated.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Error {
    /// The instruction with this origin needs more registers at once than there are.
    OutOfRegisters(Origin),
    /// The checker found this fault in the result.
    Wrong(String),
}

/// The allocator's memory, which serves one function after another.
#[derive(Debug)]
pub struct Allocator {
    registers: registers::Registers,
    order: order::Order,
    values: values::Values,
    uses: uses::Uses,
    liveness: liveness::Liveness,
    webs: webs::Webs,
    occupancy: occupancy::Occupancy,
    assignment: assign::Assignment,
    homes: homes::Homes,
    slots: homes::Slots,
    connections: connect::Connections,
    sequencer: parallel::Sequencer,
    splitter: EdgeSplitter,
}

impl Allocator {
    /// An allocator for functions of `machine`.
    pub fn new(machine: &'static Machine) -> Allocator {
        Allocator {
            registers: registers::Registers::new(machine),
            order: Default::default(),
            values: Default::default(),
            uses: Default::default(),
            liveness: Default::default(),
            webs: Default::default(),
            occupancy: Default::default(),
            assignment: Default::default(),
            homes: Default::default(),
            slots: Default::default(),
            connections: Default::default(),
            sequencer: Default::default(),
            splitter: Default::default(),
        }
    }

    /// Allocates `function`. Since edges may be split, `flow` is stale afterwards.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow, options: &Options) -> Result<(), Error> {
        let Allocator { registers, order, values, uses, liveness, webs, occupancy, assignment, homes, slots, .. } =
            self;
        registers.reserve(function.frame.reserved);
        values.compute(function, flow, registers, order);
        let original = (options.check || cfg!(debug_assertions)).then(|| function.clone());
        values.erase_copies(function);
        uses.compute(function, &flow.cfg, order, registers, values, occupancy);
        liveness.compute(order, values, uses);
        webs.compute(order, values, uses, liveness);

        assign::Assigner { order, registers, values, webs, options, occupancy, state: assignment, budget: 0 }
            .run(uses, liveness)
            .map_err(|point| Error::OutOfRegisters(function[order.inst_at(point)].origin))?;

        homes.compute(order, values, liveness, webs, assignment);
        let may_share_slots = uses.second_returns.is_empty() && !function.frame.calls_returns_twice;
        homes.give_slots(function, values, liveness, webs, slots, may_share_slots);
        connect::Connector { function, order, values, liveness, homes, found: &mut self.connections }.run(&flow.cfg);
        let (busy, unsaved, sequencer) = (&occupancy.busy, assignment.unsaved, &mut self.sequencer);
        rewrite::Rewriter { function, order, registers, values, homes, busy, unsaved, slots, sequencer }
            .run(&self.connections, &mut self.splitter);

        match original {
            Some(original) if options.check || liveness.is_exact => check(&original, function).map_err(Error::Wrong),
            _ => Ok(()),
        }
    }
}
