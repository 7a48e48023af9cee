//! Checks that the prover of rewrite rules can be trusted. `cargo xtask prove` runs it on the compiler's rules.

use std::time::Duration;

use anyhow::{Error, Result, ensure};
use extant_prove::rules::{Proof, function, prove_rule};
use extant_prove::{Search, Terms, search};
use extant_rules::{Keeps, RuleFile, numbers};
use libtest_mimic::Trial;

use crate::tools::trial;

const LIMIT: Duration = Duration::from_secs(120);

/// Rules that are wrong in one way each, and the nearest that is right.
const PAIRS: &[(&str, Keeps, &str, &str)] = &[
    (
        "guard",
        Keeps::Value,
        "sext_inreg(x, N) => x if signed_width(x) <= N + 1",
        "sext_inreg(x, N) => x if signed_width(x) <= N",
    ),
    ("wrapping", Keeps::Value, "sext(add(x, C)) => add(sext(x), C)", "sext(add.nsw(x, C)) => add(sext(x), C)"),
    ("new-flag", Keeps::Value, "sub(x, C) => add.nsw(x, -C)", "sub(x, C) => add(x, -C)"),
    (
        "poison",
        Keeps::Value,
        "select(c, d, 0) => and(c, d) if W == 1",
        "select(c, d, 0) => and(c, freeze(d)) if W == 1",
    ),
    ("hint", Keeps::Value, "zext(x) => sext(x) if prefers_sext(x)", "zext.nneg(x) => sext(x) if prefers_sext(x)"),
    (
        "predicate",
        Keeps::Value,
        "icmp(P, zext(x), zext(y)) => icmp(P, x, y)",
        "icmp(P, sext(x), sext(y)) => icmp(P, x, y)",
    ),
    (
        "ill-formed",
        Keeps::Value,
        "ashr(shl(x, C), C) => sext_inreg(x, W - C)",
        "ashr(shl(x, C), C) => sext_inreg(x, W - C) if 0 < C && C < W",
    ),
    (
        "long-shift",
        Keeps::Value,
        "lshr(shl(x, 32), 16) => shl(shl(x, 8), 8) if W == 64",
        "lshr(shl(x, 32), 16) => shl(shl(and(x, mask(32)), 8), 8) if W == 64",
    ),
    ("demand", Keeps::DemandedBits, "xor(x, C) => x if (demanded & ~C) == 0", "xor(x, C) => x if (demanded & C) == 0"),
];

pub fn trials() -> Vec<Trial> {
    let pairs = PAIRS.iter().map(|&(name, keeps, wrong, right)| {
        trial(format!("rules/wrong-{name}-is-caught"), move |_| {
            ensure!(matches!(prove(keeps, wrong)?, Proof::Refuted(_)), "`{wrong}` is not refuted");
            ensure!(matches!(prove(keeps, right)?, Proof::Holds(_)), "`{right}` is not proved");
            Ok(())
        })
    });
    let vacuous = trial("rules/vacuous-proof-is-caught", |_| {
        ensure!(
            prove(Keeps::Value, "add(x, y) => x if W == 24")? == Proof::Vacuous,
            "a rule for `i24` alone is proved"
        );
        Ok(())
    });
    pairs
        .chain([vacuous, trial("rules/numbers", |_| numbers_agree()), trial("rules/errors", |_| errors_are_located())])
        .collect()
}

fn parse(keeps: Keeps, text: &str) -> Result<Vec<extant_rules::Rule>, String> {
    extant_rules::parse(&[RuleFile { name: "test.rules", keeps, text: &format!("# A comment.\nname: {text}") }])
}

fn prove(keeps: Keeps, text: &str) -> Result<Proof> {
    Ok(prove_rule(&parse(keeps, text).map_err(Error::msg)?[0], LIMIT)?)
}

/// The matcher computes guards in Rust, and the prover as formulas.
fn numbers_agree() -> Result<()> {
    const SAMPLES: [i64; 12] = [0, 1, 2, 7, 8, 63, 64, 65, 255, -1, -128, i64::MIN];
    for &numbers::Function { name, arity, call } in numbers::FUNCTIONS {
        let terms = Terms::default();
        let differences = SAMPLES.iter().flat_map(|&a| SAMPLES.map(|b| [a, b])).map(|pair| {
            let formula = function(name, &pair.map(|value| terms.constant(64, value as u128))[..arity]);
            formula.differs(terms.constant(64, call(&pair[..arity]).expect("the arity is its own") as u128))
        });
        ensure!(search(terms.any(differences), &[], &[], LIMIT)? == Search::Impossible, "`{name}` has two meanings");
    }
    Ok(())
}

fn errors_are_located() -> Result<()> {
    let cases = [
        (Keeps::Value, "add(x, y) => z", "`z` is not defined"),
        (Keeps::Value, "add(x) => x", "`add` takes 2 arguments"),
        (Keeps::Value, "{add, sub}(x, 0) => {x}", "the groups in braces differ in length"),
        (Keeps::Value, "zext(x) => zext(zext(x))", "nothing gives the type of a value in the replacement"),
        (Keeps::DemandedBits, "and(x, C) => x if zeros(x)", "a rule that changes undemanded bits cannot use facts"),
    ];
    for (keeps, text, message) in cases {
        let error = parse(keeps, text).err();
        ensure!(error == Some(format!("test.rules:2: {message}")), "`{text}` gives {error:?}");
    }
    Ok(())
}
