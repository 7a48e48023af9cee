//! Finds the sources that crates ship.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xtask::tools::run;

use crate::cargo;

/// Has Cargo download a crate, and returns its folder.
pub fn fetch((name, version): (&str, &str), cache: &Path) -> Result<PathBuf> {
    let manifest = cache.join("crates").join(name).join("Cargo.toml");
    fs::create_dir_all(manifest.with_file_name("src"))?;
    fs::write(manifest.with_file_name("src").join("lib.rs"), "")?;
    let header = "[package]\nname = \"sources\"\nedition = \"2021\"\n[workspace]\n[dependencies]";
    fs::write(&manifest, format!("{header}\n{name} = \"={version}\"\n"))?;
    let metadata = run(cargo().args(["metadata", "--format-version=1", "--manifest-path"]).arg(&manifest))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == name);
    let folder = package.and_then(|package| Path::new(package["manifest_path"].as_str()?).parent());
    Ok(folder.with_context(|| format!("Cargo does not say where {name} is"))?.to_owned())
}

/// The files in `library` that `patterns` name. Each must name some.
pub fn matching(library: &Path, patterns: &[&str]) -> Result<Vec<PathBuf>> {
    let (folder, mut sources) = (glob::Pattern::escape(&library.to_string_lossy()), Vec::new());
    for pattern in patterns {
        let found: Vec<_> = glob::glob(&format!("{folder}/{pattern}"))?.collect::<Result<_, _>>()?;
        ensure!(!found.is_empty(), "{} has no {pattern}", library.display());
        sources.extend(found);
    }
    Ok(sources)
}
