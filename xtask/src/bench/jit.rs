//! The JIT beside Cranelift's, and beside LLVM's ORC from Rust and from Python.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xtask::tools::{llvm, run, x86_64};

use super::programs::{Form, PROGRAMS};
use crate::{bindings, cargo, root};

/// The names that `bench/cases.rs` prints, and what the table calls them.
const CASES: [(&str, &str); 5] = [
    ("10", "10 instructions"),
    ("100", "100 instructions"),
    ("10000", "10,000 instructions"),
    ("filter", "`examples/filter.rs`'s condition"),
    ("query", "`examples/query`, inlined from a runtime"),
];

/// By case: the microseconds to a pointer, those of a call, and its result.
fn figures(printed: &str) -> HashMap<&str, [&str; 3]> {
    let row = |line| {
        str::split_once(line, ' ')
            .and_then(|(name, rest)| Some((name, rest.split(' ').collect::<Vec<_>>().try_into().ok()?)))
    };
    printed.lines().filter_map(row).collect()
}

/// The example's operators, among all the code of the benchmark's programs.
fn runtime(cache: &Path, folder: &Path) -> Result<PathBuf> {
    let (runtime, mut link) = (folder.join("runtime.bc"), llvm("llvm-link"));
    link.arg(root().join("examples/query/operators.ll")).arg("-o").arg(&runtime);
    for program in PROGRAMS {
        // Each has a `main`.
        link.arg("--override").arg(program.ir(x86_64(), Form::Raw, cache)?);
    }
    run(&mut link).map(|_| runtime)
}

/// Gives the results as Markdown. `latency` is the example of that name, which also adds and removes so many `modules`.
pub fn measure(latency: &Path, modules: usize, cache: &Path) -> Result<String> {
    let (folder, built) = (cache.join("jit"), cache.with_file_name("peers"));
    fs::create_dir_all(&folder)?;
    crate::run(
        cargo().args(["build", "--release", "--manifest-path=bench/peers/Cargo.toml", "--target-dir"]).arg(&built),
    )?;
    let (runtime, peers, python) = (runtime(cache, &folder)?, built.join("release/peers"), bindings::with_wheel()?);
    let own =
        run(Command::new(latency).arg("cases").arg(&folder))? + &run(Command::new(latency).arg("query").arg(&runtime))?;
    // ORC gets the query with just the operators that it calls, so it pays nothing for the runtime.
    let (query, operators) = (folder.join("query.ll"), root().join("examples/query/operators.ll"));
    run(llvm("llvm-link").args(["--only-needed", "--internalize", "-S", "-o"]).args([&query, &query, &operators]))?;
    let cranelift = run(Command::new(&peers).arg("cranelift"))?;
    let orc = run(Command::new(&peers).arg("orc").args(CASES.map(|(name, _)| folder.join(name).with_extension("ll"))))?;
    let all = [&own, &cranelift, &orc].map(|printed| figures(printed));

    let mut out =
        String::from("| function | to a pointer: extant | Cranelift | ORC | its call: extant | Cranelift | ORC |\n");
    writeln!(out, "| --- |{}", " ---: |".repeat(6))?;
    for (name, title) in CASES {
        let (rows, expected) =
            (all.each_ref().map(|each| each.get(name)), all[0].get(name).context("a case is missing")?[2]);
        ensure!(rows.iter().flatten().all(|row| row[2] == expected), "the JITs disagree on {name}: {rows:?}");
        let cells = [0, 1].map(|column| rows.map(|row| row.map_or("–", |row| row[column])));
        writeln!(out, "| {title} | {} |", cells.as_flattened().join(" | "))?;
    }
    let megabytes = fs::metadata(&runtime)?.len() as f64 / 1e6;
    writeln!(out, "\nTimes are in µs. The runtime is {megabytes:.1} MB of bitcode.")?;
    let growth = run(Command::new(latency).arg("churn").arg(modules.to_string()))?;
    writeln!(
        out,
        "Eight threads add, call and remove {modules} modules in one engine, and the process grows by {} KiB.",
        growth.trim()
    )?;
    Ok(out + &run(Command::new(python).arg(root().join("bench/from_python.py")))?)
}
