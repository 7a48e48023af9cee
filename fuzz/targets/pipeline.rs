//! Valid modules through every pass, for every target.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    if extant_fuzz::run(extant_fuzz::check::pipeline, input) { Corpus::Keep } else { Corpus::Reject }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mutant = extant_fuzz::mutate::mutate(&String::from_utf8_lossy(&data[..size]), &mut random);
    let size = mutant.len().min(most);
    data[..size].copy_from_slice(&mutant.as_bytes()[..size]);
    size
});
