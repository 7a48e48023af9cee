//! Internal to extant: the combiner's rewrite rules, and the language that they are written in.
//!
//! The build scripts of the optimiser and of the code generator turn each [`Rule`] into Rust with [`matcher`], and `extant-prove` turns the same
//! [`Rule`] into an SMT query. `docs/rules.md` describes the language.

mod matcher;
pub mod numbers;
mod rewrite;
mod rule;
mod syntax;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use matcher::matcher;
pub use rewrite::Rewrite;
pub use rule::{Comparison, NewType, Node, NodeKind, Number, Operation, Rule};
pub use vocabulary::{Fact, Operator, PREDICATES, Signature};

/// What a rule must leave as it was.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Keeps {
    /// The whole value. Such a rule may use facts and poison flags.
    Value,
    /// The bits that some user reads. Other rules change bits at the same time, so it may use neither.
    DemandedBits,
}

/// Where a rule applies, if not everywhere.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Level {
    /// In the IR: it makes a form that the optimiser relies on.
    Canonical,
    /// In the MIR: it makes a form that suits the machine, and may undo a canonical rule.
    Lowering,
    /// In the MIR, on a scalar of several registers. It may have over 64 bits, so the rule knows only widths.
    Wide,
}

/// A file of rules.
#[derive(Clone, Copy, Debug)]
pub struct RuleFile<'a> {
    /// Its name, for messages.
    pub name: &'a str,
    /// What its rules keep.
    pub keeps: Keeps,
    /// Its text.
    pub text: &'a str,
}

macro_rules! rule_files {
    ($($name:literal $keeps:ident,)*) => {
        &[$(RuleFile { name: $name, keeps: Keeps::$keeps, text: include_str!(concat!("../rules/", $name)) }),*]
    };
}

/// The compiler's rules. Where several match, the first wins.
pub const FILES: &[RuleFile<'static>] = rule_files![
    "canonical.rules" Value,
    "extensions.rules" Value,
    "arithmetic.rules" Value,
    "addresses.rules" Value,
    "conditions.rules" Value,
    "idioms.rules" Value,
    "wide.rules" Value,
    "demand.rules" DemandedBits,
];

/// Reads every rule of `files`.
///
/// # Errors
/// The file, the line and the fault of the first rule that is ill-formed.
pub fn parse(files: &[RuleFile<'_>]) -> Result<Vec<Rule>, String> {
    let mut rules = Vec::new();
    for file in files {
        for (line, text) in (1..).zip(file.text.lines()) {
            let place = format!("{}:{line}", file.name);
            let locate = |message: String| format!("{place}: {message}");
            for text in syntax::expand(text).map_err(locate)? {
                let line = syntax::parse(&text).map_err(locate)?;
                rules.push(Rule::new(&line, &place, file.keeps).map_err(locate)?);
            }
        }
    }
    Ok(rules)
}
