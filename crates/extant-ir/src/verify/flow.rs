//! The shape of blocks, phis against predecessors, and dominance.

use extant_graph::{Cfg, Dominators};

use super::{Check, check_instruction, fault};
use crate::{Block, Const, EntityRef, Error, Inst, Opcode, Result, Value, View};

#[derive(Clone, Copy, Default)]
struct BlockFacts {
    incoming_edges: u32,
    /// The block, plus one, whose phis are being checked, if this is one of its predecessors.
    precedes: u32,
    /// The last phi that had an input from this block, and that input.
    input: Option<(Inst, Value)>,
    /// Whether the edge from this block's `invoke` is the only way into its normal target.
    guards_normal_target: Option<bool>,
}

#[derive(Default)]
pub struct Tables {
    /// For each instruction, its place in its block, from 1. Parameters have 0.
    places: Vec<u32>,
    blocks: Vec<BlockFacts>,
}

impl Tables {
    /// Checks that each block is phis, then other instructions, then one terminator.
    pub fn check_blocks(&mut self, ir: View) -> Result<()> {
        self.places.clear();
        self.places.resize(ir.inst_count(), 0);
        self.blocks.clear();
        self.blocks.resize(ir.block_count(), BlockFacts::default());
        if ir.block_count() == 0 || ir.labels().iter().any(|&(_, block)| block == Block::ENTRY) {
            return Err(Error::new(ir.global().pos, "a function needs an entry block whose address is not taken"));
        }
        for block in ir.blocks() {
            let last = ir.last_inst(block).ok_or_else(|| Error::new(ir.global().pos, "a block is empty"))?;
            let mut only_phis = true;
            for (inst, place) in ir.insts(block).zip(1..) {
                self.places[inst.index()] = place;
                let opcode = ir[inst].opcode;
                if opcode.is_terminator() != (inst == last) {
                    return Err(fault(ir, inst, "a block must have one terminator, at its end".into()));
                }
                if matches!(opcode, Opcode::Phi | Opcode::LandingPad) && !only_phis {
                    return Err(fault(ir, inst, "only phis may come before it in its block".into()));
                }
                only_phis &= opcode == Opcode::Phi;
            }
            for successor in ir.successors(block) {
                if successor == Block::ENTRY {
                    return Err(fault(ir, last, "the entry block cannot be a target".into()));
                }
                self.blocks[successor.index()].incoming_edges += 1;
            }
        }
        Ok(())
    }

    pub fn check_instructions(&mut self, ir: View, cfg: &Cfg, dominators: &Dominators) -> Result<()> {
        for block in ir.blocks() {
            for predecessor in cfg.predecessors(block) {
                self.blocks[predecessor.index()].precedes = block.as_u32() + 1;
            }
            for inst in ir.insts(block) {
                check_instruction(ir, inst).map_err(|message| fault(ir, inst, message))?;
                match ir[inst].opcode {
                    Opcode::Phi => self.check_phi(ir, cfg, block, inst),
                    Opcode::LandingPad => self.check_landing_pad(ir, cfg, block),
                    Opcode::Invoke => check_unwind_target(ir, block),
                    _ => Ok(()),
                }
                .and_then(|()| self.check_uses(ir, cfg, dominators, block, inst))
                .map_err(|message| fault(ir, inst, message))?;
            }
        }
        Ok(())
    }

    fn check_phi(&mut self, ir: View, cfg: &Cfg, block: Block, phi: Inst) -> Check {
        let mut distinct = 0;
        for (value, from) in ir.incoming(phi) {
            let facts = &mut self.blocks[from.index()];
            require!(facts.precedes == block.as_u32() + 1, "it has an input from a block that is not a predecessor");
            match facts.input.replace((phi, value)) {
                Some((last, earlier)) if last == phi => {
                    require!(earlier == value, "it has different inputs from one block")
                }
                _ => distinct += 1,
            }
        }
        let (inputs, edges) = (ir.operands(phi).len() / 2, self.blocks[block.index()].incoming_edges as usize);
        require!(
            inputs == edges && distinct == cfg.predecessors(block).len(),
            "it needs one input for each edge into its block"
        );
        Ok(())
    }

    fn check_landing_pad(&self, ir: View, cfg: &Cfg, block: Block) -> Check {
        let unwinds_here = |&from: &Block| {
            ir.last_inst(from).is_some_and(|last| ir[last].opcode == Opcode::Invoke)
                && ir.successors(from).position(|to| to == block) == Some(1)
        };
        require!(
            block != Block::ENTRY && cfg.predecessors(block).iter().all(unwinds_here),
            "only unwinding may lead to its block"
        );
        Ok(())
    }

    #[inline]
    fn check_uses(&mut self, ir: View, cfg: &Cfg, dominators: &Dominators, block: Block, user: Inst) -> Check {
        let (operands, opcode) = (ir.operands(user), ir[user].opcode);
        for (index, &operand) in operands.iter().enumerate() {
            let Some(definition) = operand.as_inst() else {
                if operand.as_block().is_none() && !(opcode.is_call() && index == operands.len() - 1) {
                    check_constant_use(ir, operand)?;
                }
                continue;
            };
            let home = ir.block_of(definition).ok_or("it uses an instruction that has been erased")?;
            // A phi uses each input at the end of the block that it comes from.
            let edge_source = if opcode == Opcode::Phi { operands[index + 1].as_block() } else { None };
            let used_in = edge_source.unwrap_or(block);
            let is_available = if ir[definition].opcode == Opcode::Invoke {
                self.invoke_dominates(ir, cfg, dominators, home, used_in)
                    || (edge_source == Some(home) && ir.successors(home).next() == Some(block))
            } else if home == used_in {
                edge_source.is_some() || self.places[definition.index()] < self.places[user.index()]
            } else {
                dominators.dominates(home, used_in)
            };
            require!(
                is_available || !cfg.is_reachable(used_in),
                "the definition of operand {} does not dominate this use",
                index + 1
            );
        }
        Ok(())
    }

    /// Whether every path to `used_in` takes the normal edge of the `invoke` that ends `home`.
    fn invoke_dominates(&mut self, ir: View, cfg: &Cfg, dominators: &Dominators, home: Block, used_in: Block) -> bool {
        let Some(normal) = ir.successors(home).next() else { return false };
        let is_no_other_way =
            |&from: &Block| from == home || !cfg.is_reachable(from) || dominators.dominates(normal, from);
        let guards = &mut self.blocks[home.index()].guards_normal_target;
        dominators.dominates(normal, used_in)
            && *guards.get_or_insert_with(|| cfg.predecessors(normal).iter().all(is_no_other_way))
    }
}

fn check_unwind_target(ir: View, block: Block) -> Check {
    let first = ir.successors(block).nth(1).and_then(|pad| ir.insts(pad).find(|&inst| ir[inst].opcode != Opcode::Phi));
    require!(
        first.is_some_and(|first| ir[first].opcode == Opcode::LandingPad),
        "its unwind target must start with a landingpad"
    );
    Ok(())
}

#[inline]
fn check_constant_use(ir: View, operand: Value) -> Check {
    match ir.constant(operand) {
        Some(Const::InlineAsm(_)) => Err("inline assembly can only be called".into()),
        Some(Const::Global(global)) => {
            let is_intrinsic = ir.module[global].as_function().is_some_and(|function| function.intrinsic.is_some());
            require!(!is_intrinsic, "an intrinsic can only be called");
            Ok(())
        }
        _ => Ok(()),
    }
}
