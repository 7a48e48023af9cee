//! What the tests share: finding their files, and the tools of each target.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use libtest_mimic::Trial;
pub use xtask::tools::*;

/// A test that is given an empty folder of its own.
pub fn trial(name: impl Into<String>, test: impl FnOnce(&Path) -> Result<()> + Send + 'static) -> Trial {
    let name = name.into();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name);
    Trial::test(name, move || {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        test(&folder).map_err(|error| format!("{error:#}").into())
    })
}

/// The instructions and relocations in `object`.
pub fn code(object: &Path) -> Result<String> {
    let text = run(llvm("llvm-objdump").args(["--disassemble", "--reloc"]).arg(object))?;
    Ok(text.split_once("Disassembly").context("there is no code")?.1.to_owned())
}

/// The files at any depth under `tests/FOLDER` with one of `extensions`, each after its path from `tests`.
pub fn find(folder: &str, extensions: &[&str]) -> Vec<(String, PathBuf)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let entries = walkdir::WalkDir::new(root.join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.expect("the tests' folders can be read").into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|found| extensions.iter().any(|e| found == *e)));
    wanted.map(|path| (path.strip_prefix(&root).expect("it is inside").display().to_string(), path)).collect()
}
