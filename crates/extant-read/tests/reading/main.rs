//! Tests of both readers, the verifier and the printer. LLVM 22's own tools are the oracle.

mod errors;
mod mutation;
mod round_trip;

use std::io::Write;
use std::process::{Command, Stdio};

use extant_ir::{Result, Verifier, print_module, verify_module};

const INSTRUCTIONS: &str = include_str!("inputs/instructions.ll");
const GLOBALS: &str = include_str!("inputs/globals.ll");
const DEBUG: &str = include_str!("inputs/debug.ll");
const LAYOUT: &str = include_str!("inputs/layout.ll");
const HANDWRITTEN: &str = include_str!("inputs/handwritten.ll");
const OLD: &str = include_str!("inputs/old.ll");

/// Reads and verifies a module, and prints it again.
fn reprint(source: impl AsRef<[u8]>) -> Result<String> {
    let (module, bodies) = extant_read::read_all(source.as_ref())?;
    verify_module(&module)?;
    let mut verifier = Verifier::default();
    bodies.iter().try_for_each(|body| verifier.verify(body.view(&module)))?;
    Ok(print_module(&module, &bodies))
}

/// What a tool makes of a small input, which it must accept without a warning.
fn run(tool: &str, args: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let mut command = Command::new(tool);
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect(tool);
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{tool}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn llvm(tool: &str, args: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    run(&format!("/usr/lib/llvm-22/bin/{tool}"), args, input)
}

fn assemble(text: impl AsRef<[u8]>) -> Vec<u8> {
    llvm("llvm-as", &[], text)
}
