//! Compares the table of `-cc1` options with clang's own list.

#[path = "../../src/command/cc/table.rs"]
mod table;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::tools::{llvm, run, trial};

pub fn trials() -> Vec<Trial> {
    vec![trial("builds/cc1-options", |_| check())]
}

/// Each option must be known, and must take the next word just if clang's does.
fn check() -> Result<()> {
    let help = run(llvm("clang").args(["-cc1", "--help"]))?;
    let usages: Vec<_> = help.lines().filter(|line| line.starts_with("  -")).map(str::trim_start).collect();
    ensure!(usages.len() > 1000, "clang lists only {} options", usages.len());
    let (mut words, mut expected) = (Vec::new(), Vec::new());
    for usage in usages {
        let (word, rest) = usage.split_once(' ').unwrap_or((usage, ""));
        let value = rest.starts_with('<').then_some("-value");
        words.extend([word].into_iter().chain(value));
        expected.push((word, value));
    }
    for (argument, (word, value)) in table::parse(words).iter().zip(expected) {
        ensure!(argument.support.is_some(), "`{word}` is not in the table");
        ensure!((argument.word, argument.value) == (word, value), "the table is wrong about the value of `{word}`");
    }
    Ok(())
}
