//! If-conversion: replaces branches to returns, and branches over a few instructions, by conditional execution.
//!
//! Needs real instructions in their final order. A conditional instruction is the usual one with one more operand, a
//! predicate that its test stands for. Blocks that are no longer needed stay, empty.

use extant_codegen::emit::is_marker;
use extant_mir::{Block, Function, Inst, Operand, Pred, Properties, SecondaryMap, op};
use extant_neon::nzcv::Cond;
use smallvec::SmallVec;

use crate::registers::{LR, PC};
use crate::table::*;

/// No longer run of instructions is made conditional.
const LONGEST: usize = 3;

/// The test that was added to `inst`, if any.
#[inline]
pub fn added_condition(function: &Function, inst: Inst) -> Option<Cond> {
    if let Some(&Operand::Pred(pred)) = function.inputs(inst).last() { Cond::of(pred) } else { None }
}

/// Whether control never passes from `inst` to what follows it.
pub fn leaves(function: &Function, inst: Inst) -> bool {
    (matches!(function[inst].opcode(), B | BX | ADD_PC) || returns(function, inst))
        && added_condition(function, inst).is_none()
}

fn returns(function: &Function, inst: Inst) -> bool {
    match function[inst].opcode() {
        POP => function.inputs(inst)[0].imm() & 1 << PC.0 != 0,
        BX => {
            function.inputs(inst)[0] == LR.into() && function.inputs(inst).iter().all(|input| input.as_edge().is_none())
        }
        _ => false,
    }
}

/// Runs the pass.
pub fn predicate(function: &mut Function) {
    let mut entries = SecondaryMap::<Block, u32>::new();
    for inst in function.all_insts() {
        let inputs = function.inputs(inst);
        for input in if function[inst].opcode() == B_COND { &inputs[..2] } else { inputs } {
            if let Operand::Edge(to, _) | Operand::Block(to) = input {
                entries[*to] += 1;
            }
        }
    }
    let mut pass = Predication { function, entries };
    let count = pass.function.layout.len();
    (1..count).for_each(|position| _ = pass.absorb(position));
    (0..count).for_each(|position| _ = pass.return_at_once(position));
    (1..count).for_each(|position| _ = pass.absorb(position));
}

struct Predication<'a> {
    function: &'a mut Function,
    /// For each block, how many instructions name it.
    entries: SecondaryMap<Block, u32>,
}

impl Predication<'_> {
    /// The instructions of `block`, if they are few and could all be conditional.
    fn short_body(&self, block: Block) -> Option<SmallVec<[Inst; LONGEST + 1]>> {
        let function = &*self.function;
        let can_be_conditional = |&inst: &Inst| {
            let (data, opcode) = (&function[inst], function[inst].opcode());
            let obstacles = Properties::READS_FLAGS | Properties::WRITES_FLAGS | Properties::EFFECTS | Properties::CALL;
            let is_plain = opcode.table() == 1 && ROWS[opcode.row()].bits >> 28 == 14 && !data.has(obstacles);
            is_plain
                && added_condition(function, inst).is_none()
                && (!data.has(Properties::TERMINATOR) || opcode == B || returns(function, inst))
        };
        let body: SmallVec<_> = function
            .insts(block)
            .filter(|&inst| function[inst].opcode() != op::FRAME_EVENT)
            .take(LONGEST + 1)
            .collect();
        ((1..=LONGEST).contains(&body.len()) && body.iter().all(can_be_conditional)).then_some(body)
    }

    fn last_real(&self, block: Block) -> Option<Inst> {
        self.function.insts_backward(block).find(|&inst| !is_marker(self.function[inst].opcode()))
    }

    /// The test and the destination of `branch`, if it is a conditional branch to a block.
    fn branch(&self, branch: Inst) -> Option<(Cond, Block)> {
        let inputs = Some(self.function.inputs(branch)).filter(|_| self.function[branch].opcode() == B_COND)?;
        Some((Cond::from_operand(inputs[0]), inputs[1].as_edge()?))
    }

    fn add_condition(&mut self, inst: Inst, cond: Cond) {
        let pred =
            Pred::ALL.iter().find(|&&pred| Cond::of(pred) == Some(cond)).expect("each test decides some predicate");
        let mut inputs = SmallVec::<[Operand; 8]>::from_slice(self.function.inputs(inst));
        inputs.push((*pred).into());
        self.function.set_inputs(inst, &inputs);
    }

    /// Turns a conditional branch to a lone return into that return.
    fn return_at_once(&mut self, position: usize) -> Option<()> {
        let block = self.function.layout[position];
        let (branch, (cond, to)) =
            self.function.insts_backward(block).take(2).find_map(|inst| Some((inst, self.branch(inst)?)))?;
        let &[exit] = &self.short_body(to)?[..] else { return None };
        if !returns(self.function, exit) {
            return None;
        }
        let (opcode, operand) = (self.function[exit].opcode(), self.function.inputs(exit)[0]);
        self.function.rewrite(branch, opcode, &[operand]);
        self.add_condition(branch, cond);
        self.entries[to] -= 1;
        Some(())
    }

    /// Deals with the block at `position`, if control can only fall into it.
    fn absorb(&mut self, position: usize) -> Option<()> {
        let [before, block] = [position - 1, position].map(|at| self.function.layout[at]);
        if self.entries[block] > 0 || self.function[block].address_of.is_some() {
            return None;
        }
        let (last, mut body) = (self.last_real(before)?, self.short_body(block)?);
        if leaves(self.function, last) {
            body.iter().for_each(|&inst| self.function.erase(inst));
            return Some(());
        }
        let cond = match self.branch(last) {
            Some((cond, to)) => Some(cond).filter(|_| self.function.layout.get(position + 1) == Some(&to))?,
            // After a conditional return, the block's own return can serve both ways.
            None => {
                let exit = body.pop().filter(|&exit| returns(self.function, exit) && returns(self.function, last))?;
                added_condition(self.function, last)
                    .filter(|_| self.function.inputs(exit)[0] == self.function.inputs(last)[0])?
            }
        };
        // Instructions for each run of `before`: those that would be skipped now run too, but the branch does not.
        let skipped = 1.0 - self.function[block].frequency / self.function[before].frequency;
        if body.len() > 1 && skipped * body.len() as f32 > 1.01 {
            return None;
        }
        if let Some((_, to)) = self.branch(last) {
            self.entries[to] -= 1;
        }
        self.function.erase(last);
        body.iter().for_each(|&inst| self.add_condition(inst, cond.inverse()));
        Some(())
    }
}
