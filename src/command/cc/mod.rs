//! `extant cc` and `extant c++`: clang, with extant as its optimiser and its back end.
//!
//! clang's driver is asked which jobs it would run, so every option means just what it means to clang. A job that makes
//! machine code is changed to stop at bitcode, which extant compiles. The others run as they are. Whatever needs a pass of
//! LLVM's goes through clang's optimiser first.

mod options;
mod simple;
mod table;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use extant::internal::WarningKind;
use extant::{Module, Optimizer, Options};
use memchr::memmem;

use self::simple::Simple;
use super::files::{self, Input};
use super::toolchain::{self, Severity, cannot_start};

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
    let (bitcode, optimizes) = (scratch.path().join("extant.bc"), optimizes()?);
    if let Some(simple) = Simple::of(arguments).filter(|_| optimizes) {
        return simple.run(driver(), &bitcode);
    }
    let only_shows_jobs = arguments.iter().any(|word| word == "-###");
    match Plan::ask(driver(), arguments, scratch.path())? {
        Some(plan) if !only_shows_jobs && plan.jobs.iter().any(|job| job.action().is_some()) => {
            plan.run(&bitcode, optimizes)
        }
        _ => {
            drop(scratch);
            let mut driver = driver();
            Err(driver.args(arguments).exec()).context(cannot_start(&driver))
        }
    }
}

/// Whether extant's optimiser is wanted.
fn optimizes() -> Result<bool> {
    match std::env::var_os("EXTANT_OPTIMIZER").unwrap_or_default().to_str() {
        Some("" | "extant") => Ok(true),
        Some("clang") => Ok(false),
        _ => bail!("EXTANT_OPTIMIZER is `extant` or `clang`"),
    }
}

/// Whether `bitcode` asks for the size of an object. How much `_FORTIFY_SOURCE` catches depends on the optimiser.
fn is_fortified(bitcode: &Path) -> Result<bool> {
    // Bitcode keeps its symbols' names as plain bytes.
    Ok(memmem::find(&Input::read(bitcode)?.bytes, b"llvm.objectsize").is_some())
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

    fn run(&self, bitcode: &Path, optimizes: bool) -> Result<ExitCode> {
        eprint!("{}", self.warnings);
        for job in &self.jobs {
            let status = match job.action() {
                Some(action) => job.translate(action, bitcode, optimizes)?,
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

    /// Where the output's name is.
    fn output(&self) -> Result<usize> {
        Ok(self.position("-o").context("clang names no output")? + 1)
    }

    fn words(&self) -> Vec<String> {
        self.0[1..].iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// The same job, which writes `bitcode`.
    fn writing(&self, action: usize, bitcode: &Path) -> Result<Job> {
        let (mut job, output) = (self.clone(), self.output()?);
        (job.0[action], job.0[output]) = ("-emit-llvm-bc".into(), bitcode.into());
        Ok(job)
    }

    /// The same job, which reads `bitcode`.
    fn reading(mut self, bitcode: &Path) -> Result<Job> {
        self.0.truncate(self.position("-x").context("clang names no language")?);
        self.0.extend(["-x".into(), "ir".into(), bitcode.into()]);
        Ok(self)
    }

    fn without_passes(mut self) -> Job {
        self.0.insert(2, "-disable-llvm-passes".into());
        self
    }

    /// Runs the front end, and then compiles what that gives.
    fn translate(&self, action: usize, bitcode: &Path, optimizes: bool) -> Result<ExitCode> {
        let words = self.words();
        let arguments = table::parse(words.iter().map(String::as_str));
        let (is_raw, front_end) =
            (optimizes && !options::needs_llvm_passes(&arguments), self.writing(action, bitcode)?);
        let status = match options::translate(&arguments) {
            Err(_) => ExitCode::SUCCESS,
            Ok(_) if is_raw => front_end.without_passes().run()?,
            Ok(_) => front_end.run()?,
        };
        if status == ExitCode::SUCCESS { self.compile(action, bitcode, is_raw) } else { Ok(status) }
    }

    /// Writes the other files that the job promises. The object keeps all debug information, so a `.dwo` has none.
    fn write_side_files(&self, stack_usage: &str) -> Result<ExitCode> {
        let value = |option| self.position(option).and_then(|index| self.0.get(index + 1));
        if let Some(path) = value("-stack-usage-file") {
            files::write(path.as_ref(), |out| Ok(out.write_all(stack_usage.as_bytes())?))?;
        }
        if let Some(path) = value("-split-dwarf-output") {
            let mut options = Options::default();
            options.triple = value("-triple").map(|triple| triple.to_string_lossy().into_owned());
            let empty = Module::parse("", b"")?.compile(&options)?.into_bytes()?;
            files::write(path.as_ref(), |out| Ok(out.write_all(&empty)?))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Makes the job's output from `bitcode`, on which no pass has run if it `is_raw`.
    fn compile(&self, action: usize, bitcode: &Path, is_raw: bool) -> Result<ExitCode> {
        let (name, words) = (self.0.last().expect("a job has words").to_string_lossy(), self.words());
        let (arguments, output) = (table::parse(words.iter().map(String::as_str)), Path::new(&self.0[self.output()?]));
        let options = match options::translate(&arguments) {
            Ok(options) => options,
            Err(refusal) => return toolchain::allow_fallback(&name, refusal.into()).and_then(|()| self.run()),
        };
        let severity = |kind| options::severity(&arguments, kind);
        if is_raw {
            // The source may rely on LLVM's optimiser: to split a coroutine, to make an operand of `asm` constant, or to
            // remove a call that must not stay. So any such complaint is a reason to try that.
            let strict = |kind| match (kind, severity(kind)) {
                (WarningKind::DiscouragedCall, Severity::Warning) | (_, Severity::Error) => Severity::Retry,
                (_, severity) => severity,
            };
            let mut options = options.clone();
            options.optimizer = Optimizer::On;
            let can_stay = !options::needs_llvm_passes(&arguments) && !is_fortified(bitcode)?;
            if can_stay && let Ok(stack_usage) = toolchain::compile(&name, bitcode, output, options, strict) {
                return self.write_side_files(&stack_usage);
            }
            let status = self.writing(action, bitcode)?.reading(bitcode)?.run()?;
            if status != ExitCode::SUCCESS {
                return Ok(status);
            }
        }
        match toolchain::compile(&name, bitcode, output, options, severity) {
            Ok(stack_usage) => return self.write_side_files(&stack_usage),
            Err(refusal) => toolchain::allow_fallback(&name, refusal)?,
        }
        self.clone().reading(bitcode)?.without_passes().run()
    }
}
