//! The Debian packages that the tasks need.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use anyhow::{Context, Result};

use crate::run;

/// LLVM as the oracle, a C and C++ library and linkers for each target, an emulator, a solver and build tools.
pub const FOR_TESTS: &[&str] = &[
    "ccache",
    "clang-22",
    "cmake",
    "csmith",
    "distcc",
    "gdb-multiarch",
    "libcsmith-dev",
    "lld-22",
    "llvm-14",
    "llvm-22",
    "llvm-22-tools",
    "make",
    "ninja-build",
    "pkgconf",
    "python3-venv",
    "qemu-user",
    "valgrind",
    "z3",
    "gcc-aarch64-linux-gnu",
    "libc6-dev-arm64-cross",
    "libstdc++-12-dev-arm64-cross",
    "gcc-arm-linux-gnueabihf",
    "libc6-dev-armhf-cross",
    "libstdc++-12-dev-armhf-cross",
    "gcc-riscv64-linux-gnu",
    "libc6-dev-riscv64-cross",
    "libstdc++-12-dev-riscv64-cross",
];

/// Installs those of `packages` that are missing.
pub fn install(packages: &[&str]) -> Result<()> {
    let installed = installed().context("cannot ask dpkg; install these by other means and run `cargo test`");
    let installed = installed.with_context(|| format!("the packages needed are {}", packages.join(" ")))?;
    let missing: Vec<&str> = packages.iter().copied().filter(|&name| !installed.iter().any(|n| n == name)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("installing {}", missing.join(" "));
    run(apt_get()?.arg("update"))?;
    run(apt_get()?.args(["install", "--yes", "--no-install-recommends"]).args(missing))
}

fn installed() -> Result<Vec<String>> {
    let list = Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status} ${Package}\n"]).output()?;
    Ok(String::from_utf8(list.stdout)?
        .lines()
        .filter_map(|line| line.strip_prefix("installed "))
        .map(Into::into)
        .collect())
}

fn apt_get() -> Result<Command> {
    let is_root = std::fs::metadata("/proc/self")?.uid() == 0;
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]);
    Ok(command)
}
