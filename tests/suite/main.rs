//! The tests that run the command and the code that it makes. They are one program, because linking is costly.
//!
//! `cargo test --test suite PART` runs those with `PART` in their name. Each leaves its files in `target/tmp/NAME`.

mod assembly;
mod cc1;
mod debug;
mod distcc;
mod emission;
mod encodings;
mod expansions;
mod facts;
mod files;
mod firing;
mod fuzz;
mod library;
mod listings;
mod mutants;
mod programs;
mod rules;
mod tools;
mod vectors;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let modules: &[fn() -> Vec<Trial>] = &[
        assembly::trials,
        cc1::trials,
        distcc::trials,
        debug::trials,
        emission::trials,
        encodings::trials,
        expansions::trials,
        facts::trials,
        files::trials,
        firing::trials,
        fuzz::trials,
        library::trials,
        listings::trials,
        mutants::trials,
        programs::trials,
        vectors::trials,
        rules::trials,
    ];
    let trials = modules.iter().flat_map(|trials| trials()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
