//! `cargo xtask bench`: extant beside llc and clang on real programs. `docs/performance.md` describes the method.

mod jit;
mod measure;
mod plot;
pub mod programs;
mod report;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use xtask::tools::{Target, extant, targets};

use self::measure::{Bench, COMPILERS, Figures, RAW_COMPILERS};
use self::programs::{Form, PROGRAMS, Program};
use crate::{cargo, root};

/// The results in `docs/performance.md` stand between one of these lines and the next `END`.
const START: &str = "<!-- cargo xtask bench --write replaces this part -->\n";
const RAW_START: &str = "<!-- cargo xtask bench --ir raw --write replaces this part -->\n";
const JIT_START: &str = "<!-- cargo xtask bench --jit --write replaces this part -->\n";
const END: &str = "<!-- up to here -->\n";

#[derive(Args)]
pub struct Benchmark {
    /// Only these targets
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(targets().map(|target| target.name)))]
    target: Vec<String>,
    /// Only these programs
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(PROGRAMS.iter().map(|p| p.name)))]
    only: Vec<String>,
    /// Only from this form of IR
    #[arg(long, value_name = "FORM")]
    ir: Option<Form>,
    /// Measure this command, and the `examples/latency` beside it [default: a new release build]
    #[arg(long, value_name = "PATH")]
    extant: Option<PathBuf>,
    /// How many times to time each compilation; the fastest counts
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Measure llc and clang again, though their results have been kept
    #[arg(long)]
    fresh: bool,
    /// Only the JIT, beside Cranelift and LLVM; this needs x86-64
    #[arg(long, conflicts_with_all = ["target", "only", "ir"])]
    jit: bool,
    /// How many modules it adds and removes
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    modules: usize,
    /// Put the results into docs/performance.md and docs/performance.svg
    #[arg(long, conflicts_with_all = ["target", "only"])]
    write: bool,
}

/// What each compiler made of one program, in the order of [`COMPILERS`] or [`RAW_COMPILERS`].
struct Row {
    program: &'static str,
    ir_bytes: u64,
    figures: Vec<Figures>,
}

/// The results for one target.
struct Table {
    target: &'static str,
    rows: Vec<Row>,
}

impl Benchmark {
    pub fn run(&self) -> Result<()> {
        // Cargo's folder, wherever that is.
        let built = extant().ancestors().nth(2).context("xtask is not in Cargo's folder")?.to_owned();
        let folder = built.join("bench");
        fs::create_dir_all(&folder)?;
        let command = match &self.extant {
            Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
            None => {
                crate::run(cargo().args(["build", "--release", "--bin", "extant", "--example", "latency"]))?;
                built.join("release/extant")
            }
        };
        let bench = Bench::new(command.clone(), &folder, self.runs, self.fresh)?;
        let is_everything = self.ir.is_none() && self.target.is_empty() && self.only.is_empty();
        if self.jit || is_everything && cfg!(target_arch = "x86_64") {
            let text = jit::measure(&command.with_file_name("examples").join("latency"), self.modules, &folder)?;
            println!("{text}");
            if self.write {
                publish(JIT_START, &text)?;
            }
        }
        if self.ir != Some(Form::Raw) && !self.jit {
            let tables = self.tables(&bench, Form::Optimized, &folder)?;
            let (text, plot) = (report::markdown(&tables)?, plot::svg(&tables)?);
            println!("{text}");
            fs::write(folder.join("results.md"), &text)?;
            fs::write(folder.join("performance.svg"), &plot)?;
            if self.write {
                publish(START, &format!("![Compile speed against code quality](performance.svg)\n\n{text}"))?;
                fs::write(root().join("docs/performance.svg"), plot)?;
            }
        }
        if self.ir != Some(Form::Optimized) && !self.jit {
            let text = report::raw_markdown(&self.tables(&bench, Form::Raw, &folder)?)?;
            print!("{text}");
            fs::write(folder.join("results-raw.md"), &text)?;
            if self.write {
                publish(RAW_START, &text)?;
            }
        }
        eprintln!("the results are in {}", folder.display());
        Ok(())
    }

    fn tables(&self, bench: &Bench, form: Form, folder: &Path) -> Result<Vec<Table>> {
        let is_chosen = |names: &[String], name: &str| names.is_empty() || names.iter().any(|chosen| chosen == name);
        let targets: Vec<_> = targets().filter(|target| is_chosen(&self.target, target.name)).collect();
        let programs: Vec<_> = PROGRAMS.iter().filter(|program| is_chosen(&self.only, program.name)).collect();
        let (mut tables, mut done) = (Vec::new(), 0);
        for target in &targets {
            let mut rows = Vec::new();
            for program in &programs {
                done += 1;
                eprintln!("[{done}/{}] {} for {}", targets.len() * programs.len(), program.name, target.name);
                rows.push(row(bench, target, program, form, folder)?);
            }
            tables.push(Table { target: target.name, rows });
        }
        Ok(tables)
    }
}

fn row(bench: &Bench, target: &Target, program: &Program, form: Form, folder: &Path) -> Result<Row> {
    let ir = program.ir(target, form, folder)?;
    let compilers = if form == Form::Raw { &RAW_COMPILERS[..] } else { &COMPILERS };
    let mut figures: Vec<Figures> = Vec::new();
    for &compiler in compilers {
        let measured = bench.measure(compiler, target, &ir)?;
        eprintln!(
            "    {:<21} {:6.2} s {:>14} instructions executed",
            compiler.to_string(),
            measured.seconds,
            measured.executed
        );
        let is_right = figures.first().is_none_or(|reference| reference.output == measured.output);
        ensure!(is_right, "built by {compiler}, {} prints something else than by {}", ir.display(), compilers[0]);
        figures.push(measured);
    }
    Ok(Row { program: program.name, ir_bytes: fs::metadata(&ir)?.len(), figures })
}

fn publish(start: &str, text: &str) -> Result<()> {
    let path = root().join("docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let parts = page.split_once(start).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) = parts.context("docs/performance.md has lost the comments that mark its results")?;
    Ok(fs::write(path, format!("{before}{start}\n{text}\n{END}{after}"))?)
}
