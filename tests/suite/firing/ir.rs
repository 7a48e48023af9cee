//! Runs examples as IR.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use extant_opt::{Goal, Options, Pass};
use extant_rules::Rule;
use fastrand::Rng;

use super::example::{Example, Step, Types, pick};

/// How many modules a rule gets, and how many examples are drawn for each.
const MODULES: usize = 1000;
const DRAWS: usize = 16;

const OPTIONS: Options = Options {
    goal: Goal::Only(Pass::Simplify),
    threads: 1,
    keeps_linkonce: false,
    annotates: false,
    verify_each: true,
    time: true,
    explain: false,
};

/// Runs examples through the optimiser's simplifier.
#[derive(Default)]
pub struct IrSimplifier {
    fired: BTreeSet<&'static str>,
}

impl IrSimplifier {
    /// Whether `rule` has fired, or fires on some example of `pattern`.
    pub fn fires(&mut self, pattern: &Rule, rule: &Rule, rng: &mut Rng) -> Result<bool> {
        let types = Types { widths: vec![1, 8, 16, 32, 64], condition: 1, word: 64 };
        for _ in 0..MODULES {
            if self.fired.contains(&*rule.text) {
                return Ok(true);
            }
            let text: String =
                (0..DRAWS).filter_map(|number| Some(to_ir(&Example::of(pattern, &types, rng)?, number, rng))).collect();
            let outcome = extant_read::read(text.as_bytes())
                .and_then(|(mut module, bodies)| extant_opt::optimize(&mut module, &bodies, &OPTIONS, &|_| None));
            self.fired.extend(outcome.map_err(|error| anyhow!("{}, in\n{text}", error.message()))?.1.rules);
        }
        Ok(false)
    }
}

/// A function with `example` as the body of a loop. Some of the example's arguments follow counters of that loop.
fn to_ir(example: &Example, number: usize, rng: &mut Rng) -> String {
    let name = |step: usize| match example.steps[step].1 {
        Step::Constant(value) => value.to_string(),
        _ => format!("%v{step}"),
    };
    let typed = |step: usize| format!("i{} {}", example.steps[step].0, name(step));
    let (mut params, mut phis, mut body, has_counters) = (String::new(), String::new(), String::new(), rng.bool());
    for (index, &(width, ref step)) in example.steps.iter().enumerate() {
        let (value, ty) = (name(index), format!("i{width}"));
        let line = match *step {
            Step::Constant(_) => continue,
            Step::Argument if has_counters && rng.bool() => {
                let counter = if width == 64 { value.clone() } else { format!("{value}.wide") };
                phis += &format!("{counter} = phi i64 [%start, %entry], [{value}.next, %latch]\n");
                body += &format!("{value}.next = add i64 {counter}, 1\n");
                if width == 64 {
                    continue;
                }
                format!("{value} = trunc {} i64 {counter} to {ty}\n", pick(&["nsw", "nuw"], rng))
            }
            Step::Argument => {
                params += &format!(", {ty} {value}");
                continue;
            }
            Step::Load(None) => format!("{value} = load volatile {ty}, ptr %memory\n"),
            Step::Load(Some(offset)) => {
                let address = format!("{value}.at = getelementptr i8, ptr %memory, {}", typed(offset));
                format!("{address}\n{value} = load {ty}, ptr {value}.at\n")
            }
            Step::Extended { operand, is_signed, bits } => {
                let shift = if is_signed { "ashr" } else { "lshr" };
                format!("{value} = {shift} {}, {}\n", typed(operand), width - bits)
            }
            Step::Guard(condition) => {
                format!("br {}, label %after{index}, label %exit\nafter{index}:\n", typed(condition))
            }
            Step::Operation { name: operator, ref flags, predicate, ref operands, .. } => {
                let head = format!("{value} = {operator} {} {}", flags.join(" "), predicate.unwrap_or_default());
                match (operator, &operands[..]) {
                    ("trunc" | "zext" | "sext", &[x]) => format!("{head} {} to {ty}\n", typed(x)),
                    ("select", &[c, x, y]) => format!("{head} {}, {}, {}\n", typed(c), typed(x), typed(y)),
                    ("smin" | "smax" | "umin" | "umax", &[x, y]) => {
                        format!("{value} = call {ty} @llvm.{operator}.{ty}({}, {})\n", typed(x), typed(y))
                    }
                    (_, &[x, y]) => format!("{head} {}, {}\n", typed(x), name(y)),
                    _ => panic!("`{operator}` has no spelling here"),
                }
            }
        };
        body += &line;
    }
    body.extend(example.results.iter().map(|&result| format!("store volatile {}, ptr %memory\n", typed(result))));
    format!(
        "define void @f{number}(ptr %memory, i64 %start{params}) {{\nentry:\nbr label %loop\nloop:\n{phis}{body}\
         br label %latch\nlatch:\n%again = load volatile i1, ptr %memory\nbr i1 %again, label %loop, label %exit\n\
         exit:\nret void\n}}\n"
    )
}
