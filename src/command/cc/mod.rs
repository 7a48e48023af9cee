//! `extant cc` and `extant c++`: clang, with extant as its back end.
//!
//! clang's driver is asked which jobs it would run, so every option means just what it means to clang. A job that makes
//! machine code is changed to stop at optimised bitcode, which extant compiles. The others run as they are.

mod options;
mod table;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};

use super::toolchain::{self, cannot_start};

/// How the lines start with which the driver introduces itself.
const BANNER: &[&str] = &["Target: ", "Thread model: ", "InstalledDir: ", "Build config: ", "Configuration file: "];

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

pub fn run(language: Language, arguments: &[OsString]) -> Result<ExitCode> {
    let driver = || {
        let mut driver = toolchain::clang();
        driver.args((language == Language::Cxx).then_some("--driver-mode=g++"));
        driver
    };
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let only_shows_jobs = arguments.iter().any(|word| word == "-###");
    match Plan::ask(driver(), arguments, scratch.path())? {
        Some(plan) if !only_shows_jobs && plan.jobs.iter().any(|job| job.action().is_some()) => {
            plan.run(scratch.path())
        }
        _ => {
            drop(scratch);
            let mut driver = driver();
            Err(driver.args(arguments).exec()).context(cannot_start(&driver))
        }
    }
}

/// What clang's driver would do.
#[derive(Default)]
struct Plan {
    warnings: String,
    jobs: Vec<Job>,
}

impl Plan {
    /// Gives none if the driver rejects the arguments.
    fn ask(mut driver: Command, arguments: &[OsString], scratch: &Path) -> Result<Option<Plan>> {
        driver.arg("-###").args(std::io::stderr().is_terminal().then_some("-fcolor-diagnostics")).args(arguments);
        let answer =
            driver.env("TMPDIR", scratch).stdin(Stdio::null()).output().with_context(|| cannot_start(&driver))?;
        if !answer.status.success() {
            return Ok(None);
        }
        let (mut plan, mut rest) = (Plan::default(), &answer.stderr[..]);
        while !rest.is_empty() {
            if rest.starts_with(b" \"") {
                plan.jobs.push(Job::take(&mut rest).context("cannot understand the jobs that clang lists")?);
                continue;
            }
            let length = rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |end| end + 1);
            let line = String::from_utf8_lossy(&rest[..length]);
            let is_banner = line.contains("clang version ") || BANNER.iter().any(|start| line.starts_with(start));
            if !is_banner && line.trim() != "(in-process)" {
                plan.warnings += &line;
            }
            rest = &rest[length..];
        }
        Ok(Some(plan))
    }

    fn run(&self, scratch: &Path) -> Result<ExitCode> {
        eprint!("{}", self.warnings);
        for job in &self.jobs {
            let status = match job.action() {
                Some(action) => job.compile(action, &scratch.join("extant.bc"))?,
                None => job.run()?,
            };
            if status != ExitCode::SUCCESS {
                return Ok(status);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A program and its arguments. Those of the compiler proper end in `-o OUTPUT -x LANGUAGE INPUT`.
#[derive(Clone)]
struct Job(Vec<OsString>);

impl Job {
    /// Takes a line of quoted words from the start of `text`. A word may hold line breaks.
    fn take(text: &mut &[u8]) -> Option<Job> {
        let mut words = Vec::new();
        while let Some(quoted) = text.strip_prefix(b" \"") {
            let (mut word, mut bytes) = (Vec::new(), quoted.iter());
            loop {
                match *bytes.next()? {
                    b'"' => break,
                    b'\\' => word.push(*bytes.next()?),
                    byte => word.push(byte),
                }
            }
            words.push(OsString::from_vec(word));
            *text = bytes.as_slice();
        }
        *text = text.strip_prefix(b"\n")?;
        Some(Job(words))
    }

    fn position(&self, option: &str) -> Option<usize> {
        self.0.iter().rposition(|word| word == option)
    }

    /// Where the option is that makes this job generate machine code, if it does.
    fn action(&self) -> Option<usize> {
        self.position("-emit-obj").or(self.position("-S")).filter(|_| self.0[1] == "-cc1")
    }

    fn run(&self) -> Result<ExitCode> {
        toolchain::run(Command::new(&self.0[0]).args(&self.0[1..]))
    }

    fn compile(&self, action: usize, bitcode: &Path) -> Result<ExitCode> {
        let output = self.position("-o").context("clang names no output")? + 1;
        let name = self.0.last().expect("a job has words").to_string_lossy();
        let words: Vec<_> = self.0[1..].iter().map(|word| word.to_string_lossy()).collect();
        let arguments = table::parse(words.iter().map(|word| &**word));
        let options = match options::translate(&arguments) {
            Ok(options) => options,
            Err(refusal) => return toolchain::allow_fallback(&name, refusal.into()).and_then(|()| self.run()),
        };
        let mut front_end = self.clone();
        (front_end.0[action], front_end.0[output]) = ("-emit-llvm-bc".into(), bitcode.into());
        let status = front_end.run()?;
        if status != ExitCode::SUCCESS {
            return Ok(status);
        }
        let severity = |kind| options::severity(&arguments, kind);
        let Err(refusal) = toolchain::compile(&name, bitcode, self.0[output].as_ref(), options, severity) else {
            return Ok(status);
        };
        toolchain::allow_fallback(&name, refusal)?;
        let mut back_end = self.clone();
        back_end.0.truncate(self.position("-x").context("clang names no language")?);
        back_end.0.extend(["-disable-llvm-passes".into(), "-x".into(), "ir".into(), bitcode.into()]);
        back_end.run()
    }
}
