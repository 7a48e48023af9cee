//! Compiles one module with one compiler, and runs the result.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{fmt, fs};

use anyhow::{Context, Result};
use xtask::tools::{LLVM, Target, llvm, run};

use super::programs::Form;
use crate::root;

/// A compiler at one level of optimisation.
#[derive(Clone, Copy)]
pub struct Compiler {
    pub is_extant: bool,
    form: Form,
    pub level: &'static str,
}

/// For optimised IR. The first is the reference.
pub const COMPILERS: [Compiler; 4] = [
    Compiler { is_extant: false, form: Form::Optimized, level: "-O2" },
    Compiler { is_extant: false, form: Form::Optimized, level: "-O0" },
    Compiler { is_extant: true, form: Form::Optimized, level: "-O2" },
    Compiler { is_extant: true, form: Form::Optimized, level: "-O0" },
];

/// The position of `extant -O2` among them.
pub const SUBJECT: usize = 2;

/// For raw IR: the reference, and extant.
pub const RAW_COMPILERS: [Compiler; 2] = [
    Compiler { is_extant: false, form: Form::Raw, level: "-O2" },
    Compiler { is_extant: true, form: Form::Raw, level: "--optimize" },
];

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match (self.is_extant, self.form) {
            (true, Form::Optimized) => "extant",
            (true, Form::Raw) => "extant llc",
            (false, Form::Optimized) => "llc",
            (false, Form::Raw) => "clang",
        };
        write!(f, "{name} {}", self.level)
    }
}

/// What compiling cost, and what it made.
pub struct Figures {
    pub seconds: f64,
    pub peak_kilobytes: u64,
    pub code_bytes: u64,
    pub executed: u64,
    pub output: String,
}

impl Figures {
    fn save(&self, path: &Path) -> Result<()> {
        let fields = (self.seconds, self.peak_kilobytes, self.code_bytes, self.executed, &self.output);
        Ok(fs::write(path, serde_json::to_string(&fields)?)?)
    }

    fn saved(path: &Path) -> Option<Figures> {
        let (seconds, peak_kilobytes, code_bytes, executed, output) =
            serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        Some(Figures { seconds, peak_kilobytes, code_bytes, executed, output })
    }
}

/// What measuring needs.
pub struct Bench {
    extant: PathBuf,
    plugin: PathBuf,
    runs: NonZeroUsize,
    is_fresh: bool,
}

impl Bench {
    pub fn new(extant: PathBuf, folder: &Path, runs: NonZeroUsize, is_fresh: bool) -> Result<Bench> {
        let plugin = folder.join("count.so");
        run(llvm("clang").args(["-O2", "-shared", "-fPIC", "-o"]).args([&plugin, &root().join("bench/count.c")]))?;
        Ok(Bench { extant, plugin, runs, is_fresh })
    }

    /// Leaves its files beside `ir`, where LLVM's figures are found again the next time.
    pub fn measure(&self, compiler: Compiler, target: &Target, ir: &Path) -> Result<Figures> {
        let program = ir.with_file_name(compiler.to_string().replace(' ', ""));
        let (object, record) = (program.with_extension("o"), program.with_extension("json"));
        if let Some(figures) = Figures::saved(&record).filter(|_| !compiler.is_extant && !self.is_fresh) {
            return Ok(figures);
        }
        let (mut seconds, mut peak_kilobytes) = (f64::INFINITY, u64::MAX);
        for _ in 0..self.runs.get() {
            let (time, peak) = self.compile(compiler, target, ir, &object)?;
            (seconds, peak_kilobytes) = (seconds.min(time), peak_kilobytes.min(peak));
        }
        run(target.linker().arg(&object).args(["-lm", "-o"]).arg(&program))?;
        let (output, executed) = self.execute(target, &program)?;
        let figures = Figures { seconds, peak_kilobytes, code_bytes: code_bytes(&object)?, executed, output };
        figures.save(&record).map(|()| figures)
    }

    /// The seconds and the peak kilobytes of one whole process, on one thread.
    fn compile(&self, compiler: Compiler, target: &Target, ir: &Path, object: &Path) -> Result<(f64, u64)> {
        let peak = object.with_extension("peak");
        let mut command = Command::new("/usr/bin/time");
        command.args(["-f", "%M", "-o"]).arg(&peak);
        let as_llc = |command: &mut Command| {
            target.llc_options(command).args(["-relocation-model=pic", "-filetype=obj"]);
        };
        match (compiler.is_extant, compiler.form) {
            (true, _) => as_llc(command.arg(&self.extant).args(["llc", "--threads=1"])),
            (false, Form::Optimized) => as_llc(command.arg(Path::new(LLVM).join("llc"))),
            (false, Form::Raw) => {
                let clang = target.clang();
                command.arg(clang.get_program()).args(clang.get_args()).args(["-fPIE", "-c"]);
            }
        }
        command.args([compiler.level, "-o"]);
        let start = Instant::now();
        run(command.args([object, ir]))?;
        Ok((start.elapsed().as_secs_f64(), read_number(&peak)?))
    }

    /// What the program prints, and how many instructions that takes.
    fn execute(&self, target: &Target, program: &Path) -> Result<(String, u64)> {
        let count = program.with_extension("count");
        // The C library reads the environment as it starts, and that should not vary.
        let mut command = target.emulator();
        command.env_clear().env("COUNT_FILE", &count).arg("-plugin").args([&self.plugin, program]);
        Ok((run(&mut command)?, read_number(&count)?))
    }
}

fn read_number(path: &Path) -> Result<u64> {
    fs::read_to_string(path)?.trim().parse().with_context(|| format!("{} holds no number", path.display()))
}

fn code_bytes(object: &Path) -> Result<u64> {
    let sections = run(llvm("llvm-size").arg("-A").arg(object))?;
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(|line| Ok(line.split_whitespace().nth(1).context("llvm-size gives no size")?.parse::<u64>()?)).sum()
}
