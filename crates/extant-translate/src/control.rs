//! Blocks, edges and phis.

use extant_abi::Regs;
use extant_ir::{self as ir, Opcode as Ir, Value, View};
use extant_mir::{Block, Operand, Origin, Position, Reg, SecondaryMap, Weight, op};
use smallvec::SmallVec;

use super::Lowering;

/// The weights that `llvm.expect` stands for.
pub(super) const LIKELY: [Weight; 2] = [Weight(2000), Weight(1)];
pub(super) const UNLIKELY: [Weight; 2] = [LIKELY[1], LIKELY[0]];
pub(super) const UNKNOWN: [Weight; 2] = [Weight::UNKNOWN; 2];

/// What is known about one IR block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockState {
    /// The MIR block in which it starts, once an edge leads there.
    start: Option<Block>,
    /// Whether the walk passed it while it was still unreachable.
    was_skipped: bool,
    /// The latest of those edges, in `Tables::incoming_edges`.
    last_arrival: Option<u32>,
    /// Its label, if its address is taken.
    pub label: Option<u32>,
    /// The block through which indirect branches reach it.
    pub stub: Option<Block>,
    /// The MIR block in which it ends, if it ends in an indirect branch.
    pub indirect_end: Option<Block>,
    /// What the phi that is being filled in takes from it.
    pub offered: Option<(ir::Inst, Value)>,
}

impl BlockState {
    pub fn start(&self) -> Option<Block> {
        self.start
    }
}

/// An edge into the start of an IR block.
#[derive(Clone, Copy, Debug)]
pub(super) struct IncomingEdge {
    /// The MIR block that it leaves.
    pub from: Block,
    /// The IR block that `from` is part of.
    source: Block,
    previous: Option<u32>,
}

/// Where a branch leads.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Destination {
    /// To the start of this IR block.
    Ir(Block),
    /// To this MIR block, within the translation of the current instruction.
    Inner(Block),
}

/// The successors of `block` that control can really go to.
pub(super) fn possible_successors<'a>(
    ir: View<'a>,
    blocks: &'a SecondaryMap<Block, BlockState>,
    block: Block,
) -> impl Iterator<Item = Block> + 'a {
    let terminator = ir.last_inst(block).expect("a verified block has a terminator");
    let opcode = ir.body[terminator].opcode;
    let only = match opcode {
        Ir::Br => constant_condition(ir, ir.operands(terminator)[0]).map(|holds| usize::from(!holds)),
        Ir::Invoke if !can_unwind(ir, terminator) => Some(0),
        _ => None,
    };
    ir.body.successors(block).enumerate().filter_map(move |(index, to)| {
        let has_no_address = opcode == Ir::IndirectBr && blocks[to].label.is_none();
        (only.is_none_or(|only| only == index) && !has_no_address).then_some(to)
    })
}

/// The value of a condition that needs no code.
pub(super) fn constant_condition(ir: View, condition: Value) -> Option<bool> {
    match condition.as_inst() {
        Some(inst) if ir.intrinsic(inst) == Some(ir::Intrinsic::IsConstant) => Some(ir.operands(inst)[0].is_const()),
        Some(_) => None,
        None => ir.as_u64(condition).map(|bit| bit != 0),
    }
}

/// Whether `inst` is an `invoke` of real code. Intrinsics and empty assembly only fall through.
pub(super) fn can_unwind(ir: View, inst: ir::Inst) -> bool {
    let is_assembly = |call: ir::Call| matches!(ir.constant(call.callee), Some(ir::Const::InlineAsm(_)));
    ir.body[inst].opcode == Ir::Invoke && ir.intrinsic(inst).is_none() && !ir.call(inst).is_some_and(is_assembly)
}

impl Lowering<'_> {
    /// The MIR block that instructions are being added to.
    #[inline]
    pub(super) fn current_block(&self) -> Block {
        match self.builder.position {
            Position::End(block) => block,
            Position::Before(inst) => self.builder.block_of(inst),
        }
    }

    /// A block that joins the layout when it is [entered](Self::enter).
    pub(super) fn new_block(&mut self) -> Block {
        let block = self.builder.add_block();
        self.builder.layout.pop();
        block
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.builder.layout.push(block);
        self.builder.position = Position::End(block);
    }

    /// Goes on with the IR block `source`, unless tail calls and switches have left no edge to it so far.
    pub(super) fn start_block(&mut self, source: Block) -> bool {
        (self.source, self.has_left) = (source, false);
        match self.tables.blocks[source].start {
            Some(start) => self.enter(start),
            None if source == Block::ENTRY => {}
            None => self.tables.blocks[source].was_skipped = true,
        }
        !self.tables.blocks[source].was_skipped
    }

    /// The operand for an edge out of the current block.
    pub(super) fn edge(&mut self, to: Destination, weight: Weight) -> Operand {
        let target = match to {
            Destination::Inner(block) => return Operand::Edge(block, weight),
            Destination::Ir(target) => target,
        };
        let start = self.tables.blocks[target].start.unwrap_or_else(|| self.new_block());
        let (from, source) = (self.current_block(), self.source);
        let (state, incoming_edges) = (&mut self.tables.blocks[target], &mut self.tables.incoming_edges);
        state.start = Some(start);
        if std::mem::take(&mut state.was_skipped) {
            self.tables.deferred.push(target);
        }
        if state.last_arrival.is_none_or(|last| incoming_edges[last as usize].from != from) {
            let previous = state.last_arrival.replace(incoming_edges.len() as u32);
            incoming_edges.push(IncomingEdge { from, source, previous });
        }
        Operand::Edge(start, weight)
    }

    pub(super) fn jump(&mut self, to: Destination) {
        let edge = self.edge(to, Weight::UNKNOWN);
        self.builder.emit(op::JUMP, (), edge);
    }

    /// Goes to the first destination if `condition` holds, and else to the second.
    pub(super) fn branch(&mut self, condition: Reg, [yes, no]: [Destination; 2], weights: [Weight; 2]) {
        if yes == no {
            return self.jump(yes);
        }
        let inputs = (condition, self.edge(yes, weights[0]), self.edge(no, weights[1]));
        self.builder.emit(op::G_BRCOND, (), inputs);
    }

    /// Runs `body` only if `condition` holds. Gives its results, or else `otherwise`.
    pub(super) fn conditionally(
        &mut self,
        condition: Reg,
        weights: [Weight; 2],
        otherwise: &[Reg],
        body: impl FnOnce(&mut Self) -> Regs,
    ) -> Regs {
        let (before, inside, after) = (self.current_block(), self.new_block(), self.new_block());
        self.branch(condition, [inside, after].map(Destination::Inner), weights);
        self.enter(inside);
        let results = body(self);
        let inside = self.current_block();
        self.jump(Destination::Inner(after));
        self.enter(after);
        let join = |(&result, &other): (&Reg, &Reg)| {
            let ty = self.builder.ty(result);
            self.builder.value(op::PHI, ty, (result, Operand::Block(inside), other, Operand::Block(before)))
        };
        results.iter().zip(otherwise).map(join).collect()
    }

    /// Runs `body` on `initial`, and then on the value that it gives, until the condition that it gives holds.
    /// Gives the last value.
    pub(super) fn repeat(
        &mut self,
        initial: Reg,
        weights: [Weight; 2],
        body: impl FnOnce(&mut Self, Reg) -> (Reg, Reg),
    ) -> Reg {
        let (before, head, after) = (self.current_block(), self.new_block(), self.new_block());
        self.jump(Destination::Inner(head));
        self.enter(head);
        let current = self.builder.add_reg_like(initial);
        let phi = self.builder.emit(op::PHI, current, ());
        let (next, is_done) = body(self, current);
        let latch = self.current_block();
        self.builder.set_inputs(phi, &[initial.into(), Operand::Block(before), next.into(), Operand::Block(latch)]);
        self.branch(is_done, [after, head].map(Destination::Inner), weights);
        self.enter(after);
        next
    }

    /// Adds phis without inputs for the members of `inst`.
    pub(super) fn phi(&mut self, inst: ir::Inst) {
        let layout = self.layout(self.ir.body[inst].ty);
        // The entry block may have a phi with no inputs.
        if self.ir.body[inst].opcode == Ir::Phi && self.ir.operands(inst).is_empty() {
            let regs: Regs =
                layout.iter().map(|&(ty, _)| self.builder.add_leaf(ty, extant_mir::Leaf::Undefined)).collect();
            return self.define_all(inst, &regs);
        }
        let regs: Regs = layout.iter().map(|&(ty, _)| self.builder.value(op::PHI, ty, ())).collect();
        self.define_all(inst, &regs);
        self.tables.phis.push(inst);
    }

    /// Gives each phi an input for each edge into its block.
    pub(super) fn fill_phis(&mut self) {
        let (mut offers, mut inputs) = (Regs::new(), SmallVec::<[Operand; 16]>::new());
        let mut predecessors = SmallVec::<[Block; 8]>::new();
        for index in 0..self.tables.phis.len() {
            let inst = self.tables.phis[index];
            self.builder.origin = Origin(inst.as_u32());
            if self.ir.body[inst].opcode == Ir::Phi {
                for (value, from) in self.ir.body.incoming(inst) {
                    self.tables.blocks[from].offered = Some((inst, value));
                }
            }
            offers.clear();
            predecessors.clear();
            let state = self.tables.blocks[self.ir.block_of(inst).expect("the phi is in a block")];
            let mut next = state.last_arrival;
            while let Some(incoming) = next.map(|index| self.tables.incoming_edges[index as usize]) {
                self.push_offer(inst, incoming, state.stub, &mut offers);
                predecessors.push(incoming.from);
                next = incoming.previous;
            }
            let results = self.members(inst.into());
            for (member, &result) in results.iter().enumerate() {
                inputs.clear();
                for (offer, &from) in offers.chunks(results.len()).zip(&predecessors).rev() {
                    inputs.extend([offer[member].into(), Operand::Block(from)]);
                }
                let phi = self.builder.producer(result).expect("the phi has been made");
                self.builder.set_inputs(phi, &inputs);
            }
        }
    }

    /// Adds to `offers` the registers that the phi or landing pad `inst` takes along `incoming`.
    fn push_offer(&mut self, inst: ir::Inst, incoming: IncomingEdge, stub: Option<Block>, offers: &mut Regs) {
        if self.ir.body[inst].opcode == Ir::LandingPad {
            let landing = self.builder.first(incoming.from).expect("the unwinder's registers come first");
            offers.extend(self.builder.result_regs(landing));
        } else if stub == Some(incoming.from) && self.indirect.are_merged() {
            self.push_dispatched(inst, incoming.from, offers);
        } else {
            self.push_offered(inst, incoming.source, incoming.from, offers);
        }
    }

    /// Adds to `offers` what the phi `inst` takes from the IR block `source`, which ends in `from`.
    pub(super) fn push_offered(&mut self, inst: ir::Inst, source: Block, from: Block, offers: &mut Regs) {
        let offered = self.tables.blocks[source].offered.filter(|&(phi, _)| phi == inst);
        self.builder.position = Position::Before(self.builder.terminator(from));
        self.push_members(offered.map_or(Value::poison(self.ir.body[inst].ty), |(_, value)| value), offers);
    }
}
