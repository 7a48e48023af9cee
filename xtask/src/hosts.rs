//! `cargo xtask hosts`: builds extant itself for the other targets, and tests its JIT there under QEMU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use xtask::tools::{self, Target, directives, llvm, targets};

use crate::{cargo, root, run};

#[derive(Args)]
pub struct Campaign {
    /// Only these targets. Rust's standard library for each must be installed, as by `rustup target add`
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(targets().map(|target| target.name)))]
    target: Vec<String>,
}

impl Campaign {
    pub fn run(&self) -> Result<()> {
        let is_chosen = |target: &Target| self.target.is_empty() || self.target.iter().any(|name| name == target.name);
        let mut failures = Vec::new();
        for target in targets().filter(|target| !target.is_native() && is_chosen(target)) {
            let [command, tests] = build(target)?;
            // The plain processor lacks the features that one test needs to be absent.
            run(target.runner().args(["-cpu", target.plain_cpu]).arg(tests).arg("--quiet"))?;
            let outcomes = programs(target, &command)?;
            println!("{}: {} of {} programs run", target.name, outcomes.iter().flatten().count(), outcomes.len());
            failures.extend(outcomes.into_iter().filter_map(Result::err).map(|error| format!("{error:#}")));
        }
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }
}

/// The command, and the engine's tests.
fn build(target: &Target) -> Result<[PathBuf; 2]> {
    let (triple, linker) = (target.triple.replace("riscv64", "riscv64gc"), target.gnu("gcc"));
    let mut build = cargo();
    build.args([
        "test",
        "--no-run",
        "--test=engine",
        "--message-format=json-render-diagnostics",
        "--config=profile.dev.opt-level=0",
    ]);
    build.arg(format!("--target={triple}")).arg(format!("--config=target.{triple}.linker={:?}", linker.get_program()));
    eprintln!("building for {triple}");
    let messages: Vec<serde_json::Value> =
        tools::run(&mut build)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let path = |name: &str| {
        let mut named = messages.iter().filter(|message| message["target"]["name"] == name);
        named.find_map(|message| message["executable"].as_str()).map(PathBuf::from).context("Cargo has not built it")
    };
    Ok([path("extant")?, path("engine")?])
}

/// Puts the programs of `tests/run` that have no driver through `extant run`, and then the test of linking.
fn programs(target: &Target, command: &Path) -> Result<Vec<Result<()>>> {
    let (ir, mut outcomes) = (command.with_file_name("program.ll"), Vec::new());
    let in_memory = |source: &Path, flags: &[&str]| {
        let is_ir = source.extension().is_some_and(|extension| extension == "ll");
        if !is_ir {
            tools::run(target.clang().args(["-O1", "-S", "-emit-llvm"]).args(flags).arg("-o").args([&*ir, source]))?;
        }
        let mut runner = target.runner();
        runner.arg(command).args(["run", "-O0", "--threads=1"]).arg(if is_ir { source } else { &ir });
        tools::run(&mut runner).with_context(|| format!("{} on {}", source.display(), target.name))
    };
    for source in crate::sources::matching(&root().join("tests/run"), &["*.ll", "*.c", "*.cpp"])? {
        let (text, expected) = (fs::read_to_string(&source)?, source.with_extension("expected"));
        let has_driver = source.with_extension("driver.c").exists() || source.to_string_lossy().ends_with(".driver.c");
        if !has_driver && directives(&text, "TARGETS").all(|names| names.split(' ').any(|name| name == target.name)) {
            let flags: Vec<_> = directives(&text, "CFLAGS").flat_map(str::split_whitespace).collect();
            outcomes.push(in_memory(&source, &flags).and_then(|printed| {
                ensure!(
                    !expected.exists() || printed == fs::read_to_string(&expected)?,
                    "{} printed\n{printed}",
                    source.display()
                );
                Ok(())
            }));
        }
    }
    let (linking, printed) = (root().join("tests/files/run/linking.c"), ir.with_extension("txt"));
    for model in ["-fno-pic", "-fPIE", "-fPIC"] {
        outcomes.push(in_memory(&linking, &["-g", "-fcommon", model]).and_then(|text| {
            fs::write(&printed, text)?;
            let mut check: Command = llvm("FileCheck");
            tools::run(check.arg(&linking).arg("--match-full-lines").arg("--input-file").arg(&printed)).map(drop)
        }));
    }
    Ok(outcomes)
}
