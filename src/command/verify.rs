//! `extant verify`: proves that the functions of one module may replace those of another.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use extant_ir::{Body, Module, View};
use extant_prove::{Limits, Solver, Verdict, check_refinement};

use super::files::Input;

const STATUS: &str = "\
The exit status is 0 if every function is proved, 1 if one has a counterexample, and 2 if one holds only to the bound
or is undecided, or if an input cannot be read. It needs z3 on the path.

Example:
  extant opt -passes=bdce before.ll | extant verify before.ll -";

/// Prove that functions are refined, poison included, or check that up to a bound on loops
#[derive(Args)]
#[command(args_override_self = true, after_help = STATUS)]
pub struct Verify {
    /// The original module
    before: PathBuf,
    /// The module whose functions replace those of the same name
    after: PathBuf,
    /// Check only these functions
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// The solver's time for each function
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    timeout: u32,
    /// How often each loop may go round
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BOUND, value_parser = clap::value_parser!(u32).range(0..=MAX_BOUND))]
    bound: u32,
}

pub const DEFAULT_BOUND: u32 = 2;
pub const MAX_BOUND: i64 = 10_000;

const REFUTED: u8 = 1;
const UNDECIDED: u8 = 2;

impl Verify {
    /// Status 1 is kept for counterexamples, so an error counts as undecided.
    pub fn run(&self) -> ExitCode {
        self.check().unwrap_or_else(|error| {
            super::report(&error);
            ExitCode::from(UNDECIDED)
        })
    }

    fn check(&self) -> Result<ExitCode> {
        let before = Input::read(&self.before)?.read_module()?;
        let after = Input::read(&self.after)?.read_module()?;
        let replacements: HashMap<_, _> = functions(&after).collect();
        let mut originals: Vec<_> = functions(&before).collect();
        for wanted in &self.function {
            ensure!(originals.iter().any(|(name, _)| name == wanted), "{} defines no @{wanted}", self.before.display());
        }
        originals.retain(|(name, _)| self.function.is_empty() || self.function.contains(name));
        ensure!(!originals.is_empty(), "{} defines no function", self.before.display());

        let limits = Limits { time: Duration::from_secs(self.timeout.into()), bound: self.bound };
        let (mut solver, mut tally) = (Solver::start()?, Tally::default());
        let out = &mut io::stdout().lock();
        for &(ref name, original) in &originals {
            let verdict = match replacements.get(name) {
                Some(&replacement) => {
                    check_refinement((original, &before.1), (replacement, &after.1), &mut solver, limits)?
                }
                None => Verdict::Undecided(format!("{} does not define it", self.after.display())),
            };
            tally.add(&verdict);
            match verdict {
                Verdict::Proved => writeln!(out, "@{name}: proved")?,
                Verdict::Bounded => writeln!(out, "@{name}: holds to the bound of {}, and is not proved", self.bound)?,
                Verdict::Refuted(counterexample) => writeln!(out, "@{name}: counterexample\n{counterexample}")?,
                Verdict::Undecided(reason) => writeln!(out, "@{name}: undecided: {reason}")?,
            }
        }
        writeln!(out, "{tally}")?;
        Ok(ExitCode::from(match (tally.refuted, tally.bounded + tally.undecided) {
            (0, 0) => 0,
            (0, _) => UNDECIDED,
            _ => REFUTED,
        }))
    }
}

/// How many functions have each verdict.
#[derive(Default)]
pub struct Tally {
    proved: usize,
    bounded: usize,
    pub refuted: usize,
    undecided: usize,
}

impl Tally {
    pub fn add(&mut self, verdict: &Verdict) {
        *match verdict {
            Verdict::Proved => &mut self.proved,
            Verdict::Bounded => &mut self.bounded,
            Verdict::Refuted(_) => &mut self.refuted,
            Verdict::Undecided(_) => &mut self.undecided,
        } += 1;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { proved, bounded, refuted, undecided } = self;
        write!(f, "{proved} proved, {refuted} refuted, {undecided} undecided")?;
        if *bounded == 0 { Ok(()) } else { write!(f, ", {bounded} only to the bound") }
    }
}

/// The defined functions with their names. Those without a name are numbered in order.
fn functions((module, bodies): &(Module, Vec<Body>)) -> impl Iterator<Item = (String, View<'_>)> {
    let mut numbers = 0..;
    bodies.iter().map(move |body| (name_or_number(&module[body.id()].name, &mut numbers), body.view(module)))
}

fn name_or_number(name: &[u8], numbers: &mut impl Iterator<Item = u32>) -> String {
    if name.is_empty() { numbers.next().unwrap_or_default().to_string() } else { name.escape_ascii().to_string() }
}
