//! Decides whether extant compiles a module wrongly. llc has faults too, so it takes two of its settings that
//! agree, and none that agrees with extant.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::generate::{INPUT_BYTES, OUTPUT_BYTES, PAGE_BYTES};
use super::{Campaign, Fuzz};
use crate::tools::{Target, extant, llvm, run, targets, x86_64};

/// Some Csmith programs run for hours. One that llc's code cannot finish in this time is left undecided.
const REFERENCE_SECONDS: &str = "5";
/// What the driver prints in place of a function's hash.
pub const CRASH: &str = "crash";

pub enum Verdict {
    Passes,
    Fails {
        level: u8,
        why: String,
    },
    /// Of the many seeds in the module, only those at these places may fail.
    Suspects(Vec<usize>),
    Undecided,
}

pub struct Judge<'a> {
    pub fuzz: &'a Fuzz,
    pub target: &'static Target,
    pub folder: &'a Path,
}

impl<'a> Judge<'a> {
    pub fn new(fuzz: &'a Fuzz, target: &'static Target, folder: &'a Path) -> Result<Judge<'a>> {
        fs::create_dir_all(folder)?;
        let judge = Judge { fuzz, target, folder };
        for target in judge.witnesses().filter(|_| fuzz.campaign.has_driver()) {
            let sizes = [("INPUT", INPUT_BYTES), ("OUTPUT", OUTPUT_BYTES), ("PAGE", PAGE_BYTES)]
                .map(|(name, bytes)| format!("-D{name}_BYTES={bytes}"));
            let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/driver.c");
            run(target.clang().args(sizes).args(["-O1", "-c", source, "-o"]).arg(judge.driver(target)))?;
        }
        Ok(judge)
    }

    /// The targets on which llc's code is tried. A generated function means the same on all of them.
    fn witnesses(&self) -> impl Iterator<Item = &'static Target> {
        let others: &[&str] = if self.fuzz.campaign.has_driver() { &["x86_64", "aarch64"] } else { &[] };
        targets().filter(|target| target.name == self.target.name || others.contains(&target.name))
    }

    fn driver(&self, target: &Target) -> PathBuf {
        self.folder.join(format!("driver-{}.o", target.name))
    }

    /// The object that the command under test makes of `module`, with all its own checks on.
    pub fn compile(&self, level: u8, module: &Path) -> Result<PathBuf> {
        let mut command = Command::new(self.fuzz.extant.clone().unwrap_or_else(extant));
        self.target.llc_options(command.arg("llc")).arg("-verify-machineinstrs");
        command.args(self.fuzz.optimize.then_some("--optimize"));
        command.args(self.fuzz.mattr.as_ref().map(|features| format!("-mattr={features}")));
        compile(&mut command, level, module, self.folder.join(format!("extant-O{level}.o")))
    }

    /// The verdict on a module of one seed.
    pub fn judge(&self, module: &Path) -> Verdict {
        let mut objects = Vec::new();
        for &level in &self.fuzz.level {
            match self.compile(level, module).map_err(|error| format!("{error:#}")) {
                Ok(object) => objects.push((level, object)),
                Err(why) if self.fuzz.campaign == Campaign::Stress && is_clean_refusal(&why) => {
                    return Verdict::Undecided;
                }
                Err(why) => return Verdict::Fails { level, why },
            }
        }
        if self.fuzz.campaign == Campaign::Stress {
            return Verdict::Passes;
        }
        let host = if self.fuzz.campaign.has_driver() { x86_64() } else { self.target };
        let reference = |target, level| self.reference(target, level, module).filter(|output| output.trim() != CRASH);
        let Some(expected) = reference(host, 0) else { return Verdict::Undecided };
        let mut outputs = objects.iter().map(|(level, object)| (*level, self.output(self.target, object, None)));
        let Some((level, output)) = outputs.find(|(_, output)| output.as_ref().ok() != Some(&expected)) else {
            return Verdict::Passes;
        };
        let others: Vec<_> = self.witnesses().map(|target| reference(target, 2)).collect();
        let why = match output {
            Ok(output) if others.iter().flatten().any(|other| *other == output) => return Verdict::Undecided,
            _ if !others.iter().flatten().any(|other| *other == expected) => return Verdict::Undecided,
            Ok(output) => format!("extant's code prints {}, and llc's {}", output.trim(), expected.trim()),
            Err(error) => format!("{error:#}"),
        };
        Verdict::Fails { level, why }
    }

    /// Picks out the functions of `module` whose lines of output are not the `expected` ones.
    pub fn screen(&self, module: &Path, expected: &[String]) -> Verdict {
        let output = |&level: &u8| self.output(self.target, &self.compile(level, module)?, None);
        let Ok(outputs) = self.fuzz.level.iter().map(output).collect::<Result<Vec<_>>>() else {
            return Verdict::Undecided;
        };
        let outputs: Vec<Vec<&str>> = outputs.iter().map(|output| output.lines().collect()).collect();
        let differs = |&at: &usize| {
            expected[at] == CRASH || outputs.iter().any(|lines| lines.get(at) != Some(&expected[at].as_str()))
        };
        Verdict::Suspects((0..expected.len()).filter(differs).collect())
    }

    /// What llc's code for `target` prints, if all goes well.
    pub fn reference(&self, target: &Target, level: u8, module: &Path) -> Option<String> {
        let mut llc = llvm("llc");
        llc.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let object = compile(target.llc_options(&mut llc), level, module, self.folder.join("llc.o")).ok()?;
        let seconds = (self.fuzz.campaign == Campaign::Csmith).then_some(REFERENCE_SECONDS);
        self.output(target, &object, seconds).ok()
    }

    fn output(&self, target: &Target, object: &Path, seconds: Option<&str>) -> Result<String> {
        let (program, driver) =
            (object.with_extension(""), self.fuzz.campaign.has_driver().then(|| self.driver(target)));
        run(target.linker().arg(object).args(driver).args(["-lm", "-o"]).arg(&program))?;
        let mut runner = target.runner();
        if let Some(seconds) = seconds {
            let usual = std::mem::replace(&mut runner, Command::new("timeout"));
            runner.arg(seconds).arg(usual.get_program()).args(usual.get_args());
        }
        run(runner.arg(&program))
    }
}

fn compile(llc: &mut Command, level: u8, module: &Path, object: PathBuf) -> Result<PathBuf> {
    let flags = [&format!("-O{level}"), "-filetype=obj", "-relocation-model=pic", "-o"];
    run(llc.args(flags).args([&object, module])).map(|_| object)
}

fn is_clean_refusal(why: &str) -> bool {
    why.contains("exit status: 1\n") && !why.contains("internal error")
}
