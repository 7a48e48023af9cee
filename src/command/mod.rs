//! The subcommands, and what they share: LLVM's way with arguments, files, and errors.

mod archive;
mod arguments;
mod cc;
mod explain;
mod files;
mod link;
mod llc;
mod opt;
mod run;
mod rustc;
mod signals;
mod target;
mod threads;
mod timing;
mod toolchain;
mod verify;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

/// The names under which a link to this program is one of its subcommands.
const LINK_NAMES: &[(&str, &str)] = &[
    ("llc", "llc"),
    ("extant-llc", "llc"),
    ("lli", "run"),
    ("opt", "opt"),
    ("extant-cc", "cc"),
    ("extant-c++", "c++"),
    ("extant-link", "link"),
    ("extant-rustc", "rustc"),
    ("rustc", "rustc"),
];

const EXAMPLES: &str = "\
Examples:
  extant llc -filetype=obj program.ll       writes program.o
  extant run program.ll                     compiles into memory, and runs
  extant cc -O2 program.c -o program        compiles C, with clang as the front end
  extant help llc                           shows a command's options and examples";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  extant completions bash > ~/.local/share/bash-completion/completions/extant
  extant completions fish > ~/.config/fish/completions/extant.fish";

/// A fast optimising compiler for LLVM IR, without LLVM
#[derive(Parser)]
#[command(name = "extant", version, args_override_self = true, after_help = EXAMPLES)]
enum Command {
    Llc(Box<llc::Llc>),
    Run(run::Run),
    Opt(opt::Opt),
    Verify(verify::Verify),
    Explain(explain::Explain),
    /// Compile C as clang does, with extant as the optimiser and the back end
    #[command(after_help = toolchain::ENVIRONMENT)]
    Cc(toolchain::Words),
    /// The same for C++
    #[command(name = "c++", after_help = toolchain::ENVIRONMENT)]
    Cxx(toolchain::Words),
    /// Link as cc does, after compiling the inputs that are bitcode; for rustc
    #[command(after_help = toolchain::ENVIRONMENT)]
    Link(toolchain::Words),
    /// Run rustc with extant as the optimiser and the back end; for RUSTC_WRAPPER
    #[command(after_help = toolchain::ENVIRONMENT)]
    Rustc(toolchain::Words),
    /// Print the script that completes these commands in a shell
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions {
        shell: Shell,
    },
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Command::Llc(llc) => llc.run()?,
            Command::Run(run) => run.run()?,
            Command::Opt(opt) => opt.run()?,
            Command::Verify(verify) => return Ok(verify.run()),
            Command::Explain(explain) => explain.run()?,
            Command::Cc(words) => return cc::run(cc::Language::C, &words.arguments),
            Command::Cxx(words) => return cc::run(cc::Language::Cxx, &words.arguments),
            Command::Link(words) => return link::run(&words.arguments),
            Command::Rustc(words) => return rustc::run(&words.arguments),
            Command::Completions { shell } => print_completions(shell)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_completions(shell: Shell) -> io::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "extant", &mut script);
    io::stdout().write_all(&script)
}

/// Runs the command line of this process. Every failure has exit status 1, as with LLVM's tools.
pub fn main() -> ExitCode {
    parse(std::env::args_os().collect()).and_then(Command::run).unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            // This is also how clap answers `--help` and `--version`.
            let failed = usage.print().is_err() || usage.use_stderr();
            return ExitCode::from(u8::from(failed));
        }
        report(&error);
        ExitCode::FAILURE
    })
}

fn report(error: &anyhow::Error) {
    let is_rendered = error.is::<extant::Error>() || error.is::<files::Located>();
    // If standard error is closed too, the exit status is all that can tell.
    let _ = if is_rendered { writeln!(io::stderr(), "{error}") } else { writeln!(io::stderr(), "error: {error:#}") };
}

/// A warning that cannot be shown is no reason to stop.
fn warn(warnings: &[String]) {
    let text: String = warnings.iter().map(|warning| format!("warning: {warning}\n")).collect();
    let _ = match std::env::var_os(rustc::WARNINGS_FILE) {
        Some(path) => {
            File::options().append(true).create(true).open(path).and_then(|mut file| file.write_all(text.as_bytes()))
        }
        None => io::stderr().write_all(text.as_bytes()),
    };
}

fn parse(mut words: Vec<OsString>) -> Result<Command> {
    let program = words.first().and_then(|path| Path::new(path).file_name());
    if let Some(&(_, subcommand)) = LINK_NAMES.iter().find(|&&(name, _)| program == Some(name.as_ref())) {
        words.splice(..1, ["extant".into(), subcommand.into()]);
    }
    let mut command = Command::command();
    command.build();
    if words.get(1).is_some_and(|name| ["cc", "c++", "link", "rustc"].iter().any(|own| name == own)) {
        // Every word is for another program, even `--help`.
        words.insert(2, "--".into());
    } else if let Some(subcommand) = words.get(1).and_then(|name| command.find_subcommand(name)) {
        let rest = arguments::normalize(subcommand, words.split_off(2))?;
        words.extend(rest);
    }
    Ok(Command::try_parse_from(words)?)
}
