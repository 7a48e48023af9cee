//! Making, changing and erasing instructions, so that definitions and use counts stay true.

use super::{Function, RegData};
use crate::{Access, Constraint, Def, Flags, Inst, InstData, Leaf, Opcode, Operand, Origin, Properties, Reg, Shape};

impl RegData {
    #[inline]
    fn define(&mut self, inst: Inst, opcode: Opcode) {
        (self.def, self.opcode) = (Def::Inst(inst), opcode);
    }
}

impl Function {
    /// Makes an instruction that stands nowhere yet. It takes over the definition of its results.
    #[inline(always)]
    pub fn create(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Operand], origin: Origin) -> Inst {
        let (start, properties) = (self.operands.len(), self.machine.describe(opcode).properties);
        let inst = self.insts.push(InstData {
            opcode,
            properties,
            flags: Flags::empty(),
            shape: Shape::NONE,
            access: Access::default(),
            origin,
            start: start as u32,
            middle: (start + results.len()) as u32,
            end: (start + results.len() + inputs.len()) as u32,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
        });
        let regs = &mut self.regs;
        self.operands.extend(results.iter().map(|result| {
            if let Operand::Reg(reg, _) = *result {
                regs[reg].define(inst, opcode);
            }
            *result
        }));
        self.operands.extend(inputs.iter().map(|input| {
            if let Operand::Reg(reg, _) = *input {
                regs[reg].uses += 1;
            }
            *input
        }));
        if properties.intersects(Properties::TIED | Properties::EARLY) {
            self.constrain_results(inst);
        }
        inst
    }

    /// [`Function::create`], with all but the operands taken from `model`.
    pub fn create_like(&mut self, model: Inst, results: &[Operand], inputs: &[Operand]) -> Inst {
        let InstData { opcode, flags, shape, access, origin, .. } = self[model];
        let inst = self.create(opcode, results, inputs, origin);
        let data = &mut self.insts[inst];
        (data.flags, data.shape, data.access) = (flags, shape, access);
        inst
    }

    #[inline]
    fn count_uses(&mut self, inputs: &[Operand]) {
        for reg in inputs.iter().filter_map(|input| input.as_reg()) {
            self.regs[reg].uses += 1;
        }
    }

    #[inline]
    fn release_uses(&mut self, inst: Inst) {
        for input in &self.operands[self.insts[inst].inputs()] {
            if let Operand::Reg(reg, _) = *input {
                self.regs[reg].uses -= 1;
            }
        }
    }

    /// Changes the opcode, and adds to the results the constraints that it implies.
    #[inline]
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        let properties = self.machine.describe(opcode).properties;
        let data = &mut self.insts[inst];
        (data.opcode, data.properties) = (opcode, properties);
        for reg in self.operands[data.results()].iter().filter_map(|result| result.as_reg()) {
            if matches!(self.regs[reg].def, Def::Inst(producer) if producer == inst) {
                self.regs[reg].opcode = opcode;
            }
        }
        if properties.intersects(Properties::TIED | Properties::EARLY) {
            self.constrain_results(inst);
        }
    }

    fn constrain_results(&mut self, inst: Inst) {
        let data = &self.insts[inst];
        for (index, result) in self.operands[data.results()].iter_mut().enumerate() {
            match result {
                Operand::Reg(_, free @ Constraint::Any) if index == 0 && data.has(Properties::TIED) => {
                    *free = Constraint::Tied(0);
                }
                Operand::Reg(_, free @ Constraint::Any) if data.has(Properties::EARLY) => *free = Constraint::Early,
                _ => {}
            }
        }
    }

    /// Replaces the input at `index`.
    #[inline]
    pub fn set_input(&mut self, inst: Inst, index: usize, input: impl Into<Operand>) {
        let (input, place) = (input.into(), self.input_place(inst, index));
        if let Operand::Reg(old, _) = std::mem::replace(&mut self.operands[place], input) {
            self.regs[old].uses -= 1;
        }
        self.count_uses(&[input]);
    }

    /// Makes `inst` read `replacement(reg)` for each register `reg`, under the same constraint.
    #[inline]
    pub fn replace_input_regs(&mut self, inst: Inst, mut replacement: impl FnMut(Reg) -> Reg) {
        for input in &mut self.operands[self.insts[inst].inputs()] {
            if let Operand::Reg(reg, _) = input {
                let new = replacement(*reg);
                if new != *reg {
                    self.regs[std::mem::replace(reg, new)].uses -= 1;
                    self.regs[new].uses += 1;
                }
            }
        }
    }

    /// Makes the register input at `index` read `reg`, under the same constraint.
    #[inline]
    pub fn set_input_reg(&mut self, inst: Inst, index: usize, reg: Reg) {
        let constraint = if let Operand::Reg(_, old) = self.inputs(inst)[index] { old } else { Constraint::Any };
        self.set_input(inst, index, Operand::Reg(reg, constraint));
    }

    /// Swaps the first two inputs. If a third tests the flags to choose between them, its lowest bit negates it.
    pub fn commute(&mut self, inst: Inst) {
        let chooses = self[inst].has(Properties::READS_FLAGS);
        let inputs = self.inputs_mut(inst);
        inputs.swap(0, 1);
        if let Some(Operand::Imm(test)) = inputs.get_mut(2).filter(|_| chooses) {
            *test ^= 1;
        }
    }

    /// Replaces all inputs.
    pub fn set_inputs(&mut self, inst: Inst, inputs: &[Operand]) {
        self.release_uses(inst);
        self.count_uses(inputs);
        let data = &mut self.insts[inst];
        if inputs.len() <= data.inputs().len() {
            self.operands[data.middle as usize..][..inputs.len()].copy_from_slice(inputs);
        } else {
            let start = self.operands.len() as u32;
            self.operands.extend_from_within(data.results());
            (data.start, data.middle) = (start, self.operands.len() as u32);
            self.operands.extend_from_slice(inputs);
        }
        data.end = data.middle + inputs.len() as u32;
    }

    /// Replaces the result at `index`.
    pub fn set_result(&mut self, inst: Inst, index: usize, result: impl Into<Operand>) {
        let (result, start) = (result.into(), self[inst].start as usize);
        let old = std::mem::replace(&mut self.operands[start + index], result);
        self.undefine(old, inst);
        if let Operand::Reg(reg, _) = result {
            self.regs[reg].define(inst, self.insts[inst].opcode);
        }
    }

    #[inline]
    fn undefine(&mut self, result: Operand, inst: Inst) {
        if let Some(reg) = result.as_reg().filter(|&reg| self.producer(reg) == Some(inst)) {
            self.regs[reg].def = Def::Missing;
        }
    }

    /// Makes `inst` compute its results in another way. Its flags and its access are dropped.
    pub fn rewrite(&mut self, inst: Inst, opcode: Opcode, inputs: &[Operand]) {
        let data = &mut self.insts[inst];
        (data.flags, data.access) = (Flags::empty(), Access::default());
        for result in &mut self.operands[data.results()] {
            if let Operand::Reg(_, implied @ (Constraint::Tied(_) | Constraint::Early)) = result {
                *implied = Constraint::Any;
            }
        }
        self.set_inputs(inst, inputs);
        self.set_opcode(inst, opcode);
    }

    /// The operands, for changes that name no other virtual register, or that end the use of them:
    /// definitions and use counts do not follow.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].operands()]
    }

    /// The inputs, on the same terms.
    #[inline]
    pub fn inputs_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].inputs()]
    }

    /// Removes `inst`. Its operands and its old neighbours can still be read.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        self.unlink(inst);
        self.release_uses(inst);
        for index in self[inst].results() {
            self.undefine(self.operands[index], inst);
        }
    }

    /// Removes `inst` and all that only it kept alive, so that use counts stay exact.
    #[inline]
    pub fn erase_with_inputs(&mut self, inst: Inst) {
        self.erase_and_note_unused(inst);
        self.erase_dying();
    }

    /// Makes `inst` read zero in place of each undefined value.
    pub fn zero_undefined_inputs(&mut self, inst: Inst) {
        for index in 0..self.inputs(inst).len() {
            if let Some(reg) = self.inputs(inst)[index].as_reg().filter(|&reg| self.leaf(reg) == Some(Leaf::Undefined))
            {
                let zero = self.add_constant(self.ty(reg), 0);
                self.set_input_reg(inst, index, zero);
            }
        }
    }

    /// Erases the producer of `reg` if it is dead, and then all that only it kept alive.
    #[inline]
    pub fn erase_if_unused(&mut self, reg: Reg) {
        if let Some(producer) = self.producer(reg).filter(|_| self.use_count(reg) == 0) {
            self.dying.push(producer);
            self.erase_dying();
        }
    }

    /// Erases `inst`, and adds to `dying` the producers of the inputs that then have no use.
    #[inline]
    fn erase_and_note_unused(&mut self, inst: Inst) {
        self.unlink(inst);
        for index in self[inst].results() {
            self.undefine(self.operands[index], inst);
        }
        for reg in self.operands[self.insts[inst].inputs()].iter().filter_map(|input| input.as_reg()) {
            let data = &mut self.regs[reg];
            data.uses -= 1;
            if let RegData { def: Def::Inst(producer), uses: 0, .. } = *data {
                self.dying.push(producer);
            }
        }
    }

    fn erase_dying(&mut self) {
        while let Some(inst) = self.dying.pop() {
            if self.is_placed(inst) && self.is_dead(inst) {
                self.erase_and_note_unused(inst);
            }
        }
    }
}
