//! The symbolic checker: proves that allocated code computes what the SSA code did.
//!
//! It shares nothing with the allocator. Each register input makes a *claim*: this unit holds this unit of
//! this value. Claims travel backwards, through moves and across phis, until they meet the instruction
//! that defines the value in that place. Meeting any other write, or the entry, disproves the allocation.
//! As claims are about units, a move of half a register keeps only half of a value.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use extant_mir::{
    Block, Constraint, EntityRef, Flags, Function, Inst, Operand, PhysReg, Properties, Reg, RegClass, Slot, Units, op,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// A unit of the register file, or the part of a slot that holds a register's unit with this index.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Place {
    Unit(u8),
    Slot(Slot, u8),
}

/// The unit with some index of a virtual register.
type Content = (Reg, u8);

/// Checks that `after` is an allocation of `before`, or says what is wrong.
pub fn check(before: &Function, after: &Function) -> Result<(), String> {
    let mut checker = Checker::new(before, after);
    for &block in &before.layout {
        checker.check_shape(block)?;
    }
    checker.check_output()?;
    for &block in after.layout.iter().rev() {
        checker.walk(block, true)?;
    }
    while let Some(block) = checker.waiting.pop_last() {
        checker.walk(block, false)?;
    }
    Ok(())
}

struct Checker<'a> {
    before: &'a Function,
    after: &'a Function,
    /// The units of each register, lowest part first.
    units: Vec<Vec<u8>>,
    predecessors: SecondaryMap<Block, Vec<Block>>,
    phi_inputs: FxHashMap<(Reg, Block), Reg>,
    /// The claims at the current instruction.
    claims: FxHashMap<Place, SmallVec<[Content; 2]>>,
    /// For each block, the claims at its end that have not been followed yet.
    unfollowed: SecondaryMap<Block, Vec<(Place, Content)>>,
    waiting: BTreeSet<Block>,
    seen: FxHashSet<(Block, Place, Content)>,
    /// What slots must keep holding, since a call may return a second time.
    pinned: FxHashMap<Place, Content>,
}

impl<'a> Checker<'a> {
    fn new(before: &'a Function, after: &'a Function) -> Checker<'a> {
        let machine = before.machine;
        let units_of = |register: PhysReg| {
            let (mut units, mut stack) = (Vec::new(), vec![(register, false)]);
            while let Some((register, are_parts_done)) = stack.pop() {
                let description = machine.register(register);
                if are_parts_done {
                    let rest: Vec<u8> =
                        (0..128).filter(|unit| description.units >> unit & 1 != 0 && !units.contains(unit)).collect();
                    units.extend(rest);
                } else {
                    stack.push((register, true));
                    stack.extend(description.parts.iter().rev().map(|&part| (part, false)));
                }
            }
            units
        };
        let mut units = vec![Vec::new(); machine.registers.len()];
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in &after.layout {
            for to in after.successors(block) {
                if predecessors[to].last() != Some(&block) {
                    predecessors[to].push(block);
                }
            }
            for &operand in after.insts(block).flat_map(|inst| after.operands(inst)) {
                if let Operand::Phys(register) = operand
                    && units[register.0 as usize].is_empty()
                {
                    units[register.0 as usize] = units_of(register);
                }
            }
        }
        let phis = before.layout.iter().flat_map(|&block| before.phis(block));
        let phi_inputs =
            phis.flat_map(|phi| before.phi_inputs(phi).map(move |(reg, from)| ((before.result(phi), from), reg)));
        Checker {
            before,
            after,
            units,
            predecessors,
            phi_inputs: phi_inputs.collect(),
            claims: FxHashMap::default(),
            unfollowed: SecondaryMap::new(),
            waiting: BTreeSet::new(),
            seen: FxHashSet::default(),
            pinned: FxHashMap::default(),
        }
    }

    fn fault(&self, inst: Inst, message: &str) -> String {
        let name = self.after.machine.describe(self.after[inst].opcode()).name;
        format!("{inst} ({name} {:?}): {message}", self.after.operands(inst))
    }

    /// Whether `inst` is an original instruction that the allocator may not erase or rematerialise.
    fn is_essential(&self, inst: Inst) -> bool {
        if inst.index() >= self.before.inst_count() {
            return false;
        }
        let (data, operands) = (&self.before[inst], self.before.operands(inst));
        match data.opcode() {
            op::PHI | op::UNDEFINED | op::EXTRACT_PART | op::GROUP => false,
            op::COPY => match *operands {
                [Operand::Phys(to), Operand::Phys(from)] => to != from,
                _ => operands.iter().any(|operand| operand.as_reg().is_none()),
            },
            _ => !self.is_repeatable(inst),
        }
    }

    fn is_repeatable(&self, inst: Inst) -> bool {
        let data = &self.before[inst];
        data.has(Properties::CHEAP)
            && data.is_pure()
            && !data.has(Properties::WRITES_FLAGS)
            && matches!(self.before.results(inst), [Operand::Reg(_, Constraint::Any)])
            && self.before.input_regs(inst).next().is_none()
    }

    /// Checks that `block` has its essential instructions in their order, and that they meet their constraints.
    fn check_shape(&self, block: Block) -> Result<(), String> {
        let essential = |function: &'a Function| function.insts(block).filter(|&inst| self.is_essential(inst));
        if !essential(self.before).eq(essential(self.after)) {
            return Err(format!("{block} has lost an instruction, or their order"));
        }
        for inst in essential(self.after) {
            let (old, new) = (self.before.operands(inst), self.after.operands(inst));
            if old.len() != new.len() || !old.iter().zip(new).all(|(&old, &new)| self.is_allowed(inst, old, new)) {
                return Err(self.fault(inst, &format!("does not meet {old:?}")));
            }
            let previous = self.after.previous(inst);
            if self.after[inst].has(Properties::ENTRY)
                && previous.is_some_and(|inst| !self.after[inst].has(Properties::ENTRY))
            {
                return Err(self.fault(inst, "is not first in its block"));
            }
        }
        Ok(())
    }

    fn is_allowed(&self, inst: Inst, old: Operand, new: Operand) -> bool {
        let machine = self.after.machine;
        match (old, new) {
            (Operand::Reg(_, Constraint::Fixed(wanted)), _) => new == Operand::Phys(wanted),
            (Operand::Reg(reg, constraint), Operand::Phys(register)) => {
                let units = machine.register(register).units;
                let overlaps = |input: &Operand| matches!(*input, Operand::Phys(other) if machine.register(other).units & units != 0);
                let is_ordinary = machine.class(self.before.class(reg)).registers.contains(&register)
                    && units & self.after.frame.reserved == 0;
                match constraint {
                    Constraint::Tied(index) => {
                        let is_remat =
                            matches!(self.before.inputs(inst)[index as usize], Operand::Reg(_, Constraint::Any));
                        self.after.inputs(inst)[index as usize] == new && (is_ordinary || !is_remat)
                    }
                    Constraint::Early => is_ordinary && !self.after.inputs(inst).iter().any(overlaps),
                    _ => is_ordinary,
                }
            }
            (Operand::Reg(reg, Constraint::Any), Operand::Slot(slot, 0)) => {
                self.after.frame.slots[slot].size >= u64::from(machine.class(self.before.class(reg)).bytes)
            }
            (Operand::Edge(old, _), Operand::Edge(new, _)) if new.index() >= self.before.block_count() => {
                self.after.successors(new).eq([old])
            }
            _ => old == new && old.as_reg().is_none(),
        }
    }

    /// Checks what must hold for each instruction by itself.
    fn check_output(&self) -> Result<(), String> {
        let (after, machine) = (self.after, self.after.machine);
        for inst in after.layout.iter().flat_map(|&block| after.insts(block)) {
            let operands = after.operands(inst);
            if operands.iter().any(|operand| operand.as_reg().is_some()) {
                return Err(self.fault(inst, "has a virtual register"));
            }
            let is_fine = match (after[inst].opcode(), operands) {
                (op::PHI | op::UNDEFINED | op::EXTRACT_PART | op::GROUP, _) => false,
                (op::COPY, [to, from]) => to != from,
                (op::SPILL | op::RELOAD, &[Operand::Phys(register), Operand::Slot(slot, 0)]) => {
                    after.frame.slots[slot].size >= u64::from(machine.class(machine.register(register).class).bytes)
                }
                (opcode, _) => opcode == op::JUMP || self.is_essential(inst) || after[inst].has(Properties::CHEAP),
            };
            if !is_fine {
                return Err(self.fault(inst, "should not be here"));
            }
            let mut written: Units = 0;
            let known = if after[inst].opcode() == op::ARGUMENTS { Units::MAX } else { after.frame.written };
            for units in after.results(inst).iter().map(|result| machine.register(result.phys()).units) {
                if units & written != 0 || units & !known != 0 {
                    return Err(self.fault(inst, "has results that overlap, or that the frame does not know of"));
                }
                written |= units;
            }
        }
        Ok(())
    }

    fn width(&self, class: RegClass) -> u8 {
        let machine = self.before.machine;
        machine.register(machine.class(class).registers[0]).units.count_ones() as u8
    }

    /// What `content` is once copies, extractions and groups are seen through; nothing if it is undefined.
    fn origin(&self, (mut reg, mut unit): Content) -> Option<Content> {
        loop {
            let inst = self.before.producer(reg)?;
            let inputs = self.before.inputs(inst);
            let width_of = |reg| self.width(self.before.class(reg));
            (reg, unit) = match self.before[inst].opcode() {
                op::UNDEFINED => return None,
                op::COPY if !self.is_essential(inst) => (inputs[0].reg(), unit),
                op::PHI if inputs.len() == 2 => (inputs[0].reg(), unit),
                op::EXTRACT_PART => {
                    let place = self.before.result_regs(inst).position(|result| result == reg)?;
                    (inputs[0].reg(), unit + (inputs[1].imm() as u8 + place as u8) * width_of(reg))
                }
                op::GROUP => {
                    let width = width_of(inputs[0].reg());
                    (inputs.get((unit / width) as usize)?.reg(), unit % width)
                }
                _ => return Some((reg, unit)),
            };
            if unit >= width_of(reg) {
                return None;
            }
        }
    }

    fn places(&self, operand: Operand, like: Operand) -> SmallVec<[Place; 4]> {
        let units = |register: PhysReg| &self.units[register.0 as usize];
        match operand {
            Operand::Slot(slot, _) => {
                (0..units(like.phys()).len() as u8).map(|index| Place::Slot(slot, index)).collect()
            }
            _ => units(operand.phys()).iter().map(|&unit| Place::Unit(unit)).collect(),
        }
    }

    fn claim(&mut self, place: Place, content: Content) {
        let contents = self.claims.entry(place).or_default();
        if !contents.contains(&content) {
            contents.push(content);
        }
    }

    /// Follows the claims at the end of `block` to its start, with those of its own inputs if `is_first`.
    fn walk(&mut self, block: Block, is_first: bool) -> Result<(), String> {
        self.waiting.remove(&block);
        for (place, content) in std::mem::take(&mut self.unfollowed[block]) {
            self.claim(place, content);
        }
        for inst in self.after.insts_backward(block) {
            match (self.after[inst].opcode(), self.after.operands(inst)) {
                (op::COPY, &[to, from]) if !self.is_essential(inst) => self.follow_move(inst, to, from)?,
                (op::RELOAD, &[to, from]) | (op::SPILL, &[from, to]) => self.follow_move(inst, to, from)?,
                _ => {
                    self.follow_writes(inst)?;
                    if is_first && self.is_essential(inst) {
                        self.claim_inputs(inst);
                    }
                }
            }
        }
        let claims = std::mem::take(&mut self.claims);
        for (place, content) in claims.into_iter().flat_map(|(place, all)| all.into_iter().map(move |one| (place, one)))
        {
            if block == self.after.layout[0] {
                return Err(format!("{place:?} must hold {content:?}, but some path does not put it there"));
            }
            self.leave(block, place, content);
        }
        Ok(())
    }

    /// Hands a claim at the start of `block` to its predecessors.
    fn leave(&mut self, block: Block, place: Place, (reg, unit): Content) {
        let producer = self.before.producer(reg);
        let is_phi =
            producer.is_some_and(|inst| self.before[inst].opcode() == op::PHI && self.before.block_of(inst) == block);
        for &from in &self.predecessors[block] {
            let old = if from.index() < self.before.block_count() { from } else { self.predecessors[from][0] };
            let content = if is_phi { self.origin((self.phi_inputs[&(reg, old)], unit)) } else { Some((reg, unit)) };
            if let Some(content) = content.filter(|&content| self.seen.insert((from, place, content))) {
                self.unfollowed[from].push((place, content));
                self.waiting.insert(from);
            }
        }
    }

    fn follow_move(&mut self, inst: Inst, to: Operand, from: Operand) -> Result<(), String> {
        let (targets, sources) = (self.places(to, from), self.places(from, to));
        let claims: SmallVec<[_; 4]> =
            targets.iter().map(|place| self.claims.remove(place).unwrap_or_default()).collect();
        for (index, mut contents) in claims.into_iter().enumerate() {
            contents.extend(self.pinned.get(&targets[index]).copied());
            for content in contents {
                self.claim(*sources.get(index).ok_or_else(|| self.fault(inst, "moves too little"))?, content);
            }
        }
        Ok(())
    }

    fn follow_writes(&mut self, inst: Inst) -> Result<(), String> {
        for (index, &result) in self.after.results(inst).iter().enumerate() {
            for (unit, place) in self.places(result, result).into_iter().enumerate() {
                for content in self.claims.remove(&place).unwrap_or_default() {
                    if usize::from(content.1) != unit || !self.defines(inst, index, content.0) {
                        return Err(self.fault(inst, &format!("overwrites {content:?} in {place:?}")));
                    }
                }
            }
        }
        for &input in self.after.inputs(inst) {
            let Operand::Clobbers(set) = input else { continue };
            let clobbered = self.after.clobbered(set);
            let mut places = (0..128).filter(|unit| clobbered >> unit & 1 != 0).map(Place::Unit);
            if let Some(place) = places.find(|place| self.claims.contains_key(place)) {
                return Err(self.fault(inst, &format!("clobbers {:?} in {place:?}", self.claims[&place])));
            }
        }
        if self.after[inst].flags.contains(Flags::RETURNS_TWICE) {
            self.pin_slots();
        }
        Ok(())
    }

    /// Makes every spill to a slot that is now in use claim to store the same value.
    fn pin_slots(&mut self) {
        let count = self.pinned.len();
        for (&place, contents) in self.claims.iter().filter(|(place, _)| matches!(place, Place::Slot(..))) {
            // A phi's slot is written before the phi exists.
            if self.before.produced_by(contents[0].0, op::PHI).is_none() {
                self.pinned.entry(place).or_insert(contents[0]);
            }
        }
        if self.pinned.len() > count {
            self.waiting.extend(&self.after.layout);
        }
    }

    /// Whether the result at `index` of `inst` is `reg`, perhaps because `inst` repeats its producer.
    fn defines(&self, inst: Inst, index: usize, reg: Reg) -> bool {
        if self.is_essential(inst) {
            return self.before.results(inst)[index].as_reg() == Some(reg);
        }
        self.before.producer(reg).is_some_and(|model| {
            let (old, new) = (&self.before[model], &self.after[inst]);
            self.is_repeatable(model)
                && (old.opcode(), old.shape, old.access) == (new.opcode(), new.shape, new.access)
                && self.before.inputs(model) == self.after.inputs(inst)
        })
    }

    fn claim_inputs(&mut self, inst: Inst) {
        for (&old, &new) in self.before.inputs(inst).iter().zip(self.after.inputs(inst)) {
            let Some(reg) = old.as_reg() else { continue };
            let width = self.width(self.before.class(reg));
            let places = match new {
                Operand::Slot(slot, _) => (0..width).map(|unit| Place::Slot(slot, unit)).collect(),
                _ => self.places(new, new),
            };
            for (unit, place) in (0..width).zip(places) {
                if let Some(content) = self.origin((reg, unit)) {
                    self.claim(place, content);
                }
            }
        }
    }
}
