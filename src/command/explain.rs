//! `extant explain`: says what became of each integer extension and of each innermost loop, and why.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use extant::Module;
use extant::internal::{self, Explained};
use extant_driver::explain::{Explanation, Fate, Site};
use extant_opt::{LoopOutcome, LoopRemark};
use serde_json::{Value, json};

use super::arguments::switch;
use super::files::Input;
use super::target::TargetFlags;

const EXAMPLE: &str = "\
It compiles the module as `extant llc -O2` does. Extensions that still cost instructions come first, the most frequent
at the top. With --optimize it also says how each innermost loop was vectorised, or why it was not.

Example:
  clang -O2 -g -S -emit-llvm -o - a.c | extant explain --function main";

const FATES: [(Fate, &str); 4] =
    [(Fate::Kept, "kept"), (Fate::Converted, "converted"), (Fate::Folded, "folded"), (Fate::Removed, "removed")];

/// Say what became of each sext, zext and innermost loop, and why
#[derive(Args)]
#[command(args_override_self = true, mut_args = switch, after_help = EXAMPLE)]
pub struct Explain {
    /// The module, as text or bitcode
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Show only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to write the report
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let input = Input::read(&self.input)?;
        let module = Module::parse(&input.name, &input.bytes)?;
        let Explained { extensions: mut explanations, loops, warnings } =
            internal::explain(module, &self.target.options(), self.function.as_deref())?;
        super::warn(&warnings);
        let cost =
            |explanation: &Explanation| if explanation.fate <= Fate::Converted { explanation.frequency } else { -1.0 };
        explanations.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        let line_starts = (1..).zip(&*input.bytes).filter(|&(_, &byte)| byte == b'\n').map(|(next, _)| next).collect();
        let site = |LoopRemark { pos, source, outcome, .. }| (Site { label: "loop".into(), pos, source }, outcome);
        let loops = loops.into_iter().map(|(function, remark)| (function, site(remark))).collect();
        let report = Report { input: &input.name, line_starts, explanations, loops };
        let mut out = io::BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Text => report.write_text(&mut out)?,
            Format::Json => writeln!(out, "{:#}", report.to_json())?,
        }
        Ok(out.flush()?)
    }
}

struct Report<'a> {
    input: &'a str,
    /// The offset of each line of the input but the first.
    line_starts: Vec<u32>,
    explanations: Vec<Explanation>,
    loops: Vec<(String, (Site, LoopOutcome))>,
}

impl Report<'_> {
    /// The line of the input; none in bitcode.
    fn line(&self, site: &Site) -> Option<usize> {
        (site.pos != extant_ir::Pos::NONE).then(|| 1 + self.line_starts.partition_point(|&start| start <= site.pos.0))
    }

    fn place(&self, site: &Site) -> String {
        let in_input = self.line(site).map_or(self.input.to_owned(), |line| format!("{}:{line}", self.input));
        site.source.as_ref().map_or(in_input.clone(), |(file, line)| format!("{in_input}, {file}:{line}"))
    }

    fn totals(&self) -> impl Iterator<Item = (&'static str, usize)> {
        FATES.iter().map(|&(fate, name)| (name, self.explanations.iter().filter(|each| each.fate == fate).count()))
    }

    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        for (function, (site, outcome)) in &self.loops {
            writeln!(out, "@{}: loop ({})\n  {outcome}", function.escape_debug(), self.place(site))?;
        }
        for &Explanation { ref function, ref site, fate, ref reasons, ref user, ref opcodes, frequency } in
            &self.explanations
        {
            writeln!(out, "@{}: {} ({})", function.escape_debug(), site.label.escape_debug(), self.place(site))?;
            write!(out, "  {}", FATES[fate as usize].1)?;
            if !opcodes.is_empty() {
                write!(out, " {} {}", if fate == Fate::Folded { "into" } else { "as" }, opcodes.join(", "))?;
            }
            if let Some(user) = user {
                let link = if fate == Fate::Folded && opcodes.is_empty() { "into" } else { "for" };
                write!(out, " {link} {} ({})", user.label.escape_debug(), self.place(user))?;
            }
            if fate <= Fate::Converted {
                write!(out, "; runs about {frequency:.2} times a call")?;
            }
            writeln!(out)?;
            reasons.iter().try_for_each(|(pass, reason)| writeln!(out, "    {pass}: {reason}"))?;
        }
        let totals: Vec<String> = self.totals().map(|(name, count)| format!("{count} {name}")).collect();
        writeln!(out, "extensions: {} ({})", self.explanations.len(), totals.join(", "))
    }

    fn to_json(&self) -> Value {
        let site = |site: &Site| {
            let source = site.source.as_ref().map(|(file, line)| json!({ "file": file, "line": line }));
            json!({ "instruction": site.label, "line": self.line(site), "source": source })
        };
        let extension = |each: &Explanation| {
            let reasons = each.reasons.iter().map(|(pass, reason)| json!({ "pass": pass, "reason": reason }));
            json!({
                "function": each.function,
                "extension": site(&each.site),
                "fate": FATES[each.fate as usize].1,
                "opcodes": each.opcodes,
                "user": each.user.as_ref().map(site),
                "frequency": each.frequency,
                "reasons": reasons.collect::<Value>(),
            })
        };
        let of_loop = |(function, (place, outcome)): &(String, (Site, LoopOutcome))| {
            let is_vectorized = matches!(outcome, LoopOutcome::Vectorized(_));
            json!({ "function": function, "loop": site(place), "vectorized": is_vectorized, "outcome": outcome.to_string() })
        };
        let loops: Value = self.loops.iter().map(of_loop).collect();
        json!({ "loops": loops, "extensions": self.explanations.iter().map(extension).collect::<Value>(), "totals": self.totals().collect::<Value>() })
    }
}
