//! Internal to extant: the register allocator and its checker.
//!
//! Needs selected MIR in SSA form, with no leaf and no unreachable block, and with block frequencies.
//! Leaves only physical registers, and no phi, `UNDEFINED`, `GROUP`, `EXTRACT_PART` or identity copy. What it
//! adds (`COPY`, `SPILL`, `RELOAD`, rematerialised instructions, blocks on edges) keeps the flags.
//!
//! It is a greedy allocator, with eviction and live-range splitting. [`Allocator::run`] lists the steps, and
//! `docs/register-allocation.md` explains the choices.

mod assign;
mod check;
mod liveness;
mod locations;
mod occupancy;
mod order;
mod parallel;
mod ranges;
mod registers;
mod resolve;
mod rewrite;
mod storage;
mod uses;
mod values;
mod webs;

pub use check::check;
use extant_mir::{ControlFlow, EdgeSplitter, Function, Inst, Machine, Origin};
pub use locations::{Location, LocationRange};

/// How to allocate one function.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether to take the steps that only improve the code and cost much time.
    pub optimize: bool,
    /// Whether to [`check`] the result. With debug assertions, all but huge functions are checked anyway.
    pub check: bool,
    /// How many instructions it takes to save and restore one more callee-saved register.
    pub save_cost: f32,
    /// For a machine with memory operands. If the input that it names is not in a register, it becomes an
    /// `Operand::Slot` instead of being reloaded, and is listed in [`Allocator::folded`].
    pub foldable_input: Option<FoldableInput>,
    /// For a machine with tied operands: whether an instruction has a three-address form.
    pub absorbs_move: Option<AbsorbsMove>,
}

/// Says whether an instruction costs the same if its tied input is in another register.
pub type AbsorbsMove = fn(&Function, Inst) -> bool;

/// Gives the index of the one input of an instruction that may be in memory, if there is one.
pub type FoldableInput = fn(&Function, Inst) -> Option<usize>;

/// Why a function could not be allocated.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Error {
    /// The instruction with this origin needs more registers at once than there are.
    OutOfRegisters(Origin),
    /// The checker found this fault in the result.
    Wrong(String),
}

/// The allocator's buffers, which are reused from one function to the next.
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
    storage: storage::StorageMap,
    slots: storage::Slots,
    moves: resolve::Moves,
    spills: resolve::spills::Spills,
    sequencer: parallel::Sequencer,
    splitter: EdgeSplitter,
    folded: Vec<(Inst, usize)>,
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
            storage: Default::default(),
            slots: Default::default(),
            moves: Default::default(),
            spills: Default::default(),
            sequencer: Default::default(),
            splitter: Default::default(),
            folded: Vec::new(),
        }
    }

    /// The instructions of the last function that now have a slot as the input with this index.
    pub fn folded(&self) -> &[(Inst, usize)] {
        &self.folded
    }

    /// Allocates `function`. Since edges may be split, `flow` is stale afterwards.
    pub fn run(&mut self, function: &mut Function, flow: &ControlFlow, options: &Options) -> Result<(), Error> {
        let Allocator { registers, order, values, uses, liveness, webs, occupancy, assignment, storage, slots, .. } =
            self;
        registers.reserve(function.frame.reserved);
        registers.callee_saved = function.callee_saved();
        values.compute(function, flow, registers, order);
        let original = (options.check || cfg!(debug_assertions)).then(|| function.clone());
        values.erase_copies(function);
        uses::Collector { function, order, registers, values, occupancy, options, uses, frequency: 0.0 }.run(&flow.cfg);
        liveness.compute(order, values, uses);
        webs.compute(order, values, uses, liveness);

        assign::Assigner { order, registers, values, webs, options, occupancy, state: assignment, budget: 0 }
            .run(uses, liveness)
            .map_err(|point| Error::OutOfRegisters(function[order.inst_at(point)].origin))?;

        storage.compute(order, values, liveness, webs, assignment);
        let may_share_slots = uses.second_returns.is_empty() && !function.frame.calls_returns_twice;
        storage.give_slots(function, values, liveness, webs, slots, may_share_slots);
        resolve::Resolver { function, order, values, uses, liveness, webs, storage, found: &mut self.moves }
            .run(&flow.cfg, &mut self.spills);
        let (busy, unsaved) = (&occupancy.busy, assignment.unsaved);
        let (sequencer, folded) = (&mut self.sequencer, &mut self.folded);
        rewrite::Rewriter { function, order, registers, values, storage, busy, unsaved, slots, sequencer, folded }
            .run(&self.moves, &mut self.splitter);

        match original {
            Some(original) if options.check || liveness.is_exact => check(&original, function).map_err(Error::Wrong),
            _ => Ok(()),
        }
    }
}
