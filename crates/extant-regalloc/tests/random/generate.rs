//! Random programs in SSA form.

use extant_mir::{
    Block, Constraint, ControlFlow, EntityRef, Flags, Function, Inst, Machine, Opcode, Operand, Origin, Position, Reg,
    RegClass, Ty, Weight, op,
};

use crate::machine::{ADD, BRANCH, CONSTANT, DOUBLE, GENERAL, LOW, PAIR, QUAD, SINGLE, WORK};

/// A seeded source of numbers.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

struct Generator {
    random: Random,
    function: Function,
    block: Block,
    /// The registers that dominate the end of each block.
    available: Vec<Vec<Reg>>,
    classes: &'static [RegClass],
}

/// The program for `seed`, and its control flow.
pub fn program(machine: &'static Machine, seed: u64) -> (Function, ControlFlow) {
    let mut random = Random(seed);
    let classes: &[RegClass] = match random.below(3) {
        0 => &[GENERAL],
        1 => &[GENERAL, GENERAL, LOW],
        _ => &[GENERAL, LOW, SINGLE, DOUBLE, DOUBLE, QUAD, PAIR],
    };
    let mut function = Function::new(machine);
    if random.one_in(3) {
        function.frame.reserved = 1 << 4;
    }
    let mut generator = Generator { random, function, block: Block::ENTRY, available: Vec::new(), classes };
    generator.add_blocks();
    let mut flow = ControlFlow::default();
    flow.compute(&generator.function);
    generator.available.resize(generator.function.block_count(), Vec::new());
    for &block in flow.cfg.order() {
        generator.fill(&flow, block);
    }
    for &block in flow.cfg.order() {
        generator.connect_phis(&flow, block);
    }
    (generator.function, flow)
}

impl Generator {
    /// A chain of blocks with extra edges to anywhere, so that loops may be irreducible.
    fn add_blocks(&mut self) {
        let blocks: Vec<_> = (0..=self.random.below(16)).map(|_| self.function.add_block()).collect();
        for (index, &block) in blocks.iter().enumerate() {
            let Some(&next) = blocks.get(index + 1) else {
                self.terminate(block, op::RETURN, &[]);
                break;
            };
            let mut targets = vec![next];
            targets.extend((0..self.random.below(3)).map(|_| self.random.pick(&blocks[1..])));
            match targets[..] {
                [_] => self.terminate(block, op::JUMP, &targets),
                [normal, caught] if self.random.one_in(3) => {
                    let own = [self.function.add_block(), self.function.add_block()];
                    self.terminate(block, op::INVOKE, &own);
                    self.terminate(own[0], op::JUMP, &[normal]);
                    self.terminate(own[1], op::JUMP, &[caught]);
                }
                _ => self.terminate(block, BRANCH, &targets),
            }
        }
    }

    fn terminate(&mut self, block: Block, opcode: Opcode, targets: &[Block]) {
        let edges: Vec<_> = targets.iter().map(|&to| Operand::Edge(to, Weight(self.random.below(9) as u32))).collect();
        self.function.at(Position::End(block), Origin::NONE).emit(opcode, (), &edges[..]);
        self.function[block].frequency = self.random.pick(&[0.01, 0.5, 1.0, 1.0, 10.0, 300.0]);
    }

    fn emit(&mut self, opcode: Opcode, results: &[Operand], inputs: &[Operand]) -> Inst {
        self.available[self.block.index()].extend(results.iter().map(|result| result.reg()));
        self.function.before(self.function.terminator(self.block)).emit(opcode, results, inputs)
    }

    fn class(&mut self) -> RegClass {
        self.random.pick(self.classes)
    }

    fn new_reg(&mut self, class: RegClass) -> Reg {
        let reg = self.function.add_reg(Ty::I64);
        self.function.set_class(reg, class);
        reg
    }

    fn old_reg(&mut self, class: RegClass) -> Reg {
        let mut fitting = self.available[self.block.index()].clone();
        fitting.retain(|&reg| self.function.class(reg) == class);
        if !fitting.is_empty() {
            let skipped = if self.random.one_in(2) { fitting.len().saturating_sub(3) } else { 0 };
            return self.random.pick(&fitting[skipped..]);
        }
        let reg = self.new_reg(class);
        self.emit(WORK, &[reg.into()], &[]);
        reg
    }

    /// Up to `most` operands in distinct registers that calls clobber.
    fn fixed(&mut self, most: usize, reg: fn(&mut Generator, RegClass) -> Reg) -> Vec<Operand> {
        let (mut operands, mut taken) = (Vec::new(), 0);
        for _ in 0..self.random.below(most + 1) {
            let (class, machine) = (self.class(), self.function.machine);
            let register = self.random.pick(&machine.class(class).registers[..2]);
            if machine.register(register).units & taken == 0 {
                taken |= machine.register(register).units;
                operands.push(Operand::fixed(reg(self, class), register));
            }
        }
        operands
    }

    fn call_inputs(&mut self) -> Vec<Operand> {
        let clobbers = self.function.clobbers(!self.function.machine.callee_saved);
        let mut inputs = vec![self.old_reg(GENERAL).into(), clobbers];
        inputs.extend(self.fixed(4, Generator::old_reg));
        inputs
    }

    fn fill(&mut self, flow: &ControlFlow, block: Block) {
        self.block = block;
        let parent = flow.dominators.parent(block);
        self.available[block.index()] = parent.map_or(Vec::new(), |parent| self.available[parent.index()].clone());
        let branch = parent.map(|parent| self.function.terminator(parent));
        match branch {
            None => {
                let results = self.fixed(4, Generator::new_reg);
                self.emit(op::ARGUMENTS, &results, &[]);
            }
            Some(invoke) if self.function[invoke].opcode() == op::INVOKE && flow.cfg.predecessors(block).len() == 1 => {
                if self.function.successors(self.function.block_of(invoke)).next() == Some(block) {
                    self.available[block.index()].extend(self.function.result_regs(invoke));
                } else {
                    let results = self.fixed(2, Generator::new_reg);
                    self.emit(op::LANDING_PAD, &results, &[]);
                }
            }
            Some(_) => {
                for _ in 0..self.random.below(8) {
                    let class = self.class();
                    let result = self.new_reg(class);
                    self.emit(op::PHI, &[result.into()], &[]);
                }
            }
        }
        for _ in 0..self.random.pick(&[0, 1, 3, 8, 30]) {
            self.add_instruction();
        }
        self.finish_terminator();
    }

    fn add_instruction(&mut self) {
        let class = self.class();
        let result = self.new_reg(class);
        let (opcode, results, inputs): (_, Vec<Operand>, Vec<Operand>) = match self.random.below(14) {
            0 => (CONSTANT, vec![result.into()], vec![Operand::Imm(result.index() as i64)]),
            1 if self.random.one_in(3) => (op::UNDEFINED, vec![result.into()], vec![]),
            2 | 3 => (ADD, vec![result.into()], vec![self.old_reg(class).into(), self.old_reg(class).into()]),
            4 => {
                let from = if class <= LOW { self.random.pick(&[GENERAL, LOW]) } else { class };
                (op::COPY, vec![result.into()], vec![self.old_reg(from).into()])
            }
            5 => (op::CALL, self.fixed(2, Generator::new_reg), self.call_inputs()),
            6 => {
                let mut inputs = self.fixed(2, Generator::old_reg);
                inputs.push(self.old_reg(class).into());
                (WORK, self.fixed(2, Generator::new_reg), inputs)
            }
            7 | 8 if class == SINGLE || class == DOUBLE => {
                let whole = if class == SINGLE { DOUBLE } else { self.random.pick(&[QUAD, PAIR]) };
                let inputs = vec![self.old_reg(whole).into(), Operand::Imm(self.random.below(2) as i64)];
                (op::EXTRACT_PART, vec![result.into()], inputs)
            }
            7 | 8 if class > DOUBLE => {
                let parts = (0..=self.random.below(2)).map(|_| self.old_reg(DOUBLE).into()).collect();
                (op::GROUP, vec![result.into()], parts)
            }
            _ => {
                let classes: Vec<_> = (0..self.random.below(3)).map(|_| self.class()).collect();
                let mut inputs: Vec<Operand> = classes.into_iter().map(|class| self.old_reg(class).into()).collect();
                let constraint =
                    self.random.pick(&[Constraint::Any, Constraint::Any, Constraint::Early, Constraint::Tied(0)]);
                if constraint == Constraint::Tied(0) {
                    inputs.insert(0, self.old_reg(class).into());
                }
                (WORK, vec![Operand::Reg(result, constraint)], inputs)
            }
        };
        let inst = self.emit(opcode, &results, &inputs);
        if opcode == op::CALL && self.random.one_in(20) {
            self.function[inst].flags = Flags::RETURNS_TWICE;
        }
    }

    fn finish_terminator(&mut self) {
        let old = self.function.terminator(self.block);
        let opcode = self.function[old].opcode();
        let (results, mut inputs) = match opcode {
            op::JUMP => return,
            op::RETURN => (vec![], self.fixed(2, Generator::old_reg)),
            op::INVOKE => (self.fixed(2, Generator::new_reg), self.call_inputs()),
            _ if self.random.one_in(6) => {
                let result = self.new_reg(GENERAL);
                let inputs = vec![self.old_reg(GENERAL).into()];
                self.available[self.block.index()].push(result);
                (vec![Operand::Reg(result, Constraint::Early)], inputs)
            }
            _ => (vec![], vec![self.old_reg(GENERAL).into()]),
        };
        inputs.extend(self.function.inputs(old));
        self.function.before(old).emit(opcode, &results[..], &inputs[..]);
        self.function.erase(old);
    }

    fn connect_phis(&mut self, flow: &ControlFlow, block: Block) {
        for phi in self.function.phis(block).collect::<Vec<_>>() {
            let mut inputs = Vec::new();
            for &from in flow.cfg.predecessors(block) {
                self.block = from;
                inputs.extend([
                    self.old_reg(self.function.class(self.function.result(phi))).into(),
                    Operand::Block(from),
                ]);
            }
            self.function.set_inputs(phi, &inputs);
        }
    }
}
