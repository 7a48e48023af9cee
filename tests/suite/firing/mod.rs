//! Checks that every rewrite rule fires on some input, so that none hides behind an earlier rule or a false guard.
//!
//! A canonical rule must fire on the IR, and any other on the MIR.
//!
//! The inputs are made from the rule's own pattern, by a seeded random search. A new rule therefore
//! needs no test of its own, unless its pattern arises only in the middle of a pass: see [`ORIGINS`].

mod example;
mod ir;
mod mir;

use anyhow::{Error, Result, ensure};
use extant_rules::{FILES, Keeps, Level, Rule, RuleFile};
use fastrand::Rng;
use libtest_mimic::Trial;

use self::ir::IrSimplifier;
use self::mir::{MirCombiner, label};
use crate::tools::trial;

/// How many examples a rule gets on the MIR. Most need a few, and the hardest tens of thousands.
const DRAWS: usize = 400_000;

/// Rules whose pattern an earlier step would take apart, each with a pattern that other rules turn into it.
const ORIGINS: &[(Keeps, &str, &str)] = &[
    (Keeps::DemandedBits, "trunc(anyext(x)) => anyext(x)", "trunc(add(zext(x), y))"),
    (Keeps::DemandedBits, "anyext(trunc(x)) => anyext(x)", "zext(trunc(x))"),
    (Keeps::DemandedBits, "anyext(anyext(x)) => anyext(x)", "sext(anyext(x))"),
];

pub fn trials() -> Vec<Trial> {
    FILES.iter().map(|&file| trial(format!("firing/{}", file.name), move |_| check(file))).collect()
}

fn check(file: RuleFile<'_>) -> Result<()> {
    let all = extant_rules::parse(FILES).map_err(Error::msg)?;
    for &(_, text, _) in ORIGINS {
        ensure!(all.iter().any(|rule| rewrite(rule) == text), "no rule is `{text}`");
    }
    let (mut simplifier, mut combiner, mut faults) = (IrSimplifier::default(), MirCombiner::new()?, Vec::new());
    for rule in extant_rules::parse(&[file]).map_err(Error::msg)? {
        if has_twin(&rule, &all) {
            faults.push(format!("{}: no report can tell `{}` from another rule", rule.place, rule.text));
        }
        let pattern = match ORIGINS.iter().find(|origin| (origin.0, origin.1) == (rule.keeps, rewrite(&rule))) {
            Some((.., text)) => {
                let text = &format!("origin: {text} => 0");
                extant_rules::parse(&[RuleFile { text, ..file }]).map_err(Error::msg)?.remove(0)
            }
            None => rule.clone(),
        };
        let mut rng = Rng::with_seed(1);
        let fires = match rule.level {
            Some(Level::Canonical) => simplifier.fires(&pattern, &rule, &mut rng)?,
            _ => (0..DRAWS).any(|_| combiner.fires(&pattern, &rule, &mut rng)),
        };
        if !fires {
            faults.push(format!("{}: `{}` never fires", rule.place, rule.text));
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

/// Whether another rule could fire and be taken for `rule`.
fn has_twin(rule: &Rule, all: &[Rule]) -> bool {
    let is_alike = |other: &&Rule| match rule.level {
        Some(Level::Canonical) => other.level != Some(Level::Lowering) && other.text == rule.text,
        _ => other.level != Some(Level::Canonical) && label(other) == label(rule),
    };
    all.iter().filter(|other| other.keeps == rule.keeps).filter(is_alike).count() > 1
}

/// The text of `rule` without its guard.
fn rewrite(rule: &Rule) -> &str {
    rule.text.split(" if ").next().unwrap_or_default()
}
