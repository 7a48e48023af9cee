//! `indirectbr`.
//!
//! An edge can be split only if the branch can be redirected, and an indirect branch cannot. So the address of
//! each target is that of a *stub*, which jumps on to the target, and all of a function's indirect branches go
//! through one `G_BRINDIRECT`, the stubs' only predecessor. Front ends emit just one, and then that is all.
//!
//! Merging several adds paths that never run, along which a value may be used without having been defined.
//! Each such value is passed through memory.

use extant_abi::Regs;
use extant_graph::{Cfg, Dominators};
use extant_ir::{self as ir, Value};
use extant_mir::{Access, Block, EntityRef, Inst, Operand, Origin, Position, Properties, Reg, op};
use rustc_hash::FxHashMap;

use super::Lowering;
use super::control::Destination;

/// Among more branches than this, a phi that few of them lead to gets its value through memory. A phi in the merged
/// branch would need an input for each.
const MANY_BRANCHES: usize = 64;

/// An `indirectbr` whose MIR block still lacks a terminator.
#[derive(Clone, Copy, Debug)]
struct Pending {
    source: Block,
    block: Block,
    address: Reg,
    origin: Origin,
}

/// The indirect branches of one function.
#[derive(Debug, Default)]
pub(super) struct IndirectBranches {
    branches: Vec<Pending>,
    stubs: Vec<Block>,
    /// The block in which several branches meet.
    dispatch: Option<Block>,
    /// Its phis, by their inputs.
    phis: FxHashMap<Vec<Reg>, Reg>,
}

impl IndirectBranches {
    pub fn are_merged(&self) -> bool {
        self.dispatch.is_some()
    }
}

impl Lowering<'_> {
    pub(super) fn indirect_branch(&mut self, address: Value) {
        let (address, block) = (self.value(address), self.current_block());
        self.indirect.branches.push(Pending { source: self.source, block, address, origin: self.builder.origin });
        self.tables.blocks[self.source].indirect_end = Some(block);
        for target in self.ir.body.successors(self.source) {
            let state = self.tables.blocks[target];
            if state.label.is_some() && state.stub.is_none() {
                let stub = self.new_block();
                self.builder[stub].address_of = state.label;
                self.tables.blocks[target].stub = Some(stub);
                self.indirect.stubs.push(stub);
                self.enter(stub);
                self.jump(Destination::Ir(target));
            }
        }
    }

    /// Ends the blocks of the indirect branches, and gives each remaining label to its own block.
    pub(super) fn finish_indirect_branches(&mut self) {
        for &(label, block) in self.ir.body.labels() {
            let state = self.tables.blocks[block];
            if let Some(start) = state.start().filter(|_| state.stub.is_none()) {
                self.builder[start].address_of = Some(label.0);
            }
        }
        let Some(&first) = self.indirect.branches.first() else { return };
        (self.builder.position, self.builder.origin) = (Position::End(first.block), first.origin);
        let address = if self.indirect.branches.len() == 1 { first.address } else { self.merge_branches() };
        if self.indirect.stubs.is_empty() {
            self.builder.emit(op::UNREACHABLE, (), ());
        } else {
            let edges = self.indirect.stubs.iter().map(|&stub| Operand::edge(stub));
            let inputs: Vec<_> = std::iter::once(address.into()).chain(edges).collect();
            self.builder.emit(op::G_BRINDIRECT, (), &inputs[..]);
        }
    }

    /// Leads all branches to a new block, enters that, and gives the address to go to.
    fn merge_branches(&mut self) -> Reg {
        let dispatch = self.new_block();
        for branch in &self.indirect.branches {
            self.builder.at(Position::End(branch.block), branch.origin).emit(op::JUMP, (), Operand::edge(dispatch));
        }
        self.indirect.dispatch = Some(dispatch);
        let address = self.dispatch_phi(self.indirect.branches.iter().map(|branch| branch.address).collect());
        self.enter(dispatch);
        address
    }

    /// The value that is `values[n]` after the `n`th branch.
    fn dispatch_phi(&mut self, values: Vec<Reg>) -> Reg {
        let (IndirectBranches { branches, phis, dispatch, .. }, builder) = (&mut self.indirect, &mut self.builder);
        *phis.entry(values).or_insert_with_key(|values| {
            let pairs =
                values.iter().zip(&*branches).map(|(&value, branch)| [value.into(), Operand::Block(branch.block)]);
            let inputs: Vec<Operand> = pairs.flatten().collect();
            builder.position = builder.start_of(dispatch.expect("the branches have been merged"));
            builder.value(op::PHI, builder.ty(values[0]), &inputs[..])
        })
    }

    /// Adds to `offers` what the phi `inst` takes from whichever of the merged branches ran.
    pub(super) fn push_dispatched(&mut self, inst: ir::Inst, stub: Block, offers: &mut Regs) {
        if self.indirect.branches.len() > MANY_BRANCHES.max(4 * self.ir.body.incoming(inst).count()) {
            return self.push_through_memory(inst, stub, offers);
        }
        let mut regs = Regs::new();
        for index in 0..self.indirect.branches.len() {
            let branch = self.indirect.branches[index];
            self.push_offered(inst, branch.source, branch.block, &mut regs);
        }
        let members = regs.len() / self.indirect.branches.len();
        offers.extend(
            (0..members).map(|member| self.dispatch_phi(regs[member..].iter().copied().step_by(members).collect())),
        );
    }

    fn push_through_memory(&mut self, inst: ir::Inst, stub: Block, offers: &mut Regs) {
        let layout = self.layout(self.ir.body[inst].ty);
        let slots: Vec<_> = layout.iter().map(|&(ty, _)| self.temporary(ty)).collect();
        for (_, source) in self.ir.body.incoming(inst) {
            let Some(end) = self.tables.blocks[source].indirect_end else { continue };
            let mut regs = Regs::new();
            self.push_offered(inst, source, end, &mut regs);
            regs.iter().zip(&slots).for_each(|(&reg, &(address, access))| self.store_value(reg, address, access));
        }
        self.builder.position = Position::Before(self.builder.terminator(stub));
        offers
            .extend(layout.iter().zip(slots).map(|(&(ty, _), (address, access))| self.load_value(ty, address, access)));
    }

    /// After merging, makes each use that its definition no longer dominates read a copy in memory.
    pub(super) fn repair_dominance(&mut self) {
        if !self.indirect.are_merged() {
            return;
        }
        let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
        cfg.compute(self.builder.block_count(), |block| self.builder.successors(block));
        dominators.compute(&cfg);
        let mut copies = FxHashMap::default();
        for inst in (0..self.builder.inst_count()).map(Inst::new) {
            for index in 0..self.builder.inputs(inst).len() {
                let Some(reg) = self.builder.inputs(inst)[index].as_reg() else { continue };
                let Some(producer) = self.builder.producer(reg) else { continue };
                let user = match self.builder[inst].opcode() {
                    op::PHI => self.builder.terminator(self.builder.inputs(inst)[index + 1].block()),
                    _ => inst,
                };
                if !dominators.dominates(self.builder.block_of(producer), self.builder.block_of(user)) {
                    let (address, access) = *copies.entry(reg).or_insert_with(|| self.copy_to_memory(reg, producer));
                    (self.builder.position, self.builder.origin) = (Position::Before(user), self.builder[user].origin);
                    let loaded = self.load_value(self.builder.ty(reg), address, access);
                    self.builder.set_input_reg(inst, index, loaded);
                }
            }
        }
    }

    fn copy_to_memory(&mut self, reg: Reg, producer: Inst) -> (Reg, Access) {
        let (data, block) = (self.builder[producer], self.builder.block_of(producer));
        self.builder.origin = data.origin;
        self.builder.position = match data.opcode() {
            op::INVOKE => self.builder.start_of(self.builder.successors(block).next().expect("an invoke returns")),
            opcode if opcode == op::PHI || data.has(Properties::ENTRY) => self.builder.start_of(block),
            _ => self.builder.after(producer),
        };
        let (address, access) = self.temporary(self.builder.ty(reg));
        self.store_value(reg, address, access);
        (address, access)
    }
}
