//! Checks that every rewrite rule fires on some input, so that none hides behind an earlier rule or a false guard.
//!
//! The inputs are made from the rule's own pattern, by a seeded random search. A new rule therefore
//! needs no test of its own, unless its pattern arises only in the middle of a pass: see [`ORIGINS`].

mod example;

use anyhow::{Error, Result, ensure};
use extant_codegen::combine::{Combiner, Phase};
use extant_codegen::journal::{Entry, Journal};
use extant_mir::{Access, ControlFlow, Flags, Function, Operand, Origin, Position, Pred, Reg, Stage, Ty, Verifier, op};
use extant_rules::{FILES, Keeps, Rule, RuleFile};
use extant_target::{Target, TargetRequest};
use fastrand::Rng;
use libtest_mimic::Trial;

use self::example::{Example, Step, Types, pick};
use crate::tools::trial;

/// How many examples a rule gets. Most need a few, and the hardest tens of thousands.
const DRAWS: usize = 400_000;

/// Rules whose pattern an earlier step would take apart, each with a pattern that other rules turn into it.
const ORIGINS: &[(Keeps, &str, &str)] = &[
    (Keeps::DemandedBits, "trunc(anyext(x)) => anyext(x)", "trunc(add(zext(x), y))"),
    (Keeps::DemandedBits, "anyext(trunc(x)) => anyext(x)", "zext(trunc(x))"),
    (Keeps::DemandedBits, "anyext(anyext(x)) => anyext(x)", "sext(anyext(x))"),
];

pub fn trials() -> Vec<Trial> {
    FILES.iter().map(|&file| trial(format!("firing/{}", file.name), move |_| check(file))).collect()
}

fn check(file: RuleFile<'_>) -> Result<()> {
    let all = extant_rules::parse(FILES).map_err(Error::msg)?;
    for &(_, text, _) in ORIGINS {
        ensure!(all.iter().any(|rule| rewrite(rule) == text), "no rule is `{text}`");
    }
    let (mut combiner, mut faults) = (MirCombiner::new()?, Vec::new());
    for rule in extant_rules::parse(&[file]).map_err(Error::msg)? {
        let twins = all.iter().filter(|other| other.keeps == rule.keeps && label(other) == label(&rule)).count();
        ensure!(twins == 1, "{}: the journal cannot tell this rule from another of its name", rule.place);
        let pattern = match ORIGINS.iter().find(|origin| (origin.0, origin.1) == (rule.keeps, rewrite(&rule))) {
            Some((.., text)) => {
                let text = &format!("origin: {text} => 0");
                extant_rules::parse(&[RuleFile { text, ..file }]).map_err(Error::msg)?.remove(0)
            }
            None => rule.clone(),
        };
        let mut rng = Rng::with_seed(1);
        if !(0..DRAWS).any(|_| combiner.fires(&pattern, &rule, &mut rng)) {
            faults.push(format!("{}: `{}` never fires", rule.place, rule.text));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// The text of `rule` without its guard.
fn rewrite(rule: &Rule) -> &str {
    rule.text.split(" if ").next().unwrap_or_default()
}

/// What the journal calls `rule`.
fn label(rule: &Rule) -> String {
    format!("rule {}: {}", rule.name, rewrite(rule))
}

/// Runs examples through the combiner of generic MIR.
struct MirCombiner {
    targets: Vec<Box<dyn Target>>,
    combiner: Combiner,
    flow: ControlFlow,
    verifier: Verifier,
}

impl MirCombiner {
    fn new() -> Result<MirCombiner> {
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
    fn fires(&mut self, pattern: &Rule, rule: &Rule, rng: &mut Rng) -> bool {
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
