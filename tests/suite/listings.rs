//! `-run-pass` on damaged MIR: it is refused, or the rest of the pipeline gets through it. Nothing panics.

use std::path::Path;
use std::{fs, panic};

use anyhow::{Result, bail, ensure};
use extant::internal::run_mir_passes;
use extant::{Module, Options};
use extant_driver::pipeline::PASSES;
use fastrand::Rng;
use libtest_mimic::Trial;

use crate::tools::{Target, find, targets, trial};

const FUNCTIONS_PER_STAGE: usize = 60;
const MUTANTS_PER_STAGE: usize = 300;
const LONGEST_FUNCTION: usize = 3000;
const NUMBERS: [&str; 10] = ["0", "1", "2", "7", "32", "64", "255", "4096", "4294967296", "9223372036854775807"];

pub fn trials() -> Vec<Trial> {
    targets().map(|target| trial(format!("listings/{}", target.name), move |folder| check(target, folder))).collect()
}

fn check(target: &Target, folder: &Path) -> Result<()> {
    let mut options = Options::default();
    options.triple = Some(target.triple.into());
    let mut random = Rng::with_seed(1);
    let path = folder.join("mutant.mir");
    for first in
        ["combine", "legalize", "combine-legal", "select", "remove-extensions", "allocate", "erase-copies", "frame"]
    {
        let position = PASSES.iter().position(|pass| pass.name() == first).expect("it is a pass");
        let passes: Vec<String> = PASSES[position..].iter().map(|pass| pass.name().into()).collect();
        let originals = functions_after(PASSES[position - 1].name(), &options, &mut random)?;
        let all = originals.concat();
        let vocabulary = words(&all);
        let mut accepted = 0;
        for _ in 0..MUTANTS_PER_STAGE {
            let mutant = mutate(&originals[random.usize(..originals.len())], &vocabulary, &mut random);
            let outcome = panic::catch_unwind(|| run_mir_passes("mutant", mutant.as_bytes(), &passes, &options));
            let Ok(outcome) = outcome else {
                fs::write(&path, &mutant)?;
                bail!("{path:?} causes a panic with -run-pass={}", passes.join(","));
            };
            accepted += usize::from(outcome.is_ok());
        }
        ensure!(0 < accepted && accepted < MUTANTS_PER_STAGE, "`{first}` accepted {accepted} mutants");
    }
    Ok(())
}

/// The short functions of some of the file tests, as they are after `pass`.
fn functions_after(pass: &str, options: &Options, random: &mut Rng) -> Result<Vec<String>> {
    let mut options = options.clone();
    options.inspection.stop_after = Some(pass.into());
    let mut files = find("files", &["ll"]);
    files.retain(|(name, _)| !name.contains("huge"));
    random.shuffle(&mut files);
    let mut functions = Vec::new();
    for (name, path) in files {
        let source = fs::read(path)?;
        let Ok(text) = Module::parse(&name, &source).and_then(|module| module.compile(&options)?.into_bytes()) else {
            continue;
        };
        let text = String::from_utf8(text)?;
        functions.extend(
            text.split_inclusive("\n}\n")
                .filter(|text| text.contains("function") && text.len() < LONGEST_FUNCTION)
                .map(String::from),
        );
        if functions.len() >= FUNCTIONS_PER_STAGE {
            break;
        }
    }
    Ok(functions)
}

fn is_inside(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || *byte == b'_'
}

/// Names and numbers, and each character between them.
fn words(text: &str) -> Vec<&str> {
    let chunks = text.as_bytes().chunk_by(|a, b| is_inside(a) && is_inside(b));
    chunks.map(|chunk| str::from_utf8(chunk).expect("no character is split")).collect()
}

/// Drops or repeats a line or an operand, or changes a word.
fn mutate(text: &str, vocabulary: &[&str], random: &mut Rng) -> String {
    let mut pieces: Vec<&str> = match random.u8(..6) {
        0 => text.split_inclusive('\n').collect(),
        1 => text.split_inclusive([',', '=']).collect(),
        _ => return reword(words(text), vocabulary, random),
    };
    let from = random.usize(..pieces.len());
    if random.bool() {
        pieces.remove(from);
    } else {
        pieces.insert(random.usize(..pieces.len()), pieces[from]);
    }
    pieces.concat()
}

/// Puts another word of the same sort for one, in one place or in all.
fn reword<'a>(mut words: Vec<&'a str>, vocabulary: &[&'a str], random: &mut Rng) -> String {
    let sort = |word: &str| {
        (word.starts_with(char::is_uppercase), word.starts_with(char::is_alphabetic), word.ends_with(char::is_numeric))
    };
    let mut pick = |choices: &[&'a str], wanted: &dyn Fn(&str) -> bool| {
        let picks = std::iter::repeat_with(|| random.usize(..choices.len()));
        picks.take(200).find(|&at| choices[at].bytes().all(|byte| is_inside(&byte)) && wanted(choices[at])).unwrap_or(0)
    };
    let at = pick(&words, &|_| true);
    let old = words[at];
    let choices = if old.starts_with(char::is_numeric) && at % 3 == 0 { &NUMBERS[..] } else { vocabulary };
    let new = choices[pick(choices, &|word| word != old && sort(word) == sort(old))];
    let is_everywhere = random.u8(..3) == 0;
    for (index, word) in words.iter_mut().enumerate() {
        if index == at || (is_everywhere && *word == old) {
            *word = new;
        }
    }
    words.concat()
}
