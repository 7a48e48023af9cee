//! Decides whether extant compiles a module wrongly. llc has faults too, so it takes two of its settings that
//! agree, and none that agrees with extant.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Campaign;
use super::generate::{INPUT_BYTES, OUTPUT_BYTES};
use crate::tools::{Target, llvm, run, x86_64};

/// Some Csmith programs run for hours. One that llc's code cannot finish in this time is left undecided.
const REFERENCE_SECONDS: &str = "5";

pub enum Verdict {
    Passes,
    Fails {
        level: u8,
        why: String,
    },
    /// Of the many functions in the module, only those on these lines of its output may be wrong.
    Suspects(Vec<usize>),
    Undecided,
}

pub struct Judge<'a> {
    campaign: Campaign,
    pub target: &'static Target,
    levels: &'a [u8],
    features: Option<&'a str>,
    pub folder: &'a Path,
}

impl<'a> Judge<'a> {
    pub fn new(
        campaign: Campaign,
        target: &'static Target,
        levels: &'a [u8],
        features: Option<&'a str>,
        folder: &'a Path,
    ) -> Result<Judge<'a>> {
        fs::create_dir_all(folder)?;
        let judge = Judge { campaign, target, levels, features, folder };
        for target in [target, x86_64()].into_iter().filter(|_| campaign == Campaign::Generated) {
            let sizes = [format!("-DINPUT_BYTES={INPUT_BYTES}"), format!("-DOUTPUT_BYTES={OUTPUT_BYTES}")];
            let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/driver.c");
            run(target.clang().args(sizes).args(["-O1", "-c", source, "-o"]).arg(judge.driver(target)))?;
        }
        Ok(judge)
    }

    fn driver(&self, target: &Target) -> PathBuf {
        self.folder.join(format!("driver-{}.o", target.name))
    }

    pub fn judge(&self, module: &Path) -> Verdict {
        let mut objects = Vec::new();
        for &level in self.levels {
            let object = self.folder.join(format!("extant-O{level}.o"));
            let mut extant = self.target.extant_llc();
            extant.args(self.features.map(|features| format!("-mattr={features}")));
            match compile(&mut extant, level, module, &object).map_err(|error| format!("{error:#}")) {
                Err(why) if self.campaign != Campaign::Stress || !is_clean_refusal(&why) => {
                    return Verdict::Fails { level, why };
                }
                _ => objects.push((level, object)),
            }
        }
        if self.campaign == Campaign::Stress {
            return Verdict::Passes;
        }
        let host = if self.campaign == Campaign::Generated { x86_64() } else { self.target };
        let Some(expected) = self.reference(host, 0, module) else { return Verdict::Undecided };
        let outputs: Vec<_> =
            objects.iter().map(|(level, object)| (*level, self.output(self.target, object, None))).collect();
        let is_wrong = |output: &Result<String>| !output.as_ref().is_ok_and(|output| *output == expected);
        let Some((level, output)) = outputs.iter().find(|(_, output)| is_wrong(output)) else { return Verdict::Passes };

        let lines: Vec<_> = expected.lines().collect();
        if lines.len() > 1 && outputs.iter().all(|(_, output)| output.is_ok()) {
            let differs = |&line: &usize| {
                outputs
                    .iter()
                    .flat_map(|(_, output)| output)
                    .any(|output| output.lines().nth(line) != Some(lines[line]))
            };
            return Verdict::Suspects((0..lines.len()).filter(differs).collect());
        }
        let others = [self.reference(self.target, 2, module), self.reference(host, 2, module)];
        let why = match output {
            Ok(output) if others.iter().flatten().any(|other| other == output) => return Verdict::Undecided,
            _ if !others.iter().flatten().any(|other| *other == expected) => return Verdict::Undecided,
            Ok(output) => format!("extant's code prints {}, and llc's {}", output.trim(), expected.trim()),
            Err(error) => format!("{error:#}"),
        };
        Verdict::Fails { level: *level, why }
    }

    /// What llc's code for `target` prints, if all goes well.
    fn reference(&self, target: &Target, level: u8, module: &Path) -> Option<String> {
        let object = self.folder.join("llc.o");
        compile(target.llc_options(&mut llvm("llc")), level, module, &object).ok()?;
        self.output(target, &object, Some(REFERENCE_SECONDS)).ok()
    }

    fn output(&self, target: &Target, object: &Path, seconds: Option<&str>) -> Result<String> {
        let (program, driver) =
            (object.with_extension(""), (self.campaign == Campaign::Generated).then(|| self.driver(target)));
        run(target.linker().arg(object).args(driver).args(["-lm", "-o"]).arg(&program))?;
        let mut runner = target.runner();
        if let Some(seconds) = seconds {
            let usual = std::mem::replace(&mut runner, Command::new("timeout"));
            runner.arg(seconds).arg(usual.get_program()).args(usual.get_args());
        }
        run(runner.arg(&program))
    }
}

fn compile(llc: &mut Command, level: u8, module: &Path, object: &Path) -> Result<()> {
    let flags = [&format!("-O{level}"), "-filetype=obj", "-relocation-model=pic", "-o"];
    run(llc.args(flags).args([object, module])).map(drop)
}

fn is_clean_refusal(why: &str) -> bool {
    why.contains("exit status: 1\n") && !why.contains("internal error")
}
