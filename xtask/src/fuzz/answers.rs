//! What llc's code for x86-64 prints for each generated function. llc takes most of a campaign's time, so all targets
//! and later runs share its answers, through a file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::generate::{Function, module};
use super::judge::{CRASH, Judge};
use crate::tools::x86_64;

pub struct Answers {
    known: HashMap<u64, String>,
    file: File,
}

/// A hash of all that the answer depends on.
fn key(function: &Function) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((include_str!("driver.c"), &function.text))
}

impl Answers {
    pub fn open(path: &Path) -> Result<Answers> {
        let file = File::options().create(true).append(true).open(path)?;
        let entry = |line: &str| line.split_once(' ').and_then(|(key, line)| Some((key.parse().ok()?, line.into())));
        Ok(Answers { known: fs::read_to_string(path)?.lines().filter_map(entry).collect(), file })
    }

    /// The line that each of `functions` should print, or [`CRASH`] where llc or its code fails.
    pub fn get(&mut self, judge: &Judge, functions: &[Function]) -> Result<Vec<String>> {
        let keys: Vec<u64> = functions.iter().map(key).collect();
        let missing = keys.iter().zip(functions).filter(|(key, _)| !self.known.contains_key(key));
        // llc crashes on some uses of `fp128`, and a module on which it crashes has to be compiled again.
        let (risky, plain): (Vec<_>, Vec<_>) = missing.partition(|(_, function)| function.text.contains("fp128"));
        let mut pending = vec![&risky[..], &plain[..]];
        pending.retain(|part| !part.is_empty());
        while let Some(part) = pending.pop() {
            let path = judge.folder.join("reference.ll");
            fs::write(&path, module(part.iter().map(|entry| entry.1)))?;
            let output = judge.reference(x86_64(), 0, &path).filter(|output| output.lines().count() == part.len());
            let Some(output) = output.or_else(|| (part.len() == 1).then(|| CRASH.into())) else {
                pending.extend(part.chunks(part.len().div_ceil(4)));
                continue;
            };
            for (&(&key, _), line) in part.iter().zip(output.lines()) {
                self.file.write_all(format!("{key} {line}\n").as_bytes())?;
                self.known.insert(key, line.into());
            }
        }
        Ok(keys.iter().map(|key| self.known[key].clone()).collect())
    }
}
