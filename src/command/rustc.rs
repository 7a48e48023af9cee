//! `extant rustc`: a wrapper for rustc, with extant as its optimiser and its back end.
//!
//! rustc is told to run no LLVM pass and to leave bitcode. What it links goes through [`link`], and in a library that it
//! writes, the bitcode is replaced afterwards. So each crate is compiled once, and Cargo keeps the result.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::{link, toolchain};

/// The variable that tells the linker where to leave its warnings, since rustc shows nothing of a link that succeeds.
pub const WARNINGS_FILE: &str = "EXTANT_WARNINGS_FILE";

/// Options of `-C` that need LLVM's passes, or ask for its bitcode.
const FOR_LLVM: [&str; 8] = [
    "lto",
    "linker-plugin-lto",
    "instrument-coverage",
    "profile-generate",
    "profile-use",
    "passes",
    "llvm-args",
    "split-debuginfo",
];

/// rustc's arguments.
struct Arguments(Vec<String>);

impl Arguments {
    /// The values of an option, however they are attached.
    fn values(&self, option: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(option)? {
            "" => self.0.get(index + 1).map(String::as_str),
            rest if option.starts_with("--") => rest.strip_prefix('='),
            rest => Some(rest),
        })
    }

    /// The last value of `-C name`.
    fn setting(&self, name: &str) -> Option<&str> {
        let settings =
            self.values("-C").chain(self.values("--codegen")).map(|each| each.split_once('=').unwrap_or((each, "")));
        settings.filter(|(key, _)| key.replace('_', "-") == name).last().map(|(_, value)| value)
    }

    fn lists(&self, option: &'static str, item: &str) -> bool {
        self.values(option).flat_map(|list| list.split(',')).any(|each| each == item)
    }

    /// Why LLVM must do the work.
    fn obstacle(&self) -> Option<String> {
        let is_on = |name: &&str| self.setting(name).is_some_and(|value| !["off", "no", "n", "false"].contains(&value));
        let unstable =
            self.values("-Z").find(|option| option.starts_with("sanitizer")).map(|option| format!("-Z {option}"));
        let other_output = ["asm", "obj", "llvm-ir", "llvm-bc"].into_iter().find(|kind| self.lists("--emit", kind));
        let setting = FOR_LLVM.into_iter().find(is_on).map(|name| format!("-C {name}"));
        setting.or(unstable).or(other_output.map(|kind| format!("--emit {kind}")))
    }

    /// The archives that it writes. None unless it is as Cargo writes it, and makes code.
    fn archives(&self) -> Option<Vec<PathBuf>> {
        let (folder, name) = (Path::new(self.values("--out-dir").last()?), self.values("--crate-name").last()?);
        self.lists("--emit", "link").then_some(())?;
        let path =
            |extension| folder.join(format!("lib{name}{}.{extension}", self.setting("extra-filename").unwrap_or("")));
        let kinds = [("lib", "rlib"), ("rlib", "rlib"), ("staticlib", "a")].into_iter();
        Some(kinds.filter(|(kind, _)| self.lists("--crate-type", kind)).map(|(_, extension)| path(extension)).collect())
    }
}

/// The first rustc on the path that is no link to this program.
fn real_rustc() -> Result<PathBuf> {
    let (own, path) = (std::env::current_exe()?.canonicalize()?, std::env::var_os("PATH").unwrap_or_default());
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join("rustc"));
    candidates.find(|rustc| rustc.canonicalize().is_ok_and(|real| real != own)).context("there is no rustc on the path")
}

/// The first of `words` is rustc if Cargo calls this as a wrapper. Otherwise this stands in for the rustc on the path.
pub fn run(words: &[OsString]) -> Result<ExitCode> {
    let is_program = |word: &OsString| !matches!(word.as_encoded_bytes(), [b'-' | b'@', ..] | [.., b'.', b'r', b's']);
    let (program, words) = match words.split_first() {
        Some((program, rest)) if is_program(program) => (program.into(), rest),
        _ => (real_rustc()?, words),
    };
    let (mut rustc, mut arguments) = (Command::new(program), Arguments(Vec::new()));
    rustc.args(words);
    for word in words.iter().map(|word| word.to_string_lossy()) {
        match word.strip_prefix('@') {
            Some(path) => arguments.0.extend(
                fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?.lines().map(Into::into),
            ),
            None => arguments.0.push(word.into()),
        }
    }
    let (name, obstacle) = (arguments.values("--crate-name").last().unwrap_or_default(), arguments.obstacle());
    let archives = match (arguments.archives(), obstacle) {
        (Some(archives), None) => archives,
        (archives, obstacle) => {
            super::warn(
                archives.and(obstacle).map(|option| format!("{name} is compiled by LLVM, for `{option}`")).as_slice(),
            );
            return Err(rustc.exec()).context(toolchain::cannot_start(&rustc));
        }
    };
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let linker = scratch.path().join("extant-link");
    std::os::unix::fs::symlink(std::env::current_exe()?, &linker)?;
    let is_optimized = arguments.setting("opt-level").is_some_and(|level| level != "0");
    rustc.args(["-Clinker-plugin-lto", "-Cno-prepopulate-passes", "-Cembed-bitcode=yes"]);
    // Nothing is inlined from one unit into another, each repeats inline functions and the descriptions of types, and
    // extant compiles one on several threads. Only an incremental debug build gains from having many.
    rustc.args((is_optimized || arguments.setting("incremental").is_none()).then_some("-Ccodegen-units=1"));
    rustc
        .arg(format!("-Clink-arg={}", link::OPTIMIZE))
        .arg([OsString::from("-Clinker="), linker.into()].join("".as_ref()));
    rustc.envs(arguments.setting("linker").map(|own| ("EXTANT_LINKER", own)));
    let warnings = scratch.path().join("warnings");
    let status = toolchain::run(rustc.env(WARNINGS_FILE, &warnings))?;
    eprint!("{}", fs::read_to_string(warnings).unwrap_or_default());
    let level = format!("-plugin-opt=O{}", if is_optimized { 2 } else { 0 });
    for archive in archives.iter().filter(|_| status == ExitCode::SUCCESS) {
        // Bitcode that stayed there would be taken for a finished library.
        link::compile_archive(archive, &[link::OPTIMIZE.into(), (&level).into()], scratch.path())
            .inspect_err(|_| _ = fs::remove_file(archive))?;
    }
    Ok(status)
}
