//! Turns the rewrite rules into the simplifier's matcher.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let code = extant_rules::matcher(&extant_rules::parse(extant_rules::FILES)?, extant_rules::Level::Canonical);
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("matcher.rs"), code)?)
}
