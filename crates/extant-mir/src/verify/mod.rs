//! Checks that a function is well-formed MIR. It trusts nothing but the function's own tables.

mod generic;
mod target;

use std::fmt;

use cranelift_entity::{EntityRef, SecondaryMap};

pub use self::target::{OperandCheck, OperandRules};
use crate::{Block, Constraint, ControlFlow, Def, Flags, Function, Inst, Operand, Properties, Reg, Ty, op};

/// How far a function has come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Stage {
    /// In SSA form, with any types.
    Generic,
    /// Its scalar integers are `i32` and the word, and its vectors have 64, 128 or 256 bits.
    Legal,
    /// It has no generic instruction and no leaf.
    Selected,
    /// It has no virtual register.
    Allocated,
    /// Its blocks are in their final order, and fall through to each other.
    LaidOut,
    /// It has a prologue and epilogues, no slot, and only instructions that can be emitted.
    Expanded,
}

impl fmt::Display for Stage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["generic", "legal", "selected", "allocated", "laid out", "expanded"][*self as usize])
    }
}

/// A rule that a function breaks.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The instruction to blame, if there is one.
    pub inst: Option<Inst>,
    /// Which rule.
    pub message: String,
}

/// What is wrong with one instruction.
type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*).into());
        }
    };
}
use require;

impl From<String> for Fault {
    fn from(message: String) -> Fault {
        Fault { inst: None, message }
    }
}

/// The tables that verification reuses from one function to the next.
#[derive(Debug, Default)]
pub struct Verifier {
    flow: ControlFlow,
    is_laid_out: SecondaryMap<Block, bool>,
    /// For each instruction, its place in its block.
    ranks: SecondaryMap<Inst, u32>,
    uses: SecondaryMap<Reg, u32>,
    sources: Vec<Block>,
}

impl Verifier {
    /// Finds the first fault in `function`.
    pub fn verify(&mut self, function: &Function, stage: Stage, rules: &dyn OperandRules) -> Result<(), Fault> {
        self.layout(function)?;
        each_inst(function, |inst| self.operands(function, inst, stage))?;
        let signature = |inst: Inst| match function[inst].opcode().table() {
            0 => generic::check(function, inst, stage),
            _ => target::check(function, inst, stage, rules),
        };
        if stage >= Stage::LaidOut {
            return each_inst(function, signature);
        }
        for &block in &function.layout {
            require!(function.last(block).is_some(), "{block} is empty");
        }
        each_inst(function, |inst| place(function, inst, stage))?;
        each_inst(function, signature)?;
        self.flow.compute(function);
        require!(self.flow.cfg.predecessors(Block::ENTRY).is_empty(), "the entry block has a predecessor");
        if stage == Stage::Allocated {
            return Ok(());
        }
        self.count(function);
        each_inst(function, |inst| self.definitions(function, inst))?;
        for reg in (0..function.reg_count()).map(Reg::new) {
            let (counted, recorded) = (self.uses[reg], function.use_count(reg));
            require!(counted == recorded, "{reg} has {counted} uses, but its count says {recorded}");
        }
        function.layout.iter().try_for_each(|&block| condition_flags(function, block, stage))
    }

    /// Whether `flow` has the edges of the function in SSA form that was verified last.
    pub fn is_current(&self, flow: &ControlFlow) -> bool {
        let (own, other) = (&self.flow.cfg, &flow.cfg);
        own.block_count() == other.block_count()
            && (0..own.block_count()).map(Block::new).all(|block| own.predecessors(block) == other.predecessors(block))
    }

    fn layout(&mut self, function: &Function) -> Result<(), Fault> {
        require!(function.layout.first() == Some(&Block::ENTRY), "the first block must be {}", Block::ENTRY);
        self.is_laid_out.clear();
        for &block in &function.layout {
            require!(!std::mem::replace(&mut self.is_laid_out[block], true), "{block} is laid out twice");
        }
        Ok(())
    }

    fn operands(&self, function: &Function, inst: Inst, stage: Stage) -> Check {
        let data = &function[inst];
        let (first, last) = generic::stages(data.opcode());
        require!(first <= stage, "this instruction cannot stand in MIR that is {stage}");
        require!(stage <= last, "this instruction must be gone from MIR that is {stage}");
        for result in function.results(inst) {
            require!(matches!(result, Operand::Reg(..) | Operand::Phys(_)), "a result must be a register");
            if let Operand::Reg(_, Constraint::Tied(input)) = *result {
                let tied = function.inputs(inst).get(usize::from(input));
                require!(
                    tied.is_some_and(|tied| tied.as_reg().is_some()),
                    "a result must be tied to a virtual register"
                );
            }
        }
        for &operand in function.operands(inst) {
            match operand {
                Operand::Edge(block, _) | Operand::Block(block) => {
                    require!(self.is_laid_out[block], "{block} is not in the function");
                }
                Operand::Reg(reg, _) => {
                    register(function, reg, stage)?;
                    if stage >= Stage::Legal {
                        constraint(function, inst, operand)?;
                    }
                }
                Operand::Slot(..) => {
                    require!(stage < Stage::Expanded, "a slot must be gone from MIR that is {stage}");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn count(&mut self, function: &Function) {
        self.uses.clear();
        for (inst, rank) in function.layout.iter().flat_map(|&block| function.insts(block).zip(0..)) {
            self.ranks[inst] = rank;
            function.input_regs(inst).for_each(|reg| self.uses[reg] += 1);
        }
    }

    fn definitions(&mut self, function: &Function, inst: Inst) -> Check {
        let block = function.block_of(inst);
        for reg in function.result_regs(inst) {
            require!(function.produced_by(reg, function[inst].opcode()) == Some(inst), "{reg} has another definition");
        }
        if function[inst].opcode() == op::PHI {
            self.sources.clear();
            self.sources.extend(function.phi_inputs(inst).map(|(_, from)| from));
            self.sources.sort_unstable();
            require!(self.sources == self.flow.cfg.predecessors(block), "a phi needs one input for each predecessor");
            return function.phi_inputs(inst).try_for_each(|(reg, from)| self.reaches(function, reg, from, u32::MAX));
        }
        if function[inst].opcode() == op::LANDING_PAD {
            require!(self.flow.cfg.predecessors(block).len() == 1, "a landing pad must have one predecessor");
        }
        function.input_regs(inst).try_for_each(|reg| self.reaches(function, reg, block, self.ranks[inst]))
    }

    /// Checks that `reg` is defined on every path to the place `rank` in `block`.
    fn reaches(&self, function: &Function, reg: Reg, block: Block, rank: u32) -> Check {
        let producer = match function.def(reg) {
            Def::Leaf(_) => return Ok(()),
            Def::Inst(producer) if function.is_placed(producer) => producer,
            _ => return Err(format!("nothing defines {reg}")),
        };
        let defining_block = function.block_of(producer);
        let dominates = if defining_block == block {
            self.ranks[producer] < rank
        } else {
            !self.flow.cfg.is_reachable(block)
                || self.flow.cfg.is_reachable(defining_block) && self.flow.dominators.dominates(defining_block, block)
        };
        require!(dominates, "the definition of {reg} does not dominate this use");
        Ok(())
    }
}

fn each_inst(function: &Function, mut check: impl FnMut(Inst) -> Check) -> Result<(), Fault> {
    let mut insts = function.layout.iter().flat_map(|&block| function.insts(block));
    insts.try_for_each(|inst| check(inst).map_err(|message| Fault { inst: Some(inst), message }))
}

fn register(function: &Function, reg: Reg, stage: Stage) -> Check {
    let ty = function.ty(reg);
    match stage {
        Stage::Generic => {}
        Stage::Legal => {
            let is_legal = if ty.is_vector() {
                matches!(ty.total_bits(), 64 | 128 | 256) || function.own_class(reg).is_some()
            } else {
                ty.is_float() || ty == Ty::I32 || ty == function.machine.word
            };
            require!(is_legal, "the type {ty} must be gone from MIR that is {stage}");
        }
        Stage::Selected => {
            require!(function.leaf(reg).is_none(), "a leaf must be gone from MIR that is {stage}");
        }
        _ => return Err(format!("a virtual register must be gone from MIR that is {stage}")),
    }
    Ok(())
}

/// Checks that the class of the virtual register `operand` can meet its constraint.
fn constraint(function: &Function, inst: Inst, operand: Operand) -> Check {
    let widest = |reg: Reg| function.machine.class(function.class(reg)).superclass;
    match operand {
        Operand::Reg(reg, Constraint::Fixed(register)) => {
            let register = function.machine.register(register);
            require!(widest(reg) == register.class, "${} is not of the class of the value in it", register.name);
        }
        Operand::Reg(reg, Constraint::Tied(index)) => {
            require!(function.results(inst).contains(&operand), "only a result can be tied");
            let input = function.input(inst, index.into());
            require!(widest(reg) == widest(input), "a result must be tied to a register of its class");
        }
        _ => {}
    }
    Ok(())
}

/// Checks where `inst` stands in its block.
fn place(function: &Function, inst: Inst, stage: Stage) -> Check {
    let data = &function[inst];
    match (data.has(Properties::TERMINATOR), function.next(inst)) {
        (true, Some(_)) => return Err("a terminator must end its block".into()),
        (false, None) => return Err("a block must end in a terminator".into()),
        _ => {}
    }
    let has_edge = function.inputs(inst).iter().any(|input| input.as_edge().is_some());
    require!(!has_edge || data.has(Properties::TERMINATOR), "only a terminator has edges");
    if stage < Stage::Allocated && (data.opcode() == op::PHI || data.has(Properties::ENTRY)) {
        let is_at_start = function.previous(inst).is_none_or(|previous| function[previous].opcode() == op::PHI);
        require!(is_at_start, "only phis may stand before this instruction");
    }
    Ok(())
}

fn condition_flags(function: &Function, block: Block, stage: Stage) -> Result<(), Fault> {
    let mut writer: Option<Inst> = None;
    for inst in function.insts(block) {
        let problem = match writer.map(|writer| &function[writer]) {
            _ if !function[inst].has(Properties::READS_FLAGS) => None,
            None => Some("the condition flags are live into the block"),
            Some(data) if data.has(Properties::CALL) => Some("the condition flags are live across a call"),
            Some(data) if stage == Stage::Selected && !data.flags.contains(Flags::FEEDS_FLAGS) => {
                Some("the last instruction to write the condition flags is not marked as feeding them")
            }
            Some(_) => None,
        };
        if let Some(problem) = problem {
            return Err(Fault { inst: Some(inst), message: problem.into() });
        }
        if function[inst].has(Properties::WRITES_FLAGS) {
            writer = Some(inst);
        }
    }
    Ok(())
}
