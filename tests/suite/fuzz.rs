//! A short run of each campaign of `cargo xtask fuzz`.

use libtest_mimic::Trial;
use xtask::fuzz::{Campaign, Fuzz};

use crate::tools::{targets, trial};

/// Each with its number of seeds: for the back end alone, and with the optimiser.
const RUNS: [(&str, Campaign, [u64; 2]); 5] = [
    ("generated", Campaign::Generated, [120, 60]),
    ("flow", Campaign::Flow, [500, 200]),
    ("signatures", Campaign::Signatures, [20, 0]),
    ("csmith", Campaign::Csmith, [2, 1]),
    ("stress", Campaign::Stress, [10, 3]),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (number, target) in (0..).zip(targets()) {
        for (name, campaign, [plain, optimized]) in RUNS {
            let fuzz = |seeds, level, optimize| Fuzz {
                campaign,
                seeds,
                target: vec![target.name.into()],
                level,
                optimize,
                mattr: None,
                extant: None,
                most_faults: 4,
                reduce: false,
                still_fails: None,
            };
            let mut add = |name, fuzz: Fuzz| trials.push(trial(name, move |folder| fuzz.run(folder)));
            add(format!("fuzz/{name}/{}", target.name), fuzz(1..=plain, vec![0, 2], false));
            // The optimiser is much the same on all targets, so each takes other seeds.
            if optimized > 0 {
                let seeds = number * optimized + 1..=(number + 1) * optimized;
                add(format!("fuzz/optimized/{name}/{}", target.name), fuzz(seeds, vec![2], true));
            }
        }
    }
    trials
}
