//! Runs examples as generic MIR.

use anyhow::{Error, Result};
use extant_codegen::combine::{Combiner, Phase};
use extant_codegen::journal::{Entry, Journal};
use extant_mir::{Access, ControlFlow, Flags, Function, Operand, Origin, Position, Pred, Reg, Stage, Ty, Verifier, op};
use extant_rules::{Keeps, Rule};
use extant_target::{Target, TargetRequest};
use fastrand::Rng;

use super::example::{Example, Step, Types, pick};
use super::rewrite;

/// What the journal calls `rule`.
pub fn label(rule: &Rule) -> String {
    format!("rule {}: {}", rule.name, rewrite(rule))
}

/// Runs examples through the combiner of generic MIR.
pub struct MirCombiner {
    targets: Vec<Box<dyn Target>>,
    combiner: Combiner,
    flow: ControlFlow,
    verifier: Verifier,
}

impl MirCombiner {
    pub fn new() -> Result<MirCombiner> {
        let architectures = [
            &extant_aarch64::ARCHITECTURE,
            &extant_arm::ARCHITECTURE,
            &extant_riscv::ARCHITECTURE,
            &extant_x86::ARCHITECTURE,
        ];
        let targets = architectures.map(|architecture| {
            let triple = &format!("{}-{}", architecture.name, architecture.default_system);
            (architecture.new_target)(&TargetRequest { triple, cpu: "", features: "", abi: "" }, &mut Vec::new())
        });
        let targets = targets.into_iter().collect::<Result<_, _>>().map_err(Error::msg)?;
        Ok(MirCombiner {
            targets,
            combiner: Combiner::default(),
            flow: ControlFlow::default(),
            verifier: Verifier::default(),
        })
    }

    /// Whether `rule` fires on one draw of a target, a phase and an example of `pattern`.
    pub fn fires(&mut self, pattern: &Rule, rule: &Rule, rng: &mut Rng) -> bool {
        let target = &*self.targets[rng.usize(..self.targets.len())];
        let word = target.machine().word.bits();
        let (phase, stage, widths, condition, lanes) = match rng.u32(..3) {
            0 => (Phase::AfterLegalization, Stage::Legal, vec![32, word], 32, 1),
            _ => (Phase::BeforeLegalization, Stage::Generic, vec![1, 8, 16, 32, 64], 1, pick(&[1, 1, 4], rng)),
        };
        let Some(example) = Example::of(pattern, &Types { widths, condition, word }, rng) else { return false };
        let mut function = to_mir(&example, lanes, target);
        if self.verifier.verify(&function, stage, target).is_err() {
            return false;
        }
        let mut journal = Journal { entries: Some(Vec::new()), ..Journal::default() };
        self.flow.compute(&function);
        self.combiner.run(&mut function, &mut self.flow, target, phase, &mut journal);
        let verdict = self.verifier.verify(&function, stage, target).map_err(|fault| fault.message);
        assert_eq!(verdict, Ok(()), "after combining\n{}", to_mir(&example, lanes, target));
        let label = label(rule);
        journal.entries.iter().flatten().any(|Entry { reason, .. }| {
            (*reason == label || reason.ends_with(&format!("({label})")))
                && reason.starts_with("its users read only") == (rule.keeps == Keeps::DemandedBits)
        })
    }
}

fn to_mir(example: &Example, lanes: u32, target: &dyn Target) -> Function {
    let machine = target.machine();
    let mut function = Function::new(machine);
    let (mut end, pointer) = (Position::End(function.add_block()), function.add_reg(machine.word));
    let (mut regs, mut arguments) = (Vec::<Reg>::new(), vec![pointer]);
    for &(width, ref step) in &example.steps {
        let ty = if lanes > 1 { Ty::int(width).with_lanes(lanes) } else { Ty::int(width) };
        let reg =
            if let Step::Constant(value) = *step { function.add_constant(ty, value) } else { function.add_reg(ty) };
        regs.push(reg);
        let mut code = function.at(end, Origin::NONE);
        match *step {
            Step::Constant(_) => {}
            Step::Guard(condition) => {
                let [next, exit] = [(); 2].map(|()| code.add_block());
                code.emit(op::G_BRCOND, (), (regs[condition], Operand::edge(next), Operand::edge(exit)));
                function.at(Position::End(exit), Origin::NONE).emit(op::RETURN, (), ());
                end = Position::End(next);
            }
            Step::Argument => arguments.push(reg),
            Step::Load(address) => {
                let load = code.emit(op::G_LOAD, reg, address.map_or(pointer, |address| regs[address]));
                function[load].access = Access::aligned(ty.bytes());
            }
            Step::Extended { operand, is_signed, bits } => {
                let opcode = if is_signed { op::G_ASSERT_SEXT } else { op::G_ASSERT_ZEXT };
                code.emit(opcode, reg, (regs[operand], i64::from(bits)));
            }
            Step::Operation { name, ref flags, predicate, ref operands, immediate } => {
                let name = format!("G_{}", name.to_uppercase());
                let opcode =
                    machine.opcodes().find(|&opcode| machine.describe(opcode).name == name).expect("it exists");
                let predicate = Pred::ALL.iter().find(|pred| !pred.is_on_floats() && Some(pred.name()) == predicate);
                let mut inputs: Vec<Operand> = predicate.map(|&pred| pred.into()).into_iter().collect();
                inputs.extend(operands.iter().map(|&operand| Operand::from(regs[operand])));
                inputs.extend(immediate.map(Operand::Imm));
                let inst = code.emit(opcode, reg, &inputs[..]);
                function[inst].flags = flags.iter().filter_map(|flag| Flags::from_name(&flag.to_uppercase())).collect();
            }
        }
    }
    let results: Vec<Reg> = example.results.iter().map(|&result| regs[result]).collect();
    function.at(end, Origin::NONE).emit(op::RETURN, (), &results[..]);
    let start = Position::Before(function.first(function.layout[0]).expect("it returns"));
    function.at(start, Origin::NONE).emit(op::ARGUMENTS, &arguments[..], ());
    function
}
