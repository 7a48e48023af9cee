//! `extant verify`: proves that the functions of one module may replace those of another.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use extant_ir::{Body, Module, View};
use extant_prove::{Counterexample, Verdict, check_refinement};

use super::files::Input;

const STATUS: &str = "\
The exit status is 0 if every function is proved, 1 if one has a counterexample, and 2 if one is undecided or an input
cannot be read. It needs z3 on the path.

Example:
  extant opt -passes=bdce before.ll | extant verify before.ll -";

/// Prove that loop-free integer functions are refined, poison included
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
    /// The time for each question to the solver; a function takes one or two
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    timeout: u32,
}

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

        let (mut refuted, mut undecided) = (0, 0);
        let out = &mut io::stdout().lock();
        for &(ref name, original) in &originals {
            let verdict = match replacements.get(name) {
                Some(&replacement) => {
                    check_refinement(original, replacement, Duration::from_secs(self.timeout.into()))?
                }
                None => Verdict::Undecided(format!("{} does not define it", self.after.display())),
            };
            match verdict {
                Verdict::Proved => writeln!(out, "@{name}: proved")?,
                Verdict::Refuted(counterexample) => {
                    refuted += 1;
                    write_counterexample(out, name, original, &counterexample)?;
                }
                Verdict::Undecided(reason) => {
                    undecided += 1;
                    writeln!(out, "@{name}: undecided: {reason}")?;
                }
            }
        }
        writeln!(out, "{} proved, {refuted} refuted, {undecided} undecided", originals.len() - refuted - undecided)?;
        Ok(ExitCode::from(match (refuted, undecided) {
            (0, 0) => 0,
            (0, _) => UNDECIDED,
            _ => REFUTED,
        }))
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

fn write_counterexample(out: &mut dyn Write, name: &str, function: View, example: &Counterexample) -> io::Result<()> {
    writeln!(out, "@{name}: counterexample")?;
    let mut numbers = 0..;
    for (param, value) in function.params().zip(&example.arguments) {
        writeln!(out, "  %{} = {value}", name_or_number(function.name(param), &mut numbers))?;
    }
    writeln!(out, "  before: {}\n  after:  {}", example.before, example.after)
}
