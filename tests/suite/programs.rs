//! Compiles each program under `tests/run` for every target at `-O0` and `-O2`, links it and runs it.
//!
//! A program is `NAME.ll`, `NAME.c` or `NAME.cpp`; clang turns the last two into both optimised and unoptimised IR. It
//! must exit with 0, and print what `NAME.expected` holds if there is such a file. `NAME.driver.c` is compiled by gcc
//! and linked in. A `CFLAGS:` comment adds flags for clang, and a `TARGETS:` comment names the only targets to try.
//! On this machine's own target, a program without a driver also goes through `extant run`.
//!
//! Each program also goes through the optimiser from raw IR, for one of its targets. Those under `tests/traps` tempt an
//! optimiser to go wrong, and go only through that, for every target.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::files::chosen_targets;
use crate::tools::{Target, code, directives, extant, find, llvm, run, trial};

/// A program, for one target.
#[derive(Clone)]
pub struct Program {
    pub name: String,
    pub target: &'static Target,
    source: PathBuf,
    flags: Vec<String>,
}

impl Program {
    pub fn all() -> Vec<Program> {
        Program::under("run")
    }

    fn under(folder: &str) -> Vec<Program> {
        let mut programs = Vec::new();
        for (name, source) in find(folder, &["ll", "c", "cpp"]).into_iter().filter(|(n, _)| !n.ends_with(".driver.c")) {
            let text = fs::read_to_string(&source).expect("the test can be read");
            let flags: Vec<_> = directives(&text, "CFLAGS").flat_map(str::split_whitespace).map(Into::into).collect();
            for target in chosen_targets(&text) {
                let name = format!("{name}/{}", target.name);
                programs.push(Program { name, target, source: source.clone(), flags: flags.clone() });
            }
        }
        programs
    }

    fn is_ir(&self) -> bool {
        self.source.extension().is_some_and(|extension| extension == "ll")
    }

    /// Its IR, which clang makes in `folder` at `level` if the source is not IR already.
    pub fn ir(&self, level: &str, folder: &Path) -> Result<PathBuf> {
        // Without `optnone`, the optional passes see unoptimised IR too.
        self.ir_with(&[level, "-Xclang", "-disable-O0-optnone"], folder)
    }

    fn ir_with(&self, flags: &[&str], folder: &Path) -> Result<PathBuf> {
        if self.is_ir() {
            return Ok(self.source.clone());
        }
        let ir = folder.join("program.ll");
        run(self
            .target
            .clang()
            .args(flags)
            .args(&self.flags)
            .args(["-S", "-emit-llvm", "-o"])
            .args([&ir, &self.source]))?;
        Ok(ir)
    }
}

pub fn trials() -> Vec<Trial> {
    let (programs, mut trials) = (Program::all(), Vec::new());
    for program in &programs {
        let variants =
            if program.is_ir() { &[("", "")][..] } else { &[("/unoptimised", "-O0"), ("/optimised", "-O2")] };
        for &(variant, level) in variants {
            let program = program.clone();
            trials.push(trial(format!("{}{variant}", program.name), move |folder| {
                check(program.target, &program.ir(level, folder)?, &program.source, &["-O0", "-O2"], folder)
            }));
        }
    }
    // The choice of a target depends on the name alone, so a new program changes no other test.
    let choose = |alike: &[Program]| alike[alike[0].name.bytes().map(usize::from).sum::<usize>() % alike.len()].clone();
    for program in programs.chunk_by(|a, b| a.source == b.source).map(choose).chain(Program::under("traps")) {
        trials.push(trial(format!("{}/raw", program.name), move |folder| {
            let ir = program.ir_with(&["-O2", "-g", "-Xclang", "-disable-llvm-passes"], folder)?;
            check_optimized_ir(program.target, &ir, folder)?;
            check(program.target, &ir, &program.source, &["--optimize"], folder)?;
            if program.is_ir() { Ok(()) } else { check_without_debug_info(program.target, &ir, folder) }
        }));
    }
    trials
}

/// Checks that LLVM accepts the optimised IR, and that the number of threads does not change it.
fn check_optimized_ir(target: &Target, ir: &Path, folder: &Path) -> Result<()> {
    let optimize = |ir: &Path, threads: &str, name: &str| {
        let (output, triple) = (folder.join(name), format!("-mtriple={}", target.triple));
        run(Command::new(extant()).args(["opt", "-O2", &triple, threads, "-o"]).args([&output, ir])).map(|_| output)
    };
    let (serial, parallel) = (optimize(ir, "--threads=1", "serial.ll")?, optimize(ir, "--threads=4", "parallel.ll")?);
    run(Command::new("diff").args([&serial, &parallel]))?;
    // The "upgrade" would drop invalid debug information with only a warning.
    run(llvm("opt").args(["-passes=verify", "-disable-auto-upgrade-debug-info", "-disable-output"]).arg(&serial))?;
    Ok(())
}

/// Checks that `ir` gives the same code without its debug information as it has given with it.
fn check_without_debug_info(target: &Target, ir: &Path, folder: &Path) -> Result<()> {
    let (stripped, object) = (folder.join("stripped.ll"), folder.join("stripped.o"));
    run(llvm("opt").args(["-strip-debug", "-S", "-o"]).args([&stripped, ir]))?;
    run(target
        .extant_llc()
        .args(["--optimize", "-filetype=obj", "-relocation-model=pic", "-o"])
        .args([&object, &stripped]))?;
    ensure!(code(&object)? == code(&folder.join("code--optimize.o"))?, "-g changes the code");
    Ok(())
}

fn check(target: &Target, ir: &Path, source: &Path, levels: &[&str], folder: &Path) -> Result<()> {
    let mut others = Vec::new();
    let (driver, expected) = (source.with_extension("driver.c"), source.with_extension("expected"));
    if driver.exists() {
        others.push(folder.join("driver.o"));
        run(target.gnu("gcc").args(["-O1", "-w", "-c", "-o"]).args([&others[0], &driver]))?;
    }
    for &level in levels {
        let printed = target.compile_and_run(ir, level, &others, folder)?;
        if target.name == std::env::consts::ARCH && others.is_empty() && level.starts_with("-O") {
            let in_memory = run(target.runner().arg(extant()).args(["run", level]).arg(ir))?;
            ensure!(in_memory == printed, "at {level}, `extant run` printed\n{in_memory}\ninstead of\n{printed}");
        }
        if expected.exists() {
            let expected = fs::read_to_string(&expected)?;
            ensure!(printed == expected, "at {level} it printed\n{printed}\ninstead of\n{expected}");
        }
    }
    Ok(())
}
