//! Runs the `RUN:` lines of each file under `tests/files`, as LLVM's lit does.
//!
//! Each line is a bash command that must succeed, and goes on after a final backslash. `extant` and LLVM's tools
//! (`FileCheck`, `not`, `split-file` and the rest) are on the path. Folders named `Inputs` hold no tests.
//! `docs/testing.md` lists the substitutions.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::tools::{Assembler, LLVM, Target, directives, extant, find, run, shell_line, targets, trial};

type Substitution = fn(&Target) -> String;

const BY_TARGET: [(&str, Substitution); 8] = [
    ("%llc", |target| shell_line(&target.extant_llc())),
    ("%clang", |target| shell_line(&target.clang())),
    ("%gcc", |target| shell_line(&target.gnu("gcc"))),
    ("%as", |target| shell_line(&target.assembler(Assembler::Gnu))),
    ("%mc", |target| shell_line(&target.assembler(Assembler::Llvm))),
    ("%link", |target| shell_line(&target.linker())),
    ("%run", |target| shell_line(&target.runner())),
    ("%triple", |target| target.triple.to_owned()),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, path) in find("files", &["ll", "mir", "c", "cpp", "test"]) {
        if name.contains("/Inputs/") {
            continue;
        }
        let text = String::from_utf8_lossy(&std::fs::read(&path).expect("the test can be read")).into_owned();
        let script = directives(&text, "RUN").collect::<Vec<_>>().join("\n").replace("\\\n", " ");
        if !BY_TARGET.iter().any(|(mark, _)| substitute(&script, mark, "") != script) {
            trials.push(trial(name, move |folder| run_script(&script, &path, folder)));
            continue;
        }
        for target in chosen_targets(&text) {
            let script =
                BY_TARGET.iter().fold(script.clone(), |script, (mark, with)| substitute(&script, mark, &with(target)));
            let path = path.clone();
            trials.push(trial(format!("{name}/{}", target.name), move |folder| run_script(&script, &path, folder)));
        }
    }
    trials
}

/// The targets that the `TARGETS:` line of a test names, or all if it has none.
pub fn chosen_targets(text: &str) -> Vec<&'static Target> {
    let Some(names) = directives(text, "TARGETS").next() else { return targets().collect() };
    let named = |name| targets().find(|target| target.name == name).unwrap_or_else(|| panic!("no target is {name}"));
    names.split_whitespace().map(named).collect()
}

fn run_script(script: &str, path: &Path, folder: &Path) -> Result<()> {
    ensure!(!script.is_empty(), "the file has no RUN line");
    let quoted = |path: &Path| shell_line(&Command::new(path));
    let paths = [("%t", &*folder.join("t")), ("%S", path.parent().context("a file is in a folder")?), ("%s", path)];
    let script = paths.iter().fold(script.to_owned(), |script, (mark, path)| substitute(&script, mark, &quoted(path)));
    let extant = extant();
    let extant_folder = extant.parent().context("the command is in a folder")?;
    let search_path = format!("{}:{LLVM}:{}", extant_folder.display(), std::env::var("PATH")?);
    for line in script.lines() {
        run(Command::new("bash").args(["-eo", "pipefail", "-c", line]).env("PATH", &search_path).current_dir(folder))?;
    }
    Ok(())
}

/// Replaces `mark` wherever no letter follows it, so that the names of IR values are safe.
fn substitute(script: &str, mark: &str, with: &str) -> String {
    let mut pieces = script.split(mark);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| all + if piece.starts_with(char::is_alphabetic) { mark } else { with } + piece)
}
