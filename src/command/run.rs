//! `extant run`: compiles a module into memory and runs it, as LLVM's `lli` does.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use clap::Args;
use extant::{Engine, Host, Module, OptLevel, Options};

use super::files::Input;
use super::threads::Threads;

const EXAMPLES: &str = "\
The exit status is the program's, or 1 if it cannot be started.

Examples:
  extant run program.ll one two                      passes two arguments
  extant run --load libz.so.1 program.ll             finds symbols in zlib too
  extant run --extra-module b.ll a.ll                links two modules
  clang -S -emit-llvm -o - a.c | extant run -        runs a C program";

/// Compile LLVM IR into memory and run its main, as lli does
#[derive(Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub struct Run {
    /// A shared library in which to find symbols; may be repeated
    #[arg(long, alias = "dlopen", value_name = "LIBRARY")]
    load: Vec<PathBuf>,
    /// Another module to link in; may be repeated
    #[arg(long, value_name = "MODULE")]
    extra_module: Vec<PathBuf>,
    /// Compile each external function on its first call
    #[arg(long, conflicts_with = "extra_module")]
    lazy: bool,
    /// Name the functions for perf, in /tmp/perf-PID.map
    #[arg(long)]
    perf_map: bool,
    /// Write the functions to jit-PID.dump in this folder, for perf inject
    #[arg(long, value_name = "FOLDER")]
    jitdump: Option<PathBuf>,
    /// 0 leaves out the optimiser and the optional passes; 1, 2 and 3 are the same
    #[arg(short = 'O', default_value_t = 2, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// The CPU of functions that name none [default: this machine's]
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Turn features on and off
    #[arg(long, value_name = "+A,-B", value_delimiter = ',')]
    mattr: Vec<String>,
    /// The most threads to compile with [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The module, or - for standard input; then the program's arguments
    #[arg(value_name = "MODULE [ARGUMENTS]", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

#[allow(unsafe_code, reason = "the user asked for this program to be run, and the process is its own from then on")]
impl Run {
    /// Returns only if the program cannot be started.
    pub fn run(&self) -> Result<()> {
        let engine = self.load()?;
        let status = unsafe { engine.run_main(&self.words) }?;
        // The code stays in memory: C's `exit` runs its destructors, and its other threads go on until then.
        std::process::exit(status)
    }

    fn load(&self) -> Result<Engine> {
        let threads = Threads::claim(self.threads);
        let paths = [Path::new(&self.words[0])].into_iter().chain(self.extra_module.iter().map(PathBuf::as_path));
        let inputs = paths.map(Input::read).collect::<Result<Vec<_>, _>>()?;
        let mut modules =
            inputs.iter().map(|input| Module::parse(&input.name, &input.bytes)).collect::<Result<Vec<_>, _>>()?;
        let mut options = Options::default();
        options.opt_level = if self.level == 0 { OptLevel::None } else { OptLevel::Full };
        options.cpu = self.mcpu.clone();
        options.features = self.mattr.clone();
        options.threads = Some(threads.count);
        let mut host = Host::default();
        for library in &self.load {
            // `dlopen` would not look in the working directory.
            host.library(if library.is_file() { path::absolute(library)? } else { library.clone() });
        }
        if self.perf_map {
            host.perf_map();
        }
        if let Some(folder) = &self.jitdump {
            host.jitdump(folder);
        }
        // Rust ignores this signal, but a C program expects to die of a closed pipe.
        sigpipe::reset();
        let engine = unsafe { Engine::new(&options, &host) }?;
        let id = unsafe { if self.lazy { engine.add_lazy(modules.remove(0)) } else { engine.add_together(modules) } }?;
        super::warn(&engine.warnings(id));
        Ok(engine)
    }
}
