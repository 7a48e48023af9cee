//! `extant llc`: compiles a module, with the flags and habits of LLVM's `llc`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use extant::{Architecture, Compiled, FileType, Module, OptLevel, Options};

use super::arguments::switch;
use super::files::{self, Input};
use super::target::TargetFlags;
use super::threads::Threads;
use super::timing::Timing;

const EXAMPLES: &str = "\
Options take one dash or two, and @FILE stands for the words in FILE.

Examples:
  extant llc program.ll                          writes program.s
  extant llc -O2 -filetype=obj program.ll        writes program.o
  clang -S -emit-llvm -o - a.c | extant llc      prints assembly";

/// Compile LLVM IR to assembly or to an object file, as llc does
#[derive(Args)]
#[command(args_override_self = true, mut_args = switch, after_help = EXAMPLES)]
pub struct Llc {
    /// The module, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The file to write, or - for standard output [default: beside the input]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, default_value = "asm", value_name = "TYPE")]
    filetype: OutputType,
    /// 0 leaves out the optional passes; 1, 2 and 3 are the same
    #[arg(short = 'O', default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// The most threads to use [default: all cores, or the free slots of make's jobserver]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Print the version and the targets
    #[arg(long)]
    version: bool,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    inspection: InspectionFlags,
    #[command(flatten)]
    _ignored: IgnoredFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Looking inside")]
struct InspectionFlags {
    /// Print each function on standard error after these passes
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print it after every pass
    #[arg(long)]
    print_after_all: bool,
    /// Write the functions as they are after this pass
    #[arg(long, value_name = "PASS")]
    stop_after: Option<String>,
    /// Read MIR, run only these passes on it, and write MIR; `verify` just checks it
    #[arg(long, value_name = "PASS", value_delimiter = ',')]
    run_pass: Vec<String>,
    /// Check the code after each pass
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Print the time of each pass on standard error
    #[arg(long)]
    time_passes: bool,
    /// Write those times to OUTPUT.time-trace, for a trace viewer
    #[arg(long)]
    time_trace: bool,
    /// Print how much code each pass leaves on standard error
    #[arg(long)]
    stats: bool,
}

/// Flags of llc that choose among its own algorithms or comments, that allow a liberty which extant does not take, or
/// that ask for what it does anyway.
#[derive(Args)]
struct IgnoredFlags {
    #[arg(long = "asm-verbose", hide = true)]
    #[arg(aliases = ["addrsig", "disable-verify", "opaque-pointers", "use-init-array"])]
    #[arg(aliases = ["fast-isel", "global-isel", "verify-coalescing", "verify-regalloc"])]
    #[arg(aliases = ["disable-post-ra", "enable-misched", "enable-post-misched", "post-RA-scheduler"])]
    #[arg(aliases = ["disable-block-placement", "disable-branch-fold", "disable-cgp", "disable-lsr", "enable-tbaa"])]
    #[arg(aliases = ["enable-no-infs-fp-math", "enable-no-nans-fp-math", "enable-no-signed-zeros-fp-math"])]
    #[arg(aliases = ["enable-no-trapping-fp-math", "enable-unsafe-fp-math"])]
    _switch: bool,
    #[arg(long = "regalloc", aliases = ["fast-isel-abort", "global-isel-abort", "pre-RA-sched"], hide = true)]
    _choice: Option<String>,
    #[arg(long = "fp-contract", value_parser = ["on", "fast"], hide = true)]
    _contraction: Option<String>,
    #[arg(long = "thread-model", value_parser = ["posix"], hide = true)]
    _thread_model: Option<String>,
    #[arg(long = "x86-asm-syntax", value_parser = ["att"], hide = true)]
    _syntax: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum OutputType {
    Asm,
    Obj,
    Null,
}

impl Llc {
    pub fn run(&self) -> Result<()> {
        if self.version {
            return Ok(print_version()?);
        }
        let threads = Threads::claim(self.threads);
        let options = self.options(threads.count);
        if options.cpu.iter().chain(&options.features).any(|name| name == "help") {
            return self.print_cpus(&options);
        }
        let mut timing = Timing::default();
        let input = timing.measure("load", || Input::read(&self.input))?;
        if !self.inspection.run_pass.is_empty() {
            return self.run_passes(&input, &options);
        }
        let module = timing.measure("read-module", || Module::parse(&input.name, &input.bytes))?;
        let compiled = module.compile(&options)?;
        drop(threads);
        self.finish(compiled, timing)
    }

    fn run_passes(&self, input: &Input, options: &Options) -> Result<()> {
        let text = extant::internal::run_mir_passes(&input.name, &input.bytes, &self.inspection.run_pass, options)?;
        let output = self.output.as_deref().unwrap_or(Path::new("-"));
        files::write(output, |out| Ok(out.write_all(text.as_bytes())?))
    }

    fn options(&self, threads: NonZeroUsize) -> Options {
        let (mut options, flags) = (self.target.options(), &self.inspection);
        options.opt_level = if self.level == 0 { OptLevel::None } else { OptLevel::Full };
        options.file_type = if self.filetype == OutputType::Asm { FileType::Assembly } else { FileType::Object };
        options.threads = Some(threads);
        options.inspection.print_after = flags.print_after.clone();
        options.inspection.print_after_all = flags.print_after_all;
        options.inspection.stop_after = flags.stop_after.clone();
        options.inspection.verify_each = flags.verify_machineinstrs;
        options.inspection.time_passes = flags.time_passes || flags.time_trace;
        options.inspection.statistics = flags.stats;
        options
    }

    /// Writes the output, and the reports that were asked for.
    fn finish(&self, compiled: Compiled<'_>, mut timing: Timing) -> Result<()> {
        super::warn(compiled.warnings());
        if self.inspection.stats {
            eprint!("{}", compiled.statistics());
        }
        timing.steps.extend(compiled.pass_times());
        let output = self.output.clone().unwrap_or_else(|| self.default_output());
        timing.measure("write", || match self.filetype {
            OutputType::Null => Ok(compiled.write_to(io::sink())?),
            OutputType::Asm | OutputType::Obj => files::write(&output, |out| Ok(compiled.write_to(out)?)),
        })?;
        if self.inspection.time_passes {
            timing.write_table(&mut io::stderr().lock())?;
        }
        if self.inspection.time_trace {
            let stem = if files::is_standard(&output) { Path::new("out") } else { &output };
            files::write(&stem.with_added_extension("time-trace"), |out| Ok(timing.write_trace(out)?))?;
        }
        Ok(())
    }

    fn default_output(&self) -> PathBuf {
        let extension = if self.filetype == OutputType::Obj { "o" } else { "s" };
        match self.input.extension().and_then(|extension| extension.to_str()) {
            _ if files::is_standard(&self.input) => self.input.clone(),
            Some("ll" | "bc" | "mir") => self.input.with_extension(extension),
            _ => self.input.with_added_extension(extension),
        }
    }

    /// Lists the CPUs and features of the architecture that the flags choose, or of every one if they choose none.
    fn print_cpus(&self, options: &Options) -> Result<()> {
        let named = options.architecture.as_deref().or(options.triple.as_deref()).map(Architecture::from_triple);
        let architectures = named.transpose()?.map_or_else(|| Architecture::all().collect(), |named| vec![named]);
        let mut out = io::stdout().lock();
        for architecture in architectures {
            for (what, names) in [("CPUs", architecture.cpus()), ("features", architecture.features())] {
                writeln!(out, "Available {what} for {}:\n  {}", architecture.name(), names.join("\n  "))?;
            }
        }
        Ok(())
    }
}

/// Build scripts look for `LLVM version` and for the lines of targets.
pub fn print_version() -> io::Result<()> {
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "extant {}\n  Reads the IR of LLVM version 22.1.0\n\n  Registered Targets:",
        env!("CARGO_PKG_VERSION")
    )?;
    Architecture::all().try_for_each(|target| writeln!(out, "    {:<8} - {}", target.name(), target.description()))
}
