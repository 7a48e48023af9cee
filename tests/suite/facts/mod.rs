//! Checks what each instruction states about its bits, by running random instances on dirty registers.
//!
//! Each instance runs twice: on random registers, and again with every bit flipped that it claims not to read. The
//! first result must satisfy the stated facts, the second must agree with it, and so must each variant's.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use extant_asm::CodeBuffer;
use extant_asm::forms::Dice;
use extant_bits::{Facts, Op, low_bits};
use extant_codegen::semantics::{Above, BitFacts, Semantics, Variants};
use extant_mir::{Function, Inst, InstDesc, Opcode, Operand, Origin, Properties};
use extant_target::{Architecture, TargetRequest};
use libtest_mimic::Trial;

use crate::tools::{Target, run, targets, trial};

const SAMPLES_PER_OPCODE: usize = 80;
/// An address well inside the driver's memory.
const MEMORY: u64 = 0x1000_1000;

/// The registers of a machine, as its `run_on` lays them out. General registers come first, by their encoding.
type State = [u64; 128];

/// What the check must know of an architecture, besides `facts/NAME.s`.
struct Rig {
    architecture: &'static Architecture,
    /// The code that returns.
    ret: &'static [u8],
    /// The registers that `run_on` needs for itself.
    reserved: &'static [&'static str],
    /// The register that reads as zero.
    zero: &'static str,
    /// Whether the first operand of an instruction is a result.
    has_result: fn(&InstDesc) -> bool,
    /// Makes a sample safe to run, and says whether that was possible.
    tame: fn(&InstDesc, &mut [Operand]) -> bool,
}

static RIGS: [Rig; 4] = [
    Rig {
        architecture: &extant_aarch64::ARCHITECTURE,
        ret: &[0xc0, 0x03, 0x5f, 0xd6],
        reserved: &["sp", "x30"],
        zero: "xzr",
        has_result: |desc| !["CM", "CCM", "TST", "ST"].iter().any(|start| desc.name.starts_with(start)),
        tame: |_, _| true,
    },
    Rig {
        architecture: &extant_arm::ARCHITECTURE,
        ret: &[0x1e, 0xff, 0x2f, 0xe1],
        reserved: &["sp", "lr"],
        zero: "",
        has_result: |desc| !["CM", "TST", "ST"].iter().any(|start| desc.name.starts_with(start)),
        tame: |_, _| true,
    },
    Rig {
        architecture: &extant_riscv::ARCHITECTURE,
        ret: &[0x82, 0x80],
        reserved: &["ra", "sp", "gp", "tp"],
        zero: "zero",
        has_result: |desc| !desc.name.ends_with("STORE"),
        tame: |_, _| true,
    },
    Rig {
        architecture: &extant_x86::ARCHITECTURE,
        ret: &[0xc3],
        reserved: &["rsp"],
        zero: "",
        has_result: |desc| !matches!(desc.name, "CMP" | "CMP_IMM" | "TEST" | "TEST_IMM" | "BT" | "BT_IMM" | "MOV_M"),
        tame: tame_x86,
    },
];

/// Addresses get a base and stay near it. Divisions would trap, and wide products have two results.
fn tame_x86(desc: &InstDesc, operands: &mut [Operand]) -> bool {
    match operands {
        [.., base, index, displacement, Operand::Imm(scale_and_segment)]
            if desc.properties.intersects(Properties::LOADS | Properties::STORES) =>
        {
            (*displacement, *scale_and_segment) = (Operand::Imm(8), *scale_and_segment & 3);
            matches!(base, Operand::Phys(_)) && base != index
        }
        _ => !matches!(desc.name, "DIV" | "IDIV" | "MUL_WIDE" | "IMUL_WIDE" | "MULX"),
    }
}

pub fn trials() -> Vec<Trial> {
    let honest =
        targets().map(|target| trial(format!("facts/{}", target.name), move |folder| check(target, None, folder)));
    let lies = [("high-bits", Lie::ClearsHighHalf), ("read-bits", Lie::ReadsOneByte)].map(|(name, lie)| {
        trial(format!("facts/wrong-{name}-are-caught"), move |folder| {
            let fault = check(targets().next().context("there is no target")?, Some(lie), folder).err();
            let fault = fault.context("the wrong fact went unnoticed")?.to_string();
            ensure!(fault.contains("SBFX"), "{fault}");
            Ok(())
        })
    });
    honest.chain(lies).collect()
}

/// Something untrue to say of AArch64's `sbfx`.
#[derive(Clone, Copy)]
enum Lie {
    ClearsHighHalf,
    ReadsOneByte,
}

impl BitFacts for Lie {
    fn state(&self, function: &Function, inst: Inst, semantics: &mut Semantics) {
        if function[inst].opcode() == extant_aarch64::table::SBFX {
            let (read, computed) = if let Lie::ClearsHighHalf = self { (64, 32) } else { (8, 64) };
            semantics.reads_input(0, read);
            let result = semantics.unknown(computed);
            let result = semantics.resize(Op::ZExt, result, 64);
            semantics.defines(result, Above::Zeros);
        }
    }

    fn may_only_extend(&self, _: Opcode) -> bool {
        false
    }

    fn variants(&self, _: &Function, _: Inst) -> Variants {
        Variants::new()
    }
}

/// One run of one instruction.
struct Run {
    offset: usize,
    stores: bool,
    state: State,
}

/// What must hold of the runs from `first` on: the plain one, the one with flipped bits, and one for each variant.
struct Claim {
    text: String,
    first: usize,
    /// The place of the result in the state, if it is a general register.
    result: Option<usize>,
    facts: Facts,
    demanded: u64,
    /// For an extension, its input and the bits that it leaves as they are.
    passes: (u64, u64),
    /// The bits that each variant computes alike.
    same: Vec<u64>,
}

struct Plan<'a> {
    rig: &'a Rig,
    target: &'a dyn extant_target::Target,
    facts: &'a dyn BitFacts,
    function: Function,
    dice: Dice,
    code: Vec<u8>,
    runs: Vec<Run>,
    claims: Vec<Claim>,
}

impl Plan<'_> {
    fn is_named(&self, operand: Operand, names: &[&str]) -> bool {
        matches!(operand, Operand::Phys(register) if names.contains(&&*self.function.machine.register(register).name))
    }

    /// The place of a general register in the state.
    fn place(&self, operand: Operand) -> Option<usize> {
        let machine = self.function.machine;
        let Operand::Phys(register) = operand else { return None };
        let is_general = machine.register(register).class == machine.register(machine.stack_pointer).class;
        (is_general && !self.is_named(operand, &[self.rig.zero])).then(|| machine.register(register).encoding.into())
    }

    fn add_run(&mut self, inst: Inst, state: State) {
        let mut buffer = CodeBuffer::default();
        self.target.encode(&self.function, inst, &mut buffer);
        self.runs.push(Run { offset: self.code.len(), stores: self.function[inst].has(Properties::STORES), state });
        self.code.extend(buffer.bytes.iter().chain(self.rig.ret));
    }

    /// Random registers, often with few significant bits. Addresses lead into the driver's memory.
    fn dirty_state(&mut self, inst: Inst, read: &[u64]) -> State {
        let mut state: State =
            std::array::from_fn(|_| (self.dice.bits() as i64 >> self.dice.pick(&[0, 0, 0, 33, 56])) as u64);
        if self.function[inst].has(Properties::LOADS | Properties::STORES) {
            let address =
                self.function.inputs(inst).iter().zip(read).skip(self.function[inst].has(Properties::STORES).into());
            for (part, (&operand, &read)) in address.enumerate() {
                // A 32-bit machine can shift or rotate its index by any amount.
                let indices = if self.function.machine.word.bits() == 32 { 1 } else { 256 };
                let value = if part == 0 { MEMORY } else { self.dice.bits() % indices };
                self.place(operand).into_iter().for_each(|place| state[place] = state[place] & !read | value);
            }
        }
        state
    }

    fn add_claim(&mut self, inst: Inst) {
        let (mut semantics, word) = (Semantics::default(), self.function.machine.word.bits());
        semantics.read(self.facts, &self.function, inst);
        if semantics.is_empty() {
            return;
        }
        let inputs = self.function.inputs(inst).to_vec();
        let demanded = self.dice.pick(&[u64::MAX, 0xff, 0xffff_ffff, 0xff00, 1 << 40]) & low_bits(word) as u64;
        let mut read = vec![0; inputs.len()];
        let has_result = !self.function.results(inst).is_empty();
        let sets_flags = self.function[inst].has(Properties::WRITES_FLAGS);
        let result = self.function.results(inst).first().and_then(|&result| self.place(result));
        let asked = if result.is_some() {
            demanded
        } else if has_result {
            u64::MAX
        } else {
            0
        };
        semantics.backward(asked.into(), sets_flags, |index, bits| read[index] |= bits as u64);
        let state = self.dirty_state(inst, &read);
        let mut flipped = state;
        for (&input, &read) in inputs.iter().zip(&read) {
            let is_alone = inputs.iter().filter(|&&other| other == input).count() == 1;
            self.place(input)
                .filter(|_| is_alone)
                .into_iter()
                .for_each(|place| flipped[place] ^= !read & low_bits(word) as u64);
        }
        let value = |index: usize| self.place(inputs[index]).map(|place| Facts::constant(word, state[place].into()));
        let facts =
            semantics.forward(|index| value(index).or(Some(Facts::unknown(word)))).expect("every input has facts");
        let source = semantics.extended_input().and_then(value);
        let passes = source.map_or((0, 0), |source| (source.ones() as u64, semantics.unchanged_bits(source) as u64));
        let (text, first) = (self.function.display_inst(inst).to_string(), self.runs.len());
        self.add_run(inst, state);
        self.add_run(inst, flipped);
        let variants = self.facts.variants(&self.function, inst);
        for variant in &variants {
            self.function.set_opcode(inst, variant.opcode);
            self.function[inst].shape = variant.shape;
            self.add_run(inst, state);
        }
        let same = variants.iter().map(|variant| low_bits(variant.same_bits) as u64).collect();
        self.claims.push(Claim { text, first, result, facts, demanded, passes, same });
    }

    fn add_opcode(&mut self, opcode: Opcode) {
        let desc = self.function.machine.describe(opcode);
        for _ in 0..SAMPLES_PER_OPCODE {
            let Some((shape, mut operands)) = self.target.sample(opcode, &mut self.dice) else { return };
            if desc.properties.contains(Properties::TERMINATOR)
                || !(self.rig.tame)(desc, &mut operands)
                || operands.iter().any(|&each| self.is_named(each, self.rig.reserved))
            {
                continue;
            }
            let (results, inputs) = operands.split_at(usize::from((self.rig.has_result)(desc)).min(operands.len()));
            let inst = self.function.create(opcode, results, inputs, Origin::NONE);
            self.function[inst].shape = shape;
            self.add_claim(inst);
        }
    }

    /// Runs everything, and gives for each run a hash of memory and the state after it.
    fn execute(&self, target: &Target, folder: &Path) -> Result<Vec<(u64, State)>> {
        let [program, code, before, after] = ["driver", "code", "before", "after"].map(|name| folder.join(name));
        let words =
            self.runs.iter().flat_map(|run| [run.offset as u64, run.stores.into()].into_iter().chain(run.state));
        fs::write(&before, words.flat_map(u64::to_le_bytes).collect::<Vec<_>>())?;
        fs::write(&code, &self.code)?;
        let sources = ["driver.c".to_owned(), format!("{}.s", target.name)];
        let sources = sources.map(|name| PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/suite/facts", &name]));
        run(target.linker().arg("-O1").args(sources).arg("-o").arg(&program))?;
        run(target.runner().args([&program, &code, &before, &after]))?;
        let words: Vec<u64> = fs::read(after)?.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
        let records = words.as_chunks::<130>().0.iter();
        Ok(records.map(|record| (record[1], std::array::from_fn(|index| record[2 + index]))).collect())
    }

    fn judge(&self, claim: &Claim, outcomes: &[(u64, State)]) -> Result<()> {
        let (runs, outcomes, text) = (&self.runs[claim.first..], &outcomes[claim.first..], &claim.text);
        let [(memory, plain), (other_memory, flipped)] = [outcomes[0], outcomes[1]];
        let is_explained = |place: usize| claim.result == Some(place) || runs[0].state[place] != runs[1].state[place];
        let is_same = (0..plain.len()).all(|place| plain[place] == flipped[place] || is_explained(place));
        ensure!(is_same && memory == other_memory, "`{text}` has an effect that depends on bits it claims not to read");
        let Some(place) = claim.result else { return Ok(()) };
        let result = plain[place];
        ensure!(claim.facts.allows(result.into()), "`{text}` gives {result:#x}, but claims {:?}", claim.facts);
        ensure!((result ^ flipped[place]) & claim.demanded == 0, "`{text}` depends on bits that it claims not to read");
        ensure!((result ^ claim.passes.0) & claim.passes.1 == 0, "`{text}` changes bits that it claims to keep");
        let agrees = |(same, variant): (&u64, &(u64, State))| (result ^ variant.1[place]) & same == 0;
        ensure!(claim.same.iter().zip(&outcomes[2..]).all(agrees), "a variant of `{text}` gives other low bits");
        Ok(())
    }
}

fn check(tools: &Target, lie: Option<Lie>, folder: &Path) -> Result<()> {
    let name = tools.triple.split('-').next().unwrap_or_default();
    let rig = RIGS.iter().find(|rig| (rig.architecture.is_named)(name)).context("it is not in RIGS")?;
    let request = TargetRequest { triple: tools.triple, cpu: "", features: "", abi: "" };
    let target = &*(rig.architecture.new_target)(&request, &mut Vec::new()).map_err(|message| anyhow!(message))?;
    let facts = lie.as_ref().map_or(target as &dyn BitFacts, |lie| lie);
    let function = Function::new(target.machine());
    let mut plan =
        Plan { rig, target, facts, function, dice: Dice(1), code: Vec::new(), runs: Vec::new(), claims: Vec::new() };
    target.machine().opcodes().filter(|opcode| opcode.table() > 0).for_each(|opcode| plan.add_opcode(opcode));
    let outcomes = plan.execute(tools, folder)?;
    ensure!(!outcomes.is_empty() && outcomes.len() == plan.runs.len(), "not every instruction was run");
    plan.claims.iter().try_for_each(|claim| plan.judge(claim, &outcomes))
}
