//! Sequences parallel moves.
//!
//! A move runs when nothing still reads what it overwrites. A cycle is broken through a spare register,
//! or through a slot if there is none.

use extant_mir::{Builder, Inst, Operand, PhysReg, RegClass, Units, op};
use smallvec::SmallVec;

use crate::registers::{Registers, ones};
use crate::storage::{Slots, Storage};

/// A move of a whole register of `family`. Its target is a register or memory.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: Storage,
    pub to: Storage,
    pub family: RegClass,
}

/// A unit, or a slot: something that moves read and write.
#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    readers: u32,
    writer: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Sequencer {
    /// The moves to be done. Each becomes `None` when it has been.
    moves: Vec<Option<Move>>,
    /// The units, then the slots. All are blank between runs.
    cells: Vec<Cell>,
    ready: Vec<u32>,
    /// Scratch slots, with their families. The first `temporaries_in_use` are taken.
    temporaries: Vec<(RegClass, u32)>,
    temporaries_in_use: usize,
    /// The units that the instructions made so far write.
    pub written: Units,
}

/// Where moves are emitted, and the registers and slots that they may use.
pub struct Emitter<'a> {
    pub builder: Builder<'a>,
    pub registers: &'a Registers,
    pub slots: &'a mut Slots,
    /// The units that are not spare.
    pub busy: Units,
}

fn cells(registers: &Registers, place: Storage) -> impl Iterator<Item = usize> + use<> {
    let units = if let Storage::Register(register) = place { registers.units(register) } else { 0 };
    ones(units).chain(if let Storage::Memory(slot) = place { Some(Units::BITS as usize + slot as usize) } else { None })
}

impl Sequencer {
    pub fn reset(&mut self) {
        self.temporaries.clear();
        self.written = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    /// Adds a move to the next run.
    #[inline]
    pub fn add(&mut self, registers: &Registers, step: Move) {
        match (step.from, step.to) {
            (from, to) if from == to || from == Storage::Undefined => {}
            (Storage::Register(from), Storage::Register(to)) if registers.units(from) & registers.units(to) != 0 => {
                self.add_overlapping(registers, from, to);
            }
            _ => self.moves.push(Some(step)),
        }
    }

    /// Groups that overlap move part by part. A register that is the low end of the other is already in place.
    fn add_overlapping(&mut self, registers: &Registers, from: PhysReg, to: PhysReg) {
        let (source, target) = (registers.machine.register(from), registers.machine.register(to));
        if source.class == target.class {
            for (&from, &to) in source.parts.iter().zip(&target.parts) {
                let family = registers.family(registers.machine.register(to).class);
                self.add(registers, Move { from: Storage::Register(from), to: Storage::Register(to), family });
            }
        } else if source.units.count_ones() > target.units.count_ones() {
            let family = registers.family(target.class);
            self.add(registers, Move { from: Storage::Register(source.parts[0]), to: Storage::Register(to), family });
        } else if let Some(&low) = target.parts.first() {
            let family = registers.family(source.class);
            self.add(registers, Move { from: Storage::Register(from), to: Storage::Register(low), family });
        }
    }

    /// Emits the moves that have been added.
    pub fn run(&mut self, out: &mut Emitter) {
        self.temporaries_in_use = 0;
        if let [Some(only)] = self.moves[..] {
            self.emit(out, only);
        } else {
            self.note_dependencies(out);
            let mut unfinished = 0;
            while unfinished < self.moves.len() {
                while let Some(index) = self.ready.pop() {
                    self.try_move(out, index as usize);
                }
                match self.moves[unfinished] {
                    Some(blocked)
                        if cells(out.registers, blocked.from).any(|cell| self.cells[cell].writer.is_some()) =>
                    {
                        self.set_aside(out, unfinished, blocked);
                    }
                    _ => unfinished += 1,
                }
            }
            debug_assert!(self.moves.iter().all(Option::is_none));
        }
        self.moves.clear();
    }

    fn note_dependencies(&mut self, out: &Emitter) {
        self.cells.resize(self.cells.len().max(Units::BITS as usize + out.slots.count()), Cell::default());
        for (index, entry) in self.moves.iter_mut().enumerate().rev() {
            let Some(step) = *entry else { continue };
            // Two moves to one place move the same value.
            if cells(out.registers, step.to).any(|cell| self.cells[cell].writer.is_some()) {
                *entry = None;
                continue;
            }
            cells(out.registers, step.to).for_each(|cell| self.cells[cell].writer = Some(index as u32));
            cells(out.registers, step.from).for_each(|cell| self.cells[cell].readers += 1);
            self.ready.push(index as u32);
        }
    }

    fn try_move(&mut self, out: &mut Emitter, index: usize) {
        let is_clear = |step: &mut Move| cells(out.registers, step.to).all(|cell| self.cells[cell].readers == 0);
        if let Some(step) = self.moves[index].take_if(is_clear) {
            self.emit(out, step);
            cells(out.registers, step.to).for_each(|cell| self.cells[cell].writer = None);
            self.finish_reading(out.registers, step.from);
        }
    }

    fn finish_reading(&mut self, registers: &Registers, place: Storage) {
        for cell in cells(registers, place) {
            let cell = &mut self.cells[cell];
            cell.readers -= 1;
            self.ready.extend(cell.writer.filter(|_| cell.readers == 0));
        }
    }

    /// Saves the source of the move at `index` elsewhere, so that it can be overwritten.
    fn set_aside(&mut self, out: &mut Emitter, index: usize, step: Move) {
        let aside = match out.spare(step.family) {
            Some(spare) => {
                out.busy |= out.registers.units(spare);
                Storage::Register(spare)
            }
            None => Storage::Memory(self.temporary(out, step.family)),
        };
        self.emit(out, Move { to: aside, ..step });
        self.finish_reading(out.registers, step.from);
        cells(out.registers, aside).for_each(|cell| self.cells[cell].readers += 1);
        self.moves[index] = Some(Move { from: aside, ..step });
    }

    fn temporary(&mut self, out: &mut Emitter, family: RegClass) -> u32 {
        let next = self.temporaries_in_use;
        let found = self.temporaries[next..].iter().position(|entry| entry.0 == family).unwrap_or_else(|| {
            self.temporaries.push((family, out.slots.add(out.registers.machine.class(family).bytes)));
            self.temporaries.len() - 1 - next
        });
        self.cells.resize(self.cells.len().max(Units::BITS as usize + out.slots.count()), Cell::default());
        self.temporaries.swap(next, next + found);
        self.temporaries_in_use += 1;
        self.temporaries[next].1
    }

    fn emit(&mut self, out: &mut Emitter, step: Move) {
        match (step.from, step.to) {
            (from, Storage::Register(to)) => {
                self.written |= out.registers.units(to);
                out.load(to, from);
            }
            (Storage::Register(from), Storage::Memory(slot)) => out.store(from, slot),
            (from, to) => {
                let spare = out.spare(step.family);
                let first = out.registers.usable(step.family).trailing_zeros() as usize;
                let carrier = spare.unwrap_or_else(|| out.registers.register(step.family, first));
                let mut saved = SmallVec::<[(PhysReg, u32); 2]>::new();
                for register in spare.map_or_else(|| out.lost_by_loading(carrier), |_| SmallVec::new()) {
                    let slot =
                        self.temporary(out, out.registers.family(out.registers.machine.register(register).class));
                    out.store(register, slot);
                    saved.push((register, slot));
                }
                self.emit(out, Move { from, to: Storage::Register(carrier), ..step });
                self.emit(out, Move { from: Storage::Register(carrier), to, ..step });
                for &(register, slot) in &saved {
                    self.written |= out.registers.units(register);
                    out.load(register, Storage::Memory(slot));
                }
                self.temporaries_in_use -= saved.len();
            }
        }
    }
}

impl Emitter<'_> {
    fn spare(&self, family: RegClass) -> Option<PhysReg> {
        let member = self.registers.first_free(family, self.registers.usable(family), self.busy)?;
        Some(self.registers.register(family, member))
    }

    /// `register`, and then each busy one of which it is the only named part: a load clears the rest of those.
    fn lost_by_loading(&self, register: PhysReg) -> SmallVec<[PhysReg; 2]> {
        let units = self.registers.units(register);
        let wholes = (0..).zip(&self.registers.machine.registers).filter(|(_, whole)| {
            whole.parts.len() == 1 && whole.units & units != 0 && whole.units & !units & self.busy != 0
        });
        [register].into_iter().chain(wholes.map(|(number, _)| PhysReg(number))).collect()
    }

    fn load(&mut self, to: PhysReg, from: Storage) {
        match from {
            Storage::Register(from) => drop(self.builder.emit(op::COPY, to, from)),
            Storage::Memory(slot) => {
                let slot = self.slots.in_frame(self.builder.function, slot);
                self.builder.emit(op::RELOAD, to, Operand::Slot(slot, 0));
            }
            Storage::Remat(model) => self.remat(model, to),
            Storage::Undefined => {}
        }
    }

    fn store(&mut self, from: PhysReg, slot: u32) {
        let slot = self.slots.in_frame(self.builder.function, slot);
        self.builder.emit(op::SPILL, (), (from, Operand::Slot(slot, 0)));
    }

    fn remat(&mut self, model: Inst, to: PhysReg) {
        let data = self.builder.function[model];
        let inputs: SmallVec<[Operand; 4]> = self.builder.inputs(model).into();
        let copy = self.builder.emit_shaped(data.opcode(), data.shape, to, &inputs[..]);
        let copy = &mut self.builder.function[copy];
        (copy.flags, copy.access) = (data.flags, data.access);
    }
}
