//! What `extant cc`, `link` and `rustc` share: running other programs, and compiling the bitcode that they make.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Args;
use extant::internal::{self, WarningKind};
use extant::{Module, OptLevel, Options};

use super::files;
use super::threads::Threads;

/// The end of the help of these subcommands.
pub const ENVIRONMENT: &str = "\
Environment:
  EXTANT_CLANG       the clang to run [default: clang-22]
  EXTANT_OPTIMIZER   `clang` leaves optimising C and C++ to clang [default: extant]
  EXTANT_LINKER      what `extant link` links with [default: cc]
  EXTANT_FALLBACK=1  lets clang compile a file that extant cannot, with a warning";

/// The arguments of a subcommand that stands in for another program.
#[derive(Args)]
pub struct Words {
    /// The arguments of the program that it stands in for
    pub arguments: Vec<OsString>,
}

/// The program that an environment variable names.
pub fn program(variable: &str, default: &str) -> Command {
    Command::new(std::env::var_os(variable).filter(|name| !name.is_empty()).unwrap_or(default.into()))
}

pub fn clang() -> Command {
    program("EXTANT_CLANG", "clang-22")
}

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

/// Runs a program that reports its own faults, and gives its exit status.
pub fn run(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| cannot_start(command))?;
    let code = status.code().with_context(|| format!("{} ended by {status}", command.get_program().display()))?;
    Ok(ExitCode::from(code as u8))
}

/// What becomes of a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Ignored,
    Warning,
    Error,
    /// The file is to be compiled in another way, so nothing is said of it.
    Retry,
}

/// Compiles the bitcode in the file `input`, which messages call `name`. Gives the report on its frames, if that is wanted.
pub fn compile(
    name: &str,
    input: &Path,
    output: &Path,
    mut options: Options,
    severity: impl Fn(WarningKind) -> Severity,
) -> Result<String> {
    let bytes = input.metadata().map_or(0, |file| file.len());
    // Without optimisation, a byte is about a quarter of the work.
    let threads = Threads::claim_for_bitcode(if options.opt_level == OptLevel::None { bytes / 4 } else { bytes });
    options.threads = Some(threads.count);
    let bitcode = files::Input::read(input)?.bytes;
    let compiled = Module::parse(name, &bitcode)?.compile(&options)?;
    drop(threads);
    let is_final = internal::warnings(&compiled).all(|(kind, _)| severity(kind) != Severity::Retry);
    ensure!(is_final, "{name} must be compiled again");
    let mut errors = Vec::new();
    for (kind, message) in internal::warnings(&compiled) {
        match severity(kind) {
            Severity::Ignored | Severity::Retry => {}
            Severity::Warning => super::warn(&[format!("{name}: {message}")]),
            Severity::Error => errors.push(format!("{name}: {message} [-Werror]")),
        }
    }
    ensure!(errors.is_empty(), errors.join("\nerror: "));
    let (stack_usage, contents) = (compiled.stack_usage(), compiled.into_bytes()?);
    files::write(output, |out| Ok(out.write_all(&contents)?)).map(|()| stack_usage)
}

/// Why extant cannot compile a file, other than for what is in it.
#[derive(Debug, thiserror::Error)]
#[error("the option `{0}` is not supported")]
pub struct UnsupportedOption(pub String);

/// Warns that clang will compile the file that extant has refused, or fails if clang may not.
pub fn allow_fallback(name: &str, refusal: anyhow::Error) -> Result<()> {
    let reason = match refusal.downcast_ref::<extant::Error>() {
        Some(error) => error.message().to_owned(),
        None if refusal.is::<UnsupportedOption>() => refusal.to_string(),
        None => return Err(refusal),
    };
    let is_allowed = std::env::var_os("EXTANT_FALLBACK").is_some_and(|value| value == "1");
    ensure!(is_allowed, "{name}: {reason}\nnote: with EXTANT_FALLBACK=1, clang compiles such a file");
    super::warn(&[format!("{name} is compiled by clang: {reason}")]);
    Ok(())
}
