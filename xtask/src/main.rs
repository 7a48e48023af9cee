//! Tasks for working on extant, run as `cargo xtask TASK`.

mod packages;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// Tasks for working on extant.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the Debian packages that the tests need and this machine lacks
    Setup,
    /// Look for wrong code on seeded random inputs
    Fuzz(xtask::fuzz::Fuzz),
    /// Do the set-up, then run every test
    Test {
        /// Passed on to `cargo test`, such as part of a test's name
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Setup => packages::install(packages::FOR_TESTS),
        Task::Fuzz(fuzz) => {
            if fuzz.still_fails.is_none() {
                run(cargo().args(["build", "--quiet"]))?;
            }
            fuzz.run(&xtask::tools::extant().with_file_name("fuzz"))
        }
        Task::Test { arguments } => {
            packages::install(packages::FOR_TESTS)?;
            run(cargo().args(["test", "--workspace", "--no-fail-fast"]).args(arguments))
        }
    }
}

/// The root of the repository.
fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root());
    command
}

/// Runs a command that shares this one's terminal.
fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
