//! Checks each target's instruction table against both assemblers: the text of random instances of every instruction
//! must assemble to the bytes that extant encodes, and so must whatever of it extant takes as inline assembly.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use extant_asm::forms::Dice;
use extant_asm::{CodeBuffer, Names, Printer, bytes_of_text};
use extant_mir::{Function, Origin};
use extant_object::{SymbolId, SymbolTable};
use extant_target::{Architecture, TargetRequest};
use libtest_mimic::Trial;

use crate::tools::{Assembler, Target, llvm, run, targets, trial};

const SAMPLES_PER_OPCODE: usize = 60;

/// Each architecture, with the features that allow all of its instructions.
static TABLES: [(&Architecture, &str); 4] = [
    (&extant_aarch64::ARCHITECTURE, "+v8.4a,+crypto,+sha3"),
    (&extant_arm::ARCHITECTURE, "+neon,+vfp4,+hwdiv-arm"),
    (&extant_riscv::ARCHITECTURE, "+zba,+zbb"),
    (&extant_x86::ARCHITECTURE, ""),
];

pub fn trials() -> Vec<Trial> {
    let cases = targets().flat_map(|target| Assembler::BOTH.map(|assembler| (target, assembler)));
    cases
        .map(|(target, with)| trial(format!("encodings/{}/{with:?}", target.name), move |f| check(target, with, f)))
        .collect()
}

struct Sample {
    text: String,
    bytes: Vec<u8>,
    /// What extant's own assembler makes of the text, if it takes it.
    reassembled: Option<Vec<u8>>,
}

/// The directives that open the text, and the samples.
fn samples(triple: &str) -> Result<(String, Vec<Sample>)> {
    let name = triple.split('-').next().unwrap_or_default();
    let &(architecture, features) = TABLES.iter().find(|(a, _)| (a.is_named)(name)).context("it is not in TABLES")?;
    let request = TargetRequest { triple, cpu: "", features, abi: "" };
    let target = (architecture.new_target)(&request, &mut Vec::new()).map_err(|message| anyhow!(message))?;
    let symbols = SymbolTable::new(Vec::new());
    let names = Names { owner: SymbolId(0), symbols: &symbols, local_aliases: &[] };
    let mut function = Function::new(target.machine());
    let (mut dice, mut samples) = (Dice(1), Vec::new());
    for opcode in target.machine().opcodes().filter(|opcode| opcode.table() > 0) {
        for (shape, operands) in (0..SAMPLES_PER_OPCODE).filter_map(|_| target.sample(opcode, &mut dice)) {
            let inst = function.create(opcode, &[], &operands, Origin::NONE);
            function[inst].shape = shape;
            let (mut code, mut printer) = (CodeBuffer::default(), Printer::new(&function, names));
            target.encode(&function, inst, &mut code);
            target.print(&function, inst, &mut printer);
            let text = String::from_utf8(printer.take())?;
            let reassembled = bytes_of_text(&text, &*target).ok();
            samples.push(Sample { text, bytes: code.bytes[..].to_vec(), reassembled });
        }
    }
    Ok((target.file_directives(Default::default()) + &target.directives(), samples))
}

fn check(target: &Target, assembler: Assembler, folder: &Path) -> Result<()> {
    let (mut text, samples) = samples(target.triple)?;
    ensure!(!samples.is_empty(), "the target gives no samples");
    text.extend(samples.iter().map(|sample| format!("\t{}\n", sample.text)));
    let [source, object, raw] = ["samples.s", "samples.o", "samples.bin"].map(|name| folder.join(name));
    fs::write(&source, text)?;
    // Random registers make some instructions unpredictable, which does not change their encoding.
    run(target.assembler(assembler).arg("--no-warn").arg(&source).arg("-o").arg(&object))?;
    run(llvm("llvm-objcopy").args(["-O", "binary", "--only-section=.text"]).args([&object, &raw]))?;

    let assembled = fs::read(&raw)?;
    let mut rest = &assembled[..];
    let mut faults = Vec::new();
    for Sample { text, bytes, reassembled } in &samples {
        let theirs = rest.split_off(..bytes.len()).context("the assembler made fewer bytes")?;
        if theirs != bytes {
            faults.push(format!("`{text}` assembles to {theirs:02x?}, but is encoded as {bytes:02x?}"));
        } else if let Some(own) = reassembled.as_ref().filter(|own| *own != bytes) {
            faults.push(format!("`{text}` assembles to {theirs:02x?}, but as inline assembly to {own:02x?}"));
        }
    }
    let step = faults.len().div_ceil(20).max(1);
    let shown: Vec<&str> = faults.iter().step_by(step).map(String::as_str).collect();
    ensure!(faults.is_empty(), "{} of {} differ, such as\n{}", faults.len(), samples.len(), shown.join("\n"));
    let taken = samples.iter().filter(|sample| sample.reassembled.is_some()).count();
    ensure!(3 * taken > samples.len(), "inline assembly takes only {taken} of {} samples", samples.len());
    ensure!(rest.is_empty(), "the assembler made more bytes");
    Ok(())
}
