//! Damaged input is refused or accepted, but never makes a reader, the verifier or the printer panic.
//!
//! `EXTANT_MUTATIONS=N` tries N mutants of each input.

use crate::{DEBUG, GLOBALS, HANDWRITTEN, INSTRUCTIONS, LAYOUT, OLD, assemble, reprint};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}

/// Tries mutants of `original`, and checks that some of them get through and some do not.
fn try_mutants(original: &[u8], mutate: fn(&mut Vec<u8>, &mut Random)) {
    let count = std::env::var("EXTANT_MUTATIONS").map_or(3000, |count| count.parse().unwrap());
    let is_accepted = |&seed: &u64| {
        let (mut mutant, mut random) = (original.to_vec(), Random(seed));
        (0..=random.below(2)).for_each(|_| mutate(&mut mutant, &mut random));
        let outcome = std::panic::catch_unwind(|| match reprint(&mutant) {
            // What is printed must be valid in its turn.
            Ok(text) if !mutant.starts_with(b"BC") => {
                reprint(&text).map_err(|error| panic!("{}", error.render("printed", text.as_bytes()))).is_ok()
            }
            Ok(_) => true,
            Err(error) => error.render("mutant", &mutant).is_empty(),
        });
        outcome.unwrap_or_else(|_| panic!("the mutant with seed {seed} caused a panic"))
    };
    let accepted = (0..count).filter(is_accepted).count() as u64;
    assert!(0 < accepted && accepted < count, "{accepted} of {count} mutants were accepted");
}

fn mutate_text(text: &mut Vec<u8>, random: &mut Random) {
    const TRICKY: &str =
        "void label metadata token {} i1 ptr poison null 0 -1 4294967296 18446744073709551615 %0 !0 \" ...";
    let mut words: Vec<&[u8]> = text.split_inclusive(|byte| b" \n,(".contains(byte)).collect();
    let (at, other) = (random.below(words.len()), random.below(words.len()));
    let tricky = TRICKY.split(' ').cycle().nth(other).unwrap();
    let replaced = [tricky.as_bytes(), &words[at][words[at].len() - 1..]].concat();
    let alike = words
        .iter()
        .cycle()
        .skip(other)
        .find(|word| (word.first(), word.last()) == (words[at].first(), words[at].last()))
        .copied();
    match random.below(6) {
        0 => drop(words.remove(at)),
        1 => words.insert(at, words[other]),
        2 => words[at] = words[other],
        3 => words[at] = &replaced,
        _ => words[at] = alike.unwrap(),
    }
    *text = words.concat();
}

#[test]
fn text() {
    for source in [INSTRUCTIONS, GLOBALS, DEBUG, LAYOUT, OLD, HANDWRITTEN] {
        try_mutants(source.as_bytes(), mutate_text);
    }
}

#[test]
fn bitcode() {
    for source in [INSTRUCTIONS, GLOBALS, DEBUG] {
        try_mutants(&assemble(source), |bytes, random| {
            let at = random.below(bytes.len());
            bytes[at] ^= if random.below(4) == 0 { random.below(256) as u8 } else { 1 << random.below(8) };
        });
    }
}
