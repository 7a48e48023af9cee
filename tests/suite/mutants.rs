//! The checks of the fuzz targets, on a few seeded mutants of the tests' own files.

#[path = "../../fuzz/src/check.rs"]
mod check;
#[path = "../../fuzz/src/mutate.rs"]
mod mutate;

use std::path::Path;
use std::{fs, panic};

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use libtest_mimic::Trial;

use crate::tools::{find, llvm, run, trial};

const STATEMENTS: [&str; 4] = [
    "=r,r,r\nadd $0, $1, $2\n1: b 1b",
    "=r,0,i\nlock xadd $0, 8(%rsp)\n.byte 1, 2 + $2",
    "=&r,r,r,~{memory}\nldr $0, [$1, #4]",
    "\n.section .data.a, \"aw\"\n.globl a\na: .quad 1\n.size a, .-a",
];

pub fn trials() -> Vec<Trial> {
    let damage: fn(&[u8], &mut Rng) -> Vec<u8> = damage;
    let reword = |text: &[u8], random: &mut Rng| mutate::mutate(&String::from_utf8_lossy(text), random).into_bytes();
    vec![
        trial("mutants/text", move |folder| try_mutants(check::text, &files("ll")?, 500, damage, folder)),
        trial("mutants/bitcode", move |folder| try_mutants(check::bitcode, &[bitcode(folder)?], 500, damage, folder)),
        trial("mutants/mir", move |folder| try_mutants(check::mir, &files("mir")?, 500, damage, folder)),
        trial("mutants/assembly", move |folder| {
            try_mutants(check::assembly, &STATEMENTS.map(Vec::from), 200, damage, folder)
        }),
        trial("mutants/pipeline", move |folder| try_mutants(check::pipeline, &files("ll")?, 150, reword, folder)),
    ]
}

/// The file tests with this extension, without their comments.
fn files(extension: &str) -> Result<Vec<Vec<u8>>> {
    let code = |text: String| text.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect::<String>();
    let small = find("files", &[extension]).into_iter().filter(|(name, _)| !name.contains("huge"));
    small.map(|(_, path)| Ok(code(fs::read_to_string(path)?).into_bytes())).collect()
}

fn bitcode(folder: &Path) -> Result<Vec<u8>> {
    let (source, output) = (concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mandelbrot.ll"), folder.join("original.bc"));
    run(llvm("llvm-as").arg(source).arg("-o").arg(&output))?;
    Ok(fs::read(output)?)
}

/// Replaces one byte by another of the same input.
fn damage(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut mutant = original.to_vec();
    mutant[random.usize(..original.len())] = original[random.usize(..original.len())];
    mutant
}

/// Some of the mutants must get through, and some must not.
fn try_mutants(
    check: fn(&[u8]) -> bool,
    originals: &[Vec<u8>],
    count: usize,
    mutate: impl Fn(&[u8], &mut Rng) -> Vec<u8>,
    folder: &Path,
) -> Result<()> {
    let (path, mut accepted) = (folder.join("mutant"), 0);
    for (seed, original) in (0..).zip(originals.iter().cycle().take(count)) {
        let mutant = mutate(original, &mut Rng::with_seed(seed));
        fs::write(&path, &mutant)?;
        accepted +=
            usize::from(panic::catch_unwind(|| check(&mutant)).map_err(|_| anyhow!("{path:?} causes a panic"))?);
    }
    ensure!(0 < accepted && accepted < count, "{accepted} of {count} mutants were accepted");
    Ok(())
}
