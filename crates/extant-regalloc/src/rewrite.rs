//! Writes the allocation into the function: physical operands, and the moves in gaps and on edges.

use extant_mir::{Constraint, EdgeSplitter, Function, Inst, Operand, PhysReg, Position, Units, op};
use smallvec::SmallVec;

use crate::occupancy::UnitTree;
use crate::order::{Order, Point, Rank, is_in_label};
use crate::parallel::{Emitter, Move, Sequencer};
use crate::registers::Registers;
use crate::resolve::Moves;
use crate::storage::{Slots, Storage, StorageMap};
use crate::uses::{Route, Router};
use crate::values::{Def, Value, Values};

/// What a block on a critical edge is taken to cost, in moves: a jump, and some room.
const EDGE_BLOCK_COST: f32 = 1.5;

type EdgeMoves = [((Rank, Rank), Move)];

/// One rewrite.
pub struct Rewriter<'a> {
    pub function: &'a mut Function,
    pub order: &'a Order,
    pub registers: &'a Registers,
    pub values: &'a Values,
    pub storage: &'a StorageMap,
    pub busy: &'a UnitTree,
    /// Callee-saved units that are not worth saving for the sake of a move.
    pub unsaved: Units,
    pub slots: &'a mut Slots,
    pub sequencer: &'a mut Sequencer,
    pub folded: &'a mut Vec<(Inst, usize)>,
}

impl Rewriter<'_> {
    pub fn run(&mut self, moves: &Moves, splitter: &mut EdgeSplitter) {
        self.sequencer.reset();
        self.folded.clear();
        self.function.frame.written = 0;
        let mut pending = &moves.in_gaps[..];
        for block in &self.order.blocks {
            let mut cursor = self.function.first(block.block);
            while let Some(inst) = cursor.filter(|&inst| is_in_label(self.function, inst)) {
                cursor = self.function.next(inst);
                match self.function[inst].opcode() {
                    op::PHI => self.function.erase(inst),
                    _ => self.rewrite(inst, block.start),
                }
            }
            for gap in (block.first_gap()..block.end).step_by(2) {
                while let Some(((_, step), rest)) = pending.split_first().filter(|(first, _)| first.0 == gap) {
                    self.sequencer.add(self.registers, *step);
                    pending = rest;
                }
                self.rewrite(self.order.inst_at(gap), gap);
            }
        }
        self.fill_edges(&moves.on_edges, splitter);
        self.function.frame.written |= self.sequencer.written;
    }

    fn register(&self, value: Value, point: Point) -> PhysReg {
        match self.storage.at(value, point) {
            Storage::Register(register) => register,
            place => unreachable!("{value:?} needs a register at {point}, but is in {place:?}"),
        }
    }

    fn part(&self, whole: Value, point: Point, part: u8) -> PhysReg {
        self.registers
            .part(self.register(whole, point), part as usize)
            .expect("only registers with the part are allowed")
    }

    fn deliver(&mut self, value: Value, gap: Point, to: PhysReg) -> PhysReg {
        let from = self.storage.source(self.values, value, gap);
        self.sequencer.add(self.registers, Move { from, to: Storage::Register(to), family: self.values[value].family });
        to
    }

    fn fold(&mut self, inst: Inst, index: usize, place: Storage) {
        let Storage::Memory(slot) = place else { unreachable!("an input is {place:?}") };
        let slot = self.slots.in_frame(self.function, slot);
        self.function.set_input(inst, index, Operand::Slot(slot, 0));
        self.folded.push((inst, index));
    }

    /// Rewrites `inst`, after emitting the moves of the gap before it.
    fn rewrite(&mut self, inst: Inst, step: Point) {
        if Router::new(self.function, self.order, inst, step).has_ties || !self.rewrite_plain_inputs(inst) {
            self.route_inputs(inst, step);
        }
        if !self.sequencer.is_empty() && !is_in_label(self.function, inst) {
            self.emit_moves(Position::Before(inst), inst, self.busy.over(step - 1..step + 1));
        }
        if !self.rewrite_results(inst, step) {
            self.function.erase(inst);
        } else if self.function[inst].opcode().table() == 0 {
            self.lower_pseudo(inst, step);
        }
    }

    /// For an instruction with no ties, rewrites the inputs that are simply read from the one register of their value.
    /// Says whether that leaves nothing to do.
    #[inline]
    fn rewrite_plain_inputs(&mut self, inst: Inst) -> bool {
        let mut is_done = true;
        for input in self.function.inputs_mut(inst) {
            match *input {
                Operand::Reg(reg, Constraint::Any)
                    if let value = self.values.of(reg)
                        && let Some(register) = self.storage.only_register(value)
                        && !matches!(self.values[value].def, Def::Part(..)) =>
                {
                    *input = Operand::Phys(register);
                }
                Operand::Reg(..) | Operand::Clobbers(_) => is_done = false,
                _ => {}
            }
        }
        is_done
    }

    /// Rewrites the inputs that are still virtual, and adds the moves that deliver them.
    #[inline(never)]
    fn route_inputs(&mut self, inst: Inst, step: Point) {
        let mut routes: SmallVec<[(u32, Route); 8]> = SmallVec::new();
        let (router, mut clobbered) = (Router::new(self.function, self.order, inst, step), 0);
        for (index, &input) in self.function.inputs(inst).iter().enumerate() {
            if let Some(route) = router.route(self.values, index, input) {
                routes.push((index as u32, route));
            } else if let Operand::Clobbers(set) = input {
                clobbered |= self.function.clobbered(set);
            }
        }
        self.function.frame.written |= clobbered;
        for &(index, route) in &routes {
            let register = match route {
                Route::Direct(value) | Route::Shared(value) => match self.storage.at(value, step) {
                    Storage::Register(register) => register,
                    place => {
                        self.fold(inst, index as usize, place);
                        continue;
                    }
                },
                Route::Within(whole, part) => self.part(whole, step, part),
                Route::Fixed(value, register) => self.deliver(value, step, register),
                Route::Tied(value, result) => self.deliver(value, step, self.register(result, step)),
                Route::Grouped(value, whole, part) => self.deliver(value, step, self.part(whole, step, part)),
            };
            self.function.inputs_mut(inst)[index as usize] = Operand::Phys(register);
        }
    }

    /// Gives the results their registers. Returns false if the instruction is dead.
    fn rewrite_results(&mut self, inst: Inst, step: Point) -> bool {
        for index in 0..self.function.results(inst).len() {
            let register = match self.function.results(inst)[index] {
                Operand::Reg(reg, _) => {
                    let value = self.values.of(reg);
                    let data = &self.values[value];
                    match (data.def, self.storage.at(value, step + 1)) {
                        (Def::Fixed(register), to) => {
                            if !self.storage.is_split(value) {
                                let from = Storage::Register(register);
                                self.sequencer.add(self.registers, Move { from, to, family: data.family });
                            }
                            register
                        }
                        (_, Storage::Register(register)) => register,
                        _ => return false,
                    }
                }
                other => other.phys(),
            };
            self.function.operands_mut(inst)[index] = Operand::Phys(register);
            if self.function[inst].opcode() != op::ARGUMENTS {
                self.function.frame.written |= self.registers.units(register);
            }
        }
        true
    }

    /// Erases a pseudo-instruction, or turns it into copies.
    fn lower_pseudo(&mut self, inst: Inst, step: Point) {
        let machine = self.registers.machine;
        match (self.function[inst].opcode(), self.function.operands(inst)) {
            (op::UNDEFINED | op::GROUP, _) => self.function.erase(inst),
            (op::EXTRACT_PART, &[to, whole, part]) => {
                let from = machine.register(whole.phys()).parts[part.imm() as usize];
                self.function.rewrite(inst, op::COPY, &[from.into()]);
                if to.phys() == from {
                    self.function.erase(inst);
                }
            }
            (op::EXTRACT_PART, &[ref results @ .., whole, first]) => {
                let parts = &machine.register(whole.phys()).parts[first.imm() as usize..];
                let moves: SmallVec<[_; 4]> = parts.iter().copied().zip(results.iter().map(|to| to.phys())).collect();
                self.replace_by_moves(inst, step, &moves);
            }
            (op::COPY, &[Operand::Phys(to), Operand::Phys(from)])
                if self.registers.units(to) & self.registers.units(from) != 0 =>
            {
                self.replace_by_moves(inst, step, &[(from, to)]);
            }
            _ => {}
        }
    }

    /// Replaces `inst` by moves, each from one register to another, that happen at once.
    fn replace_by_moves(&mut self, inst: Inst, step: Point, moves: &[(PhysReg, PhysReg)]) {
        let mut sequencer = Sequencer::default();
        for &(from, to) in moves {
            let family = self.registers.family(self.registers.machine.register(to).class);
            sequencer.add(self.registers, Move { from: Storage::Register(from), to: Storage::Register(to), family });
        }
        if !sequencer.is_empty() {
            let busy = self.busy.over(step..step + 2) | self.unsaved;
            let builder = self.function.before(inst);
            sequencer.run(&mut Emitter { builder, registers: self.registers, slots: self.slots, busy });
            self.function.frame.written |= sequencer.written;
        }
        self.function.erase(inst);
    }

    fn emit_moves(&mut self, position: Position, cause: Inst, busy: Units) {
        let builder = self.function.at(position, self.function[cause].origin);
        let busy = busy | self.unsaved;
        self.sequencer.run(&mut Emitter { builder, registers: self.registers, slots: self.slots, busy });
    }

    fn fill_edges(&mut self, moves: &EdgeMoves, splitter: &mut EdgeSplitter) {
        let mut critical: Vec<&EdgeMoves> = Vec::new();
        let mut hoisted_from = None;
        for edge in moves.chunk_by(|a, b| a.0 == b.0) {
            let (from, to) = edge[0].0;
            let (source, target) = (self.order.block(from), self.order.block(to));
            let branch = self.function.terminator(source.block);
            if self.order.predecessors(to).len() == 1 {
                self.emit_edge(edge, self.function.start_of(target.block));
            } else if self.function[branch].opcode() == op::JUMP {
                self.emit_edge(edge, Position::Before(branch));
            } else if hoisted_from != Some(from) && self.should_hoist(edge) {
                hoisted_from = Some(from);
                self.emit_edge(edge, Position::Before(branch));
            } else {
                critical.push(edge);
            }
        }
        if critical.is_empty() {
            return;
        }
        let ends = |edge: &EdgeMoves| (self.order.block(edge[0].0.0).block, self.order.block(edge[0].0.1).block);
        let mut wanted: Vec<_> = critical.iter().map(|edge| ends(edge)).collect();
        wanted.sort_unstable();
        splitter.split(self.function, |from, to| wanted.binary_search(&(from, to)).is_ok());
        for edge in critical {
            let (from, to) = edge[0].0;
            let middle = splitter.middle(self.order.block(from).block, self.order.block(to).block);
            self.emit_edge(edge, Position::Before(self.function.terminator(middle)));
        }
    }

    /// Whether the moves of a critical edge do no harm before the branch, and cost less there.
    fn should_hoist(&self, edge: &EdgeMoves) -> bool {
        let (from, to) = edge[0].0;
        let source = self.order.block(from);
        let branch = self.function.terminator(source.block);
        let busy = self.busy.over(source.last_gap()..source.end);
        let is_harmless = |step: Move| matches!(step.to, Storage::Register(to) if self.registers.units(to) & busy == 0);
        let count = edge.len() as f32;
        self.function.results(branch).is_empty()
            && edge.iter().all(|entry| is_harmless(entry.1))
            && count * source.frequency
                <= (count + EDGE_BLOCK_COST) * self.order.edge_frequency(self.function, from, to)
    }

    fn emit_edge(&mut self, edge: &EdgeMoves, position: Position) {
        let (source, target) = (self.order.block(edge[0].0.0), self.order.block(edge[0].0.1));
        for &(_, step) in edge {
            self.sequencer.add(self.registers, step);
        }
        let busy = self.busy.over(source.last_gap()..source.end) | self.busy.over(target.start..target.first_gap());
        self.emit_moves(position, self.function.terminator(source.block), busy);
    }
}
