//! Tasks for working on extant, run as `cargo xtask TASK`.

mod bench;
mod bindings;
mod codecs;
mod crates;
mod front_ends;
mod hosts;
mod packages;
mod passes;
mod prove;
mod release;
mod sources;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;

/// The time after which a rule counts as unproved. It is far more than any takes on an idle machine.
const PROOF_LIMIT: Duration = Duration::from_secs(120);

/// Tasks for working on extant.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the Debian packages that the tests need and this machine lacks
    Setup,
    /// Measure compile time and code quality beside llc
    Bench(bench::Benchmark),
    /// Lint the Python, and test the interfaces for C and Python
    Bindings,
    /// Build libwebp and Opus with their SIMD code, and compare their results with clang's build
    Codecs(codecs::Campaign),
    /// Run the tests of much used crates, built through `extant-rustc`
    Crates(crates::Campaign),
    /// Run a Zig program, and compile all of PostgreSQL's bitcode
    FrontEnds(front_ends::Campaign),
    /// Look for wrong code on seeded random inputs
    Fuzz(xtask::fuzz::Fuzz),
    /// Build extant for the other targets, and test its JIT under QEMU
    Hosts(hosts::Campaign),
    /// Check the licences of the crates that the command is built from
    Licences,
    /// Install the command and the libraries from git and from packages, outside the checkout, and try them
    Installation,
    /// Check each pass of the optimiser with Z3, on each function of real programs
    Passes(passes::Campaign),
    /// Prove the rewrite rules with Z3
    Prove {
        /// Only the rules with this in their name or their FILE:LINE
        #[arg(default_value = "")]
        filter: String,
        /// The time after which a rule counts as unproved
        #[arg(long, value_name = "SECONDS", default_value_t = PROOF_LIMIT.as_secs())]
        timeout: u64,
        /// Also try the hardest rules at 16, 32 and 64 bits, with Z3 and then cvc5, and this time for each question
        #[arg(long, value_name = "SECONDS")]
        harder: Option<u64>,
    },
    /// Do the set-up, then run every test and every proof
    Test {
        /// Passed on to `cargo test`, such as part of a test's name
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Setup => packages::install(packages::FOR_TESTS),
        Task::Bench(benchmark) => {
            packages::install(&[packages::FOR_TESTS, &["time"]].concat()).and_then(|()| benchmark.run())
        }
        Task::Bindings => packages::install(packages::FOR_TESTS).and_then(|()| bindings::test()),
        Task::Hosts(campaign) => packages::install(packages::FOR_TESTS).and_then(|()| campaign.run()),
        Task::Codecs(campaign) => campaign.run(),
        Task::Crates(campaign) => campaign.run(),
        Task::FrontEnds(campaign) => packages::install(packages::FOR_TESTS).and_then(|()| campaign.run()),
        Task::Fuzz(fuzz) => {
            if fuzz.still_fails.is_none() && fuzz.extant.is_none() {
                run(cargo().args(["build", "--quiet"]))?;
            }
            fuzz.run(&xtask::tools::extant().with_file_name("fuzz"))
        }
        Task::Passes(campaign) => campaign.run(),
        Task::Licences => release::check_licences(),
        Task::Installation => packages::install(packages::FOR_TESTS).and_then(|()| release::check_installation()),
        Task::Prove { filter, timeout, harder } => {
            harder.map_or(Ok(()), |_| packages::install(&["cvc5"]))?;
            prove::prove(&filter, Duration::from_secs(timeout), harder.map(Duration::from_secs))
        }
        Task::Test { arguments } => {
            packages::install(packages::FOR_TESTS)?;
            run(cargo().args(["test", "--workspace", "--no-fail-fast"]).args(&arguments))?;
            if arguments.is_empty() {
                bindings::test().and_then(|()| prove::prove("", PROOF_LIMIT, None))
            } else {
                Ok(())
            }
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

/// The command that a campaign tries.
#[derive(clap::Args)]
struct UnderTest {
    /// Try this command [default: a new build]
    #[arg(long, value_name = "PATH")]
    extant: Option<PathBuf>,
}

impl UnderTest {
    fn command(&self) -> Result<PathBuf> {
        match &self.extant {
            Some(path) => Ok(std::path::absolute(path)?),
            None => run(cargo().args(["build", "--quiet"])).map(|()| xtask::tools::extant()),
        }
    }
}

/// Runs a command that shares this one's terminal.
fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
