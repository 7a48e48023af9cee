//! Compiles random vector code of many shapes with both extant and llc, and compares what the two compute.
//!
//! `VECTOR_SEEDS=100..200 cargo test --test suite vectors` tries other seeds. A failure names the function, which
//! `llvm-extract` takes from the `ours.ll` that the test leaves behind.

mod generator;
mod idioms;

use std::fs;
use std::path::Path;

use anyhow::Result;
use libtest_mimic::Trial;

use self::generator::Generator;
use crate::tools::{Target, llvm, run, targets, trial};

const FUNCTIONS: u64 = 120;
const DRIVER: &str = include_str!("driver.c");
/// The CPUs that the even and the odd seeds are compiled for on x86-64.
const X86_CPUS: [[&str; 2]; 2] = [["x86-64", "x86-64-v3"], ["x86-64-v2", "ivybridge"]];

pub fn trials() -> Vec<Trial> {
    let seeds = std::env::var("VECTOR_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds.split_once("..").expect("VECTOR_SEEDS is a range");
    let [first, end]: [u64; 2] = [first, end].map(|number| number.parse().expect("VECTOR_SEEDS holds numbers"));
    let for_target = |target: &'static Target| {
        (first..end)
            .map(move |seed| trial(format!("vectors/{}/{seed}", target.name), move |at| check(target, seed, at)))
    };
    targets().flat_map(for_target).collect()
}

/// The functions of `seed`, named with `prefix`, and a table of them that is named `prefix` and ends in null.
fn module(target: &Target, seed: u64, prefix: &str) -> String {
    let function =
        |index| Generator::function(seed * FUNCTIONS + index, &format!("{prefix}{index}"), target.name == "armv7");
    let table: String = (0..FUNCTIONS).map(|index| format!("ptr @{prefix}{index}, ")).collect();
    let functions: String = (0..FUNCTIONS).map(function).collect();
    format!("{functions}@{prefix} = constant [{} x ptr] [{table}ptr null]\n", FUNCTIONS + 1)
}

fn check(target: &Target, seed: u64, folder: &Path) -> Result<()> {
    let [ours, theirs, source, reference, driver] =
        ["ours.ll", "theirs.ll", "driver.c", "theirs.o", "driver.o"].map(|name| folder.join(name));
    fs::write(&ours, module(target, seed, "ours"))?;
    fs::write(&theirs, module(target, seed, "theirs"))?;
    fs::write(&source, DRIVER)?;
    run(target
        .llc_options(&mut llvm("llc"))
        .args(["-O0", "-relocation-model=pic", "-fast-isel=0", "-global-isel=0", "-filetype=obj", "-o"])
        .args([&reference, &theirs]))?;
    run(target.clang().args(["-O1", "-c", "-o"]).args([&driver, &source]))?;
    let others = [reference, driver];
    let compare = |ours: &Path| {
        ["-O0", "-O2"].into_iter().try_for_each(|level| target.compile_and_run(ours, level, &others, folder).map(drop))
    };
    if target.name != "x86_64" {
        return compare(&ours);
    }
    for cpu in X86_CPUS[seed as usize % 2] {
        let for_cpu = folder.join(format!("{cpu}.ll"));
        fs::write(&for_cpu, fs::read_to_string(&ours)?.replace(") {\n", &format!(") \"target-cpu\"=\"{cpu}\" {{\n")))?;
        compare(&for_cpu)?;
        if cpu == "ivybridge" {
            // It has AVX but not AVX2, which this machine would run all the same.
            run(target.emulator().args(["-cpu", "IvyBridge"]).arg(folder.join("program-O2")))?;
        }
    }
    Ok(())
}
