//! Checks what each instruction states about its bits, by running random instances on dirty registers.
//!
//! Each instance runs twice: on random registers, and again with every bit flipped that it claims not to read. The
//! first result must satisfy the stated facts, the second must agree with it, and so must each variant's. An
//! instruction that states anything and is never run fails the test.

mod branches;
mod rigs;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use extant_aarch64::table::{ADRP, CBZ, SBFX};
use extant_asm::CodeBuffer;
use extant_asm::forms::Dice;
use extant_bits::{Facts, Op, Predicate, low_bits};
use extant_codegen::semantics::{Above, BitFacts, Computes, Semantics, Variants};
use extant_mir::{
    FrameLayout, Function, Inst, Opcode, Operand, Origin, PhysReg, Position, Properties, Shape, SymbolData,
};
use extant_target::TargetRequest;
use libtest_mimic::Trial;

use self::branches::BranchClaim;
use self::rigs::{MEMORY, RIGS, Rig, State};
use crate::tools::{Target, run, targets, trial};

const SAMPLES_PER_OPCODE: usize = 80;

pub fn trials() -> Vec<Trial> {
    let honest =
        targets().map(|target| trial(format!("facts/{}", target.name), move |folder| check(target, None, folder)));
    let lies = [
        ("wrong-high-bits", Lie::ClearsHighHalf, "SBFX"),
        ("wrong-read-bits", Lie::ReadsOneByte, "SBFX"),
        ("wrong-branches", Lie::BranchesOnSign, "CBZ"),
        ("missing-samples", Lie::HasNoSample, "ADRP"),
    ];
    let lies = lies.map(|(name, lie, culprit)| {
        trial(format!("facts/{name}-are-caught"), move |folder| {
            let fault = check(targets().next().context("there is no target")?, Some(lie), folder).err();
            let fault = fault.context("the wrong fact went unnoticed")?.to_string();
            ensure!(fault.contains(culprit), "{fault}");
            Ok(())
        })
    });
    honest.chain(lies).collect()
}

/// Something untrue or unchecked to say of an instruction of AArch64.
#[derive(Clone, Copy)]
enum Lie {
    ClearsHighHalf,
    ReadsOneByte,
    BranchesOnSign,
    HasNoSample,
}

impl BitFacts for Lie {
    fn state(&self, function: &Function, inst: Inst, semantics: &mut Semantics) {
        match (self, function[inst].opcode()) {
            (Lie::ClearsHighHalf | Lie::ReadsOneByte, SBFX) => {
                let (read, computed) = if let Lie::ClearsHighHalf = self { (64, 32) } else { (8, 64) };
                semantics.reads_input(0, read);
                let result = semantics.unknown(computed);
                let result = semantics.resize(Op::ZExt, result, 64);
                semantics.defines(result, Above::Zeros);
            }
            (Lie::BranchesOnSign, CBZ) => {
                let (value, zero) = (semantics.input(0, 64), semantics.constant(0, 64));
                semantics.compares(value, zero);
                semantics.branches_if(Predicate::Sle);
            }
            (Lie::HasNoSample, ADRP) => semantics.plain(Computes::ZLoad(48), 64, Above::Zeros),
            _ => {}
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
    branch_claims: Vec<BranchClaim>,
    /// The names of the instructions that are run.
    checked: BTreeSet<&'static str>,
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

    fn name(&self, inst: Inst) -> &'static str {
        self.function.machine.describe(self.function[inst].opcode()).name
    }

    /// The code of `inst`, or of what it expands to.
    fn encode(&mut self, inst: Inst) -> Vec<u8> {
        let (function, mut buffer) = (&mut self.function, CodeBuffer::default());
        if self.target.sample(function[inst].opcode(), &mut Dice(0)).is_some() {
            self.target.encode(function, inst, &mut buffer);
            return buffer.bytes;
        }
        let (data, block) = (function[inst], function.add_block());
        let (results, inputs) = (function.results(inst).to_vec(), function.inputs(inst).to_vec());
        let mut builder = function.at(Position::End(block), Origin::NONE);
        let copy = builder.emit_shaped(data.opcode(), data.shape, &results[..], &inputs[..]);
        let stays = self.target.expand(&mut function.before(copy), copy, &FrameLayout::default());
        for part in function.insts(block).filter(|&part| stays || part != copy) {
            self.target.encode(function, part, &mut buffer);
        }
        (self.rig.link)(&mut buffer.bytes);
        buffer.bytes
    }

    fn add_run(&mut self, inst: Inst, state: State) {
        self.runs.push(Run { offset: self.code.len(), stores: self.function[inst].has(Properties::STORES), state });
        let code = self.encode(inst);
        self.code.extend(code.iter().chain(self.rig.ret));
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
        let data = &self.function[inst];
        let desc = self.function.machine.describe(data.opcode());
        (self.rig.prepare)(desc, data.shape, self.function.inputs(inst), &mut state, &mut self.dice);
        state
    }

    fn add_claim(&mut self, inst: Inst) {
        let (mut semantics, word) = (Semantics::default(), self.function.machine.word.bits());
        semantics.read(self.facts, &self.function, inst);
        if semantics.is_empty() || self.function[inst].has(Properties::TERMINATOR) {
            return;
        }
        if !semantics.is_comparison() {
            self.checked.insert(self.name(inst));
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

    fn sample(&mut self, opcode: Opcode) -> Option<Inst> {
        let desc = self.function.machine.describe(opcode);
        let symbol = Operand::Symbol(self.function.symbol(SymbolData::runtime("memory")), 0);
        let (shape, mut operands) =
            self.target.sample(opcode, &mut self.dice).or_else(|| (self.rig.pseudo)(desc, symbol, &mut self.dice))?;
        if !(self.rig.tame)(desc, &mut operands) || operands.iter().any(|&each| self.is_named(each, self.rig.reserved))
        {
            return None;
        }
        let count = if desc.properties.contains(Properties::TERMINATOR) { 0 } else { (self.rig.results)(desc) };
        let (results, inputs) = operands.split_at(count.min(operands.len()));
        let inst = self.function.create(opcode, results, inputs, Origin::NONE);
        self.function[inst].shape = shape;
        Some(inst)
    }

    /// Whether the target says anything of an instruction with `opcode`.
    fn is_stated(&mut self, opcode: Opcode) -> bool {
        let inst = self.function.create(opcode, &[PhysReg(0).into()], &[Operand::Imm(1); 8], Origin::NONE);
        self.function[inst].shape = Shape::S32;
        let mut semantics = Semantics::default();
        semantics.read(self.facts, &self.function, inst);
        !semantics.is_empty() || semantics.branch_condition().is_some()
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
    let (machine, dice) = (target.machine(), Dice(1));
    let (code, runs, claims, branch_claims, checked) = Default::default();
    let mut plan =
        Plan { rig, target, facts, function: Function::new(machine), dice, code, runs, claims, branch_claims, checked };
    let opcodes = || machine.opcodes().filter(|opcode| opcode.table() > 0);
    let samples: Vec<_> =
        opcodes().flat_map(|opcode| [opcode; SAMPLES_PER_OPCODE]).filter_map(|opcode| plan.sample(opcode)).collect();
    plan.add_branches(&samples);
    samples.iter().for_each(|&inst| plan.add_claim(inst));
    for opcode in opcodes() {
        let name = machine.describe(opcode).name;
        ensure!(
            plan.checked.contains(name) || !plan.is_stated(opcode),
            "{name} states facts, but no sample of it is run"
        );
    }
    let outcomes = plan.execute(tools, folder)?;
    ensure!(!outcomes.is_empty() && outcomes.len() == plan.runs.len(), "not every instruction was run");
    plan.branch_claims.iter().try_for_each(|claim| plan.judge_branch(claim, &outcomes))?;
    plan.claims.iter().try_for_each(|claim| plan.judge(claim, &outcomes))
}
