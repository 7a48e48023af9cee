//! The time and the size of the code at each step, summed over functions.

use std::fmt::Write;
use std::time::Duration;

use extant_mir::{Function, op};

/// How much MIR there is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub blocks: u64,
    pub instructions: u64,
    pub copies: u64,
    pub spills: u64,
    pub reloads: u64,
}

impl Counts {
    pub fn add_function(&mut self, function: &Function) {
        self.blocks += function.layout.len() as u64;
        for inst in function.all_insts() {
            let opcode = function[inst].opcode();
            self.instructions += u64::from(!extant_codegen::emit::is_marker(opcode));
            self.copies += u64::from(opcode == op::COPY);
            self.spills += u64::from(opcode == op::SPILL);
            self.reloads += u64::from(opcode == op::RELOAD);
        }
    }

    fn add(&mut self, other: Counts) {
        self.blocks += other.blocks;
        self.instructions += other.instructions;
        self.copies += other.copies;
        self.spills += other.spills;
        self.reloads += other.reloads;
    }
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    name: &'static str,
    pub time: Duration,
    pub counts: Counts,
}

/// What compiling a module took.
#[derive(Clone, Debug)]
pub struct Report {
    /// In the order of the steps.
    rows: Vec<Row>,
    pub(super) optimizer: extant_opt::Report,
}

impl Report {
    /// A report with a row for each of `steps`.
    pub(super) fn new(steps: impl Iterator<Item = &'static str>) -> Report {
        Report {
            rows: steps.map(|name| Row { name, time: Duration::ZERO, counts: Counts::default() }).collect(),
            optimizer: Default::default(),
        }
    }

    pub(super) fn row(&mut self, step: usize) -> &mut Row {
        &mut self.rows[step]
    }

    /// Adds what another thread did.
    pub(super) fn merge(&mut self, other: &Report) {
        for (row, other) in self.rows.iter_mut().zip(&other.rows) {
            row.time += other.time;
            row.counts.add(other.counts);
        }
    }

    /// The time that each step took, summed over threads.
    pub fn times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let optimizer = self.optimizer.rows().map(|(pass, time, _)| (pass.names()[0], time));
        optimizer.chain(self.rows.iter().map(|row| (row.name, row.time))).filter(|(_, time)| !time.is_zero())
    }

    /// A table of how much code there is after each step.
    pub fn statistics(&self) -> String {
        let mut table = format!("{:<24}    blocks  instructions    copies    spills   reloads\n", "after");
        for Row { name, counts, .. } in self.rows.iter().filter(|row| row.counts.blocks > 0) {
            let Counts { blocks, instructions, copies, spills, reloads } = counts;
            writeln!(table, "{name:<24}{blocks:>10}{instructions:>14}{copies:>10}{spills:>10}{reloads:>10}")
                .expect("a string takes any text");
        }
        table
    }
}
