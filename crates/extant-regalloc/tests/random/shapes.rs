//! Particular programs, for which a good allocation is known, and very large ones.

use extant_mir::{Block, ControlFlow, Function, Opcode, Operand, Origin, Position, Reg, RegClass, Ty, op};
use extant_regalloc::{Allocator, Error, Options};

use crate::machine::{ADD, BRANCH, CONSTANT, DOUBLE, GENERAL, QUAD, WORK, machine};
use crate::{OPTIONS, instructions, second_of_add};

/// A function for the machine with six general registers, of which two survive calls.
struct Program {
    function: Function,
    block: Block,
}

impl Program {
    fn new() -> Program {
        let mut function = Function::new(machine(6));
        Program { block: function.add_block(), function }
    }

    fn add_block(&mut self, frequency: f32) -> Block {
        let block = self.function.add_block();
        self.function[block].frequency = frequency;
        block
    }

    fn value_in(&mut self, class: RegClass, opcode: Opcode, inputs: &[Operand]) -> Reg {
        let result = self.function.add_reg(Ty::I64);
        self.function.set_class(result, class);
        self.function.at(Position::End(self.block), Origin::NONE).emit(opcode, result, inputs);
        result
    }

    fn value(&mut self, opcode: Opcode, inputs: &[Operand]) -> Reg {
        self.value_in(GENERAL, opcode, inputs)
    }

    fn values(&mut self, count: usize) -> Vec<Reg> {
        (0..count).map(|_| self.value(WORK, &[])).collect()
    }

    fn effect(&mut self, opcode: Opcode, inputs: &[Operand]) {
        self.function.at(Position::End(self.block), Origin::NONE).emit(opcode, (), inputs);
    }

    fn read(&mut self, regs: &[Reg]) {
        regs.iter().for_each(|&reg| self.effect(WORK, &[reg.into()]));
    }

    fn call(&mut self) {
        let clobbers = self.function.clobbers(!self.function.machine.callee_saved);
        self.effect(op::CALL, &[clobbers]);
    }

    /// Ends the current block, and goes on in the first of `targets`.
    fn branch(&mut self, targets: &[Block]) {
        let edges: Vec<_> = targets.iter().map(|&to| Operand::edge(to)).collect();
        self.effect(if targets.len() == 1 { op::JUMP } else { BRANCH }, &edges);
        self.block = targets[0];
    }

    fn allocate_with(mut self, options: Options) -> Result<Function, Error> {
        self.effect(op::RETURN, &[]);
        let mut flow = ControlFlow::default();
        flow.compute(&self.function);
        Allocator::new(self.function.machine).run(&mut self.function, &flow, &options).map(|()| self.function)
    }

    fn allocate(self) -> Function {
        self.allocate_with(OPTIONS).unwrap()
    }

    /// Checking takes time in proportion to values times blocks.
    fn allocate_unchecked(self) -> Function {
        self.allocate_with(Options { check: false, ..OPTIONS }).unwrap()
    }
}

fn count(function: &Function, opcode: Opcode) -> usize {
    instructions(function).filter(|&inst| function[inst].opcode() == opcode).count()
}

fn moves_in(function: &Function, block: Block) -> usize {
    function.insts(block).filter(|&inst| matches!(function[inst].opcode(), op::COPY | op::SPILL | op::RELOAD)).count()
}

#[test]
fn a_cold_call_costs_a_hot_loop_nothing() {
    let mut p = Program::new();
    let [header, cold, latch, exit] = [100.0, 0.5, 100.0, 1.0].map(|frequency| p.add_block(frequency));
    let values = p.values(5);
    p.branch(&[header]);
    p.read(&values);
    p.branch(&[cold, latch]);
    p.call();
    p.branch(&[latch]);
    p.read(&values);
    p.branch(&[exit, header]);
    let function = p.allocate();
    assert_eq!([header, latch].map(|block| moves_in(&function, block)), [0, 0], "{function}");
    // A fifth value needs a callee-saved register anyway. Saving the other one would cost more than the call.
    assert_eq!(moves_in(&function, cold), 2 * 4, "{function}");
}

#[test]
fn values_that_only_pass_a_loop_make_room_in_it() {
    let mut p = Program::new();
    let [body, exit] = [100.0, 1.0].map(|frequency| p.add_block(frequency));
    let (passing, used) = (p.values(6), p.values(6));
    p.branch(&[body]);
    p.read(&used);
    p.branch(&[exit, body]);
    p.read(&passing);
    let function = p.allocate();
    assert_eq!(moves_in(&function, body), 0, "{function}");
}

#[test]
fn an_accumulator_stays_in_one_register() {
    let mut p = Program::new();
    let (entry, body, exit) = (p.block, p.add_block(100.0), p.add_block(1.0));
    let start = p.value(WORK, &[]);
    p.branch(&[body]);
    let sum = p.value(op::PHI, &[]);
    let item = p.value(WORK, &[]);
    let next = p.value(ADD, &[item.into(), sum.into()]);
    let next = p.value(op::COPY, &[next.into()]);
    let phi = p.function.producer(sum).unwrap();
    p.function.set_inputs(phi, &[start.into(), Operand::Block(entry), next.into(), Operand::Block(body)]);
    p.branch(&[exit, body]);
    p.read(&[next]);
    assert_eq!(count(&p.allocate(), op::COPY), 0);
}

#[test]
fn constants_are_made_again_after_a_call() {
    let mut p = Program::new();
    let constants: Vec<_> = (0..4).map(|value| p.value(CONSTANT, &[value.into()])).collect();
    p.call();
    p.read(&constants);
    let function = p.allocate();
    assert_eq!((count(&function, CONSTANT), function.frame.slots.len()), (4, 0), "{function}");
    let result =
        |inst| function.results(inst).first().map_or(0, |result| function.machine.register(result.phys()).units);
    assert!(instructions(&function).all(|inst| result(inst) & function.machine.callee_saved == 0), "{function}");
}

#[test]
fn halves_cost_no_move() {
    let mut p = Program::new();
    let whole = p.value_in(QUAD, WORK, &[]);
    let halves = [0, 1].map(|index| p.value_in(DOUBLE, op::EXTRACT_PART, &[whole.into(), index.into()]));
    let [low, high] = halves.map(|half| p.value_in(DOUBLE, WORK, &[half.into()]));
    let joined = p.value_in(QUAD, op::GROUP, &[low.into(), high.into()]);
    p.read(&[joined, whole]);
    let function = p.allocate();
    assert_eq!(count(&function, op::COPY), 0, "{function}");
}

#[test]
fn slots_are_shared() {
    let mut p = Program::new();
    for _ in 0..10 {
        let values = p.values(5);
        p.call();
        p.read(&values);
    }
    assert!((3..=5).contains(&p.allocate().frame.slots.len()));
}

#[test]
fn reloads_fold() {
    let mut p = Program::new();
    let values = p.values(20);
    let first = p.value(WORK, &[]);
    let sum = values.iter().fold(first, |sum, &value| p.value(ADD, &[sum.into(), value.into()]));
    p.read(&[sum]);
    let function = p.allocate_with(Options { foldable_input: Some(second_of_add), ..OPTIONS }).unwrap();
    assert!(count(&function, op::SPILL) >= 14 && count(&function, op::RELOAD) == 0, "{function}");
}

#[test]
fn too_many_operands_are_an_error() {
    let mut p = Program::new();
    let inputs: Vec<Operand> = p.values(7).into_iter().map(Operand::from).collect();
    p.effect(WORK, &inputs);
    assert_eq!(p.allocate_with(OPTIONS).err(), Some(Error::OutOfRegisters(Origin::NONE)));
}

#[test]
fn many_values_live_through_many_blocks() {
    let mut p = Program::new();
    let values = p.values(50_000);
    for &value in &values {
        let [side, join] = [0.5, 1.0].map(|frequency| p.add_block(frequency));
        p.branch(&[side, join]);
        p.read(&[value]);
        p.branch(&[join]);
    }
    let function = p.allocate_unchecked();
    assert!((49_990..=50_000).contains(&count(&function, op::SPILL)));
}

#[test]
fn many_values_in_one_block() {
    let mut p = Program::new();
    let mut values = p.values(50_000);
    p.read(&values);
    values.reverse();
    p.read(&values);
    assert!((49_990..=50_000).contains(&count(&p.allocate(), op::SPILL)));
}

#[test]
fn a_phi_with_many_inputs() {
    let mut p = Program::new();
    let cases: Vec<_> = (0..50_000).map(|index| p.add_block((index % 97) as f32)).collect();
    let join = p.add_block(1.0);
    p.branch(&cases);
    let mut inputs = Vec::new();
    for case in cases {
        p.block = case;
        inputs.extend([p.value(WORK, &[]).into(), Operand::Block(case)]);
        p.branch(&[join]);
    }
    let result = p.value(op::PHI, &inputs);
    p.read(&[result]);
    assert_eq!(count(&p.allocate(), op::COPY), 0);
}

/// Were a value's liveness to cost the distance to its last block, the budget would not last.
#[test]
fn values_that_are_read_far_away() {
    let mut p = Program::new();
    for _ in 0..40_000 {
        let [next, far] = [1.0, 0.001].map(|frequency| p.add_block(frequency));
        let value = p.value(WORK, &[]);
        p.branch(&[next, far]);
        p.block = far;
        p.read(&[value]);
        p.effect(op::RETURN, &[]);
        p.block = next;
    }
    assert_eq!(count(&p.allocate_unchecked(), op::SPILL), 0);
}

#[test]
fn deeply_nested_loops() {
    let mut p = Program::new();
    let mut loops = Vec::new();
    for depth in 1..=5000 {
        let (outside, header, start) = (p.block, p.add_block(8_f32.powi(depth)), p.value(WORK, &[]));
        p.branch(&[header]);
        loops.push((outside, header, start, p.value(op::PHI, &[])));
    }
    for &(outside, header, start, counter) in loops.iter().rev() {
        let next = p.value(WORK, &[counter.into()]);
        let phi = p.function.producer(counter).unwrap();
        p.function.set_inputs(phi, &[start.into(), Operand::Block(outside), next.into(), Operand::Block(p.block)]);
        let exit = p.add_block(p.function[outside].frequency);
        p.branch(&[exit, header]);
    }
    assert!(count(&p.allocate_unchecked(), op::RELOAD) >= 4990);
}
