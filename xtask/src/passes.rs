//! `cargo xtask passes`: checks each pass of the optimiser on each function of real programs.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use xtask::tools::{extant, targets};

use crate::bench::programs::{Form, PROGRAMS};
use crate::{cargo, run};

#[derive(Args)]
pub struct Campaign {
    /// Modules of raw IR, in place of the benchmark's programs
    files: Vec<PathBuf>,
    /// Which of those programs
    #[arg(long, value_delimiter = ',', default_value = "lua,zlib", conflicts_with = "files")]
    #[arg(value_parser = PossibleValuesParser::new(PROGRAMS.iter().map(|program| program.name)))]
    only: Vec<String>,
    /// The target that they are compiled for
    #[arg(long, default_value = "x86_64", value_parser = PossibleValuesParser::new(targets().map(|target| target.name)))]
    target: String,
    /// The solver's time for each change to a function
    #[arg(long, value_name = "SECONDS", default_value_t = 2)]
    timeout: u32,
    /// How often each loop may go round
    #[arg(long, value_name = "N", default_value_t = 2)]
    bound: u32,
}

impl Campaign {
    /// Fails if a pass is wrong, or if under half of a module's functions are decided.
    pub fn run(&self) -> Result<()> {
        run(cargo().args(["build", "--quiet"]))?;
        let built = extant().ancestors().nth(2).context("xtask is not in Cargo's folder")?.to_owned();
        let target = targets().find(|target| target.name == self.target).context("there is no such target")?;
        let programs = PROGRAMS
            .iter()
            .filter(|program| self.files.is_empty() && self.only.iter().any(|name| name == program.name));
        let made =
            programs.map(|program| program.ir(target, Form::Raw, &built.join("bench"))).collect::<Result<Vec<_>>>()?;
        fs::create_dir_all(built.join("passes"))?;
        let mut failures = Vec::new();
        for file in self.files.iter().chain(&made) {
            let log = built.join("passes").join(file.file_name().context("a module is a file")?).with_extension("txt");
            let mut command = Command::new(extant());
            command.args(["opt", "-O2", "--verify-each", "--disable-output"]).arg(file).stderr(File::create(&log)?);
            let status = command
                .arg(format!("--verify-timeout={}", self.timeout))
                .arg(format!("--verify-bound={}", self.bound))
                .status()?;
            let text = fs::read_to_string(&log)?;
            let tally = text.lines().find_map(|line| line.strip_prefix("functions: ")).unwrap_or("no result");
            println!("{}: {tally}", log.display());
            let counts: Vec<usize> = tally.split(' ').filter_map(|word| word.parse().ok()).collect();
            if !status.success() || counts.get(2).is_none_or(|undecided| 2 * undecided > counts.iter().sum()) {
                failures.push(file.display().to_string());
            }
        }
        ensure!(failures.is_empty(), "a pass is wrong, or too little is decided, in {}", failures.join(", "));
        Ok(())
    }
}
