//! `cargo xtask front-ends`: the IR of Zig, and the bitcode that Debian ships with PostgreSQL.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use xtask::tools::{extant, run, x86_64};

use crate::bindings::environment_with;
use crate::sources::matching;
use crate::{UnderTest, root};

const ZIG: &str = "ziglang==0.17.1";
/// Its bitcode is LLVM 14's.
const POSTGRESQL: &str = "postgresql-15";

#[derive(Args)]
pub struct Campaign {
    #[command(flatten)]
    under_test: UnderTest,
}

impl Campaign {
    pub fn run(&self) -> Result<()> {
        let (command, cache) = (self.under_test.command()?, extant().with_file_name("front-ends"));
        let python = environment_with(&cache.join("venv"), &[ZIG])?;
        for (mode, options) in [("Debug", &["-O0"][..]), ("Debug", &["--optimize"]), ("ReleaseFast", &["-O2"])] {
            let lines = zig(&command, options, &python, mode, &cache)?;
            println!("Zig in {mode}, with {}: {lines} lines as its own build prints", options.join(" "));
        }
        println!("PostgreSQL: {} files compile, with the optimiser and without", postgresql(&command, &cache)?);
        Ok(())
    }
}

/// Has Zig write a program and its bitcode, and compares that program with extant's.
fn zig(extant: &Path, options: &[&str], python: &Path, mode: &str, cache: &Path) -> Result<usize> {
    let folder = cache.join(mode);
    fs::create_dir_all(&folder)?;
    let zig = |words: &str| {
        let mut zig = Command::new(python);
        zig.args(["-m", "ziglang"]).args(words.split(' ')).args(["-target", "x86_64-linux", "-O", mode]);
        zig.current_dir(&folder).env("ZIG_GLOBAL_CACHE_DIR", cache.join("zig"));
        zig
    };
    run(zig("build-exe -fllvm -femit-bin=theirs -femit-llvm-bc=code.bc").arg(root().join("xtask/support/library.zig")))?;
    run(Command::new(extant).args(["llc", "-filetype=obj", "code.bc"]).args(options).current_dir(&folder))?;
    run(&mut zig("build-exe code.o -femit-bin=own"))?;
    let [own, theirs] = ["own", "theirs"].map(|name| run(x86_64().runner().arg(folder.join(name))));
    let (own, theirs) = (own?, theirs?);
    ensure!(own == theirs && !own.is_empty(), "extant's build in {mode} prints\n{own}\nand Zig's\n{theirs}");
    Ok(own.lines().count())
}

/// Gives the number of files.
fn postgresql(extant: &Path, cache: &Path) -> Result<usize> {
    // To install it would start a server.
    let unpacked = cache.join(POSTGRESQL);
    if !unpacked.exists() {
        run(Command::new("apt-get").args(["download", POSTGRESQL]).current_dir(cache))?;
        let package = matching(cache, &["*.deb"])?.pop().context("there is no package")?;
        run(Command::new("dpkg-deb").arg("--extract").args([&package, &unpacked]))?;
    }
    // An index for ThinLTO stands beside each folder, and is no module.
    let (files, mut failures) = (matching(&unpacked, &["usr/lib/postgresql/*/lib/bitcode/*/**/*.bc"])?, 0);
    for (file, option) in files.iter().flat_map(|file| [(file, "-O2"), (file, "--optimize")]) {
        let mut llc = Command::new(extant);
        llc.args(["llc", option, "-verify-machineinstrs", "-relocation-model=pic", "-filetype=obj", "-o"]);
        if let Err(error) = run(llc.arg(cache.join("postgresql.o")).arg(file)) {
            println!("{error:#}");
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} compilations of PostgreSQL's {} files failed", files.len());
    Ok(files.len())
}
