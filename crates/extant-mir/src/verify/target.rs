//! The operands of a target's instructions.

use std::fmt;

use super::{Check, Stage};
use crate::{Constraint, Function, Inst, Opcode, Operand, PhysReg, Properties, RegClass, Shape};

/// A target's part in verification.
pub trait OperandRules {
    /// Tells `check` what each operand of its instruction must be, from the first to the last.
    fn check_operands(&self, check: &mut OperandCheck<'_>);
}

/// A walk over the results and then the inputs of one target instruction.
///
/// Each method that names a kind of operand takes the next one. Only the first fault is kept, so a rule goes on without
/// asking whether all is well; a number that is out of its range reads as the lowest one in it.
#[derive(Debug)]
pub struct OperandCheck<'f> {
    /// The instruction's opcode.
    pub opcode: Opcode,
    /// Its shape.
    pub shape: Shape,
    /// How far its function has come.
    pub stage: Stage,
    /// How many results it must have. By default that is one, if its first operand is a register and it does more than
    /// store, branch or call.
    pub result_count: Option<usize>,
    /// The result that must be in the register of the first input, if the opcode is [`Properties::TIED`].
    pub tied_result: usize,
    function: &'f Function,
    inst: Inst,
    operands: &'f [Operand],
    taken: usize,
    starts_with_register: bool,
    fault: Option<String>,
}

pub(super) fn check(function: &Function, inst: Inst, stage: Stage, rules: &dyn OperandRules) -> Check {
    let mut check = OperandCheck {
        opcode: function[inst].opcode(),
        shape: function[inst].shape,
        stage,
        result_count: None,
        tied_result: 0,
        function,
        inst,
        operands: function.operands(inst),
        taken: 0,
        starts_with_register: false,
        fault: None,
    };
    rules.check_operands(&mut check);
    check.finish();
    check.fault.map_or(Ok(()), Err)
}

impl<'f> OperandCheck<'f> {
    /// All the operands, which may be of any kind and number.
    pub fn operands(&self) -> &'f [Operand] {
        self.operands
    }

    /// The next operand, which stays the next.
    pub fn peek(&self) -> Option<Operand> {
        self.operands.get(self.taken).copied()
    }

    /// Whether the next operand is an immediate.
    pub fn is_at_number(&self) -> bool {
        matches!(self.peek(), Some(Operand::Imm(_)))
    }

    /// Whether the opcode has any of `properties`.
    pub fn has(&self, properties: Properties) -> bool {
        self.function[self.inst].has(properties)
    }

    /// How many bytes the instruction says that it accesses.
    pub fn accessed_bytes(&self) -> u32 {
        self.function[self.inst].access.bytes
    }

    /// The size of `register`, which has been taken.
    pub fn bytes_of(&self, register: Operand) -> u32 {
        let machine = self.function.machine;
        match register {
            Operand::Reg(reg, _) => machine.class(self.function.class(reg)).bytes,
            Operand::Phys(register) => machine.class(machine.register(register).class).bytes,
            _ => machine.word.bytes(),
        }
    }

    /// Reports `message` unless `holds`.
    pub fn require(&mut self, holds: bool, message: &str) {
        if !holds {
            self.fail(format_args!("{message}"));
        }
    }

    /// Unless `holds`, reports that the operand that was taken last must be `expected`.
    pub fn expect(&mut self, holds: bool, expected: &str) {
        if !holds {
            self.blame(format_args!("{expected}"));
        }
    }

    /// Checks that the shape is one of `shapes`, and says whether it is.
    pub fn shape_among(&mut self, mut shapes: impl Iterator<Item = Shape> + Clone) -> bool {
        let (all, own) = (shapes.clone(), self.shape);
        let is_known = shapes.any(|shape| shape == own);
        if !is_known {
            self.blame_shape(&all.collect::<Vec<_>>());
        }
        is_known
    }

    /// Notes that the instruction is replaced before emission.
    pub fn pseudo(&mut self) {
        self.require(self.stage < Stage::Expanded, "this instruction must be gone from MIR that is expanded");
    }

    /// Takes an operand of any kind.
    pub fn any(&mut self) -> Operand {
        let operand = self.peek();
        self.require(operand.is_some(), "the number of inputs is wrong");
        self.taken += 1;
        operand.unwrap_or(Operand::Imm(0))
    }

    /// Takes a register of any class.
    pub fn any_register(&mut self) -> Operand {
        self.starts_with_register |= self.taken == 0;
        let operand = self.any();
        self.expect(matches!(operand, Operand::Reg(..) | Operand::Phys(_)), "a register");
        operand
    }

    /// Takes a register of one of `classes`.
    pub fn register(&mut self, classes: &[RegClass]) -> Operand {
        let operand = self.any_register();
        if !classes.iter().any(|&class| self.is_in(operand, class)) {
            let names: Vec<_> = classes.iter().map(|&class| self.function.machine.class(class).name).collect();
            self.blame(format_args!("a register of the class {}", names.join(" or ")));
        }
        operand
    }

    /// Takes a general register.
    pub fn general(&mut self) -> Operand {
        let machine = self.function.machine;
        self.register(&[(machine.class_for)(machine.word)])
    }

    /// Takes this very register, or a virtual one that is fixed to it.
    pub fn fixed(&mut self, register: PhysReg) {
        let operand = self.any_register();
        if operand.as_fixed() != Some(register) {
            let machine = self.function.machine;
            self.blame(format_args!("in ${}", machine.register(register).name));
        }
    }

    /// Takes the base of an address: a general register or a slot.
    pub fn base(&mut self) -> Operand {
        let starts_with_register = self.starts_with_register;
        let operand = if matches!(self.peek(), Some(Operand::Slot(..))) { self.any() } else { self.general() };
        self.starts_with_register = starts_with_register;
        operand
    }

    /// Takes any immediate.
    pub fn number(&mut self) -> i64 {
        self.between(i64::MIN, i64::MAX)
    }

    /// Takes an immediate from `low` to `high`, inclusive.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        match self.any() {
            Operand::Imm(number) if (low..=high).contains(&number) => return number,
            Operand::Imm(_) if low == high => self.blame(format_args!("{low}")),
            Operand::Imm(_) => self.blame(format_args!("from {low} to {high}")),
            _ => self.blame(format_args!("an immediate")),
        }
        low
    }

    /// Takes an immediate that is one of `choices`.
    pub fn one_of(&mut self, choices: &[i64]) -> i64 {
        let number = self.number();
        if choices.contains(&number) {
            return number;
        }
        self.blame(format_args!("one of {choices:?}"));
        choices[0]
    }

    /// Takes the lowest bit and the width of a field in a register of `bits`.
    pub fn bit_field(&mut self, bits: i64) {
        let lowest = self.between(0, bits - 1);
        self.between(1, bits - lowest);
    }

    /// Takes a symbol.
    pub fn symbol(&mut self) {
        let operand = self.any();
        self.expect(matches!(operand, Operand::Symbol(..)), "a symbol");
    }

    /// Takes a set of clobbers.
    pub fn clobbers(&mut self) {
        let operand = self.any();
        self.expect(matches!(operand, Operand::Clobbers(_)), "a set of clobbers");
    }

    /// Takes where a branch or a call goes, and the edge that a conditional branch falls through to. Until the frame is
    /// made, only conditional branches are the target's own; after that, a symbol or a distance may stand for the edge.
    pub fn destination(&mut self) {
        if self.stage == Stage::Expanded {
            let operand = self.any();
            self.expect(matches!(operand, Operand::Edge(..) | Operand::Symbol(..) | Operand::Imm(_)), "a destination");
            self.taken += usize::from(matches!(self.peek(), Some(Operand::Edge(..))));
            return;
        }
        self.require(self.taken > 0, "this instruction can stand only in MIR that is expanded");
        for _ in 0..2 {
            let operand = self.any();
            self.expect(operand.as_edge().is_some(), "an edge");
        }
    }

    /// Takes what follows the address in an indirect jump: the symbol of its table, if it has one, and its edges.
    pub fn jump_targets(&mut self) {
        self.taken += usize::from(matches!(self.peek(), Some(Operand::Symbol(..))));
        while matches!(self.peek(), Some(Operand::Edge(..))) {
            self.taken += 1;
        }
    }

    /// Checks that the result at the index `result` is in the register of the input at the index `input`.
    pub fn tie(&mut self, result: usize, input: usize) {
        let operands = self.function.results(self.inst).get(result).zip(self.function.inputs(self.inst).get(input));
        let is_tied = match operands {
            Some((&Operand::Reg(_, Constraint::Tied(index)), _)) => usize::from(index) == input,
            Some((&Operand::Reg(_, Constraint::Fixed(own)), &Operand::Reg(_, Constraint::Fixed(other)))) => {
                own == other
            }
            Some((own @ Operand::Phys(_), other)) => own == other,
            _ => false,
        };
        if !is_tied {
            self.fail(format_args!("result {} must be in the register of input {}", result + 1, input + 1));
        }
    }

    /// Checks a store that also writes its base: what that does is not defined if it stores the same register.
    pub fn updated_base_is_not_stored(&mut self) {
        let is_stored = matches!(self.operands, [Operand::Phys(base), .., Operand::Phys(value)] if base == value);
        self.require(!is_stored, "a store cannot update the register that it stores");
    }

    fn finish(&mut self) {
        let only_stores = self.has(Properties::STORES) && !self.has(Properties::LOADS | Properties::TIED);
        let gives_nothing = only_stores || self.has(Properties::TERMINATOR | Properties::CALL);
        let result_count = self.result_count.unwrap_or(usize::from(self.starts_with_register && !gives_nothing));
        self.require(self.function.results(self.inst).len() == result_count, "the number of results is wrong");
        self.require(self.taken == self.operands.len(), "the number of inputs is wrong");
        if self.has(Properties::TIED) {
            self.tie(self.tied_result, 0);
        }
    }

    fn is_in(&self, operand: Operand, class: RegClass) -> bool {
        let machine = self.function.machine;
        match operand {
            Operand::Phys(register) | Operand::Reg(_, Constraint::Fixed(register)) => {
                machine.register(register).class == class || machine.class(class).registers.contains(&register)
            }
            Operand::Reg(reg, _) => {
                let own = self.function.class(reg);
                let is_member = |register| machine.class(class).registers.contains(register);
                own == class || machine.class(own).registers.iter().all(is_member)
            }
            _ => false,
        }
    }

    #[cold]
    fn blame_shape(&mut self, shapes: &[Shape]) {
        let name = |&shape: &Shape| if shape == Shape::NONE { "none".into() } else { format!("`{shape:?}`") };
        self.fail(format_args!("the shape must be {}", shapes.iter().map(name).collect::<Vec<_>>().join(" or ")));
    }

    #[cold]
    fn blame(&mut self, expected: fmt::Arguments<'_>) {
        match self.taken.checked_sub(self.function.results(self.inst).len()) {
            Some(number @ 1..) => self.fail(format_args!("input {number} must be {expected}")),
            _ => self.fail(format_args!("result {} must be {expected}", { self.taken })),
        }
    }

    #[cold]
    fn fail(&mut self, message: fmt::Arguments<'_>) {
        self.fault.get_or_insert_with(|| message.to_string());
    }
}
