//! Proves every rewrite rule of the compiler.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Error, Result, ensure};
use extant_prove::rules::{Proof, SMALL_WIDTHS, WIDTHS, holds_at, prove_rule};
use extant_rules::Rule;

/// Proves the rules with `filter` in their name or place, and lists those that are not proved at every width. With
/// `harder`, each of those then gets that much time for each question at greater widths.
pub fn prove(filter: &str, limit: Duration, harder: Option<Duration>) -> Result<()> {
    let mut rules = extant_rules::parse(extant_rules::FILES).map_err(Error::msg)?;
    rules.retain(|rule| rule.name.contains(filter) || rule.place.contains(filter));
    ensure!(!rules.is_empty(), "no rule has `{filter}` in its name or place");
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < rules.len());
        claimed.map(|index| (index, attempt(&rules[index], limit, harder))).collect::<Vec<_>>()
    };
    let mut proofs: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            (0..thread::available_parallelism().map_or(1, NonZeroUsize::get)).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("proving does not panic")).collect()
    });
    proofs.sort_by_key(|proof| proof.0);
    let (mut small, mut unproved, mut wrong) = (0, 0, 0);
    for (rule, (_, proof)) in rules.iter().zip(proofs) {
        let (count, verdict) = match proof? {
            (Proof::Holds(_), 64) => continue,
            (Proof::Holds(_), widest) => (&mut small, format!("up to {widest} bits")),
            (Proof::Unproved, _) => (&mut unproved, "UNPROVED".to_owned()),
            (Proof::Vacuous, _) => (&mut unproved, "UNPROVED, as it applies at no width that is tried".to_owned()),
            (Proof::Refuted(example), _) => (&mut wrong, format!("WRONG for {example}")),
        };
        *count += 1;
        println!("{}: {verdict}: {}", rule.place, rule.text);
    }
    let full = rules.len() - small - unproved - wrong;
    println!(
        "{full} rules proved at widths {WIDTHS:?}, {small} at fewer and at {SMALL_WIDTHS:?}, {unproved} unproved, {wrong} wrong"
    );
    ensure!(unproved + wrong == 0, "not every rule is proved");
    Ok(())
}

/// The proof of `rule`, and the greatest width that it covers.
fn attempt(rule: &Rule, limit: Duration, harder: Option<Duration>) -> Result<(Proof, u32)> {
    let proof = prove_rule(rule, limit)?;
    let Proof::Holds(&[.., mut widest]) = proof else { return Ok((proof, 0)) };
    while let Some((&width, limit)) = WIDTHS.iter().find(|&&width| width > widest).zip(harder) {
        match holds_at(rule, width, limit)? {
            Some(true) => widest = width,
            Some(false) => return Ok((Proof::Refuted(format!("some values of {width} bits")), 0)),
            None => break,
        }
    }
    Ok((proof, widest))
}
