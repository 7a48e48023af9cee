//! Values: the virtual registers that are left after copy propagation.
//!
//! This numbers the instructions, finds the copies that only rename a value, and commutes each two-address
//! instruction so that it overwrites an input that dies.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use extant_mir::{Constraint, ControlFlow, Function, Inst, Operand, PhysReg, Properties, Reg, RegClass, op};

use crate::order::{Order, Point, is_in_label};
use crate::registers::{Members, Registers};

/// Names a value. Values are numbered in the order of their definitions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(pub u32);
entity_impl!(Value, "value");

/// Joining two values must not confine either to fewer registers than this.
const FEWEST_CHOICES: u32 = 4;

/// How a value is defined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Def {
    /// An instruction writes it to a register of the allocator's choice.
    Computed,
    /// An instruction writes it to this register, from which it moves in the next gap.
    Fixed(PhysReg),
    Phi,
    /// It can be rematerialised anywhere, so it never needs a slot.
    Remat,
    /// Any bits will do.
    Undefined,
    /// It is extracted from this value, and some readers can look there instead.
    Part(Value, u8),
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub def: Def,
    pub producer: Inst,
    /// The first point at which a register holds it.
    pub defined: Point,
    /// The class of its definition.
    pub class: RegClass,
    pub family: RegClass,
    /// The registers that satisfy all of its operands.
    pub allowed: Members,
    /// The last point that reads it, if the function has a two-address instruction that commutes.
    pub last_read: Point,
    /// A phi that reads it.
    feeds: Option<Value>,
    /// A register that it is delivered to.
    pub delivered_to: Option<PhysReg>,
}

impl ValueData {
    /// Whether it can be rematerialised, or is undefined. Either way it needs no spill.
    pub fn is_remat(&self) -> bool {
        matches!(self.def, Def::Remat | Def::Undefined)
    }
}

/// The registers that suit both `a` and `b`, unless that leaves too few.
pub fn common_choices(a: Members, b: Members) -> Option<Members> {
    (a == b || (a & b).count_ones() >= FEWEST_CHOICES).then_some(a & b)
}

/// The constraint on a result, with a tie to a fixed input followed.
#[inline]
pub fn result_constraint(constraint: Constraint, inputs: &[Operand]) -> Constraint {
    match constraint {
        Constraint::Tied(index) => match inputs[index as usize] {
            Operand::Reg(_, fixed @ Constraint::Fixed(_)) => fixed,
            Operand::Phys(register) => Constraint::Fixed(register),
            _ => constraint,
        },
        _ => constraint,
    }
}

/// Every value of the function.
#[derive(Debug, Default)]
pub struct Values {
    data: PrimaryMap<Value, ValueData>,
    of_reg: SecondaryMap<Reg, PackedOption<Value>>,
    phis: Vec<Inst>,
    copies: Vec<Inst>,
    commutable: Vec<Point>,
}

impl Values {
    pub fn compute(&mut self, function: &mut Function, flow: &ControlFlow, registers: &Registers, order: &mut Order) {
        self.data.clear();
        self.data.reserve(function.reg_count());
        self.phis.clear();
        self.commutable.clear();
        self.of_reg.clear();
        self.of_reg.resize(function.reg_count());
        order.clear();
        for &block in flow.cfg.order() {
            let label = order.end();
            order.begin_block(function, &flow.cfg, block);
            let mut cursor = function.first(block);
            while let Some(inst) = cursor {
                cursor = function.next(inst);
                if is_in_label(function, inst) {
                    self.define(function, registers, inst, label);
                } else if function[inst].opcode() == op::COPY && self.rename(function, registers, inst) {
                    self.copies.push(inst);
                } else {
                    self.define(function, registers, inst, order.end());
                    order.push(inst);
                }
            }
        }
        if !self.commutable.is_empty() {
            self.commute(function, flow, order);
        }
    }

    /// Erases the copies that only rename a value.
    pub fn erase_copies(&mut self, function: &mut Function) {
        self.copies.drain(..).for_each(|copy| function.erase(copy));
    }

    /// Makes the result of `copy` another name for its input, if their classes allow it.
    fn rename(&mut self, function: &Function, registers: &Registers, copy: Inst) -> bool {
        let &[Operand::Reg(to, Constraint::Any), Operand::Reg(from, Constraint::Any)] = function.operands(copy) else {
            return false;
        };
        let (value, class) = (self.of(from), function.class(to));
        let is_same_family = registers.family(class) == self[value].family;
        let Some(allowed) = common_choices(self[value].allowed, registers.usable(class)).filter(|_| is_same_family)
        else {
            return false;
        };
        self[value].allowed = allowed;
        self.of_reg[to] = value.into();
        true
    }

    fn define(&mut self, function: &Function, registers: &Registers, inst: Inst, step: Point) {
        let opcode = function[inst].opcode();
        if opcode == op::PHI {
            self.phis.push(inst);
        }
        for &result in function.results(inst) {
            let Operand::Reg(reg, constraint) = result else { continue };
            let class = function.class(reg);
            let family = registers.family(class);
            let (def, defined) = match result_constraint(constraint, function.inputs(inst)) {
                Constraint::Fixed(register) => (Def::Fixed(register), step + 1),
                Constraint::Tied(index) => {
                    if index == 0 && function[inst].has(Properties::COMMUTES) {
                        self.commutable.push(step);
                    }
                    (Def::Computed, step)
                }
                Constraint::Early => (Def::Computed, step),
                Constraint::Any => match opcode {
                    op::PHI => (Def::Phi, step),
                    op::GROUP => (Def::Computed, step),
                    op::UNDEFINED => (Def::Undefined, step + 1),
                    op::EXTRACT_PART if function.results(inst).len() == 1 => {
                        (Def::Part(self.of(function.input(inst, 0)), function.inputs(inst)[1].imm() as u8), step + 1)
                    }
                    _ if class == family && can_remat(function, inst) => (Def::Remat, step + 1),
                    _ => (Def::Computed, step + 1),
                },
            };
            self.of_reg[reg] = self.data.next_key().into();
            let allowed = registers.usable(class);
            self.data.push(ValueData {
                def,
                producer: inst,
                defined,
                class,
                family,
                allowed,
                last_read: 0,
                feeds: None,
                delivered_to: None,
            });
        }
    }

    fn commute(&mut self, function: &mut Function, flow: &ControlFlow, order: &Order) {
        for block in &order.blocks {
            for step in (block.first_gap()..block.end).step_by(2) {
                for input in function.inputs(order.inst_at(step)) {
                    let Operand::Reg(reg, constraint) = *input else { continue };
                    let data = &mut self.data[self.of_reg[reg].unwrap()];
                    data.last_read = step;
                    if let Constraint::Fixed(register) = constraint {
                        data.delivered_to = Some(register);
                    }
                }
            }
        }
        for &phi in &self.phis {
            let result = self.of(function.result(phi));
            for (reg, from) in function.phi_inputs(phi) {
                let input = &mut self.data[self.of_reg[reg].unwrap()];
                input.last_read = input.last_read.max(order.block(flow.cfg.position(from)).end - 1);
                input.feeds = Some(result);
            }
        }
        for &step in &self.commutable {
            let inst = order.inst_at(step);
            let (
                &[Operand::Reg(a, Constraint::Any), Operand::Reg(b, Constraint::Any), ..],
                &[Operand::Reg(result, _), ..],
            ) = (function.inputs(inst), function.results(inst))
            else {
                continue;
            };
            let around = flow.loops.innermost(order.block_at(step).block);
            let merit = |value: Value| {
                let data = &self[value];
                let def_block = order.block_at(data.defined).block;
                let dies = data.last_read == step && around.is_none_or(|id| flow.loops.contains(id, def_block));
                let closes_cycle = self[self.of(result)].feeds == Some(value);
                // Whether the input arrives in the register that the result must leave in, if both are fixed.
                let is_in_place = match (self.arrival(function, value), self[self.of(result)].delivered_to) {
                    (Some(from), Some(to)) if dies => i8::from(from == to) * 2 - 1,
                    _ => 0,
                };
                (
                    dies || closes_cycle,
                    closes_cycle,
                    !dies && data.is_remat(),
                    dies && data.def == Def::Phi,
                    is_in_place,
                )
            };
            if function.class(a) == function.class(b) && merit(self.of(b)) > merit(self.of(a)) {
                function.commute(inst);
            }
        }
    }

    /// The fixed register that `value` is defined in, looking back through a few two-address instructions.
    pub fn arrival(&self, function: &Function, mut value: Value) -> Option<PhysReg> {
        const LONGEST_CHAIN: usize = 4;
        for _ in 0..LONGEST_CHAIN {
            let data = &self[value];
            match data.def {
                Def::Fixed(register) => return Some(register),
                Def::Computed if function[data.producer].has(Properties::TIED) => {
                    value = self.of(function.inputs(data.producer)[0].as_reg()?);
                }
                _ => break,
            }
        }
        None
    }

    #[inline]
    pub fn of(&self, reg: Reg) -> Value {
        self.of_reg[reg].unwrap()
    }

    /// The value of `reg`, if an instruction defined it.
    pub fn find(&self, reg: Reg) -> Option<Value> {
        self.of_reg[reg].expand()
    }

    pub fn count(&self) -> usize {
        self.data.len()
    }

    pub fn all(&self) -> impl Iterator<Item = Value> + use<> {
        self.data.keys()
    }
}

fn can_remat(function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    data.has(Properties::CHEAP)
        && data.is_pure()
        && !data.has(Properties::WRITES_FLAGS)
        && function.results(inst).len() == 1
        && function.inputs(inst).iter().all(|input| !matches!(input, Operand::Reg(..) | Operand::Clobbers(_)))
}

impl Index<Value> for Values {
    type Output = ValueData;

    #[inline]
    fn index(&self, value: Value) -> &ValueData {
        &self.data[value]
    }
}

impl IndexMut<Value> for Values {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        &mut self.data[value]
    }
}

/// The points from `start` up to but not including `end`, over which `value` is live.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Segment {
    pub start: Point,
    pub end: Point,
    pub value: Value,
}
