//! Seeded campaigns that compare extant's code with that of other compilers.

mod answers;
mod flow;
mod generate;
mod judge;
mod signatures;

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use self::answers::Answers;
use self::judge::{Judge, Verdict};
use crate::tools::{llvm, run, targets};

/// Where the inputs come from.
#[derive(Clone, Copy, PartialEq, Eq, Debug, ValueEnum)]
pub enum Campaign {
    /// One function of the project's own generator for each seed
    Generated,
    /// One small function of random control flow for each seed
    Flow,
    /// One C signature for each seed, called both ways between extant's code and gcc's and clang's
    Signatures,
    /// One Csmith program for each seed, from clang's -O2 if the seed is odd and otherwise its -O0; raw with --optimize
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
    /// Run extant's optimiser too
    #[arg(long)]
    pub optimize: bool,
    /// More CPU features for extant, such as +zba,+zbb
    #[arg(long)]
    pub mattr: Option<String>,
    /// The command to test [default: the debug build]
    #[arg(long, value_name = "PATH")]
    pub extant: Option<PathBuf>,
    /// Leave a target after this many faults
    #[arg(long, default_value_t = 4)]
    pub most_faults: usize,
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

    /// Whether a seed is a function for the driver, which means the same on every target.
    fn has_driver(self) -> bool {
        matches!(self, Campaign::Generated | Campaign::Flow)
    }

    /// How many seeds share a module.
    fn batch(self) -> usize {
        match self {
            Campaign::Generated | Campaign::Flow => 500,
            Campaign::Signatures => 50,
            Campaign::Csmith | Campaign::Stress => 1,
        }
    }

    /// The name of the file that holds the input.
    fn input(self) -> &'static str {
        if self == Campaign::Signatures { "input.c" } else { "input.ll" }
    }

    /// What is true of the seeds that neither fail nor pass.
    fn excuse(self) -> &'static str {
        match self {
            Campaign::Generated | Campaign::Flow | Campaign::Csmith => "get no clear answer from llc",
            Campaign::Signatures => "defeat gcc or clang",
            Campaign::Stress => "are refused",
        }
    }
}

/// Writes the input for `seeds` to `path`, and judges it. Also says how many of the seeds that pass do so only in part.
fn try_seeds(judge: &Judge, answers: &mut Answers, seeds: &[u64], path: &Path) -> Result<(Verdict, usize)> {
    let (seed, target) = (seeds[0], judge.target);
    match judge.fuzz.campaign {
        campaign @ (Campaign::Generated | Campaign::Flow) => {
            let function = |&seed: &u64| match campaign {
                Campaign::Flow => flow::function(seed),
                _ => generate::function(seed, target.name == "armv7"),
            };
            let functions: Vec<_> = seeds.iter().map(function).collect();
            fs::write(path, generate::module(functions.iter()))?;
            if seeds.len() > 1 {
                return Ok((judge.screen(path, &answers.get(judge, &functions)?), 0));
            }
        }
        Campaign::Signatures => {
            fs::write(path, signatures::source(seeds, target))?;
            // gcc and clang crash on a few signatures.
            return Ok(signatures::judge(judge, path, seeds.len()).unwrap_or((Verdict::Undecided, 0)));
        }
        Campaign::Csmith => {
            let source = path.with_extension("c");
            run(Command::new("csmith")
                .args(["--seed", &seed.to_string(), "-o"])
                .arg(&source)
                .current_dir(judge.folder))?;
            let (level, option) = match seed % 2 {
                _ if judge.fuzz.optimize => ("-O2", "-disable-llvm-passes"),
                1 => ("-O2", "-disable-O0-optnone"),
                _ => ("-O0", "-disable-O0-optnone"),
            };
            let flags = [level, "-Xclang", option, "-I/usr/include/csmith", "-S", "-emit-llvm", "-o"];
            run(target.clang().args(flags).arg(path).arg(&source))?;
        }
        Campaign::Stress => {
            run(llvm("llvm-stress").args([format!("-seed={seed}"), "-size=200".into(), "-o".into()]).arg(path))?;
        }
    }
    Ok((judge.judge(path), 0))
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
        fs::create_dir_all(folder)?;
        let mut faults = Vec::new();
        for target in chosen {
            let own = folder.join(format!("{}-{}", self.campaign.name(), target.name));
            let judge = Judge::new(self, target, &own)?;
            if let Some(module) = &self.still_fails {
                ensure!(matches!(judge.judge(module), Verdict::Fails { .. }), "it does not fail");
            } else {
                faults.extend(self.search(&judge, &mut Answers::open(&folder.join("answers"))?)?);
            }
        }
        ensure!(faults.is_empty(), "{} seeds fail\n\n{}", faults.len(), faults.join("\n\n"));
        Ok(())
    }

    /// A module that does not pass is taken apart until single seeds are left.
    fn search(&self, judge: &Judge, answers: &mut Answers) -> Result<Vec<String>> {
        let (seeds, input): (Vec<u64>, _) = (self.seeds.clone().collect(), judge.folder.join(self.campaign.input()));
        let mut pending: Vec<&[u64]> = seeds.chunks(self.campaign.batch()).rev().collect();
        let (mut passed, mut in_part, mut undecided, mut faults) = (0, 0, Vec::new(), Vec::new());
        while let Some(seeds) = pending.pop().filter(|_| faults.len() < self.most_faults) {
            let (verdict, partial) = try_seeds(judge, answers, seeds, &input)?;
            in_part += partial;
            match (verdict, seeds) {
                (Verdict::Passes, _) => passed += seeds.len(),
                (Verdict::Fails { level, why }, &[seed]) => faults.push(self.report(judge, &input, seed, level, &why)?),
                (_, &[seed]) => undecided.push(seed),
                (Verdict::Suspects(places), _) => {
                    passed += seeds.len() - places.len();
                    pending.extend(places.iter().rev().map(|&place| &seeds[place..=place]));
                }
                _ => pending.extend(seeds.chunks(seeds.len().div_ceil(4)).rev()),
            }
        }
        print!("{}: {passed} seeds pass, {} fail", judge.target.name, faults.len());
        if in_part > 0 {
            print!("; {in_part} pass with clang only, as gcc disagrees with it or lacks a type");
        }
        if !undecided.is_empty() {
            print!(
                "; {} {}, such as {:?}",
                undecided.len(),
                self.campaign.excuse(),
                &undecided[..undecided.len().min(8)]
            );
        }
        println!();
        ensure!(passed > 0 || !faults.is_empty(), "nothing was compared");
        Ok(faults)
    }

    fn report(&self, judge: &Judge, module: &Path, seed: u64, level: u8, why: &str) -> Result<String> {
        let kept = judge.folder.join(format!("seed-{seed}-{}", self.campaign.input()));
        fs::copy(module, &kept)?;
        let features = self.mattr.as_ref().map_or(String::new(), |features| format!(" --mattr {features}"));
        let optimize = if self.optimize { " --optimize" } else { "" };
        let arguments =
            format!("fuzz {} --target {} --level {level}{features}{optimize}", self.campaign.name(), judge.target.name);
        if self.reduce && self.campaign != Campaign::Signatures {
            let command = self.extant.as_ref().map(|path| format!("--extant={}", path.display()));
            let words = arguments.split(' ').chain(command.as_deref()).chain(["--still-fails"]);
            let test_arguments = words.map(|word| format!("--test-arg={word}"));
            let mut reducer = llvm("llvm-reduce");
            run(reducer.arg("--test").arg(std::env::current_exe()?).args(test_arguments).arg("--in-place").arg(&kept))?;
        }
        Ok(format!("{why}\n  input: {}\n  repeat: cargo xtask {arguments} --seeds {seed}", kept.display()))
    }
}
