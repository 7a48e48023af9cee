//! The uses and definitions of each value, with their constraints and hints.
//!
//! Fixed, tied and grouped inputs do not constrain their values: each is *delivered* by a move in the gap before its
//! instruction, and a hint tries to remove that move. Fixed results leave their registers in the same way. So the
//! only hard constraint on a value is that it is in some register at a point.

use extant_graph::{Cfg, Lists};
use extant_mir::{Constraint, Flags, Function, Inst, Operand, PhysReg, Properties, Reg, op};

use crate::Options;
use crate::occupancy::Occupancy;
use crate::order::{Order, Point, Rank, is_in_label};
use crate::registers::Registers;
use crate::values::{Def, Value, Values, result_constraint};

/// A value of more bytes than this is not kept alive beyond a block for the sake of one part.
const WIDEST_SHARED_WHOLE: u32 = 16;

/// What happens to a value at a use.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// It must be in a register, to be read.
    Read,
    /// It is read, from a register or from its slot.
    ReadAnywhere,
    /// It must be in a register, to be written.
    Write,
    /// It must be in a register for both points of the step.
    Hold,
    /// It is the source of a move in the next gap, which could be a reload.
    MoveOut,
    /// It is the target of a move in the gap before, which could be a spill.
    MoveIn,
}

/// The register that would save a move.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hint {
    None,
    Register(PhysReg),
    /// The register of this value.
    Like(Value),
    /// This subregister of the register of this value.
    PartOf(Value, u8),
    /// A register that has the register of this value as this subregister.
    Around(Value, u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub point: Point,
    pub frequency: f32,
    pub hint: Hint,
    pub kind: Kind,
    /// Whether only some of the family's registers will do.
    pub is_constrained: bool,
}

impl Use {
    pub fn needs_register(&self) -> bool {
        matches!(self.kind, Kind::Read | Kind::Write | Kind::Hold)
    }

    /// The point after the last that it concerns.
    pub fn end(&self) -> Point {
        self.point + if matches!(self.kind, Kind::Hold | Kind::MoveIn) { 2 } else { 1 }
    }
}

/// Two values that a move joins.
#[derive(Clone, Copy, Debug)]
pub struct Affinity {
    pub values: [Value; 2],
    pub frequency: f32,
}

/// A value that a move puts into a wider one, or takes out of it.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub whole: Value,
    pub part: Value,
    pub index: u8,
    pub frequency: f32,
}

/// How an input gets to its instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Route {
    /// It is read where the value is.
    Direct(Value),
    /// It is read from this part of where this other value is.
    Within(Value, u8),
    /// It is delivered to this register.
    Fixed(Value, PhysReg),
    /// It is delivered to the register of this result.
    Tied(Value, Value),
    /// It is read from the register of this result, to which another input delivers it.
    Shared(Value),
    /// It is delivered to this part of the register of this result.
    Grouped(Value, Value, u8),
}

/// Finds the routes of one instruction's inputs.
#[derive(Clone, Copy)]
pub struct Router<'a> {
    function: &'a Function,
    order: &'a Order,
    inst: Inst,
    step: Point,
    /// Whether some input must be in the register of a result.
    pub has_ties: bool,
}

impl<'a> Router<'a> {
    /// For `inst`, the instruction of `step`.
    #[inline]
    pub fn new(function: &'a Function, order: &'a Order, inst: Inst, step: Point) -> Router<'a> {
        let is_tied = |result: &Operand| matches!(result, Operand::Reg(_, Constraint::Tied(_)));
        let has_ties = function[inst].opcode() == op::GROUP || function.results(inst).iter().any(is_tied);
        Router { function, order, inst, step, has_ties }
    }

    /// The route of `input`, which stands at `index`.
    #[inline(always)]
    pub fn route(&self, values: &Values, index: usize, input: Operand) -> Option<Route> {
        let Operand::Reg(reg, constraint) = input else { return None };
        let value = values.of(reg);
        if let Constraint::Fixed(register) = constraint {
            return Some(Route::Fixed(value, register));
        }
        if self.has_ties
            && let Some(route) = self.to_result(values, index, reg)
        {
            return Some(route);
        }
        match values[value].def {
            Def::Part(whole, part) if self.can_read_in_whole(values, reg, whole) => Some(Route::Within(whole, part)),
            _ => Some(Route::Direct(value)),
        }
    }

    fn to_result(self, values: &Values, index: usize, reg: Reg) -> Option<Route> {
        let (function, inst, value) = (self.function, self.inst, values.of(reg));
        if function[inst].opcode() == op::GROUP {
            return Some(Route::Grouped(value, values.of(function.result(inst)), index as u8));
        }
        let mut shared = None;
        for &result in function.results(inst) {
            let Operand::Reg(result, Constraint::Tied(tied)) = result else { continue };
            if tied as usize == index {
                return Some(Route::Tied(value, values.of(result)));
            }
            // Inline assembly may write its output before it has read its other inputs.
            let is_twin = matches!(function.inputs(inst)[tied as usize], Operand::Reg(twin, Constraint::Any) if values.of(twin) == value);
            let writes_early = function[inst].opcode() == op::INLINE_ASM || function[inst].has(Properties::EARLY);
            if is_twin && function.class(reg) == function.class(result) && !writes_early {
                shared = Some(Route::Shared(values.of(result)));
            }
        }
        shared
    }

    fn can_read_in_whole(&self, values: &Values, part: Reg, whole: Value) -> bool {
        let (function, data) = (self.function, &values[values.of(part)]);
        function.class(part) == data.class
            && function[self.inst].opcode() != op::EXTRACT_PART
            && (function.machine.class(values[whole].family).bytes <= WIDEST_SHARED_WHOLE
                || self.order.rank_at(data.defined) == self.order.rank_at(self.step))
    }
}

/// The uses of every value.
#[derive(Debug, Default)]
pub struct Uses {
    lists: Lists<Use>,
    pairs: Vec<(u32, Use)>,
    /// The moves that joining two values would save.
    pub affinities: Vec<Affinity>,
    /// The moves that putting one value within another would save.
    pub links: Vec<Link>,
    /// The point at which each call that may return twice clobbers.
    pub second_returns: Vec<Point>,
}

impl Uses {
    /// The uses of `value`, in order but for those of phis.
    #[inline]
    pub fn of(&self, value: Value) -> &[Use] {
        self.lists.get(value.0 as usize)
    }

    pub fn count(&self) -> usize {
        self.pairs.len()
    }
}

/// One search for uses.
pub struct Collector<'a> {
    pub function: &'a Function,
    pub order: &'a Order,
    pub registers: &'a Registers,
    pub values: &'a mut Values,
    pub occupancy: &'a mut Occupancy,
    pub options: &'a Options,
    pub uses: &'a mut Uses,
    /// The frequency of the uses that are being added.
    pub frequency: f32,
}

impl Collector<'_> {
    /// Collects the uses, and reserves the fixed and the clobbered registers.
    pub fn run(&mut self, cfg: &Cfg) {
        let (function, order) = (self.function, self.order);
        self.uses.pairs.clear();
        self.uses.pairs.reserve(2 * order.end() as usize);
        self.uses.affinities.clear();
        self.uses.links.clear();
        self.uses.second_returns.clear();
        self.occupancy.reset(order.end());
        for rank in order.ranks() {
            let block = order.block(rank);
            self.frequency = block.frequency;
            for inst in function.insts(block.block).take_while(|&inst| is_in_label(function, inst)) {
                match function[inst].opcode() {
                    op::PHI => self.phi(cfg, inst, rank),
                    _ => self.results(inst, block.start),
                }
            }
            for step in (block.first_gap()..block.end).step_by(2) {
                self.inputs(order.inst_at(step), step);
                self.results(order.inst_at(step), step);
            }
        }
        self.occupancy.finish_reserving();
        self.uses.lists.group(self.values.count(), &self.uses.pairs);
    }

    #[inline]
    fn add(&mut self, value: Value, point: Point, kind: Kind, hint: Hint, is_constrained: bool) {
        self.uses.pairs.push((value.0, Use { point, frequency: self.frequency, hint, kind, is_constrained }));
    }

    /// Records a move of `value` in `gap`. One that can be rematerialised need not live until then.
    fn deliver(&mut self, value: Value, gap: Point, hint: Hint) {
        if !self.values[value].is_remat() {
            self.add(value, gap - 1, Kind::MoveOut, hint, false);
        }
    }

    fn join(&mut self, from: Value, to: Value, frequency: f32) {
        if !self.values[from].is_remat() {
            self.uses.affinities.push(Affinity { values: [from, to], frequency });
        }
    }

    fn link(&mut self, whole: Value, part: Value, index: u8) {
        if !self.values[part].is_remat() {
            self.uses.links.push(Link { whole, part, index, frequency: self.frequency });
        }
    }

    fn is_constrained(&self, reg: Reg) -> bool {
        self.function.class(reg) != self.values[self.values.of(reg)].family
    }

    fn phi(&mut self, cfg: &Cfg, phi: Inst, rank: Rank) {
        let (function, order) = (self.function, self.order);
        let result = self.values.of(function.result(phi));
        for (reg, block) in function.phi_inputs(phi) {
            let (input, from) = (self.values.of(reg), cfg.position(block));
            self.frequency = order.edge_frequency(function, from, rank);
            self.deliver(input, order.block(from).end, Hint::Like(result));
            match self.values[input].def {
                Def::Undefined => {}
                Def::Remat => self.add(result, order.block(rank).start, Kind::MoveIn, Hint::None, false),
                _ => self.add(result, order.block(rank).start, Kind::MoveIn, Hint::Like(input), false),
            }
            // A move on a critical edge brings a jump with it.
            self.join(input, result, self.frequency * if order.is_critical(from, rank) { 2.0 } else { 1.0 });
        }
        self.frequency = order.block(rank).frequency;
    }

    fn inputs(&mut self, inst: Inst, step: Point) {
        let function = self.function;
        let opcode = function[inst].opcode();
        let router = Router::new(function, self.order, inst, step);
        let foldable = self.options.foldable_input.and_then(|find| find(function, inst));
        for (index, &input) in function.inputs(inst).iter().enumerate() {
            if let Operand::Clobbers(set) = input {
                self.occupancy.reserve(step + 1, function.clobbered(set));
                if opcode == op::INLINE_ASM {
                    self.occupancy.reserve(step, function.clobbered(set));
                }
            }
            match router.route(self.values, index, input) {
                None | Some(Route::Shared(_)) => {}
                Some(Route::Direct(value)) => {
                    let hint = self.copy_hint(inst, 0);
                    let is_constrained = self.is_constrained(input.reg()) || opcode == op::EXTRACT_PART;
                    let can_fold = foldable == Some(index) && !self.values[value].is_remat();
                    self.add(value, step, if can_fold { Kind::ReadAnywhere } else { Kind::Read }, hint, is_constrained);
                }
                Some(Route::Within(whole, _)) => self.add(whole, step, Kind::Read, Hint::None, true),
                Some(Route::Fixed(value, register)) => {
                    self.occupancy.reserve(step, self.registers.units(register));
                    self.deliver(value, step, Hint::Register(register));
                }
                Some(Route::Tied(value, result)) if self.should_move_here(inst, value, result) => {
                    self.deliver(value, step, Hint::None);
                }
                Some(Route::Tied(value, result)) => {
                    self.deliver(value, step, Hint::Like(result));
                    self.join(value, result, self.frequency);
                }
                Some(Route::Grouped(value, whole, part)) => {
                    self.deliver(value, step, Hint::PartOf(whole, part));
                    self.require_part(whole, part, self.values[value].family);
                    self.link(whole, value, part);
                }
            }
        }
        if function[inst].flags.contains(Flags::RETURNS_TWICE) {
            self.uses.second_returns.push(step + 1);
        }
    }

    /// Whether `input` arrives in one register and `result` must leave in another, and `inst` can move it for nothing.
    fn should_move_here(&self, inst: Inst, input: Value, result: Value) -> bool {
        self.values[result].delivered_to.is_some_and(|to| {
            self.options.absorbs_move.is_some_and(|absorbs| absorbs(self.function, inst))
                && self.values.arrival(self.function, input).is_some_and(|from| from != to)
        })
    }

    fn require_part(&mut self, whole: Value, part: u8, class: extant_mir::RegClass) {
        let whole = &mut self.values[whole];
        whole.allowed &= self.registers.with_part_in(whole.family, part as usize, class);
    }

    /// If `inst` only moves a register, the hint that its operand at `other` gives to the opposite one.
    #[inline]
    fn copy_hint(&self, inst: Inst, other: usize) -> Hint {
        let opcode = self.function[inst].opcode();
        if !matches!(opcode, op::COPY | op::EXTRACT_PART | op::GROUP) {
            return Hint::None;
        }
        let operands = self.function.operands(inst);
        let value = match operands.get(other) {
            Some(&Operand::Reg(_, Constraint::Fixed(register))) => return Hint::Register(register),
            Some(&Operand::Reg(reg, _)) => self.values.of(reg),
            _ => return Hint::None,
        };
        match opcode {
            op::COPY => Hint::Like(value),
            op::GROUP => Hint::Around(value, 0),
            _ => Hint::Around(value, self.function.inputs(inst)[1].imm() as u8),
        }
    }

    #[inline]
    fn results(&mut self, inst: Inst, step: Point) {
        let function = self.function;
        for (place, &result) in function.results(inst).iter().enumerate() {
            let Operand::Reg(reg, constraint) = result else { continue };
            let value = self.values.of(reg);
            let is_constrained = self.is_constrained(reg) || function[inst].opcode() == op::GROUP;
            match result_constraint(constraint, function.inputs(inst)) {
                Constraint::Fixed(register) => {
                    self.occupancy.reserve(step + 1, self.registers.units(register));
                    let rank = self.order.rank_at(step);
                    let next = match self.order.successors(rank).first() {
                        Some(&to) if step + 2 == self.order.block(rank).end => self.order.block(to).start,
                        _ => step + 2,
                    };
                    self.add(value, next, Kind::MoveIn, Hint::Register(register), false);
                }
                Constraint::Tied(index) => {
                    let input = self.values.of(function.input(inst, index as usize));
                    // If the input moves elsewhere to live on, the register that it arrived in still has a copy.
                    let data = &self.values[input];
                    let is_near = || self.order.rank_at(data.defined) == self.order.rank_at(step);
                    let hint = match data.def {
                        Def::Fixed(register) if data.last_read > step && is_near() => Hint::Register(register),
                        _ => Hint::Like(input),
                    };
                    self.add(value, step, Kind::Hold, hint, is_constrained);
                }
                _ if self.values[value].is_remat() => {}
                _ if function[inst].opcode() == op::EXTRACT_PART => {
                    let (whole, part) =
                        (self.values.of(function.input(inst, 0)), function.inputs(inst)[1].imm() as u8 + place as u8);
                    self.require_part(whole, part, function.class(reg));
                    self.link(whole, value, part);
                    self.add(value, step + 1, Kind::Write, Hint::PartOf(whole, part), is_constrained);
                }
                _ => {
                    let defined = self.values[value].defined;
                    let kind = if defined == step { Kind::Hold } else { Kind::Write };
                    self.add(value, defined, kind, self.copy_hint(inst, 1), is_constrained);
                }
            }
        }
    }
}
