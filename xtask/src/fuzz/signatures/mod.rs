//! Random C signatures, called both ways between extant's code and that of gcc and clang.
//!
//! One source has a caller and a callee for each seed. Each compiler builds it, and the driver tries the pairs.
//! extant must agree with clang always, and with gcc wherever clang does.

mod source;
mod types;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

pub use self::source::source;
use super::judge::{Judge, Verdict};
use crate::tools::run;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/signatures");

/// The verdict on a `source` of `count` signatures, and for how many of them gcc could not be a witness.
pub fn judge(judge: &Judge, source: &Path, count: usize) -> Result<(Verdict, usize)> {
    let (target, path) = (judge.target, |name: &str| judge.folder.join(name));
    // AVX changes how vectors are passed, so every side needs the same features.
    let features = judge.fuzz.mattr.iter().filter(|_| target.name == "x86_64").flat_map(|list| list.split(','));
    let features: Vec<String> =
        features.filter_map(|feature| Some(format!("-m{}", feature.strip_prefix('+')?))).collect();
    let build = |mut compiler: Command, flags: &[&str], input: &Path, output: &str| -> Result<PathBuf> {
        run(compiler
            .args(["-w", "-fPIE", "-I", HERE])
            .args(&features)
            .args(flags)
            .arg("-o")
            .arg(path(output))
            .arg(input))?;
        Ok(path(output))
    };
    let mut gcc = target.gnu("gcc");
    if target.name == "armv7" {
        gcc.args(["-mfpu=neon", "-mfp16-format=ieee"]);
    }
    let others = [
        build(gcc, &["-c", "-O1", "-DSIDE=by_gcc"], source, "gcc.o")?,
        build(target.clang(), &["-c", "-O1", "-DSIDE=by_clang"], source, "clang.o")?,
        build(target.clang(), &["-c"], &Path::new(HERE).join("driver.c"), "driver.o")?,
    ];
    let (mut suspects, mut without_gcc) = (Vec::new(), 0);
    for &level in &judge.fuzz.level {
        let flags = ["-S", "-emit-llvm", &format!("-O{level}"), "-DSIDE=by_extant"];
        let ir = build(target.clang(), &flags, source, &format!("extant-O{level}.ll"))?;
        let output = judge.compile(level, &ir).and_then(|object| {
            run(target.linker().arg(object).args(&others).arg("-o").arg(path("program")))?;
            run(target.runner().arg(path("program")))
        });
        let output = match output {
            Ok(output) if output.lines().count() == count => output,
            other => return Ok((Verdict::Fails { level, why: other.unwrap_or_else(|error| format!("{error:#}")) }, 0)),
        };
        without_gcc = output.lines().filter(|&line| line == "differs").count();
        for (at, line) in output.lines().enumerate().filter(|(_, line)| !matches!(*line, "passes" | "differs")) {
            if count == 1 {
                return Ok((Verdict::Fails { level, why: line.into() }, 0));
            }
            suspects.push(at);
        }
    }
    suspects.sort_unstable();
    suspects.dedup();
    Ok((if suspects.is_empty() { Verdict::Passes } else { Verdict::Suspects(suspects) }, without_gcc))
}
