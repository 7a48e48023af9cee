//! The results as ratios to `llc -O2` or `clang -O2`, and as Markdown.

use std::fmt::{self, Write};

use super::measure::{COMPILERS, Figures, RAW_COMPILERS, SUBJECT};
use super::{Row, Table};

/// With less IR than this, LLVM spends much of its time starting up, which would flatter extant.
const LEAST_TIMED_BYTES: u64 = 500_000;

const HEADINGS: &str = "compile speed | peak memory | code size | executed instructions |";

/// One compiler's figures over the reference's, as geometric means. The costs are absent if all modules are small.
pub(super) struct Ratios {
    pub speed: Option<f64>,
    memory: Option<f64>,
    size: Option<f64>,
    pub executed: Option<f64>,
}

impl Ratios {
    /// Those of the compiler at a position in the rows.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row> + Clone, compiler: usize) -> Ratios {
        let mean = |least_bytes: u64, figure: fn(&Figures) -> f64| {
            let rows = rows.clone().into_iter().filter(|row| row.ir_bytes >= least_bytes);
            let logs: Vec<_> =
                rows.map(|row| (figure(&row.figures[compiler]) / figure(&row.figures[0])).ln()).collect();
            (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
        };
        Ratios {
            speed: mean(LEAST_TIMED_BYTES, |figures| figures.seconds.recip()),
            memory: mean(LEAST_TIMED_BYTES, |figures| figures.peak_kilobytes as f64),
            size: mean(0, |figures| figures.code_bytes as f64),
            executed: mean(0, |figures| figures.executed as f64),
        }
    }
}

/// The last cells of a row.
impl fmt::Display for Ratios {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (ratio, digits, unit) in
            [(self.speed, 1, "×"), (self.memory, 2, ""), (self.size, 2, ""), (self.executed, 3, "")]
        {
            match ratio {
                Some(ratio) => write!(f, " {ratio:.digits$}{unit} |")?,
                None => write!(f, " – |")?,
            }
        }
        Ok(())
    }
}

pub(super) fn markdown(tables: &[Table]) -> Result<String, fmt::Error> {
    let mut out = format!("Over all programs, where `{}` is 1:\n\n", COMPILERS[0]);
    writeln!(out, "| target | compiler | {HEADINGS}\n| --- | --- |{}", " ---: |".repeat(4))?;
    for table in tables {
        for (index, compiler) in COMPILERS.iter().enumerate().skip(1) {
            writeln!(out, "| {} | `{compiler}` |{}", table.target, Ratios::of(&table.rows, index))?;
        }
    }
    writeln!(out, "\n`{}` on each program:\n", COMPILERS[SUBJECT])?;
    each_program(&mut out, tables, "llc", SUBJECT).map(|()| out)
}

pub(super) fn raw_markdown(tables: &[Table]) -> Result<String, fmt::Error> {
    let [reference, subject] = RAW_COMPILERS;
    let mut out = format!("`{subject}` over all programs, where `{reference}` is 1:\n\n");
    writeln!(out, "| target | {HEADINGS}\n| --- |{}", " ---: |".repeat(4))?;
    for table in tables {
        let rows = table.rows.iter();
        writeln!(out, "| {} |{}", table.target, Ratios::of(rows, 1))?;
    }
    writeln!(out, "\nOn each program:\n")?;
    each_program(&mut out, tables, "clang", 1).map(|()| out)
}

fn each_program(out: &mut String, tables: &[Table], reference: &str, subject: usize) -> fmt::Result {
    writeln!(out, "| target | program | {reference}'s seconds | seconds | {HEADINGS}")?;
    writeln!(out, "| --- | --- |{}", " ---: |".repeat(6))?;
    for table in tables {
        for row in &table.rows {
            let (theirs, own) = (row.figures[0].seconds, row.figures[subject].seconds);
            let ratios = Ratios::of([row], subject);
            writeln!(out, "| {} | {} | {theirs:.2} | {own:.3} |{ratios}", table.target, row.program)?;
        }
    }
    Ok(())
}
