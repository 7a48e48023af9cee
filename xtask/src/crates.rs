//! `cargo xtask crates`: the tests of much used crates pass when extant compiles them and all that they depend on.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Args;
use xtask::tools::{extant, run};

use crate::sources::fetch;
use crate::{UnderTest, cargo};

const CRATES: [(&str, &str); 30] = [
    ("adler2", "2.0.1"),
    ("aho-corasick", "1.1.3"),
    ("arrayvec", "0.7.6"),
    ("byteorder", "1.5.0"),
    ("bytes", "1.10.1"),
    ("constant_time_eq", "0.4.2"),
    ("crc32fast", "1.4.2"),
    ("either", "1.15.0"),
    ("fastrand", "2.3.0"),
    ("hashbrown", "0.15.5"),
    ("heck", "0.5.0"),
    ("hex", "0.4.3"),
    ("httparse", "1.10.1"),
    ("indexmap", "2.10.0"),
    ("itoa", "1.0.15"),
    ("libm", "0.2.15"),
    ("log", "0.4.27"),
    ("memchr", "2.7.5"),
    ("num-traits", "0.2.19"),
    ("regex-syntax", "0.8.5"),
    ("rustfft", "6.4.0"),
    ("ryu", "1.0.20"),
    ("scopeguard", "1.2.0"),
    ("semver", "1.0.26"),
    ("sha2", "0.10.9"),
    ("slab", "0.4.11"),
    ("smallvec", "1.15.1"),
    ("strsim", "0.11.1"),
    ("textwrap", "0.16.2"),
    ("unicode-segmentation", "1.12.0"),
];

#[derive(Args)]
pub struct Campaign {
    /// Only these crates
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Cargo's profile
    #[arg(long, default_value = "release")]
    profile: String,
    #[command(flatten)]
    under_test: UnderTest,
}

impl Campaign {
    pub fn run(&self) -> Result<()> {
        let (command, cache) = (self.under_test.command()?, extant().with_file_name("crates"));
        // Cargo does not notice a new wrapper, so nothing that it builds is kept. The copies must be in no workspace.
        let scratch = tempfile::tempdir()?;
        std::os::unix::fs::symlink(command, scratch.path().join("extant-rustc"))?;
        let (mut tried, mut failures) = (0, 0);
        for package in
            CRATES.into_iter().filter(|own| self.only.is_empty() || self.only.iter().any(|name| name == own.0))
        {
            let outcome = fetch(package, &cache).and_then(|source| self.test(&source, scratch.path()));
            (tried, failures) = (tried + 1, failures + usize::from(outcome.is_err()));
            println!(
                "{}: {}",
                package.0,
                outcome.map_or_else(|error| format!("{error:#}"), |count| format!("{count} passed"))
            );
        }
        ensure!(tried > 0 && failures == 0, "{failures} of {tried} crates failed");
        println!("the tests of {tried} crates pass");
        Ok(())
    }

    /// Gives the number of tests.
    fn test(&self, source: &Path, scratch: &Path) -> Result<usize> {
        run(Command::new("cp").arg("-R").args([source, scratch]))?;
        let folder = scratch.join(source.file_name().unwrap_or_default());
        fs::write(folder.join("Cargo.toml"), for_tests_alone(&fs::read_to_string(source.join("Cargo.toml"))?))?;
        let mut cargo = cargo();
        cargo.current_dir(folder).args(["test", "--tests", "--profile", &self.profile]).env_remove("EXTANT_FALLBACK");
        let output = cargo
            .env("RUSTC_WRAPPER", scratch.join("extant-rustc"))
            .env("CARGO_TARGET_DIR", scratch.join("target"))
            .output()?;
        let [printed, said] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success() && !said.contains(" is compiled by "), "{printed}{said}");
        let count = printed.lines().filter(|line| line.starts_with("test ") && line.ends_with(" ok")).count();
        ensure!(count > 0, "it has no tests");
        Ok(count)
    }
}

/// A published manifest, less what its benchmarks need and the profiles, which may ask for LLVM's LTO.
fn for_tests_alone(manifest: &str) -> String {
    let mut is_kept = true;
    let keeps = |line: &&str| {
        if line.starts_with('[') {
            is_kept = !line.starts_with("[profile.") && !line.ends_with("dev-dependencies.criterion]");
        }
        is_kept
    };
    manifest.lines().filter(keeps).flat_map(|line| [line, "\n"]).collect()
}
