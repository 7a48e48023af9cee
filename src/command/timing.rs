//! Where the time went, for people and for trace viewers.

use std::io::{self, Write};
use std::time::{Duration, Instant};

/// The time of each step, in order.
#[derive(Default)]
pub struct Timing {
    pub steps: Vec<(&'static str, Duration)>,
}

impl Timing {
    /// Does `work`, as the next step.
    pub fn measure<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.steps.push((name, start.elapsed()));
        result
    }

    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let total: Duration = self.steps.iter().map(|&(_, time)| time).sum();
        writeln!(out, "{:<24}{:>10}{:>8}", "pass", "ms", "%")?;
        for &(name, time) in self.steps.iter().chain([&("total", total)]) {
            writeln!(out, "{name:<24}{:>10.2}{:>8.1}", time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 100.0)?;
        }
        Ok(())
    }

    /// Writes the steps one after another, in the JSON that Chrome's and Perfetto's viewers read.
    pub fn write_trace(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut start = 0;
        let events = self.steps.iter().map(|&(name, time)| {
            let length = time.as_micros();
            start += length;
            format!(r#"{{"name":"{name}","ph":"X","pid":1,"tid":1,"ts":{},"dur":{length}}}"#, start - length)
        });
        writeln!(out, r#"{{"traceEvents":[{}]}}"#, events.collect::<Vec<_>>().join(",\n"))
    }
}
