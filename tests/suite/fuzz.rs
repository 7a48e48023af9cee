//! A short run of each campaign of `cargo xtask fuzz`.

use libtest_mimic::Trial;
use xtask::fuzz::{Campaign, Fuzz};

use crate::tools::{targets, trial};

const RUNS: [(&str, Campaign, u64); 5] = [
    ("generated", Campaign::Generated, 150),
    ("flow", Campaign::Flow, 500),
    ("signatures", Campaign::Signatures, 20),
    ("csmith", Campaign::Csmith, 2),
    ("stress", Campaign::Stress, 10),
];

pub fn trials() -> Vec<Trial> {
    let pairs = targets().flat_map(|target| RUNS.map(|run| (target.name, run)));
    pairs
        .map(|(target, (name, campaign, count))| {
            let (seeds, level) = (1..=count, vec![0, 2]);
            let fuzz = Fuzz {
                campaign,
                seeds,
                target: vec![target.into()],
                level,
                mattr: None,
                extant: None,
                most_faults: 4,
                reduce: false,
                still_fails: None,
            };
            trial(format!("fuzz/{name}/{target}"), move |folder| fuzz.run(folder))
        })
        .collect()
}
