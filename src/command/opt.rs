//! `extant opt`: runs passes over IR, with the flags and habits of LLVM's `opt`.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use extant::internal::ir_targets;
use extant_ir::{Body, Module};
use extant_opt::{Goal, Observer, Optimizer, Step, Targets};
use extant_prove::{Finding, Limits, PassChecker, Verdict};
use extant_read::Bodies;

use super::arguments::switch;
use super::files::{self, Input};
use super::llc::print_version;
use super::threads::Threads;
use super::timing::Timing;
use super::verify::{DEFAULT_BOUND, MAX_BOUND, Tally};

const EXAMPLES: &str = "\
Options take one dash or two, and @FILE stands for the words in FILE. The output is always text.

Examples:
  extant opt -O2 program.ll
  extant opt -passes=mem2reg,bdce program.ll
  extant opt -mtriple=armv7-linux-gnueabihf -codegenprepare < program.ll
  extant opt -passes=verify -disable-output program.ll";

/// Run passes over LLVM IR, as opt does
#[derive(Args)]
#[command(args_override_self = true, mut_args = switch, after_help = EXAMPLES)]
pub struct Opt {
    /// The module, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// The passes, in order, such as default<O2> or sroa,instcombine; a wrong name lists them
    #[arg(long, short, value_name = "A,B")]
    passes: Option<String>,
    #[command(flatten)]
    pass_flags: PassFlags,
    /// Optimise: 1, 2 and 3 for speed, s and z for size; 0 only inlines what is alwaysinline
    #[arg(short = 'O', value_parser = LEVELS)]
    level: Option<String>,
    /// Override the module's triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The CPU of functions that name none
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    mcpu: String,
    /// Turn features on and off
    #[arg(long, value_name = "+A,-B")]
    mattr: Vec<String>,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// After each pass, verify the IR, and check with Z3 that each function is refined
    #[arg(long)]
    verify_each: bool,
    /// The solver's time for each change to a function; with 0, only the IR is verified
    #[arg(long, value_name = "SECONDS", default_value_t = 2, requires = "verify_each")]
    verify_timeout: u32,
    /// How often each loop may go round in that check
    #[arg(long, value_name = "N", default_value_t = DEFAULT_BOUND, requires = "verify_each")]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=MAX_BOUND))]
    verify_bound: u32,
    /// Print what the passes changed on standard error
    #[arg(long)]
    stats: bool,
    /// Print the time of each pass on standard error
    #[arg(long)]
    time_passes: bool,
    /// Print the version and the targets
    #[arg(long)]
    version: bool,
    /// Write text, as is done anyway
    #[arg(short = 'S')]
    _text: bool,
    #[arg(short = 'f', long = "opaque-pointers", alias = "disable-verify", hide = true)]
    _ignored: bool,
}

const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];

/// One step of a pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Mem2Reg,
    Bdce,
    CodeGenPrepare,
    Verify,
    /// The optimiser, or a part of it.
    Optimizer(Goal),
}

impl Pass {
    /// Those that have a flag of their own.
    const FLAGS: [Pass; 4] = [Pass::Mem2Reg, Pass::Bdce, Pass::CodeGenPrepare, Pass::Verify];

    fn name(self) -> &'static str {
        match self {
            Pass::Mem2Reg => "mem2reg",
            Pass::Bdce => "bdce",
            Pass::CodeGenPrepare => "codegenprepare",
            Pass::Verify => "verify",
            Pass::Optimizer(_) => "default",
        }
    }

    /// Each name that `-passes` takes.
    fn all() -> impl Iterator<Item = (&'static str, Pass)> {
        let parts = extant_opt::Pass::ALL.iter().filter(|&&part| part != extant_opt::Pass::Read);
        let parts =
            parts.flat_map(|&part| part.names().iter().map(move |&name| (name, Pass::Optimizer(Goal::Only(part)))));
        Pass::FLAGS.into_iter().map(|pass| (pass.name(), pass)).chain(parts)
    }
}

impl Opt {
    pub fn run(&self) -> Result<()> {
        if self.version {
            return Ok(print_version()?);
        }
        let passes = self.pipeline()?;
        let mut timing = Timing::default();
        let input = Input::read(&self.input)?;
        let (mut module, mut bodies) = timing.measure("read", || input.read_module())?;
        let (triple, features) = (self.triple(&mut module), self.mattr.join(","));
        // A module for another architecture is still IR, and is treated as having no target.
        let targets = ir_targets(&triple, &self.mcpu, &features);
        ensure!(
            targets.is_some() || self.mtriple.as_deref().is_none_or(str::is_empty),
            "unknown architecture in the triple `{triple}`"
        );
        let targets: Targets = &|view| targets.as_ref().map(|targets| targets.of(view));

        let checker = self.checker();
        let check = checker.as_ref().map(|checker| |step: &Step| checker.check(step));
        let observer = check.as_ref().map(|check| check as Observer);
        let (mut optimizer, mut changes) = (Optimizer::default(), Vec::new());
        for pass in passes {
            if let Pass::Optimizer(goal) = pass {
                let (threads, verify_each) = (Threads::claim(self.threads), self.verify_each || cfg!(debug_assertions));
                let (threads, time) = (threads.count.get(), self.time_passes);
                let options = extant_opt::Options {
                    goal,
                    threads,
                    keeps_linkonce: false,
                    annotates: true,
                    verify_each,
                    time,
                    explain: false,
                };
                let report;
                (bodies, report) =
                    extant_opt::optimize_observed(&mut module, &Bodies::built(bodies), &options, targets, observer)
                        .map_err(|error| input.locate(error))?;
                timing.steps.extend(report.rows().map(|(part, time, _)| (part.names()[0], time)));
                changes.extend(
                    report
                        .rows()
                        .filter(|row| row.2 != 0)
                        .map(|(part, _, count)| (count, part.names()[0], "Number of changes")),
                );
            } else {
                let show = |name, bodies: &[Body]| {
                    checker.iter().for_each(|checker| checker.check_all(name, &module, bodies));
                };
                show(None, &bodies);
                let run = |body: &mut Body| run_pass(pass, &mut optimizer, targets, &module, body);
                timing.measure(pass.name(), || bodies.iter_mut().for_each(run));
                if checker.is_some() {
                    input.verify_bodies(&module, &bodies)?;
                    show(Some(pass.name()), &bodies);
                }
            }
            if pass == Pass::Verify || self.verify_each {
                timing.measure("verify", || input.verify_bodies(&module, &bodies))?;
            }
        }
        if let Some(checker) = checker {
            self.report(&checker.finish()?)?;
        }
        if !self.disable_output {
            module.source_filename.get_or_insert_with(|| input.name.as_bytes().into());
            let text = timing.measure("print", || extant_ir::print_module(&module, &bodies));
            files::write(&self.output, |out| Ok(write!(out, "; ModuleID = '{}'\n{text}", input.name.escape_debug())?))?;
        }
        if self.stats {
            print_statistics(changes.into_iter().chain(optimizer.statistics.counts()));
        }
        if self.time_passes {
            timing.write_table(&mut io::stderr().lock())?;
        }
        Ok(())
    }

    fn checker(&self) -> Option<PassChecker> {
        let limits = Limits { time: Duration::from_secs(self.verify_timeout.into()), bound: self.verify_bound };
        let checker = (self.verify_each && self.verify_timeout > 0).then(|| PassChecker::new(limits))?;
        checker
            .inspect_err(|error| eprintln!("warning: --verify-each proves nothing, and only verifies the IR: {error}"))
            .ok()
    }

    /// Lists the functions that are not proved, and fails if a pass is wrong.
    fn report(&self, findings: &[Finding]) -> Result<()> {
        let (mut tally, mut changes) = (Tally::default(), [0; 3]);
        for Finding { name, verdict, pass, texts, changes: own } in findings {
            tally.add(verdict);
            changes.iter_mut().zip(own).for_each(|(all, own)| *all += own);
            match verdict {
                Verdict::Proved => {}
                Verdict::Bounded => {
                    eprintln!("@{name}: holds to the bound of {}, and is not proved", self.verify_bound)
                }
                Verdict::Undecided(reason) => eprintln!("@{name}: undecided after {pass}: {reason}"),
                Verdict::Refuted(example) => eprintln!("@{name}: counterexample after {pass}\n{example}"),
            }
            for (when, text) in ["before", "after"].iter().zip(texts.iter().flatten()) {
                eprintln!("; {when} {pass}\n{text}");
            }
        }
        let [proved, bounded, undecided] = changes;
        eprintln!("changes: {proved} proved, {undecided} undecided, {bounded} only to the bound\nfunctions: {tally}");
        match findings.iter().find(|finding| finding.texts.is_some()) {
            Some(Finding { name, pass, .. }) => bail!("internal error: {pass} has changed what @{name} does"),
            None => Ok(()),
        }
    }

    fn pipeline(&self) -> Result<Vec<Pass>> {
        let mut passes = self.level.as_deref().map_or(&[][..], passes_at_level).to_vec();
        passes.extend(&self.pass_flags.0);
        let text = self.passes.as_deref().unwrap_or_default();
        ensure!(text.matches('(').count() == text.matches(')').count(), "the parentheses in `{text}` do not match");
        // Every pass finds its own functions, loops and analyses, so nesting says nothing.
        const NESTING: [&str; 5] = ["module(", "cgscc(", "function(", "loop(", "loop-mssa("];
        for mut name in text.split(',').filter(|_| !text.is_empty()).map(|name| name.trim_end_matches(')')) {
            while let Some(inner) = NESTING.iter().find_map(|opening| name.strip_prefix(opening)) {
                name = inner;
            }
            let level = name.strip_prefix("default<O").and_then(|rest| rest.strip_suffix('>'));
            if let Some(level) = level.filter(|level| LEVELS.contains(level)) {
                passes.extend(passes_at_level(level));
            } else if let Some((_, pass)) = Pass::all().find(|&(known, _)| known == name) {
                passes.push(pass);
            } else if name != "require<profile-summary>" {
                bail!(
                    "unknown pass name '{name}': the passes are {}",
                    Pass::all().map(|(name, _)| name).collect::<Vec<_>>().join(", ")
                );
            }
        }
        Ok(passes)
    }

    fn triple(&self, module: &mut Module) -> String {
        if let Some(triple) = self.mtriple.as_deref().filter(|triple| !triple.is_empty()) {
            module.triple = triple.to_owned();
        }
        module.triple.clone()
    }
}

fn passes_at_level(level: &str) -> &'static [Pass] {
    match level {
        "0" => &[Pass::Optimizer(Goal::Only(extant_opt::Pass::AlwaysInline))],
        "s" | "z" => &[Pass::Optimizer(Goal::Size), Pass::Bdce],
        _ => &[Pass::Optimizer(Goal::Speed), Pass::Bdce],
    }
}

fn run_pass(pass: Pass, optimizer: &mut Optimizer, targets: Targets, module: &Module, body: &mut Body) {
    match (pass, targets(body.view(module)).as_deref()) {
        (Pass::Mem2Reg, _) => optimizer.mem2reg(module, body),
        (Pass::Bdce, costs) => optimizer.bdce(module, body, costs),
        (Pass::CodeGenPrepare, Some(costs)) => optimizer.sink_operands(module, body, costs),
        (Pass::CodeGenPrepare, None) | (Pass::Verify | Pass::Optimizer(_), _) => {}
    }
}

fn print_statistics(counts: impl Iterator<Item = (u64, &'static str, &'static str)>) {
    for (count, pass, description) in counts.filter(|&(count, ..)| count != 0) {
        eprintln!("{count} {pass} - {description}");
    }
}

/// The older spelling, with a flag for each pass. The passes run in the order of their flags.
struct PassFlags(Vec<Pass>);

impl Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        command.args(Pass::FLAGS.map(Pass::name).map(|name| {
            let flag = Arg::new(name).long(name).action(ArgAction::Append).num_args(0).default_missing_value(name);
            flag.help(format!("The same as -passes={name}"))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let places = |pass: Pass| matches.indices_of(pass.name()).into_iter().flatten().map(move |place| (place, pass));
        let mut flags: Vec<_> = Pass::FLAGS.into_iter().flat_map(places).collect();
        flags.sort_by_key(|&(place, _)| place);
        Ok(PassFlags(flags.into_iter().map(|(_, pass)| pass).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
