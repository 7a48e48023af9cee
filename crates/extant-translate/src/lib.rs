//! Internal to extant: translation from IR to generic MIR.
//!
//! Needs a verified body. Leaves generic MIR of any type, in SSA form, in which every block is reachable and
//! every edge can be split. Pointers have become integers, aggregates several registers, and calls already
//! follow the target's convention. Of the intrinsics, only generic opcodes and calls remain.
//!
//! Blocks are visited in reverse postorder, but none before an edge to it has been made, since a switch or a tail call
//! may drop edges. So every input but a phi's is translated before its user. One IR block may become many: each edge is
//! recorded as it is made, and the phis are filled in at the end.

mod aggregates;
mod assembly;
mod atomics;
mod bfloat;
mod branches;
mod bytes;
mod call;
mod checks;
mod clusters;
mod control;
mod exceptions;
mod fixed_point;
mod hooks;
mod indirect;
mod instructions;
mod intrinsics;
mod jumps;
mod lifetimes;
mod math;
mod memory;
mod profiling;
mod protector;
mod signature;
mod stacked;
mod strict;
mod switch;
mod symbols;
mod tail_calls;
mod usage;
mod va_pointer;
mod values;
mod vectors;

use std::cell::OnceCell;

use extant_graph::Cfg;
use extant_ir::{self as ir, Value, View};
use extant_mir::{
    Block, Builder, Function, Inst, Origin, Position, Reg, SecondaryMap, Settings, Slot, Ty, Unsupported,
};
use rustc_hash::FxHashMap;

pub use self::assembly::AsmIntrinsic;
pub use self::jumps::BuiltinJumps;
pub use self::stacked::StackMoves;
pub use checks::check_module;
pub use hooks::{Trampoline, Translation, VaList};
pub use va_pointer::{save_under_stack_arguments, step_va_pointer};

/// Translates functions. It holds only tables, which serve one function after another.
#[derive(Debug, Default)]
pub struct Translator {
    cfg: Cfg,
    tables: Tables,
}

#[derive(Debug, Default)]
struct Tables {
    results: SecondaryMap<ir::Inst, aggregates::Translated>,
    usage: SecondaryMap<ir::Inst, usage::Usage>,
    lifetimes: lifetimes::Lifetimes,
    aggregates: aggregates::Aggregates,
    /// Constants that need instructions, and the block in which each was last made.
    constants: FxHashMap<Value, (Block, Reg)>,
    /// By IR block.
    blocks: SecondaryMap<Block, control::BlockState>,
    incoming_edges: Vec<control::IncomingEdge>,
    /// The IR blocks that became reachable only after their place in reverse postorder.
    deferred: Vec<Block>,
    /// The IR phis that wait for their inputs.
    phis: Vec<ir::Inst>,
}

/// The translation of one function. Its methods are spread over this module's files.
///
/// A construct that cannot be compiled is [rejected](Self::reject), which ends the translation after the
/// current instruction; until then, placeholders stand in for it.
struct Lowering<'a> {
    ir: View<'a>,
    builder: Builder<'a>,
    target: &'a dyn Translation,
    settings: &'a Settings,
    word: Ty,
    tables: &'a mut Tables,
    error: OnceCell<Unsupported>,
    /// The IR block being translated.
    source: Block,
    /// Whether a tail call has ended that block early.
    has_left: bool,
    interface: signature::Interface,
    indirect: indirect::IndirectBranches,
    catches: exceptions::Catches,
    /// The additions that give the addresses of dynamic allocas; each still lacks its offset.
    dynamic_allocas: Vec<Inst>,
    /// The slot through which strict floating-point operations pass their values.
    pin: Option<Slot>,
}

impl Translator {
    /// The one register that the last run put the result of `inst` in.
    pub fn register_of(&self, inst: ir::Inst) -> Option<Reg> {
        if let aggregates::Translated::Register(reg) = self.tables.results[inst] { Some(reg) } else { None }
    }

    /// Replaces `function` by the translation of the body that `ir` shows.
    pub fn run(
        &mut self,
        ir: View,
        function: &mut Function,
        target: &dyn Translation,
        settings: &Settings,
    ) -> Result<(), Unsupported> {
        checks::check_function(ir, target)?;
        function.clear();
        function.reserve(ir.inst_count());
        self.tables.reset(ir);
        self.cfg.compute(ir.block_count(), |block| control::possible_successors(ir, &self.tables.blocks, block));
        if settings.optimize {
            let Tables { lifetimes, usage, .. } = &mut self.tables;
            lifetimes.share(ir, &self.cfg, usage, target.stack_align_log2(), &mut function.frame);
        }
        let entry = function.add_block();
        let mut lowering = Lowering {
            ir,
            word: function.machine.word,
            builder: function.at(Position::End(entry), Origin::NONE),
            target,
            settings,
            tables: &mut self.tables,
            error: OnceCell::new(),
            source: Block::ENTRY,
            has_left: false,
            interface: signature::Interface::default(),
            indirect: indirect::IndirectBranches::default(),
            catches: exceptions::Catches::default(),
            dynamic_allocas: Vec::new(),
            pin: None,
        };
        if ir.function_attrs().has(ir::Attr::Naked) {
            lowering.naked_function(self.cfg.order());
            return lowering.error.into_inner().map_or(Ok(()), Err);
        }
        lowering.function(self.cfg.order());
        lowering.error.into_inner().map_or(Ok(()), Err)?;
        protector::run(ir, |alloca| self.register_of(alloca), function, target);
        Ok(())
    }
}

impl Tables {
    fn reset(&mut self, ir: View) {
        self.results.clear();
        self.results.resize(ir.inst_count());
        usage::count(ir, &mut self.usage);
        self.lifetimes.clear();
        self.aggregates.clear();
        self.constants.clear();
        self.constants.shrink_to(16);
        self.blocks.clear();
        self.blocks.resize(ir.block_count());
        for &(label, block) in ir.body.labels() {
            self.blocks[block].label = Some(label.0);
        }
        self.incoming_edges.clear();
        self.deferred.clear();
        self.phis.clear();
    }
}

impl Lowering<'_> {
    fn function(&mut self, order: &[Block]) {
        self.receive_parameters();
        self.call_profiler();
        let body = self.ir.body;
        let mut order = order.iter().copied();
        while let Some(block) = self.tables.deferred.pop().or_else(|| order.next()) {
            if !self.start_block(block) {
                continue;
            }
            for inst in body.insts(block) {
                if self.error.get().is_some() {
                    return;
                }
                self.builder.origin = Origin(inst.as_u32());
                self.instruction(inst);
                if self.has_left {
                    break;
                }
            }
        }
        if self.error.get().is_none() {
            self.finish_indirect_branches();
            self.fill_phis();
            self.repair_dominance();
            self.place_dynamic_allocas();
            self.finish_parameters();
        }
    }

    /// Reports that `what`, at the current instruction, cannot be compiled.
    #[cold]
    fn reject(&self, what: impl std::fmt::Display) {
        self.error.get_or_init(|| checks::unsupported(self.builder.origin, what));
    }
}
