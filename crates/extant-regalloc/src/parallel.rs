//! Turns moves that happen at once into instructions that run one after another.
//!
//! A move runs when nothing still reads what it overwrites. A cycle is broken through a spare register,
//! or through a slot if there is none.

use extant_mir::{Builder, Inst, Operand, PhysReg, RegClass, Units, op};
use smallvec::SmallVec;

use crate::homes::{Home, Slots};
use crate::registers::{Registers, ones};

/// A move of a whole register of `family`. Its target is a register or memory.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub from: Home,
    pub to: Home,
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
    /// The slots that hold values for a moment, with their families. The first `temporaries_in_use` are taken.
    temporaries: Vec<(RegClass, u32)>,
    temporaries_in_use: usize,
    /// The units that the instructions made so far write.
    pub written: Units,
}

/// Where moves go, and what they may use.
pub struct Workshop<'a> {
    pub builder: Builder<'a>,
    pub registers: &'a Registers,
    pub slots: &'a mut Slots,
    /// The units that are not spare.
    pub busy: Units,
}

fn cells(registers: &Registers, home: Home) -> impl Iterator<Item = usize> + use<> {
    let units = if let Home::Register(register) = home { registers.units(register) } else { 0 };
    ones(units).chain(if let Home::Memory(slot) = home { Some(Units::BITS as usize + slot as usize) } else { None })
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
            (from, to) if from == to || from == Home::Undefined => {}
            (Home::Register(from), Home::Register(to)) if registers.units(from) & registers.units(to) != 0 => {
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
                self.add(registers, Move { from: Home::Register(from), to: Home::Register(to), family });
            }
        } else if source.units.count_ones() > target.units.count_ones() {
            let family = registers.family(target.class);
            self.add(registers, Move { from: Home::Register(source.parts[0]), to: Home::Register(to), family });
        } else if let Some(&low) = target.parts.first() {
            let family = registers.family(source.class);
            self.add(registers, Move { from: Home::Register(from), to: Home::Register(low), family });
        }
    }

    /// Emits the moves that have been added.
    pub fn run(&mut self, shop: &mut Workshop) {
        self.temporaries_in_use = 0;
        if let [Some(only)] = self.moves[..] {
            self.emit(shop, only);
        } else {
            self.note_dependencies(shop);
            let mut unfinished = 0;
            while unfinished < self.moves.len() {
                while let Some(index) = self.ready.pop() {
                    self.try_move(shop, index as usize);
                }
                match self.moves[unfinished] {
                    Some(blocked)
                        if cells(shop.registers, blocked.from).any(|cell| self.cells[cell].writer.is_some()) =>
                    {
                        self.set_aside(shop, unfinished, blocked);
                    }
                    _ => unfinished += 1,
                }
            }
            debug_assert!(self.moves.iter().all(Option::is_none));
        }
        self.moves.clear();
    }

    fn note_dependencies(&mut self, shop: &Workshop) {
        self.cells.resize(self.cells.len().max(Units::BITS as usize + shop.slots.count()), Cell::default());
        for (index, entry) in self.moves.iter_mut().enumerate().rev() {
            let Some(step) = *entry else { continue };
            // Two moves to one place move the same value.
            if cells(shop.registers, step.to).any(|cell| self.cells[cell].writer.is_some()) {
                *entry = None;
                continue;
            }
            cells(shop.registers, step.to).for_each(|cell| self.cells[cell].writer = Some(index as u32));
            cells(shop.registers, step.from).for_each(|cell| self.cells[cell].readers += 1);
            self.ready.push(index as u32);
        }
    }

    fn try_move(&mut self, shop: &mut Workshop, index: usize) {
        let is_clear = |step: &mut Move| cells(shop.registers, step.to).all(|cell| self.cells[cell].readers == 0);
        if let Some(step) = self.moves[index].take_if(is_clear) {
            self.emit(shop, step);
            cells(shop.registers, step.to).for_each(|cell| self.cells[cell].writer = None);
            self.finish_reading(shop.registers, step.from);
        }
    }

    fn finish_reading(&mut self, registers: &Registers, home: Home) {
        for cell in cells(registers, home) {
            let cell = &mut self.cells[cell];
            cell.readers -= 1;
            self.ready.extend(cell.writer.filter(|_| cell.readers == 0));
        }
    }

    /// Saves the source of the move at `index` elsewhere, so that it can be overwritten.
    fn set_aside(&mut self, shop: &mut Workshop, index: usize, step: Move) {
        let aside = match shop.spare(step.family) {
            Some(spare) => {
                shop.busy |= shop.registers.units(spare);
                Home::Register(spare)
            }
            None => Home::Memory(self.temporary(shop, step.family)),
        };
        self.emit(shop, Move { to: aside, ..step });
        self.finish_reading(shop.registers, step.from);
        cells(shop.registers, aside).for_each(|cell| self.cells[cell].readers += 1);
        self.moves[index] = Some(Move { from: aside, ..step });
    }

    fn temporary(&mut self, shop: &mut Workshop, family: RegClass) -> u32 {
        let next = self.temporaries_in_use;
        let found = self.temporaries[next..].iter().position(|entry| entry.0 == family).unwrap_or_else(|| {
            self.temporaries.push((family, shop.slots.add(shop.registers.machine.class(family).bytes)));
            self.temporaries.len() - 1 - next
        });
        self.cells.resize(self.cells.len().max(Units::BITS as usize + shop.slots.count()), Cell::default());
        self.temporaries.swap(next, next + found);
        self.temporaries_in_use += 1;
        self.temporaries[next].1
    }

    fn emit(&mut self, shop: &mut Workshop, step: Move) {
        match (step.from, step.to) {
            (from, Home::Register(to)) => {
                self.written |= shop.registers.units(to);
                shop.load(to, from);
            }
            (Home::Register(from), Home::Memory(slot)) => shop.store(from, slot),
            (from, to) => {
                let spare = shop.spare(step.family);
                let first = shop.registers.usable(step.family).trailing_zeros() as usize;
                let carrier = Home::Register(spare.unwrap_or_else(|| shop.registers.register(step.family, first)));
                let refuge = spare.is_none().then(|| Home::Memory(self.temporary(shop, step.family)));
                let (save, restore) = (refuge.map(|slot| (carrier, slot)), refuge.map(|slot| (slot, carrier)));
                for (from, to) in save.into_iter().chain([(from, carrier), (carrier, to)]).chain(restore) {
                    self.emit(shop, Move { from, to, ..step });
                }
                self.temporaries_in_use -= usize::from(refuge.is_some());
            }
        }
    }
}

impl Workshop<'_> {
    fn spare(&self, family: RegClass) -> Option<PhysReg> {
        let member = self.registers.first_free(family, self.registers.usable(family), self.busy)?;
        Some(self.registers.register(family, member))
    }

    fn load(&mut self, to: PhysReg, from: Home) {
        match from {
            Home::Register(from) => drop(self.builder.emit(op::COPY, to, from)),
            Home::Memory(slot) => {
                let slot = self.slots.in_frame(self.builder.function, slot);
                self.builder.emit(op::RELOAD, to, Operand::Slot(slot, 0));
            }
            Home::Repeat(model) => self.repeat(model, to),
            Home::Undefined => {}
        }
    }

    fn store(&mut self, from: PhysReg, slot: u32) {
        let slot = self.slots.in_frame(self.builder.function, slot);
        self.builder.emit(op::SPILL, (), (from, Operand::Slot(slot, 0)));
    }

    fn repeat(&mut self, model: Inst, to: PhysReg) {
        let data = self.builder.function[model];
        let inputs: SmallVec<[Operand; 4]> = self.builder.inputs(model).into();
        let copy = self.builder.emit_shaped(data.opcode(), data.shape, to, &inputs[..]);
        let copy = &mut self.builder.function[copy];
        (copy.flags, copy.access) = (data.flags, data.access);
    }
}
