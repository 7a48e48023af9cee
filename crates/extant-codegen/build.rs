//! Turns the rewrite rules into the combiner's matcher.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use extant_rules::Level;

fn main() -> Result<(), Box<dyn Error>> {
    // The rule files are part of `extant-rules`, so a change in them runs this again.
    println!("cargo::rerun-if-changed=build.rs");
    let rules = extant_rules::parse(extant_rules::FILES)?;
    for (file, level) in [("matcher.rs", Level::Lowering), ("wide_matcher.rs", Level::Wide)] {
        fs::write(Path::new(&env::var("OUT_DIR")?).join(file), extant_rules::matcher(&rules, level))?;
    }
    Ok(())
}
