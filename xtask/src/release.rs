//! Checks on what is published: the licences that come with it, and that it installs.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::tools;

use crate::{bindings, cargo, root, run};

/// The licences that ask no more of extant's users than its own do.
const PERMITTED: [&str; 6] =
    ["MIT", "Apache-2.0", "Apache-2.0 WITH LLVM-exception", "BSD-3-Clause", "Unicode-3.0", "Zlib"];

/// Checks every crate that goes into building the command and the libraries.
pub fn check_licences() -> Result<()> {
    let only_built = ["--locked", "--package=extant", "--package=extant-python", "--edges=normal,build", "--no-dedupe"];
    let tree = tools::run(cargo().arg("tree").args(only_built).args(["--prefix=none", "--format={l}|{p}"]))?;
    let mut crates: Vec<_> = tree.lines().filter_map(|line| line.split_once('|')).collect();
    crates.sort_unstable();
    crates.dedup();
    let refused: Vec<_> = crates.iter().filter(|(licence, _)| !is_permitted(licence)).collect();
    ensure!(!crates.is_empty() && refused.is_empty(), "these licences are not permitted: {refused:?}");
    println!("the licences of all {} crates are permitted", crates.len());
    Ok(())
}

/// Takes `AND` to bind more loosely than `OR` whatever the parentheses say, which can only refuse too much.
fn is_permitted(expression: &str) -> bool {
    let is_listed = |choice: &str| PERMITTED.contains(&choice.trim_matches(['(', ')', ' ']));
    expression.replace('/', " OR ").split(" AND ").all(|choices| choices.split(" OR ").any(is_listed))
}

/// Installs the last commit from its git URL, and the work tree from its packages, and tries each result.
pub fn check_installation() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, url) = (scratch.path(), format!("file://{}", root().canonicalize()?.display()));
    install_and_try(folder, "from-git", &["--locked".into(), "--git".into(), url.clone(), "extant".into()])?;
    run(Command::new("git").args(["clone", "--quiet", &url, "clone"]).current_dir(folder))?;
    try_libraries(&folder.join("clone"), &format!("git+{url}"), &folder.join("libraries-from-git"))?;

    let package = [
        "package",
        "--workspace",
        "--exclude=xtask",
        "--exclude=extant-c",
        "--exclude=extant-python",
        "--locked",
        "--allow-dirty",
        "--no-verify",
    ];
    run(cargo().args(package).arg("--target-dir").arg(folder))?;
    let suffix = concat!("-", env!("CARGO_PKG_VERSION"));
    let mut source = vec!["--path".to_owned(), format!("extant{suffix}")];
    for archive in glob::glob(&folder.join("package/*.crate").to_string_lossy())? {
        let archive = archive?;
        run(Command::new("tar").arg("-xf").arg(&archive).current_dir(folder))?;
        let unpacked = archive.file_stem().unwrap_or_default().to_string_lossy();
        ensure!(folder.join(&*unpacked).join("LICENSE-MIT").is_file(), "{unpacked} lacks its licence");
        // The registry does not have the other packages yet.
        let name = unpacked.trim_end_matches(suffix);
        source.extend((name != "extant").then(|| format!("--config=patch.crates-io.{name}.path='{unpacked}'")));
    }
    install_and_try(folder, "from-packages", &source)?;

    let sources = folder.join("sources");
    let archive = bindings::source_distribution(&sources)?;
    run(Command::new("tar").arg("-xf").arg(&archive).current_dir(&sources))?;
    try_libraries(
        &sources.join(format!("extant{suffix}")),
        &archive.to_string_lossy(),
        &folder.join("libraries-from-package"),
    )
}

/// Builds the C library in `tree`, has pip install `python`, and runs the examples.
fn try_libraries(tree: &Path, python: &str, folder: &Path) -> Result<()> {
    bindings::try_c(&tree.join("bindings/c"), None, folder)?;
    bindings::try_python(python, folder)?;
    println!("{}: work", folder.file_name().unwrap_or_default().display());
    Ok(())
}

/// The builds are not optimised, and share what they can.
fn install_and_try(folder: &Path, name: &str, source: &[String]) -> Result<()> {
    let mut install = cargo();
    install.current_dir(folder).args(["install", "--debug", "--config=profile.dev.opt-level=0"]);
    install.args(["--config=profile.dev.debug=false", "--root", name, "--target-dir"]);
    run(install.arg(root().join("target/installation")).args(source))?;
    let mut extant = Command::new(folder.join(name).join("bin/extant"));
    let assembly = tools::run(extant.args(["llc", "-o", "-"]).arg(root().join("examples/hello.ll")))?;
    ensure!(assembly.contains("main:"), "the command that was installed {name} does not compile a module");
    println!("{name}: works");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::is_permitted;

    #[test]
    fn every_obligation_must_be_permitted() {
        assert!(
            ["MIT/Apache-2.0", "GPL-2.0 OR MIT", "(MIT OR Apache-2.0) AND Unicode-3.0"].into_iter().all(is_permitted)
        );
        assert!(!["", "GPL-3.0", "MIT AND GPL-2.0", "(MIT AND GPL-2.0) OR MPL-2.0"].into_iter().any(is_permitted));
    }
}
