//! Seeded campaigns that compare what extant's code prints with what llc's does.

mod generate;
mod judge;

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use self::judge::{Judge, Verdict};
use crate::tools::{Target, llvm, run, targets};

/// How many generated functions share a module.
const BATCH: usize = 100;
/// Reporting a fault costs far more than passing, and the first few usually explain the rest.
const MOST_FAULTS: usize = 8;

/// Where the inputs come from.
#[derive(Clone, Copy, PartialEq, Eq, Debug, ValueEnum)]
pub enum Campaign {
    /// One function of the project's own generator for each seed
    Generated,
    /// One Csmith program for each seed, from clang's -O2 if the seed is odd and otherwise its -O0
    Csmith,
    /// One llvm-stress module for each seed, which must compile or be refused cleanly
    Stress,
}

/// What to run.
#[derive(Args, Debug)]
pub struct Fuzz {
    /// Where the inputs come from
    #[arg(default_value = "generated")]
    pub campaign: Campaign,
    /// One seed, or FIRST-LAST
    #[arg(long, default_value = "1-1000", value_parser = parse_seeds)]
    pub seeds: RangeInclusive<u64>,
    /// The targets [default: all]
    #[arg(long, value_delimiter = ',')]
    pub target: Vec<String>,
    /// extant's optimisation levels
    #[arg(long, value_delimiter = ',', default_value = "0,2")]
    pub level: Vec<u8>,
    /// More CPU features for extant, such as +zba,+zbb
    #[arg(long)]
    pub mattr: Option<String>,
    /// Shrink each failing module with llvm-reduce
    #[arg(long)]
    pub reduce: bool,
    /// Only succeed if this module fails; llvm-reduce asks that
    #[arg(long, hide = true)]
    pub still_fails: Option<PathBuf>,
}

fn parse_seeds(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let seeds = first.parse()?..=last.parse()?;
    ensure!(!seeds.is_empty(), "the first seed is above the last");
    Ok(seeds)
}

impl Campaign {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Writes the module for `seeds` to `path`. Only the project's generator takes more than one.
    fn write(self, seeds: &[u64], target: &Target, path: &Path) -> Result<()> {
        let (seed, folder) = (seeds[0], path.parent().context("a file is in a folder")?);
        match self {
            Campaign::Generated => fs::write(path, generate::module(seeds, target.name == "armv7"))?,
            Campaign::Csmith => {
                let source = path.with_extension("c");
                run(Command::new("csmith").args(["--seed", &seed.to_string(), "-o"]).arg(&source).current_dir(folder))?;
                let level = if seed % 2 == 1 { "-O2" } else { "-O0" };
                let flags =
                    [level, "-Xclang", "-disable-O0-optnone", "-I/usr/include/csmith", "-S", "-emit-llvm", "-o"];
                run(target.clang().args(flags).arg(path).arg(&source))?;
            }
            Campaign::Stress => {
                run(llvm("llvm-stress").args([format!("-seed={seed}"), "-size=200".into(), "-o".into()]).arg(path))?;
            }
        }
        Ok(())
    }
}

impl Fuzz {
    /// Runs the campaign with its files in `folder`. The error lists each fault, and the command that repeats it.
    pub fn run(&self, folder: &Path) -> Result<()> {
        let named = |name: &String| {
            targets().find(|target| target.name == name).with_context(|| format!("no target is {name}"))
        };
        let chosen = if self.target.is_empty() {
            targets().collect()
        } else {
            self.target.iter().map(named).collect::<Result<Vec<_>>>()?
        };
        let mut faults = Vec::new();
        for target in chosen {
            let folder = folder.join(format!("{}-{}", self.campaign.name(), target.name));
            let judge = Judge::new(self.campaign, target, &self.level, self.mattr.as_deref(), &folder)?;
            if let Some(module) = &self.still_fails {
                ensure!(matches!(judge.judge(module), Verdict::Fails { .. }), "it does not fail");
            } else {
                self.search(&judge, &mut faults)?;
            }
        }
        ensure!(faults.is_empty(), "{} seeds fail\n\n{}", faults.len(), faults.join("\n\n"));
        Ok(())
    }

    /// A module that does not pass is taken apart until single seeds are left.
    fn search(&self, judge: &Judge, faults: &mut Vec<String>) -> Result<()> {
        let seeds: Vec<u64> = self.seeds.clone().collect();
        let batch = if self.campaign == Campaign::Generated { BATCH } else { 1 };
        let mut pending: Vec<&[u64]> = seeds.chunks(batch).rev().collect();
        let (mut passed, mut undecided) = (0, 0);
        while let Some(seeds) = pending.pop().filter(|_| faults.len() < MOST_FAULTS) {
            let module = judge.folder.join("module.ll");
            self.campaign.write(seeds, judge.target, &module)?;
            match (judge.judge(&module), seeds) {
                (Verdict::Passes, _) => passed += seeds.len(),
                (Verdict::Fails { level, why }, &[seed]) => {
                    faults.push(self.report(judge, &module, seed, level, &why)?)
                }
                (_, [_]) => undecided += 1,
                (Verdict::Suspects(lines), _) => {
                    passed += seeds.len() - lines.len();
                    pending.extend(lines.iter().rev().map(|&line| &seeds[line..=line]));
                }
                _ => pending.extend(seeds.chunks(seeds.len().div_ceil(2)).rev()),
            }
        }
        println!("{}: {passed} seeds pass, and for {undecided} llc gives no clear answer", judge.target.name);
        ensure!(passed > 0 || !faults.is_empty(), "nothing was compared");
        Ok(())
    }

    fn report(&self, judge: &Judge, module: &Path, seed: u64, level: u8, why: &str) -> Result<String> {
        let kept = judge.folder.join(format!("seed-{seed}.ll"));
        fs::copy(module, &kept)?;
        let features = self.mattr.as_ref().map_or(String::new(), |features| format!(" --mattr {features}"));
        let arguments =
            format!("fuzz {} --target {} --level {level}{features}", self.campaign.name(), judge.target.name);
        if self.reduce {
            let test_arguments = arguments.split(' ').chain(["--still-fails"]).map(|word| format!("--test-arg={word}"));
            let mut reducer = llvm("llvm-reduce");
            run(reducer.arg("--test").arg(std::env::current_exe()?).args(test_arguments).arg("--in-place").arg(&kept))?;
        }
        Ok(format!("{why}\n  module: {}\n  repeat: cargo xtask {arguments} --seeds {seed}", kept.display()))
    }
}
